//! Scores for spreadsheets and gradebooks.

mod gradebook;
mod scores;
mod template;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use self::gradebook::{Filled, Gradebook};
pub use self::scores::{csv, xlsx};
use crate::results::{Entry, Results, Verdict};

/// Scores are given to this many decimals.
const PLACES: i32 = 2;

/// One student's line.
struct Standing<'a> {
    id: &'a str,
    name: Option<&'a str>,
    /// For each problem, unless nothing was submitted.
    work: Vec<Option<&'a Entry>>,
}

/// In the order of the results.
fn standings(results: &Results) -> Vec<Standing<'_>> {
    let (mut standings, mut lines) = (Vec::new(), HashMap::new());
    for entry in &results.results {
        let line = *lines.entry(&entry.student).or_insert_with(|| {
            let work = vec![None; results.problems.len()];
            standings.push(Standing { id: &entry.student, name: entry.name.as_deref(), work });
            standings.len() - 1
        });
        if let Some(column) = results.problems.iter().position(|problem| problem.id == entry.problem) {
            standings[line].work[column] = Some(entry).filter(|entry| entry.verdict != Verdict::Missing);
        }
    }
    standings
}

/// Nothing if there is no work, or if the judge failed on some: neither is a zero.
fn total<'a>(work: impl Iterator<Item = &'a Entry>) -> Option<f64> {
    work.map(|entry| entry.score).reduce(|sum, score| Some(sum? + score?))?
}
