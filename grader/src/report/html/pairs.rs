//! Sources that look copied, with their matching passages side by side.

use askama::Template;
use rayon::prelude::*;

use super::class::{Class, MAX_PAIRS, title};
use super::listing;
use super::markup::{anchor, percent};
use crate::similarity::{LineRange, SimilarPair};
use crate::syntax::SourceFile;
use crate::units::count;

/// For each pair. Past these, passages are not drawn.
const MAX_PASSAGES: usize = 40;
const MAX_BYTES: usize = 256 << 10;

#[derive(Template)]
#[template(path = "pairs.html")]
pub struct Pairs<'a> {
    class: &'a Class<'a>,
    pub total: usize,
    shown: Vec<Shown<'a>>,
}

struct Shown<'a> {
    pair: &'a SimilarPair,
    problem: &'a str,
    score: u32,
    passages: Vec<[(&'a LineRange, String); 2]>,
}

impl<'a> Pairs<'a> {
    pub fn new(class: &'a Class<'a>, pairs: &'a [SimilarPair]) -> Self {
        let shown = pairs.par_iter().take(MAX_PAIRS).map(|pair| Shown::new(class, pair)).collect();
        Self { class, total: pairs.len(), shown }
    }
}

impl<'a> Shown<'a> {
    fn new(class: &'a Class, pair: &'a SimilarPair) -> Self {
        let files = pair.students.each_ref().map(|student| {
            let submitted = class.extras.submitted(student, &pair.problem);
            submitted.map(|submitted| SourceFile::all_of(&submitted.source)).unwrap_or_default()
        });
        let draw = |places: &'a [LineRange; 2]| {
            [0, 1].map(|side| {
                let place = &places[side];
                let file = files[side].iter().find(|file| file.name == place.file);
                (place, file.map(|file| listing::lines(file, place.lines.clone(), None)).unwrap_or_default())
            })
        };
        let mut bytes = 0;
        let passages = pair.passages.iter().take(MAX_PASSAGES).map(draw).take_while(|[left, right]| {
            bytes += left.1.len() + right.1.len();
            bytes <= MAX_BYTES
        });
        let problem = class.problems.iter().find(|problem| problem.id == pair.problem).map_or(&*pair.problem, title);
        Self { pair, problem, score: percent(pair.score, 1.0), passages: passages.collect() }
    }
}
