-- docs/history.md describes each table. Three have an archive with the same columns, and a view of both.
-- Their triggers keep a row in only one of the two, so that copying it to the archive moves it.

-- No foreign key to the session: a brief can be given before its first request is recorded.
CREATE TABLE action_history (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    session_id TEXT NOT NULL,
    type TEXT NOT NULL,
    number INTEGER NOT NULL,
    agent TEXT NOT NULL,
    user TEXT,
    name TEXT NOT NULL,
    command TEXT NOT NULL,
    outcome TEXT NOT NULL,
    duration REAL,
    error TEXT,
    items TEXT,
    block_id TEXT,
    subject TEXT,
    advice TEXT,
    resources TEXT,
    UNIQUE (session_id, at, number, type)
);
CREATE INDEX actions_by_time ON action_history (at);

CREATE TABLE action_history_archive (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    session_id TEXT NOT NULL,
    type TEXT NOT NULL,
    number INTEGER NOT NULL,
    agent TEXT NOT NULL,
    user TEXT,
    name TEXT NOT NULL,
    command TEXT NOT NULL,
    outcome TEXT NOT NULL,
    duration REAL,
    error TEXT,
    items TEXT,
    block_id TEXT,
    subject TEXT,
    advice TEXT,
    resources TEXT,
    UNIQUE (session_id, at, number, type)
);
CREATE INDEX archived_actions_by_time ON action_history_archive (at);
CREATE INDEX archived_actions_by_kind ON action_history_archive (type, outcome, agent, at);

CREATE VIEW all_actions AS SELECT * FROM action_history UNION ALL SELECT * FROM action_history_archive;
CREATE TRIGGER action_history_added BEFORE INSERT ON action_history
WHEN EXISTS (SELECT 1 FROM action_history_archive WHERE (session_id, at, number, type) = (new.session_id, new.at, new.number, new.type))
BEGIN SELECT raise(IGNORE); END;
CREATE TRIGGER action_history_archived AFTER INSERT ON action_history_archive BEGIN
    DELETE FROM action_history WHERE (session_id, at, number, type) = (new.session_id, new.at, new.number, new.type);
END;

-- Only the archive is too long to scan, so an import pays nothing for this index.
CREATE VIRTUAL TABLE action_words USING fts5 (
    name, command, error,
    content = action_history_archive, content_rowid = id, tokenize = trigram, detail = none, columnsize = 0
);
CREATE TRIGGER action_words_added AFTER INSERT ON action_history_archive BEGIN
    INSERT INTO action_words (rowid, name, command, error) VALUES (new.id, new.name, new.command, new.error);
END;
CREATE TRIGGER action_words_removed AFTER DELETE ON action_history_archive BEGIN
    INSERT INTO action_words (action_words, rowid, name, command, error)
    VALUES ('delete', old.id, old.name, old.command, old.error);
END;

CREATE TABLE system_state_log (
    at REAL NOT NULL PRIMARY KEY,
    mode TEXT NOT NULL,
    health TEXT NOT NULL,
    memory_total INTEGER,
    memory_available INTEGER,
    disk_total INTEGER,
    disk_free INTEGER,
    cores INTEGER,
    load REAL,
    uptime REAL,
    constrained INTEGER,
    virtualisation TEXT,
    login TEXT,
    boot_id TEXT,
    packages INTEGER,
    outdated INTEGER,
    failed_probes TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE system_state_log_archive (
    at REAL NOT NULL PRIMARY KEY,
    mode TEXT NOT NULL,
    health TEXT NOT NULL,
    memory_total INTEGER,
    memory_available INTEGER,
    disk_total INTEGER,
    disk_free INTEGER,
    cores INTEGER,
    load REAL,
    uptime REAL,
    constrained INTEGER,
    virtualisation TEXT,
    login TEXT,
    boot_id TEXT,
    packages INTEGER,
    outdated INTEGER,
    failed_probes TEXT NOT NULL
) WITHOUT ROWID;

CREATE VIEW all_states AS SELECT * FROM system_state_log UNION ALL SELECT * FROM system_state_log_archive;
CREATE TRIGGER system_state_log_added BEFORE INSERT ON system_state_log
WHEN EXISTS (SELECT 1 FROM system_state_log_archive WHERE at = new.at)
BEGIN SELECT raise(IGNORE); END;
CREATE TRIGGER system_state_log_archived AFTER INSERT ON system_state_log_archive BEGIN
    DELETE FROM system_state_log WHERE at = new.at;
END;

CREATE TABLE command_usage (
    at REAL NOT NULL,
    command TEXT NOT NULL,
    source TEXT NOT NULL,
    flags TEXT NOT NULL,
    exit_code INTEGER NOT NULL,
    duration REAL,
    interactive INTEGER NOT NULL,
    led_to_action INTEGER NOT NULL,
    helpful INTEGER,
    health TEXT,
    PRIMARY KEY (at, command)
) WITHOUT ROWID;

CREATE TABLE command_usage_archive (
    at REAL NOT NULL,
    command TEXT NOT NULL,
    source TEXT NOT NULL,
    flags TEXT NOT NULL,
    exit_code INTEGER NOT NULL,
    duration REAL,
    interactive INTEGER NOT NULL,
    led_to_action INTEGER NOT NULL,
    helpful INTEGER,
    health TEXT,
    PRIMARY KEY (at, command)
) WITHOUT ROWID;

CREATE VIEW all_command_usage AS SELECT * FROM command_usage UNION ALL SELECT * FROM command_usage_archive;
CREATE TRIGGER command_usage_added BEFORE INSERT ON command_usage
WHEN EXISTS (SELECT 1 FROM command_usage_archive WHERE (at, command) = (new.at, new.command))
BEGIN SELECT raise(IGNORE); END;
CREATE TRIGGER command_usage_archived AFTER INSERT ON command_usage_archive BEGIN
    DELETE FROM command_usage WHERE (at, command) = (new.at, new.command);
END;

CREATE TABLE user_preferences (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL,
    type TEXT NOT NULL,
    description TEXT NOT NULL,
    set_at REAL NOT NULL,
    set_by TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE learning_patterns (
    id TEXT PRIMARY KEY,
    type TEXT NOT NULL,
    data TEXT NOT NULL,
    confidence REAL NOT NULL,
    first_seen REAL NOT NULL,
    last_confirmed REAL NOT NULL,
    confirmations INTEGER NOT NULL,
    recommended_action TEXT,
    status TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE session_metadata (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    project TEXT,
    agent TEXT NOT NULL,
    started REAL NOT NULL,
    ended REAL NOT NULL,
    user TEXT,
    interactive INTEGER,
    turns INTEGER NOT NULL,
    actions INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    directives INTEGER NOT NULL,
    briefs INTEGER NOT NULL,
    boot_id TEXT,
    next_block INTEGER NOT NULL,  -- this and the next say how far the session's actions are recorded
    revision INTEGER NOT NULL
) WITHOUT ROWID;
