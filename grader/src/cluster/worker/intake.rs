//! Takes a fair share of what is on offer, and holds on to it.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use async_nats::jetstream::consumer::PullConsumer;
use async_nats::jetstream::{AckKind, Message};
use futures_util::TryStreamExt;
use futures_util::future::try_join_all;
use tokio::task::JoinHandle;

use crate::cluster::link::{HELD, Link};
use crate::cluster::wire::Offer;

/// An order delivered more often than this is taken alone, so that if it ends workers it harms no other.
const TRUSTED_DELIVERIES: i64 = 2;

/// Orders that the server gives to nobody else while this lasts.
pub struct Batch {
    pub messages: Arc<[Message]>,
    keeper: JoinHandle<()>,
}

impl Batch {
    pub fn take(link: &Link, offers: &[&Offer], cores: usize, most: usize) -> Result<Self> {
        let messages: Arc<[Message]> = link.wait(gather(link, offers, cores, most))?.into();
        let held = messages.clone();
        let keeper = link.runtime.spawn(async move {
            loop {
                tokio::time::sleep(HELD / 4).await;
                for message in held.iter() {
                    let _ = message.ack_with(AckKind::Progress).await;
                }
            }
        });
        Ok(Self { messages, keeper })
    }

    /// Takes the orders off their queues.
    pub fn finish(self, link: &Link) -> Result<()> {
        link.wait(try_join_all(self.messages.iter().map(Message::ack))).map(drop)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.keeper.abort();
    }
}

pub fn deliveries(message: &Message) -> i64 {
    message.info().map_or(1, |info| info.delivered)
}

async fn gather(link: &Link, offers: &[&Offer], cores: usize, most: usize) -> Result<Vec<Message>> {
    let found = try_join_all(offers.iter().map(|offer| link.find_queue(&offer.queue))).await?;
    let mut queues = Vec::new();
    for (queue, offer) in found.into_iter().zip(offers).filter_map(|(queue, offer)| Some((queue?, offer))) {
        let info = queue.cached_info();
        // Those that others hold may be due again.
        if info.num_pending > 0 || info.num_ack_pending > 0 {
            queues.push((info.num_pending as f64 * cores as f64 / f64::from(offer.cores.max(1)), queue));
        }
    }
    // The longest queue for each core comes first, and one language at a time lets its preparation pay.
    queues.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let is_alone = offers.iter().all(|offer| offer.workers.len() == 1);
    let wanted = share(queues.iter().map(|(fair, _)| fair).sum(), cores, is_alone).min(most);

    let mut taken = Vec::new();
    for (_, queue) in &queues {
        // What is delivered again comes first.
        let first = fetch(queue, 1).await?;
        let (is_dry, is_suspect) = (first.is_empty(), first.iter().any(|first| deliveries(first) > TRUSTED_DELIVERIES));
        let again = if first.iter().any(|first| deliveries(first) > 1) { cores } else { 0 };
        taken.extend(first);
        if !is_dry && !is_suspect && taken.len() < wanted.max(again) {
            taken.extend(fetch(queue, wanted.max(again) - taken.len()).await?);
        }
        if is_suspect || taken.len() >= wanted {
            break;
        }
    }
    Ok(taken)
}

async fn fetch(queue: &PullConsumer, most: usize) -> Result<Vec<Message>> {
    queue.fetch().max_messages(most).messages().await?.try_collect().await.map_err(|error| anyhow!(error))
}

/// Half of the `fair` part each time, so that batches shrink and all workers end together; but no core goes idle.
fn share(fair: f64, cores: usize, is_alone: bool) -> usize {
    let fair = (fair.ceil() as usize).max(1);
    if is_alone { fair } else { fair.div_ceil(2).max(fair.min(cores)) }
}
