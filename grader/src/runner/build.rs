//! From a source to an executable, through the cache or the compiler.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::compiler::{CompileError, Purpose};
use super::driver::{DRIVER, DRIVER_FILE, is_python};
use super::{Runner, ToolchainState};
use crate::content::{Blob, Digest, Source, is_header};
use crate::fault::Fault;
use crate::language::{Staged, Toolchain, Variant, main_class};

/// A program that is known by its key, and is built only when it is needed.
pub struct Build {
    /// Stands for the source, the toolchain and its flags.
    pub key: Digest,
    pub staged: Staged,
    pub(super) state: Arc<ToolchainState>,
    /// Whether it has been counted among the builds that precompiling would speed up.
    pub(super) is_counted: AtomicBool,
    result: OnceLock<Result<Arc<Executable>, Fault>>,
}

pub struct Executable {
    /// The flag of the older standard that it needed, if any.
    pub older_standard: Option<String>,
    pub key: Digest,
    pub(super) state: Arc<ToolchainState>,
    pub(super) files: BTreeMap<String, Blob>,
    pub(super) main: String,
    /// In Java, the class that has `main`.
    pub(super) class: String,
    pub(super) optional_flags: Vec<String>,
}

/// What a compiler made, and with which flags.
#[derive(Serialize, Deserialize)]
struct Product {
    files: BTreeMap<String, Blob>,
    optional_flags: Vec<String>,
    older_standard: Option<String>,
}

/// What the cache keeps of a build: the product, or the compiler's output.
type SavedBuild = Result<Product, String>;

impl Build {
    pub fn toolchain(&self) -> &Toolchain {
        &self.state.toolchain
    }

    /// The command that decides how the program behaves.
    pub fn command(&self) -> String {
        let language = &self.toolchain().language;
        let command = match language.runs_with("{main}") {
            true => language.run.clone(),
            false => [language.compile.clone(), self.staged.definitions(language)].concat(),
        };
        command.join(" ").replace("{sources}", &self.staged.sources.join(" ")).replace("{main}", &self.staged.main)
    }
}

impl Runner {
    /// Identical sources share one build.
    pub fn plan(&self, source: &Source) -> Result<Arc<Build>, Fault> {
        self.plan_staged(self.languages.stage(source)?)
    }

    pub fn plan_staged(&self, staged: Staged) -> Result<Arc<Build>, Fault> {
        Ok(self.plan_with(self.toolchain(&staged.language)?, staged))
    }

    /// The same source, built another way but under the same standard.
    pub fn build_variant(&self, build: &Build, variant: &Variant) -> Result<Arc<Executable>, Fault> {
        let mut variant = variant.clone();
        variant.flags.extend(self.build(build)?.older_standard.clone());
        let state = ToolchainState::new(build.toolchain().varied(&variant), build.state.run_profile.clone());
        self.build(&self.plan_with(state, build.staged.clone()))
    }

    fn plan_with(&self, state: Arc<ToolchainState>, staged: Staged) -> Arc<Build> {
        let key = Digest::of(&(state.toolchain.identity, &staged, self.sandboxes.confines));
        self.builds
            .get(key, || Arc::new(Build { key, state, staged, is_counted: false.into(), result: OnceLock::new() }))
    }

    pub fn build(&self, build: &Build) -> Result<Arc<Executable>, Fault> {
        let result = || {
            let saved = self.recall(build).map_or_else(|| self.make(build), Ok)?;
            Executable::new(build.key, &build.state, &build.staged, saved.map_err(Fault::Compile)?).map(Arc::new)
        };
        build.result.get_or_init(result).clone()
    }

    /// Whether building it would start its compiler.
    pub fn needs_compiler(&self, build: &Build) -> bool {
        build.result.get().is_none()
            && !build.toolchain().language.compile.is_empty()
            && self.cache.get::<SavedBuild>("build", &build.key).is_none()
    }

    /// Builds without the cache's help, and with exactly these optional flags.
    pub(super) fn build_with(
        &self,
        state: &Arc<ToolchainState>,
        staged: &Staged,
        flags: &[String],
    ) -> Result<Executable, Fault> {
        let product = self.compile(state, staged, flags, None)?.map_err(|error| Fault::Compile(error.output))?;
        Executable::new(Digest::of(&(state.toolchain.identity, staged, flags)), state, staged, product)
    }

