//! The kinds of task `calls` and `unit_tests`. The driver (`runner/driver.py`) imports the submission, runs one test
//! and writes a report, which is judged here, outside the sandbox.

mod call;
mod confirm;
mod report;
mod value;

use std::fs::File;
use std::io::{Read, Seek};

use self::call::Call;
pub use self::confirm::TestFileFaults;
use self::report::Report;
use crate::compare::Excerpts;
use crate::content::Digest;
use crate::engine::{Case, Evidence, Outcome, Remark};
use crate::fault::Fault;
use crate::problem::{Kind, Rules, Setup};
use crate::results::Verdict;
use crate::text::shorten;

/// A call, a value or a line of a message is cut to this many columns.
const MAX_WIDTH: usize = 200;
const MAX_LINES: usize = 20;

/// The driver's mode and its first arguments, for a task that needs the driver.
pub fn driver_arguments(rules: &Rules, setup: &Setup) -> Option<(&'static str, Vec<String>)> {
    match &rules.kind {
        Kind::Calls { module } => Some(("call", vec![module.clone()])),
        Kind::UnitTests { module, file } => Some(("unit-test", vec![module.clone(), file.clone()])),
        _ if rules.prompts => Some(("prompts", Vec::new())),
        _ => (!rules.support.is_empty() || !setup.files.is_empty()).then_some(("plain", Vec::new())),
    }
}

pub fn judge_report(rules: &Rules, case: &Case, mut output: &File) -> Result<Outcome, Fault> {
    let mut bytes = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut bytes)?;
    let (script, expected) = (case.input.bytes()?, case.answer.bytes()?);
    let (script, expected) = (String::from_utf8_lossy(&script), String::from_utf8_lossy(&expected));
    let call = matches!(rules.kind, Kind::Calls { .. }).then(|| Call::new(&script, &expected, &rules.comparison));

    let Some(report) = Report::parse(&bytes) else {
        let what = call.as_ref().map_or("the test", Call::source);
        return Ok(Outcome::new(Verdict::RuntimeError, format!("the program ended before {what} did")));
    };
    let mut outcome = match &call {
        Some(call) => call.judge(&report)?,
        None => judge_method(&report),
    };
    if matches!(outcome.verdict, Verdict::WrongAnswer | Verdict::RuntimeError) {
        let said = ["printed", "raised", "failed"].map(|field| report.get(field).unwrap_or_default());
        let remark = &mut outcome.evidence.get_or_insert_default().remark;
        if let Some(name) = report.get("missing") {
            *remark = Some(Remark::Missing(brief(name)));
        } else if !report.printed().is_empty() && said.iter().any(|text| text.contains("None")) {
            remark.get_or_insert(Remark::PrintedAndGaveNone);
        }
    }
    Ok(outcome)
}

fn judge_method(report: &Report) -> Outcome {
    let in_place = |text: &str| {
        let lines = text.lines().filter(|line| !line.is_empty()).take(MAX_LINES).chain(report.get("place"));
        Vec::from_iter(lines.map(|line| shorten(line, MAX_WIDTH))).join("\n")
    };
    if let Some(raised) = report.get("raised") {
        let what = if report.get("exited").is_some() { "the program ended before the test did" } else { raised };
        failed(Verdict::RuntimeError, in_place(what), None)
    } else if let Some(assertion) = report.get("failed") {
        failed(Verdict::WrongAnswer, in_place(assertion), None)
    } else if let Some(fault) = report.get("fault") {
        Outcome::new(Verdict::JudgeError, in_place(&format!("the test has a mistake: {fault}")))
    } else if let Some(reason) = report.get("skipped") {
        // A skip for everybody is settled before judging. This one may mean a pass or a failure.
        let cure = "have it pass or fail instead, or `exclude` it";
        let mut outcome =
            Outcome::new(Verdict::JudgeError, format!("the test skips itself ({}); {cure}", brief(reason)));
        outcome.evidence.get_or_insert_default().remark = Some(Remark::Skipped);
        outcome
    } else if report.get("passed").is_some() {
        Outcome::new(Verdict::Accepted, "")
    } else {
        Outcome::new(Verdict::RuntimeError, "the test did not run")
    }
}

fn failed(verdict: Verdict, message: String, outputs: Option<Excerpts>) -> Outcome {
    let output_hash = (verdict == Verdict::WrongAnswer).then(|| Digest::of(&message));
    let evidence = Evidence { outputs, output_hash, ..Evidence::default() };
    Outcome { evidence: Some(Box::new(evidence)), ..Outcome::new(verdict, message) }
}

/// A text as one short line.
fn brief(text: &str) -> String {
    let start: String = text.trim().chars().take(2 * MAX_WIDTH).collect();
    shorten(&start.replace('\n', "\\n"), MAX_WIDTH).into_owned()
}
