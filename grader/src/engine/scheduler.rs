//! Shares out the machine's slots among jobs and clients, by priority and then in the order of arrival.
//!
//! It has no thread of its own. Whoever frees a slot also starts the work that gets it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::history::History;
use super::judging::Judging;
use super::{Admission, Event, JobId, Judgement, Listener, Origin, Outcome, Priority, Request, Step, Work};
use crate::content::Digest;
use crate::fault::Fault;
use crate::sandbox::Cancellation;

pub struct Scheduler(Mutex<SchedulerState>);

#[derive(Default)]
struct SchedulerState {
    slots: usize,
    busy: usize,
    /// How often slots have been given out. If it has not changed during a step, nothing started beside that step.
    grants: u64,
    /// The last number given to a job or to a place in the queue.
    counter: u64,
    /// Those that may want a slot. A job that only waits for its own steps is not in it.
    queue: BTreeMap<QueuePlace, Waiter>,
    jobs: HashMap<JobId, ActiveJob>,
    /// The builds that are under way.
    building: HashSet<Digest>,
    /// What is done once the lock is released, since it may be slow or come back here.
    deferred: Vec<Box<dyn FnOnce() + Send>>,
}

/// The smallest goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueuePlace {
    priority: Priority,
    /// For a job that takes turns. They are whole, so that quick jobs keep the order in which they came.
    seconds_used: u64,
    arrival: u64,
}

enum Waiter {
    Job(JobId),
    Client { slots: usize, cancellation: Cancellation, sender: Sender<Slots> },
}

/// Slots that a client holds until it drops this.
pub struct Slots {
    count: usize,
    scheduler: Arc<Scheduler>,
}

/// Where the results of one request go.
pub struct Recipient {
    priority: Priority,
    takes_turns: bool,
    is_local: bool,
    listener: Listener,
    cancellation: Cancellation,
    sender: Sender<(JobId, Arc<Judgement>)>,
}

pub struct ActiveJob {
    /// Identical jobs are judged once. The first id names them all in the scheduler.
    ids: Vec<JobId>,
    judging: Judging,
    history: History,
    admission: Admission,
    recipient: Arc<Recipient>,
    place: QueuePlace,
    time_used: Duration,
    has_queued_to_confirm: bool,
}

impl Recipient {
    pub fn new(request: &Request, sender: Sender<(JobId, Arc<Judgement>)>) -> Self {
        let (listener, cancellation) = (request.listener.clone(), request.cancellation.clone());
        let (priority, takes_turns, is_local) = (request.priority, request.takes_turns, request.executor.is_local());
        Self { priority, takes_turns, is_local, listener, cancellation, sender }
    }

    pub fn finish(&self, ids: &[JobId], judgement: Judgement) {
        let judgement = Arc::new(judgement);
        for &job in ids {
            (self.listener)(Event::Finished { job, judgement: judgement.clone() });
            // Nobody has to wait for it.
            let _ = self.sender.send((job, judgement.clone()));
        }
    }
}

impl ActiveJob {
    pub fn new(
        ids: Vec<JobId>,
        mut judging: Judging,
        history: History,
        mut admission: Admission,
        recipient: Arc<Recipient>,
    ) -> Self {
        judging.require_builds(std::mem::take(&mut admission.builds));
        let place = QueuePlace { priority: recipient.priority, seconds_used: 0, arrival: 0 };
        let time_used = Duration::ZERO;
        Self { ids, judging, history, admission, recipient, place, time_used, has_queued_to_confirm: false }
    }

    fn finish(self) {
        if self.is_cancelled() {
            self.emit(|job| Event::Cancelled { job });
        } else {
            self.recipient.finish(&self.ids, self.judging.into_judgement());
        }
    }

    fn emit(&self, event: impl Fn(JobId) -> Event) {
        self.ids.iter().for_each(|&id| (self.recipient.listener)(event(id)));
    }

    fn is_cancelled(&self) -> bool {
        self.recipient.cancellation.is_cancelled()
    }
}

impl Scheduler {
    pub fn new(slots: usize) -> Self {
        Self(Mutex::new(SchedulerState { slots, ..SchedulerState::default() }))
    }

    pub fn new_ids(&self, count: usize) -> Vec<JobId> {
        let mut state = self.0.lock();
        (0..count).map(|_| JobId(state.next_number())).collect()
    }

    pub fn add(self: &Arc<Self>, mut jobs: Vec<ActiveJob>) {
        jobs.sort_by_key(|job| job.admission.is_deferred);
        self.update(|state| {
            for mut job in jobs {
                let id = job.ids[0];
                job.place.arrival = state.next_number();
                state.jobs.insert(id, job);
                state.advance(id, self);
            }
        });
    }

    /// The slots arrive when it is their turn. If the request is cancelled, nothing arrives.
    pub fn take(self: &Arc<Self>, slots: usize, request: &Request) -> Receiver<Slots> {
        let (sender, receiver) = mpsc::channel();
        self.update(|state| {
            if !request.cancellation.is_cancelled() {
                let place = QueuePlace { priority: request.priority, seconds_used: 0, arrival: state.next_number() };
                let cancellation = request.cancellation.clone();
                state.queue.insert(place, Waiter::Client { slots: slots.min(state.slots), cancellation, sender });
            }
        });
        receiver
    }

    pub fn cancel(self: &Arc<Self>, cancellation: &Cancellation) {
        cancellation.cancel();
        self.update(|state| {
            state.queue.retain(|_, waiter| match waiter {
                Waiter::Client { cancellation, .. } => !cancellation.is_cancelled(),
                Waiter::Job(_) => true,
            });
            let cancelled: Vec<_> =
                state.jobs.values().filter(|job| job.is_cancelled()).map(|job| job.ids[0]).collect();
            cancelled.into_iter().for_each(|id| state.advance(id, self));
        });
    }

