//! JUnit XML. The results have a suite for each submission, and a case for each test.

use anyhow::Result;
use askama::Template;

use crate::results::{Results, SubmissionResult, Verdict};
use crate::text::{printable, printable_lines};

/// The template spells out control characters, which XML cannot hold.
#[derive(Template)]
#[template(path = "junit.xml", whitespace = "preserve")]
pub(super) struct JunitReport<'a> {
    pub name: &'a str,
    pub suites: Vec<JunitSuite>,
}

pub(super) struct JunitSuite {
    pub name: String,
    pub properties: Vec<(&'static str, String)>,
    pub cases: Vec<JunitCase>,
}

#[derive(Default)]
pub(super) struct JunitCase {
    pub name: String,
    pub seconds: Option<f64>,
    pub status: JunitStatus,
    /// These three describe a case that did not pass.
    pub kind: String,
    pub headline: String,
    pub text: String,
}

/// It is displayed as the name of its element.
#[derive(Clone, Copy, Default, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum JunitStatus {
    #[default]
    Passed,
    Skipped,
    Failure,
    Error,
}

impl JunitSuite {
    fn totals(&self) -> String {
        totals(std::slice::from_ref(self))
    }
}

/// The attributes that count the cases.
fn totals(suites: &[JunitSuite]) -> String {
    let cases = || suites.iter().flat_map(|suite| &suite.cases);
    let [skipped, failures, errors] = [JunitStatus::Skipped, JunitStatus::Failure, JunitStatus::Error]
        .map(|status| cases().filter(|case| case.status == status).count());
    format!(r#"tests="{}" skipped="{skipped}" failures="{failures}" errors="{errors}""#, cases().count())
}

pub fn render(results: &Results) -> Result<String> {
    let name = results.assignment.as_ref().map_or("grader", |assignment| &assignment.title);
    Ok(JunitReport { name, suites: results.results.iter().map(suite).collect() }.render()?)
}

fn suite(result: &SubmissionResult) -> JunitSuite {
    let mut properties = Vec::from_iter(result.score.map(|score| ("score", score.to_string())));
    properties.push(("max_score", result.max_score.to_string()));
    if result.days_late > 0 || result.adjustment.is_some() {
        let points =
            [("penalty", Some(result.penalty)), ("adjustment", result.adjustment), ("final_score", result.final_score)];
        properties.extend(points.into_iter().filter_map(|(name, points)| Some((name, points?.to_string()))));
    }
    properties.extend(result.older_standard.clone().map(|flag| ("older_standard", flag)));
    let mut cases = Vec::new();
    if result.tests.is_empty() {
        cases.push(case("build", None, result.verdict, &result.message));
    }
    for test in &result.tests {
        let message = format!("{}\n{}", test.message, test.jury_message);
        cases.push(case(&test.name, Some(test.time_ms / 1e3), test.verdict, message.trim_matches('\n')));
    }
    JunitSuite { name: format!("{}/{}", result.student, result.problem), properties, cases }
}

fn case(name: &str, seconds: Option<f64>, verdict: Verdict, message: &str) -> JunitCase {
    let status = match verdict {
        Verdict::Accepted => JunitStatus::Passed,
        Verdict::Skipped | Verdict::Missing => JunitStatus::Skipped,
        Verdict::JudgeError => JunitStatus::Error,
        _ => JunitStatus::Failure,
    };
    let headline = message.lines().next().unwrap_or(verdict.meaning()).to_owned();
    JunitCase { name: name.to_owned(), seconds, status, kind: verdict.to_string(), headline, text: message.to_owned() }
}
