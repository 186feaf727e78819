//! A class once it has been read: its students, their submissions, and the files that are left over.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::DateTime;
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
    /// The id that a download gave them, where the roster's has replaced it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download_id: Option<String>,
    #[serde(skip)]
    pub email: Option<String>,
    /// For a team, the roster's ids of its members.
    #[serde(skip)]
    pub members: Vec<String>,
    /// The latest attempt at each problem, by the problem's id.
    pub submissions: BTreeMap<String, StudentSubmission>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StudentSubmission {
    /// Relative to the class, such as `s04/camelot.cpp`. A zip counts as a folder.
    pub file: String,
    /// The program, or why it cannot be judged.
    #[serde(flatten, serialize_with = "files_or_error")]
    pub source: Result<Source, String>,
    /// Canvas marks late work, though it states no time.
    pub late: bool,
    /// The local time that its download states.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<DateTime>,
    /// When the site received it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Timestamp>,
    /// The oldest comes first. They have no earlier attempts of their own.
    #[serde(serialize_with = "file_names")]
    pub earlier_attempts: Vec<Self>,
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

impl Student {
    /// The oldest comes first.
    pub fn attempts(&self, problem: &str) -> impl Iterator<Item = &StudentSubmission> {
        self.submissions.get(problem).into_iter().flat_map(StudentSubmission::attempts)
    }
}

impl StudentSubmission {
    /// The earlier attempts, and then this one.
    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Self> {
        self.earlier_attempts.iter().chain([self])
    }

    pub fn into_attempts(mut self) -> Vec<Self> {
        let mut attempts = std::mem::take(&mut self.earlier_attempts);
        attempts.push(self);
        attempts
    }
}

fn file_names<S: Serializer>(attempts: &[StudentSubmission], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(attempts.iter().map(|attempt| &attempt.file))
}

fn files_or_error<S: Serializer>(source: &Result<Source, String>, serializer: S) -> Result<S::Ok, S::Error> {
    match source {
        Ok(source) => serializer.collect_map([("files", Vec::from_iter(source.files.keys()))]),
        Err(why) => serializer.collect_map([("error", why)]),
    }
}
