-- Each failure of a command for a lasting reason.
CREATE TABLE stumbles (
    at REAL NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    block_id TEXT NOT NULL,
    call_id TEXT,
    turn INTEGER NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    pitfall_id TEXT NOT NULL,
    cause TEXT NOT NULL,
    command TEXT NOT NULL,
    word TEXT NOT NULL,
    signature INTEGER NOT NULL,
    instead TEXT,
    PRIMARY KEY (session_id, number, pitfall_id)
) WITHOUT ROWID;

-- When each form of a command last worked in a session. Sessions arrive in any order, so all are kept.
CREATE TABLE successes (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    signature INTEGER NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (session_id, signature)
) WITHOUT ROWID;

CREATE TABLE dismissals (
    project TEXT NOT NULL,
    pitfall_id TEXT NOT NULL,
    is_dismissed INTEGER NOT NULL,  -- 0 once it is brought back, so that an older export cannot undo that
    set_at REAL NOT NULL,
    PRIMARY KEY (project, pitfall_id)
) WITHOUT ROWID;

CREATE INDEX brief_items_by_record ON brief_items (about);
