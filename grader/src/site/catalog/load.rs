//! Reads the workspace into a catalog.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use encoding_rs::Encoding;
use jiff::tz::TimeZone;

use super::assignment::OtherWork;
use super::problem::ProblemEntry;
use super::{Catalog, OfferedLanguage, SiteAssignment, Student};
use crate::cache::Cache;
use crate::class::{CsvRow, CsvTable, Roster};
use crate::content::Digest;
use crate::course::{Adjustments, Assignment, Course};
use crate::database::COACH;
use crate::files::{self, Stamp, familiar};
use crate::problem::load::id_of;
use crate::runner::is_python;
use crate::workspace::{JUDGE_TOML, Workspace};

/// What a mistake is in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Settings,
    Roster,
    Adjustments,
    Assignment(String),
    /// A row of the adjustments is about no known assignment.
    StrayAdjustment,
    /// One of its extensions or adjustments. With no earlier good state, that one is left out.
    RulesOf(String),
    ResultsOf(String),
    Problem(String),
}

/// What a file is about to become.
pub struct Draft {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

pub struct Loader {
    pub root: PathBuf,
    pub cache: Arc<Cache>,
    /// Workers may have languages that this machine lacks.
    pub has_workers: bool,
}

impl Loader {
    /// The catalog as it is with these drafts. It fails only if judge.toml is broken and there is no previous one.
    pub fn load(&self, previous: Option<&Catalog>, drafts: &[Draft]) -> Result<Catalog> {
        let path = familiar(&self.root.join(JUDGE_TOML));
        let stamps = [path.clone(), self.root.join("problems")].map(|path| (path.clone(), Stamp::of(&path))).into();
        let read = || {
            let text = match drafts.iter().find(|draft| draft.path == path) {
                Some(draft) => encoding_rs::UTF_8.decode(&draft.bytes).0.into_owned(),
                None => files::read_text(&path)?,
            };
            let workspace = Workspace::with_settings(&self.root, text)?;
            anyhow::Ok((Course::of(&workspace)?.time_zone()?, workspace))
        };
        let mut mistakes = BTreeMap::new();
        let (zone, workspace) = match (read(), previous) {
            (Err(error), Some(previous)) => {
                mistakes.insert(Part::Settings, format!("{error:#}"));
                (previous.zone.clone(), previous.workspace.clone())
            }
            (read, _) => read?,
        };
        let (course, mut catalog) = (Course::of(&workspace)?, self.empty_catalog(workspace, zone));
        (catalog.generation, catalog.stamps, catalog.mistakes) =
            (previous.map_or(0, |it| it.generation + 1), stamps, mistakes);

        let assignments = catalog.read_assignments(&course, previous);
        catalog.encoding = assignments.iter().find_map(|assignment| assignment.encoding);
        catalog.read_roster(&course, previous, drafts);
        catalog.read_adjustments(&course, previous, drafts);
        catalog.load_problems(&assignments, previous, &self.cache)?;
        for settings in assignments {
            catalog.add_assignment(settings, &course, previous);
        }
        let is_sound = |id: &&str| !catalog.mistakes.contains_key(&Part::Assignment((*id).to_owned()));
        let named =
            course.assignment_ids().into_iter().filter(|id| !is_sound(id)).flat_map(|id| course.problems_named_by(id));
        catalog.withheld = named.map(|name| id_of(Path::new(name))).collect();
        catalog.private_paths = catalog.find_private_paths();
        Ok(catalog)
    }

    fn empty_catalog(&self, workspace: Workspace, zone: TimeZone) -> Catalog {
        let mut languages = Vec::new();
        for (name, language) in workspace.languages.iter() {
            let is_python = is_python(name, language);
            let extensions = if language.extensions.is_empty() && is_python {
                vec!["py".to_owned()]
            } else {
                language.extensions.clone()
            };
            if !extensions.is_empty() && (self.has_workers || language.is_installed()) {
                languages.push(OfferedLanguage {
                    name: name.to_owned(),
                    title: language.title.clone(),
                    extensions,
                    is_python,
                });
            }
        }
        let settings = &workspace.settings;
        Catalog {
            generation: 0,
            root: self.root.clone(),
            loading_key: Digest::of(&format!("{:?}", (settings.limits, &settings.include, &workspace.languages))),
            workspace,
            zone,
            encoding: None,
            roster: None,
            adjustments: Adjustments::default(),
            students: Vec::new(),
            assignments: Vec::new(),
            withheld: HashSet::new(),
            languages,
            private_paths: Vec::new(),
            mistakes: BTreeMap::new(),
            student_places: HashMap::new(),
            problems: BTreeMap::new(),
            stamps: Vec::new(),
        }
    }
}

impl Catalog {
    /// The value, or nothing with the mistake noted.
    fn note<T>(&mut self, part: Part, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.mistakes.insert(part, format!("{error:#}"))).ok()
    }

    fn read_assignments(&mut self, course: &Course, previous: Option<&Catalog>) -> Vec<Assignment> {
        let mut assignments = Vec::new();
        for id in course.assignment_ids() {
            let expand = |mut assignment: Assignment| {
                assignment.problems = self.workspace.expand(&assignment.problems)?;
                Ok(assignment)
            };
            let read = course.assignment(id).and_then(expand);
            let last_good = || Some(previous?.assignment(id)?.settings.clone());
            assignments.extend(self.note(Part::Assignment(id.to_owned()), read).or_else(last_good));
        }
        assignments
    }

