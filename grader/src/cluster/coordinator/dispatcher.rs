//! The coordinator's thread: it cuts the engine's steps into shards, sends them, and tells workers who may take what.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;

use super::inbox::{Inbox, Message};
use super::outbox::Outbox;
use super::registry::{Lane, Queue, WorkerRegistry};
use crate::cluster::wire::Offer;
use crate::engine::{Event, Listener, Work};
use crate::fault::Fault;
use crate::units::show_time;

/// The longest that anything waits to be sent or offered.
const TICK: Duration = Duration::from_millis(50);
/// Steps that come closer together than this are sent together.
const BURST: Duration = Duration::from_millis(1);
/// A worker needs a call or two to be heard.
const WARN_AFTER: Duration = Duration::from_secs(1);
const AUDIT_EVERY: Duration = Duration::from_secs(3);
/// Fewer tests are not worth another worker's build; more would hold up the progress.
const MIN_TESTS: usize = 8;
const MAX_TESTS: usize = 2000;
const REQUESTS_AT_ONCE: usize = 1000;

/// Some of a step's tests, on their way. The step ends when its last shard is dropped.
pub struct Shard {
    pub work: Arc<Work>,
    pub tests: Vec<usize>,
    pub queue: Queue,
    pub failures: u32,
}

pub struct Dispatcher {
    inbox: Inbox,
    pub outbox: Outbox,
    pub registry: Arc<Mutex<WorkerRegistry>>,
    max_wait: Duration,
    listener: Listener,
    pub unsent: Vec<Shard>,
    /// By the number of its request. A report of any other number is a duplicate.
    pub sent: BTreeMap<u64, Shard>,
    /// The requests of the queues that the last audit found empty.
    pub unseen: Vec<u64>,
    /// Since when each queue has had no worker that may take from it.
    idle_since: BTreeMap<Queue, Instant>,
    /// Since when nothing could be sent.
    stuck_since: Option<Instant>,
}

impl Dispatcher {
    pub fn new(
        inbox: Inbox,
        outbox: Outbox,
        registry: Arc<Mutex<WorkerRegistry>>,
        max_wait: Duration,
        listener: Listener,
    ) -> Self {
        let (unsent, sent, unseen, idle_since, stuck_since) = Default::default();
        Self { inbox, outbox, registry, max_wait, listener, unsent, sent, unseen, idle_since, stuck_since }
    }

    pub fn run(mut self, inputs: &Receiver<Message>) {
        let mut audited = Instant::now();
        loop {
            let (deadline, mut wait) = (Instant::now() + TICK, TICK);
            // What has piled up is taken in even after the deadline.
            while let Ok(input) = inputs.recv_timeout(wait.min(deadline.saturating_duration_since(Instant::now()))) {
                match input {
                    Message::Work { work, jobs } => {
                        self.cut(work, jobs);
                        wait = BURST;
                    }
                    Message::Answer(answer) => _ = self.registry.lock().hear(*answer),
                    Message::Report(report) => self.receive(report),
                    Message::NoWorkers => {}
                    Message::Stop => return,
                }
            }
            self.retain(|shard| !shard.work.cancellation.is_cancelled());
            let has_new_requests = self.send();
            self.offer(has_new_requests);
            if self.unsent.is_empty() && self.sent.is_empty() {
                self.outbox.forget_files();
                self.registry.lock().forget_absent();
            } else if audited.elapsed() > AUDIT_EVERY && self.outbox.link.is_up() {
                self.audit();
                audited = Instant::now();
            }
        }
    }

    fn retain(&mut self, keep: impl Fn(&Shard) -> bool) {
        self.unsent.retain(&keep);
        self.sent.retain(|_, shard| keep(shard));
    }

