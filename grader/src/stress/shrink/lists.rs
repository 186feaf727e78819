//! Removes items from whatever looks like a list, and lowers the count that announces them.

use std::ops::Range;
use std::sync::Arc;

use super::graph::Graph;
use super::structure::{Count, Structure};
use super::text::{Position, Text, integer};
use super::{Edit, Edits, cut};

/// At most this many words, and this many lines, are shortened with no count to go by.
const MAX_LOOSE: usize = 64;

struct List {
    count: Option<Position>,
    length: usize,
    /// An item is removed from all of these at once, as from the rows of a grid.
    parts: Vec<Part>,
}

#[derive(Clone)]
enum Part {
    Lines {
        start: usize,
    },
    /// The line on which each case starts, and then the end of the last.
    Cases(Vec<usize>),
    Words {
        line: usize,
        start: usize,
        each: usize,
    },
    /// A line that holds each of 1 to n, or of 0 to n - 1, and must again.
    Permutation {
        line: usize,
    },
    Letters(Position),
}

/// Cases, lines, and all that has a count.
pub fn structured_removals(text: &Text, pieces: usize) -> Edits<'_> {
    let Structure { cases, counts } = Structure::of(text);
    let (mut lists, mut graphs) = (Vec::new(), Vec::new());
    lists.extend(cases.map(|at| List { count: Some((0, 0)), length: at.len() - 1, parts: vec![Part::Cases(at)] }));
    for count in &counts {
        let mut add = |length, parts: Vec<Part>| lists.push(List { count: Some(count.position), length, parts });
        let across = across(text, count, count.value);
        for block in blocks(text, count) {
            let lines = Part::Lines { start: block.start };
            add(block.len(), vec![lines.clone()]);
            if block.len() == count.value && !across.is_empty() {
                add(block.len(), across.iter().cloned().chain([lines]).collect());
            }
            graphs.extend(Graph::guesses(text, count, &block));
        }
        // Two lists may be equally long by chance.
        if let [first, .., last] = across.as_slice() {
            [first, last].into_iter().for_each(|part| add(count.value, vec![part.clone()]));
        }
        let renumbered: Vec<_> = across.iter().map(|part| as_permutation(text, part)).collect();
        if renumbered.iter().any(|part| matches!(part, Part::Permutation { .. })) {
            add(count.value, renumbered);
        }
        add(count.value, across);
        add(count.value - 1, self::across(text, count, count.value - 1).into_iter().take(1).collect());
    }
    lists.push(List { count: None, length: text.lines.len(), parts: vec![Part::Lines { start: 0 }] });
    let mut edits = removals(text, lists, pieces);
    edits.extend(graphs.into_iter().flat_map(|graph| graph.removals(text, pieces)).map(|edit| vec![edit]));
    edits
}

/// Words and letters that nothing counts.
pub fn loose_removals(text: &Text, pieces: usize) -> Edits<'_> {
    let loose = |length, part| List { count: None, length, parts: vec![part] };
    let lines = text.lines.iter().enumerate().filter(|(_, words)| words.len() > 1).take(MAX_LOOSE);
    let words = lines.map(|(line, words)| loose(words.len(), Part::Words { line, start: 0, each: 1 }));
    let is_string = |word: &str| word.len() > 2 && word.is_ascii() && integer(word).is_none();
    let strings =
        text.positions(0..text.lines.len()).filter(|position| is_string(text.word(*position))).take(MAX_LOOSE);
    let letters = strings.map(|position| loose(text.word(position).len(), Part::Letters(position)));
    removals(text, words.chain(letters).collect(), pieces)
}

fn removals(text: &Text, lists: Vec<List>, pieces: usize) -> Edits<'_> {
    let of_list = |list: List| {
        let list = Arc::new(list);
        cut(list.length, pieces).map(move |items| {
            let list = list.clone();
            vec![Box::new(move || list.without(text, items)) as Edit]
        })
    };
    lists.into_iter().filter(|list| !list.parts.is_empty()).flat_map(of_list).collect()
}

