//! Which problems a class worked on, where no workspace says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::layout::{self, Work};
use super::pattern::Pattern;
use super::problems::Problems;
use super::{Search, names, tree};

/// The names that many students gave their files or folders; none if they agree on nothing.
///
/// `search` has one problem, under any name.
pub fn guess_problems(path: &Path, search: &Search) -> Result<Vec<String>> {
    let (problems, root) = (Problems::new(search), tree::read(path, search)?);
    let works = match search.pattern {
        Some(pattern) => Pattern::new(&pattern.replace("{problem}", "*"), &problems)?.sort(&root, search)?.works,
        None => layout::sort(&root, search, &problems).works,
    };
    let mut users = BTreeMap::<String, usize>::new();
    for work in works.values() {
        titles(work, search).into_iter().for_each(|title| *users.entry(title).or_default() += 1);
    }
    let all: usize = users.values().sum();
    users.retain(|_, users| *users > 1);
    Ok(if users.values().sum::<usize>() * 2 <= all {
        Vec::new()
    } else if search.pattern.is_none() && users.len() > 8.max(2 * works.len()) {
        // Few folders of many files each: the folders are the problems, and the files are named for students.
        works.into_keys().collect()
    } else {
        users.into_keys().collect()
    })
}

/// For each source, the last part of its path that is not a name like `main` or `src`. Contests do name problems `a`.
fn titles(work: &Work, search: &Search) -> BTreeSet<String> {
    let title = |own: &str| {
        let (folder, name) = names::split(own);
        let name = names::repair(name, search.languages);
        search.languages.of_file(&name)?;
        let mut parts =
            [names::stem(&name)].into_iter().chain(folder.split_terminator('/').rev().map(names::unarchived));
        Some(parts.find(|part| part.len() == 1 || !names::is_generic(part))?.to_lowercase())
    };
    work.items.iter().filter_map(|item| title(&item.own)).collect()
}
