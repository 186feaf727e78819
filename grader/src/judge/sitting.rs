//! One program sitting one task: which tests are left, what the cache knows, and which TLEs are in doubt.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::Result;
use rayon::Scope;

use super::standing::{Places, Standing};
use super::{Event, Examiner, Judge, Judged, Outcome, Task};
use crate::cache::Journal;
use crate::content::{Digest, Source};
use crate::results::Verdict;
use crate::runner::{Build, Fault};
use crate::sandbox;

/// What all the sittings of one task share.
pub struct Bench<'a> {
    task: &'a Task,
    examiner: Examiner<'a>,
    places: Places,
    key: Digest,
    case_keys: Vec<Digest>,
    /// The keys that several cases have.
    repeated: Vec<Digest>,
}

impl<'a> Bench<'a> {
    pub fn new(judge: &'a Judge, task: &'a Task) -> Result<Self> {
        let examiner = judge.examiner(&task.rules)?;
        let key = Digest::of(&(examiner.key(), processor(), sandbox::host_limits()));
        let case_keys: Vec<Digest> = task.cases.iter().map(Digest::of).collect();
        let mut seen = HashSet::with_capacity(case_keys.len());
        let repeated = case_keys.iter().copied().filter(|&key| !seen.insert(key)).collect();
        Ok(Self { task, examiner, places: Places::of(task), key, case_keys, repeated })
    }
}

pub struct Sitting<'a> {
    bench: &'a Bench<'a>,
    source: &'a Source,
    /// An output-only submission has none.
    build: Option<Arc<Build>>,
    journal: Journal<'a, Outcome>,
    traffic: &'a Traffic,
    /// A test that stands under several names, as in packages whose groups link to each other's, runs once.
    repeated: HashMap<Digest, OnceLock<(Outcome, bool)>>,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    outcomes: Vec<Option<Outcome>>,
    standing: Standing<'a>,
    /// Every test before this one has been handed out or passed over.
    next: usize,
    /// TLEs that load may have caused.
    doubts: Vec<usize>,
    fault: Option<Fault>,
}

impl<'a> Sitting<'a> {
    pub fn new(
        bench: &'a Bench,
        source: &'a Source,
        build: Option<Arc<Build>>,
        key: Digest,
        traffic: &'a Traffic,
    ) -> Self {
        let journal = bench.examiner.judge.cache().journal("outcomes", &(key, bench.key));
        let known = journal.read();
        let outcomes: Vec<_> = bench.case_keys.iter().map(|key| known.get(key).cloned()).collect();
        let standing = Standing::new(bench.task, &bench.places, &outcomes);
        let state = Mutex::new(State { outcomes, standing, next: 0, doubts: Vec::new(), fault: None });
        let repeated = bench.repeated.iter().map(|&key| (key, OnceLock::new())).collect();
        Self { bench, source, build, journal, traffic, repeated, state }
    }

    pub fn build(&self) -> Option<&Build> {
        self.build.as_deref()
    }

    pub fn jury(&self) -> impl Iterator<Item = &Build> {
        self.bench.examiner.builds()
    }

    pub fn steps(&self) -> usize {
        self.bench.task.cases.len()
    }

    /// Starts a round, and says whether any test has to be run in it.
    pub fn reopen(&self) -> bool {
        let mut state = self.state();
        state.next = 0;
        state.fault.is_none() && state.wanted().next().is_some()
    }

