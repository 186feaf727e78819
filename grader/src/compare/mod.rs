//! Compares an output with an answer, in one pass and bounded memory. docs/comparison.md has the rules.

mod align;
mod ending;
mod excerpt;
mod message;
mod number;
mod ordered;
mod pattern;
mod rows;
mod scan;
mod shortcut;
#[cfg(test)]
mod tests;
mod unordered;
mod window;

use std::fmt;
use std::io::{self, Read};
use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

pub use excerpt::{Excerpt, Excerpts, Focus};
pub use pattern::BadPattern;
pub use rows::Side;
use window::Window;

use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub mode: Mode,
    pub ignore_case: bool,
    pub tolerance: Option<Tolerance>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    /// The same tokens.
    #[default]
    Tokens,
    /// The same tokens on each line. Blank lines at the end do not count.
    Lines,
    /// The same bytes.
    Exact,
    /// The same tokens in any order.
    Unordered,
    /// The same tokens and the same white space; unlike `Exact`, it goes with a tolerance.
    Spacing,
    /// The output ends with the answer's tokens, punctuation around them aside.
    Ending,
    /// The answer is a regular expression for the whole output.
    Pattern,
}

/// A number passes if it is within either bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tolerance {
    pub absolute: Option<f64>,
    pub relative: Option<f64>,
    /// Kattis's rule: the bounds also apply where both tokens are integers, and have no slack.
    pub strict_kattis: bool,
}

/// The first difference.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// Such as `line 1, token 1: expected 12, found 13`. One printable line.
    pub message: String,
    pub excerpts: Excerpts,
}

impl Comparison {
    /// `None` if the output is right. Both sides come cleaned, unless the problem is binary.
    /// The error may hold a [`BadPattern`].
    pub fn compare(&self, mut expected: impl Read, mut actual: impl Read) -> io::Result<Option<Difference>> {
        match self.mode {
            Mode::Ending => ending::compare(self, &mut expected, &mut actual),
            Mode::Pattern => pattern::compare(self, &mut expected, &mut actual),
            Mode::Unordered => unordered::compare(self, Window::new(&mut expected), Window::new(&mut actual)),
            _ => ordered::compare(self, Window::new(&mut expected), Window::new(&mut actual)),
        }
    }

    /// Whether a right output can serve as the answer.
    pub fn takes_output_as_answer(&self) -> bool {
        self.mode != Mode::Pattern
    }

    /// Refuses settings that make no sense.
    pub fn validate(&self) -> Result<()> {
        let Some(Tolerance { absolute, relative, .. }) = self.tolerance else { return Ok(()) };
        let mode = self.mode;
        ensure!(
            !matches!(mode, Mode::Exact | Mode::Unordered | Mode::Pattern),
            "the mode `{mode}` cannot have a tolerance: remove it, or use `tokens`, `lines`, `spacing` or `ending`"
        );
        ensure!(absolute.or(relative).is_some(), "a tolerance needs an absolute or a relative bound");
        for bound in absolute.into_iter().chain(relative) {
            ensure!(bound.is_finite() && bound >= 0.0, "a tolerance is zero or more, such as 1e-6, not {bound}");
        }
        Ok(())
    }

    fn same_text(&self, expected: &[u8], actual: &[u8]) -> bool {
        if self.ignore_case { expected.eq_ignore_ascii_case(actual) } else { expected == actual }
    }

    fn same_token(&self, expected: &[u8], actual: &[u8]) -> bool {
        self.tolerance.is_some_and(|tolerance| tolerance.accepts(expected, actual)) || self.same_text(expected, actual)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", self.mode, if self.ignore_case { ", any case" } else { "" })?;
        self.tolerance.map_or(Ok(()), |tolerance| write!(formatter, ", {tolerance}"))
    }
}

impl FromStr for Mode {
    type Err = anyhow::Error;

    fn from_str(word: &str) -> Result<Self> {
        let names: Vec<&str> = Self::VARIANTS.iter().map(Into::into).collect();
        if let Some(index) = names.iter().position(|name| name.eq_ignore_ascii_case(word.trim())) {
            return Ok(Self::VARIANTS[index]);
        }
        let guess =
            text::nearest(word, names.clone()).map(|name| format!(" (did you mean `{name}`?)")).unwrap_or_default();
        bail!("unknown mode `{}`{guess}; the modes are {}", text::printable(word), names.join(", "))
    }
}

impl Tolerance {
    /// The same bound for the absolute and the relative error.
    pub fn either(epsilon: f64) -> Self {
        Self { absolute: Some(epsilon), relative: Some(epsilon), strict_kattis: false }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.absolute.map(number::show), self.relative.map(number::show)) {
            (Some(absolute), Some(relative)) if absolute == relative => write!(formatter, "tolerance {absolute}"),
            (Some(absolute), Some(relative)) => {
                write!(formatter, "tolerance {absolute} absolute or {relative} relative")
            }
            (Some(absolute), None) => write!(formatter, "absolute tolerance {absolute}"),
            (None, Some(relative)) => write!(formatter, "relative tolerance {relative}"),
            (None, None) => write!(formatter, "tolerance 0"),
        }
    }
}
