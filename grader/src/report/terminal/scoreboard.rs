//! A class at a glance.

use std::collections::BTreeMap;

use super::columns;
use super::matches::label;
use super::style::{self, FAINT, STRONG, paint};
use super::table::{self, Cell};
use crate::results::{ProblemRecord, Results, SubmissionResult, Verdict};
use crate::text::{printable, shorten};
use crate::units::{count, decimal};

const MIN_NAME_WIDTH: usize = 12;
/// With fewer submissions than this, a test that all fail says little about the test.
const MIN_SUBMISSIONS: usize = 2;

pub fn scoreboard(results: &Results) -> String {
    let students: Vec<&[SubmissionResult]> = results.results.chunk_by(|a, b| a.student == b.student).collect();
    let fit = |compact: bool| {
        let gap = if compact { 1 } else { 2 };
        let widths = table::widths(&rows(results, &students, compact, usize::MAX));
        let room = columns().saturating_sub(widths[1..].iter().map(|width| width + gap).sum());
        let fits = room >= widths[0].min(2 * MIN_NAME_WIDTH);
        (fits || compact).then(|| table::render(&rows(results, &students, compact, room.max(MIN_NAME_WIDTH)), 0, gap))
    };
    let mut text = "\n".to_owned() + &fit(false).unwrap_or_else(|| fit(true).unwrap_or_default() + &legend(results));

    let mut tally: BTreeMap<Verdict, usize> = BTreeMap::new();
    results.results.iter().for_each(|result| *tally.entry(result.verdict).or_default() += 1);
    let tally: Vec<_> =
        tally.iter().map(|(verdict, times)| paint(style::of(*verdict), &format!("{times} {verdict}"))).collect();
    text += &format!("\n{}: {}\n", count(students.len(), "student"), tally.join(", "));
    text
}

fn rows(results: &Results, students: &[&[SubmissionResult]], compact: bool, name_width: usize) -> Vec<Vec<Cell>> {
    let title = |(index, problem): (usize, &ProblemRecord)| match compact {
        true => Cell::right(&format!("#{}", index + 1)),
        false => Cell::left(&problem.id),
    };
    let header = [Cell::left("student")]
        .into_iter()
        .chain(results.problems.iter().enumerate().map(title))
        .chain([Cell::right("total")]);
    let mut rows = vec![header.map(|cell| cell.styled(STRONG)).collect()];
    for submissions in students {
        let SubmissionResult { student, name, .. } = &submissions[0];
        let name = label(student, name.as_deref());
        let mut row = vec![Cell::left(&shorten(&printable(&name), name_width))];
        row.extend(
            results
                .problems
                .iter()
                .map(|problem| cell(submissions.iter().find(|result| result.problem == problem.id), compact)),
        );
        // A total that lacks an unjudged submission is marked as open.
        let open = if submissions.iter().any(|result| result.verdict == Verdict::JudgeError) { "?" } else { "" };
        let total = submissions.iter().filter_map(|result| result.score).reduce(|a, b| a + b);
        row.push(
            Cell::right(&(total.map(|total| decimal(total, if compact { 0 } else { 2 })).unwrap_or_default() + open))
                .styled(STRONG),
        );
        rows.push(row);
    }
    rows
}

fn cell(result: Option<&SubmissionResult>, compact: bool) -> Cell {
    let (verdict, score) = result.map_or((Verdict::Missing, None), |result| (result.verdict, result.score));
    let cell = match (score, compact) {
        (Some(score), true) if score > 0.0 && verdict != Verdict::Accepted => {
            Cell::right(&format!("{}{:.1}", score.floor(), verdict.code()))
        }
        (_, true) => Cell::right(if verdict == Verdict::Missing { "-" } else { verdict.code() }),
        (Some(score), false) => {
            let late = if result.is_some_and(|result| result.late) { " late" } else { "" };
            Cell::left(&format!("{verdict:3} {:>5}{late}", decimal(score, 2)))
        }
        (None, false) => Cell::left(verdict.code()),
    };
    cell.styled(style::of(verdict))
}

fn legend(results: &Results) -> String {
    let names = results
        .problems
        .iter()
        .enumerate()
        .map(|(index, problem)| format!("#{} {}", index + 1, printable(&problem.id)));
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
    for result in results.results.iter().filter(|result| result.verdict == Verdict::JudgeError) {
        faults.entry(&result.message).or_default().push(result.file.as_deref().unwrap_or(&result.student));
    }
    for (fault, files) in faults {
        let others = if files.len() > 3 { format!(" and {} more", files.len() - 3) } else { String::new() };
        warnings.push(format!("JE, so no score, for {}{others}: {fault}", files[..files.len().min(3)].join(", ")));
    }
    warnings
}
