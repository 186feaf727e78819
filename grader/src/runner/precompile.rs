//! Work that all of a language's builds share, such as a precompiled header. It is done only once it would pay.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, anyhow};
use walkdir::WalkDir;

use super::compiler::Purpose;
use super::{Build, Runner, ToolchainState};
use crate::content::{Blob, Digest};
use crate::files;
use crate::language::{Precompiled, Staged, Toolchain};
use crate::sandbox::Folder;

/// One run of a compiler that may be scheduled by itself.
pub enum BuildStep {
    Precompile(Arc<ToolchainState>),
    Compile(Arc<Build>),
}

impl BuildStep {
    pub fn key(&self) -> Digest {
        match self {
            Self::Precompile(state) => state.toolchain.identity,
            Self::Compile(build) => build.key,
        }
    }
}

impl Build {
    pub fn gains_from_precompiling(&self) -> bool {
        let Some(precompiled) = &self.toolchain().language.prepare else { return false };
        let source = self.staged.files[&self.staged.main].bytes().unwrap_or_default();
        memchr::memmem::find(&source, precompiled.when.as_bytes()).is_some()
    }
}

impl Runner {
    /// What these builds need of compilers. Precompiling comes first, and those that gain from it last, to give it time.
    pub fn build_order(&self, builds: impl IntoIterator<Item = Arc<Build>>) -> Vec<BuildStep> {
        let mut seen = HashSet::new();
        let mut builds: Vec<_> =
            builds.into_iter().filter(|build| seen.insert(build.key) && self.needs_compiler(build)).collect();
        let mut steps = self.due_precompiles(&builds);
        if !steps.is_empty() {
            builds.sort_by_cached_key(|build| build.gains_from_precompiling());
        }
        steps.extend(builds.into_iter().map(BuildStep::Compile));
        steps
    }

    /// A build's fault shows when its executable is asked for. If precompiling fails, builds go on without it.
    pub fn run_build_step(&self, step: &BuildStep) {
        match step {
            BuildStep::Precompile(state) => self.precompile(state),
            BuildStep::Compile(build) => _ = self.build(build),
        }
    }

    /// The precompiling that pays for these builds, which all need a compiler. Those of earlier commands count too.
    pub fn due_precompiles(&self, builds: &[Arc<Build>]) -> Vec<BuildStep> {
        let mut demand: BTreeMap<Digest, (&Arc<ToolchainState>, usize)> = BTreeMap::new();
        for build in builds {
            if !build.is_counted.swap(true, Ordering::Relaxed) && build.gains_from_precompiling() {
                demand.entry(build.toolchain().identity).or_insert((&build.state, 0)).1 += 1;
            }
        }
        let mut steps = Vec::new();
        for (identity, (state, count)) in demand {
            if self.precompiled(&state.toolchain).is_some() {
                continue;
            }
            let mut total = count + self.cache.get("demand", &identity).unwrap_or(0usize);
            if state.toolchain.language.prepare.as_ref().is_some_and(|precompiled| total >= precompiled.after) {
                steps.push(BuildStep::Precompile(state.clone()));
                // If it fails, the next command does not try again at once.
                total = 0;
            }
            self.cache.put("demand", &identity, &total);
        }
        steps
    }

    pub(super) fn precompile(&self, ToolchainState { toolchain, precompiling, .. }: &ToolchainState) {
        if let Some(precompiled) = &toolchain.language.prepare {
            let (key, fill) =
                (self.precompiled_key(toolchain), |folder: &Path| self.fill(toolchain, precompiled, folder));
            precompiling.get_or_init(|| _ = self.cache.folder("precompiled", &key, fill));
        }
    }

    /// It is looked for anew each time, since the cache can be cleared at any moment.
    pub(super) fn precompiled(&self, toolchain: &Toolchain) -> Option<PathBuf> {
        toolchain.language.prepare.as_ref()?;
        self.cache.find_folder("precompiled", &self.precompiled_key(toolchain))
    }

    fn precompiled_key(&self, toolchain: &Toolchain) -> (Digest, bool) {
        (toolchain.identity, self.sandboxes.confines)
    }

    fn fill(&self, toolchain: &Toolchain, precompiled: &Precompiled, folder: &Path) -> Result<()> {
        let staged = Staged {
            files: precompiled
                .files
                .iter()
                .map(|(name, text)| (name.clone(), Blob::from_bytes(text.as_bytes())))
                .collect(),
            sources: vec![precompiled.source.clone()],
            ..Staged::default()
        };
        let compiled = self.run_compiler(toolchain, &staged, &precompiled.own_flags, Purpose::Precompiling)?;
        let sandbox = compiled.map_err(|error| anyhow!(error.output))?;
        for name in sandbox.scratch().files()? {
            let path = folder.join(precompiled.output.as_ref().filter(|_| name == "program").unwrap_or(&name));
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            if let Some(file) = sandbox.scratch().open(&name)? {
                files::copy(file, u64::MAX, &File::create(path)?)?;
            }
        }
        Ok(())
    }
}

/// Copies one part of a precompiled folder to the same place in a scratch folder.
pub(super) fn copy_part(precompiled: &Path, part: &str, scratch: &Folder) -> Result<()> {
    for entry in WalkDir::new(precompiled.join(part)).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        let name = entry.path().strip_prefix(precompiled)?.to_string_lossy();
        files::copy(File::open(entry.path())?, u64::MAX, &scratch.create(&name)?)?;
    }
    Ok(())
}
