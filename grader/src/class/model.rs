//! A class once it has been read: its students, their submissions, and the files that are left over.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::content::Source;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Class {
    /// The students in natural order, absentees included.
    pub students: Vec<Student>,
    pub unplaced: Vec<Unplaced>,
    /// What editors, compilers and systems leave behind, and work for problems that are not graded now.
    pub ignored: Vec<String>,
    /// Every match that needs a look: first those of students, then those of files.
    pub notes: Vec<String>,
    /// How the class was read, such as `a Moodle download`.
    pub layout: &'static str,
    /// The problems that are graded only because somebody handed them in, each with how many students did.
    /// It is empty if the user named the problems.
    pub inferred_problems: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Student {
    /// The name of the student's folder or file, or their number or login in a download.
    pub id: String,
    pub name: Option<String>,
    /// By problem id.
    pub submissions: BTreeMap<String, StudentSubmission>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StudentSubmission {
    /// Relative to the class, such as `s04/camelot.cpp`. A zip counts as a folder.
    pub file: String,
    /// The program, or why it cannot be judged.
    #[serde(flatten, serialize_with = "files_or_error")]
    pub source: Result<Source, String>,
    pub late: bool,
    pub earlier_attempts: Vec<String>,
}

/// A file that is in no submission, though it might be somebody's work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unplaced {
    pub file: String,
    pub reason: String,
}

impl Class {
    pub fn submissions(&self) -> impl Iterator<Item = &StudentSubmission> {
        self.students.iter().flat_map(|student| student.submissions.values())
    }

    pub(super) fn cannot_place(&mut self, file: &str, reason: impl Into<String>) {
        self.unplaced.push(Unplaced { file: file.into(), reason: reason.into() });
    }
}

fn files_or_error<S: Serializer>(source: &Result<Source, String>, serializer: S) -> Result<S::Ok, S::Error> {
    match source {
        Ok(source) => serializer.collect_map([("files", Vec::from_iter(source.files.keys()))]),
        Err(why) => serializer.collect_map([("error", why)]),
    }
}
