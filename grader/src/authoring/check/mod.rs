//! Are the problems, their tests and their answers sound? It writes to nothing but the cache.
//!
//! All problems go through each stage together, so that no core waits for one of them: first the builds and the
//! inputs, then one batch of every solution, then the conclusions.

mod checker;
mod checkup;
mod expectations;
mod inputs;
mod programs;
mod runs;
mod statement;
mod subject;

use std::collections::HashSet;

use anyhow::Result;
use rayon::prelude::*;

pub use self::checkup::{Checked, Checkup, Finding, GroupRule, Level, Status, Topic, Tried};
use self::inputs::Groundwork;
use self::subject::Subject;
use crate::judge::{Event, Exam, Judge, Judged, Pool, Selection};
use crate::problem::Problem;
use crate::results::{GroupRecord, Verdict};

/// Takes each problem by the name that it was asked for, as it loaded or failed to.
pub fn check(
    judge: &Judge,
    pool: &dyn Pool,
    problems: &[(String, Result<Problem>)],
    selection: &Selection,
) -> Result<Vec<Checked>> {
    let subjects: Vec<_> =
        problems.iter().flat_map(|(_, loaded)| loaded).map(|problem| Subject { judge, problem }).collect();
    let selection = Selection { skip_nothing: true, ..selection.clone() };
    let groundwork = lay_groundwork(judge, &subjects, std::ptr::addr_eq(pool, judge));
    // A machine that cannot judge says so, instead of blaming every test.
    if groundwork.iter().flat_map(|groundwork| &groundwork.findings).any(|finding| finding.level.fails(false)) {
        judge.runner.walls()?;
    }
    let prepare = |(subject, groundwork): (&Subject, Groundwork)| {
        let Groundwork { findings, valid_inputs, ready } = groundwork;
        let Problem { id, tests, origin, .. } = subject.problem;
        let mut checked = Checked { id: id.clone(), tests: tests.len(), valid_inputs, findings, ..Checked::default() };
        let mut exam = ready.map(|problem| judge.prepare(problem, &selection)).and_then(|exam| {
            exam.map_err(|error| checked.findings.push(Level::Error.of(Topic::Problem, origin, format!("{error:#}"))))
                .ok()
        });
        // The jury's solutions are held to the limit as far as it is known.
        if let Some(untimed) = exam.as_mut().and_then(|exam| exam.problem.untimed.take()) {
            let message = format!("the derived time limit may be too short: {untimed}");
            checked.findings.push(Level::Unverified.of(Topic::Time, origin, message));
        }
        (checked, exam)
    };
    let prepared: Vec<_> = subjects.iter().zip(groundwork).map(prepare).collect();

    let (mut jobs, mut faults) = (Vec::new(), Vec::new());
    for exam in prepared.iter().flat_map(|(_, exam)| exam) {
        let planned = Subject { judge, problem: &exam.problem }.jobs(exam, &selection);
        faults.extend(planned.into_iter().map(|job| job.map(|job| jobs.push(job)).err()));
    }
    let mut executed = pool.execute(&jobs)?.into_iter();
    let mut judged = faults.into_iter().filter_map(|fault| match fault {
        Some(fault) => Some(Judged::rejected(Verdict::JudgeError, format!("{fault:#}"))),
        None => executed.next(),
    });
    let with_runs = |(checked, exam): (Checked, Option<Exam>)| {
        let candidates = exam.as_ref().map_or(0, |exam| Subject { judge, problem: &exam.problem }.candidates().count());
        (checked, exam, judged.by_ref().take(candidates).collect::<Vec<_>>())
    };
    let with_runs: Vec<_> = prepared.into_iter().map(with_runs).collect();
    let finish = |(mut checked, exam, judged): (Checked, Option<Exam>, Vec<Judged>)| {
        exam.inspect(|exam| conclude(judge, exam, judged, &mut checked));
        checked.concluded()
    };
    let mut checked = judge.threads.install(|| with_runs.into_par_iter().map(finish).collect::<Vec<_>>()).into_iter();

    let in_order = problems.iter().filter_map(|(name, loaded)| match loaded {
        Ok(_) => checked.next(),
        Err(error) => {
            let findings = vec![Level::Error.of(Topic::Problem, name, format!("it does not load\n{error:#}"))];
            Some(Checked { id: name.clone(), findings, ..Checked::default() }.concluded())
        }
    });
    Ok(in_order.collect())
}

/// Builds every program and inspects every input. Solutions are built only if they will be judged here.
fn lay_groundwork(judge: &Judge, subjects: &[Subject], judged_here: bool) -> Vec<Groundwork> {
    let runner = &judge.runner;
    let mut builds: Vec<_> = judge.threads.install(|| {
        let solutions = subjects.par_iter().filter(|_| judged_here).flat_map_iter(|subject| subject.solution_builds());
        subjects.par_iter().flat_map_iter(|subject| subject.jury_builds()).chain(solutions).collect()
    });
    let mut seen = HashSet::new();
    builds.retain(|build| seen.insert(build.key) && runner.needs_compiler(build));
    let kits = runner.worth_preparing(builds.iter().map(|build| &**build));
    // Those that gain from the preparation go last, to give it time.
    builds.sort_by_cached_key(|build| !kits.is_empty() && build.gains_from_preparation());

    let tests: usize = subjects.iter().map(|subject| subject.problem.tests.len()).sum();
    judge.emit(Event::Stage("building and validating", builds.len() + tests));
    let mut groundwork: Vec<Groundwork> = subjects.iter().map(|_| Groundwork::default()).collect();
    judge.threads.in_place_scope(|scope| {
        kits.iter().for_each(|kit| scope.spawn(|_| runner.prepare(kit)));
        for build in &builds {
            scope.spawn(|_| {
                // A fault shows when the program is asked for again.
                let _ = runner.build(build);
                judge.emit(Event::Steps(1));
            });
        }
        for (subject, groundwork) in subjects.iter().zip(&mut groundwork) {
            scope.spawn(|_| *groundwork = subject.groundwork());
        }
    });
    judge.emit(Event::Done);
    groundwork
}

fn conclude(judge: &Judge, exam: &Exam, judged: Vec<Judged>, checked: &mut Checked) {
    let (subject, origin) = (Subject { judge, problem: &exam.problem }, &exam.problem.origin);
    let rule = |group: &GroupRecord| {
        let GroupRecord { name, points, scoring, requires, tests } = group.clone();
        GroupRule { name, points, scoring, requires, tests: tests.len() }
    };
    checked.groups = exam.record.groups.iter().map(rule).collect();
    checked.summary.clone_from(&exam.record.summary);
    checked.time_limit_ms = Some(exam.record.time_limit_ms);
    for (candidate, judged) in subject.candidates().zip(judged) {
        subject.assess(exam, candidate, judged, checked);
    }

    let is_solved = checked.confirmed_answers == checked.tests;
    for findings in [subject.try_checker(&exam.task, is_solved), subject.compare_examples(&exam.task)] {
        let unable = |error| vec![Level::Error.of(Topic::Problem, origin, format!("{error:#}"))];
        checked.findings.extend(findings.unwrap_or_else(unable));
    }
    if !is_solved && checked.findings.iter().all(|finding| finding.level > Level::Failure) {
        let message = "nothing confirms the answers: there is no `reference`, and no solution passes every test";
        checked.findings.push(Level::Unverified.of(Topic::Answer, origin, message));
    }
}
