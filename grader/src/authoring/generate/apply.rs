//! Changes the test folder, in an order that leaves it usable wherever the command is killed.

use std::fs;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::plan::PlannedFile;
use super::{ChangeKind, FileChange};
use crate::authoring::test_folder::{StoredFile, TestFolder};
use crate::files::{self, Stamp};

pub fn apply(
    folder: &mut TestFolder,
    wanted: &[PlannedFile],
    leftovers: &[(String, StoredFile)],
) -> Result<Vec<FileChange>> {
    // With both hashes on record, a file is gen's own whether or not its turn has come.
    let claimed = || wanted.iter().filter(|wanted| wanted.is_claimed);
    claimed().for_each(|wanted| folder.manifest.allow(&wanted.file, wanted.fingerprint));
    folder.manifest.save()?;

    let write = |wanted: &PlannedFile| {
        let (action, path) = match &wanted.stored {
            None => (ChangeKind::Added, folder.path.join(&wanted.file)),
            Some(stored) => (ChangeKind::Updated, stored.path.clone()),
        };
        match &wanted.stored {
            None => files::create(&path, wanted.data.reader()?)?,
            Some(stored) => files::write_with(&path, |file| {
                std::io::copy(&mut wanted.data.reader()?, file)?;
                ensure_unchanged(stored)
            })?,
        }
        Ok(FileChange { action, path })
    };
    let stale = wanted.par_iter().filter(|wanted| !wanted.is_current());
    let mut changes = stale.map(write).collect::<Result<Vec<_>>>()?;

    for (_, stored) in leftovers {
        ensure_unchanged(stored)?;
        fs::remove_file(&stored.path).with_context(|| format!("cannot remove {}", stored.path.display()))?;
        changes.push(FileChange { action: ChangeKind::Removed, path: stored.path.clone() });
    }

    claimed().for_each(|wanted| folder.manifest.set(&wanted.file, wanted.fingerprint));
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
