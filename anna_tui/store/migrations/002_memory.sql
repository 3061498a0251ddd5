-- Everything here but `corrections` is derived from the blocks, and can be rebuilt from them.

CREATE TABLE bookmarks (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    rules INTEGER NOT NULL,
    revision INTEGER,  -- of the session, once all of its blocks have been read
    turn INTEGER NOT NULL,
    message_id TEXT,
    state TEXT NOT NULL
);
CREATE INDEX bookmarks_by_progress ON bookmarks (session_id, rules, revision);
CREATE INDEX sessions_by_project ON sessions (project, revision, id);

CREATE TABLE checkouts (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    root TEXT NOT NULL,
    stale_from REAL,
    revision INTEGER NOT NULL,
    UNIQUE (project, root)
);

CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at REAL NOT NULL,
    agent TEXT NOT NULL,
    habit TEXT,
    first_try INTEGER,
    record TEXT NOT NULL
);
CREATE INDEX tasks_by_session ON tasks (session_id, at);
CREATE INDEX tasks_by_time ON tasks (project, at, agent, first_try);
CREATE INDEX tasks_by_habit ON tasks (project, habit, first_try, at, agent);

CREATE TABLE edits (
    serial INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    checkout_id INTEGER NOT NULL REFERENCES checkouts,
    at REAL NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    block_id TEXT NOT NULL,
    call_id TEXT,
    turn INTEGER NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    task_id TEXT,
    file TEXT NOT NULL,
    way TEXT NOT NULL,
    fingerprint TEXT,
    undoes TEXT NOT NULL,
    reason TEXT NOT NULL,
    words TEXT NOT NULL,
    diff TEXT NOT NULL
);
CREATE INDEX edits_by_checkout ON edits (checkout_id, at);
CREATE INDEX edits_by_time ON edits (project, at, agent);
CREATE INDEX edits_by_file ON edits (project, file, at);
CREATE INDEX edits_by_task ON edits (project, file, task_id, agent);
CREATE INDEX edits_by_session ON edits (session_id, at);
CREATE INDEX edits_by_fingerprint ON edits (fingerprint);

CREATE VIRTUAL TABLE edit_words USING fts5 (
    words, content = edits, content_rowid = serial, tokenize = porter, detail = none, columnsize = 0
);
CREATE TRIGGER edit_added AFTER INSERT ON edits BEGIN
    INSERT INTO edit_words (rowid, words) VALUES (new.serial, new.words);
END;
CREATE TRIGGER edit_removed AFTER DELETE ON edits BEGIN
    INSERT INTO edit_words (edit_words, rowid, words) VALUES ('delete', old.serial, old.words);
END;

CREATE TABLE test_runs (
    id TEXT PRIMARY KEY,
    checkout_id INTEGER NOT NULL REFERENCES checkouts,
    at REAL NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    block_id TEXT NOT NULL,
    call_id TEXT,
    turn INTEGER NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    task_id TEXT,
    command TEXT NOT NULL,
    stashed INTEGER NOT NULL,
    status TEXT NOT NULL,
    report TEXT NOT NULL
);
CREATE INDEX test_runs_by_checkout ON test_runs (checkout_id, at);
CREATE INDEX test_runs_by_session ON test_runs (session_id, number);

CREATE TABLE claims (
    project TEXT NOT NULL,
    at REAL NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    block_id TEXT NOT NULL,
    call_id TEXT,
    turn INTEGER NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    run_id TEXT,
    held INTEGER,
    UNIQUE (session_id, number, kind),
    UNIQUE (run_id, kind)
);
CREATE INDEX claims_by_model ON claims (project, agent, model, at, held);

CREATE TABLE reverts (
    edit_id TEXT PRIMARY KEY REFERENCES edits (id) ON DELETE CASCADE,
    by_edit_id TEXT NOT NULL,
    at REAL NOT NULL,
    delay REAL NOT NULL,
    reason TEXT NOT NULL,
    checkout_id INTEGER NOT NULL REFERENCES checkouts,
    agent TEXT NOT NULL,  -- this and the next are the undone edit's
    fingerprint TEXT
) WITHOUT ROWID;
CREATE INDEX reverts_by_checkout ON reverts (checkout_id, at, delay, agent, fingerprint);
CREATE INDEX reverts_by_undoer ON reverts (by_edit_id);

CREATE TABLE breakages (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    checkout_id INTEGER NOT NULL REFERENCES checkouts,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    run_id TEXT NOT NULL,
    red_at REAL NOT NULL,
    green_at REAL,
    verdict TEXT NOT NULL,
    ending TEXT,
    agent TEXT NOT NULL,  -- the culprit's, or else the one that ran the tests
    fixed_by_agent TEXT,
    fixed_itself INTEGER NOT NULL,
    repeats_id TEXT,  -- an earlier breakage that was the same mistake
    repeats_agent TEXT,
    record TEXT NOT NULL
);
CREATE INDEX breakages_by_checkout ON breakages (checkout_id, green_at, red_at);
CREATE INDEX breakages_by_time ON breakages (project, red_at);
CREATE INDEX breakages_by_verdict ON breakages (project, verdict, red_at, agent, fixed_itself, repeats_agent);
CREATE INDEX breakages_by_ending ON breakages (project, ending, red_at);
CREATE INDEX breakages_by_session ON breakages (session_id);

CREATE TABLE roles (
    edit_id TEXT NOT NULL,
    breakage_id TEXT NOT NULL REFERENCES breakages ON DELETE CASCADE,
    role TEXT NOT NULL,
    PRIMARY KEY (edit_id, breakage_id)
) WITHOUT ROWID;
CREATE INDEX roles_by_breakage ON roles (breakage_id);

-- For each test of a regression: the file whose edit broke it, and each file whose edit fixed it.
CREATE TABLE effects (
    project TEXT NOT NULL,
    role TEXT NOT NULL,
    file TEXT NOT NULL,
    test TEXT NOT NULL,
    at REAL NOT NULL,
    breakage_id TEXT NOT NULL REFERENCES breakages ON DELETE CASCADE,
    edit_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    PRIMARY KEY (project, role, file, test, at, breakage_id)
) WITHOUT ROWID;
CREATE INDEX effects_by_breakage ON effects (breakage_id);
CREATE INDEX effects_by_test ON effects (project, role, test);

CREATE TABLE corrections (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at REAL NOT NULL,
    run_id TEXT NOT NULL,
    tests TEXT NOT NULL,
    correction TEXT NOT NULL
);
CREATE INDEX corrections_by_run ON corrections (run_id);
