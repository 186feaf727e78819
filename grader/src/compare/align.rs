//! Lines up the lines or tokens of two excerpts for display.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};

use super::Mode;
use super::scan::is_space;

/// In a longer token, only the part that differs is marked.
const LONG_TOKEN: usize = 20;

/// How many bytes two long tokens share at the start and at the end.
pub fn common_ends(left: &str, right: &str) -> (usize, usize) {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(left, right)| left == right).map(|(left, _)| left.len_utf8()).sum()
    }
    if left.len().min(right.len()) <= LONG_TOKEN {
        return (0, 0);
    }
    let start = shared(left.chars().zip(right.chars()));
    (start, shared(left[start..].chars().rev().zip(right[start..].chars().rev())))
}

/// The tokens in a range, and each character of white space that the mode counts.
pub fn pieces(mode: Mode, text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let mut start = range.start;
    let pieces = text.as_bytes()[range].chunk_by(|&left, &right| !is_space(left) && !is_space(right));
    let counted = pieces.filter_map(|piece| {
        start += piece.len();
        let counts = match mode {
            Mode::Tokens | Mode::Unordered | Mode::Ending | Mode::Pattern => !is_space(piece[0]),
            Mode::Lines => !is_space(piece[0]) || piece[0] == b'\n',
            Mode::Exact | Mode::Spacing => true,
        };
        counts.then(|| start - piece.len()..start)
    });
    counted.collect()
}

/// A diff in which items that `same` accepts are equal. The size of an excerpt bounds its time.
pub fn align(old: &[&str], new: &[&str], same: impl Fn(&str, &str) -> bool) -> Vec<DiffOp> {
    let kind = |item: &str| old.iter().position(|old| same(old, item));
    let old_kinds: Vec<_> = old.iter().map(|item| kind(item)).collect();
    let new_kinds = new.iter().enumerate().map(|(index, item)| match old.get(index) {
        // Being within a tolerance is not transitive, so the item in the same place comes first.
        Some(old) if same(old, item) => old_kinds[index],
        _ => kind(item),
    });
    let new_kinds: Vec<_> = new_kinds.collect();
    let shortest = similar::capture_diff_slices(Algorithm::Myers, &old_kinds, &new_kinds);
    // Among a few repeated answers, a wrong one must not look like one missing here and one added there.
    let changes = shortest.iter().filter(|operation| operation.tag() != DiffTag::Equal);
    let edits: usize = changes.map(|operation| operation.old_range().len() + operation.new_range().len()).sum();
    let in_place = old_kinds.iter().zip(&new_kinds).filter(|(old, new)| old == new).count();
    if old.len().max(new.len()) - in_place >= edits {
        return shortest;
    }
    let [old, new] = [old_kinds, new_kinds].map(|kinds| kinds.into_iter().enumerate().collect::<Vec<_>>());
    similar::capture_diff_slices(Algorithm::Myers, &old, &new)
}
