//! A fingerprint of the libraries and headers that programs can read, so that no cached result outlives a change to them.
//!
//! Looking at every file would take longer than grading a class again. What a package manager has installed is
//! therefore known by that manager's records, and only what was put there by hand is looked at file by file.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, DirEntry, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::cache::Cache;
use crate::content::Digest;

/// The package lists of dpkg, rpm and apk, and the loader's list of shared libraries.
const SYSTEM_RECORDS: [&str; 6] = [
    "/var/lib/dpkg/status",
    "/var/lib/rpm/rpmdb.sqlite",
    "/var/lib/rpm/Packages",
    "/usr/lib/sysimage/rpm/rpmdb.sqlite",
    "/lib/apk/db/installed",
    "/etc/ld.so.cache",
];
/// pacman's package list, and where `make install` puts programs and libraries.
const SYSTEM_FOLDERS: [&str; 3] = ["/var/lib/pacman/local", "/usr/local/bin", "/usr/local/lib"];

pub struct Libraries {
    pub fingerprint: Digest,
    /// Whether every user may read them. They are not if root installed them with a strict umask.
    pub are_public: bool,
}

/// A file or folder, without what differs between two machines made from one image.
#[derive(Serialize)]
struct FileRecord {
    name: OsString,
    size: u64,
    modified: (i64, i64),
    mode: u32,
}

impl Libraries {
    pub fn scan(folders: &[PathBuf], cache: &Cache) -> Self {
        let mut entries = Vec::new();
        for folder in folders {
            let children = entries_of(folder, 1);
            let is_systems = folder.starts_with("/usr") && !folder.starts_with("/usr/local");
            if !is_systems {
                let installed = installed_by_pip(folder, &children, cache);
                for child in children.iter().filter(|child| !installed.contains(&child.name)) {
                    entries.extend(entries_of(&folder.join(&child.name), usize::MAX));
                }
            }
            entries.extend(children);
            if let Some(metadata) = fs::metadata(folder).ok().filter(Metadata::is_file) {
                entries.push(FileRecord::new(folder.file_name().unwrap_or_default().to_owned(), &metadata));
            }
        }
        Self { fingerprint: Digest::of(&entries), are_public: entries.iter().all(|entry| entry.mode & 0o004 != 0) }
    }
}

/// Changes when a package is installed, upgraded or removed.
pub fn system_fingerprint(cache: &Cache) -> Digest {
    let present = SYSTEM_RECORDS.iter().map(Path::new).filter(|path| path.exists());
    let records: Vec<_> = present.map(|path| cache.read(path).ok()).collect();
    Digest::of(&(records, SYSTEM_FOLDERS.map(|folder| entries_of(Path::new(folder), 1))))
}

impl FileRecord {
    fn new(name: OsString, metadata: &Metadata) -> Self {
        Self { name, size: metadata.size(), modified: (metadata.mtime(), metadata.mtime_nsec()), mode: metadata.mode() }
    }
}

/// Every command lists hundreds of headers this way. A folder's entry finds its metadata faster than a whole path does.
fn entries_of(folder: &Path, depth: usize) -> Vec<FileRecord> {
    let mut children: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    children.sort_by_cached_key(DirEntry::file_name);
    let mut entries = Vec::new();
    for child in children {
        let (name, Ok(kind)) = (child.file_name(), child.file_type()) else { continue };
        if name == "__pycache__" {
            continue;
        }
        let metadata = if kind.is_symlink() { fs::metadata(child.path()) } else { child.metadata() };
        entries.extend(metadata.map(|metadata| FileRecord::new(name, &metadata)));
        if kind.is_dir() && depth > 1 {
            entries.extend(entries_of(&child.path(), depth - 1));
        }
    }
    entries
}

/// The children of a folder that pip's records list. pip replaces a package's record whenever it changes the package.
fn installed_by_pip(folder: &Path, children: &[FileRecord], cache: &Cache) -> BTreeSet<OsString> {
    let packages: Vec<_> =
        children.iter().filter(|child| child.name.as_encoded_bytes().ends_with(b".dist-info")).collect();
    if packages.is_empty() {
        return BTreeSet::new();
    }
    cache.get("pip", &packages).unwrap_or_else(|| {
        let mut names = BTreeSet::new();
        for package in &packages {
            let record = fs::read_to_string(folder.join(&package.name).join("RECORD")).unwrap_or_default();
            names.extend(record.lines().filter_map(|line| Some(OsString::from(line.split_once('/')?.0))));
        }
        cache.put("pip", &packages, &names);
        names
    })
}
