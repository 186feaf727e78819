//! What a student may see of a result. A student's page is drawn from this copy alone.
//!
//! Every field is named here, so that a new one does not build until somebody has decided on it.

use super::listing::SourceListing;
use crate::content::Digest;
use crate::explain::Pictures;
use crate::results::{
    Counterexample, Diagnosis, Failure, Feedback, ProblemRecord, SubmissionResult, TestResult, Verdict,
};

pub struct Visible {
    pub result: SubmissionResult,
    pub pictures: Pictures,
}

/// Leaves the verdicts and the compiler's output, for an assignment in which students are to find their own mistakes.
pub fn withhold_explanations(result: &mut SubmissionResult) {
    (result.diagnosis, result.counterexample) = (None, None);
    for test in &mut result.tests {
        (test.message, test.failure) = (String::new(), None);
    }
}

pub fn for_student(
    result: &SubmissionResult,
    problem: &ProblemRecord,
    listings: &[SourceListing],
    pictures: &Pictures,
    feedback: Feedback,
) -> Visible {
    let shows_all = feedback == Feedback::Full;
    let is_open = |at: usize| shows_all || problem.test_of(at, &result.tests[at]).is_some_and(|test| test.sample);
    // In a dialogue, even a sample's input and answer are the jury's secrets.
    let shows_data = shows_all || !problem.dialogue;
    let failure = |failure: &Failure| Failure {
        input: if shows_data { failure.input.clone() } else { String::new() },
        input_bytes: if shows_data { failure.input_bytes } else { 0 },
        outputs: failure.outputs.clone().filter(|_| shows_data),
        stderr: failure.stderr.clone(),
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
            failure: test.failure.as_deref().filter(|_| open).map(failure).map(Box::new),
            output_hash: None,
        }
    };
    let diagnosis = |diagnosis: &Diagnosis| {
        let open = match &diagnosis.test {
            Some(name) => result.tests.iter().position(|test| *test.name == **name).is_some_and(is_open),
            None => result.verdict == Verdict::CompileError || shows_all,
        };
        Diagnosis {
            kind: diagnosis.kind.clone(),
            message: if open { diagnosis.message.clone() } else { String::new() },
            test: diagnosis.test.clone().filter(|_| open),
            // A program can forge a trace that names its input as the file.
            file: diagnosis.file.clone().filter(|file| open || listings.iter().any(|own| own.file == *file)),
            cell: diagnosis.cell,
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
    let result = SubmissionResult {
        student: result.student.clone(),
        name: result.name.clone(),
        problem: result.problem.clone(),
        file: result.file.clone(),
        language: result.language.clone(),
        verdict: result.verdict,
        score: result.score,
        penalty: result.penalty,
        adjustment: result.adjustment,
        final_score: result.final_score,
        days_late: result.days_late,
        submitted: result.submitted.clone(),
        comment: result.comment.clone(),
        too_late: result.too_late.clone(),
        max_score: result.max_score,
        message: if result.verdict == Verdict::CompileError { result.message.clone() } else { String::new() },
        groups: result.groups.clone(),
        tests: result.tests.iter().enumerate().map(test).collect(),
        build: result.build.clone(),
        older_standard: result.older_standard.clone(),
        time_limit_ms: result.time_limit_ms,
        late: result.late,
        earlier_attempts: result.earlier_attempts.clone(),
        worker: None,
        diagnosis: result.diagnosis.as_ref().map(diagnosis),
        counterexample: result.counterexample.as_ref().map(counterexample),
    };

    // A picture gives away the input that it draws.
    let mut shown =
        Vec::from_iter(result.counterexample.as_ref().map(|found| Digest::of_bytes(found.input.as_bytes())));
    for (at, test) in result.tests.iter().enumerate().filter(|(_, test)| shows_data && test.failure.is_some()) {
        shown.extend(problem.test_of(at, test).map(|test| test.input_hash));
    }
    let pictures = shown.into_iter().filter_map(|hash| Some((hash, pictures.get(&hash)?.clone()))).collect();
    Visible { result, pictures }
}
