//! The executor that builds and runs programs in this machine's sandboxes.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::Evaluator;
use crate::content::Digest;
use crate::engine::{Admission, Engine, Executor, Job, Machines, Origin, Step, Work, fingerprint};
use crate::fault::Fault;
use crate::runner::{Build, BuildStep, Executable, Runner};

pub struct LocalExecutor {
    pub engine: Arc<Engine>,
    pub runner: Arc<Runner>,
}

/// What the steps of one job need.
struct LocalJob {
    evaluator: Arc<Evaluator>,
    /// A set of outputs has none.
    build: Option<Arc<Build>>,
    build_steps: Vec<BuildStep>,
    is_deferred: bool,
    machine: Digest,
    origin: OnceLock<Arc<Origin>>,
}

impl Executor for LocalExecutor {
    fn is_local(&self) -> bool {
        true
    }

    fn machines(&self, job: &Job) -> Result<Machines, Fault> {
        self.machine(job).map(Machines::This)
    }

    fn admit(&self, jobs: &[Arc<Job>]) -> Vec<Result<Admission, Fault>> {
        if let Err(outage) = self.runner.isolation() {
            return jobs.iter().map(|_| Err(outage.clone())).collect();
        }
        let (mut evaluators, mut planned) = (HashMap::new(), Vec::new());
        for job in jobs {
            let new_evaluator = || Evaluator::new(self.runner.clone(), job.task.rules.clone()).map(Arc::new);
            let evaluator = evaluators.entry(Arc::as_ptr(&job.task)).or_insert_with(new_evaluator).clone();
            planned.push(evaluator.and_then(|evaluator| self.plan(job, evaluator)));
        }

        let mut unbuilt = Vec::new();
        for step in planned.iter().flatten().flat_map(|job| &job.build_steps) {
            if let BuildStep::Compile(build) = step {
                unbuilt.push(build.clone());
            }
        }
        // The job that goes first starts the precompiling, and those that gain from it go last, to give it time.
        let precompiles = self.runner.due_precompiles(&unbuilt);
        for job in planned.iter_mut().flatten().filter(|_| !precompiles.is_empty()) {
            job.is_deferred = job.build.as_ref().is_some_and(|build| build.gains_from_precompiling());
        }
        if let Some(first) = planned.iter_mut().flatten().min_by_key(|job| job.is_deferred) {
            first.build_steps.splice(..0, precompiles);
        }
        planned.into_iter().map(|job| self.admission(job?)).collect()
    }
}

impl LocalExecutor {
    fn machine(&self, job: &Job) -> Result<Digest, Fault> {
        let identity = |language: &String| Ok(self.runner.toolchain(language)?.toolchain.identity);
        Ok(fingerprint(self.runner.host, job.languages.iter().map(identity).collect::<Result<_, Fault>>()?))
    }

    fn plan(&self, job: &Job, evaluator: Arc<Evaluator>) -> Result<LocalJob, Fault> {
        let build = job.staged.clone().map(|staged| self.runner.plan_staged(staged)).transpose()?;
        // The checkers come first, since other jobs may be waiting for them.
        let mut builds: Vec<_> = evaluator.builds().chain(&build).cloned().collect();
        builds.retain(|build| self.runner.needs_compiler(build));
        let (build_steps, machine) = (builds.into_iter().map(BuildStep::Compile).collect(), self.machine(job)?);
        Ok(LocalJob { evaluator, build, build_steps, is_deferred: false, machine, origin: OnceLock::new() })
    }

    fn admission(&self, job: LocalJob) -> Result<Admission, Fault> {
        let (builds, is_deferred) = (job.build_steps.iter().map(BuildStep::key).collect(), job.is_deferred);
        let (job, threads) = (Arc::new(job), self.engine.step_threads()?);
        let start = move |work: Work| {
            let job = job.clone();
            threads.spawn(move || job.run(&work));
        };
        Ok(Admission { builds, is_deferred, start: Arc::new(start) })
    }
}

impl LocalJob {
    fn run(&self, work: &Work) {
        let runner = &self.evaluator.runner;
        // The fault of a build shows when a test needs it.
        if let Step::Build(key) = work.step {
            return self
                .build_steps
                .iter()
                .filter(|step| step.key() == key)
                .for_each(|step| runner.run_build_step(step));
        }
        let executable = self.build.as_ref().map(|build| runner.build(build)).transpose();
        let origin = self.origin.get_or_init(|| self.describe(executable.as_ref().ok().and_then(Option::as_deref)));
        for &test in work.step.tests() {
            let case = &work.job.task.cases[test];
            match &executable {
                Ok(Some(executable)) => work.record(origin, test, self.evaluator.test(executable, case)),
                Ok(None) => work.record(origin, test, self.evaluator.test_submitted(&work.job.source, case)),
                Err(fault) => work.reject(Some(origin), fault.clone()),
            }
        }
    }

    fn describe(&self, executable: Option<&Executable>) -> Arc<Origin> {
        Arc::new(Origin {
            machine: self.machine,
            worker: None,
            compiler: self.build.as_ref().map(|build| build.toolchain().version().to_owned()).unwrap_or_default(),
            command: self.build.as_ref().map(|build| build.command()).unwrap_or_default(),
            older_standard: executable.and_then(|executable| executable.older_standard.clone()),
        })
    }
}
