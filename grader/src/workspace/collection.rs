//! A folder of packages, such as a contest's, is so many problems.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{PROBLEMS, settings};
use crate::problem::load;
use crate::text::natural_order;

/// How far below the folder its packages may lie, as in `finals/day1/problems/a`.
const MAX_DEPTH: usize = 4;

/// The problems that a folder holds, in natural order. It holds none if it is one problem itself.
pub fn problems_in(folder: &Path) -> Vec<PathBuf> {
    search(folder, MAX_DEPTH)
}

fn search(folder: &Path, depth: usize) -> Vec<PathBuf> {
    if depth == 0 || !folder.is_dir() || load::is_package(folder) {
        return Vec::new();
    }
    let is_workspace = folder.join(settings::FILE).is_file() && folder.join(PROBLEMS).is_dir();
    let folder = if is_workspace { folder.join(PROBLEMS) } else { folder.to_owned() };
    if has_tests(&folder, 1) {
        return Vec::new();
    }
    let mut entries: Vec<PathBuf> = visible(&folder, 1).map(DirEntry::into_path).collect();
    entries.sort_by(|a, b| natural_order(&a.to_string_lossy(), &b.to_string_lossy()));

    let (mut problems, mut has_package, mut has_bare_tests) = (Vec::new(), is_workspace, false);
    for entry in entries {
        let below = if load::is_unsupported(&entry) { Vec::new() } else { search(&entry, depth - 1) };
        if !below.is_empty() {
            has_package = true;
            problems.extend(below);
        } else if load::is_archive(&entry) {
            // A zip beside a folder of its name is only a copy of it.
            if !entry.with_extension("").is_dir() {
                problems.push(entry);
            }
        } else if entry.is_dir() && (is_workspace || load::is_package(&entry) || load::is_unsupported(&entry)) {
            has_package = true;
            problems.push(entry);
        } else if has_tests(&entry, depth) {
            has_bare_tests = true;
            problems.push(entry);
        }
    }
    // With no package among them, folders of tests are the groups of one problem.
    if has_package || !has_bare_tests { problems } else { Vec::new() }
}

fn has_tests(folder: &Path, depth: usize) -> bool {
    let files: Vec<DirEntry> = visible(folder, depth).filter(|entry| !entry.file_type().is_dir()).collect();
    load::holds_a_test(files.iter().flat_map(|file| file.path().strip_prefix(folder)))
}

/// What cannot be read is left for the loader to report.
fn visible(folder: &Path, depth: usize) -> impl Iterator<Item = DirEntry> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(depth).into_iter();
    entries.filter_entry(|entry| !load::is_hidden(&entry.file_name().to_string_lossy())).flatten()
}
