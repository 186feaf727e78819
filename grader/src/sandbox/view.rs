//! Which of the machine's files a program may read.

use std::fs;
use std::path::{Path, PathBuf};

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

/// The system's paths and `expose`, less whatever `hidden` names inside them.
///
/// A path in `expose` may itself lie in a hidden folder, as a toolchain in the home folder does.
/// No path of the result lies in another, and links among them are to be kept as links.
pub fn visible(expose: impl Iterator<Item = PathBuf>, hidden: &[PathBuf]) -> Vec<PathBuf> {
    let hidden: Vec<PathBuf> =
        PERSONAL.iter().map(PathBuf::from).chain(hidden.iter().cloned()).flat_map(fs::canonicalize).collect();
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

fn carve(path: PathBuf, hidden: &[PathBuf], visible: &mut Vec<PathBuf>) {
    if hidden.iter().any(|secret| secret.starts_with(&path) && *secret != path) {
        children(&path).filter(|child| !hidden.contains(child)).for_each(|child| carve(child, hidden, visible));
    } else {
        visible.push(path);
    }
}
