//! One file of a student's, and which problem it is for.

use std::cell::Cell;
use std::io::Read;
use std::path::Path;

use super::problems::Problems;
use super::tree::Leaf;
use super::work::{Item, Placement};
use super::{ClassSearch, names};
use crate::cache::Cache;
use crate::content::{Blob, ProgramFile, is_elf, is_header};
use crate::files;
use crate::units::Size;

pub struct StudentFile<'a> {
    pub item: &'a Item,
    /// Its contents, under the name that it had before browsers and editors added to it.
    pub file: ProgramFile,
    pub language: Option<&'a str>,
    pub matched: Option<Match<'a>>,
    /// Whether it is in a submission, or listed as an earlier attempt.
    pub is_used: Cell<bool>,
    cache: &'a Cache,
}

#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub problem: &'a str,
    pub kind: MatchKind,
}

/// Why a file is taken to be for a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchKind {
    /// It has the problem's name.
    Name,
    /// The problem's id is a word of its name.
    Word,
    /// A folder around it is named for the problem, or the layout says so.
    Folder,
    /// The problem's id is a word of a folder's name.
    FolderWord,
    /// Just one problem is graded.
    OnlyProblem,
}

impl<'a> StudentFile<'a> {
    pub fn new(item: &'a Item, search: &ClassSearch<'a>, problems: &Problems<'a>) -> Self {
        let (folder, name) = names::split(&item.own);
        let mut repaired = names::repair(name, search.languages);
        // A problem may really be called `task-1`.
        if item.attempt.serial.is_some() && folder.is_empty() && problems.named(names::stem(&repaired)).is_none() {
            repaired = names::repair(&names::without_upload_count(name), search.languages);
        }
        let origin = match &item.found {
            Leaf::File(path) => Ok(path.clone()),
            other => Err(other.fault().unwrap_or_default().to_owned()),
        };
        let path = format!("{folder}{repaired}");
        Self {
            item,
            language: search.languages.of_file(&repaired),
            matched: find_match(&path, &item.placement, problems),
            file: ProgramFile::new(path, origin),
            is_used: Cell::new(false),
            cache: search.cache,
        }
    }

    pub fn path(&self) -> &str {
        &self.file.path
    }

    pub fn shown(&self) -> &'a str {
        &self.item.shown
    }

    /// Only code is held in memory, where a class's executables and outputs would not fit.
    pub fn blob(&self) -> Result<Blob, String> {
        if self.is_code() { self.file.blob() } else { self.file.read(Size(Blob::HELD), |path| self.cache.read(path)) }
    }

    /// Why it is for `problem`, if it is.
    pub fn match_for(&self, problem: &str) -> Option<MatchKind> {
        self.matched.filter(|matched| matched.problem == problem).map(|matched| matched.kind)
    }

    /// The innermost folder around it that is named for a problem: that problem, and the folder with its slash.
    pub fn problem_folder(&self, problems: &Problems<'a>) -> Option<(&'a str, &str)> {
        problem_folder(self.path(), problems)
    }

    pub fn is_executable(&self) -> bool {
        self.language.is_none() && matches!(&self.item.found, Leaf::File(path) if is_executable(path))
    }

    pub fn is_code(&self) -> bool {
        self.language.is_some() || is_header(self.path())
    }
}

impl AsRef<ProgramFile> for StudentFile<'_> {
    fn as_ref(&self) -> &ProgramFile {
        &self.file
    }
}

/// A file's own name comes before its folder's.
fn find_match<'a>(path: &str, placement: &'a Placement, problems: &Problems<'a>) -> Option<Match<'a>> {
    let ((folder, name), stem) = (names::split(path), names::stem(path));
    let by = |kind| move |problem| Match { problem, kind };
    let named = problems.named(stem).or_else(|| problems.named(name));
    let folder_problem = match placement {
        Placement::Unmatched => return None,
        Placement::Problem(problem) => Some(problem.as_str()),
        Placement::Unknown => problem_folder(path, problems).map(|(problem, _)| problem),
    };
    let agrees = |problem: &&str| folder_problem.is_none_or(|folder| folder == *problem);
    let may_count = |problem: &&str| *placement == Placement::Unknown || agrees(problem);
    // Among other words, a problem's id may be there by chance, as `sum` is in `max/sum_of_digits.py`.
    let mentioned = || problems.version_of(stem).filter(may_count).or_else(|| problems.mentioned(stem).filter(agrees));
    (named.filter(may_count).map(by(MatchKind::Name)))
        .or_else(|| mentioned().map(by(MatchKind::Word)))
        .or_else(|| folder_problem.map(by(MatchKind::Folder)))
        .or_else(|| folder.rsplit('/').find_map(|name| problems.mentioned(name)).map(by(MatchKind::FolderWord)))
        .or_else(|| problems.only().map(by(MatchKind::OnlyProblem)))
}

fn problem_folder<'a, 'p>(path: &'p str, problems: &Problems<'a>) -> Option<(&'a str, &'p str)> {
    path.rmatch_indices('/').find_map(|(slash, _)| {
        let name = names::split(&path[..slash]).1;
        Some((problems.named(names::unarchived(name))?, &path[..=slash]))
    })
}

/// An ELF program or a script, whatever its permissions: downloads lose them.
pub fn is_executable(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = files::open(path).is_ok_and(|(file, _)| file.take(18).read_to_end(&mut start).is_ok());
    let is_program = is_elf(&start) && matches!(start.get(16), Some(2 | 3));
    let is_backup = path.to_string_lossy().ends_with(['~', '#']) || path.extension().is_some_and(|end| end == "bak");
    read && !is_backup && (is_program || start.starts_with(b"#!/") || start.starts_with(b"#! /"))
}
