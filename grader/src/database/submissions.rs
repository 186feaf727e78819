//! Submissions and their files.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, Params, Row, params};

use super::judgements::JUDGEMENT_COLUMNS;
use super::{COACH, Database, StoredJudgement, Survives, damaged, time};
use crate::content::{Blob, Source};
use crate::results::GroupScore;

/// All that lists and grades need of a submission. The server keeps every one in memory, so it is small.
#[derive(Clone, Debug)]
pub struct StoredSubmission {
    pub id: i64,
    pub account: Arc<str>,
    /// Practice has none.
    pub assignment: Option<Arc<str>>,
    pub problem: Arc<str>,
    /// A set of outputs has none.
    pub language: Option<Arc<str>>,
    pub sent: Timestamp,
    /// The bytes of its files.
    pub size: u32,
    pub judgement: Option<StoredJudgement>,
}

pub struct NewSubmission<'a> {
    pub account: &'a str,
    pub assignment: Option<&'a str>,
    pub problem: &'a str,
    pub source: &'a Source,
    pub sent: Timestamp,
    pub request_key: Option<&'a str>,
}

/// What a submission is filed under.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Assignment,
    Problem,
    Student,
}

/// Values that many rows have in common, and so share in memory.
#[derive(Default)]
pub(super) struct SharedValues {
    names: HashMap<String, Arc<str>>,
    group_scores: HashMap<String, Arc<[GroupScore]>>,
}

impl SharedValues {
    fn name(&mut self, name: String) -> Arc<str> {
        self.names.entry(name).or_insert_with_key(|name| name.as_str().into()).clone()
    }

    pub fn group_scores(&mut self, json: String) -> rusqlite::Result<Arc<[GroupScore]>> {
        if let Some(known) = self.group_scores.get(&json) {
            return Ok(known.clone());
        }
        let scores = serde_json::from_str(&json).map_err(damaged)?;
        Ok(self.group_scores.entry(json).or_insert(scores).clone())
    }
}

impl Database {
    /// Returns its id once it is on the disk.
    pub fn add_submission(&self, new: &NewSubmission) -> Result<i64> {
        let NewSubmission { account, assignment, problem, source, sent, request_key } = new;
        let files: Vec<_> = source.files.iter().map(|(name, blob)| Ok((name, blob.bytes()?))).collect::<Result<_>>()?;
        let (language, entry, sent) = (&source.language, &source.entry, sent.as_millisecond());
        self.write(Survives::LossOfPower, |transaction| {
            let sql = "INSERT INTO submissions (account, assignment, problem, language, entry, sent, size, request_key) \
                       VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
            let values = params![account, assignment, problem, language, entry, sent, source.size(), request_key];
            let id = transaction.prepare_cached(sql)?.insert(values)?;
            for (name, bytes) in &files {
                transaction.prepare_cached("INSERT INTO files VALUES (?, ?, ?)")?.execute(params![id, name, bytes])?;
            }
            Ok(id)
        })
    }

    pub fn submission_with_key(&self, account: &str, request_key: &str) -> Result<Option<i64>> {
        self.read(|connection| {
            let sql = "SELECT id FROM submissions WHERE account = ? AND request_key = ?";
            connection.prepare_cached(sql)?.query_one([account, request_key], |row| row.get(0)).optional()
        })
    }

    /// The oldest comes first.
    pub fn submissions(&self) -> Result<Vec<StoredSubmission>> {
        self.select("", [])
    }

    pub fn submissions_to(&self, assignment: &str) -> Result<Vec<StoredSubmission>> {
        self.select("WHERE assignment = ?", [assignment])
    }

    fn select(&self, condition: &str, values: impl Params) -> Result<Vec<StoredSubmission>> {
        let sql = format!(
            "SELECT {JUDGEMENT_COLUMNS}, s.id, account, assignment, problem, language, sent, size \
             FROM submissions s LEFT JOIN judgements j ON j.id = s.judgement {condition} ORDER BY s.id"
        );
        let (mut shared, first) = (SharedValues::default(), JUDGEMENT_COLUMNS.split(',').count());
        let submission = |row: &Row| {
            Ok(StoredSubmission {
                judgement: StoredJudgement::read(row, &mut shared)?,
                id: row.get(first)?,
                account: shared.name(row.get(first + 1)?),
                assignment: row.get::<_, Option<_>>(first + 2)?.map(|name| shared.name(name)),
                problem: shared.name(row.get(first + 3)?),
                language: row.get::<_, Option<_>>(first + 4)?.map(|name| shared.name(name)),
                sent: time(row.get(first + 5)?)?,
                size: row.get(first + 6)?,
            })
        };
        self.read(|connection| connection.prepare(&sql)?.query_map(values, submission)?.collect())
    }

