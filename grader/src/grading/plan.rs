//! Decides the work, the problems and the settings of a run, from the request and what the results folder holds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::assignment::{WorkSource, recall_uploads, take_worksheet_facts, use_roster_ids, work_sources};
use super::batches;
use super::join::{doubt_about_problems, join};
use super::request::{GivenWork, GradingMode, GradingRequest};
use crate::class::{Class, ClassFinder, Roster, problem_named};
use crate::course::{Adjustments, Assignment};
use crate::files::familiar;
use crate::problem::Problem;
use crate::report::folder::{Batch, FolderRecord, ResultsFolder, StoredResults, storable};
use crate::report::sheets::Gradebook;

pub struct GradingPlan<'a> {
    pub(super) request: &'a GradingRequest<'a>,
    /// The request's, with the recorded options that apply.
    pub(super) finder: ClassFinder<'a>,
    pub(super) record: FolderRecord,
    /// The stored results that the run continues.
    pub(super) base: Option<StoredResults>,
    pub(super) adjustments: Adjustments,
    pub(super) gradebook: Option<Gradebook>,
    /// How many students handed in each problem, if it is unclear which problems count.
    pub(super) doubt: Option<String>,
    pub problems: Vec<Problem>,
    pub class: Class,
}

impl<'a> GradingPlan<'a> {
    pub fn new(request: &'a GradingRequest<'a>, folder: &ResultsFolder) -> Result<Self> {
        let mut plan = Self {
            request,
            finder: request.finder.clone(),
            record: FolderRecord::new(request.storable_settings()?),
            base: None,
            adjustments: Adjustments::default(),
            gradebook: None,
            doubt: None,
            problems: Vec::new(),
            class: Class::default(),
        };
        plan.record.problems_are_certain = !request.settings.problems.is_empty();
        match (&request.mode, request.assignment) {
            (GradingMode::Add(_) | GradingMode::Rejudge, _) => {
                plan.use_recorded_settings(named_base(request, folder)?)?
            }
            (_, Some(assignment)) => plan.use_assignment(assignment, folder)?,
            (_, None) => plan.use_given_settings(folder)?,
        }
        if let Some(base) = &plan.base {
            let recorded = base.record.assignment.as_ref().map(|state| &state.id);
            if let Some(id) = recorded.filter(|id| Some(*id) != request.assignment.map(|assignment| &assignment.id)) {
                bail!(
                    "{} shows the assignment {id}; add --assignment {id}, or name another --out",
                    base.path().display()
                );
            }
            let given = plan.record.settings.adjustments.take();
            plan.record.settings.adjustments = given.or(base.record.settings.adjustments.clone());
        }
        let settings = &mut plan.record.settings;
        settings.seed = settings.fresh.map(|_| settings.seed.unwrap_or(request.new_seed));

        let ids = plan.problem_ids();
        let mut roster =
            plan.finder.roster.as_deref().map(|path| Roster::read(path, plan.finder.encoding)).transpose()?;
        if let Some(path) = request.gradebook {
            let mut gradebook = Gradebook::read(path, request.gradebook_column, &ids, plan.finder.encoding)?;
            roster.iter().for_each(|roster| gradebook.take_teams_from(roster));
            plan.gradebook = Some(gradebook);
        }
        if let Some(assignment) = request.assignment {
            if let Some(worksheet) = &plan.gradebook {
                let has_deadline = assignment.policy.due.or(assignment.policy.end).is_some();
                take_worksheet_facts(&mut plan.record.batches, worksheet, has_deadline)?;
            }
            plan.base.iter().for_each(|base| recall_uploads(&mut plan.record.batches, base));
            roster = assignment.own_roster(roster.as_ref())?;
            plan.record.batches.iter_mut().for_each(|batch| use_roster_ids(batch, roster.as_ref()));
        }
        plan.adjustments = plan.read_adjustments()?;
        join(&mut plan.class, &plan.record, &ids, roster.as_ref());
        plan.doubt = doubt_about_problems(&plan.class);
        plan.record.problems_are_certain = plan.doubt.is_none();
        Ok(plan)
    }

    pub fn problem_ids(&self) -> Vec<String> {
        self.problems.iter().map(|problem| problem.id.clone()).collect()
    }

