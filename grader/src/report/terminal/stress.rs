//! What a stress test found on one problem.

use super::failure::{block, headline, jury_message};
use super::style::{self, FAINT, STRONG, paint};
use super::table::{self, Cell};
use crate::results::{SubmissionResult, Verdict};
use crate::stress::{ProgramResult, SearchResults};
use crate::text::{printable, printable_lines, shorten};
use crate::units::{Size, count, decimal};

const MAX_LINES: usize = 40;
/// Of the programs that one input breaks, this many have their output shown.
const MAX_OUTPUTS: usize = 3;

pub fn stress(results: &[SubmissionResult], search: &SearchResults) -> String {
    let programs = || results.iter().zip(&search.programs);
    let mut text = String::new();
    for (index, case) in search.cases.iter().enumerate() {
        let is_broken = |program: &ProgramResult| program.failure.as_ref().is_some_and(|failure| failure.case == index);
        let broken: Vec<_> = programs().filter(|(_, program)| is_broken(program)).map(|(result, _)| result).collect();
        // A shorter input may be shown for every program that this one breaks.
        if broken.is_empty() {
            continue;
        }
        let title = format!("Input {} breaks {}", index + 1, count(broken.len(), "program"));
        text += &format!("\n{} {}\n", paint(STRONG, &title), paint(FAINT, &format!("({})", Size(case.input.size()))));
        for (order, result) in broken.iter().enumerate().take(MAX_OUTPUTS) {
            let Some(found) = &result.counterexample else { continue };
            if order == 0 {
                text += &(block("input", &found.input, MAX_LINES) + &block("expected", &found.expected, MAX_LINES));
            }
            text += &block(&format!("output of {}", printable(result.file_or_student())), &found.actual, MAX_LINES);
            text += &jury_message(&found.jury_message);
        }
    }

    let rows: Vec<_> = programs().filter_map(|(result, program)| row(result, program)).collect();
    if !rows.is_empty() {
        text += &format!("\n{}", table::render(&rows, 2, 2));
    }
    // A program of a class that does not build is only one more that fails the tests.
    let is_news = |result: &&SubmissionResult| match result.verdict {
        Verdict::CompileError => result.score.is_none() || results.len() == 1,
        verdict => verdict == Verdict::JudgeError,
    };
    let unbuilt: Vec<_> = results.iter().filter(is_news).collect();
    for result in &unbuilt {
        let verdict = paint(style::of(result.verdict).bold(), result.verdict.code());
        text +=
            &format!("\n{}: {verdict}\n{}\n", printable(result.file_or_student()), printable_lines(&result.message));
    }

    let broken = search.programs.iter().filter(|program| program.failure.is_some()).count();
    let runs: usize = search.programs.iter().map(|program| program.cases_tried).sum();
    let seconds = search.search_time.as_secs_f64();
    text += &format!("\n{broken} of {} broken", count(rows.len(), "program"));
    if runs > 0 {
        let pace = if seconds < 1.0 { String::new() } else { format!(" ({:.0} a second)", runs as f64 / seconds) };
        text += &format!(", after {} in {} s{pace}", count(runs, "case"), decimal(seconds, 2));
    }
    if let left_out @ 1.. = results.len() - rows.len() - unbuilt.len() {
        text += &format!("; {left_out} more already failed the tests");
    }
    if search.was_cut_short {
        text += "; shrinking ran out of time, and a longer --time gives it more";
    }
    text + "\n"
}

fn row(result: &SubmissionResult, program: &ProgramResult) -> Option<Vec<Cell>> {
    let (verdict, remark) = match program.failure.as_ref().zip(result.counterexample.as_ref()) {
        Some((failure, found)) => {
            let message = shorten(&headline(&found.message, &found.jury_message), 100).into_owned();
            (found.verdict, format!("on input {}: {message}", failure.case + 1))
        }
        None if program.cases_tried > 0 => (Verdict::Accepted, format!("on {}", count(program.cases_tried, "case"))),
        None => return None,
    };
    Some(vec![Cell::left(result.file_or_student()), Cell::verdict(verdict), Cell::left(&remark)])
}
