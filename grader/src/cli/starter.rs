//! The commands `grader init` and `grader new`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Status, print};
use crate::authoring::{self, ProblemKind};
use crate::text::printable;
use crate::workspace::Workspace;

/// Write a starter workspace, with one complete problem and a tiny class
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader init school
  grader -C school grade class")]
pub struct Init {
    /// Where it goes; no file there is replaced
    #[arg(value_name = "DIR", default_value = ".")]
    path: PathBuf,
}

/// Add the skeleton of a problem to the workspace
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader new two-sum
  grader new leap --kind calls")]
pub struct New {
    /// The name of its folder, which students name their files after
    id: String,
    /// What students hand in, and how it is tested
    #[arg(long, value_enum, default_value_t)]
    kind: ProblemKind,
}

impl Init {
    pub fn run(self) -> Result<Status> {
        authoring::init(&self.path)?;
        let name = printable(&self.path.to_string_lossy()).into_owned();
        let (place, step) = if self.path == Path::new(".") {
            ("here".to_owned(), String::new())
        } else {
            (format!("in {name}"), format!("  cd {}\n", shlex::try_quote(&name)?))
        };
        print(&format!(
            "Made a workspace {place}, with one problem and a class of three. Try:\n{step}  grader check\n  grader grade class\n"
        ))?;
        Ok(Status::Fine)
    }
}

impl New {
    pub fn run(self) -> Result<Status> {
        let (folder, tests) = authoring::new_problem(&Workspace::find(Path::new("."))?, &self.id, self.kind)?;
        let [folder, tests] = [folder, tests].map(|path| printable(&path.to_string_lossy()).into_owned());
        let id = &self.id;
        let steps = match self.kind {
            ProblemKind::Program => format!(
                "put tests in {tests}, as NAME.in with NAME.ans,\n  \
                 or name a reference, a generator and a recipe in {folder}/problem.toml and run `grader gen {id}`"
            ),
            _ => format!("write your own tests in {tests}, and a right answer in {folder}/reference.py"),
        };
        print(&format!("Made {folder}. Next:\n  {steps};\n  then run `grader check {id}`\n"))?;
        Ok(Status::Fine)
    }
}
