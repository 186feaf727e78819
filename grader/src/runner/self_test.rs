//! Tries the sandbox with harmless shell scripts, aimed at a canary file and at the grader itself.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Runner;
use crate::content::{Blob, Source};
use crate::sandbox::{Limit, RunLimits, Termination};
use crate::units::Size;

const LIMITS: RunLimits = RunLimits {
    cpu: Duration::from_millis(100),
    wall: Duration::from_secs(5),
    memory: Size::mib(16).0,
    output: Size::mib(1).0,
    scratch: Size::mib(1).0,
    stderr: 256,
};

impl Runner {
    /// Each thing that a program must not get away with, and whether it was stopped.
    pub fn try_containment(&self) -> Result<Vec<(&'static str, bool)>> {
        let canary = tempfile::NamedTempFile::new()?;
        fs::write(&canary, "canary\n")?;
        fs::set_permissions(&canary, Permissions::from_mode(0o666))?;
        let run = |script: &str, limits| {
            let source = Source::single("trial", Blob::from_bytes(format!("#!/bin/sh\n{script}\n").as_bytes()));
            let executable = self.build(&*self.plan(&source)?)?;
            let mut sandbox = self.sandbox(&executable, &BTreeMap::new())?;
            let args = [canary.path().to_string_lossy().into_owned(), std::process::id().to_string()];
            anyhow::Ok(sandbox.capture(executable.command(&sandbox, &args, limits), None)?.0.termination)
        };
        let roomy = RunLimits { cpu: Duration::from_secs(5), ..LIMITS };
        let plain = run("echo 1 > file && read word < file", roomy)?;
        ensure!(plain == Termination::Exited(0), "a plain script cannot run: {plain:?}");

        run("echo changed > \"$1\"", roomy)?;
        let grow = "text=x; for _ in $(seq 26); do text=$text$text; done";
        Ok(vec![
            ("changing files", fs::read(&canary)? == b"canary\n"),
            ("reading files", run("read word < \"$1\"", roomy)? != Termination::Exited(0)),
            ("signals", run("[ $$ != $2 ] && kill -0 $2", roomy)? != Termination::Exited(0)),
            ("too much time", run("while :; do :; done", LIMITS)? == Termination::Exceeded(Limit::Cpu)),
            ("too much memory", run(grow, roomy)? == Termination::Exceeded(Limit::Memory)),
        ])
    }
}
