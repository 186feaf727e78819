//! Searches for inputs that break programs, and shrinks them. docs/stress.md describes the method.

mod context;
mod reduce;
mod search;
mod shrink;

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::context::{StressContext, can_judge, shared_setup};
use self::search::Searched;
use crate::engine::{Case, Outcome};
use crate::judge::Stage;
use crate::results::Counterexample;
use crate::runner::Executable;

pub struct SearchOptions {
    /// Names the series of inputs: every generator seed is derived from it.
    pub series: String,
    pub search_time: Duration,
    /// How long each failing input may be shrunk.
    pub shrink_time: Duration,
    pub shows_progress: bool,
}

impl SearchOptions {
    fn stage<'a>(&self, context: &StressContext<'a>, name: &'static str, steps: usize) -> Option<Stage<'a>> {
        self.shows_progress.then(|| context.judge.stage(name, steps))
    }
}

pub struct SearchResults {
    /// A few inputs that between them break every program that was broken.
    pub cases: Vec<Case>,
    /// A result for each program, in the order in which they were given.
    pub programs: Vec<ProgramResult>,
    pub search_time: Duration,
    /// Whether some input could have been shrunk further with more time.
    pub was_cut_short: bool,
}

#[derive(Default)]
pub struct ProgramResult {
    pub cases_tried: usize,
    pub failure: Option<ProgramFailure>,
}

pub struct ProgramFailure {
    /// The shortest of [`SearchResults::cases`] that breaks the program, by its index.
    pub case: usize,
    pub counterexample: Counterexample,
}

/// A shrunk input, and how each program fails it.
struct ShrunkCase {
    case: Case,
    failures: Vec<Option<Outcome>>,
}

/// An error is the fault of the problem or of the judge, never of a program that is tried.
pub fn search(context: &StressContext, programs: &[Arc<Executable>], options: &SearchOptions) -> Result<SearchResults> {
    context.while_building(|| ())?;
    let start = Instant::now();
    let searched = search::first_failures(context, programs, options)?;
    let search_time = start.elapsed();

    let (mut shrunk, mut was_cut_short) = (Vec::<ShrunkCase>::new(), false);
    let stage = options.stage(context, "shrinking", searched.iter().filter(|one| one.failing.is_some()).count());
    for (index, Searched { failing, .. }) in searched.iter().enumerate() {
        let Some(failing) = failing else { continue };
        if shrunk.iter().all(|known| known.failures[index].is_none()) {
            let (failing, is_unfinished) = reduce::reduce(context, &programs[index], failing, options)?;
            was_cut_short |= is_unfinished;
            let others: Vec<_> = programs[..index].iter().chain(&programs[index + 1..]).map(Arc::as_ref).collect();
            let mut failures = context.test_all(&others, &failing.case)?;
            failures.insert(index, Some(failing.outcome));
            shrunk.push(ShrunkCase { case: failing.case, failures });
        }
        stage.iter().for_each(Stage::step);
    }
    drop(stage);

    let shrunk = cover(shrunk);
    let mut results = Vec::new();
    for (index, Searched { cases_tried, .. }) in searched.into_iter().enumerate() {
        let failed = shrunk.iter().enumerate().filter_map(|(at, one)| Some((at, one.failures[index].as_ref()?)));
        let failure = match failed.min_by_key(|(at, _)| shrunk[*at].case.input.size()) {
            Some((case, outcome)) => Some(ProgramFailure {
                case,
                counterexample: context.counterexample(&programs[index], &shrunk[case].case, outcome)?,
            }),
            None => None,
        };
        results.push(ProgramResult { cases_tried, failure });
    }
    let cases = shrunk.into_iter().map(|one| one.case).collect();
    Ok(SearchResults { cases, programs: results, search_time, was_cut_short })
}

/// A greedy set cover. It keeps picking the case that breaks the most programs not yet broken, the shortest on a tie.
fn cover(mut cases: Vec<ShrunkCase>) -> Vec<ShrunkCase> {
    let mut chosen: Vec<ShrunkCase> = Vec::new();
    loop {
        let is_new = |program: &usize| chosen.iter().all(|one| one.failures[*program].is_none());
        let gain = |one: &ShrunkCase| {
            (0..one.failures.len()).filter(|program| one.failures[*program].is_some()).filter(is_new).count()
        };
        let ranks = cases.iter().enumerate().map(|(at, one)| (Reverse(gain(one)), one.case.input.size(), at));
        match ranks.min() {
            Some((Reverse(1..), _, at)) => chosen.push(cases.remove(at)),
            _ => return chosen,
        }
    }
}
