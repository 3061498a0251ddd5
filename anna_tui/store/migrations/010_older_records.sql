-- Records that an earlier anna redacted by fewer rules. No text changes until the user asks `anna doctor`.
CREATE TABLE older_records (
    session_id TEXT UNIQUE REFERENCES sessions ON DELETE CASCADE,  -- NULL for those outside any block
    state TEXT NOT NULL DEFAULT 'unread'
);
INSERT INTO older_records (session_id) SELECT NULL
WHERE EXISTS (SELECT 1 FROM sessions) OR EXISTS (SELECT 1 FROM decisions);
INSERT INTO older_records (session_id) SELECT id FROM sessions ORDER BY last_active;
