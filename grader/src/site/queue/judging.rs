//! Judges one stored submission, and tries again while the fault is the machine's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use parking_lot::Mutex;

use super::progress::follow;
use super::{Progress, Task};
use crate::content::Source;
use crate::database::{NewJudgement, StoredSubmission};
use crate::engine::{Judgement, Priority};
use crate::explain::mistake_key;
use crate::fault::Fault;
use crate::judge::{Judge, PreparedProblem};
use crate::report::terminal;
use crate::results::{ProblemRecord, SubmissionResult, Verdict};
use crate::sandbox::Cancellation;
use crate::site::Site;
use crate::site::catalog::{Catalog, rules_key};

/// A submission during whose judging the server has stopped this often may be the cause, and becomes JE.
const MAX_INTERRUPTIONS: u32 = 10;
/// After so many failures of the machine, about a minute, the submission shows as JE. The tries go on.
const QUIET_FAILURES: u32 = 6;
/// After so many, about an hour, they stop until the workspace changes or the server starts again.
const MAX_FAILURES: u32 = 20;
const MAX_PAUSE: Duration = Duration::from_secs(5 * 60);
/// For a fault that stops all judging, such as a full disk or a cluster that is not there. It uses up no tries.
const OUTAGE_PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct JudgingTask {
    pub submission: i64,
    pub rejudge: Option<i64>,
    /// How often the machine has got in its way.
    pub failures: u32,
}

/// What one try came to.
struct Judged {
    result: SubmissionResult,
    problem: ProblemRecord,
    rules_key: i64,
    is_transient: bool,
    is_outage: bool,
}

impl Site {
    pub(super) fn judge_submission(self: &Arc<Self>, account: &Arc<str>, mut task: JudgingTask) {
        let Some(submission) = self.submissions.get(task.submission) else { return };
        let is_wanted = match task.rejudge {
            Some(rejudge) => self.database.is_being_rejudged(rejudge, submission.id).unwrap_or(true),
            None => submission.judgement.as_ref().is_none_or(|judgement| judgement.verdict == Verdict::JudgeError),
        };
        // A rejudge shows no progress, since the student's page still has the verdict that counts.
        let shown = self.queue.progress.lock().get(&submission.id).filter(|_| task.rejudge.is_none()).cloned();
        let retry = if is_wanted { self.try_to_judge(&submission, &mut task, shown.clone()) } else { None };
        match (retry, shown) {
            (Some((pause, trouble)), shown) => {
                if let Some(progress) = shown {
                    let earlier = std::mem::replace(
                        &mut *progress.lock(),
                        Progress { trouble: Some(trouble.clone()), ..Progress::default() },
                    );
                    if earlier.trouble.is_none() {
                        terminal::warning(&format!("submission {} will be tried again: {trouble}", submission.id));
                    }
                }
                self.delay(account, Task::Judge(task), pause);
            }
            (None, Some(_)) => _ = self.queue.progress.lock().remove(&submission.id),
            (None, None) => {}
        }
        self.live.notify(account);
    }

