//! The work of judging, and its results, as plain data.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::compare::Excerpts;
use crate::content::{Blob, Digest, Source};
use crate::problem::{Award, Code, Group, Rules, Setup};
use crate::results::Verdict;

/// Somewhere to execute jobs: this machine, or a cluster.
pub trait Pool: Sync {
    /// One result for each job, in order, with every TLE settled. An error means that none could be judged.
    fn execute(&self, jobs: &[Job]) -> Result<Vec<Judged>>;
}

impl<P: Pool> Pool for &P {
    fn execute(&self, jobs: &[Job]) -> Result<Vec<Judged>> {
        P::execute(self, jobs)
    }
}

#[derive(Clone, Debug)]
pub struct Job {
    pub source: Source,
    pub task: Arc<Task>,
}

/// A problem with every test at hand.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub rules: Rules,
    pub cases: Vec<Case>,
    pub groups: Vec<Group>,
    /// Whether tests that can no longer change the score are skipped.
    pub skip: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub input: Blob,
    pub answer: Blob,
    pub setup: Setup,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Judged {
    pub language: Option<String>,
    /// The compiler's version, and the command.
    pub toolchain: Option<(String, String)>,
    /// The flag of the older standard that it was built under, if any.
    pub older_standard: Option<String>,
    pub time_factor: Option<f64>,
    /// CE or JE with its message, if no test could be run.
    pub rejection: Option<(Verdict, String)>,
    /// For each case, unless it was skipped.
    pub outcomes: Vec<Option<Outcome>>,
    pub worker: Option<String>,
}

/// How one test went. An accepted output may still earn less than the test is worth.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    pub award: Award,
    pub cpu: Duration,
    /// Peak resident bytes.
    pub memory: u64,
    pub message: String,
    /// What a checker or an interactor said for the jury alone.
    pub jury_message: String,
    pub evidence: Option<Box<Evidence>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub outputs: Option<Excerpts>,
    /// Of a wrong output's tokens.
    pub output_hash: Option<Digest>,
    pub stderr: String,
}

/// A blob arrives as a hash alone, so whoever sends or receives a job must visit every one.
pub trait Blobs {
    fn blobs(&mut self) -> Vec<&mut Blob>;
}

impl Blobs for Source {
    fn blobs(&mut self) -> Vec<&mut Blob> {
        self.files.values_mut().collect()
    }
}

impl Blobs for Task {
    fn blobs(&mut self) -> Vec<&mut Blob> {
        let mut blobs: Vec<_> = self.rules.jury_sources().flat_map(Source::blobs).collect();
        for Case { input, answer, setup } in &mut self.cases {
            blobs.extend([input, answer].into_iter().chain(setup.files.values_mut()));
        }
        blobs
    }
}

impl Rules {
    /// Of the checkers and the interactor.
    pub fn jury_sources(&mut self) -> impl Iterator<Item = &mut Source> {
        self.jury_mut().filter_map(|checker| match &mut checker.program.code {
            Code::Source(source) => Some(source),
            Code::Cargo { .. } => None,
        })
    }
}

impl Outcome {
    /// With no measurements yet.
    pub fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        let award = if verdict == Verdict::Accepted { Award::FULL } else { Award::NONE };
        let (message, jury_message) = (message.into(), String::new());
        Self { verdict, award, cpu: Duration::ZERO, memory: 0, message, jury_message, evidence: None }
    }

    /// Both messages, for places that no student sees.
    pub fn full_message(&self) -> String {
        format!("{}\n{}", self.jury_message, self.message).trim().to_owned()
    }

    /// The verdict, on a test that is worth this much.
    pub fn verdict_for(&self, worth: f64) -> Verdict {
        if self.verdict == Verdict::Accepted && self.award.falls_short(worth) { Verdict::Partial } else { self.verdict }
    }
}

impl Judged {
    pub fn rejected(verdict: Verdict, message: String) -> Self {
        Self { rejection: Some((verdict, message)), ..Self::default() }
    }
}
