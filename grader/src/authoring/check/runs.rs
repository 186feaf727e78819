//! The reference and the jury's solutions, judged as a student's would be.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rayon::prelude::*;

use super::expectations::unmet;
use super::problem_check::ProblemCheck;
use super::report::{Finding, GroupResult, Level, ProblemReport, SolutionReport, Topic};
use crate::content::Source;
use crate::engine::{Job, Judgement, Outcome, Task, TaskContext};
use crate::fault::Fault;
use crate::judge::{PreparedProblem, Selection, TRIAL_TIME};
use crate::problem::{Expectation, Kind, Program, Solution};
use crate::results::{SubmissionResult, TestResult, Verdict};
use crate::units::{count, round, show_time};

/// A right solution that takes more than this share of the limit is close to it.
const CLOSE: f64 = 0.5;
/// The suggested limit is this many times the slowest right solution's time, rounded up to a step.
const MARGIN: f64 = 3.0;
const STEP_MS: f64 = 500.0;

#[derive(Clone, Copy)]
pub enum JurySolution<'a> {
    Reference(&'a Program),
    Solution(&'a Solution),
}

impl<'a> ProblemCheck<'a> {
    pub fn candidates(self) -> impl Iterator<Item = JurySolution<'a>> {
        let reference = self.problem.reference.iter().map(JurySolution::Reference);
        reference.chain(self.problem.solutions.iter().map(JurySolution::Solution))
    }

    /// One for each of [`ProblemCheck::candidates`].
    pub fn jobs(self, prepared: &PreparedProblem, selection: &Selection) -> Vec<Result<Job, Fault>> {
        let changed = |change: &dyn Fn(&mut Task)| {
            let mut task = Task::clone(&prepared.task);
            change(&mut task);
            Arc::new(TaskContext::new(task))
        };
        // The solutions that the limit was derived from have been run already, and the cache has those runs.
        let is_derived = self.problem.derived_time.is_some() && selection.time_limit.is_none();
        let trial = is_derived.then(|| changed(&|task| task.rules.limits.time = TRIAL_TIME));
        let is_output_only = matches!(self.problem.rules.kind, Kind::OutputOnly);
        let job = |candidate| {
            let (source, task) = match candidate {
                JurySolution::Solution(solution) => {
                    (solution.source.clone(), trial.clone().filter(|_| solution.sets_time_limit))
                }
                JurySolution::Reference(program) => {
                    let as_program = |task: &mut Task| {
                        task.rules.kind = if is_output_only { Kind::Batch } else { task.rules.kind.clone() };
                        task.cases.iter_mut().for_each(|case| _ = case.setup.args.splice(..0, program.args.clone()));
                    };
                    let differs = is_output_only || !program.args.is_empty();
                    (self.judge.jury.source_of(program)?, differs.then(|| changed(&as_program)))
                }
            };
            let task = task.unwrap_or_else(|| prepared.task.clone());
            self.judge.job(self.problem, &source, task)
        };
        self.candidates().map(job).collect()
    }

    /// Adds how one candidate did.
    pub fn assess(
        self,
        prepared: &PreparedProblem,
        candidate: JurySolution,
        judgement: &Judgement,
        checked: &mut ProblemReport,
    ) {
        let (file, source) = match candidate {
            JurySolution::Reference(program) => (self.file_of(program), &Source::default()),
            JurySolution::Solution(solution) => (solution.file.display().to_string(), &solution.source),
        };
        let entry = prepared.result(prepared.blank_result(""), source, judgement);
        let findings = match candidate {
            JurySolution::Solution(_)
                if matches!(judgement.result, Err(Fault::MissingTool(_) | Fault::Unusable(_))) =>
            {
                let message = format!("not run: {}", entry.message);
                return checked.findings.push(Level::Unverified.of(Topic::Solution, file, message));
            }
            JurySolution::Solution(_) if entry.verdict == Verdict::JudgeError => {
                let test = entry.tests.iter().find(|test| test.verdict == Verdict::JudgeError);
                let place = test.map(|test| format!(" on {}", test.name)).unwrap_or_default();
                vec![Level::Error.of(Topic::Solution, &file, format!("JE{place}\n{}", entry.message))]
            }
            JurySolution::Solution(solution) => hold(solution, &entry, judgement),
            JurySolution::Reference(_) => {
                let (mut findings, confirmed) = self.compare_answers(prepared, &file, judgement);
                if let Some(test) = entry.tests.iter().find(|test| test.verdict == Verdict::Partial) {
                    let message = format!("the reference gets only part of the points of {}", test.name);
                    findings.push(Level::Warning.of(Topic::Answer, &file, message));
                }
                // Points over what a test is worth show only once the outcomes are scored.
                if entry.verdict == Verdict::JudgeError && findings.iter().all(|it| it.level != Level::Error) {
                    findings.push(Level::Error.of(Topic::Checker, &file, format!("JE\n{}", entry.message)));
                }
                checked.confirmed_answers = checked.confirmed_answers.max(confirmed);
                findings
            }
        };
        let as_expected = findings.iter().all(|finding| finding.level > Level::Failure);
        checked.findings.extend(findings);

        let slowest = entry.tests.iter().max_by(|a, b| a.time_ms.total_cmp(&b.time_ms));
        let passes = |test: &TestResult| matches!(test.verdict, Verdict::Accepted | Verdict::Partial);
        if let Some(slowest) = slowest.filter(|_| as_expected && entry.tests.iter().all(passes)) {
            checked.confirmed_answers = entry.tests.len();
            let may_be_slow = matches!(candidate, JurySolution::Solution(it) if it.may_get(Verdict::TimeLimit));
            if !matches!(self.problem.rules.kind, Kind::OutputOnly) && !may_be_slow {
                time(prepared, &file, &entry, slowest, checked);
            }
        }
        checked.solutions.push(SolutionReport {
            file: if let JurySolution::Reference(program) = candidate { program.label.clone() } else { file },
            reference: matches!(candidate, JurySolution::Reference(_)),
            verdict: entry.verdict,
            score: entry.score,
            time_ms: slowest.map_or(0.0, |test| test.time_ms),
            as_expected,
            groups: by_group(prepared, &entry),
        });
    }

    /// What the reference's runs say of the answers, and how many of them it agrees with.
    fn compare_answers(self, prepared: &PreparedProblem, file: &str, judgement: &Judgement) -> (Vec<Finding>, usize) {
        let level = |verdict| if verdict == Verdict::JudgeError { Level::Error } else { Level::Failure };
        if let Err(fault) = &judgement.result {
            let (verdict, message) = fault.verdict();
            return (vec![level(verdict).of(Topic::Program, file, format!("it cannot be run\n{message}"))], 0);
        }
        let is_over = |outcome: &Outcome| {
            matches!(outcome.verdict, Verdict::TimeLimit | Verdict::MemoryLimit | Verdict::OutputLimit)
                && !self.problem.rules.is_dialogue()
        };
        // One that fails even with the jury's limits may take a minute to do so, and once is enough.
        let is_hopeless = AtomicBool::new(false);
        let unhurried = |index: usize| {
            let case = &prepared.task.cases[index];
            let output = self.judge.jury.answer(self.problem, &case.input, &case.setup);
            is_hopeless.fetch_or(output.is_err(), Ordering::Relaxed);
            self.judge.evaluator(&prepared.task.rules)?.judge_text(case, &output?)
        };
        let compare = |(index, outcome): (usize, &Option<Outcome>)| {
            let outcome = match outcome.as_ref()? {
                outcome if !is_over(outcome) => outcome.clone(),
                _ if is_hopeless.load(Ordering::Relaxed) => return None,
                _ => self
                    .judge
                    .in_slot(|| unhurried(index))
                    .flatten()
                    .unwrap_or_else(|error| Outcome::new(Verdict::RuntimeError, format!("{error:#}"))),
            };
            let said = outcome.full_message();
            let (test, evidence) = (&self.problem.tests[index], outcome.evidence.unwrap_or_default());
            let (place, message) = match outcome.verdict {
                Verdict::Accepted => return Some(None),
                Verdict::WrongAnswer if self.problem.rules.is_dialogue() => (&test.input, "the reference gets WA"),
                Verdict::WrongAnswer if test.answer.is_none() => (&test.input, "the reference disagrees with itself"),
                Verdict::WrongAnswer => (&test.answer, "the stored answer disagrees with the reference's output"),
                Verdict::JudgeError => (&test.answer, "the reference's output cannot be judged against this answer"),
                _ => (&test.input, "the reference fails on this test"),
            };
            let message = format!("{message}\n{said}\n{}", evidence.stderr);
            Some(Some(
                self.about(level(outcome.verdict), Topic::Answer, test, place, message.trim_end())
                    .showing(evidence.outputs),
            ))
        };
        let compared: Vec<Option<Finding>> = judgement.outcomes().par_iter().enumerate().filter_map(compare).collect();
        let confirmed = compared.iter().filter(|finding| finding.is_none()).count();
        let mut findings: Vec<Finding> = compared.into_iter().flatten().collect();

        let outcomes = self.problem.tests.iter().zip(judgement.outcomes());
        let over: Vec<_> =
            outcomes.filter_map(|(test, outcome)| Some((test, outcome.as_ref().filter(|it| is_over(it))?))).collect();
        if let [(test, outcome), ..] = over[..] {
            let tests = count(over.len(), "test");
            let message = format!("the reference is over the limits on {tests}: {} on {}", outcome.verdict, test.name);
            findings.push(Level::Warning.of(Topic::Time, file, message));
        }
        (findings, confirmed)
    }
}

