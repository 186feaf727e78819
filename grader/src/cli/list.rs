//! The command `grader list`.

use anyhow::{Context as _, Result};
use clap::ValueEnum;
use serde_json::{Value, json};

use super::context::Context;
use super::options::RunOptions;
use super::{Status, print, print_bytes};
use crate::authoring::catalogue;
use crate::course::{Assignment, Course};
use crate::report::terminal;

/// Show the workspace's problems by topic and difficulty, and its assignments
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
        let (course, mut assignments) = (Course::of(&context.workspace)?, Vec::new());
        // A topic or a difficulty asks for problems alone.
        for id in course.assignment_ids().into_iter().filter(|_| self.topic.is_none() && self.difficulty.is_none()) {
            match course.assignment(id) {
                Ok(assignment) => assignments.push(assignment),
                Err(error) => {
                    terminal::error(&format!("{error:#}"));
                    status = Status::Incomplete;
                }
            }
        }
        match self.format {
            ListFormat::Json => {
                let assignments: Vec<_> = assignments.iter().map(assignment_json).collect();
                let document = json!({ "version": 1, "problems": listed, "assignments": assignments });
                print_bytes(format!("{document:#}\n").as_bytes())?;
            }
            ListFormat::Text if ids.is_empty() => print("The workspace has no problems; `grader new ID` makes one.\n")?,
            ListFormat::Text => print(&terminal::catalogue(&listed))?,
        }
        if matches!(self.format, ListFormat::Text) && !assignments.is_empty() {
            print(&terminal::assignments(&assignments))?;
        }
        Ok(status)
    }
}

fn assignment_json(Assignment { id, title, problems, class, start, policy, weight, .. }: &Assignment) -> Value {
    json!({
        "id": id,
        "title": title,
        "problems": problems,
        "class": class.as_ref().map(|class| class.get_ref()),
        "start": start,
        "due": policy.due,
        "end": policy.end,
        "late_penalty": policy.late_penalty,
        "counts": policy.counts.to_string(),
        "weight": weight,
    })
}
