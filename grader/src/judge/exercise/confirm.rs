//! Proves an exercise's file of tests before any student is judged by it.

use std::collections::HashSet;
use std::fmt;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::driver_arguments;
use super::report::Report;
use crate::content::{Blob, Source};
use crate::engine::{Outcome, Remark, TaskContext};
use crate::fault::Fault;
use crate::judge::selection::withdraw;
use crate::judge::{Evaluator, Judge, jury};
use crate::problem::{Kind, Problem, Setup, Test, TestFile};
use crate::results::Verdict;
use crate::runner::describe;

/// A message lists no more faults than this.
const MAX_LISTED: usize = 10;
/// A test repeats no more lines of a doctest than this.
const MAX_REPEATED: usize = 2000;

/// What is wrong in a file of tests.
#[derive(Debug, thiserror::Error)]
pub struct TestFileFaults {
    pub path: PathBuf,
    pub faults: Vec<LineFault>,
}

#[derive(Debug)]
pub struct LineFault {
    pub line: Option<usize>,
    pub message: String,
}

impl fmt::Display for TestFileFaults {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "its tests cannot be used")?;
        for LineFault { line, message } in self.faults.iter().take(MAX_LISTED) {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            write!(f, "\n{}{line}: {message}", self.path.display())?;
        }
        match self.faults.len().saturating_sub(MAX_LISTED) {
            0 => Ok(()),
            more => write!(f, "\nand {more} more"),
        }
    }
}

impl Judge {
    /// It also withdraws the tests that skip themselves, and learns from the reference which results are printed,
    /// and which depend on earlier calls.
    pub(in crate::judge) fn confirm_exercise(&self, problem: &mut Problem) -> Result<()> {
        let Some(file) = problem.test_file.clone() else { return Ok(()) };
        let blame = |faults| Err(TestFileFaults { path: file.path.clone(), faults }.into());
        let survey = self.in_slot(|| self.survey(problem, &file))??;
        if let Some(fault) = fault_in(&survey, &file) {
            return blame(vec![fault]);
        }
        let skipped: HashSet<&str> = survey.get("skipped").unwrap_or_default().lines().collect();
        let is_skipped = |test: &Test| test.setup.args.iter().any(|method| skipped.contains(method.as_str()));
        self.withdraw_skipped(problem, problem.tests.iter().map(is_skipped).collect())?;

        if problem.tests.iter().all(|test| test.sample) {
            self.warn(format!("{}: every test is a sample, which students see and which earns nothing", problem.id));
        }

        let mut outcomes = self.judge_reference(problem)?;
        let has = |outcome: &Outcome, remark| outcome.evidence.as_ref().is_some_and(|it| it.remark == Some(remark));
        if outcomes.iter().any(|outcome| has(outcome, Remark::PrintedAnswer) || has(outcome, Remark::Skipped)) {
            for (test, outcome) in problem.tests.iter_mut().zip(&outcomes) {
                if let Some(inline) = test.inline.as_mut().filter(|_| has(outcome, Remark::PrintedAnswer)) {
                    inline.answer = Blob::from_bytes([inline.answer.bytes()?, b"None\n".to_vec()].concat());
                }
            }
            self.withdraw_skipped(problem, outcomes.iter().map(|outcome| has(outcome, Remark::Skipped)).collect())?;
            outcomes = self.judge_reference(problem)?;
        }

        if matches!(problem.rules.kind, Kind::Calls { .. }) && repeat_earlier_calls(problem, &file, &outcomes)? {
            outcomes = self.judge_reference(problem)?;
        }

        let mut faults = Vec::new();
        for (test, Outcome { verdict, message, .. }) in problem.tests.iter().zip(outcomes) {
            ensure!(verdict != Verdict::JudgeError, "the reference cannot be judged on {}: {message}", test.name);
            if verdict != Verdict::Accepted {
                let message = format!("the reference gets {verdict} on {}: {message}", test.name);
                faults.push(LineFault { line: test.inline.as_ref().map(|inline| inline.line), message });
            }
        }
        if faults.is_empty() { Ok(()) } else { blame(faults) }
    }

