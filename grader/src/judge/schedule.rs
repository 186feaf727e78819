//! The local pool: builds and tests on this machine's cores, through the cache.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::sitting::{Bench, Sitting, Traffic};
use super::{Event, Job, Judge, Judged, Pool, Task};
use crate::content::Digest;
use crate::problem::Kind;
use crate::results::Verdict;
use crate::runner::Build;

impl Pool for Judge {
    fn execute(&self, jobs: &[Job]) -> Result<Vec<Judged>> {
        let mut benches: HashMap<*const Task, Result<Bench>> = HashMap::new();
        for job in jobs {
            benches.entry(Arc::as_ptr(&job.task)).or_insert_with(|| Bench::new(self, &job.task));
        }
        let bench_of = |job: &Job| benches[&Arc::as_ptr(&job.task)].as_ref().map_err(|error| format!("{error:#}"));
        let plan = |job: &Job| match job.task.rules.kind {
            Kind::OutputOnly => Ok(None),
            _ => self.runner.plan(&job.source).map(Some).map_err(|error| format!("{error:#}")),
        };
        let plans: Vec<_> = self.threads.install(|| jobs.par_iter().map(plan).collect());

        // Identical sources sit a task once.
        let (mut distinct, mut seats) = (Vec::new(), HashMap::new());
        let mut seat = |job: &'_ Job, index: usize, build: Option<Arc<Build>>| {
            let bench = bench_of(job)?;
            let key = build.as_ref().map_or_else(|| Digest::of(&job.source), |build| build.key);
            Ok(*seats.entry((key, Arc::as_ptr(&job.task))).or_insert_with(|| {
                distinct.push((bench, &jobs[index].source, build, key));
                distinct.len() - 1
            }))
        };
        let seats: Vec<Result<usize, String>> =
            jobs.iter().zip(plans).enumerate().map(|(index, (job, plan))| seat(job, index, plan?)).collect();
        seats.iter().filter_map(|seat| seat.as_ref().err()).for_each(|fault| self.warn(fault.clone()));

        let traffic = Traffic::default();
        let sit = |(bench, source, build, key)| Sitting::new(bench, source, build, key, &traffic);
        let sittings: Vec<Sitting> = self.threads.install(|| distinct.into_par_iter().map(sit).collect());
        self.sit(&sittings, &traffic)?;

        let mut uses = vec![0; sittings.len()];
        seats.iter().flatten().for_each(|&seat| uses[seat] += 1);
        let mut judged: Vec<Judged> = sittings.into_iter().map(Sitting::finish).collect();
        let hand_out = |seat: Result<usize, String>| match seat {
            Ok(seat) => {
                uses[seat] -= 1;
                if uses[seat] == 0 { std::mem::take(&mut judged[seat]) } else { judged[seat].clone() }
            }
            Err(fault) => Judged::rejected(Verdict::JudgeError, fault),
        };
        Ok(seats.into_iter().map(hand_out).collect())
    }
}

impl Judge {
    fn sit(&self, sittings: &[Sitting], traffic: &Traffic) -> Result<()> {
        // A TLE that does not repeat can bring skipped tests back, hence the rounds.
        loop {
            let mut open: Vec<&Sitting> = sittings.iter().filter(|sitting| sitting.reopen()).collect();
            if open.is_empty() {
                return Ok(());
            }
            // A machine that cannot judge says so once, not for every submission.
            self.runner.walls()?;
            self.emit(Event::Stage("judging", open.iter().map(|sitting| sitting.steps()).sum()));
            let mut jury: Vec<&Build> = open.iter().flat_map(|sitting| sitting.jury()).collect();
            jury.sort_by_key(|build| build.key);
            jury.dedup_by_key(|build| build.key);
            jury.retain(|build| self.runner.needs_compiler(build));
            let mut unbuilt: Vec<&Build> = open
                .iter()
                .filter_map(|sitting| sitting.build())
                .filter(|build| self.runner.needs_compiler(build))
                .collect();
            let kits = self.runner.worth_preparing(unbuilt.iter().chain(&jury).copied());
            if !kits.is_empty() {
                // Those that gain from the preparation go last, to give it time.
                open.sort_by_cached_key(|sitting| sitting.build().is_some_and(Build::gains_from_preparation));
                unbuilt.sort_by_cached_key(|build| build.gains_from_preparation());
            }
            // While a checker builds, tests could only wait for it, so submissions are built first.
            let early = if jury.is_empty() { Vec::new() } else { [jury, unbuilt].concat() };

            // Each job's tests are spawned inside the pool, where rayon takes them before the next of these.
            self.threads.in_place_scope(|scope| {
                kits.iter().for_each(|kit| scope.spawn(|_| traffic.join(|| self.runner.prepare(kit)).0));
                early.iter().for_each(|build| scope.spawn(|_| drop(traffic.join(|| self.runner.build(build)))));
                open.iter().for_each(|sitting| scope.spawn(|scope| sitting.begin(scope)));
            });
            self.emit(Event::Done);

            open.retain(|sitting| sitting.has_doubts());
            if !open.is_empty() {
                self.emit(Event::Stage("confirming time limits", open.len()));
                for sitting in open {
                    sitting.settle();
                    self.emit(Event::Steps(1));
                }
                self.emit(Event::Done);
            }
        }
    }
}
