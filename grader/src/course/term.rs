//! The term's table: each student's share of the points in each assignment, and their weighted mean.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Assignment, ClassAttempts, StudentRules};
use crate::class::{Member, loose_id};
use crate::results::StudentRecord;
use crate::text::natural_order;

pub struct GradedAssignment {
    pub assignment: Assignment,
    pub class: ClassAttempts,
    /// For each student of the class.
    pub rules: Vec<StudentRules>,
}

pub struct Term {
    pub assignments: Vec<Assignment>,
    pub topics: Vec<String>,
    pub rows: Vec<TermRow>,
}

pub struct TermRow {
    pub id: String,
    pub name: Option<String>,
    /// For each assignment.
    pub scores: Vec<TermScore>,
    /// There is none while any work of the student's has no score.
    pub total: Option<f64>,
    /// The percentage in each topic that the student was set.
    pub topics: Vec<Option<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TermScore {
    /// The assignment is another class's, so it does not count.
    NotSet,
    /// It counts as 0.
    Missing,
    /// Some work that counts has no score, or it is unclear whose work it is.
    Unjudged,
    Percent(f64),
}

/// One student's points on one problem.
#[derive(Clone, Copy, PartialEq)]
enum Points {
    Missing,
    Unjudged,
    Earned(f64),
}

impl Term {
    pub fn new(graded: Vec<GradedAssignment>, roster: &[Member]) -> Self {
        let points: Vec<_> = graded.iter().map(GradedAssignment::points).collect();
        let problems = || graded.iter().flat_map(|one| &one.class.problems);
        let topics: BTreeSet<_> = problems().flat_map(|problem| &problem.topics).map(|it| it.to_lowercase()).collect();
        let topics = Vec::from_iter(topics);

        let mut people: BTreeMap<&str, (Option<&String>, Vec<String>)> = BTreeMap::new();
        for student in graded.iter().flat_map(|one| &one.class.students).map(|one| &one.student) {
            if student.members.is_empty() {
                let known = people.entry(lasting_id(student)).or_default();
                known.0 = student.name.as_ref().or(known.0);
            }
        }
        for member in roster {
            let (name, classes) = people.entry(&member.id).or_default();
            *name = member.name.as_ref().or(*name);
            classes.extend(member.class.as_deref().map(loose_id));
        }

        let mut rows = Vec::new();
        for (id, (name, classes)) in people {
            let (mut scores, mut by_topic) = (Vec::new(), vec![Sum::default(); topics.len()]);
            for (one, points) in graded.iter().zip(&points) {
                let own = points.get(id);
                let wanted = one.assignment.class.as_ref().map(|class| loose_id(class.get_ref()));
                if own.is_none() && wanted.is_some_and(|wanted| !classes.contains(&wanted)) {
                    scores.push(TermScore::NotSet);
                    continue;
                }
                let mut sum = Sum::default();
                for (at, problem) in one.class.problems.iter().enumerate() {
                    let points = own.map_or(Points::Missing, |own| own[at]);
                    sum.add(points, problem.max_score);
                    for topic in problem.topics.iter().flat_map(|topic| topics.binary_search(&topic.to_lowercase())) {
                        by_topic[topic].add(points, problem.max_score);
                    }
                }
                scores.push(sum.score());
            }
            let total = weighted_mean(scores.iter().zip(&graded).map(|(score, one)| (*score, one.assignment.weight)));
            let topics = by_topic.iter().map(|sum| sum.score().counted()).collect();
            rows.push(TermRow { id: id.to_owned(), name: name.cloned(), scores, total, topics });
        }
        rows.sort_by(|a, b| natural_order(&a.id, &b.id));
        Self { assignments: graded.into_iter().map(|one| one.assignment).collect(), topics, rows }
    }

    /// For each assignment, who has no score in it yet.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (at, Assignment { id, .. }) in self.assignments.iter().enumerate() {
            let open = self.rows.iter().filter(|row| row.scores[at] == TermScore::Unjudged);
            let open: Vec<_> = open.map(|row| row.id.as_str()).collect();
            if !open.is_empty() {
                warnings.push(format!(
                    "{id}: no score yet, and so no total, for {}; `grader grade --assignment {id}` judges the work or \
                     says why it cannot. Namesakes in a Moodle download need a roster and the worksheet",
                    open.join(", ")
                ));
            }
        }
        warnings
    }
}

/// Moodle numbers its participants anew for each assignment, so whoever is in no roster goes by their name.
fn lasting_id(student: &StudentRecord) -> &str {
    student.name.as_ref().filter(|_| student.moodle_id.as_ref() == Some(&student.id)).unwrap_or(&student.id)
}

impl GradedAssignment {
    /// Each person's points on each problem. A team's go to all of its members.
    fn points(&self) -> HashMap<&str, Vec<Points>> {
        let (mut by_person, mut own_ids) = (HashMap::new(), HashSet::new());
        for (one, rules) in self.class.students.iter().zip(&self.rules) {
            let mut points = Vec::new();
            for (at, (attempts, problem)) in one.attempts.iter().zip(&self.class.problems).enumerate() {
                let grade = rules.grade(at, attempts, problem.max_score);
                points.push(match (grade.final_score, grade.attempt) {
                    (Some(score), _) => Points::Earned(score),
                    (None, Some(_)) => Points::Unjudged,
                    (None, None) => Points::Missing,
                });
            }
            // A member's own work comes before the team's.
            for member in &one.student.members {
                by_person.entry(member.as_str()).or_insert_with(|| points.clone());
            }
            let id = lasting_id(&one.student);
            if !own_ids.insert(id) {
                points.fill(Points::Unjudged);
            }
            by_person.insert(id, points);
        }
        by_person
    }
}

impl TermScore {
    pub fn percent(self) -> Option<f64> {
        self.counted().filter(|_| self != Self::Missing)
    }

    /// The percentage that it counts as.
    pub fn counted(self) -> Option<f64> {
        match self {
            Self::Missing => Some(0.0),
            Self::Percent(percent) => Some(percent),
            Self::NotSet | Self::Unjudged => None,
        }
    }
}

#[derive(Clone, Default)]
struct Sum {
    earned: Option<f64>,
    possible: f64,
    is_unjudged: bool,
}

impl Sum {
    fn add(&mut self, points: Points, max_score: f64) {
        self.possible += max_score;
        self.is_unjudged |= points == Points::Unjudged;
        if let Points::Earned(points) = points {
            *self.earned.get_or_insert(0.0) += points;
        }
    }

    fn score(&self) -> TermScore {
        match self.earned {
            _ if self.is_unjudged => TermScore::Unjudged,
            _ if self.possible <= 0.0 => TermScore::NotSet,
            None => TermScore::Missing,
            Some(earned) => TermScore::Percent(100.0 * earned / self.possible),
        }
    }
}

fn weighted_mean(scores: impl Iterator<Item = (TermScore, f64)>) -> Option<f64> {
    let (mut sum, mut weights) = (0.0, 0.0);
    for (score, weight) in scores.filter(|(score, weight)| *score != TermScore::NotSet && *weight > 0.0) {
        sum += score.counted()? * weight;
        weights += weight;
    }
    (weights > 0.0).then(|| sum / weights)
}
