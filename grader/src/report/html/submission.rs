//! One submission in full, as the coach and the student both see it.

use askama::Template;

use super::listing::SourceListing;
use super::markup::{self, image_address};
use crate::compare::{Excerpts, Side};
use crate::content::Digest;
use crate::explain::Pictures;
use crate::report::terminal::older_standard;
use crate::results::{
    Counterexample, Diagnosis, Failure, GroupRecord, ProblemRecord, SubmissionResult, TaskKind, TestResult, Verdict,
};
use crate::units::{Size, count, decimal};

/// Past this many tests, the table keeps the failures first.
const MAX_ROWS: usize = 300;
/// Failed tests that are shown with their input and output.
const MAX_FAILURES: usize = 10;

#[derive(Template)]
#[template(path = "submission.html")]
pub struct SubmissionView<'a> {
    pub result: &'a SubmissionResult,
    pub problem: &'a ProblemRecord,
    pub listings: &'a [SourceListing],
    pub pictures: &'a Pictures,
    pub purpose: Purpose<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose<'a> {
    Student,
    /// A run on the samples, which has no score.
    Trial,
    Coach,
    /// The coach's report holds each test's input once, for all who failed on it.
    Report {
        command: Option<&'a str>,
    },
}

/// An input, beside its picture.
#[derive(Template)]
#[template(path = "input.html")]
pub struct InputView<'a> {
    text: &'a str,
    bytes: u64,
    picture: Option<String>,
    /// Tells its picture from the others on the page.
    id: String,
}

#[derive(Template)]
#[template(path = "diff.html")]
struct DiffView<'a> {
    excerpts: &'a Excerpts,
}

#[derive(Template)]
#[template(path = "counterexample.html")]
pub struct CounterexampleView<'a> {
    pub found: &'a Counterexample,
    pub problem: &'a ProblemRecord,
    pub pictures: &'a Pictures,
}

/// A failed test of which there is something to see.
pub struct FailureView<'a> {
    problem: &'a ProblemRecord,
    test: &'a TestResult,
    failure: &'a Failure,
    pub input_hash: Option<Digest>,
}

pub fn failures<'a>(result: &'a SubmissionResult, problem: &'a ProblemRecord) -> impl Iterator<Item = FailureView<'a>> {
    let failed = |(at, test): (usize, &'a TestResult)| {
        let failure = test.failure.as_deref()?;
        let record = problem.test_of(at, test);
        Some(FailureView { problem, test, failure, input_hash: record.map(|record| record.input_hash) })
    };
    result.tests.iter().enumerate().filter_map(failed).take(MAX_FAILURES)
}

impl<'a> FailureView<'a> {
    pub fn input(&self, pictures: &Pictures) -> InputView<'a> {
        let id = markup::anchor(&["picture", &self.problem.id, &self.test.name]);
        InputView::new(&self.failure.input, self.failure.input_bytes, self.input_hash, id, pictures)
    }

    /// A student's copy lacks the input of a dialogue, which must not pass for an empty one.
    fn has_input(&self) -> bool {
        !self.problem.dialogue || self.failure.input_bytes > 0
    }

    fn diff(&self) -> Option<DiffView<'a>> {
        self.failure.outputs.as_ref().map(|excerpts| DiffView { excerpts })
    }
}

impl<'a> InputView<'a> {
    fn new(text: &'a str, bytes: u64, hash: Option<Digest>, id: String, pictures: &Pictures) -> Self {
        let picture = hash.and_then(|hash| pictures.get(&hash));
        Self { text, bytes, id, picture: picture.map(|svg| image_address("image/svg+xml", svg)) }
    }
}

impl CounterexampleView<'_> {
    fn input(&self) -> InputView<'_> {
        let text = &self.found.input;
        let id = markup::anchor(&["picture", &self.problem.id, ""]);
        InputView::new(text, text.len() as u64, Some(Digest::of_bytes(text.as_bytes())), id, self.pictures)
    }

    /// Of an interactive task, a counterexample keeps what both sides said in place of the output.
    fn is_interactive(&self) -> bool {
        self.problem.kind == TaskKind::Interactive
    }
}