    /// The coach's files and the students' work, which no program may read.
    pub fn private_paths(&self) -> Vec<PathBuf> {
        let kept = self.record.batches.iter().map(|batch| &batch.path).filter(|path| path.exists());
        self.finder
            .excluded
            .iter()
            .chain(&self.finder.roster)
            .chain(&self.record.settings.adjustments)
            .chain(kept)
            .chain(self.request.paths)
            .cloned()
            .collect()
    }

    fn read_adjustments(&self) -> Result<Adjustments> {
        let (course, encoding) = (self.request.course, self.finder.encoding);
        let own = self.record.settings.adjustments.as_deref().map(familiar);
        if let Some(path) = own.as_ref().filter(|path| !path.exists()) {
            bail!(
                "the last run had --adjustments {}, which is gone; name another file, or an empty one",
                path.display()
            );
        }
        let Some(Assignment { id, .. }) = self.request.assignment else {
            let adjustments = own.map(|path| Adjustments::read(&path, encoding)).transpose()?.unwrap_or_default();
            return adjustments.ensure_one_assignment().map(|()| adjustments);
        };
        let unnamed = own.is_some().then_some(id.as_str());
        let Some(path) = own.map_or_else(|| course.adjustments(), |own| Ok(Some(own)))? else {
            return Ok(Adjustments::default());
        };
        Adjustments::read(&path, encoding)?.of_assignment(id, &course.assignment_ids(), unnamed)
    }

    /// An assignment's folder holds that assignment, however much the work in its paths has changed.
    fn use_assignment(&mut self, assignment: &Assignment, folder: &ResultsFolder) -> Result<()> {
        let is_own =
            |stored: &StoredResults| stored.record.assignment.as_ref().is_some_and(|it| it.id == assignment.id);
        if self.request.mode != GradingMode::StartOver {
            self.base = folder.current()?.filter(is_own).or_else(|| folder.earlier().find(is_own));
        }
        let mut notes = Vec::new();
        let sources = work_sources(self.request, assignment, self.base.as_ref(), &mut notes)?;
        let mut paths = Vec::new();
        for source in &sources {
            match source {
                WorkSource::Path { path, .. } => paths.push(path.clone()),
                WorkSource::Kept(batch) if paths.is_empty() => self.learn_students(batch),
                WorkSource::Kept(_) => {}
            }
        }
        let named = &self.request.settings.problems;
        let GivenWork { mut batches, problems, class } = self.request.read_paths(&paths, &self.finder, named)?;
        self.problems = if paths.is_empty() { self.finder.load_distinct(named)? } else { problems };
        self.class = Class { notes: [notes, class.notes].concat(), ..class };
        for source in sources {
            match source {
                WorkSource::Kept(batch) => self.record.batches.push(batch),
                WorkSource::Path { path, is_listed } => {
                    let real = storable(&path)?;
                    let read = batches.extract_if(.., |batch| batch.path == real);
                    self.record.batches.extend(read.map(|batch| Batch { is_listed, ..batch }));
                }
            }
        }
        self.record.class = self.record.batches[0].path.clone();
        Ok(())
    }

    fn learn_students(&mut self, batch: &Batch) {
        for (id, student) in &batch.students {
            let file = student.submissions.values().next().map(|kept| kept.file.as_str());
            self.finder.known_students.add(id, file);
        }
    }

    /// For a new class or a regrade, where the command line has all the settings.
    fn use_given_settings(&mut self, folder: &ResultsFolder) -> Result<()> {
        let named = &self.request.settings.problems;
        let GivenWork { batches, mut problems, class } =
            self.request.read_paths(self.request.paths, &self.finder, named)?;
        self.class = class;
        if self.request.mode != GradingMode::StartOver {
            self.base = batches::find_base(folder, &batches)?;
        }
        match &self.base {
            Some(base) => _ = self.class.notes.splice(..0, batches::regrade(&mut self.record, base, batches)),
            None => (self.record.class, self.record.batches) = (batches[0].path.clone(), batches),
        }
        if !named.is_empty() {
            self.problems = problems;
            return Ok(());
        }
        // Kept work may be for a problem that the paths have nothing for.
        for id in self.finder.workspace.problem_ids()? {
            if let Some(at) = problems.iter().position(|problem| problem.id == id) {
                self.problems.push(problems.swap_remove(at));
            } else if self.record.batches.iter().flat_map(Batch::submissions).any(|((_, problem), _)| problem == id) {
                self.problems.push(self.finder.load(&id)?);
            }
        }
        Ok(())
    }

