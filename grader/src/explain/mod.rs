//! Says why submissions failed, after they have been judged. It changes no verdict, and is silent where it is unsure.
//! docs/diagnosis.md lists what it finds.

mod cause;
mod counterexample;
mod diagnoser;
mod elf;
mod exercise;
mod experiments;
mod habits;
mod labels;
mod missing_file;
mod modules;
mod near_miss;
mod pictures;
mod reading;
mod shared_mistakes;
mod trace;

pub use self::counterexample::locate_crash;
use self::diagnoser::Diagnoser;
pub use self::habits::first_error;
pub use self::labels::answer_that_passes_all;
pub use self::pictures::{Pictures, pictures};
pub use self::shared_mistakes::mistake_key;
use crate::content::Source;
use crate::engine::Priority;
use crate::fault::Fault;
use crate::judge::{Judge, PreparedProblem};
use crate::problem::Kind;
use crate::results::{Counterexample, Diagnosis, SubmissionResult, Verdict};

pub struct JudgedSubmission<'a> {
    pub prepared: &'a PreparedProblem,
    pub source: &'a Source,
    pub result: &'a SubmissionResult,
}

impl JudgedSubmission<'_> {
    /// Whether it is a program that fell short by its own fault.
    fn has_failed(&self) -> bool {
        let is_program = !matches!(self.prepared.task.rules.kind, Kind::OutputOnly);
        is_program && self.result.verdict.is_failure() && self.result.verdict != Verdict::JudgeError
    }
}

/// What was found out about one submission.
#[derive(Clone, Default)]
pub struct Explanation {
    pub diagnosis: Option<Diagnosis>,
    pub counterexample: Option<Counterexample>,
}

impl Explanation {
    pub fn store_in(self, result: &mut SubmissionResult) {
        (result.diagnosis, result.counterexample) = (self.diagnosis, self.counterexample);
    }
}

/// What the coach should know of these results, with or without explanations.
pub fn warnings(judge: &Judge, submissions: &[JudgedSubmission]) -> Result<Vec<String>, Fault> {
    // Advice that cannot be found must not cost the grades.
    let labels =
        labels::warnings(judge, submissions).or_else(|_| judge.runner.cancellation.check().map(|()| Vec::new()))?;
    Ok([modules::warnings(judge, submissions), labels].concat())
}

/// Why one submission failed. It starts programs, so it is called inside a slot.
pub fn diagnose(judge: &Judge, submission: &JudgedSubmission) -> Option<Diagnosis> {
    if !submission.has_failed() {
        return modules::lacking_library(submission.result);
    }
    let diagnoser = Diagnoser::new(judge, submission.prepared, submission.source);
    // Whatever goes wrong here costs only the explanation.
    diagnoser.and_then(|diagnoser| diagnoser.diagnose(submission.result)).unwrap_or_default()
}

/// An explanation for each submission, in their order. It fails only if it is cancelled.
pub fn explain(judge: &Judge, submissions: &[JudgedSubmission]) -> Result<Vec<Explanation>, Fault> {
    let judge = &judge.clone().with_priority(Priority::Low);
    for warning in judge.map(submissions, |submission| elf::size_warning(judge, submission))?.into_iter().flatten() {
        judge.warn(warning);
    }
    let failures = submissions.iter().filter(|submission| submission.has_failed()).count();
    if failures == 0 {
        let diagnoses = submissions.iter().map(|submission| modules::lacking_library(submission.result));
        return Ok(diagnoses.map(|diagnosis| Explanation { diagnosis, counterexample: None }).collect());
    }

    let stage = judge.stage("looking for causes", failures);
    let mut diagnoses = judge.map(submissions, |submission| {
        let diagnosis = diagnose(judge, submission);
        if submission.has_failed() {
            stage.step();
        }
        diagnosis
    })?;
    drop(stage);

    let groups = shared_mistakes::groups(submissions);
    for group in groups.iter().filter(|group| group.len() > 1) {
        for &member in group {
            let others = group.iter().filter(|other| **other != member);
            diagnoses[member].get_or_insert_default().shared_with =
                others.map(|other| submissions[*other].result.student.clone()).collect();
        }
    }
    let counterexamples = counterexample::counterexamples(judge, submissions, &groups)?;
    let pairs = diagnoses.into_iter().zip(counterexamples);
    Ok(pairs.map(|(diagnosis, counterexample)| Explanation { diagnosis, counterexample }).collect())
}
