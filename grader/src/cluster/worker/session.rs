//! A worker's dealings with one coordinator: it turns that coordinator's requests into jobs for the engine.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::heartbeat::{Caller, Heartbeat};
use super::intake::{self, Delivery};
use super::reporter::{Finished, Reporter};
use super::{Notice, Worker};
use crate::cache::Cache;
use crate::cluster::link::Link;
use crate::cluster::store::{Packed, Payload, Store};
use crate::cluster::wire::{self, JobFailure, JobRequest};
use crate::content::{Blob, Digest, Source};
use crate::engine::{Blobs, Event, Job, JobId, Priority, Task, TaskContext};
use crate::judge::Judge;
use crate::units::count;

/// Short enough for another coach to get a turn.
const BATCH_TIME: Duration = Duration::from_secs(15);
const REQUESTS_PER_CORE: usize = 32;
const MAX_REQUESTS: usize = 512;
const MAX_DELIVERIES: i64 = 5;
/// Past this many, the tasks that have arrived are forgotten.
const MAX_TASKS: usize = 64;

type ArrivedFiles = HashMap<Digest, Blob>;
/// The parts of tasks that the requests of one batch share, by the task and its tests.
type TaskParts = HashMap<(Digest, Vec<usize>), Result<Arc<TaskContext>, JobFailure>>;

pub struct Session {
    worker: Worker,
    link: Arc<Link>,
    store: Store,
    /// The worker's own, or an empty one for a coordinator that wants no cache.
    cache: Arc<Cache>,
    /// By the hash of its packed form, each with those of its files that have arrived.
    tasks: HashMap<Digest, (Task, ArrivedFiles)>,
    /// When the last batch was taken, and its size.
    last_batch: Option<(Instant, usize)>,
}

impl Session {
    pub fn new(worker: Worker, link: &Arc<Link>, no_cache: bool) -> Result<Self> {
        let cache = if no_cache { Arc::new(worker.cache.temporary_inside()?) } else { worker.cache.clone() };
        Ok(Self {
            worker,
            link: link.clone(),
            store: Store::open(link)?,
            cache,
            tasks: HashMap::new(),
            last_batch: None,
        })
    }

    /// Takes some requests and submits them, and says how many there were. Each is reported when it ends.
    pub fn take_batch(
        &mut self,
        caller: &Caller,
        id: u64,
        reporter: &Reporter,
        heartbeat: &Heartbeat,
    ) -> Result<usize> {
        let offers: Vec<_> = caller.call.offers.iter().filter(|offer| offer.workers.contains(&id)).collect();
        let deliveries = intake::take(&self.link, &offers, self.worker.engine.slots(), self.batch_size())?;
        let (taken, has_suspect) = (deliveries.len(), deliveries.iter().any(Delivery::is_suspect));
        if taken == 0 {
            return Ok(0);
        }
        self.last_batch = Some((Instant::now(), taken));
        (self.worker.log)(Notice::Note(format!("took {}", count(taken, "job"))));

        let (mut jobs, mut waiting, mut parts) = (Vec::new(), Vec::new(), HashMap::new());
        for delivery in deliveries {
            let Ok(request) = postcard::from_bytes::<JobRequest>(delivery.payload()) else {
                // What is no request has nobody waiting for it.
                self.link.wait(delivery.ack())?;
                continue;
            };
            let number = request.number;
            let job = match delivery.count() {
                ..=MAX_DELIVERIES => self.job(request, &mut parts),
                count => Err(JobFailure::Unfinished(count - 1)),
            };
            match job {
                Ok(job) => {
                    jobs.push(Ok(job));
                    waiting.push((number, delivery));
                }
                Err(failure) => reporter.report(Finished {
                    coordinator: caller.id,
                    request: number,
                    delivery,
                    result: Err(failure),
                }),
            }
        }

        let listener = report_each(waiting, caller.id, reporter.clone(), heartbeat);
        let judge = Judge::new(self.worker.engine.clone(), self.worker.runner(&self.cache)?, Arc::new(listener));
        if has_suspect {
            judge.alone(|| ())?;
            judge.submit(jobs).wait()?;
        } else {
            judge.submit(jobs);
        }
        // There may be slots to spare, and more on offer.
        let _ = heartbeat.waker.try_send(());
        Ok(taken)
    }

