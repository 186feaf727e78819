//! Why programs fail.

use std::collections::HashSet;

use super::failure::counterexample;
use super::style::{FAINT, STRONG, paint};
use super::table::{self, Cell};
use crate::results::{Diagnosis, Entry, Results};
use crate::text::{printable, printable_lines, shorten};

/// The report has the rest.
const MOST_LISTED: usize = 40;

/// For programs whose verdicts have been shown.
pub fn explanations(results: &Results) -> String {
    let mut text = String::new();
    for entry in &results.results {
        let file = printable(entry.file.as_deref().unwrap_or(&entry.student));
        let (subject, verb) =
            if results.results.len() > 1 { (&*file, format!(" {file} fails")) } else { ("it", "".into()) };
        if let Some(diagnosis) = cause(entry) {
            let name = diagnosis.file.as_deref().unwrap_or(&file);
            let place = diagnosis.line.map(|line| format!("{}:{line}: ", printable(name))).unwrap_or_default();
            let test = diagnosis.test.as_ref().map(|test| format!(" (test {})", printable(test))).unwrap_or_default();
            let (title, message) = (paint(STRONG, &format!("Why{verb}:")), printable_lines(&diagnosis.message));
            text += &format!("\n{title} {place}{message}{}\n", paint(FAINT, &test));
        }
        if let Some(found) = &entry.counterexample {
            let title = paint(STRONG, &format!("A small input that {subject} fails ({}):", found.verdict));
            text += &format!("\n{title} {}\n{}", printable(&found.message), counterexample(found));
        }
    }
    text
}

/// For a class: a line for each known cause, then who fails alike.
pub fn class_explanations(results: &Results) -> String {
    let row = |entry: &Entry| {
        let diagnosis = cause(entry)?;
        let place = diagnosis.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        let why = Cell::left(&shorten(&(place + &diagnosis.message), 110));
        Some(vec![Cell::left(&entry.student), Cell::left(&entry.problem), Cell::verdict(entry.verdict), why])
    };
    let rows: Vec<_> = results.results.iter().filter_map(row).collect();
    let mut text = String::new();
    if !rows.is_empty() {
        text += &format!("\n{}\n{}", paint(STRONG, "Why:"), table::render(&rows[..rows.len().min(MOST_LISTED)], 2, 2));
        if rows.len() > MOST_LISTED {
            text += &format!("  and {} more in the report\n", rows.len() - MOST_LISTED);
        }
    }

    let mut listed = HashSet::new();
    for entry in &results.results {
        let others = entry.diagnosis.as_ref().map_or(&[][..], |diagnosis| &diagnosis.shared_with);
        if others.is_empty() || listed.contains(&(&entry.problem, &entry.student)) {
            continue;
        }
        listed.extend(others.iter().map(|other| (&entry.problem, other)));
        let title = format!("{}: these {} fail alike:", printable(&entry.problem), others.len() + 1);
        let students = format!("{}, {}", entry.student, others.join(", "));
        text += &format!("\n{} {}\n", paint(STRONG, &title), shorten(&printable(&students), 400));
        text.extend(entry.counterexample.as_ref().map(counterexample));
    }
    text
}

/// One that only names classmates has none.
fn cause(entry: &Entry) -> Option<&Diagnosis> {
    entry.diagnosis.as_ref().filter(|diagnosis| !diagnosis.message.is_empty())
}
