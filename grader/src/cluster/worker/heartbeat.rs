//! Answers every roll call, however busy the worker is, and remembers who is calling.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use async_nats::{Client, Subscriber};
use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::timeout;

use super::{Notice, Worker};
use crate::cluster::info::{WorkerInfo, find_languages};
use crate::cluster::link::Link;
use crate::cluster::wire::{CALL_EVERY, CALLS, Peer, RollCall, SILENCE, VERSION};

const MAX_CALLERS: usize = 1000;
/// The toolchains are looked at again for each new coordinator, and this often for one that stays.
const REFRESH_EVERY: Duration = Duration::from_secs(10);
/// A toolchain that hangs may hold up an answer for this long.
const REFRESH_TIME: Duration = Duration::from_secs(1);

/// A coordinator that has called lately.
#[derive(Clone)]
pub struct Caller {
    pub id: u64,
    pub call: RollCall,
    heard: Instant,
}

type Callers = Arc<Mutex<BTreeMap<u64, Caller>>>;

pub struct Heartbeat {
    callers: Callers,
    /// Whoever sends on it ends a [`Heartbeat::wait`].
    pub waker: SyncSender<()>,
    woken: Receiver<()>,
    answering: JoinHandle<()>,
}

struct Answerer {
    client: Client,
    me: Peer,
    worker: Worker,
    info: Arc<Mutex<WorkerInfo>>,
    callers: Callers,
    waker: SyncSender<()>,
    refresh: Option<JoinHandle<()>>,
    refreshed: Instant,
    /// The coordinators of other versions that the log has named.
    strangers: HashSet<u64>,
}

impl Heartbeat {
    pub fn start(link: &Link, me: Peer, info: WorkerInfo, worker: &Worker) -> Result<Self> {
        let calls = link.wait(link.client.subscribe(CALLS))?;
        let ((waker, woken), callers) = (mpsc::sync_channel(1), Callers::default());
        let answerer = Answerer {
            client: link.client.clone(),
            me,
            worker: worker.clone(),
            info: Arc::new(Mutex::new(info)),
            callers: callers.clone(),
            waker: waker.clone(),
            refresh: None,
            refreshed: Instant::now(),
            strangers: HashSet::new(),
        };
        let answering = link.runtime.spawn(answerer.run(calls));
        link.wait(link.client.flush())?;
        Ok(Self { callers, waker, woken, answering })
    }

    /// Waits a little for a call or for the waker, and returns those that have called lately.
    pub fn wait(&self) -> Result<Vec<Caller>> {
        let _ = self.woken.recv_timeout(2 * CALL_EVERY);
        ensure!(!self.answering.is_finished(), "the server has closed the connection for good");
        let mut callers = self.callers.lock();
        callers.retain(|_, caller| caller.heard.elapsed() < SILENCE);
        Ok(callers.values().cloned().collect())
    }
}

impl Answerer {
    async fn run(mut self, mut calls: Subscriber) {
        while let Some(message) = calls.next().await {
            let Some(((from, call), reply)) = Peer::read(&message.payload).zip(message.reply) else { continue };
            if let Some(call) = call {
                let is_new = !self.callers.lock().contains_key(&from.id);
                if is_new || self.refreshed.elapsed() > REFRESH_EVERY {
                    self.refresh().await;
                }
                let mut callers = self.callers.lock();
                if !is_new || callers.len() < MAX_CALLERS {
                    callers.insert(from.id, Caller { id: from.id, call, heard: Instant::now() });
                }
                let _ = self.waker.try_send(());
            } else if self.strangers.len() < MAX_CALLERS && self.strangers.insert(from.id) {
                let warning = format!("no work for grader {:.60}: this one is {VERSION}", from.version);
                (self.worker.log)(Notice::Warning(warning));
            }
            let answer = self.me.sign(&*self.info.lock());
            let _ = self.client.publish(reply, answer.into()).await;
        }
    }

    /// A coordinator trusts its cache only for the compilers and libraries that the worker has now.
    async fn refresh(&mut self) {
        self.refreshed = Instant::now();
        if self.refresh.as_ref().is_none_or(JoinHandle::is_finished) {
            let (worker, info) = (self.worker.clone(), self.info.clone());
            let refresh = self.refresh.insert(spawn_blocking(move || {
                if let Ok(runner) = worker.runner(&worker.cache) {
                    let languages = find_languages(&runner);
                    info.lock().languages = languages;
                }
            }));
            let _ = timeout(REFRESH_TIME, refresh).await;
        }
    }
}
