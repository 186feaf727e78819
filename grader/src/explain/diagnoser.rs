//! A failed submission, and the means to run it again. It starts programs, so it is made and used inside a slot.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::cause::{Cause, SourceLine};
use crate::content::notebook::{self, CellLine};
use crate::content::{Blob, Source};
use crate::engine::{Case, Outcome};
use crate::fault::Fault;
use crate::judge::{Evaluator, Judge, PreparedProblem};
use crate::problem::Rules;
use crate::results::{Diagnosis, SubmissionResult, Verdict};
use crate::runner::{Build, Executable};
use crate::sandbox::Termination;
use crate::units::Size;

/// Only this many of the failed tests are run again.
const MAX_TESTS: usize = 3;
/// A longer output is not examined.
pub const MAX_TEXT: u64 = 1 << 20;
/// This much is kept of each end of stderr: room for Java's longest trace, of 1,024 frames. Both ends must fit in one
/// packet from the sandbox, which Linux limits to 208 KiB by default.
const STDERR_KEPT: usize = 96 << 10;

pub struct Diagnoser<'a> {
    pub judge: &'a Judge,
    pub prepared: &'a PreparedProblem,
    pub source: &'a Source,
    pub build: Arc<Build>,
    pub evaluator: Evaluator,
    /// The text of the student's files, by the names that they were built under. The jury's are not among them.
    pub own_files: BTreeMap<String, String>,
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
    /// It is `None` also if it is over [`MAX_TEXT`].
    pub output: Option<Vec<u8>>,
    pub stderr: String,
    /// Whether the sandbox refused something that the program tried.
    pub was_refused: bool,
}

impl<'a> Diagnoser<'a> {
    pub fn new(judge: &'a Judge, prepared: &'a PreparedProblem, source: &'a Source) -> Result<Self, Fault> {
        let build = judge.plan(&prepared.problem, source)?;
        let harness = prepared.problem.harness(&build.staged.language);
        let mut own_files = BTreeMap::new();
        for (name, file) in &build.staged.files {
            if file.size() <= MAX_TEXT && !harness.is_some_and(|harness| harness.files.contains_key(name)) {
                own_files.insert(name.clone(), String::from_utf8_lossy(&file.bytes()?).into_owned());
            }
        }
        Ok(Self { judge, prepared, source, build, evaluator: judge.evaluator(&prepared.task.rules)?, own_files })
    }

    pub fn diagnose(&self, result: &SubmissionResult) -> Result<Option<Diagnosis>, Fault> {
        let cause = if result.verdict == Verdict::CompileError {
            self.habit_in_compile_error(&result.message)
        } else if self.evaluator.rules.kind.is_exercise() {
            self.mistake_in_exercise(result.verdict, &self.choose_tests(result))?
        } else {
            let tests = self.choose_tests(result);
            let cases = Vec::from_iter(tests.failing.iter().chain(&tests.passing).map(|&test| self.case(test)));
            self.cached((result.verdict, &tests.failing, &tests.passing, cases), || self.cause(result.verdict, &tests))?
        };
        let Some(Cause { kind, message, test, place }) = cause else { return Ok(None) };
        let in_cell = place.as_ref().and_then(|place| self.place_in_notebook(place));
        let (file, line) = place.map(|place| (self.own_name(&place.file), place.line)).unzip();
        let (cell, line) = (in_cell.map(|place| place.cell), in_cell.map(|place| place.line).or(line));
        let test = test.map(|test| result.tests[test].name.to_string());
        Ok(Some(Diagnosis { kind, message, test, file, cell, line, shared_with: Vec::new() }))
    }

    /// The line and the fault with which the program crashes on this case.
    pub fn describe_crash(&self, case: &Case) -> Result<Option<String>, Fault> {
        let cause = self.cached(case, || self.crash(&*self.judge.runner.build(&self.build)?, case))?;
        Ok(cause.map(|Cause { message, place, .. }| match place {
            Some(place) => match self.place_in_notebook(&place) {
                Some(CellLine { cell, line }) => format!("cell {cell}, line {line}: {message}"),
                None => format!("{}:{}: {message}", self.own_name(&place.file), place.line),
            },
            None => message,
        }))
    }

