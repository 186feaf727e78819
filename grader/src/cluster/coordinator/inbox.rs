//! Calls the roll and collects reports in the background, so that neither stops for a long upload.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use async_nats::StatusCode;
use async_nats::jetstream::consumer::PullConsumer;
use futures_util::StreamExt;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::cluster::info::WorkerInfo;
use crate::cluster::link::Link;
use crate::cluster::wire::{self, CALL_EVERY, CALLS, JobReport, Offer, Peer, RollCall, VERSION};
use crate::engine::Work;

const REPORTS_AT_ONCE: usize = 512;
const PULL_TIME: Duration = Duration::from_secs(1);

/// All that the dispatcher waits for.
pub enum Message {
    /// A step from the engine, with the number of jobs that were submitted together with its own.
    Work {
        work: Work,
        jobs: usize,
    },
    Answer(Box<RollAnswer>),
    /// The server knows of no worker.
    NoWorkers,
    Report(JobReport),
    Stop,
}

pub struct RollAnswer {
    pub from: Peer,
    /// `None` if the worker is of another version.
    pub info: Option<WorkerInfo>,
    pub heard: Instant,
}

pub struct Inbox {
    call: watch::Sender<RollCall>,
    tasks: [JoinHandle<()>; 3],
}

impl Inbox {
    pub fn open(link: &Arc<Link>, id: u64, no_cache: bool, inputs: &Sender<Message>) -> Result<Self> {
        let reports = link.wait(link.make_queue(&wire::reports_queue(id)))?;
        let collecting = link.runtime.spawn(collect(link.clone(), id, reports, inputs.clone()));

        let subject = link.client.new_inbox();
        let mut answers = link.wait(link.client.subscribe(subject.clone()))?;
        let (call, mut calls) = watch::channel(RollCall { no_cache, offers: Vec::new() });
        let (client, me) = (link.client.clone(), Peer { id, name: String::new(), version: VERSION.to_owned() });
        let calling = link.runtime.spawn(async move {
            loop {
                let call = me.sign(&*calls.borrow_and_update());
                let _ = client.publish_with_reply(CALLS, subject.clone(), call.into()).await;
                let _ = timeout(CALL_EVERY, calls.changed()).await;
            }
        });

        let inputs = inputs.clone();
        let listening = link.runtime.spawn(async move {
            while let Some(answer) = answers.next().await {
                if answer.status == Some(StatusCode::NO_RESPONDERS) {
                    let _ = inputs.send(Message::NoWorkers);
                } else if let Some((from, info)) = Peer::read(&answer.payload) {
                    let _ = inputs.send(Message::Answer(Box::new(RollAnswer { from, info, heard: Instant::now() })));
                }
            }
        });
        Ok(Self { call, tasks: [collecting, calling, listening] })
    }

    /// Calls at once if the offers have changed, or if there are new requests in their queues.
    pub fn offer(&self, offers: Vec<Offer>, has_new_requests: bool) {
        self.call
            .send_if_modified(|call| std::mem::replace(&mut call.offers, offers) != call.offers || has_new_requests);
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.tasks.iter().for_each(JoinHandle::abort);
    }
}

async fn collect(link: Arc<Link>, id: u64, reports: PullConsumer, inputs: Sender<Message>) {
    loop {
        // A server that has restarted forgets the pull, and perhaps the queue too.
        if !matches!(timeout(2 * PULL_TIME, pull(&reports, &inputs)).await, Ok(Ok(()))) {
            sleep(PULL_TIME / 4).await;
            let _ = timeout(2 * PULL_TIME, link.make_queue(&wire::reports_queue(id))).await;
        }
    }
}

async fn pull(reports: &PullConsumer, inputs: &Sender<Message>) -> Result<()> {
    let mut messages = reports.batch().max_messages(REPORTS_AT_ONCE).expires(PULL_TIME).messages().await?;
    while let Some(message) = messages.next().await {
        let message = message.map_err(|error| anyhow!(error))?;
        let _ = message.ack().await;
        if let Ok(report) = postcard::from_bytes(&message.payload) {
            let _ = inputs.send(Message::Report(report));
        }
    }
    Ok(())
}
