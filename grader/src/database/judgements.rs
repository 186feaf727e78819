//! Judgements, with the results and the pictures that their pages show.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row, Transaction, params};
use serde::de::DeserializeOwned;

use super::submissions::SharedValues;
use super::{Database, Survives, damaged, time};
use crate::content::Digest;
use crate::results::{GroupScore, ProblemRecord, SubmissionResult, Verdict};

/// What [`StoredJudgement::read`] takes from the start of a row.
pub(super) const JUDGEMENT_COLUMNS: &str =
    "j.id, verdict, score, group_scores, slowest_ms, started, ended, rules_key, mistake_key";

#[derive(Clone, Debug)]
pub struct StoredJudgement {
    pub id: i64,
    pub verdict: Verdict,
    /// A JE has none.
    pub score: Option<f64>,
    pub groups: Arc<[GroupScore]>,
    pub slowest_ms: f64,
    pub started: Timestamp,
    pub ended: Timestamp,
    /// It stands for the tests, the checks and the limits.
    pub rules_key: i64,
    /// It is equal for those who fail alike.
    pub mistake_key: Option<i64>,
}

pub struct NewJudgement<'a> {
    pub submission: i64,
    /// The rejudge that holds it until it is applied. With none, it counts at once.
    pub rejudge: Option<i64>,
    pub result: &'a SubmissionResult,
    pub problem: &'a ProblemRecord,
    pub started: Timestamp,
    pub rules_key: i64,
    pub mistake_key: Option<i64>,
}

pub struct StoredResult {
    pub result: SubmissionResult,
    /// As it was when the submission was judged.
    pub problem: ProblemRecord,
    /// Whether a diagnosis, a counterexample and pictures have been looked for.
    pub is_explained: bool,
}

impl StoredJudgement {
    pub(super) fn read(row: &Row, shared: &mut SharedValues) -> rusqlite::Result<Option<Self>> {
        let Some(id) = row.get(0)? else { return Ok(None) };
        Ok(Some(Self {
            id,
            verdict: row.get_ref(1)?.as_str()?.parse::<Verdict>().map_err(damaged)?,
            score: row.get(2)?,
            groups: shared.group_scores(row.get(3)?)?,
            slowest_ms: row.get(4)?,
            started: time(row.get(5)?)?,
            ended: time(row.get(6)?)?,
            rules_key: row.get(7)?,
            mistake_key: row.get(8)?,
        }))
    }
}

impl Database {
    /// It takes the place of an earlier JE, and never of a verdict. Returns it, unless it is no longer wanted.
    pub fn add_judgement(&self, new: &NewJudgement) -> Result<Option<StoredJudgement>> {
        let (problem, result) = (serde_json::to_string(new.problem)?, serde_json::to_string(new.result)?);
        let (problem_hash, groups) = (Digest::of_bytes(problem.as_bytes()), serde_json::to_string(&new.result.groups)?);
        let holder = match new.rejudge {
            Some(rejudge) => format!("rejudged WHERE rejudge = {rejudge} AND submission = ?1"),
            None => "submissions WHERE id = ?1".to_owned(),
        };
        self.write(Survives::Crash, |transaction| {
            let sql = format!("SELECT judgement, (SELECT verdict FROM judgements WHERE id = judgement) FROM {holder}");
            let held = |row: &Row| Ok((row.get::<_, Option<i64>>(0)?, row.get::<_, Option<String>>(1)?));
            let Some((earlier, verdict)) =
                transaction.prepare_cached(&sql)?.query_one([new.submission], held).optional()?
            else {
                return Ok(None);
            };
            if verdict.is_some_and(|verdict| verdict != Verdict::JudgeError.code()) {
                return Ok(None);
            }
            transaction.prepare_cached("DELETE FROM judgements WHERE id = ?")?.execute([earlier])?;

            let judgement = insert_judgement(transaction, new, &groups)?;
            let sql = "INSERT OR IGNORE INTO problem_versions (hash, json) VALUES (?, ?)";
            transaction.prepare_cached(sql)?.execute(params![problem_hash.as_bytes(), problem])?;
            let sql = "INSERT INTO results SELECT ?, id, 0, ? FROM problem_versions WHERE hash = ?";
            transaction.prepare_cached(sql)?.execute(params![judgement.id, result, problem_hash.as_bytes()])?;
            let sql = format!("UPDATE {}", holder.replacen(" WHERE", " SET judgement = ?2 WHERE", 1));
            transaction.prepare_cached(&sql)?.execute([new.submission, judgement.id])?;
            Ok(Some(judgement))
        })
    }

    /// There is none if the judgement has just been replaced.
    pub fn result(&self, judgement: i64) -> Result<Option<StoredResult>> {
        let sql = "SELECT r.json, p.json, is_explained FROM results r JOIN problem_versions p ON p.id = problem_version \
                   WHERE judgement = ?";
        let result =
            |row: &Row| Ok(StoredResult { result: json(row, 0)?, problem: json(row, 1)?, is_explained: row.get(2)? });
        self.read(|connection| connection.prepare_cached(sql)?.query_one([judgement], result).optional())
    }

    /// Replaces a judgement's result with one that has its explanation. Pictures go by the hash of their input.
    pub fn add_explanation(
        &self,
        judgement: i64,
        result: &SubmissionResult,
        pictures: &BTreeMap<Digest, Vec<u8>>,
    ) -> Result<()> {
        let json = serde_json::to_string(result)?;
        self.write(Survives::Crash, |transaction| {
            for (input, svg) in pictures {
                transaction.execute(
                    "REPLACE INTO pictures VALUES (?, ?, ?)",
                    params![result.problem, input.as_bytes(), svg],
                )?;
            }
            let sql = "UPDATE results SET json = ?, is_explained = 1 WHERE judgement = ?";
            transaction.execute(sql, params![json, judgement]).map(drop)
        })
    }

    pub fn picture(&self, problem: &str, input: Digest) -> Result<Option<Vec<u8>>> {
        self.read(|connection| {
            let mut query =
                connection.prepare_cached("SELECT svg FROM pictures WHERE problem = ? AND input_hash = ?")?;
            query.query_one(params![problem, input.as_bytes()], |row| row.get(0)).optional()
        })
    }
}

fn insert_judgement(transaction: &Transaction, new: &NewJudgement, groups: &str) -> rusqlite::Result<StoredJudgement> {
    let NewJudgement { submission, result, started, rules_key, mistake_key, .. } = new;
    let slowest_ms = result.tests.iter().map(|test| test.time_ms).fold(0.0, f64::max);
    let (started, ended) = (started.as_millisecond(), Timestamp::now().as_millisecond());
    let (verdict, score) = (result.verdict.code(), result.score);
    let values = params![submission, verdict, score, groups, slowest_ms, started, ended, rules_key, mistake_key];
    let id = transaction
        .prepare_cached("INSERT INTO judgements VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
        .insert(values)?;
    Ok(StoredJudgement {
        id,
        verdict: result.verdict,
        score,
        groups: result.groups.as_slice().into(),
        slowest_ms,
        started: time(started)?,
        ended: time(ended)?,
        rules_key: *rules_key,
        mistake_key: *mistake_key,
    })
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(damaged)
}
