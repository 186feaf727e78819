//! A program's files, from among one student's own.

use std::collections::{BTreeSet, HashMap};

use super::names;
use super::student_file::{MatchKind, StudentFile};
use crate::content::{self, FileFinder, Import, ImportKind, Source, paths};

const MAX_PARTS: usize = 200;

pub type StudentProgram<'a> = content::ProgramFiles<&'a StudentFile<'a>>;

/// `entry` with whatever it needs from the files that were sent with it.
pub fn gather<'a>(entry: &'a StudentFile<'a>, problem: &str, files: &'a [StudentFile<'a>]) -> StudentProgram<'a> {
    // Most programs have no other file to take, and are then not searched for what they need.
    if !entry.is_code() || files.iter().filter(|file| file.is_code()).count() == 1 {
        return alone(entry);
    }
    let mut others = OtherFiles { by_name: HashMap::new(), linkable: Vec::new() };
    for file in files.iter().filter(|file| file.is_code() && file.item.attempt.time == entry.item.attempt.time) {
        for name in BTreeSet::from([file.path(), &file.item.own].map(lower_name)) {
            others.by_name.entry(name).or_default().push(file);
        }
        let is_another_program =
            file.matched.is_some_and(|matched| matched.kind == MatchKind::Name || matched.problem != problem);
        let is_test_driver = || names::is_auxiliary(file.path()) && file.file.has_main() == Some(true);
        if file.language == entry.language && !is_another_program && !is_test_driver() {
            others.linkable.push(file);
        }
    }
    let folder = names::split(entry.path()).0;
    others.linkable.sort_by_key(|file| (names::is_auxiliary(file.path()), !file.path().starts_with(folder)));
    content::gather(&others, &[entry], MAX_PARTS)
}

pub fn alone<'a>(entry: &'a StudentFile<'a>) -> StudentProgram<'a> {
    StudentProgram::from([(entry.path().to_owned(), entry)])
}

struct OtherFiles<'a> {
    /// By [`lower_name`], both as it was sent and as it was repaired.
    by_name: HashMap<String, Vec<&'a StudentFile<'a>>>,
    linkable: Vec<&'a StudentFile<'a>>,
}

impl<'a> FileFinder for OtherFiles<'a> {
    type File = &'a StudentFile<'a>;

    fn find(&self, path: &str, import: &Import) -> Option<Self::File> {
        let namesakes = self.by_name.get(&lower_name(path))?;
        let exact = namesakes.iter().find(|file| file.path() == path || file.item.own == path);
        let in_any_case = || namesakes.iter().find(|file| file.path().to_lowercase() == path.to_lowercase());
        exact.or_else(|| in_any_case().filter(|_| import.kind == ImportKind::Path)).copied()
    }

    fn find_anywhere(&self, name: &str) -> Option<Self::File> {
        self.by_name.get(&lower_name(name))?.iter().find(|file| paths::ends_with(file.path(), name)).copied()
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
