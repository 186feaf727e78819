//! Makes a find smaller: by the generator first, then by the shrinker, with every step validated and judged.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::Result;

use super::Plan;
use super::lab::{Lab, Suspect};
use super::search::Find;
use super::shrink::shrink;
use crate::content::{Blob, Digest};
use crate::judge::{Case, Outcome};
use crate::problem::seed_from;
use crate::results::Verdict;

/// Generated inputs in one round, where the shrinker will follow and where it cannot.
const TRIES: u32 = 32;
const TRIES_UNAIDED: u32 = 256;
/// Each step from one TLE to the next takes the whole time limit, and more of them would end on a borderline case.
const MOST_SLOW_STEPS: u32 = 4;

struct Reduction<'a> {
    lab: &'a Lab<'a>,
    suspect: &'a Suspect,
    best: Find<'a>,
    deadline: Instant,
    steps_left: u32,
    refused: Mutex<HashSet<Digest>>,
}

/// The smaller find, and whether the time ran out first.
pub fn reduce<'a>(lab: &'a Lab, suspect: &'a Suspect, find: Find<'a>, plan: &Plan) -> Result<(Find<'a>, bool)> {
    let rules = &lab.exam.task.rules;
    let is_slow = find.outcome.verdict == Verdict::TimeLimit;
    let slow_steps = MOST_SLOW_STEPS.min(plan.shrink.div_duration_f64(3 * rules.limits.time) as u32);
    let mut reduction = Reduction {
        lab,
        suspect,
        best: find.clone(),
        deadline: Instant::now() + plan.shrink,
        steps_left: if is_slow { slow_steps } else { u32::MAX },
        refused: Mutex::default(),
    };
    // Without a validator, an edited input may break the problem's promises, and failing it would be no fault.
    let may_edit = !find.gate.is_empty() && !rules.binary;
    reduction.regenerate(&plan.series, if may_edit { TRIES } else { TRIES_UNAIDED });
    if let Some(input) = String::from_utf8(reduction.best.case.input.bytes()?).ok().filter(|_| may_edit) {
        shrink(&input, |candidates| {
            reduction.step(candidates, |candidate| Some((Blob::from_bytes(candidate.text.as_bytes()), 1)))
        });
    }

    let Reduction { best, deadline, .. } = reduction;
    let was_cut_short = Instant::now() >= deadline;
    if is_slow && best.case.input != find.case.input {
        let settled = lab.settled(suspect, &best.case)?;
        return Ok((settled.map_or(find, |outcome| Find { outcome, ..best }), was_cut_short));
    }
    Ok((best, was_cut_short))
}

impl Reduction<'_> {
    /// Looks for a shorter input at this size or below, the smallest sizes first.
    fn regenerate(&mut self, series: &str, tries: u32) {
        for round in 0.. {
            let (lab, size, length) = (self.lab, self.best.size, self.best.case.input.size());
            let generate = |attempt: &u32| {
                let seed = seed_from(&[&lab.exam.problem.id, series, &format!("smaller {round} {attempt}")]);
                let size = 1 + attempt * size / tries;
                Some((lab.generate(&lab.recipe(seed, size)).ok().filter(|input| input.size() < length)?, size))
            };
            // The shrinker makes quicker work of an input that is already this short.
            if tries == TRIES && length < 100 || self.step(0..tries, generate).is_none() {
                return;
            }
        }
    }

    /// Takes the first candidate, in their order, whose input fails as the best one does. All cores look for it.
    fn step<C: Send>(
        &mut self,
        candidates: impl Iterator<Item = C> + Send,
        input_and_size: impl Fn(&C) -> Option<(Blob, u32)> + Sync,
    ) -> Option<C> {
        let queue = Mutex::new(Some(candidates.enumerate()).filter(|_| self.steps_left > 0));
        let look = |_: rayon::BroadcastContext| loop {
            let (order, candidate) = lock(&queue).as_mut().filter(|_| Instant::now() < self.deadline)?.next()?;
            let Some((input, size)) = input_and_size(&candidate) else { continue };
            let digest = input.digest();
            if lock(&self.refused).contains(&digest) {
                continue;
            }
            match self.try_input(input) {
                Some((case, outcome)) => {
                    *lock(&queue) = None;
                    return Some((order, candidate, Find { case, outcome, size, gate: self.best.gate }));
                }
                None => _ = lock(&self.refused).insert(digest),
            }
        };
        let found = self.lab.judge.threads.broadcast(look).into_iter().flatten();
        let (_, candidate, find) = found.min_by_key(|(order, ..)| *order)?;
        (self.best, self.steps_left) = (find, self.steps_left - 1);
        Some(candidate)
    }

    fn try_input(&self, input: Blob) -> Option<(Case, Outcome)> {
        // A validator may well crash on a mangled input, and that is a refusal too.
        if !matches!(self.lab.complaint(self.best.gate, &input), Ok(None)) {
            return None;
        }
        let doubt = |_: &anyhow::Error| {
            let id = &self.lab.exam.problem.id;
            let warning = "the reference or the checker fails on an input that the validator accepts";
            self.lab.judge.warn(format!("{id}: {warning}; if the validator is lax, a shrunk input may be invalid"));
        };
        let case = self.lab.case(input).inspect_err(doubt).ok()??;
        let (outcome, before) = (self.lab.trial(self.suspect, &case).inspect_err(doubt).ok()??, &self.best.outcome);
        // A crash's message is its signal or its exit status.
        let is_same_crash = outcome.verdict != Verdict::RuntimeError || outcome.message == before.message;
        (outcome.verdict == before.verdict && is_same_crash).then_some((case, outcome))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
