//! The Python module that can stand between an interpreter and a program. driver.py says what it does.

use std::sync::LazyLock;

use super::Executable;
use crate::content::Blob;
use crate::content::paths::base_name;
use crate::language::Language;
use crate::sandbox::{Command, RunLimits, Sandbox};

/// Its name in the folder of every Python program. No submission's file has a leading dot.
pub(super) const DRIVER_FILE: &str = ".driver.py";
pub(super) static DRIVER: LazyLock<Blob> = LazyLock::new(|| Blob::from_bytes(include_str!("driver.py").as_bytes()));

/// Whether the language of this name runs Python 3, on any interpreter.
pub fn is_python(name: &str, language: &Language) -> bool {
    let interpreter = base_name(&language.run[0]);
    let is_known = name == "python"
        || interpreter == "python"
        || interpreter.starts_with("python3")
        || interpreter.starts_with("pypy3");
    is_known && language.runs_with("{main}")
}

impl Executable {
    /// The command that has the driver start it in this mode. It is `None` unless the program is in Python.
    pub fn driver_command(&self, sandbox: &Sandbox, mode: &str, args: &[String], limits: RunLimits) -> Option<Command> {
        let toolchain = self.toolchain();
        if !is_python(&toolchain.name, &toolchain.language) {
            return None;
        }
        let main = toolchain.language.run.iter().position(|word| word.contains("{main}"))?;
        let mut command = self.command(sandbox, args, limits);
        command.args.splice(main..main, [format!("{}/{DRIVER_FILE}", sandbox.program_path()), mode.to_owned()]);
        Some(command)
    }
}
