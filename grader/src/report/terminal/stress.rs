//! What a stress test found on one problem.

use super::failure::block;
use super::style::{self, FAINT, STRONG, paint};
use super::table::{self, Cell};
use crate::results::{Entry, Verdict};
use crate::stress::{Catch, Fate};
use crate::text::{printable, printable_lines, shorten};
use crate::units::{Size, count, decimal};

const MOST_LINES: usize = 40;
/// Of the programs that one input breaks, this many have their output shown.
const MOST_OUTPUTS: usize = 3;

pub fn stress(entries: &[Entry], catch: &Catch) -> String {
    let programs = || entries.iter().zip(&catch.fates);
    let mut text = String::new();
    for (index, case) in catch.cases.iter().enumerate() {
        let is_broken = |(_, fate): &(&Entry, &Fate)| fate.broken_by.as_ref().is_some_and(|(by, _)| *by == index);
        let broken: Vec<_> = programs().filter(is_broken).map(|(entry, _)| entry).collect();
        let title = format!("Input {} breaks {}", index + 1, count(broken.len(), "program"));
        text += &format!("\n{} {}\n", paint(STRONG, &title), paint(FAINT, &format!("({})", Size(case.input.size()))));
        for (order, entry) in broken.iter().enumerate().take(MOST_OUTPUTS) {
            let Some(found) = &entry.counterexample else { continue };
            if order == 0 {
                text += &(block("input", &found.input, MOST_LINES) + &block("expected", &found.expected, MOST_LINES));
            }
            text += &block(&format!("output of {}", printable(file(entry))), &found.actual, MOST_LINES);
        }
    }

    let rows: Vec<_> = programs().filter_map(|(entry, fate)| row(entry, fate)).collect();
    if !rows.is_empty() {
        text += &format!("\n{}", table::render(&rows, 2, 2));
    }
    // A program of a class that does not build is only one more that fails the tests.
    let is_news = |entry: &&Entry| match entry.verdict {
        Verdict::CompileError => entry.score.is_none() || entries.len() == 1,
        verdict => verdict == Verdict::JudgeError,
    };
    let unbuilt: Vec<_> = entries.iter().filter(is_news).collect();
    for entry in &unbuilt {
        let verdict = paint(style::of(entry.verdict).bold(), entry.verdict.code());
        text += &format!("\n{}: {verdict}\n{}\n", printable(file(entry)), printable_lines(&entry.message));
    }

    let broken = catch.fates.iter().filter(|fate| fate.broken_by.is_some()).count();
    let runs: usize = catch.fates.iter().map(|fate| fate.cases_tried).sum();
    let seconds = catch.searched.as_secs_f64();
    text += &format!("\n{broken} of {} broken", count(rows.len(), "program"));
    if runs > 0 {
        let pace = if seconds < 1.0 { String::new() } else { format!(" ({:.0} a second)", runs as f64 / seconds) };
        text += &format!(", after {} in {} s{pace}", count(runs, "case"), decimal(seconds, 2));
    }
    if let left_out @ 1.. = entries.len() - rows.len() - unbuilt.len() {
        text += &format!("; {left_out} more already failed the tests");
    }
    if catch.was_cut_short {
        text += "; shrinking ran out of time, and a longer --time gives it more";
    }
    text + "\n"
}

fn row(entry: &Entry, fate: &Fate) -> Option<Vec<Cell>> {
    let (verdict, remark) = match &fate.broken_by {
        Some((index, found)) => {
            let message =
                shorten(found.jury_message.lines().chain(found.message.lines()).next().unwrap_or_default(), 70);
            (found.verdict, format!("on input {}: {message}", index + 1))
        }
        None if fate.cases_tried > 0 => (Verdict::Accepted, format!("on {}", count(fate.cases_tried, "case"))),
        None => return None,
    };
    Some(vec![Cell::left(file(entry)), Cell::verdict(verdict), Cell::left(&remark)])
}

fn file(entry: &Entry) -> &str {
    entry.file.as_deref().unwrap_or(&entry.student)
}
