//! Runs untrusted programs and measures them. It knows nothing of judging.
//!
//! A [`Cell`] is a launcher process with a read-only folder for a program and a scratch folder.
//! Walls and the system call filter are set up once for each cell, so a run costs little more than `vfork` and
//! `exec`. docs/sandbox.md says what is promised, and how.

#[cfg(not(target_os = "linux"))]
compile_error!("the sandbox needs Linux; on Windows use WSL 2, and on macOS a Linux container or virtual machine");

#[allow(unsafe_code)]
mod linux;
mod pool;
mod view;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::linux::{Folder, memory_file, pipe, serve_if_launcher, signal_name, stack_ceiling};
pub use self::pool::{Cell, Sandbox};

/// Threads and processes that one run may have at a time.
pub const MOST_TASKS: u64 = 256;
/// Files and folders that one run may have in its scratch folder.
pub const MOST_FILES: u64 = 10_000;

/// What a cell offers besides the system's programs and libraries.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// Files and folders that may be read. A name may end in `*`.
    pub expose: Vec<PathBuf>,
    /// Whether programs may start other processes. Threads are always allowed.
    pub processes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    /// The first is the program's path.
    pub args: Vec<String>,
    /// The whole environment, as `NAME=value`.
    pub env: Vec<String>,
    pub bounds: Bounds,
    /// Writing to a closed pipe is an error instead of a fatal signal.
    pub ignore_broken_pipe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub cpu: Duration,
    /// Waits for a core do not count.
    pub wall: Duration,
    /// Resident bytes. The stack may grow to this too.
    pub memory: u64,
    /// Bytes of stdout, where that is a file.
    pub output: u64,
    /// Bytes in the scratch folder.
    pub scratch: u64,
    /// Bytes kept of the start of stderr, and again of its end.
    pub stderr: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub ending: Ending,
    /// User plus system time, of all threads and processes.
    pub cpu: Duration,
    pub wall: Duration,
    /// Peak resident bytes.
    pub memory: u64,
    pub stderr: Vec<u8>,
    /// The first thing that the program tried and the sandbox refused, such as `start another process`.
    pub refused: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// It went past a bound, whether or not it had ended by itself by then.
    Exceeded(Bound),
    /// By [`Cell::stop`].
    Stopped,
    /// The file is not a program that this machine can run.
    NotExecutable,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Bound {
    Output,
    Scratch,
    Memory,
    Cpu,
    Wall,
    Tasks,
}

/// What a cell found that it could enforce.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Walls {
    pub namespaces: bool,
    /// The kernel's Landlock version.
    pub landlock: Option<u32>,
    pub filter: bool,
    /// The filter hands doubtful calls to the launcher, which can then name what it refuses.
    pub referee: bool,
    /// Programs run as `nobody`, because the grader runs as root.
    pub nobody: bool,
}
