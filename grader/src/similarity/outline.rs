//! What is left of a program once everything that is easy to change has been taken out.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use super::macros::{self, Placed};
use crate::syntax::{self, Family, SourceFile, Token, TokenKind};

/// The shortest match, in tokens of the outline.
pub const WINDOW: usize = 12;

/// Macros may make an outline longer than its source, but not without end.
const MAX_TOKENS: usize = 200_000;

const IGNORED_KEYWORDS: [&str; 13] = [
    "begin",
    "const",
    "constexpr",
    "end",
    "final",
    "inline",
    "let",
    "mut",
    "private",
    "pub",
    "public",
    "static",
    "var",
];

pub struct Outline {
    pub family: Family,
    pub files: Vec<String>,
    /// The file and the line of each token.
    pub places: Vec<(u32, u32)>,
    /// Whether each token is the first use of a name.
    pub introduces: Vec<bool>,
    /// A hash of the [`WINDOW`] tokens from each position.
    pub windows: Vec<u64>,
    /// Each window with its position, sorted.
    pub sorted: Vec<(u64, u32)>,
}

/// One token of an outline.
#[derive(Clone, Copy)]
enum Shape {
    Fixed(u64),
    /// A name is known only by how far back it was last used, which no renaming changes.
    Name {
        back: usize,
    },
}

impl Outline {
    pub fn new(files: &[SourceFile]) -> Self {
        let family = files.first().map_or(Family::Generic, |file| file.family);
        let (mut shapes, mut places) = (Vec::new(), Vec::new());
        let mut last_use = FxHashMap::default();
        // Notes and data beside a program are not part of it.
        for (number, file) in files.iter().enumerate().filter(|(_, file)| file.family == family) {
            for (token, line) in essentials(file).into_iter().take(MAX_TOKENS - shapes.len()) {
                let folded = (family == Family::Pascal).then(|| token.text.to_ascii_lowercase());
                let hash = FxBuildHasher.hash_one(folded.as_deref().unwrap_or(token.text));
                let here = shapes.len();
                shapes.push(match token.kind {
                    TokenKind::Name => {
                        Shape::Name { back: last_use.insert(hash, here).map_or(usize::MAX, |last| here - last) }
                    }
                    // Messages, array sizes and infinities are changed at no cost.
                    TokenKind::Text | TokenKind::Number if token.text.len() > 2 => Shape::Fixed(token.kind as u64),
                    _ => Shape::Fixed(hash),
                });
                places.push((number as u32, line));
            }
        }
        let introduces = shapes.iter().map(|shape| matches!(shape, Shape::Name { back: usize::MAX })).collect();
        let windows: Vec<_> = shapes.windows(WINDOW).map(hash_window).collect();
        let mut sorted: Vec<_> = windows.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        let files = files.iter().map(|file| file.name.clone()).collect();
        Self { family, files, places, introduces, windows, sorted }
    }

    /// Each window once.
    pub fn distinct(&self) -> impl Iterator<Item = u64> {
        self.sorted.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0)
    }
}

fn hash_window(window: &[Shape]) -> u64 {
    let mut hasher = FxHasher::default();
    for (at, shape) in window.iter().enumerate() {
        match *shape {
            Shape::Fixed(hash) => hash.hash(&mut hasher),
            Shape::Name { back } => (!if back <= at { back } else { 0 }).hash(&mut hasher),
        }
    }
    hasher.finish()
}

/// The tokens that carry the logic, each in one spelling.
fn essentials(file: &SourceFile) -> Vec<Placed<'_>> {
    let mut line = 1;
    let placed = syntax::tokens(&file.text, file.family).map(|token| {
        let start = line;
        line += token.text.bytes().filter(|byte| *byte == b'\n').count() as u32;
        (token, start)
    });
    let mut tokens = Vec::with_capacity(file.text.len() / 2);
    tokens.extend(placed.filter(|(token, _)| token.kind != TokenKind::Comment));
    if file.family == Family::C {
        tokens = macros::expand(&tokens);
    }

    let mut kept: Vec<Placed> = Vec::with_capacity(tokens.len());
    let mut import_line = None;
    let mut previous = "";
    let mut prefix = None;
    for (token, line) in tokens.into_iter().filter(|(token, _)| token.kind != TokenKind::Space) {
        if token.kind == TokenKind::Keyword && matches!(token.text, "import" | "use" | "uses" | "using" | "package") {
            import_line = Some(line);
        }
        let after_operand = std::mem::replace(&mut previous, token.text).ends_with(is_operand_end);
        if import_line == Some(line) || is_ignored(token) {
            import_line = import_line.filter(|_| token.text != ";");
        } else if matches!(token.text, "++" | "--") && !after_operand {
            prefix = Some((token, line));
        } else {
            kept.push((token, line));
            kept.extend(prefix.take());
            respell(&mut kept);
        }
    }
    kept
}

fn is_operand_end(last: char) -> bool {
    last.is_alphanumeric() || matches!(last, '_' | ']')
}

/// Layout, types and qualifiers.
fn is_ignored(token: Token) -> bool {
    match token.kind {
        TokenKind::Directive | TokenKind::Type => true,
        TokenKind::Symbol => matches!(token.text, "{" | "}" | "(" | ")" | ";" | "," | ":" | "::" | "\\"),
        TokenKind::Text => token.text.starts_with("\"\"\"") || token.text.starts_with("'''"),
        TokenKind::Keyword => IGNORED_KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(token.text)),
        _ => token.text == "std",
    }
}

/// Rewrites the last tokens: `x = x +` as `x +=`, `+= 1` as `++`, and `and` as `&&`.
fn respell(kept: &mut Vec<Placed>) {
    let text = |back: usize| kept.len().checked_sub(back).map_or("", |at| kept[at].0.text);
    let (replaced, spelling) = match (text(2), text(1)) {
        (name, "+") if text(3) == "=" && text(4) == name => (3, "+="),
        (name, "-") if text(3) == "=" && text(4) == name => (3, "-="),
        ("+=", "1") => (2, "++"),
        ("-=", "1") => (2, "--"),
        (_, "and") => (1, "&&"),
        (_, "or") => (1, "||"),
        (_, "not") => (1, "!"),
        (_, "===") => (1, "=="),
        (_, "!==") => (1, "!="),
        _ => return,
    };
    let start = kept.len() - replaced;
    kept.truncate(start + 1);
    kept[start].0 = Token { kind: TokenKind::Symbol, text: spelling };
}
