//! The coach's report and a page for each student. docs/reports.md says what each shows and hides.

mod class;
mod coach;
pub mod listing;
pub mod markdown;
pub mod markup;
pub mod pairs;
pub mod privacy;
mod problem;
pub mod rules;
mod student;
pub mod submission;
mod term;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use self::class::ClassTable;
pub use self::class::page_paths;
pub use self::term::term_page;
use crate::content::Source;
use crate::explain::Pictures;
use crate::results::{Feedback, Results};
use crate::similarity::SimilarPair;

pub const REPORT: &str = "report.html";

/// What the pages show beyond the results. Whatever is absent is left out of them.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// By student and problem.
    pub submissions: BTreeMap<(String, String), Submitted>,
    /// By problem.
    pub documents: BTreeMap<String, Documents>,
    pub pictures: Pictures,
    /// From [`crate::similarity::find`].
    pub pairs: Vec<SimilarPair>,
    pub feedback: Feedback,
}

#[derive(Clone, Debug, Default)]
pub struct Submitted {
    pub source: Source,
    /// The shell command that judges it again.
    pub command: Option<String>,
}

/// Markdown is rendered; a file of another format is named.
#[derive(Clone, Debug, Default)]
pub struct Documents {
    pub statement: Option<PathBuf>,
    pub analysis: Option<PathBuf>,
}

impl Extras {
    fn submitted(&self, student: &str, problem: &str) -> Option<&Submitted> {
        self.submissions.get(&(student.to_owned(), problem.to_owned()))
    }
}

/// Each file with its path in the results folder: [`REPORT`], then the pages under `students/`.
pub fn render(results: &Results, extras: &Extras) -> Result<Vec<(String, Vec<u8>)>> {
    let class = ClassTable::new(results, extras);
    let students = class.students.par_iter().map(|student| {
        // Both pages show each source, which is highlighted once.
        let listings: Vec<_> = student.work().map(|(result, _)| listing::of_submission(result, extras)).collect();
        let page = student::page(&class, student, &listings)?;
        Ok(((student.page.clone(), page.into_bytes()), coach::views(&class, student, &listings)?))
    });
    let (mut files, views): (Vec<_>, Vec<_>) = students.collect::<Result<_>>()?;
    files.insert(0, (REPORT.to_owned(), coach::page(&class, &views)?.into_bytes()));
    Ok(files)
}

#[cfg(test)]
mod tests;
