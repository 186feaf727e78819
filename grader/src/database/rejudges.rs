//! Rejudges. Their judgements count only once the coach applies them, and then all at once.

use anyhow::Result;
use rusqlite::{Row, params};

use super::judgements::JUDGEMENT_COLUMNS;
use super::submissions::SharedValues;
use super::{Database, StoredJudgement, Survives};

pub struct Rejudge {
    pub id: i64,
    pub title: String,
    pub submissions: usize,
    pub judged: usize,
}

impl Database {
    /// A submission that is in an earlier rejudge leaves it.
    pub fn start_rejudge(&self, title: &str, submissions: &[i64]) -> Result<i64> {
        self.write(Survives::LossOfPower, |transaction| {
            let id = transaction.prepare("INSERT INTO rejudges (title) VALUES (?)")?.insert([title])?;
            let mut add = transaction.prepare("REPLACE INTO rejudged VALUES (?, ?, NULL)")?;
            let mut forgive = transaction.prepare("UPDATE submissions SET interruptions = 0 WHERE id = ?")?;
            for submission in submissions {
                add.execute([id, *submission])?;
                forgive.execute([submission])?;
            }
            transaction.execute("DELETE FROM rejudges WHERE id NOT IN (SELECT rejudge FROM rejudged)", [])?;
            Ok(id)
        })
    }

    pub fn rejudges(&self) -> Result<Vec<Rejudge>> {
        let sql =
            "SELECT id, title, count(*), count(judgement) FROM rejudges JOIN rejudged ON rejudge = id GROUP BY id";
        let rejudge = |row: &Row| {
            Ok(Rejudge { id: row.get(0)?, title: row.get(1)?, submissions: row.get(2)?, judged: row.get(3)? })
        };
        self.read(|connection| connection.prepare_cached(sql)?.query_map([], rejudge)?.collect())
    }

    /// Each of its submissions, with the new judgement if there is one yet.
    pub fn rejudged(&self, rejudge: i64) -> Result<Vec<(i64, Option<StoredJudgement>)>> {
        let sql = format!(
            "SELECT {JUDGEMENT_COLUMNS}, r.submission FROM rejudged r LEFT JOIN judgements j ON j.id = r.judgement \
             WHERE rejudge = ? ORDER BY r.submission"
        );
        let (mut shared, last) = (SharedValues::default(), JUDGEMENT_COLUMNS.split(',').count());
        let item = |row: &Row| Ok((row.get(last)?, StoredJudgement::read(row, &mut shared)?));
        self.read(|connection| connection.prepare_cached(&sql)?.query_map([rejudge], item)?.collect())
    }

    pub fn is_being_rejudged(&self, rejudge: i64, submission: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM rejudged WHERE rejudge = ? AND submission = ?";
        self.read(|connection| connection.prepare_cached(sql)?.exists([rejudge, submission]))
    }

    /// Ends a rejudge. These of its judgements count from now on, each for its submission.
    pub fn end_rejudge(&self, rejudge: i64, applied: &[(i64, StoredJudgement)]) -> Result<()> {
        self.write(Survives::LossOfPower, |transaction| {
            let mut apply = transaction.prepare("UPDATE submissions SET judgement = ? WHERE id = ?")?;
            for (submission, judgement) in applied {
                apply.execute(params![judgement.id, submission])?;
            }
            let sql = "DELETE FROM judgements WHERE id IN (SELECT r.judgement FROM rejudged r JOIN submissions s \
                       ON s.id = r.submission WHERE rejudge = ? AND r.judgement IS NOT s.judgement)";
            transaction.execute(sql, [rejudge])?;
            transaction.execute("DELETE FROM rejudges WHERE id = ?", [rejudge]).map(drop)
        })
    }
}
