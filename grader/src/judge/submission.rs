//! From submissions to jobs, and from their judgements to results.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Judge, PreparedProblem};
use crate::content::Source;
use crate::engine::{Job, TaskContext};
use crate::fault::Fault;
use crate::problem::Problem;
use crate::results::SubmissionResult;
use crate::runner::Build;

pub struct Submission<'a> {
    pub prepared: &'a PreparedProblem,
    /// [`PreparedProblem::blank_result`], with whatever is known already.
    pub result: SubmissionResult,
    /// An error says why it cannot be judged, and makes it JE.
    pub source: Result<Source, String>,
}

impl Judge {
    /// A result for each submission.
    pub fn grade(&self, submissions: Vec<Submission>) -> Result<Vec<SubmissionResult>, Fault> {
        let job = |Submission { prepared, source, .. }: &Submission| match source {
            Ok(source) => self.job(&prepared.problem, source, prepared.task.clone()),
            Err(reason) => Err(Fault::Unusable(reason.clone())),
        };
        let judgements = self.execute(self.in_parallel(|| submissions.par_iter().map(job).collect()))?;
        let result = |(submission, judgement): (Submission, Arc<_>)| {
            submission.prepared.result(submission.result, &submission.source.unwrap_or_default(), &judgement)
        };
        Ok(submissions.into_iter().zip(judgements).map(result).collect())
    }

    /// A solution to a problem, with its harness, on that problem's task or on a variation of it.
    pub fn job(&self, problem: &Problem, source: &Source, task: Arc<TaskContext>) -> Result<Job, Fault> {
        Job::new(self.jury.apply_harness(problem, source)?, task, &self.runner.languages)
    }

    /// The build of a solution to a problem, with its harness.
    pub fn plan(&self, problem: &Problem, source: &Source) -> Result<Arc<Build>, Fault> {
        self.runner.plan(&self.jury.apply_harness(problem, source)?)
    }
}
