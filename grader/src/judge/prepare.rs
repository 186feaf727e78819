//! Gets a problem ready to be judged: every input made, every answer written, every limit known.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::record::record;
use super::selection::{add_fresh, limit_memory, limit_time, select};
use super::{Judge, Selection};
use crate::engine::{Task, TaskContext};
use crate::problem::{Problem, Test, TimeRule};
use crate::results::{ProblemRecord, Verdict};
use crate::units::TimeLimit;

/// What the solutions that a time limit is derived from may take.
pub const TRIAL_TIME: Duration = Duration::from_secs(30);

pub struct PreparedProblem {
    /// With the selection applied, so that its tests are the task's cases.
    pub problem: Problem,
    pub task: Arc<TaskContext>,
    pub record: ProblemRecord,
    /// The tests that the selection left out.
    pub left_out: Vec<Test>,
}

impl Judge {
    pub fn prepare(&self, mut problem: Problem, selection: &Selection) -> Result<PreparedProblem> {
        let origin = problem.origin.display().to_string();
        let derivation = problem.derived_time.filter(|_| !matches!(selection.time_limit, Some(TimeLimit::Fixed(_))));
        limit_memory(&mut problem, selection);
        problem.untimed.take_if(|_| derivation.is_none());
        let derived = match derivation {
            Some(rule) => self.derive_time_limit(&mut problem, rule).with_context(|| origin.clone())?,
            None => None,
        };
        if let Some(derived) = derived {
            (problem.rules.limits.time, problem.defaults.time) = (derived, false);
        }
        limit_time(&mut problem, selection);
        problem.derived_time = derivation.filter(|_| derived.is_some());

        self.confirm_exercise(&mut problem).with_context(|| origin.clone())?;
        let left_out = select(&mut problem, selection).with_context(|| origin.clone())?;
        add_fresh(&mut problem, selection).with_context(|| origin.clone())?;
        let task = self.task(&problem, !selection.skip_nothing).with_context(|| origin.clone())?;
        let record = record(&problem, &task, selection, &self.runner.languages);
        Ok(PreparedProblem { problem, left_out, task: Arc::new(TaskContext::new(task)), record })
    }

    pub(super) fn task(&self, problem: &Problem, skip: bool) -> Result<Task> {
        ensure!(!problem.tests.is_empty(), "it has no tests; add NAME.in and NAME.ans files, or a recipe");
        let stage = self.stage("preparing tests", problem.tests.len());
        let case = |test: &Test| {
            let case = || self.jury.case(problem, test);
            // Only reading a stored test starts no program.
            let is_stored = test.inline.is_some() || test.input.is_some() && test.answer.is_some();
            let case = if is_stored { case() } else { self.in_slot(case)? };
            stage.step();
            case.with_context(|| format!("test {}", test.name))
        };
        let cases = self.in_parallel(|| problem.tests.par_iter().map(case).collect::<Result<_>>())?;
        Ok(Task { rules: self.jury.portable(&problem.rules)?, cases, groups: problem.groups.clone(), skip })
    }

    /// It also notes in the problem a solution that cannot be timed.
    fn derive_time_limit(&self, problem: &mut Problem, rule: TimeRule) -> Result<Option<Duration>> {
        let mut task = self.task(problem, false)?;
        task.rules.limits.time = TRIAL_TIME;
        let task = Arc::new(TaskContext::new(task));
        let (mut solutions, mut jobs) = (Vec::new(), Vec::new());
        for solution in &problem.solutions {
            let task = match solution.timed_tests.as_slice() {
                _ if solution.sets_time_limit => task.clone(),
                [] => continue,
                tests => Arc::new(TaskContext::new(Task { groups: Vec::new(), ..task.part(tests) })),
            };
            solutions.push(solution);
            jobs.push(self.job(problem, &solution.source, task));
        }

        let (mut slowest, mut untimed) = (None, None);
        for (solution, judgement) in solutions.into_iter().zip(self.clone().without_cluster().execute(jobs)?) {
            let mut doubt = |verdict: Verdict, message: &str| {
                if !solution.may_get(verdict) {
                    let cause = message.lines().next().unwrap_or(verdict.meaning());
                    untimed = Some(format!("{} gets {verdict} here: {cause}", solution.file.display()));
                }
            };
            if let Err(fault) = &judgement.result {
                let (verdict, message) = fault.verdict();
                doubt(verdict, &message);
            }
            for outcome in judgement.outcomes().iter().flatten() {
                doubt(outcome.verdict, &outcome.message);
                if !matches!(outcome.verdict, Verdict::TimeLimit | Verdict::JudgeError) {
                    slowest = slowest.max(Some(outcome.cpu));
                }
            }
        }
        problem.untimed = problem.untimed.take().or(untimed);
        let steps = |slowest: Duration| slowest.mul_f64(rule.factor).div_duration_f64(rule.step).ceil().max(1.0);
        Ok(slowest.map(|slowest| rule.step.mul_f64(steps(slowest))))
    }
}

/// The message of a run that passed a time limit which may be too short.
pub fn unknown_limit(untimed: &str) -> String {
    format!(
        "it is over the derived time limit, but the true one may be longer, since a jury solution cannot be timed \
         ({untimed}); give --time-limit, or a `time_limit` in a problem.toml in the package"
    )
}
