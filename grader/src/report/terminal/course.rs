//! Assignments, how their scores came about, and the term's table.

use super::columns;
use super::matches::label;
use super::style::{DOUBTFUL, FAINT, STRONG, paint};
use super::table::{self, Cell};
use crate::course::{Assignment, Term, TermScore, show_moment};
use crate::report::wording::{deadlines, signed};
use crate::results::Results;
use crate::text::{printable, shorten};
use crate::units::{count, decimal};

const MAX_NAME_WIDTH: usize = 32;

pub fn assignment_heading(results: &Results) -> String {
    let Some(assignment) = &results.assignment else { return String::new() };
    let (title, deadlines) = (paint(STRONG, &printable(&assignment.title)), deadlines(assignment, None));
    if deadlines.is_empty() { format!("\n{title}\n") } else { format!("\n{title}: {deadlines}\n") }
}

/// Each score that lateness or the coach has changed, and all work that came too late.
pub fn remarks(results: &Results) -> String {
    let (mut changed, mut refused) = (Vec::new(), Vec::new());
    for result in results.results.iter().filter(|result| result.has_remarks()) {
        let whose = [&label(&result.student, result.name.as_deref()), &result.problem].map(|it| Cell::left(it));
        let points = |points: Option<f64>| Cell::right(&points.map(|points| decimal(points, 2)).unwrap_or_default());
        if result.days_late > 0 || result.adjustment.is_some() {
            let mut row = whose.to_vec();
            row.extend([
                points(result.score),
                points(Some(-result.penalty).filter(|penalty| *penalty < 0.0)),
                Cell::right(&result.adjustment.map(signed).unwrap_or_default()),
                points(result.final_score).styled(STRONG),
            ]);
            let sent = result.submitted.as_ref().filter(|_| result.days_late > 0);
            row.extend(
                sent.map(|sent| Cell::left(&format!("{sent}, {} late", count(result.days_late as usize, "day")))),
            );
            changed.push(row);
        }
        for attempt in &result.too_late {
            refused.push([&whose[..], &[Cell::left(&attempt.submitted), Cell::left(&attempt.file)]].concat());
        }
    }
    let mut text = String::new();
    if !changed.is_empty() {
        let numbers = ["judged", "penalty", "adjustment", "final"].map(Cell::right);
        changed.insert(
            0,
            ["student", "problem"].map(Cell::left).into_iter().chain(numbers).map(|it| it.styled(FAINT)).collect(),
        );
        text += &format!("\n{}\n{}", paint(STRONG, "Late or adjusted:"), table::render(&changed, 2, 2));
    }
    if !refused.is_empty() {
        text += &format!("\n{}\n{}", paint(DOUBTFUL.bold(), "Too late to count:"), table::render(&refused, 2, 2));
    }
    text
}

pub fn assignments(assignments: &[Assignment]) -> String {
    let headings = ["assignment", "title", "problems", "class", "due", "weight"];
    let mut rows = vec![headings.map(|heading| Cell::left(heading).styled(FAINT)).into()];
    for Assignment { id, title, problems, class, policy, weight, .. } in assignments {
        let due = policy.due.or(policy.end).map(|time| show_moment(time, &policy.time_zone));
        rows.push(vec![
            Cell::left(id).styled(STRONG),
            Cell::left(&shorten(title, 40)),
            Cell::left(&shorten(&problems.join(", "), 40)),
            Cell::left(class.as_ref().map_or("", |class| class.get_ref())),
            Cell::left(&due.unwrap_or_default()),
            Cell::right(&decimal(*weight, 2)),
        ]);
    }
    format!("\n{}", table::render(&rows, 0, 2))
}

/// In as many tables as the width calls for, with the total in the last.
pub fn term(term: &Term) -> String {
    let column = |heading: Cell, cells: Vec<Cell>| [vec![heading.styled(STRONG)], cells].concat();
    let names = term.rows.iter().map(|row| Cell::left(&shorten(&label(&row.id, row.name.as_deref()), MAX_NAME_WIDTH)));
    let names = column(Cell::left("student"), names.collect());
    let mut rest = Vec::new();
    for (at, assignment) in term.assignments.iter().enumerate() {
        let cell = |score: TermScore| match score {
            TermScore::Percent(percent) => Cell::right(&decimal(percent, 2)),
            TermScore::Missing => Cell::right("-").styled(FAINT),
            TermScore::Unjudged => Cell::right("?").styled(DOUBTFUL),
            TermScore::NotSet => Cell::right(""),
        };
        rest.push(column(Cell::right(&assignment.id), term.rows.iter().map(|row| cell(row.scores[at])).collect()));
    }
    let totals = term.rows.iter().map(|row| row.total.map(|total| decimal(total, 2)).unwrap_or_default());
    rest.push(column(Cell::right("total"), totals.map(|total| Cell::right(&total).styled(STRONG)).collect()));

    let mut text = String::new();
    for shown in table::side_by_side(&names, &rest, columns()) {
        text += &(table::render(&shown, 0, 2) + "\n");
    }
    let mut legend = "In percent; - is missing, and counts as 0.".to_owned();
    for Assignment { id, weight, .. } in term.assignments.iter().filter(|assignment| assignment.weight != 1.0) {
        legend += &format!(" {} weighs {}.", printable(id), decimal(*weight, 2));
    }
    text + &paint(FAINT, &legend) + "\n"
}