    fn read_roster(&mut self, course: &Course, previous: Option<&Catalog>, drafts: &[Draft]) {
        let Some(path) = course.file_paths().0 else { return };
        self.stamps.push((path.clone(), Stamp::of(&path)));
        let read = rows_of(&path, drafts, self.encoding).and_then(|rows| Roster::from_rows(&path, rows));
        let read = read.and_then(|roster| Ok((students_of(&roster)?, Some(roster))));
        let last_good = || previous.map(|previous| (previous.students.clone(), previous.roster.clone()));
        (self.students, self.roster) = self.note(Part::Roster, read).or_else(last_good).unwrap_or_default();
        self.student_places = self.students.iter().map(|student| student.id.clone()).zip(0..).collect();
    }

    fn read_adjustments(&mut self, course: &Course, previous: Option<&Catalog>, drafts: &[Draft]) {
        let path = course.file_paths().1;
        let stamp = Stamp::of(&path);
        let read = if drafts.iter().any(|draft| draft.path == path) || stamp.is_some_and(|stamp| stamp.size() > 0) {
            rows_of(&path, drafts, self.encoding).and_then(|rows| Adjustments::from_rows(&path, rows))
        } else {
            course.adjustments_file().map(|_| Adjustments { path: path.clone(), ..Adjustments::default() })
        };
        self.stamps.push((path, stamp));
        let last_good = || previous.map(|previous| previous.adjustments.clone());
        self.adjustments = self.note(Part::Adjustments, read).or_else(last_good).unwrap_or_default();
    }

    fn load_problems(&mut self, assignments: &[Assignment], previous: Option<&Catalog>, cache: &Cache) -> Result<()> {
        let mut wanted = BTreeMap::new();
        for (id, paths) in self.workspace.problem_paths()? {
            wanted.insert(id.clone(), (id, paths));
        }
        for name in assignments.iter().flat_map(|assignment| &assignment.problems) {
            if !wanted.contains_key(name) {
                wanted.entry(id_of(Path::new(name))).or_insert_with(|| (name.clone(), vec![name.into()]));
            }
        }
        for (id, (name, paths)) in wanted {
            let old = previous.and_then(|previous| previous.problems.get(&id)).filter(|old| old.name == name);
            let entry = match old {
                Some(old) if previous.is_some_and(|it| it.loading_key == self.loading_key) && !old.has_changed() => {
                    old.clone()
                }
                _ => Arc::new(ProblemEntry::load(name, paths, &self.workspace, cache, old.map(Arc::as_ref))),
            };
            self.mistakes.extend(entry.mistake.clone().map(|mistake| (Part::Problem(id.clone()), mistake)));
            self.problems.insert(id, entry);
        }
        Ok(())
    }

    fn add_assignment(&mut self, settings: Assignment, course: &Course, previous: Option<&Catalog>) {
        let id = settings.id.clone();
        let old = previous.and_then(|previous| previous.assignment(&id));
        let other_work = match old.map(|old| &old.other_work).filter(|known| !known.has_changed()) {
            Some(known) => known.clone(),
            None => Arc::new(OtherWork::read(&course.results_folder(), &id)),
        };
        self.mistakes.extend(other_work.mistake.clone().map(|mistake| (Part::ResultsOf(id.clone()), mistake)));
        let (all, mut own) = (course.assignment_ids(), Adjustments::default());
        own.path.clone_from(&self.adjustments.path);
        for row in &self.adjustments.rows {
            match self.adjustments.assignment_of(row, &all, None) {
                Ok(named) => own.rows.extend((named == id).then(|| row.clone())),
                Err(error) => _ = self.mistakes.entry(Part::StrayAdjustment).or_insert(format!("{error:#}")),
            }
        }
        let build = |adjustments| SiteAssignment::new(settings.clone(), self, other_work.clone(), adjustments);
        let mut assignment = build(own);
        let left_out = assignment.as_ref().ok().and_then(|assignment| assignment.mistake.clone());
        if let Some(old) = old.filter(|_| left_out.is_some() || self.mistakes.contains_key(&Part::StrayAdjustment)) {
            let last_good = build(old.adjustments.clone()).ok().filter(|built| built.mistake.is_none());
            assignment = last_good.map_or(assignment, Ok);
        }
        self.mistakes.extend(left_out.map(|mistake| (Part::RulesOf(id.clone()), mistake)));
        // Where the settings have a mistake, the last good ones are in use, and that mistake is the one to show.
        let assignment = match self.mistakes.contains_key(&Part::Assignment(id.clone())) {
            true => assignment.ok(),
            false => self.note(Part::Assignment(id), assignment),
        };
        self.assignments.extend(assignment.map(Arc::new).or(old.cloned()));
    }
}

fn rows_of(path: &Path, drafts: &[Draft], encoding: Option<&'static Encoding>) -> Result<Vec<CsvRow>> {
    Ok(match drafts.iter().find(|draft| draft.path == path) {
        Some(draft) => CsvTable::from_bytes(path, &draft.bytes, encoding)?.rows,
        None => CsvTable::read(path, encoding)?.rows,
    })
}

/// Each person once, with all of their classes.
pub fn students_of(roster: &Roster) -> Result<Vec<Student>> {
    roster.ensure_distinct_ids()?;
    let (mut students, mut places) = (Vec::<Student>::new(), HashMap::new());
    for member in roster.members() {
        ensure!(
            !member.id.eq_ignore_ascii_case(COACH),
            "the id `{COACH}` is the coach's own; give that student of the roster another"
        );
        let at = *places.entry(member.id.clone()).or_insert(students.len());
        if at == students.len() {
            students.push(Student { id: member.id.into(), name: member.name, classes: Vec::new() });
        }
        students[at].classes.extend(member.class);
    }
    Ok(students)
}
