//! The one judging path: every command is a client of it.
//!
//! A [`Problem`](crate::problem::Problem) becomes an [`Exam`], whose [`Task`] is plain data. A [`Pool`] executes
//! [`Job`]s, each a source and a task, here or on a cluster. [`Exam::entry`] turns what comes back into results.

mod attempt;
mod cargo;
mod checker;
mod entry;
mod exam;
mod grading;
mod interaction;
mod job;
mod jury;
mod part;
mod record;
mod schedule;
mod selection;
mod sitting;
mod standing;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

pub use self::attempt::{Attempt, Examiner};
pub use self::exam::{Exam, TRIAL_TIME};
pub use self::grading::Submission;
pub use self::interaction::{Speaker, Transcript, Turn};
pub use self::job::{Blobs, Case, Evidence, Job, Judged, Outcome, Pool, Task};
pub use self::jury::Tool;
pub use self::selection::{FileNames, Selection, TimeLimit};
pub use self::sitting::processor;
use crate::cache::Cache;
use crate::content::Source;
use crate::language::Languages;
use crate::runner::{Memo, Runner};

/// What a judge has to say while it works.
#[derive(Clone, Debug)]
pub enum Event {
    /// A stage of this many steps begins.
    Stage(&'static str, usize),
    Steps(usize),
    /// The stage is over.
    Done,
    Warning(String),
}

pub struct Options {
    /// Programs that run at once.
    pub jobs: usize,
    /// Folders that no program may read, wherever they are.
    pub private: Vec<PathBuf>,
    pub sandbox: bool,
}

pub struct Judge {
    pub runner: Runner,
    pub threads: ThreadPool,
    listener: Box<dyn Fn(Event) + Send + Sync>,
    warned: Mutex<HashSet<String>>,
    packages: Memo<(PathBuf, String), Result<Source, String>>,
}

impl Judge {
    pub fn new(
        languages: Languages,
        cache: Arc<Cache>,
        options: Options,
        listener: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Self> {
        // A pool of its own, since its threads spend their time waiting for programs.
        let threads =
            ThreadPoolBuilder::new().num_threads(options.jobs).build().context("cannot start threads; lower -j")?;
        let runner = Runner::new(languages, cache, options.private, options.sandbox);
        Ok(Self { runner, threads, listener: Box::new(listener), warned: Mutex::default(), packages: Memo::default() })
    }

    pub fn cache(&self) -> &Cache {
        &self.runner.cache
    }

    pub fn emit(&self, event: Event) {
        (self.listener)(event);
    }

    pub fn has_warned(&self, warning: &str) -> bool {
        self.warned.lock().unwrap_or_else(PoisonError::into_inner).contains(warning)
    }

    /// Each warning is given once.
    pub fn warn(&self, warning: String) {
        if self.warned.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.clone()) {
            self.emit(Event::Warning(warning));
        }
    }
}
