//! One run, from its start until nothing of it is left.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{FileType, OFlags, StatVfsMountFlags};
use rustix::process::{Pid, getpid};

use super::super::protocol::{self, LauncherRequest};
use super::spawn::{self, Stack};
use super::supervisor::SeccompSupervisor;
use super::{Launcher, usage};
use crate::sandbox::{
    Command, Limit, MAX_FILES, MAX_TASKS, RunLimits, RunStats, Termination, host_limits, signal_name,
};
use crate::units::Size;

/// How often a run is measured. Most tests end before the first look.
const TICK: Duration = Duration::from_millis(5);

struct Run<'a> {
    launcher: &'a Launcher,
    limits: &'a RunLimits,
    program: Pid,
    /// Kept only if it is a file: holding a pipe would hide its end from the reader.
    stdout: Option<OwnedFd>,
    started: Instant,
    /// The program's wait status.
    status: Option<i32>,
    /// The kernel's total for the processes that have been waited for.
    reaped_cpu: Duration,
    /// The last figure of every process seen, since the total omits children that nobody waits for.
    seen_cpu: BTreeMap<i32, Duration>,
    memory: u64,
    tasks: u64,
    /// The time passed and the CPU time used by then.
    last_look: (Duration, Duration),
    is_idle: bool,
    /// Time spent running or idle, and so not the waits for a core.
    wall: Duration,
}

pub fn run(
    launcher: &Launcher,
    command: &Command,
    stdin: OwnedFd,
    stdout: OwnedFd,
    stack: &mut Stack,
) -> Result<RunStats> {
    let (stderr, stderr_writer) = io::pipe()?;
    rustix::fs::fcntl_setfl(&stderr, OFlags::NONBLOCK)?;
    let mut stderr =
        Stderr { pipe: stderr, kept: command.limits.stderr, head: Vec::new(), tail: VecDeque::new(), cut: false };
    let child = spawn::spawn(launcher, command, [stdin.as_fd(), stdout.as_fd(), stderr_writer.as_fd()], stack)?;
    drop(stdin);

    let is_file =
        |file: &OwnedFd| rustix::fs::fstat(file).is_ok_and(|file| FileType::from_raw_mode(file.st_mode).is_file());
    let mut run = Run {
        launcher,
        limits: &command.limits,
        program: child.pid,
        stdout: Some(stdout).filter(is_file),
        started: Instant::now(),
        status: None,
        reaped_cpu: Duration::ZERO,
        seen_cpu: BTreeMap::new(),
        memory: 0,
        // Between two looks, only the supervisor sees a new task, and only if it is a thread.
        tasks: if launcher.processes || !launcher.isolation.supervisor { 2 } else { 1 },
        last_look: (Duration::ZERO, Duration::ZERO),
        is_idle: false,
        wall: Duration::ZERO,
    };
    let mut supervisor = SeccompSupervisor::new(launcher, child.pid, command.limits.memory);
    let interruption = run.watch(&child.handle, &mut stderr, &mut supervisor);
    let wall = run.started.elapsed();
    run.end();
    while stderr.read() {}

    let termination = match child.failure {
        Some(error) if matches!(error.raw_os_error(), Some(libc::ENOEXEC | libc::ENOENT | libc::ELIBBAD)) => {
            Termination::NotExecutable
        }
        Some(error) if error.kind() == io::ErrorKind::PermissionDenied && forbids_programs(&launcher.scratch) => {
            bail!("the temporary folder is mounted with noexec; set TMPDIR to a folder where programs may run")
        }
        Some(error) => return Err(error).with_context(|| format!("cannot start {}", command.args[0])),
        None => run.termination(interruption?),
    };
    // The kernel sends none of these for a program's own mistakes.
    if let Termination::Signalled(signal) = termination
        && (termination.looks_killed() || matches!(signal, libc::SIGABRT | libc::SIGUSR1 | libc::SIGUSR2))
        && launcher.isolation.supervisor
        && !supervisor.has_signalled
    {
        bail!("{} was killed from outside by {}; run again", command.args[0], signal_name(signal));
    }
    if let Some(limit) =
        host_limits().file_size.filter(|limit| *limit <= command.limits.output.max(command.limits.scratch))
    {
        let has_hit_it = run.output() >= limit || termination == Termination::Exceeded(Limit::Scratch);
        ensure!(
            !has_hit_it || run.output() > command.limits.output,
            "this machine allows no file over {}; raise `ulimit -f`",
            Size(limit)
        );
    }
    Ok(RunStats {
        termination,
        cpu: run.cpu(),
        wall,
        memory: run.memory,
        tasks: run.tasks.max(supervisor.threads),
        stderr: stderr.into_bytes(),
        refused: supervisor.refused.map(str::to_owned),
    })
}

