//! Which problems a class worked on, where no workspace says. Only `similar` asks: no grade depends on it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::pattern::LayoutPattern;
use super::problems::{Problems, is_generic};
use super::tree::Node;
use super::work::StudentWork;
use super::{ClassSearch, layout, names};

/// The names that several students gave their files or folders.
///
/// There are none if the class seems to have done one problem under various names: some students share no name with
/// another, and nobody has two shared names. `search` has one problem, under any name.
pub fn guess_problems(root: &Node, search: &ClassSearch) -> Result<Vec<String>> {
    let problems = Problems::new(search);
    let works = match search.pattern {
        Some(pattern) => LayoutPattern::new(&pattern.replace("{problem}", "*"), &problems)?.read_class(root, search)?,
        None => layout::read_class(root, search, &problems)?,
    };
    let titles: Vec<_> = works.by_student.values().map(|work| titles(work, search)).collect();
    let mut seen = BTreeSet::new();
    let shared: BTreeSet<_> = titles.iter().flatten().filter(|title| !seen.insert(*title)).cloned().collect();
    let has_several = titles.iter().any(|own| own.intersection(&shared).count() > 1);
    let covers_all = titles.iter().all(|own| own.is_empty() || !own.is_disjoint(&shared));
    Ok(if has_several || covers_all { Vec::from_iter(shared) } else { Vec::new() })
}

/// For each source, the last part of its path that is not a name like `main` or `src`.
fn titles(work: &StudentWork, search: &ClassSearch) -> BTreeSet<String> {
    let title = |own: &str| {
        let (folder, name) = names::split(own);
        let name = names::repair(name, search.languages);
        search.languages.of_file(&name)?;
        let mut parts =
            [names::stem(&name)].into_iter().chain(folder.split_terminator('/').rev().map(names::unarchived));
        // `task1` and `task2` are generic words, but tell two problems apart.
        let tells = |part: &&str| !is_generic(part) || part.contains(|letter: char| letter.is_ascii_digit());
        Some(parts.find(|part| tells(part) && !names::is_auxiliary(part) && !names::is_timestamp(part))?.to_lowercase())
    };
    work.items.iter().filter_map(|item| title(&item.own)).collect()
}
