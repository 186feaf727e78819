//! Finds sources that look copied. docs/similar.md explains the method.

mod corpus;
mod macros;
mod outline;
mod tiling;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rayon::prelude::*;
use serde::Serialize;

use self::corpus::Corpus;
use self::outline::Outline;
use crate::content::Source;
use crate::syntax::{Family, SourceFile};
use crate::units::round;

/// Independent solutions seldom reach this score, and disguised copies seldom fall below it.
pub const DEFAULT_MIN_SCORE: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub struct ComparedSource<'a> {
    pub student: &'a str,
    pub problem: &'a str,
    pub source: &'a Source,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SimilarPair {
    pub problem: String,
    pub students: [String; 2],
    /// From 0 to 1: how much of the smaller program's uncommon code the other has too.
    pub score: f64,
    /// Each passage's place in both programs, in the order of the first.
    pub passages: Vec<[LineRange; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LineRange {
    pub file: String,
    /// From 1.
    pub lines: RangeInclusive<usize>,
}

/// The pairs that reach `min_score`, most alike first. Code that one of `starters` holds counts for nothing.
pub fn find(works: &[ComparedSource], starters: &[Source], min_score: f64) -> Vec<SimilarPair> {
    let outline = |source| Outline::new(&SourceFile::all_of(source));
    let starters: Vec<_> = starters.iter().map(outline).collect();
    let outlines: Vec<_> = works.par_iter().map(|work| outline(work.source)).collect();
    // What is common is told within a language: the six who write Java may all open their input alike.
    let mut corpora: BTreeMap<(&str, Family), BTreeMap<&str, &Outline>> = BTreeMap::new();
    for (work, outline) in works.iter().zip(&outlines) {
        corpora.entry((work.problem, outline.family)).or_default().insert(work.student, outline);
    }

    let within = |((problem, _), members): ((&str, Family), BTreeMap<&str, &Outline>)| {
        let (students, outlines): (Vec<_>, Vec<_>) = members.into_iter().unzip();
        let corpus = Corpus::new(&outlines, &starters);
        let pair = |both: [usize; 2]| {
            let (score, tiles) = corpus.compare(both);
            (score >= min_score && !tiles.is_empty()).then(|| SimilarPair {
                problem: problem.to_owned(),
                students: both.map(|at| students[at].to_owned()),
                score: round(score, 3),
                passages: tiling::passages(&tiles, both.map(|at| outlines[at])),
            })
        };
        corpus.candidates().into_par_iter().filter_map(pair).collect::<Vec<_>>()
    };
    let mut pairs: Vec<_> = corpora.into_par_iter().flat_map_iter(within).collect();
    pairs.sort_by(|a, b| b.score.total_cmp(&a.score));
    pairs
}

#[cfg(test)]
mod tests;
