-- Times are seconds since the Unix epoch. docs/store.md describes each table.

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    parent_id TEXT,  -- no foreign key: a sub-agent's file can be imported without its parent's
    agent TEXT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT,
    folder TEXT,
    project TEXT,
    title TEXT,
    started REAL NOT NULL,
    last_active REAL NOT NULL,
    turns INTEGER NOT NULL,
    context_tokens INTEGER NOT NULL,
    window INTEGER NOT NULL,
    window_reported INTEGER NOT NULL,
    budget INTEGER,
    head TEXT NOT NULL,
    tokens_per_character REAL,
    revision INTEGER NOT NULL
);
CREATE INDEX sessions_by_activity ON sessions (last_active);

CREATE TABLE contents (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    text TEXT NOT NULL
);

CREATE TABLE blocks (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    id TEXT NOT NULL UNIQUE,
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    role TEXT NOT NULL,
    call_id TEXT,
    tool TEXT,
    PRIMARY KEY (session_id, number)
) WITHOUT ROWID;

CREATE TABLE versions (
    block_id TEXT NOT NULL REFERENCES blocks (id) ON DELETE CASCADE,
    version INTEGER NOT NULL,
    since REAL NOT NULL,
    digest TEXT NOT NULL,
    content_id INTEGER NOT NULL REFERENCES contents,
    size TEXT NOT NULL,
    traits TEXT NOT NULL,
    shape TEXT NOT NULL,
    UNIQUE (block_id, version)
);

CREATE TABLE turns (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    message_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    at REAL NOT NULL,
    source TEXT NOT NULL,
    model TEXT NOT NULL,
    context TEXT NOT NULL,
    reply TEXT NOT NULL,
    predicted_tokens INTEGER,
    compacted INTEGER NOT NULL,
    cache_seconds INTEGER NOT NULL,
    spare_marker INTEGER NOT NULL,
    removed_size INTEGER NOT NULL,
    removed_tokens INTEGER NOT NULL,
    prompt_tokens INTEGER,
    output_tokens INTEGER,
    cache_read_tokens INTEGER,
    cache_write_tokens INTEGER,
    reasoning_tokens INTEGER,
    PRIMARY KEY (session_id, message_id)
) WITHOUT ROWID;

CREATE TABLE side_calls (
    id INTEGER PRIMARY KEY,
    session_id TEXT,  -- no foreign key: a title is asked for before the first turn
    message_id TEXT,
    at REAL NOT NULL,
    purpose TEXT NOT NULL,
    model TEXT NOT NULL,
    cache_seconds INTEGER NOT NULL,
    prompt_tokens INTEGER,
    output_tokens INTEGER,
    cache_read_tokens INTEGER,
    cache_write_tokens INTEGER,
    reasoning_tokens INTEGER
);
CREATE INDEX side_calls_by_session ON side_calls (session_id);

CREATE TABLE directives (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    batch INTEGER NOT NULL,
    at REAL NOT NULL,
    author TEXT NOT NULL,
    verb TEXT NOT NULL,
    block_id TEXT REFERENCES blocks (id) ON DELETE CASCADE,
    version INTEGER,
    position TEXT,
    rank INTEGER,
    text TEXT,
    size TEXT,
    waits INTEGER NOT NULL,
    target INTEGER
);
CREATE INDEX directives_by_session ON directives (session_id);

CREATE TABLE controls (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    hold INTEGER NOT NULL,
    passes INTEGER NOT NULL,
    held_at REAL,
    held_until REAL,
    autopilot INTEGER
);

-- These two have no foreign key: a session can be given rows before its first request is recorded.
CREATE TABLE insertions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL,
    at REAL NOT NULL,
    trail TEXT NOT NULL,
    text TEXT NOT NULL,
    directive_ids TEXT NOT NULL,
    fate TEXT NOT NULL
);
CREATE INDEX insertions_by_session ON insertions (session_id, fate);

CREATE TABLE rewrites (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL,
    at REAL NOT NULL,
    key TEXT NOT NULL,
    effect TEXT NOT NULL,
    text TEXT NOT NULL,
    size TEXT NOT NULL,
    verb TEXT,
    directive_id INTEGER,
    proven INTEGER NOT NULL
);
CREATE INDEX rewrites_by_session ON rewrites (session_id, proven);

CREATE TABLE trails (
    trail TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at REAL NOT NULL,
    PRIMARY KEY (trail, session_id)
) WITHOUT ROWID;
CREATE INDEX trails_by_session ON trails (session_id, at);

CREATE TABLE calibrations (model TEXT PRIMARY KEY, state TEXT NOT NULL);

CREATE TABLE files (
    path BLOB PRIMARY KEY,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    session_id TEXT,
    skipped_lines INTEGER NOT NULL
);

CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, expires REAL NOT NULL);

CREATE TABLE notices (id INTEGER PRIMARY KEY, at REAL NOT NULL, session_id TEXT, text TEXT NOT NULL);
