//! problem.toml as it is written. docs/configuration.md says what each key means.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::str::FromStr;

use serde::Deserialize;
use toml::Spanned;

use crate::compare::Mode;
use crate::config::{Arguments, OneOrMany, OrText, Parsed, Time};
use crate::problem::{ChosenLimits, PointsScale, Protocol, Scoring};
use crate::results::Verdict;
use crate::units::Size;

pub type ProgramKey = Spanned<OrText<ProgramKeys>>;
pub type Names = Spanned<OneOrMany<Parsed<String>>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProblemToml {
    pub title: Option<String>,
    pub topics: OneOrMany<String>,
    pub difficulty: Option<Parsed<String>>,
    pub public: bool,

    pub time_limit: Option<Parsed<Time>>,
    pub memory_limit: Option<Parsed<Size>>,
    pub output_limit: Option<Parsed<Size>>,
    pub files: Option<FileKeys>,
    pub binary: bool,
    pub prompts: bool,
    pub support: Option<Spanned<OneOrMany<String>>>,
    pub compare: Option<CompareKeys>,

    pub reference: Option<ProgramKey>,
    pub validator: Option<ProgramKey>,
    pub generator: Option<ProgramKey>,
    pub visualizer: Option<ProgramKey>,
    pub checker: Option<ProgramKey>,
    pub interactor: Option<ProgramKey>,
    pub passes: Option<Spanned<u32>>,
    pub output_only: Option<Spanned<bool>>,
    pub calls: Option<Spanned<String>>,
    pub unit_tests: Option<Spanned<String>>,
    pub harness: BTreeMap<Spanned<String>, HarnessKeys>,

    pub exclude: Option<Names>,
    pub group: Vec<GroupKeys>,
    pub generate: Vec<Spanned<RecipeKeys>>,
    pub solutions: BTreeMap<Spanned<String>, Spanned<OrText<SolutionKeys>>>,
}

impl ProblemToml {
    pub fn limits(&self) -> ChosenLimits {
        ChosenLimits::stated(self.time_limit, self.memory_limit, self.output_limit)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `input` and `output`")]
pub struct FileKeys {
    pub input: Option<Spanned<String>>,
    pub output: Option<Spanned<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [compare] table")]
pub struct CompareKeys {
    pub mode: Mode,
    pub ignore_case: bool,
    pub tolerance: Option<Spanned<Parsed<f64>>>,
    pub absolute_tolerance: Option<Spanned<Parsed<f64>>>,
    pub relative_tolerance: Option<Spanned<Parsed<f64>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProgramKeys {
    pub path: Option<String>,
    pub cargo: Option<String>,
    pub args: Arguments,
    pub language: Option<Spanned<String>>,
    pub protocol: Option<Protocol>,
    pub points: Option<Spanned<PointsScale>>,
}

impl FromStr for ProgramKeys {
    type Err = Infallible;

    fn from_str(path: &str) -> Result<Self, Infallible> {
        Ok(Self { path: Some(path.to_owned()), ..Self::default() })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table for one language, such as [harness.cpp]")]
pub struct HarnessKeys {
    pub files: Spanned<OneOrMany<String>>,
    pub entry: Option<Spanned<String>>,
    pub submission: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[group]] table")]
pub struct GroupKeys {
    pub name: Spanned<Parsed<String>>,
    pub points: Option<Spanned<f64>>,
    #[serde(default)]
    pub scoring: Scoring,
    pub requires: Option<Names>,
    pub tests: Option<Names>,
}

impl GroupKeys {
    pub fn name(&self) -> &str {
        self.name.get_ref().as_ref()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [[generate]] table")]
pub struct RecipeKeys {
    pub name: Option<Spanned<String>>,
    pub group: Option<Spanned<Parsed<String>>>,
    pub count: Option<Spanned<u32>>,
    pub size: Option<Spanned<u32>>,
    pub args: Arguments,
    pub generator: Option<ProgramKey>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SolutionKeys {
    pub verdict: OneOrMany<Parsed<Verdict>>,
    pub score: Option<Spanned<OneOrMany<f64>>>,
}

impl FromStr for SolutionKeys {
    type Err = String;

    fn from_str(verdict: &str) -> Result<Self, String> {
        Ok(Self { verdict: OneOrMany(vec![Parsed(verdict.parse()?)]), score: None })
    }
}
