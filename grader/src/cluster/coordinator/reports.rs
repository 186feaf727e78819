//! What becomes of a shard that has been sent: it is recorded, confirmed elsewhere, tried again or given up.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use super::dispatcher::{Dispatcher, Shard};
use super::registry::Lane;
use crate::cluster::wire::{JobFailure, JobReport, ShardResult};
use crate::engine::{Origin, Outcome};
use crate::fault::Fault;
use crate::results::Verdict;
use crate::units::count;

const MAX_TRIES: u32 = 3;

impl Dispatcher {
    /// Finds the requests that the server has lost: those still not reported, a while after their queue was empty.
    pub(super) fn audit(&mut self) {
        let lost: Vec<_> = self.unseen.drain(..).filter_map(|number| self.sent.remove(&number)).collect();
        if !lost.is_empty() {
            self.outbox.doubt_uploads();
        }
        lost.into_iter().for_each(|shard| self.retry(shard, "the server lost it"));
        let queues: BTreeSet<_> = self.sent.values().map(|shard| &shard.queue).collect();
        let empty = self.outbox.empty_queues(queues).unwrap_or_default();
        let unseen = self.sent.iter().filter(|(_, shard)| empty.contains(&&shard.queue));
        self.unseen = unseen.map(|(number, _)| *number).collect();
    }

    pub(super) fn receive(&mut self, JobReport { request, worker, result }: JobReport) {
        let Some(name) = self.registry.lock().get(worker).map(|worker| worker.name.clone()) else { return };
        let Some(mut shard) = self.sent.remove(&request) else { return };
        let accepted = result.and_then(|payload| {
            let result = self.outbox.open(payload)?;
            result.check(shard.tests.len())?;
            self.accept(&mut shard, worker, result)
        });
        match accepted {
            Ok(()) if shard.tests.is_empty() => {}
            Ok(()) => self.unsent.push(shard),
            Err(JobFailure::Files(digests)) => {
                self.outbox.repair(&digests, request);
                self.retry(shard, &format!("{} did not reach worker {name} whole", count(digests.len(), "file")));
            }
            Err(JobFailure::Worker(reason)) => {
                self.registry.lock().blame(worker);
                shard.queue.lane = shard.queue.lane.max(Lane::Sound);
                self.retry(shard, &format!("worker {name} failed: {reason}"));
            }
            Err(JobFailure::Unfinished(times)) => {
                shard.work.reject(None, Fault::Machine(format!("workers took it {times} times, and none finished it")));
            }
        }
    }

    /// Gives the engine the results that are beyond doubt, and leaves in the shard the tests that must be run again.
    ///
    /// The tests that the worker skipped are not among those: the engine asks for them again if it needs them.
    fn accept(&mut self, shard: &mut Shard, worker: u64, result: ShardResult) -> Result<(), JobFailure> {
        let (work, mut registry) = (shard.work.clone(), self.registry.lock());
        let referee = registry.referee(&work.job.languages).unwrap_or(worker);
        let Some((worker, referee)) = registry.get(worker).zip(registry.get(referee)) else { return Ok(()) };
        let origin = result.origin.map(|origin| Arc::new(Origin { worker: Some(worker.name.clone()), ..origin }));
        let first_lane = shard.queue.lane;
        let stricter_lane =
            |outcome: Option<&Outcome>| worker.doubt(outcome, &work.job, referee).filter(|lane| *lane > first_lane);
        // On the last try the judge's failure stands, test by test, as it would on one machine.
        let is_last_try = shard.failures + 1 >= MAX_TRIES;

        let (outcomes, origin) = match (result.outcomes, origin) {
            (Ok(outcomes), Some(origin)) => (outcomes, origin),
            (Ok(_), None) => return Err(JobFailure::Worker("its report names no machine".to_owned())),
            (Err(Fault::Compile(_)), _) if let Some(lane) = stricter_lane(None) => {
                shard.queue.lane = lane;
                return Ok(());
            }
            (Err(fault), origin) if is_last_try || matches!(fault, Fault::Compile(_)) => {
                work.reject(origin.as_ref(), fault);
                shard.tests.clear();
                return Ok(());
            }
            (Err(fault), _) => return Err(JobFailure::Worker(fault.to_string())),
        };
        let mut failure = None;
        for (test, outcome) in mem::take(&mut shard.tests).into_iter().zip(outcomes) {
            let Some(outcome) = outcome else { continue };
            if outcome.verdict == Verdict::JudgeError && !is_last_try {
                failure.get_or_insert(JobFailure::Worker(outcome.message));
                shard.tests.push(test);
            } else if let Some(lane) = stricter_lane(Some(&outcome)) {
                shard.queue.lane = shard.queue.lane.max(lane);
                shard.tests.push(test);
            } else {
                work.record(&origin, test, outcome);
            }
        }
        failure.map_or(Ok(()), Err)
    }

    fn retry(&mut self, mut shard: Shard, reason: &str) {
        shard.failures += 1;
        if shard.failures < MAX_TRIES {
            self.unsent.push(shard);
        } else {
            shard.work.reject(None, Fault::Machine(format!("tried {MAX_TRIES} times; in the end {reason}")));
        }
    }
}
