-- The pins that hooks have put into a session's context since it was last compacted.
-- No foreign key to the session: a hook can be ahead of its transcript.
CREATE TABLE handed_pins (
    session_id TEXT NOT NULL,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (session_id, key)
) WITHOUT ROWID;

CREATE INDEX insertions_by_trail ON insertions (trail);