    /// Returns how long to wait before another try, and why one is needed.
    fn try_to_judge(
        self: &Arc<Self>,
        submission: &StoredSubmission,
        task: &mut JudgingTask,
        shown: Option<Arc<Mutex<Progress>>>,
    ) -> Option<(Duration, String)> {
        let (catalog, started) = (self.catalog(), Timestamp::now());
        let interruptions = self.database.begin_judging(submission.id).unwrap_or(0);
        let attempt = || {
            ensure!(
                interruptions < MAX_INTERRUPTIONS,
                "the server stopped {interruptions} times while it judged this; rejudge it"
            );
            let judge = match shown {
                Some(progress) => {
                    progress.lock().has_started = true;
                    let account = submission.account.clone();
                    let listener = follow(self.clone(), progress, move |site| site.live.notify(&account));
                    self.judge(&catalog, listener, Cancellation::new().map_err(Fault::from)?)
                }
                None => self.plain_judge(&catalog).map_err(Fault::from)?,
            };
            let (prepared, source) = self.open_submission(&catalog, &judge, submission)?;
            let judge = if task.rejudge.is_some() { judge.with_priority(Priority::Low) } else { judge };
            let (result, judgement) = grade(&judge, &prepared, &submission.account, &source)?;
            let is_outage = matches!(judgement.result, Err(Fault::Outage(_)));
            Ok(Judged {
                result,
                rules_key: rules_key(&prepared),
                problem: prepared.record,
                is_transient: judgement.is_transient(),
                is_outage,
            })
        };
        let judged = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| Err(anyhow!("the judge failed")));
        let judged = judged.unwrap_or_else(|error| Judged::failed(&catalog, submission, &error));
        if interruptions < MAX_INTERRUPTIONS {
            let _ = self.database.end_judging(submission.id);
        }

        let Judged { result, problem, rules_key, .. } = &judged;
        if judged.is_outage {
            return Some((OUTAGE_PAUSE, result.message.clone()));
        }
        task.failures += u32::from(judged.is_transient);
        if !judged.is_transient || task.failures >= QUIET_FAILURES {
            let mistake_key = mistake_key(result).map(|key| key.short() as i64);
            let new = NewJudgement {
                submission: submission.id,
                rejudge: task.rejudge,
                result,
                problem,
                started,
                rules_key: *rules_key,
                mistake_key,
            };
            if let Err(error) = self.submissions.add_judgement(&new) {
                task.failures = 0;
                return Some((OUTAGE_PAUSE, format!("{error:#}")));
            }
        }
        let pause = MAX_PAUSE.min(Duration::from_secs(1 << task.failures.min(10)));
        (judged.is_transient && task.failures < MAX_FAILURES).then(|| (pause, result.message.clone()))
    }

    /// A submission's problem, under the limits of its assignment, and its program.
    pub(super) fn open_submission(
        &self,
        catalog: &Catalog,
        judge: &Judge,
        submission: &StoredSubmission,
    ) -> Result<(PreparedProblem, Source)> {
        let (id, assignment) = (&submission.problem, submission.assignment.as_deref());
        let problem = catalog.problem(id).with_context(|| format!("the problem {id} is gone, or cannot be loaded"))?;
        let source = self.database.source(submission.id).map_err(Fault::from)?;
        let encoding = assignment.and_then(|id| catalog.assignment(id)?.settings.encoding);
        Ok((problem.prepare(catalog, judge, &catalog.selection(assignment))?, source.with_encoding(encoding)))
    }
}

pub(super) fn grade(
    judge: &Judge,
    prepared: &PreparedProblem,
    account: &str,
    source: &Source,
) -> Result<(SubmissionResult, Arc<Judgement>), Fault> {
    let judgement = judge.submit(vec![judge.job(&prepared.problem, source, prepared.task.clone())]).wait()?.remove(0);
    Ok((prepared.result(prepared.blank_result(account), source, &judgement), judgement))
}

impl Judged {
    fn failed(catalog: &Catalog, submission: &StoredSubmission, error: &anyhow::Error) -> Self {
        let unknown = || ProblemRecord { id: submission.problem.to_string(), ..ProblemRecord::default() };
        let problem = catalog.problem(&submission.problem).map_or_else(unknown, |problem| problem.outline.clone());
        let result = SubmissionResult {
            student: submission.account.to_string(),
            problem: problem.id.clone(),
            verdict: Verdict::JudgeError,
            max_score: problem.max_score,
            message: format!("{error:#}"),
            ..SubmissionResult::default()
        };
        let fault = error.downcast_ref::<Fault>();
        let (is_transient, is_outage) =
            (fault.is_some_and(Fault::is_transient), matches!(fault, Some(Fault::Outage(_))));
        Self { result, problem, rules_key: 0, is_transient, is_outage }
    }
}
