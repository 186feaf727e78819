//! The command line: one file for each command, which parses, calls the library and prints.

mod accounts;
mod cache;
mod check;
mod class;
mod context;
mod diff;
mod doctor;
mod generate;
mod grade;
mod list;
mod manual;
mod options;
mod run;
mod scores;
mod serve;
mod similar;
mod starter;
mod stress;
mod watch;
mod worker;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::{Parser, Subcommand};

use crate::report::terminal;

const EXAMPLES: &str = "\
Examples:
  grader init school && cd school
  grader serve
  grader grade class
  grader run sol.cpp --problem path/to/tests

Exit status: 0 if all is well, 1 if a failure was found, 2 if the job could not be done in full.";

/// Judges programs against tests, in a sandbox, and says why they fail
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    /// Work as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 100)]
    folder: Option<PathBuf>,
    #[command(subcommand)]
    command: Action,
}

#[derive(Subcommand)]
enum Action {
    Run(run::Args),
    Grade(grade::Args),
    Scores(scores::Args),
    Serve(serve::Args),
    Accounts(accounts::Accounts),
    Backup(accounts::Backup),
    Check(check::Args),
    Gen(generate::Args),
    Stress(stress::Args),
    Diff(diff::Args),
    Similar(similar::Args),
    Init(starter::Init),
    New(starter::New),
    List(list::Args),
    Worker(worker::Args),
    Doctor(doctor::Args),
    Cache(cache::Args),
    Completions(manual::Completions),
    Man(manual::Man),
}

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine = 0,
    /// A program, a test or an output was found wanting.
    Failed = 1,
    /// The job could not be done in full.
    Incomplete = 2,
}

pub fn main() -> ExitCode {
    let status = dispatch(Cli::parse()).unwrap_or_else(|error| {
        // Whoever closed the pipe has read enough.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            terminal::error(&format!("{error:#}"));
        }
        Status::Incomplete
    });
    ExitCode::from(status as u8)
}

fn dispatch(cli: Cli) -> Result<Status> {
    if let Some(folder) = &cli.folder {
        std::env::set_current_dir(folder).with_context(|| format!("cannot enter {}", folder.display()))?;
    }
    match cli.command {
        Action::Run(args) => args.run(),
        Action::Grade(args) => args.run(),
        Action::Scores(args) => args.run(),
        Action::Serve(args) => args.run(),
        Action::Accounts(args) => args.run(),
        Action::Backup(args) => args.run(),
        Action::Check(args) => args.run(),
        Action::Gen(args) => args.run(),
        Action::Stress(args) => args.run(),
        Action::Diff(args) => args.run(),
        Action::Similar(args) => args.run(),
        Action::Init(args) => args.run(),
        Action::New(args) => args.run(),
        Action::List(args) => args.run(),
        Action::Worker(args) => args.run(),
        Action::Doctor(args) => args.run(),
        Action::Cache(args) => args.run(),
        Action::Completions(args) => args.run(),
        Action::Man(args) => args.run(),
    }
}

/// Writes to stdout, in colour only if it is wanted there.
fn print(text: &str) -> Result<()> {
    if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
        return print_bytes(anstream::adapter::strip_str(text).to_string().as_bytes());
    }
    print_bytes(text.as_bytes())
}

fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).context("cannot write to stdout")
}