fn forbids_programs(folder: &Path) -> bool {
    rustix::fs::statvfs(folder).is_ok_and(|system| system.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

impl Run<'_> {
    /// Returns when the program has ended, or with the reason to end it.
    fn watch(
        &mut self,
        handle: &OwnedFd,
        stderr: &mut Stderr,
        supervisor: &mut SeccompSupervisor,
    ) -> Result<Option<Termination>> {
        let listener = self.launcher.listener.as_ref().map(AsFd::as_fd);
        let (mut next_look, mut stop_when_idle) = (self.started + TICK, false);
        while self.status.is_none() {
            let sources =
                [handle.as_fd(), self.launcher.socket, stderr.pipe.as_fd(), listener.unwrap_or(handle.as_fd())];
            let mut sources = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
            let timeout = Timespec::try_from(next_look.saturating_duration_since(Instant::now()))?;
            rustix::io::retry_on_intr(|| rustix::event::poll(&mut sources, Some(&timeout)))?;
            let [ended, asked_to_stop, wrote, called] = sources.map(|source| !source.revents().is_empty());
            if ended {
                break;
            }
            if asked_to_stop {
                match protocol::receive(self.launcher.socket)? {
                    Some((LauncherRequest::StopWhenIdle, _)) => (stop_when_idle, self.is_idle) = (true, false),
                    _ => return Ok(Some(Termination::Stopped)),
                }
            }
            if wrote {
                stderr.read();
            }
            if let Some(listener) = listener.filter(|_| called) {
                supervisor.answer(listener);
            }
            if Instant::now() >= next_look {
                let was_idle = self.is_idle;
                if let Some(limit) = self.look() {
                    return Ok(Some(Termination::Exceeded(limit)));
                }
                // One look can miss work as it passes from one process to another.
                if stop_when_idle && was_idle && self.is_idle {
                    return Ok(Some(Termination::Stopped));
                }
                next_look = Instant::now() + TICK;
            }
        }
        Ok(None)
    }

    fn look(&mut self) -> Option<Limit> {
        let processes = self.processes();
        let (mut memory, mut page_tables, mut tasks) = (0, 0, 0);
        for &process in &processes {
            let sample = usage::sample(process);
            (memory, page_tables, tasks) =
                (memory + sample.memory, page_tables + sample.page_tables, tasks + sample.threads.max(1));
            let seen = self.seen_cpu.entry(process.as_raw_pid()).or_default();
            *seen = usage::cpu(process).max(*seen);
        }
        // Page tables are not resident memory, but a program must not fill the machine with them.
        self.memory = self.memory.max(memory).max(page_tables);
        self.tasks = self.tasks.max(tasks);

        let (elapsed, cpu) = (self.started.elapsed(), self.cpu());
        let (passed, used) = (elapsed - self.last_look.0, cpu.saturating_sub(self.last_look.1));
        // A parent that waits after `vfork` looks as if it waited for a disk, so that excuse wears off.
        let excuses: &[char] = if elapsed < 10 * self.limits.wall { &['R', 'D'] } else { &['R'] };
        self.is_idle = used < passed / 2 && !usage::any_in_state(&processes, excuses);
        self.wall += if self.is_idle { passed } else { used.min(passed) };
        self.last_look = (elapsed, cpu);

        self.exceeded(Some(&processes))
            .or_else(|| (self.wall > self.limits.wall).then_some(Limit::Wall))
            // The supervisor may let a few more through at once than it means to.
            .or_else(|| (tasks > 2 * MAX_TASKS).then_some(Limit::Tasks))
    }

    /// The first limit that the figures so far are past. The scratch folder counts only while processes live.
    fn exceeded(&self, live: Option<&[Pid]>) -> Option<Limit> {
        let output = self.output();
        let (bytes, files) = match live {
            Some(processes) if !self.launcher.isolation.namespaces => {
                usage::shared_scratch(&self.launcher.scratch, processes)
            }
            Some(_) => usage::own_scratch(&self.launcher.scratch),
            None => (0, 0),
        };
        let checks = [
            (Limit::Output, output > self.limits.output),
            (Limit::Scratch, bytes > self.limits.scratch || files > MAX_FILES),
            (Limit::Memory, self.memory > self.limits.memory),
            (Limit::Cpu, self.cpu() > self.limits.cpu),
        ];
        checks.into_iter().find_map(|(limit, past)| past.then_some(limit))
    }

    /// The bytes of stdout so far, if it is a file.
    fn output(&self) -> u64 {
        self.stdout.as_ref().and_then(|file| rustix::fs::fstat(file).ok()).map_or(0, |file| file.st_size as u64)
    }

    fn processes(&mut self) -> Vec<Pid> {
        if !self.launcher.processes {
            return vec![self.program];
        }
        while self.reap(libc::WNOHANG) == Some(true) {}
        let mut processes = usage::children(getpid());
        let mut next = 0;
        while let Some(&parent) = processes.get(next).filter(|_| next as u64 <= 2 * MAX_TASKS) {
            processes.extend(usage::children(parent));
            next += 1;
        }
        // A kernel may be built without the lists of children.
        if self.status.is_none() && !processes.contains(&self.program) {
            processes.push(self.program);
        }
        processes
    }

    /// Kills whatever is left, and waits for all of it.
    fn end(&mut self) {
        while let Some(reaped) = self.reap(libc::WNOHANG) {
            if !reaped {
                // Only with no filter can a process have left the group.
                let strays = if self.launcher.isolation.filter { Vec::new() } else { usage::children(getpid()) };
                for target in strays.iter().map(|stray| stray.as_raw_pid()).chain([-self.program.as_raw_pid()]) {
                    // SAFETY: it takes no pointer.
                    let _ = unsafe {
                        self.launcher.bypass.call(libc::SYS_kill, [target as usize, libc::SIGKILL as usize, 0])
                    };
                }
                self.reap(0);
            }
        }
    }

    /// Whether a child had ended; `None` if there are no children.
    fn reap(&mut self, flags: i32) -> Option<bool> {
        // SAFETY: all zeros is a valid `rusage`, and the call writes only to these two values.
        let (child, status, used) = unsafe {
            let (mut status, mut used) = (0, std::mem::zeroed::<libc::rusage>());
            (libc::wait4(-1, &mut status, flags | libc::__WALL, &mut used), status, used)
        };
        if child > 0 {
            let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
            self.reaped_cpu += time(used.ru_utime) + time(used.ru_stime);
            self.memory = self.memory.max((used.ru_maxrss as u64) << 10);
            self.status = self.status.or(Some(status).filter(|_| child == self.program.as_raw_pid()));
        }
        (child >= 0).then_some(child > 0)
    }

    fn cpu(&self) -> Duration {
        self.reaped_cpu.max(self.seen_cpu.values().sum())
    }

    fn termination(&self, interruption: Option<Termination>) -> Termination {
        let status = self.status.unwrap_or_default();
        let own = match libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)) {
            Some(libc::SIGXFSZ) => Termination::Exceeded(Limit::Scratch),
            Some(signal) => Termination::Signalled(signal),
            None => Termination::Exited(libc::WEXITSTATUS(status)),
        };
        // It may have ended by itself just before it was stopped.
        let was_killed = own == Termination::Signalled(libc::SIGKILL);
        let reason = interruption.filter(|reason| *reason != Termination::Stopped || was_killed).unwrap_or(own);
        match self.exceeded(None) {
            Some(limit) if limit == Limit::Output || reason != Termination::Exceeded(Limit::Scratch) => {
                Termination::Exceeded(limit)
            }
            _ => reason,
        }
    }
}

/// Reads all of stderr, so that a program never blocks on it, and keeps its start and its end.
struct Stderr {
    pipe: PipeReader,
    kept: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut: bool,
}

impl Stderr {
    /// Whether there was anything to read.
    fn read(&mut self) -> bool {
        let mut buffer = [0; 16 << 10];
        let length = self.pipe.read(&mut buffer).unwrap_or(0);
        let (head, tail) = buffer[..length].split_at(length.min(self.kept - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.kept);
        self.tail.drain(..excess);
        self.cut |= excess > 0;
        length > 0
    }

    fn into_bytes(mut self) -> Vec<u8> {
        self.head.extend(if self.cut { "\n…\n" } else { "" }.bytes().chain(self.tail));
        self.head
    }
}
