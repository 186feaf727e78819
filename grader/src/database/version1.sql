PRAGMA application_id = 1196573778; PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE site (created INTEGER NOT NULL) STRICT;
INSERT INTO site VALUES(1799082418492);
CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    password_hash TEXT NOT NULL
) STRICT;
INSERT INTO accounts VALUES('s1','$argon2id$v=19$m=19456,t=2,p=1$eXnM8HrSOwRURPrToZzatw$vjxCykoGiHMl6WfKA9p7BSDdlsz4B+rxA1vzHoeofSA');
CREATE TABLE sessions (
    token_hash BLOB PRIMARY KEY,
    account TEXT NOT NULL,
    expires INTEGER NOT NULL
) STRICT;
CREATE TABLE submissions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account TEXT NOT NULL,
    assignment TEXT,
    problem TEXT NOT NULL,
    language TEXT,
    entry TEXT,
    sent INTEGER NOT NULL,
    size INTEGER NOT NULL,
    request_key TEXT,
    interruptions INTEGER NOT NULL DEFAULT 0,
    judgement INTEGER,
    UNIQUE (account, request_key)
) STRICT;
INSERT INTO submissions VALUES(1,'s1','hw','sum','python','a.py',1799082420771,9,NULL,0,1);
CREATE TABLE files (
    submission INTEGER NOT NULL REFERENCES submissions,
    name TEXT NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (submission, name)
) STRICT;
INSERT INTO files VALUES(1,'a.py',X'7072696e742833290a');
CREATE TABLE problem_versions (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    json TEXT NOT NULL
) STRICT;
INSERT INTO problem_versions VALUES(1,X'32c325510882181cdda56aec9e9a6e6d5f01da48f209a7fdc2bcc69044be5021','{"id":"sum","title":"sum","summary":"2 tests, 1 s (default), 256 MiB (default), 64 MiB of output (default), stdin/stdout (default), tokens (default)","kind":"batch","dialogue":false,"input_file":null,"output_file":null,"comparison":{"mode":"tokens","ignore_case":false,"tolerance":null},"time_limit_ms":1000.0,"memory_limit_kib":262144,"output_limit_kib":65536,"max_score":100.0,"groups":[{"name":"tests","points":100.0,"scoring":"each","requires":[],"tests":[0,1]}],"tests":[{"name":"1","sample":false,"input_hash":"461cedcdfdff166ca60255dc99b33a3a5eed7eb6343c68ddc30e4a757b6e22cb","answer_hash":"49124bf4f7f37328738ac34216a60dcd5f58bb198c5c3f6719b6becafb7e7882"},{"name":"2","sample":false,"input_hash":"001b92b83b5c2ccbeafc1224519f49748334438be36ca8410866287bcda275fc","answer_hash":"0051fb8f5c8288b80163ea72ab2f482fc402ca9944b580aa57e694eedfc3ad1c"}]}');
CREATE TABLE judgements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    submission INTEGER NOT NULL REFERENCES submissions,
    verdict TEXT NOT NULL,
    score REAL,
    group_scores TEXT NOT NULL,
    slowest_ms REAL NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    rules_key INTEGER NOT NULL,
    mistake_key INTEGER
) STRICT;
INSERT INTO judgements VALUES(1,1,'WA',50.0,'[{"name":"tests","score":50.0}]',50.46000000000000085,1799082420774,1799082420900,-1004797884240552712,-3033978447186987770);
CREATE TABLE results (
    judgement INTEGER PRIMARY KEY REFERENCES judgements ON DELETE CASCADE,
    problem_version INTEGER NOT NULL REFERENCES problem_versions,
    is_explained INTEGER NOT NULL DEFAULT 0,
    json TEXT NOT NULL
) STRICT;
INSERT INTO results VALUES(1,1,0,'{"student":"s1","problem":"sum","file":null,"language":"python","verdict":"WA","score":50.0,"final_score":null,"max_score":100.0,"message":"line 1, token 1: expected 4, found 3","groups":[{"name":"tests","score":50.0}],"tests":[{"name":"1","verdict":"AC","time_ms":48.96,"memory_kib":13544,"message":""},{"name":"2","verdict":"WA","time_ms":50.46,"memory_kib":13544,"message":"line 1, token 1: expected 4, found 3","failure":{"input":"2 2\n","input_bytes":4,"outputs":{"expected":{"text":"4\n","first_line":1,"whole":true},"actual":{"text":"3\n","first_line":1,"whole":true},"focus":{"expected":0,"actual":0,"comparison":{"mode":"tokens","ignore_case":false,"tolerance":null}}},"stderr":""}}],"build":{"source_hash":"1ba128bf3dcf9cccdd4a6a650ddba4c695c8789ceb299fe30d28aaa39b7b10c3","compiler":"Python 3.11.7","command":"python3 -B {folder}/solution.py"}}');
CREATE TABLE pictures (
    problem TEXT NOT NULL,
    input_hash BLOB NOT NULL,
    svg BLOB NOT NULL,
    PRIMARY KEY (problem, input_hash)
) STRICT;
CREATE TABLE rejudges (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL
) STRICT;
CREATE TABLE rejudged (
    rejudge INTEGER NOT NULL REFERENCES rejudges ON DELETE CASCADE,
    submission INTEGER NOT NULL UNIQUE REFERENCES submissions,
    judgement INTEGER,
    PRIMARY KEY (rejudge, submission)
) STRICT;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('submissions',1);
INSERT INTO sqlite_sequence VALUES('judgements',1);
CREATE INDEX submissions_by_assignment ON submissions (assignment, sent, account);
COMMIT;
