//! A problem with its tests, its programs and the jury's solutions.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use super::{Group, Harness, Program, Rules, Setup};
use crate::config::{Parsed, Time};
use crate::content::{Blob, Source};
use crate::results::Verdict;
use crate::units::Size;

/// In the grader's own format, the folder and the group of the tests that students may see.
pub const SAMPLE: &str = "sample";

#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub id: String,
    pub title: String,
    pub topics: Vec<String>,
    pub difficulty: Option<String>,
    /// Students see it on the site without an assignment.
    pub is_public: bool,
    /// The format's name, for people to read.
    pub format: &'static str,
    /// The file or folder that defines it, as the user knows it.
    pub origin: PathBuf,
    /// Every folder or zip that holds its secrets.
    pub folders: Vec<PathBuf>,
    /// Where new tests may be written. Foreign packages have none.
    pub testdata: Option<PathBuf>,
    pub statement: Option<PathBuf>,
    pub analysis: Option<PathBuf>,

    pub rules: Rules,
    pub defaults: Defaults,
    /// It is set where the format has the time limit follow from the jury's solutions.
    pub derived_time: Option<TimeRule>,
    /// Why a solution that the time limit follows from cannot be timed here. The limit may then be too short.
    pub untimed: Option<String>,
    /// The macros that the format's own judge defines.
    pub macros: Vec<String>,
    /// A file named `*.C` is C++ in this format, where otherwise letter case means nothing.
    pub capital_c_is_cpp: bool,
    /// The decimals that a submission's score is rounded to, where the format rounds it.
    pub score_decimals: Option<u8>,
    /// By the name of their language. [`Problem::harness`] looks one up.
    pub harnesses: BTreeMap<String, Harness>,
    /// For the languages that have no harness of their own.
    pub default_harness: Option<Harness>,
    /// They are in judging order.
    pub tests: Vec<Test>,
    /// The file that an exercise's tests are written in.
    pub test_file: Option<TestFile>,
    /// Every test is in at least one. A group comes after those that it requires.
    pub groups: Vec<Group>,
    /// Its problem.toml names the groups, and each is a folder that takes new tests.
    pub declares_groups: bool,
    /// The names of the tests that its problem.toml excludes.
    pub excluded: Vec<String>,

    pub reference: Option<Program>,
    pub generator: Option<Program>,
    pub validators: Vec<Validator>,
    pub visualizer: Option<Program>,
    pub solutions: Vec<Solution>,

    /// Files among the tests that belong to no test.
    pub strays: Vec<PathBuf>,
    /// Tests and programs that the format says to ignore, because of their names.
    pub ignored: Vec<PathBuf>,
    pub notes: Vec<Note>,
}

impl Problem {
    /// The jury's files that a submission in this language is built with.
    pub fn harness(&self, language: &str) -> Option<&Harness> {
        let python = self.harnesses.get("python").filter(|_| language == "pypy");
        self.harnesses.get(language).or(python).or(self.default_harness.as_ref())
    }

    /// Sets the limits that are stated, and leaves the others as they are.
    pub(super) fn set_limits(&mut self, chosen: ChosenLimits) {
        let (limits, defaults) = (&mut self.rules.limits, &mut self.defaults);
        if let Some(time) = chosen.time {
            (limits.time, defaults.time) = (time, false);
            (self.derived_time, self.untimed) = (None, None);
        }
        if let Some(memory) = chosen.memory {
            (limits.memory, defaults.memory) = (memory, false);
        }
        if let Some(output) = chosen.output {
            (limits.output, defaults.output) = (output, false);
        }
    }
}

/// What a loader has to tell the problem's author. `check` shows it.
#[derive(Clone, Debug)]
pub enum Note {
    /// Why a validator or a solution is left out. That changes no verdict, but leaves the problem unverified.
    NotRun(String),
    Warning(String),
}

/// Each is true if nobody chose that setting, so that reports can mark it as a default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Defaults {
    pub time: bool,
    pub memory: bool,
    pub output: bool,
    pub io: bool,
    pub comparison: bool,
}

/// The limits that a file sets.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChosenLimits {
    pub time: Option<Duration>,
    pub memory: Option<Size>,
    pub output: Option<Size>,
}

impl ChosenLimits {
    pub fn stated(time: Option<Parsed<Time>>, memory: Option<Parsed<Size>>, output: Option<Parsed<Size>>) -> Self {
        Self { time: time.map(|time| time.0.0), memory: memory.map(|size| size.0), output: output.map(|size| size.0) }
    }
}

