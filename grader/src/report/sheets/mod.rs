//! Scores for spreadsheets and gradebooks.

mod gradebook;
mod scores;
pub mod table;
mod template;
mod term;
#[cfg(test)]
mod tests;
mod worksheet;

use std::collections::HashMap;

pub use self::gradebook::{FilledGradebook, Gradebook};
pub use self::scores::{csv, mail_merge, xlsx};
pub use self::term::{term_csv, term_xlsx};
use crate::results::{Results, StudentRecord, SubmissionResult, Verdict};

/// Scores are given to this many decimals.
const PLACES: i32 = 2;

/// One student's results, which make a row of a sheet.
struct StudentScores<'a> {
    id: &'a str,
    name: Option<&'a str>,
    record: Option<&'a StudentRecord>,
    /// For each problem.
    work: Vec<&'a SubmissionResult>,
}

impl<'a> StudentScores<'a> {
    /// The id that their download, and so their gradebook, knows them by.
    fn download_id(&self) -> &'a str {
        self.record.and_then(|record| record.download_id.as_deref()).unwrap_or(self.id)
    }
}

/// The students, in the order of the results.
fn student_scores(results: &Results) -> Vec<StudentScores<'_>> {
    let records: HashMap<_, _> = results.students.iter().map(|record| (&record.id, record)).collect();
    let mut students = Vec::new();
    for work in results.results.chunk_by(|a, b| a.student == b.student) {
        let (id, name) = (&work[0].student, work[0].name.as_deref());
        students.push(StudentScores { id, name, record: records.get(id).copied(), work: work.iter().collect() });
    }
    students
}

/// Nothing if there is no work, or if the judge failed on some: neither is a zero.
fn total<'a>(work: impl Iterator<Item = &'a SubmissionResult>) -> Option<f64> {
    let counted = work.filter(|result| result.verdict != Verdict::Missing || result.final_score.is_some());
    counted.map(|result| result.final_score).reduce(|sum, score| Some(sum? + score?))?
}
