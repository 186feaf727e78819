//! What a results folder remembers beyond results.json: the settings and the work, so that it can be judged again.
//!
//! These types are stored as JSON. A change of their shape needs a new [`VERSION`] and a migration.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;
use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::content::{Blob, Digest, Source};
use crate::course::{AppliedAdjustment, ClassAttempts};
use crate::judge::{FileNames, PreparedProblem};
use crate::problem::{Checker, Code};
use crate::results::{GroupRecord, ProblemRecord};
use crate::units::{Size, TimeLimit, decimal};

/// The version of this record and of the list of written files. Version 1 did not state it.
pub const VERSION: u32 = 2;
pub const RECORD: &str = ".grader/submissions.json";
const SOURCES: &str = ".grader/sources";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FolderRecord {
    pub(super) version: u32,
    /// Where the results folder was, so that the paths below can follow when it moves together with them.
    pub(super) folder: PathBuf,
    /// The folder or zip that was graded first. To grade it again is a regrade.
    pub class: PathBuf,
    pub settings: GradingSettings,
    pub problems: Vec<ProblemRules>,
    /// Nothing suggests that one of the problems belongs to another homework.
    pub problems_are_certain: bool,
    /// Some results have a diagnosis or a counterexample, which a regrade must keep.
    pub has_diagnoses: bool,
    /// For one student and problem, a later batch has the later attempts.
    pub batches: Vec<Batch>,
    #[serde(default)]
    pub assignment: Option<AssignmentState>,
    #[serde(default)]
    pub applied: Vec<AppliedAdjustment>,
}

/// What the term's table needs of an assignment that has been graded.
#[derive(Clone, Serialize, Deserialize)]
pub struct AssignmentState {
    pub id: String,
    /// The assignment's, when it was judged.
    pub judging_key: Digest,
    /// Stands for the grades that the reports show.
    pub grades_key: Digest,
    pub class: ClassAttempts,
}

/// The options that affect a grade, as they were given, but with absolute paths.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct GradingSettings {
    /// Ids and paths. With none, the problems are those that were submitted.
    pub problems: Vec<String>,
    pub roster: Option<RosterFile>,
    /// The file of `--adjustments`, which is read anew by each run.
    #[serde(default)]
    pub adjustments: Option<PathBuf>,
    pub layout: LayoutOptions,
    pub time_limit: Option<TimeLimit>,
    pub memory_limit: Option<Size>,
    pub files: Option<FileNames>,
    pub fresh: Option<u32>,
    pub seed: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RosterFile {
    pub path: PathBuf,
    pub contents: Blob,
}

/// How a folder or zip is read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LayoutOptions {
    pub pattern: Option<String>,
    pub encoding: Option<String>,
}

/// What a problem's scores depend on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ProblemRules {
    pub id: String,
    /// Stands for the tests and their points. Absent if version 1 mixed results of different tests or limits.
    pub tests: Option<Digest>,
    /// Stands for what programs are given, where outputs go and how they are checked. Version 1 did not record it.
    pub checking: Option<Digest>,
    pub time_limit_us: u64,
    pub memory_limit_kib: u64,
    pub output_limit_kib: u64,
}

