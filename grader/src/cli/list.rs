//! The command `grader list`.

use anyhow::{Context as _, Result};
use clap::ValueEnum;
use serde_json::json;

use super::context::Context;
use super::options::RunOptions;
use super::{Status, print, print_bytes};
use crate::authoring::catalogue;
use crate::report::terminal;

/// Show the workspace's problems by topic and difficulty
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader list
  grader list --topic bfs --difficulty hard")]
pub struct Args {
    /// Only the problems with this topic
    #[arg(long, value_name = "T")]
    topic: Option<String>,
    /// Only the problems of this difficulty
    #[arg(long, value_name = "D")]
    difficulty: Option<String>,
    /// How to print the list
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: ListFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum ListFormat {
    #[default]
    Text,
    Json,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let context = Context::open(&RunOptions::default())?;
        context.workspace.root.as_ref().context("no judge.toml marks a workspace here; `grader init` makes one")?;
        let (ids, mut status) = (context.workspace.problem_ids()?, Status::Fine);
        let mut problems = Vec::new();
        for id in &ids {
            match context.load(id) {
                Ok(problem) => problems.push(problem),
                Err(error) => {
                    terminal::error(&format!("{id}: {error:#}"));
                    status = Status::Incomplete;
                }
            }
        }
        let listed = catalogue(problems, self.topic.as_deref(), self.difficulty.as_deref());
        match self.format {
            ListFormat::Json => print_bytes(format!("{:#}\n", json!({ "version": 1, "problems": listed })).as_bytes())?,
            ListFormat::Text if ids.is_empty() => print("The workspace has no problems; `grader new ID` makes one.\n")?,
            ListFormat::Text => print(&terminal::catalogue(&listed))?,
        }
        Ok(status)
    }
}
