//! The form that makes an assignment, or changes its keys in judge.toml.

use anyhow::{Context, Result};
use askama::Template;
use jiff::Timestamp;
use toml_edit::Value;

use super::assignment_of;
use crate::course::USUAL_PENALTY_MINUTES;
use crate::ranking::Scoring;
use crate::site::catalog::{Catalog, Part, SiteAssignment};
use crate::site::edits::{self, Changes, time_value};
use crate::site::pages::widgets::verbatim;
use crate::site::refusal::Refusal;
use crate::site::web::{Reply, Visit, encode};
use crate::units::decimal;

/// The keys that the form has a field for, besides `problems`.
const KEYS: [&str; 12] = [
    "title",
    "class",
    "start",
    "due",
    "end",
    "late_penalty",
    "counts",
    "weight",
    "explain",
    "scoring",
    "freeze",
    "penalty",
];

#[derive(Template)]
#[template(path = "templates/coach/assignment.html")]
struct AssignmentForm<'a> {
    visit: &'a Visit,
    /// A new one has none.
    existing: Option<&'a SiteAssignment>,
}

impl AssignmentForm<'_> {
    /// What a key's field holds at first. It is empty where the key has its default.
    fn value(&self, key: &str) -> String {
        let Some(SiteAssignment { settings, problems, .. }) = self.existing else { return String::new() };
        let time = |time: Option<Timestamp>| time.map(|time| self.visit.time_field(&time));
        let (contest, usual_counts) = (settings.contest, if settings.contest.is_some() { "best" } else { "last" });
        let value = match key {
            "scoring" => contest.map(|it| if it.scoring.is_icpc() { "icpc" } else { "ioi" }.to_owned()),
            "freeze" => {
                contest.and_then(|it| Some(decimal(it.end.duration_since(it.frozen_from?).as_secs_f64() / 60.0, 6)))
            }
            "penalty" => match contest.map(|it| it.scoring) {
                Some(Scoring::Icpc { penalty_minutes }) if penalty_minutes != USUAL_PENALTY_MINUTES => {
                    Some(penalty_minutes.to_string())
                }
                _ => None,
            },
            "title" => Some(settings.title.clone()),
            "problems" => Some(Vec::from_iter(problems.iter().map(|problem| problem.id.as_str())).join("/")),
            "class" => settings.class.as_ref().map(|class| class.get_ref().clone()),
            "start" => time(settings.start),
            "due" => time(settings.policy.due),
            "end" => time(settings.policy.end),
            "late_penalty" => settings.policy.late_penalty.map(|percent| decimal(percent, 6)),
            "counts" => Some(settings.policy.counts.to_string()).filter(|counts| counts != usual_counts),
            "weight" => Some(decimal(settings.weight, 6)).filter(|weight| weight != "1"),
            "explain" => settings.explain.map(|explain| explain.to_string()),
            _ => None,
        };
        value.unwrap_or_default()
    }

    /// Its own come first, in their order.
    fn problems(&self) -> Vec<(&str, bool)> {
        let own: Vec<_> =
            self.existing.iter().flat_map(|it| &it.problems).map(|problem| (problem.id.as_str(), true)).collect();
        let others = self.visit.catalog().problems().map(|problem| (problem.id(), false));
        let others: Vec<_> = others.filter(|(id, _)| !own.contains(&(id, true))).collect();
        [own, others].concat()
    }

    /// Its own is among them as judge.toml spells it.
    fn classes(&self) -> Vec<String> {
        let (own, mut classes) =
            (self.value("class"), Vec::from_iter(self.visit.catalog().classes().into_iter().map(str::to_owned)));
        classes.extend((!own.is_empty() && !classes.contains(&own)).then_some(own));
        classes
    }
}

pub fn new_form(visit: &Visit) -> Reply {
    visit.page(AssignmentForm { visit, existing: None })
}

pub fn form(visit: &Visit) -> Reply {
    visit.page(AssignmentForm { visit, existing: Some(assignment_of(visit)?) })
}

pub fn create(visit: &Visit) -> Reply {
    let id = visit.filled("id").ok_or_else(|| Refusal::bad_request("Give it an id, such as hw2."))?;
    if visit.value("problems").is_none() {
        return Err(Refusal::bad_request("Tick at least one problem."));
    }
    let draft = |catalog: &Catalog| Ok(vec![edits::add_assignment(catalog, id, changes(visit, catalog)?)?]);
    visit.site.catalog.edit(Part::Assignment(id.to_owned()), draft)?;
    visit.redirect(&format!("/coach/assignment/{}", encode(id)))
}

pub fn change(visit: &Visit) -> Reply {
    let id = assignment_of(visit)?.id();
    let draft = |catalog: &Catalog| Ok(vec![edits::change_assignment(catalog, id, changes(visit, catalog)?)?]);
    visit.site.catalog.edit(Part::Assignment(id.to_owned()), draft)?;
    visit.redirect(&format!("/coach/assignment/{}", encode(id)))
}

/// Only the fields that differ from what the form first showed, so that it undoes no change made to the file since.
fn changes(visit: &Visit, catalog: &Catalog) -> Result<Changes<'static>> {
    let (problems, mut changes) = (Vec::from_iter(visit.values("problems")), Changes::new());
    let was = |key: &str| visit.text(&format!("was-{key}")).to_owned();
    for key in KEYS.into_iter().filter(|key| visit.text(key) != was(key)) {
        changes.push((key, visit.filled(key).map(|typed| value_of(key, typed)).transpose()?));
    }
    if problems.join("/") != was("problems") {
        let names = Value::from_iter(problems.iter().map(|id| catalog.name_in_settings(id)));
        changes.insert(usize::from(changes.first().is_some_and(|(key, _)| *key == "title")), ("problems", Some(names)));
    }
    Ok(changes)
}

fn value_of(key: &str, typed: &str) -> Result<Value> {
    Ok(match key {
        "start" | "due" | "end" => time_value(typed)?,
        "late_penalty" | "weight" => {
            let number: f64 = typed
                .parse()
                .ok()
                .filter(|it: &f64| it.is_finite())
                .with_context(|| format!("`{typed}` is not a number"))?;
            match number {
                // A bare 0.5 might be meant as a half, so judge.toml asks for the sign.
                0.0..1.0 if key == "late_penalty" && number > 0.0 => format!("{number}%").into(),
                _ if number.fract() == 0.0 => (number as i64).into(),
                _ => number.into(),
            }
        }
        "freeze" | "penalty" => format!("{typed}m").into(),
        "explain" => (typed == "true").into(),
        _ => typed.into(),
    })
}
