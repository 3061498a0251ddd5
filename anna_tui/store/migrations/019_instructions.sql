-- What the user has told agents about how to work. It is derived from the blocks, and can be rebuilt from them.
CREATE TABLE instructions (
    project TEXT NOT NULL,
    is_new INTEGER NOT NULL,  -- it has yet to be compared with the project's others
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    block_id TEXT NOT NULL,
    at REAL NOT NULL,
    gist TEXT NOT NULL,
    rule TEXT NOT NULL,
    quote TEXT NOT NULL,
    PRIMARY KEY (session_id, block_id, gist)
) WITHOUT ROWID;
CREATE INDEX instructions_by_project ON instructions (project, at);
CREATE INDEX new_instructions ON instructions (project) WHERE is_new;
CREATE TRIGGER instructions_unread AFTER DELETE ON bookmarks BEGIN
    DELETE FROM instructions WHERE session_id = old.session_id;
END;
