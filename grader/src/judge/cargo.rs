//! Programs that are packages of the workspace's own Cargo project: the only ones built outside the sandbox.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::cache::Cache;
use crate::content::Source;

#[derive(Deserialize)]
struct Message {
    executable: PathBuf,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

/// The package's executable. Cargo alone knows whether it is up to date, so it is always asked.
pub fn build(workspace: &Path, package: &str, cache: &Cache) -> Result<Source> {
    let output = Command::new("cargo")
        .args(["build", "--release", "--quiet", "--message-format=json-render-diagnostics"])
        .arg(format!("--package={package}"))
        .current_dir(workspace)
        .stdin(Stdio::null())
        .output()
        .context("cannot run cargo; install Rust, or name a source file instead of a package")?;
    ensure!(output.status.success(), "cargo cannot build it:\n{}", String::from_utf8_lossy(&output.stderr).trim_end());

    let messages = output.stdout.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Message>);
    let (named, others): (Vec<_>, Vec<_>) = messages.partition(|message| message.target.name == package);
    match if named.is_empty() { others } else { named }.as_slice() {
        [only] => Ok(Source::single("program", cache.read(&only.executable)?)),
        _ => bail!("the package needs one binary, or one named `{package}`"),
    }
}
