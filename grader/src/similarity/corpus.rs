//! The programs of one problem in one language: what is common among them, and which are alike.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::outline::{Outline, WINDOW};
use super::tiling::{self, Tile};

/// Each program is compared in full with this many of its nearest.
const NEAREST: usize = 5;
/// A program with fewer uncommon tokens cannot score 1: short programs are alike by chance.
const MIN_TOKENS: f64 = 50.0;
/// A window that more programs hold links each of them to its next few only, which keeps the work linear.
const MAX_HOLDERS: usize = 250;

pub struct Corpus<'a> {
    outlines: &'a [&'a Outline],
    /// The programs that hold each window. Those of the starter code have none.
    holders: FxHashMap<u64, Vec<u32>>,
    /// For each program, what each of its tokens counts for: as much as the commonest window around it.
    weights: Vec<Vec<f32>>,
    /// By the number of a window's holders: 1 for one or two, falling to nothing for over half of the programs.
    rarities: Vec<f32>,
}

impl<'a> Corpus<'a> {
    pub fn new(outlines: &'a [&'a Outline], starters: &[Outline]) -> Self {
        let mut holders: FxHashMap<u64, Vec<u32>> = FxHashMap::default();
        for (number, outline) in (0..).zip(outlines) {
            for window in outline.distinct() {
                holders.entry(window).or_default().push(number);
            }
        }
        for window in starters.iter().flat_map(Outline::distinct) {
            holders.remove(&window);
        }
        let common = (outlines.len() / 2).max(5) + 1;
        let rarity = |holders: usize| (common as f32 / holders.max(2) as f32).ln() / (common as f32 / 2.0).ln();
        let mut corpus = Self { outlines, holders, weights: Vec::new(), rarities: (0..common).map(rarity).collect() };
        corpus.weights = outlines.par_iter().map(|outline| corpus.weigh(outline)).collect();
        corpus
    }

    /// A window's rarity and its holders, unless it counts for nothing.
    fn uncommon(&self, window: u64) -> Option<(f32, &[u32])> {
        let holders = self.holders.get(&window)?;
        Some((*self.rarities.get(holders.len())?, holders))
    }

    fn weigh(&self, outline: &Outline) -> Vec<f32> {
        let mut weights = vec![1f32; outline.places.len()];
        for (at, window) in outline.windows.iter().enumerate() {
            let rarity = self.uncommon(*window).map_or(0.0, |(rarity, _)| rarity);
            weights[at..at + WINDOW].iter_mut().for_each(|weight| *weight = weight.min(rarity));
        }
        weights
    }

    /// The pairs worth comparing in full, sorted.
    pub fn candidates(&self) -> Vec<[usize; 2]> {
        let mut pairs: Vec<_> = (0..self.outlines.len())
            .into_par_iter()
            .flat_map_iter(|this| self.nearest(this).into_iter().map(move |other| [this.min(other), this.max(other)]))
            .collect();
        // Identical programs are a pair however many they are: each is compared with the first.
        let mut firsts = FxHashMap::default();
        for (this, outline) in self.outlines.iter().enumerate() {
            let first = *firsts.entry(&outline.windows).or_insert(this);
            pairs.extend((first != this).then_some([first, this]));
        }
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    fn nearest(&self, this: usize) -> Vec<usize> {
        let mut shared = vec![0f32; self.outlines.len()];
        for (rarity, holders) in self.outlines[this].distinct().filter_map(|window| self.uncommon(window)) {
            let holders = if holders.len() > MAX_HOLDERS {
                let next = holders.partition_point(|other| *other as usize <= this);
                &holders[next..holders.len().min(next + NEAREST)]
            } else {
                holders
            };
            holders.iter().for_each(|other| shared[*other as usize] += rarity);
        }
        let mut others: Vec<_> = (0..shared.len()).filter(|&other| other != this && shared[other] > 0.0).collect();
        if others.len() > NEAREST {
            others.select_nth_unstable_by(NEAREST, |&a, &b| shared[b].total_cmp(&shared[a]).then(a.cmp(&b)));
            others.truncate(NEAREST);
        }
        others
    }

    /// The score, and the matches that count towards it.
    pub fn compare(&self, both: [usize; 2]) -> (f64, Vec<Tile>) {
        let sum = |weights: &[f32]| weights.iter().copied().map(f64::from).sum::<f64>();
        let weight = |tile: &Tile, side: usize| sum(&self.weights[both[side]][tile.range(side)]);
        let mut tiles = tiling::tiles(both.map(|at| self.outlines[at]));
        let [windows, others] = both.map(|at| &self.outlines[at].windows);
        let not_in_starter = || windows.iter().filter(|window| self.holders.contains_key(window)).count();
        if windows == others && not_in_starter() as f64 >= MIN_TOKENS {
            return (1.0, tiles);
        }
        tiles.retain(|tile| weight(tile, 0).min(weight(tile, 1)) >= 1.0);
        let share = |side: usize| {
            tiles.iter().map(|tile| weight(tile, side)).sum::<f64>() / sum(&self.weights[both[side]]).max(MIN_TOKENS)
        };
        (share(0).max(share(1)), tiles)
    }
}
