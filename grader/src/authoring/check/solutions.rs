//! Judges the reference and the jury's solutions as a student's would be, and reports how each did.

use std::sync::Arc;
use std::time::Duration;

use super::expectations::unmet;
use super::problem_check::ProblemCheck;
use super::report::{Finding, GroupResult, Level, ProblemReport, SolutionReport, Topic};
use crate::content::Source;
use crate::engine::{Job, Judgement, Task, TaskContext};
use crate::fault::Fault;
use crate::judge::{PreparedProblem, Selection, TRIAL_TIME};
use crate::problem::{Expectation, Kind, Solution};
use crate::results::{SubmissionResult, TestResult, Verdict};
use crate::units::{round, show_time};

/// A right solution that takes more than this share of the limit is close to it.
const CLOSE_TO_LIMIT: f64 = 0.5;
/// The suggested limit is this many times the slowest right solution's time, rounded up to a step.
const MARGIN: f64 = 3.0;
const STEP_MS: f64 = 500.0;

impl ProblemCheck<'_> {
    /// A job for the reference, if there is one, and then one for each solution.
    pub fn jobs(self, prepared: &PreparedProblem, selection: &Selection) -> Vec<Result<Job, Fault>> {
        // The solutions that the limit was derived from have been run already, and the cache has those runs.
        let mut timing_task = prepared.task.clone();
        if self.problem.derived_time.is_some() && selection.time_limit.is_none() {
            let mut task = Task::clone(&prepared.task);
            task.rules.limits.time = TRIAL_TIME;
            timing_task = Arc::new(TaskContext::new(task));
        }
        let mut jobs =
            Vec::from_iter(self.problem.reference.iter().map(|program| self.reference_job(prepared, program)));
        for solution in &self.problem.solutions {
            let task = if solution.sets_time_limit { &timing_task } else { &prepared.task };
            jobs.push(self.judge.job(self.problem, &solution.source, task.clone()));
        }
        jobs
    }

    pub fn check_solutions(
        self,
        prepared: &PreparedProblem,
        judgements: &[Arc<Judgement>],
        report: &mut ProblemReport,
    ) {
        let result_of = |source, judgement| prepared.result(prepared.blank_result(""), source, judgement);
        let (mut judgements, no_source) = (judgements.iter(), Source::default());
        if let Some(program) = &self.problem.reference
            && let Some(judgement) = judgements.next()
        {
            let (file, result) = (self.file_of(program), result_of(&no_source, judgement));
            let findings = self.check_reference(prepared, &file, &result, judgement, report);
            let row = record(prepared, &file, &result, findings, true, report);
            report.solutions.push(SolutionReport { file: program.label.clone(), reference: true, ..row });
        }
        for (solution, judgement) in self.problem.solutions.iter().zip(judgements) {
            let (file, result) = (solution.file.display().to_string(), result_of(&solution.source, judgement));
            if matches!(judgement.result, Err(Fault::MissingTool(_) | Fault::Unusable(_))) {
                let message = format!("not run: {}", result.message);
                report.findings.push(Level::Unverified.finding(Topic::Solution, file, message));
                continue;
            }
            let findings = Vec::from_iter(check_expectations(solution, &result, judgement));
            let row = record(prepared, &file, &result, findings, !solution.may_get(Verdict::TimeLimit), report);
            report.solutions.push(row);
        }
    }
}

