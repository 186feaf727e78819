//! Passes in bulk over text that surely agrees. A shortcut never rejects anything: it stops early,
//! and leaves the rest to be compared token by token.

use std::array;

use super::scan::{common_prefix, is_blank, is_space};
use super::window::Window;
use super::{Comparison, Mode};

/// Moves both cursors, which are outside tokens, over identical tokens. Returns how far.
pub fn skip_identical(comparison: &Comparison, expected: &mut Window, actual: &mut Window) -> usize {
    let length = last_boundary(expected.rest(), actual.rest(), comparison.ignore_case);
    expected.advance(length);
    actual.advance(length);
    length
}

/// The place of white space near the end of what both start with, or else zero.
fn last_boundary(left: &[u8], right: &[u8], ignore_case: bool) -> usize {
    memchr::memrchr3(b' ', b'\n', b'\t', &left[..common_prefix(left, right, ignore_case)]).unwrap_or(0)
}

/// Moves both cursors, which are outside tokens, over numbers that differ within the tolerance.
/// Returns how far.
pub fn skip_close_numbers(comparison: &Comparison, expected: &mut Window, actual: &mut Window) -> usize {
    let Some(tolerance) = comparison.tolerance else { return 0 };
    let (mut left, mut right) = (expected.rest(), actual.rest());
    let any_space = comparison.mode == Mode::Tokens;
    while let ([left_space, left_rest @ ..], [right_space, right_rest @ ..]) = (left, right)
        && is_space(*left_space)
        && (left_space == right_space || (any_space && is_space(*right_space)))
        && let Some((left_length, right_length)) = tolerance.accepts_next(left_rest, right_rest)
        && left_rest.get(left_length).is_some_and(|&byte| is_space(byte))
        && right_rest.get(right_length).is_some_and(|&byte| is_space(byte))
    {
        (left, right) = (&left_rest[left_length..], &right_rest[right_length..]);
    }
    let lengths = (expected.rest().len() - left.len(), actual.rest().len() - right.len());
    expected.advance(lengths.0);
    actual.advance(lengths.1);
    lengths.0
}

const MIN_BLOCK: usize = 256;
const MAX_BLOCK: usize = 8192;

/// Compares blocks of text after squeezing out the white space that the mode forgives.
#[derive(Default)]
pub struct Squeezer {
    expected: Squeezed,
    actual: Squeezed,
}

impl Squeezer {
    /// Moves both cursors, which are outside tokens, over the same tokens. Returns about how far.
    pub fn skip(&mut self, comparison: &Comparison, expected: &mut Window, actual: &mut Window) -> usize {
        let (mut block, mut skipped) = (MIN_BLOCK, 0);
        let forgives_space = matches!(comparison.mode, Mode::Tokens | Mode::Lines);
        while forgives_space && expected.rest().len().min(actual.rest().len()) >= MIN_BLOCK {
            self.expected.fill(expected.rest(), block, comparison.mode);
            self.actual.fill(actual.rest(), block, comparison.mode);
            let (left, right) = (self.expected.text(), self.actual.text());
            let boundary = last_boundary(left, right, comparison.ignore_case);
            let Some(last) = left[..boundary].iter().rposition(|&byte| !is_space(byte)) else { break };
            expected.advance(self.expected.source_length(expected.rest(), last + 1));
            actual.advance(self.actual.source_length(actual.rest(), last + 1));
            skipped += last;
            if last < block / 2 {
                break;
            }
            // Blocks grow with success, so that a failed attempt costs little.
            block = MAX_BLOCK.min(block * 2);
        }
        skipped
    }
}

#[derive(Default)]
struct Squeezed {
    buffer: Vec<u8>,
    length: usize,
    /// How many bytes of the source it stands for.
    consumed: usize,
}

/// How many bytes are squeezed at a time.
const STEP: usize = 64;

impl Squeezed {
    fn text(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    /// Squeezes the start of `source` into about `wanted` bytes. A run of white space becomes one
    /// space or, by lines, its line ends if it has any.
    fn fill(&mut self, source: &[u8], wanted: usize, mode: Mode) {
        if self.buffer.len() < wanted + STEP {
            self.buffer.resize(wanted + STEP, 0);
        }
        if mode == Mode::Lines {
            self.squeeze(source, wanted, is_blank);
            self.drop_indents();
        } else {
            self.squeeze(source, wanted, is_space);
        }
    }

    /// Drops each `loose` byte that has white space after it, and turns the others into spaces.
    fn squeeze(&mut self, source: &[u8], wanted: usize, loose: impl Fn(u8) -> bool) {
        let (mut length, mut consumed) = (0, 0);
        while length < wanted
            && let Some(step) = source[consumed..].first_chunk::<{ STEP + 1 }>()
        {
            // Separate loops, since one that reads a byte and also the next is not vectorised.
            let bytes = array::from_fn(|index| if loose(step[index]) { b' ' } else { step[index] });
            let space_follows: [bool; STEP] = array::from_fn(|index| is_space(step[index + 1]));
            let kept = array::from_fn(|index| u8::from(!((bytes[index] == b' ') & space_follows[index])));
            length += pack(&bytes, &kept, &mut self.buffer[length..]);
            consumed += STEP;
        }
        (self.length, self.consumed) = (length, consumed);
    }

    fn drop_indents(&mut self) {
        let text = &mut self.buffer[..self.length];
        let Some(first) = memchr::memmem::find(text, b"\n ") else { return };
        let (mut length, mut previous) = (first, 0);
        for index in first..text.len() {
            let byte = text[index];
            text[length] = byte;
            length += usize::from(!((previous == b'\n') & (byte == b' ')));
            previous = byte;
        }
        self.length = length;
    }

    /// How much of the source made the first `length` bytes, which end with a token.
    fn source_length(&self, source: &[u8], length: usize) -> usize {
        // Only white space was dropped, so the other bytes can be counted back from the end.
        let later = self.text()[length..].iter().filter(|&&byte| !is_space(byte)).count();
        let mut visible = (0..self.consumed).rev().filter(|&index| !is_space(source[index]));
        visible.nth(later).expect("the token came from the source") + 1
    }
}

/// Copies the bytes whose `kept` is 1 and returns their number.
#[inline]
fn pack(bytes: &[u8; STEP], kept: &[u8; STEP], target: &mut [u8]) -> usize {
    let target = &mut target[..STEP];
    if kept.iter().fold(1, |all, kept| all & kept) == 1 {
        target.copy_from_slice(bytes);
        return STEP;
    }
    let mut length = 0;
    for (&byte, &kept) in bytes.iter().zip(kept) {
        target[length % STEP] = byte;
        length += usize::from(kept);
    }
    length
}
