//! A contest's messages, and when its board was frozen and thawed.

use std::collections::HashMap;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Row, params};

use super::{COACH, Database, Survives, time};
use crate::course::Contest;

/// A student's question, or the coach's answer or announcement.
#[derive(Clone)]
pub struct Message {
    pub id: i64,
    pub assignment: String,
    pub author: String,
    /// Only a private answer has one.
    pub recipient: Option<String>,
    pub reply_to: Option<i64>,
    pub problem: Option<String>,
    /// In Markdown.
    pub text: String,
    pub sent: Timestamp,
}

#[derive(Clone, Default)]
pub struct Thaw {
    /// The account and the problem of each cell, in the order in which they were revealed.
    pub revealed: Vec<(String, String)>,
    /// When the last of it was.
    pub completed: Option<Timestamp>,
}

impl Message {
    pub fn is_question(&self) -> bool {
        self.author != COACH
    }
}

impl Database {
    /// The oldest comes first.
    pub fn messages(&self) -> Result<Vec<Message>> {
        let message = |row: &Row| {
            Ok(Message {
                id: row.get("id")?,
                assignment: row.get("assignment")?,
                author: row.get("author")?,
                recipient: row.get("recipient")?,
                reply_to: row.get("reply_to")?,
                problem: row.get("problem")?,
                text: row.get("text")?,
                sent: time(row.get("sent")?)?,
            })
        };
        self.read(|connection| {
            connection.prepare("SELECT * FROM messages ORDER BY id")?.query_map([], message)?.collect()
        })
    }

    /// Returns the id that it gets.
    pub fn add_message(&self, message: &Message) -> Result<i64> {
        let Message { assignment, author, recipient, reply_to, problem, text, sent, .. } = message;
        let values = params![assignment, author, recipient, reply_to, problem, text, sent.as_millisecond()];
        self.write(Survives::LossOfPower, |transaction| {
            transaction.prepare_cached("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?.insert(values)
        })
    }

    /// By assignment and account.
    pub fn read_marks(&self) -> Result<HashMap<(String, String), i64>> {
        let mark = |row: &Row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?));
        self.read(|connection| connection.prepare("SELECT * FROM read_marks")?.query_map([], mark)?.collect())
    }

    pub fn set_read_mark(&self, assignment: &str, account: &str, message: i64) -> Result<()> {
        self.write(Survives::Crash, |transaction| {
            transaction
                .execute("REPLACE INTO read_marks VALUES (?, ?, ?)", params![assignment, account, message])
                .map(drop)
        })
    }

    /// When the freeze began, in a contest of this start and this length of freeze.
    pub fn frozen_from(&self, assignment: &str, contest: &Contest) -> Result<Option<Timestamp>> {
        let Some((start, length, from)) = freeze_of(contest) else { return Ok(None) };
        let sql = "SELECT min(?, coalesce(min(began), ?1)) FROM freezes WHERE assignment = ? AND contest_start = ? AND length = ?";
        let values = params![from, assignment, start, length];
        self.read(|connection| connection.prepare_cached(sql)?.query_one(values, |row| time(row.get(0)?).map(Some)))
    }

    /// For when some work is frozen.
    pub fn note_freeze(&self, assignment: &str, contest: &Contest) -> Result<()> {
        let Some((start, length, from)) = freeze_of(contest) else { return Ok(()) };
        let sql = "INSERT OR IGNORE INTO freezes VALUES (?, ?, ?, ?)";
        self.write(Survives::Crash, |it| {
            it.prepare_cached(sql)?.execute(params![assignment, start, length, from]).map(drop)
        })
    }

    pub fn thaw(&self, assignment: &str, end: Timestamp) -> Result<Thaw> {
        let sql =
            "SELECT account, problem, taken FROM thaw_steps WHERE assignment = ? AND contest_end = ? ORDER BY rowid";
        self.read(|connection| {
            let (mut query, mut thaw) = (connection.prepare_cached(sql)?, Thaw::default());
            let mut steps = query.query(params![assignment, end.as_millisecond()])?;
            while let Some(step) = steps.next()? {
                match step.get::<_, Option<String>>(0)? {
                    Some(account) => thaw.revealed.push((account, step.get(1)?)),
                    None => thaw.completed = Some(time(step.get(2)?)?),
                }
            }
            Ok(thaw)
        })
    }

    /// Reveals the cell of an account and a problem, or else all.
    pub fn add_thaw_step(&self, assignment: &str, end: Timestamp, cell: Option<(&str, &str)>) -> Result<()> {
        let ((account, problem), now) = (cell.unzip(), Timestamp::now().as_millisecond());
        let values = params![assignment, end.as_millisecond(), account, problem, now];
        self.write(Survives::Crash, |transaction| {
            transaction.execute("INSERT INTO thaw_steps VALUES (?, ?, ?, ?, ?)", values).map(drop)
        })
    }

    pub fn undo_thaw(&self, assignment: &str) -> Result<()> {
        self.write(Survives::LossOfPower, |transaction| {
            transaction.execute("DELETE FROM thaw_steps WHERE assignment = ?", [assignment]).map(drop)
        })
    }
}

/// The contest's start, and the freeze's length and beginning, by the settings.
fn freeze_of(contest: &Contest) -> Option<(i64, i64, i64)> {
    let from = contest.frozen_from?.as_millisecond();
    Some((contest.start.as_millisecond(), contest.end.as_millisecond() - from, from))
}