/// The limit is the slowest run of the solutions that [set it](Solution::sets_time_limit), times `factor`,
/// rounded up to a multiple of `step`.
#[derive(Clone, Copy, Debug)]
pub struct TimeRule {
    pub factor: f64,
    pub step: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Test {
    pub name: String,
    /// The stored input. A test has this or a recipe, and with both the stored file wins.
    pub input: Option<PathBuf>,
    pub recipe: Option<Recipe>,
    /// Where it is absent, the reference writes it.
    pub answer: Option<PathBuf>,
    /// A test of an exercise has this instead of files or a recipe.
    pub inline: Option<Box<InlineTest>>,
    /// Students may see it.
    pub sample: bool,
    pub setup: Setup,
    /// What `{group}` stands for among a validator's arguments.
    pub group: String,
    pub validator_args: ValidatorArgs,
}

/// A doctest or a unittest file.
#[derive(Clone, Debug)]
pub struct TestFile {
    /// As the user knows it.
    pub path: PathBuf,
    /// Its Python, line for line. That of a doctest has the prompts, and none of the expected values.
    pub code: Blob,
    /// Each of its unit tests as `Class.method`, excluded ones too.
    pub methods: Vec<String>,
}

/// A test that is written in the problem's [`TestFile`].
#[derive(Clone, Debug)]
pub struct InlineTest {
    pub line: usize,
    pub input: Blob,
    pub answer: Blob,
}

/// The arguments that a test gives to validators, after their own.
#[derive(Clone, Debug, Default)]
pub enum ValidatorArgs {
    #[default]
    None,
    ForAll(Vec<String>),
    ByLabel(BTreeMap<String, Vec<String>>),
}

impl ValidatorArgs {
    /// The arguments for the validator that has this label.
    pub fn get(&self, label: &str) -> &[String] {
        match self {
            Self::None => &[],
            Self::ForAll(args) => args,
            Self::ByLabel(by_label) => by_label.get(label).map_or(&[], Vec::as_slice),
        }
    }
}

/// A run of a generator, with all of its arguments, seed included.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub generator: Program,
    /// The generator writes the input to this file instead of stdout.
    pub file: Option<String>,
}

/// It gets the input on stdin, and as a file in place of `{input}` among its arguments.
#[derive(Clone, Debug)]
pub struct Validator {
    pub program: Program,
    /// The exit status that means valid.
    pub valid_status: i32,
}

/// One of the jury's solutions, with what it must get.
#[derive(Clone, Debug)]
pub struct Solution {
    /// Its path as the user knows it.
    pub file: PathBuf,
    pub source: Source,
    pub expectations: Vec<Expectation>,
    /// A derived time limit must leave room for its run on every test.
    pub sets_time_limit: bool,
    /// Where it does not set the limit on every test, the tests on which it does.
    pub timed_tests: Vec<usize>,
}

impl Solution {
    pub fn new(file: PathBuf, source: Source, expectations: Vec<Expectation>) -> Self {
        Self { file, source, expectations, sets_time_limit: false, timed_tests: Vec::new() }
    }

    /// Whether a derived time limit depends on any of its runs.
    pub fn is_timed(&self) -> bool {
        self.sets_time_limit || !self.timed_tests.is_empty()
    }

    /// Whether its author allows it this verdict on some test.
    pub fn may_get(&self, verdict: Verdict) -> bool {
        let allows = |expectation: &Expectation| match expectation {
            Expectation::Verdict(verdicts) | Expectation::Permitted { verdicts, .. } => verdicts.contains(&verdict),
            _ => false,
        };
        verdict == Verdict::Accepted || self.expectations.iter().any(allows)
    }
}

#[derive(Clone, Debug)]
pub enum Expectation {
    /// The submission's verdict is one of these.
    Verdict(Vec<Verdict>),
    Score(RangeInclusive<f64>),
    /// The score in the group of this name.
    GroupScore(String, RangeInclusive<f64>),
    /// The score is below the maximum.
    NotFullScore,
    /// Each of these tests gets one of these verdicts.
    Permitted {
        tests: Vec<usize>,
        verdicts: Vec<Verdict>,
    },
    /// At least one of these tests gets one of these verdicts.
    Required {
        tests: Vec<usize>,
        verdicts: Vec<Verdict>,
    },
    /// The jury's message on at least one of these tests holds this text.
    Message {
        tests: Vec<usize>,
        text: String,
    },
}

impl Program {
    /// This generator with a seed and a size: where `{seed}` and `{size}` stand among its arguments, or else after them.
    pub fn seeded(&self, extra_args: &[String], seed: u64, size: u32) -> Self {
        let mut args = [&self.args, extra_args].concat();
        if !args.iter().any(|arg| arg.contains("{seed}") || arg.contains("{size}")) {
            args.extend(["{seed}".into(), "{size}".into()]);
        }
        let fill = |arg: &String| arg.replace("{seed}", &seed.to_string()).replace("{size}", &size.to_string());
        Self { args: args.iter().map(fill).collect(), ..self.clone() }
    }
}

/// Makes a source C++ if it has `*.C` files and names no language.
pub fn read_capital_c_as_cpp(source: &mut Source) {
    if source.language.is_some() || !source.files.keys().any(|name| name.ends_with(".C")) {
        return;
    }
    source.language = Some("cpp".to_owned());
    // The entry is built whatever its name, but the other files only if they have one of the language's extensions.
    let rename = |(name, blob): (String, Blob)| match name.strip_suffix(".C") {
        Some(stem) if source.entry.as_ref() != Some(&name) => (format!("{stem}.cpp"), blob),
        _ => (name, blob),
    };
    source.files = std::mem::take(&mut source.files).into_iter().map(rename).collect();
}

/// A seed that depends on these words alone, on every machine and in every release.
///
/// It is below 2³¹, so that a generator may read it into any integer type.
pub fn seed_from(words: &[&str]) -> u64 {
    let [a, b, c, d, ..] = *blake3::hash(words.join("\0").as_bytes()).as_bytes();
    u64::from(u32::from_le_bytes([a, b, c, d]) >> 1)
}
