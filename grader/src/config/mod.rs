//! TOML files that people write, and their mistakes shown in place.

mod values;

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Error, Result, anyhow};
use serde::de::DeserializeOwned;
use toml::Spanned;

pub use self::values::{Arguments, OneOrMany, OrText, Parsed, Time};
use crate::{files, text};

#[derive(Debug, Default)]
pub struct ConfigFile {
    shown: PathBuf,
    text: String,
}

impl ConfigFile {
    /// `shown` is what messages call it.
    pub fn read(path: &Path, shown: PathBuf) -> Result<Self> {
        Ok(Self::new(files::read_text(path)?, shown))
    }

    pub fn new(text: String, shown: PathBuf) -> Self {
        Self { shown, text }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let follows_dot = self
                .text
                .get(..span.start)
                .and_then(|before| before.lines().last())
                .is_some_and(|line| line.ends_with('.') && !line.starts_with('['));
            let message = match reword::<T>(error.message()) {
                Some(message) if follows_dot => format!("{message}; a name with a dot in it goes in quotation marks"),
                reworded => reworded.unwrap_or_else(|| in_plain_words(error.message())),
            };
            self.error_in(span, &message)
        })
    }

    /// An error that points at a value.
    pub fn error_at<T>(&self, at: &Spanned<T>, message: impl Display) -> Error {
        self.error_in(at.span(), &format!("{message:#}"))
    }

    fn error_in(&self, span: Range<usize>, message: &str) -> Error {
        let span = self.text.floor_char_boundary(span.start)..self.text.ceil_char_boundary(span.end);
        let snippet = Snippet::source(&self.text).path(self.shown.to_string_lossy());
        let snippet = snippet.annotation(AnnotationKind::Primary.span(span));
        anyhow!(Renderer::plain().render(&[Level::ERROR.no_name().primary_title(message).element(snippet)]))
    }
}

/// The end of a message about a name that is none of `known`: the nearest one, or else a list.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 30;
    let known: Vec<&str> = known.into_iter().collect();
    match text::nearest(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > LISTED => format!("there are {}, ...", known[..LISTED].join(", ")),
        None => format!("the choices are {}", known.join(", ")),
    }
}

/// Serde calls numbers by their Rust types.
fn in_plain_words(message: &str) -> String {
    let plain = [("f64", "a number"), ("u32", "a whole number"), ("a nonzero usize", "a whole number from 1 up")];
    let reworded = plain.into_iter().find_map(|(rust, words)| Some(message.strip_suffix(rust)?.to_owned() + words));
    match reworded {
        Some(reworded) if message.starts_with("invalid type: string") => reworded + ", with no quotation marks",
        reworded => reworded.unwrap_or_else(|| message.to_owned()),
    }
}

/// Serde's ``unknown field `a`, expected one of `b`, `c` `` in a user's terms.
fn reword<T: DeserializeOwned>(message: &str) -> Option<String> {
    let kinds = [("unknown field `", "key"), ("unknown variant `", "value")];
    let (rest, kind) = kinds.into_iter().find_map(|(start, kind)| Some((message.strip_prefix(start)?, kind)))?;
    let (name, known) = rest.rsplit_once("`, expected ")?;
    let at_the_top = toml::Table::from_iter([(name.to_owned(), toml::Value::Boolean(true))]).try_into::<T>();
    if kind == "key" && !at_the_top.is_err_and(|error| error.message().starts_with("unknown field")) {
        return Some(format!("the key `{name}` does not belong in this table; move it above the first [table]"));
    }
    Some(format!("unknown {kind} `{name}`; {}", suggest(name, known.split('`').skip(1).step_by(2))))
}
