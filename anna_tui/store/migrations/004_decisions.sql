-- No foreign key to the session: an agent can record a decision before its first request is recorded.
CREATE TABLE decisions (
    id TEXT PRIMARY KEY,
    type TEXT NOT NULL,
    project TEXT NOT NULL,
    session_id TEXT,
    at REAL NOT NULL,
    priority TEXT NOT NULL,
    keep_until REAL,
    author TEXT NOT NULL,
    scope TEXT NOT NULL,
    text TEXT NOT NULL,
    block_id TEXT,
    details TEXT,
    state TEXT NOT NULL,
    subject TEXT,  -- of one made from traffic: the request, call, breakage or sentence that it is about
    words TEXT NOT NULL  -- what a query's words are looked for in
);
CREATE INDEX decisions_by_project ON decisions (project, at);
CREATE INDEX decisions_by_session ON decisions (session_id, at);
CREATE INDEX decisions_by_subject ON decisions (subject);
CREATE INDEX decisions_by_expiry ON decisions (keep_until) WHERE state IN ('active', 'proposed');
CREATE INDEX routing_decisions ON decisions (project) WHERE type = 'routing';
CREATE INDEX rules_in_force ON decisions (project) WHERE type = 'rule' AND state = 'active';

CREATE TRIGGER decision_changed
BEFORE UPDATE OF id, type, project, session_id, at, priority, keep_until, author, scope, text, block_id, details
ON decisions BEGIN
    SELECT RAISE(ABORT, 'a decision never changes');
END;
-- What the user decided for the whole project outlives the session in which they did.
CREATE TRIGGER decisions_forgotten AFTER DELETE ON sessions BEGIN
    DELETE FROM decisions WHERE session_id = old.id AND NOT (author = 'user' AND scope = 'project');
END;

CREATE TABLE decision_links (
    source_id TEXT NOT NULL REFERENCES decisions ON DELETE CASCADE,
    relation TEXT NOT NULL,
    target_id TEXT NOT NULL REFERENCES decisions ON DELETE CASCADE,
    PRIMARY KEY (source_id, target_id, relation)
) WITHOUT ROWID;
CREATE INDEX decision_links_by_target ON decision_links (target_id);

CREATE TABLE decision_events (
    id INTEGER PRIMARY KEY,
    decision_id TEXT NOT NULL REFERENCES decisions ON DELETE CASCADE,
    at REAL NOT NULL,
    act TEXT NOT NULL,
    actor TEXT NOT NULL,
    note TEXT NOT NULL
);
CREATE INDEX decision_events_by_decision ON decision_events (decision_id);

CREATE TABLE decision_ties (
    decision_id TEXT NOT NULL REFERENCES decisions ON DELETE CASCADE,
    subject TEXT NOT NULL,
    relation TEXT NOT NULL,
    is_source INTEGER NOT NULL,
    PRIMARY KEY (decision_id, subject, relation, is_source)
) WITHOUT ROWID;
CREATE INDEX decision_ties_by_subject ON decision_ties (subject, relation, is_source);

CREATE TABLE decision_bookmarks (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    is_working INTEGER NOT NULL,  -- its last request had not ended
    state TEXT NOT NULL
);
CREATE TRIGGER session_unread AFTER DELETE ON bookmarks BEGIN
    DELETE FROM decision_bookmarks WHERE session_id = old.session_id;
END;

-- The breakages that have changed since their error decisions were made.
CREATE TABLE undecided_breakages (id TEXT PRIMARY KEY, project TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO undecided_breakages SELECT id, project FROM breakages;
CREATE TRIGGER breakage_added AFTER INSERT ON breakages BEGIN
    INSERT INTO undecided_breakages VALUES (new.id, new.project) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER breakage_removed AFTER DELETE ON breakages BEGIN
    INSERT INTO undecided_breakages VALUES (old.id, old.project) ON CONFLICT DO NOTHING;
END;
