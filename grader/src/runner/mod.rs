//! Builds programs and starts them in the sandbox. It knows languages, and nothing of problems.

mod build;
mod command;
mod health;
mod preparation;
mod trial;

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::hash::Hash;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow};

pub use self::build::{Build, Executable};
pub use self::command::{describe, wall_limit};
use crate::cache::Cache;
use crate::content::Digest;
use crate::language::{Languages, Toolchain};
use crate::sandbox::Sandbox;

pub struct Runner {
    pub languages: Languages,
    pub cache: Arc<Cache>,
    sandbox: Sandbox,
    confine: bool,
    /// Folders that no program may read.
    private: Vec<PathBuf>,
    kits: Memo<String, Result<Arc<Kit>, String>>,
    builds: Memo<Digest, Arc<Build>>,
}

/// A toolchain, with what this process has learnt about it.
pub struct Kit {
    pub toolchain: Toolchain,
    run_profile: crate::sandbox::Profile,
    /// The optional flags with which it builds and runs a trivial program, or why it does not.
    health: OnceLock<Result<Vec<String>, String>>,
    preparing: OnceLock<()>,
}

/// Why there is no executable.
#[derive(Clone, Debug)]
pub enum Fault {
    /// The compiler's words.
    Rejected(String),
    Judge(String),
}

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Self {
        Self::Judge(format!("{error:#}"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected(output) => write!(f, "it does not build:\n{output}"),
            Self::Judge(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for Fault {}

impl Runner {
    /// No program can read the `private` folders, the cache or the home folder.
    pub fn new(languages: Languages, cache: Arc<Cache>, mut private: Vec<PathBuf>, confine: bool) -> Self {
        private.extend(
            [Some(cache.location().to_owned()), std::env::home_dir(), Some(std::env::temp_dir())].into_iter().flatten(),
        );
        let private: Vec<PathBuf> = private.iter().flat_map(|path| path.canonicalize()).collect();
        let sandbox = Sandbox::new(private.clone(), confine);
        Self { languages, cache, sandbox, confine, private, kits: Memo::default(), builds: Memo::default() }
    }

    pub fn kit(&self, language: &str) -> Result<Arc<Kit>> {
        let find = || {
            let settings = self.languages.get(language).ok_or_else(|| anyhow!("there is no language `{language}`"))?;
            let toolchain = Toolchain::find(language, settings, &self.cache)?;
            let run_profile = toolchain.profile(&settings.run, &self.private);
            anyhow::Ok(Arc::new(Kit { toolchain, run_profile, health: OnceLock::new(), preparing: OnceLock::new() }))
        };
        self.kits.get(language.to_owned(), || find().map_err(|error| format!("{error:#}"))).map_err(anyhow::Error::msg)
    }
}

/// Copies about `size` bytes in large steps, without a large buffer for a small file.
pub fn pour(from: impl Read, size: u64, mut into: &File) -> io::Result<()> {
    io::copy(&mut BufReader::with_capacity(size.clamp(8 << 10, 256 << 10) as usize, from), &mut into).map(drop)
}

/// Computes each key's value once, while other keys go ahead.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        slot.get_or_init(compute).clone()
    }
}
