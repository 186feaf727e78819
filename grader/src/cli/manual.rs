//! Shell completions and man pages, from the command line's own definition.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::{Cli, Status, print_bytes};

/// Print a script that completes commands in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:
  grader completions bash > ~/.local/share/bash-completion/completions/grader")]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Print the man page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader man | man -l -
  grader man ~/.local/share/man/man1")]
pub struct Man {
    /// Where to write grader.1, grader-run.1 and the rest
    #[arg(value_name = "DIR")]
    into: Option<PathBuf>,
}

impl Completions {
    pub fn run(self) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "grader", &mut script);
        print_bytes(&script).map(|()| Status::Fine)
    }
}

impl Man {
    pub fn run(self) -> Result<Status> {
        if let Some(folder) = &self.into {
            let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
            written.with_context(|| format!("cannot write to {}", folder.display()))?;
        } else {
            let mut page = Vec::new();
            clap_mangen::Man::new(Cli::command()).render(&mut page)?;
            print_bytes(&page)?;
        }
        Ok(Status::Fine)
    }
}
