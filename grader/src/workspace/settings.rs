//! Reads judge.toml, the settings of a whole workspace.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;
use toml::Spanned;

use super::{AssignmentKeys, CourseKeys};
use crate::config::{ConfigFile, OneOrMany, Parsed, Time};
use crate::files::{self, familiar};
use crate::language::{Language, Languages};
use crate::problem::ChosenLimits;
use crate::results::Feedback;
use crate::units::Size;

pub const FILE: &str = "judge.toml";

#[derive(Clone, Debug)]
pub struct WorkspaceSettings {
    /// For problems that set none of their own.
    pub limits: ChosenLimits,
    pub jobs: Option<usize>,
    /// Folders of headers for the jury's programs.
    pub include: Vec<PathBuf>,
    pub cache_size: Size,
    pub feedback: Feedback,
    pub course: Arc<CourseKeys>,
}

impl Default for WorkspaceSettings {
    fn default() -> Self {
        Self {
            limits: ChosenLimits::default(),
            jobs: None,
            include: Vec::new(),
            cache_size: Size::mib(2048),
            feedback: Feedback::default(),
            course: Arc::default(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JudgeToml {
    time_limit: Option<Parsed<Time>>,
    memory_limit: Option<Parsed<Size>>,
    output_limit: Option<Parsed<Size>>,
    jobs: Option<NonZeroUsize>,
    include: Option<Spanned<OneOrMany<PathBuf>>>,
    cache_size: Option<Parsed<Size>>,
    #[serde(default)]
    feedback: Feedback,
    roster: Option<Spanned<PathBuf>>,
    adjustments: Option<Spanned<PathBuf>>,
    time_zone: Option<Spanned<String>>,
    #[serde(default)]
    assignment: BTreeMap<Spanned<String>, AssignmentKeys>,
    /// Read as languages so that a mistake gets its line.
    #[serde(default)]
    languages: BTreeMap<String, Language>,
}

#[derive(Default, Deserialize)]
struct LanguageTables {
    languages: BTreeMap<String, toml::Table>,
}

pub fn read(root: &Path) -> Result<(WorkspaceSettings, Languages)> {
    parse(root, files::read_text(&familiar(&root.join(FILE)))?)
}

pub fn parse(root: &Path, text: String) -> Result<(WorkspaceSettings, Languages)> {
    let path = familiar(&root.join(FILE));
    let file = ConfigFile::new(text, path.clone());
    let keys: JudgeToml = file.parse()?;
    let tables = if keys.languages.is_empty() { LanguageTables::default() } else { file.parse()? };
    let languages = Languages::new(&tables.languages).with_context(|| format!("in {}", path.display()))?;

    let mut include = Vec::new();
    if let Some(listed) = &keys.include {
        for name in &listed.get_ref().0 {
            let folder = root.join(name).canonicalize().ok().filter(|folder| folder.is_dir());
            let missing = || file.error_at(listed, format!("there is no folder {} beside {FILE}", name.display()));
            include.push(folder.ok_or_else(missing)?);
        }
    }
    let JudgeToml { roster, adjustments, time_zone, assignment: assignments, .. } = keys;
    let settings = WorkspaceSettings {
        limits: ChosenLimits::stated(keys.time_limit, keys.memory_limit, keys.output_limit),
        jobs: keys.jobs.map(usize::from),
        include,
        cache_size: keys.cache_size.map_or(WorkspaceSettings::default().cache_size, |size| size.0),
        feedback: keys.feedback,
        course: Arc::new(CourseKeys { file, roster, adjustments, time_zone, assignments }),
    };
    Ok((settings, languages))
}
