//! The page that a student is sent: no script, and nothing but what [`privacy`] lets through.

use std::collections::BTreeSet;

use anyhow::Result;
use askama::Template;

use super::class::{ClassTable, ScoreCell, StudentRow};
use super::listing::SourceListing;
use super::privacy::Visible;
use super::submission::{Purpose, SubmissionView};
use super::{Extras, markup, privacy, rules};
use crate::results::Verdict;

#[derive(Template)]
#[template(path = "student.html")]
struct StudentPage<'a> {
    student: &'a StudentRow<'a>,
    title: &'a str,
    deadlines: String,
    max_total: f64,
    sections: Vec<(&'a ScoreCell<'a>, SubmissionView<'a>)>,
}

impl StudentPage<'_> {
    /// The verdicts that appear on the page, for its legend.
    fn verdicts(&self) -> BTreeSet<Verdict> {
        let mut verdicts: BTreeSet<_> = self.student.cells.iter().map(ScoreCell::verdict).collect();
        for (result, _) in self.student.work() {
            verdicts.extend(result.tests.iter().map(|test| test.verdict));
            verdicts.extend(result.counterexample.as_ref().map(|found| found.verdict));
        }
        verdicts
    }
}

pub fn page(class: &ClassTable, student: &StudentRow, listings: &[Vec<SourceListing>]) -> Result<String> {
    let (Extras { pictures, feedback, .. }, mut visible) = (class.extras, Vec::new());
    for ((result, cell), listings) in student.work().zip(listings) {
        visible.push((cell, listings, privacy::for_student(result, cell.problem, listings, pictures, *feedback)));
    }
    let sections = visible.iter().map(|(cell, listings, Visible { result, pictures })| {
        (*cell, SubmissionView { result, problem: cell.problem, listings, pictures, purpose: Purpose::Student })
    });
    let (title, deadlines) = (class.title("Results"), class.deadlines(Some(student)));
    Ok(StudentPage { student, title, deadlines, max_total: class.max_total(), sections: sections.collect() }
        .render()?)
}
