//! Guesses where an input's cases begin, and which of its numbers may be counts.

use std::collections::BTreeSet;
use std::ops::Range;

use super::text::{Position, Text};

/// Only this many lines are searched for counts. Later ones get their turn once there are fewer before them.
const MAX_HEADERS: usize = 24;
/// Counts stand among the first words of a line.
const COUNTS_IN_A_LINE: usize = 3;

pub struct Structure {
    /// Where the first line counts cases of several lines: where each of them begins, and then the end.
    pub cases: Option<Vec<usize>>,
    pub counts: Vec<Count>,
}

/// A number that may announce what follows it.
pub struct Count {
    pub position: Position,
    pub value: usize,
    /// The lines of its case.
    pub scope: Range<usize>,
}

/// A stretch of lines: so many, and as many more as the chosen numbers of its first line say.
#[derive(Clone, Copy)]
struct Section {
    fixed: usize,
    chosen: u8,
}

impl Section {
    fn all() -> impl Iterator<Item = Self> {
        (0..1 << COUNTS_IN_A_LINE).flat_map(|chosen| (0..=5).map(move |fixed| Self { fixed, chosen })).skip(1)
    }

    fn end(self, text: &Text, start: usize) -> Option<usize> {
        let words = (0..COUNTS_IN_A_LINE).filter(|word| self.chosen >> word & 1 == 1);
        let end = start + self.fixed + words.map(|word| text.natural((start, word))).sum::<Option<usize>>()?;
        (start < end && end <= text.lines.len()).then_some(end)
    }
}

impl Structure {
    pub fn of(text: &Text) -> Self {
        let (lines, shape) = (text.lines.len(), |line: usize| text.lines.get(line).map(Vec::len));
        let (cases, sections) = split(text).unzip();
        let stands_out = |line: &usize| *line < 3 || shape(*line) != shape(line - 1);
        let mut headers: BTreeSet<usize> = (0..lines).filter(stands_out).take(MAX_HEADERS).collect();
        headers.extend(sections.into_iter().flatten().take(MAX_HEADERS));

        let scope = |line: usize| {
            let mut cases = cases.iter().flat_map(|bounds: &Vec<usize>| bounds.windows(2));
            cases.find(|case| (case[0]..case[1]).contains(&line)).map_or(0..lines, |case| case[0]..case[1])
        };
        let positions = headers.into_iter().flat_map(|line| (0..COUNTS_IN_A_LINE).map(move |word| (line, word)));
        let count = |position: Position| {
            Some(Count {
                position,
                value: text.natural(position).filter(|value| *value > 0)?,
                scope: scope(position.0),
            })
        };
        let counts = positions.filter_map(count).collect();
        Self { cases, counts }
    }
}

/// The bounds of the cases and the starts of their sections, by the first layout that ends just where the text does.
fn split(text: &Text) -> Option<(Vec<usize>, Vec<usize>)> {
    let count = text.natural((0, 0)).filter(|count| (2..text.lines.len() - 1).contains(count))?;
    let fit = |layout: Vec<Section>| {
        let (mut bounds, mut starts, mut at) = (vec![1], Vec::new(), 1);
        for _ in 0..count {
            // Every case opens alike.
            if text.lines.get(at)?.len() != text.lines[1].len() {
                return None;
            }
            for section in &layout {
                starts.push(at);
                at = section.end(text, at)?;
            }
            bounds.push(at);
        }
        (at == text.lines.len()).then_some((bounds, starts))
    };
    let pairs = Section::all().flat_map(|first| Section::all().map(move |second| vec![first, second]));
    Section::all().map(|only| vec![only]).chain(pairs).find_map(fit)
}
