//! What comes of a job, and of each of its tests.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::compare::Excerpts;
use crate::content::Digest;
use crate::fault::Fault;
use crate::problem::Award;
use crate::results::Verdict;

#[derive(Debug)]
pub struct Judgement {
    pub language: Option<String>,
    pub time_factor: Option<f64>,
    /// Where its results came from. Only a cluster gives more than one.
    pub origins: Vec<Arc<Origin>>,
    pub result: Result<Score, Fault>,
}

/// The machine that gave a result, and how it built the program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// Its [`fingerprint`](super::fingerprint).
    pub machine: Digest,
    pub worker: Option<String>,
    /// The compiler's version and its command are empty for a set of outputs.
    pub compiler: String,
    pub command: String,
    pub older_standard: Option<String>,
}

#[derive(Debug)]
pub struct Score {
    /// For each test, unless it was skipped.
    pub outcomes: Vec<Option<Outcome>>,
    /// For each test. Whether an accepted output is AC or PA depends on what the test is worth.
    pub verdicts: Vec<Verdict>,
    /// The tests that are JE since a checker gave points that it has no right to give, each with the reason.
    pub refusals: BTreeMap<usize, String>,
    /// The points in each group, or why one of them cannot have what its checker gave.
    pub groups: Result<Vec<f64>, String>,
}

/// How one test went. An accepted output may still earn less than the test is worth.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    pub award: Award,
    pub cpu: Duration,
    /// Peak resident bytes.
    pub memory: u64,
    /// The engine ran nothing else meanwhile, so a TLE is confirmed.
    pub ran_alone: bool,
    /// It is a JE that the machine caused, so another try may succeed.
    pub is_transient: bool,
    pub message: String,
    /// What a checker or an interactor said for the jury alone.
    pub jury_message: String,
    pub evidence: Option<Box<Evidence>>,
}

/// What there is to show of a failure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub outputs: Option<Excerpts>,
    /// Of a wrong output's tokens.
    pub output_hash: Option<Digest>,
    pub stderr: String,
    pub remark: Option<Remark>,
}

/// What the test of an exercise noticed, besides its verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Remark {
    /// The test uses this name, which the submission does not define.
    Missing(String),
    /// The call printed the very value that it was to return.
    PrintedAnswer,
    /// Something was printed, and `None` stood where a value was due.
    PrintedAndGaveNone,
    /// A unit test skipped itself.
    Skipped,
}

impl Judgement {
    pub(super) fn of_fault(fault: Fault) -> Self {
        Self { language: None, time_factor: None, origins: Vec::new(), result: Err(fault) }
    }

    /// Whether the machine got in its way, so that another try may succeed.
    pub fn is_transient(&self) -> bool {
        self.result.as_ref().is_err_and(Fault::is_transient)
            || self.outcomes().iter().flatten().any(|outcome| outcome.is_transient)
    }

    /// For each test, unless it was skipped. There are none after a fault.
    pub fn outcomes(&self) -> &[Option<Outcome>] {
        self.result.as_ref().map_or(&[], |score| &score.outcomes)
    }
}

impl Outcome {
    /// With no measurements yet.
    pub fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        Self {
            verdict,
            award: if verdict == Verdict::Accepted { Award::FULL } else { Award::NONE },
            cpu: Duration::ZERO,
            memory: 0,
            ran_alone: false,
            is_transient: false,
            message: message.into(),
            jury_message: String::new(),
            evidence: None,
        }
    }

    /// Whether it is accepted, and not with a share that is known to be less than all.
    pub fn is_full_pass(&self) -> bool {
        self.verdict == Verdict::Accepted && !self.award.falls_short(0.0)
    }

    /// Both messages, for places that no student sees.
    pub fn full_message(&self) -> String {
        format!("{}\n{}", self.jury_message, self.message).trim().to_owned()
    }
}
