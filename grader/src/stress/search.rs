//! Tries programs on one numbered series of cases, until each has failed or the time is up.
//!
//! A program's find is the first case of the series that it fails, so scheduling cannot change it. Each program goes
//! at its own pace, with an equal share of the time, so a slow one holds nobody back.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::Plan;
use super::lab::{Gate, Lab, Suspect};
use crate::judge::{Case, Event, Outcome, Tool};
use crate::problem::seed_from;
use crate::results::Verdict;

const LARGEST_SIZE: usize = 100;
/// The first cases are all validated, and then one in so many, as well as each that a program fails.
const ALWAYS_VALIDATED: usize = 100;
const VALIDATED_EVERY: usize = 7;
/// Bytes of cases that are kept for the programs that come to them later.
const MOST_KEPT: u64 = 256 << 20;

/// A valid case that a program fails.
#[derive(Clone)]
pub struct Find<'a> {
    pub case: Case,
    pub outcome: Outcome,
    /// The generator's.
    pub size: u32,
    pub gate: &'a Gate,
}

/// How far one program has come.
#[derive(Default)]
struct Trail<'a> {
    next: usize,
    tried: usize,
    spent: Duration,
    /// The earliest case that it failed, or that showed a fault of the problem.
    end: Option<(usize, Result<Find<'a>>)>,
    in_doubt: bool,
}

#[derive(Default)]
struct State<'a> {
    trails: Vec<Trail<'a>>,
    kept: HashMap<usize, Option<Case>>,
    kept_bytes: u64,
    /// For a TLE to be settled, or because the problem is at fault.
    halted: bool,
    seconds_shown: u64,
}

struct Search<'a> {
    lab: &'a Lab<'a>,
    suspects: &'a [Suspect],
    plan: &'a Plan,
    start: Instant,
    state: Mutex<State<'a>>,
}

/// For each program, how many cases it was tried on and the first that it failed.
pub fn search<'a>(lab: &'a Lab, suspects: &'a [Suspect], plan: &'a Plan) -> Result<Vec<(usize, Option<Find<'a>>)>> {
    let state = State { trails: suspects.iter().map(|_| Trail::default()).collect(), ..State::default() };
    let search = Search { lab, suspects, plan, start: Instant::now(), state: Mutex::new(state) };
    loop {
        plan.report(lab, Event::Stage("searching, in seconds", plan.search.as_secs() as usize));
        lab.judge.threads.broadcast(|_| search.work());
        plan.report(lab, Event::Done);

        let state = &mut *search.state();
        let is_faulty = state.trails.iter().any(|trail| matches!(trail.end, Some((_, Err(_)))));
        if is_faulty || !std::mem::take(&mut state.halted) {
            let finish = |trail: Trail<'a>| Ok((trail.tried, trail.end.map(|(_, end)| end).transpose()?));
            return state.trails.drain(..).map(finish).collect();
        }
        state.seconds_shown = 0;
        for (trail, suspect) in state.trails.iter_mut().zip(suspects).filter(|(trail, _)| trail.in_doubt) {
            let Some((index, Ok(find))) = trail.end.take() else { continue };
            trail.end = lab.settled(suspect, &find.case)?.map(|outcome| (index, Ok(Find { outcome, ..find })));
            (trail.next, trail.in_doubt) = (index + 1, false);
        }
    }
}

impl<'a> Search<'a> {
    fn work(&self) {
        while let Some((suspect, index)) = self.take() {
            let start = Instant::now();
            let size = size_for(index);
            let recipe = self.lab.recipe(self.seed_of(index), size);
            let case = self.case(index, &recipe);
            let was_tried = matches!(case, Ok(Some(_)));
            let end = case.and_then(|case| case.map_or(Ok(None), |case| self.trial(suspect, case, size)));
            let end = end.with_context(|| format!("the problem is at fault, on the input from `{}`", command(&recipe)));

            let state = &mut *self.state();
            let trail = &mut state.trails[suspect];
            trail.spent += start.elapsed();
            trail.tried += usize::from(was_tried);
            if let Some(end) = end.transpose()
                && trail.end.as_ref().is_none_or(|(earliest, _)| index < *earliest)
            {
                trail.in_doubt = end.as_ref().is_ok_and(|find| find.outcome.verdict == Verdict::TimeLimit);
                state.halted |= trail.in_doubt || end.is_err();
                trail.end = Some((index, end));
            }
        }
    }

    /// The program that has had the least time, and its next case.
    fn take(&self) -> Option<(usize, usize)> {
        let (state, elapsed) = (&mut *self.state(), self.start.elapsed());
        if elapsed.as_secs() > state.seconds_shown {
            let shown = std::mem::replace(&mut state.seconds_shown, elapsed.as_secs());
            self.plan.report(self.lab, Event::Steps((elapsed.as_secs() - shown) as usize));
        }
        let is_late = elapsed >= self.plan.search;
        // However short the time, every program gets a case.
        let is_open = |trail: &Trail| !state.halted && trail.end.is_none() && (!is_late || trail.next == 0);
        let open = state.trails.iter().enumerate().filter(|(_, trail)| is_open(trail));
        let (suspect, _) = open.min_by_key(|(_, trail)| (trail.spent, trail.next))?;
        let trail = &mut state.trails[suspect];
        trail.next += 1;
        Some((suspect, trail.next - 1))
    }

    fn seed_of(&self, index: usize) -> u64 {
        seed_from(&[&self.lab.exam.problem.id, &self.plan.series, &index.to_string()])
    }

    /// None if the input is not wanted.
    fn case(&self, index: usize, recipe: &Tool) -> Result<Option<Case>> {
        if let Some(case) = self.state().kept.get(&index) {
            return Ok(case.clone());
        }
        let input = self.lab.generate(recipe)?;
        let is_checked = self.lab.is_for_one_group || index < ALWAYS_VALIDATED || index.is_multiple_of(VALIDATED_EVERY);
        let case = if is_checked && self.lab.admit(&input)?.is_none() {
            None
        } else {
            // The reference owes no answer to an invalid input.
            self.lab.case(input.clone()).or_else(|fault| self.lab.admit(&input).and(Err(fault)))?
        };
        let mut state = self.state();
        if self.suspects.len() > 1 && state.kept_bytes < MOST_KEPT {
            let held = case.as_ref().map_or(0, |case| case.input.size() + case.answer.size());
            state.kept_bytes += held + size_of::<Case>() as u64;
            state.kept.insert(index, case.clone());
        }
        Ok(case)
    }

    fn trial(&self, suspect: usize, case: Case, size: u32) -> Result<Option<Find<'a>>> {
        let Some(outcome) = self.lab.trial(&self.suspects[suspect], &case).transpose() else { return Ok(None) };
        let Some(gate) = self.lab.admit(&case.input)? else { return Ok(None) };
        Ok(Some(Find { outcome: outcome?, case, size, gate }))
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Sizes rise at first. Then most stay small, since small cases are quick and find most faults.
fn size_for(index: usize) -> u32 {
    let ceiling = LARGEST_SIZE.min(1 + 4 * index);
    // Multiples of the golden ratio fill the interval evenly.
    let share = if index % 30 == 29 { 1.0 } else { (index as f64 * 0.618_033_988_749_895).fract() };
    ceiling.min(1 + (ceiling as f64 * share * share * share * share) as usize) as u32
}

fn command(tool: &Tool) -> String {
    [std::slice::from_ref(&tool.label), &tool.args].concat().join(" ")
}
