ALTER TABLE sessions ADD COLUMN branch TEXT;
UPDATE files SET size = -1, modified_ns = 0;  -- transcripts name their branches

-- Each import that is taking a while. One whose process was killed lapses, as a lease does.
CREATE TABLE backlogs (
    holder TEXT PRIMARY KEY,
    files INTEGER NOT NULL,
    lapses REAL NOT NULL
);

CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id NOT NULL;
