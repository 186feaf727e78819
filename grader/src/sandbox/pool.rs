//! Keeps launchers alive between runs, and lends them out as cells.

use std::collections::HashSet;
use std::fs::File;
use std::io::Seek;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};

use super::linux::{Launcher, Setup, memory_file, seal};
use super::{Command, Ending, Folder, Profile, Report, Walls, view};
use crate::content::Digest;

/// Past this many idle launchers, programs that take turns share one.
const MOST_IDLE: usize = 48;
/// Other runs may have let go of this many tasks since one was denied.
const SPARE_TASKS: u64 = 64;

pub struct Sandbox {
    hidden: Vec<PathBuf>,
    confine: bool,
    try_namespaces: AtomicBool,
    shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Shelf {
    /// The most recently used comes last.
    idle: Vec<Slot>,
    /// Programs that had to make room for another.
    evicted: HashSet<Digest>,
}

struct Slot {
    launcher: Launcher,
    profile: Profile,
    program: Option<Digest>,
}

/// A place to run one program. Its scratch folder is empty at first, and is emptied when the cell is dropped.
pub struct Cell<'sandbox> {
    slot: Option<Slot>,
    /// False from the start of a run until its report has been read.
    ready: bool,
    sandbox: &'sandbox Sandbox,
}

impl Sandbox {
    /// Nothing in `hidden` can be read, even inside a system folder. Without `confine`, programs are only measured.
    pub fn new(hidden: Vec<PathBuf>, confine: bool) -> Self {
        Self { hidden, confine, try_namespaces: AtomicBool::new(confine), shelf: Mutex::default() }
    }

