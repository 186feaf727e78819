//! Starting a rejudge, seeing what it would change, and applying it.

use std::collections::HashMap;

use askama::Template;

use crate::database::{StoredJudgement, StoredSubmission, Thaw};
use crate::report::html::markup;
use crate::site::contest::{Scoreboard, View, counts_in};
use crate::site::queue::RejudgeReport;
use crate::site::refusal::Refusal;
use crate::site::submissions::Filter;
use crate::site::web::{Reply, Visit};
use crate::units::count;

const MAX_ROWS: usize = 500;

#[derive(Template)]
#[template(path = "templates/coach/rejudge.html")]
struct RejudgePage<'a> {
    visit: &'a Visit,
    report: RejudgeReport,
    places: Vec<PlaceChange>,
}

struct PlaceChange {
    contest: String,
    team: String,
    now: usize,
    rejudged: usize,
}

impl RejudgePage<'_> {
    fn sections(&self) -> [(&[(StoredSubmission, StoredJudgement)], &str); 2] {
        let RejudgeReport { changes, failures, .. } = &self.report;
        [(changes, "Would change"), (failures, "Could not be judged again, and stay as they are")]
    }
}

/// Of one submission, of an assignment, of a problem, or of a problem in an assignment.
pub fn start(visit: &Visit) -> Reply {
    let (catalog, only) = (visit.catalog(), visit.number::<i64>("submission").ok());
    let filter =
        Filter { assignment: visit.filled("assignment"), problem: visit.filled("problem"), ..Filter::default() };
    let mut names = Vec::from_iter(only.map(|id| format!("Submission {id}")));
    names.extend(filter.assignment.map(|id| catalog.assignment(id).map_or(id, |it| it.title()).to_owned()));
    names.extend(filter.problem.map(|id| catalog.title_of(id).to_owned()));

    let is_wanted = |it: &&StoredSubmission| it.judgement.is_some() && only.is_none_or(|id| it.id == id);
    let ids: Vec<_> = visit.site.submissions.index().matching(filter).filter(is_wanted).map(|it| it.id).collect();
    if names.is_empty() || ids.is_empty() {
        return Err(Refusal::bad_request("There is nothing to rejudge."));
    }
    visit.redirect(&format!("/coach/rejudge/{}", visit.site.start_rejudge(&names.join(", "), &ids)?))
}

pub fn rejudge(visit: &Visit) -> Reply {
    let report = visit.site.rejudge_report(visit.number("rejudge")?)?;
    visit.page(RejudgePage { visit, places: place_changes(visit, &report), report })
}

/// Only a finished rejudge has any.
fn place_changes(visit: &Visit, RejudgeReport { rejudge, changes, .. }: &RejudgeReport) -> Vec<PlaceChange> {
    let (catalog, mut places) = (&visit.access.catalog, Vec::new());
    for assignment in catalog.assignments.iter().filter(|_| rejudge.judged == rejudge.submissions) {
        let own = changes.iter().filter(|(submission, _)| counts_in(assignment, submission).is_some());
        let new: HashMap<_, _> = own.map(|(submission, judgement)| (submission.id, judgement)).collect();
        let Some(contest) = assignment.settings.contest.filter(|_| !new.is_empty()) else { continue };
        let index = visit.site.submissions.index();
        let [before, after] = [&HashMap::new(), &new]
            .map(|new| Scoreboard::new(catalog, assignment, (contest, View::Unfrozen, Thaw::default()), &index, new));
        let ranks: HashMap<_, _> = before.rows.iter().map(|row| (row.team, row.rank)).collect();
        for row in after.rows.iter().filter(|row| row.rank != ranks[&row.team]) {
            let (contest, team) = (assignment.title().to_owned(), after.name(row).to_owned());
            places.push(PlaceChange { contest, team, now: ranks[&row.team], rejudged: row.rank });
        }
    }
    places
}

pub fn end(visit: &Visit) -> Reply {
    let id = visit.number("rejudge")?;
    match visit.text("action") {
        "apply" => visit.site.apply_rejudge(id)?,
        "discard" => visit.site.discard_rejudge(id)?,
        _ => return Err(Refusal::bad_request("Choose whether to apply the rejudge or to discard it.")),
    }
    visit.redirect("/coach/queue")
}
