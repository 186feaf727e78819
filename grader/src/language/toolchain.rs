//! Finds a language's real compiler and runtime on this machine, and the libraries that they can read.

use std::collections::BTreeMap;
use std::env;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, kill_process_group, pidfd_open};
use serde::{Deserialize, Serialize};

use super::libraries::{Libraries, system_fingerprint};
use super::{Language, Library, MissingLibrary, Variant, missing_module};
use crate::cache::Cache;
use crate::content::Digest;
use crate::fault::Fault;
use crate::files::{self, Stamp};
use crate::sandbox::{self, Profile};
use crate::units::show_time;

/// Where version managers keep the user's choice. A change to any of them has tools looked for again.
const CHOICE_VARIABLES: [&str; 6] =
    ["HOME", "PYENV_VERSION", "PYTHONUSERBASE", "RUSTUP_TOOLCHAIN", "RUSTUP_HOME", "GOROOT"];
const CHOICE_FILES: [&str; 4] =
    [".pyenv/version", ".rustup/settings.toml", ".tool-versions", ".config/mise/config.toml"];
/// So does this much time, for the version managers that are not listed.
const MAX_AGE: Duration = Duration::from_secs(24 * 3600);
/// A tool that takes longer to print its version hangs.
const ANSWER_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub struct Toolchain {
    pub name: String,
    pub language: Language,
    /// Changes with the language's settings, its tools and their libraries, and is the same on machines that have the
    /// same ones.
    pub identity: Digest,
    installation: Installation,
    has_public_libraries: bool,
}

/// What the tools say about themselves. Asking them is slow, so it is cached.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Installation {
    /// By the name that the language's commands use.
    tools: BTreeMap<String, InstalledTool>,
    version: String,
    libraries: Vec<PathBuf>,
    /// The variables that lead the runtime to those libraries, as `NAME=value`.
    env: Vec<String>,
    /// When it was found, unless a tool failed to answer. That may pass, so it is not cached.
    found: Option<SystemTime>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct InstalledTool {
    path: PathBuf,
    stamp: Option<Stamp>,
    content: Digest,
}

impl Toolchain {
    pub fn find(name: &str, language: &Language, cache: &Cache) -> Result<Self, Fault> {
        let installation = match (Installation::find(name, language, cache), &language.fallback) {
            (Err(Fault::MissingTool(_)), Some(fallback)) => return Self::find(name, fallback, cache),
            (found, _) => found?,
        };
        let libraries = Libraries::scan(&installation.libraries, cache);
        let exposed: Vec<_> = language.expose.iter().flat_map(|pattern| files::matching(pattern)).collect();
        let contents: Vec<_> = installation.tools.values().map(|tool| tool.content).collect();
        let readable = [libraries.fingerprint, Libraries::scan(&exposed, cache).fingerprint, system_fingerprint(cache)];
        let identity = Digest::of(&(language, &installation.version, contents, readable));

        let mut language = language.clone();
        language.env.extend_from_slice(&installation.env);
        Ok(Self { name: name.to_owned(), language, identity, installation, has_public_libraries: libraries.are_public })
    }

    pub fn version(&self) -> &str {
        &self.installation.version
    }

    /// The library for want of which a program ended, if that is the machine's lack. A program can print anything,
    /// so the library must really be absent.
    pub fn lacking_library(&self, stderr: &str) -> Option<Library> {
        let library = Library::named(missing_module(stderr)?)?;
        let is_in =
            |folder: &PathBuf| ["", "py"].iter().any(|end| folder.join(library.module).with_extension(end).exists());
        let is_lacking = !self.installation.libraries.iter().any(is_in);
        (is_lacking && self.language.missing_library == MissingLibrary::JudgeError).then_some(library)
    }

    pub fn varied(&self, variant: &Variant) -> Self {
        let Language { compile, run, env, .. } = &self.language;
        let language = Language {
            compile: [compile.as_slice(), &variant.flags].concat(),
            run: [variant.wrapper.as_slice(), run].concat(),
            env: [variant.env.as_slice(), env].concat(),
            optional_flags: Vec::new(),
            older_standards: Vec::new(),
            prepare: None,
            ..self.language.clone()
        };
        Self { language, identity: Digest::of(&(self.identity, variant)), ..self.clone() }
    }

