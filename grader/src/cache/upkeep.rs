//! Keeps the cache within its size.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::Cache;
use crate::content::Digest;
use crate::units::Size;

/// Entries this young may be in use by another grader.
const IN_USE: Duration = Duration::from_secs(3600);

impl Cache {
    pub fn size(&self) -> Size {
        Size(usage(&self.entries).0)
    }

    pub fn clear(&self) -> Result<()> {
        // It is moved away first, since a grader that is at work goes on adding to it.
        let attempt = || {
            let removed = tempfile::TempDir::with_prefix_in("grader-cleared-", self.entries.with_file_name(""))?;
            fs::rename(&self.entries, removed.path()).and_then(|()| removed.close())
        };
        attempt().with_context(|| format!("cannot remove {}", self.entries.display()))
    }

    /// Removes the entries that have gone unused for longest, until the rest fit.
    ///
    /// A running total spares most commands the walk over all entries.
    pub fn trim(&self, bound: Size) {
        let added = self.added.swap(0, Ordering::Relaxed);
        if added == 0 || self.temporary.is_some() {
            return;
        }
        let total = self.get::<u64>("total", &()).map(|total| total + added).filter(|total| *total <= bound.0);
        self.put("total", &(), &total.unwrap_or_else(|| self.evict(bound)));
        self.added.store(0, Ordering::Relaxed);
        // Finding itself alone has made the lock exclusive, and a worker goes on for days.
        let _ = self.lock.lock_shared();
    }

    fn evict(&self, bound: Size) -> u64 {
        let paths = fs::read_dir(&self.entries).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut entries: Vec<((u64, SystemTime), PathBuf)> = paths.map(|path| (usage(&path), path)).collect();
        entries.sort_by_key(|((_, used), _)| *used);
        let mut total: u64 = entries.iter().map(|((size, _), _)| size).sum();
        if total <= bound.0 {
            return total;
        }
        let alone = self.is_alone();
        for ((size, used), path) in entries {
            // Going well under the bound puts off the next walk.
            if total <= bound.0 / 4 * 3 || !(alone || used.elapsed().is_ok_and(|age| age > IN_USE)) {
                break;
            }
            if fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).is_ok() {
                total -= size;
            }
        }
        total
    }

    /// Every open cache holds a shared lock on the folder.
    fn is_alone(&self) -> bool {
        self.lock.try_lock().is_ok()
    }
}

/// The size of a file or folder, and when any of it was last read or written.
pub(super) fn usage(path: &Path) -> (u64, SystemTime) {
    files(path).fold((0, SystemTime::UNIX_EPOCH), |(size, used), (_, metadata)| {
        let times = [metadata.accessed(), metadata.modified()].into_iter().flatten();
        (size + metadata.len(), times.fold(used, SystemTime::max))
    })
}

/// Stands for the names and sizes of a folder's files.
pub(super) fn listing(folder: &Path) -> Digest {
    let name = |path: &Path| path.strip_prefix(folder).unwrap_or(path).as_os_str().as_encoded_bytes().to_vec();
    let mut listing: Vec<_> = files(folder).map(|(path, metadata)| (name(&path), metadata.len())).collect();
    listing.sort();
    Digest::of(&listing)
}

fn files(path: &Path) -> impl Iterator<Item = (PathBuf, fs::Metadata)> {
    let files = WalkDir::new(path).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
    files.filter_map(|entry| fs::symlink_metadata(entry.path()).ok().map(|metadata| (entry.into_path(), metadata)))
}
