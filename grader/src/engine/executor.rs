//! What the engine asks of whatever runs programs: this machine, a cluster, or a fake in tests.

use std::sync::Arc;
use std::time::Instant;

use super::scheduler::Scheduler;
use super::{Job, JobId, Origin, Outcome, Step};
use crate::content::Digest;
use crate::fault::Fault;
use crate::sandbox::Cancellation;

pub trait Executor: Send + Sync {
    /// Whether it runs programs on this machine. It then gets one test at a time, each with a slot. Otherwise it gets
    /// all of a job's tests at once, and may leave out those that it finds needless.
    fn is_local(&self) -> bool;

    /// The machines whose cached results hold for this job.
    fn machines(&self, job: &Job) -> Result<Machines, Fault>;

    /// Gets ready for the jobs that the cache could not settle, and returns an admission for each.
    fn admit(&self, jobs: &[Arc<Job>]) -> Vec<Result<Admission, Fault>>;
}

/// Machines by their [`fingerprint`]s.
pub enum Machines {
    This(Digest),
    /// If no worker is there, any worker's results hold.
    Workers(Vec<Digest>),
}

pub struct Admission {
    /// The keys of what must be built before its tests. Jobs may share a key, and then take turns with it.
    pub builds: Vec<Digest>,
    /// It goes after the other jobs of its request, since their work will speed it up.
    pub is_deferred: bool,
    /// Starts a step, and returns without waiting for it.
    pub start: Arc<dyn Fn(Work) + Send + Sync>,
}

/// One step of a job, in an executor's hands. The step ends when this is dropped.
pub struct Work {
    pub job: Arc<Job>,
    pub step: Step,
    pub cancellation: Cancellation,
    pub(super) id: JobId,
    pub(super) slots: usize,
    pub(super) began: Instant,
    /// The scheduler's count of all that has started, if nothing else was running when this did.
    pub(super) quiet_since: Option<u64>,
    pub(super) scheduler: Arc<Scheduler>,
}

/// Stands for all about a machine that could change a job's outcomes: the host, and the toolchains that the job needs.
pub fn fingerprint(host: Digest, toolchains: Vec<Digest>) -> Digest {
    Digest::of(&(host, toolchains))
}

impl Machines {
    pub(super) fn include(&self, origin: &Origin) -> bool {
        match self {
            Self::This(machine) => origin.worker.is_none() && origin.machine == *machine,
            Self::Workers(machines) => {
                origin.worker.is_some() && (machines.is_empty() || machines.contains(&origin.machine))
            }
        }
    }
}

impl Work {
    pub fn record(&self, origin: &Arc<Origin>, test: usize, outcome: Outcome) {
        self.scheduler.record(self, origin, test, outcome);
    }

    /// Ends the whole job as CE or JE.
    pub fn reject(&self, origin: Option<&Arc<Origin>>, fault: Fault) {
        self.scheduler.reject(self, origin, fault);
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.scheduler.end(self);
    }
}
