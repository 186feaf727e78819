//! Tells a broken toolchain from a broken submission.
//!
//! Nothing is tried until a build or a run fails, so a healthy machine with right programs pays nothing.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::{Executable, Kit, Runner, describe};
use crate::content::{Blob, Source};
use crate::sandbox::{self, Bounds, Ending, Report, Walls};
use crate::units::Size;

const BOUNDS: Bounds = Bounds {
    cpu: Duration::from_secs(10),
    wall: Duration::from_secs(20),
    memory: Size::mib(256).0,
    output: Size::mib(1).0,
    scratch: Size::mib(64).0,
    stderr: 1 << 10,
};

impl Runner {
    /// Starts the sandbox, and says what it enforces.
    pub fn walls(&self) -> Result<Walls> {
        self.sandbox.walls()
    }

    /// Fails if the machine, and not the program, may be why this run did not give the right output.
    pub fn rule_out_machine(&self, executable: &Executable, report: &Report, bounds: &Bounds) -> Result<()> {
        let (language, host) = (&executable.kit.toolchain.language, sandbox::host_limits());
        let stderr = String::from_utf8_lossy(&report.stderr);
        let is_segfault = matches!(report.ending, Ending::Signalled(libc::SIGSEGV | libc::SIGBUS));
        if let Some(stack) = host.stack.filter(|stack| *stack < bounds.memory) {
            let may_be_overflow = is_segfault || language.out_of_stack.iter().any(|words| stderr.contains(words));
            ensure!(
                !may_be_overflow,
                "the stack cannot grow past {} here, and it may need more; raise `ulimit -Hs`",
                Size(stack)
            );
        }
        // Programs reserve more than they touch.
        if let Some(space) = host.address_space.filter(|space| *space < 4 * bounds.memory) {
            let may_be_denied = is_segfault || executable.ran_out_of_memory(&stderr);
            ensure!(
                !may_be_denied,
                "programs cannot reserve over {} here, and it may need more; raise `ulimit -v`",
                Size(space)
            );
        }

        let has_runtime = executable.kit.toolchain.tool(&language.run[0]).is_some();
        match report.ending {
            // The sandbox has looked into the other endings already.
            Ending::Exited(0) if report.tasks > 1 => self.cell(executable, &BTreeMap::new())?.ensure_room(report),
            Ending::Exited(0) | Ending::Stopped => Ok(()),
            Ending::Exceeded(_) if !has_runtime => Ok(()),
            _ => {
                let sound = self.proven_flags(&executable.kit)? == executable.flags;
                ensure!(sound, "it was built with flags that do not work on this machine; run again");
                Ok(())
            }
        }
    }

    /// The optional flags to build with, until some fail.
    pub(super) fn presumed_flags(&self, kit: &Kit) -> Vec<String> {
        let known = kit.health.get().and_then(|health| health.clone().ok());
        let recalled = || self.cache.get("health", &self.health_key(kit));
        known.or_else(recalled).unwrap_or_else(|| kit.toolchain.language.optional_flags.clone())
    }

    pub(super) fn proven_flags(&self, kit: &Arc<Kit>) -> Result<Vec<String>> {
        kit.health
            .get_or_init(|| self.examine(kit).map_err(|error| format!("{error:#}")))
            .clone()
            .map_err(anyhow::Error::msg)
    }

    /// Builds and runs a trivial program, and returns the optional flags with which that works.
    pub fn examine(&self, kit: &Arc<Kit>) -> Result<Vec<String>> {
        let language = &kit.toolchain.language;
        let all = &language.optional_flags;
        if language.hello.is_empty() {
            return Ok(all.clone());
        }
        let mut flags = all.clone();
        if self.say_hello(kit, all).is_err() {
            flags.clear();
            let broken =
                |error| anyhow!("{} does not work here, even for a trivial program: {error:#}", language.title);
            self.say_hello(kit, &[]).map_err(broken)?;
            for flag in all {
                flags.push(flag.clone());
                if self.say_hello(kit, &flags).is_err() {
                    flags.pop();
                }
            }
        }
        self.cache.put("health", &self.health_key(kit), &flags);
        Ok(flags)
    }

    fn health_key(&self, kit: &Kit) -> impl serde::Serialize {
        (kit.toolchain.identity, self.confine)
    }

    fn say_hello(&self, kit: &Arc<Kit>, flags: &[String]) -> Result<()> {
        let mut source = Source::single("hello", Blob::from_bytes(kit.toolchain.language.hello.as_bytes()));
        source.language = Some(kit.toolchain.name.clone());
        let executable = self.build_with(kit, &self.languages.stage(&source)?, flags)?;
        let mut cell = self.cell(&executable, &BTreeMap::new())?;
        let (report, mut stdout) = cell.capture(executable.command(&cell, &[], BOUNDS), None)?;
        let mut said = String::new();
        stdout.read_to_string(&mut said)?;
        let stderr = String::from_utf8_lossy(&report.stderr);
        ensure!(
            report.ending == Ending::Exited(0) && said.trim() == "hello",
            "{}\n{said}{stderr}",
            describe(&report, &BOUNDS)
        );
        Ok(())
    }
}
