//! Are the problems, their tests and their answers sound? It writes to nothing but the cache.
//!
//! All problems go through each stage together, so that no core waits for one of them: first the builds and the
//! inputs, then one batch of every solution, then the conclusions.

mod checker;
mod expectations;
mod inputs;
mod problem_check;
mod programs;
mod report;
mod runs;
mod statement;

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use self::inputs::Groundwork;
use self::problem_check::ProblemCheck;
pub use self::report::{CheckReport, Finding, GroupRule, Level, ProblemReport, ProblemStatus, SolutionReport, Topic};
use crate::engine::Judgement;
use crate::judge::{Judge, PreparedProblem, Selection};
use crate::problem::Problem;
use crate::results::GroupRecord;

/// Takes each problem by the name that it was asked for, as it loaded or failed to.
pub fn check(
    judge: &Judge,
    problems: &[(String, Result<Problem>)],
    selection: &Selection,
) -> Result<Vec<ProblemReport>> {
    let subjects: Vec<_> =
        problems.iter().flat_map(|(_, loaded)| loaded).map(|problem| ProblemCheck { judge, problem }).collect();
    let selection = Selection { skip_nothing: true, ..selection.clone() };
    let groundwork = lay_groundwork(judge, &subjects)?;
    // A machine that cannot judge says so, instead of blaming every test.
    if groundwork.iter().flat_map(|groundwork| &groundwork.findings).any(|finding| finding.level.fails(false)) {
        judge.runner.isolation()?;
    }
    let mut states: Vec<(ProblemReport, Option<PreparedProblem>)> = subjects
        .iter()
        .zip(groundwork)
        .map(|(subject, groundwork)| prepare(*subject, groundwork, &selection))
        .collect();

    let jobs_of =
        |prepared: &PreparedProblem| ProblemCheck { judge, problem: &prepared.problem }.jobs(prepared, &selection);
    let jobs: Vec<Vec<_>> =
        states.iter().map(|(_, prepared)| prepared.as_ref().map(jobs_of).unwrap_or_default()).collect();
    let counts: Vec<usize> = jobs.iter().map(Vec::len).collect();
    let mut judgements = judge.execute(jobs.into_iter().flatten().collect())?.into_iter();
    let judgements: Vec<Vec<_>> = counts.into_iter().map(|count| judgements.by_ref().take(count).collect()).collect();
    judge.in_parallel(|| {
        states.par_iter_mut().zip(judgements).for_each(|((checked, prepared), judgements)| {
            if let Some(prepared) = prepared {
                conclude(judge, prepared, judgements, checked);
            }
        });
    });

    let mut checked = states.into_iter().map(|(checked, _)| checked.concluded());
    let in_order = problems.iter().filter_map(|(name, loaded)| match loaded {
        Ok(_) => checked.next(),
        Err(error) => {
            let findings = vec![Level::Error.of(Topic::Problem, name, format!("it does not load\n{error:#}"))];
            Some(ProblemReport { id: name.clone(), findings, ..ProblemReport::default() }.concluded())
        }
    });
    Ok(in_order.collect())
}

/// Builds every program and inspects every input. Solutions are built only if they will be judged here.
fn lay_groundwork(judge: &Judge, subjects: &[ProblemCheck]) -> Result<Vec<Groundwork>> {
    let builds: Vec<_> = judge.in_parallel(|| {
        let solutions =
            subjects.par_iter().filter(|_| judge.is_local()).flat_map_iter(|subject| subject.solution_builds());
        subjects.par_iter().flat_map_iter(|subject| subject.jury_builds()).chain(solutions).collect()
    });
    let _stage =
        judge.stage("building and validating", subjects.iter().map(|subject| subject.problem.tests.len()).sum());
    judge.while_building(builds, || {
        judge.in_parallel(|| subjects.par_iter().map(|subject| subject.groundwork()).collect())
    })
}

/// What is known of a problem so far, and the problem itself if its solutions can be judged.
fn prepare(
    subject: ProblemCheck,
    groundwork: Groundwork,
    selection: &Selection,
) -> (ProblemReport, Option<PreparedProblem>) {
    let Groundwork { findings, valid_inputs, ready } = groundwork;
    let Problem { id, tests, origin, .. } = subject.problem;
    let mut checked =
        ProblemReport { id: id.clone(), tests: tests.len(), valid_inputs, findings, ..ProblemReport::default() };
    match ready.map(|problem| subject.judge.prepare(problem, selection)) {
        None => (checked, None),
        Some(Err(error)) => {
            checked.findings.push(Level::Error.of(Topic::Problem, origin, format!("{error:#}")));
            (checked, None)
        }
        Some(Ok(mut prepared)) => {
            // The jury's solutions are held to the limit as far as it is known.
            if let Some(untimed) = prepared.problem.untimed.take() {
                let message = format!("the derived time limit may be too short: {untimed}");
                checked.findings.push(Level::Unverified.of(Topic::Time, origin, message));
            }
            (checked, Some(prepared))
        }
    }
}

fn conclude(judge: &Judge, prepared: &PreparedProblem, judgements: Vec<Arc<Judgement>>, checked: &mut ProblemReport) {
    let (subject, origin) = (ProblemCheck { judge, problem: &prepared.problem }, &prepared.problem.origin);
    let rule = |group: &GroupRecord| {
        let GroupRecord { name, points, scoring, requires, tests } = group.clone();
        GroupRule { name, points, scoring, requires, tests: tests.len() }
    };
    checked.groups = prepared.record.groups.iter().map(rule).collect();
    checked.summary.clone_from(&prepared.record.summary);
    checked.time_limit_ms = Some(prepared.record.time_limit_ms);
    for (candidate, judgement) in subject.candidates().zip(judgements) {
        subject.assess(prepared, candidate, &judgement, checked);
    }

    let is_solved = checked.confirmed_answers == checked.tests;
    for findings in [subject.try_checker(&prepared.task, is_solved), subject.compare_examples(&prepared.task)] {
        let unable = |error| vec![Level::Error.of(Topic::Problem, origin, format!("{error:#}"))];
        checked.findings.extend(findings.unwrap_or_else(unable));
    }
    if !is_solved && checked.findings.iter().all(|finding| finding.level > Level::Failure) {
        let message = "nothing confirms the answers: there is no `reference`, and no solution passes every test";
        checked.findings.push(Level::Unverified.of(Topic::Answer, origin, message));
    }
}