    /// For `--add` and `--rejudge`.
    fn use_recorded_settings(&mut self, base: StoredResults) -> Result<()> {
        base.record.batches.iter().for_each(|batch| self.learn_students(batch));
        let (request, recorded, finder) = (self.request, &base.record, &mut self.finder);
        let settings = &mut self.record.settings;
        if request.adds() {
            settings.check_can_join(&recorded.settings)?;
        }
        *settings = settings.clone().or(&recorded.settings);
        finder.pattern = settings.layout.pattern.clone().filter(|_| !finder.one_student);
        finder.encoding = settings.layout.text_encoding();
        if finder.roster.is_none() {
            (settings.roster, finder.roster) = base.open_roster()?.unzip();
        }

        let named = &request.settings.problems;
        let names = if named.is_empty() { recorded.problem_names() } else { named.clone() };
        let GivenWork { batches, problems, class } = request.read_paths(request.paths, finder, &names)?;
        self.class = class;
        batches::add(&mut self.record, &base, batches);
        self.record.problems_are_certain |= recorded.problems_are_certain;
        if request.adds() {
            // How the added path is laid out says nothing of the next one.
            self.record.settings.layout = recorded.settings.layout.clone();
            self.use_recorded_problems(recorded, problems)?;
        } else {
            ensure!(
                !names.is_empty(),
                "{} has lost its results; name the problems with --problem",
                request.out.display()
            );
            self.problems = finder.load_distinct(&finder.workspace.expand(&names)?)?;
            self.class.layout = "the kept work";
        }
        self.base = Some(base);
        Ok(())
    }

    /// Added work is judged on all the problems of its class, and on no other. `loaded` are those that were named.
    fn use_recorded_problems(&mut self, recorded: &FolderRecord, mut loaded: Vec<Problem>) -> Result<()> {
        if let Some(other) = loaded.iter().find(|problem| recorded.problem(&problem.id).is_none()) {
            bail!(
                "the class was judged on {}, and not on {}; leave out --problem, or --add for another homework",
                recorded.problem_names().join(", "),
                other.id
            );
        }
        if loaded.len() < recorded.problems.len() {
            loaded.extend(self.finder.load_distinct(&self.finder.workspace.expand(&recorded.problem_names())?)?);
            self.record.settings.problems = recorded.settings.problems.clone();
            self.record.problems_are_certain = recorded.problems_are_certain;
        }
        for id in recorded.problems.iter().map(|problem| &problem.id) {
            let problem = loaded.iter().find(|problem| problem.id == *id);
            self.problems.push(problem.with_context(|| format!("name the problem {id} with --problem"))?.clone());
        }
        let mut others = self.finder.workspace.problem_ids()?;
        others.retain(|id| recorded.problem(id).is_none());
        for file in &self.class.ignored {
            let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
            if let Some(problem) = problem_named(&others, &stem) {
                self.class.notes.push(format!("{file} was not judged: the class was not graded on {problem}"));
            }
        }
        Ok(())
    }
}

/// The stored results that `--add`, `--add-to` or `--rejudge` is about.
fn named_base(request: &GradingRequest, folder: &ResultsFolder) -> Result<StoredResults> {
    let (current, out) = (folder.current()?, request.out.display());
    if let GradingMode::Add(Some(place)) = &request.mode {
        return folder.earlier_at(place);
    }
    let base = current.with_context(|| format!("{out} shows no class yet; grade one first, or name its --out"))?;
    // Whoever forgets --add, and then repeats the command with it, means the class that has just been moved away.
    let commands = request.commands(&base.record);
    if request.adds()
        && base.record.batches.iter().all(|batch| commands.paths.contains(&batch.path))
        && let Some(earlier) = folder.earlier().next()
        && let Some(command) = commands.add_to(earlier.path())
    {
        bail!("{out} shows only this very work; to add it to the class that was there before: {command}");
    }
    Ok(base)
}
