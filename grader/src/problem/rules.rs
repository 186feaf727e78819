//! How a submission is run and how its output is judged: plain data that travels with a job.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::compare::Comparison;
use crate::content::{Blob, Source};
use crate::units::Size;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rules {
    pub limits: Limits,
    pub kind: Kind,
    /// The input is offered as this file as well as on stdin.
    pub input_file: Option<String>,
    /// The output is this file if the program makes it, else stdout.
    pub output_file: Option<String>,
    /// Programs may spell those names in another letter case, as on Windows.
    pub any_case: bool,
    /// Tests, answers and outputs are used as they are, not cleaned as text.
    pub binary: bool,
    /// Used where there is neither a checker nor an interactor.
    pub comparison: Comparison,
    /// All must accept. After a testlib interactor they judge the file that it wrote.
    pub checkers: Vec<Checker>,
    /// A Kattis checker or interactor may ask for the program to be run again, up to this many times in all.
    pub passes: Option<u32>,
    /// In Python, `input` prints no prompt, and a pause for Enter past the end of the input is harmless.
    pub prompts: bool,
    /// They are copied into the working folder on every test.
    pub support: BTreeMap<String, Blob>,
}

impl Rules {
    /// The names under which the input is offered. Only the usual spellings can stand for any letter case.
    pub fn input_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::from_iter(self.input_file.clone());
        if self.any_case
            && let Some((stem, extension)) = self.input_file.as_ref().and_then(|name| name.rsplit_once('.'))
        {
            let (upper, lower, small) =
                (stem.to_ascii_uppercase(), stem.to_ascii_lowercase(), extension.to_ascii_lowercase());
            let capitalised: String = upper.chars().take(1).chain(lower.chars().skip(1)).collect();
            names.extend([&upper, &lower, &capitalised].map(|stem| format!("{stem}.{small}")));
            names.extend([&upper, &lower, &capitalised].map(|stem| format!("{stem}.{}", small.to_ascii_uppercase())));
        }
        names
    }

    /// What the working folder holds on a test. The test's own files replace support files of the same names.
    pub fn files_for(&self, setup: &Setup) -> BTreeMap<String, Blob> {
        self.support.iter().chain(&setup.files).map(|(name, blob)| (name.clone(), blob.clone())).collect()
    }

    /// The checkers, then the interactor.
    pub fn jury(&self) -> impl Iterator<Item = &Checker> {
        let interactor = if let Kind::Interactive(interactor) = &self.kind { Some(&**interactor) } else { None };
        self.checkers.iter().chain(interactor)
    }

    /// The label and the source of each of those, once any Cargo package among them has been built.
    pub fn jury_sources(&self) -> impl Iterator<Item = (&str, &Source)> {
        self.jury().filter_map(|Checker { program, .. }| match &program.code {
            Code::Source(source) => Some((program.label.as_str(), source)),
            Code::Cargo { .. } => None,
        })
    }

    pub fn jury_mut(&mut self) -> impl Iterator<Item = &mut Checker> {
        self.checkers.iter_mut().chain(self.kind.interactor_mut())
    }

    /// The support files, and the sources of the checkers and the interactor.
    pub fn blobs_mut(&mut self) -> Vec<&mut Blob> {
        let mut blobs = Vec::from_iter(self.support.values_mut());
        for checker in self.checkers.iter_mut().chain(self.kind.interactor_mut()) {
            if let Code::Source(source) = &mut checker.program.code {
                blobs.extend(source.files.values_mut());
            }
        }
        blobs
    }

    /// Whether the comparison decides, and no program of the jury.
    pub fn compares(&self) -> bool {
        self.jury().next().is_none() && !matches!(self.kind, Kind::UnitTests { .. })
    }

    /// Whether a program's output depends on what the jury says to it, so that no stored text can stand for it.
    pub fn is_dialogue(&self) -> bool {
        matches!(self.kind, Kind::Interactive(_)) || self.passes.is_some_and(|passes| passes > 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// User plus system time.
    pub time: Duration,
    /// Peak resident memory.
    pub memory: Size,
    pub output: Size,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(1), memory: Size::mib(256), output: Size::mib(64) }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Batch,
    Interactive(Box<Checker>),
    /// The submission is a set of outputs, each named as its test's [`Setup::output_name`].
    OutputOnly,
    /// The submission is imported as this Python module. A test's input is doctest's examples, and its answer is what
    /// the last of them must give.
    Calls {
        module: String,
    },
    /// The same, but a test's last argument names a method in `file`, which is among the test's files.
    UnitTests {
        module: String,
        file: String,
    },
}

impl Kind {
    /// Whether tests call the submission's functions.
    pub fn is_exercise(&self) -> bool {
        matches!(self, Self::Calls { .. } | Self::UnitTests { .. })
    }

    fn interactor_mut(&mut self) -> Option<&mut Checker> {
        if let Self::Interactive(interactor) = self { Some(interactor) } else { None }
    }
}

/// A checker or an interactor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checker {
    pub program: Program,
    pub protocol: Protocol,
    /// How to read testlib's `points X`.
    pub points: PointsScale,
    /// Its own limits, where the format sets them.
    pub limits: Option<Limits>,
    /// DOMjudge counts the `score.txt` of a rejected output, which Kattis ignores. No [`Award`](super::Award) can say
    /// that, so such a score is JE.
    pub may_score_rejections: bool,
}

impl Checker {
    pub fn new(program: Program, protocol: Protocol, points: PointsScale) -> Self {
        Self { program, protocol, points, limits: None, may_score_rejections: false }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    Testlib,
    Kattis,
    Cms,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PointsScale {
    /// The test's points themselves.
    #[default]
    Absolute,
    /// From 0 to 1 of what the test is worth.
    Fraction,
    /// From 0 to 100 of what the test is worth.
    Percent,
}

/// One of the jury's programs, with its arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// What to call it in messages: its path as the user knows it, or its package.
    pub label: String,
    pub code: Code,
    pub args: Vec<String>,
    /// They are copied into the working folder of a generator or a validator, neither of which travels with a job.
    #[serde(skip)]
    pub files: BTreeMap<String, Blob>,
}

impl Program {
    pub fn new(label: String, code: Code) -> Self {
        Self { label, code, args: Vec::new(), files: BTreeMap::new() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Code {
    Source(Source),
    /// Built outside the sandbox, so it can never arrive in a message: it is turned into an executable first.
    #[serde(skip)]
    Cargo {
        workspace: PathBuf,
        package: String,
    },
}

/// What one test adds to the rules.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setup {
    /// The submission gets them, and so do validators, after all of their own.
    pub args: Vec<String>,
    /// Checkers and a Kattis interactor get them, after their own.
    pub checker_args: Vec<String>,
    /// It replaces the problem's.
    pub comparison: Option<Comparison>,
    /// They are copied into the working folder of the submission, and of validators.
    pub files: BTreeMap<String, Blob>,
    /// In an output-only task, the name of the submitted file.
    pub output_name: Option<String>,
    /// A doctest's call after all the examples above it. A program that keeps state may pass only so.
    pub with_earlier_calls: Option<Blob>,
}

/// The jury's files that are built together with a submission.
#[derive(Clone, Debug, Default)]
pub struct Harness {
    /// They replace the submission's files of the same names.
    pub files: BTreeMap<String, Blob>,
    /// The file among them that starts the program.
    pub entry: Option<String>,
    /// The name, less its extension, that they expect the submission's file to have.
    pub submission_stem: Option<String>,
}
