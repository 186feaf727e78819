//! The tables that `grader doctor` prints.

use super::style::{BAD, DOUBTFUL, GOOD, STRONG, paint};
use super::table::{self, Cell};

#[derive(Clone, Copy, PartialEq)]
pub enum Health {
    Good,
    /// Missing, but judging is safe without it.
    Lacking,
    Bad,
}

pub struct DoctorFinding {
    pub subject: String,
    pub health: Health,
    pub detail: String,
}

impl DoctorFinding {
    pub fn new(subject: &str, health: Health, detail: impl Into<String>) -> Self {
        Self { subject: subject.to_owned(), health, detail: detail.into() }
    }
}

pub fn findings(heading: &str, findings: &[DoctorFinding]) -> String {
    let mut rows = Vec::new();
    for finding in findings {
        let mark = match finding.health {
            Health::Good => Cell::left("yes").styled(GOOD),
            Health::Lacking => Cell::left("no").styled(DOUBTFUL),
            Health::Bad => Cell::left("FAILS").styled(BAD),
        };
        let mut lines = finding.detail.lines().map(Cell::left);
        rows.push([Cell::left(&finding.subject), mark].into_iter().chain(lines.next()).collect());
        rows.extend(lines.map(|line| vec![Cell::left(""), Cell::left(""), line]));
    }
    format!("{}\n{}\n", paint(STRONG, heading), table::render(&rows, 2, 2))
}