    fn choose_tests(&self, result: &SubmissionResult) -> ChosenTests {
        let by_size = |verdict: Verdict| {
            let mut tests: Vec<_> = (0..result.tests.len()).filter(|at| result.tests[*at].verdict == verdict).collect();
            tests.sort_by_key(|test| self.case(*test).input.size());
            tests
        };
        let (mut failing, mut passing) = (by_size(result.verdict), by_size(Verdict::Accepted));
        failing.sort_by_key(|test| !self.prepared.record.tests[*test].sample);
        failing.truncate(MAX_TESTS);
        if passing.len() > 2 {
            passing.drain(1..passing.len() - 1);
        }
        ChosenTests { failing, passing }
    }

    /// `key` is all that the cause depends on, besides the program and the problem's rules. `find` must pass on every
    /// fault of the machine, since what it returns is kept.
    pub fn cached(
        &self,
        key: impl Serialize,
        find: impl FnOnce() -> Result<Option<Cause>, Fault>,
    ) -> Result<Option<Cause>, Fault> {
        let (cache, key) = (self.judge.cache(), (self.build.key, self.evaluator.key(), key));
        if let Some(known) = cache.get("cause", &key) {
            return Ok(known);
        }
        let cause = find()?;
        // A run that was cut short may have hidden the cause.
        self.judge.runner.cancellation.check()?;
        cache.put("cause", &key, &cause);
        Ok(cause)
    }

    pub fn case(&self, test: usize) -> &Case {
        &self.prepared.task.cases[test]
    }

    fn place_in_notebook(&self, place: &SourceLine) -> Option<CellLine> {
        let script = self.source.files.get(&self.own_name(&place.file))?.bytes().ok()?;
        notebook::place_of(&String::from_utf8_lossy(&script), place.line)
    }

    /// A file may be built under another name than its author gave it.
    fn own_name(&self, built: &str) -> String {
        match self.source.files.keys().find(|name| name.eq_ignore_ascii_case(built)) {
            Some(name) => name.clone(),
            None if self.source.files.len() == 1 || built == self.build.staged.main => self.source.name().to_owned(),
            None => built.to_owned(),
        }
    }

    /// Whether this output would have passed. A checker that breaks on it has not accepted it.
    pub fn accepts(&self, case: &Case, output: Option<&[u8]>) -> Result<bool, Fault> {
        let Some(output) = output else { return Ok(false) };
        match self.evaluator.judge_text(case, &Blob::from_bytes(output)) {
            Err(Fault::Jury(_)) => Ok(false),
            outcome => Ok(judged(outcome?)?.is_full_pass()),
        }
    }

    /// An answer or an output as it is judged, unless it is over [`MAX_TEXT`].
    pub fn read_text(&self, reader: impl Read) -> io::Result<Option<Vec<u8>>> {
        let mut text = Vec::new();
        self.evaluator.text(reader).take(MAX_TEXT + 1).read_to_end(&mut text)?;
        Ok((text.len() as u64 <= MAX_TEXT).then_some(text))
    }

    pub fn observe(&self, program: &Executable, case: &Case) -> Result<Observation, Fault> {
        self.observe_under(&self.evaluator.rules, program, case)
    }

    /// Runs it under limits that leave room for a build that has run-time checks.
    pub fn observe_leniently(&self, program: &Executable, case: &Case) -> Result<Observation, Fault> {
        let mut rules = self.evaluator.rules.clone();
        rules.limits.time = rules.limits.time * 2 + Duration::from_secs(1);
        rules.limits.memory = Size(rules.limits.memory.0 * 3 + Size::mib(256).0);
        self.observe_under(&rules, program, case)
    }

    pub fn observe_under(&self, rules: &Rules, program: &Executable, case: &Case) -> Result<Observation, Fault> {
        let mut evaluator = self.judge.evaluator(rules)?;
        evaluator.stderr_kept = STDERR_KEPT;
        if rules.is_dialogue() {
            let stderr = judged(evaluator.test(program, case))?.evidence.unwrap_or_default().stderr;
            return Ok(Observation { stderr, ..Observation::default() });
        }
        let attempt = evaluator.attempt(program, case)?;
        if attempt.stats.termination.looks_killed() {
            return Err(Fault::Machine("the program may have been killed from outside".to_owned()));
        }
        Ok(Observation {
            termination: Some(attempt.stats.termination),
            output: self.read_text(attempt.output()?)?,
            stderr: String::from_utf8_lossy(&attempt.stats.stderr).into_owned(),
            was_refused: attempt.stats.refused.is_some(),
        })
    }
}

/// A judge error says nothing about the program, and may be the machine's doing.
pub fn judged(outcome: Outcome) -> Result<Outcome, Fault> {
    if outcome.verdict == Verdict::JudgeError { Err(Fault::Machine(outcome.message)) } else { Ok(outcome) }
}
