//! The command `grader check`.

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use super::context::Context;
use super::options::{Format, JudgeOptions};
use super::{Status, print, print_bytes};
use crate::authoring::check::{CheckReport, check};
use crate::report;

/// Check that problems, their tests and their answers are sound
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
        let check_report = CheckReport::new(check(&judge, &problems, &self.judging.selection())?, self.strict);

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
