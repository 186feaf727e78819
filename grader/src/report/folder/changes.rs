//! How new results differ from those that they replace.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use crate::results::{Results, SubmissionResult, Verdict};
use crate::units::decimal;

#[derive(Default)]
pub struct Differences {
    pub changes: Vec<ScoreChange>,
    /// The students and problems that are no longer shown at all.
    pub gone: Vec<String>,
    /// The new results lack a score, a source, a name or a row of the earlier ones.
    pub needs_backup: bool,
    /// A gradebook that was filled from the earlier results may be wrong now.
    pub changes_grades: bool,
}

/// A score or a verdict that is not what it was.
pub struct ScoreChange {
    pub student: String,
    pub name: Option<String>,
    pub problem: String,
    pub before: ScoredVerdict,
    pub after: ScoredVerdict,
}

/// A score with its verdict.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ScoredVerdict {
    score: Option<f64>,
    verdict: Verdict,
}

impl Differences {
    pub fn between(earlier: &Results, now: &Results) -> Self {
        let mut differences = Self::default();
        let mut unmatched: HashMap<_, _> =
            earlier.results.iter().map(|result| ((&result.student, &result.problem), result)).collect();
        for result in now.results.iter().filter(|result| earlier.problem(&result.problem).is_some()) {
            let old = unmatched.remove(&(&result.student, &result.problem));
            differences.changes.extend(ScoreChange::of(
                result,
                old.map(ScoredVerdict::of).unwrap_or_default(),
                ScoredVerdict::of(result),
            ));
            if let Some(old) = old {
                let source = |result: &SubmissionResult| result.build.as_ref().map(|build| build.source_hash);
                differences.needs_backup |= old.score.is_some() && source(old) != source(result);
                differences.needs_backup |= old.name.is_some() && old.name != result.name;
            }
        }

        let students: HashSet<_> = now.results.iter().map(|result| &result.student).collect();
        let mut gone = BTreeSet::new();
        for old in earlier.results.iter().filter(|old| unmatched.contains_key(&(&old.student, &old.problem))) {
            if now.problem(&old.problem).is_none() {
                gone.insert(format!("the problem {}", old.problem));
            } else if !students.contains(&old.student) {
                gone.insert(old.name.as_ref().map_or(old.student.clone(), |name| format!("{name} ({})", old.student)));
                differences.changes.extend(ScoreChange::of(old, ScoredVerdict::of(old), ScoredVerdict::default()));
            }
        }
        differences.needs_backup |=
            !gone.is_empty() || differences.changes.iter().any(|change| change.before.score.is_some());
        differences.gone = gone.into_iter().collect();

        let points = |results: &Results| -> BTreeSet<_> {
            results.problems.iter().map(|problem| (problem.id.clone(), decimal(problem.max_score, 6))).collect()
        };
        differences.changes_grades = !differences.changes.is_empty() || points(earlier) != points(now);
        differences
    }
}

impl ScoreChange {
    pub fn between(old: &SubmissionResult, new: &SubmissionResult) -> Option<Self> {
        Self::of(new, ScoredVerdict::of(old), ScoredVerdict::of(new))
    }

    fn of(result: &SubmissionResult, before: ScoredVerdict, after: ScoredVerdict) -> Option<Self> {
        (before != after).then(|| {
            let (student, name, problem) = (result.student.clone(), result.name.clone(), result.problem.clone());
            Self { student, name, problem, before, after }
        })
    }
}

impl ScoredVerdict {
    pub fn of(result: &SubmissionResult) -> Self {
        Self { score: result.final_score, verdict: result.verdict }
    }
}

impl fmt::Display for ScoredVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.score {
            Some(score) => f.pad(&format!("{} {}", decimal(score, 2), self.verdict)),
            None => self.verdict.fmt(f),
        }
    }
}
