//! Says why submissions failed, after they have been judged. It changes no verdict, and is silent where it is unsure.
//! docs/diagnosis.md lists what it finds.

mod cause;
mod counterexample;
mod diagnoser;
mod elf;
mod experiments;
mod habits;
mod missing_file;
mod near_miss;
mod shared_mistakes;
mod trace;

pub use self::counterexample::locate_crash;
use self::diagnoser::Diagnoser;
pub use self::habits::first_error;
use crate::content::Source;
use crate::engine::Priority;
use crate::fault::Fault;
use crate::judge::{Judge, PreparedProblem};
use crate::problem::Kind;
use crate::results::{Counterexample, Diagnosis, SubmissionResult, Verdict};

#[derive(Clone, Copy)]
pub struct JudgedSubmission<'a> {
    pub prepared: &'a PreparedProblem,
    pub source: &'a Source,
    pub result: &'a SubmissionResult,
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

/// An explanation for each submission, in their order. It fails only if it is cancelled.
pub fn explain(judge: &Judge, submissions: &[JudgedSubmission]) -> Result<Vec<Explanation>, Fault> {
    let judge = &judge.clone().with_priority(Priority::Low);
    let (mut indices, mut failed, mut have_run) = (Vec::new(), Vec::new(), Vec::new());
    for (index, &submission) in submissions.iter().enumerate() {
        let verdict = submission.result.verdict;
        if matches!(submission.prepared.task.rules.kind, Kind::OutputOnly) {
            continue;
        }
        if verdict.is_failure() && verdict != Verdict::JudgeError {
            indices.push(index);
            failed.push(submission);
        }
        // An MLE is told of its global variables by its diagnosis.
        if !submission.result.tests.is_empty() && verdict != Verdict::MemoryLimit {
            have_run.push(submission);
        }
    }
    for warning in judge.map(have_run, |submission| elf::size_warning(judge, submission))?.into_iter().flatten() {
        judge.warn(warning);
    }

    let mut explanations = vec![Explanation::default(); submissions.len()];
    if !failed.is_empty() {
        for (index, explanation) in indices.into_iter().zip(explain_failures(judge, &failed)?) {
            explanations[index] = explanation;
        }
    }
    Ok(explanations)
}

fn explain_failures(judge: &Judge, failed: &[JudgedSubmission]) -> Result<Vec<Explanation>, Fault> {
    let stage = judge.stage("looking for causes", failed.len());
    let mut diagnoses = judge.map(failed, |&JudgedSubmission { prepared, source, result }| {
        let diagnosis = Diagnoser::new(judge, prepared, source).and_then(|diagnoser| diagnoser.diagnose(result));
        stage.step();
        // Whatever goes wrong here costs only the explanation.
        diagnosis.unwrap_or_default()
    })?;
    drop(stage);

    let groups = shared_mistakes::groups(failed);
    for group in groups.iter().filter(|group| group.len() > 1) {
        for &member in group {
            let others = group.iter().filter(|other| **other != member);
            diagnoses[member].get_or_insert_default().shared_with =
                others.map(|other| failed[*other].result.student.clone()).collect();
        }
    }
    let counterexamples = counterexample::counterexamples(judge, failed, &groups)?;
    let pairs = diagnoses.into_iter().zip(counterexamples);
    Ok(pairs.map(|(diagnosis, counterexample)| Explanation { diagnosis, counterexample }).collect())
}
