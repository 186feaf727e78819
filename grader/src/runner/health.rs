//! Tells a broken toolchain or machine from a broken submission.
//!
//! Nothing is tried until a build or a run fails, so a healthy machine with right programs pays nothing.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use super::{Executable, Runner, ToolchainState, describe, is_python};
use crate::content::{Blob, Digest, Source};
use crate::fault::Fault;
use crate::sandbox::{self, RunLimits, RunStats, Termination};
use crate::units::Size;

/// For a language's trivial program.
const LIMITS: RunLimits = RunLimits {
    cpu: Duration::from_secs(10),
    wall: Duration::from_secs(10),
    memory: Size::mib(256).0,
    output: Size::mib(1).0,
    scratch: Size::mib(64).0,
    stderr: 1 << 10,
};
/// Programs reserve up to about this many times the memory that they touch.
const RESERVE_FACTOR: u64 = 4;

impl Runner {
    /// Fails if the machine, and not the program, may be why this run did not give the right output.
    pub fn rule_out_machine(&self, executable: &Executable, stats: &RunStats, limits: &RunLimits) -> Result<(), Fault> {
        let (toolchain, host) = (executable.toolchain(), sandbox::host_limits());
        let stderr = String::from_utf8_lossy(&stats.stderr);
        let is_segfault = matches!(stats.termination, Termination::Signalled(libc::SIGSEGV | libc::SIGBUS));
        if let Some(stack) = host.stack.filter(|stack| *stack < limits.memory).map(Size)
            && (is_segfault || toolchain.language.out_of_stack.iter().any(|words| stderr.contains(words)))
        {
            return Err(Fault::Machine(format!(
                "the stack cannot grow past {stack} here, and it may need more; raise `ulimit -Hs`"
            )));
        }
        if let Some(space) = host.address_space.filter(|space| *space < RESERVE_FACTOR * limits.memory).map(Size)
            && (is_segfault || executable.ran_out_of_memory(&stderr))
        {
            return Err(Fault::Machine(format!(
                "programs cannot reserve over {space} here, and it may need more; raise `ulimit -v`"
            )));
        }

        if stats.termination != Termination::Exited(0)
            && is_python(&toolchain.name, &toolchain.language)
            && let Some(library) = toolchain.lacking_library(&stderr)
        {
            return Err(Fault::MissingTool(library.lack()));
        }

        let has_runtime = toolchain.tool(&toolchain.language.run[0]).is_some();
        match stats.termination {
            // After any other end, the sandbox has already asked whether processes were short.
            Termination::Exited(0) if stats.tasks > 1 => self.sandbox(executable, &BTreeMap::new())?.ensure_room(stats),
            Termination::Exited(0) | Termination::Stopped => Ok(()),
            Termination::Exceeded(_) if !has_runtime => Ok(()),
            _ if self.verify_toolchain(&executable.state)? == executable.optional_flags => Ok(()),
            _ => Err(Fault::Machine("it was built with flags that do not work on this machine; run again".to_owned())),
        }
    }

    /// Builds and runs a trivial program, once, and returns the optional flags with which that works.
    pub fn verify_toolchain(&self, state: &Arc<ToolchainState>) -> Result<Vec<String>, Fault> {
        state.health.get_or_init(|| self.find_working_flags(state)).clone()
    }

    /// The optional flags to build with, until some fail.
    pub(super) fn presumed_flags(&self, state: &ToolchainState) -> Vec<String> {
        match state.health.get() {
            Some(Ok(proven)) => proven.clone(),
            _ => self
                .cache
                .get("health", &self.health_key(state))
                .unwrap_or_else(|| state.toolchain.language.optional_flags.clone()),
        }
    }

    fn find_working_flags(&self, state: &Arc<ToolchainState>) -> Result<Vec<String>, Fault> {
        let language = &state.toolchain.language;
        let mut flags = language.optional_flags.clone();
        if language.hello.is_empty() {
            return Ok(flags);
        }
        if let Err(fault) = self.say_hello(state, &flags) {
            let plain = if flags.is_empty() { Err(fault) } else { self.say_hello(state, &[]) };
            let broken = |cause| format!("{} does not work here, even for a trivial program: {cause}", language.title);
            plain.map_err(|cause| Fault::Machine(broken(cause)))?;
            flags.clear();
            for flag in &language.optional_flags {
                flags.push(flag.clone());
                if self.say_hello(state, &flags).is_err() {
                    flags.pop();
                }
            }
        }
        // A flag must not be blamed for a run that was cut short.
        self.cancellation.check()?;
        self.cache.put("health", &self.health_key(state), &flags);
        Ok(flags)
    }

    fn health_key(&self, state: &ToolchainState) -> (Digest, bool) {
        (state.toolchain.identity, self.sandboxes.confines)
    }

    fn say_hello(&self, state: &Arc<ToolchainState>, flags: &[String]) -> Result<(), Fault> {
        let mut source = Source::single("hello", Blob::from_bytes(state.toolchain.language.hello.as_bytes()));
        source.language = Some(state.toolchain.name.clone());
        let executable = self.build_with(state, &self.languages.stage(&source)?, flags)?;
        let mut sandbox = self.sandbox(&executable, &BTreeMap::new())?;
        let (stats, mut stdout) = sandbox.capture(executable.command(&sandbox, &[], LIMITS), None)?;
        let mut said = String::new();
        stdout.read_to_string(&mut said)?;
        if stats.termination == Termination::Exited(0) && said.trim() == "hello" {
            return Ok(());
        }
        Err(Fault::Machine(format!("{}\n{said}{}", describe(&stats, &LIMITS), String::from_utf8_lossy(&stats.stderr))))
    }
}
