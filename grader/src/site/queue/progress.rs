//! How far the judging of a program has come.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::engine::{Event, Listener};
use crate::results::Verdict;
use crate::site::{Site, log_warning};

#[derive(Clone, Default)]
pub struct Progress {
    pub has_started: bool,
    /// For each test, once it has been run.
    pub tests: Vec<Option<Verdict>>,
    /// Why the last try failed. It is for the coach.
    pub trouble: Option<String>,
}

impl Progress {
    pub fn tested(&self) -> usize {
        self.tests.iter().flatten().count()
    }

    pub fn stage(&self) -> String {
        match self.tested() {
            0 if self.trouble.is_some() => "The judge has a problem of its own, and will try again".to_owned(),
            0 if !self.has_started => "Waiting for its turn".to_owned(),
            0 if self.tests.is_empty() => "Preparing the tests".to_owned(),
            0 => "Building".to_owned(),
            tested => format!("Testing: {tested} of {}", self.tests.len()),
        }
    }
}

/// Folds the events of one job into its progress, and calls `notify` after each.
pub fn follow(
    site: Arc<Site>,
    progress: Arc<Mutex<Progress>>,
    notify: impl Fn(&Site) + Send + Sync + 'static,
) -> Listener {
    Arc::new(move |event| {
        let mut progress = progress.lock();
        let (test, verdict) = match event {
            Event::Queued { tests, .. } => {
                progress.tests = vec![None; tests];
                return notify(&site);
            }
            // The judge's own failure may yet pass.
            Event::Tested { test, verdict, .. } => (test, Some(verdict).filter(|it| *it != Verdict::JudgeError)),
            Event::Confirming { test, .. } => (test, None),
            other => return log_warning(other),
        };
        if let Some(known) = progress.tests.get_mut(test) {
            *known = verdict;
        }
        notify(&site);
    })
}
