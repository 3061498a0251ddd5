-- What providers have said of a subscription's allowances: a row for each window of each reading.
CREATE TABLE allowance_levels (
    session_id TEXT NOT NULL,  -- no foreign key: an agent asks for its quota before the first turn
    at REAL NOT NULL,
    plan TEXT NOT NULL,
    account TEXT,
    window TEXT NOT NULL,  -- empty if the reading showed a subscription, and no window of it
    seconds INTEGER NOT NULL,
    used REAL NOT NULL,
    resets_at REAL,
    lapses_at REAL NOT NULL,
    PRIMARY KEY (session_id, at, window, used)
) WITHOUT ROWID;
CREATE INDEX allowance_levels_by_lapse ON allowance_levels (lapses_at);
