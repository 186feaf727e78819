//! What a folder looks like: a download, one student's work, a wrapper around the class, or groups of students.

use std::collections::BTreeSet;

use super::LayoutReader;
use crate::class::lms::{self, Lms};
use crate::class::names;
use crate::class::problems::single;
use crate::class::tree::{Leaf, Node};
use crate::content::Source;

/// Folders in which olympiad systems and coaches keep the students.
const CLASS_FOLDERS: &str = "source src players contestants submissions students class thisinh bailam";

impl<'a> LayoutReader<'a> {
    pub(super) fn children(&self, node: &'a Node) -> impl Iterator<Item = &'a Node> + use<'a> {
        node.children(self.search).into_iter().flat_map(|children| children.values())
    }

    /// The folders and archives in a folder.
    pub(super) fn folders(&self, node: &'a Node) -> Vec<&'a Node> {
        self.children(node).filter(|child| child.holds_files()).collect()
    }

    /// The stems of the sources that lie right in a folder.
    pub(super) fn sources(&self, node: &'a Node) -> Vec<&'a str> {
        self.children(node).filter_map(|child| child.source_stem(self.search.languages)).collect()
    }

    /// The problems that the sources in a folder are named for, at any depth.
    pub(super) fn problems_in(&self, folder: &'a Node) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::new();
        for (shown, _) in folder.leaves(self.search) {
            let (folders, name) = names::split(&shown[folder.shown.len()..]);
            let name = names::repair(name, self.search.languages);
            if self.search.languages.of_file(&name).is_some() {
                let mut names = [names::stem(&name)].into_iter().chain(folders.rsplit('/'));
                found.extend(names.find_map(|name| self.problems.mentioned(name)));
            }
        }
        found
    }

    /// The system that named any of the files in a folder.
    pub(super) fn system(&self, folder: &'a Node) -> Option<Lms> {
        let entries = self.children(folder).filter(|entry| !entry.is_clutter());
        // Canvas makes no folders, and a student's may well be called `ann_7_1_b`.
        let system = |entry: &Node| {
            lms::read_upload_name(&entry.name).filter(|(one, _)| *one != Lms::Canvas || !entry.is_folder())
        };
        entries.filter_map(system).map(|(system, _)| system).min()
    }

    /// Whether a folder holds work, and nothing that is named for a student.
    pub(super) fn is_one_student(&self, folder: &'a Node) -> bool {
        let (mut folders, sources) = (self.folders(folder), self.sources(folder));
        folders.retain(|one| !names::is_by_product(&format!("{}/", one.name)) && !one.name.ends_with(".ceg"));
        let is_impersonal = |name: &str| self.problems.is_impersonal(name);
        // Beside a solution, a file called `brute` is no student.
        let has_solution = sources.iter().any(|stem| is_impersonal(stem));
        let is_own = |name: &str| is_impersonal(name) || has_solution && names::is_auxiliary(name);
        let mut others: BTreeSet<_> = sources.iter().copied().chain(folders.iter().map(|one| one.title())).collect();
        others.retain(|name| !is_own(name));
        if has_solution && !others.is_empty() {
            let imported = self.imported(folder);
            others.retain(|name| !imported.contains(*name));
        }
        // `camelot/s01.cpp` is a folder for each problem, but `camelot/main.cpp` is one student's.
        let has_main = |one: &'a Node| self.sources(one).iter().any(|stem| is_impersonal(stem));
        let is_work =
            |one: &&'a Node| self.is_one_student(one) || self.problems.named(one.title()).is_some() && has_main(one);
        // `project1` and `project2` may be two teams, but two times are one student's attempts.
        let are_attempts = folders.iter().all(|one| names::is_timestamp(one.title()));
        others.is_empty()
            && !folder.title().ends_with("-submissions")
            && (has_solution || are_attempts || !self.solves_a_problem_twice(folder))
            && (has_solution || folders.iter().filter(|one| !one.is_zip()).any(is_work))
    }

    /// The stems of the files, and the folders, that the solutions in a folder need.
    fn imported(&self, folder: &'a Node) -> BTreeSet<String> {
        let mut imported = BTreeSet::new();
        for child in self.children(folder) {
            if let Some(Leaf::File(path)) = child.found()
                && child.source_stem(self.search.languages).is_some_and(|stem| self.problems.is_impersonal(stem))
                && let Ok(source) = Source::read_submission(path, None)
            {
                let top = |file: &String| file.split_once('/').map_or(names::stem(file), |(top, _)| top).to_owned();
                imported.extend(source.files.keys().map(top));
            }
        }
        imported
    }

    /// Whether a folder that joins an earlier class is one student's, where the class's ids or shape tell.
    pub(super) fn joins_as_one_student(&self, folder: &'a Node) -> Option<bool> {
        let known = self.search.known_students;
        if known.is_empty() {
            return None;
        }
        let (folders, sources) = (self.folders(folder), self.sources(folder));
        // `s3/s3_sum.py` names one student twice.
        let is_another_student = |name: &str| {
            let id = self.problems.split(name).map_or(name, |(id, _)| id);
            self.problems.named(name).is_none()
                && id != folder.title()
                && (known.could_have(id) || known.could_have(name))
        };
        let entries = || sources.iter().copied().chain(folders.iter().map(|one| one.title()));
        let holds_students = entries().any(is_another_student);
        if holds_students || known.could_have(folder.title()) {
            return Some(!holds_students);
        }
        let holds_solutions =
            |one: &&'a Node| !self.problems.is_impersonal(one.title()) && !self.problems_in(one).is_empty();
        (!known.has_file_per_student() && !sources.is_empty() && !folders.iter().any(holds_solutions)).then_some(true)
    }

    /// The folder that holds the class, where `top` only wraps it.
    pub(super) fn wrapped(&self, top: &'a Node) -> Option<&'a Node> {
        let folders = self.folders(top);
        let is_class = |folder: &'a Node| {
            folder.children(self.search).is_some()
                && !self.joins_as_one_student(folder).unwrap_or_else(|| self.is_one_student(folder))
        };
        let is_class_folder = |folder: &&'a Node| names::is_among(folder.title(), CLASS_FOLDERS) && is_class(folder);
        if let Some(inner) = single(folders.iter().copied().filter(is_class_folder))
            && (folders.len() == 1 || self.children(inner).any(Node::holds_files))
        {
            return Some(inner);
        }
        let inner = single(folders).filter(|inner| self.sources(top).is_empty() && is_class(inner))?;
        // A folder that was zipped has the zip's name, and GitHub Classroom clones into `homework-submissions`.
        if top.is_zip() && top.title() == inner.title() || inner.title().ends_with("-submissions") {
            return Some(inner);
        }
        let (folders, sources) = (self.folders(inner), self.sources(inner));
        let holds_students = if !sources.is_empty() {
            (top.is_zip() || inner.is_zip())
                && sources.len() > 1
                && !sources.iter().any(|stem| self.problems.is_impersonal(stem))
        } else {
            folders.iter().filter(|folder| !self.problems.is_impersonal(folder.title())).count() > 1
                || folders.iter().any(|folder| is_class_folder(folder) && self.folders(folder).len() > 1)
                || top.is_zip() && folders.len() > 1 && self.is_by_problem(&folders)
        };
        (self.system(inner).is_some() || holds_students && self.problems.named(inner.title()).is_none())
            .then_some(inner)
    }

    pub(super) fn is_by_problem(&self, folders: &[&'a Node]) -> bool {
        let is_problem =
            |folder: &&Node| self.problems.named(folder.title()).is_some() && folder.children(self.search).is_some();
        !folders.is_empty() && folders.iter().all(is_problem)
    }

    /// Whether two of the folders in a folder have work for the same problem.
    /// Zips do not count, since they may as well be one student's uploads.
    pub(super) fn solves_a_problem_twice(&self, folder: &'a Node) -> bool {
        let mut solved = BTreeSet::new();
        let folders = self.children(folder).filter(|one| one.is_folder());
        folders.flat_map(|one| self.problems_in(one)).any(|problem| !solved.insert(problem))
    }

    /// Whether each of several folders holds no source, and only folders whose names may be people's.
    pub(super) fn may_be_groups(&self, groups: &[&'a Node]) -> bool {
        let is_person =
            |one: &&Node| !self.problems.is_impersonal(one.title()) && self.problems.mentioned(one.title()).is_none();
        groups.len() > 1
            && groups.iter().all(|group| self.sources(group).is_empty() && self.folders(group).iter().all(is_person))
    }

    /// Whether the folders in one of [`Self::may_be_groups`] may be students'. A lone zip is only an upload, and a lone
    /// folder with its owner's name in it is what unpacking one leaves.
    pub(super) fn may_hold_students(&self, group: &'a Node) -> bool {
        match self.folders(group)[..] {
            [] => false,
            [only] => only.is_folder() && !only.name.contains(group.title()),
            _ => true,
        }
    }

    pub(super) fn is_by_group(&self, groups: &[&'a Node]) -> bool {
        // `1` and `2` in several folders may as well be each student's attempts.
        let mut numbers = BTreeSet::new();
        let members = groups.iter().flat_map(|group| self.folders(group));
        let mut numbered = members.map(Node::title).filter(|name| names::is_number(name));
        self.may_be_groups(groups)
            && groups.iter().any(|group| self.solves_a_problem_twice(group))
            && numbered.all(|name| numbers.insert(name))
    }
}
