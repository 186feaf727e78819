//! `check`'s report as JUnit XML.

use anyhow::Result;
use askama::Template;

use super::{full_message, json_name};
use crate::authoring::check::{CheckReport, Finding, Level, ProblemReport};
use crate::report::junit::{JunitCase, JunitReport, JunitStatus, JunitSuite};

/// A suite for each problem, with a case for each finding and for each thing that was found sound.
pub fn junit(check_report: &CheckReport) -> Result<String> {
    let suites = check_report.problems.iter().map(|problem| suite(problem, check_report.strict)).collect();
    Ok(JunitReport { name: "grader check", suites }.render()?)
}

fn suite(problem: &ProblemReport, strict: bool) -> JunitSuite {
    let whole = [("inputs", problem.valid_inputs), ("answers", problem.confirmed_answers)];
    let whole = whole.into_iter().filter(|(_, sound)| *sound > 0 && *sound == problem.tests).map(|(name, _)| name);
    let solutions = problem.solutions.iter().filter(|solution| solution.as_expected && !solution.reference);
    let sound = whole.chain(solutions.map(|solution| solution.file.as_str()));
    let sound = sound.map(|name| JunitCase { name: name.to_owned(), ..JunitCase::default() });
    let cases = problem.findings.iter().map(|finding| case(finding, strict)).chain(sound).collect();
    JunitSuite { name: problem.id.clone(), properties: vec![("status", json_name(problem.status))], cases }
}

fn case(finding: &Finding, strict: bool) -> JunitCase {
    JunitCase {
        name: format!("{} ({})", finding.file, json_name(finding.kind)),
        seconds: None,
        status: match finding.level {
            Level::Error => JunitStatus::Error,
            level if level.fails(strict) => JunitStatus::Failure,
            _ => JunitStatus::Skipped,
        },
        kind: json_name(finding.level),
        headline: finding.message.lines().next().unwrap_or_default().to_owned(),
        text: full_message(finding),
    }
}
