//! An assignment, with the rules of each student whom it is for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::Catalog;
use crate::class::Roster;
use crate::course::{
    Adjustments, AppliedAdjustment, Assignment, ClassAttempts, GradedProblem, KeptAttempt, Mark, StudentAttempts,
    StudentRules,
};
use crate::files::{Stamp, familiar};
use crate::grading::graded_record;
use crate::judge::Selection;
use crate::problem::load::id_of;
use crate::report::folder::{FolderRecord, RECORD};
use crate::results::StudentRecord;

pub struct SiteAssignment {
    pub settings: Assignment,
    pub problems: Vec<GradedProblem>,
    /// In the order of the roster.
    pub participants: Vec<Participant>,
    pub other_work: Arc<OtherWork>,
    pub(super) adjustments: Adjustments,
    /// The first in its extensions and adjustments.
    pub(super) mistake: Option<String>,
    /// When it starts or freezes, and when it falls due or closes for somebody.
    pub(super) moments: Vec<Timestamp>,
    places: HashMap<Arc<str>, usize>,
}

pub struct Participant {
    pub id: Arc<str>,
    pub rules: StudentRules,
}

/// What `grader grade` has judged for an assignment from folders and downloads. It counts on the site too.
#[derive(Default)]
pub struct OtherWork {
    record: (PathBuf, Option<Stamp>),
    pub(super) mistake: Option<String>,
    students: Vec<StudentRecord>,
    applied: Vec<AppliedAdjustment>,
    /// By student and problem: the attempts that come before the site's, and those that were added after them.
    attempts: HashMap<String, HashMap<String, [Vec<KeptAttempt>; 2]>>,
}

impl SiteAssignment {
    pub(super) fn new(
        settings: Assignment,
        catalog: &Catalog,
        other_work: Arc<OtherWork>,
        adjustments: Adjustments,
    ) -> Result<Self> {
        let mut class = ClassAttempts::default();
        for name in &settings.problems {
            let id = if catalog.problems.contains_key(name) { name.clone() } else { id_of(Path::new(name)) };
            let is_other = catalog.problems.get(&id).is_some_and(|entry| entry.name != *name);
            ensure!(!is_other, "{}: {name} has the same id as another problem, `{id}`; rename one", settings.id);
            if class.problems.iter().all(|known| known.id != id) {
                let max_score = catalog.problem(&id).map_or(0.0, |problem| problem.outline.max_score);
                class.problems.push(GradedProblem { id, max_score, topics: Vec::new() });
            }
        }
        // Adjustments and extensions may name those who handed in elsewhere and are in no roster.
        for student in &other_work.students {
            class.students.push(StudentAttempts { student: student.clone(), attempts: Vec::new() });
        }
        let members = Vec::from_iter(settings.own_roster(catalog.roster.as_ref())?.iter().flat_map(Roster::members));
        class.add_absentees(members.iter().cloned());
        let (rules, mistakes) = class.rules_and_mistakes(Some(&settings), &adjustments, &other_work.applied);
        let mistake = mistakes.first().map(|error| format!("{error:#}"));

        let mut rules: HashMap<_, _> = class.students.iter().map(|one| &one.student.id).zip(rules).collect();
        let mut participants = Vec::new();
        for member in &members {
            participants
                .extend(rules.remove(&member.id).map(|rules| Participant { id: member.id.as_str().into(), rules }));
        }
        let policies = participants.iter().map(|it| &it.rules.policy).chain([&settings.policy]);
        let mut moments: Vec<_> =
            policies.flat_map(|policy| [policy.late_from(), policy.closes(), settings.start]).flatten().collect();
        moments.extend(settings.contest.and_then(|contest| contest.frozen_from));
        moments.sort();
        moments.dedup();
        let places = participants.iter().map(|participant| participant.id.clone()).zip(0..).collect();
        Ok(Self { settings, problems: class.problems, participants, other_work, adjustments, mistake, moments, places })
    }

    pub fn id(&self) -> &str {
        &self.settings.id
    }

    pub fn title(&self) -> &str {
        &self.settings.title
    }

