use std::num::NonZeroUsize;

use anyhow::{Context as _, Result};

use super::Status;
use super::context::Context;
use super::options::{Running, Server};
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
        let context = Context::open(&Running { jobs: self.jobs, ..Running::default() })?;
        let private: Vec<_> = access.secret_files().chain(&context.workspace.root).cloned().collect();
        let worker = Worker {
            name: self.name.unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into_owned()),
            judge: context.judge([], &private)?,
            private,
            cache_size: context.workspace.settings.cache_size,
            say: |notice| match notice {
                Notice::Note(note) => terminal::note(&printable(&note)),
                Notice::Warning(warning) => terminal::warning(&warning),
            },
        };
        match worker.serve(&access)? {}
    }
}
