//! Tries programs on one numbered series of cases, until each has failed or the time is up.
//!
//! What is reported is the first case of the series that a program fails, so scheduling cannot change it. Each program
//! goes at its own pace, with an equal share of the time, so a slow one holds nobody back.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::SearchOptions;
use super::context::{StressContext, Validators};
use crate::engine::{Case, Outcome};
use crate::judge::{JuryProgram, Stage};
use crate::problem::seed_from;
use crate::results::Verdict;
use crate::runner::Executable;

const MAX_SIZE: usize = 100;
/// The first cases are all validated, and then one in so many, as well as each that a program fails.
const ALWAYS_VALIDATED: usize = 100;
const VALIDATED_EVERY: usize = 7;
/// Bytes of cases that are kept for the programs that come to them later.
const MAX_KEPT_BYTES: u64 = 256 << 20;

/// A valid case that a program fails.
#[derive(Clone)]
pub struct FailingCase<'a> {
    pub case: Case,
    pub outcome: Outcome,
    /// The size that the generator was asked for.
    pub size: u32,
    /// The set that accepted the input, and must accept whatever it is shrunk to.
    pub validators: &'a Validators,
}

/// How the search went for one program.
pub struct Searched<'a> {
    pub cases_tried: usize,
    /// The first case of the series that it fails.
    pub failing: Option<FailingCase<'a>>,
}

/// How far one program has come.
#[derive(Default)]
struct ProgramState<'a> {
    next: usize,
    tried: usize,
    spent: Duration,
    /// The earliest case that it failed, or that showed a fault of the problem.
    end: Option<(usize, Result<FailingCase<'a>>)>,
    unconfirmed_tle: bool,
}

#[derive(Default)]
struct SearchState<'a> {
    progress: Vec<ProgramState<'a>>,
    kept: HashMap<usize, Option<Case>>,
    kept_bytes: u64,
    /// All threads stop, for a TLE to be confirmed or because the problem is at fault.
    halted: bool,
    seconds_shown: u64,
}

struct Searcher<'a> {
    context: &'a StressContext<'a>,
    programs: &'a [Arc<Executable>],
    options: &'a SearchOptions,
    start: Instant,
    stage: Option<Stage<'a>>,
    state: Mutex<SearchState<'a>>,
}

pub fn first_failures<'a>(
    context: &'a StressContext,
    programs: &'a [Arc<Executable>],
    options: &'a SearchOptions,
) -> Result<Vec<Searched<'a>>> {
    let state =
        SearchState { progress: programs.iter().map(|_| ProgramState::default()).collect(), ..SearchState::default() };
    let stage = options.stage(context, "searching, in seconds", options.search_time.as_secs() as usize);
    let search = Searcher { context, programs, options, start: Instant::now(), stage, state: Mutex::new(state) };
    loop {
        context.judge.on_each_thread(|| while context.judge.in_slot(|| search.try_next_case()) == Ok(true) {});
        context.judge.runner.cancellation.check()?;

        let state = &mut *search.state.lock();
        let is_faulty = state.progress.iter().any(|progress| matches!(progress.end, Some((_, Err(_)))));
        if is_faulty || !std::mem::take(&mut state.halted) {
            let mut searched = Vec::new();
            for ProgramState { tried, end, .. } in state.progress.drain(..) {
                searched.push(Searched { cases_tried: tried, failing: end.map(|(_, end)| end).transpose()? });
            }
            return Ok(searched);
        }
        for (progress, program) in state.progress.iter_mut().zip(programs) {
            if std::mem::take(&mut progress.unconfirmed_tle)
                && let Some((index, Ok(failing))) = progress.end.take()
            {
                let confirmed = context.confirm_tle(program, &failing.case)?;
                progress.end = confirmed.map(|outcome| (index, Ok(FailingCase { outcome, ..failing })));
                progress.next = index + 1;
            }
        }
    }
}

