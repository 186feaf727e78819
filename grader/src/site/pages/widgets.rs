//! The small pieces that many pages use.

use std::fmt;

use askama::Template;
use askama::filters::{Escaper, Html, Safe};
use jiff::Timestamp;

use crate::course::{Policy, show_moment};
use crate::database::StoredSubmission;
use crate::ranking::Scoring;
use crate::report::html::markup;
use crate::report::wording;
use crate::site::catalog::SiteAssignment;
use crate::site::queue::Progress;
use crate::site::standing::Standing;
use crate::site::web::{Visit, encode};

/// A verdict and a score, with what lateness and the coach have done to it.
#[derive(Template)]
#[template(path = "templates/standing.html")]
pub struct StandingView<'a> {
    pub standing: &'a Standing,
}

/// A square for each test, which gets its colour when the test has been run.
#[derive(Template)]
#[template(path = "templates/progress.html")]
pub struct ProgressView<'a> {
    progress: &'a Progress,
    for_coach: bool,
}

impl<'a> ProgressView<'a> {
    pub fn new(progress: &'a Progress, visit: &Visit) -> Self {
        Self { progress, for_coach: visit.access.is_coach() }
    }
}

#[derive(Template)]
#[template(path = "templates/submission_table.html")]
pub struct SubmissionTable<'a> {
    pub visit: &'a Visit,
    /// The latest comes first.
    pub rows: Vec<StoredSubmission>,
    /// The rows are one account's attempts at one problem, so neither is named.
    pub is_narrow: bool,
    /// The attempt that counts.
    pub counted: Option<i64>,
}

impl SubmissionTable<'_> {
    fn language<'s>(&'s self, submission: &'s StoredSubmission) -> &'s str {
        let name = submission.language.as_deref().unwrap_or_default();
        self.visit.catalog().language(name).map_or(name, |language| &language.title)
    }

    fn assignment(&self, submission: &StoredSubmission) -> &str {
        let assignment = submission.assignment.as_deref().and_then(|id| self.visit.access.assignment(id));
        assignment.map_or("", |assignment| assignment.title())
    }
}

/// The next thing that happens to an assignment.
pub struct Countdown {
    pub label: &'static str,
    pub until: Timestamp,
}

impl Visit {
    /// Whether the page lies in this part of the site, for the tabs.
    pub fn is_in(&self, starts: &[&str]) -> bool {
        let path = self.target.split('?').next().unwrap_or_default();
        starts.iter().any(|start| if *start == "/" { path == "/" } else { path.starts_with(start) })
    }

    /// Whether the page is the one that these two parts of a link lead to.
    pub fn is_at(&self, start: &str, rest: &str) -> bool {
        format!("{}{}", self.base, self.target.split('?').next().unwrap_or_default()) == format!("{start}{rest}")
    }

    /// In words, as they are for somebody who has this policy.
    pub fn deadlines(&self, assignment: &SiteAssignment, policy: &Policy) -> String {
        let shown = |time| show_moment(time, &policy.time_zone);
        if let Some((contest, end)) = assignment.settings.contest.zip(policy.end) {
            let rules = match contest.scoring {
                Scoring::Icpc { penalty_minutes } => format!("ICPC rules, {penalty_minutes} min for each rejection"),
                Scoring::Ioi => "IOI rules".to_owned(),
            };
            let freeze =
                contest.frozen_from.map(|from| format!("; the board freezes at {}", self.local(&from, "%H:%M")));
            let (start, zone) = (shown(contest.start), self.local(&end, "%Z"));
            return format!("from {start} to {} ({zone}); {rules}{}", shown(end), freeze.unwrap_or_default());
        }
        let extension = policy.due.filter(|due| Some(*due) != assignment.settings.policy.due).map(shown);
        let start = assignment.settings.start.filter(|start| self.access.now < *start);
        let rest = wording::deadlines(&assignment.settings.record(), extension.as_deref());
        let parts: Vec<_> = start
            .map(|start| format!("starts {}", shown(start)))
            .into_iter()
            .chain([rest])
            .filter(|it| !it.is_empty())
            .collect();
        match policy.due.or(policy.end).or(start) {
            Some(time) => format!("{} ({})", parts.join("; "), self.local(&time, "%Z")),
            None => parts.join("; "),
        }
    }

    pub fn countdown(&self, assignment: &SiteAssignment) -> Option<Countdown> {
        let policy = self.access.policy(assignment);
        let extra_time =
            assignment.settings.contest.and(assignment.settings.closes()).filter(|_| self.access.is_coach());
        let closes = if assignment.settings.contest.is_some() { "Ends in" } else { "Closes in" };
        let moments = [
            ("Starts in", assignment.settings.start),
            ("Due in", policy.late_from()),
            (closes, policy.closes()),
            ("Extra time ends in", extra_time),
        ];
        moments
            .into_iter()
            .find_map(|(label, time)| Some(Countdown { label, until: time.filter(|it| self.access.now < *it)? }))
    }

    /// A problem's page, for work that is for this assignment or for none.
    pub fn problem_link(&self, problem: &str, assignment: Option<&str>) -> String {
        let query = assignment
            .filter(|id| self.access.assignment(id).is_some())
            .map(|id| format!("?assignment={}", encode(id)));
        format!("{}/problem/{}{}", self.base, encode(problem), query.unwrap_or_default())
    }

    pub fn assignment_link(&self, assignment: &SiteAssignment) -> String {
        format!("{}/assignment/{}", self.base, encode(assignment.id()))
    }

    /// The coach's page of an assignment, under which its others lie.
    pub fn grid_link(&self, assignment: &SiteAssignment) -> String {
        format!("{}/coach/assignment/{}", self.base, encode(assignment.id()))
    }

    /// As a browser's field for a date and a time holds it.
    pub fn time_field(&self, time: &Timestamp) -> String {
        self.local(time, if time.as_second() % 60 == 0 { "%Y-%m-%dT%H:%M" } else { "%Y-%m-%dT%H:%M:%S" })
    }

    pub fn csrf(&self) -> Safe<String> {
        Safe(format!("<input type=\"hidden\" name=\"csrf\" value=\"{}\">", self.form_token()))
    }
}

/// A submission's verdict, or that it has none yet.
pub fn verdict_of(submission: &StoredSubmission) -> Safe<String> {
    let waiting = || "<b class=\"v waiting\">judging</b>".to_owned();
    Safe(
        submission.judgement.as_ref().map_or_else(waiting, |judgement| markup::badge(&judgement.verdict).0.to_string()),
    )
}

/// For the contents of a field, which must come back as they are. Elsewhere, hidden characters are spelt out.
pub fn verbatim(text: &str) -> Safe<impl fmt::Display> {
    Safe(fmt::from_fn(move |f| Html.write_escaped_str(f, text)))
}
