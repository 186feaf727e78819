//! One program to be judged on one task.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::TaskContext;
use crate::content::{Digest, Source};
use crate::fault::Fault;
use crate::language::{Languages, Staged};
use crate::problem::Kind;
use crate::runner::is_python;

#[derive(Debug)]
pub struct Job {
    pub source: Source,
    pub task: Arc<TaskContext>,
    /// The files that its compiler gets. A set of outputs has none.
    pub staged: Option<Staged>,
    /// The languages of the program, the checkers and the interactor.
    pub languages: BTreeSet<String>,
    pub time_factor: Option<f64>,
    /// The cache's key. It stands for all that decides an outcome, except the test and the machine, which each cached
    /// outcome names for itself.
    pub(super) key: Digest,
}

impl Job {
    pub fn new(source: Source, task: Arc<TaskContext>, known: &Languages) -> Result<Self, Fault> {
        let staged = match task.rules.kind {
            Kind::OutputOnly => None,
            _ => Some(known.stage(&source)?),
        };
        if let Some(Staged { language: name, .. }) = staged.as_ref().filter(|_| task.rules.kind.is_exercise())
            && let Some(language) = known.get(name).filter(|language| !is_python(name, language))
        {
            let (file, title) = (source.name(), &language.title);
            return Err(Fault::Unusable(format!("{file} is in {title}, and this exercise's tests call Python")));
        }
        let mut languages = BTreeSet::from_iter(staged.as_ref().map(|staged| staged.language.clone()));
        for (label, source) in task.rules.jury_sources() {
            languages.insert(known.of_source(source).map_err(|fault| fault.of_jury(label))?.to_owned());
        }
        let time_factor = staged.as_ref().and_then(|staged| known.get(&staged.language)?.time_factor);
        let program = staged.as_ref().map_or_else(|| Digest::of(&source), Digest::of);
        let settings: Vec<_> = languages.iter().map(|name| known.get(name)).collect();
        let key = Digest::of(&(program, task.rules_key, settings));
        Ok(Self { source, task, staged, languages, time_factor, key })
    }

    pub fn time_limit(&self) -> Duration {
        self.task.rules.limits.time.mul_f64(self.time_factor.unwrap_or(1.0))
    }
}
