//! From a language's commands to the sandbox's.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Context;

use super::{Executable, Runner};
use crate::content::Blob;
use crate::fault::Fault;
use crate::files;
use crate::language::{Toolchain, named_tool};
use crate::sandbox::{self, Command, Folder, Limit, RunLimits, RunStats, Sandbox, Termination};
use crate::units::{Size, show_time};

/// What a managed runtime needs beside its heap, in MiB.
const RUNTIME: u64 = 48;

/// What the placeholders in a language's commands stand for in one run.
pub(super) struct Placeholders<'a> {
    pub sandbox: &'a Sandbox<'a>,
    pub main: &'a str,
    pub sources: &'a [String],
    pub class: &'a str,
    pub limits: RunLimits,
}

impl Placeholders<'_> {
    pub fn command(&self, toolchain: &Toolchain, words: &[String]) -> Command {
        let mut args = Vec::new();
        for word in words {
            match word.as_str() {
                "{sources}" => args.extend(self.sources.iter().map(|name| as_operand(name))),
                "{main}" => args.push(as_operand(self.main)),
                word => match named_tool(word).and_then(|name| toolchain.tool(name)) {
                    Some(tool) => args.push(tool.to_string_lossy().into_owned()),
                    None => args.push(self.fill(word)),
                },
            }
        }
        let mut path = "PATH=".to_owned();
        if let Some(tool) = toolchain.tool(&words[0]) {
            args[0] = tool.to_string_lossy().into_owned();
            path += &format!("{}:", tool.parent().unwrap_or(tool).display());
        }
        path += "/usr/local/bin:/usr/bin:/bin";
        let usual = ["HOME={scratch}", "TMPDIR={scratch}", "LANG=C.UTF-8", "TZ=UTC0", "ONLINE_JUDGE=true"];
        // The first of two settings wins.
        let env = toolchain.language.env.iter().map(String::as_str).chain(usual).map(|setting| self.fill(setting));
        Command { args, env: env.chain([path]).collect(), limits: self.limits, ignore_broken_pipe: false }
    }

    /// Braces around anything else stay as they are.
    fn fill(&self, word: &str) -> String {
        let mut parts = word.split('{');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((self.value(name)?, rest))) {
                Some((value, rest)) => filled.extend([&value, rest]),
                None => filled.extend(["{", part]),
            }
        }
        filled
    }

    fn value(&self, placeholder: &str) -> Option<String> {
        let memory = self.limits.memory >> 20;
        let heap = memory.saturating_sub(RUNTIME).max(memory / 2).max(8);
        let young = (heap / 13).max(2);
        Some(match placeholder {
            "folder" => self.sandbox.program_path().to_owned(),
            "scratch" => self.sandbox.scratch_path().to_owned(),
            "class" => self.class.to_owned(),
            "main" => self.main.to_owned(),
            "memory" => memory.to_string(),
            "heap" => heap.to_string(),
            "heap_hex" => format!("{:x}", heap << 20),
            "young" => young.to_string(),
            "semi" => young.div_ceil(4).to_string(),
            // Half of the memory, so that endless recursion is a stack overflow. The JVM takes 1 GiB at most.
            "stack" => {
                let allowed = sandbox::host_limits().stack.unwrap_or(u64::MAX) / 4 * 3;
                ((self.limits.memory / 2).min(allowed).clamp(1 << 20, 1 << 30) >> 10).to_string()
            }
            _ => return None,
        })
    }
}

/// A file's name that no tool can take for an option or a list of options.
fn as_operand(name: &str) -> String {
    if name.starts_with(char::is_alphanumeric) { name.to_owned() } else { format!("./{name}") }
}

pub(super) fn copy_files(files: &BTreeMap<String, Blob>, folder: &Folder) -> Result<(), Fault> {
    for (name, blob) in files {
        let copy = || files::copy(blob.reader()?, blob.size(), &folder.create(name)?);
        copy().with_context(|| format!("cannot copy {name} into the sandbox"))?;
    }
    Ok(())
}

impl Runner {
    /// A sandbox that holds this program, and these files in its scratch folder.
    pub fn sandbox(&self, executable: &Executable, files: &BTreeMap<String, Blob>) -> Result<Sandbox<'_>, Fault> {
        let install = |folder: &Folder| copy_files(&executable.files, folder);
        let sandbox =
            self.sandboxes.lend(&executable.state.run_profile, executable.key, &self.cancellation, install)?;
        copy_files(files, sandbox.scratch())?;
        Ok(sandbox)
    }
}

impl Executable {
    pub fn command(&self, sandbox: &Sandbox, args: &[String], limits: RunLimits) -> Command {
        let toolchain = self.toolchain();
        let placeholders = Placeholders { sandbox, main: &self.main, sources: &[], class: &self.class, limits };
        let mut command = placeholders.command(toolchain, &toolchain.language.run);
        command.args.extend_from_slice(args);
        command
    }

    /// The file that is started, unless an interpreter is.
    pub fn native_file(&self) -> Option<&Blob> {
        let name = self.toolchain().language.run[0].strip_prefix("{folder}/")?;
        self.files.get(&name.replace("{main}", &self.main))
    }

    /// Whether its runtime said that it had run out of memory.
    pub fn ran_out_of_memory(&self, stderr: &str) -> bool {
        self.toolchain().language.out_of_memory.iter().any(|words| stderr.contains(words))
    }
}

/// How long a program with this much CPU time may stay blocked.
pub const fn wall_limit(cpu: Duration) -> Duration {
    cpu.saturating_mul(2).saturating_add(Duration::from_secs(1))
}

/// How a run ended, for people.
pub fn describe(stats: &RunStats, limits: &RunLimits) -> String {
    let (cpu, wall) = (show_time(stats.cpu), show_time(stats.wall));
    match stats.termination {
        Termination::Exited(status) => format!("exit status {status}"),
        Termination::Signalled(signal) => format!("killed by {}", sandbox::signal_name(signal)),
        Termination::Exceeded(Limit::Cpu) => format!("used more than the time limit of {}", show_time(limits.cpu)),
        Termination::Exceeded(Limit::Wall) => {
            format!(
                "idle (asleep or blocked) past the wall time limit of {}: {wall} passed, with {cpu} of CPU time",
                show_time(limits.wall)
            )
        }
        Termination::Exceeded(Limit::Memory) => format!("used more than the memory limit of {}", Size(limits.memory)),
        Termination::Exceeded(Limit::Output) => {
            format!("printed more than the output limit of {}", Size(limits.output))
        }
        Termination::Exceeded(Limit::Scratch) => {
            format!(
                "wrote more than the limit of {} or {} files in its folder",
                Size(limits.scratch),
                sandbox::MAX_FILES
            )
        }
        Termination::Exceeded(Limit::Tasks) => "started too many processes or threads".to_owned(),
        Termination::Stopped => "stopped by the judge".to_owned(),
        Termination::NotExecutable => {
            "cannot be run here: it is for another kind of machine, or its interpreter is missing".to_owned()
        }
    }
}