    pub fn source(&self, submission: i64) -> Result<Source> {
        self.read(|connection| {
            let mut query = connection.prepare_cached("SELECT language, entry FROM submissions WHERE id = ?")?;
            let (language, entry) = query.query_one([submission], |row| Ok((row.get(0)?, row.get(1)?)))?;
            let mut query = connection.prepare_cached("SELECT name, bytes FROM files WHERE submission = ?")?;
            let file = |row: &Row| Ok((row.get(0)?, Blob::from_bytes(row.get::<_, Vec<u8>>(1)?)));
            let files = query.query_map([submission], file)?.collect::<Result<_, _>>()?;
            Ok(Source { files, entry, language, ..Source::default() })
        })
    }

    /// Only students' submissions are counted.
    pub fn counts_by_assignment(&self) -> Result<BTreeMap<String, usize>> {
        let sql = "SELECT assignment, count(*) FROM submissions WHERE assignment NOT NULL AND account != ? GROUP BY 1";
        let count = |row: &Row| Ok((row.get(0)?, row.get(1)?));
        self.read(|connection| connection.prepare(sql)?.query_map([COACH], count)?.collect())
    }

    /// With no `to`, they become practice. A student's password goes along, unless `to` has one or `keeps_password` is off.
    pub fn move_submissions(&self, owner: Owner, from: &str, to: Option<&str>, keeps_password: bool) -> Result<()> {
        let sql = match (owner, to) {
            (Owner::Assignment, _) => "UPDATE submissions SET assignment = ?2 WHERE assignment = ?1",
            (Owner::Problem, Some(_)) => "UPDATE submissions SET problem = ?2 WHERE problem = ?1",
            (Owner::Problem, None) => "UPDATE submissions SET assignment = ?2 WHERE problem = ?1",
            (Owner::Student, _) => "UPDATE submissions SET account = ?2, request_key = NULL WHERE account = ?1",
        };
        let other_mentions: &[_] = match owner {
            Owner::Assignment => &[
                ("messages", "assignment"),
                ("read_marks", "assignment"),
                ("thaw_steps", "assignment"),
                ("freezes", "assignment"),
            ],
            Owner::Problem => &[("messages", "problem"), ("thaw_steps", "problem")],
            Owner::Student => &[
                ("messages", "author"),
                ("messages", "recipient"),
                ("read_marks", "account"),
                ("thaw_steps", "account"),
            ],
        };
        self.write(Survives::LossOfPower, |transaction| {
            transaction.execute(sql, params![from, to])?;
            for (table, column) in other_mentions.iter().filter(|_| to.is_some()) {
                let sql = format!("UPDATE OR REPLACE {table} SET {column} = ?2 WHERE {column} = ?1");
                transaction.execute(&sql, params![from, to])?;
            }
            if owner == Owner::Student {
                let sql = "UPDATE OR IGNORE accounts SET id = ?2 WHERE id = ?1 AND ?3";
                transaction.execute(sql, params![from, to, keeps_password])?;
                transaction.execute("DELETE FROM accounts WHERE id = ?", [from])?;
                transaction.execute("DELETE FROM sessions WHERE account = ?", [from])?;
            }
            Ok(())
        })
    }

    /// Notes that judging begins, and returns how often it has begun before without coming to an end.
    pub fn begin_judging(&self, submission: i64) -> Result<u32> {
        let sql = "UPDATE submissions SET interruptions = interruptions + 1 WHERE id = ? RETURNING interruptions - 1";
        self.write(Survives::Crash, |transaction| {
            transaction.prepare_cached(sql)?.query_one([submission], |row| row.get(0))
        })
    }

    pub fn end_judging(&self, submission: i64) -> Result<()> {
        let sql = "UPDATE submissions SET interruptions = 0 WHERE id = ?";
        self.write(Survives::Crash, |transaction| transaction.prepare_cached(sql)?.execute([submission]).map(drop))
    }
}
