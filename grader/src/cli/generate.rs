//! The command `grader gen`.

use anyhow::Result;
use clap::value_parser;

use super::context::Context;
use super::options::{RunOptions, new_seed};
use super::{Status, print};
use crate::authoring::{ExtraTests, generate};
use crate::report::terminal;
use crate::text::printable;

/// Write the recipes' tests, and the reference's answers
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader gen
  grader gen camelot --count 10 --group large")]
pub struct Args {
    /// Problems' ids, or paths of folders with a problem.toml [default: the enclosing problem, or all]
    #[arg(value_name = "P")]
    problems: Vec<String>,
    /// Also add N new tests, none with an input that the problem has already
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=1_000_000))]
    count: Option<u32>,
    /// The seed of the new tests [default: a new one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// The group of the new tests [default: the last that is worth points]
    #[arg(long, value_name = "G", requires = "count")]
    group: Option<String>,
    /// The generator's size for the new tests, from 1 to 100 [default: the larger ones that suit the group]
    #[arg(long, value_name = "N", requires = "count", value_parser = value_parser!(u32).range(1..=100))]
    size: Option<u32>,
    /// Replace also what a person wrote or edited, where a recipe or the reference gives something else
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    running: RunOptions,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let Self { problems: names, count, seed, group, size, force, running } = self;
        let mut context = Context::open(&running)?;
        context.workspace.unfinished = true;
        let problems = context.load_each(&names)?;
        context.workspace.unfinished = false;
        let judge = context.judge(problems.iter().flat_map(|(_, loaded)| loaded), &[])?;
        let extra =
            count.map(|count| ExtraTests { count: count as usize, seed: seed.unwrap_or_else(new_seed), group, size });

        let mut status = Status::Fine;
        for (name, loaded) in problems {
            let mut fail = |fault: &str| {
                terminal::error(&format!("{name}: {fault}"));
                status = Status::Incomplete;
            };
            if names.is_empty() && loaded.as_ref().is_ok_and(|problem| problem.testdata.is_none()) {
                print(&format!("{}: passed over, as nothing is written into a package\n", printable(&name)))?;
                continue;
            }
            match loaded.and_then(|problem| generate(&judge, &problem, extra.as_ref(), force)) {
                Ok(generated) => {
                    generated.warnings.iter().for_each(|warning| terminal::warning(warning));
                    generated.faults.iter().for_each(|fault| fail(fault));
                    print(&terminal::generated(&name, &generated, extra.as_ref().map(|extra| extra.seed)))?;
                    // Its groups must be in order by now.
                    if let Err(error) = context.load(&name) {
                        fail(&format!("{error:#}"));
                    }
                }
                Err(error) => fail(&format!("{error:#}")),
            }
        }
        Ok(status)
    }
}