    pub fn has_idle_slot(&self) -> bool {
        let state = self.0.lock();
        state.busy < state.slots && state.queue.is_empty()
    }

    pub fn record(&self, work: &Work, origin: &Arc<Origin>, test: usize, mut outcome: Outcome) {
        let mut state = self.0.lock();
        outcome.ran_alone |= matches!(work.step, Step::Confirm(_)) || work.quiet_since == Some(state.grants);
        let Some(job) = state.jobs.get_mut(&work.id).filter(|job| !job.is_cancelled()) else { return };
        job.history.save(origin, work.job.task.case_keys[test], &outcome);
        job.emit(|job| Event::Tested { job, test, verdict: outcome.verdict });
        job.judging.credit(origin);
        job.judging.record(test, outcome);
    }

    pub fn reject(&self, work: &Work, origin: Option<&Arc<Origin>>, fault: Fault) {
        let mut state = self.0.lock();
        let Some(job) = state.jobs.get_mut(&work.id) else { return };
        if let Some(origin) = origin {
            job.history.save_fault(origin, &fault);
            job.judging.credit(origin);
        }
        job.judging.reject(fault);
    }

    pub fn end(self: &Arc<Self>, work: &Work) {
        self.update(|state| {
            state.busy -= work.slots;
            if let Step::Build(key) = &work.step {
                state.building.remove(key);
            }
            if let Some(job) = state.jobs.get_mut(&work.id) {
                job.judging.end(&work.step);
                if job.recipient.takes_turns && matches!(work.step, Step::Test(_)) {
                    state.queue.remove(&job.place);
                    job.time_used += work.began.elapsed();
                    job.place.seconds_used = job.time_used.as_secs();
                }
                state.advance(work.id, self);
            }
        });
    }

    /// Makes a change, and then starts whatever can start.
    fn update(self: &Arc<Self>, change: impl FnOnce(&mut SchedulerState)) {
        let mut state = self.0.lock();
        change(&mut state);
        state.fill_slots(self);
        let deferred = std::mem::take(&mut state.deferred);
        drop(state);
        deferred.into_iter().for_each(|action| action());
    }
}

impl SchedulerState {
    fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    /// Ends a job that is cancelled or finished. Any other goes on: here in its turn, or elsewhere at once.
    fn advance(&mut self, id: JobId, scheduler: &Arc<Scheduler>) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        if job.is_cancelled() || job.judging.is_finished() {
            self.queue.remove(&job.place);
            let job = self.jobs.remove(&id).expect("it was there a moment ago");
            self.deferred.push(Box::new(|| job.finish()));
        } else if job.recipient.is_local {
            self.queue.insert(job.place, Waiter::Job(id));
        } else if let Some(step) = job.judging.next_step(usize::MAX, &self.building) {
            self.start(id, step, 0, scheduler);
        }
    }

    /// Whoever needs more slots than are free holds up all that come after, or it would never get them.
    fn fill_slots(&mut self, scheduler: &Arc<Scheduler>) {
        let mut passed = Bound::Unbounded;
        while self.busy < self.slots
            && let Some((&place, waiter)) = self.queue.range((passed, Bound::Unbounded)).next()
        {
            let id = match waiter {
                Waiter::Job(id) => *id,
                Waiter::Client { slots, .. } if self.busy + slots > self.slots => return,
                Waiter::Client { slots, sender, .. } => {
                    let (slots, sender) = (Slots { count: *slots, scheduler: scheduler.clone() }, sender.clone());
                    (self.busy, self.grants) = (self.busy + slots.count, self.grants + 1);
                    self.deferred.push(Box::new(move || drop(sender.send(slots))));
                    self.queue.remove(&place);
                    continue;
                }
            };
            let job = self.jobs.get_mut(&id).expect("a job leaves the queue when it ends");
            match job.judging.next_step(1, &self.building) {
                // It goes behind all that has arrived so far, so that a class drains the slots once, at its end.
                Some(Step::Confirm(_)) if !job.has_queued_to_confirm => {
                    self.counter += 1;
                    (job.place.arrival, job.has_queued_to_confirm) = (self.counter, true);
                    job.history.close();
                    self.queue.remove(&place);
                    self.queue.insert(job.place, Waiter::Job(id));
                }
                Some(Step::Confirm(_)) if self.busy > 0 => return,
                Some(step @ Step::Confirm(_)) => self.start(id, step, self.slots, scheduler),
                Some(step) => self.start(id, step, 1, scheduler),
                // Another job is building what this one needs.
                None if job.judging.has_builds_to_begin() => passed = Bound::Excluded(place),
                None => _ = self.queue.remove(&place),
            }
        }
    }

    fn start(&mut self, id: JobId, step: Step, slots: usize, scheduler: &Arc<Scheduler>) {
        let job = self.jobs.get_mut(&id).expect("only an active job has steps");
        job.judging.begin(&step);
        match step {
            Step::Build(key) => _ = self.building.insert(key),
            Step::Confirm(test) => job.emit(|job| Event::Confirming { job, test }),
            Step::Test(_) => {}
        }
        let is_quiet = slots > 0 && self.busy == 0;
        self.busy += slots;
        self.grants += u64::from(slots > 0);
        let work = Work {
            job: job.judging.job().clone(),
            step,
            cancellation: job.recipient.cancellation.clone(),
            id,
            slots,
            began: Instant::now(),
            quiet_since: is_quiet.then_some(self.grants),
            scheduler: scheduler.clone(),
        };
        let start = job.admission.start.clone();
        self.deferred.push(Box::new(move || start(work)));
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        self.scheduler.update(|state| state.busy -= self.count);
    }
}