    /// The path of a command's first word.
    pub fn tool(&self, word: &str) -> Option<&Path> {
        self.installation.tools.get(word).map(|tool| tool.path.as_path())
    }

    /// What a command must be able to read: every link on the way to its tool, the installation around each, and the
    /// libraries.
    ///
    /// Where an installation holds one of the `private` folders, only its programs and libraries are taken.
    pub fn profile(&self, command: &[String], private: &Arc<[PathBuf]>) -> Profile {
        let follow = |path: &PathBuf| {
            let target = path.parent()?.join(path.read_link().ok()?);
            Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
        };
        let tools = tools_of(command).filter_map(|word| self.tool(word)).map(Path::to_owned);
        let links = tools.flat_map(|tool| std::iter::successors(Some(tool), follow).take(16));
        let mut expose = self.language.expose.clone();
        expose.extend(self.installation.libraries.iter().filter(|folder| !folder.starts_with("/usr")).cloned());
        for path in links.filter(|path| !path.starts_with("/usr")) {
            expose.extend(self.language.installed_beside.iter().map(|folder| path.with_file_name(folder)));
            if let Some(root) = path.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent) {
                let is_private = root.ends_with(".local") || private.iter().any(|folder| folder.starts_with(root));
                expose.extend(if is_private {
                    vec![root.join("bin"), root.join("lib")]
                } else {
                    vec![root.to_owned()]
                });
            }
            expose.extend(Some(path).filter(|path| !path.starts_with("/etc/alternatives")));
        }
        let (hidden, processes) = (private.clone(), self.language.processes);
        let mut profile = Profile { exposed: Vec::new(), hidden, processes, needs_owner: !self.has_public_libraries };
        expose.iter().for_each(|pattern| profile.expose(pattern));
        profile
    }
}

impl Language {
    /// Whether its tools are on PATH. That is quick to tell, and does not prove that they work.
    pub fn is_installed(&self) -> bool {
        tools_of(&self.compile).chain(tools_of(&self.run)).all(|tool| which::which(tool).is_ok())
            || self.fallback.as_ref().is_some_and(|fallback| fallback.is_installed())
    }
}

/// The tool that a word such as `{tool:java}` hands to a script.
pub fn named_tool(word: &str) -> Option<&str> {
    word.strip_prefix("{tool:")?.strip_suffix('}')
}

/// What a command needs on PATH. A script's own tools come before its shell, since they tell the version.
fn tools_of(command: &[String]) -> impl Iterator<Item = &str> {
    let first = command.first().map(String::as_str).filter(|word| !word.contains('{'));
    command.iter().filter_map(|word| named_tool(word)).chain(first)
}

impl Installation {
    fn find(name: &str, language: &Language, cache: &Cache) -> Result<Self, Fault> {
        let mut on_path: Vec<(&str, PathBuf)> = Vec::new();
        for tool in tools_of(&language.compile).chain(tools_of(&language.run)) {
            if on_path.iter().all(|(known, _)| *known != tool) {
                let cure = match language.install.as_str() {
                    "" => format!("install it, or change [languages.{name}] in judge.toml"),
                    words if words.contains(' ') => words.to_owned(),
                    package => format!("install it (on Debian and Ubuntu: apt install {package})"),
                };
                let missing =
                    |_| Fault::MissingTool(format!("{} needs `{tool}`, which is not on PATH; {cure}", language.title));
                on_path.push((tool, which::which(tool).map_err(missing)?));
            }
        }
        if on_path.is_empty() {
            return Ok(Self::default());
        }

        let stamps: Vec<_> = on_path.iter().map(|(_, path)| (path.as_os_str(), Stamp::of(path))).collect();
        let choices = CHOICE_FILES.map(|file| Stamp::of(&env::home_dir()?.join(file)));
        let key = (name, language, stamps, CHOICE_VARIABLES.map(env::var_os), choices);
        if let Some(known) = cache.get("toolchain", &key).filter(Self::is_current) {
            return Ok(known);
        }
        let found =
            Self::ask(language, &on_path, cache).with_context(|| format!("{} does not work here", language.title))?;
        cache.put("toolchain", &key, &found);
        Ok(found)
    }

