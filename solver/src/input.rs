//! Reads an input word by word, and knows the line of each.

use std::fmt::Display;
use std::iter::Peekable;

use crate::error::{Error, Result};

/// How much of an unexpected word an error quotes.
const QUOTED_CHARS: usize = 20;

pub struct Words<'a> {
    rest: Peekable<Box<dyn Iterator<Item = (usize, &'a str)> + 'a>>,
    line: usize,
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        let words =
            numbered_lines(text).flat_map(|(number, line)| line.split_ascii_whitespace().map(move |w| (number, w)));
        let words: Box<dyn Iterator<Item = _>> = Box::new(words);
        Self { rest: words.peekable(), line: 1 }
    }

    /// The line of the word read last.
    pub fn line(&self) -> usize {
        self.line
    }

    pub fn at_end(&mut self) -> bool {
        self.rest.peek().is_none()
    }

    /// The next word as `parse` understands it, or an error that names what was `expected`.
    pub fn read<T>(&mut self, expected: impl Display, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let Some((line, word)) = self.rest.next() else {
            return Err(self.mismatch(expected, "the end of the input"));
        };
        self.line = line;
        parse(word).ok_or_else(|| self.mismatch(expected, &quote(word)))
    }

    /// A number from 1 to `max`, in plain digits: no sign and no leading zero.
    pub fn number(&mut self, name: &str, max: usize) -> Result<usize> {
        self.read(format_args!("{name} from 1 to {max}"), |word| {
            let number = word.parse().ok()?;
            (number <= max && !word.starts_with(['+', '0'])).then_some(number)
        })
    }

    pub fn expect_end(&mut self) -> Result<()> {
        if self.at_end() {
            return Ok(());
        }
        self.read("the end of the input", |_| None)
    }

    fn mismatch(&self, expected: impl Display, found: &str) -> Error {
        Error::Input { line: self.line, cause: format!("expected {expected}, found {found}") }
    }
}

/// Each line's number, with how many words it holds.
pub fn words_per_line(text: &str) -> impl Iterator<Item = (usize, usize)> {
    numbered_lines(text).map(|(number, line)| (number, line.split_ascii_whitespace().count()))
}

fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines())
}

fn quote(word: &str) -> String {
    let shown: String = word.chars().take(QUOTED_CHARS).collect();
    let cut = if shown.len() < word.len() { "..." } else { "" };
    format!("{shown:?}{cut}")
}
