//! The workspace as the site knows it: problems, students and assignments.
//!
//! A catalog never changes. When a file does, `keeper` has `load` make the next one, which keeps the last good state of
//! whatever is broken.

mod assignment;
mod keeper;
mod load;
mod problem;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use jiff::Timestamp;
use jiff::tz::TimeZone;

pub use self::assignment::{Participant, SiteAssignment, label};
pub use self::keeper::CatalogKeeper;
pub use self::load::{Draft, Part, students_of};
use self::problem::ProblemEntry;
pub use self::problem::{Document, Sample, SiteProblem, rules_key};
use crate::class::{Roster, loose_id};
use crate::content::Digest;
use crate::course::Adjustments;
use crate::files::Stamp;
use crate::judge::Selection;
use crate::workspace::Workspace;

pub struct Catalog {
    /// It is higher in each later catalog.
    pub generation: u64,
    pub root: PathBuf,
    pub workspace: Workspace,
    pub zone: TimeZone,
    /// That of the roster and the adjustments, where an assignment names one.
    pub encoding: Option<&'static Encoding>,
    pub roster: Option<Roster>,
    pub adjustments: Adjustments,
    /// In the order of the roster.
    pub students: Vec<Student>,
    /// In the order of judge.toml.
    pub assignments: Vec<Arc<SiteAssignment>>,
    /// The problems of assignments that have a mistake, whose start may be yet to come.
    pub withheld: HashSet<String>,
    /// Those that can be submitted in.
    pub languages: Vec<OfferedLanguage>,
    /// What no program may read.
    pub private_paths: Vec<PathBuf>,
    pub mistakes: BTreeMap<Part, String>,
    student_places: HashMap<Arc<str>, usize>,
    problems: BTreeMap<String, Arc<ProblemEntry>>,
    /// Stands for the settings that problems are loaded under.
    loading_key: Digest,
    /// judge.toml, the roster, the adjustments and the folder of problems, as they were before they were read.
    stamps: Vec<(PathBuf, Option<Stamp>)>,
}

#[derive(Clone)]
pub struct Student {
    pub id: Arc<str>,
    pub name: Option<String>,
    pub classes: Vec<String>,
}

pub struct OfferedLanguage {
    pub name: String,
    pub title: String,
    /// The first is that of a file from the editor.
    pub extensions: Vec<String>,
    pub is_python: bool,
}

impl Student {
    pub fn name_or_id(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}

impl Catalog {
    pub fn student(&self, id: &str) -> Option<&Student> {
        self.student_places.get(id).map(|at| &self.students[*at])
    }

    pub fn name_of<'a>(&'a self, account: &'a str) -> &'a str {
        self.student(account).map_or(account, Student::name_or_id)
    }

    pub fn classes(&self) -> Vec<&str> {
        let mut classes: Vec<_> =
            self.students.iter().flat_map(|student| &student.classes).map(String::as_str).collect();
        classes.sort_by(|a, b| crate::text::natural_order(a, b));
        classes.dedup();
        classes
    }

    pub fn assignment(&self, id: &str) -> Option<&Arc<SiteAssignment>> {
        self.assignments.iter().find(|assignment| assignment.id() == id)
    }

    pub fn problem(&self, id: &str) -> Option<&Arc<SiteProblem>> {
        self.problems.get(id)?.loaded.as_ref()
    }

    pub fn problems(&self) -> impl Iterator<Item = &Arc<SiteProblem>> {
        self.problems.values().filter_map(|entry| entry.loaded.as_ref())
    }

    /// What judge.toml calls a problem: its id, or its path from the workspace.
    pub fn name_in_settings(&self, id: &str) -> String {
        let name = Path::new(self.problems.get(id).map_or(id, |entry| &entry.name));
        name.strip_prefix(&self.root).unwrap_or(name).display().to_string()
    }

    pub fn title_of<'a>(&'a self, problem: &'a str) -> &'a str {
        self.problem(problem).map_or(problem, |problem| problem.title())
    }

    pub fn language(&self, name: &str) -> Option<&OfferedLanguage> {
        self.languages.iter().find(|language| language.name == name)
    }

    /// The limits that work for an assignment, or for none, is judged under.
    pub fn selection(&self, assignment: Option<&str>) -> Selection {
        assignment.and_then(|id| self.assignment(id)).map(|assignment| assignment.selection()).unwrap_or_default()
    }

    /// Each problem that students may submit to, with each of its sets of limits.
    pub fn problems_in_use(&self) -> Vec<(&Arc<SiteProblem>, Selection)> {
        let mut in_use = Vec::new();
        for assignment in self.assignments.iter().rev() {
            let problems = assignment.problems.iter().filter_map(|problem| self.problem(&problem.id));
            in_use.extend(problems.map(|problem| (problem, assignment.selection())));
        }
        in_use.extend(self.problems().filter(|it| it.problem.is_public).map(|problem| (problem, Selection::default())));
        in_use
    }

    /// The times at which pages change by themselves.
    pub fn moments(&self) -> impl Iterator<Item = Timestamp> {
        self.assignments.iter().flat_map(|assignment| assignment.moments.iter().copied())
    }

    fn find_private_paths(&self) -> Vec<PathBuf> {
        let folders = self.problems().flat_map(|problem| &problem.problem.folders);
        let real = folders.chain(self.stamps.iter().map(|(path, _)| path)).flat_map(|path| path.canonicalize());
        real.filter(|path| !path.starts_with(&self.root)).chain([self.root.clone()]).collect()
    }
}

/// The student who types this id: exactly, or else in another letter case.
pub fn student_typed_as<'a>(students: &'a [Student], typed: &str) -> Option<&'a Student> {
    let (typed, loose) = (typed.trim(), loose_id(typed.trim()));
    students.iter().find(|student| *student.id == *typed).or_else(|| {
        let mut alike = students.iter().filter(|student| loose_id(&student.id) == loose);
        alike.next().filter(|_| alike.next().is_none())
    })
}
