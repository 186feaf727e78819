//! Tries a checker on outputs whose verdict is known: the jury's answers, nothing, and nonsense.

use std::collections::HashMap;

use anyhow::Result;
use parking_lot::Mutex;

use super::problem_check::ProblemCheck;
use super::report::{Finding, Level, Topic};
use crate::content::{Blob, Digest};
use crate::engine::{Case, Outcome, Task};
use crate::problem::Test;
use crate::results::Verdict;

/// Each wrong output is tried on at most so many tests.
const MAX_TESTS: usize = 3;
const WRONG_OUTPUTS: [(&str, &[u8]); 2] = [("an empty output", b""), ("garbage", b"%garbage% -@7 \x01 )(*&^ ~#\n")];

impl ProblemCheck<'_> {
    /// `is_solved` says that one of the jury's solutions passes every test.
    pub fn check_checker(self, task: &Task, is_solved: bool) -> Result<Vec<Finding>> {
        let Some(checker) = self.problem.rules.checkers.first().filter(|_| !self.problem.rules.is_dialogue()) else {
            return Ok(Vec::new());
        };
        let evaluator = self.judge.evaluator(&task.rules)?;
        let journal = self.judge.cache().journal::<(Digest, Outcome)>("trials", &evaluator.key());
        let (known, journal) = (HashMap::<_, _>::from_iter(journal.read()), Mutex::new(journal));
        let ruling = |case: &Case, output: &Blob| {
            let key = Digest::of(&(case, output));
            if let Some(outcome) = known.get(&key) {
                return Ok(outcome.clone());
            }
            let outcome = evaluator.judge_text(case, output)?;
            journal.lock().put(&(key, outcome.clone()));
            anyhow::Ok(outcome)
        };

        // In other judges' formats an answer file may be a mere hint for the checker.
        let may_be_hints = is_solved && !self.is_writable();
        let own_answer = |(test, case): (&Test, &Case)| {
            let (level, message) = match ruling(case, &case.answer) {
                Ok(outcome) if outcome.verdict == Verdict::Accepted => return None,
                Ok(outcome) => {
                    (Level::Failure, format!("the checker rejects the jury's answer\n{}", outcome.full_message()))
                }
                Err(error) => (Level::Error, format!("the checker cannot judge the jury's answer\n{error:#}")),
            };
            let level = if may_be_hints { Level::Warning } else { level };
            Some(self.test_finding(level, Topic::Checker, test, &test.answer, message.trim_end()))
        };
        let tests = || self.problem.tests.iter().zip(&task.cases);
        let answered = tests().filter(|(_, case)| self.problem.reference.is_some() || case.answer.size() > 0);
        let mut findings: Vec<_> = self.judge.map(answered, own_answer)?.into_iter().flatten().collect();

        // Where the right output is blank, so may be anybody's.
        let has_text = |case: &Case| case.answer.head(64).is_ok_and(|head| !head.trim_ascii().is_empty());
        let any_text = task.cases.iter().any(has_text);
        let trials: Vec<_> = tests().filter(|(_, case)| !any_text || has_text(case)).take(MAX_TESTS).collect();
        let try_wrong = |(name, output): (&str, &[u8])| {
            let message = trials.iter().find_map(|(test, case)| match ruling(case, &Blob::from_bytes(output)) {
                Ok(outcome) if outcome.verdict != Verdict::Accepted => None,
                Ok(_) => Some(format!("it accepts {name} on test {}", test.name)),
                Err(error) => Some(format!("it fails on {name} on test {}, which makes a JE\n{error:#}", test.name)),
            })?;
            Some(Level::Warning.finding(Topic::Checker, self.file_of(&checker.program), message))
        };
        findings.extend(self.judge.map(WRONG_OUTPUTS, try_wrong)?.into_iter().flatten());
        Ok(findings)
    }
}
