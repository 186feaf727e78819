//! Puts a difference into words.

use std::io;

use super::excerpt::decode;
use super::scan::{self, character_start, is_space};
use super::window::Window;
use super::{Comparison, Difference, Excerpts, number};
use crate::text;

/// A token of more bytes is shown in part.
const LONG_TOKEN: usize = 40;
/// How many bytes of a long token are shown on each side of the difference.
const CONTEXT: usize = 12;

/// The cursors are at the first difference, `depth` bytes into their tokens.
pub fn explain(
    comparison: &Comparison,
    mut expected: Window,
    mut actual: Window,
    mut depth: u64,
) -> io::Result<Difference> {
    let output_ended = depth == 0 && actual.peek()?.is_none();
    let place = if output_ended { expected.place() } else { actual.place() };
    let mut location = format!("line {}", place.lines + 1);
    let (left, right) = (expected.token()?, actual.token()?);
    if depth > 0 && right.is_empty() {
        // The cursor is past the output's token, which is too short.
        location += &format!(", token {}", place.tokens);
    } else if !left.is_empty() || !right.is_empty() {
        location += &format!(", token {}", place.tokens + 1);
    } else if place.tokens > 0 {
        location += &format!(", after token {}", place.tokens);
    }
    let both_tokens = depth == 0 && !left.is_empty() && !right.is_empty();
    let remark = if both_tokens { remark(comparison, left, right) } else { None };
    if both_tokens && left.len().max(right.len()) > LONG_TOKEN {
        let common = scan::common_prefix(left, right, comparison.ignore_case);
        expected.advance(common);
        actual.advance(common);
        depth = common as u64;
    }
    if depth > 0 {
        location += &format!(", byte {}", depth + 1);
    }

    let wanted = describe(&mut expected, depth)?;
    let mut message = if output_ended {
        let is_empty = actual.whole(0)?.is_some();
        format!("{location}: expected {wanted}, but the output {}", if is_empty { "is empty" } else { "ended" })
    } else {
        format!("{location}: expected {wanted}, found {}", describe(&mut actual, depth)?)
    };
    let excerpts = Excerpts::around(comparison, &mut expected, &mut actual)?;
    if has_extra_text(&excerpts) {
        message += " (the answer is there, but with other text around it, such as a prompt)";
    } else if let Some(remark) = remark {
        message += &format!(" ({remark})");
    }
    Ok(Difference { message, excerpts })
}

/// What stands at the cursor, which is `depth` bytes into a token.
fn describe(window: &mut Window, depth: u64) -> io::Result<String> {
    if depth > 0 {
        let after = window.token()?.iter().take(LONG_TOKEN).copied().collect::<Vec<_>>();
        let (history, before) = (window.history(), depth.min(LONG_TOKEN as u64) as usize);
        let near = [&history[history.len() - before..], &after].concat();
        let start = character_start(&near, before.saturating_sub(CONTEXT));
        let shown = show_start(&near[start..], before - start + CONTEXT);
        return Ok(if start > 0 { format!("…{shown}") } else { shown });
    }
    Ok(match window.peek()? {
        None => "the end of the output".into(),
        Some(b'\n') if matches!(window.history(), [] | [.., b'\n']) => "an empty line".into(),
        Some(b'\n') => "the end of the line".into(),
        Some(b' ') => "a space".into(),
        Some(b'\t') => "a tab".into(),
        Some(byte) if is_space(byte) => show_token(&[byte]),
        Some(_) => show_token(window.token()?),
    })
}

pub fn show_token(token: &[u8]) -> String {
    show_start(token, LONG_TOKEN)
}

fn show_start(bytes: &[u8], length: usize) -> String {
    let end = character_start(bytes, bytes.len().min(length));
    format!("{}{}", text::printable(&decode(&bytes[..end])), if end < bytes.len() { "…" } else { "" })
}

/// What is easy to overlook about two tokens that differ.
pub fn remark(comparison: &Comparison, expected: &[u8], actual: &[u8]) -> Option<String> {
    if expected.eq_ignore_ascii_case(actual) {
        Some("letter case matters".into())
    } else if let Some(tolerance) = comparison.tolerance {
        tolerance.objection(expected, actual)
    } else if number::same_value(expected, actual) {
        Some("the same number, but it must be written the same way".into())
    } else {
        let is_foreign = expected.is_ascii() && !actual.is_ascii();
        is_foreign.then(|| "it has a character that is not ASCII".into())
    }
}

/// Whether the output is the answer plus a prompt or a label, as in `Enter n: 12` or `sum=12`.
fn has_extra_text(Excerpts { expected, actual, .. }: &Excerpts) -> bool {
    if !expected.whole || !actual.whole {
        return false;
    }
    let words =
        |text| str::split(text, |c: char| c.is_ascii_whitespace() || ":=?>".contains(c)).filter(|w| !w.is_empty());
    let mut wanted = words(&expected.text).peekable();
    let has_answer = wanted.peek().is_some();
    let extra: Vec<_> = words(&actual.text).filter(|word| wanted.next_if_eq(word).is_none()).collect();
    // More of what the answer is made of, or `not` before a word, is a wrong answer and no prompt.
    let is_wordy = |text: &str| text.contains(char::is_alphabetic);
    let is_prompt = |text: &str| text.contains([':', '=', '?']);
    let stands_out = !is_wordy(&expected.text) || (is_prompt(&actual.text) && !is_prompt(&expected.text));
    has_answer && wanted.next().is_none() && extra.into_iter().any(is_wordy) && stands_out
}
