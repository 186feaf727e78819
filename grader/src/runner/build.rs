//! From a source to an executable, through the cache or the compiler.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::command::{Placeholders, describe, lay_out};
use super::{Fault, Kit, Runner};
use crate::content::{Blob, Digest, Source, is_header};
use crate::language::{Staged, Variant, main_class};
use crate::sandbox::{self, Bound, Bounds, Cell, Ending, Profile};
use crate::units::Size;

const BOUNDS: Bounds = Bounds {
    cpu: Duration::from_secs(30),
    wall: Duration::from_secs(60),
    memory: Size::mib(2048).0,
    output: Size::mib(16).0,
    scratch: Size::mib(512).0,
    stderr: 8 << 10,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Program,
    Preparation,
}

/// A program that is known by its key, and is built only when it is needed.
pub struct Build {
    /// Stands for the source, the toolchain and its flags.
    pub key: Digest,
    pub kit: Arc<Kit>,
    pub staged: Staged,
    outcome: OnceLock<Result<Arc<Executable>, Fault>>,
}

pub struct Executable {
    pub key: Digest,
    pub kit: Arc<Kit>,
    pub(super) files: BTreeMap<String, Blob>,
    pub(super) main: String,
    pub(super) class: String,
    /// The optional flags that it was built with.
    pub(super) flags: Vec<String>,
    pub older_standard: Option<String>,
}

/// What the cache keeps of a build: the compiler's words, or the files that it made.
type Record = Result<Product, String>;

#[derive(Serialize, Deserialize)]
struct Product {
    files: BTreeMap<String, Blob>,
    flags: Vec<String>,
    older_standard: Option<String>,
}

/// A compiler's refusal.
pub(super) struct CompileError {
    pub output: String,
    /// It was stopped at a limit, so it has found no fault in the source.
    hit_limit: bool,
}

impl Build {
    /// The command that decides how the program behaves.
    pub fn command(&self) -> String {
        let language = &self.kit.toolchain.language;
        let command = match language.runs_with("{main}") {
            true => language.run.clone(),
            false => [language.compile.clone(), self.staged.definitions(language)].concat(),
        };
        command.join(" ").replace("{sources}", &self.staged.sources.join(" ")).replace("{main}", &self.staged.main)
    }
}

impl Runner {
    /// Identical sources share one build.
    pub fn plan(&self, source: &Source) -> Result<Arc<Build>> {
        let staged = self.languages.stage(source)?;
        Ok(self.plan_with(self.kit(&staged.language)?, staged))
    }

    /// The same source, built another way.
    pub fn variant(&self, build: &Build, variant: &Variant) -> Arc<Build> {
        let Kit { toolchain, run_profile, .. } = &*build.kit;
        let mut variant = variant.clone();
        variant.flags.extend(self.older_standard(build));
        let (toolchain, run_profile) = (toolchain.varied(&variant), run_profile.clone());
        let kit = Kit { toolchain, run_profile, health: OnceLock::new(), preparing: OnceLock::new() };
        self.plan_with(Arc::new(kit), build.staged.clone())
    }

    fn plan_with(&self, kit: Arc<Kit>, staged: Staged) -> Arc<Build> {
        let key = Digest::of(&(kit.toolchain.identity, &staged, self.confine));
        self.builds.get(key, || Arc::new(Build { key, kit, staged, outcome: OnceLock::new() }))
    }

    pub fn build(&self, build: &Build) -> Result<Arc<Executable>, Fault> {
        let outcome = || {
            let record = match self.recall(build) {
                Some(record) => record,
                None => self.make(build)?,
            };
            Executable::new(build.key, &build.kit, &build.staged, record.map_err(Fault::Rejected)?).map(Arc::new)
        };
        build.outcome.get_or_init(outcome).clone()
    }

    /// Whether building it would start its compiler.
    pub fn needs_compiler(&self, build: &Build) -> bool {
        build.outcome.get().is_none()
            && !build.kit.toolchain.language.compile.is_empty()
            && self.cache.get::<Record>("build", &build.key).is_none()
    }

    /// The flag of the older standard that it needed, if it has been built.
    pub fn older_standard(&self, build: &Build) -> Option<String> {
        match build.outcome.get() {
            _ if build.kit.toolchain.language.older_standards.is_empty() => None,
            Some(built) => built.as_ref().ok()?.older_standard.clone(),
            None => self.cache.get::<Record>("build", &build.key)?.ok()?.older_standard,
        }
    }

