//! From a language's commands to the sandbox's.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Executable, Runner, pour};
use crate::content::Blob;
use crate::language::Toolchain;
use crate::sandbox::{self, Bound, Bounds, Cell, Command, Ending, Folder, Report};
use crate::units::{Size, show_time};

/// What a managed runtime needs beside its heap, in MiB.
const RUNTIME: u64 = 48;

pub(super) struct Placeholders<'a> {
    pub cell: &'a Cell<'a>,
    pub main: &'a str,
    pub sources: &'a [String],
    pub class: &'a str,
    pub bounds: Bounds,
}

impl Placeholders<'_> {
    pub fn command(&self, toolchain: &Toolchain, words: &[String]) -> Command {
        let mut args = Vec::new();
        for word in words {
            match word.as_str() {
                "{sources}" => args.extend(self.sources.iter().map(|name| as_operand(name))),
                "{main}" => args.push(as_operand(self.main)),
                word => args.push(self.fill(word)),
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
        Command { args, env: env.chain([path]).collect(), bounds: self.bounds, ignore_broken_pipe: false }
    }

    /// Braces around anything else stay as they are.
    fn fill(&self, word: &str) -> String {
        let mut parts = word.split('{');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |filled, part| {
            match part.split_once('}').and_then(|(name, rest)| Some((self.value(name)?, rest))) {
                Some((value, rest)) => filled + &value + rest,
                None => filled + "{" + part,
            }
        })
    }

    fn value(&self, placeholder: &str) -> Option<String> {
        let memory = self.bounds.memory >> 20;
        let heap = memory.saturating_sub(RUNTIME).max(memory / 2).max(8);
        let young = (heap / 13).max(2);
        Some(match placeholder {
            "folder" => self.cell.program_path().to_owned(),
            "scratch" => self.cell.scratch_path().to_owned(),
            "class" => self.class.to_owned(),
            "main" => self.main.to_owned(),
            "memory" => memory.to_string(),
            "heap" => heap.to_string(),
            "young" => young.to_string(),
            "semi" => young.div_ceil(4).to_string(),
            // Half of the memory, so that endless recursion is a stack overflow. The JVM takes 1 GiB at most.
            "stack" => {
                let allowed = sandbox::host_limits().stack.unwrap_or(u64::MAX) / 4 * 3;
                ((self.bounds.memory / 2).min(allowed).clamp(1 << 20, 1 << 30) >> 10).to_string()
            }
            _ => return None,
        })
    }
}

/// A file's name that no tool can take for an option or a list of options.
fn as_operand(name: &str) -> String {
    if name.starts_with(char::is_alphanumeric) { name.to_owned() } else { format!("./{name}") }
}

pub(super) fn lay_out(files: &BTreeMap<String, Blob>, folder: &Folder) -> Result<()> {
    files.iter().try_for_each(|(name, blob)| {
        let copy = || pour(blob.reader()?, blob.size(), &folder.create(name)?);
        copy().with_context(|| format!("cannot copy {name} into the sandbox"))
    })
}

impl Runner {
    /// A cell that holds this program, and these files in its scratch folder.
    pub fn cell(&self, executable: &Executable, files: &BTreeMap<String, Blob>) -> Result<Cell<'_>> {
        let cell = self
            .sandbox
            .cell(&executable.kit.run_profile, executable.key, |folder| lay_out(&executable.files, folder))?;
        lay_out(files, cell.scratch())?;
        Ok(cell)
    }
}

impl Executable {
    pub fn command(&self, cell: &Cell, args: &[String], bounds: Bounds) -> Command {
        let toolchain = &self.kit.toolchain;
        let placeholders = Placeholders { cell, main: &self.main, sources: &[], class: &self.class, bounds };
        let mut command = placeholders.command(toolchain, &toolchain.language.run);
        command.args.extend_from_slice(args);
        command
    }

    /// The file that is started, unless an interpreter is.
    pub fn native_file(&self) -> Option<&Blob> {
        let name = self.kit.toolchain.language.run[0].strip_prefix("{folder}/")?;
        self.files.get(&name.replace("{main}", &self.main))
    }

    /// Whether its runtime said that it had run out of memory.
    pub fn ran_out_of_memory(&self, stderr: &str) -> bool {
        self.kit.toolchain.language.out_of_memory.iter().any(|words| stderr.contains(words))
    }
}

/// How long a program with this much CPU time may stay blocked.
pub const fn wall_limit(cpu: Duration) -> Duration {
    cpu.saturating_mul(2).saturating_add(Duration::from_secs(1))
}

/// How a run ended, for people.
pub fn describe(report: &Report, bounds: &Bounds) -> String {
    let (cpu, wall) = (show_time(report.cpu), show_time(report.wall));
    match report.ending {
        Ending::Exited(status) => format!("exit status {status}"),
        Ending::Signalled(signal) => format!("killed by {}", sandbox::signal_name(signal)),
        Ending::Exceeded(Bound::Cpu) => format!("used more than the time limit of {}", show_time(bounds.cpu)),
        Ending::Exceeded(Bound::Wall) => {
            format!(
                "idle (asleep or blocked) past the wall time limit of {}: {wall} passed, with {cpu} of CPU time",
                show_time(bounds.wall)
            )
        }
        Ending::Exceeded(Bound::Memory) => format!("used more than the memory limit of {}", Size(bounds.memory)),
        Ending::Exceeded(Bound::Output) => format!("printed more than the output limit of {}", Size(bounds.output)),
        Ending::Exceeded(Bound::Scratch) => {
            format!(
                "wrote more than the limit of {} or {} files in its folder",
                Size(bounds.scratch),
                sandbox::MOST_FILES
            )
        }
        Ending::Exceeded(Bound::Tasks) => "started too many processes or threads".to_owned(),
        Ending::Stopped => "stopped by the judge".to_owned(),
        Ending::NotExecutable => {
            "cannot be run here: it is for another kind of machine, or its interpreter is missing".to_owned()
        }
    }
}
