//! The objects of one contest, as one viewer may see them.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::values::{JUDGEMENT_TYPES, api_id, judgement_type, relative_time};
use crate::database::{StoredJudgement, StoredSubmission};
use crate::judge::outline;
use crate::site::catalog::{SiteAssignment, label};
use crate::site::submissions::Filter;
use crate::site::uploads::MAX_SOURCE;
use crate::site::web::Visit;
use crate::units::round;

/// The language of a submission that is a set of outputs.
pub const OUTPUTS: &str = "outputs";
/// Every contest has a duration, so an assignment with no end gets this one.
const ENDLESS: SignedDuration = SignedDuration::from_hours(100 * 365 * 24);

#[derive(Clone, Copy, PartialEq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Endpoint {
    JudgementTypes,
    Languages,
    Problems,
    Groups,
    Organizations,
    Teams,
    Submissions,
    Judgements,
}

impl Endpoint {
    pub fn properties(self) -> &'static [&'static str] {
        match self {
            Self::JudgementTypes => &["id", "name", "penalty", "solved"],
            Self::Languages => &["id", "name", "entry_point_required", "extensions"],
            Self::Problems => &[
                "id",
                "label",
                "name",
                "ordinal",
                "time_limit",
                "memory_limit",
                "output_limit",
                "code_limit",
                "test_data_count",
                "max_score",
            ],
            Self::Groups | Self::Organizations => &["id", "name"],
            Self::Teams => &["id", "name", "label", "group_ids"],
            Self::Submissions => {
                &["id", "language_id", "problem_id", "team_id", "time", "contest_time", "entry_point", "files"]
            }
            Self::Judgements => &[
                "id",
                "submission_id",
                "judgement_type_id",
                "score",
                "current",
                "start_time",
                "start_contest_time",
                "end_time",
                "end_contest_time",
                "max_run_time",
            ],
        }
    }
}

#[derive(Clone, Copy)]
pub struct ContestView<'a> {
    pub visit: &'a Visit,
    pub assignment: &'a SiteAssignment,
    /// An assignment with no start has been open for as long as the site.
    start: Timestamp,
}

impl<'a> ContestView<'a> {
    pub fn new(visit: &'a Visit, assignment: &'a SiteAssignment) -> Self {
        let settings = &assignment.settings;
        let before_its_end = settings
            .policy
            .due
            .or(settings.policy.end)
            .and_then(|end| end.checked_sub(SignedDuration::from_secs(1)).ok());
        let start = settings.start.unwrap_or(visit.site.created.min(before_its_end.unwrap_or(Timestamp::MAX)));
        Self { visit, assignment, start }
    }

    fn time(&self, time: Timestamp) -> String {
        self.visit.local(&time, "%Y-%m-%dT%H:%M:%S%.3f%:z")
    }

    fn contest_time(&self, time: Timestamp) -> String {
        relative_time(time.duration_since(self.start))
    }

    fn end(&self) -> Option<Timestamp> {
        self.assignment.settings.policy.closes()
    }

    pub fn contest(&self) -> Value {
        let (id, title) = (self.assignment.id(), self.assignment.title());
        let mut contest = json!({
            "id": api_id(id),
            "name": title,
            "formal_name": title,
            "start_time": self.time(self.start),
            "duration": relative_time(self.end().map_or(ENDLESS, |end| end.duration_since(self.start))),
            "scoreboard_type": "score",
        });
        // DOMjudge's client needs it, and the specification does not have it.
        if !["1", "true"].contains(&self.visit.text("strict")) {
            contest["shortname"] = id.into();
        }
        contest
    }

    pub fn state(&self) -> Value {
        let past =
            |time: Option<Timestamp>| time.filter(|time| *time <= self.visit.access.now).map(|time| self.time(time));
        json!({ "started": past(Some(self.start)), "ended": past(self.end()), "finalized": null, "end_of_updates": null })
    }

    pub fn access(&self) -> Value {
        let keys =
            |object: Value| Vec::from_iter(object.as_object().into_iter().flat_map(|object| object.keys().cloned()));
        let mut endpoints = vec![
            json!({ "type": "contest", "properties": keys(self.contest()) }),
            json!({ "type": "state", "properties": keys(self.state()) }),
        ];
        endpoints.extend(
            Endpoint::VARIANTS.iter().map(|it| json!({ "type": <&str>::from(it), "properties": it.properties() })),
        );
        let capabilities: &[_] = if self.visit.access.is_coach() { &[] } else { &["team_submit"] };
        json!({ "capabilities": capabilities, "endpoints": endpoints })
    }

    pub fn account(&self) -> Value {
        let (access, id) = (&self.visit.access, api_id(self.visit.access.account()));
        match access.is_coach() {
            true => json!({ "id": id, "username": access.account(), "type": "admin" }),
            false => json!({ "id": id, "username": access.account(), "type": "team", "team_id": id }),
        }
    }

