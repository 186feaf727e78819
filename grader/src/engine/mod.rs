//! The engine: it lives as long as its process, owns the machine's slots, and sees every submitted job through.
//!
//! [`Engine::submit`] takes jobs and returns at once. Each job gets a [`Judging`](judging::Judging), the pure state
//! machine that decides what to run. The scheduler gives its steps to an [`Executor`] in the order of their priority,
//! and the request's listener hears of each result as an [`Event`].

mod event;
mod executor;
mod history;
mod job;
mod judgement;
mod judging;
mod scheduler;
mod score;
mod task;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::Mutex;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pub use self::event::{Event, JobId, Listener};
pub use self::executor::{Admission, Executor, Machines, Work, fingerprint};
use self::history::History;
pub use self::job::Job;
pub use self::judgement::{Evidence, Judgement, Origin, Outcome, Remark, Score};
use self::judging::Judging;
pub use self::judging::Step;
pub use self::scheduler::Slots;
use self::scheduler::{ActiveJob, Recipient, Scheduler};
pub use self::task::{Blobs, Case, Task, TaskContext};
use crate::cache::Cache;
use crate::fault::Fault;
use crate::sandbox::{Cancellation, SandboxPool};

pub struct Engine {
    pub sandboxes: Arc<SandboxPool>,
    /// Runs what clients do in parallel. It is a pool of its own, because its threads may wait for slots.
    client_threads: ThreadPool,
    /// The same for work of low priority, whose threads may wait for so long that they would hold up all the rest.
    background_threads: OnceLock<Option<ThreadPool>>,
    /// Started when the first step needs them, since a command whose results are all cached has none.
    step_threads: Mutex<Option<Arc<ThreadPool>>>,
    scheduler: Arc<Scheduler>,
}

/// Work that has a higher priority gets the next free slot. Nothing that has started is interrupted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Somebody is waiting for it.
    High,
    #[default]
    Normal,
    /// It only explains a verdict that has been given.
    Low,
}

/// How a client wants its jobs to be judged.
#[derive(Clone)]
pub struct Request {
    pub priority: Priority,
    /// Its jobs give way to those whose tests have taken fewer seconds, so that an endless loop holds nobody up.
    pub takes_turns: bool,
    pub executor: Arc<dyn Executor>,
    pub cache: Arc<Cache>,
    pub listener: Listener,
    pub cancellation: Cancellation,
}

/// Jobs that have been submitted together. They go on if it is dropped.
pub struct Handle {
    /// In the order of the jobs.
    pub ids: Vec<JobId>,
    judgements: Receiver<(JobId, Arc<Judgement>)>,
    cancellation: Cancellation,
    scheduler: Arc<Scheduler>,
}

impl Engine {
    /// An engine that runs this many programs at once.
    pub fn new(slots: usize, sandboxes: SandboxPool) -> Result<Self, Fault> {
        let (sandboxes, scheduler) = (Arc::new(sandboxes), Arc::new(Scheduler::new(slots)));
        let (background_threads, step_threads) = Default::default();
        Ok(Self { sandboxes, client_threads: start_threads(slots)?, background_threads, step_threads, scheduler })
    }

    /// The threads on which a client of this priority works in parallel.
    pub fn client_threads(&self, priority: Priority) -> &ThreadPool {
        let background = || self.background_threads.get_or_init(|| start_threads(self.slots()).ok()).as_ref();
        (priority == Priority::Low).then(background).flatten().unwrap_or(&self.client_threads)
    }

    pub fn slots(&self) -> usize {
        self.client_threads.current_num_threads()
    }

    /// Runs the local steps of jobs. Each holds a slot already, so none ever waits for one.
    pub fn step_threads(&self) -> Result<Arc<ThreadPool>, Fault> {
        match &mut *self.step_threads.lock() {
            Some(threads) => Ok(threads.clone()),
            none => Ok(none.insert(Arc::new(start_threads(self.slots())?)).clone()),
        }
    }

