//! The options and the warnings of every command that takes a class.

use std::collections::HashMap;
use std::path::PathBuf;

use encoding_rs::Encoding;

use super::context::Context;
use crate::class::{Class, ClassFinder, parse_encoding};
use crate::report::terminal;
use crate::units::count;

/// How many warnings of one kind are printed.
const MAX_WARNINGS: usize = 10;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct Layout {
    /// How the files are laid out, such as '{student}/{problem}.*' [default: found from their names]
    #[arg(long)]
    pub pattern: Option<String>,
    /// A CSV file of ids and names, which also shows who submitted nothing
    #[arg(long, value_name = "FILE")]
    pub roster: Option<PathBuf>,
    /// Take the path for one student's folder, whatever is in it
    #[arg(long, conflicts_with = "pattern")]
    pub one_student: bool,
    /// How sources, zips' names, the roster and the gradebook are written where they are not UTF-8, such as gbk or cp866
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    pub encoding: Option<&'static Encoding>,
}

impl Layout {
    pub fn finder<'a>(&self, context: &'a Context) -> ClassFinder<'a> {
        ClassFinder {
            pattern: self.pattern.clone(),
            roster: self.roster.clone(),
            one_student: self.one_student,
            encoding: self.encoding,
            ..ClassFinder::new(&context.workspace, &context.cache)
        }
    }
}

/// Names the files that are in no submission, and the matches that need a look.
pub fn warn_of_leftovers(class: &Class) {
    warn_of_unplaced(class, "judged");
}

/// Each reason gets its first few files, so that a heap of stray files hides no solution.
pub fn warn_of_unplaced(class: &Class, done: &str) {
    let (mut by_reason, mut hidden) = (HashMap::<_, usize>::new(), 0);
    for file in &class.unplaced {
        let seen = by_reason.entry(&file.reason).or_default();
        *seen += 1;
        if *seen <= MAX_WARNINGS {
            terminal::warning(&format!("{} was not {done}: {}", file.file, file.reason));
        } else {
            hidden += 1;
        }
    }
    if hidden > 0 {
        let files = count(hidden, "more file");
        terminal::warning(&format!("{files} not {done} for these reasons; `grader grade --dry-run` lists all"));
    }
    class.notes.iter().take(2 * MAX_WARNINGS).for_each(|note| terminal::warning(note));
    if let Some(hidden @ 1..) = class.notes.len().checked_sub(2 * MAX_WARNINGS) {
        terminal::warning(&format!("{} to check; `grader grade --dry-run` lists all", count(hidden, "more note")));
    }
}
