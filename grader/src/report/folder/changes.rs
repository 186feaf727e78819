//! How new results differ from those that they replace.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use crate::results::{Results, SubmissionResult, Verdict};
use crate::units::decimal;

#[derive(Default)]
pub struct Differences {
    pub changes: Vec<Change>,
    /// The students and problems that are no longer shown at all.
    pub gone: Vec<String>,
    /// The new results lack a score, a source, a name or a row of the earlier ones.
    pub needs_backup: bool,
    /// A gradebook that was filled from the earlier results may be wrong now.
    pub changes_grades: bool,
}

/// A score or a verdict that is not what it was.
pub struct Change {
    pub student: String,
    pub name: Option<String>,
    pub problem: String,
    pub before: Mark,
    pub after: Mark,
}

/// A score with its verdict.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Mark(Option<f64>, Verdict);

impl Differences {
    pub fn between(earlier: &Results, now: &Results) -> Self {
        let mut differences = Self::default();
        let mut unmatched: HashMap<_, _> =
            earlier.results.iter().map(|entry| ((&entry.student, &entry.problem), entry)).collect();
        for entry in now.results.iter().filter(|entry| earlier.problem(&entry.problem).is_some()) {
            let old = unmatched.remove(&(&entry.student, &entry.problem));
            differences.changes.extend(Change::of(entry, old.map(Mark::of).unwrap_or_default(), Mark::of(entry)));
            if let Some(old) = old {
                let source = |entry: &SubmissionResult| entry.build.as_ref().map(|build| build.source_hash);
                differences.needs_backup |= old.score.is_some() && source(old) != source(entry);
                differences.needs_backup |= old.name.is_some() && old.name != entry.name;
            }
        }

        let students: HashSet<_> = now.results.iter().map(|entry| &entry.student).collect();
        let mut gone = BTreeSet::new();
        for old in earlier.results.iter().filter(|old| unmatched.contains_key(&(&old.student, &old.problem))) {
            if now.problem(&old.problem).is_none() {
                gone.insert(format!("the problem {}", old.problem));
            } else if !students.contains(&old.student) {
                gone.insert(old.name.as_ref().map_or(old.student.clone(), |name| format!("{name} ({})", old.student)));
                differences.changes.extend(Change::of(old, Mark::of(old), Mark::default()));
            }
        }
        differences.needs_backup |=
            !gone.is_empty() || differences.changes.iter().any(|change| change.before.0.is_some());
        differences.gone = gone.into_iter().collect();

        let points = |results: &Results| -> BTreeSet<_> {
            results.problems.iter().map(|problem| (problem.id.clone(), decimal(problem.max_score, 6))).collect()
        };
        differences.changes_grades = !differences.changes.is_empty() || points(earlier) != points(now);
        differences
    }
}

impl Change {
    pub fn between(old: &SubmissionResult, new: &SubmissionResult) -> Option<Self> {
        Self::of(new, Mark::of(old), Mark::of(new))
    }

    fn of(entry: &SubmissionResult, before: Mark, after: Mark) -> Option<Self> {
        let SubmissionResult { student, name, problem, .. } = entry;
        (before != after).then(|| Self {
            student: student.clone(),
            name: name.clone(),
            problem: problem.clone(),
            before,
            after,
        })
    }
}

impl Mark {
    pub fn of(entry: &SubmissionResult) -> Self {
        Self(entry.score, entry.verdict)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(Some(score), verdict) => f.pad(&format!("{} {verdict}", decimal(*score, 2))),
            Self(None, verdict) => verdict.fmt(f),
        }
    }
}
