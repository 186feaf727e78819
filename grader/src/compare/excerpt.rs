//! The few lines of a text that a report keeps.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use super::Comparison;
use super::scan::character_start;
use super::window::{HISTORY, Window};

/// The most bytes in an excerpt, beside its marks for cuts.
pub const SIZE: usize = HISTORY;
const LINES_BEFORE: usize = 3;
const LINES_AFTER: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpts {
    pub expected: Excerpt,
    pub actual: Excerpt,
    /// `None` if a checker gave the verdict.
    pub focus: Option<Focus>,
}

/// Where a comparison found the first difference, as offsets into the texts of the excerpts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Focus {
    pub expected: usize,
    pub actual: usize,
    pub comparison: Comparison,
}

/// A few lines of a text. `…` stands where a line was cut, and `\xNN` for a byte that is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    /// The number of its first line, from 1.
    pub first_line: u64,
    /// Whether it is the whole text.
    pub whole: bool,
}

impl Excerpts {
    /// The start of both texts, for when no comparison says where they differ.
    pub fn heads(expected: impl Read, actual: impl Read) -> io::Result<Self> {
        Ok(Self { expected: Excerpt::head(expected)?, actual: Excerpt::head(actual)?, focus: None })
    }

    /// The lines around an offset in each of two texts that are in memory.
    pub(super) fn at(comparison: &Comparison, expected: (&[u8], usize), actual: (&[u8], usize)) -> io::Result<Self> {
        let (mut answer, mut output) = (expected.0, actual.0);
        let (mut answer, mut output) = (Window::new(&mut answer), Window::new(&mut output));
        answer.pass(expected.1)?;
        output.pass(actual.1)?;
        Self::around(comparison, &mut answer, &mut output)
    }

    pub(super) fn around(comparison: &Comparison, expected: &mut Window, actual: &mut Window) -> io::Result<Self> {
        let (expected, actual) = (Excerpt::around(expected)?, Excerpt::around(actual)?);
        let focus = Focus { expected: expected.1, actual: actual.1, comparison: *comparison };
        Ok(Self { expected: expected.0, actual: actual.0, focus: Some(focus) })
    }
}

impl Excerpt {
    /// The start of a text.
    pub fn head(mut reader: impl Read) -> io::Result<Self> {
        Ok(Self::around(&mut Window::new(&mut reader))?.0)
    }

    /// The lines around the cursor, and the cursor's offset in them.
    fn around(window: &mut Window) -> io::Result<(Self, usize)> {
        window.ahead(SIZE + 1)?;
        let (history, rest) = (window.history(), window.rest());
        let (cursor, line) = (history.len().min(HISTORY), window.place().lines + 1);
        let near = [&history[history.len() - cursor..], &rest[..rest.len().min(SIZE + 1)]].concat();
        let cursor = character_start(&near, cursor);
        if window.whole(SIZE)?.is_some() && decode(&near).len() <= SIZE {
            return Ok((Self { text: decode(&near), first_line: 1, whole: true }, decode(&near[..cursor]).len()));
        }
        let (excerpt, focus) = Self::cut(&near, cursor, line, SIZE);
        // Each invalid byte takes four.
        let fits = excerpt.text.len() <= SIZE + "……".len();
        Ok(if fits { (excerpt, focus) } else { Self::cut(&near, cursor, line, SIZE / 4) })
    }

    fn cut(near: &[u8], cursor: usize, line: u64, size: usize) -> (Self, usize) {
        let earliest = character_start(near, cursor.saturating_sub(size * 3 / 8 - 3));
        let starts = (earliest..=cursor).rev().filter(|&index| index == 0 || near[index - 1] == b'\n');
        let first = starts.take(LINES_BEFORE + 1).enumerate().last();
        let (lines_before, start) = first.unwrap_or((0, earliest));
        let before = format!("{}{}", if first.is_none() { "…" } else { "" }, decode(&near[start..cursor]));

        let latest = character_start(near, near.len().min(cursor + size * 5 / 8)).max(cursor);
        let line_end = memchr::memchr_iter(b'\n', &near[cursor..latest]).nth(LINES_AFTER);
        let end = line_end.map_or(latest, |offset| cursor + offset + 1);
        let is_cut = end < near.len() && !near[..end].ends_with(b"\n");
        let text = format!("{before}{}{}", decode(&near[cursor..end]), if is_cut { "…" } else { "" });
        (Self { text, first_line: line - lines_before as u64, whole: false }, before.len())
    }
}

/// Bytes as text, with `\xNN` for those that are not UTF-8.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
