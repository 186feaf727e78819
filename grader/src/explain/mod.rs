//! Says why submissions failed, after they have been judged. It changes no verdict, and is silent where it is unsure.
//! docs/diagnosis.md lists what it finds.

mod alike;
mod causes;
mod example;
mod image;
mod near_miss;
mod patient;
mod trace;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::patient::Patient;
use crate::content::Source;
use crate::judge::{Event, Exam, Judge};
use crate::problem::Kind;
use crate::results::{Diagnosis, Entry, Verdict};

/// A judged submission, whose entry is to be filled in.
pub struct Subject<'a> {
    pub exam: &'a Exam,
    pub source: &'a Source,
    pub entry: &'a mut Entry,
}

/// What the cache keeps of a [`Diagnosis`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Cause {
    /// Never taken from what a program printed, since students see it for hidden tests too.
    kind: String,
    message: String,
    /// An index into the tests.
    test: Option<usize>,
    /// A file as it was built, and a line of it.
    place: Option<(String, u32)>,
}

impl Cause {
    fn new(kind: &str, message: impl Into<String>) -> Self {
        Self { kind: kind.to_owned(), message: message.into(), ..Self::default() }
    }
}

pub fn explain(judge: &Judge, mut subjects: Vec<Subject>) {
    subjects.retain(|subject| !matches!(subject.exam.task.rules.kind, Kind::OutputOnly));
    subjects.iter().for_each(|subject| image::warn_if_oversized(judge, subject));
    subjects.retain(|subject| subject.entry.verdict.is_failure() && subject.entry.verdict != Verdict::JudgeError);
    if subjects.is_empty() {
        return;
    }

    judge.emit(Event::Stage("looking for causes", subjects.len()));
    let diagnose = |subject: &mut Subject| {
        // Whatever goes wrong here costs only the explanation.
        subject.entry.diagnosis = Patient::admit(judge, subject).and_then(|one| one.diagnosis()).ok().flatten();
        judge.emit(Event::Steps(1));
    };
    judge.threads.install(|| subjects.par_iter_mut().with_max_len(1).for_each(diagnose));
    judge.emit(Event::Done);

    let groups = alike::groups(&subjects);
    for group in groups.iter().filter(|group| group.len() > 1) {
        for &member in group {
            let others = group.iter().filter(|other| **other != member);
            let others = others.map(|other| subjects[*other].entry.student.clone()).collect();
            subjects[member].entry.diagnosis.get_or_insert_with(Diagnosis::default).shared_with = others;
        }
    }
    example::add_counterexamples(judge, &mut subjects, &groups);
}
