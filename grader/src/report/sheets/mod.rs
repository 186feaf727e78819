//! Scores for spreadsheets and gradebooks.

mod gradebook;
mod scores;
mod template;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use self::gradebook::{FilledGradebook, Gradebook};
pub use self::scores::{csv, xlsx};
use crate::results::{Results, SubmissionResult, Verdict};

/// Scores are given to this many decimals.
const PLACES: i32 = 2;

/// One student's results, which make a row of a sheet.
struct StudentScores<'a> {
    id: &'a str,
    name: Option<&'a str>,
    /// For each problem, unless nothing was submitted.
    work: Vec<Option<&'a SubmissionResult>>,
}

/// The students, in the order of the results.
fn student_scores(results: &Results) -> Vec<StudentScores<'_>> {
    let (mut student_scores, mut lines) = (Vec::new(), HashMap::new());
    for result in &results.results {
        let line = *lines.entry(&result.student).or_insert_with(|| {
            let work = vec![None; results.problems.len()];
            student_scores.push(StudentScores { id: &result.student, name: result.name.as_deref(), work });
            student_scores.len() - 1
        });
        if let Some(column) = results.problems.iter().position(|problem| problem.id == result.problem) {
            student_scores[line].work[column] = Some(result).filter(|result| result.verdict != Verdict::Missing);
        }
    }
    student_scores
}

/// Nothing if there is no work, or if the judge failed on some: neither is a zero.
fn total<'a>(work: impl Iterator<Item = &'a SubmissionResult>) -> Option<f64> {
    work.map(|result| result.score).reduce(|sum, score| Some(sum? + score?))?
}
