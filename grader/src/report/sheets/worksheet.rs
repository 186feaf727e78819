//! What Moodle's grading worksheet has beyond grades: the times of uploads, addresses, and a column for feedback.

use anyhow::{Context, Result};
use jiff::civil::DateTime;

use super::{PLACES, StudentScores, total};
use crate::class::{CsvRow, parse_local_time};
use crate::report::wording::breakdown;
use crate::text::printable;
use crate::units::decimal;

#[derive(Default)]
pub struct WorksheetColumns {
    email: Option<usize>,
    submitted: Option<usize>,
    pub feedback: Option<usize>,
}

pub struct WorksheetFacts {
    pub email: Option<String>,
    /// The row is the student's only by its name or address. Moodle numbers participants anew for each assignment.
    pub has_other_number: bool,
    pub time: Result<Option<DateTime>>,
}

impl WorksheetColumns {
    /// In any language, the first column of times after the maximum grade has the uploads', and feedback follows the
    /// second, which has the grades'.
    pub fn find(heading: &CsvRow, rows: &[&CsvRow], max_grade: usize) -> Self {
        let has_year = |cell: &str| cell.split(|letter: char| !letter.is_numeric()).any(|it| it.chars().count() == 4);
        let has_times = |column: &usize| {
            let is_time = |cell: &str| cell == "-" || has_year(cell) && cell.chars().count() < 60;
            rows.iter().all(|row| is_time(row.cell(*column)))
        };
        let times: Vec<_> = (max_grade + 1..heading.cells.len()).filter(has_times).take(2).collect();
        let email = (0..max_grade).find(|column| rows.iter().all(|row| row.cell(*column).contains('@')));
        if heading.column("maximumgrade").is_some() {
            let (submitted, feedback) = (heading.column("lastmodifiedsubmission"), heading.column("feedbackcomments"));
            return Self { email: heading.column("emailaddress").or(email), submitted, feedback };
        }
        let feedback = times.get(1).map(|graded| graded + 1).filter(|column| *column < heading.cells.len());
        Self { email, submitted: times.first().copied().filter(|_| times.len() == 2), feedback }
    }

    /// `place` names the row in an error.
    pub fn facts(&self, row: &CsvRow, place: impl Fn() -> String) -> WorksheetFacts {
        let cell = |column: Option<usize>| Some(row.cell(column?)).filter(|cell| !matches!(*cell, "" | "-"));
        let time = |cell| {
            parse_local_time(cell).with_context(|| {
                format!(
                    "{}: cannot read the time {cell:?}; download the worksheet with Moodle set to English, \
                     or write it as 2027-01-15 23:59",
                    place()
                )
            })
        };
        WorksheetFacts {
            has_other_number: false,
            email: cell(self.email).map(str::to_owned),
            time: cell(self.submitted).map(time).transpose(),
        }
    }
}

/// A line that sums up the student's work, and the coach's comments. Moodle shows it as HTML.
pub fn feedback(student: &StudentScores) -> String {
    let (mut problems, mut comments) = (Vec::new(), Vec::new());
    for result in &student.work {
        let mut notes = vec![result.verdict.meaning().to_owned(), breakdown(result)];
        if let Some(attempt) = result.too_late.last() {
            notes.drain(..usize::from(result.file.is_none()));
            notes.push(format!("the work of {} came too late", attempt.submitted));
        }
        notes.retain(|note| !note.is_empty());
        let score = decimal(result.final_score.unwrap_or(0.0), PLACES);
        problems.push(format!("{} {score} ({})", result.problem, notes.join(", ")));
        comments.extend((!result.comment.is_empty()).then(|| format!("{}: {}", result.problem, result.comment)));
    }
    comments.extend(student.record.map(|record| record.comment.clone()).filter(|comment| !comment.is_empty()));
    let score = total(student.work.iter().copied());
    if score.is_some() || student.work.iter().any(|result| !result.too_late.is_empty()) {
        let max_total = student.work.iter().map(|result| result.max_score).sum();
        let [score, max_total] = [score.unwrap_or(0.0), max_total].map(|points| decimal(points, PLACES));
        comments.insert(0, format!("Score {score} of {max_total}: {}.", problems.join("; ")));
    }
    // A comment with no summary before it must not start a formula.
    let line = comments.join(" ").replace('\n', " ");
    let line = if line.starts_with(['=', '+', '-', '@']) { format!("Comment: {line}") } else { line };
    // Quotation marks are harmless outside a tag, and stay readable in a spreadsheet.
    printable(&line).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Whether a cell starts as [`feedback`] does. Moodle's editor may have put it in a paragraph.
pub fn is_summary(cell: &str) -> bool {
    let words: Vec<_> = cell.trim_start_matches("<p>").splitn(5, ' ').collect();
    matches!(words[..], ["Score", _, "of", max_total, _] if max_total.ends_with(':'))
}
