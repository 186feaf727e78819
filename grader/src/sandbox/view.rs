//! Which of the machine's files a program may read.

use std::fs;
use std::path::{Path, PathBuf};

use super::Profile;
use crate::files::{children, matching};

/// Programs and libraries.
const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib*",
    "/etc/ld.so.*",
    "/etc/ld-musl*",
    "/etc/alternatives",
    "/nix/store",
    "/gnu/store",
];
/// Parts of those where people keep their own work.
const PERSONAL: &[&str] = &["/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/home"];

/// The system's paths and the exposed ones, less whatever is hidden inside them.
///
/// An exposed path may itself lie in a hidden folder, as a toolchain in the home folder does.
/// No path of the result lies in another, and links among them are to be kept as links.
pub fn visible(profile: &Profile) -> Vec<PathBuf> {
    let mut hidden: Vec<PathBuf> = PERSONAL.iter().flat_map(fs::canonicalize).collect();
    hidden.extend_from_slice(&profile.hidden);
    let expose = profile.exposed.iter().map(|(path, _)| path.clone());
    let mut visible = Vec::new();
    for path in SYSTEM.iter().map(Path::new).flat_map(matching).chain(expose) {
        let Ok(real) = path.canonicalize() else { continue };
        if path.is_symlink() {
            visible.push(path);
        }
        carve(real, &hidden, &mut visible);
    }
    visible.sort();
    visible.dedup_by(|inner, outer| inner.starts_with(outer));
    visible
}

/// Adds a path or, if something in it is hidden, its other children.
fn carve(path: PathBuf, hidden: &[PathBuf], visible: &mut Vec<PathBuf>) {
    if hidden.iter().any(|secret| secret.starts_with(&path) && *secret != path) {
        children(&path).filter(|child| !hidden.contains(child)).for_each(|child| carve(child, hidden, visible));
    } else {
        visible.push(path);
    }
}
