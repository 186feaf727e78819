//! What every part of `check` works with: one problem, and the judge that runs its programs.

use std::path::PathBuf;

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
    pub fn test_finding(
        self,
        level: Level,
        kind: Topic,
        test: &Test,
        file: &Option<PathBuf>,
        message: &str,
    ) -> Finding {
        if let (Some(file), Some(inline)) = (&self.problem.test_file, &test.inline) {
            return Finding { line: Some(inline.line), ..level.finding(kind, &file.path, message) };
        }
        // A zip's files lie in the cache.
        match file.as_deref().filter(|file| !file.starts_with(self.judge.cache().location())) {
            Some(file) => level.finding(kind, file, message),
            None => level.finding(kind, &self.problem.origin, format!("test {}: {message}", test.name)),
        }
    }
}
