//! A problem, with what its page shows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::Catalog;
use crate::cache::Cache;
use crate::content::{Blob, Digest};
use crate::files::{Stamp, files_under};
use crate::judge::{Judge, PreparedProblem, Selection, outline};
use crate::problem::{Kind, Problem};
use crate::report::folder::ProblemRules;
use crate::report::html::markdown;
use crate::results::ProblemRecord;
use crate::units::TimeLimit;
use crate::workspace::Workspace;

/// A problem's files as they were last read, whether or not they could be loaded.
pub(super) struct ProblemEntry {
    /// Its id or its path, as the workspace loads it.
    pub name: String,
    paths: Vec<PathBuf>,
    state: Digest,
    /// The last that could be loaded.
    pub loaded: Option<Arc<SiteProblem>>,
    pub mistake: Option<String>,
}

pub struct SiteProblem {
    name: String,
    pub problem: Problem,
    /// Under its own limits.
    pub outline: ProblemRecord,
    statement: OnceLock<Option<Document>>,
    analysis: OnceLock<Option<Document>>,
    samples: Mutex<Option<Arc<[Sample]>>>,
    /// By the limits that it was prepared under.
    facts: Mutex<HashMap<Digest, Result<Facts, String>>>,
    /// Tests are generated once, and not by every submission that finds them missing.
    preparing: Mutex<()>,
}

/// What is known of a problem only once it has been prepared.
#[derive(Clone, Copy)]
pub struct Facts {
    pub rules_key: i64,
    pub time_limit: Duration,
}

pub enum Document {
    Html(String),
    /// In another format than Markdown.
    File(PathBuf),
}

pub struct Sample {
    pub name: String,
    pub input: Blob,
    /// An output-only task gives out all of its inputs, but only the samples' answers.
    pub answer: Option<Blob>,
}

impl ProblemEntry {
    pub fn load(name: String, paths: Vec<PathBuf>, workspace: &Workspace, cache: &Cache, old: Option<&Self>) -> Self {
        let state = state_of(&paths);
        let (loaded, mistake) = match workspace.load(&name, cache) {
            Ok(problem) => (Some(Arc::new(SiteProblem::new(name.clone(), problem, workspace))), None),
            Err(error) => (old.and_then(|old| old.loaded.clone()), Some(format!("{error:#}"))),
        };
        Self { name, paths, state, loaded, mistake }
    }

    pub fn has_changed(&self) -> bool {
        state_of(&self.paths) != self.state
    }
}

fn state_of(paths: &[PathBuf]) -> Digest {
    let files = paths.iter().flat_map(|path| files_under(path));
    Digest::of(&Vec::from_iter(files.map(|file| (Stamp::of(&file), file.into_os_string()))))
}

impl SiteProblem {
    fn new(name: String, problem: Problem, workspace: &Workspace) -> Self {
        let outline = outline(&problem, &Selection::default(), &workspace.languages);
        let (statement, analysis, samples, facts, preparing) = Default::default();
        Self { name, problem, outline, statement, analysis, samples, facts, preparing }
    }

    pub fn id(&self) -> &str {
        &self.problem.id
    }

    pub fn title(&self) -> &str {
        self.outline.title_or_id()
    }

    pub fn is_output_only(&self) -> bool {
        matches!(self.problem.rules.kind, Kind::OutputOnly)
    }

    pub fn statement(&self) -> Option<&Document> {
        self.statement.get_or_init(|| self.problem.statement.as_deref().map(Document::read)).as_ref()
    }

    pub fn analysis(&self) -> Option<&Document> {
        self.analysis.get_or_init(|| self.problem.analysis.as_deref().map(Document::read)).as_ref()
    }

    /// The problem is read anew, so that a verdict never comes from files that have been corrected since.
    pub fn prepare(&self, catalog: &Catalog, judge: &Judge, selection: &Selection) -> Result<PreparedProblem> {
        let problem = || catalog.workspace.load(&self.name, judge.cache()).unwrap_or_else(|_| self.problem.clone());
        if selection.samples_only {
            return judge.prepare(problem(), selection);
        }
        let _only_preparer = self.preparing.lock();
        let prepared = judge.prepare(problem(), selection);
        let facts =
            prepared.as_ref().map(|it| Facts { rules_key: rules_key(it), time_limit: it.task.rules.limits.time });
        self.facts.lock().insert(limits_key(selection), facts.map_err(|error| format!("{error:#}")));
        prepared
    }

    /// From when it was last prepared under these limits, or why that failed.
    pub fn facts(&self, selection: &Selection) -> Option<Result<Facts, String>> {
        self.facts.lock().get(&limits_key(selection)).cloned()
    }

    /// The same limits, with the time as a number where it has been worked out already.
    pub fn settled(&self, selection: Selection) -> Selection {
        match self.facts(&selection) {
            Some(Ok(facts)) if self.problem.derived_time.is_some() => {
                Selection { time_limit: Some(TimeLimit::Fixed(facts.time_limit)), ..selection }
            }
            _ => selection,
        }
    }

    pub fn has_samples(&self) -> bool {
        !self.is_output_only() && self.problem.tests.iter().any(|test| test.sample)
    }

    /// The tests that the page shows. In a dialogue even a sample is the jury's secret, and a unit test has no data.
    pub fn samples(&self, judge: impl FnOnce() -> Result<Judge>) -> Result<Arc<[Sample]>> {
        let (rules, mut known) = (&self.problem.rules, self.samples.lock());
        let has_data = !rules.is_dialogue() && !matches!(rules.kind, Kind::UnitTests { .. });
        if known.is_none() && has_data && (self.has_samples() || self.is_output_only()) {
            // A limit of any length spares the timing of the jury's solutions.
            let time_limit = self.problem.derived_time.map(|_| TimeLimit::Fixed(Duration::from_secs(1)));
            let selection = Selection { samples_only: !self.is_output_only(), time_limit, ..Selection::default() };
            let PreparedProblem { problem, task, .. } = judge()?.prepare(self.problem.clone(), &selection)?;
            let mut samples = Vec::new();
            for (test, case) in problem.tests.into_iter().zip(&task.cases) {
                let name = case.setup.output_name.clone().unwrap_or(test.name);
                samples.push(Sample {
                    name,
                    input: case.input.clone(),
                    answer: test.sample.then(|| case.answer.clone()),
                });
            }
            *known = Some(samples.into());
        }
        Ok(known.clone().unwrap_or_default())
    }
}

impl Document {
    fn read(path: &Path) -> Self {
        markdown::render_file(path).ok().flatten().map_or_else(|| Self::File(path.to_owned()), Self::Html)
    }
}

fn limits_key(selection: &Selection) -> Digest {
    Digest::of(&(selection.time_limit, selection.memory_limit))
}

/// Stands for the tests, the checks and the limits.
pub fn rules_key(prepared: &PreparedProblem) -> i64 {
    ProblemRules::of(prepared).key()
}
