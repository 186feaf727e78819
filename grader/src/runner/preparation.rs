//! Work that all of a language's builds share, such as a precompiled header. It is done only once it would pay.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use walkdir::WalkDir;

use super::build::Purpose;
use super::{Build, Kit, Runner, pour};
use crate::content::Blob;
use crate::language::{Preparation, Staged};
use crate::sandbox::Folder;

impl Build {
    /// Whether its language's preparation would speed it up.
    pub fn gains_from_preparation(&self) -> bool {
        let holds = |file: &Blob, text: &str| {
            file.bytes().is_ok_and(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
        };
        let preparation = self.kit.toolchain.language.prepare.as_ref();
        preparation.is_some_and(|preparation| holds(&self.staged.files[&self.staged.main], &preparation.when))
    }
}

impl Runner {
    /// The toolchains worth preparing before these builds. Builds of earlier commands count too.
    pub fn worth_preparing<'a>(&self, builds: impl Iterator<Item = &'a Build>) -> Vec<Arc<Kit>> {
        let mut demand: Vec<(&Arc<Kit>, usize)> = Vec::new();
        for build in builds.filter(|build| build.gains_from_preparation()) {
            match demand.iter_mut().find(|(kit, _)| Arc::ptr_eq(kit, &build.kit)) {
                Some((_, count)) => *count += 1,
                None => demand.push((&build.kit, 1)),
            }
        }
        demand.retain(|(kit, _)| self.prepared(kit).is_none());
        let pays = |(kit, count): &(&Arc<Kit>, usize)| {
            let total = count + self.cache.get("demand", &kit.toolchain.identity).unwrap_or(0usize);
            let pays = kit.toolchain.language.prepare.as_ref().is_some_and(|preparation| total >= preparation.after);
            // Starting again from nothing keeps a preparation that fails from being tried by every command.
            self.cache.put("demand", &kit.toolchain.identity, &if pays { 0 } else { total });
            pays
        };
        demand.into_iter().filter(pays).map(|(kit, _)| kit.clone()).collect()
    }

    /// It is tried once. Builds go on without it if it fails.
    pub fn prepare(&self, kit: &Kit) {
        if let Some(preparation) = &kit.toolchain.language.prepare {
            let key = (kit.toolchain.identity, self.confine);
            kit.preparing
                .get_or_init(|| _ = self.cache.folder("prepared", &key, |folder| self.fill(kit, preparation, folder)));
        }
    }

    /// Looked for anew each time, since the cache can be cleared at any moment.
    pub(super) fn prepared(&self, kit: &Kit) -> Option<PathBuf> {
        kit.toolchain.language.prepare.as_ref()?;
        self.cache.find_folder("prepared", &(kit.toolchain.identity, self.confine))
    }

    fn fill(&self, kit: &Kit, preparation: &Preparation, folder: &Path) -> Result<()> {
        let files =
            preparation.files.iter().map(|(name, text)| (name.clone(), Blob::from_bytes(text.as_bytes()))).collect();
        let staged = Staged {
            language: kit.toolchain.name.clone(),
            files,
            sources: vec![preparation.source.clone()],
            ..Staged::default()
        };
        let cell = self
            .run_compiler(kit, &staged, &preparation.own_flags, Purpose::Preparation)?
            .map_err(|failure| anyhow!(failure.output))?;
        for name in cell.scratch().files()? {
            let path = folder.join(preparation.output.as_ref().filter(|_| name == "program").unwrap_or(&name));
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            if let Some(file) = cell.scratch().open(&name)? {
                pour(file, u64::MAX, &File::create(path)?)?;
            }
        }
        Ok(())
    }
}

/// Copies one part of a prepared folder to the same place in a scratch folder.
pub(super) fn copy_in(prepared: &Path, part: &str, scratch: &Folder) -> Result<()> {
    for entry in WalkDir::new(prepared.join(part)).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let name = entry.path().strip_prefix(prepared)?.to_string_lossy();
        pour(File::open(entry.path())?, u64::MAX, &scratch.create(&name)?)?;
    }
    Ok(())
}