/// Adds a program's findings, and what it proves if it passes every test. Returns its row of the table.
fn record(
    prepared: &PreparedProblem,
    file: &str,
    result: &SubmissionResult,
    findings: Vec<Finding>,
    must_be_fast: bool,
    report: &mut ProblemReport,
) -> SolutionReport {
    let as_expected = !findings.iter().any(Finding::is_failure);
    report.findings.extend(findings);
    let slowest = result.tests.iter().max_by(|a, b| a.time_ms.total_cmp(&b.time_ms));
    let passes = |test: &TestResult| matches!(test.verdict, Verdict::Accepted | Verdict::Partial);
    if let Some(slowest) = slowest.filter(|_| as_expected && result.tests.iter().all(passes)) {
        report.confirmed_answers = result.tests.len();
        if must_be_fast && !matches!(prepared.problem.rules.kind, Kind::OutputOnly) {
            check_time(prepared, file, result, slowest, report);
        }
    }
    SolutionReport {
        file: file.to_owned(),
        reference: false,
        verdict: result.verdict,
        score: result.score,
        time_ms: slowest.map_or(0.0, |test| test.time_ms),
        as_expected,
        groups: group_results(prepared, result),
    }
}

/// The first way in which a solution does not do what its author says. The others mostly follow from it.
fn check_expectations(solution: &Solution, result: &SubmissionResult, judgement: &Judgement) -> Option<Finding> {
    let finding = |level: Level, message: &str| level.finding(Topic::Solution, &solution.file, message);
    match result.verdict {
        Verdict::JudgeError => {
            let test = result.tests.iter().find(|test| test.verdict == Verdict::JudgeError);
            let place = test.map(|test| format!(" on {}", test.name)).unwrap_or_default();
            Some(finding(Level::Error, &format!("JE{place}\n{}", result.message)))
        }
        Verdict::CompileError => {
            let allows = |it: &Expectation| matches!(it, Expectation::Verdict(list) if list.contains(&result.verdict));
            let level = if solution.expectations.is_empty() { Level::Warning } else { Level::Failure };
            let message = format!("it does not build:\n{}", result.message);
            (!solution.expectations.iter().any(allows)).then(|| finding(level, &message))
        }
        _ => {
            let (message, test) = solution.expectations.iter().find_map(|expectation| unmet(expectation, result))?;
            let outcome = test.and_then(|test| judgement.outcomes()[result.tests.element_offset(test)?].as_ref());
            let Some(outcome) = outcome else { return Some(finding(Level::Failure, &message)) };
            let evidence = outcome.evidence.clone().unwrap_or_default();
            let message = format!("{message}\n{}\n{}", outcome.full_message(), evidence.stderr);
            Some(finding(Level::Failure, message.trim_end()).with_outputs(evidence.outputs))
        }
    }
}

/// Sets a right solution's slowest test against the limit.
fn check_time(
    prepared: &PreparedProblem,
    file: &str,
    result: &SubmissionResult,
    slowest: &TestResult,
    report: &mut ProblemReport,
) {
    let limit_ms = result.time_limit_ms.unwrap_or(prepared.record.time_limit_ms);
    let share = slowest.time_ms / limit_ms;
    let suggested = (share * prepared.record.time_limit_ms * MARGIN / STEP_MS).ceil().max(1.0) * STEP_MS;
    report.suggested_time_limit_ms = Some(report.suggested_time_limit_ms.unwrap_or_default().max(suggested));
    if share > CLOSE_TO_LIMIT {
        let show = |ms: f64| show_time(Duration::from_secs_f64(round(ms, 0) / 1e3));
        let (taken, limit) = (show(slowest.time_ms), show(limit_ms));
        let message = format!("it is right, but close to the limit: {taken} of {limit} on {}", slowest.name);
        report.findings.push(Level::Warning.finding(Topic::Time, file, message));
    }
}

fn group_results(prepared: &PreparedProblem, result: &SubmissionResult) -> Vec<GroupResult> {
    let groups = prepared.record.groups.iter().enumerate().filter(|_| !result.tests.is_empty());
    let results = groups.map(|(index, group)| {
        let mut verdicts = group.tests.iter().map(|&test| result.tests[test].verdict);
        GroupResult {
            name: group.name.clone(),
            verdict: verdicts.find(|verdict| verdict.is_failure()).unwrap_or(Verdict::Accepted),
            score: result.groups.get(index).map(|group| group.score),
        }
    });
    results.collect()
}
