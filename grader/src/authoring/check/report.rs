//! What `check` found: the document that `--format json` prints, and that every other format reads.

use std::path::Path;

use serde::Serialize;

use crate::compare::Excerpts;
use crate::files::familiar;
use crate::results::Verdict;

const VERSION: u32 = 1;

#[derive(Debug, Serialize)]
pub struct CheckReport {
    version: u32,
    /// Warnings, and whatever is unverified, count as failures.
    pub strict: bool,
    pub passed: bool,
    pub verified: usize,
    pub failed: usize,
    pub unverified: usize,
    pub warnings: usize,
    pub problems: Vec<ProblemReport>,
}

#[derive(Debug, Default, Serialize)]
pub struct ProblemReport {
    pub id: String,
    pub status: ProblemStatus,
    /// Limits, I/O and comparison in one line; empty if its tests could not be made ready.
    pub summary: String,
    pub tests: usize,
    /// How many inputs the validators approved.
    pub valid_inputs: usize,
    /// How many answers the reference or a right solution agrees with.
    pub confirmed_answers: usize,
    pub time_limit_ms: Option<f64>,
    pub suggested_time_limit_ms: Option<f64>,
    pub groups: Vec<GroupRule>,
    pub solutions: Vec<SolutionReport>,
    /// The gravest come first.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProblemStatus {
    Verified,
    #[default]
    Unverified,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct GroupRule {
    pub name: String,
    pub points: f64,
    pub scoring: String,
    pub requires: Vec<String>,
    pub tests: usize,
}

/// How the reference or one of the jury's solutions did.
#[derive(Debug, Serialize)]
pub struct SolutionReport {
    pub file: String,
    pub reference: bool,
    pub verdict: Verdict,
    pub score: Option<f64>,
    /// The time of its slowest test.
    pub time_ms: f64,
    pub as_expected: bool,
    /// In the order of the problem's groups; empty if nothing ran.
    pub groups: Vec<GroupResult>,
}

#[derive(Debug, Serialize)]
pub struct GroupResult {
    pub name: String,
    pub verdict: Verdict,
    pub score: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub kind: Topic,
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub message: String,
    /// What is stored, and what was printed or shown instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Excerpts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The check itself could not be done.
    Error,
    Failure,
    Unverified,
    Warning,
}

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Problem,
    Program,
    Files,
    Recipe,
    Input,
    Answer,
    Checker,
    Statement,
    Solution,
    Duplicate,
    Assignment,
    Time,
}

impl CheckReport {
    pub fn new(problems: Vec<ProblemReport>, strict: bool) -> Self {
        let with = |status| problems.iter().filter(|problem| problem.status == status).count();
        let findings = || problems.iter().flat_map(|problem| &problem.findings);
        Self {
            version: VERSION,
            strict,
            passed: !findings().any(|finding| finding.level.fails(strict)),
            verified: with(ProblemStatus::Verified),
            failed: with(ProblemStatus::Failed),
            unverified: with(ProblemStatus::Unverified),
            warnings: findings().filter(|finding| finding.level == Level::Warning).count(),
            problems,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.problems.iter().flat_map(|problem| &problem.findings).all(|finding| finding.level != Level::Error)
    }
}

impl ProblemReport {
    pub(super) fn has_failure(&self) -> bool {
        self.findings.iter().any(Finding::is_failure)
    }

    /// Puts the findings in order, and draws the status from them.
    pub fn finish(&mut self) {
        self.findings.sort_by_key(|finding| (finding.level, finding.kind));
        self.status = match self.findings.first().map(|finding| finding.level) {
            Some(Level::Error | Level::Failure) => ProblemStatus::Failed,
            Some(Level::Unverified) => ProblemStatus::Unverified,
            Some(Level::Warning) | None => ProblemStatus::Verified,
        };
    }
}

impl Level {
    pub fn fails(self, strict: bool) -> bool {
        strict || self <= Self::Failure
    }

    pub(super) fn finding(self, kind: Topic, file: impl AsRef<Path>, message: impl Into<String>) -> Finding {
        let file = file.as_ref();
        let file = if file.is_absolute() { familiar(file) } else { file.to_owned() }.display().to_string();
        Finding { level: self, kind, file, line: None, message: message.into(), outputs: None }
    }
}

impl Finding {
    /// Whether it fails the check even without `--strict`.
    pub(super) fn is_failure(&self) -> bool {
        self.level.fails(false)
    }

    pub(super) fn with_outputs(self, outputs: Option<Excerpts>) -> Self {
        Self { outputs, ..self }
    }
}
