-- No table here has a foreign key to its session, since hooks are ahead of recording.
-- A snapshot is a JSON list: its tree, HEAD, branch, and the id of its omissions.

CREATE TABLE steps (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    worktree TEXT NOT NULL,
    session_id TEXT NOT NULL,
    actor TEXT NOT NULL,
    began REAL NOT NULL,
    at REAL NOT NULL,
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    calls TEXT NOT NULL,
    git_action TEXT,
    is_uncertain INTEGER NOT NULL,
    precedes_session INTEGER NOT NULL,
    summary TEXT NOT NULL,
    reverts TEXT NOT NULL,
    files TEXT NOT NULL
);
CREATE INDEX steps_by_project ON steps (project, at);

-- Each call that may have written, also one that changed nothing.
CREATE TABLE call_spans (
    session_id TEXT NOT NULL,
    call_id TEXT NOT NULL,
    is_background INTEGER NOT NULL,
    part TEXT NOT NULL,  -- a script that uses tools has a row for each use
    project TEXT NOT NULL,
    worktree TEXT NOT NULL,
    at REAL NOT NULL,
    ended REAL,
    before TEXT,
    after TEXT,
    files TEXT,
    is_shared INTEGER NOT NULL,
    watcher TEXT,  -- the lease of the process that watches it, until a snapshot has followed its end
    PRIMARY KEY (session_id, call_id, part)
) WITHOUT ROWID;
CREATE INDEX unsettled_calls ON call_spans (worktree) WHERE watcher NOT NULL;

CREATE TABLE gaps (
    project TEXT NOT NULL,
    session_id TEXT NOT NULL,
    at REAL NOT NULL,
    call_id TEXT NOT NULL,
    side TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (session_id, call_id, side)
) WITHOUT ROWID;

CREATE TABLE first_snapshots (
    session_id TEXT NOT NULL,
    worktree TEXT NOT NULL,
    project TEXT NOT NULL,
    at REAL NOT NULL,
    snapshot TEXT,  -- NULL if the session wrote before there was one
    PRIMARY KEY (session_id, worktree)
) WITHOUT ROWID;

CREATE TABLE latest_snapshots (
    project TEXT NOT NULL,
    worktree TEXT NOT NULL,
    session_id TEXT NOT NULL,
    at REAL NOT NULL,
    snapshot TEXT NOT NULL,
    PRIMARY KEY (project, worktree)
) WITHOUT ROWID;

-- What snapshots left out. Most share their list with the one before.
CREATE TABLE omissions (
    id TEXT PRIMARY KEY,
    files TEXT NOT NULL
);
