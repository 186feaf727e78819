//! Keeps the cache within its size.
//!
//! Any entry may go at any time: whoever is using a file holds it open, and everything else is only a miss.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::Cache;
use crate::content::Digest;
use crate::files;
use crate::units::Size;

/// A long command trims the cache whenever it has added this part of the allowed size.
const TRIM_EVERY: u64 = 8;

/// The size of a file or a folder, and when any of it was last read or written.
pub(super) struct Usage {
    pub size: u64,
    used: SystemTime,
}

impl Cache {
    pub fn size(&self) -> Size {
        Size(usage(&self.entries).size)
    }

    pub fn clear(&self) -> Result<()> {
        // It is moved away first, since a grader that is at work goes on adding to it.
        let attempt = || {
            let removed = TempDir::with_prefix_in("grader-cleared-", self.entries.with_file_name(""))?;
            fs::rename(&self.entries, removed.path()).and_then(|()| removed.close())
        };
        attempt().with_context(|| format!("cannot remove {}", self.entries.display()))
    }

    /// Removes the entries that have gone unused for longest, until the rest fit.
    ///
    /// A running total spares most calls the walk over all entries.
    pub fn trim(&self) {
        let _only_trimmer = self.trimming.lock();
        let added = self.added.swap(0, Ordering::Relaxed);
        if added > 0 && self.temporary.is_none() {
            let total =
                self.get::<u64>("total", &()).map(|total| total + added).filter(|total| *total <= self.max_size.0);
            self.put("total", &(), &total.unwrap_or_else(|| self.evict()));
            self.added.store(0, Ordering::Relaxed);
        }
    }

    pub(super) fn trim_if_due(&self) {
        if self.added.load(Ordering::Relaxed) > self.max_size.0 / TRIM_EVERY {
            self.trim();
        }
    }

    /// Returns the size of what is left.
    fn evict(&self) -> u64 {
        let mut entries: Vec<_> = files::children(&self.entries).map(|path| (usage(&path), path)).collect();
        entries.sort_by_key(|(usage, _)| usage.used);
        let mut total: u64 = entries.iter().map(|(usage, _)| usage.size).sum();
        // Going well under the allowed size puts off the next walk.
        let goal = if total > self.max_size.0 { self.max_size.0 / 4 * 3 } else { total };
        for (usage, path) in entries {
            if total > goal && fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).is_ok() {
                total -= usage.size;
            }
        }
        total
    }
}

pub(super) fn usage(path: &Path) -> Usage {
    let mut usage = Usage { size: 0, used: SystemTime::UNIX_EPOCH };
    for (_, metadata) in files_under(path) {
        usage.size += metadata.len();
        usage.used = [metadata.accessed(), metadata.modified()].into_iter().flatten().fold(usage.used, SystemTime::max);
    }
    usage
}

/// Stands for the names and sizes of a folder's files.
pub(super) fn listing(folder: &Path) -> Digest {
    let name = |path: &Path| path.strip_prefix(folder).unwrap_or(path).as_os_str().to_owned();
    let mut listing: Vec<_> = files_under(folder).map(|(path, metadata)| (name(&path), metadata.len())).collect();
    listing.sort();
    Digest::of(&listing)
}

fn files_under(path: &Path) -> impl Iterator<Item = (PathBuf, fs::Metadata)> {
    let files = WalkDir::new(path).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
    files.filter_map(|entry| fs::symlink_metadata(entry.path()).ok().map(|metadata| (entry.into_path(), metadata)))
}
