//! What grades are made from: when each attempt of a class was made, and what it scored.
//!
//! A results folder stores these types, so that `grader scores` needs neither the judge nor results.json.

use std::collections::HashSet;
use std::path::Path;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{Assignment, StudentRules};
use crate::class::{Member, StudentSubmission};
use crate::content::Digest;
use crate::problem::load::id_of;
use crate::results::StudentRecord;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClassAttempts {
    pub problems: Vec<GradedProblem>,
    pub students: Vec<StudentAttempts>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GradedProblem {
    pub id: String,
    pub max_score: f64,
    pub topics: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StudentAttempts {
    pub student: StudentRecord,
    /// For each problem, the oldest first.
    pub attempts: Vec<Vec<KeptAttempt>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct KeptAttempt {
    /// As the download states it, so that a corrected `time_zone` applies to it too.
    pub time: Option<DateTime>,
    /// When the site received it. Such an attempt has no `time`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Timestamp>,
    pub score: Option<f64>,
}

impl KeptAttempt {
    pub fn unjudged(work: &StudentSubmission) -> Self {
        Self { time: work.time, stamp: work.stamp, score: None }
    }

    /// Deadlines go by whole seconds. When the clocks go back, a download's time may stand for two moments, and the
    /// student gets the earlier.
    pub fn moment(&self, zone: &TimeZone) -> Option<Timestamp> {
        match self.stamp {
            Some(stamp) => Timestamp::from_second(stamp.as_second()).ok(),
            None => zone.to_ambiguous_timestamp(self.time?).earlier().ok(),
        }
    }
}

/// Where the site's attempts meet others, those whose times are known are put in that order. The rest keep their places.
pub fn order_by_time<T: Clone>(attempts: &mut [T], zone: &TimeZone, kept: impl Fn(&T) -> KeptAttempt) {
    if attempts.iter().all(|it| kept(it).stamp.is_none()) || attempts.iter().all(|it| kept(it).time.is_none()) {
        return;
    }
    let places: Vec<_> = (0..attempts.len()).filter(|at| kept(&attempts[*at]).moment(zone).is_some()).collect();
    let mut timed: Vec<_> = places.iter().map(|at| attempts[*at].clone()).collect();
    timed.sort_by_cached_key(|attempt| kept(attempt).moment(zone));
    for (at, attempt) in places.into_iter().zip(timed) {
        attempts[at] = attempt;
    }
}

impl ClassAttempts {
    /// A class with no students, whose problems are known only by their ids.
    pub fn before_grading(assignment: &Assignment) -> Self {
        let problem = |name: &String| GradedProblem { id: id_of(Path::new(name)), ..GradedProblem::default() };
        Self { problems: assignment.problems.iter().map(problem).collect(), students: Vec::new() }
    }

    /// Adds those of a roster who are not in the class yet, alone or in a team.
    pub fn add_absentees(&mut self, roster: impl Iterator<Item = Member>) {
        let students = self.students.iter().map(|one| &one.student);
        let known: HashSet<_> = students.flat_map(|it| it.members.iter().chain([&it.id])).cloned().collect();
        for Member { id, name, email, .. } in roster.filter(|member| !known.contains(&member.id)) {
            let student = StudentRecord { id, name, email, ..StudentRecord::default() };
            self.students.push(StudentAttempts { student, attempts: vec![Vec::new(); self.problems.len()] });
        }
    }

    /// Stands for every grade and comment that these rules give.
    pub fn grades_key(&self, rules: &[StudentRules]) -> Digest {
        let mut shown = Vec::new();
        for (one, rules) in self.students.iter().zip(rules) {
            let problems = one.attempts.iter().zip(&self.problems).enumerate();
            let grades: Vec<_> = problems.map(|(at, (attempts, it))| rules.grade(at, attempts, it.max_score)).collect();
            shown.push((grades, Vec::from_iter(rules.adjustments.values().map(|it| &it.comment))));
        }
        Digest::of(&shown)
    }
}
