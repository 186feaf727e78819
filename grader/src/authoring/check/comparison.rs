//! Answers that do not suit the problem's way of comparing.

use std::io;

use anyhow::Result;

use super::problem_check::ProblemCheck;
use super::report::{Finding, Level, Topic};
use crate::compare::{BadPattern, Comparison, Mode};
use crate::content::Blob;
use crate::engine::Task;
use crate::explain;
use crate::problem::Test;
use crate::text::Clean;

impl ProblemCheck<'_> {
    fn comparison(self, test: &Test) -> Option<Comparison> {
        let rules = &self.problem.rules;
        (rules.checkers.is_empty() && !rules.is_dialogue()).then(|| test.setup.comparison.unwrap_or(rules.comparison))
    }

    /// Why an answer that must be a regular expression is none.
    pub fn mistake_in_pattern(self, test: &Test, answer: &Blob) -> io::Result<Option<String>> {
        let Some(comparison) = self.comparison(test).filter(|by| by.mode == Mode::Pattern) else { return Ok(None) };
        match comparison.compare(Clean::new(answer.reader()?), io::empty()) {
            Ok(_) => Ok(None),
            Err(error) => Ok(Some(error.downcast::<BadPattern>()?.to_string())),
        }
    }

    /// Where only the ending counts, a test can be passed without solving it.
    pub fn check_endings(self, task: &Task) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for (index, test) in self.problem.tests.iter().enumerate() {
            let Some(comparison) = self.comparison(test).filter(|by| by.mode == Mode::Ending) else { continue };
            if comparison.compare(Clean::new(task.cases[index].answer.reader()?), io::empty())?.is_none() {
                let message = "the answer is empty, so in the mode `ending` every output passes";
                findings.push(self.test_finding(Level::Warning, Topic::Answer, test, &test.answer, message));
            }
        }
        let first = self.problem.tests.first().and_then(|test| self.comparison(test));
        if let Some(comparison) = first.filter(|by| by.mode == Mode::Ending && findings.is_empty())
            && let Some(index) = explain::answer_that_passes_all(comparison, &task.cases)?
        {
            let test = &self.problem.tests[index];
            let message = "this answer ends with every other, so a program that always prints it passes every test; \
                           use the mode `pattern`";
            findings.push(self.test_finding(Level::Warning, Topic::Answer, test, &test.answer, message));
        }
        Ok(findings)
    }
}
