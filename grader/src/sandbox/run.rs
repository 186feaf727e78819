//! One sandbox, on loan from the pool: files go in, a program runs, and its figures come out.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::{AsFd, BorrowedFd};

use super::linux::{LauncherHandle, first_readable, memory_file, seal};
use super::pool::PooledLauncher;
use super::{Cancellation, Command, Folder, RunStats, SandboxPool, Termination};
use crate::fault::Fault;

/// Other runs may have let go of this many tasks since one was denied.
const SPARE_TASKS: u64 = 64;

/// A place to run one program. Its scratch folder is empty at first, and is emptied when the sandbox is dropped.
pub struct Sandbox<'a> {
    /// It is taken only on drop.
    launcher: Option<PooledLauncher>,
    /// From the start of a run until its figures have been read.
    is_running: bool,
    pool: &'a SandboxPool,
    cancellation: &'a Cancellation,
}

impl<'a> Sandbox<'a> {
    pub(super) fn new(launcher: PooledLauncher, pool: &'a SandboxPool, cancellation: &'a Cancellation) -> Self {
        Self { launcher: Some(launcher), is_running: false, pool, cancellation }
    }

    fn launcher(&self) -> &LauncherHandle {
        &self.launcher.as_ref().expect("the launcher is taken only on drop").handle
    }

    /// The program's folder, as the program knows it.
    pub fn program_path(&self) -> &str {
        &self.launcher().info.program
    }

    /// The working folder, as the program knows it.
    pub fn scratch_path(&self) -> &str {
        &self.launcher().info.scratch
    }

    pub fn scratch(&self) -> &Folder {
        &self.launcher().scratch
    }

    /// A file for this sandbox's stdin or stdout, quick to fill with about this many bytes.
    pub fn data_file(&self, size: u64) -> io::Result<File> {
        self.launcher().data_file(size)
    }

    /// Runs a command on a [data file](Self::data_file), or on no input, and returns its stdout, rewound.
    pub fn capture(&mut self, command: Command, stdin: Option<File>) -> Result<(RunStats, File), Fault> {
        self.capture_into(command, stdin.map_or_else(memory_file, Ok)?, memory_file()?)
    }

    pub fn capture_into(&mut self, command: Command, stdin: File, mut stdout: File) -> Result<(RunStats, File), Fault> {
        seal(&stdin)?;
        self.start(command, stdin.as_fd(), stdout.as_fd())?;
        let stats = self.wait()?;
        stdout.rewind()?;
        Ok((stats, stdout))
    }

    pub fn start(&mut self, command: Command, stdin: BorrowedFd, stdout: BorrowedFd) -> Result<(), Fault> {
        self.is_running = true;
        Ok(self.launcher().start_run(command, stdin, stdout)?)
    }

    /// Ends the run early. It must still be waited for.
    pub fn stop(&self) -> Result<(), Fault> {
        Ok(self.launcher().stop_run()?)
    }

    /// Like [`Sandbox::stop`], but only once the program is blocked or asleep.
    pub fn stop_when_idle(&self) -> Result<(), Fault> {
        Ok(self.launcher().stop_run_when_idle()?)
    }

    /// By the time that it returns, nothing of the run is left alive.
    pub fn wait(&mut self) -> Result<RunStats, Fault> {
        let is_cancelled = first_readable([self.launcher().as_fd(), self.cancellation.as_fd()])? == 1;
        if is_cancelled {
            self.stop()?;
        }
        let mut stats = self.launcher().wait()?;
        self.is_running = false;
        if is_cancelled {
            return Err(Fault::Cancelled);
        }
        if !matches!(stats.termination, Termination::Exited(0) | Termination::Stopped) {
            self.ensure_room(&stats)?;
        }
        // Stack traces name the program's folder, which means nothing outside the sandbox.
        if !stats.stderr.is_empty() {
            stats.stderr =
                String::from_utf8_lossy(&stats.stderr).replace(&format!("{}/", self.program_path()), "").into_bytes();
        }
        Ok(stats)
    }

    /// Fails if the machine may have denied this run a thread or a process.
    pub fn ensure_room(&self, stats: &RunStats) -> Result<(), Fault> {
        if stats.tasks > 1 && !self.launcher().has_room(stats.tasks + SPARE_TASKS)? {
            let cure = "raise `ulimit -u` or the container's limit on them, or lower -j";
            return Err(Fault::Machine(format!("this machine is short of processes; {cure}")));
        }
        Ok(())
    }

    /// Waits until one of two runs has ended, and says whether this one has.
    pub fn ends_before(&self, other: &Sandbox) -> Result<bool, Fault> {
        Ok(first_readable([self.launcher().as_fd(), other.launcher().as_fd(), self.cancellation.as_fd()])? == 0)
    }
}

impl Drop for Sandbox<'_> {
    fn drop(&mut self) {
        // A launcher in any doubt is dropped, which ends its run and removes its folders.
        if let Some(launcher) = self.launcher.take()
            && !self.is_running
            && launcher.handle.scratch.empty().is_ok()
        {
            self.pool.give_back(launcher);
        }
    }
}
