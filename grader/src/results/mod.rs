//! The results document: what `--format json` prints, what results.json holds, and what every report reads.

mod course;
mod verdict;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::course::{AssignmentRecord, RefusedAttempt, StudentRecord};
pub use self::verdict::Verdict;
use crate::compare::{Comparison, Excerpts};
use crate::content::Digest;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assignment: Option<AssignmentRecord>,
    pub problems: Vec<ProblemRecord>,
    /// Only those of whom more is known than an id and a name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub students: Vec<StudentRecord>,
    pub results: Vec<SubmissionResult>,
}

/// A problem as it was when it was judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProblemRecord {
    pub id: String,
    pub title: String,
    /// Limits, I/O and comparison in one line, with the defaults marked.
    pub summary: String,
    pub kind: TaskKind,
    /// Whether the jury talks to the program, as an interactor or over several passes. Then the input and the answer
    /// are the jury's secrets, even in a sample.
    pub dialogue: bool,
    /// The files that programs may use in place of stdin and stdout.
    pub input_file: Option<String>,
    pub output_file: Option<String>,
    /// It is null where a checker or an interactor decides.
    pub comparison: Option<Comparison>,
    pub time_limit_ms: f64,
    pub memory_limit_kib: u64,
    pub output_limit_kib: u64,
    pub max_score: f64,
    /// The seed of the `--fresh` tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    pub groups: Vec<GroupRecord>,
    pub tests: Vec<TestRecord>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    #[default]
    Batch,
    Interactive,
    OutputOnly,
    Calls,
    UnitTests,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupRecord {
    pub name: String,
    pub points: f64,
    /// `each`, `all` or `min`.
    pub scoring: String,
    pub requires: Vec<String>,
    /// Indices into the problem's tests.
    pub tests: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestRecord {
    pub name: Arc<str>,
    /// Whether students may see it.
    pub sample: bool,
    pub input_hash: Digest,
    pub answer_hash: Digest,
}

/// One student's result on one problem.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SubmissionResult {
    pub student: String,
    /// The student's real name, where a roster or a download gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub problem: String,
    pub file: Option<String>,
    pub language: Option<String>,
    pub verdict: Verdict,
    /// As it was judged. Null for JE and MISSING.
    pub score: Option<f64>,
    /// The points that lateness costs.
    #[serde(skip_serializing_if = "is_zero")]
    pub penalty: f64,
    /// The points that the coach has added or taken away.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adjustment: Option<f64>,
    /// The score, less the penalty, plus the adjustment.
    pub final_score: Option<f64>,
    pub max_score: f64,
    /// The first failing test's message, the compiler's output, or the judge's fault.
    pub message: String,
    /// The score in each of the problem's groups.
    pub groups: Vec<GroupScore>,
    /// In the order of the problem's tests; empty if nothing ran.
    pub tests: Vec<TestResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<BuildRecord>,
    /// The flag of the older standard that it was judged under, since it does not build under the usual one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub older_standard: Option<String>,
    /// The time limit with the language's factor, where it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_limit_ms: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub late: bool,
    #[serde(skip_serializing_if = "is_zero")]
    pub days_late: u32,
    /// When it was sent, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submitted: Option<String>,
    /// The coach's.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub comment: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub too_late: Vec<RefusedAttempt>,
    /// The files of the attempts that this one counts in place of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<String>,
    /// The machine of a cluster that judged it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupScore {
    pub name: String,
    pub score: f64,
}

/// What an appeal needs to build the program again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BuildRecord {
    /// The hash of the file, or for several files that of their names and hashes.
    pub source_hash: Digest,
    /// The compiler's or interpreter's version.
    pub compiler: String,
    pub command: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestResult {
    pub name: Arc<str>,
    pub verdict: Verdict,
    pub time_ms: f64,
    pub memory_kib: u64,
    pub message: String,
    /// What a checker or an interactor said for the jury alone. No student's page shows it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub jury_message: String,
    /// Kept for the first failing test of each group, and for every failing sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Failure>>,
    /// It is equal for equal wrong outputs, which shows who fails alike.
    #[serde(skip)]
    pub output_hash: Option<Digest>,
}

/// What there is to see of a failed test. Every part is cut to a few KiB, and may hold control characters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// The start of the input.
    pub input: String,
    pub input_bytes: u64,
    /// The answer and the output, around their first difference or from their start.
    pub outputs: Option<Excerpts>,
    pub stderr: String,
}

/// Why a submission failed, where that is known for sure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnosis {
    /// The kind of fault in a few words that reveal nothing of any test, such as `index out of bounds`.
    pub kind: String,
    /// One sentence. It may quote values from the test.
    pub message: String,
    /// The test that showed the fault.
    pub test: Option<String>,
    pub file: Option<String>,
    /// In a notebook, the cell that `line` is counted in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<u32>,
    pub line: Option<u32>,
    /// The other students whose outputs are wrong in the same way on the same tests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shared_with: Vec<String>,
}

/// How much students' pages show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Feedback {
    /// Every verdict, but the data of sample tests only.
    #[default]
    Samples,
    /// The data of every test.
    Full,
}

/// A small valid input on which a program fails.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counterexample {
    pub input: String,
    pub expected: String,
    pub actual: String,
    pub verdict: Verdict,
    pub message: String,
    /// For `stress` to show. It is never stored, since students see a counterexample.
    #[serde(skip)]
    pub jury_message: String,
}

impl Results {
    /// Each final score is the judged one, until a deadline or the coach changes it.
    pub fn new(problems: Vec<ProblemRecord>, mut results: Vec<SubmissionResult>) -> Self {
        results.iter_mut().for_each(|result| result.final_score = result.score);
        Self { version: VERSION, assignment: None, problems, students: Vec::new(), results }
    }

    pub fn to_json(&self) -> serde_json::Result<Vec<u8>> {
        let mut json = serde_json::to_vec_pretty(self)?;
        json.push(b'\n');
        Ok(json)
    }

    pub fn problem(&self, id: &str) -> Option<&ProblemRecord> {
        self.problems.iter().find(|problem| problem.id == id)
    }
}

impl ProblemRecord {
    /// The test that gave the result at this index. A result of an earlier run may have other tests than the problem.
    pub fn test_of(&self, index: usize, result: &TestResult) -> Option<&TestRecord> {
        self.tests.get(index).filter(|test| test.name == result.name)
    }

    pub fn title_or_id(&self) -> &str {
        if self.title.is_empty() { &self.id } else { &self.title }
    }
}

impl SubmissionResult {
    /// What messages call the submission.
    pub fn file_or_student(&self) -> &str {
        self.file.as_deref().unwrap_or(&self.student)
    }

    /// Whether a deadline or the coach had a say in it.
    pub fn has_remarks(&self) -> bool {
        self.days_late > 0 || self.adjustment.is_some() || !self.comment.is_empty() || !self.too_late.is_empty()
    }

    /// The judge failed on it, and the coach has given no score instead.
    pub fn lacks_score(&self) -> bool {
        self.verdict == Verdict::JudgeError && self.final_score.is_none()
    }

    pub fn first_failure(&self) -> Option<&TestResult> {
        self.tests.iter().find(|test| test.verdict.is_failure())
    }
}

fn is_zero<T: Default + PartialEq>(number: &T) -> bool {
    *number == T::default()
}
