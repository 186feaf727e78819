//! Where new tests go.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::config::suggest;
use crate::files;
use crate::problem::{Problem, SAMPLE};

/// The folder that a problem's tests may be written to.
pub fn testdata(problem: &Problem) -> Result<&Path> {
    let rule = "nothing is written into a zip or a package, only into a folder that a problem.toml alone describes";
    problem.testdata.as_deref().with_context(|| format!("{}: {rule}", problem.origin.display()))
}

/// The group that new tests join, as `{group}` wants it: the chosen one, or else the last that is worth points.
///
/// It is empty where the problem declares no groups.
pub fn target_group(problem: &Problem, group: Option<&str>) -> Result<String> {
    let declared: Vec<_> = problem.groups.iter().filter(|_| problem.declares_groups).collect();
    let names = || declared.iter().map(|group| group.name.as_str());
    match group {
        None => {
            let scored = declared.iter().rfind(|group| group.points > 0.0);
            let last = scored.or_else(|| declared.iter().rfind(|group| group.name != SAMPLE));
            Ok(last.map(|group| group.name.clone()).unwrap_or_default())
        }
        Some(name) if name == SAMPLE || names().any(|known| known == name) => Ok(name.to_owned()),
        Some(name) if declared.is_empty() => {
            bail!("{} declares no groups, so there is no `{name}`; leave out --group", problem.origin.display())
        }
        Some(name) => bail!("{} has no group `{name}`; {}", problem.origin.display(), suggest(name, names())),
    }
}

/// Stores a test as a person's own, under the first free name `STEM-N`. Returns the path of its input.
pub fn add_test(problem: &Problem, group: Option<&str>, stem: &str, input: &[u8], answer: &[u8]) -> Result<PathBuf> {
    let folder = testdata(problem)?;
    let name = free_names(problem, &target_group(problem, group)?, stem)?.next().context("every name is taken")?;
    let path = folder.join(format!("{name}.in"));
    files::create(&path, input)?;
    files::create(&folder.join(format!("{name}.ans")), answer)?;
    Ok(path)
}

/// The test names `GROUP/STEM-N` that no file, recipe or excluded test has, in any letter case.
pub fn free_names(problem: &Problem, group: &str, stem: &str) -> Result<impl Iterator<Item = String> + use<>> {
    ensure!(!stem.starts_with('.') && !stem.contains(['/', '\\']), "`{stem}` cannot be a test's name");
    let prefix = if group.is_empty() { String::new() } else { format!("{group}/") };
    let files = fs::read_dir(testdata(problem)?.join(group)).into_iter().flatten().flatten();
    let stored = files.filter_map(|file| Some(format!("{prefix}{}", file.path().file_stem()?.display())));
    let known = problem.tests.iter().map(|test| &test.name).chain(&problem.excluded).cloned();
    let taken: HashSet<String> = known.chain(stored).map(|name| name.to_lowercase()).collect();
    let stem = format!("{prefix}{stem}");
    Ok((1u32..).map(move |number| format!("{stem}-{number}")).filter(move |name| !taken.contains(&name.to_lowercase())))
}