impl<'a> Searcher<'a> {
    /// Returns whether there was a case left to try.
    fn try_next_case(&self) -> bool {
        let Some((program, index)) = self.take() else { return false };
        let (start, size) = (Instant::now(), size_for(index));
        let generator_call = self.context.generator_call(self.seed_of(index), size);
        let case = self.case(index, &generator_call);
        let was_tried = matches!(case, Ok(Some(_)));
        let end = case.and_then(|case| case.map_or(Ok(None), |case| self.test(program, case, size)));
        let end =
            end.with_context(|| format!("the problem is at fault, on the input from `{}`", generator_call.command()));

        let state = &mut *self.state.lock();
        let progress = &mut state.progress[program];
        progress.spent += start.elapsed();
        progress.tried += usize::from(was_tried);
        if let Some(end) = end.transpose()
            && progress.end.as_ref().is_none_or(|(earliest, _)| index < *earliest)
        {
            progress.unconfirmed_tle = end.as_ref().is_ok_and(|failing| failing.outcome.verdict == Verdict::TimeLimit);
            state.halted |= progress.unconfirmed_tle || end.is_err();
            progress.end = Some((index, end));
        }
        true
    }

    /// The program that has had the least time, and its next case.
    fn take(&self) -> Option<(usize, usize)> {
        let (state, elapsed) = (&mut *self.state.lock(), self.start.elapsed());
        while state.seconds_shown < elapsed.as_secs() {
            state.seconds_shown += 1;
            self.stage.iter().for_each(Stage::step);
        }
        let is_late = elapsed >= self.options.search_time;
        // However short the time, every program gets a case.
        let is_open =
            |progress: &ProgramState| !state.halted && progress.end.is_none() && (!is_late || progress.next == 0);
        let open = state.progress.iter().enumerate().filter(|(_, progress)| is_open(progress));
        let (program, _) = open.min_by_key(|(_, progress)| (progress.spent, progress.next))?;
        let progress = &mut state.progress[program];
        progress.next += 1;
        Some((program, progress.next - 1))
    }

    fn seed_of(&self, index: usize) -> u64 {
        seed_from(&[&self.context.prepared.problem.id, &self.options.series, &index.to_string()])
    }

    /// Returns `None` if the input is of another group, or is one of those to avoid.
    fn case(&self, index: usize, generator_call: &JuryProgram) -> Result<Option<Case>> {
        if let Some(case) = self.state.lock().kept.get(&index) {
            return Ok(case.clone());
        }
        let input = self.context.generate(generator_call)?;
        let is_checked =
            self.context.is_for_one_group || index < ALWAYS_VALIDATED || index.is_multiple_of(VALIDATED_EVERY);
        let case = if is_checked && self.context.validate(&input)?.is_none() {
            None
        } else {
            // The reference owes no answer to an invalid input.
            self.context.case(input.clone()).or_else(|fault| self.context.validate(&input).and(Err(fault)))?
        };
        let mut state = self.state.lock();
        if self.programs.len() > 1 && state.kept_bytes < MAX_KEPT_BYTES {
            let held = case.as_ref().map_or(0, |case| case.input.size() + case.answer.size());
            state.kept_bytes += held + size_of::<Case>() as u64;
            state.kept.insert(index, case.clone());
        }
        Ok(case)
    }

    fn test(&self, program: usize, case: Case, size: u32) -> Result<Option<FailingCase<'a>>> {
        let Some(outcome) = self.context.test(&self.programs[program], &case).transpose() else { return Ok(None) };
        let Some(validators) = self.context.validate(&case.input)? else { return Ok(None) };
        Ok(Some(FailingCase { outcome: outcome?, case, size, validators }))
    }
}

/// Sizes rise at first. Then most stay small, since small cases are quick and find most faults.
fn size_for(index: usize) -> u32 {
    let ceiling = MAX_SIZE.min(1 + 4 * index);
    // Multiples of the golden ratio fill the interval evenly.
    let share = if index % 30 == 29 { 1.0 } else { (index as f64 * 0.618_033_988_749_895).fract() };
    ceiling.min(1 + (ceiling as f64 * share * share * share * share) as usize) as u32
}
