//! The executor that hands tests to a cluster's workers.
//!
//! The engine decides what is to be run, as it does for this machine. What is decided here is only where.

mod dispatcher;
mod inbox;
mod outbox;
mod registry;
mod reports;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;

use self::dispatcher::Dispatcher;
use self::inbox::{Inbox, Message};
use self::outbox::Outbox;
use self::registry::WorkerRegistry;
use super::Access;
use super::link::{Link, new_id};
use crate::engine::{Admission, Event, Executor, Job, Listener, Machines};
use crate::fault::Fault;
use crate::language::Languages;

/// The first roll call is over when no worker has answered in this time, or no further one in [`NEXT_ANSWER`].
const FIRST_ANSWER: Duration = Duration::from_secs(2);
const NEXT_ANSWER: Duration = Duration::from_millis(50);

pub struct Coordinator {
    registry: Arc<Mutex<WorkerRegistry>>,
    inputs: Sender<Message>,
    dispatcher: Option<JoinHandle<()>>,
}

impl Coordinator {
    /// Jobs wait for a worker or for the server for `max_wait`. The listener gets warnings about the cluster.
    pub fn connect(
        access: &Access,
        languages: Arc<Languages>,
        max_wait: Duration,
        no_cache: bool,
        listener: Listener,
    ) -> Result<Self> {
        let (link, id) = (Arc::new(Link::connect(access)?), new_id());
        if let Some(warning) = link.warning() {
            listener(Event::Warning(warning));
        }
        let (inputs, received) = mpsc::channel();
        let inbox =
            Inbox::open(&link, id, no_cache, &inputs).with_context(|| format!("cannot use {}", link.address))?;
        let mut registry = WorkerRegistry::new(languages, listener.clone());
        call_the_roll(&received, &mut registry);

        let registry = Arc::new(Mutex::new(registry));
        let dispatcher = Dispatcher::new(inbox, Outbox::new(link, id), registry.clone(), max_wait, listener);
        let dispatcher = thread::Builder::new().spawn(move || dispatcher.run(&received))?;
        Ok(Self { registry, inputs, dispatcher: Some(dispatcher) })
    }
}

impl Executor for Coordinator {
    fn is_local(&self) -> bool {
        false
    }

    fn machines(&self, job: &Job) -> Result<Machines, Fault> {
        let registry = self.registry.lock();
        let able = registry.able(&job.languages).into_iter();
        Ok(Machines::Workers(able.map(|worker| worker.info.fingerprint(&job.languages)).collect()))
    }

    fn admit(&self, jobs: &[Arc<Job>]) -> Vec<Result<Admission, Fault>> {
        let (inputs, count) = (self.inputs.clone(), jobs.len());
        // If the dispatcher is gone, the work is dropped, which makes it JE.
        let start = Arc::new(move |work| _ = inputs.send(Message::Work { work, jobs: count }));
        jobs.iter().map(|_| Ok(Admission { builds: Vec::new(), is_deferred: false, start: start.clone() })).collect()
    }
}

impl Drop for Coordinator {
    /// Waits for the dispatcher to remove its queues from the server.
    fn drop(&mut self) {
        let _ = self.inputs.send(Message::Stop);
        if let Some(dispatcher) = self.dispatcher.take() {
            let _ = dispatcher.join();
        }
    }
}

/// Which cached results hold depends on who is there, so that must be known before the first job.
fn call_the_roll(inputs: &Receiver<Message>, registry: &mut WorkerRegistry) {
    let mut deadline = Instant::now() + FIRST_ANSWER;
    while let Ok(input) = inputs.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        match input {
            Message::Answer(answer) => {
                if registry.hear(*answer) {
                    deadline = Instant::now() + NEXT_ANSWER;
                }
            }
            Message::NoWorkers => deadline = Instant::now(),
            Message::Work { .. } | Message::Report(_) | Message::Stop => {}
        }
    }
}