    fn recall(&self, build: &Build) -> Option<Record> {
        let mut record: Record = self.cache.get("build", &build.key)?;
        if let Ok(product) = &mut record {
            if product.flags != self.presumed_flags(&build.kit) {
                return None;
            }
            for file in product.files.values_mut() {
                *file = self.cache.load(file.digest())?;
            }
        }
        Some(record)
    }

    fn make(&self, build: &Build) -> Result<Record> {
        let Build { key, kit, staged, .. } = build;
        let presumed = self.presumed_flags(kit);
        let mut result = self.compile(kit, staged, &presumed, None)?;
        // It is the source's fault only if the compiler works, and with these flags.
        if result.is_err() {
            let proven = self.proven_flags(kit)?;
            if proven != presumed {
                result = self.compile(kit, staged, &proven, None)?;
            }
            for standard in &kit.toolchain.language.older_standards {
                if result.as_ref().is_err_and(|error| !error.hit_limit)
                    && let Ok(product) = self.compile(kit, staged, &proven, Some(standard))?
                {
                    result = Ok(product);
                }
            }
        }
        let record = result.map_err(|error| staged.with_encoding_note(error.output));
        if !kit.toolchain.language.compile.is_empty() {
            self.cache.put("build", key, &record);
        }
        Ok(record)
    }

    /// Builds without the cache's help, and with exactly these optional flags.
    pub(super) fn build_with(&self, kit: &Arc<Kit>, staged: &Staged, flags: &[String]) -> Result<Executable, Fault> {
        let product = self.compile(kit, staged, flags, None)?.map_err(|error| Fault::Rejected(error.output))?;
        Executable::new(Digest::of(&(kit.toolchain.identity, staged, flags)), kit, staged, product)
    }

    fn compile(
        &self,
        kit: &Kit,
        staged: &Staged,
        flags: &[String],
        older_standard: Option<&String>,
    ) -> Result<Result<Product, CompileError>> {
        let mut product =
            Product { files: BTreeMap::new(), flags: flags.to_vec(), older_standard: older_standard.cloned() };
        let flags = &Vec::from_iter(flags.iter().chain(older_standard).cloned());
        if kit.toolchain.language.compile.is_empty() {
            return Ok(Ok(product));
        }
        // Without a preparation that pays at once, a build would do all of that work within its own limits.
        if kit.toolchain.language.prepare.as_ref().is_some_and(|preparation| preparation.after <= 1) {
            self.prepare(kit);
        }
        let cell = match self
            .run_compiler(kit, staged, flags, Purpose::Program)
            .or_else(|_| self.run_compiler(kit, staged, flags, Purpose::Program))?
        {
            Ok(cell) => cell,
            Err(output) => return Ok(Err(output)),
        };
        for name in cell.scratch().files()? {
            let is_new = !name.starts_with('.') && (!staged.files.contains_key(&name) || staged.language == "scripts");
            if let Some(file) = cell.scratch().open(&name)?.filter(|_| is_new) {
                product.files.insert(name, self.cache.store(file)?);
            }
        }
        Ok(Ok(product))
    }

    /// The cell that holds what the compiler made, or what it said.
    pub(super) fn run_compiler(
        &self,
        kit: &Kit,
        staged: &Staged,
        flags: &[String],
        purpose: Purpose,
    ) -> Result<Result<Cell<'_>, CompileError>> {
        let language = &kit.toolchain.language;
        let prepared = language.prepare.as_ref().filter(|_| purpose == Purpose::Program).zip(self.prepared(kit));
        let mut profile = Profile { processes: true, ..kit.toolchain.profile(&language.compile, &self.private) };
        if let Some((_, folder)) = prepared.as_ref().filter(|(preparation, _)| !preparation.flags.is_empty()) {
            profile.expose(folder);
        }
        let mut cell = self.sandbox.cell(&profile, Digest::of(&()), |_| Ok(()))?;
        lay_out(&staged.files, cell.scratch())?;

