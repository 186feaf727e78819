//! Takes a fair share of what is on offer, and holds on to it.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use async_nats::jetstream::consumer::PullConsumer;
use async_nats::jetstream::{AckKind, Message};
use futures_util::TryStreamExt;
use futures_util::future::try_join_all;

use crate::cluster::link::{ACK_WAIT, Link};
use crate::cluster::wire::Offer;

/// A request delivered more often than this is judged alone, so that if it ends workers it harms no other.
const TRUSTED_DELIVERIES: i64 = 2;

/// A request that the server gives to nobody else while this lasts.
pub struct Delivery(Arc<Message>);

impl Delivery {
    pub fn payload(&self) -> &[u8] {
        &self.0.payload
    }

    /// How often the server has handed it out, this time included.
    pub fn count(&self) -> i64 {
        deliveries(&self.0)
    }

    pub fn is_suspect(&self) -> bool {
        self.count() > TRUSTED_DELIVERIES
    }

    /// Takes it off its queue.
    pub async fn ack(&self) -> Result<(), async_nats::Error> {
        self.0.ack().await
    }
}

/// Up to `max` requests, for a worker with so many cores.
pub fn take(link: &Link, offers: &[&Offer], cores: usize, max: usize) -> Result<Vec<Delivery>> {
    let messages: Vec<_> = link.wait(gather(link, offers, cores, max))?.into_iter().map(Arc::new).collect();
    let mut held: Vec<_> = messages.iter().map(Arc::downgrade).collect();
    link.runtime.spawn(async move {
        while !held.is_empty() {
            tokio::time::sleep(ACK_WAIT / 4).await;
            held.retain(|message| message.strong_count() > 0);
            for message in Vec::from_iter(held.iter().filter_map(|message| message.upgrade())) {
                let _ = message.ack_with(AckKind::Progress).await;
            }
        }
    });
    Ok(messages.into_iter().map(Delivery).collect())
}

fn deliveries(message: &Message) -> i64 {
    message.info().map_or(1, |info| info.delivered)
}

async fn gather(link: &Link, offers: &[&Offer], cores: usize, max: usize) -> Result<Vec<Message>> {
    let found = try_join_all(offers.iter().map(|offer| link.find_queue(&offer.queue))).await?;
    let mut queues = Vec::new();
    for (queue, offer) in found.into_iter().zip(offers) {
        let Some(queue) = queue else { continue };
        let info = queue.cached_info();
        // Those that others hold may be due again.
        if info.num_pending > 0 || info.num_ack_pending > 0 {
            queues.push((info.num_pending as f64 * cores as f64 / f64::from(offer.cores.max(1)), queue));
        }
    }
    // The longest queue for each core comes first, and one language at a time makes its precompiled header pay.
    queues.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let is_alone = offers.iter().all(|offer| offer.workers.len() == 1);
    let wanted = share(queues.iter().map(|(fair, _)| fair).sum(), cores, is_alone).min(max);

    let mut taken = Vec::new();
    for (_, queue) in &queues {
        // The server hands out first what it delivers again, and does not count that as pending.
        let Some(first) = fetch(queue, 1).await?.pop() else { continue };
        let count = deliveries(&first);
        taken.push(first);
        if count > TRUSTED_DELIVERIES {
            break;
        }
        let missing = if count > 1 { wanted.max(cores) } else { wanted }.saturating_sub(taken.len());
        if missing > 0 {
            taken.extend(fetch(queue, missing).await?);
        }
        if taken.len() >= wanted {
            break;
        }
    }
    Ok(taken)
}

async fn fetch(queue: &PullConsumer, max: usize) -> Result<Vec<Message>> {
    queue.fetch().max_messages(max).messages().await?.try_collect().await.map_err(|error| anyhow!(error))
}

/// Half of the `fair` part each time, so that batches shrink and all workers end together; but no core goes idle.
fn share(fair: f64, cores: usize, is_alone: bool) -> usize {
    let fair = (fair.ceil() as usize).max(1);
    if is_alone { fair } else { fair.div_ceil(2).max(fair.min(cores)) }
}
