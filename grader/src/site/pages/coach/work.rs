//! One student's work on an assignment, where the coach changes marks and extends the deadline.

use std::sync::Arc;

use askama::Template;

use super::assignment_of;
use crate::course::Mark;
use crate::report::html::markup;
use crate::site::catalog::{Catalog, Part, Participant, SiteAssignment};
use crate::site::edits::{self, time_value};
use crate::site::pages::widgets::{StandingView, SubmissionTable, verbatim};
use crate::site::refusal::Refusal;
use crate::site::standing::{Standing, total};
use crate::site::submissions::Filter;
use crate::site::web::{Reply, Visit, encode};
use crate::units::decimal;

const ATTEMPTS_SHOWN: usize = 10;

#[derive(Template)]
#[template(path = "templates/coach/work.html")]
struct WorkPage<'a> {
    visit: &'a Visit,
    assignment: &'a SiteAssignment,
    student: &'a Participant,
    /// For each problem.
    standings: Vec<Arc<Standing>>,
    attempts: Vec<SubmissionTable<'a>>,
}

#[derive(Template)]
#[template(path = "templates/coach/adjustment.html")]
pub struct AdjustmentForm<'a> {
    visit: &'a Visit,
    assignment: &'a SiteAssignment,
    student: &'a Participant,
    /// A comment on the whole assignment has none.
    problem: Option<usize>,
}

impl<'a> AdjustmentForm<'a> {
    pub fn new(
        visit: &'a Visit,
        assignment: &'a SiteAssignment,
        student: &'a Participant,
        problem: Option<usize>,
    ) -> Self {
        Self { visit, assignment, student, problem }
    }

    fn score(&self) -> String {
        match self.student.rules.adjustments.get(&self.problem).and_then(|adjustment| adjustment.mark) {
            Some(Mark::Set(points)) => decimal(points, 6),
            Some(Mark::Add(points)) => format!("{}{}", if points < 0.0 { "" } else { "+" }, decimal(points, 6)),
            None => String::new(),
        }
    }
}

impl WorkPage<'_> {
    fn form(&self, problem: Option<usize>) -> AdjustmentForm<'_> {
        AdjustmentForm::new(self.visit, self.assignment, self.student, problem)
    }

    fn extension(&self) -> String {
        self.student.rules.extended_until().map(|due| self.visit.time_field(&due)).unwrap_or_default()
    }
}

fn student_of(visit: &Visit) -> Result<(&SiteAssignment, &Participant), Refusal> {
    let assignment = assignment_of(visit)?;
    Ok((assignment, assignment.participant(visit.text("student")).ok_or_else(Refusal::not_found)?))
}

pub fn work(visit: &Visit) -> Reply {
    let ((assignment, student), index) = (student_of(visit)?, visit.site.submissions.index());
    let (standings, mut attempts) = (index.standings(visit.catalog(), assignment, student), Vec::new());
    for (problem, standing) in assignment.problems.iter().zip(&standings) {
        let filter = Filter {
            account: Some(&student.id),
            assignment: Some(assignment.id()),
            problem: Some(&problem.id),
            before: None,
        };
        let rows = index.matching(filter).rev().take(ATTEMPTS_SHOWN).cloned().collect();
        attempts.push(SubmissionTable {
            visit,
            rows,
            is_narrow: true,
            counted: standing.counted.as_ref().map(|it| it.id),
        });
    }
    drop(index);
    visit.page(WorkPage { visit, assignment, student, standings, attempts })
}

pub fn adjust(visit: &Visit) -> Reply {
    let (assignment, student) = student_of(visit)?;
    let (problem, score, comment) = (visit.filled("problem"), visit.text("score"), visit.text("comment"));
    let draft = |catalog: &Catalog| {
        Ok(vec![edits::set_adjustment(catalog, assignment.id(), &student.id, problem, score, comment)?])
    };
    visit.site.catalog.edit(Part::RulesOf(assignment.id().to_owned()), draft)?;
    back_to_work(visit, assignment, student)
}

pub fn extend(visit: &Visit) -> Reply {
    let (assignment, student) = student_of(visit)?;
    let draft = |catalog: &Catalog| {
        let until = visit.filled("until").map(time_value).transpose()?;
        Ok(vec![edits::set_extension(catalog, assignment.id(), student, until)?])
    };
    visit.site.catalog.edit(Part::Assignment(assignment.id().to_owned()), draft)?;
    back_to_work(visit, assignment, student)
}

fn back_to_work(visit: &Visit, assignment: &SiteAssignment, student: &Participant) -> Reply {
    visit.redirect(&format!("/coach/assignment/{}/student?student={}", encode(assignment.id()), encode(&student.id)))
}
