//! Matches the tokens of two programs, each at most once and in any order.

use std::ops::Range;

use super::LineRange;
use super::outline::{Outline, WINDOW};

/// A window that repeats is tried in this many places, which keeps the work linear.
const MAX_TRIES: usize = 16;
/// Matches that are this few lines apart in both programs are shown as one passage.
const MAX_GAP: usize = 3;

/// A run of tokens that both programs have.
pub struct Tile {
    starts: [usize; 2],
    length: usize,
}

impl Tile {
    pub fn range(&self, side: usize) -> Range<usize> {
        self.starts[side]..self.starts[side] + self.length
    }
}

/// In the order of the first program. Long matches are taken first, so that a short one cannot break them up.
pub fn tiles([a, b]: [&Outline; 2]) -> Vec<Tile> {
    let mut taken = [vec![false; a.places.len()], vec![false; b.places.len()]];
    let (shared, mut tiles) = (shared_windows(a, b), Vec::new());
    for shortest in [4 * WINDOW, 2 * WINDOW, WINDOW] {
        for &(start, places) in &shared {
            if taken[0][start] {
                continue;
            }
            let tile_at = |other: usize| {
                let same = |window: usize| {
                    a.windows.get(start + window).is_some_and(|hash| b.windows.get(other + window) == Some(hash))
                };
                let matches = |&at: &usize| {
                    same((at + 1).saturating_sub(WINDOW)) && !taken[0][start + at] && !taken[1][other + at]
                };
                // Any two new names match, so at the end they are no evidence: they start the next function.
                let is_telling = |at: &usize| !(a.introduces[start + at] && b.introduces[other + at]);
                let length = (0..).take_while(matches).filter(is_telling).last().map_or(0, |last| last + 1);
                Tile { starts: [start, other], length }
            };
            let longest = places.iter().map(|(_, other)| tile_at(*other as usize)).min_by_key(|tile| !tile.length);
            if let Some(tile) = longest.filter(|tile| tile.length >= shortest) {
                (0..2).for_each(|side| taken[side][tile.range(side)].fill(true));
                tiles.push(tile);
            }
        }
    }
    tiles.sort_unstable_by_key(|tile| tile.starts);
    tiles
}

/// Each position of `a` whose window `b` has too, with some of its places there.
fn shared_windows<'b>(a: &Outline, b: &'b Outline) -> Vec<(usize, &'b [(u64, u32)])> {
    let (mut shared, mut rest) = (Vec::new(), &b.sorted[..]);
    for &(window, start) in &a.sorted {
        rest = &rest[rest.iter().take_while(|(other, _)| *other < window).count()..];
        let places = rest.iter().take(MAX_TRIES).take_while(|(other, _)| *other == window).count();
        if places > 0 {
            shared.push((start as usize, &rest[..places]));
        }
    }
    shared.sort_unstable_by_key(|(start, _)| *start);
    shared
}

/// The tiles as lines of files.
pub fn passages(tiles: &[Tile], outlines: [&Outline; 2]) -> Vec<[LineRange; 2]> {
    let mut passages: Vec<[LineRange; 2]> = Vec::new();
    for tile in tiles {
        let places = [0, 1].map(|side| &outlines[side].places[tile.range(side)]);
        // A tile may run on from one file into the next.
        let tokens: Vec<_> = places[0].iter().zip(places[1]).map(|(a, b)| [*a, *b]).collect();
        for part in tokens.chunk_by(|x, y| x[0].0 == y[0].0 && x[1].0 == y[1].0) {
            let next = [0, 1].map(|side| {
                let lines = || part.iter().map(|both| both[side].1 as usize);
                let file = outlines[side].files[part[0][side].0 as usize].clone();
                LineRange { file, lines: lines().min().unwrap_or(1)..=lines().max().unwrap_or(1) }
            });
            match passages.last_mut() {
                Some(last) if last.iter().zip(&next).all(|(last, next)| follows(last, next)) => {
                    for (last, next) in last.iter_mut().zip(next) {
                        last.lines = *last.lines.start()..=*next.lines.end();
                    }
                }
                _ => passages.push(next),
            }
        }
    }
    passages
}

fn follows(last: &LineRange, next: &LineRange) -> bool {
    last.file == next.file && next.lines.start().checked_sub(*last.lines.end()).is_some_and(|gap| gap <= MAX_GAP)
}
