//! One submission in full, as the coach and the student both see it.

use askama::Template;

use super::Extras;
use super::listing::Listing;
use super::markup::{self, image_address};
use crate::compare::{Excerpts, Side};
use crate::content::Digest;
use crate::report::terminal::older_standard;
use crate::results::{
    Counterexample, Diagnosis, Failure, GroupRecord, ProblemRecord, SubmissionResult, TestResult, Verdict,
};
use crate::units::{Size, count, decimal};

/// Past this many tests, the table keeps the failures first.
const MAX_ROWS: usize = 300;
/// Failed tests that are shown with their input and output.
const MAX_FAILURES: usize = 10;

#[derive(Template)]
#[template(path = "submission.html")]
pub struct Submission<'a> {
    pub entry: &'a SubmissionResult,
    pub problem: &'a ProblemRecord,
    pub listings: &'a [Listing],
    pub extras: &'a Extras,
    pub command: Option<&'a str>,
    /// The coach's report holds each test's input once, for all who failed on it.
    pub for_coach: bool,
}

/// An input, beside its picture.
#[derive(Template)]
#[template(path = "input.html")]
pub struct Input<'a> {
    text: &'a str,
    bytes: u64,
    picture: Option<String>,
    /// Tells its picture from the others on the page.
    id: String,
}

#[derive(Template)]
#[template(path = "diff.html")]
struct Diff<'a> {
    excerpts: &'a Excerpts,
}

#[derive(Template)]
#[template(path = "counterexample.html")]
pub struct SmallInput<'a> {
    pub found: &'a Counterexample,
    pub problem: &'a ProblemRecord,
    pub extras: &'a Extras,
}

/// A failed test of which there is something to see.
pub struct Failed<'a> {
    problem: &'a ProblemRecord,
    test: &'a TestResult,
    failure: &'a Failure,
    pub input_hash: Option<Digest>,
}

pub fn failures<'a>(entry: &'a SubmissionResult, problem: &'a ProblemRecord) -> impl Iterator<Item = Failed<'a>> {
    let failed = |(at, test): (usize, &'a TestResult)| {
        let failure = test.failure.as_deref()?;
        let record = problem.tests.get(at).filter(|record| record.name == test.name);
        Some(Failed { problem, test, failure, input_hash: record.map(|record| record.input_hash) })
    };
    entry.tests.iter().enumerate().filter_map(failed).take(MAX_FAILURES)
}

impl<'a> Failed<'a> {
    pub fn input(&self, extras: &Extras) -> Input<'a> {
        let id = markup::anchor(&["picture", &self.problem.id, &self.test.name]);
        Input::new(&self.failure.input, self.failure.input_bytes, self.input_hash, id, extras)
    }

    fn diff(&self) -> Option<Diff<'a>> {
        self.failure.outputs.as_ref().map(|excerpts| Diff { excerpts })
    }
}

impl<'a> Input<'a> {
    fn new(text: &'a str, bytes: u64, hash: Option<Digest>, id: String, extras: &Extras) -> Self {
        let picture = hash.and_then(|hash| extras.pictures.get(&hash));
        Self { text, bytes, id, picture: picture.map(|svg| image_address("image/svg+xml", svg)) }
    }
}

impl SmallInput<'_> {
    fn input(&self) -> Input<'_> {
        let text = &self.found.input;
        let id = markup::anchor(&["picture", &self.problem.id, ""]);
        Input::new(text, text.len() as u64, Some(Digest::of_bytes(text.as_bytes())), id, self.extras)
    }

    /// Of an interactive task, a counterexample keeps what both sides said in place of the output.
    fn is_dialogue(&self) -> bool {
        self.problem.summary.contains(", interactive with ")
    }
}

impl<'a> Submission<'a> {
    fn time_limit(&self) -> f64 {
        self.entry.time_limit_ms.unwrap_or(self.problem.time_limit_ms)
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
        self.entry.tests.iter().map(|test| test.time_ms).fold(0.0, f64::max)
    }

    fn largest(&self) -> u64 {
        self.entry.tests.iter().map(|test| test.memory_kib).max().unwrap_or(0)
    }

    /// The command as one would type it, without the words that only the sandbox can fill in.
    fn build_command(&self) -> String {
        let command = self.entry.build.as_ref().map_or("", |build| &build.command).replace("{folder}/", "");
        Vec::from_iter(command.split(' ').filter(|word| !word.contains('{'))).join(" ")
    }

    fn has_skipped(&self) -> bool {
        self.entry.tests.iter().any(|test| test.verdict == Verdict::Skipped)
    }

    fn passed(&self) -> usize {
        self.entry.tests.iter().filter(|test| test.verdict == Verdict::Accepted).count()
    }

    /// One that only names classmates says nothing of the fault.
    fn diagnosis(&self) -> Option<&'a Diagnosis> {
        self.entry.diagnosis.as_ref().filter(|diagnosis| !diagnosis.kind.is_empty() || !diagnosis.message.is_empty())
    }

    fn faulty_line(&self) -> Option<&'a str> {
        self.listings.iter().find_map(|listing| listing.faulty_line.as_deref())
    }

    fn small_input(&self) -> Option<SmallInput<'a>> {
        Some(SmallInput { found: self.entry.counterexample.as_ref()?, problem: self.problem, extras: self.extras })
    }

    /// The first failed test, if a student may see nothing of any.
    fn hidden_failure(&self) -> Option<&'a TestResult> {
        let is_hidden = |test: &TestResult| test.failure.is_none() && test.message.is_empty();
        let all_hidden = self.entry.tests.iter().filter(|test| test.verdict.is_failure()).all(is_hidden);
        self.entry.first_failure().filter(|_| all_hidden && !self.for_coach && self.entry.score.is_some())
    }

    /// The groups that are worth something, with their scores. A single group says no more than the score does.
    fn groups(&self) -> Vec<(&'a GroupRecord, f64)> {
        let scored =
            self.problem.groups.iter().filter(|group| group.points > 0.0).filter_map(|group| {
                Some((group, self.entry.groups.iter().find(|score| score.name == group.name)?.score))
            });
        Some(scored.collect::<Vec<_>>()).filter(|groups| groups.len() > 1).unwrap_or_default()
    }

    fn rows(&self) -> Vec<&'a TestResult> {
        let failures = self.entry.tests.iter().filter(|test| test.verdict.is_failure()).count();
        let mut room = [MAX_ROWS.saturating_sub(failures), MAX_ROWS];
        let fits = |test: &&TestResult| {
            let room = &mut room[usize::from(test.verdict.is_failure())];
            room.checked_sub(1).map(|left| *room = left).is_some()
        };
        self.entry.tests.iter().filter(fits).collect()
    }
}
