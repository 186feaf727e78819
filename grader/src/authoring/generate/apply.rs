//! Changes the test folder, in an order that leaves it usable wherever the command is killed.

use std::fs;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::plan::Wanted;
use super::{Action, Change};
use crate::authoring::shelf::{Shelf, Stored};
use crate::files::{self, Stamp};

pub fn apply(shelf: &mut Shelf, wanted: &[Wanted], leftovers: &[(String, Stored)]) -> Result<Vec<Change>> {
    // With both hashes on record, a file is gen's own whether or not its turn has come.
    let claimed = || wanted.iter().filter(|wanted| wanted.is_claimed);
    claimed().for_each(|wanted| shelf.manifest.allow(&wanted.file, wanted.print));
    shelf.manifest.save()?;

    let write = |wanted: &Wanted| {
        let (action, path) = match &wanted.stored {
            None => (Action::Added, shelf.folder.join(&wanted.file)),
            Some(stored) => (Action::Updated, stored.path.clone()),
        };
        match &wanted.stored {
            None => files::create(&path, wanted.data.reader()?)?,
            Some(stored) => files::write_with(&path, |file| {
                std::io::copy(&mut wanted.data.reader()?, file)?;
                ensure_unchanged(stored)
            })?,
        }
        Ok(Change { action, path })
    };
    let stale = wanted.par_iter().filter(|wanted| !wanted.is_current());
    let mut changes = stale.map(write).collect::<Result<Vec<_>>>()?;

    for (_, stored) in leftovers {
        ensure_unchanged(stored)?;
        fs::remove_file(&stored.path).with_context(|| format!("cannot remove {}", stored.path.display()))?;
        changes.push(Change { action: Action::Removed, path: stored.path.clone() });
    }

    claimed().for_each(|wanted| shelf.manifest.settle(&wanted.file, wanted.print));
    if !leftovers.is_empty() {
        shelf.manifest.prune();
    }
    shelf.manifest.save()?;
    Ok(changes)
}

fn ensure_unchanged(stored: &Stored) -> Result<()> {
    ensure!(Stamp::of(&stored.path) == stored.stamp, "{} changed meanwhile; run again", stored.path.display());
    Ok(())
}
