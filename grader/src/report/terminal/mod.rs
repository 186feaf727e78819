//! Text for a terminal. Everything here is styled, and made safe to show; the stream drops unwanted styles.

mod authoring;
mod course;
mod doctor;
mod explanation;
mod failure;
mod matches;
mod progress;
mod run;
mod scoreboard;
mod similar;
mod stress;
pub mod style;
pub mod table;

use std::io::Write;

pub use self::authoring::{catalogue, generated};
pub use self::course::{assignments, term};
pub use self::doctor::{DoctorFinding, Health, findings};
pub use self::explanation::{class_explanations, explanations};
pub use self::failure::{diff, difference, headline, transcript};
pub use self::matches::{changes, matches};
pub use self::progress::Progress;
pub use self::run::{older_standard, runs};
pub use self::scoreboard::{class_warnings, scoreboard};
pub use self::similar::similar;
pub use self::stress::stress;
use self::style::{BAD, DOUBTFUL, STRONG, paint};
use crate::results::ProblemRecord;
use crate::text::{printable, printable_lines};

pub fn error(message: &str) {
    note(&format!("{} {}", paint(BAD.bold(), "error:"), printable_lines(message)));
}

pub fn warning(message: &str) {
    note(&format!("{} {}", paint(DOUBTFUL.bold(), "warning:"), printable_lines(message)));
}

/// A line on stderr, which must be safe to show already. Nobody is there to tell if it cannot be written.
pub fn note(line: &str) {
    let _ = writeln!(anstream::stderr().lock(), "{line}");
}

pub fn problem_heading(problem: &ProblemRecord) -> String {
    let seed = problem.seed.map(|seed| format!("; fresh tests from --seed {seed}")).unwrap_or_default();
    format!("{}: {}{seed}\n", paint(STRONG, &printable(&problem.id)), printable(&problem.summary))
}

/// How wide the output may be.
pub fn columns() -> usize {
    let chosen = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    chosen
        .or_else(|| terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into()))
        .unwrap_or(80)
        .max(40)
}