impl<'a> SubmissionView<'a> {
    fn is_for_coach(&self) -> bool {
        matches!(self.purpose, Purpose::Coach | Purpose::Report { .. })
    }

    fn is_for_report(&self) -> bool {
        matches!(self.purpose, Purpose::Report { .. })
    }

    fn time_limit(&self) -> f64 {
        self.result.time_limit_ms.unwrap_or(self.problem.time_limit_ms)
    }

    /// How many times the problem's limit this language gets, if not once.
    fn time_factor(&self) -> Option<String> {
        let factor = self.time_limit() / self.problem.time_limit_ms;
        (factor.is_finite() && factor != 1.0).then(|| decimal(factor, 2))
    }

    fn time_share(&self, test: &TestResult) -> u32 {
        markup::percent(test.time_ms, self.time_limit())
    }

    fn slowest(&self) -> f64 {
        self.result.tests.iter().map(|test| test.time_ms).fold(0.0, f64::max)
    }

    fn peak_memory(&self) -> u64 {
        self.result.tests.iter().map(|test| test.memory_kib).max().unwrap_or(0)
    }

    /// The command as one would type it, without the words that only the sandbox can fill in.
    fn build_command(&self) -> String {
        let command = self.result.build.as_ref().map_or("", |build| &build.command).replace("{folder}/", "");
        Vec::from_iter(command.split(' ').filter(|word| !word.contains('{'))).join(" ")
    }

    fn has_skipped(&self) -> bool {
        self.result.tests.iter().any(|test| test.verdict == Verdict::Skipped)
    }

    fn passed(&self) -> usize {
        self.result.tests.iter().filter(|test| test.verdict == Verdict::Accepted).count()
    }

    /// One that only names classmates says nothing of the fault.
    fn diagnosis(&self) -> Option<&'a Diagnosis> {
        self.result.diagnosis.as_ref().filter(|diagnosis| !diagnosis.kind.is_empty() || !diagnosis.message.is_empty())
    }

    fn faulty_line(&self) -> Option<&'a str> {
        self.listings.iter().find_map(|listing| listing.faulty_line.as_deref())
    }

    fn counterexample(&self) -> Option<CounterexampleView<'a>> {
        Some(CounterexampleView {
            found: self.result.counterexample.as_ref()?,
            problem: self.problem,
            pictures: self.pictures,
        })
    }

    /// The first failed test, if a student may see nothing of any.
    fn hidden_failure(&self) -> Option<&'a TestResult> {
        let is_hidden = |test: &TestResult| test.failure.is_none() && test.message.is_empty();
        let all_hidden = self.result.tests.iter().filter(|test| test.verdict.is_failure()).all(is_hidden);
        self.result.first_failure().filter(|_| all_hidden && !self.is_for_coach() && self.result.score.is_some())
    }

    /// The groups that are worth something, with their scores. A single group says no more than the score does.
    fn groups(&self) -> Vec<(&'a GroupRecord, f64)> {
        let mut groups = Vec::new();
        for group in self.problem.groups.iter().filter(|group| group.points > 0.0) {
            groups.extend(self.result.groups.iter().find(|it| it.name == group.name).map(|it| (group, it.score)));
        }
        if groups.len() > 1 { groups } else { Vec::new() }
    }

    fn rows(&self) -> Vec<&'a TestResult> {
        let mut rows: Vec<_> = self.result.tests.iter().enumerate().collect();
        rows.sort_by_key(|(_, test)| !test.verdict.is_failure());
        rows.truncate(MAX_ROWS);
        rows.sort_by_key(|(index, _)| *index);
        rows.into_iter().map(|(_, test)| test).collect()
    }
}
