//! A program's files, from among one student's own.

use std::collections::{BTreeSet, HashMap};

use super::names;
use super::student_file::{MatchKind, StudentFile};
use crate::content::{self, FileFinder, Import, ImportKind, Source, paths};

const MAX_PARTS: usize = 200;

pub type StudentProgram<'a> = content::ProgramFiles<&'a StudentFile<'a>>;

/// One student's sources and headers.
pub struct CodeFiles<'a> {
    all: Vec<&'a StudentFile<'a>>,
    /// By [`lower_name`], both as they were sent and as they were repaired.
    by_name: HashMap<String, Vec<&'a StudentFile<'a>>>,
}

impl<'a> CodeFiles<'a> {
    pub fn new(files: &'a [StudentFile<'a>]) -> Self {
        let all: Vec<_> = files.iter().filter(|file| file.is_code()).collect();
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for file in &all {
            by_name.entry(lower_name(file.path())).or_default().push(*file);
            if file.item.own != file.path() {
                by_name.entry(lower_name(&file.item.own)).or_default().push(*file);
            }
        }
        Self { all, by_name }
    }

    /// `entry` with whatever it needs from the files that were sent with it.
    pub fn gather(&self, entry: &'a StudentFile<'a>, problem: &str) -> StudentProgram<'a> {
        // Most programs have no other file to take, and are then not searched for what they need.
        if !entry.is_code() || self.all.len() == 1 {
            return alone(entry);
        }
        let (time, folder) = (&entry.item.attempt.time, names::split(entry.path()).0);
        let is_linkable = |file: &&StudentFile| {
            let is_another_program =
                file.matched.is_some_and(|matched| matched.kind == MatchKind::Name || matched.problem != problem);
            let is_test_driver = || names::is_auxiliary(file.path()) && file.file.has_main() == Some(true);
            file.item.attempt.time == *time
                && file.language == entry.language
                && !is_another_program
                && !is_test_driver()
        };
        let mut linkable: Vec<_> = self.all.iter().copied().filter(is_linkable).collect();
        linkable.sort_by_key(|file| (names::is_auxiliary(file.path()), !file.path().starts_with(folder)));
        content::gather(&AttemptFiles { code: self, time, linkable }, &[entry], MAX_PARTS)
    }
}

pub fn alone<'a>(entry: &'a StudentFile<'a>) -> StudentProgram<'a> {
    StudentProgram::from([(entry.path().to_owned(), entry)])
}

/// The files that were sent at one time.
struct AttemptFiles<'c, 'a> {
    code: &'c CodeFiles<'a>,
    time: &'a str,
    linkable: Vec<&'a StudentFile<'a>>,
}

impl<'a> AttemptFiles<'_, 'a> {
    fn namesakes(&self, path: &str) -> impl Iterator<Item = &'a StudentFile<'a>> {
        let all = self.code.by_name.get(&lower_name(path)).into_iter().flatten();
        all.copied().filter(|file| file.item.attempt.time == self.time)
    }
}

impl<'a> FileFinder for AttemptFiles<'_, 'a> {
    type File = &'a StudentFile<'a>;

    fn find(&self, path: &str, import: &Import) -> Option<Self::File> {
        let exact = self.namesakes(path).find(|file| file.path() == path || file.item.own == path);
        if exact.is_some() || import.kind != ImportKind::Path {
            return exact;
        }
        self.namesakes(path).find(|file| file.path().to_lowercase() == path.to_lowercase())
    }

    fn find_anywhere(&self, name: &str) -> Option<Self::File> {
        self.namesakes(name).find(|file| paths::ends_with(file.path(), name))
    }

    fn linkable(&self, _: &BTreeSet<String>) -> Vec<Self::File> {
        self.linkable.clone()
    }
}

fn lower_name(path: &str) -> String {
    names::split(path).1.to_lowercase()
}

/// The parts as a source, from the deepest folder that holds them all.
pub fn source(parts: &StudentProgram, entry: Option<&StudentFile>) -> Result<Source, String> {
    if let Some(entry) = entry.filter(|_| parts.len() > MAX_PARTS) {
        return Err(format!("{} needs over {MAX_PARTS} files, the limit", entry.shown()));
    }
    let root = paths::common_folder(parts.keys().map(String::as_str)).len();
    let mut source = Source { entry: entry.map(|entry| entry.path()[root..].to_owned()), ..Source::default() };
    for (path, part) in parts {
        let blob = part.blob().map_err(|why| format!("{}: {why}", part.shown()))?;
        source.files.insert(path[root..].to_owned(), blob);
    }
    Ok(source)
}
