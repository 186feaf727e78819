//! How a student stands on one problem of an assignment, by the same function that `grade` uses.

use std::sync::Arc;

use parking_lot::Mutex;

use super::catalog::{Catalog, Participant, SiteAssignment};
use super::submissions::{Filter, SubmissionIndex};
use crate::course::{Grade, KeptAttempt, order_by_time};
use crate::database::StoredSubmission;
use crate::results::Verdict;
use crate::units::round;

#[derive(Default)]
pub struct Standing {
    pub grade: Grade,
    /// The attempt that counts, if it was sent on the site.
    pub counted: Option<StoredSubmission>,
    /// On the site, too late ones included.
    pub attempts: usize,
    /// The rules that its attempts were judged under, each once.
    pub rules_keys: Vec<i64>,
}

/// The standings that have been worked out from some submissions: by assignment, each with its catalog's generation.
#[derive(Default)]
pub struct KnownStandings(Mutex<Vec<(String, u64, Arc<Standing>)>>);

impl Standing {
    pub fn verdict(&self) -> Option<Verdict> {
        Some(self.counted.as_ref()?.judgement.as_ref()?.verdict)
    }

    /// Whether the attempt that counts was handed in outside the site.
    pub fn is_from_elsewhere(&self) -> bool {
        self.grade.attempt.is_some() && self.counted.is_none()
    }

    /// Whether work that counts has no score yet.
    pub fn is_open(&self) -> bool {
        self.grade.attempt.is_some() && self.grade.final_score.is_none()
    }
}

pub fn total(standings: &[Arc<Standing>]) -> f64 {
    round(standings.iter().filter_map(|standing| standing.grade.final_score).sum(), 6) + 0.0
}

impl SubmissionIndex {
    /// For each problem of the assignment.
    pub fn standings(
        &self,
        catalog: &Catalog,
        assignment: &SiteAssignment,
        student: &Participant,
    ) -> Vec<Arc<Standing>> {
        (0..assignment.problems.len()).map(|problem| self.standing(catalog, assignment, student, problem)).collect()
    }

    pub fn standing(
        &self,
        catalog: &Catalog,
        assignment: &SiteAssignment,
        student: &Participant,
        problem: usize,
    ) -> Arc<Standing> {
        let work_out = || Arc::new(self.work_out(assignment, student, problem));
        let Some(work) = self.work(&student.id, &assignment.problems[problem].id) else { return work_out() };
        let mut known = work.standings.0.lock();
        known.retain(|(_, generation, _)| *generation == catalog.generation);
        if let Some((.., standing)) = known.iter().find(|(id, ..)| id == assignment.id()) {
            return standing.clone();
        }
        let standing = work_out();
        known.push((assignment.id().to_owned(), catalog.generation, standing.clone()));
        standing
    }

    fn work_out(&self, assignment: &SiteAssignment, Participant { id, rules }: &Participant, place: usize) -> Standing {
        let (problem, mut standing) = (&assignment.problems[place], Standing::default());
        let [before, after] = assignment.other_work.attempts(id, &problem.id);
        let mut attempts: Vec<_> = before.iter().map(|kept| (*kept, None)).collect();
        let filter =
            Filter { account: Some(id), assignment: Some(assignment.id()), problem: Some(&problem.id), before: None };
        for submission in self.matching(filter) {
            let judgement = submission.judgement.as_ref().filter(|judgement| judgement.score.is_some());
            let kept =
                KeptAttempt { time: None, stamp: Some(submission.sent), score: judgement.and_then(|it| it.score) };
            attempts.push((kept, Some(submission)));
            standing.attempts += 1;
            if let Some(judgement) = judgement.filter(|it| !standing.rules_keys.contains(&it.rules_key)) {
                standing.rules_keys.push(judgement.rules_key);
            }
        }
        attempts.extend(after.iter().map(|kept| (*kept, None)));
        order_by_time(&mut attempts, &rules.policy.time_zone, |(kept, _)| *kept);

        standing.grade = rules.grade(place, &Vec::from_iter(attempts.iter().map(|(kept, _)| *kept)), problem.max_score);
        standing.counted = standing.grade.attempt.and_then(|at| attempts[at].1.cloned());
        standing
    }
}
