//! `grader similar`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::Serialize;

use super::class::{Layout, warn_of_unplaced};
use super::context::Context;
use super::options::RunOptions;
use super::{Status, print, print_bytes};
use crate::class::{ClassFinder, parse_encoding};
use crate::content::Source;
use crate::report::terminal;
use crate::results::VERSION;
use crate::similarity::{self, ComparedSource, SimilarPair};

/// List pairs of sources that look copied
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader similar class
  grader similar download.zip --problem camelot --starter handout/camelot.cpp

A pair is evidence to read, not a finding. The report of `grader grade` shows its passages side by side.")]
pub struct Args {
    /// A folder or a zip of submissions
    path: PathBuf,
    /// A problem's id or path [default: the workspace's problems, or else those that the files are named for]
    #[arg(short, long, value_name = "P")]
    problem: Vec<String>,
    /// How the files are laid out, such as '{student}/{problem}.*' [default: found from their names]
    #[arg(long)]
    pattern: Option<String>,
    /// How the names in zips are written where they are not UTF-8, such as gbk or cp866
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    encoding: Option<&'static encoding_rs::Encoding>,
    /// A file or folder of code that everyone was given, which then counts for nothing
    #[arg(long, value_name = "FILE")]
    starter: Vec<PathBuf>,
    /// List the pairs that are at least this alike: 0.5 or 50%
    #[arg(long, value_name = "S", default_value_t = similarity::DEFAULT_MIN_SCORE, value_parser = share)]
    min_score: f64,
    /// How to print the pairs
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: PairsFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum PairsFormat {
    Text,
    Json,
}

#[derive(Serialize)]
struct PairsDocument<'a> {
    version: u32,
    pairs: &'a [SimilarPair],
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let context = Context::open(&RunOptions::default())?;
        let read = |path: &PathBuf| Source::read(path, Path::new("/"), &[]);
        let starters = self.starter.iter().map(read).collect::<Result<Vec<_>>>()?;
        let layout = Layout { pattern: self.pattern, encoding: self.encoding, ..Layout::default() };
        let finder = ClassFinder { excluded: self.starter, ..layout.finder(&context) };
        let class = finder.find_without_tests(&self.path, &self.problem)?;
        warn_of_unplaced(&class, "compared");

        let (mut works, mut status) = (Vec::new(), Status::Fine);
        for student in &class.students {
            for (problem, submission) in &student.submissions {
                match &submission.source {
                    Ok(source) => works.push(ComparedSource { student: &student.id, problem, source }),
                    Err(reason) => {
                        terminal::warning(&format!("{} was not compared: {reason}", submission.file));
                        status = Status::Incomplete;
                    }
                }
            }
        }
        ensure!(!works.is_empty(), "there is nothing to compare in {}", self.path.display());

        let pairs = similarity::find(&works, &starters, self.min_score);
        match self.format {
            PairsFormat::Text => print(&terminal::similar(&pairs, &class, &works, self.min_score))?,
            PairsFormat::Json => {
                let json = serde_json::to_string(&PairsDocument { version: VERSION, pairs: &pairs })?;
                print_bytes((json + "\n").as_bytes())?;
            }
        }
        Ok(status)
    }
}

fn share(text: &str) -> Result<f64, String> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| "write it like 0.5 or 50%".to_owned())
}
