//! Finds a class together with its problems, for every command that takes one.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use encoding_rs::Encoding;
use rayon::prelude::*;

use super::find::{find, find_in_tree};
use super::guess::guess_problems;
use super::model::StudentSubmission;
use super::{Class, ClassSearch, KnownStudents, ProblemChoice, problem_named, tree};
use crate::cache::Cache;
use crate::problem::{Kind, Problem};
use crate::workspace::Workspace;

/// The problem's name where the files' names tell of none.
const PLACEHOLDER: &str = "assignment";

/// The user's options, as [`ClassSearch`] describes them.
#[derive(Clone)]
pub struct ClassFinder<'a> {
    pub workspace: &'a Workspace,
    pub cache: &'a Cache,
    pub pattern: Option<String>,
    pub roster: Option<PathBuf>,
    pub one_student: bool,
    pub encoding: Option<&'static Encoding>,
    pub excluded: Vec<PathBuf>,
    pub known_students: KnownStudents,
}

impl<'a> ClassFinder<'a> {
    /// One with no options.
    pub fn new(workspace: &'a Workspace, cache: &'a Cache) -> Self {
        let (pattern, roster, one_student, encoding, excluded, known_students) = Default::default();
        Self { workspace, cache, pattern, roster, one_student, encoding, excluded, known_students }
    }

    /// The class, with the `named` problems or else those that somebody submitted.
    pub fn find(&self, path: &Path, named: &[String]) -> Result<(Class, Vec<Problem>)> {
        let mut others = self.workspace.problem_ids()?;
        ensure!(
            !named.is_empty() || !others.is_empty(),
            "which problem is {} for? Name a folder of tests or a package with --problem",
            path.display()
        );
        let (choice, mut loaded): (_, Vec<_>) = if named.is_empty() {
            // A draft that does not load is in nobody's way until somebody submits to it.
            (ProblemChoice::Submitted, others.par_iter().map(|id| (id.clone(), self.load(id))).collect())
        } else {
            let problems = self.load_distinct(named)?.into_iter();
            (ProblemChoice::Named, problems.map(|problem| (problem.id.clone(), Ok(problem))).collect())
        };
        let ids: Vec<_> = loaded.iter().map(|(id, _)| id.clone()).collect();
        others.retain(|id| !ids.contains(id));

        let (mut excluded, mut output_only) = (self.excluded.clone(), Vec::new());
        if let Some(root) = &self.workspace.root {
            excluded.extend(["judge.toml", "problems", "testdata"].map(|name| root.join(name)));
        }
        for problem in loaded.iter().flat_map(|(_, problem)| problem) {
            excluded.extend_from_slice(&problem.folders);
            if matches!(problem.rules.kind, Kind::OutputOnly) {
                output_only.push(problem.id.clone());
            }
        }
        let search = self.search(&ids, choice);
        let class =
            find(path, &ClassSearch { others: &others, output_only: &output_only, excluded: &excluded, ..search })?;
        if choice == ProblemChoice::Submitted {
            loaded.retain(|(id, _)| class.inferred_problems.contains_key(id));
        }
        Ok((class, loaded.into_iter().map(|(_, problem)| problem).collect::<Result<_>>()?))
    }

    /// The class alone. No test is needed, so outside a workspace any name of a problem will do, or none.
    pub fn find_without_tests(&self, path: &Path, named: &[String]) -> Result<Class> {
        let (mut known, placeholder) = (self.workspace.problem_ids()?, [PLACEHOLDER.to_owned()]);
        let (is_guessed, unnamed) = (known.is_empty(), self.search(&placeholder, ProblemChoice::Placeholder));
        let mut ids = Vec::new();
        for name in named {
            ids.push(if is_guessed && !name.contains('/') { name.clone() } else { self.load(name)?.id });
        }
        let root = tree::read(path, &unnamed)?;
        if is_guessed {
            known = guess_problems(&root, &unnamed)?;
            // A guess that lacks a problem which the user named has misread the layout.
            if ids.iter().any(|id| problem_named(&known, id).is_none()) {
                known.clear();
            }
        }

        if !ids.is_empty() {
            known.retain(|id| problem_named(&ids, id).is_none());
            find_in_tree(&root, path, &ClassSearch { others: &known, ..self.search(&ids, ProblemChoice::Named) })
        } else if !known.is_empty() {
            let mut class = find_in_tree(&root, path, &self.search(&known, ProblemChoice::Submitted))?;
            if is_guessed && known.len() > class.students.len() {
                let doubt = "the folders were taken for students; if they are problems, name each with --problem";
                class.notes.insert(0, doubt.into());
            }
            Ok(class)
        } else {
            let needs_names = unnamed.pattern.is_some_and(|pattern| pattern.contains("{problem}"));
            ensure!(!needs_names, "which names stand for {{problem}} in --pattern? Give each with --problem");
            find_in_tree(&root, path, &unnamed)
        }
    }

    /// The program for a problem among the files of a folder, all of which are one student's.
    pub fn find_program(&self, folder: &Path, problem: &str) -> Result<Option<StudentSubmission>> {
        let ids = [problem.to_owned()];
        let class = find(folder, &ClassSearch { one_student: true, ..self.search(&ids, ProblemChoice::Named) })?;
        Ok(class.students.into_iter().find_map(|mut student| student.submissions.remove(problem)))
    }

    pub fn load(&self, id_or_path: &str) -> Result<Problem> {
        self.workspace.load(id_or_path, self.cache)
    }

    /// The named problems, each once.
    pub fn load_distinct(&self, names: &[String]) -> Result<Vec<Problem>> {
        let mut problems: Vec<Problem> = Vec::new();
        for name in names {
            let problem = self.load(name)?;
            match problems.iter().find(|other| other.id == problem.id) {
                None => problems.push(problem),
                Some(other) if other.origin == problem.origin => {}
                Some(other) => bail!("{} and {name} are both called {}; rename one", other.origin.display(), other.id),
            }
        }
        Ok(problems)
    }

    fn search<'s>(&'s self, problems: &'s [String], choice: ProblemChoice) -> ClassSearch<'s> {
        ClassSearch {
            problems,
            choice,
            others: &[],
            output_only: &[],
            languages: &self.workspace.languages,
            pattern: self.pattern.as_deref(),
            roster: self.roster.as_deref(),
            excluded: &self.excluded,
            known_students: &self.known_students,
            one_student: self.one_student,
            encoding: self.encoding,
            cache: self.cache,
        }
    }
}