    /// With an `id`, objects that surely have another may be left out.
    pub fn objects(self, endpoint: Endpoint, id: Option<&str>) -> Box<dyn Iterator<Item = Value> + 'a> {
        let number = |text: Option<&str>| text.map(|text| text.parse::<i64>().unwrap_or(0));
        match endpoint {
            Endpoint::JudgementTypes => {
                let object =
                    |(id, name, penalty)| json!({ "id": id, "name": name, "penalty": penalty, "solved": id == "AC" });
                Box::new(JUDGEMENT_TYPES.into_iter().map(object))
            }
            Endpoint::Languages => Box::new(self.languages().into_iter()),
            Endpoint::Problems => Box::new(self.problems().into_iter()),
            Endpoint::Groups => {
                Box::new(self.groups().into_iter().map(|class| json!({ "id": api_id(class), "name": class })))
            }
            Endpoint::Organizations => Box::new(std::iter::empty()),
            Endpoint::Teams => Box::new(self.teams().map(move |id| self.team(id))),
            Endpoint::Submissions => {
                Box::new(self.submissions(number(id)).into_iter().map(move |it| self.submission(&it)))
            }
            Endpoint::Judgements => {
                let submissions = self.submissions(number(self.visit.filled("submission_id"))).into_iter();
                let wanted = number(id);
                Box::new(submissions.filter_map(move |it| {
                    Some(self.judgement(&it, it.judgement.as_ref().filter(|it| wanted.is_none_or(|id| it.id == id))?))
                }))
            }
        }
    }

    fn languages(&self) -> Vec<Value> {
        let catalog = self.visit.catalog();
        let language = |id: &str, name: &str, extensions: &[String]| json!({ "id": api_id(id), "name": name, "entry_point_required": false, "extensions": extensions });
        let mut languages = Vec::new();
        for offered in &catalog.languages {
            // A client picks the language by the extension, so each extension belongs to one.
            let own = catalog
                .workspace
                .languages
                .get(&offered.name)
                .map(|it| it.extensions.clone())
                .filter(|own| !own.is_empty());
            languages.push(language(&offered.name, &offered.title, &own.unwrap_or(vec![offered.name.clone()])));
        }
        let mut problems = self.assignment.problems.iter().filter_map(|problem| catalog.problem(&problem.id));
        if self.visit.access.sees_problems_of(self.assignment) && problems.any(|problem| problem.is_output_only()) {
            languages.push(language(OUTPUTS, "Outputs", &["out", "txt", "zip"].map(str::to_owned)));
        }
        languages
    }

    fn problems(&self) -> Vec<Value> {
        let (catalog, mut problems) = (self.visit.catalog(), Vec::new());
        for (at, known) in
            self.assignment.problems.iter().enumerate().filter(|_| self.visit.access.sees_problems_of(self.assignment))
        {
            let Some(problem) = catalog.problem(&known.id) else { continue };
            let record =
                outline(&problem.problem, &problem.settled(self.assignment.selection()), &catalog.workspace.languages);
            problems.push(json!({
                "id": api_id(&known.id),
                "label": label(at),
                "name": problem.title(),
                "ordinal": at + 1,
                "time_limit": round(record.time_limit_ms / 1e3, 3),
                "memory_limit": record.memory_limit_kib.div_ceil(1024),
                "output_limit": record.output_limit_kib.div_ceil(1024),
                "code_limit": MAX_SOURCE.0 >> 10,
                "test_data_count": problem.problem.tests.len(),
                "max_score": record.max_score,
            }));
        }
        problems
    }

    fn teams(self) -> impl Iterator<Item = &'a str> {
        let ids = self.assignment.participants.iter().map(|student| &*student.id);
        ids.filter(move |id| self.visit.access.sees_student(id))
    }

    fn classes_of(&self, student: &str) -> &'a [String] {
        self.visit.catalog().student(student).map_or(&[], |student| &student.classes)
    }

    fn groups(&self) -> BTreeSet<&'a String> {
        self.teams().flat_map(|id| self.classes_of(id)).collect()
    }

    fn team(&self, id: &str) -> Value {
        let groups: BTreeSet<_> = self.classes_of(id).iter().map(|class| api_id(class)).collect();
        json!({ "id": api_id(id), "name": self.visit.catalog().name_of(id), "label": id, "group_ids": groups })
    }

    /// Whether it belongs to this contest, with its team and its problem.
    pub fn has(&self, submission: &StoredSubmission) -> bool {
        submission.assignment.as_deref() == Some(self.assignment.id())
            && self.assignment.participant(&submission.account).is_some()
            && self.assignment.place_of(&submission.problem).is_some()
            && self.visit.access.sees_problems_of(self.assignment)
    }

    fn submissions(&self, only: Option<i64>) -> Vec<StoredSubmission> {
        let (access, index) = (&self.visit.access, self.visit.site.submissions.index());
        let is_shown = |submission: &&StoredSubmission| self.has(submission) && access.sees_submission(submission);
        if let Some(id) = only {
            return Vec::from_iter(index.get(id).filter(is_shown).cloned());
        }
        let account = Some(access.account()).filter(|_| !access.is_coach());
        index
            .matching(Filter { account, assignment: Some(self.assignment.id()), ..Filter::default() })
            .filter(is_shown)
            .cloned()
            .collect()
    }

    pub fn submission(&self, submission: &StoredSubmission) -> Value {
        let files = format!("contests/{}/submissions/{}/files", api_id(self.assignment.id()), submission.id);
        json!({
            "id": submission.id.to_string(),
            "language_id": api_id(submission.language.as_deref().unwrap_or(OUTPUTS)),
            "problem_id": api_id(&submission.problem),
            "team_id": api_id(&submission.account),
            "time": self.time(submission.sent),
            "contest_time": self.contest_time(submission.sent),
            "entry_point": null,
            "files": [{ "href": files, "filename": "files.zip", "mime": "application/zip" }],
        })
    }

    fn judgement(&self, submission: &StoredSubmission, judgement: &StoredJudgement) -> Value {
        let mut object = json!({
            "id": judgement.id.to_string(),
            "submission_id": submission.id.to_string(),
            "judgement_type_id": judgement_type(judgement.verdict),
            "current": true,
            "start_time": self.time(judgement.started),
            "start_contest_time": self.contest_time(judgement.started),
            "end_time": self.time(judgement.ended),
            "end_contest_time": self.contest_time(judgement.ended),
            "max_run_time": round(judgement.slowest_ms / 1e3, 3),
        });
        // A JE is no zero.
        if let Some(score) = judgement.score {
            object["score"] = score.into();
        }
        object
    }
}
