//! JUnit XML: a suite for each submission, and a case for each test.

use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::results::{Results, SubmissionResult, Verdict};
use crate::text::{printable, printable_lines};

pub fn render(results: &Results) -> Result<String> {
    let mut report = Report::new("grader");
    report.add_test_suites(results.results.iter().map(suite));
    Ok(report.to_string()?)
}

fn suite(entry: &SubmissionResult) -> TestSuite {
    let name = printable(&format!("{}/{}", entry.student, entry.problem)).into_owned();
    let mut suite = TestSuite::new(name.as_str());
    suite.add_properties(entry.score.map(|score| ("score".to_owned(), score.to_string())));
    suite.add_property(("max_score".to_owned(), entry.max_score.to_string()));
    suite.add_properties(entry.older_standard.clone().map(|flag| ("older_standard".to_owned(), flag)));
    if entry.tests.is_empty() {
        suite.add_test_case(case(&name, "build", entry.verdict, &entry.message));
    }
    for test in &entry.tests {
        let message = format!("{}\n{}", test.message, test.jury_message);
        let mut case = case(&name, &test.name, test.verdict, message.trim_matches('\n'));
        case.set_time(Duration::from_secs_f64(test.time_ms / 1e3));
        suite.add_test_case(case);
    }
    suite
}

fn case(suite: &str, name: &str, verdict: Verdict, message: &str) -> TestCase {
    let mut status = match verdict {
        Verdict::Accepted => TestCaseStatus::success(),
        Verdict::Skipped | Verdict::Missing => TestCaseStatus::skipped(),
        Verdict::JudgeError => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let headline = message.lines().next().unwrap_or(verdict.meaning());
    status.set_type(verdict.code()).set_message(&*printable(headline)).set_description(&*printable_lines(message));
    let mut case = TestCase::new(&*printable(name), status);
    case.set_classname(suite);
    case
}
