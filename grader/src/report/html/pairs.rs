//! Sources that look copied, with their matching passages side by side.

use askama::Template;
use rayon::prelude::*;

use super::class::{ClassTable, MAX_PAIRS};
use super::listing;
use super::markup::{anchor, percent};
use crate::content::Source;
use crate::results::ProblemRecord;
use crate::similarity::{LineRange, SimilarPair};
use crate::syntax::SourceFile;
use crate::units::count;

/// Of each pair, only this many passages and this much markup are drawn.
const MAX_PASSAGES: usize = 40;
const MAX_BYTES: usize = 256 << 10;

#[derive(Template)]
#[template(path = "pairs.html")]
pub struct PairsView<'a> {
    class: &'a ClassTable<'a>,
    pub total: usize,
    shown: Vec<PairView<'a>>,
}

struct PairView<'a> {
    pair: &'a SimilarPair,
    problem: &'a str,
    score: u32,
    passages: Vec<Passage<'a>>,
}

/// Its place in each program, and the lines there as HTML.
pub type Passage<'a> = [(&'a LineRange, String); 2];

impl<'a> PairsView<'a> {
    pub fn new(class: &'a ClassTable<'a>) -> Self {
        let shown = class.extras.pairs.par_iter().take(MAX_PAIRS).map(|pair| PairView::new(class, pair)).collect();
        Self { class, total: class.extras.pairs.len(), shown }
    }
}

impl<'a> PairView<'a> {
    fn new(class: &'a ClassTable, pair: &'a SimilarPair) -> Self {
        let sources =
            pair.students.each_ref().map(|student| Some(&class.extras.submitted(student, &pair.problem)?.source));
        let passages = passages(pair, sources);
        let problem = class
            .problems
            .iter()
            .find(|problem| problem.id == pair.problem)
            .map_or(&*pair.problem, ProblemRecord::title_or_id);
        Self { pair, problem, score: percent(pair.score, 1.0), passages }
    }
}

pub fn passages<'a>(pair: &'a SimilarPair, sources: [Option<&Source>; 2]) -> Vec<Passage<'a>> {
    let files = sources.map(|source| source.map(SourceFile::all_of).unwrap_or_default());
    let draw = |places: &'a [LineRange; 2]| {
        [0, 1].map(|side| {
            let place = &places[side];
            let file = files[side].iter().find(|file| file.name == place.file);
            (place, file.map(|file| listing::lines(file, place.lines.clone(), None)).unwrap_or_default())
        })
    };
    let (mut passages, mut bytes) = (Vec::new(), 0);
    for [left, right] in pair.passages.iter().take(MAX_PASSAGES).map(draw) {
        bytes += left.1.len() + right.1.len();
        if bytes > MAX_BYTES {
            break;
        }
        passages.push([left, right]);
    }
    passages
}
