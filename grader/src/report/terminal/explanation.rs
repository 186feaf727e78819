//! Shows why programs fail: their diagnoses and their small failing inputs.

use std::collections::{HashMap, HashSet};

use super::failure::{counterexample, headline};
use super::style::{FAINT, STRONG, paint};
use super::table::{self, Cell};
use crate::explain::first_error;
use crate::results::{Diagnosis, Results, SubmissionResult, Verdict};
use crate::text::{printable, printable_lines, shorten};

/// In a class's table, a cause is cut to this many columns, and a small input to the second.
const MAX_CAUSE_WIDTH: usize = 140;
const MAX_INPUT_WIDTH: usize = 60;

/// The explanations in full, for programs whose verdicts have been shown.
pub fn explanations(results: &Results) -> String {
    let mut text = String::new();
    for result in &results.results {
        let file = printable(result.file_or_student());
        let (subject, verb) =
            if results.results.len() > 1 { (&*file, format!(" {file} fails")) } else { ("it", "".into()) };
        if let Some(diagnosis) = cause(result) {
            let name = diagnosis.file.as_deref().unwrap_or(&file);
            let cell = diagnosis.cell.map_or(":".to_owned(), |cell| format!(", cell {cell}, line "));
            let place = diagnosis.line.map(|line| format!("{}{cell}{line}: ", printable(name))).unwrap_or_default();
            let test = diagnosis.test.as_ref().map(|test| format!(" (test {})", printable(test))).unwrap_or_default();
            let (title, message) = (paint(STRONG, &format!("Why{verb}:")), printable_lines(&diagnosis.message));
            text += &format!("\n{title} {place}{message}{}\n", paint(FAINT, &test));
        }
        if let Some(found) = &result.counterexample {
            let title = paint(STRONG, &format!("A small input that {subject} fails ({}):", found.verdict));
            text += &format!("\n{title} {}\n{}", printable(&found.message), counterexample(found));
        }
    }
    text
}

/// For a class, a line for every failure, then who fails alike.
pub fn class_explanations(results: &Results) -> String {
    let mut rows = Vec::new();
    for result in results.results.iter().filter(|result| result.verdict.is_failure()) {
        let mut whose = vec![Cell::left(&result.student), Cell::left(&result.problem), Cell::verdict(result.verdict)];
        for reason in reasons(result) {
            whose.push(Cell::left(&shorten(&reason, MAX_CAUSE_WIDTH)));
            rows.push(std::mem::replace(&mut whose, vec![Cell::left(""); 3]));
        }
    }
    let mut text = String::new();
    if !rows.is_empty() {
        text += &format!("\n{}\n{}", paint(STRONG, "Why:"), table::render(&rows, 2, 2));
    }

    let inputs: HashMap<_, _> = (results.results.iter())
        .filter_map(|result| Some(((&result.problem, &result.student), &result.counterexample.as_ref()?.input)))
        .collect();
    let mut listed = HashSet::new();
    for result in &results.results {
        let others = result.diagnosis.as_ref().map_or(&[][..], |diagnosis| &diagnosis.shared_with);
        if others.is_empty() || listed.contains(&(&result.problem, &result.student)) {
            continue;
        }
        listed.extend(others.iter().map(|other| (&result.problem, other)));
        let title = format!("{}: these {} fail alike:", printable(&result.problem), others.len() + 1);
        let students = format!("{}, {}", result.student, others.join(", "));
        text += &format!("\n{} {}\n", paint(STRONG, &title), shorten(&printable(&students), 400));
        // One member's small input need not break the others.
        if let Some(found) = &result.counterexample
            && others.iter().all(|other| inputs.get(&(&result.problem, other)) == Some(&&found.input))
        {
            text += &counterexample(found);
        }
    }
    text
}

/// The cause and the small failing input, a line each. With neither, what the compiler or the failed test said.
fn reasons(result: &SubmissionResult) -> Vec<String> {
    let first_line = |text: &str| text.lines().next().unwrap_or_default().to_owned();
    let mut reasons = Vec::new();
    if let Some(diagnosis) = cause(result) {
        let cell = diagnosis.cell.map(|cell| format!("cell {cell}, ")).unwrap_or_default();
        let place = diagnosis.line.map(|line| format!("{cell}line {line}: ")).unwrap_or_default();
        reasons.push(place + &diagnosis.message);
    }
    if let Some(found) = &result.counterexample {
        let input = found.input.trim_end().replace('\n', " ⏎ ");
        let input = shorten(&input, MAX_INPUT_WIDTH);
        let verdict = if found.verdict == result.verdict { String::new() } else { format!("{} ", found.verdict) };
        reasons.push(format!("{verdict}on the input `{input}`: {}", first_line(&found.message)));
    }
    if reasons.is_empty() {
        reasons.push(match result.tests.iter().find(|test| test.verdict == result.verdict) {
            Some(test) => format!("test {}: {}", test.name, headline(&test.message, &test.jury_message)),
            None if result.verdict == Verdict::CompileError => first_line(first_error(&result.message)),
            None => first_line(&result.message),
        });
    }
    reasons
}

/// A diagnosis that only names classmates gives no cause.
fn cause(result: &SubmissionResult) -> Option<&Diagnosis> {
    result.diagnosis.as_ref().filter(|diagnosis| !diagnosis.message.is_empty())
}
