//! Searches for inputs that break programs, and shrinks them. docs/stress.md describes the method.

mod context;
mod entries;
mod reduce;
mod search;
mod shrink;

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::context::{Candidate, StressContext, shared_setup};
pub use self::entries::search_entries;
use crate::engine::{Case, Outcome};
use crate::judge::Stage;
use crate::results::Counterexample;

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
    /// A few inputs that between them break every candidate that was broken.
    pub cases: Vec<Case>,
    /// In the order in which the candidates were given.
    pub candidates: Vec<CandidateResult>,
    pub searched: Duration,
    /// Whether some input could have been shrunk further with more time.
    pub was_cut_short: bool,
}

#[derive(Default)]
pub struct CandidateResult {
    pub cases_tried: usize,
    pub failure: Option<CandidateFailure>,
}

pub struct CandidateFailure {
    /// The shortest of [`SearchResults::cases`] that breaks the candidate, by its index.
    pub case: usize,
    pub counterexample: Counterexample,
}

/// A shrunk input, and how each candidate fails it.
struct ShrunkCase {
    case: Case,
    failures: Vec<Option<Outcome>>,
}

/// An error is the fault of the problem or of the judge, never of a candidate.
pub fn search(context: &StressContext, candidates: &[Candidate], options: &SearchOptions) -> Result<SearchResults> {
    context.while_building(|| ())?;
    let start = Instant::now();
    let (tried, found): (Vec<_>, Vec<_>) = search::first_failures(context, candidates, options)?.into_iter().unzip();
    let searched = start.elapsed();

    let (mut shrunk, mut was_cut_short) = (Vec::<ShrunkCase>::new(), false);
    let stage = options.stage(context, "shrinking", found.iter().flatten().count());
    for (index, failing) in found.into_iter().enumerate() {
        let Some(failing) = failing else { continue };
        if shrunk.iter().all(|known| known.failures[index].is_none()) {
            let (failing, is_unfinished) = reduce::reduce(context, &candidates[index], failing, options)?;
            was_cut_short |= is_unfinished;
            let others: Vec<_> = candidates[..index].iter().chain(&candidates[index + 1..]).collect();
            let mut failures = context.test_all(&others, &failing.case)?;
            failures.insert(index, Some(failing.outcome));
            shrunk.push(ShrunkCase { case: failing.case, failures });
        }
        stage.iter().for_each(Stage::step);
    }
    drop(stage);

    let shrunk = cover(shrunk);
    let mut results = Vec::new();
    for (index, cases_tried) in tried.into_iter().enumerate() {
        let failed = shrunk.iter().enumerate().filter_map(|(at, one)| Some((at, one.failures[index].as_ref()?)));
        let failure = match failed.min_by_key(|(at, _)| shrunk[*at].case.input.size()) {
            Some((case, outcome)) => Some(CandidateFailure {
                case,
                counterexample: context.counterexample(&candidates[index], &shrunk[case].case, outcome)?,
            }),
            None => None,
        };
        results.push(CandidateResult { cases_tried, failure });
    }
    let cases = shrunk.into_iter().map(|one| one.case).collect();
    Ok(SearchResults { cases, candidates: results, searched, was_cut_short })
}

/// A greedy set cover. It keeps picking the case that breaks the most candidates not yet broken, the shortest on a tie.
fn cover(mut cases: Vec<ShrunkCase>) -> Vec<ShrunkCase> {
    let mut chosen: Vec<ShrunkCase> = Vec::new();
    loop {
        let is_new = |candidate: &usize| chosen.iter().all(|one| one.failures[*candidate].is_none());
        let gain = |one: &ShrunkCase| {
            (0..one.failures.len()).filter(|candidate| one.failures[*candidate].is_some()).filter(is_new).count()
        };
        let ranks = cases.iter().enumerate().map(|(at, one)| (Reverse(gain(one)), one.case.input.size(), at));
        match ranks.min() {
            Some((Reverse(1..), _, at)) => chosen.push(cases.remove(at)),
            _ => return chosen,
        }
    }
}
