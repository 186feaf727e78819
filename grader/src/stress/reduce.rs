//! Makes a failing input smaller: by the generator first, then by the shrinker, with every step validated and judged.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::Result;
use parking_lot::Mutex;

use super::SearchOptions;
use super::context::StressContext;
use super::search::FailingCase;
use super::shrink::shrink;
use crate::content::{Blob, Digest};
use crate::engine::{Case, Outcome};
use crate::problem::seed_from;
use crate::results::Verdict;
use crate::runner::Executable;

/// How many inputs are generated in one round. Where the shrinker cannot follow, the generator gets more tries.
const TRIES: u32 = 32;
const TRIES_UNAIDED: u32 = 256;
/// Each step from one TLE to the next takes the whole time limit, and more of them would end on a borderline case.
const MAX_SLOW_STEPS: u32 = 4;

struct Reduction<'a> {
    context: &'a StressContext<'a>,
    program: &'a Executable,
    best: FailingCase<'a>,
    deadline: Instant,
    steps_left: u32,
    /// The inputs that were tried in vain.
    refused: Mutex<HashSet<Digest>>,
}

/// The smaller case, and whether the time ran out first.
pub fn reduce<'a>(
    context: &'a StressContext,
    program: &'a Executable,
    failing: &FailingCase<'a>,
    options: &SearchOptions,
) -> Result<(FailingCase<'a>, bool)> {
    let rules = &context.prepared.task.rules;
    let is_slow = failing.outcome.verdict == Verdict::TimeLimit;
    let slow_steps = MAX_SLOW_STEPS.min(options.shrink_time.div_duration_f64(3 * rules.limits.time) as u32);
    let mut reduction = Reduction {
        context,
        program,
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
        let confirmed = context.confirm_tle(program, &best.case)?;
        return Ok((confirmed.map_or(failing.clone(), |outcome| FailingCase { outcome, ..best }), was_cut_short));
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
                let input = context.generate(&context.generator_call(seed, size));
                let input = input.inspect_err(|error| context.pass_over(error)).ok()?;
                (input.size() < length).then_some((input, size))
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
            if let Some((case, outcome)) = self.try_input(input) {
                *queue.lock() = None;
                let failing = FailingCase { case, outcome, size, validators: self.best.validators };
                return Some((order, proposal, failing));
            }
            self.refused.lock().insert(digest);
        };
        let judge = self.context.judge;
        let found = judge.on_each_thread(|| judge.in_slot(look).ok().flatten()).into_iter().flatten();
        let (_, proposal, failing) = found.min_by_key(|(order, ..)| *order)?;
        (self.best, self.steps_left) = (failing, self.steps_left - 1);
        Some(proposal)
    }

    fn try_input(&self, input: Blob) -> Option<(Case, Outcome)> {
        let context = self.context;
        // A validator may well crash on a mangled input, and that is a refusal too.
        let complaint = context.complaint(self.best.validators, &input);
        if complaint.inspect_err(|error| context.pass_over(error)).ok()?.is_some() {
            return None;
        }
        let warn = |error: &anyhow::Error| {
            context.pass_over(error);
            if !context.judge.runner.cancellation.is_cancelled() {
                let id = &context.prepared.problem.id;
                let warning = "the reference or the checker fails on an input that the validator accepts";
                context.judge.warn(format!("{id}: {warning}; if the validator is lax, a shrunk input may be invalid"));
            }
        };
        let case = context.case(input).inspect_err(warn).ok()??;
        let (outcome, before) = (context.test(self.program, &case).inspect_err(warn).ok()??, &self.best.outcome);
        // A crash's message is its signal or its exit status.
        let is_same_crash = outcome.verdict != Verdict::RuntimeError || outcome.message == before.message;
        (outcome.verdict == before.verdict && is_same_crash).then_some((case, outcome))
    }
}
