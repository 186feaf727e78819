//! Decides the work, the problems and the settings of a run, from the request and what the results folder holds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jiff::tz::TimeZone;

use super::batches;
use super::join::{doubt_about_problems, join};
use super::request::{GivenWork, GradingMode, GradingRequest};
use super::site_work::{SiteWork, unclear_orders};
use crate::class::{Class, ClassFinder, Roster, problem_named};
use crate::course::Adjustments;
use crate::problem::Problem;
use crate::report::folder::{Batch, FolderRecord, ResultsFolder, StoredResults};
use crate::report::sheets::Gradebook;

pub struct GradingPlan<'a> {
    pub(super) request: &'a GradingRequest<'a>,
    /// The request's, with the recorded options that apply.
    pub(super) finder: ClassFinder<'a>,
    pub(super) record: FolderRecord,
    /// The stored results that the run continues.
    pub(super) base: Option<StoredResults>,
    pub(super) site_work: SiteWork,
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
            site_work: SiteWork::read(request)?,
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
        let settings = &mut plan.record.settings;
        settings.seed = settings.fresh.map(|_| settings.seed.unwrap_or(request.new_seed));

        let ids = plan.problem_ids();
        let encoding = plan.finder.encoding;
        let mut roster = Roster::read_any(plan.finder.roster.as_deref(), encoding)?;
        if let Some(path) = &request.gradebook {
            let mut gradebook = Gradebook::read(path, request.gradebook_column, &ids, encoding)?;
            if let Some(roster) = &roster {
                gradebook.take_teams_from(roster);
            }
            plan.gradebook = Some(gradebook);
        }
        plan.check_base_is_own()?;
        if let Some(assignment) = request.assignment {
            roster = assignment.own_roster(roster.as_ref())?;
            plan.identify_work(assignment, roster.as_ref())?;
            plan.add_site_work(assignment)?;
        }
        plan.read_adjustments()?;
        let zone = request.assignment.map_or(TimeZone::UTC, |assignment| assignment.policy.time_zone.clone());
        join(&mut plan.class, &plan.record, &ids, roster.as_ref(), &zone);
        plan.class.notes.extend(unclear_orders(&plan.class, &zone));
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
        let files = self.finder.excluded.iter().chain(&self.finder.roster).chain(&self.record.settings.adjustments);
        files.chain(kept).chain(self.request.paths).cloned().collect()
    }

    /// A file that was given for this class once holds for every regrade.
    fn read_adjustments(&mut self) -> Result<()> {
        let (course, encoding, given) =
            (self.request.course, self.finder.encoding, &mut self.record.settings.adjustments);
        *given = given.take().or(self.base.as_ref().and_then(|base| base.record.settings.adjustments.clone()));
        if let Some(assignment) = self.request.assignment.filter(|_| self.request.settings.adjustments.is_none()) {
            course.ensure_none_passed_over(&assignment.id, given.as_deref(), encoding)?;
        }
        self.adjustments = match self.request.assignment {
            Some(assignment) => course.adjustments_of(&assignment.id, given.as_deref(), encoding)?,
            None => Adjustments::read_given(given.as_deref(), encoding)?.of_plain_class()?,
        };
        Ok(())
    }

    pub(super) fn learn_students(&mut self, batch: &Batch) {
        for (id, student) in &batch.students {
            let file = student.submissions.values().next().map(|kept| kept.file.as_str());
            self.finder.known_students.add(id, file);
        }
    }

    /// For a new class or a regrade, where the command line has all the settings.
    fn use_given_settings(&mut self, folder: &ResultsFolder) -> Result<()> {
        let named = &self.request.settings.problems;
        let GivenWork { batches, mut problems, class } =
            self.request.read_paths(self.request.paths, &self.finder, named, false)?;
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
        let GivenWork { batches, problems, class } = request.read_paths(request.paths, finder, &names, false)?;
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
