//! One lexer for all families, which differ only in their comments, strings and keywords.

use logos::Logos;

use super::Family;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Space,
    Comment,
    /// `#include <set>` whole; of other preprocessor lines the first word, such as `#define`.
    Directive,
    Keyword,
    Type,
    Name,
    Number,
    /// A string or a character.
    Text,
    Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
}

/// How a token starts. What follows a quote or a comment's mark depends on the family.
#[derive(Logos)]
enum Start {
    #[regex(r"[ \t\r\n]+")]
    Space,
    #[regex(r"[A-Za-z_$\u{80}-\u{10FFFF}][A-Za-z0-9_$\u{80}-\u{10FFFF}]*")]
    Word,
    #[regex(r"[0-9][0-9A-Za-z_]*('[0-9]{3})*(\.[0-9][0-9A-Za-z_]*)?")]
    Number,
    #[regex(r#"["'`]"#)]
    Quote,
    #[regex(r"\+\+|--|&&|\|\||::|->|//|/\*|[=!]==|[-+*/%&|^<>=!:]=")]
    Operator,
}

/// The tokens, which together are the whole text.
pub fn tokens(text: &str, family: Family) -> impl Iterator<Item = Token<'_>> {
    let mut lexer = Start::lexer(text);
    std::iter::from_fn(move || {
        let start = lexer.next()?;
        let (first, rest) = (lexer.slice(), lexer.remainder());
        let (kind, more) = match start {
            Ok(Start::Space) => (TokenKind::Space, 0),
            Ok(Start::Number) => (TokenKind::Number, 0),
            Ok(Start::Word) => match raw_string(first, rest, family) {
                Some(length) => (TokenKind::Text, length),
                None => (family.kind_of(first), 0),
            },
            Ok(Start::Quote) => {
                quoted(first, rest, family).map_or((TokenKind::Symbol, 0), |length| (TokenKind::Text, length))
            }
            Ok(Start::Operator) | Err(()) => after_symbol(first, rest, family),
        };
        lexer.bump(more);
        Some(Token { kind, text: lexer.slice() })
    })
}

fn after_symbol(symbol: &str, rest: &str, family: Family) -> (TokenKind, usize) {
    match (symbol, family) {
        ("#", Family::Python | Family::Generic) => (TokenKind::Comment, line_length(rest)),
        (_, Family::Python) => (TokenKind::Symbol, 0),
        ("//", _) => (TokenKind::Comment, line_length(rest)),
        ("{", Family::Pascal) => (TokenKind::Comment, through("}", rest)),
        ("(", Family::Pascal) if rest.starts_with('*') => (TokenKind::Comment, through("*)", rest)),
        ("/*", Family::Rust | Family::Kotlin) => (TokenKind::Comment, nested_comment(rest)),
        ("/*", _) => (TokenKind::Comment, through("*/", rest)),
        ("#", Family::CSharp) => (TokenKind::Directive, line_length(rest)),
        ("@", Family::CSharp) if rest.starts_with('"') => (TokenKind::Text, verbatim(rest)),
        ("#", Family::C) => {
            let word = rest.trim_start_matches([' ', '\t']);
            let whole = word.starts_with("include") || word.starts_with("pragma");
            let after = word.trim_start_matches(|c: char| c.is_ascii_alphabetic());
            (TokenKind::Directive, if whole { line_length(rest) } else { rest.len() - after.len() })
        }
        _ => (TokenKind::Symbol, 0),
    }
}

/// The length of the rest of a string, or `None` if this quote starts none.
fn quoted(quote: &str, rest: &str, family: Family) -> Option<usize> {
    Some(match (quote, family) {
        ("\"", Family::Python | Family::Java | Family::Generic) if rest.starts_with("\"\"") => {
            2 + escaped("\"\"\"", &rest[2..], true)
        }
        ("\"", Family::Kotlin | Family::CSharp) if rest.starts_with("\"\"") => 2 + through("\"\"\"", &rest[2..]),
        ("'", Family::Python) if rest.starts_with("''") => 2 + escaped("'''", &rest[2..], true),
        ("`", Family::Go) => through("`", rest),
        ("`", Family::JavaScript) | ("\"", Family::Rust) => escaped(quote, rest, true),
        ("`", _) => return None,
        ("'", Family::Pascal) => rest.find(['\'', '\n']).map_or(rest.len(), |end| end + 1),
        // A lifetime or a label.
        ("'", Family::Rust) if !rest.starts_with('\\') && rest.chars().nth(1) != Some('\'') => return None,
        _ => escaped(quote, rest, false),
    })
}