fn hold(solution: &Solution, entry: &SubmissionResult, judgement: &Judgement) -> Vec<Finding> {
    if entry.verdict == Verdict::CompileError {
        let allows = |expectation: &Expectation| matches!(expectation, Expectation::Verdict(verdicts) if verdicts.contains(&entry.verdict));
        let level = if solution.expectations.is_empty() { Level::Warning } else { Level::Failure };
        let finding = level.of(Topic::Solution, &solution.file, format!("it does not build:\n{}", entry.message));
        return Vec::from_iter((!solution.expectations.iter().any(allows)).then_some(finding));
    }
    let finding = |(message, test): (String, Option<&TestResult>)| {
        let outcome = test.and_then(|test| judgement.outcomes()[entry.tests.element_offset(test)?].clone());
        let (said, evidence) =
            outcome.map(|it| (it.full_message(), it.evidence.unwrap_or_default())).unwrap_or_default();
        let message = format!("{message}\n{said}\n{}", evidence.stderr);
        Level::Failure.of(Topic::Solution, &solution.file, message.trim_end()).showing(evidence.outputs)
    };
    // The first is enough: the others mostly follow from it.
    Vec::from_iter(solution.expectations.iter().find_map(|expectation| unmet(expectation, entry)).map(finding))
}

/// Sets a right solution's slowest test against the limit.
fn time(
    prepared: &PreparedProblem,
    file: &str,
    entry: &SubmissionResult,
    slowest: &TestResult,
    checked: &mut ProblemReport,
) {
    let limit_ms = entry.time_limit_ms.unwrap_or(prepared.record.time_limit_ms);
    let share = slowest.time_ms / limit_ms;
    let suggested = (share * prepared.record.time_limit_ms * MARGIN / STEP_MS).ceil().max(1.0) * STEP_MS;
    checked.suggested_time_limit_ms = Some(checked.suggested_time_limit_ms.unwrap_or_default().max(suggested));
    if share > CLOSE {
        let show = |ms: f64| show_time(Duration::from_secs_f64(round(ms, 0) / 1e3));
        let (taken, limit) = (show(slowest.time_ms), show(limit_ms));
        let message = format!("it is right, but close to the limit: {taken} of {limit} on {}", slowest.name);
        checked.findings.push(Level::Warning.of(Topic::Time, file, message));
    }
}

fn by_group(prepared: &PreparedProblem, entry: &SubmissionResult) -> Vec<GroupResult> {
    let groups = prepared.record.groups.iter().enumerate().filter(|_| !entry.tests.is_empty());
    let results = groups.map(|(index, group)| {
        let mut verdicts = group.tests.iter().map(|&test| entry.tests[test].verdict);
        GroupResult {
            name: group.name.clone(),
            verdict: verdicts.find(|verdict| verdict.is_failure()).unwrap_or(Verdict::Accepted),
            score: entry.groups.get(index).map(|group| group.score),
        }
    });
    results.collect()
}
