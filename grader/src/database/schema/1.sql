-- Times are milliseconds since 1970, in UTC.

CREATE TABLE site (created INTEGER NOT NULL) STRICT;
INSERT INTO site VALUES (CAST(unixepoch('subsec') * 1000 AS INTEGER));

CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    -- Argon2id, as a PHC string.
    password_hash TEXT NOT NULL
) STRICT;

CREATE TABLE sessions (
    token_hash BLOB PRIMARY KEY,
    account TEXT NOT NULL,
    expires INTEGER NOT NULL
) STRICT;

CREATE TABLE submissions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account TEXT NOT NULL,
    -- Practice has none.
    assignment TEXT,
    problem TEXT NOT NULL,
    -- A set of outputs has none.
    language TEXT,
    entry TEXT,
    sent INTEGER NOT NULL,
    size INTEGER NOT NULL,
    -- The sender's name for the request, so that one which is sent twice is stored once.
    request_key TEXT,
    -- How often judging has begun without coming to an end, as when the server was killed.
    interruptions INTEGER NOT NULL DEFAULT 0,
    -- The judgement that counts. The submissions that have none are the queue.
    judgement INTEGER,
    UNIQUE (account, request_key)
) STRICT;
CREATE INDEX submissions_by_assignment ON submissions (assignment, sent, account);

CREATE TABLE files (
    submission INTEGER NOT NULL REFERENCES submissions,
    name TEXT NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (submission, name)
) STRICT;

-- Each problem as it was when something was judged, in the form that results.json has.
CREATE TABLE problem_versions (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    json TEXT NOT NULL
) STRICT;

CREATE TABLE judgements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    submission INTEGER NOT NULL REFERENCES submissions,
    verdict TEXT NOT NULL,
    score REAL,
    -- As JSON.
    group_scores TEXT NOT NULL,
    slowest_ms REAL NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    -- It stands for the tests, the checks and the limits.
    rules_key INTEGER NOT NULL,
    -- It is equal for equal wrong outputs.
    mistake_key INTEGER
) STRICT;

-- The rest of a judgement lies apart, so that the short rows above are quick to read.
CREATE TABLE results (
    judgement INTEGER PRIMARY KEY REFERENCES judgements ON DELETE CASCADE,
    problem_version INTEGER NOT NULL REFERENCES problem_versions,
    is_explained INTEGER NOT NULL DEFAULT 0,
    -- As an entry of results.json.
    json TEXT NOT NULL
) STRICT;

CREATE TABLE pictures (
    problem TEXT NOT NULL,
    input_hash BLOB NOT NULL,
    svg BLOB NOT NULL,
    PRIMARY KEY (problem, input_hash)
) STRICT;

-- A rejudge is here until the coach applies or discards it.
CREATE TABLE rejudges (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL
) STRICT;

CREATE TABLE rejudged (
    rejudge INTEGER NOT NULL REFERENCES rejudges ON DELETE CASCADE,
    submission INTEGER NOT NULL UNIQUE REFERENCES submissions,
    -- The new judgement, once there is one.
    judgement INTEGER,
    PRIMARY KEY (rejudge, submission)
) STRICT;