    /// Starts to judge these jobs. One that is a fault already ends as that at once.
    ///
    /// Jobs that come together can share work: identical ones are judged once, and a header is precompiled for all.
    pub fn submit(&self, jobs: Vec<Result<Job, Fault>>, request: &Request) -> Handle {
        let ids = self.scheduler.new_ids(jobs.len());
        let (sender, judgements) = mpsc::channel();
        let recipient = Arc::new(Recipient::new(request, sender));

        let mut distinct: Vec<(Arc<Job>, Vec<JobId>)> = Vec::new();
        let mut places = HashMap::new();
        for (&id, job) in ids.iter().zip(jobs) {
            let tests = job.as_ref().map_or(0, |job| job.task.cases.len());
            (request.listener)(Event::Queued { job: id, tests });
            match job {
                Ok(job) => {
                    let place = *places.entry((job.key, Arc::as_ptr(&job.task))).or_insert(distinct.len());
                    if place == distinct.len() {
                        distinct.push((Arc::new(job), Vec::new()));
                    }
                    distinct[place].1.push(id);
                }
                Err(fault) => recipient.finish(&[id], Judgement::of_fault(fault)),
            }
        }

        let recall = |(job, ids): (Arc<Job>, Vec<JobId>)| {
            let (mut history, mut judging) = (History::new(&request.cache, &job), Judging::new(job.clone()));
            match request.executor.machines(&job) {
                Ok(machines) => history.recall(&machines, &mut judging, SystemTime::now()),
                Err(fault) => judging.reject(fault),
            }
            if judging.is_finished() {
                recipient.finish(&ids, judging.into_judgement());
                return None;
            }
            Some((job, (ids, history, judging)))
        };
        // A lone job does not wait for a thread, since another client may be using them all.
        let (open, states): (Vec<_>, Vec<_>) = if distinct.len() <= 1 {
            distinct.into_iter().filter_map(recall).unzip()
        } else {
            self.client_threads(request.priority).install(|| distinct.into_par_iter().filter_map(recall).unzip())
        };

        let mut admitted = Vec::new();
        let admissions = if open.is_empty() { Vec::new() } else { request.executor.admit(&open) };
        for ((ids, history, mut judging), admission) in states.into_iter().zip(admissions) {
            match admission {
                Ok(admission) => admitted.push(ActiveJob::new(ids, judging, history, admission, recipient.clone())),
                Err(fault) => {
                    judging.reject(fault);
                    recipient.finish(&ids, judging.into_judgement());
                }
            }
        }
        self.scheduler.add(admitted);
        Handle { ids, judgements, cancellation: request.cancellation.clone(), scheduler: self.scheduler.clone() }
    }

    /// Waits for so many slots, for a client that runs programs itself. With all of them, it has the machine to itself.
    ///
    /// Whoever holds a slot must not wait for another, or for a job: a confirmation may be waiting for all of them.
    pub fn take_slots(&self, count: usize, request: &Request) -> Result<Slots, Fault> {
        self.scheduler.take(count, request).recv().map_err(|_| Fault::Cancelled)
    }

    /// Ends all that was asked for under this token: running programs are killed, and the rest never starts.
    pub fn cancel(&self, cancellation: &Cancellation) {
        self.scheduler.cancel(cancellation);
    }

    /// Whether a slot is free that nothing is waiting for.
    pub fn has_idle_slot(&self) -> bool {
        self.scheduler.has_idle_slot()
    }
}

impl Handle {
    /// As [`Engine::cancel`], for the request that these jobs came with.
    pub fn cancel(&self) {
        self.scheduler.cancel(&self.cancellation);
    }

    /// Waits for all of the judgements, and returns them in the order of the jobs.
    pub fn wait(self) -> Result<Vec<Arc<Judgement>>, Fault> {
        let mut judgements: HashMap<_, _> = self.judgements.iter().take(self.ids.len()).collect();
        self.ids.iter().map(|id| judgements.remove(id).ok_or(Fault::Cancelled)).collect()
    }
}

fn start_threads(count: usize) -> Result<ThreadPool, Fault> {
    // A step that panics is JE for its job, and the engine goes on.
    let builder = ThreadPoolBuilder::new().num_threads(count).panic_handler(drop);
    builder.build().map_err(|error| Fault::Machine(format!("cannot start threads; lower -j: {error}")))
}
