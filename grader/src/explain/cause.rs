//! The cause of a failure, as the cache keeps it: with none of the names that a student or a test set chose.

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Cause {
    /// It is never taken from what a program printed, since students see it for hidden tests too.
    pub kind: String,
    pub message: String,
    /// The test that showed the fault, by its index.
    pub test: Option<usize>,
    pub place: Option<SourceLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceLine {
    /// The name that the file was built under.
    pub file: String,
    pub line: u32,
}

impl Cause {
    pub fn new(kind: &str, message: impl Into<String>) -> Self {
        Self { kind: kind.to_owned(), message: message.into(), ..Self::default() }
    }

    pub fn at(self, place: Option<SourceLine>) -> Self {
        Self { place, ..self }
    }

    pub fn on_test(self, test: usize) -> Self {
        Self { test: Some(test), ..self }
    }
}
