//! Compares an output with an answer.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub mode: Mode,
    pub ignore_case: bool,
    pub tolerance: Option<Tolerance>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
    /// Such as `line 1, token 1: expected 12, found 13`.
    pub message: String,
    pub excerpts: Excerpts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpts {
    pub expected: Excerpt,
    pub actual: Excerpt,
}

/// A few lines of a text. `…` stands where a line was cut.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    /// The number of its first line, from 1.
    pub first_line: u64,
    /// Whether it is the whole text.
    pub whole: bool,
}

impl Comparison {
    /// `None` if the output is right. Both sides come cleaned, unless the problem is binary.
    pub fn compare(&self, mut expected: impl Read, mut actual: impl Read) -> io::Result<Option<Difference>> {
        let (mut left, mut right) = (String::new(), String::new());
        expected.read_to_string(&mut left)?;
        actual.read_to_string(&mut right)?;
        Ok(left.split_ascii_whitespace().ne(right.split_ascii_whitespace()).then(Difference::default))
    }
}
