//! Python's logical lines and the definitions that they make, as far as tokens and indentation tell.

use std::ops::RangeInclusive;

use super::{Family, Token, TokenKind, tokens};

/// One logical line, without its spaces and comments.
#[derive(Debug)]
pub struct Statement<'a> {
    /// They count from 1.
    pub lines: RangeInclusive<usize>,
    pub indent: usize,
    pub tokens: Vec<Token<'a>>,
}

/// A function or a class.
#[derive(Debug)]
pub struct Definition<'a> {
    pub name: &'a str,
    pub is_class: bool,
    /// From its first decorator to the end of its body.
    pub lines: RangeInclusive<usize>,
    pub header: &'a Statement<'a>,
    pub body: &'a [Statement<'a>],
}

pub fn statements(text: &str) -> Vec<Statement<'_>> {
    let (mut statements, mut current) = (Vec::new(), None::<Statement>);
    let (mut line, mut indent, mut depth, mut is_continued) = (1, 0, 0usize, false);
    for token in tokens(text, Family::Python) {
        let first_line = line;
        line += token.text.matches('\n').count();
        match token.kind {
            TokenKind::Comment => {}
            TokenKind::Space => {
                indent = token.text.rsplit('\n').next().unwrap_or_default().len();
                if line > first_line && depth == 0 && !is_continued {
                    statements.extend(current.take());
                }
            }
            _ => {
                match token.text {
                    "(" | "[" | "{" => depth += 1,
                    ")" | "]" | "}" => depth = depth.saturating_sub(1),
                    _ => {}
                }
                let statement = current.get_or_insert(Statement { lines: first_line..=line, indent, tokens: vec![] });
                statement.lines = *statement.lines.start()..=line;
                statement.tokens.push(token);
            }
        }
        is_continued = token.text == "\\";
    }
    statements.extend(current);
    statements
}

/// The definitions that a block makes at its own indentation.
pub fn definitions<'a>(block: &'a [Statement<'a>]) -> Vec<Definition<'a>> {
    let mut found = Vec::new();
    for (at, header) in block.iter().enumerate().filter(|(_, statement)| statement.indent == block[0].indent) {
        let mut words = header.words().skip_while(|word| *word == "async");
        let (Some(keyword @ ("def" | "class")), Some(name)) = (words.next(), words.next()) else { continue };
        let length = block[at + 1..].iter().take_while(|inner| inner.indent > header.indent).count();
        let decorators = block[..at].iter().rev().take_while(|above| above.tokens[0].text == "@").count();
        let lines = *block[at - decorators].lines.start()..=*block[at + length].lines.end();
        found.push(Definition { name, is_class: keyword == "class", lines, header, body: &block[at + 1..][..length] });
    }
    found
}

/// The words of a text that are outside its strings and comments.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = tokens(text, Family::Python);
    words.filter(|token| matches!(token.kind, TokenKind::Name | TokenKind::Type)).map(|token| token.text)
}

impl<'a> Statement<'a> {
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().map(|token| token.text)
    }
}
