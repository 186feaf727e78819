//! Scores for spreadsheets and gradebooks.

mod gradebook;
mod scores;
mod template;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use self::gradebook::Gradebook;
pub use self::scores::{csv, xlsx};
use crate::results::{Results, SubmissionResult, Verdict};

/// Scores are given to this many decimals.
const PLACES: i32 = 2;

/// One student's entries, which make a row of a sheet.
struct StudentScores<'a> {
    id: &'a str,
    name: Option<&'a str>,
    /// For each problem, unless nothing was submitted.
    work: Vec<Option<&'a SubmissionResult>>,
}

/// The students, in the order of the results.
fn student_scores(results: &Results) -> Vec<StudentScores<'_>> {
    let (mut student_scores, mut lines) = (Vec::new(), HashMap::new());
    for entry in &results.results {
        let line = *lines.entry(&entry.student).or_insert_with(|| {
            let work = vec![None; results.problems.len()];
            student_scores.push(StudentScores { id: &entry.student, name: entry.name.as_deref(), work });
            student_scores.len() - 1
        });
        if let Some(column) = results.problems.iter().position(|problem| problem.id == entry.problem) {
            student_scores[line].work[column] = Some(entry).filter(|entry| entry.verdict != Verdict::Missing);
        }
    }
    student_scores
}

/// Nothing if there is no work, or if the judge failed on some: neither is a zero.
fn total<'a>(work: impl Iterator<Item = &'a SubmissionResult>) -> Option<f64> {
    work.map(|entry| entry.score).reduce(|sum, score| Some(sum? + score?))?
}
