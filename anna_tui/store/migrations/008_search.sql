-- An index of words that holds no copy of the texts. A row's id is a text's in `contents`, or minus a
-- decision's in `decision_rows`. anna fills it a batch at a time, so that an old store opens at once.
CREATE VIRTUAL TABLE search_words USING fts5 (
    text, content = '', columnsize = 0, tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
);
CREATE TABLE search_progress (source TEXT PRIMARY KEY, last_row INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE decision_rows (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    decision_id TEXT NOT NULL UNIQUE REFERENCES decisions ON DELETE CASCADE
);
INSERT INTO decision_rows (decision_id) SELECT id FROM decisions ORDER BY at;
CREATE TRIGGER decision_numbered AFTER INSERT ON decisions BEGIN
    INSERT INTO decision_rows (decision_id) VALUES (new.id) ON CONFLICT DO NOTHING;
END;
CREATE INDEX versions_by_content ON versions (content_id);
CREATE INDEX turns_by_time ON turns (session_id, at, number);
CREATE INDEX edits_by_block ON edits (block_id);

-- What `anna forget` removed, so that a transcript does not bring it back. Names are kept as hashes.
CREATE TABLE forgotten (
    kind TEXT NOT NULL,
    name_hash TEXT NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (kind, name_hash)
) WITHOUT ROWID;