    fn is_current(&self) -> bool {
        self.found.is_some_and(|found| found.elapsed().is_ok_and(|age| age < MAX_AGE))
            && self.tools.values().all(|tool| Stamp::of(&tool.path) == tool.stamp)
    }

    fn ask(language: &Language, on_path: &[(&str, PathBuf)], cache: &Cache) -> Result<Self> {
        let (name, shim) = &on_path[0];
        let mut found = Some(SystemTime::now());
        // Another tool that judge.toml has put in place of the shipped one need not understand the arguments.
        let mut answer = |tool: &Path, args: &[String]| {
            let lines = if args.is_empty() { Some(Vec::new()) } else { ask(tool, args)? };
            found = found.filter(|_| lines.is_some());
            anyhow::Ok(lines.unwrap_or_default())
        };

        let located = answer(shim, &language.locate)?;
        let mut candidates = located.iter().flat_map(|line| [Path::new(line).join("bin").join(name), line.into()]);
        let first = candidates.find(|real| real.is_absolute() && real.is_file()).unwrap_or(shim.clone());
        let version_args = if language.version.is_empty() { &["--version".to_owned()][..] } else { &language.version };
        let version = answer(&first, version_args)?.into_iter().next().unwrap_or((*name).to_owned());
        let (env, asked): (Vec<_>, Vec<_>) =
            answer(&first, &language.find_libraries)?.into_iter().partition(|line| !line.starts_with('/'));

        let folder = first.canonicalize()?.with_file_name("");
        let prefix = folder.parent().unwrap_or(&folder).to_string_lossy();
        let listed = language.libraries.iter().map(|path| path.replace("{prefix}", &prefix));
        let mut libraries: Vec<PathBuf> = listed.chain(asked).map(PathBuf::from).collect();
        libraries.sort();
        libraries.dedup();

        let mut tools = BTreeMap::new();
        for (name, path) in on_path {
            // A runtime must be the one that came with its compiler.
            let sibling = Some(folder.join(name)).filter(|sibling| sibling.is_file());
            let path = if tools.is_empty() { &first } else { sibling.as_ref().unwrap_or(path) };
            // Its own name stays, since a link such as clang++ means something by it.
            let path = path.parent().unwrap_or(path).canonicalize()?.join(path.file_name().unwrap_or_default());
            tools.insert(
                (*name).to_owned(),
                InstalledTool { stamp: Stamp::of(&path), content: cache.read(&path)?.digest(), path },
            );
        }
        Ok(Self { tools, version, libraries, env, found })
    }
}

/// The lines that a tool prints, or `None` if it fails. It is asked from `/`, so that no folder's settings pick the
/// toolchain.
fn ask(tool: &Path, args: &[String]) -> Result<Option<Vec<String>>> {
    let (mut stdout, mut stderr) = (sandbox::memory_file()?, sandbox::memory_file()?);
    let mut command = Command::new(tool);
    command.args(args).current_dir("/").stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command.process_group(0).spawn().with_context(|| format!("cannot start {}", tool.display()))?;

    let (pid, timeout) = (Pid::from_child(&child), Timespec::try_from(ANSWER_TIME)?);
    let ready = pidfd_open(pid, PidfdFlags::empty()).and_then(|handle| {
        rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(&timeout)))
    });
    let _ = kill_process_group(pid, Signal::KILL);
    let status = child.wait()?;
    if ready? == 0 {
        bail!("{} hangs: it gave no answer in {}", tool.display(), show_time(ANSWER_TIME));
    }

    // Some tools print their version on stderr.
    let printed = if stdout.stream_position()? > 0 { &mut stdout } else { &mut stderr };
    let mut bytes = Vec::new();
    printed.rewind().and_then(|()| printed.read_to_end(&mut bytes))?;
    Ok(status.success().then(|| String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().to_owned()).collect()))
}
