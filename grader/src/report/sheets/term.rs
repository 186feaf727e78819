//! term.csv and term.xlsx.

use anyhow::Result;

use super::table::{Sheet, number, optional, text, to_csv, to_xlsx};
use crate::course::{Term, TermRow};

pub fn term_csv(term: &Term) -> Result<Vec<u8>> {
    to_csv(&scores(term))
}

pub fn term_xlsx(term: &Term) -> Result<Vec<u8>> {
    let mut assignments = vec![["assignment", "title", "weight"].map(text).into()];
    assignments.extend(term.assignments.iter().map(|it| vec![text(&it.id), text(&it.title), number(Some(it.weight))]));
    let topics = by_student(term, term.topics.iter().map(String::as_str), |row| row.topics.clone());
    to_xlsx("Term", &[("Term", scores(term)), ("Assignments", assignments), ("Topics", topics)])
}

fn scores(term: &Term) -> Sheet {
    let headings = term.assignments.iter().map(|assignment| assignment.id.as_str()).chain(["total"]);
    by_student(term, headings, |row| row.scores.iter().map(|score| score.percent()).chain([row.total]).collect())
}

fn by_student<'a>(
    term: &Term,
    headings: impl Iterator<Item = &'a str>,
    numbers: impl Fn(&TermRow) -> Vec<Option<f64>>,
) -> Sheet {
    let mut sheet = vec![["student", "name"].into_iter().chain(headings).map(text).collect()];
    for row in &term.rows {
        sheet.push(
            [text(&row.id), optional(&row.name)].into_iter().chain(numbers(row).into_iter().map(number)).collect(),
        );
    }
    sheet
}
