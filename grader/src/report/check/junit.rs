//! `check`'s report as JUnit XML.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{full_message, json_name};
use crate::authoring::check::{CheckReport, Finding, Level, ProblemReport};
use crate::text::printable;

/// A suite for each problem, with a case for each finding and for each thing that was found sound.
pub fn junit(check_report: &CheckReport) -> Result<String> {
    let mut report = Report::new("grader check");
    report.add_test_suites(check_report.problems.iter().map(|problem| suite(problem, check_report.strict)));
    Ok(report.to_string()?)
}

fn suite(problem: &ProblemReport, strict: bool) -> TestSuite {
    let id = printable(&problem.id);
    let whole = [("inputs", problem.valid_inputs), ("answers", problem.confirmed_answers)];
    let whole = whole.into_iter().filter(|(_, sound)| *sound > 0 && *sound == problem.tests).map(|(name, _)| name);
    let solutions = problem.solutions.iter().filter(|solution| solution.as_expected && !solution.reference);
    let sound = whole.chain(solutions.map(|solution| solution.file.as_str()));
    let sound = sound.map(|name| TestCase::new(&*printable(name), TestCaseStatus::success()));

    let mut suite = TestSuite::new(&*id);
    suite.add_property(("status".to_owned(), json_name(problem.status)));
    for mut case in problem.findings.iter().map(|finding| case(finding, strict)).chain(sound) {
        case.set_classname(&*id);
        suite.add_test_case(case);
    }
    suite
}

fn case(finding: &Finding, strict: bool) -> TestCase {
    let mut status = match finding.level {
        Level::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        level if level.fails(strict) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => TestCaseStatus::skipped(),
    };
    let headline = printable(finding.message.lines().next().unwrap_or_default());
    status.set_type(json_name(finding.level)).set_message(&*headline).set_description(full_message(finding));
    TestCase::new(format!("{} ({})", printable(&finding.file), json_name(finding.kind)), status)
}
