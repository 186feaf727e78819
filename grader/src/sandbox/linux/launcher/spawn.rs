//! Starts one program: `vfork`, limits, Landlock, `exec`.

use std::ffi::{CString, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};
use std::ptr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Resource, Rlimit, WaitOptions, getrlimit, setrlimit, wait, waitpid};

use super::policy::BypassToken;
use super::{Launcher, landlock};
use crate::sandbox::{Command, MAX_TASKS};

/// Descriptors that a program may hold. This also limits what it can keep in pipes and sockets.
const MAX_DESCRIPTORS: u64 = 256;
const NO_PROCESS: &str = "cannot start a process; raise `ulimit -u` or the container's limit on them, or lower -j";
const MAX_BUSY_TIME: Duration = Duration::from_secs(10);

/// What the child runs on until `exec`.
pub struct Stack(Box<[MaybeUninit<u128>]>);

impl Stack {
    pub fn new() -> Self {
        Self(Box::new_uninit_slice(8192))
    }
}

pub struct Child {
    pub pid: Pid,
    /// Readable once the process has ended.
    pub handle: OwnedFd,
    /// Why it ended without becoming the program.
    pub failure: Option<io::Error>,
}

/// Shared with the child, which runs while the launcher is suspended.
struct ExecPlan<'a> {
    command: &'a Command,
    args: Vec<*const c_char>,
    env: Vec<*const c_char>,
    files: [BorrowedFd<'a>; 3],
    ruleset: Option<(BorrowedFd<'a>, bool)>,
    processes: bool,
    bypass: BypassToken,
    failure: Option<io::Error>,
}

pub fn spawn(launcher: &Launcher, command: &Command, files: [BorrowedFd; 3], stack: &mut Stack) -> Result<Child> {
    // If the grader started a process while it was writing the program, that process holds the file until its `exec`.
    let is_busy =
        |child: &Child| child.failure.as_ref().is_some_and(|error| error.kind() == io::ErrorKind::ExecutableFileBusy);
    let began = Instant::now();
    loop {
        let child = try_spawn(launcher, command, files, stack)?;
        if !is_busy(&child) || began.elapsed() > MAX_BUSY_TIME {
            return Ok(child);
        }
        waitpid(Some(child.pid), WaitOptions::empty())?;
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn try_spawn(launcher: &Launcher, command: &Command, files: [BorrowedFd; 3], stack: &mut Stack) -> Result<Child> {
    let strings =
        |texts: &[String]| texts.iter().map(|text| CString::new(text.as_str())).collect::<Result<Vec<_>, _>>();
    let pointers = |strings: &[CString]| strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect();
    let (args, env) = (strings(&command.args)?, strings(&command.env)?);

    let mut start = |ruleset: Option<(BorrowedFd, bool)>| {
        let (processes, bypass) = (launcher.processes, launcher.bypass);
        let mut plan = ExecPlan {
            command,
            args: pointers(&args),
            env: pointers(&env),
            files,
            ruleset,
            processes,
            bypass,
            failure: None,
        };
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_PIDFD | libc::SIGCHLD;
        let mut handle: c_int = -1;
        // SAFETY: the child has the stack and the plan to itself until it has called `exec` or exited. The kernel
        // ignores the last two arguments, one of which is the call's fourth on every architecture.
        let pid = unsafe {
            let top = stack.0.as_mut_ptr_range().end.cast();
            libc::clone(child, top, flags, (&raw mut plan).cast(), &raw mut handle, bypass.0, bypass.0)
        };
        let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error).context(NO_PROCESS)?;
        // SAFETY: the kernel made this descriptor for us.
        Ok(Child { pid, handle: unsafe { OwnedFd::from_raw_fd(handle) }, failure: plan.failure })
    };
    match &launcher.landlock {
        Some(landlock) => landlock.with_ruleset(|ruleset, add_own_proc| start(Some((ruleset, add_own_proc))))?,
        None => start(None),
    }
}

/// Whether this many more processes can exist. Only the kernel knows every limit on that, so they are really made.
///
/// Each ends at once, and counts against the limits until it is waited for.
pub fn has_room(bypass: BypassToken, tasks: u64, stack: &mut Stack) -> bool {
    extern "C" fn end_at_once(_: *mut c_void) -> c_int {
        0
    }
    let (top, flags) = (stack.0.as_mut_ptr_range().end.cast(), libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD);
    // SAFETY: as in `try_spawn`.
    let has_room =
        (0..tasks).all(|_| unsafe { libc::clone(end_at_once, top, flags, ptr::null_mut(), 0, bypass.0, bypass.0) } > 0);
    while wait(WaitOptions::empty()).is_ok() {}
    has_room
}

extern "C" fn child(plan: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes its plan, and does not run until this function is over.
    let plan = unsafe { &mut *plan.cast::<ExecPlan>() };
    plan.failure = become_program(plan).err();
    127
}

/// Allocates nothing, and returns only if it fails.
fn become_program(plan: &ExecPlan) -> io::Result<()> {
    // SAFETY: these calls take no pointers.
    unsafe {
        plan.bypass.call(libc::SYS_setpgid, [0, 0, 0])?;
        plan.bypass.call(libc::SYS_prctl, [libc::PR_SET_PDEATHSIG as usize, libc::SIGKILL as usize, 0])?;
        if plan.command.ignore_broken_pipe {
            libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        }
    }
    if let Some((ruleset, add_own_proc)) = plan.ruleset {
        landlock::restrict_self(ruleset, add_own_proc)?;
    }
    rustix::stdio::dup2_stdin(plan.files[0])?;
    rustix::stdio::dup2_stdout(plan.files[1])?;
    rustix::stdio::dup2_stderr(plan.files[2])?;

    let limits = &plan.command.limits;
    // Programs may raise this one, as many do: memory is watched anyway.
    let maximum = getrlimit(Resource::Stack).maximum;
    setrlimit(Resource::Stack, Rlimit { current: Some(limits.memory.min(maximum.unwrap_or(u64::MAX))), maximum })?;
    limit(Resource::Fsize, limits.output.max(limits.scratch).saturating_add(1))?;
    limit(Resource::Nofile, MAX_DESCRIPTORS)?;
    // One byte, unlike none, also keeps the dump from a system's crash collector.
    limit(Resource::Core, 1)?;
    // The launcher enforces the next two. These hold should it be slow or gone.
    limit(Resource::Cpu, limits.cpu.as_secs() + 3)?;
    if plan.processes {
        limit(Resource::Nproc, u64::from(rustix::system::sysinfo().procs) + 8 * MAX_TASKS)?;
    }

    // SAFETY: both lists end in null, and their strings are alive.
    unsafe { libc::execve(plan.args[0], plan.args.as_ptr(), plan.env.as_ptr()) };
    Err(io::Error::last_os_error())
}

/// Sets a limit for good. Where the machine's own is lower and may not be raised, that one stays.
fn limit(resource: Resource, most: u64) -> io::Result<()> {
    let set = |most| setrlimit(resource, Rlimit { current: most, maximum: most });
    Ok(set(Some(most)).or_else(|_| set(getrlimit(resource).maximum))?)
}
