-- Questions, answers and announcements. The coach writes the last two.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment TEXT NOT NULL,
    author TEXT NOT NULL,
    -- Only a private answer has one.
    recipient TEXT,
    reply_to INTEGER REFERENCES messages,
    problem TEXT,
    text TEXT NOT NULL,
    sent INTEGER NOT NULL
) STRICT;

-- The latest message that each student has seen.
CREATE TABLE read_marks (
    assignment TEXT NOT NULL,
    account TEXT NOT NULL,
    message INTEGER NOT NULL,
    PRIMARY KEY (assignment, account)
) STRICT;

-- A thaw holds only for the end that the contest had then, so one that is given a new time freezes again.
CREATE TABLE thaw_steps (
    assignment TEXT NOT NULL,
    contest_end INTEGER NOT NULL,
    -- The cell that was revealed. The last step reveals all, and has neither.
    account TEXT,
    problem TEXT,
    taken INTEGER NOT NULL
) STRICT;

-- When each board froze that has frozen work. A later end must not move that moment, or it would show what was frozen.
CREATE TABLE freezes (
    assignment TEXT NOT NULL,
    contest_start INTEGER NOT NULL,
    length INTEGER NOT NULL,
    began INTEGER NOT NULL,
    PRIMARY KEY (assignment, contest_start, length, began)
) STRICT;
