//! Runs untrusted programs and measures them. It knows nothing of judging.
//!
//! A [`Sandbox`] is a launcher process with a read-only folder for a program and a scratch folder. Namespaces and
//! the system call filter are set up once for each launcher, so a run costs little more than `vfork` and `exec`.
//! docs/sandbox.md says what is promised, and how.

#[cfg(not(target_os = "linux"))]
compile_error!("the sandbox needs Linux; on Windows use WSL 2, and on macOS a Linux container or virtual machine");

mod cancellation;
#[allow(unsafe_code)]
mod linux;
mod pool;
mod run;
mod view;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::cancellation::Cancellation;
pub use self::linux::{Folder, host_limits, memory_file, pipe, processor, serve_if_launcher, signal_name};
pub use self::pool::SandboxPool;
pub use self::run::Sandbox;
use crate::files;

/// Threads and processes that one run may have at a time.
pub const MAX_TASKS: u64 = 256;
/// Files and folders that one run may have in its scratch folder.
pub const MAX_FILES: u64 = 10_000;

/// What a sandbox offers besides the system's programs and libraries.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// Files and folders that may be read, each with its inode: a launcher goes on showing a folder that was replaced.
    pub exposed: Vec<(PathBuf, u64)>,
    /// Nothing in these can be read, even inside a system folder, unless it is exposed by itself.
    pub hidden: Arc<[PathBuf]>,
    /// Whether programs may start other processes. Threads are always allowed.
    pub processes: bool,
    /// Some of what programs must read is closed to other users, so root does not run them as `nobody`.
    pub needs_owner: bool,
}

impl Profile {
    /// Lets programs read a file or a folder, if it exists. Its name may end in `*`.
    pub fn expose(&mut self, pattern: &Path) {
        for path in files::matching(pattern) {
            if let Ok(metadata) = path.metadata() {
                self.exposed.push((path, metadata.ino()));
            }
        }
    }
}

/// The hard limits that the grader itself was started under. No program can be given more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostLimits {
    pub stack: Option<u64>,
    /// The lower of `ulimit -v` and `ulimit -d`.
    pub address_space: Option<u64>,
    pub file_size: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    /// The first is the program's path.
    pub args: Vec<String>,
    /// The whole environment, as `NAME=value`.
    pub env: Vec<String>,
    pub limits: RunLimits,
    /// Writing to a closed pipe is an error instead of a fatal signal.
    pub ignore_broken_pipe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunLimits {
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
pub struct RunStats {
    pub termination: Termination,
    /// User plus system time, of all threads and processes.
    pub cpu: Duration,
    pub wall: Duration,
    /// Peak resident bytes.
    pub memory: u64,
    /// The most threads and processes that it is known to have wanted at once. Over 1 if it may have wanted any.
    pub tasks: u64,
    pub stderr: Vec<u8>,
    /// The first thing that the program tried and the sandbox refused, such as `start another process`.
    pub refused: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Termination {
    Exited(i32),
    Signalled(i32),
    /// It went past a limit, whether or not it had ended by itself by then.
    Exceeded(Limit),
    /// By [`Sandbox::stop`].
    Stopped,
    /// The file is not a program that this machine can run.
    NotExecutable,
}

impl Termination {
    /// Whether it looks like the work of `kill`. Shells and some runtimes pass a signal on as 128 plus its number.
    pub fn looks_killed(self) -> bool {
        let signal = match self {
            Self::Signalled(signal) => signal,
            Self::Exited(status) => status - 128,
            _ => return false,
        };
        matches!(signal, libc::SIGHUP | libc::SIGINT | libc::SIGQUIT | libc::SIGKILL | libc::SIGTERM)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Limit {
    Output,
    Scratch,
    Memory,
    Cpu,
    Wall,
    Tasks,
}

/// What a launcher found that this machine can enforce.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Isolation {
    pub namespaces: bool,
    /// The kernel's Landlock version.
    pub landlock: Option<u32>,
    pub filter: bool,
    /// The filter hands doubtful calls to the launcher, which can then name what it refuses.
    pub supervisor: bool,
    /// Programs run as `nobody`, because the grader runs as root.
    pub nobody: bool,
}
