//! What to look for in a class, and how to read it.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::KnownStudents;
use crate::cache::Cache;
use crate::language::Languages;

pub struct ClassSearch<'a> {
    /// The ids of the problems that files may be matched to.
    pub problems: &'a [String],
    pub choice: ProblemChoice,
    /// The ids of problems that are not graded now, so that their files are not taken for anything else.
    pub others: &'a [String],
    pub output_only: &'a [String],
    pub languages: &'a Languages,
    pub pattern: Option<&'a str>,
    pub roster: Option<&'a Path>,
    /// The coach's own files and folders, which may lie among the students'.
    pub excluded: &'a [PathBuf],
    /// The class that this work joins, which is empty if there is none.
    pub known_students: &'a KnownStudents,
    /// The user said that the path is one student's folder.
    pub one_student: bool,
    /// How sources, names in zips and the roster are written where they are not UTF-8.
    pub encoding: Option<&'static Encoding>,
    pub cache: &'a Cache,
}

/// Where the problems of a search come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProblemChoice {
    /// The user named exactly these.
    Named,
    /// Those that somebody handed in count.
    Submitted,
    /// One made-up problem stands for whatever the class worked on.
    Placeholder,
}
