//! What has been found for one student.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::Item;
use super::{Student, Submission, Unplaced};

/// One student's share of a class.
#[derive(Default)]
pub struct Placed {
    pub student: Student,
    pub unplaced: Vec<Unplaced>,
    pub ignored: Vec<String>,
    pub notes: Vec<String>,
    /// The time of the attempt that counts, for each problem.
    pub times: BTreeMap<String, String>,
    sealed: Vec<Sealed>,
}

/// Work that cannot be looked into.
struct Sealed {
    submission: Submission,
    problem: Option<String>,
    time: String,
}

impl Placed {
    pub fn new(student: Student) -> Self {
        Self { student, ..Self::default() }
    }

    /// Makes JE of every problem whose latest attempt may be in an archive that cannot be opened.
    pub fn doubt_what_is_sealed(&mut self, graded: &BTreeSet<String>) {
        for Sealed { submission, problem: named, time } in self.sealed.drain(..) {
            for problem in graded.iter().filter(|problem| named.as_ref().is_none_or(|named| named == *problem)) {
                if self.times.get(problem).is_none_or(|counted| *counted < time) {
                    self.times.insert(problem.clone(), time.clone());
                    let earlier = self.student.submissions.remove(problem);
                    let earlier = earlier.map(|earlier| [earlier.earlier_attempts, vec![earlier.file]].concat());
                    let submission = Submission { earlier_attempts: earlier.unwrap_or_default(), ..submission.clone() };
                    self.student.submissions.insert(problem.clone(), submission);
                }
            }
        }
    }

    pub fn seal(&mut self, item: &Item, file: &str, why: &str, problem: Option<String>) {
        self.unplaced.push(Unplaced { file: file.into(), reason: why.into() });
        let source = Err(format!("cannot open {file}: {why}"));
        let submission =
            Submission { file: file.into(), source, late: item.attempt.late, earlier_attempts: Vec::new() };
        self.sealed.push(Sealed { submission, problem, time: item.attempt.time.clone() });
    }

    pub fn cannot_place(&mut self, item: &Item, reason: impl Into<String>) {
        self.unplaced.push(Unplaced { file: item.shown.clone(), reason: reason.into() });
    }
}
