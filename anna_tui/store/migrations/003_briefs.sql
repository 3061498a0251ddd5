-- No foreign key to the session: a brief can be given before its first request is recorded.
CREATE TABLE briefs (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    session_id TEXT NOT NULL,
    at REAL NOT NULL,
    agent TEXT NOT NULL,
    topic TEXT NOT NULL,
    channel TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX briefs_by_session ON briefs (session_id, at);
CREATE INDEX briefs_by_project ON briefs (project, agent, session_id, at);

CREATE TABLE brief_items (
    brief_id INTEGER NOT NULL REFERENCES briefs ON DELETE CASCADE,
    key TEXT NOT NULL,
    about TEXT,
    file TEXT,
    test TEXT,
    PRIMARY KEY (brief_id, key)
) WITHOUT ROWID;
