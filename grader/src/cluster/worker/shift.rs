//! A worker's work for one coordinator. All that it learns on the way goes when the coordinator does.

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::intake::{Batch, deliveries};
use super::switchboard::Caller;
use super::{Notice, RETRY_AFTER, Worker};
use crate::cache::Cache;
use crate::cluster::link::{HELD, Link};
use crate::cluster::store::{Packed, Parcel, Store};
use crate::cluster::wire::{self, Failure, Offer, Order, Report};
use crate::content::{Blob, Digest, Source};
use crate::judge::{Blobs, Event, Job, Judge, Judged, Options, Pool, Task};
use crate::units::{count, show_time};

/// Long enough for the idle cores at a batch's end to cost little, short enough for another coach to get a turn.
const BATCH_TIME: Duration = Duration::from_secs(15);
const ORDERS_PER_CORE: usize = 32;
const MOST_ORDERS: usize = 512;
const MOST_DELIVERIES: i64 = 5;

pub struct Shift<'a> {
    worker: &'a Worker,
    link: &'a Link,
    id: u64,
    coordinator: u64,
    judge: Judge,
    store: Store<'a>,
    tasks: HashMap<Digest, Task>,
    files: HashMap<Digest, Blob>,
    /// How many orders fit in [`BATCH_TIME`], going by the last batch.
    appetite: usize,
    steps: Arc<AtomicU32>,
    _blank_cache: Option<TempDir>,
}

/// The parts of tasks that one batch's orders share.
type Parts = HashMap<(Digest, Vec<usize>), Result<Arc<Task>, Failure>>;

impl<'a> Shift<'a> {
    pub fn begin(worker: &'a Worker, link: &'a Link, id: u64, caller: &Caller) -> Result<Self> {
        let runner = &worker.judge.runner;
        // Inside the real cache, it is hidden from programs, and trimmed away if the worker is killed.
        let blank =
            caller.call.no_cache.then(|| TempDir::with_prefix_in("draft-", runner.cache.location())).transpose()?;
        let cache = blank.as_ref().map_or(Ok(runner.cache.clone()), |blank| Cache::open(blank.path()).map(Arc::new))?;
        let private = worker.private.iter().cloned().chain([runner.cache.location().to_owned()]).collect();
        let options = Options { jobs: worker.judge.threads.current_num_threads(), private, sandbox: true };

        let (say, steps, is_counting) = (worker.say, caller.steps.clone(), AtomicBool::new(false));
        let listener = move |event| match event {
            Event::Stage(stage, _) => is_counting.store(stage == "judging", Ordering::Relaxed),
            Event::Steps(done) if is_counting.load(Ordering::Relaxed) => {
                _ = steps.fetch_add(done as u32, Ordering::Relaxed)
            }
            Event::Warning(warning) => say(Notice::Warning(warning)),
            Event::Steps(_) | Event::Done => {}
        };
        Ok(Self {
            worker,
            link,
            id,
            coordinator: caller.id,
            judge: Judge::new(runner.languages.clone(), cache, options, listener)?,
            store: Store::open(link)?,
            tasks: HashMap::new(),
            files: HashMap::new(),
            appetite: usize::MAX,
            steps: caller.steps.clone(),
            _blank_cache: blank,
        })
    }

    /// Judges one batch, and says whether there was any.
    pub fn take_turn(&mut self, offers: &[&Offer]) -> Result<bool> {
        let cores = self.judge.threads.current_num_threads();
        let most = self.appetite.clamp(cores, cores * ORDERS_PER_CORE).min(MOST_ORDERS);
        let batch = Batch::take(self.link, offers, cores, most)?;
        if batch.messages.is_empty() {
            return Ok(false);
        }
        let (start, taken) = (Instant::now(), count(batch.messages.len(), "job"));
        (self.worker.say)(Notice::Note(format!("took {taken}")));

        let (mut results, mut numbers, mut jobs, mut parts) = (Vec::new(), Vec::new(), Vec::new(), Parts::new());
        for message in batch.messages.iter() {
            // What is no order has nobody waiting for it.
            let Ok(order) = postcard::from_bytes::<Order>(&message.payload) else { continue };
            let number = order.number;
            let job = match deliveries(message) {
                ..=MOST_DELIVERIES => self.job(order, &mut parts),
                deliveries => Err(Failure::Unfinished(deliveries - 1)),
            };
            match job {
                Ok(job) => {
                    numbers.push(number);
                    jobs.push(job);
                }
                Err(failure) => results.push((number, Err(failure))),
            }
        }
        results.extend(numbers.into_iter().zip(self.execute(&jobs)));
        self.steps.store(0, Ordering::Relaxed);
        self.appetite = (batch.messages.len() as f64 * BATCH_TIME.div_duration_f64(start.elapsed())) as usize;

        self.report(results)?;
        batch.finish(self.link)?;
        (self.worker.say)(Notice::Note(format!("finished {taken} in {}", show_time(start.elapsed()))));
        Ok(true)
    }

