//! Finding a class and its problems, for every command that takes one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use encoding_rs::Encoding;
use rayon::prelude::*;

use super::context::Context;
use crate::class::{self, Class, ClassSearch, KnownStudents, Roster};
use crate::problem::{Kind, Problem};
use crate::report::sheets::Gradebook;
use crate::report::terminal;
use crate::units::count;

/// How many warnings of one kind are printed.
const MAX_WARNINGS: usize = 10;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct Layout {
    /// How the files are laid out, such as '{student}/{problem}.*' [default: found from their names]
    #[arg(long)]
    pub pattern: Option<String>,
    /// A CSV file of ids and names, which also shows who submitted nothing
    #[arg(long, value_name = "FILE")]
    pub roster: Option<PathBuf>,
    /// Take the path for one student's folder, whatever is in it
    #[arg(long, conflicts_with = "pattern")]
    pub one_student: bool,
    /// How sources, zips' names, the roster and the gradebook are written where they are not UTF-8, such as gbk or cp866
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    pub encoding: Option<&'static Encoding>,
}

impl Layout {
    /// The class, with the `chosen` problems or else those that somebody submitted. Nothing in `excluded` is a student's.
    pub fn find(
        &self,
        context: &Context,
        path: &Path,
        chosen: &[String],
        excluded: &[PathBuf],
    ) -> Result<(Class, Vec<Problem>)> {
        self.find_joining(context, path, chosen, excluded, &KnownStudents::default())
    }

    /// Like [`Layout::find`], for work that joins an `earlier` class: a later path, or `--add`. The path may then be
    /// one student's folder, whatever the files in it are called.
    pub fn find_joining(
        &self,
        context: &Context,
        path: &Path,
        chosen: &[String],
        excluded: &[PathBuf],
        earlier: &KnownStudents,
    ) -> Result<(Class, Vec<Problem>)> {
        let known = context.workspace.problem_ids()?;
        let mut loaded: Vec<(String, Result<Problem>)> = Vec::new();
        if chosen.is_empty() {
            ensure!(
                !known.is_empty(),
                "which problem is {} for? Name a folder of tests or a package with --problem",
                path.display()
            );
            // A draft that does not load is in nobody's way until somebody submits to it.
            loaded = known.par_iter().map(|id| (id.clone(), context.load(id))).collect();
        }
        for name in chosen {
            let problem = context.load(name)?;
            match loaded.iter().flat_map(|(_, problem)| problem).find(|other| other.id == problem.id) {
                None => loaded.push((problem.id.clone(), Ok(problem))),
                Some(other) if other.origin == problem.origin => {}
                Some(other) => bail!("{} and {name} are both called {}; rename one", other.origin.display(), other.id),
            }
        }

        let problems = || loaded.iter().flat_map(|(_, problem)| problem);
        let ids: Vec<_> = loaded.iter().map(|(id, _)| id.clone()).collect();
        let others: Vec<_> = known.into_iter().filter(|id| !ids.contains(id)).collect();
        let output_only = problems().filter(|problem| matches!(problem.rules.kind, Kind::OutputOnly));
        let output_only: Vec<_> = output_only.map(|problem| problem.id.clone()).collect();
        let root = context.workspace.root.iter();
        let mut excluded: Vec<_> = problems().flat_map(|problem| &problem.folders).chain(excluded).cloned().collect();
        excluded.extend(root.flat_map(|root| ["judge.toml", "problems", "testdata"].map(|name| root.join(name))));
        let search = ClassSearch {
            problems: &ids,
            chosen: !chosen.is_empty(),
            others: &others,
            output_only: &output_only,
            languages: &context.workspace.languages,
            pattern: self.pattern.as_deref(),
            roster: self.roster.as_deref(),
            excluded: &excluded,
            earlier,
            one_student: self.one_student,
            encoding: self.encoding,
            cache: &context.cache,
        };
        let class = class::find(path, &search)?;
        loaded.retain(|(id, _)| {
            !chosen.is_empty() || class.students.iter().any(|student| student.submissions.contains_key(id))
        });
        Ok((class, loaded.into_iter().map(|(_, problem)| problem).collect::<Result<_>>()?))
    }

    /// The gradebook of the class, which is read in the same encoding and takes its groups from the roster.
    pub fn gradebook(&self, path: &Path, column: Option<&str>, problems: &[String]) -> Result<Gradebook> {
        let mut gradebook = Gradebook::read(path, column, problems, self.encoding)?;
        if let Some(roster) = &self.roster {
            gradebook.take_teams_from(&Roster::read(roster, self.encoding)?);
        }
        Ok(gradebook)
    }
}

/// The value of `--encoding`.
pub fn parse_encoding(name: &str) -> Result<&'static Encoding, String> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or_else(|| "name one such as windows-1252, windows-1251, cp866, gbk, big5, shift_jis or euc-kr".to_owned())
}

/// Names the files that are in no submission, and the matches that need a look.
pub fn warn_of_leftovers(class: &Class) {
    warn_of_unplaced(class, "judged");
}

/// Each reason gets its first few files, so that a heap of stray files hides no solution.
pub fn warn_of_unplaced(class: &Class, done: &str) {
    let (mut by_reason, mut hidden) = (HashMap::<_, usize>::new(), 0);
    for file in &class.unplaced {
        let seen = by_reason.entry(&file.reason).or_default();
        *seen += 1;
        if *seen <= MAX_WARNINGS {
            terminal::warning(&format!("{} was not {done}: {}", file.file, file.reason));
        } else {
            hidden += 1;
        }
    }
    if hidden > 0 {
        let files = count(hidden, "more file");
        terminal::warning(&format!("{files} not {done} for these reasons; `grader grade --dry-run` lists all"));
    }
    class.notes.iter().take(2 * MAX_WARNINGS).for_each(|note| terminal::warning(note));
    if let Some(hidden @ 1..) = class.notes.len().checked_sub(2 * MAX_WARNINGS) {
        terminal::warning(&format!("{} to check; `grader grade --dry-run` lists all", count(hidden, "more note")));
    }
}
