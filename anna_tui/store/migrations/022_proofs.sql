CREATE TABLE proofs (
    project TEXT NOT NULL,
    session_id TEXT NOT NULL,
    at REAL NOT NULL,
    run_id TEXT NOT NULL,
    tests TEXT NOT NULL,
    proof TEXT NOT NULL,
    PRIMARY KEY (run_id, at)
);

-- What the user lets a proof run.
CREATE TABLE approved_commands (
    project TEXT NOT NULL,
    key TEXT NOT NULL,  -- a hash of the command, its folder and its isolation
    at REAL NOT NULL,
    PRIMARY KEY (project, key)
) WITHOUT ROWID;
