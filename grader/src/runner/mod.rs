//! Builds programs and starts them in the sandbox. It knows languages, and nothing of problems.

mod build;
mod command;
mod compiler;
mod driver;
mod health;
mod memo;
mod precompile;
mod self_test;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use self::build::{Build, Executable};
pub use self::command::{describe, wall_limit};
pub use self::driver::is_python;
pub use self::memo::Memo;
pub use self::precompile::BuildStep;
use crate::cache::Cache;
use crate::content::Digest;
use crate::fault::Fault;
use crate::language::{Languages, Toolchain};
use crate::sandbox::{self, Cancellation, Isolation, Profile, SandboxPool};

/// It serves one request. What it finds out about toolchains and builds, faults included, goes when it does.
pub struct Runner {
    pub languages: Arc<Languages>,
    pub cache: Arc<Cache>,
    pub cancellation: Cancellation,
    /// Stands for all about this machine that could change an outcome, other than its toolchains.
    pub host: Digest,
    sandboxes: Arc<SandboxPool>,
    /// Folders that no program may read.
    private: Arc<[PathBuf]>,
    toolchains: Memo<String, Result<Arc<ToolchainState>, Fault>>,
    builds: Memo<Digest, Arc<Build>>,
}

/// A toolchain, with what a runner has learnt about it.
pub struct ToolchainState {
    pub toolchain: Toolchain,
    run_profile: Profile,
    /// The optional flags with which it builds and runs a trivial program, or why it does not.
    health: OnceLock<Result<Vec<String>, Fault>>,
    /// It is set once precompiling has been tried, whether or not that worked.
    precompiling: OnceLock<()>,
}

impl Runner {
    /// No program can read the `private` folders, the cache, the home folder or the temporary folder.
    pub fn new(
        languages: Arc<Languages>,
        cache: Arc<Cache>,
        sandboxes: Arc<SandboxPool>,
        mut private: Vec<PathBuf>,
        cancellation: Cancellation,
    ) -> Self {
        private.extend([cache.private_folder().to_owned(), std::env::temp_dir()]);
        private.extend(std::env::home_dir());
        let private = private.iter().flat_map(|path| path.canonicalize()).collect();
        let (toolchains, builds) = Default::default();
        let host = Digest::of(&(sandbox::processor(), sandbox::host_limits(), sandboxes.confines));
        Self { languages, cache, cancellation, host, sandboxes, private, toolchains, builds }
    }

    pub fn toolchain(&self, language: &str) -> Result<Arc<ToolchainState>, Fault> {
        self.toolchains.get(language.to_owned(), || {
            let unknown = || Fault::Unusable(format!("there is no language `{language}`"));
            let settings = self.languages.get(language).ok_or_else(unknown)?;
            let toolchain = Toolchain::find(language, settings, &self.cache)?;
            let run_profile = toolchain.profile(&settings.run, &self.private);
            Ok(ToolchainState::new(toolchain, run_profile))
        })
    }

    /// Starts the sandbox, and says what it enforces.
    pub fn isolation(&self) -> Result<Isolation, Fault> {
        self.sandboxes.isolation(&Profile { hidden: self.private.clone(), ..Profile::default() })
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.cache.trim();
    }
}

impl ToolchainState {
    fn new(toolchain: Toolchain, run_profile: Profile) -> Arc<Self> {
        Arc::new(Self { toolchain, run_profile, health: OnceLock::new(), precompiling: OnceLock::new() })
    }
}
