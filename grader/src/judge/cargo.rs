//! Programs that are packages of the workspace's own Cargo project: the only ones built outside the sandbox.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::cache::Cache;
use crate::content::Source;
use crate::files::{self, Stamp};

const WORKSPACE_FILES: [&str; 4] = ["Cargo.toml", "Cargo.lock", ".cargo/config.toml", "rust-toolchain.toml"];

/// One of Cargo's messages.
#[derive(Deserialize)]
struct Artifact {
    executable: Option<PathBuf>,
    manifest_path: PathBuf,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

/// An executable, and every file that it was built from. Asking Cargo takes longer than grading a cached class.
#[derive(Serialize, Deserialize)]
struct Built {
    executable: (PathBuf, Option<Stamp>),
    inputs: Vec<(PathBuf, Option<Stamp>)>,
}

/// The package's executable, built if it is out of date.
pub fn build(workspace: &Path, package: &str, cache: &Cache) -> Result<Source> {
    let key = (workspace.canonicalize()?.into_os_string(), package, std::env::var_os("RUSTFLAGS"));
    let is_current =
        |built: &Built| built.inputs.iter().chain([&built.executable]).all(|(path, stamp)| Stamp::of(path) == *stamp);
    let executable = match cache.get("cargo", &key).filter(is_current) {
        Some(built) => built.executable.0,
        None => {
            let began = SystemTime::now();
            let (executable, manifests) = run_cargo(workspace, package)?;
            if let Some(sources) = sources_of(&executable) {
                let stamped = |path: PathBuf| (path.clone(), Stamp::of(&path));
                let own = WORKSPACE_FILES.map(|name| Path::new(&key.0).join(name));
                let inputs: Vec<_> = sources.into_iter().chain(manifests).chain(own).map(stamped).collect();
                if inputs.iter().all(|(_, stamp)| stamp.is_none_or(|stamp| stamp.was_settled_at(began))) {
                    cache.put("cargo", &key, &Built { executable: stamped(executable.clone()), inputs });
                }
            }
            executable
        }
    };
    Ok(Source::single("program", cache.read(&executable)?))
}

/// The executable, and the manifests of the packages in it.
fn run_cargo(workspace: &Path, package: &str) -> Result<(PathBuf, Vec<PathBuf>)> {
    let output = Command::new("cargo")
        .args(["build", "--release", "--quiet", "--message-format=json-render-diagnostics"])
        .arg(format!("--package={package}"))
        .current_dir(workspace)
        .stdin(Stdio::null())
        .output()
        .context("cannot run cargo; install Rust, or name a source file instead of a package")?;
    ensure!(output.status.success(), "cargo cannot build it:\n{}", String::from_utf8_lossy(&output.stderr).trim_end());

    let artifacts: Vec<Artifact> =
        output.stdout.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice).collect();
    let binaries = artifacts.iter().filter_map(|artifact| Some((artifact.executable.as_ref()?, &artifact.target.name)));
    let (named, others): (Vec<_>, Vec<_>) = binaries.partition(|(_, name)| *name == package);
    match if named.is_empty() { others } else { named }[..] {
        [(only, _)] => Ok((only.clone(), artifacts.iter().map(|artifact| artifact.manifest_path.clone()).collect())),
        _ => bail!("the package needs one binary, or one named `{package}`"),
    }
}

/// From the Makefile rule that Cargo writes beside an executable; `None` unless all are plain files.
fn sources_of(executable: &Path) -> Option<Vec<PathBuf>> {
    let rule = files::read_text(&executable.with_extension("d")).ok()?;
    let sources: Vec<PathBuf> = shlex::split(rule.split_once(": ")?.1)?.into_iter().map(PathBuf::from).collect();
    sources.iter().all(|source| source.is_absolute() && source.is_file()).then_some(sources)
}