    pub fn participant(&self, id: &str) -> Option<&Participant> {
        self.places.get(id).map(|at| &self.participants[*at])
    }

    /// A student's place among the participants.
    pub fn team_of(&self, id: &str) -> Option<usize> {
        self.places.get(id).copied()
    }

    pub fn place_of(&self, problem: &str) -> Option<usize> {
        self.problems.iter().position(|known| known.id == problem)
    }

    pub fn max_score(&self) -> f64 {
        self.problems.iter().map(|problem| problem.max_score).sum()
    }

    pub fn is_icpc(&self) -> bool {
        self.settings.contest.is_some_and(|contest| contest.scoring.is_icpc())
    }

    pub fn has_started(&self, now: Timestamp) -> bool {
        self.settings.start.is_none_or(|start| start <= now)
    }

    /// Whether nobody's work counts any more.
    pub fn is_over(&self, now: Timestamp) -> bool {
        self.settings.closes().is_some_and(|closes| closes <= now)
    }

    pub fn selection(&self) -> Selection {
        Selection {
            time_limit: self.settings.time_limit,
            memory_limit: self.settings.memory_limit,
            ..Selection::default()
        }
    }
}

/// `A` to `Z`, and then `AA`.
pub fn label(place: usize) -> String {
    let letter = char::from(b'A' + (place % 26) as u8);
    if place < 26 { letter.into() } else { format!("{}{letter}", label(place / 26 - 1)) }
}

impl OtherWork {
    pub(super) fn read(results: &Path, id: &str) -> Self {
        let path = results.join(id).join(RECORD);
        let mut work = Self { record: (path.clone(), Stamp::of(&path)), ..Self::default() };
        match graded_record(results, id) {
            Ok(record) => record.into_iter().for_each(|record| work.take_from(record)),
            Err(error) => work.mistake = Some(format!("{error:#}")),
        }
        work
    }

    fn take_from(&mut self, FolderRecord { assignment, batches, applied, settings, .. }: FolderRecord) {
        let Some(state) = assignment else { return };
        self.applied = applied;
        self.mistake = settings.adjustments.map(|path| {
            format!(
                "{} was graded with --adjustments {}, which the site's pages do not read",
                state.id,
                familiar(&path).display()
            )
        });
        let added_batches: Vec<_> =
            batches.iter().filter(|batch| batch.listed_as.is_none() && !batch.is_site).collect();
        for StudentAttempts { student, attempts } in state.class.students {
            for (problem, mut before) in state.class.problems.iter().zip(attempts) {
                before.retain(|attempt| attempt.stamp.is_none());
                let added = added_batches.iter().filter_map(|batch| batch.get((&student.id, &problem.id)));
                let after =
                    before.split_off(before.len().saturating_sub(added.flat_map(|work| work.attempts()).count()));
                if !before.is_empty() || !after.is_empty() {
                    self.attempts.entry(student.id.clone()).or_default().insert(problem.id.clone(), [before, after]);
                }
            }
            if batches.iter().any(|batch| !batch.is_site && batch.students.contains_key(&student.id)) {
                // Each member of a team has a row of their own on the site.
                self.students.push(StudentRecord { members: Vec::new(), ..student });
            }
        }
    }

    pub(super) fn has_changed(&self) -> bool {
        Stamp::of(&self.record.0) != self.record.1
    }

    /// Whether the last grading had an adjustment that added these points.
    pub fn was_added(&self, student: &str, problem: Option<&str>, points: f64) -> bool {
        let is_same = |it: &&AppliedAdjustment| it.student == student && it.problem.as_deref() == problem;
        self.applied.iter().filter(is_same).any(|applied| applied.mark == Some(Mark::Add(points)))
    }

    pub fn has_been_graded(&self) -> bool {
        self.record.1.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.attempts.is_empty()
    }

    /// Those before the site's attempts, and those after.
    pub fn attempts(&self, student: &str, problem: &str) -> [&[KeptAttempt]; 2] {
        let known = self.attempts.get(student).and_then(|own| own.get(problem));
        known.map_or([&[], &[]], |[before, after]| [before, after])
    }
}
