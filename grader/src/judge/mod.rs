//! Judging as commands see it. A [`Judge`] is one request's client of the [engine](crate::engine).
//!
//! It turns a problem into a [`PreparedProblem`], submissions into jobs, and judgements into the results' entries.
//! The [`Evaluator`] judges one test, the [`Jury`] runs a problem's own programs, and `local` is the executor that
//! does a job's steps on this machine.

mod cargo;
mod checker;
mod evaluator;
mod exercise;
mod interaction;
mod jury;
mod local;
mod own_input;
mod prepare;
mod record;
mod result;
mod selection;
mod slots;
mod submission;

use std::sync::Arc;

pub use self::evaluator::Evaluator;
pub use self::exercise::TestFileFaults;
pub use self::interaction::{Speaker, Turn};
pub use self::jury::{Jury, JuryProgram};
use self::local::LocalExecutor;
pub use self::own_input::InputRun;
pub use self::prepare::{PreparedProblem, TRIAL_TIME};
pub use self::record::outline;
pub use self::selection::{FileNames, Selection};
pub use self::slots::Stage;
pub use self::submission::Submission;
use crate::cache::Cache;
use crate::engine::{Engine, Event, Executor, Handle, Job, Judgement, Listener, Priority, Request};
use crate::fault::Fault;
use crate::problem::Rules;
use crate::runner::Runner;

/// What it learns about toolchains and the jury's programs lasts only as long as it does. So a process that runs for
/// weeks makes a new one for each request, and remembers no fault that has passed.
#[derive(Clone)]
pub struct Judge {
    pub runner: Arc<Runner>,
    pub jury: Arc<Jury>,
    engine: Arc<Engine>,
    /// For work on this machine.
    request: Request,
    /// Where submissions go instead, if anywhere.
    cluster: Option<Arc<dyn Executor>>,
}

impl Judge {
    pub fn new(engine: Arc<Engine>, runner: Runner, listener: Listener) -> Self {
        let runner = Arc::new(runner);
        let request = Request {
            priority: Priority::Normal,
            takes_turns: false,
            executor: Arc::new(LocalExecutor { engine: engine.clone(), runner: runner.clone() }),
            cache: runner.cache.clone(),
            listener,
            cancellation: runner.cancellation.clone(),
        };
        Self { jury: Arc::new(Jury::new(runner.clone())), runner, engine, request, cluster: None }
    }

    /// The jury's programs, searches and diagnoses still run here.
    pub fn with_cluster(self, cluster: Arc<dyn Executor>) -> Self {
        Self { cluster: Some(cluster), ..self }
    }

    fn without_cluster(self) -> Self {
        Self { cluster: None, ..self }
    }

    pub fn with_priority(mut self, priority: Priority) -> Self {
        self.request.priority = priority;
        self
    }

    /// See [`Request::takes_turns`].
    pub fn taking_turns(mut self) -> Self {
        self.request.takes_turns = true;
        self
    }

    /// Whether submissions are built and run on this machine.
    pub fn is_local(&self) -> bool {
        self.cluster.is_none()
    }

    pub fn cache(&self) -> &Cache {
        &self.runner.cache
    }

    pub fn evaluator(&self, rules: &Rules) -> Result<Evaluator, Fault> {
        Evaluator::new(self.runner.clone(), rules.clone())
    }

    /// Starts the jobs, on the cluster if there is one.
    pub fn submit(&self, jobs: Vec<Result<Job, Fault>>) -> Handle {
        let executor = self.cluster.as_ref().unwrap_or(&self.request.executor).clone();
        self.engine.submit(jobs, &Request { executor, ..self.request.clone() })
    }

    /// A judgement for each job. Where nothing at all can be judged, it says so once and not for each of them.
    pub fn execute(&self, jobs: Vec<Result<Job, Fault>>) -> Result<Vec<Arc<Judgement>>, Fault> {
        let judgements = self.submit(jobs).wait()?;
        if judgements.iter().all(|judgement| judgement.origins.is_empty()) {
            for judgement in &judgements {
                if let Err(outage @ Fault::Outage(_)) = &judgement.result {
                    return Err(outage.clone().at("nothing was judged"));
                }
            }
        }
        Ok(judgements)
    }

    pub fn listener(&self) -> Listener {
        self.request.listener.clone()
    }

    pub fn emit(&self, event: Event) {
        (self.request.listener)(event);
    }

    pub fn warn(&self, warning: String) {
        self.emit(Event::Warning(warning));
    }
}
