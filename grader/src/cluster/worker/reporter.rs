//! Sends each result as soon as it is there, on a thread of its own, so that a slow server holds up no test.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use futures_util::future::try_join_all;

use super::intake::Delivery;
use super::{Notice, RETRY_AFTER};
use crate::cluster::link::{ACK_WAIT, Link};
use crate::cluster::store::{Payload, Store};
use crate::cluster::wire::{self, JobFailure, JobReport, ShardResult};
use crate::engine::Judgement;

#[derive(Clone)]
pub struct Reporter(Sender<Finished>);

/// A request that has been dealt with.
pub struct Finished {
    pub coordinator: u64,
    pub request: u64,
    pub delivery: Delivery,
    pub result: Result<Arc<Judgement>, JobFailure>,
}

impl Reporter {
    pub fn start(link: Arc<Link>, worker: u64, log: fn(Notice)) -> Result<Self> {
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || run(&link, worker, log, &receiver))?;
        Ok(Self(sender))
    }

    pub fn report(&self, finished: Finished) {
        let _ = self.0.send(finished);
    }
}

fn run(link: &Arc<Link>, worker: u64, log: fn(Notice), receiver: &Receiver<Finished>) {
    while let Ok(first) = receiver.recv() {
        let finished: Vec<_> = [first].into_iter().chain(receiver.try_iter()).collect();
        if let Err(error) = send(link, worker, &finished) {
            log(Notice::Warning(format!("{error:#}")));
        }
    }
}

/// Outlasts a short outage. After a longer one the requests are delivered again, and the cache has their results.
fn send(link: &Arc<Link>, worker: u64, finished: &[Finished]) -> Result<()> {
    let (mut reports, mut large) = (Vec::new(), Vec::new());
    for Finished { coordinator, request, result, .. } in finished {
        let result = result.clone().map(|judgement| Payload::new(wire::encode(&ShardResult::of(&judgement))));
        large.extend(result.as_ref().ok().and_then(Payload::stored).cloned());
        reports
            .push((wire::reports_queue(*coordinator), wire::encode(&JobReport { request: *request, worker, result })));
    }
    let attempt = || {
        if !large.is_empty() {
            Store::open(link)?.put(&large, true)?;
        }
        link.send(&reports)
    };
    let began = Instant::now();
    while let Err(error) = attempt() {
        if began.elapsed() > ACK_WAIT {
            return Err(error).context("cannot report results");
        }
        thread::sleep(RETRY_AFTER);
    }
    link.wait(try_join_all(finished.iter().map(|finished| finished.delivery.ack()))).map(drop)
}
