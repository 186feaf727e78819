//! The objects of one contest, as one viewer may see them.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::values::{JUDGEMENT_TYPES, api_id, is_on, judgement_type, minutes, relative_time};
use crate::database::{COACH, StoredJudgement, StoredSubmission};
use crate::judge::outline;
use crate::ranking::Scoring;
use crate::site::catalog::{SiteAssignment, label};
use crate::site::contest::{Published, Scoreboard, View, counts_in};
use crate::site::refusal::Refusal;
use crate::site::submissions::Filter;
use crate::site::uploads::MAX_SOURCE;
use crate::site::web::Visit;
use crate::units::round;

/// The language of a submission that is a set of outputs.
pub const OUTPUTS: &str = "outputs";
/// Every contest has a duration, so an assignment with no end gets this one.
const ENDLESS: SignedDuration = SignedDuration::from_hours(100 * 365 * 24);

/// Each refers only to those before it.
#[derive(Clone, Copy, PartialEq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Endpoint {
    JudgementTypes,
    Languages,
    Problems,
    Groups,
    Organizations,
    Teams,
    Accounts,
    Submissions,
    Judgements,
    Clarifications,
    Awards,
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
            Self::Accounts => &["id", "username", "type", "team_id"],
            Self::Clarifications => {
                &["id", "from_team_id", "to_team_ids", "reply_to_id", "problem_id", "text", "time", "contest_time"]
            }
            Self::Awards => &["id", "citation", "team_ids"],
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

pub struct ContestView<'a> {
    pub visit: &'a Visit,
    pub assignment: &'a SiteAssignment,
    /// An assignment with no start has been open for as long as the site.
    start: Timestamp,
    /// Only a contest has one. It is the public one, unless the viewer may see the other and does not ask for that.
    published: Option<Arc<Published>>,
}

impl<'a> ContestView<'a> {
    pub fn new(visit: &'a Visit, assignment: &'a SiteAssignment) -> Result<Self, Refusal> {
        let settings = &assignment.settings;
        let is_unfrozen = visit.access.sees_view(View::Unfrozen) && !is_on(visit, "public");
        let view = if is_unfrozen { View::Unfrozen } else { View::Public };
        let published = settings.contest.map(|_| visit.site.scoreboard(assignment.id(), view)).transpose()?;
        let before_its_end = settings
            .policy
            .due
            .or(settings.policy.end)
            .and_then(|end| end.checked_sub(SignedDuration::from_secs(1)).ok());
        let start = settings.start.unwrap_or(visit.site.created.min(before_its_end.unwrap_or(Timestamp::MAX)));
        Ok(Self { visit, assignment, start, published })
    }

    pub fn board(&self) -> Option<&Scoreboard> {
        self.published.as_ref().map(|published| &published.board)
    }

    /// The scoreboard's.
    pub fn version(&self) -> Option<i64> {
        self.published.as_ref().map(|published| published.version)
    }

    pub fn time(&self, time: Timestamp) -> String {
        self.visit.local(&time, "%Y-%m-%dT%H:%M:%S%.3f%:z")
    }

    pub fn contest_time(&self, time: Timestamp) -> String {
        relative_time(time.duration_since(self.start))
    }

    /// Tools leave out what comes after the end, so a contest lasts until its last extension does.
    fn end(&self) -> Option<Timestamp> {
        let settings = &self.assignment.settings;
        if settings.contest.is_some() { settings.closes() } else { settings.policy.closes() }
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
        if let Some((board, end)) = self.board().zip(self.end()) {
            if let Scoring::Icpc { penalty_minutes } = board.contest.scoring {
                contest["scoreboard_type"] = "pass-fail".into();
                contest["penalty_time"] = minutes(penalty_minutes).into();
            }
            let freeze = board.contest.frozen_from.map(|from| relative_time(end.duration_since(from)));
            contest["scoreboard_freeze_duration"] = freeze.into();
            contest["scoreboard_thaw_time"] = self.thawed().map(|time| self.time(time)).into();
        }
        // DOMjudge's client needs it, and the specification does not have it.
        if !is_on(self.visit, "strict") {
            contest["shortname"] = id.into();
        }
        contest
    }

    fn thawed(&self) -> Option<Timestamp> {
        self.board().and_then(|board| board.contest.frozen_from.and(board.thaw.completed))
    }

