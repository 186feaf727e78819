//! The page that a student is sent: no script, and nothing but what [`privacy`] lets through.

use std::collections::BTreeSet;

use anyhow::Result;
use askama::Template;

use super::class::{Cell, Class, Student, title};
use super::listing::Listing;
use super::submission::Submission;
use super::{markup, privacy, rules};
use crate::results::Verdict;

#[derive(Template)]
#[template(path = "student.html")]
struct Page<'a> {
    student: &'a Student<'a>,
    max_total: f64,
    sections: Vec<(&'a Cell<'a>, Submission<'a>)>,
}

impl Page<'_> {
    /// The verdicts that appear on the page, for its legend.
    fn verdicts(&self) -> BTreeSet<Verdict> {
        let mut verdicts: BTreeSet<_> = self.student.cells.iter().map(Cell::verdict).collect();
        for (entry, _) in self.student.work() {
            verdicts.extend(entry.tests.iter().map(|test| test.verdict));
            verdicts.extend(entry.counterexample.as_ref().map(|found| found.verdict));
        }
        verdicts
    }
}

pub fn page(class: &Class, student: &Student, listings: &[Vec<Listing>]) -> Result<String> {
    let extras = class.extras;
    let visible: Vec<_> = (student.work().zip(listings))
        .map(|((entry, cell), listings)| (privacy::for_student(entry, cell.problem, listings, extras.feedback), cell))
        .collect();
    let sections = visible.iter().zip(listings).map(|((entry, cell), listings)| {
        (*cell, Submission { entry, problem: cell.problem, listings, extras, command: None, for_coach: false })
    });
    Ok(Page { student, max_total: class.max_total(), sections: sections.collect() }.render()?)
}
