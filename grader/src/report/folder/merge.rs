//! Joins a run's results to the earlier ones of its class.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use super::ledger::{self, Ledger, Work};
use super::relation::Relation;
use crate::class;
use crate::content::Digest;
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

impl Change {
    pub fn between(old: &Entry, new: &Entry) -> Option<Self> {
        let (before, after) = (Mark::of(old), Mark::of(new));
        let Entry { student, name, problem, .. } = new;
        (before != after).then(|| Self {
            student: student.clone(),
            name: name.clone(),
            problem: problem.clone(),
            before,
            after,
        })
    }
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

/// A result with what the ledger has on it.
type Judged = (Entry, Work);

pub fn merge(earlier: Results, mut old: Ledger, run: &Results, mut new: Ledger, relation: Relation) -> Merged {
    let students = students(&earlier, run, &old, relation);
    let latest = |problem: &ProblemRecord| run.problem(&problem.id).unwrap_or(problem).clone();
    let added = run.problems.iter().filter(|problem| earlier.problem(&problem.id).is_none());
    let problems: Vec<_> = earlier.problems.iter().chain(added).map(latest).collect();
    let column = |problem| Column {
        problem,
        terms: ledger::terms(problem),
        was: earlier.problems.iter().find(|old| old.id == problem.id),
        is_redone: relation == Relation::Regrade && run.problem(&problem.id).is_some(),
    };
    let columns: Vec<_> = problems.iter().map(column).collect();
    let by_key = |entry: Entry| ((entry.student.clone(), entry.problem.clone()), entry);
    let mut old_entries: HashMap<_, _> = earlier.results.into_iter().map(by_key).collect();
    let mut new_entries: HashMap<_, _> = run.results.iter().cloned().map(by_key).collect();

    let ledger = Ledger { origin: old.origin.clone(), ..Ledger::default() };
    let merged = Merged::fresh(&Results::new(problems.clone(), Vec::new()), ledger);
    let mut merger = Merger { merged, relation, origin: new.origin.clone(), kept: 0, stale: BTreeSet::new() };
    for (student, name) in students {
        let mut cell = |column: &Column| {
            let key = (student.clone(), column.problem.id.clone());
            let before = old_entries.remove(&key).zip(old.take(&key.0, &key.1));
            let now = new_entries.remove(&key).zip(new.take(&key.0, &key.1));
            let (student, problem) = key;
            let blank =
                Entry { student, name: name.clone(), problem, max_score: column.problem.max_score, ..Entry::default() };
            merger.cell(column, blank, before, now)
        };
        let row: Vec<_> = columns.iter().map(&mut cell).collect();
        let is_listed = old.absent.contains(&student) || new.absent.contains(&student);
        if is_listed || row.iter().any(|entry| entry.verdict != Verdict::Missing) {
            merger.merged.results.results.extend(row);
        }
    }

    let Merger { mut merged, kept, stale, .. } = merger;
    merged
        .notes
        .extend((kept > 0).then(|| format!("the reports also hold {} from earlier runs", count(kept, "result"))));
    merged.warnings.extend(stale);
    merged.ledger.problems = old.problems.into_iter().chain(new.problems).collect();
    merged.ledger.pictures = old.pictures.into_iter().chain(new.pictures).collect();
    merged.ledger.count_absentees(&merged.results);
    merged
}

/// One problem of the merged results.
struct Column<'a> {
    problem: &'a ProblemRecord,
    terms: Digest,
    was: Option<&'a ProblemRecord>,
    /// The whole class was searched for it again.
    is_redone: bool,
}

struct Merger {
    merged: Merged,
    relation: Relation,
    /// The run's.
    origin: String,
    kept: usize,
    stale: BTreeSet<String>,
}

impl Merger {
    /// The entry that stands for one student and problem: the earlier one, this run's, or else `blank`.
    fn cell(&mut self, column: &Column, blank: Entry, before: Option<Judged>, now: Option<Judged>) -> Entry {
        let was = before.as_ref().map_or(Mark::default(), |(entry, _)| Mark::of(entry));
        let (student, name, problem) = (blank.student.clone(), blank.name.clone(), blank.problem.clone());
        let stands = match (before, now) {
            (Some(before), Some(now)) if self.outlasts(&before, &now) => Some(self.keep(before, column)),
            (Some(before), Some(now)) => Some(self.replace(before, now)),
            (Some(before), None) if !column.is_redone || before.1.origin != self.origin => {
                Some(self.keep(before, column))
            }
            (_, now) => now,
        };
        let entry = stands.map_or(blank, |(entry, work)| {
            self.merged.ledger.work.entry(student.clone()).or_default().insert(problem.clone(), work);
            Entry { name: name.clone(), ..entry }
        });
        if was != Mark::of(&entry) && column.was.is_some() {
            self.merged.loses |= was.0.is_some();
            self.merged.changes.push(Change { student, name, problem, before: was, after: Mark::of(&entry) });
        }
        entry
    }

    /// Whether an earlier result stands although this run has one too.
    fn outlasts(&mut self, (entry, work): &Judged, now: &Judged) -> bool {
        let (whose, mark) = (format!("{}, {}", entry.student, entry.problem), Mark::of(entry));
        let is_superseded = match now.1.source {
            Some(source) => work.replaces.contains(&source),
            // What was sent to mend a damaged archive.
            None => work.origin != now.1.origin && entry.score.is_some() && self.relation == Relation::Regrade,
        };
        let warning = if now.1.source == work.source && now.0.verdict == Verdict::JudgeError && entry.score.is_some() {
            format!("{whose}: the judge failed this time, so the reports keep the earlier {mark} of the same source")
        } else if is_superseded && self.relation != Relation::Added {
            format!("{whose}: the reports keep {mark} of the later work in {}; --add replaces it", work.origin)
        } else {
            return false;
        };
        self.merged.warnings.push(warning);
        true
    }

    fn keep(&mut self, (entry, work): Judged, Column { problem, terms, was, .. }: &Column) -> Judged {
        self.kept += 1;
        if work.terms != *terms {
            self.stale.insert(format!(
                "{} was judged on other tests or limits of {}; grade it again",
                work.origin, problem.id
            ));
        }
        if was.is_some_and(|was| was.tests == problem.tests && was.groups == problem.groups) {
            return (entry, work);
        }
        self.merged.loses |= work.terms != *terms;
        (realigned(entry, *was, problem), work)
    }

    fn replace(&mut self, (earlier, before): Judged, (entry, mut work): Judged) -> Judged {
        self.merged.loses |= earlier.score.is_some() && before.source != work.source;
        let is_from_elsewhere = before.origin != work.origin && self.relation != Relation::Regrade;
        work.replaces = before.replaces;
        work.replaces.extend(before.source.filter(|_| is_from_elsewhere));
        work.replaces.retain(|source| Some(*source) != work.source);
        (entry, work)
    }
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
