//! Makes a failing input smaller: by the generator first, then by the shrinker, with every step validated and judged.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::Result;
use parking_lot::Mutex;

use super::SearchOptions;
use super::context::{Candidate, StressContext};
use super::search::FailingCase;
use super::shrink::shrink;
use crate::content::{Blob, Digest};
use crate::engine::{Case, Outcome};
use crate::problem::seed_from;
use crate::results::Verdict;

/// Generated inputs in one round, where the shrinker will follow and where it cannot.
const TRIES: u32 = 32;
const TRIES_UNAIDED: u32 = 256;
/// Each step from one TLE to the next takes the whole time limit, and more of them would end on a borderline case.
const MAX_SLOW_STEPS: u32 = 4;

struct Reduction<'a> {
    context: &'a StressContext<'a>,
    candidate: &'a Candidate,
    best: FailingCase<'a>,
    deadline: Instant,
    steps_left: u32,
    refused: Mutex<HashSet<Digest>>,
}

/// The smaller case, and whether the time ran out first.
pub fn reduce<'a>(
    context: &'a StressContext,
    candidate: &'a Candidate,
    failing: FailingCase<'a>,
    options: &SearchOptions,
) -> Result<(FailingCase<'a>, bool)> {
    let rules = &context.prepared.task.rules;
    let is_slow = failing.outcome.verdict == Verdict::TimeLimit;
    let slow_steps = MAX_SLOW_STEPS.min(options.shrink_time.div_duration_f64(3 * rules.limits.time) as u32);
    let mut reduction = Reduction {
        context,
        candidate,
        best: failing.clone(),
        deadline: Instant::now() + options.shrink_time,
        steps_left: if is_slow { slow_steps } else { u32::MAX },
        refused: Mutex::default(),
    };
    // Without a validator, an edited input may break the problem's promises, and failing it would be no fault.
    let may_edit = !failing.validators.is_empty() && !rules.binary;
    reduction.regenerate(&options.series, if may_edit { TRIES } else { TRIES_UNAIDED });
    if let Some(input) = String::from_utf8(reduction.best.case.input.bytes()?).ok().filter(|_| may_edit) {
        shrink(&input, |proposals| {
            reduction.step(proposals, |proposal| Some((Blob::from_bytes(proposal.text.as_bytes()), 1)))
        });
    }

    let Reduction { best, deadline, .. } = reduction;
    let was_cut_short = Instant::now() >= deadline;
    if is_slow && best.case.input != failing.case.input {
        let confirmed = context.confirm_tle(candidate, &best.case)?;
        return Ok((confirmed.map_or(failing, |outcome| FailingCase { outcome, ..best }), was_cut_short));
    }
    Ok((best, was_cut_short))
}

impl Reduction<'_> {
    /// Looks for a shorter input at this size or below, the smallest sizes first.
    fn regenerate(&mut self, series: &str, tries: u32) {
        for round in 0.. {
            let (context, size, length) = (self.context, self.best.size, self.best.case.input.size());
            let generate = |attempt: &u32| {
                let seed = seed_from(&[&context.prepared.problem.id, series, &format!("smaller {round} {attempt}")]);
                let size = 1 + attempt * size / tries;
                Some((
                    context.generate(&context.generator_call(seed, size)).ok().filter(|input| input.size() < length)?,
                    size,
                ))
            };
            // The shrinker makes quicker work of an input that is already this short.
            if tries == TRIES && length < 100 || self.step(0..tries, generate).is_none() {
                return;
            }
        }
    }

    /// Takes the first proposal, in their order, whose input fails as the best one does. All cores look for it.
    fn step<C: Send>(
        &mut self,
        proposals: impl Iterator<Item = C> + Send,
        input_and_size: impl Fn(&C) -> Option<(Blob, u32)> + Sync,
    ) -> Option<C> {
        let queue = Mutex::new(Some(proposals.enumerate()).filter(|_| self.steps_left > 0));
        let look = || loop {
            let (order, proposal) = queue.lock().as_mut().filter(|_| Instant::now() < self.deadline)?.next()?;
            let Some((input, size)) = input_and_size(&proposal) else { continue };
            let digest = input.digest();
            if self.refused.lock().contains(&digest) {
                continue;
            }
            match self.try_input(input) {
                Some((case, outcome)) => {
                    *queue.lock() = None;
                    return Some((
                        order,
                        proposal,
                        FailingCase { case, outcome, size, validators: self.best.validators },
                    ));
                }
                None => _ = self.refused.lock().insert(digest),
            }
        };
        let judge = self.context.judge;
        let found = judge.on_each_thread(|| judge.in_slot(look).ok().flatten()).into_iter().flatten();
        let (_, proposal, failing) = found.min_by_key(|(order, ..)| *order)?;
        (self.best, self.steps_left) = (failing, self.steps_left - 1);
        Some(proposal)
    }

    fn try_input(&self, input: Blob) -> Option<(Case, Outcome)> {
        // A validator may well crash on a mangled input, and that is a refusal too.
        if !matches!(self.context.complaint(self.best.validators, &input), Ok(None)) {
            return None;
        }
        let warn = |_: &anyhow::Error| {
            if self.context.judge.runner.cancellation.is_cancelled() {
                return;
            }
            let id = &self.context.prepared.problem.id;
            let warning = "the reference or the checker fails on an input that the validator accepts";
            self.context.judge.warn(format!("{id}: {warning}; if the validator is lax, a shrunk input may be invalid"));
        };
        let case = self.context.case(input).inspect_err(warn).ok()??;
        let (outcome, before) = (self.context.test(self.candidate, &case).inspect_err(warn).ok()??, &self.best.outcome);
        // A crash's message is its signal or its exit status.
        let is_same_crash = outcome.verdict != Verdict::RuntimeError || outcome.message == before.message;
        (outcome.verdict == before.verdict && is_same_crash).then_some((case, outcome))
    }
}
