//! Hands the site's work to the engine, a little at a time, so that students take turns.
//!
//! Nothing here has to survive a crash: the database knows which submissions have no judgement yet.

mod explaining;
mod judging;
mod lane;
mod progress;
mod rejudging;
mod trial;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use self::judging::JudgingTask;
use self::lane::Lane;
pub use self::progress::Progress;
pub use self::rejudging::RejudgeReport;
pub use self::trial::{Trial, TrialResult};
use super::submissions::Filter;
use super::{Backend, Site};
use crate::content::Blob;
use crate::database::StoredSubmission;
use crate::judge::PreparedProblem;
use crate::results::Verdict;

/// So many verdicts are under way for each slot. The engine shares its slots among them, in favour of quick programs.
const VERDICTS_FOR_EACH_SLOT: usize = 8;
/// What a cluster's workers are taken to have together.
const CLUSTER_SLOTS: usize = 16;
/// A student's corrected program need not wait for their endless loop.
const VERDICTS_FOR_EACH_ACCOUNT: usize = 2;
/// How long work waits if no thread can be started for it.
const THREAD_PAUSE: Duration = Duration::from_secs(1);

pub struct Queue {
    /// For each [`LaneName`].
    lanes: Mutex<[Lane<Task>; 3]>,
    /// Of each submission that is waiting, being judged, or to be tried again.
    progress: Mutex<HashMap<i64, Arc<Mutex<Progress>>>>,
    delayed: Mutex<Vec<(Instant, Arc<str>, Task)>>,
    /// Each account's latest.
    trials: Mutex<HashMap<Arc<str>, Arc<Trial>>>,
}

#[derive(Clone, Copy)]
enum LaneName {
    Verdicts,
    Explanations,
    Rejudges,
}

#[derive(Clone)]
enum Task {
    Judge(JudgingTask),
    /// With the student's own input, or else on the samples.
    Try(Arc<Trial>, Option<Blob>),
    Explain(i64),
    ExplainTrial(Arc<Trial>, Arc<PreparedProblem>),
}

impl Task {
    fn lane(&self) -> LaneName {
        match self {
            Self::Judge(JudgingTask { rejudge: Some(_), .. }) => LaneName::Rejudges,
            Self::Judge(_) | Self::Try(..) => LaneName::Verdicts,
            Self::Explain(_) | Self::ExplainTrial(..) => LaneName::Explanations,
        }
    }
}

impl Queue {
    pub fn new(backend: &Backend) -> Self {
        let slots = if backend.cluster.is_some() { CLUSTER_SLOTS } else { backend.engine.slots() };
        let verdicts = Lane::new(VERDICTS_FOR_EACH_SLOT * slots, VERDICTS_FOR_EACH_ACCOUNT);
        let lanes = Mutex::new([verdicts, Lane::new(1, 1), Lane::new(slots, slots)]);
        Self { lanes, progress: Mutex::default(), delayed: Mutex::default(), trials: Mutex::default() }
    }

    pub fn progress(&self, submission: i64) -> Option<Progress> {
        Some(self.progress.lock().get(&submission)?.lock().clone())
    }

    /// The oldest comes first.
    pub fn submissions(&self) -> Vec<i64> {
        let mut ids: Vec<_> = self.progress.lock().keys().copied().collect();
        ids.sort_unstable();
        ids
    }
}

impl Site {
    /// It does nothing for one that is in the queue already.
    pub(super) fn queue_submission(self: &Arc<Self>, submission: &StoredSubmission) {
        let mut progress = self.queue.progress.lock();
        if progress.contains_key(&submission.id) {
            return;
        }
        progress.insert(submission.id, Arc::default());
        drop(progress);
        self.push(
            &submission.account,
            Task::Judge(JudgingTask { submission: submission.id, rejudge: None, failures: 0 }),
        );
        self.live.notify(&submission.account);
    }

    /// Queues what has no judgement, and what is JE, since the cause may have been mended.
    pub(super) fn queue_unjudged(self: &Arc<Self>) {
        let is_unjudged =
            |it: &&StoredSubmission| it.judgement.as_ref().is_none_or(|it| it.verdict == Verdict::JudgeError);
        let unjudged: Vec<_> =
            self.submissions.index().matching(Filter::default()).filter(is_unjudged).cloned().collect();
        unjudged.iter().for_each(|submission| self.queue_submission(submission));
    }

    /// Queues the delayed work that is due, and forgets old trials.
    pub(super) fn tidy_queue(self: &Arc<Self>) {
        let due: Vec<_> = self.queue.delayed.lock().extract_if(.., |(time, ..)| *time <= Instant::now()).collect();
        due.into_iter().for_each(|(_, account, task)| self.push(&account, task));
        self.queue.trials.lock().retain(|_, trial| !trial.has_expired());
    }

    fn push(self: &Arc<Self>, account: &Arc<str>, task: Task) {
        let lane = task.lane();
        self.change_lane(lane, |lane| lane.of(account).push_back(task));
    }

    fn delay(&self, account: &Arc<str>, task: Task, pause: Duration) {
        self.queue.delayed.lock().push((Instant::now() + pause, account.clone(), task));
    }

    /// Makes a change, and then starts whatever can start.
    fn change_lane(self: &Arc<Self>, name: LaneName, change: impl FnOnce(&mut Lane<Task>)) {
        let lane = &mut self.queue.lanes.lock()[name as usize];
        change(lane);
        self.start_work(name, lane);
    }

    fn start_work(self: &Arc<Self>, name: LaneName, lane: &mut Lane<Task>) {
        while let Some((account, task)) = lane.start_next() {
            let (site, own_account, own_task) = (self.clone(), account.clone(), task.clone());
            let work = move || {
                // A panic has been printed, and must not take the account's turn with it.
                let _ = catch_unwind(AssertUnwindSafe(|| site.run(&own_account, own_task)));
                site.change_lane(name, |lane| lane.finish(&own_account));
            };
            if thread::Builder::new().spawn(work).is_err() {
                lane.finish(&account);
                self.delay(&account, task, THREAD_PAUSE);
            }
        }
    }

    fn run(self: &Arc<Self>, account: &Arc<str>, task: Task) {
        match task {
            Task::Judge(task) => self.judge_submission(account, task),
            Task::Try(trial, input) => self.run_trial(&trial, input),
            Task::Explain(submission) => self.explain_submission(submission),
            Task::ExplainTrial(trial, prepared) => self.explain_trial(&trial, &prepared),
        }
    }
}
