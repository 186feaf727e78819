//! `grader diff`: the comparison alone, on two files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Status, print};
use crate::compare::{Comparison, Mode, Tolerance};
use crate::report::terminal;
use crate::text::Clean;

/// Compare an output with an answer
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader diff 01.ans out.txt
  ./sol < 01.in | grader diff 01.ans - --tolerance 1e-6")]
pub struct Args {
    /// The answer; - is stdin
    expected: PathBuf,
    /// The output; - is stdin
    actual: PathBuf,
    /// tokens, lines, exact, unordered, spacing, ending or pattern
    #[arg(long, value_name = "M", default_value = "tokens")]
    mode: Mode,
    /// The absolute or relative error that numbers may have
    #[arg(long, value_name = "E")]
    tolerance: Option<f64>,
    /// Let upper and lower case match
    #[arg(long)]
    ignore_case: bool,
    /// Do not clean byte order marks and line ends first
    #[arg(long)]
    binary: bool,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let comparison = Comparison {
            mode: self.mode,
            ignore_case: self.ignore_case,
            tolerance: self.tolerance.map(Tolerance::either),
        };
        comparison.validate()?;
        ensure!(self.expected != Path::new("-") || self.actual != Path::new("-"), "only one of the two can be stdin");
        let difference = comparison.compare(self.open(&self.expected)?, self.open(&self.actual)?);
        let (expected, actual) = (self.expected.display(), self.actual.display());
        match difference.with_context(|| format!("cannot compare {expected} with {actual}"))? {
            None => Ok(Status::Fine),
            Some(difference) => print(&terminal::difference(&difference)).map(|()| Status::Failed),
        }
    }

    /// Pipes are welcome here, for `<(./sol)`.
    fn open(&self, path: &Path) -> Result<Box<dyn Read>> {
        let bytes: Box<dyn Read> = match path == Path::new("-") {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(path).with_context(|| format!("cannot read {}", path.display()))?),
        };
        Ok(if self.binary { bytes } else { Box::new(Clean::new(bytes)) })
    }
}