    /// A cell whose program folder holds what `install` puts there for this `program`.
    pub fn cell(
        &self,
        profile: &Profile,
        program: Digest,
        install: impl Fn(&Folder) -> Result<()>,
    ) -> Result<Cell<'_>> {
        let mut slot = match self.take(profile, program) {
            Some(slot) => slot,
            None => Slot { launcher: self.launch(profile)?, profile: profile.clone(), program: None },
        };
        if slot.program != Some(program) {
            slot.launcher.program.empty().context("cannot clear the sandbox")?;
            install(&slot.launcher.program)?;
            slot.program = Some(program);
        }
        Ok(Cell { slot: Some(slot), ready: true, sandbox: self })
    }

    /// What it enforces. Starts a launcher if there is none, to find out.
    pub fn walls(&self) -> Result<Walls> {
        if let Some(slot) = self.shelf().idle.first() {
            return Ok(slot.launcher.greeting.walls);
        }
        Ok(self.cell(&Profile::default(), Digest::of(&()), |_| Ok(()))?.launcher().greeting.walls)
    }

    fn take(&self, profile: &Profile, program: Digest) -> Option<Slot> {
        let shelf = &mut *self.shelf();
        let same = shelf.idle.iter().rposition(|slot| slot.program == Some(program) && slot.profile == *profile);
        // A program that comes back, as a checker does, is worth a launcher of its own.
        let takes_turns = shelf.evicted.contains(&program) && shelf.idle.len() < MOST_IDLE;
        let other = || shelf.idle.iter().position(|slot| slot.profile == *profile).filter(|_| !takes_turns);
        let slot = shelf.idle.remove(same.or_else(other)?);
        shelf.evicted.extend(slot.program.filter(|held| *held != program));
        Some(slot)
    }

    fn launch(&self, profile: &Profile) -> Result<Launcher> {
        let mut setup = Setup {
            visible: view::visible(profile.exposed.iter().map(|(path, _)| path.clone()), &self.hidden),
            needs_owner: profile.needs_owner,
            processes: profile.processes,
            confine: self.confine,
            namespaces: self.try_namespaces.load(Ordering::Relaxed),
            temporary: std::env::temp_dir(),
        };
        let first = Launcher::start(&setup);
        if first.is_ok() || !setup.namespaces {
            return first.context("the sandbox cannot start");
        }
        // Namespaces may be denied at any step, so the only way back is a new launcher.
        setup.namespaces = false;
        let launcher = Launcher::start(&setup).map_err(|error| {
            anyhow!(
                "the sandbox cannot start: {error:#}; with namespaces: {:#}. It needs Linux 5.13 or later with \
                 Landlock or user namespaces. If you trust every program, pass --no-sandbox",
                first.err().unwrap_or(anyhow!("no error"))
            )
        })?;
        self.try_namespaces.store(false, Ordering::Relaxed);
        Ok(launcher)
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cell<'_> {
    fn launcher(&self) -> &Launcher {
        &self.slot.as_ref().expect("the slot is taken only on drop").launcher
    }

    /// The program's folder, as the program knows it.
    pub fn program_path(&self) -> &str {
        &self.launcher().greeting.program
    }

    /// The working folder, as the program knows it.
    pub fn scratch_path(&self) -> &str {
        &self.launcher().greeting.scratch
    }

    pub fn scratch(&self) -> &Folder {
        &self.launcher().scratch
    }

    /// A file for this cell's stdin or stdout, quick to fill with about this many bytes.
    pub fn data_file(&self, size: u64) -> std::io::Result<File> {
        self.launcher().data_file(size)
    }

    /// Runs a command on a [data file](Self::data_file), or on no input, and returns its stdout, rewound.
    pub fn capture(&mut self, command: Command, stdin: Option<File>) -> Result<(Report, File)> {
        self.capture_into(command, stdin.map_or_else(memory_file, Ok)?, memory_file()?)
    }

    pub fn capture_into(&mut self, command: Command, stdin: File, mut stdout: File) -> Result<(Report, File)> {
        seal(&stdin)?;
        self.start(command, stdin.as_fd(), stdout.as_fd())?;
        let report = self.wait()?;
        stdout.rewind()?;
        Ok((report, stdout))
    }

    pub fn start(&mut self, command: Command, stdin: BorrowedFd, stdout: BorrowedFd) -> Result<()> {
        self.ready = false;
        self.launcher().start_run(command, stdin, stdout)
    }

    /// Ends the run early. Its report must still be waited for.
    pub fn stop(&self) -> Result<()> {
        self.launcher().stop_run(false)
    }

    /// Like [`Cell::stop`], but only once the program is blocked or asleep.
    pub fn stop_when_idle(&self) -> Result<()> {
        self.launcher().stop_run(true)
    }

    /// By the time that it returns, nothing of the run is left alive.
    pub fn wait(&mut self) -> Result<Report> {
        let mut report = self.launcher().wait()?;
        self.ready = true;
        if !matches!(report.ending, Ending::Exited(0) | Ending::Stopped) {
            self.ensure_room(&report)?;
        }
        // Stack traces name the program's folder, which means nothing outside the cell.
        if !report.stderr.is_empty() {
            report.stderr =
                String::from_utf8_lossy(&report.stderr).replace(&format!("{}/", self.program_path()), "").into_bytes();
        }
        Ok(report)
    }

    /// Fails if the machine may have denied this run a thread or a process.
    pub fn ensure_room(&self, report: &Report) -> Result<()> {
        ensure!(
            report.tasks <= 1 || self.launcher().has_room(report.tasks + SPARE_TASKS)?,
            "this machine is short of processes; raise `ulimit -u` or the container's limit on them, or lower -j"
        );
        Ok(())
    }

    /// Waits until one of two runs has ended, and says whether this one has.
    pub fn ends_before(&self, other: &Cell) -> Result<bool> {
        self.launcher().ends_before(other.launcher())
    }
}

impl Drop for Cell<'_> {
    fn drop(&mut self) {
        // A launcher in any doubt is dropped, which ends its run and removes its folders.
        if let Some(slot) = self.slot.take().filter(|slot| self.ready && slot.launcher.scratch.empty().is_ok()) {
            self.sandbox.shelf().idle.push(slot);
        }
    }
}
