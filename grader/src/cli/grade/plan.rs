//! Turns the options of `grade` into the work, the problems and the settings of a run.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};

use super::Args;
use crate::class::{self, Class, KnownStudents};
use crate::cli::class::{Layout, parse_encoding, warn_of_leftovers};
use crate::cli::context::Context;
use crate::cli::options::new_seed;
use crate::content::Blob;
use crate::grading;
use crate::problem::Problem;
use crate::report::folder::record::{Batch, FolderRecord, GradingSettings, LayoutOptions, RosterFile};
use crate::report::folder::{ResultsFolder, StoredResults, storable};

/// What a run is to grade.
pub struct Plan {
    pub record: FolderRecord,
    /// The stored results that it continues.
    pub base: Option<StoredResults>,
    /// The command line's, with the recorded options that apply.
    pub layout: Layout,
    pub found: Found,
}

/// What the paths hold.
#[derive(Default)]
pub struct Found {
    batches: Vec<Batch>,
    pub problems: Vec<Problem>,
    /// The files and notes of all paths. It has no students until the batches are joined.
    pub class: Class,
}

impl Args {
    pub(super) fn plan(&self, context: &Context, folder: &ResultsFolder) -> Result<Plan> {
        let mut plan = if self.adds() || self.rejudge {
            self.plan_with_recorded_settings(context, folder)?
        } else {
            self.plan_with_given_settings(context, folder)?
        };
        let settings = &mut plan.record.settings;
        settings.seed = settings.fresh.map(|_| settings.seed.unwrap_or_else(new_seed));
        Ok(plan)
    }

    /// For a new class or a regrade, where the command line has all the settings.
    fn plan_with_given_settings(&self, context: &Context, folder: &ResultsFolder) -> Result<Plan> {
        let mut found = self.read_paths(context, &self.layout, &self.problem, KnownStudents::default())?;
        let batches = std::mem::take(&mut found.batches);
        let mut record = FolderRecord::new(self.settings(context)?);
        record.problems_are_certain = !self.problem.is_empty();
        let base = if self.start_over { None } else { grading::find_base(folder, &batches)? };
        match &base {
            Some(base) => _ = found.class.notes.splice(..0, grading::regrade(&mut record, base, batches)),
            None => (record.class, record.batches) = (batches[0].path.clone(), batches),
        }
        if self.problem.is_empty() {
            // Kept work may be for a problem that the paths have nothing for.
            let mut unsorted = std::mem::take(&mut found.problems);
            for id in context.workspace.problem_ids()? {
                if let Some(at) = unsorted.iter().position(|problem| problem.id == id) {
                    found.problems.push(unsorted.swap_remove(at));
                } else if record.batches.iter().flat_map(Batch::submissions).any(|((_, problem), _)| problem == id) {
                    found.problems.push(context.load(&id)?);
                }
            }
        }
        Ok(Plan { record, base, layout: self.layout.clone(), found })
    }

    /// For `--add` and `--rejudge`.
    fn plan_with_recorded_settings(&self, context: &Context, folder: &ResultsFolder) -> Result<Plan> {
        let base = self.named_base(folder)?;
        let (recorded, given) = (&base.record, self.settings(context)?);
        if self.adds() {
            given.check_can_join(&recorded.settings)?;
        }
        let mut record = FolderRecord::new(given.or(&recorded.settings));
        let mut layout = self.layout.clone();
        layout.pattern = record.settings.layout.pattern.clone().filter(|_| !layout.one_student);
        layout.encoding = record.settings.layout.encoding.as_deref().and_then(|name| parse_encoding(name).ok());
        if layout.roster.is_none() {
            (record.settings.roster, layout.roster) = base.open_roster()?.unzip();
        }

        let names = if self.problem.is_empty() { recorded.problem_names() } else { self.problem.clone() };
        let mut earlier = KnownStudents::default();
        for (id, student) in recorded.batches.iter().flat_map(|batch| &batch.students) {
            earlier.add(id, student.submissions.values().next().map(|submission| submission.file.as_str()));
        }
        let mut found = self.read_paths(context, &layout, &names, earlier)?;
        grading::add(&mut record, &base, std::mem::take(&mut found.batches));
        record.problems_are_certain = recorded.problems_are_certain || !self.problem.is_empty();
        if self.rejudge {
            found.problems = load(context, &names)?;
            found.class.layout = "the kept work";
            return Ok(Plan { record, base: Some(base), layout, found });
        }

        // How the added path is laid out says nothing of the next one.
        record.settings.layout = recorded.settings.layout.clone();
        if let Some(other) = found.problems.iter().find(|problem| recorded.problem(&problem.id).is_none()) {
            bail!(
                "the class was judged on {}, and not on {}; leave out --problem, or --add for another homework",
                recorded.problem_names().join(", "),
                other.id
            );
        }
        if found.problems.len() < recorded.problems.len() {
            found.problems.extend(load(context, &recorded.problem_names())?);
            record.settings.problems = recorded.settings.problems.clone();
            record.problems_are_certain = recorded.problems_are_certain;
        }
        let unsorted = std::mem::take(&mut found.problems);
        for id in recorded.problems.iter().map(|problem| &problem.id) {
            let problem = unsorted.iter().find(|problem| problem.id == *id);
            found.problems.push(problem.with_context(|| format!("name the problem {id} with --problem"))?.clone());
        }
        let mut others = context.workspace.problem_ids()?;
        others.retain(|id| recorded.problem(id).is_none());
        for file in &found.class.ignored {
            let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
            if let Some(problem) = class::problem_named(&others, &stem) {
                found.class.notes.push(format!("{file} was not judged: the class was not graded on {problem}"));
            }
        }
        Ok(Plan { record, base: Some(base), layout, found })
    }

