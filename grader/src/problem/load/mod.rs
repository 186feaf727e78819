//! One loader for each format. Each yields the one [`Problem`], and reads no test's contents.

mod bulgarian;
mod cms;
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
mod unsupported;
mod xml;
mod yaml;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use self::package::Package;
pub use self::pairs::{holds_a_test, is_named_like_a_test};
pub use self::paths::is_hidden;
pub use self::unsupported::is_unsupported;
use super::{ChosenLimits, Problem};
use crate::cache::Cache;
use crate::language::Languages;

/// What a problem takes from outside itself.
pub struct LoadContext<'a> {
    pub limits: ChosenLimits,
    /// Folders of headers for the jury's programs.
    pub include: &'a [PathBuf],
    pub languages: &'a Languages,
    /// Zips are unpacked into it.
    pub cache: &'a Cache,
    pub workspace: Option<ParentWorkspace<'a>>,
    /// A group may be empty and a test may be in none, as `gen` is about to put that right.
    pub unfinished: bool,
}

/// The workspace in whose problems/ a problem lies.
pub struct ParentWorkspace<'a> {
    pub id: &'a str,
    pub root: &'a Path,
    pub testdata: PathBuf,
    /// It is the workspace that the user is working in.
    pub trusted: bool,
}

type LoadFn = fn(&Package) -> Result<Problem>;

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

/// Loads a folder or a zip.
pub fn load(path: &Path, context: &LoadContext) -> Result<Problem> {
    ensure!(
        path.is_dir() || is_archive(path),
        "{} is not a problem: give a problem's id, or a folder or zip with its tests",
        path.display()
    );
    let package = Package::open(path, context)?;
    let problem = match FORMATS.into_iter().find(|(marker, _)| package.has(marker)) {
        Some((_, loader)) => native::amend(&package, loader(&package)?)?,
        None => native::load(&package)?,
    };
    check_ranges(&problem).map(|()| problem)
}

/// Formats compute points and limits from one another, so the results are checked once, here.
fn check_ranges(problem: &Problem) -> Result<()> {
    let origin = problem.origin.display();
    for group in &problem.groups {
        let mut figures = group.members.iter().map(|member| member.worth).chain([group.points]);
        if let Some(points) = figures.find(|points| !(0.0..=1e12).contains(points)) {
            bail!("{origin}: the group {} has {points} points; give it from 0 to 1e12", group.name);
        }
    }
    if let Some(rule) = problem.derived_time {
        let factor = rule.factor;
        ensure!(
            (0.01..=1000.0).contains(&factor),
            "{origin}: the time multiplier is {factor}; make it from 0.01 to 1000"
        );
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

pub fn is_archive(path: &Path) -> bool {
    let is_zip = |extension: &std::ffi::OsStr| ["zip", "kpp"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    path.extension().is_some_and(is_zip) && path.is_file()
}

/// A folder's name, or a zip's without the extension.
pub fn id_of(path: &Path) -> String {
    let name = if is_archive(path) { path.file_stem() } else { path.file_name() };
    name.map_or_else(|| "problem".to_owned(), |name| name.to_string_lossy().into_owned())
}