    fn recall(&self, build: &Build) -> Option<SavedBuild> {
        let mut saved: SavedBuild = self.cache.get("build", &build.key)?;
        if let Ok(product) = &mut saved {
            if product.optional_flags != self.presumed_flags(&build.state) {
                return None;
            }
            for file in product.files.values_mut() {
                *file = self.cache.load(file.digest())?;
            }
        }
        Some(saved)
    }

    fn make(&self, Build { key, state, staged, .. }: &Build) -> Result<SavedBuild, Fault> {
        // A toolchain that hangs would otherwise do so for every submission.
        if let Some(Err(broken)) = state.health.get() {
            return Err(broken.clone());
        }
        let presumed = self.presumed_flags(state);
        let mut result = self.compile(state, staged, &presumed, None)?;
        // It is the source's fault only if the compiler works, and with these flags.
        if result.is_err() {
            let proven = self.verify_toolchain(state)?;
            if proven != presumed {
                result = self.compile(state, staged, &proven, None)?;
            }
            for standard in &state.toolchain.language.older_standards {
                if result.as_ref().is_err_and(|error| !error.hit_limit)
                    && let Ok(product) = self.compile(state, staged, &proven, Some(standard))?
                {
                    result = Ok(product);
                }
            }
        }
        let saved = result.map_err(|error| staged.with_encoding_note(error.output));
        if !state.toolchain.language.compile.is_empty() {
            self.cache.put("build", key, &saved);
        }
        Ok(saved)
    }

    fn compile(
        &self,
        state: &ToolchainState,
        staged: &Staged,
        optional_flags: &[String],
        older_standard: Option<&String>,
    ) -> Result<Result<Product, CompileError>, Fault> {
        let (language, mut files) = (&state.toolchain.language, BTreeMap::new());
        if !language.compile.is_empty() {
            // Where precompiling pays at once, a build without it would do all of that work within its own limits.
            if language.prepare.as_ref().is_some_and(|precompiled| precompiled.after <= 1) {
                self.precompile(state);
            }
            let flags = Vec::from_iter(optional_flags.iter().chain(older_standard).cloned());
            // A compiler can be killed from outside, so the machine's failure gets a second try.
            let run = || self.run_compiler(&state.toolchain, staged, &flags, Purpose::Program);
            let sandbox = match run().or_else(|_| run())? {
                Ok(sandbox) => sandbox,
                Err(error) => return Ok(Err(error)),
            };
            for name in sandbox.scratch().files()? {
                let is_new = !name.starts_with('.') && (!staged.files.contains_key(&name) || staged.has_own_scripts());
                if let Some(file) = sandbox.scratch().open(&name)?.filter(|_| is_new) {
                    files.insert(name, self.cache.store(file)?);
                }
            }
        }
        Ok(Ok(Product { files, optional_flags: optional_flags.to_vec(), older_standard: older_standard.cloned() }))
    }
}

impl Executable {
    pub fn toolchain(&self) -> &Toolchain {
        &self.state.toolchain
    }

    fn new(key: Digest, state: &Arc<ToolchainState>, staged: &Staged, product: Product) -> Result<Self, Fault> {
        let (language, mut files) = (&state.toolchain.language, staged.files.clone());
        // A compiled program has no need of its sources, and the jury's may be among them.
        if !language.runs_with("{main}") && !staged.has_own_scripts() {
            files.retain(|name, _| !language.owns(name) && !is_header(name));
        }
        files.extend(product.files);
        if is_python(&staged.language, language) {
            files.insert(DRIVER_FILE.to_owned(), DRIVER.clone());
        }

        let mut class = String::new();
        if language.runs_with("{class}") {
            let none = || Fault::Compile("no class has `public static void main(String[] args)`".to_owned());
            class = main_class(files.iter(), &staged.main)?.ok_or_else(none)?;
        }
        if let Some(name) = language.run[0].strip_prefix("{folder}/")
            && !name.contains('{')
            && !files.contains_key(name)
        {
            return Err(Fault::Compile(format!("the build made no file `{name}`; is this a whole program?")));
        }
        let Product { optional_flags, older_standard, .. } = product;
        Ok(Self { older_standard, key, state: state.clone(), files, main: staged.main.clone(), class, optional_flags })
    }
}