    /// The stored results that `--add`, `--add-to` or `--rejudge` is about.
    fn named_base(&self, folder: &ResultsFolder) -> Result<StoredResults> {
        let (current, out) = (folder.current()?, self.out.display());
        if let Some(place) = &self.add_to {
            return folder.earlier_at(place);
        }
        let base = current.with_context(|| format!("{out} shows no class yet; grade one first, or name its --out"))?;
        // Whoever forgets --add, and then repeats the command with it, means the class that has just been moved away.
        let is_named =
            |batch: &Batch| self.paths.iter().any(|path| storable(path).is_ok_and(|path| path == batch.path));
        if self.add
            && base.record.batches.iter().all(is_named)
            && let Some(earlier) = folder.earlier().next()
            && let Some(command) = self.commands(&base.record).add_to(earlier.path())
        {
            bail!("{out} shows only this very work; to add it to the class that was there before: {command}");
        }
        Ok(base)
    }

    /// `earlier` knows the students that the first path joins.
    fn read_paths(
        &self,
        context: &Context,
        layout: &Layout,
        problems: &[String],
        mut earlier: KnownStudents,
    ) -> Result<Found> {
        let mut found = Found::default();
        for (index, path) in self.paths.iter().enumerate() {
            let (real, mut excluded) = (storable(path)?, self.coachs_files(layout));
            let others = self.paths.iter().filter_map(|other| storable(other).ok());
            excluded.extend(others.filter(|other| *other != real && other.starts_with(&real)));
            // The roster is applied when the paths are joined.
            let mut layout = Layout { roster: None, ..layout.clone() };
            let mut read = layout.find_joining(context, path, problems, &excluded, &earlier);
            let is_later = index > 0 || self.adds() && self.layout.pattern.is_none();
            let is_empty = !read.as_ref().is_ok_and(|(class, _)| class.submissions().next().is_some());
            if is_later && is_empty && layout.pattern.take().is_some() {
                found
                    .class
                    .notes
                    .push(format!("the class's pattern fits nothing in {}, so it is not used", path.display()));
                read = layout.find_joining(context, path, problems, &excluded, &earlier);
            }
            let (class, problems) = read?;
            if class.submissions().next().is_none() && !self.dry_run {
                warn_of_leftovers(&class);
                let hint = "--dry-run shows how it was read, and --pattern describes another layout";
                bail!("there is nothing to judge in {}; {hint}", path.display());
            }
            earlier.add_class(&class);
            found.batches.retain(|batch| batch.path != real);
            found.batches.push(grading::batch_of(real, layout_options(&layout), &class));
            for problem in problems {
                if found.problems.iter().all(|known| known.id != problem.id) {
                    found.problems.push(problem);
                }
            }

            // With several paths, a file's name must say which it is in.
            let full = |file: String| if self.paths.len() > 1 { path.join(file).display().to_string() } else { file };
            for unplaced in class.unplaced {
                found.class.unplaced.push(class::Unplaced { file: full(unplaced.file), ..unplaced });
            }
            found.class.ignored.extend(class.ignored.into_iter().map(full));
            found.class.notes.extend(class.notes);
            found.class.layout = if index == 0 { class.layout } else { "several paths" };
        }
        Ok(found)
    }

    /// The options that were given, as a results folder records them.
    fn settings(&self, context: &Context) -> Result<GradingSettings> {
        let ids = context.workspace.problem_ids()?;
        let problem = |name: &String| match storable(Path::new(name)) {
            Ok(path) if !ids.contains(name) => path.to_string_lossy().into_owned(),
            _ => name.clone(),
        };
        let roster =
            |path: &PathBuf| anyhow::Ok(RosterFile { contents: Blob::from_file(path)?, path: storable(path)? });
        Ok(GradingSettings {
            problems: self.problem.iter().map(problem).collect(),
            roster: self.layout.roster.as_ref().map(roster).transpose()?,
            layout: layout_options(&self.layout),
            time_limit: self.judging.time_limit,
            memory_limit: self.judging.memory_limit,
            files: self.judging.file_names.clone(),
            fresh: Some(self.fresh.fresh).filter(|count| *count > 0),
            seed: self.fresh.seed,
        })
    }
}

fn layout_options(layout: &Layout) -> LayoutOptions {
    LayoutOptions { pattern: layout.pattern.clone(), encoding: layout.encoding.map(|encoding| encoding.name().into()) }
}

fn load(context: &Context, names: &[String]) -> Result<Vec<Problem>> {
    context.load_each(names)?.into_iter().map(|(_, problem)| problem).collect()
}
