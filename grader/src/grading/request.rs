//! What the coach asks `grade` to do, and the work in the paths that they name.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::batches::batch_of;
use super::commands::JoinCommands;
use crate::class::{Class, ClassFinder, RESULTS_MARK, Unplaced};
use crate::content::Blob;
use crate::course::{Assignment, Course};
use crate::problem::Problem;
use crate::report::folder::{Batch, FolderRecord, GradingSettings, LayoutOptions, RosterFile, storable};

pub struct GradingRequest<'a> {
    pub paths: &'a [PathBuf],
    pub out: &'a Path,
    pub mode: GradingMode,
    pub course: &'a Course,
    pub assignment: Option<&'a Assignment>,
    /// The site's data folder, if it is not the usual one.
    pub site: Option<&'a Path>,
    pub gradebook: Option<PathBuf>,
    pub gradebook_column: Option<&'a str>,
    pub finder: ClassFinder<'a>,
    /// The problems as they were typed, and how to judge them. The roster and the layout are the finder's.
    pub settings: GradingSettings,
    /// The seed of fresh tests, unless one is given or recorded.
    pub new_seed: u64,
    pub is_dry_run: bool,
    /// The options that no record holds, such as `--out`, which a command to paste must repeat.
    pub other_words: Vec<String>,
}

/// How a run treats what the results folder holds.
#[derive(PartialEq)]
pub enum GradingMode {
    /// Regrades the class if the folder has it.
    Grade,
    StartOver,
    /// Adds to the class that the folder shows, or to one in this folder of `earlier/`.
    Add(Option<PathBuf>),
    Rejudge,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "there is nothing to judge in {}; --dry-run shows how it was read, and --pattern describes another layout",
    path.display()
)]
pub struct NothingToJudge {
    path: PathBuf,
    /// It has the files that were left out, each with the reason.
    pub class: Class,
}

/// What the paths hold.
#[derive(Default)]
pub(super) struct GivenWork {
    pub batches: Vec<Batch>,
    pub problems: Vec<Problem>,
    /// The files and notes of all paths. It has no students until the batches are joined.
    pub class: Class,
}

impl<'a> GradingRequest<'a> {
    /// One with no paths and no options.
    pub fn new(course: &'a Course, assignment: Option<&'a Assignment>, finder: ClassFinder<'a>, out: &'a Path) -> Self {
        Self {
            paths: &[],
            out,
            mode: GradingMode::Grade,
            course,
            assignment,
            site: None,
            gradebook: None,
            gradebook_column: None,
            finder,
            settings: GradingSettings::default(),
            new_seed: 0,
            is_dry_run: false,
            other_words: Vec::new(),
        }
    }

    /// Takes whatever no option has set from the assignment and the course.
    pub fn with_defaults(mut self) -> Result<Self> {
        let (finder, settings) = (&mut self.finder, &mut self.settings);
        if let Some(assignment) = self.assignment {
            if self.gradebook.is_none() {
                self.gradebook = assignment.gradebook.as_ref().map(|key| self.course.existing_file(key)).transpose()?;
            }
            self.gradebook_column = self.gradebook_column.or(assignment.gradebook_column.as_deref());
            finder.pattern = finder.pattern.take().or(assignment.pattern.clone().filter(|_| !finder.one_student));
            finder.encoding = finder.encoding.or(assignment.encoding);
            settings.problems.clone_from(&assignment.problems);
            settings.time_limit = settings.time_limit.or(assignment.time_limit);
            settings.memory_limit = settings.memory_limit.or(assignment.memory_limit);
        }
        settings.problems = finder.workspace.expand(&settings.problems)?;
        // These may lie in a class's folder, but are no student's.
        let own_files = [Some(self.out), self.gradebook.as_deref(), settings.adjustments.as_deref()];
        finder.excluded.extend(own_files.into_iter().flatten().map(Path::to_owned));
        // Added work takes the roster that its class had.
        if finder.roster.is_none()
            && (self.assignment.is_some() || matches!(self.mode, GradingMode::Grade | GradingMode::StartOver))
        {
            finder.roster = self.course.roster()?;
        }
        Ok(self)
    }

    pub(super) fn adds(&self) -> bool {
        matches!(self.mode, GradingMode::Add(_))
    }

