//! Expands C's macros and type aliases: `rep(i, n)` then matches the loop that it stands for, and a template that is
//! pasted into every program and hardly used matches nothing.

use rustc_hash::FxHashMap;

use crate::syntax::{Token, TokenKind};

/// A token and its line.
pub type Placed<'a> = (Token<'a>, u32);

/// Longer definitions and arguments are left as they are, which keeps the work linear.
const MAX_LENGTH: usize = 100;

#[derive(Default)]
struct Macro<'a> {
    parameters: Option<Vec<&'a str>>,
    body: Vec<Placed<'a>>,
}

type Macros<'a> = FxHashMap<&'a str, Macro<'a>>;

/// `spaced` has no comments, but still has its white space, which tells `F(x)` from `F (x)`.
pub fn expand<'a>(spaced: &[Placed<'a>]) -> Vec<Placed<'a>> {
    let (mut macros, mut expanded) = (Macros::default(), Vec::with_capacity(spaced.len()));
    let mut rest = spaced;
    while !rest.is_empty() {
        let length = match definition(rest, &macros) {
            Some((name, definition, length)) => {
                macros.insert(name, definition);
                length
            }
            None => expand_first(rest, &macros, &mut expanded),
        };
        rest = &rest[length..];
    }
    expanded
}

/// The definition that starts here, with its name and its length in tokens.
fn definition<'a>(tokens: &[Placed<'a>], macros: &Macros<'a>) -> Option<(&'a str, Macro<'a>, usize)> {
    let (first, window) = (tokens[0].0, &tokens[..tokens.len().min(2 * MAX_LENGTH)]);
    let words =
        |end: usize| window[1..end].iter().filter(|(token, _)| token.kind != TokenKind::Space && token.text != "\\");
    let (name, parameters, body, length) = if first.kind == TokenKind::Directive && first.text.ends_with("define") {
        let end = (1..window.len()).find(|&at| window[at].0.text.contains('\n') && window[at - 1].0.text != "\\")?;
        let words: Vec<_> = words(end).copied().collect();
        let (name, rest) = words.split_first()?;
        if window.get(3).is_some_and(|(token, _)| token.text == "(") {
            let close = rest.iter().position(|(token, _)| token.text == ")")?;
            let names =
                rest[..close].iter().filter(|(token, _)| token.kind == TokenKind::Name).map(|(token, _)| token.text);
            (name.0.text, Some(names.collect()), rest[close + 1..].to_vec(), end)
        } else {
            (name.0.text, None, rest.to_vec(), end)
        }
    } else if first.text == "typedef" || first.text == "using" {
        let end = window.iter().position(|(token, _)| token.text == ";" || token.text == "{")?;
        match &words(end).copied().collect::<Vec<_>>()[..] {
            _ if window[end].0.text == "{" => return None,
            [name, equals, body @ ..] if equals.0.text == "=" => (name.0.text, None, body.to_vec(), end),
            [body @ .., name] if first.text == "typedef" => (name.0.text, None, body.to_vec(), end),
            _ => return None,
        }
    } else {
        return None;
    };
    let (mut expanded, mut rest) = (Vec::new(), &body[..]);
    while !rest.is_empty() && expanded.len() <= MAX_LENGTH {
        rest = &rest[expand_first(rest, macros, &mut expanded)..];
    }
    (expanded.len() <= MAX_LENGTH).then_some((name, Macro { parameters, body: expanded }, length))
}

/// Adds the first token or the macro call that it starts, and says how many tokens that took.
fn expand_first<'a>(tokens: &[Placed<'a>], macros: &Macros<'a>, out: &mut Vec<Placed<'a>>) -> usize {
    let (token, line) = tokens[0];
    let plain = |placed: &Placed<'a>, out: &mut Vec<Placed<'a>>| match macros.get(placed.0.text) {
        Some(Macro { parameters: None, body }) => out.extend(body.iter().map(|(token, _)| (*token, placed.1))),
        _ if placed.0.kind == TokenKind::Space => {}
        _ => out.push(*placed),
    };
    if let Some(Macro { parameters: Some(parameters), body }) = macros.get(token.text)
        && let Some((arguments, length)) = arguments(tokens)
    {
        let start = out.len();
        for (token, _) in body {
            match parameters.iter().position(|name| *name == token.text).and_then(|at| arguments.get(at)) {
                Some(argument) if out.len() - start < MAX_LENGTH => {
                    argument.iter().for_each(|placed| plain(placed, out))
                }
                _ => out.push((*token, line)),
            }
        }
        return length;
    }
    plain(&tokens[0], out);
    1
}

/// The arguments of the call that starts here, and its length.
fn arguments<'t, 'a>(tokens: &'t [Placed<'a>]) -> Option<(Vec<&'t [Placed<'a>]>, usize)> {
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, (token, _)) in tokens.iter().enumerate().take(MAX_LENGTH).skip(1) {
        match (token.text, depth) {
            ("(", 0) => (start, depth) = (at + 1, 1),
            (_, 0) if token.kind != TokenKind::Space => return None,
            ("," | ")", 1) => {
                arguments.push(&tokens[start..at]);
                start = at + 1;
                if token.text == ")" {
                    return Some((arguments, at + 1));
                }
            }
            ("(", _) => depth += 1,
            (")", _) => depth -= 1,
            _ => {}
        }
    }
    None
}
