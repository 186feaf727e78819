//! Gets a problem ready to be judged: every input made, every answer written, every limit known.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::record::record;
use super::selection::{add_fresh, select};
use super::standing::Places;
use super::{Case, Event, Job, Judge, Pool, Selection, Task, TimeLimit};
use crate::content::Blob;
use crate::problem::{Code, Problem, Test, TimeRule};
use crate::results::{ProblemRecord, Verdict};
use crate::sandbox;
use crate::units::Size;

/// What the solutions that a time limit is derived from may take.
pub const TRIAL_TIME: Duration = Duration::from_secs(30);

pub struct Exam {
    /// With the selection applied, so that its tests are the task's cases.
    pub problem: Problem,
    pub task: Arc<Task>,
    pub record: ProblemRecord,
    /// The tests that the selection left out.
    pub left_out: Vec<Test>,
    pub(super) places: Places,
}

impl Judge {
    pub fn prepare(&self, mut problem: Problem, selection: &Selection) -> Result<Exam> {
        let origin = problem.origin.display().to_string();
        let derivation = problem.derived_time.filter(|_| !matches!(selection.time_limit, Some(TimeLimit::Fixed(_))));
        if let Some(memory) = selection.memory_limit {
            (problem.rules.limits.memory, problem.defaults.memory) = (memory, false);
        }
        problem.untimed.take_if(|_| derivation.is_none());
        let derived = match derivation {
            Some(rule) => self.derive_time_limit(&mut problem, rule).with_context(|| origin.clone())?,
            None => None,
        };
        let own = derived.unwrap_or(problem.rules.limits.time);
        problem.rules.limits.time = match selection.time_limit {
            Some(TimeLimit::Fixed(time)) => time,
            Some(TimeLimit::Scaled(factor)) => own.mul_f64(factor),
            None => own,
        };
        problem.defaults.time &= derived.is_none() && selection.time_limit.is_none();
        problem.derived_time = derivation.filter(|_| derived.is_some());

        let left_out = select(&mut problem, selection).with_context(|| origin.clone())?;
        add_fresh(&mut problem, selection).with_context(|| origin.clone())?;
        let task = self.task(&problem, !selection.skip_nothing).with_context(|| origin.clone())?;
        if let Some(ceiling) = sandbox::host_limits().stack.filter(|ceiling| *ceiling < task.rules.limits.memory.0) {
            self.warn(format!(
                "the stack cannot grow past {} here (`ulimit -Hs`), so deep recursion may fail",
                Size(ceiling)
            ));
        }
        let record = record(&problem, &task, selection, &self.runner.languages);
        Ok(Exam { problem, left_out, places: Places::of(&task), task: Arc::new(task), record })
    }

    /// A test's input: the stored one, or else its recipe's, validated.
    pub fn input(&self, problem: &Problem, test: &Test) -> Result<Blob> {
        if let Some(path) = &test.input {
            return self.cache().read(path);
        }
        let input = self.generate(test.recipe.as_ref().context("it has no input")?)?;
        match self.validate(problem, test, &input)? {
            Some(complaint) => bail!("the generator made an invalid input: {complaint}"),
            None => Ok(input),
        }
    }

    pub fn case(&self, problem: &Problem, test: &Test) -> Result<Case> {
        let input = self.input(problem, test)?;
        let answer = match &test.answer {
            Some(path) => self.cache().read(path)?,
            None => self.answer(problem, &input, &test.setup)?,
        };
        Ok(Case { input, answer, setup: test.setup.clone() })
    }

    fn task(&self, problem: &Problem, skip: bool) -> Result<Task> {
        ensure!(!problem.tests.is_empty(), "it has no tests; add NAME.in and NAME.ans files, or a recipe");
        self.emit(Event::Stage("preparing tests", problem.tests.len()));
        let case = |test: &Test| {
            let case = self.case(problem, test).with_context(|| format!("test {}", test.name));
            self.emit(Event::Steps(1));
            case
        };
        let cases = self.threads.install(|| problem.tests.par_iter().map(case).collect::<Result<_>>());
        self.emit(Event::Done);

        let mut rules = problem.rules.clone();
        for checker in rules.jury_mut() {
            checker.program.code = Code::Source(self.source_of(&checker.program)?);
        }
        Ok(Task { rules, cases: cases?, groups: problem.groups.clone(), skip })
    }

    /// It also notes in the problem a solution that cannot be timed.
    fn derive_time_limit(&self, problem: &mut Problem, rule: TimeRule) -> Result<Option<Duration>> {
        let mut task = self.task(problem, false)?;
        task.rules.limits.time = TRIAL_TIME;
        let task = Arc::new(task);
        let (mut solutions, mut jobs, mut untimed) = (Vec::new(), Vec::new(), None);
        for solution in &problem.solutions {
            let task = match solution.timed_tests.as_slice() {
                _ if solution.sets_time_limit => task.clone(),
                [] => continue,
                tests => {
                    let cases = tests.iter().map(|&test| task.cases[test].clone()).collect();
                    Arc::new(Task { rules: task.rules.clone(), cases, groups: Vec::new(), skip: false })
                }
            };
            match self.dress(problem, &solution.source) {
                Ok(source) => {
                    solutions.push(solution);
                    jobs.push(Job { source, task });
                }
                Err(error) => untimed = Some(format!("{}: {error:#}", solution.file.display())),
            }
        }

        let mut slowest = None;
        for (solution, judged) in solutions.into_iter().zip(self.execute(&jobs)?) {
            let mut doubt = |verdict: Verdict, message: &str| {
                if !solution.may_get(verdict) {
                    let cause = message.lines().next().unwrap_or(verdict.meaning());
                    untimed = Some(format!("{} gets {verdict} here: {cause}", solution.file.display()));
                }
            };
            if let Some((verdict, message)) = &judged.rejection {
                doubt(*verdict, message);
            }
            for outcome in judged.outcomes.iter().flatten() {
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
