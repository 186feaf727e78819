//! What the engine and its clients tell their listener. Reporters fold these events into what they show.

use std::sync::Arc;

use super::Judgement;
use crate::results::Verdict;

/// Tells one job from all others that an engine has been given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub(super) u64);

/// It may be called while the scheduler is locked, which keeps a job's events in order. So it must be quick, and must
/// not call the engine.
pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// A job's first event is `Queued`, and its last is `Finished` or `Cancelled`.
#[derive(Clone, Debug)]
pub enum Event {
    Queued {
        job: JobId,
        tests: usize,
    },
    /// A test has been run. The cache's results and skipped tests appear only in the judgement.
    Tested {
        job: JobId,
        test: usize,
        verdict: Verdict,
    },
    /// A test that ran out of time is run again with nothing else running, so a new `Tested` follows.
    Confirming {
        job: JobId,
        test: usize,
    },
    Finished {
        job: JobId,
        judgement: Arc<Judgement>,
    },
    Cancelled {
        job: JobId,
    },
    /// A client begins work of its own, such as generating tests. It ends with the next stage, or with `StageEnded`.
    StageBegan {
        name: &'static str,
        steps: usize,
    },
    StepEnded,
    StageEnded,
    Warning(String),
}
