//! Compares Python values by how they are written, so that the expected one need not be given to Python.

use std::iter::Peekable;
use std::str::Chars;

use crate::compare::Comparison;

/// A value that is nested deeper is compared as text.
const MAX_DEPTH: usize = 200;

/// A part of a `repr`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// `rank` sorts numbers by value, however they are spelt.
    Number {
        rank: i64,
        text: String,
    },
    Text(String),
    /// A name, or a sign such as `=`.
    Word(String),
    /// What stands between the commas of a pair of brackets. That of braces is sorted.
    Brackets {
        opening: char,
        items: Vec<Vec<Part>>,
    },
}

/// Spacing, the kind of quotation marks, and the order in a dict or a set make no difference.
pub fn same_value(comparison: &Comparison, expected: &str, actual: &str) -> bool {
    if expected.trim() == actual.trim() {
        return true;
    }
    // No spelling of a value is this much longer than another, and parsing a flood would take much memory.
    if actual.len() > 32 * expected.len() + 1024 {
        return false;
    }
    parse(expected).zip(parse(actual)).is_some_and(|(expected, actual)| same_parts(comparison, &expected, &actual))
}

/// Whether it is one value made of numbers, strings and the built-in containers.
pub fn is_literal(text: &str) -> bool {
    fn is_plain(part: &Part) -> bool {
        match part {
            Part::Number { .. } | Part::Text(_) => true,
            Part::Word(word) => ["True", "False", "None", ":"].contains(&word.as_str()),
            Part::Brackets { items, .. } => items.iter().flatten().all(is_plain),
        }
    }
    parse(text).is_some_and(|parts| matches!(&parts[..], [only] if is_plain(only)))
}

fn same_parts(comparison: &Comparison, expected: &[Part], actual: &[Part]) -> bool {
    let same = |pair: (&Part, &Part)| match pair {
        (Part::Number { text: expected, .. }, Part::Number { text: actual, .. }) => {
            // An int does for a float, but a float is an int only within a tolerance.
            let is_float = |number: &str| number.contains(['.', 'e', 'E']);
            let may_differ = comparison.tolerance.is_some() || is_float(expected);
            let tolerance = comparison.tolerance.unwrap_or_default();
            expected == actual || may_differ && tolerance.accepts(expected.as_bytes(), actual.as_bytes())
        }
        (Part::Text(expected), Part::Text(actual)) if comparison.ignore_case => expected.eq_ignore_ascii_case(actual),
        (Part::Brackets { opening, items }, Part::Brackets { opening: other, items: others }) => {
            opening == other
                && items.len() == others.len()
                && items.iter().zip(others).all(|(item, other)| same_parts(comparison, item, other))
        }
        (expected, actual) => expected == actual,
    };
    expected.len() == actual.len() && expected.iter().zip(actual).all(same)
}

fn parse(text: &str) -> Option<Vec<Part>> {
    parse_items(&mut text.chars().peekable(), None, 0)?.pop()
}

fn parse_items(letters: &mut Peekable<Chars>, closing: Option<char>, depth: usize) -> Option<Vec<Vec<Part>>> {
    let (mut items, mut parts) = (Vec::new(), Vec::new());
    loop {
        let letter = letters.next();
        if letter == closing {
            items.extend((!parts.is_empty()).then_some(parts));
            return Some(items);
        }
        match letter? {
            ',' if depth == 0 => return None,
            ',' => items.push(std::mem::take(&mut parts)),
            quote @ ('\'' | '"') => parts.push(Part::Text(parse_string(letters, quote)?)),
            opening @ ('(' | '[' | '{') if depth < MAX_DEPTH => {
                let closing = [')', ']', '}']["([{".find(opening)?];
                let mut items = parse_items(letters, Some(closing), depth + 1)?;
                if opening == '{' {
                    items.sort();
                }
                parts.push(Part::Brackets { opening, items });
            }
            '(' | '[' | '{' | ')' | ']' | '}' => return None,
            first if first.is_alphanumeric() || "-_.".contains(first) => parts.push(parse_word(letters, first)),
            space if space.is_whitespace() => {}
            sign => parts.push(Part::Word(sign.to_string())),
        }
    }
}

fn parse_word(letters: &mut Peekable<Chars>, first: char) -> Part {
    let mut text = first.to_string();
    let goes_on = |text: &str, next: char| {
        next.is_alphanumeric() || "_.".contains(next) || "+-".contains(next) && text.ends_with(['e', 'E'])
    };
    while let Some(next) = letters.next_if(|next| goes_on(&text, *next)) {
        text.push(next);
    }
    match text.parse::<f64>() {
        Ok(number) if text.contains(|letter: char| letter.is_ascii_digit()) => {
            let size = number.abs().to_bits() as i64;
            Part::Number { rank: if number < 0.0 { -size } else { size }, text }
        }
        _ => Part::Word(text),
    }
}

fn parse_string(letters: &mut Peekable<Chars>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        match letters.next()? {
            '\\' => {}
            letter if letter == quote => return Some(text),
            letter => {
                text.push(letter);
                continue;
            }
        }
        match letters.next()? {
            'n' => text.push('\n'),
            'r' => text.push('\r'),
            't' => text.push('\t'),
            kind @ ('x' | 'u' | 'U') => {
                let digits: String = letters.take(2 << "xuU".find(kind)?).collect();
                text.push(char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?);
            }
            letter @ ('\\' | '\'' | '"') => text.push(letter),
            letter => text.extend(['\\', letter]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::Tolerance;

    #[test]
    fn values_are_equal_however_they_are_spelt() {
        let (strict, loose) =
            (Comparison::default(), Comparison { tolerance: Some(Tolerance::either(1e-6)), ..Comparison::default() });
        for (expected, actual, strictly, loosely) in [
            ("[1,2, ]", "[1, 2]", true, true),
            ("\"it's é\\n\"", "'it\\'s \\xe9\\n'", true, true),
            ("{'b': {2, 10}, 'a': 1}", "{'a': 1, 'b': {10, 2}}", true, true),
            ("2.0", "2", true, true),
            ("0.00001", "1e-05", true, true),
            ("2", "2.0", false, true),
            ("{'x': [(0.3, -1.0)]}", "{'x': [(0.30000000000000004, -1.0000001)]}", false, true),
            ("{10.0, 2.0}", "{2.0, 9.9999999}", false, true),
            ("Point(x=0.3)", "Point(x=0.30000000000000004)", false, true),
            ("0.3", "0.31", false, false),
            ("'0.3'", "'0.30000001'", false, false),
            ("10000000", "10000001", false, false),
            ("'a b'", "'a  b'", false, false),
            ("[1, 2]", "[2, 1]", false, false),
            ("[1, 2]", "(1, 2)", false, false),
            ("{1: 2, 3: 4}", "{1: 4, 3: 2}", false, false),
            ("True", "1", false, false),
            ("True", "'True'", false, false),
            ("1.0", "nan", false, false),
            ("1", &"[".repeat(1000), false, false),
        ] {
            let found = [&strict, &loose].map(|comparison| same_value(comparison, expected, actual));
            assert_eq!(found, [strictly, loosely], "{expected} and {actual}");
        }
    }

    #[test]
    fn text_that_a_program_prints_is_no_literal() {
        assert!(["False", "-1.5e-7", "{'a': [1,\n None]}", "''"].into_iter().all(is_literal));
        assert!(!["Hello", "3\n2\n1", "1, 2", "1,", "it's", "", "12:30", "[a]"].into_iter().any(is_literal));
    }
}
