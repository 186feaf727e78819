//! Calls the roll and collects reports in the background, so that neither stops for a long upload.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use async_nats::StatusCode;
use async_nats::jetstream::consumer::PullConsumer;
use futures_util::StreamExt;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::cluster::card::Answer;
use crate::cluster::link::Link;
use crate::cluster::wire::{self, CALL_EVERY, CALLS, Call, Offer, Report, Sender, VERSION};

const REPORTS_AT_ONCE: usize = 512;
const PULL_LASTS: Duration = Duration::from_secs(1);

pub enum News {
    /// With no answer if it is of another version.
    Worker(Sender, Option<Box<Answer>>, Instant),
    /// The server knows of no worker.
    Nobody,
    Report(Report),
}

pub struct Wireless {
    pub news: Receiver<News>,
    call: watch::Sender<Call>,
    tasks: [JoinHandle<()>; 3],
}

impl Wireless {
    pub fn open(link: &Arc<Link>, id: u64, no_cache: bool) -> Result<Self> {
        let reports = link.wait(link.make_queue(&wire::reports_queue(id)))?;
        let inbox = link.client.new_inbox();
        let mut answers = link.wait(link.client.subscribe(inbox.clone()))?;
        let ((tell, news), (call, mut calls)) = (mpsc::channel(), watch::channel(Call { no_cache, ..Call::default() }));

        let (client, me) = (link.client.clone(), Sender { id, name: String::new(), version: VERSION.to_owned() });
        let collecting = link.runtime.spawn(collect(link.clone(), id, reports, tell.clone()));
        let calling = link.runtime.spawn(async move {
            loop {
                let call = me.sign(&*calls.borrow_and_update());
                let _ = client.publish_with_reply(CALLS, inbox.clone(), call.into()).await;
                let _ = timeout(CALL_EVERY, calls.changed()).await;
            }
        });
        let listening = link.runtime.spawn(async move {
            while let Some(answer) = answers.next().await {
                if answer.status == Some(StatusCode::NO_RESPONDERS) {
                    let _ = tell.send(News::Nobody);
                } else if let Some((sender, answer)) = Sender::read(&answer.payload) {
                    let _ = tell.send(News::Worker(sender, answer, Instant::now()));
                }
            }
        });
        Ok(Self { news, call, tasks: [collecting, calling, listening] })
    }

    /// Calls at once if the offers have changed, or if there are new orders in them.
    pub fn offer(&self, offers: Vec<Offer>, has_new_orders: bool) {
        self.call.send_if_modified(|call| std::mem::replace(&mut call.offers, offers) != call.offers || has_new_orders);
    }
}

impl Drop for Wireless {
    fn drop(&mut self) {
        self.tasks.iter().for_each(JoinHandle::abort);
    }
}

async fn collect(link: Arc<Link>, id: u64, reports: PullConsumer, tell: mpsc::Sender<News>) {
    loop {
        // A server that has restarted forgets the pull, and perhaps the queue too.
        if !matches!(timeout(2 * PULL_LASTS, pull(&reports, &tell)).await, Ok(Ok(()))) {
            sleep(PULL_LASTS / 4).await;
            let _ = timeout(2 * PULL_LASTS, link.make_queue(&wire::reports_queue(id))).await;
        }
    }
}

async fn pull(reports: &PullConsumer, tell: &mpsc::Sender<News>) -> Result<()> {
    let mut messages = reports.batch().max_messages(REPORTS_AT_ONCE).expires(PULL_LASTS).messages().await?;
    while let Some(message) = messages.next().await {
        let message = message.map_err(|error| anyhow!(error))?;
        let _ = message.ack().await;
        if let Ok(report) = postcard::from_bytes(&message.payload) {
            let _ = tell.send(News::Report(report));
        }
    }
    Ok(())
}
