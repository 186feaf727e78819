//! `grader scores`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Status, print};
use crate::course::Course;
use crate::grading::{LoadedTerm, load_term};
use crate::report::folder::ResultsFolder;
use crate::report::{html, sheets, terminal};
use crate::text::printable;
use crate::workspace::Workspace;

/// Print the term's table from the assignments that have been graded, and write it as sheets and a page
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader grade --assignment hw1
  grader scores")]
pub struct Args {
    /// The folder that holds each assignment's results, and gets the table [default: results, beside judge.toml]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let course = Course::of(&Workspace::find(Path::new("."))?)?;
        let out = self.out.unwrap_or_else(|| course.results_folder());
        let LoadedTerm { term, ungraded, warnings } = load_term(&course, &out)?;
        let (workbook, page) = rayon::join(|| sheets::term_xlsx(&term), || html::term_page(&term));
        let files = [("term.csv", sheets::term_csv(&term)?), ("term.xlsx", workbook?), ("term.html", page?)];
        let mut folder = ResultsFolder::open(&out, || terminal::note("waiting for another grader to finish"));
        let saved = folder.create().and_then(|()| folder.save_term(files.map(|(name, it)| (name.into(), it)).into()));

        print(&terminal::term(&term))?;
        warnings.iter().for_each(|warning| terminal::warning(warning));
        let mut notes = saved?;
        if !ungraded.is_empty() {
            notes.push(format!("not graded yet, and so not counted: {}", ungraded.join(", ")));
        }
        notes.push(format!("open {}; term.csv and term.xlsx are beside it", out.join("term.html").display()));
        notes.iter().for_each(|note| terminal::note(&printable(note)));
        Ok(if term.warnings().is_empty() { Status::Fine } else { Status::Incomplete })
    }
}
