//! What the reference's runs say about the stored answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::problem_check::ProblemCheck;
use super::report::{Finding, Level, ProblemReport, Topic};
use crate::engine::{Job, Judgement, Outcome, Task, TaskContext};
use crate::fault::Fault;
use crate::judge::PreparedProblem;
use crate::problem::{Kind, Program, Test};
use crate::results::{SubmissionResult, Verdict};
use crate::units::count;

impl ProblemCheck<'_> {
    /// The reference gets its own arguments, and is a program even where submissions are outputs.
    pub fn reference_job(self, prepared: &PreparedProblem, program: &Program) -> Result<Job, Fault> {
        let source = self.judge.jury.source_of(program)?;
        let is_output_only = matches!(self.problem.rules.kind, Kind::OutputOnly);
        if !is_output_only && program.args.is_empty() {
            return self.judge.job(self.problem, &source, prepared.task.clone());
        }
        let mut task = Task::clone(&prepared.task);
        if is_output_only {
            task.rules.kind = Kind::Batch;
        }
        for case in &mut task.cases {
            case.setup.args.splice(..0, program.args.clone());
        }
        self.judge.job(self.problem, &source, Arc::new(TaskContext::new(task)))
    }

    /// Returns what is wrong, and counts in the report the answers that the reference agrees with.
    pub fn check_reference(
        self,
        prepared: &PreparedProblem,
        file: &str,
        result: &SubmissionResult,
        judgement: &Judgement,
        report: &mut ProblemReport,
    ) -> Vec<Finding> {
        if let Err(fault) = &judgement.result {
            let (verdict, message) = fault.verdict();
            return vec![level_of(verdict).finding(Topic::Program, file, format!("it cannot be run\n{message}"))];
        }
        let mut findings = Vec::new();
        for (test, outcome) in self.problem.tests.iter().zip(self.rerun_slow_tests(&prepared.task, judgement)) {
            match outcome {
                Some(outcome) if outcome.verdict == Verdict::Accepted => report.confirmed_answers += 1,
                Some(outcome) => findings.push(self.disagreement(test, outcome)),
                None => {}
            }
        }

        let slow: Vec<_> = result.tests.iter().filter(|test| self.is_over_limits(test.verdict)).collect();
        if let [first, ..] = slow[..] {
            let tests = count(slow.len(), "test");
            let message = format!("the reference is over the limits on {tests}: {} on {}", first.verdict, first.name);
            findings.push(Level::Warning.finding(Topic::Time, file, message));
        }
        if let Some(test) = result.tests.iter().find(|test| test.verdict == Verdict::Partial) {
            let message = format!("the reference gets only part of the points of {}", test.name);
            findings.push(Level::Warning.finding(Topic::Answer, file, message));
        }
        // Points over what a test is worth show only once the outcomes are scored.
        if result.verdict == Verdict::JudgeError && findings.iter().all(|finding| finding.level != Level::Error) {
            findings.push(Level::Error.finding(Topic::Checker, file, format!("JE\n{}", result.message)));
        }
        findings
    }

    /// The outcomes, with those over the problem's limits replaced by a run under the jury's far larger ones.
    fn rerun_slow_tests(self, task: &Task, judgement: &Judgement) -> Vec<Option<Outcome>> {
        // One that fails even with the jury's limits may take a minute to do so, and once is enough.
        let has_failed = AtomicBool::new(false);
        let rerun = |test: usize| {
            let case = &task.cases[test];
            let output = self.judge.jury.answer(self.problem, &case.input, &case.setup);
            has_failed.fetch_or(output.is_err(), Ordering::Relaxed);
            self.judge.evaluator(&task.rules)?.judge_text(case, &output?)
        };
        let final_outcome = |(test, outcome): (usize, &Option<Outcome>)| match outcome.as_ref()? {
            outcome if !self.is_over_limits(outcome.verdict) => Some(outcome.clone()),
            _ if has_failed.load(Ordering::Relaxed) => None,
            _ => {
                let outcome = self.judge.in_slot(|| rerun(test)).flatten();
                Some(outcome.unwrap_or_else(|fault| Outcome::new(Verdict::RuntimeError, format!("{fault:#}"))))
            }
        };
        judgement.outcomes().par_iter().enumerate().map(final_outcome).collect()
    }

    /// A dialogue cannot be run again under other limits, so there it is a failure like any other.
    fn is_over_limits(self, verdict: Verdict) -> bool {
        matches!(verdict, Verdict::TimeLimit | Verdict::MemoryLimit | Verdict::OutputLimit)
            && !self.problem.rules.is_dialogue()
    }

    fn disagreement(self, test: &Test, outcome: Outcome) -> Finding {
        let (file, message) = match outcome.verdict {
            Verdict::WrongAnswer if self.problem.rules.is_dialogue() => (&test.input, "the reference gets WA"),
            Verdict::WrongAnswer if test.answer.is_none() => (&test.input, "the reference disagrees with itself"),
            Verdict::WrongAnswer => (&test.answer, "the stored answer disagrees with the reference's output"),
            Verdict::JudgeError => (&test.answer, "the reference's output cannot be judged against this answer"),
            _ => (&test.input, "the reference fails on this test"),
        };
        let (said, evidence) = (outcome.full_message(), outcome.evidence.unwrap_or_default());
        let message = format!("{message}\n{said}\n{}", evidence.stderr);
        let finding = self.test_finding(level_of(outcome.verdict), Topic::Answer, test, file, message.trim_end());
        finding.with_outputs(evidence.outputs)
    }
}

fn level_of(verdict: Verdict) -> Level {
    if verdict == Verdict::JudgeError { Level::Error } else { Level::Failure }
}
