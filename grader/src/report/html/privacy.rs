//! What a student may see of a result. A student's page is drawn from this copy alone.
//!
//! Every field is named here, so that a new one does not build until somebody has decided on it.

use super::listing::Listing;
use crate::results::{Counterexample, Diagnosis, Feedback, ProblemRecord, SubmissionResult, TestResult, Verdict};

pub fn for_student(
    entry: &SubmissionResult,
    problem: &ProblemRecord,
    listings: &[Listing],
    feedback: Feedback,
) -> SubmissionResult {
    let is_open = |at: usize| {
        let is_sample = problem.tests.get(at).is_some_and(|test| test.sample && test.name == entry.tests[at].name);
        is_sample || feedback == Feedback::Full
    };
    let test = |(at, test): (usize, &TestResult)| {
        // The message of a judge error is about the jury's programs.
        let open = is_open(at) && test.verdict != Verdict::JudgeError;
        TestResult {
            name: test.name.clone(),
            verdict: test.verdict,
            time_ms: test.time_ms,
            memory_kib: test.memory_kib,
            message: if open { test.message.clone() } else { String::new() },
            jury_message: String::new(),
            failure: test.failure.as_ref().filter(|_| open).cloned(),
            output_hash: None,
        }
    };
    let diagnosis = |diagnosis: &Diagnosis| {
        let open = match &diagnosis.test {
            Some(name) => entry.tests.iter().position(|test| *test.name == **name).is_some_and(is_open),
            None => entry.verdict == Verdict::CompileError || feedback == Feedback::Full,
        };
        Diagnosis {
            kind: diagnosis.kind.clone(),
            message: if open { diagnosis.message.clone() } else { String::new() },
            test: diagnosis.test.clone().filter(|_| open),
            // A program can forge a trace that names its input as the file.
            file: diagnosis.file.clone().filter(|file| open || listings.iter().any(|own| own.file == *file)),
            line: diagnosis.line,
            shared_with: Vec::new(),
        }
    };
    let counterexample = |found: &Counterexample| Counterexample {
        input: found.input.clone(),
        expected: found.expected.clone(),
        actual: found.actual.clone(),
        verdict: found.verdict,
        message: found.message.clone(),
        jury_message: String::new(),
    };
    SubmissionResult {
        student: entry.student.clone(),
        name: entry.name.clone(),
        problem: entry.problem.clone(),
        file: entry.file.clone(),
        language: entry.language.clone(),
        verdict: entry.verdict,
        score: entry.score,
        max_score: entry.max_score,
        message: if entry.verdict == Verdict::CompileError { entry.message.clone() } else { String::new() },
        groups: entry.groups.clone(),
        tests: entry.tests.iter().enumerate().map(test).collect(),
        build: entry.build.clone(),
        older_standard: entry.older_standard.clone(),
        time_limit_ms: entry.time_limit_ms,
        late: entry.late,
        earlier_attempts: entry.earlier_attempts.clone(),
        worker: None,
        diagnosis: entry.diagnosis.as_ref().map(diagnosis),
        counterexample: entry.counterexample.as_ref().map(counterexample),
    }
}