    pub(super) fn storable_paths(&self) -> Vec<PathBuf> {
        self.paths.iter().filter_map(|path| storable(path).ok()).collect()
    }

    pub(super) fn commands<'r>(&'r self, record: &'r FolderRecord) -> JoinCommands<'r> {
        JoinCommands { record, paths: self.storable_paths(), other_words: &self.other_words }
    }

    /// The options that were given, as a results folder records them.
    pub(super) fn storable_settings(&self) -> Result<GradingSettings> {
        let mut settings = GradingSettings { layout: layout_options(&self.finder), ..self.settings.clone() };
        let ids = self.finder.workspace.problem_ids()?;
        for name in settings.problems.iter_mut().filter(|name| !ids.contains(name)) {
            if let Ok(path) = storable(Path::new(name)) {
                *name = path.to_string_lossy().into_owned();
            }
        }
        if let Some(path) = &self.finder.roster {
            settings.roster = Some(RosterFile { contents: Blob::from_file(path)?, path: storable(path)? });
        }
        settings.adjustments = settings.adjustments.as_deref().map(storable).transpose()?;
        Ok(settings)
    }

    /// A results folder is left out of the class, so it must not hold anybody's work.
    fn check_out_is_apart(&self, path: &Path) -> Result<()> {
        let class = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        let Ok(out) = self.out.canonicalize() else { return Ok(()) };
        let is_used = || out.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        let is_part = out == class || out.starts_with(&class) && !out.join(RESULTS_MARK).is_dir() && is_used();
        ensure!(!is_part, "{} is a part of the class; name another folder with --out", self.out.display());
        Ok(())
    }

    pub(super) fn read_paths(
        &self,
        paths: &[PathBuf],
        finder: &ClassFinder,
        problems: &[String],
        has_other_work: bool,
    ) -> Result<GivenWork> {
        let (mut given, mut joining) = (GivenWork::default(), finder.clone());
        // The roster is applied when the paths are joined.
        joining.excluded.extend(joining.roster.take());
        for (index, path) in paths.iter().enumerate() {
            self.check_out_is_apart(path)?;
            let (real, mut finder) = (storable(path)?, joining.clone());
            let is_inside = |other: &PathBuf| *other != real && other.starts_with(&real);
            finder.excluded.extend(paths.iter().filter_map(|path| storable(path).ok()).filter(is_inside));
            let mut found = finder.find(path, problems);
            let is_later = index > 0 || self.adds() && self.finder.pattern.is_none();
            let is_empty = !found.as_ref().is_ok_and(|(class, _)| class.submissions().next().is_some());
            if is_later && is_empty && finder.pattern.take().is_some() {
                let note = format!("the class's pattern fits nothing in {}, so it is not used", path.display());
                given.class.notes.push(note);
                found = finder.find(path, problems);
            }
            let (class, problems) = found?;
            // An assignment's folder for late work may well be empty.
            let may_be_empty = self.is_dry_run
                || self.assignment.is_some() && (paths.len() > 1 || has_other_work) && class.unplaced.is_empty();
            if class.submissions().next().is_none() && !may_be_empty {
                return Err(NothingToJudge { path: path.clone(), class }.into());
            }
            joining.known_students.add_class(&class);
            given.batches.retain(|batch| batch.path != real);
            given.batches.push(batch_of(real, layout_options(&finder), &class));
            for problem in problems {
                if given.problems.iter().all(|known| known.id != problem.id) {
                    given.problems.push(problem);
                }
            }

            // With several paths, a file's name must say which it is in.
            let full = |file: String| if paths.len() > 1 { path.join(file).display().to_string() } else { file };
            for unplaced in class.unplaced {
                given.class.unplaced.push(Unplaced { file: full(unplaced.file), ..unplaced });
            }
            given.class.ignored.extend(class.ignored.into_iter().map(full));
            given.class.notes.extend(class.notes);
            given.class.layout = if index == 0 { class.layout } else { "several paths" };
        }
        Ok(given)
    }
}

fn layout_options(finder: &ClassFinder) -> LayoutOptions {
    LayoutOptions { pattern: finder.pattern.clone(), encoding: finder.encoding.map(|encoding| encoding.name().into()) }
}
