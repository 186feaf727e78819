//! A run on the samples or on a student's own input. It is no submission, and is never stored.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::judging::grade;
use super::progress::follow;
use super::{LaneName, Progress, Task};
use crate::content::{Blob, Source};
use crate::engine::Priority;
use crate::explain::{JudgedSubmission, Pictures, diagnose, locate_crash, pictures};
use crate::judge::{InputRun, Judge, PreparedProblem, Selection};
use crate::results::{Counterexample, ProblemRecord, SubmissionResult, Verdict};
use crate::sandbox::Cancellation;
use crate::site::Site;
use crate::site::access::{Access, Help};
use crate::site::catalog::Catalog;
use crate::site::intake::Target;

const KEPT_FOR: Duration = Duration::from_secs(30 * 60);

pub struct Trial {
    pub account: Arc<str>,
    pub problem: String,
    pub assignment: Option<String>,
    pub source: Source,
    pub progress: Arc<Mutex<Progress>>,
    /// It is set when the run ends, and again when the run has been explained.
    pub result: Mutex<Option<Arc<TrialResult>>>,
    may_explain: bool,
    cancellation: Cancellation,
    began: Instant,
}

pub enum TrialResult {
    Samples {
        result: Box<SubmissionResult>,
        problem: Box<ProblemRecord>,
        pictures: Pictures,
        is_final: bool,
    },
    Input {
        run: InputRun,
        is_final: bool,
    },
    /// The reason is for the coach.
    Failed(String),
}

impl Trial {
    pub(super) fn has_expired(&self) -> bool {
        self.began.elapsed() > KEPT_FOR && self.result.lock().is_some()
    }
}

impl Site {
    /// It ends the account's earlier trial, and goes before that account's waiting submissions.
    pub(in crate::site) fn start_trial(
        self: &Arc<Self>,
        access: &Access,
        target: &Target,
        source: Source,
        input: Option<Blob>,
    ) -> Result<()> {
        let trial = Arc::new(Trial {
            account: access.account().into(),
            problem: target.problem.id().to_owned(),
            assignment: target.assignment_id().map(str::to_owned),
            source: source.with_encoding(target.assignment.and_then(|assignment| assignment.settings.encoding)),
            progress: Arc::default(),
            result: Mutex::default(),
            may_explain: access.help(target.problem.id(), target.assignment_id()) == Help::Explanations,
            cancellation: Cancellation::new()?,
            began: Instant::now(),
        });
        let earlier = self.queue.trials.lock().insert(trial.account.clone(), trial.clone());
        earlier.iter().for_each(|earlier| self.backend.engine.cancel(&earlier.cancellation));
        self.change_lane(LaneName::Verdicts, |lane| {
            let own = lane.of(&trial.account);
            own.retain(|task| !matches!(task, Task::Try(..)));
            own.push_front(Task::Try(trial.clone(), input));
        });
        Ok(())
    }

    pub(in crate::site) fn trial_of(&self, account: &str) -> Option<Arc<Trial>> {
        self.queue.trials.lock().get(account).cloned()
    }

    pub(super) fn run_trial(self: &Arc<Self>, trial: &Arc<Trial>, input: Option<Blob>) {
        let (catalog, account) = (self.catalog(), trial.account.clone());
        trial.progress.lock().has_started = true;
        let listener = follow(self.clone(), trial.progress.clone(), move |site| site.live.notify_only(&account));
        let judge = self.judge(&catalog, listener, trial.cancellation.clone());
        if let Err(error) = self.try_program(&catalog, &judge, trial, input) {
            self.show(trial, TrialResult::Failed(format!("{error:#}")));
        }
    }

    fn show(&self, trial: &Trial, result: TrialResult) {
        *trial.result.lock() = Some(Arc::new(result));
        self.live.notify_only(&trial.account);
    }

    fn try_program(
        self: &Arc<Self>,
        catalog: &Catalog,
        judge: &Judge,
        trial: &Arc<Trial>,
        input: Option<Blob>,
    ) -> Result<()> {
        let problem = catalog.problem(&trial.problem).context("the problem is gone")?;
        let selection = problem.settled(catalog.selection(trial.assignment.as_deref()));
        let (prepared, result) = if let Some(input) = input {
            let prepared = judge.prepare_input(&problem.problem, &selection, input)?;
            trial.progress.lock().tests = vec![None];
            self.live.notify_only(&trial.account);
            let run = judge.run_on_input(&prepared, &trial.source)?;
            let has_crashed = run.failure.as_ref().is_some_and(|(verdict, _)| *verdict == Verdict::RuntimeError);
            (prepared, TrialResult::Input { run, is_final: !has_crashed || !trial.may_explain })
        } else {
            let selection = Selection { samples_only: true, skip_nothing: true, ..selection };
            let prepared = problem.prepare(catalog, judge, &selection)?;
            let (result, problem) = (
                Box::new(grade(judge, &prepared, &trial.account, &trial.source)?.0),
                Box::new(prepared.record.clone()),
            );
            let is_final = !result.verdict.is_failure() || !trial.may_explain;
            (prepared, TrialResult::Samples { result, problem, pictures: Pictures::new(), is_final })
        };
        let is_final = result.is_final();
        self.show(trial, result);
        if !is_final {
            let task = Task::ExplainTrial(trial.clone(), Arc::new(prepared));
            self.change_lane(LaneName::Explanations, |lane| {
                let own = lane.of(&trial.account);
                own.retain(|task| !matches!(task, Task::ExplainTrial(..)));
                own.push_front(task);
            });
        }
        Ok(())
    }

    pub(super) fn explain_trial(&self, trial: &Trial, prepared: &PreparedProblem) {
        let Some(known) = trial.result.lock().clone().filter(|_| !trial.cancellation.is_cancelled()) else { return };
        let judge =
            self.judge(&self.catalog(), Arc::new(drop), trial.cancellation.clone()).with_priority(Priority::Low);
        let source = &trial.source;
        match &*known {
            TrialResult::Samples { result, problem, .. } => {
                let mut result = result.clone();
                let diagnosis =
                    judge.in_slot(|| diagnose(&judge, &JudgedSubmission { prepared, source, result: &result }));
                result.diagnosis = diagnosis.unwrap_or_default();
                let pictures = pictures(&judge, std::slice::from_ref(prepared), std::slice::from_ref(&*result))
                    .unwrap_or_default();
                self.show(trial, TrialResult::Samples { result, problem: problem.clone(), pictures, is_final: true });
            }
            TrialResult::Input { run, .. } => {
                let (mut run, input) = (run.clone(), prepared.task.cases[0].input.bytes().unwrap_or_default());
                if let Some((verdict, message)) = &mut run.failure {
                    let input = String::from_utf8_lossy(&input).into_owned();
                    let crash = Counterexample {
                        input,
                        verdict: *verdict,
                        message: message.clone(),
                        ..Counterexample::default()
                    };
                    *message = locate_crash(&judge, prepared, source, crash).message;
                }
                self.show(trial, TrialResult::Input { run, is_final: true });
            }
            TrialResult::Failed(_) => {}
        }
    }
}

impl TrialResult {
    /// Whether no explanation is still to come.
    pub fn is_final(&self) -> bool {
        !matches!(self, Self::Samples { is_final: false, .. } | Self::Input { is_final: false, .. })
    }
}
