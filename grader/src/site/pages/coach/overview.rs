//! The coach's first page: the assignments, and whatever needs attention.

use std::collections::BTreeSet;

use askama::Template;

use crate::database::Owner;
use crate::site::leftovers::Leftover;
use crate::site::refusal::Refusal;
use crate::site::web::{Reply, Visit, encode};
use crate::units::count;

#[derive(Template)]
#[template(path = "templates/coach/overview.html")]
struct OverviewPage<'a> {
    visit: &'a Visit,
    /// For each assignment.
    submissions: Vec<usize>,
    leftovers: Vec<Leftover>,
    /// Why problems cannot be prepared.
    unready: BTreeSet<String>,
    without_accounts: usize,
}

pub fn overview(visit: &Visit) -> Reply {
    let (catalog, index) = (visit.catalog(), visit.site.submissions.index());
    let sent_to =
        |id: &str| index.counts_by_assignment().find(|(known, _)| *known == id).map_or(0, |(_, number)| number);
    let submissions = catalog.assignments.iter().map(|assignment| sent_to(assignment.id())).collect();
    drop(index);
    let unready =
        catalog.problems_in_use().iter().filter_map(|(problem, selection)| problem.facts(selection)?.err()).collect();
    visit.page(OverviewPage {
        visit,
        submissions,
        leftovers: visit.site.leftovers(catalog)?,
        unready,
        without_accounts: visit.site.students_without_accounts()?,
    })
}

pub fn move_submissions(visit: &Visit) -> Reply {
    let is_meant = |it: &Leftover| it.owner.word() == visit.text("of") && it.id == visit.text("from");
    let leftover = visit.site.leftovers(visit.catalog())?.into_iter().find(is_meant);
    let leftover = leftover.ok_or_else(|| Refusal::bad_request("Submissions move only from an id that is gone."))?;
    visit.site.move_leftover(visit.catalog(), &leftover, visit.filled("to"))?;
    visit.redirect("/")
}