/// The work that one folder or zip held when it was read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Batch {
    pub path: PathBuf,
    pub layout: LayoutOptions,
    /// As an assignment's `submissions` name it. It goes when it is taken off that list.
    #[serde(default)]
    pub listed_as: Option<PathBuf>,
    /// It holds the site's submissions, and `path` is the site's data folder.
    #[serde(default)]
    pub is_site: bool,
    /// By id, absentees included.
    pub students: BTreeMap<String, KeptStudent>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct KeptStudent {
    pub name: Option<String>,
    /// The id that the batch's own names give, where the roster's has replaced it.
    #[serde(default)]
    pub download_id: Option<String>,
    /// From Moodle's worksheet.
    #[serde(default)]
    pub email: Option<String>,
    /// The latest attempt at each problem.
    pub submissions: BTreeMap<String, KeptSubmission>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct KeptSubmission {
    /// Relative to its batch's path.
    pub file: String,
    pub files: BTreeMap<String, Blob>,
    pub entry: Option<String>,
    pub language: Option<String>,
    /// The [`Self::hash`] of the files as they were submitted, where `files` is no exact copy of them.
    pub original: Option<Digest>,
    /// Why it cannot be judged.
    pub fault: Option<String>,
    pub late: bool,
    #[serde(default)]
    pub time: Option<DateTime>,
    /// When the site received it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Timestamp>,
    /// The files changed while the worksheet kept its time, so the worksheet may have been out of date.
    #[serde(default)]
    pub is_time_unsure: bool,
    /// The earlier attempts in its batch, the oldest first.
    #[serde(default)]
    pub earlier: Vec<Self>,
}

impl FolderRecord {
    pub fn new(settings: GradingSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// The latest submission of each student and problem.
    pub fn latest(&self) -> BTreeMap<(&str, &str), (&Batch, &KeptSubmission)> {
        let mut latest = BTreeMap::new();
        for batch in &self.batches {
            latest.extend(batch.submissions().map(|(whose, submission)| (whose, (batch, submission))));
        }
        latest
    }

    pub fn problem(&self, id: &str) -> Option<&ProblemRules> {
        self.problems.iter().find(|problem| problem.id == id)
    }

    /// Every file that the folder must keep a copy of, by the copy's name.
    pub(super) fn kept_files(&self) -> BTreeMap<String, Blob> {
        let submissions = self.batches.iter().flat_map(Batch::submissions);
        let sources = submissions.flat_map(|(_, submission)| submission.attempts()).flat_map(|it| it.files.values());
        let roster = self.settings.roster.iter().map(|roster| &roster.contents);
        sources.chain(roster).map(|blob| (kept_name(blob), blob.clone())).collect()
    }

    /// Where the folder has moved, each path that has moved with it is taken from the new place.
    pub(super) fn follow_move(&mut self, folder: &Path) {
        if self.folder == folder {
            return;
        }
        let follow = |path: &mut PathBuf| {
            let mut parents = self.folder.ancestors().zip(folder.ancestors());
            let moved = parents.find_map(|(old, new)| Some(new.join(path.strip_prefix(old).ok()?)));
            if let Some(moved) = moved.filter(|moved| moved.exists()) {
                *path = moved.components().collect();
            }
        };
        follow(&mut self.class);
        self.batches.iter_mut().for_each(|batch| follow(&mut batch.path));
        self.settings.roster.iter_mut().for_each(|roster| follow(&mut roster.path));
        self.settings.adjustments.iter_mut().for_each(follow);
        for name in self.settings.problems.iter_mut().filter(|name| Path::new(name).is_absolute()) {
            let mut path = PathBuf::from(&name);
            follow(&mut path);
            *name = path.to_string_lossy().into_owned();
        }
    }
}

impl ProblemRules {
    pub fn of(prepared: &PreparedProblem) -> Self {
        // A checker's label is left out, since it depends on the folder that the grader runs in.
        let code = |Checker { program, .. }: &Checker| match &program.code {
            Code::Source(source) => Digest::of(&(&source.files, &program.args)),
            Code::Cargo { package, .. } => Digest::of(package),
        };
        let rules = &prepared.task.rules;
        let checkers: Vec<_> = rules.jury().map(code).collect();
        let test_files: Vec<_> =
            prepared.task.cases.iter().map(|case| &case.setup.files).filter(|it| !it.is_empty()).collect();
        let given = (&rules.input_file, &rules.output_file, rules.prompts, &rules.support, test_files);
        Self::new(&prepared.record, Some(Digest::of(&(rules.comparison, checkers, given))))
    }

    pub fn new(problem: &ProblemRecord, checking: Option<Digest>) -> Self {
        // The order of tests and groups changes no score.
        let tests: BTreeSet<_> =
            problem.tests.iter().map(|test| (&test.name, test.input_hash, test.answer_hash)).collect();
        let group = |group: &GroupRecord| {
            let tests: BTreeSet<_> = group.tests.iter().filter_map(|at| Some(&problem.tests.get(*at)?.name)).collect();
            Digest::of(&(decimal(group.points, 6), &group.scoring, &group.requires, tests))
        };
        let groups: BTreeSet<_> = problem.groups.iter().map(group).collect();
        Self {
            id: problem.id.clone(),
            tests: Some(Digest::of(&(tests, groups))),
            checking,
            time_limit_us: (problem.time_limit_ms * 1e3).round() as u64,
            memory_limit_kib: problem.memory_limit_kib,
            output_limit_kib: problem.output_limit_kib,
        }
    }

    /// Stands for all of it.
    pub fn key(&self) -> i64 {
        Digest::of(self).short() as i64
    }

    /// Whether `now` has these tests, and checks outputs in the same way.
    pub fn has_same_tests(&self, now: &Self) -> bool {
        self.id == now.id && self.tests == now.tests && self.checking.is_none_or(|old| Some(old) == now.checking)
    }

    pub fn has_same_limits(&self, now: &Self) -> bool {
        (self.time_limit_us, self.memory_limit_kib, self.output_limit_kib)
            == (now.time_limit_us, now.memory_limit_kib, now.output_limit_kib)
    }
}

impl Batch {
    /// Each with its student and its problem.
    pub fn submissions(&self) -> impl Iterator<Item = ((&str, &str), &KeptSubmission)> {
        self.students.iter().flat_map(|(id, student)| {
            student.submissions.iter().map(move |(problem, submission)| ((id.as_str(), problem.as_str()), submission))
        })
    }

    pub fn get(&self, (student, problem): (&str, &str)) -> Option<&KeptSubmission> {
        self.students.get(student)?.submissions.get(problem)
    }

    /// A record holds only the hashes of files. This makes them readable, from the copies in a results folder.
    pub(super) fn open_files(&mut self, folder: &Path) {
        for submission in self.students.values_mut().flat_map(|student| student.submissions.values_mut()) {
            submission.open_files(folder, &self.path);
        }
    }
}

impl LayoutOptions {
    pub fn text_encoding(&self) -> Option<&'static Encoding> {
        Encoding::for_label(self.encoding.as_ref()?.as_bytes())
    }
}

impl KeptStudent {
    /// The id that the batch's own names give the student who is kept under `id`.
    pub fn own_id<'a>(&'a self, id: &'a str) -> &'a str {
        self.download_id.as_deref().unwrap_or(id)
    }
}

impl KeptSubmission {
    /// The earlier attempts, and then this one.
    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Self> {
        self.earlier.iter().chain([self])
    }

    pub(super) fn open_files(&mut self, folder: &Path, batch: &Path) {
        for blob in self.files.values_mut().filter(|blob| blob.reader().is_err()) {
            match Blob::from_file(&folder.join(kept_name(blob))) {
                Ok(copy) if copy == *blob => *blob = copy,
                _ => self.fault = Some(lost(batch)),
            }
        }
        if self.fault.is_some() {
            self.original = self.hash();
            self.files.retain(|_, blob| blob.reader().is_ok());
        }
        self.earlier.iter_mut().for_each(|earlier| earlier.open_files(folder, batch));
    }

    pub fn source(&self) -> Source {
        let (files, entry, language) = (self.files.clone(), self.entry.clone(), self.language.clone());
        Source { files, entry, language, ..Source::default() }
    }

    /// Stands for the files' contents, but not their names, which differ between two downloads.
    /// Work that could not be read has none.
    pub fn hash(&self) -> Option<Digest> {
        self.original.or_else(|| (!self.files.is_empty()).then(|| Digest::of(&Vec::from_iter(self.files.values()))))
    }

    pub fn has_same_files(&self, other: &Self) -> bool {
        self.hash() == other.hash()
    }
}

/// Where a results folder keeps its copy of a file.
pub(super) fn kept_name(blob: &Blob) -> String {
    format!("{SOURCES}/{}", blob.digest())
}

pub(super) fn lost(batch: &Path) -> String {
    let name = batch.file_name().unwrap_or_default().display();
    format!("the results folder has no exact copy of this work from {name}; grade it again with --add")
}

/// The version and the JSON of a file, if it is there. That of a later release is an error.
pub(super) fn read_versioned(path: &Path) -> Result<Option<(u32, Vec<u8>)>> {
    #[derive(Deserialize)]
    struct Header {
        version: Option<u32>,
    }
    if !path.exists() {
        return Ok(None);
    }
    let json = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let version = serde_json::from_slice::<Header>(&json).with_context(|| damaged(path))?.version.unwrap_or(1);
    ensure!(
        version <= VERSION,
        "{} is of version {version}, from a later release; this one reads up to version {VERSION}. \
         Upgrade the grader, or name another folder with --out",
        path.display()
    );
    Ok(Some((version, json)))
}

pub(super) fn damaged(path: &Path) -> String {
    format!("{} is damaged; restore it, or name another folder with --out", path.display())
}
