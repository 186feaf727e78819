//! What is due, and how the student stands.

use std::sync::Arc;

use askama::Template;
use jiff::Timestamp;

use super::coach;
use super::scoreboard::CellView;
use super::widgets::StandingView;
use crate::ranking::Row;
use crate::report::html::markup;
use crate::site::catalog::{Participant, SiteAssignment, label};
use crate::site::contest::own_row;
use crate::site::refusal::Refusal;
use crate::site::standing::{Standing, total};
use crate::site::web::{Reply, Visit, encode};

#[derive(Template)]
#[template(path = "templates/home.html")]
struct HomePage<'a> {
    visit: &'a Visit,
    title: &'a str,
    /// If it is the page of one contest.
    contest: Option<&'a SiteAssignment>,
    /// Each with its heading.
    sections: Vec<(&'static str, Vec<AssignmentCard<'a>>)>,
}

#[derive(Template)]
#[template(path = "templates/assignment_card.html")]
struct AssignmentCard<'a> {
    visit: &'a Visit,
    assignment: &'a SiteAssignment,
    own: &'a Participant,
    /// For each problem. There are none before the start.
    standings: Vec<Arc<Standing>>,
    /// In a contest.
    row: Option<Row>,
}

impl<'a> AssignmentCard<'a> {
    fn new(visit: &'a Visit, assignment: &'a SiteAssignment) -> Option<Self> {
        let (own, mut standings) = (assignment.participant(visit.access.account())?, Vec::new());
        let mut row = None;
        if visit.access.sees_problems_of(assignment) {
            let index = visit.site.submissions.index();
            standings = index.standings(visit.catalog(), assignment, own);
            row = own_row(visit.catalog(), assignment, &index, &own.id);
        }
        Some(Self { visit, assignment, own, standings, row })
    }
}

pub fn home(visit: &Visit) -> Reply {
    if visit.access.is_coach() {
        return coach::overview::overview(visit);
    }
    let (mut open, mut coming, mut closed) = (Vec::new(), Vec::new(), Vec::new());
    for card in visit.access.assignments().filter_map(|assignment| AssignmentCard::new(visit, assignment)) {
        if !card.assignment.has_started(visit.access.now) {
            coming.push(card);
        } else if card.own.rules.policy.accepts(Some(visit.access.second())) {
            open.push(card);
        } else {
            closed.push(card);
        }
    }
    open.sort_by_key(|card| visit.countdown(card.assignment).map_or(Timestamp::MAX, |next| next.until));
    coming.sort_by_key(|card| card.assignment.settings.start);
    closed.sort_by_key(|card| std::cmp::Reverse(card.own.rules.policy.closes()));
    let sections = vec![("Open", open), ("Coming", coming), ("Closed", closed)];
    visit.page(HomePage { visit, title: "Assignments", contest: None, sections })
}

pub fn assignment(visit: &Visit) -> Reply {
    let assignment = visit.access.assignment(visit.text("assignment")).ok_or_else(Refusal::not_found)?;
    match AssignmentCard::new(visit, assignment) {
        Some(card) => {
            let contest = assignment.settings.contest.map(|_| &**assignment);
            visit.page(HomePage { visit, title: assignment.title(), contest, sections: vec![("", vec![card])] })
        }
        None => visit.redirect(&format!("/coach/assignment/{}", encode(assignment.id()))),
    }
}
