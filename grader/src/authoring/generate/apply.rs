//! Changes the test folder, in an order that leaves it usable wherever the command is killed.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::plan::PlannedFile;

use crate::authoring::test_folder::{StoredFile, TestFolder};
use crate::files::{self, Stamp};

#[derive(Debug)]
pub struct FileChange {
    pub kind: ChangeKind,
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
    Added,
    Updated,
    Removed,
}

pub fn apply(
    folder: &mut TestFolder,
    planned: &[PlannedFile],
    leftovers: &[(String, StoredFile)],
) -> Result<Vec<FileChange>> {
    // With both hashes on record, a file is gen's own whether or not its turn has come.
    let claimed = || planned.iter().filter(|file| file.is_claimed);
    for file in claimed() {
        folder.manifest.allow(&file.name, file.fingerprint);
    }
    folder.manifest.save()?;

    let write = |file: &PlannedFile| match &file.stored {
        None => {
            let path = folder.path.join(&file.name);
            files::create(&path, file.data.reader()?)?;
            Ok(FileChange { kind: ChangeKind::Added, path })
        }
        Some(stored) => {
            files::write_with(&stored.path, |target| {
                std::io::copy(&mut file.data.reader()?, target)?;
                ensure_unchanged(stored)
            })?;
            Ok(FileChange { kind: ChangeKind::Updated, path: stored.path.clone() })
        }
    };
    let stale = planned.par_iter().filter(|file| !file.is_current());
    let mut changes = stale.map(write).collect::<Result<Vec<_>>>()?;

    for (_, stored) in leftovers {
        ensure_unchanged(stored)?;
        fs::remove_file(&stored.path).with_context(|| format!("cannot remove {}", stored.path.display()))?;
        changes.push(FileChange { kind: ChangeKind::Removed, path: stored.path.clone() });
    }

    for file in claimed() {
        folder.manifest.set(&file.name, file.fingerprint);
    }
    if !leftovers.is_empty() {
        folder.manifest.prune();
    }
    folder.manifest.save()?;
    Ok(changes)
}

fn ensure_unchanged(stored: &StoredFile) -> Result<()> {
    ensure!(Stamp::of(&stored.path) == stored.stamp, "{} changed meanwhile; run again", stored.path.display());
    Ok(())
}