    /// Builds the program, then runs its tests on as many threads as are free.
    pub fn begin<'scope>(&'scope self, scope: &Scope<'scope>) {
        let judge = self.bench.examiner.judge;
        if let Some(Err(fault)) = self.build().map(|build| self.traffic.join(|| judge.runner.build(build)).0) {
            self.state().fault = Some(fault);
            return judge.emit(Event::Steps(self.steps()));
        }
        let lanes = self.state().wanted().take(judge.threads.current_num_threads()).count();
        (1..lanes).for_each(|_| scope.spawn(|_| self.work()));
        self.work();
    }

    fn work(&self) {
        while let Some(test) = self.take() {
            let run = || self.traffic.join(|| self.run(test));
            let (outcome, alone) =
                self.repeated.get(&self.bench.case_keys[test]).map_or_else(run, |once| once.get_or_init(run).clone());
            let in_doubt = outcome.verdict == Verdict::TimeLimit && !alone;
            if !in_doubt {
                self.save(test, &outcome);
            }
            let mut state = self.state();
            state.doubts.extend(in_doubt.then_some(test));
            state.standing.record(test, &outcome);
            state.outcomes[test] = Some(outcome);
        }
        self.journal.close();
    }

    fn take(&self) -> Option<usize> {
        let mut state = self.state();
        let test = state.wanted().next();
        let next = test.map_or(self.steps(), |test| test + 1);
        self.bench.examiner.judge.emit(Event::Steps(next - std::mem::replace(&mut state.next, next)));
        test
    }

    fn run(&self, test: usize) -> Outcome {
        let Bench { examiner, task, .. } = self.bench;
        match self.build().map(|build| examiner.judge.runner.build(build)) {
            Some(Ok(executable)) => examiner.test(&executable, &task.cases[test]),
            Some(Err(fault)) => Outcome::new(Verdict::JudgeError, fault.to_string()),
            None => examiner.submitted(self.source, &task.cases[test]),
        }
    }

    fn save(&self, test: usize, outcome: &Outcome) {
        if outcome.verdict != Verdict::JudgeError {
            self.journal.put(self.bench.case_keys[test], outcome);
        }
    }

    pub fn has_doubts(&self) -> bool {
        !self.state().doubts.is_empty()
    }

    /// With nothing else running, repeats the doubtful TLEs, smallest input first, until one of them holds.
    pub fn settle(&self) {
        let state = &mut *self.state();
        let mut doubts = std::mem::take(&mut state.doubts);
        doubts.sort_by_key(|&test| (self.bench.task.cases[test].input.size(), test));
        // One that would be skipped anyway is forgotten, and run again only if it comes to matter.
        let (needed, idle): (Vec<_>, Vec<_>) = doubts.into_iter().partition(|&test| state.standing.needs(test));
        idle.into_iter().for_each(|test| state.outcomes[test] = None);
        let mut confirmed = false;
        for test in needed {
            let outcome = state.outcomes[test].take().filter(|_| confirmed).unwrap_or_else(|| self.run(test));
            confirmed |= outcome.verdict == Verdict::TimeLimit;
            self.save(test, &outcome);
            state.outcomes[test] = Some(outcome);
        }
        self.journal.close();
        state.standing = Standing::new(self.bench.task, &self.bench.places, &state.outcomes);
    }

    pub fn finish(self) -> Judged {
        let State { mut outcomes, standing, fault, .. } =
            self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        // A test that ran before it was known to be needless is skipped all the same.
        outcomes
            .iter_mut()
            .enumerate()
            .filter(|(test, _)| !standing.needs(*test))
            .for_each(|(_, outcome)| *outcome = None);
        let toolchain = self.build.as_ref().map(|build| &build.kit.toolchain);
        Judged {
            language: toolchain.map(|toolchain| toolchain.name.clone()),
            toolchain: self.build.as_ref().map(|build| (build.kit.toolchain.version().to_owned(), build.command())),
            older_standard: self
                .build
                .as_ref()
                .and_then(|build| self.bench.examiner.judge.runner.older_standard(build)),
            time_factor: toolchain.and_then(|toolchain| toolchain.language.time_factor),
            rejection: fault.map(|fault| match fault {
                Fault::Rejected(output) => (Verdict::CompileError, output),
                Fault::Judge(cause) => (Verdict::JudgeError, cause),
            }),
            outcomes,
            worker: None,
        }
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State<'_> {
    fn wanted(&self) -> impl Iterator<Item = usize> {
        (self.next..self.outcomes.len()).filter(|&test| self.outcomes[test].is_none() && self.standing.needs(test))
    }
}

/// Counts the builds and tests under way, to know which had the machine to themselves.
#[derive(Default)]
pub struct Traffic {
    started: AtomicUsize,
    finished: AtomicUsize,
}

impl Traffic {
    /// The work's result, and whether no other work overlapped it.
    pub fn join<T>(&self, work: impl FnOnce() -> T) -> (T, bool) {
        let before = self.started.fetch_add(1, Ordering::SeqCst);
        let was_quiet = self.finished.load(Ordering::SeqCst) == before;
        let result = work();
        self.finished.fetch_add(1, Ordering::SeqCst);
        (result, was_quiet && self.started.load(Ordering::SeqCst) == before + 1)
    }
}

/// Times measured on one kind of processor say nothing of another.
pub fn processor() -> &'static str {
    static MODEL: OnceLock<String> = OnceLock::new();
    MODEL.get_or_init(|| {
        let lines = File::open("/proc/cpuinfo").map(|file| BufReader::new(file).lines());
        // The first paragraph is enough, and the rest is slow to read on a large machine.
        let first = lines.into_iter().flatten().map_while(Result::ok).take_while(|line| !line.is_empty());
        first
            .filter(|line| ["model", "cpu family", "CPU part", "uarch"].iter().any(|key| line.starts_with(key)))
            .collect()
    })
}
