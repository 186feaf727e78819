//! Compares tokens in any order.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher, RandomState};
use std::io;
use std::ops::Range;

use super::scan::{self, is_space};
use super::shortcut::skip_identical;
use super::window::{MAX_WHOLE_TOKEN, Window};
use super::{Comparison, Difference, Excerpts, message};
use crate::units::count;

/// Texts up to this size are kept, so that a wrong token can be named.
const SMALL: usize = if cfg!(test) { 1024 } else { 64 * 1024 };

pub fn compare(comparison: &Comparison, mut expected: Window, mut actual: Window) -> io::Result<Option<Difference>> {
    match (expected.whole(SMALL)?, actual.whole(SMALL)?) {
        (Some(left), Some(right)) if left == right => Ok(None),
        (Some(left), Some(right)) => {
            let (missing, extra) = (surplus(comparison, left, right), surplus(comparison, right, left));
            if missing.is_empty() && extra.is_empty() {
                return Ok(None);
            }
            let missing_part = name(left, &missing).map(|tokens| format!("missing {tokens}"));
            let extra_part = name(right, &extra).map(|tokens| format!("unexpected {tokens}"));
            let message = missing_part.into_iter().chain(extra_part).collect::<Vec<_>>().join("; ");
            expected.advance(missing.first().map_or(0, |token| token.start));
            actual.advance(extra.first().map_or(0, |token| token.start));
            Ok(Some(Difference { message, excerpts: Excerpts::around(comparison, &mut expected, &mut actual)? }))
        }
        _ => compare_large(comparison, expected, actual),
    }
}

/// Where `text` has tokens that `other` has no partner for.
pub fn surplus(comparison: &Comparison, text: &[u8], other: &[u8]) -> Vec<Range<usize>> {
    let fold = |text: &[u8]| if comparison.ignore_case { text.to_ascii_lowercase() } else { text.to_vec() };
    let (text, other) = (fold(text), fold(other));
    let mut partners = HashMap::<_, usize>::new();
    for token in scan::tokens(&other) {
        *partners.entry(token).or_default() += 1;
    }
    let (mut start, mut surplus) = (0, Vec::new());
    for token in text.split(|&byte| is_space(byte)) {
        match partners.get_mut(token) {
            Some(count @ 1..) => *count -= 1,
            _ if token.is_empty() => {}
            _ => surplus.push(start..start + token.len()),
        }
        start += token.len() + 1;
    }
    surplus
}

fn name(text: &[u8], tokens: &[Range<usize>]) -> Option<String> {
    let (first, others) = tokens.split_first()?;
    let line = 1 + memchr::memchr_iter(b'\n', &text[..first.start]).count();
    let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    Some(format!("{} (line {line}){more}", message::show_token(&text[first.clone()])))
}

fn compare_large(comparison: &Comparison, mut expected: Window, mut actual: Window) -> io::Result<Option<Difference>> {
    let excerpts = Excerpts::around(comparison, &mut expected, &mut actual)?;
    while skip_identical(comparison, &mut expected, &mut actual) > 0 {
        expected.ahead(SMALL)?;
        actual.ahead(SMALL)?;
    }
    // The key is random, so no output can be made to collide.
    let key = RandomState::new();
    let (wanted, found) = (Tally::of(comparison, expected, &key)?, Tally::of(comparison, actual, &key)?);
    let message = match (wanted.tokens.saturating_sub(found.tokens), found.tokens.saturating_sub(wanted.tokens)) {
        (0, 0) if wanted.hashes == found.hashes => return Ok(None),
        (0, 0) => "the output has the right number of tokens, but not the same ones".into(),
        (0, extra) => format!("the output has {} too many", count(extra as usize, "token")),
        (missing, _) => format!("the output has {} too few", count(missing as usize, "token")),
    };
    Ok(Some(Difference { message, excerpts }))
}

/// Sums, which do not depend on the order.
#[derive(Default)]
struct Tally {
    tokens: u64,
    hashes: u128,
}

impl Tally {
    fn of(comparison: &Comparison, mut text: Window, key: &RandomState) -> io::Result<Self> {
        let (mut tally, mut lower) = (Self::default(), Vec::new());
        while text.skip(is_space)?.is_some() {
            let mut hasher = key.build_hasher();
            loop {
                let mut piece = text.token()?;
                let length = piece.len();
                if comparison.ignore_case {
                    piece.clone_into(&mut lower);
                    lower.make_ascii_lowercase();
                    piece = &lower;
                }
                hasher.write(piece);
                text.advance(length);
                if length <= MAX_WHOLE_TOKEN {
                    break;
                }
            }
            tally.tokens += 1;
            tally.hashes += u128::from(hasher.finish());
        }
        Ok(tally)
    }
}
