//! The sandbox on Linux.
//!
//! ```text
//! grader ── guard ── launcher ── program
//! ```
//! The guard is the grader re-executed. It enters the namespaces, forks the launcher and cleans up after it.
//! The launcher holds no privilege, is PID 1 where there are namespaces, and serves runs over a socket until the
//! grader closes it, by exiting or by being killed.

mod folder;
mod handle;
mod launcher;
mod protocol;

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Seek};
use std::os::fd::BorrowedFd;
use std::sync::LazyLock;

use rustix::event::{PollFd, PollFlags};
use rustix::fs::{MemfdFlags, Mode, SealFlags};
use rustix::process::{Resource, getrlimit};

pub use self::folder::Folder;
pub use self::handle::LauncherHandle;
pub use self::launcher::serve_if_launcher;
pub use self::protocol::LauncherSetup;
use super::HostLimits;

/// A file that no path leads to, for a program's stdin or stdout.
pub fn memory_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create(c"data", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?.into())
}

/// Rewinds a file, and makes it read-only for good if it is a [`memory_file`]. Any other is a private copy anyway.
pub fn seal(mut file: &File) -> io::Result<()> {
    let _ = rustix::fs::fcntl_add_seals(file, SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK);
    file.rewind()
}

/// A pipe that a program of another user can open again, as /dev/stdin or /dev/stdout.
pub fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    rustix::fs::fchmod(&reader, Mode::from(0o666))?;
    Ok((reader, writer))
}

/// Waits until one of these files can be read, and returns the index of the first that can.
pub fn first_readable<const N: usize>(files: [BorrowedFd; N]) -> io::Result<usize> {
    let mut files = files.map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN));
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut files, None))?;
    Ok(files.iter().position(|file| !file.revents().is_empty()).unwrap_or(0))
}

/// The processor's model. Times measured on one say nothing of another.
pub fn processor() -> &'static str {
    static MODEL: LazyLock<String> = LazyLock::new(|| {
        let lines = File::open("/proc/cpuinfo").map(|file| BufReader::new(file).lines());
        // The first paragraph is enough, and the rest is slow to read on a large machine.
        let first = lines.into_iter().flatten().map_while(Result::ok).take_while(|line| !line.is_empty());
        first
            .filter(|line| ["model", "cpu family", "CPU part", "uarch"].iter().any(|key| line.starts_with(key)))
            .collect()
    });
    &MODEL
}

pub fn host_limits() -> HostLimits {
    let hard = |resource| getrlimit(resource).maximum;
    HostLimits {
        stack: hard(Resource::Stack),
        address_space: [Resource::As, Resource::Data].into_iter().filter_map(hard).min(),
        file_size: hard(Resource::Fsize),
    }
}

pub fn signal_name(signal: i32) -> String {
    let name = match signal {
        libc::SIGSEGV => "SIGSEGV (invalid memory access)",
        libc::SIGABRT => "SIGABRT (aborted)",
        libc::SIGFPE => "SIGFPE (arithmetic error, such as division by zero)",
        libc::SIGBUS => "SIGBUS (invalid memory access)",
        libc::SIGILL => "SIGILL (illegal instruction)",
        libc::SIGTRAP => "SIGTRAP (trap)",
        libc::SIGPIPE => "SIGPIPE (wrote to a closed pipe)",
        libc::SIGSYS => "SIGSYS (a system call of another architecture)",
        libc::SIGKILL => "SIGKILL",
        libc::SIGTERM => "SIGTERM",
        other => return format!("signal {other}"),
    };
    name.to_owned()
}
