//! Says why submissions failed, after they have been judged. It changes no verdict, and is silent where it is unsure.
//! docs/diagnosis.md lists what it finds.

mod causes;
mod counterexample;
mod diagnoser;
mod elf;
mod habits;
mod near_miss;
mod shared_mistakes;
mod trace;

use serde::{Deserialize, Serialize};

pub use self::counterexample::locate_crash;
use self::diagnoser::Diagnoser;
pub use self::habits::first_error;
use crate::content::Source;
use crate::engine::Priority;
use crate::fault::Fault;
use crate::judge::{Judge, PreparedProblem};
use crate::problem::Kind;
use crate::results::{Diagnosis, SubmissionResult, Verdict};

/// A judged submission, whose entry is to be filled in.
pub struct Subject<'a> {
    pub prepared: &'a PreparedProblem,
    pub source: &'a Source,
    pub entry: &'a mut SubmissionResult,
}

/// What the cache keeps of a [`Diagnosis`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Cause {
    /// Never taken from what a program printed, since students see it for hidden tests too.
    kind: String,
    message: String,
    /// The test that showed the fault, by its index.
    test: Option<usize>,
    /// The file, under the name that it was built with, and the line.
    place: Option<(String, u32)>,
}

impl Cause {
    fn new(kind: &str, message: impl Into<String>) -> Self {
        Self { kind: kind.to_owned(), message: message.into(), ..Self::default() }
    }
}

/// It fails only if it is cancelled.
pub fn explain(judge: &Judge, mut subjects: Vec<Subject>) -> Result<(), Fault> {
    let judge = &judge.clone().with_priority(Priority::Low);
    subjects.retain(|subject| !matches!(subject.prepared.task.rules.kind, Kind::OutputOnly));
    subjects.iter().for_each(|subject| elf::warn_if_oversized(judge, subject));
    subjects.retain(|subject| subject.entry.verdict.is_failure() && subject.entry.verdict != Verdict::JudgeError);
    if subjects.is_empty() {
        return Ok(());
    }

    let stage = judge.stage("looking for causes", subjects.len());
    let diagnose = |subject: &mut Subject| {
        // Whatever goes wrong here costs only the explanation.
        let diagnoser = Diagnoser::new(judge, subject.prepared, subject.source);
        subject.entry.diagnosis = diagnoser.and_then(|diagnoser| diagnoser.diagnose(subject.entry)).ok().flatten();
        stage.step();
    };
    judge.map(&mut subjects, diagnose)?;
    drop(stage);

    let groups = shared_mistakes::groups(&subjects);
    for group in groups.iter().filter(|group| group.len() > 1) {
        for &member in group {
            let others = group.iter().filter(|other| **other != member);
            let others = others.map(|other| subjects[*other].entry.student.clone()).collect();
            subjects[member].entry.diagnosis.get_or_insert_with(Diagnosis::default).shared_with = others;
        }
    }
    counterexample::add_counterexamples(judge, &mut subjects, &groups);
    let locate = |Subject { prepared, source, entry }: &mut Subject| {
        if let Some(found) = &mut entry.counterexample {
            locate_crash(judge, prepared, source, found);
        }
    };
    judge.map(&mut subjects, locate).map(drop)
}
