//! Are the problems, their tests and their answers sound? It writes to nothing but the cache.
//!
//! All problems go through each stage together, so that no core waits for one of them: first the builds and the
//! inputs, then one batch of every solution, then the conclusions.

mod checker;
mod comparison;
mod expectations;
mod inputs;
mod problem_check;
mod programs;
mod reference;
mod report;
mod solutions;
mod statement;

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use self::problem_check::ProblemCheck;
pub use self::report::{CheckReport, Finding, GroupRule, Level, ProblemReport, ProblemStatus, SolutionReport, Topic};
use crate::engine::Judgement;
use crate::judge::{Judge, PreparedProblem, Selection, TestFileFaults};
use crate::problem::Problem;
use crate::results::GroupRecord;

/// Takes each problem by the name that it was asked for, as it loaded or failed to.
pub fn check(
    judge: &Judge,
    problems: &[(String, Result<Problem>)],
    selection: &Selection,
) -> Result<Vec<ProblemReport>> {
    let selection = Selection { skip_nothing: true, ..selection.clone() };
    let mut reports: Vec<_> = problems.iter().map(|_| ProblemReport::default()).collect();
    let mut checks = Vec::new();
    for ((name, loaded), report) in problems.iter().zip(&mut reports) {
        match loaded {
            Ok(problem) => {
                (report.id, report.tests) = (problem.id.clone(), problem.tests.len());
                checks.push((ProblemCheck { judge, problem }, report));
            }
            Err(error) => {
                report.id.clone_from(name);
                report.findings.push(Level::Error.finding(
                    Topic::Problem,
                    name,
                    format!("it does not load\n{error:#}"),
                ));
            }
        }
    }

    let usable = build_and_validate(judge, &mut checks)?;
    // A machine that cannot judge says so, instead of blaming every test.
    if checks.iter().any(|(_, report)| report.has_failure()) {
        judge.in_slot(|| judge.runner.isolation())??;
    }

    let (mut judged, mut jobs) = (Vec::new(), Vec::new());
    for ((_, report), problem) in checks.into_iter().zip(usable) {
        if let Some(prepared) = problem.and_then(|problem| prepare(judge, problem, &selection, report)) {
            let first = jobs.len();
            jobs.extend(ProblemCheck { judge, problem: &prepared.problem }.jobs(&prepared, &selection));
            judged.push((prepared, first..jobs.len(), report));
        }
    }
    let judgements = judge.execute(jobs)?;
    judge.in_parallel(|| {
        judged
            .into_par_iter()
            .for_each(|(prepared, jobs, report)| conclude(judge, &prepared, &judgements[jobs], report));
    });
    reports.iter_mut().for_each(ProblemReport::finish);
    Ok(reports)
}

/// Builds every program and validates every input. Returns each problem that can still be judged.
fn build_and_validate(
    judge: &Judge,
    checks: &mut [(ProblemCheck, &mut ProblemReport)],
) -> Result<Vec<Option<Problem>>> {
    // Planning a build takes a slot too, since it may start Cargo or ask a compiler for its version.
    let mut builds = judge.map(&*checks, |(check, _)| check.jury_builds())?;
    if judge.is_local() {
        builds.extend(judge.map(&*checks, |(check, _)| check.solution_builds())?);
    }
    let _stage = judge.stage("building and validating", checks.iter().map(|(_, report)| report.tests).sum());
    judge.while_building(builds.concat(), || {
        judge.in_parallel(|| checks.par_iter_mut().map(|(check, report)| check.check_inputs(report)).collect())
    })
}

fn prepare(
    judge: &Judge,
    problem: Problem,
    selection: &Selection,
    report: &mut ProblemReport,
) -> Option<PreparedProblem> {
    let origin = problem.origin.clone();
    match judge.prepare(problem, selection) {
        Ok(mut prepared) => {
            // Unit tests that skip themselves have been withdrawn.
            report.tests = report.tests.min(prepared.problem.tests.len() + prepared.left_out.len());
            // The jury's solutions are held to the limit as far as it is known.
            if let Some(untimed) = prepared.problem.untimed.take() {
                let message = format!("the derived time limit may be too short: {untimed}");
                report.findings.push(Level::Unverified.finding(Topic::Time, origin, message));
            }
            Some(prepared)
        }
        Err(error) => {
            match error.downcast_ref() {
                Some(TestFileFaults { path, faults }) => report.findings.extend(faults.iter().map(|fault| Finding {
                    line: fault.line,
                    ..Level::Failure.finding(Topic::Answer, path, &fault.message)
                })),
                None => report.findings.push(Level::Error.finding(Topic::Problem, origin, format!("{error:#}"))),
            }
            None
        }
    }
}

/// Completes a problem's report, given a judgement for each of its [jobs](ProblemCheck::jobs).
fn conclude(judge: &Judge, prepared: &PreparedProblem, judgements: &[Arc<Judgement>], report: &mut ProblemReport) {
    let (check, origin) = (ProblemCheck { judge, problem: &prepared.problem }, &prepared.problem.origin);
    for GroupRecord { name, points, scoring, requires, tests } in prepared.record.groups.clone() {
        report.groups.push(GroupRule { name, points, scoring, requires, tests: tests.len() });
    }
    report.summary.clone_from(&prepared.record.summary);
    report.time_limit_ms = Some(prepared.record.time_limit_ms);
    check.check_solutions(prepared, judgements, report);

    let is_solved = report.confirmed_answers == report.tests;
    let task = &prepared.task;
    for findings in [check.check_checker(task, is_solved), check.check_examples(task), check.check_endings(task)] {
        match findings {
            Ok(findings) => report.findings.extend(findings),
            Err(error) => report.findings.push(Level::Error.finding(Topic::Problem, origin, format!("{error:#}"))),
        }
    }
    if !is_solved && !report.has_failure() {
        let message = "nothing confirms the answers: there is no `reference`, and no solution passes every test";
        report.findings.push(Level::Unverified.finding(Topic::Answer, origin, message));
    }
}
