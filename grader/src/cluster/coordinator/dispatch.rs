//! Gets orders, and the files that they name, to the server.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::{join_all, try_join_all};

use super::paper::Paper;
use super::roster::Queue;
use crate::cluster::link::Link;
use crate::cluster::store::{INLINE, Packed, Parcel, Store};
use crate::cluster::wire::{self, Order};
use crate::content::{Blob, Digest};
use crate::judge::{Judged, Task};
use crate::units::Size;

/// Room for the small files that travel with a task.
const TASK_ROOM: Size = Size::mib(32);
const TIDYING_TIME: Duration = Duration::from_secs(1);

pub struct Dispatch {
    pub link: Arc<Link>,
    id: u64,
    next_number: u64,
    queues: HashSet<String>,
    /// Each task as it was packed.
    tasks: HashMap<Digest, Blob>,
    /// Each file, with the first order that was numbered after it was last uploaded.
    uploaded: HashMap<Digest, (Blob, u64)>,
    /// Files to upload, and files to replace.
    due: Vec<Blob>,
    damaged: Vec<Blob>,
}

impl Dispatch {
    pub fn new(link: Arc<Link>, id: u64) -> Self {
        let (queues, tasks, uploaded, due, damaged) = Default::default();
        Self { link, id, next_number: 0, queues, tasks, uploaded, due, damaged }
    }

    pub fn new_number(&mut self) -> u64 {
        self.next_number += 1;
        self.next_number
    }

    pub fn name(&self, queue: &Queue) -> String {
        format!("{:016x}-{:.12}", self.id, Digest::of(queue))
    }

    /// An order, ready to be sent.
    pub fn order(&mut self, number: u64, paper: &Paper, tests: &[usize]) -> Result<Vec<u8>> {
        let sheet = &paper.sheet;
        if !self.tasks.contains_key(&sheet.digest) {
            let (packed, large) = Packed::new(Task::clone(&sheet.task), TASK_ROOM)?;
            let packed = Blob::from_bytes(wire::encode(&packed));
            self.need(large.into_iter().chain([packed.clone()]));
            self.tasks.insert(sheet.digest, packed);
        }
        let (packed, large) = Packed::new(paper.source.clone(), Size(INLINE.0 / 2))?;
        let source = Parcel::new(wire::encode(&packed));
        self.need(large.into_iter().chain(source.stored().cloned()));
        Ok(wire::encode(&Order { number, source, task: self.tasks[&sheet.digest].clone(), tests: tests.to_vec() }))
    }

    /// Has these files uploaded again, unless that has been done since the order that missed them.
    pub fn repair(&mut self, digests: &[Digest], order: u64) {
        for digest in digests {
            if let Some((blob, since)) = self.uploaded.get_mut(digest).filter(|(_, since)| order >= *since) {
                *since = u64::MAX;
                self.damaged.push(blob.clone());
            }
        }
    }

    /// Has every file looked for again before the next order goes out.
    pub fn doubt_uploads(&mut self) {
        self.due = self.uploaded.values().map(|(blob, _)| blob.clone()).collect();
    }

    /// Comes before new orders are numbered, since their numbers tell which of them could miss the old copy.
    pub fn replace_damaged(&mut self) -> Result<()> {
        if !self.damaged.is_empty() {
            Store::open(&self.link)?.put(&self.damaged, true)?;
            // Files that expire do so together.
            self.doubt_uploads();
        }
        self.uploaded.extend(self.damaged.drain(..).map(|blob| (blob.digest(), (blob, self.next_number + 1))));
        Ok(())
    }

    pub fn send(&mut self, orders: Vec<(String, Vec<u8>)>) -> Result<()> {
        if !self.due.is_empty() {
            Store::open(&self.link)?.put(&self.due, false)?;
            self.due.clear();
        }
        for queue in orders.iter().map(|(queue, _)| queue).collect::<HashSet<_>>() {
            self.link.wait(self.link.make_queue(queue))?;
            self.queues.insert(queue.clone());
        }
        self.link.send(orders)
    }

    /// For each queue, whether it is empty. Any that the server has lost is made again.
    pub fn are_empty(&self, queues: &[&Queue]) -> Result<Vec<bool>> {
        let is_empty = async |queue: &&Queue| {
            let queue = self.link.make_queue(&self.name(queue)).await?;
            anyhow::Ok(queue.cached_info().num_pending == 0 && queue.cached_info().num_ack_pending == 0)
        };
        self.link.wait(try_join_all(queues.iter().map(is_empty)))
    }

    pub fn open(&self, parcel: Parcel) -> Result<Judged> {
        let judged = match parcel {
            Parcel::Inline(bytes) => postcard::from_bytes(&bytes).ok(),
            stored => Store::open(&self.link)?.unwrap(stored)?,
        };
        judged.context("its report did not arrive whole")
    }

    fn need(&mut self, blobs: impl Iterator<Item = Blob>) {
        for blob in blobs {
            self.uploaded.entry(blob.digest()).or_insert_with(|| {
                self.due.push(blob.clone());
                (blob, 0)
            });
        }
    }
}

impl Drop for Dispatch {
    /// Whatever is left expires.
    fn drop(&mut self) {
        self.queues.insert(wire::reports_queue(self.id));
        let removals = join_all(self.queues.iter().map(|queue| self.link.remove_queue(queue)));
        let _ = self.link.runtime.block_on(async { tokio::time::timeout(TIDYING_TIME, removals).await });
    }
}
