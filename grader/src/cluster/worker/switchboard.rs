//! Answers every call, however busy the worker is, and remembers who is calling.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::StreamExt;

use super::Notice;
use crate::cluster::card::{Answer, Card};
use crate::cluster::link::Link;
use crate::cluster::wire::{CALL_EVERY, CALLS, Call, SILENCE, Sender, VERSION};

const MOST_CALLERS: usize = 1000;

#[derive(Clone)]
pub struct Caller {
    pub id: u64,
    pub call: Call,
    /// For the next answer.
    pub steps: Arc<AtomicU32>,
    heard: Instant,
}

pub struct Switchboard {
    callers: Arc<Mutex<BTreeMap<u64, Caller>>>,
    bell: Receiver<()>,
}

impl Switchboard {
    pub fn open(link: &Link, me: Sender, card: Card, say: fn(Notice)) -> Result<Self> {
        let mut calls = link.wait(link.client.subscribe(CALLS))?;
        let (ring, bell) = mpsc::sync_channel(1);
        let board = Self { callers: Arc::default(), bell };
        let (client, callers, mut strangers) = (link.client.clone(), board.callers.clone(), HashSet::new());
        link.runtime.spawn(async move {
            while let Some(message) = calls.next().await {
                let Some(((from, call), reply)) = Sender::read::<Call>(&message.payload).zip(message.reply) else {
                    continue;
                };
                let mut steps = 0;
                if let Some(call) = call {
                    let mut callers = callers.lock().unwrap_or_else(PoisonError::into_inner);
                    callers
                        .retain(|_, caller| caller.heard.elapsed() < SILENCE || Arc::strong_count(&caller.steps) > 1);
                    let counter = callers.remove(&from.id).map(|caller| caller.steps).unwrap_or_default();
                    steps = counter.load(Ordering::Relaxed);
                    if callers.len() < MOST_CALLERS {
                        callers.insert(from.id, Caller { id: from.id, call, steps: counter, heard: Instant::now() });
                    }
                    let _ = ring.try_send(());
                } else if strangers.len() < MOST_CALLERS && strangers.insert(from.id) {
                    say(Notice::Warning(format!("no work for grader {:.60}: this one is {VERSION}", from.version)));
                }
                let _ = client.publish(reply, me.sign(Answer { card: &card, steps }).into()).await;
            }
        });
        link.wait(link.client.flush())?;
        Ok(board)
    }

    /// Those that have called lately. Unless `at_once`, it first waits a little for a call.
    pub fn callers(&self, at_once: bool) -> Result<BTreeMap<u64, Caller>> {
        let bell = self.bell.recv_timeout(if at_once { Duration::ZERO } else { 2 * CALL_EVERY });
        ensure!(bell != Err(RecvTimeoutError::Disconnected), "the server has closed the connection for good");
        let mut callers = self.callers.lock().unwrap_or_else(PoisonError::into_inner).clone();
        callers.retain(|_, caller| caller.heard.elapsed() < SILENCE);
        Ok(callers)
    }
}
