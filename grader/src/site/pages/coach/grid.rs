//! The class on one assignment: a row for each student, and a column for each problem.

use std::collections::BTreeMap;
use std::sync::Arc;

use askama::Template;

use super::{all_standings, assignment_of};
use crate::class::unaccented;
use crate::report::html::markup;
use crate::results::Verdict;
use crate::site::catalog::{Participant, SiteAssignment, label};
use crate::site::pages::widgets::StandingView;
use crate::site::standing::{Standing, total};
use crate::site::web::{Reply, Visit, encode};
use crate::text::natural_order;
use crate::units::count;

#[derive(Template)]
#[template(path = "templates/coach/grid.html")]
struct GridPage<'a> {
    visit: &'a Visit,
    assignment: &'a SiteAssignment,
    columns: Vec<GridColumn>,
    rows: Vec<GridRow<'a>>,
}

#[derive(Default)]
struct GridColumn {
    /// Of the attempts that count.
    verdicts: BTreeMap<Verdict, usize>,
    /// Some of its submissions were judged on other tests or limits than it has now.
    is_outdated: bool,
}

struct GridRow<'a> {
    student: &'a Participant,
    name: &'a str,
    standings: Vec<Arc<Standing>>,
    total: f64,
}

pub fn grid(visit: &Visit) -> Reply {
    let (catalog, assignment) = (visit.catalog(), assignment_of(visit)?);
    let mut rows = Vec::new();
    for (student, standings) in assignment.participants.iter().zip(all_standings(visit, assignment)) {
        rows.push(GridRow { student, name: catalog.name_of(&student.id), total: total(&standings), standings });
    }
    let mut columns = Vec::new();
    for (at, problem) in assignment.problems.iter().enumerate() {
        let facts = catalog.problem(&problem.id).and_then(|problem| problem.facts(&assignment.selection())?.ok());
        let mut column = GridColumn::default();
        for standing in rows.iter().map(|row| &row.standings[at]) {
            standing.verdict().into_iter().for_each(|verdict| *column.verdicts.entry(verdict).or_default() += 1);
            column.is_outdated |=
                facts.is_some_and(|facts| standing.rules_keys.iter().any(|key| *key != facts.rules_key));
        }
        columns.push(column);
    }

    if let Some(wanted) = visit.filled("q").map(|wanted| unaccented(&wanted.to_lowercase())) {
        rows.retain(|row| unaccented(&format!("{} {}", row.name, row.student.id).to_lowercase()).contains(&wanted));
    }
    match visit.text("order") {
        "total" => rows.sort_by(|a, b| b.total.total_cmp(&a.total)),
        "name" => rows.sort_by(|a, b| natural_order(a.name, b.name)),
        _ => {}
    }
    visit.page(GridPage { visit, assignment, columns, rows })
}
