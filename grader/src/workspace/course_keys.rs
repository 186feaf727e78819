//! The keys of judge.toml that describe a course, as they were typed. The `course` module gives them their meaning.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use toml::{Spanned, Value};

use crate::config::{ConfigFile, OneOrMany, Parsed};
use crate::units::{Size, TimeLimit};

#[derive(Debug, Default)]
pub struct CourseKeys {
    /// For showing a mistake in its place.
    pub file: ConfigFile,
    pub roster: Option<Spanned<PathBuf>>,
    pub adjustments: Option<Spanned<PathBuf>>,
    pub time_zone: Option<Spanned<String>>,
    pub assignments: BTreeMap<Spanned<String>, AssignmentKeys>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AssignmentKeys {
    pub title: Option<String>,
    pub problems: Spanned<OneOrMany<Parsed<String>>>,
    pub submissions: Option<Spanned<OneOrMany<PathBuf>>>,
    pub class: Option<Spanned<Parsed<String>>>,
    pub start: Option<Spanned<Value>>,
    pub due: Option<Spanned<Value>>,
    pub end: Option<Spanned<Value>>,
    pub late_penalty: Option<Spanned<Parsed<String>>>,
    #[serde(default)]
    pub extensions: BTreeMap<Spanned<String>, Spanned<Value>>,
    pub counts: Option<Spanned<String>>,
    pub scoring: Option<Spanned<String>>,
    pub freeze: Option<Spanned<Parsed<String>>>,
    pub penalty: Option<Spanned<Parsed<String>>>,
    pub time_limit: Option<Parsed<TimeLimit>>,
    pub memory_limit: Option<Parsed<Size>>,
    pub explain: Option<bool>,
    pub weight: Option<Spanned<f64>>,
    pub pattern: Option<Spanned<String>>,
    pub encoding: Option<Spanned<String>>,
    pub gradebook: Option<Spanned<PathBuf>>,
    pub gradebook_column: Option<Parsed<String>>,
}
