//! `check`'s report for a terminal.

use std::time::Duration;

use super::json_name;
use crate::authoring::check::{CheckReport, Finding, GroupRule, Level, ProblemReport, ProblemStatus, SolutionReport};
use crate::report::terminal::style::{self, BAD, DOUBTFUL, FAINT, GOOD, STRONG, paint};
use crate::report::terminal::table::{self, Cell};
use crate::report::terminal::{columns, diff};
use crate::text::{printable, printable_lines, shorten};
use crate::units::{count, decimal, show_time};

/// Of findings of one kind, so many are named, and so many of those shown in full.
const MAX_NAMED: usize = 20;
const MAX_IN_FULL: usize = 3;
const MAX_LINES: usize = 20;
/// The row of the table that is left out where no group requires another.
const REQUIRES_ROW: usize = 4;

pub fn text(check_report: &CheckReport) -> String {
    let mut text: String = check_report.problems.iter().map(problem).collect();
    let CheckReport { verified, failed, unverified, warnings, .. } = *check_report;
    let mut tally = format!("{verified} verified, {failed} failed, {unverified} unverified");
    if warnings > 0 {
        tally += &format!("; {}", count(warnings, "warning"));
    }
    if !check_report.passed && failed == 0 {
        tally += "; --strict makes that a failure";
    }
    text += &paint(if check_report.passed { GOOD.bold() } else { BAD.bold() }, &tally);
    text + "\n"
}

fn problem(problem: &ProblemReport) -> String {
    let id = paint(STRONG, &printable(&problem.id));
    let mut text = String::new();
    if !problem.summary.is_empty() {
        text += &format!("{id}: {}\n\n{}", printable(&problem.summary), matrix(problem));
    }
    for alike in problem.findings.chunk_by(|a, b| (a.level, a.kind) == (b.level, b.kind)) {
        text.extend(alike.iter().take(MAX_NAMED).enumerate().map(|(index, one)| finding(one, index < MAX_IN_FULL)));
        if alike.len() > MAX_NAMED {
            text += &format!("  … and {} more of this kind; --format json lists them all\n", alike.len() - MAX_NAMED);
        }
    }

    let style = match problem.status {
        ProblemStatus::Verified => GOOD,
        ProblemStatus::Unverified => DOUBTFUL,
        ProblemStatus::Failed => BAD,
    };
    text += &format!("{id}: {}", paint(style.bold(), &json_name(problem.status)));
    if problem.tests > 0 {
        let ProblemReport { valid_inputs, confirmed_answers, tests, .. } = problem;
        text += &format!("; {valid_inputs}/{tests} inputs validated, {confirmed_answers}/{tests} answers confirmed");
    }
    text.extend(problem.suggested_time_limit_ms.map(|limit| format!("; suggested time limit {}", time(limit))));
    text + "\n\n"
}

fn finding(finding: &Finding, in_full: bool) -> String {
    let label = match finding.level {
        Level::Error => paint(BAD.bold(), "error:"),
        Level::Failure => paint(BAD.bold(), "failed:"),
        level => paint(DOUBTFUL.bold(), &format!("{}:", json_name(level))),
    };
    let (message, line) = (printable_lines(&finding.message), finding.line.map(|line| format!(":{line}")));
    let mut lines = message.lines();
    let place = paint(STRONG, &format!("{}{}", printable(&finding.file), line.unwrap_or_default()));
    let mut text = format!("{label} {place}: {}\n", lines.next().unwrap_or_default());
    // The bar keeps a program's words from starting a line, where a CI server would take them for its commands.
    let rest = lines.take(if in_full { MAX_LINES } else { 1 });
    text.extend(rest.map(|line| format!("  {} {}\n", paint(FAINT, "|"), shorten(line, 200))));
    text.extend(finding.outputs.as_ref().filter(|_| in_full).map(diff));
    text
}

/// Solutions by groups, in as many tables as the width calls for.
fn matrix(problem: &ProblemReport) -> String {
    let names = short_names(&problem.solutions);
    let headings = ["group", "tests", "points", "rule", "requires"].map(|title| Cell::left(title).styled(FAINT));
    let first: Vec<Cell> = headings.into_iter().chain(names.iter().map(|name| Cell::left(name))).collect();
    let mut rest: Vec<_> = problem.groups.iter().enumerate().map(|group| group_column(group, problem)).collect();
    rest.extend(total_columns(problem).into_iter().filter(|_| !names.is_empty()));

    let has_requirements = problem.groups.iter().any(|group| !group.requires.is_empty());
    let mut text = String::new();
    for mut rows in table::side_by_side(&first, &rest, columns()) {
        if !has_requirements {
            rows.remove(REQUIRES_ROW);
        }
        text += &(table::render(&rows, 2, 2) + "\n");
    }
    text
}

fn group_column((index, group): (usize, &GroupRule), problem: &ProblemReport) -> Vec<Cell> {
    let (points, requires) = (decimal(group.points, 2), shorten(&group.requires.join(","), 16).into_owned());
    let facts = [&group.tests.to_string(), &points, &group.scoring, &requires].map(|it| Cell::left(it).styled(FAINT));
    let result = |solution: &SolutionReport| {
        solution.groups.get(index).map_or(Cell::left("-"), |result| {
            let score = result.score.filter(|_| group.points > 0.0).map(|score| decimal(score, 2)).unwrap_or_default();
            Cell::left(format!("{} {score}", result.verdict).trim_end()).styled(style::of(result.verdict))
        })
    };
    let name = Cell::left(&group.name).styled(STRONG);
    [name].into_iter().chain(facts).chain(problem.solutions.iter().map(result)).collect()
}

fn total_columns(problem: &ProblemReport) -> [Vec<Cell>; 2] {
    let column = |heading: [&str; 5], cell: &dyn Fn(&SolutionReport) -> Cell| {
        let styled = |(row, text)| Cell::left(text).styled(if row == 0 { STRONG } else { FAINT });
        heading.into_iter().enumerate().map(styled).chain(problem.solutions.iter().map(cell)).collect()
    };
    let total = |solution: &SolutionReport| {
        let score = solution.score.map(|score| format!(" {}", decimal(score, 2))).unwrap_or_default();
        let (mark, style) = if solution.as_expected { ("", style::of(solution.verdict)) } else { (" (!)", BAD.bold()) };
        Cell::left(&format!("{}{score}{mark}", solution.verdict)).styled(style)
    };
    let slowest = |solution: &SolutionReport| {
        Cell::right(&if solution.groups.is_empty() { "-".into() } else { time(solution.time_ms) })
    };
    let points = decimal(problem.groups.iter().map(|group| group.points).sum(), 2);
    [
        column(["total", &problem.tests.to_string(), &points, "", ""], &total),
        column(["slowest", "", "", "", ""], &slowest),
    ]
}

/// The solutions' paths, less the folder that they share.
fn short_names(solutions: &[SolutionReport]) -> Vec<String> {
    let files = || solutions.iter().filter(|solution| !solution.reference).map(|solution| solution.file.as_str());
    let first = files().next().unwrap_or_default();
    let mut folders = first.rmatch_indices('/').map(|(end, _)| &first[..=end]);
    let shared = folders.find(|folder| files().all(|file| file.starts_with(folder))).unwrap_or_default();
    let name = |solution: &SolutionReport| {
        if solution.reference { "reference".into() } else { solution.file[shared.len()..].to_owned() }
    };
    solutions.iter().map(name).collect()
}

fn time(ms: f64) -> String {
    show_time(Duration::from_secs_f64(ms / 1e3))
}
