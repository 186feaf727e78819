//! Finds who submitted what.
//!
//! `tree` lists the files, `layout` or `pattern` says whose they are, `student_file` says which problem each is for,
//! `choose` picks one for each problem, and `program` gathers the other files that it needs.

mod choose;
mod earlier;
mod guess;
mod layout;
pub mod lms;
mod names;
mod pattern;
pub mod people;
mod problems;
mod program;
mod roster;
mod student;
mod student_file;
pub mod table;
#[cfg(test)]
mod tests;
mod tree;
mod work;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use encoding_rs::Encoding;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

pub use self::earlier::KnownStudents;
pub use self::guess::guess_problems;
use self::pattern::LayoutPattern;
use self::problems::Problems;
pub use self::problems::problem_named;
pub use self::roster::Roster;
use self::student::StudentPart;
pub use self::tree::RESULTS_MARK;
use self::work::ClassWork;
use crate::cache::Cache;
use crate::content::Source;
use crate::language::Languages;
use crate::text::natural_order;

/// What to look for in a class, and how to read it.
pub struct ClassSearch<'a> {
    /// The ids of the problems that files may be matched to.
    pub problems: &'a [String],
    /// The user named exactly these problems.
    pub chosen: bool,
    /// The ids of problems that are not graded now, so that their files are not taken for anything else.
    pub others: &'a [String],
    pub output_only: &'a [String],
    pub languages: &'a Languages,
    pub pattern: Option<&'a str>,
    pub roster: Option<&'a Path>,
    /// The coach's own files and folders, which may lie among the students'.
    pub excluded: &'a [PathBuf],
    /// The class that this work joins, which is empty if there is none.
    pub earlier: &'a KnownStudents,
    /// The user said that the path is one student's folder.
    pub one_student: bool,
    /// How the names in zips and the roster are written where they are not UTF-8.
    pub encoding: Option<&'static Encoding>,
    pub cache: &'a Cache,
}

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

/// The class in a folder or a zip.
pub fn find(path: &Path, search: &ClassSearch) -> Result<Class> {
    let problems = Problems::new(search);
    let pattern = search.pattern.map(|pattern| LayoutPattern::new(pattern, &problems)).transpose()?;
    let roster = search.roster.map(|path| Roster::read(path, search.encoding)).transpose()?;
    let root = tree::read(path, search)?;
    let ClassWork { by_student, mut class } = match pattern {
        Some(pattern) => pattern.read_class(&root, search)?,
        None => layout::read_class(&root, search, &problems)?,
    };
    root.add_notes(&mut class.notes);

    let mut works = Vec::new();
    for (id, work) in by_student {
        let file = path.join(work.items.first().map_or("", |item| &item.shown));
        works.push((search.earlier.full_id(id, &file)?, work));
    }
    let parts: Vec<_> = works.par_iter().map(|(id, work)| StudentPart::new(id, work, search, &problems)).collect();
    let mut graded: BTreeSet<_> = parts.iter().flat_map(|part| part.student.submissions.keys().cloned()).collect();
    if search.chosen || search.problems.len() == 1 {
        graded.extend(search.problems.iter().cloned());
    }
    let mut file_notes = Vec::new();
    for mut part in parts {
        part.fail_unreadable_archives(&graded);
        class.students.push(part.student);
        class.unplaced.extend(part.unplaced);
        class.ignored.extend(part.ignored);
        file_notes.extend(part.notes);
    }
    for problem in class.students.iter().flat_map(|student| student.submissions.keys()).filter(|_| !search.chosen) {
        *class.inferred_problems.entry(problem.clone()).or_default() += 1;
    }
    if let Some(roster) = roster {
        roster.apply(&mut class);
    }
    class.notes.extend(file_notes);
    class.students.sort_by(|a, b| order((&a.id, a.name.as_deref()), (&b.id, b.name.as_deref())));
    class.unplaced.sort_by(|a, b| natural_order(&a.file, &b.file));
    class.ignored.sort_by(|a, b| natural_order(a, b));
    Ok(class)
}

/// The natural order of two students, each an id and a name. A download's numbers mean nothing, so names go first there.
pub fn order(a: (&str, Option<&str>), b: (&str, Option<&str>)) -> Ordering {
    fn label<'a>((id, name): (&'a str, Option<&'a str>)) -> &'a str {
        name.filter(|_| names::is_number(id)).unwrap_or(id)
    }
    natural_order(label(a), label(b)).then_with(|| natural_order(a.0, b.0))
}

fn files_or_error<S: Serializer>(source: &Result<Source, String>, serializer: S) -> Result<S::Ok, S::Error> {
    match source {
        Ok(source) => serializer.collect_map([("files", Vec::from_iter(source.files.keys()))]),
        Err(why) => serializer.collect_map([("error", why)]),
    }
}

impl Class {
    pub fn submissions(&self) -> impl Iterator<Item = &StudentSubmission> {
        self.students.iter().flat_map(|student| student.submissions.values())
    }

    fn cannot_place(&mut self, file: &str, reason: impl Into<String>) {
        self.unplaced.push(Unplaced { file: file.into(), reason: reason.into() });
    }
}
