//! Joins a run's results to the earlier ones of its class.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use super::ledger::{self, Ledger, Work};
use super::relation::Relation;
use crate::class;
use crate::results::{Entry, ProblemRecord, Results, TestRecord, TestResult, Verdict};
use crate::units::{count, decimal};

pub struct Merged {
    pub results: Results,
    pub ledger: Ledger,
    pub changes: Vec<Change>,
    /// Whether an earlier result is no longer in it.
    pub loses: bool,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// A score or a verdict that is not what it was.
pub struct Change {
    pub student: String,
    pub name: Option<String>,
    pub problem: String,
    pub before: Mark,
    pub after: Mark,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Mark(Option<f64>, Verdict);

impl Mark {
    fn of(entry: &Entry) -> Self {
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

impl Merged {
    pub fn fresh(results: &Results, ledger: Ledger) -> Self {
        Self {
            results: results.clone(),
            ledger,
            changes: Vec::new(),
            loses: false,
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

pub fn merge(earlier: Results, mut old: Ledger, run: &Results, mut new: Ledger, relation: Relation) -> Merged {
    let mut problems: Vec<_> =
        earlier.problems.iter().map(|problem| run.problem(&problem.id).unwrap_or(problem).clone()).collect();
    problems.extend(run.problems.iter().filter(|problem| earlier.problem(&problem.id).is_none()).cloned());
    let students = students(&earlier, run, &old, relation);
    let Results { problems: old_problems, results: old_entries, .. } = earlier;
    let mut old_entries: HashMap<_, _> =
        old_entries.into_iter().map(|entry| ((entry.student.clone(), entry.problem.clone()), entry)).collect();
    let new_entries: HashMap<_, _> =
        run.results.iter().map(|entry| ((&entry.student, &entry.problem), entry)).collect();

    let ledger = Ledger { origin: old.origin.clone(), ..Ledger::default() };
    let mut merged = Merged::fresh(&Results::new(Vec::new(), Vec::new()), ledger);
    let (mut kept, mut stale) = (0, BTreeMap::<_, BTreeSet<_>>::new());
    let terms: Vec<_> = problems.iter().map(ledger::terms).collect();
    for (student, name) in &students {
        let first = merged.results.results.len();
        for (problem, terms) in problems.iter().zip(&terms) {
            let before = old_entries.remove(&(student.clone(), problem.id.clone())).zip(old.take(student, &problem.id));
            let now = new_entries
                .get(&(student, &problem.id))
                .map(|entry| (*entry).clone())
                .zip(new.take(student, &problem.id));
            let was = before.as_ref().map_or(Mark::default(), |(entry, _)| Mark::of(entry));
            let is_judged = run.problem(&problem.id).is_some();
            let old_problem = old_problems.iter().find(|old| old.id == problem.id);
            let stays = before.as_ref().is_some_and(|before| match &now {
                Some(now) => outlasts(before, now, relation, &mut merged.warnings),
                None => relation != Relation::Regrade || !is_judged || before.1.origin != new.origin,
            });
            let (mut entry, work) = match (before, now) {
                (Some((entry, work)), _) if stays => {
                    kept += 1;
                    if work.terms != *terms {
                        stale.entry(work.origin.clone()).or_default().insert(&problem.id);
                    }
                    let is_realigned =
                        old_problem.is_none_or(|old| old.tests != problem.tests || old.groups != problem.groups);
                    merged.loses |= is_realigned && work.terms != *terms;
                    (if is_realigned { realigned(entry, old_problem, problem) } else { entry }, Some(work))
                }
                (before, Some((entry, mut work))) => {
                    if let Some((_, before)) = before {
                        merged.loses |= was.0.is_some() && (was != Mark::of(&entry) || before.source != work.source);
                        work.replaces = before.replaces;
                        work.replaces.extend(
                            before.source.filter(|_| before.origin != work.origin && relation != Relation::Regrade),
                        );
                        work.replaces.retain(|source| Some(*source) != work.source);
                    }
                    (entry, Some(work))
                }
                (_, None) => {
                    merged.loses |= was.0.is_some();
                    let (student, max_score) = (student.clone(), problem.max_score);
                    (Entry { student, problem: problem.id.clone(), max_score, ..Entry::default() }, None)
                }
            };
            entry.name.clone_from(name);
            if was != Mark::of(&entry) && old_problem.is_some() {
                let (student, name, problem) = (student.clone(), name.clone(), problem.id.clone());
                merged.changes.push(Change { student, name, problem, before: was, after: Mark::of(&entry) });
            }
            if let Some(work) = work {
                merged.ledger.work.entry(student.clone()).or_default().insert(problem.id.clone(), work);
            }
            merged.results.results.push(entry);
        }
        let is_listed = old.absent.contains(student) || new.absent.contains(student);
        if !merged.ledger.work.contains_key(student) && !is_listed {
            merged.results.results.truncate(first);
        }
    }

    merged
        .notes
        .extend((kept > 0).then(|| format!("the reports also hold {} from earlier runs", count(kept, "result"))));
    for (origin, problems) in stale {
        let problems = problems.into_iter().cloned().collect::<Vec<_>>().join(", ");
        merged.warnings.push(format!("{origin} was judged on other tests or limits of {problems}; grade it again"));
    }
    old.problems.extend(new.problems);
    old.pictures.extend(new.pictures);
    (merged.ledger.problems, merged.ledger.pictures, merged.results.problems) = (old.problems, old.pictures, problems);
    merged.ledger.count_absentees(&merged.results);
    merged
}

/// Everybody with their name, in order. An earlier absentee who is now here under a download's number is left out.
fn students(earlier: &Results, run: &Results, old: &Ledger, relation: Relation) -> Vec<(String, Option<String>)> {
    let here: BTreeSet<_> = run.results.iter().flat_map(|entry| entry.name.iter().chain([&entry.student])).collect();
    let stays = |entry: &&Entry| {
        let is_here = here.contains(entry.name.as_ref().unwrap_or(&entry.student));
        !old.absent.contains(&entry.student) || relation != Relation::Regrade && !is_here
    };
    let mut students = BTreeMap::<_, Option<String>>::new();
    for entry in earlier.results.iter().filter(stays).chain(&run.results) {
        let name = students.entry(entry.student.clone()).or_default();
        *name = entry.name.clone().or(name.take());
    }
    let mut students: Vec<_> = students.into_iter().collect();
    students.sort_by(|a, b| class::order((&a.0, a.1.as_deref()), (&b.0, b.1.as_deref())));
    students
}

/// Whether an earlier result stands although this run has one too.
fn outlasts(
    (entry, work): &(Entry, Work),
    now: &(Entry, Work),
    relation: Relation,
    warnings: &mut Vec<String>,
) -> bool {
    let (whose, mark) = (format!("{}, {}", entry.student, entry.problem), Mark::of(entry));
    let warning = match now.1.source {
        source if source == work.source && now.0.verdict == Verdict::JudgeError && entry.score.is_some() => {
            format!("{whose}: the judge failed this time, so the reports keep the earlier {mark} of the same source")
        }
        Some(source) if work.replaces.contains(&source) && relation != Relation::Added => {
            format!("{whose}: the reports keep {mark} of the later work in {}; --add replaces it", work.origin)
        }
        _ => return false,
    };
    warnings.push(warning);
    true
}

/// An entry with its tests in the order of the problem as it is now, which is how every report reads them.
fn realigned(mut entry: Entry, old: Option<&ProblemRecord>, new: &ProblemRecord) -> Entry {
    let key = |test: &TestRecord| (test.name.clone(), test.input_hash, test.answer_hash);
    if !entry.tests.is_empty() {
        let old_tests = old.into_iter().flat_map(|old| &old.tests).map(key);
        let mut judged: HashMap<_, _> = old_tests.zip(std::mem::take(&mut entry.tests)).collect();
        let unjudged = |name| TestResult { name, verdict: Verdict::Skipped, ..TestResult::default() };
        entry.tests = new
            .tests
            .iter()
            .map(|test| judged.remove(&key(test)).unwrap_or_else(|| unjudged(test.name.clone())))
            .collect();
        // Both may quote a hidden test that is no longer there to say so.
        if judged.values().any(|test| test.verdict.is_failure()) {
            (entry.message, entry.diagnosis) = (String::new(), None);
        }
    }
    if !entry.groups.iter().map(|group| &group.name).eq(new.groups.iter().map(|group| &group.name)) {
        entry.groups.clear();
    }
    entry
}
