//! Searches for inputs that break programs, and shrinks them. docs/stress.md describes the method.

mod entries;
mod lab;
mod reduce;
mod search;
mod shrink;

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::entries::examine;
pub use self::lab::{Lab, Suspect};
use crate::judge::{Case, Event, Outcome};
use crate::results::Counterexample;

pub struct Plan {
    /// Every generator seed follows from this.
    pub series: String,
    pub search: Duration,
    /// For each find.
    pub shrink: Duration,
    pub shows_progress: bool,
}

impl Plan {
    fn report(&self, lab: &Lab, event: Event) {
        if self.shows_progress {
            lab.judge.emit(event);
        }
    }
}

/// What a hunt brings back.
pub struct Catch {
    /// A few inputs that between them break every program that was broken.
    pub cases: Vec<Case>,
    /// For each program.
    pub fates: Vec<Fate>,
    pub searched: Duration,
    /// Whether some input could have been shrunk further with more time.
    pub was_cut_short: bool,
}

#[derive(Default)]
pub struct Fate {
    pub cases_tried: usize,
    /// The shortest of the catch's inputs that breaks it, by its index.
    pub broken_by: Option<(usize, Counterexample)>,
}

/// A shrunk input, and how each program fails it.
struct Witness {
    case: Case,
    failures: Vec<Option<Outcome>>,
}

/// An error is the problem's fault, or the judge's.
pub fn hunt(lab: &Lab, suspects: &[Suspect], plan: &Plan) -> Result<Catch> {
    lab.warm_up()?;
    let start = Instant::now();
    let (tried, finds): (Vec<_>, Vec<_>) = search::search(lab, suspects, plan)?.into_iter().unzip();
    let searched = start.elapsed();

    let (mut witnesses, mut was_cut_short) = (Vec::<Witness>::new(), false);
    let finds: Vec<_> = finds.into_iter().enumerate().filter_map(|(suspect, find)| Some((suspect, find?))).collect();
    plan.report(lab, Event::Stage("shrinking", finds.len()));
    for (suspect, find) in finds {
        if witnesses.iter().all(|witness| witness.failures[suspect].is_none()) {
            let (find, is_unfinished) = reduce::reduce(lab, &suspects[suspect], find, plan)?;
            was_cut_short |= is_unfinished;
            let others: Vec<_> = suspects[..suspect].iter().chain(&suspects[suspect + 1..]).collect();
            let mut failures = lab.confront(&others, &find.case)?;
            failures.insert(suspect, Some(find.outcome));
            witnesses.push(Witness { case: find.case, failures });
        }
        plan.report(lab, Event::Steps(1));
    }
    plan.report(lab, Event::Done);

    let witnesses = cover(witnesses);
    let fate = |(suspect, cases_tried): (usize, usize)| {
        let breaks = |(index, witness): (usize, &Witness)| {
            Some((witness.case.input.size(), index, witness.failures[suspect].clone()?))
        };
        let shortest = witnesses.iter().enumerate().filter_map(breaks).min_by_key(|(size, ..)| *size);
        let show = |(_, index, outcome): (_, usize, _)| {
            anyhow::Ok((index, lab.counterexample(&suspects[suspect], &witnesses[index].case, &outcome)?))
        };
        Ok(Fate { cases_tried, broken_by: shortest.map(show).transpose()? })
    };
    let fates = tried.into_iter().enumerate().map(fate).collect::<Result<_>>()?;
    Ok(Catch { cases: witnesses.into_iter().map(|witness| witness.case).collect(), fates, searched, was_cut_short })
}

/// Again and again, the witness that exposes the most programs not yet exposed; of equals, the shortest.
fn cover(mut witnesses: Vec<Witness>) -> Vec<Witness> {
    let mut chosen: Vec<Witness> = Vec::new();
    loop {
        let is_new = |suspect: &usize| chosen.iter().all(|witness| witness.failures[*suspect].is_none());
        let gain = |witness: &Witness| {
            (0..witness.failures.len()).filter(|suspect| witness.failures[*suspect].is_some()).filter(is_new).count()
        };
        let ranks = witnesses.iter().enumerate().map(|(at, one)| (Reverse(gain(one)), one.case.input.size(), at));
        match ranks.min() {
            Some((Reverse(1..), _, at)) => chosen.push(witnesses.remove(at)),
            _ => return chosen,
        }
    }
}
