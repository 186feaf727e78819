//! A problem under inspection.

use std::path::{Path, PathBuf};

use super::report::{Finding, Level, Topic};
use crate::judge::Judge;
use crate::problem::{Problem, Test};

#[derive(Clone, Copy)]
pub struct ProblemCheck<'a> {
    pub judge: &'a Judge,
    pub problem: &'a Problem,
}

impl ProblemCheck<'_> {
    /// Whether `grader gen` can write its tests, and so is the cure for what they lack.
    pub fn is_writable(self) -> bool {
        self.problem.testdata.is_some()
    }

    /// A finding about one of a test's files, or about the test where it has no such file that the user could open.
    pub fn about(self, level: Level, kind: Topic, test: &Test, file: &Option<PathBuf>, message: &str) -> Finding {
        match file.as_deref().filter(|file| !self.is_unpacked(file)) {
            Some(file) => level.of(kind, file, message),
            None => level.of(kind, &self.problem.origin, format!("test {}: {message}", test.name)),
        }
    }

    fn is_unpacked(self, file: &Path) -> bool {
        file.starts_with(self.judge.cache().location())
    }
}
