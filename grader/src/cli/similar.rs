use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::Serialize;

use super::class::{parse_encoding, warn_of_unplaced};
use super::context::Context;
use super::options::RunOptions;
use super::{Status, print, print_bytes};
use crate::class::{self, Class, ClassSearch, KnownStudents};
use crate::content::Source;
use crate::report::terminal;
use crate::results::VERSION;
use crate::similarity::{self, ComparedSource, SimilarPair};

/// The problem's name where the files' names tell of none.
const UNNAMED: &str = "assignment";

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
        let mut class = self.class(&context)?;
        // Which problem a file was taken for matters to no grade here.
        class.notes.retain(|note| !note.ends_with(UNNAMED));
        let left_out = |file: &str, reason: &str| terminal::warning(&format!("{file} was not compared: {reason}"));
        warn_of_unplaced(&class, "compared");

        let (mut works, mut status) = (Vec::new(), Status::Fine);
        for student in &class.students {
            for (problem, submission) in &student.submissions {
                match &submission.source {
                    Ok(source) => works.push(ComparedSource { student: &student.id, problem, source }),
                    Err(reason) => {
                        left_out(&submission.file, reason);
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

    fn class(&self, context: &Context) -> Result<Class> {
        let unnamed = [UNNAMED.to_owned()];
        let search = ClassSearch {
            problems: &unnamed,
            chosen: true,
            others: &[],
            output_only: &[],
            languages: &context.workspace.languages,
            pattern: self.pattern.as_deref(),
            roster: None,
            excluded: &self.starter,
            earlier: &KnownStudents::default(),
            one_student: false,
            encoding: self.encoding,
            cache: &context.cache,
        };
        let mut known = context.workspace.problem_ids()?;
        // No test is needed, so outside a workspace any name will do.
        let id = |name: &String| match known.is_empty() && !name.contains('/') {
            true => Ok(name.clone()),
            false => context.load(name).map(|problem| problem.id),
        };
        let chosen = self.problem.iter().map(id).collect::<Result<Vec<_>>>()?;
        let is_guessed = known.is_empty();
        if is_guessed {
            known = class::guess_problems(&self.path, &search)?;
            // A guess that lacks a problem which the user named has misread the layout.
            if chosen.iter().any(|id| class::problem_named(&known, id).is_none()) {
                known.clear();
            }
        }

        if !chosen.is_empty() {
            known.retain(|id| class::problem_named(&chosen, id).is_none());
            class::find(&self.path, &ClassSearch { problems: &chosen, others: &known, ..search })
        } else if !known.is_empty() {
            let class = class::find(&self.path, &ClassSearch { problems: &known, chosen: false, ..search })?;
            if is_guessed && known.len() > class.students.len() {
                terminal::warning(
                    "the folders were taken for students; if they are problems, name each with --problem",
                );
            }
            Ok(class)
        } else {
            let needs_names = search.pattern.is_some_and(|pattern| pattern.contains("{problem}"));
            ensure!(!needs_names, "which names stand for {{problem}} in --pattern? Give each with --problem");
            class::find(&self.path, &search)
        }
    }
}

fn share(text: &str) -> Result<f64, String> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| "write it like 0.5 or 50%".to_owned())
}
