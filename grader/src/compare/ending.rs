//! Compares the end of an output with the answer, so that prompts and labels do not count.

use std::io::{self, Read};

use super::excerpt::decode;
use super::message::{remark, show_token};
use super::scan::is_space;
use super::{Comparison, Difference, Excerpts};

/// What may stand around a token. Signs are not among these, since `-5` is not `5` and `A+` is not `A`.
const PUNCTUATION: &str = ".,;:!?'\"`*()[]{}$%€£°…¡¿«»„“”‘’。，：！？";
/// What ends a prompt or a label that has no space after it.
const LABEL_ENDS: [char; 6] = [':', '=', '>', '?', '：', '？'];
/// This much of the output's end is kept, and [`KEPT_PER_BYTE`] more for each byte of the answer.
const KEPT: usize = if cfg!(test) { 4 << 10 } else { 1 << 20 };
const KEPT_PER_BYTE: usize = 16;
const CHUNK: usize = KEPT / 16;
/// An answer of up to this many bytes is quoted whole.
const SHORT_ANSWER: usize = 40;

pub fn compare(
    comparison: &Comparison,
    expected: &mut dyn Read,
    actual: &mut dyn Read,
) -> io::Result<Option<Difference>> {
    let mut answer = Vec::new();
    expected.read_to_end(&mut answer)?;
    let tail = Tail::read(actual, KEPT + KEPT_PER_BYTE * answer.len())?;
    let (answer, output) = (into_text(answer), into_text(tail.bytes));

    // A row of stars is decoration, unless the answer is made of such things too.
    let symbols_count = tokens_from_end(&answer).any(is_symbols);
    let mut printed = tokens_from_end(&output).filter(|token| symbols_count || !is_symbols(token));
    let mut wanted = tokens_from_end(&answer).peekable();
    while let Some(token) = wanted.next() {
        let found = printed.next();
        let is_same = |found: &str| comparison.same_token(bare(token).as_bytes(), bare(found).as_bytes());
        let is_first = wanted.peek().is_none();
        if found.is_some_and(|found| is_same(found) || is_first && after_labels(found, token).is_some_and(is_same)) {
            continue;
        }
        let (in_answer, in_output) = (offset(&answer, token), found.map_or(0, |found| offset(&output, found)));
        let (mut wanted_from, mut found_from) = (in_answer, in_output);
        if answer.len() <= SHORT_ANSWER {
            wanted_from = 0;
            found_from = printed.take(wanted.count()).last().map_or(in_output, |first| offset(&output, first));
        }
        let (wanted_end, found_end) = (quote(&answer[wanted_from..]), quote(&output[found_from..]));
        let mut message = format!("the output must end with {wanted_end}, but ");
        message += &match found {
            Some(_) => format!("it ends with {found_end}"),
            None if found_end.is_empty() => "it is empty".to_owned(),
            None => format!("it has only {found_end}"),
        };
        let remark = found.and_then(|found| remark(comparison, bare(token).as_bytes(), bare(found).as_bytes()));
        message.extend(remark.map(|remark| format!(" ({remark})")));
        let mut excerpts = Excerpts::at(comparison, (answer.as_bytes(), in_answer), (output.as_bytes(), in_output))?;
        excerpts.actual.first_line += tail.lines_before;
        return Ok(Some(Difference { message, excerpts }));
    }
    Ok(None)
}

/// The end of a stream.
#[derive(Default)]
struct Tail {
    bytes: Vec<u8>,
    lines_before: u64,
}

impl Tail {
    /// Keeps at least `size` bytes, and at most about twice as many.
    fn read(reader: &mut dyn Read, size: usize) -> io::Result<Self> {
        let mut tail = Self::default();
        loop {
            let start = tail.bytes.len();
            if reader.take(CHUNK as u64).read_to_end(&mut tail.bytes)? == 0 {
                return Ok(tail);
            }
            // No amount of white space may push the last tokens out.
            if start > 0 && tail.bytes[start - 1..].iter().all(|&byte| is_space(byte)) {
                tail.bytes.truncate(start);
            }
            if tail.bytes.len() > 2 * size {
                let spent = tail.bytes.len() - size;
                tail.lines_before += memchr::memchr_iter(b'\n', &tail.bytes[..spent]).count() as u64;
                // A letter stands for what is gone, so that the rest of a token is not taken for a whole one.
                tail.bytes.splice(..spent, *b"x");
            }
        }
    }
}

fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| decode(error.as_bytes()))
}

fn tokens_from_end(text: &str) -> impl Iterator<Item = &str> {
    text.rsplit(|letter| u8::try_from(letter).is_ok_and(is_space)).filter(|token| !token.is_empty())
}

fn is_symbols(token: &str) -> bool {
    !token.contains(char::is_alphanumeric)
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_digit())
}

/// A token without the punctuation around it.
fn bare(token: &str) -> &str {
    if is_symbols(token) {
        return token;
    }
    let is_punctuation = |letter: char| !letter.is_ascii_alphanumeric() && PUNCTUATION.contains(letter);
    let token = token.trim_end_matches(is_punctuation);
    let rest = token.trim_start_matches(is_punctuation);
    let before = &token[..token.len() - rest.len()];
    // The point of `.5` is a part of the number, unlike those of `...5`.
    let has_point = before.ends_with('.') && !before.ends_with("..") && starts_with_digit(rest);
    &token[before.len() - usize::from(has_point)..]
}

/// What follows the labels in a token such as `Sum:5`. It has as many marks that could end a label as `wanted` has.
fn after_labels<'a>(token: &'a str, wanted: &str) -> Option<&'a str> {
    let token = if is_symbols(wanted) { token } else { bare(token) };
    let (at, mark) = token.rmatch_indices(LABEL_ENDS).nth(bare(wanted).matches(LABEL_ENDS).count())?;
    let (label, rest) = (&token[..at], &token[at + mark.len()..]);
    let is_time = mark == ":" && label.ends_with(|letter: char| letter.is_ascii_digit()) && starts_with_digit(rest);
    (!is_time).then_some(rest)
}

fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The first tokens of a text, on one line.
fn quote(text: &str) -> String {
    let tokens: Vec<_> = text.split_ascii_whitespace().take(SHORT_ANSWER).collect();
    show_token(tokens.join(" ").as_bytes())
}
