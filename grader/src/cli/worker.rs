use std::num::NonZeroUsize;

use anyhow::{Context as _, Result};

use super::Status;
use super::context::Context;
use super::options::{RunOptions, Server};
use crate::cluster::{Notice, Worker};
use crate::report::terminal;
use crate::text::printable;

/// Judge for others, on this machine's cores
#[derive(clap::Args)]
#[command(after_help = "Examples:
  export GRADER_CLUSTER=nats://user:password@host:4222
  grader worker
  grader worker -C lab -j 4    # with the languages of lab/judge.toml")]
pub struct Args {
    /// What results call this machine [default: its host name]
    #[arg(long)]
    name: Option<String>,
    /// Programs to run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    server: Server,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let access = self.server.access().context("name the server with --cluster URL, or in GRADER_CLUSTER")?;
        let context = Context::open(&RunOptions { jobs: self.jobs, ..RunOptions::default() })?;
        let private: Vec<_> = access.secret_files().chain(&context.workspace.root).cloned().collect();
        let worker = Worker {
            name: self.name.unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into_owned()),
            engine: context.engine()?,
            languages: context.workspace.languages.clone(),
            cache: context.cache.clone(),
            private,
            log: |notice| match notice {
                Notice::Note(note) => terminal::note(&printable(&note)),
                Notice::Warning(warning) => terminal::warning(&warning),
            },
        };
        match worker.serve(&access)? {}
    }
}