/// C++'s `R"x(…)x"` and Rust's `r#"…"#`.
fn raw_string(word: &str, rest: &str, family: Family) -> Option<usize> {
    let (opening, closing) = match (word, family) {
        ("R" | "LR" | "u8R", Family::C) => {
            let length = rest.strip_prefix('"')?.bytes().take(17).position(|byte| byte == b'(')?;
            (length + 2, format!("){}\"", &rest[1..=length]))
        }
        ("r" | "br", Family::Rust) => {
            let hashes = rest.bytes().take_while(|byte| *byte == b'#').count();
            rest[hashes..].starts_with('"').then(|| (hashes + 1, format!("\"{}", &rest[..hashes])))?
        }
        _ => return None,
    };
    Some(opening + through(&closing, &rest[opening..]))
}

/// Through the closing quote. A string of one line that is never closed ends with its line.
fn escaped(closing: &str, rest: &str, multiline: bool) -> usize {
    let mut bytes = rest.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'\n' if !multiline => return at,
            _ if rest.as_bytes()[at..].starts_with(closing.as_bytes()) => return at + closing.len(),
            _ => {}
        }
    }
    rest.len()
}

/// C#'s `@"…"`, from its first quote. A backslash is plain there, and a quote is doubled.
fn verbatim(rest: &str) -> usize {
    let mut length = 0;
    while rest[length..].starts_with('"') {
        length += 1 + through("\"", &rest[length + 1..]);
    }
    length
}

fn nested_comment(rest: &str) -> usize {
    let (mut depth, mut at) = (1, 0);
    while depth > 0 && at < rest.len() {
        (depth, at) = match rest.as_bytes()[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    at
}

fn through(closing: &str, rest: &str) -> usize {
    rest.find(closing).map_or(rest.len(), |at| at + closing.len())
}

fn line_length(rest: &str) -> usize {
    rest.find('\n').unwrap_or(rest.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Family::*;
    use super::*;

    fn of_kind(kind: TokenKind, text: &str, family: Family) -> Vec<&str> {
        tokens(text, family).filter(|token| token.kind == kind).map(|token| token.text).collect()
    }

    #[test]
    fn each_family_has_its_own_comments() {
        assert_eq!(of_kind(TokenKind::Comment, "a /* b */ (*c) // d\n#define e", C), ["/* b */", "// d"]);
        assert_eq!(of_kind(TokenKind::Comment, "a // b # c\n'#'", Python), ["# c"]);
        assert_eq!(of_kind(TokenKind::Comment, "/* a /* b */ c */ d", Rust), ["/* a /* b */ c */"]);
        assert_eq!(of_kind(TokenKind::Comment, "{ a } b (* c *) '{'", Pascal), ["{ a }", "(* c *)"]);
    }

    #[test]
    fn each_family_has_its_own_strings() {
        assert_eq!(
            of_kind(TokenKind::Text, r#"1'000 '\'' R"x(")")x" "a\"b""#, C),
            [r"'\''", r#"R"x(")")x""#, r#""a\"b""#]
        );
        assert_eq!(of_kind(TokenKind::Text, r##"&'a str, 'é', r#"a"b"#"##, Rust), ["'é'", r##"r#"a"b"#"##]);
        assert_eq!(of_kind(TokenKind::Text, "'''a\n'b''' + ''", Python), ["'''a\n'b'''", "''"]);
        assert_eq!(of_kind(TokenKind::Text, "`a\\` + \"open\nb", Go), ["`a\\`", "\"open"]);
        assert_eq!(of_kind(TokenKind::Text, r#"@"a""\" + "b""#, CSharp), [r#"@"a""\""#, r#""b""#]);
        assert_eq!(of_kind(TokenKind::Text, r#""""a\""" + x"#, Kotlin), [r#""""a\""""#]);
        assert_eq!(of_kind(TokenKind::Text, r"'\' + x", Pascal), [r"'\'"]);
    }

    #[test]
    fn only_pascal_ignores_the_case_of_keywords() {
        assert_eq!(of_kind(TokenKind::Keyword, "WHILE While while", Pascal).len(), 3);
        assert_eq!(of_kind(TokenKind::Keyword, "WHILE While while", C), ["while"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn tokens_are_the_whole_text(text in "[rR@#\"'`\\\\/*(){}=\n 1.aя😀\0]{0,24}") {
            for family in [C, Java, Kotlin, CSharp, JavaScript, Go, Rust, Python, Pascal, Generic] {
                prop_assert_eq!(&tokens(&text, family).map(|token| token.text).collect::<String>(), &text);
            }
        }
    }
}