/// The lines and words after a count that have this many items.
fn across(text: &Text, count: &Count, length: usize) -> Vec<Part> {
    let (header, after) = (count.position.0, count.position.1 + 1);
    let later = || header + 1..count.scope.end;
    let lines = |each: usize| {
        let fits = move |line: &usize| text.lines[*line].len() == length * each;
        later().filter(fits).map(move |line| Part::Words { line, start: 0, each }).collect::<Vec<_>>()
    };
    if length > 0 && text.lines[header].len() == after + length && (length > 2 || after == 1) {
        let own = Part::Words { line: header, start: after, each: 1 };
        // Unless the line is a header that happens to be that long.
        if lines(1).is_empty() || header > count.scope.start {
            return vec![own];
        }
    }
    let is_string = |position: &Position| {
        let word = text.word(*position);
        length > 1
            && word.len() == length
            && word.is_ascii()
            && (text.lines[position.0].len() == 1 || integer(word).is_none())
    };
    let strings =
        text.positions(header..count.scope.end).filter(|position| *position > count.position).filter(is_string);
    let strings = strings.filter(|position| text.lines[position.0].len() != length);
    let parts: Vec<_> = strings.map(Part::Letters).chain(lines(1)).collect();
    if parts.is_empty() { lines(2) } else { parts }
}

/// The runs of lines that a count may announce: as many as it says, or one fewer, as for a tree.
fn blocks(text: &Text, count: &Count) -> Vec<Range<usize>> {
    let (first, end) = (count.position.0 + 1, count.scope.end);
    let is_edge = |line: usize| line == end || text.lines[line].len() != text.lines[line - 1].len();
    let mut blocks = Vec::new();
    for length in [count.value, count.value - 1].into_iter().filter(|length| (1..=end - first).contains(length)) {
        let later = (first + 1..end).filter(|line| is_edge(*line)).take(2);
        for start in [first].into_iter().chain(later).chain([end - length]).filter(|start| start + length <= end) {
            let block = start..start + length;
            let is_even = !(start + 1..block.end).any(is_edge);
            let is_whole = (start == first || is_edge(start)) && is_edge(block.end);
            if (is_whole || is_even && length == count.value) && !blocks.contains(&block) {
                blocks.push(block);
            }
        }
    }
    blocks
}

fn as_permutation(text: &Text, part: &Part) -> Part {
    let Part::Words { line, start: 0, each: 1 } = *part else { return part.clone() };
    let mut numbers: Vec<_> = text.positions([line]).map(|position| text.natural(position)).collect();
    numbers.sort_unstable();
    let starts_at = |base: usize| numbers.iter().zip(base..).all(|(number, wanted)| *number == Some(wanted));
    if starts_at(0) || starts_at(1) { Part::Permutation { line } } else { part.clone() }
}

impl List {
    fn without(&self, original: &Text, Range { start: from, end: to }: Range<usize>) -> Text {
        let mut text = original.clone();
        if let Some(position) = self.count {
            text.set(position, original.natural(position).unwrap_or(0).saturating_sub(to - from));
        }
        // Whole lines come last among the parts, so the others' places still hold.
        for part in &self.parts {
            match *part {
                Part::Lines { start } => drop(text.lines.drain(start + from..start + to)),
                Part::Cases(ref bounds) => drop(text.lines.drain(bounds[from]..bounds[to])),
                Part::Words { line, start, each } => {
                    drop(text.lines[line].drain(start + from * each..start + to * each));
                }
                Part::Permutation { line } => {
                    let mut numbers: Vec<_> =
                        original.positions([line]).flat_map(|position| original.natural(position)).collect();
                    let mut gone: Vec<_> = numbers.drain(from..to).collect();
                    gone.sort_unstable();
                    let closed_up = |number: &usize| number - gone.partition_point(|gone| gone < number);
                    text.lines[line] = numbers.iter().map(|number| closed_up(number).to_string()).collect();
                }
                Part::Letters((line, word)) => text.lines[line][word].replace_range(from..to, ""),
            }
        }
        text
    }
}
