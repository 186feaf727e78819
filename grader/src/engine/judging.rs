//! The state machine of one job: what to build, run, skip and confirm next.
//!
//! It has no clock and does no I/O. Its judgement depends only on the outcomes, not on the order in which they come.

use std::collections::HashSet;
use std::sync::Arc;

use super::score::ScoreState;
use super::{Job, Judgement, Origin, Outcome};
use crate::content::Digest;
use crate::fault::Fault;
use crate::results::Verdict;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Build(Digest),
    /// These tests, in rising order.
    Test(Vec<usize>),
    /// This test ran out of time while other work was running, so it is run again alone.
    Confirm(usize),
}

pub struct Judging {
    job: Arc<Job>,
    /// The builds that have not begun.
    builds: Vec<Digest>,
    outcomes: Vec<Option<Outcome>>,
    score: ScoreState,
    /// Every test before this one has an outcome, is running or is needless.
    cursor: usize,
    running_steps: Vec<Step>,
    /// The tests that are with an executor and have no new outcome yet, each as the first of its copies.
    running_tests: HashSet<usize>,
    origins: Vec<Arc<Origin>>,
    fault: Option<Fault>,
}

impl Step {
    pub fn tests(&self) -> &[usize] {
        match self {
            Self::Build(_) => &[],
            Self::Test(tests) => tests,
            Self::Confirm(test) => std::slice::from_ref(test),
        }
    }
}

impl Judging {
    pub fn new(job: Arc<Job>) -> Self {
        Self {
            builds: Vec::new(),
            outcomes: vec![None; job.task.cases.len()],
            score: ScoreState::new(job.task.clone(), &[]),
            cursor: 0,
            running_steps: Vec::new(),
            running_tests: HashSet::new(),
            origins: Vec::new(),
            fault: None,
            job,
        }
    }

    pub fn job(&self) -> &Arc<Job> {
        &self.job
    }

    pub fn require_builds(&mut self, builds: Vec<Digest>) {
        self.builds = builds;
    }

    /// What could begin now, if anything. The builds in `taken` are under way for other jobs.
    pub fn next_step(&mut self, max_tests: usize, taken: &HashSet<Digest>) -> Option<Step> {
        if self.fault.is_some() {
            return None;
        }
        if self.has_builds_to_begin() || self.running_steps.iter().any(|step| matches!(step, Step::Build(_))) {
            return self.builds.iter().find(|key| !taken.contains(key)).map(|key| Step::Build(*key));
        }
        let count = self.outcomes.len();
        self.cursor = (self.cursor..count).find(|&test| self.is_wanted(test)).unwrap_or(count);
        let tests: Vec<usize> = (self.cursor..count).filter(|&test| self.is_wanted(test)).take(max_tests).collect();
        if !tests.is_empty() {
            return Some(Step::Test(tests));
        }
        // Which TLEs matter, and which can stand for others, is known only once every other outcome is.
        if self.is_running() { None } else { self.tle_to_confirm().map(Step::Confirm) }
    }

    pub fn begin(&mut self, step: &Step) {
        self.builds.retain(|key| *step != Step::Build(*key));
        self.running_tests.extend(step.tests().iter().map(|&test| self.job.task.first_copy(test)));
        self.running_steps.push(step.clone());
    }

    /// The outcome holds for every copy of the test.
    pub fn record(&mut self, test: usize, outcome: Outcome) {
        let task = &self.job.task;
        self.running_tests.remove(&task.first_copy(test));
        let is_revised = self.outcomes[test].as_ref().is_some_and(|earlier| earlier.verdict != outcome.verdict);
        for &copy in task.later_copies(test) {
            self.score.record(copy, &outcome);
            self.outcomes[copy] = Some(outcome.clone());
        }
        let first = task.first_copy(test);
        self.score.record(first, &outcome);
        self.outcomes[first] = Some(outcome);
        // A TLE that does not repeat brings back the tests that were skipped because of it.
        if is_revised {
            (self.score, self.cursor) = (ScoreState::new(task.clone(), &self.outcomes), 0);
        }
    }

    /// Notes where a result came from.
    pub fn credit(&mut self, origin: &Arc<Origin>) {
        if !self.origins.contains(origin) {
            self.origins.push(origin.clone());
        }
    }

    pub fn reject(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
    }

    /// The tests that the step left out are asked for again, if they are still needed.
    pub fn end(&mut self, step: &Step) {
        self.running_steps.retain(|running| running != step);
        let mut left_out = 0;
        for &test in step.tests() {
            if self.running_tests.remove(&self.job.task.first_copy(test)) {
                (left_out, self.cursor) = (left_out + 1, 0);
            }
        }
        // Asking again could go on for ever.
        if left_out > 0 && left_out == step.tests().len() {
            self.reject(Fault::Machine("the judge failed while it ran a test".to_owned()));
        }
    }

    pub fn has_builds_to_begin(&self) -> bool {
        !self.builds.is_empty()
    }

    pub fn is_running(&self) -> bool {
        !self.running_steps.is_empty()
    }

    pub fn is_finished(&mut self) -> bool {
        !self.is_running() && self.next_step(1, &HashSet::new()).is_none()
    }

    pub fn into_judgement(mut self) -> Judgement {
        // A test that ran before it was known to be needless is skipped all the same.
        for (test, outcome) in self.outcomes.iter_mut().enumerate() {
            outcome.take_if(|_| !self.score.needs(test));
        }
        let result = match self.fault {
            Some(fault) => Err(fault),
            None => Ok(self.score.finish(self.outcomes)),
        };
        let language = self.job.staged.as_ref().map(|staged| staged.language.clone());
        Judgement { language, time_factor: self.job.time_factor, origins: self.origins, result }
    }

    fn is_wanted(&self, test: usize) -> bool {
        self.outcomes[test].is_none()
            && self.score.needs(test)
            && !self.running_tests.contains(&self.job.task.first_copy(test))
    }

    /// Load can only slow a program, so only a TLE can be load's fault, and each one that matters has to be confirmed.
    ///
    /// Running all of them again would double the cost of an endless loop. So they are confirmed from the smallest
    /// input up, and one that repeats stands for the larger ones if the largest repeats too and the program has
    /// finished no test as large.
    fn tle_to_confirm(&self) -> Option<usize> {
        let (mut tles, mut largest_finished) = (Vec::new(), None);
        for (test, outcome) in self.outcomes.iter().enumerate() {
            let size = self.job.task.cases[test].input.size();
            match outcome {
                Some(outcome) if outcome.verdict != Verdict::TimeLimit => {
                    largest_finished = largest_finished.max(Some(size))
                }
                Some(outcome) if self.score.needs(test) => tles.push((size, test, outcome.ran_alone)),
                _ => {}
            }
        }
        tles.sort_unstable();
        let &(_, largest, is_largest_confirmed) = tles.last()?;
        for (size, test, is_confirmed) in tles {
            if !is_confirmed {
                return Some(test);
            }
            if Some(size) > largest_finished {
                break;
            }
        }
        (!is_largest_confirmed).then_some(largest)
    }
}
