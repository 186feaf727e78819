//! Settings that no loader reads. To judge the tests beside them by the defaults would give wrong grades.

use std::path::Path;

use anyhow::{Result, bail};

use super::package::Package;
use super::{is_marker, native};

/// The file that marks each format which is known, but not supported.
const FORMATS: [(&str, &str); 7] = [
    ("init.yml", "DMOJ"),
    ("problem.conf", "UOJ"),
    ("problem.json", "tps"),
    ("info.toml", "Library Checker"),
    ("config.yml", "sinol"),
    ("testdata/config.yaml", "Hydro"),
    ("task.toml", TASK_MAKER),
];
const TASK_MAKER: &str = "task-maker";

/// Judges name their settings with one of these stems and one of these extensions.
const STEMS: [&str; 18] = [
    "conf",
    "config",
    "data",
    "grade",
    "groups",
    "info",
    "init",
    "limits",
    "meta",
    "metadata",
    "problem",
    "scores",
    "scoring",
    "settings",
    "subtasks",
    "task",
    "test_group",
    "testdata",
];
const EXTENSIONS: [&str; 7] = ["cfg", "ini", "json", "toml", "xml", "yaml", "yml"];

/// Whether a folder is marked as being in one of those formats.
pub fn is_unsupported(folder: &Path) -> bool {
    FORMATS.iter().any(|(marker, _)| folder.join(marker).is_file())
}

/// Refuses a package that is marked as being in one of those formats.
pub fn refuse_format(package: &Package) -> Result<()> {
    match marker_in(package) {
        Some((marker, TASK_MAKER)) => {
            bail!("{}: this file is not supported; have task-maker build the task first", package.label(marker))
        }
        Some((marker, judge)) => {
            bail!("{}: the format of {judge} is not supported; {}", package.label(marker), cure(package))
        }
        None => Ok(()),
    }
}

/// The file that marks a package as being in one of those formats, and the name of its judge.
pub fn marker_in(package: &Package) -> Option<(&'static str, &'static str)> {
    FORMATS.into_iter().find(|(marker, _)| package.has(marker))
}

/// Refuses a file among bare tests, if its name is one that judges give to their settings.
pub fn refuse_settings(package: &Package, file: &Path) -> Result<()> {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_settings = match (name.split_once('.'), name.rsplit_once('.')) {
        (_, Some((_, "cdf" | "conf" | "properties" | "timelimit"))) => true,
        (Some((stem, _)), Some((_, extension))) => STEMS.contains(&stem) && EXTENSIONS.contains(&extension),
        _ => false,
    };
    let shown = package.label_of(file);
    if is_marker(file) && file.parent() != Some(&package.path("")?) {
        bail!(
            "{shown} marks a problem of its own inside {}; name the folder of each problem, and unpack a zip of several",
            package.label("")
        );
    }
    if is_settings || ["config", "info", "grade.txt"].contains(&name.as_str()) {
        bail!("{shown} looks like another judge's settings, which are not supported; {}", cure(package));
    }
    Ok(())
}

fn cure(package: &Package) -> String {
    format!("state the limits, the groups and the checker in {}", package.label(native::MARKER))
}