    /// As many as fit in [`BATCH_TIME`], going by the last batch.
    fn batch_size(&self) -> usize {
        let cores = self.worker.engine.slots();
        let fitting =
            |(began, size): (Instant, usize)| (size as f64 * BATCH_TIME.div_duration_f64(began.elapsed())) as usize;
        self.last_batch.map_or(usize::MAX, fitting).clamp(cores, cores * REQUESTS_PER_CORE).min(MAX_REQUESTS)
    }

    fn job(&mut self, request: JobRequest, parts: &mut TaskParts) -> Result<Job, JobFailure> {
        let part = parts.entry((request.task.digest(), request.tests));
        let task = part.or_insert_with_key(|(_, tests)| self.part(request.task, tests)).clone()?;
        let (mut source, mut files): (Source, _) = self.unpack(request.source)?;
        self.fill(&mut source, &mut files)?;
        Job::new(source, task, &self.worker.languages).map_err(|fault| JobFailure::Worker(fault.to_string()))
    }

    fn part(&mut self, packed: Blob, tests: &[usize]) -> Result<Arc<TaskContext>, JobFailure> {
        if self.tasks.len() > MAX_TASKS {
            self.tasks.clear();
        }
        let digest = packed.digest();
        let (task, mut files) = match self.tasks.remove(&digest) {
            Some(known) => known,
            None => self.unpack(Payload::Stored(packed))?,
        };
        wire::check_task(&task, tests)?;
        let mut part = task.part(tests);
        let filled = self.fill(&mut part, &mut files);
        self.tasks.insert(digest, (task, files));
        filled.map(|()| Arc::new(TaskContext::new(part)))
    }

    /// A value, and the small files that came with it.
    fn unpack<T: DeserializeOwned>(&self, payload: Payload) -> Result<(T, ArrivedFiles), JobFailure> {
        let lost = JobFailure::Files(Vec::from_iter(payload.stored().map(Blob::digest)));
        let Packed { value, small } = self.store.unwrap(payload)?.ok_or(lost)?;
        Ok((value, small.into_iter().map(Blob::from_bytes).map(|blob| (blob.digest(), blob)).collect()))
    }

    /// Gives each blob its bytes: from the files that have arrived, from the cache, or from the store.
    fn fill(&self, value: &mut impl Blobs, files: &mut ArrivedFiles) -> Result<(), JobFailure> {
        let blobs = value.blobs();
        let absent = blobs.iter().filter(|blob| !files.contains_key(&blob.digest()));
        let absent: HashMap<Digest, &Blob> = absent.map(|blob| (blob.digest(), &**blob)).collect();
        let find = |(digest, blob)| match self.cache.load(digest) {
            Some(cached) => Ok((digest, Some(cached))),
            None => self.store.get(blob, &self.cache).map(|arrived| (digest, arrived)),
        };
        let found = self
            .worker
            .engine
            .client_threads(Priority::Normal)
            .install(|| absent.into_par_iter().map(find).collect::<Result<Vec<_>>>())?;
        let mut lost = Vec::new();
        for (digest, blob) in found {
            match blob {
                Some(blob) => _ = files.insert(digest, blob),
                None => lost.push(digest),
            }
        }
        if !lost.is_empty() {
            return Err(JobFailure::Files(lost));
        }
        blobs.into_iter().for_each(|blob| *blob = files[&blob.digest()].clone());
        Ok(())
    }
}

/// A listener that reports each of these numbered requests when its job ends. Their jobs are queued in this order.
fn report_each(
    requests: Vec<(u64, Delivery)>,
    coordinator: u64,
    reporter: Reporter,
    heartbeat: &Heartbeat,
) -> impl Fn(Event) + Send + Sync + use<> {
    let state = Mutex::new((requests.into_iter(), HashMap::<JobId, _>::new()));
    let waker = heartbeat.waker.clone();
    move |event| {
        let (unqueued, queued) = &mut *state.lock();
        match event {
            Event::Queued { job, .. } => queued.extend(unqueued.next().map(|request| (job, request))),
            Event::Finished { job, judgement } => {
                if let Some((request, delivery)) = queued.remove(&job) {
                    reporter.report(Finished { coordinator, request, delivery, result: Ok(judgement) });
                }
                let _ = waker.try_send(());
            }
            _ => {}
        }
    }
}
