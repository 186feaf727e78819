//! Options that several commands share.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum, value_parser};

use super::{print, print_bytes};
use crate::cluster::{Access, Secret};
use crate::database::choose_folder;
use crate::judge::{FileNames, Selection};
use crate::report::{junit, terminal};
use crate::results::Results;
use crate::units::{Size, TimeLimit, parse_time};
use crate::workspace::Workspace;

/// For every command that runs programs.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Running programs")]
pub struct RunOptions {
    /// Programs to run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Neither read nor keep anything in the cache
    #[arg(long)]
    pub no_cache: bool,
    /// Let programs do whatever you can; only for programs that you trust
    #[arg(long)]
    pub no_sandbox: bool,
}

/// For every command that gives verdicts.
#[derive(Args, Clone, Debug, Default)]
pub struct JudgeOptions {
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    #[command(flatten)]
    pub running: RunOptions,
    /// CPU time for each test, such as 2s; or 2x to scale each problem's own
    #[arg(long, value_name = "TIME")]
    pub time_limit: Option<TimeLimit>,
    /// Memory for each test, such as 512MiB
    #[arg(long, value_name = "SIZE")]
    pub memory_limit: Option<Size>,
    /// Also offer the input as NAME.in, and take the output from NAME.out; or name both, as in.txt,out.txt.
    /// '{problem}' stands for each problem's id
    #[arg(long = "files", value_name = "NAME")]
    pub file_names: Option<FileNames>,
    #[command(flatten)]
    pub server: Server,
    /// How long jobs wait for a worker, or for the server to come back
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = parse_time)]
    pub cluster_wait: Duration,
}

/// For workers, and for the commands that can use them.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Cluster")]
pub struct Server {
    /// The cluster's NATS server, such as nats://user:password@host:4222; tls:// insists on TLS
    #[arg(long, value_name = "URL", env = "GRADER_CLUSTER", hide_env_values = true)]
    cluster: Option<Secret>,
    /// A NATS .creds file, or a file with an NKey seed
    #[arg(long, value_name = "FILE", env = "GRADER_CLUSTER_CREDS")]
    cluster_creds: Option<PathBuf>,
    /// Insist on TLS, and trust the authorities in this PEM file
    #[arg(long, value_name = "FILE", env = "GRADER_CLUSTER_CA")]
    cluster_ca: Option<PathBuf>,
    /// This machine's TLS certificate, if the server asks for one
    #[arg(long, value_name = "FILE", env = "GRADER_CLUSTER_CERT", requires = "cluster_key")]
    cluster_cert: Option<PathBuf>,
    /// That certificate's private key
    #[arg(long, value_name = "FILE", env = "GRADER_CLUSTER_KEY", requires = "cluster_cert")]
    cluster_key: Option<PathBuf>,
}

/// For the commands of the site.
#[derive(Args, Clone, Debug)]
pub struct DataFolder {
    /// The folder of the site's database [default: .site, beside judge.toml]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct Fresh {
    /// Add N newly generated tests, which count for the verdict but not the score
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true, value_parser = value_parser!(u32).range(..=1_000_000))]
    pub fresh: u32,
    /// The seed of the fresh tests [default: a new one]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
}

impl JudgeOptions {
    pub fn selection(&self) -> Selection {
        Selection {
            time_limit: self.time_limit,
            memory_limit: self.memory_limit,
            files: self.file_names.clone(),
            ..Selection::default()
        }
    }
}

impl Server {
    /// `None` if no server is named. An empty name overrides the environment's.
    pub fn access(&self) -> Option<Access> {
        Some(Access {
            url: self.cluster.clone().filter(|url| !url.is_empty())?,
            credentials: self.cluster_creds.clone(),
            authorities: self.cluster_ca.clone(),
            certificate: self.cluster_cert.clone().zip(self.cluster_key.clone()),
        })
    }
}

impl DataFolder {
    /// The workspace's root, and the folder.
    pub fn choose(&self, workspace: &Workspace) -> Result<(PathBuf, PathBuf)> {
        let root = workspace.root.clone().context("no judge.toml marks a workspace here; `grader init` makes one")?;
        let folder = choose_folder(&root, self.data.as_deref())?;
        Ok((root, folder))
    }
}

impl Fresh {
    pub fn added_to(&self, selection: Selection) -> Selection {
        Selection { fresh: self.fresh as usize, seed: self.seed.unwrap_or_else(new_seed), ..selection }
    }
}

impl Format {
    /// Text for people: on stdout, unless a program reads that.
    pub fn remark(self, text: &str) -> Result<()> {
        if self == Self::Text {
            return print(text);
        }
        terminal::note(text.trim_end());
        Ok(())
    }

    pub fn print(self, results: &Results, text: impl FnOnce() -> String) -> Result<()> {
        match self {
            Self::Text => print(&text()),
            Self::Json => print_bytes(&results.to_json()?),
            Self::Junit => print_bytes(junit::render(results)?.as_bytes()),
        }
    }
}

/// Short enough to type again.
pub fn new_seed() -> u64 {
    RandomState::new().hash_one(()) % 1_000_000_000
}