    fn job(&mut self, order: Order, parts: &mut Parts) -> Result<Job, Failure> {
        let part = parts.entry((order.task.digest(), order.tests));
        let task = part.or_insert_with_key(|(_, tests)| self.part(order.task, tests)).clone()?;
        let mut source: Source = self.unpack(order.source)?;
        self.fill(&mut source)?;
        Ok(Job { source, task })
    }

    fn part(&mut self, packed: Blob, tests: &[usize]) -> Result<Arc<Task>, Failure> {
        let digest = packed.digest();
        if !self.tasks.contains_key(&digest) {
            let task = self.unpack(Parcel::Stored(packed))?;
            wire::check_task(&task)?;
            self.tasks.insert(digest, task);
        }
        wire::check_tests(tests, &self.tasks[&digest])?;
        let mut part = self.tasks[&digest].part(tests);
        self.fill(&mut part)?;
        Ok(Arc::new(part))
    }

    fn unpack<T: DeserializeOwned>(&mut self, parcel: Parcel) -> Result<T, Failure> {
        let lost = Failure::Files(Vec::from_iter(parcel.stored().map(Blob::digest)));
        let Packed { value, small } = self.store.unwrap(parcel)?.ok_or(lost)?;
        self.files.extend(small.into_iter().map(Blob::from_bytes).map(|blob| (blob.digest(), blob)));
        Ok(value)
    }

    /// Gives each blob its bytes: from what has arrived, from the cache, or from the store.
    fn fill(&mut self, value: &mut impl Blobs) -> Result<(), Failure> {
        let blobs = value.blobs();
        let absent = blobs.iter().filter(|blob| !self.files.contains_key(&blob.digest()));
        let absent: HashMap<Digest, &Blob> = absent.map(|blob| (blob.digest(), &**blob)).collect();
        let cache = self.judge.cache();
        let find = |(digest, blob)| {
            let found = cache.load(digest).map_or_else(|| self.store.get(blob, cache), |blob| Ok(Some(blob)))?;
            anyhow::Ok((digest, found))
        };
        let mut lost = Vec::new();
        for (digest, found) in
            self.judge.threads.install(|| absent.into_par_iter().map(find).collect::<Result<Vec<_>>>())?
        {
            match found {
                Some(blob) => _ = self.files.insert(digest, blob),
                None => lost.push(digest),
            }
        }
        if !lost.is_empty() {
            return Err(Failure::Files(lost));
        }
        blobs.into_iter().for_each(|blob| *blob = self.files[&blob.digest()].clone());
        Ok(())
    }

    fn execute(&self, jobs: &[Job]) -> Vec<Result<Judged, Failure>> {
        let judged = panic::catch_unwind(AssertUnwindSafe(|| self.judge.execute(jobs)));
        match judged.unwrap_or_else(|_| Err(anyhow!("the judge failed"))).map_err(Failure::from) {
            Ok(judged) => judged.into_iter().map(Ok).collect(),
            Err(failure) if jobs.len() == 1 => vec![Err(failure)],
            // One job's fault is not to cost the others.
            Err(_) => jobs.chunks(1).flat_map(|job| self.execute(job)).collect(),
        }
    }

    /// Outlasts a short outage. After a longer one the orders are delivered again, and the cache has their results.
    fn report(&self, results: Vec<(u64, Result<Judged, Failure>)>) -> Result<()> {
        let (mut reports, mut large) = (Vec::new(), Vec::new());
        for (order, result) in results {
            let result = result.map(|judged| Parcel::new(wire::encode(&judged)));
            large.extend(result.as_ref().ok().and_then(Parcel::stored).cloned());
            let report = wire::encode(&Report { order, worker: self.id, result });
            reports.push((wire::reports_queue(self.coordinator), report));
        }
        let start = Instant::now();
        loop {
            match self.store.put(&large, true).and_then(|()| self.link.send(reports.iter().cloned())) {
                Err(_) if start.elapsed() < HELD => thread::sleep(RETRY_AFTER),
                result => return result.map_err(|error| error.context("cannot report results")),
            }
        }
    }
}
