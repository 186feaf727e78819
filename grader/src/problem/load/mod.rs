//! One loader for each format. Each yields the one [`Problem`], and reads no test's contents.

mod bulgarian;
mod cms;
mod context;
mod doctest;
mod groups;
mod jury;
mod kattis;
mod native;
mod package;
mod pairs;
mod paths;
mod polygon;
mod properties;
mod themis;
mod unittest;
mod unsupported;
mod xml;
mod yaml;

use std::path::Path;

use anyhow::{Result, bail, ensure};

pub use self::context::{LoadContext, ParentWorkspace};
pub use self::native::module_name;
use self::package::Package;
pub use self::pairs::{holds_a_test, is_named_like_a_test};
pub use self::paths::{id_of, is_archive, is_hidden, is_plain_name};
pub use self::unsupported::is_unsupported;
use super::Problem;

/// A loader is also given the name of the file that marked the format.
type LoadFn = fn(&Package, &str) -> Result<Problem>;

/// The file that marks each of the other judges' formats. Where a folder has several, the first decides.
const FORMATS: [(&str, LoadFn); 10] = [
    (kattis::MARKER, kattis::load),
    (kattis::DOMJUDGE_MARKER, kattis::load),
    (polygon::MARKER, polygon::load),
    (cms::MARKER, cms::load),
    (cms::SOURCE_MARKER, cms::load),
    (cms::GEN_FILE, cms::load),
    (themis::MARKERS[0], themis::load),
    (themis::MARKERS[1], themis::load),
    (bulgarian::MARKERS[0], bulgarian::load),
    (bulgarian::MARKERS[1], bulgarian::load),
];

/// Where the formats keep a statement besides their usual one in Markdown, the most readable first.
const STATEMENTS: [&str; 13] = [
    "problem_statement/problem.en.md",
    "statement.pdf",
    "problem.pdf",
    "statement/problem.en.pdf",
    "statement/statement.pdf",
    "problem_statement/problem.en.pdf",
    "problem_statement/problem.pdf",
    "testo/testo.pdf",
    "statements/.pdf/english/problem.pdf",
    "statement/problem.en.tex",
    "problem_statement/problem.en.tex",
    "problem_statement/problem.tex",
    "statements/english/problem.tex",
];

/// Loads a folder or a zip.
pub fn load(path: &Path, context: &LoadContext) -> Result<Problem> {
    ensure!(
        path.is_dir() || is_archive(path),
        "{} is not a problem: give a problem's id, or a folder or zip with its tests",
        path.display()
    );
    let package = Package::open(path, context)?;
    let mut problem = match FORMATS.into_iter().find(|(marker, _)| package.has(marker)) {
        Some((marker, load)) => native::amend(&package, load(&package, marker)?)?,
        None => native::load(&package)?,
    };
    if let Some(name) = STATEMENTS.iter().find(|name| problem.statement.is_none() && package.has(name)) {
        problem.statement = package.optional(name)?;
    }
    check_points(&problem)?;
    Ok(problem)
}

/// Formats compute points from one another, so the results are checked once, here.
fn check_points(problem: &Problem) -> Result<()> {
    let origin = problem.origin.display();
    for group in &problem.groups {
        let mut figures = group.members.iter().map(|member| member.worth).chain([group.points]);
        if let Some(points) = figures.find(|points| !(0.0..=1e12).contains(points)) {
            bail!("{origin}: the group {} has {points} points; give it from 0 to 1e12", group.name);
        }
    }

    Ok(())
}

/// Whether this is the file that defines a problem, such as problem.toml.
pub fn is_marker(path: &Path) -> bool {
    markers().any(|marker| path.file_name().is_some_and(|name| name == marker)) && path.is_file()
}

/// Whether this folder declares itself a problem.
pub fn is_package(folder: &Path) -> bool {
    markers().any(|marker| folder.join(marker).is_file())
}

fn markers() -> impl Iterator<Item = &'static str> {
    FORMATS.into_iter().map(|(marker, _)| marker).chain([native::MARKER])
}
