//! What grades are made from: when each attempt of a class was made, and what it scored.
//!
//! A results folder stores these types, so that `grader scores` needs neither the judge nor results.json.

use std::collections::HashSet;
use std::path::Path;

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use super::{Assignment, StudentRules};
use crate::class::Member;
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
    pub score: Option<f64>,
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