    /// With more workers than jobs, each job's tests are dealt out among them.
    fn cut(&mut self, work: Work, jobs: usize) {
        let (work, queue) =
            (Arc::new(work), |work: &Work| Queue { languages: work.job.languages.clone(), lane: Lane::Any });
        let (tests, workers) = (work.step.tests(), self.registry.lock().able(&work.job.languages).len());
        let shards = (workers / jobs).min(tests.len() / MIN_TESTS).max(tests.len().div_ceil(MAX_TESTS));
        for first in 0..shards {
            let tests = tests[first..].iter().step_by(shards).copied().collect();
            self.unsent.push(Shard { work: work.clone(), tests, queue: queue(&work), failures: 0 });
        }
    }

    /// Says whether any request may have gone out.
    fn send(&mut self) -> bool {
        if self.unsent.is_empty() || !self.outbox.link.is_up() {
            return false;
        }
        let Err(error) = self.try_to_send() else {
            self.stuck_since = None;
            return true;
        };
        let reason = format!("cannot send jobs to {}: {error:#}", self.outbox.link.address);
        if self.stuck_since.is_none() {
            (self.listener)(Event::Warning(format!("{reason}; trying for {}", show_time(self.max_wait))));
        }
        if self.stuck_since.get_or_insert_with(Instant::now).elapsed() > self.max_wait {
            self.unsent.drain(..).for_each(|shard| shard.work.reject(None, Fault::Outage(reason.clone())));
            self.stuck_since = None;
        }
        thread::sleep(10 * TICK);
        true
    }

    fn try_to_send(&mut self) -> Result<()> {
        self.outbox.replace_damaged()?;
        while !self.unsent.is_empty() {
            // A shard whose request cannot be made gets no number.
            let (mut numbers, mut requests) = (Vec::new(), Vec::new());
            for Shard { work, tests, queue, .. } in self.unsent.iter().take(REQUESTS_AT_ONCE) {
                match self.outbox.request(&work.job, tests) {
                    Ok((number, request)) => {
                        numbers.push(Some(number));
                        requests.push((self.outbox.name(queue), request));
                    }
                    Err(error) => {
                        numbers.push(None);
                        work.reject(None, error.into());
                    }
                }
            }
            self.outbox.send(requests)?;
            for (shard, number) in self.unsent.drain(..numbers.len()).zip(numbers) {
                self.sent.extend(number.map(|number| (number, shard)));
            }
        }
        Ok(())
    }

    /// Tells the workers who may take what, and gives up on what nobody has taken for too long.
    fn offer(&mut self, has_new_requests: bool) {
        let queues: BTreeSet<&Queue> = self.unsent.iter().chain(self.sent.values()).map(|shard| &shard.queue).collect();
        self.idle_since.retain(|queue, _| queues.contains(queue));
        let (link, mut registry) = (&self.outbox.link, self.registry.lock());
        let (mut offers, mut hopeless) = (Vec::new(), BTreeMap::new());
        for queue in queues {
            registry.warn_of_differences(&queue.languages);
            let takers = registry.takers(queue);
            if !takers.is_empty() && link.is_up() {
                let cores = takers.iter().map(|taker| u32::from(taker.info.cores)).sum();
                let workers = takers.iter().map(|taker| taker.id).collect();
                offers.push(Offer { queue: self.outbox.name(queue), workers, cores });
                self.idle_since.remove(queue);
                continue;
            }
            let fault = match link.is_up() {
                true => registry.why_nobody_takes(&queue.languages),
                false => Fault::Outage(format!("the connection to {} is lost", link.address)),
            };
            let idle = self.idle_since.entry(queue.clone()).or_insert_with(Instant::now).elapsed();
            if idle > self.max_wait {
                hopeless.insert(queue.clone(), fault);
            } else if idle > WARN_AFTER.min(self.max_wait / 2) {
                (self.listener)(Event::Warning(format!("{fault}. Waiting for up to {}", show_time(self.max_wait))));
            }
        }
        drop(registry);
        self.inbox.offer(offers, has_new_requests);

        for shard in self.unsent.iter().chain(self.sent.values()) {
            if let Some(fault) = hopeless.get(&shard.queue) {
                shard.work.reject(None, fault.clone());
            }
        }
        self.retain(|shard| !hopeless.contains_key(&shard.queue));
    }
}
