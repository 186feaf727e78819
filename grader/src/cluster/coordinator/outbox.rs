//! Gets job requests, and the files that they name, to the server.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::{join_all, try_join_all};

use super::registry::Queue;
use crate::cluster::link::Link;
use crate::cluster::store::{INLINE, Packed, Payload, Store};
use crate::cluster::wire::{self, JobRequest, ShardResult};
use crate::content::{Blob, Digest};
use crate::engine::{Job, Task};
use crate::units::Size;

/// Room for the small files that travel with a task.
const TASK_ROOM: Size = Size::mib(32);
const CLEAN_UP_TIME: Duration = Duration::from_secs(1);

pub struct Outbox {
    pub link: Arc<Link>,
    coordinator: u64,
    /// The number of the last request.
    counter: u64,
    queues: HashSet<String>,
    /// Each task as it was packed, by its key.
    tasks: HashMap<Digest, Blob>,
    /// Each file, with the first request that was numbered after it was last uploaded.
    uploaded: HashMap<Digest, (Blob, u64)>,
    /// Files to upload unless the server has them.
    due: Vec<Blob>,
    /// Files to upload in place of the server's copies.
    damaged: Vec<Blob>,
}

impl Outbox {
    pub fn new(link: Arc<Link>, coordinator: u64) -> Self {
        let (queues, tasks, uploaded, due, damaged) = Default::default();
        Self { link, coordinator, counter: 0, queues, tasks, uploaded, due, damaged }
    }

    pub fn name(&self, queue: &Queue) -> String {
        format!("{:016x}-{:.12}", self.coordinator, Digest::of(queue))
    }

    /// A request's number, and its bytes. Its files are uploaded when it is sent.
    pub fn request(&mut self, job: &Job, tests: &[usize]) -> Result<(u64, Vec<u8>)> {
        let key = job.task.key();
        if !self.tasks.contains_key(&key) {
            let (packed, large) = Packed::new(Task::clone(&job.task), TASK_ROOM)?;
            let packed = Blob::from_bytes(wire::encode(&packed));
            self.need(large.into_iter().chain([packed.clone()]));
            self.tasks.insert(key, packed);
        }
        // A worker's judge.toml may give the file's extension to another language.
        let mut source = job.source.clone();
        source.language = job.staged.as_ref().map(|staged| staged.language.clone());
        let (packed, large) = Packed::new(source, Size(INLINE.0 / 2))?;
        let source = Payload::new(wire::encode(&packed));
        self.need(large.into_iter().chain(source.stored().cloned()));

        self.counter += 1;
        let request =
            JobRequest { number: self.counter, source, task: self.tasks[&key].clone(), tests: tests.to_vec() };
        Ok((self.counter, wire::encode(&request)))
    }

    /// Has these files uploaded again, unless that has been done since the request that missed them.
    pub fn repair(&mut self, digests: &[Digest], request: u64) {
        for digest in digests {
            if let Some((blob, since)) = self.uploaded.get_mut(digest).filter(|(_, since)| request >= *since) {
                *since = u64::MAX;
                self.damaged.push(blob.clone());
            }
        }
    }

    /// Has every file looked for again before the next request goes out.
    pub fn doubt_uploads(&mut self) {
        self.due = self.uploaded.values().map(|(blob, _)| blob.clone()).collect();
    }

    /// For when no request is under way. The server still has the files, so they are not uploaded again.
    pub fn forget_files(&mut self) {
        (self.tasks, self.uploaded, self.due, self.damaged) = Default::default();
    }

    /// Comes before new requests are numbered, since their numbers tell which of them could miss the old copy.
    pub fn replace_damaged(&mut self) -> Result<()> {
        if !self.damaged.is_empty() {
            Store::open(&self.link)?.put(&self.damaged, true)?;
            // Files that expire do so together.
            self.doubt_uploads();
        }
        self.uploaded.extend(self.damaged.drain(..).map(|blob| (blob.digest(), (blob, self.counter + 1))));
        Ok(())
    }

    /// Puts each request in the queue of that name.
    pub fn send(&mut self, requests: Vec<(String, Vec<u8>)>) -> Result<()> {
        if !self.due.is_empty() {
            Store::open(&self.link)?.put(&self.due, false)?;
            self.due.clear();
        }
        for queue in requests.iter().map(|(queue, _)| queue).collect::<HashSet<_>>() {
            self.link.wait(self.link.make_queue(queue))?;
            self.queues.insert(queue.clone());
        }
        self.link.send(&requests)
    }

    /// Those of these queues that hold no request. Any that the server has lost is made again.
    pub fn empty_queues<'a>(&self, queues: BTreeSet<&'a Queue>) -> Result<Vec<&'a Queue>> {
        let if_empty = async |queue: &'a Queue| {
            let consumer = self.link.make_queue(&self.name(queue)).await?;
            let info = consumer.cached_info();
            anyhow::Ok((info.num_pending == 0 && info.num_ack_pending == 0).then_some(queue))
        };
        Ok(self.link.wait(try_join_all(queues.into_iter().map(if_empty)))?.into_iter().flatten().collect())
    }

    pub fn open(&self, payload: Payload) -> Result<ShardResult> {
        let result = match payload {
            Payload::Inline(bytes) => postcard::from_bytes(&bytes).ok(),
            stored => Store::open(&self.link)?.unwrap(stored)?,
        };
        result.context("its report did not arrive whole")
    }

    fn need(&mut self, blobs: impl Iterator<Item = Blob>) {
        for blob in blobs {
            if !self.uploaded.contains_key(&blob.digest()) {
                self.due.push(blob.clone());
                self.uploaded.insert(blob.digest(), (blob, 0));
            }
        }
    }
}

impl Drop for Outbox {
    /// Whatever cannot be removed in time expires.
    fn drop(&mut self) {
        self.queues.insert(wire::reports_queue(self.coordinator));
        let removals = join_all(self.queues.iter().map(|queue| self.link.remove_queue(queue)));
        let _ = self.link.runtime.block_on(async { tokio::time::timeout(CLEAN_UP_TIME, removals).await });
    }
}
