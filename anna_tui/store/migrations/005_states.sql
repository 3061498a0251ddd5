-- Derived from the blocks. Archiving a state drops its record and keeps its digest.
CREATE TABLE states (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    rules INTEGER NOT NULL,
    revision INTEGER NOT NULL,  -- of the session
    last_active REAL NOT NULL,
    archived_at REAL,
    waiting TEXT,
    relayed INTEGER NOT NULL,  -- a proxy saw its last turn, so it has ended once it is not live
    root TEXT NOT NULL,
    digest TEXT NOT NULL,
    record TEXT
);
CREATE INDEX states_active ON states (last_active) WHERE archived_at IS NULL;

-- The user's own, and never derived.
CREATE TABLE state_metadata (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (session_id, name)
) WITHOUT ROWID;