    pub fn state(&self) -> Value {
        let now = self.board().map_or(self.visit.access.now, |board| board.time);
        let past = |time: Option<Timestamp>| time.filter(|time| *time <= now);
        let (frozen, ended) = (past(self.board().and_then(|board| board.contest.frozen_from)), past(self.end()));
        // The specification wants each of these to be later than the one before.
        let after = |time: Timestamp| time + SignedDuration::from_millis(1);
        let finalized = self.board().and_then(|board| board.all_judged).zip(ended).map(|(a, b)| after(a.max(b)));
        let last_update =
            finalized.and(finalized.max(self.thawed())).filter(|_| frozen.is_none() || self.thawed().is_some());
        let times = [
            ("started", past(Some(self.start))),
            ("frozen", frozen),
            ("ended", ended),
            ("thawed", self.thawed()),
            ("finalized", finalized),
            ("end_of_updates", last_update.map(after)),
        ];
        Value::from_iter(times.map(|(name, time)| (name, time.map(|time| self.time(time)))))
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
        let mut capabilities = Vec::from_iter((!self.visit.access.is_coach()).then_some("team_submit"));
        if self.board().is_some() {
            endpoints.push(json!({ "type": "scoreboard", "properties": ["time", "contest_time", "state", "rows"] }));
            capabilities.push("post_clar");
            capabilities.extend(self.visit.access.is_coach().then_some("contest_thaw"));
        }
        endpoints.push(json!({ "type": "event-feed", "properties": ["type", "id", "data"] }));
        json!({ "capabilities": capabilities, "endpoints": endpoints })
    }

    pub fn account(&self, username: &str) -> Value {
        let id = api_id(username);
        match username {
            COACH => json!({ "id": id, "username": username, "type": "admin" }),
            _ => json!({ "id": id, "username": username, "type": "team", "team_id": id }),
        }
    }

    /// With an `id`, objects that surely have another may be left out.
    pub fn objects(&self, endpoint: Endpoint, id: Option<&str>) -> Box<dyn Iterator<Item = Value> + '_> {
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
            Endpoint::Teams => Box::new(self.teams().map(|id| self.team(id))),
            Endpoint::Accounts => {
                let others = self.teams().filter(|_| self.visit.access.is_coach());
                Box::new([self.visit.access.account()].into_iter().chain(others).map(|id| self.account(id)))
            }
            Endpoint::Submissions => Box::new(self.submissions(number(id)).into_iter().map(|it| self.submission(&it))),
            Endpoint::Judgements => {
                let submissions = self.submissions(number(self.visit.filled("submission_id"))).into_iter();
                let wanted = number(id);
                Box::new(submissions.filter_map(move |it| {
                    Some(self.judgement(&it, it.judgement.as_ref().filter(|it| wanted.is_none_or(|id| it.id == id))?))
                }))
            }
            Endpoint::Clarifications => Box::new(self.clarifications().into_iter()),
            Endpoint::Awards => Box::new(self.awards().into_iter()),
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

    fn teams(&self) -> impl Iterator<Item = &'a str> {
        let ids = self.assignment.participants.iter().map(|student| &*student.id);
        ids.filter(move |id| self.visit.access.sees_student(self.assignment, id))
    }

    pub fn classes_of(&self, student: &str) -> &'a [String] {
        self.visit.catalog().student(student).map_or(&[], |student| &student.classes)
    }

    pub fn groups(&self) -> BTreeSet<&'a String> {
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

    /// In a contest, all that count, without the verdicts that the viewer may not know. Upsolving is listed only for its own team.
    pub fn submissions(&self, only: Option<i64>) -> Vec<StoredSubmission> {
        let (access, index) = (&self.visit.access, self.visit.site.submissions.index());
        let shown = |submission: &StoredSubmission| {
            let is_own = *submission.account == *access.account();
            let is_hidden = match self.board().map(|board| (board, counts_in(&board.assignment, submission))) {
                Some((board, Some(cell))) => !is_own && board.hides(submission, cell),
                Some((_, None)) if !is_own && only.is_none() => return None,
                _ if access.sees_submission(submission) => false,
                _ => return None,
            };
            let judgement = submission.judgement.clone().filter(|_| !is_hidden);
            self.has(submission).then(|| StoredSubmission { judgement, ..submission.clone() })
        };
        if let Some(id) = only {
            return Vec::from_iter(index.get(id).and_then(shown));
        }
        let account = Some(access.account()).filter(|_| !access.is_coach() && self.board().is_none());
        index
            .matching(Filter { account, assignment: Some(self.assignment.id()), ..Filter::default() })
            .filter_map(shown)
            .collect()
    }

    pub fn submission(&self, submission: &StoredSubmission) -> Value {
        let href = format!("contests/{}/submissions/{}/files", api_id(self.assignment.id()), submission.id);
        let file = json!({ "href": href, "filename": "files.zip", "mime": "application/zip" });
        json!({
            "id": submission.id.to_string(),
            "language_id": api_id(submission.language.as_deref().unwrap_or(OUTPUTS)),
            "problem_id": api_id(&submission.problem),
            "team_id": api_id(&submission.account),
            "time": self.time(submission.sent),
            "contest_time": self.contest_time(submission.sent),
            "entry_point": null,
            "files": Vec::from_iter(self.visit.access.sees_submission(submission).then_some(file)),
        })
    }

    pub fn judgement(&self, submission: &StoredSubmission, judgement: &StoredJudgement) -> Value {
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
        if let Some(score) = judgement.score.filter(|_| !self.assignment.is_icpc()) {
            object["score"] = score.into();
        }
        object
    }
}
