//! The command `grader check`.

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use super::context::Context;
use super::options::{Format, JudgeOptions};
use super::{Status, print, print_bytes};
use crate::authoring::check::{CheckReport, Finding, Level, ProblemReport, Topic, check};
use crate::course::Course;
use crate::files::familiar;
use crate::grading::{CourseMistake, check_course};
use crate::report;

/// Check that problems, their tests and their answers are sound, and find mistakes in assignments
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader check
  grader check camelot path/to/package.zip
  grader check --strict --format junit > report.xml")]
pub struct Args {
    /// Problems' ids, or paths of folders of tests, packages or zips [default: the enclosing problem, or all]
    #[arg(value_name = "P")]
    problems: Vec<String>,
    /// Fail also on warnings, and on whatever could not be verified
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    judging: JudgeOptions,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let context = Context::open(&self.judging.running)?;
        let problems = context.load_each(&self.problems)?;
        let judge = context.judge(problems.iter().flat_map(|(_, loaded)| loaded), &[])?;
        let judge = context.connect(judge, &self.judging)?;
        let mut reports = check(&judge, &problems, &self.judging.selection())?;
        if self.problems.is_empty() {
            reports.extend(course_report(&context)?);
        }
        let check_report = CheckReport::new(reports, self.strict);

        let format = self.judging.format;
        if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            let checkout = env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
            format.remark(&report::check::annotations(&check_report, checkout.as_deref()))?;
        }
        match format {
            Format::Text => print(&report::check::text(&check_report))?,
            Format::Json => print_bytes((serde_json::to_string_pretty(&check_report)? + "\n").as_bytes())?,
            Format::Junit => print_bytes(report::check::junit(&check_report)?.as_bytes())?,
        }
        Ok(match (check_report.is_complete(), check_report.passed) {
            (false, _) => Status::Incomplete,
            (true, false) => Status::Failed,
            (true, true) => Status::Fine,
        })
    }
}

/// The course has an entry in the report only if something is wrong with it.
fn course_report(context: &Context) -> Result<Option<ProblemReport>> {
    let Some(root) = &context.workspace.root else { return Ok(None) };
    let file = familiar(&root.join("judge.toml")).display().to_string();
    let finding = |CourseMistake { error, is_warning }| {
        let (level, message) = (if is_warning { Level::Warning } else { Level::Failure }, format!("{error:#}"));
        Finding { level, kind: Topic::Assignment, file: file.clone(), line: None, message, outputs: None }
    };
    let findings = check_course(&Course::of(&context.workspace)?).into_iter().map(finding).collect();
    let mut report = ProblemReport { id: "assignments".to_owned(), findings, ..ProblemReport::default() };
    report.finish();
    Ok(Some(report).filter(|report| !report.findings.is_empty()))
}
