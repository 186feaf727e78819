//! A class at a glance.

use std::collections::BTreeMap;

use super::columns;
use super::course::{assignment_heading, remarks};
use super::matches::label;
use super::style::{self, FAINT, STRONG, paint};
use super::table::{self, Cell};
use crate::results::{Results, SubmissionResult, Verdict};
use crate::text::{printable, shorten};
use crate::units::{count, decimal};

const MIN_NAME_WIDTH: usize = 12;
/// With fewer submissions than this, a test that all fail says little about the test.
const MIN_SUBMISSIONS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Density {
    Full,
    /// For a narrow terminal: problems are numbered, and a legend explains the cells.
    Compact,
}

pub fn scoreboard(results: &Results) -> String {
    let students: Vec<&[SubmissionResult]> = results.results.chunk_by(|a, b| a.student == b.student).collect();
    let fit = |density: Density, gap: usize| {
        let widths = table::widths(&rows(results, &students, density, usize::MAX));
        let room = columns().saturating_sub(widths[1..].iter().map(|width| width + gap).sum());
        let fits = density == Density::Compact || room >= widths[0].min(2 * MIN_NAME_WIDTH);
        fits.then(|| table::render(&rows(results, &students, density, room.max(MIN_NAME_WIDTH)), 0, gap))
    };
    let board =
        fit(Density::Full, 2).unwrap_or_else(|| fit(Density::Compact, 1).unwrap_or_default() + &legend(results));

    let mut tally: BTreeMap<Verdict, usize> = BTreeMap::new();
    for result in &results.results {
        *tally.entry(result.verdict).or_default() += 1;
    }
    let tally: Vec<_> =
        tally.iter().map(|(verdict, times)| paint(style::of(*verdict), &format!("{times} {verdict}"))).collect();
    let (heading, students) = (assignment_heading(results), count(students.len(), "student"));
    format!("{heading}\n{board}\n{students}: {}\n{}", tally.join(", "), remarks(results))
}

fn rows(results: &Results, students: &[&[SubmissionResult]], density: Density, name_width: usize) -> Vec<Vec<Cell>> {
    let titles = (1..).zip(&results.problems).map(|(number, problem)| match density {
        Density::Full => Cell::left(&problem.id),
        Density::Compact => Cell::right(&format!("#{number}")),
    });
    let header = [Cell::left("student")].into_iter().chain(titles).chain([Cell::right("total")]);
    let mut rows = vec![header.map(|cell| cell.styled(STRONG)).collect()];
    for submissions in students {
        let name = label(&submissions[0].student, submissions[0].name.as_deref());
        let mut row = vec![Cell::left(&shorten(&printable(&name), name_width))];
        for problem in &results.problems {
            row.push(cell(submissions.iter().find(|result| result.problem == problem.id), density));
        }
        // A total that lacks an unjudged submission is marked as open.
        let open = if submissions.iter().any(SubmissionResult::lacks_score) { "?" } else { "" };
        let total = submissions.iter().filter_map(|result| result.final_score).reduce(|a, b| a + b);
        let total = total.map(|total| decimal(total, if density == Density::Full { 2 } else { 0 }));
        row.push(Cell::right(&(total.unwrap_or_default() + open)).styled(STRONG));
        rows.push(row);
    }
    rows
}

fn cell(result: Option<&SubmissionResult>, density: Density) -> Cell {
    let (verdict, score) = result.map_or((Verdict::Missing, None), |result| (result.verdict, result.final_score));
    let is_plain_pass = verdict == Verdict::Accepted && result.is_some_and(|result| result.score == score);
    let cell = match (density, score) {
        (Density::Full, Some(score)) => {
            let late = if result.is_some_and(|result| result.late) { " late" } else { "" };
            Cell::left(&format!("{verdict:3} {:>5}{late}", decimal(score, 2)))
        }
        (Density::Full, None) => Cell::left(verdict.code()),
        (Density::Compact, Some(score)) if score > 0.0 && !is_plain_pass => {
            Cell::right(&format!("{}{:.1}", score.floor(), verdict.code()))
        }
        (Density::Compact, _) => Cell::right(if verdict == Verdict::Missing { "-" } else { verdict.code() }),
    };
    cell.styled(style::of(verdict))
}

fn legend(results: &Results) -> String {
    let names = (1..).zip(&results.problems).map(|(number, problem)| format!("#{number} {}", printable(&problem.id)));
    let mut lines = vec![String::new()];
    for item in names.chain(["45W: 45 points and WA".to_owned(), "-: missing".to_owned()]) {
        match lines.last_mut() {
            Some(line) if crate::text::width(line) + crate::text::width(&item) < columns() => *line += &(item + "  "),
            _ => lines.push(item + "  "),
        }
    }
    lines.iter().map(|line| paint(FAINT, line.trim_end()) + "\n").collect()
}

/// What may be the set-up's fault and not the students': tests that nobody passes, and each cause of a JE.
pub fn class_warnings(results: &Results) -> Vec<String> {
    let mut warnings = Vec::new();
    for problem in &results.problems {
        let ran: Vec<_> =
            results.results.iter().filter(|result| result.problem == problem.id && !result.tests.is_empty()).collect();
        let nobody_passes = |test: &usize| {
            let verdicts = || ran.iter().filter_map(|result| result.tests.get(*test)).map(|test| test.verdict);
            let failures = verdicts().filter(|verdict| verdict.is_failure() && *verdict != Verdict::JudgeError).count();
            failures > 0
                && ran.len() >= MIN_SUBMISSIONS
                && !verdicts().any(|verdict| matches!(verdict, Verdict::Accepted | Verdict::Partial))
        };
        let names: Vec<&str> =
            (0..problem.tests.len()).filter(nobody_passes).map(|test| &*problem.tests[test].name).collect();
        let which = match names.len() {
            0 => continue,
            all if all == problem.tests.len() && all > 1 => "any test".to_owned(),
            1..=6 => format!("test {}", names.join(", ")),
            many => format!("{many} tests ({}, …)", names[..6].join(", ")),
        };
        warnings.push(format!(
            "{}: nobody passes {which}; check the answers, the limits, the I/O and the comparison",
            problem.id
        ));
    }

    let mut faults: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for result in results.results.iter().filter(|result| result.lacks_score()) {
        faults.entry(&result.message).or_default().push(result.file.as_deref().unwrap_or(&result.student));
    }
    for (fault, files) in faults {
        let others = if files.len() > 3 { format!(" and {} more", files.len() - 3) } else { String::new() };
        warnings.push(format!("JE, so no score, for {}{others}: {fault}", files[..files.len().min(3)].join(", ")));
    }
    warnings
}