        let patience = if purpose == Purpose::Preparation { 10 } else { 1 };
        let bounds = Bounds { cpu: patience * BOUNDS.cpu, wall: patience * BOUNDS.wall, ..BOUNDS };
        let mut words = language.compile.clone();
        words.extend(staged.definitions(language));
        words.extend_from_slice(flags);
        if let Some((preparation, folder)) = &prepared {
            words.extend(preparation.flags.iter().map(|flag| flag.replace("{prepared}", &folder.to_string_lossy())));
            preparation.copy.iter().try_for_each(|part| super::preparation::copy_in(folder, part, cell.scratch()))?;
        }
        let placeholders =
            Placeholders { cell: &cell, main: &staged.main, sources: &staged.sources, class: "", bounds };
        let command = placeholders.command(&kit.toolchain, &words);
        let (mut report, stdout) = cell.capture(command, None)?;
        if report.ending == Ending::Exited(0) {
            return Ok(Ok(cell));
        }
        ensure!(
            report.ending != Ending::NotExecutable,
            "{} cannot be run in the sandbox; see `grader doctor`",
            words[0]
        );

        let mut output = Vec::new();
        stdout.take(BOUNDS.stderr as u64).read_to_end(&mut output)?;
        let mut output = String::from_utf8_lossy(&[output, report.stderr.clone()].concat()).trim_end().to_owned();
        let out_of_room = output.contains("No space left on device") && cell.scratch().room() < BOUNDS.scratch;
        ensure!(!out_of_room, "the disk is too full to build on; free some space, or set TMPDIR");
        let was_killed = report.ending.looks_killed() || output.lines().any(tells_of_a_kill);
        ensure!(!was_killed, "{} was killed from outside; run again", words[0]);
        if let Some(limit) = sandbox::host_limits().address_space.filter(|limit| *limit < 2 * BOUNDS.memory) {
            ensure!(!output.contains("memory"), "{} needs more than {}; raise `ulimit -v`", words[0], Size(limit));
        }
        if output.contains("File size limit exceeded") {
            let limit = sandbox::host_limits().file_size.unwrap_or(u64::MAX);
            ensure!(limit > BOUNDS.scratch, "this machine allows no file over {}; raise `ulimit -f`", Size(limit));
            report.ending = Ending::Exceeded(Bound::Scratch);
        }
        if output.is_empty() || !matches!(report.ending, Ending::Exited(_)) {
            output = format!("the build failed: {}\n{output}", describe(&report, &bounds)).trim_end().to_owned();
        }
        let output = output.replace(&format!("{}/", cell.scratch_path()), "");
        Ok(Err(CompileError { output, hit_limit: matches!(report.ending, Ending::Exceeded(_)) }))
    }
}

/// Whether a compiler's driver says in this line that one of its programs was killed. Lines about the source start with
/// a file's name and a line number, or are indented, so no source can forge it.
fn tells_of_a_kill(line: &str) -> bool {
    const SIGNS: [&str; 8] = [
        "Killed signal terminated",
        "Terminated signal terminated",
        "Interrupt signal terminated",
        "Hangup signal terminated",
        "terminated with signal 9",
        "terminated with signal 15",
        "signal: killed",
        "failed: signal: 9",
    ];
    let Some((_, rest)) = line.split_once(':').filter(|_| !line.starts_with(' ')) else { return false };
    !rest.starts_with(char::is_numeric) && SIGNS.iter().any(|sign| line.contains(sign))
}

impl Executable {
    fn new(key: Digest, kit: &Arc<Kit>, staged: &Staged, product: Product) -> Result<Self, Fault> {
        let language = &kit.toolchain.language;
        // A compiled program has no need of its sources, and the jury's may be among them.
        let is_needed = |name: &String| {
            language.runs_with("{main}") || !(language.owns(name) || is_header(name)) || staged.language == "scripts"
        };
        let mut files = staged.files.clone();
        files.retain(|name, _| is_needed(name));
        files.extend(product.files);

        let mut class = String::new();
        if language.runs_with("{class}") {
            let none = || Fault::Rejected("no class has `public static void main(String[] args)`".to_owned());
            class = main_class(files.iter(), &staged.main).context("cannot read a class")?.ok_or_else(none)?;
        }
        if let Some(name) =
            language.run[0].strip_prefix("{folder}/").filter(|name| !name.contains('{') && !files.contains_key(*name))
        {
            return Err(Fault::Rejected(format!("the build made no file `{name}`; is this a whole program?")));
        }
        Ok(Self {
            key,
            kit: kit.clone(),
            files,
            main: staged.main.clone(),
            class,
            flags: product.flags,
            older_standard: product.older_standard,
        })
    }
}
