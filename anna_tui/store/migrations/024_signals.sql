-- Both are about running sessions alone. They have no foreign key: a hook can come before the first turn.
CREATE TABLE signals (
    session_id TEXT NOT NULL,
    by_hook INTEGER NOT NULL,  -- or else from the wire
    main_id TEXT NOT NULL,
    cue TEXT NOT NULL,
    since REAL NOT NULL,
    at REAL NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (session_id, by_hook)
) WITHOUT ROWID;

CREATE TABLE launches (session_id TEXT PRIMARY KEY, facts TEXT NOT NULL) WITHOUT ROWID;
