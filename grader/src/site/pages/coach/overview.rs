//! The coach's first page: the assignments, and whatever needs attention.

use std::collections::BTreeSet;

use askama::Template;

use crate::site::catalog::Part;
use crate::site::refusal::Refusal;
use crate::site::web::{Reply, Visit, encode};
use crate::units::count;

#[derive(Template)]
#[template(path = "templates/coach/overview.html")]
struct OverviewPage<'a> {
    visit: &'a Visit,
    /// For each assignment.
    submissions: Vec<usize>,
    /// Each id that judge.toml no longer has, with how many submissions were sent to it.
    orphans: Vec<(String, usize)>,
    /// Why problems cannot be prepared.
    unready: BTreeSet<String>,
    without_accounts: usize,
}

pub fn overview(visit: &Visit) -> Reply {
    let (catalog, index) = (visit.catalog(), visit.site.submissions.index());
    let sent_to =
        |id: &str| index.counts_by_assignment().find(|(known, _)| *known == id).map_or(0, |(_, number)| number);
    let submissions = catalog.assignments.iter().map(|assignment| sent_to(assignment.id())).collect();
    let is_gone =
        |id: &str| catalog.assignment(id).is_none() && !catalog.mistakes.contains_key(&Part::Assignment(id.to_owned()));
    let mut orphans: Vec<_> = index
        .counts_by_assignment()
        .filter(|(id, _)| is_gone(id))
        .map(|(id, number)| (id.to_owned(), number))
        .collect();
    drop(index);
    orphans.sort();
    let unready =
        catalog.problems_in_use().iter().filter_map(|(problem, selection)| problem.facts(selection)?.err()).collect();
    visit.page(OverviewPage {
        visit,
        submissions,
        orphans,
        unready,
        without_accounts: visit.site.students_without_accounts()?,
    })
}

/// To another assignment, or to practice.
pub fn move_submissions(visit: &Visit) -> Reply {
    let (from, to) = (visit.text("from"), visit.filled("to"));
    if visit.catalog().assignment(from).is_some() || to.is_some_and(|to| visit.catalog().assignment(to).is_none()) {
        return Err(Refusal::bad_request(
            "Submissions move only from an assignment that is gone, to one that is there.",
        ));
    }
    visit.site.submissions.move_all(from, to)?;
    visit.site.live.notify_all();
    visit.redirect("/")
}
