//! A new workspace, and a new problem in one. Neither replaces any file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::files::{self, familiar};
use crate::problem::load::module_name;
use crate::workspace::Workspace;

/// The files of starter/, which build.rs lists.
const STARTER: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/starter.rs"));
const PROGRAM: &[(&str, &str)] = &[
    ("problem.toml", include_str!("skeleton/problem.toml")),
    ("statement.md", include_str!("skeleton/statement.md")),
    ("reference.py", include_str!("skeleton/reference.py")),
    ("generate.py", include_str!("skeleton/generate.py")),
    ("validate.py", include_str!("skeleton/validate.py")),
];
const CALLS: &[(&str, &str)] = &[
    ("problem.toml", include_str!("skeleton/calls/problem.toml")),
    ("statement.md", include_str!("skeleton/calls/statement.md")),
    ("reference.py", include_str!("skeleton/calls/reference.py")),
    ("calls.txt", include_str!("skeleton/calls/calls.txt")),
];
const UNIT_TESTS: &[(&str, &str)] = &[
    ("problem.toml", include_str!("skeleton/unit-tests/problem.toml")),
    ("statement.md", include_str!("skeleton/calls/statement.md")),
    ("reference.py", include_str!("skeleton/calls/reference.py")),
    ("test_{module}.py", include_str!("skeleton/unit-tests/test.py.in")),
];
const MAX_ID_LENGTH: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum ProblemKind {
    /// A program that reads an input and prints its answer
    #[default]
    Program,
    /// Python functions, tested by the examples of a doctest file
    Calls,
    /// Python functions, tested by the methods of a unittest file
    #[value(alias = "unit_tests")]
    UnitTests,
}

/// Writes the starter workspace into a folder, which may hold other things.
pub fn init(folder: &Path) -> Result<()> {
    let is_taken = |path: &PathBuf| {
        path.symlink_metadata().is_ok() || path.ancestors().any(|above| above.exists() && !above.is_dir())
    };
    ensure!(
        !folder.join("judge.toml").exists(),
        "{} is a workspace already; `grader new ID` adds a problem",
        folder.display()
    );
    if let Some(path) = STARTER.iter().map(|(name, _)| folder.join(name)).find(is_taken) {
        let obstacle = path.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(&path);
        bail!("{} is in the way, so nothing was written; name a new folder: `grader init DIR`", obstacle.display());
    }
    STARTER.iter().try_for_each(|(name, bytes)| files::create(&folder.join(name), *bytes))
}

/// Adds a problem's skeleton. Returns its folder, and the folder or the file for its tests.
pub fn new_problem(workspace: &Workspace, id: &str, kind: ProblemKind) -> Result<(PathBuf, PathBuf)> {
    let root = workspace.root.as_deref().context("no judge.toml marks a workspace here; `grader init` makes one")?;
    let is_plain =
        id.starts_with(char::is_alphanumeric) && id.chars().all(|it| it.is_alphanumeric() || "-_".contains(it));
    ensure!(
        is_plain && id.chars().count() <= MAX_ID_LENGTH,
        "`{id}` cannot be a problem's id; use up to {MAX_ID_LENGTH} letters, digits, `-` and `_`, as in `two-sum`"
    );
    // Students' files are matched to problems in any letter case.
    if let Some(other) = workspace.problem_ids()?.iter().find(|other| other.to_lowercase() == id.to_lowercase()) {
        bail!("the problem `{other}` exists already; choose another id");
    }
    let [folder, tests] = ["problems", "testdata"].map(|parent| familiar(&root.join(parent).join(id)));
    let fill = |text: &str| text.replace("{id}", id).replace("{module}", &module_name(id));
    let (skeleton, test_file) = match kind {
        ProblemKind::Program => (PROGRAM, None),
        ProblemKind::Calls => (CALLS, CALLS.last()),
        ProblemKind::UnitTests => (UNIT_TESTS, UNIT_TESTS.last()),
    };
    for (name, text) in skeleton {
        files::create(&folder.join(fill(name)), fill(text).as_bytes())?;
    }
    if let Some((name, _)) = test_file {
        return Ok((folder.clone(), folder.join(fill(name))));
    }
    for empty in [folder.join("solutions"), tests.join("sample")] {
        fs::create_dir_all(&empty).with_context(|| format!("cannot make {}", empty.display()))?;
    }
    Ok((folder, tests))
}