    /// Has Python read the file, beside the reference or else an empty program.
    fn survey(&self, problem: &Problem, file: &TestFile) -> Result<Report> {
        let executable = match self.jury.reference(problem)? {
            Some(reference) => reference.executable(&self.runner)?,
            None => {
                let empty = Source { language: Some("python".to_owned()), ..Source::single("empty.py", Blob::empty()) };
                self.runner.build(&*self.runner.plan(&empty)?)?
            }
        };
        let rules = &problem.rules;
        let key = (executable.key, &rules.kind, &rules.support, &file.code);
        if let Some(known) = self.cache().get::<Vec<u8>>("survey", &key).and_then(|bytes| Report::parse(&bytes)) {
            return Ok(known);
        }

        let mut files = rules.support.clone();
        if let Kind::UnitTests { file: name, .. } = &rules.kind {
            files.insert(name.clone(), file.code.clone());
        }
        let mut sandbox = self.runner.sandbox(&executable, &files)?;
        let (mode, args) = driver_arguments(rules, &Setup::default()).unwrap_or_default();
        let command = executable.driver_command(&sandbox, &format!("survey-{mode}s"), &args, jury::LIMITS);
        let command = command.context("the reference must be in Python")?;
        let stdin = Evaluator::plain(self.runner.clone(), rules.clone()).stdin(&sandbox, &file.code)?;
        let (stats, mut stdout) = sandbox.capture(command, Some(stdin))?;
        let mut bytes = Vec::new();
        stdout.read_to_end(&mut bytes)?;
        let report = Report::parse(&bytes).with_context(|| {
            let stderr = String::from_utf8_lossy(&stats.stderr);
            format!("Python cannot read {}: {}\n{stderr}", file.path.display(), describe(&stats, &jury::LIMITS))
        })?;
        // A fault may be a library that is about to be installed.
        if report.get("fault").is_none() {
            self.cache().put("survey", &key, &bytes);
        }
        Ok(report)
    }

    fn withdraw_skipped(&self, problem: &mut Problem, is_skipped: Vec<bool>) -> Result<()> {
        if is_skipped.contains(&true) {
            let names = Vec::from_iter(withdraw(problem, &is_skipped).into_iter().map(|test| test.name));
            ensure!(!problem.tests.is_empty(), "all of its tests are skipped");
            self.warn(format!("{}: these tests are skipped, and count for nobody: {}", problem.id, names.join(", ")));
        }
        Ok(())
    }

    /// An outcome for each test, or none where there is no reference.
    fn judge_reference(&self, problem: &Problem) -> Result<Vec<Outcome>> {
        let Some(program) = &problem.reference else { return Ok(Vec::new()) };
        let task = Arc::new(TaskContext::new(self.task(problem, false)?));
        let job = self.job(problem, &self.jury.source_of(program)?, task);
        let judgement = self.clone().without_cluster().execute(vec![job])?.remove(0);
        judgement.result.as_ref().map_err(|fault| Fault::clone(fault).of_jury(&program.label))?;
        Ok(judgement.outcomes().iter().flatten().cloned().collect())
    }
}

/// A program may fail a call only because it keeps state between calls. A test that the reference fails is made to repeat
/// the whole file above it, as doctest would; with no reference, any test may. Returns whether a test has changed.
fn repeat_earlier_calls(problem: &mut Problem, file: &TestFile, outcomes: &[Outcome]) -> Result<bool> {
    let code = String::from_utf8_lossy(&file.code.bytes()?).into_owned();
    let hidden = problem.tests.iter().filter(|test| !test.sample).filter_map(|test| Some(test.inline.as_ref()?.line));
    let (first_hidden, mut is_changed) = (hidden.min().unwrap_or(usize::MAX), false);
    for (at, test) in problem.tests.iter_mut().enumerate() {
        let may_repeat = |line: usize| line <= MAX_REPEATED && (!test.sample || line < first_hidden);
        let Some(inline) = test.inline.as_mut().filter(|inline| may_repeat(inline.line)) else { continue };
        let script = || {
            let lines =
                (1..).zip(code.lines()).take_while(|(line, text)| *line <= inline.line || text.starts_with("..."));
            let script: String =
                lines.filter(|(_, text)| !text.is_empty()).map(|(_, text)| format!("{text}\n")).collect();
            Blob::from_bytes(script.as_bytes())
        };
        match outcomes.get(at).map(|outcome| outcome.verdict) {
            None => test.setup.with_earlier_calls = Some(script()).filter(|script| *script != inline.input),
            Some(Verdict::WrongAnswer | Verdict::RuntimeError) => (inline.input, is_changed) = (script(), true),
            Some(_) => {}
        }
    }
    Ok(is_changed)
}

fn fault_in(survey: &Report, file: &TestFile) -> Option<LineFault> {
    if let Some(fault) = survey.get("fault") {
        return Some(LineFault {
            line: survey.get("line").and_then(|line| line.parse().ok()),
            message: fault.to_owned(),
        });
    }
    let found: HashSet<&str> = survey.get("tests")?.lines().collect();
    let listed: HashSet<&str> = file.methods.iter().map(String::as_str).collect();
    let message = match (found.difference(&listed).min(), listed.difference(&found).min()) {
        (Some(extra), _) => {
            format!("{extra} is made at run time; write it as a `def` in a class at the file's top level")
        }
        (None, Some(lost)) => format!("unittest does not find {lost}; derive its class from unittest.TestCase"),
        (None, None) => return None,
    };
    Some(LineFault { line: None, message })
}
