//! Matches an output against a regular expression, as it streams past.

use std::io::{self, Read};

use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, Look};

use super::message::show_token;
use super::scan::{character_start, is_space};
use super::window::Window;
use super::{Comparison, Difference, Excerpts};
use crate::units::Size;

const MAX_PATTERN: usize = 64 << 10;
const MAX_AUTOMATON: usize = 32 << 20;
/// The most output that is held in memory for a pattern with word boundaries.
const MAX_HELD: Size = Size::mib(16);
/// How many bytes of a line are quoted on each side of the difference.
const CONTEXT: usize = 30;

/// An answer that is no regular expression, which is the problem's fault.
#[derive(Debug, thiserror::Error)]
#[error("the answer is not a valid regular expression: {0}")]
pub struct BadPattern(String);

fn bad(reason: impl ToString) -> io::Error {
    io::Error::other(BadPattern(reason.to_string()))
}

pub fn compare(
    comparison: &Comparison,
    expected: &mut dyn Read,
    actual: &mut dyn Read,
) -> io::Result<Option<Difference>> {
    let mut pattern = Vec::new();
    expected.take(MAX_PATTERN as u64 + 1).read_to_end(&mut pattern)?;
    let nfa = compile(&pattern, comparison.ignore_case)?;
    let mut output = Window::new(actual);
    let message = match match_in_memory(&nfa, &mut output)? {
        Some(true) => return Ok(None),
        Some(false) => "the output does not fit the pattern".to_owned(),
        None if match_stream(&nfa, &mut output)? => return Ok(None),
        None => describe(&mut output)?,
    };
    let excerpts = Excerpts::around(comparison, &mut Window::new(&mut &pattern[..]), &mut output)?;
    Ok(Some(Difference { message, excerpts }))
}

/// An automaton for the pattern, any white space, and then the end.
fn compile(pattern: &[u8], ignore_case: bool) -> io::Result<NFA> {
    if pattern.len() > MAX_PATTERN {
        return Err(bad(format!("it is over {}", Size(MAX_PATTERN as u64))));
    }
    let pattern = str::from_utf8(pattern).map_err(|_| bad("it is not UTF-8; save it as that"))?;
    let trimmed = pattern.trim_ascii_end();
    // A space after a backslash is there on purpose.
    let pattern = if trimmed.ends_with('\\') { pattern.trim_end_matches('\n') } else { trimmed };
    let parse = |text: &str| {
        let mut parser = ParserBuilder::new().case_insensitive(ignore_case).multi_line(true).utf8(false).build();
        parser.parse(text).map_err(|error| bad(mistake(&error)))
    };
    let whole = Hir::concat(vec![Hir::look(Look::Start), parse(pattern)?, parse(r"(?-u:\s)*\z")?]);
    let config = NFA::config().utf8(false).which_captures(WhichCaptures::Implicit).nfa_size_limit(Some(MAX_AUTOMATON));
    let built = thompson::Compiler::new().configure(config).build_from_hir(&whole);
    built.map_err(|_| bad("it repeats too much; use `*` or `+` in place of a large count"))
}

fn mistake(error: &regex_syntax::Error) -> String {
    let (what, at) = match error {
        regex_syntax::Error::Parse(error) => (error.kind().to_string(), error.span().start),
        regex_syntax::Error::Translate(error) => (error.kind().to_string(), error.span().start),
        other => return other.to_string(),
    };
    format!("line {}, column {}: {what}; a sign that stands for itself needs a \\ before it", at.line, at.column)
}

/// Word boundaries among letters that are not ASCII need the whole text. It is `None` where streaming will do.
fn match_in_memory(nfa: &NFA, output: &mut Window) -> io::Result<Option<bool>> {
    if !nfa.look_set_any().contains_word_unicode() {
        return Ok(None);
    }
    let Some(text) = output.whole(MAX_HELD.0 as usize)?.filter(|text| !text.is_ascii()) else { return Ok(None) };
    let machine = PikeVM::new_from_nfa(nfa.clone()).map_err(bad)?;
    Ok(Some(machine.is_match(&mut machine.create_cache(), text)))
}

/// Leaves the cursor at the first byte after which nothing could match.
fn match_stream(nfa: &NFA, output: &mut Window) -> io::Result<bool> {
    let config = DFA::config().match_kind(MatchKind::All).unicode_word_boundary(true).skip_cache_capacity_check(true);
    let dfa = DFA::builder().configure(config).build_from_nfa(nfa.clone()).map_err(bad)?;
    let mut cache = dfa.create_cache();
    let mut state = dfa.start_state(&mut cache, &start::Config::new().anchored(Anchored::Yes)).map_err(bad)?;
    while output.peek()?.is_some() {
        let length = output.rest().len();
        for (index, &byte) in output.rest().iter().enumerate() {
            state = dfa.next_state(&mut cache, state, byte).map_err(bad)?;
            if state.is_dead() || state.is_quit() {
                output.advance(index);
                return Ok(false);
            }
        }
        output.advance(length);
    }
    Ok(dfa.next_eoi_state(&mut cache, state).map_err(bad)?.is_match())
}

/// Says what stands at the cursor, where the output parts from the pattern.
fn describe(output: &mut Window) -> io::Result<String> {
    if output.peek()?.is_none() {
        let is_empty = output.history().is_empty();
        return Ok(if is_empty { "the output is empty" } else { "the output ends without fitting the pattern" }.into());
    }
    output.ahead(CONTEXT)?;
    let (history, rest) = (output.history(), output.rest());
    let before = history.iter().rev().take(CONTEXT).take_while(|&&byte| byte != b'\n').count();
    let after = rest.iter().take(CONTEXT).take_while(|&&byte| byte != b'\n').count();
    let line = [&history[history.len() - before..], &rest[..after]].concat();
    let cursor = character_start(&line, before);
    // A part of a word or of a number would mislead.
    let is_inside = line.get(cursor).is_some_and(|&byte| !is_space(byte));
    let cursor = cursor - line[..cursor].iter().rev().take_while(|&&byte| is_inside && !is_space(byte)).count();
    let (fitting, wrong) = (show_token(line[..cursor].trim_ascii()), show_token(&line[cursor..]));
    let found = if wrong.is_empty() { "the end of the line".to_owned() } else { format!("`{wrong}`") };
    let place = if fitting.is_empty() { String::new() } else { format!(" after `{fitting}`") };
    Ok(format!("line {}: {found}{place} does not fit the pattern", output.place().lines + 1))
}
