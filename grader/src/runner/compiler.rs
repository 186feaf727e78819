//! One run of a compiler, and whose fault it is if that fails.

use std::io::Read;
use std::time::Duration;

use super::Runner;
use super::command::{Placeholders, copy_files, describe};
use super::precompile::copy_part;
use crate::content::Digest;
use crate::fault::Fault;
use crate::language::{Staged, Toolchain};
use crate::sandbox::{self, Limit, Profile, RunLimits, RunStats, Sandbox, Termination};
use crate::units::Size;

const LIMITS: RunLimits = RunLimits {
    cpu: Duration::from_secs(30),
    wall: Duration::from_secs(60),
    memory: Size::mib(2048).0,
    output: Size::mib(16).0,
    scratch: Size::mib(512).0,
    stderr: 8 << 10,
};
/// Precompiling gets this many times a program's time.
const PRECOMPILE_FACTOR: u32 = 10;
/// How the drivers of GCC, Go and Rust say that one of their programs was killed.
const SIGNS_OF_A_KILL: [&str; 8] = [
    "Killed signal terminated",
    "Terminated signal terminated",
    "Interrupt signal terminated",
    "Hangup signal terminated",
    "terminated with signal 9",
    "terminated with signal 15",
    "signal: killed",
    "failed: signal: 9",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Program,
    Precompiling,
}

/// A compiler's refusal.
pub(super) struct CompileError {
    pub output: String,
    /// It was stopped at a limit, so it has found no mistake in the source.
    pub hit_limit: bool,
}

impl Runner {
    /// The sandbox that holds what the compiler made, or what it said.
    pub(super) fn run_compiler(
        &self,
        toolchain: &Toolchain,
        staged: &Staged,
        flags: &[String],
        purpose: Purpose,
    ) -> Result<Result<Sandbox<'_>, CompileError>, Fault> {
        let language = &toolchain.language;
        let mut words = [language.compile.clone(), staged.definitions(language), flags.to_vec()].concat();
        let mut profile = Profile { processes: true, ..toolchain.profile(&language.compile, &self.private) };
        let precompiled =
            language.prepare.as_ref().filter(|_| purpose == Purpose::Program).zip(self.precompiled(toolchain));
        if let Some((settings, folder)) = precompiled.as_ref().filter(|(settings, _)| !settings.flags.is_empty()) {
            profile.expose(folder);
            words.extend(settings.flags.iter().map(|flag| flag.replace("{prepared}", &folder.to_string_lossy())));
        }
        let mut sandbox = self.sandboxes.lend(&profile, Digest::of(&()), &self.cancellation, |_| Ok(()))?;
        copy_files(&staged.files, sandbox.scratch())?;
        if let Some((settings, folder)) = &precompiled
            && let Some(part) = &settings.copy
        {
            copy_part(folder, part, sandbox.scratch())?;
        }

        let factor = if purpose == Purpose::Precompiling { PRECOMPILE_FACTOR } else { 1 };
        let limits = RunLimits { cpu: factor * LIMITS.cpu, wall: factor * LIMITS.wall, ..LIMITS };
        let placeholders =
            Placeholders { sandbox: &sandbox, main: &staged.main, sources: &staged.sources, class: "", limits };
        let (mut stats, stdout) = sandbox.capture(placeholders.command(toolchain, &words), None)?;
        if stats.termination == Termination::Exited(0) {
            return Ok(Ok(sandbox));
        }

        let mut output = Vec::new();
        stdout.take(LIMITS.stderr as u64).read_to_end(&mut output)?;
        output.extend_from_slice(&stats.stderr);
        let mut output =
            String::from_utf8_lossy(&output).trim_end().replace(&format!("{}/", sandbox.scratch_path()), "");
        // It is one of the driver's programs that hits this limit, so only the output tells.
        if output.contains("File size limit exceeded") {
            stats.termination = Termination::Exceeded(Limit::Scratch);
        }
        if let Some(cause) = machines_part(&words[0], &stats, &output, &sandbox) {
            return Err(Fault::Machine(cause));
        }
        if output.is_empty() || !matches!(stats.termination, Termination::Exited(_)) {
            output = format!("the build failed: {}\n{output}", describe(&stats, &limits)).trim_end().to_owned();
        }
        Ok(Err(CompileError { output, hit_limit: matches!(stats.termination, Termination::Exceeded(_)) }))
    }
}

/// How the machine made a compiler fail, if it did.
fn machines_part(compiler: &str, stats: &RunStats, output: &str, sandbox: &Sandbox) -> Option<String> {
    let host = sandbox::host_limits();
    let small_space = host.address_space.filter(|space| *space < 2 * LIMITS.memory && output.contains("memory"));
    let hit_file_limit = stats.termination == Termination::Exceeded(Limit::Scratch);
    let small_files = host.file_size.filter(|size| *size <= LIMITS.scratch && hit_file_limit);
    if stats.termination == Termination::NotExecutable {
        Some(format!("{compiler} cannot be run in the sandbox; see `grader doctor`"))
    } else if output.contains("No space left on device") && sandbox.scratch().room() < LIMITS.scratch {
        Some("the disk is too full to build on; free some space, or set TMPDIR".to_owned())
    } else if stats.termination.looks_killed() || output.lines().any(tells_of_a_kill) {
        Some(format!("{compiler} was killed from outside; run again"))
    } else if let Some(space) = small_space {
        Some(format!("{compiler} needs more than {}; raise `ulimit -v`", Size(space)))
    } else {
        small_files.map(|size| format!("this machine allows no file over {}; raise `ulimit -f`", Size(size)))
    }
}

/// A line about the source is indented, or starts with a file's name and a line number. Such a line can quote anything.
fn tells_of_a_kill(line: &str) -> bool {
    let is_drivers =
        !line.starts_with(' ') && line.split_once(':').is_some_and(|(_, rest)| !rest.starts_with(char::is_numeric));
    is_drivers && SIGNS_OF_A_KILL.iter().any(|sign| line.contains(sign))
}
