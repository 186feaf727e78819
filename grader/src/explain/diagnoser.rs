//! A failed submission, and the means to run it again.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::Cause;
use crate::content::Source;
use crate::engine::Case;
use crate::judge::{Evaluator, Judge, PreparedProblem};
use crate::problem::{Limits, Rules};
use crate::results::{Diagnosis, SubmissionResult, Verdict};
use crate::runner::{Build, Executable};
use crate::sandbox::{RunLimits, Termination};
use crate::units::Size;

/// Only this many of the failed tests are run again.
const MAX_TESTS: usize = 3;
/// A longer output is not examined.
pub const MAX_TEXT: u64 = 1 << 20;
/// This much is kept of each end of stderr: room for Java's longest trace, of 1,024 frames. Both ends must fit in one
/// packet from the sandbox, which Linux limits to 208 KiB by default.
const STDERR_KEPT: usize = 96 << 10;
/// A build with run-time checks is slower and larger, so each of its limits is multiplied, and then added to.
const DEBUG_TIME: (u32, Duration) = (2, Duration::from_secs(1));
const DEBUG_MEMORY: (u64, Size) = (3, Size::mib(256));

pub struct Diagnoser<'a> {
    pub judge: &'a Judge,
    pub prepared: &'a PreparedProblem,
    pub source: &'a Source,
    pub build: Arc<Build>,
    pub evaluator: Evaluator,
}

/// The tests that a diagnosis runs again, by their indices.
pub struct ChosenTests {
    /// The smallest that got the submission's verdict, with samples first, since students may see all about those.
    pub failing: Vec<usize>,
    /// The smallest and the largest that it passed.
    pub passing: Vec<usize>,
}

/// How one run went. Of a dialogue, only stderr is known.
#[derive(Default)]
pub struct Observation {
    pub termination: Option<Termination>,
    pub output: Option<Vec<u8>>,
    pub stderr: String,
}

impl<'a> Diagnoser<'a> {
    pub fn new(judge: &'a Judge, prepared: &'a PreparedProblem, source: &'a Source) -> Result<Self> {
        let build = judge.plan(&prepared.problem, source)?;
        Ok(Self { judge, prepared, source, build, evaluator: judge.evaluator(&prepared.task.rules)? })
    }

    pub fn diagnose(&self, entry: &SubmissionResult) -> Result<Option<Diagnosis>> {
        let cause = if entry.verdict == Verdict::CompileError {
            self.habit_in_compile_error(&entry.message)
        } else {
            let tests = self.choose_tests(entry);
            let cases =
                [&tests.failing, &tests.passing].map(|all| Vec::from_iter(all.iter().map(|at| (at, self.case(*at)))));
            self.cached((entry.verdict, cases), || self.cause(entry.verdict, &tests))?
        };
        Ok(cause.map(|Cause { kind, message, test, place }| {
            let (file, line) = place.map(|(file, line)| (self.own_name(&file), line)).unzip();
            let test = test.map(|test| entry.tests[test].name.to_string());
            Diagnosis { kind, message, test, file, line, shared_with: Vec::new() }
        }))
    }

    fn choose_tests(&self, entry: &SubmissionResult) -> ChosenTests {
        let by_size = |verdict: Verdict| {
            let mut tests: Vec<_> = (0..entry.tests.len()).filter(|at| entry.tests[*at].verdict == verdict).collect();
            tests.sort_by_key(|test| self.case(*test).input.size());
            tests
        };
        let (mut failing, mut passing) = (by_size(entry.verdict), by_size(Verdict::Accepted));
        failing.sort_by_key(|test| !self.prepared.record.tests[*test].sample);
        failing.truncate(MAX_TESTS);
        if passing.len() > 2 {
            passing.drain(1..passing.len() - 1);
        }
        ChosenTests { failing, passing }
    }

    /// `key` is all that the cause depends on, besides the program and the problem's rules.
    pub fn cached(&self, key: impl Serialize, find: impl FnOnce() -> Result<Option<Cause>>) -> Result<Option<Cause>> {
        let (cache, key) = (self.judge.cache(), (self.build.key, self.evaluator.key(), key));
        match cache.get("cause", &key) {
            Some(known) => Ok(known),
            None => {
                let cause = find()?;
                // A run that was cut short may have hidden the cause.
                self.judge.runner.cancellation.check()?;
                cache.put("cause", &key, &cause);
                Ok(cause)
            }
        }
    }

    pub fn case(&self, test: usize) -> &Case {
        &self.prepared.task.cases[test]
    }

    /// The student's files as they were built, with their text. The jury's are not among them.
    pub fn own_files(&self) -> Vec<(&str, String)> {
        let harness = self.prepared.problem.harness(&self.build.staged.language);
        let is_own = |name: &String| !harness.is_some_and(|harness| harness.files.contains_key(name));
        let files = self.build.staged.files.iter().filter(|(name, file)| is_own(name) && file.size() <= MAX_TEXT);
        files
            .filter_map(|(name, file)| Some((name.as_str(), String::from_utf8_lossy(&file.bytes().ok()?).into())))
            .collect()
    }

    /// A file may be built under another name than its author gave it.
    pub fn own_name(&self, built: &str) -> String {
        let same = self.source.files.keys().find(|name| name.eq_ignore_ascii_case(built));
        let renamed = self.source.files.len() == 1 || built == self.build.staged.main;
        same.map_or(if renamed { self.source.name() } else { built }, String::as_str).to_owned()
    }

    pub fn observe(&self, executable: &Executable, case: &Case) -> Result<Observation> {
        self.observe_under(&self.evaluator.rules, executable, case)
    }

    /// Runs it under limits that leave room for a build that has run-time checks.
    pub fn observe_leniently(&self, executable: &Executable, case: &Case) -> Result<Observation> {
        let Limits { time, memory, output } = self.evaluator.rules.limits;
        let limits = Limits {
            time: time * DEBUG_TIME.0 + DEBUG_TIME.1,
            memory: Size(memory.0 * DEBUG_MEMORY.0 + DEBUG_MEMORY.1.0),
            output,
        };
        self.observe_under(&Rules { limits, ..self.evaluator.rules.clone() }, executable, case)
    }

    pub fn observe_under(&self, rules: &Rules, executable: &Executable, case: &Case) -> Result<Observation> {
        let evaluator = self.judge.evaluator(rules)?;
        if rules.is_dialogue() {
            let stderr = evaluator.test(executable, case).evidence.unwrap_or_default().stderr;
            return Ok(Observation { stderr, ..Observation::default() });
        }
        let limits = RunLimits { stderr: STDERR_KEPT, ..evaluator.limits(executable, case) };
        let (attempt, mut output) = (evaluator.attempt_within(executable, case, limits)?, Vec::new());
        evaluator.text(attempt.output()?).take(MAX_TEXT + 1).read_to_end(&mut output)?;
        Ok(Observation {
            termination: Some(attempt.stats.termination),
            output: Some(output).filter(|output| output.len() as u64 <= MAX_TEXT),
            stderr: String::from_utf8_lossy(&attempt.stats.stderr).into_owned(),
        })
    }
}
