//! Finds a language's real compiler and runtime on this machine.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Language, Variant};
use crate::cache::Cache;
use crate::content::Digest;
use crate::files::Stamp;

/// Where version managers keep the user's choice. A change to any of them has tools looked for again.
const CHOICE_VARIABLES: [&str; 4] = ["PYENV_VERSION", "RUSTUP_TOOLCHAIN", "RUSTUP_HOME", "GOROOT"];
const CHOICE_FILES: [&str; 4] =
    [".pyenv/version", ".rustup/settings.toml", ".tool-versions", ".config/mise/config.toml"];
/// So does this much time, for the version managers that are not listed.
const REMEMBERED: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Toolchain {
    pub name: String,
    pub language: Language,
    pub version: String,
    /// Changes with the language's settings and its tools, and is the same on machines that have the same ones.
    pub identity: Digest,
    /// By the name that the language's commands use.
    tools: BTreeMap<String, (PathBuf, Option<Stamp>)>,
    found: SystemTime,
}

impl Toolchain {
    pub fn find(name: &str, language: &Language, cache: &Cache) -> Result<Self> {
        let mut on_path: Vec<(&str, PathBuf)> = Vec::new();
        for tool in [&language.compile, &language.run].into_iter().flat_map(|command| command.first()) {
            if !tool.contains('{') && on_path.iter().all(|(known, _)| known != tool) {
                let cure = match language.install.as_str() {
                    "" => format!("install it, or change [languages.{name}] in judge.toml"),
                    package => format!("install it (on Debian and Ubuntu: apt install {package})"),
                };
                let missing = || format!("{} needs `{tool}`, which is not on PATH; {cure}", language.title);
                on_path.push((tool, which::which(tool).ok().with_context(missing)?));
            }
        }
        if on_path.is_empty() {
            return Self::examine(name, language, &[], cache);
        }

        let stamps: Vec<_> = on_path.iter().map(|(_, path)| (path.as_os_str(), Stamp::of(path))).collect();
        let choices = CHOICE_FILES.map(|file| Stamp::of(&env::home_dir()?.join(file)));
        let key = (name, language, stamps, CHOICE_VARIABLES.map(env::var_os), choices);
        let holds = |known: &Self| {
            known.found.elapsed().is_ok_and(|age| age < REMEMBERED)
                && known.tools.values().all(|(path, stamp)| Stamp::of(path) == *stamp)
        };
        match cache.get("toolchain", &key).filter(holds) {
            Some(known) => Ok(known),
            None => Self::examine(name, language, &on_path, cache).inspect(|found| cache.put("toolchain", &key, found)),
        }
    }

    fn examine(name: &str, language: &Language, on_path: &[(&str, PathBuf)], cache: &Cache) -> Result<Self> {
        let (mut tools, mut version, mut contents) = (BTreeMap::new(), String::new(), Vec::new());
        let mut home: Option<PathBuf> = None;
        for (tool, path) in on_path {
            // A runtime must be the one that came with its compiler.
            let sibling = home.as_ref().map(|home| home.join(tool)).filter(|sibling| sibling.is_file());
            let mut path = sibling.unwrap_or(path.clone());
            if home.is_none() {
                // Another tool put in place of the shipped one need not understand these arguments.
                let located =
                    Some(&language.locate).filter(|args| !args.is_empty()).and_then(|args| ask(&path, args).ok());
                let candidates = located
                    .into_iter()
                    .flat_map(|located| [Path::new(&located).join("bin").join(tool), located.into()]);
                path = candidates.into_iter().find(|real| real.is_absolute() && real.is_file()).unwrap_or(path);
                home = path.canonicalize()?.parent().map(Path::to_owned);
                let args = if language.version.is_empty() { &["--version".to_owned()][..] } else { &language.version };
                version = ask(&path, args).unwrap_or_else(|_| (*tool).to_owned());
            }
            // Its own name stays, since a link such as clang++ means something by it.
            let path = path.parent().unwrap_or(&path).canonicalize()?.join(path.file_name().unwrap_or_default());
            contents.push(cache.read(&path)?.digest());
            tools.insert((*tool).to_owned(), (path.clone(), Stamp::of(&path)));
        }
        let identity = Digest::of(&(language, &version, contents));
        Ok(Self {
            name: name.to_owned(),
            language: language.clone(),
            version,
            identity,
            tools,
            found: SystemTime::now(),
        })
    }

    pub fn varied(&self, variant: &Variant) -> Self {
        let Language { compile, run, env, .. } = &self.language;
        let language = Language {
            compile: [compile.as_slice(), &variant.flags].concat(),
            run: [variant.wrapper.as_slice(), run].concat(),
            env: [variant.env.as_slice(), env].concat(),
            optional_flags: Vec::new(),
            prepare: None,
            ..self.language.clone()
        };
        Self { language, identity: Digest::of(&(self.identity, variant)), ..self.clone() }
    }

    /// The path of a command's first word.
    pub fn tool(&self, word: &str) -> Option<&Path> {
        self.tools.get(word).map(|(path, _)| path.as_path())
    }

    /// What a command needs to read: every link on the way to its tool, and the installation around each.
    ///
    /// Where that would take in one of the `private` folders, only its programs and libraries are.
    pub fn needs(&self, command: &[String], private: &[PathBuf]) -> Vec<PathBuf> {
        let follow = |path: &PathBuf| {
            let target = path.parent()?.join(path.read_link().ok()?);
            Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
        };
        let tool = command.first().and_then(|word| self.tool(word)).map(Path::to_owned);
        let mut needs = self.language.expose.clone();
        for path in std::iter::successors(tool, follow).take(16).filter(|path| !path.starts_with("/usr")) {
            if let Some(root) = path.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent) {
                let is_private = root.ends_with(".local") || private.iter().any(|folder| folder.starts_with(root));
                needs.extend(if is_private { vec![root.join("bin"), root.join("lib")] } else { vec![root.to_owned()] });
            }
            needs.extend(Some(path).filter(|path| !path.starts_with("/etc/alternatives")));
        }
        needs
    }
}

/// The first line that a tool prints. It is asked from `/`, so that no folder's settings pick the toolchain.
fn ask(tool: &Path, args: &[String]) -> Result<String> {
    let output = Command::new(tool).args(args).current_dir("/").stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), "{} failed", tool.display());
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Ok(text.lines().next().unwrap_or_default().trim().to_owned())
}
