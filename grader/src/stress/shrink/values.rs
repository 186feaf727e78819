//! Lowers numbers and letters.

use std::collections::BTreeSet;

use super::text::{Position, Text, integer};
use super::{Edit, Edits};

/// Nobody reads a longer input, whatever its values.
const MAX_WORDS: usize = 400;
const MAX_LETTERS: usize = 100;
/// Up to here a number is lowered step by step. Above, only round numbers are tried.
const SMALL: i128 = 100;

/// Turns words into as many new ones.
type Rewrite = fn(&[&str]) -> Vec<String>;

/// Changes that keep values in step: equal ones equal, and sorted ones sorted.
pub fn together(text: &Text) -> Edits<'_> {
    let lines = text.lines.len();
    let from = |first: usize| text.positions(first.min(lines)..lines);
    let mut regions: Vec<Vec<Position>> = (0..3).map(|first| from(first).collect()).collect();
    regions.extend((0..3).map(|column| from(1).filter(|position| position.1 == column).collect()));
    regions.extend(
        (1..lines).filter(|line| text.lines[*line].len() > 2).take(8).map(|line| text.positions([line]).collect()),
    );

    let changes: [Rewrite; 5] = [rank_numbers, halve_numbers, shift_numbers, rank_letters, shift_letters];
    let of_region = |positions: Vec<Position>| {
        let edit = |change: Rewrite| {
            let positions = positions.clone();
            Box::new(move || {
                let (mut changed, words) =
                    (text.clone(), Vec::from_iter(positions.iter().map(|position| text.word(*position))));
                positions.iter().zip(change(&words)).for_each(|(position, word)| changed.set(*position, word));
                changed
            }) as Edit
        };
        changes.map(edit).into()
    };
    regions.into_iter().map(of_region).collect()
}

pub fn one_by_one(text: &Text) -> Edits<'_> {
    if text.lines.iter().map(Vec::len).sum::<usize>() > MAX_WORDS {
        return Vec::new();
    }
    let of_word = |position: Position| {
        let edit = |word: String| {
            Box::new(move || {
                let mut changed = text.clone();
                changed.set(position, word);
                changed
            }) as Edit
        };
        simpler_words(text.word(position)).into_iter().map(edit).collect()
    };
    text.positions(0..text.lines.len()).map(of_word).collect()
}

/// Replacements for a word, the simplest first.
fn simpler_words(word: &str) -> Vec<String> {
    if let Some((whole, fraction)) = word.split_once('.')
        && let Some(number) = integer(whole).or((whole == "-0").then_some(0))
        && !fraction.is_empty()
        && fraction.bytes().all(|digit| digit.is_ascii_digit())
    {
        let padded = |kept: usize| format!("{whole}.{:0<1$}", &fraction[..kept], fraction.len());
        let mut words = vec![whole.to_owned(), format!("{whole}.{}", &fraction[..1]), padded(0), padded(1)];
        words.extend(lower_numbers(number).map(|lower| format!("{lower}.{fraction}")));
        return words;
    }
    let mut words: Vec<_> = integer(word).into_iter().flat_map(lower_numbers).map(|lower| lower.to_string()).collect();
    if integer(word).is_none() || word.bytes().all(|digit| matches!(digit, b'0' | b'1')) {
        for (at, letter) in word.char_indices().filter(|(_, letter)| letter.is_ascii()).take(MAX_LETTERS) {
            words.extend(lower_letters(letter).map(|lower| format!("{}{lower}{}", &word[..at], &word[at + 1..])));
        }
    }
    words
}

fn lower_numbers(number: i128) -> impl Iterator<Item = i128> {
    let size = number.abs();
    let mut sizes = BTreeSet::from([0, 1, 2]);
    if size <= SMALL {
        sizes.extend([3, size / 2, size - 2, size - 1]);
    }
    for power in std::iter::successors(Some(10), |power| Some(power * 10)).take_while(|power| *power <= size) {
        // Each proposal costs three runs, so only the leading digits are tried. The next round goes on from there.
        match size / power {
            digit @ ..10 => sizes.extend([1, digit / 2, digit - 1, digit].map(|digit| digit * power)),
            digits @ ..100 => sizes.extend([power, digits * power]),
            digits @ ..1000 => sizes.extend([digits * power]),
            _ => sizes.extend((power == SMALL).then_some(power)),
        }
    }
    let lower = sizes.into_iter().filter(move |lower| (0..size).contains(lower));
    lower.map(move |lower| lower * number.signum()).chain((number < 0).then_some(size))
}

/// The first of its alphabet and the two before it; or for a symbol, the dot of an empty cell.
fn lower_letters(letter: char) -> impl Iterator<Item = char> {
    let first = first_of_kind(letter).unwrap_or('.');
    let before = (first..letter).rev().take(2).filter(move |lower| first != '.' && *lower != first);
    [first].into_iter().filter(move |first| *first != letter).chain(before)
}

fn first_of_kind(letter: char) -> Option<char> {
    ['a'..='z', 'A'..='Z', '0'..='9'].into_iter().find(|kind| kind.contains(&letter)).map(|kind| *kind.start())
}

fn map_sizes(words: &[&str], lower: impl Fn(i128) -> i128) -> Vec<String> {
    let change = |word: &&str| integer(word).map(|number| (lower(number.abs()) * number.signum()).to_string());
    words.iter().map(|word| change(word).unwrap_or_else(|| (*word).to_owned())).collect()
}

/// The magnitudes other than zero, in order and once each.
fn sizes(words: &[&str]) -> Vec<i128> {
    let sizes = words.iter().filter_map(|word| integer(word)).map(i128::abs).filter(|size| *size > 0);
    sizes.collect::<BTreeSet<_>>().into_iter().collect()
}

fn rank_numbers(words: &[&str]) -> Vec<String> {
    let sizes = sizes(words);
    map_sizes(words, |size| sizes.partition_point(|other| *other <= size) as i128)
}

fn halve_numbers(words: &[&str]) -> Vec<String> {
    // Large numbers that must stay large are better made round, one by one.
    map_sizes(words, |size| if size > 100 * SMALL { size / 10 } else { (size + 1) / 2 })
}

fn shift_numbers(words: &[&str]) -> Vec<String> {
    let step = sizes(words).first().map_or(0, |&least| if least > SMALL { least - 1 } else { 1.min(least - 1) });
    map_sizes(words, |size| size - step)
}

fn map_letters(words: &[&str], lower: impl Fn(char, char) -> char) -> Vec<String> {
    let change = |letter: char| match first_of_kind(letter) {
        Some(first) if letter.is_ascii_alphabetic() => lower(first, letter),
        _ => letter,
    };
    words.iter().map(|word| word.chars().map(change).collect()).collect()
}

fn rank_letters(words: &[&str]) -> Vec<String> {
    let used: BTreeSet<char> = words.iter().flat_map(|word| word.chars()).collect();
    map_letters(words, |first, letter| (first..=letter).nth(used.range(first..letter).count()).unwrap_or(letter))
}

fn shift_letters(words: &[&str]) -> Vec<String> {
    map_letters(words, |first, letter| (first..letter).next_back().unwrap_or(letter))
}
