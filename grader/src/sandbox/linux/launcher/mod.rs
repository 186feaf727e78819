//! The guard and the launcher: small, single-threaded, and never holding test data.
//!
//! A program's peak memory figure starts from its parent's, which is why the grader does not start programs itself.

mod bpf;
mod footprint;
mod landlock;
mod namespaces;
mod policy;
mod privileges;
mod spawn;
mod supervisor;
mod usage;
mod watch;

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{self, DumpableBehavior, Resource, Rlimit, Signal, WaitOptions};

use self::footprint::Footprint;
use self::landlock::Landlock;
use self::policy::BypassToken;
use super::folder::{Folder, random};
use super::protocol::{self, LauncherInfo, LauncherRequest, LauncherSetup};
use crate::sandbox::Isolation;

/// The `argv[0]` that makes the grader a launcher.
pub const NAME: &str = "judge-launcher";

/// Everything that stays the same from one run to the next.
struct Launcher {
    socket: BorrowedFd<'static>,
    isolation: Isolation,
    processes: bool,
    scratch: PathBuf,
    landlock: Option<Landlock>,
    bypass: BypassToken,
    /// Where the filter's doubtful calls arrive.
    listener: Option<OwnedFd>,
}

/// The first thing that `main` calls. In a process started as a launcher, it does not return.
pub fn serve_if_launcher() {
    if std::env::args_os().next().is_some_and(|name| name == NAME) {
        // An abort would signal itself, and wait for ever for its own permission.
        std::panic::set_hook(Box::new(|_| std::process::exit(101)));
        let socket = rustix::stdio::stdin();
        if let Err(error) = guard(socket) {
            let _ = protocol::send(socket, &Err::<(), _>(format!("{error:#}")), &[]);
        }
        std::process::exit(0);
    }
}

fn guard(socket: BorrowedFd<'static>) -> Result<()> {
    let Some((setup, _)) = protocol::receive::<LauncherSetup>(socket)? else { return Ok(()) };
    shed_inheritance();
    let home = if setup.namespaces {
        namespaces::enter().context("cannot enter new namespaces")?;
        None
    } else {
        let home = setup.temporary.join(format!("grader-cell-{:016x}", random()?));
        let made = fs::DirBuilder::new().mode(0o700).create(&home).and_then(|()| home.canonicalize());
        Some(made.with_context(|| format!("cannot make a folder in {}; set TMPDIR", setup.temporary.display()))?)
    };
    process::set_child_subreaper(Some(process::getpid()))?;

    // SAFETY: this process has one thread.
    let launcher = unsafe { libc::fork() };
    if launcher == 0 {
        return Launcher::prepare(socket, &setup, home.as_deref())?.serve();
    }
    // Should the launcher be killed, its programs become this process's children.
    if let Some(launcher) = process::Pid::from_raw(launcher.max(0)) {
        let _ = process::waitpid(Some(launcher), WaitOptions::empty());
        loop {
            usage::children(process::getpid())
                .into_iter()
                .for_each(|child| _ = process::kill_process(child, Signal::KILL));
            if process::wait(WaitOptions::empty()).is_err() {
                break;
            }
        }
    }
    if let Some(home) = home {
        Folder::from(OwnedFd::from(File::open(&home)?)).empty()?;
        fs::remove_dir(home)?;
    }
    Ok(())
}

/// Whatever the grader's own parent set up must not reach programs.
fn shed_inheritance() {
    let _ = rustix::thread::set_name(c"judge-launcher");
    process::umask(0o022.into());
    for resource in [Resource::Nproc, Resource::As, Resource::Data] {
        let maximum = process::getrlimit(resource).maximum;
        let _ = process::setrlimit(resource, Rlimit { current: maximum, maximum });
    }
    // SAFETY: plain calls, in a process with one thread that owns no descriptor above 2.
    unsafe {
        if libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) != 0 {
            (3..process::getrlimit(Resource::Nofile).current.unwrap_or(0).min(1 << 16) as i32)
                .for_each(|file| _ = libc::close(file));
        }
        (1..libc::SIGRTMAX()).for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
        let none: libc::sigset_t = std::mem::zeroed();
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
        // Fixed addresses make undefined behaviour repeat from one run to the next.
        libc::personality(libc::ADDR_NO_RANDOMIZE as _);
        // With transparent huge pages, touching one byte would count as 2 MiB of memory.
        libc::prctl(libc::PR_SET_THP_DISABLE, 1, 0, 0, 0);
    }
}

impl Launcher {
    fn prepare(socket: BorrowedFd<'static>, setup: &LauncherSetup, home: Option<&Path>) -> Result<Self> {
        let footprint = Footprint::new();
        // A session of its own has no terminal.
        process::setsid()?;
        process::set_child_subreaper(Some(process::getpid()))?;
        let (program, scratch) = match home {
            None => namespaces::build_root(&setup.visible).context("cannot mount the sandbox's files")?,
            Some(home) => {
                let folders = (home.join("program"), home.join("work"));
                fs::create_dir(&folders.0).and_then(|()| fs::create_dir(&folders.1))?;
                folders
            }
        };
        let data_folder = setup.namespaces.then(|| namespaces::data_folder(&program)).flatten();
        let folders = [File::open(&program)?, File::open(&scratch)?];
        if setup.namespaces {
            namespaces::cover_read_only(&program)?;
        }
        std::env::set_current_dir(&scratch)?;

        let mut isolation = Isolation { namespaces: setup.namespaces, ..Isolation::default() };
        let mut landlock = None;
        if setup.confine {
            let owned: Vec<&Path> = home.into_iter().chain([scratch.as_path()]).collect();
            isolation.nobody = privileges::drop(setup, &owned).context("cannot drop privileges")?;
            process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
            isolation.landlock = landlock::version();
            ensure!(isolation.landlock.is_some() || isolation.namespaces, "the kernel has no Landlock");
            if isolation.landlock.is_some() {
                landlock =
                    Some(Landlock::new(&setup.visible, &program, &scratch, data_folder.as_ref(), setup.namespaces)?);
            }
            isolation.filter = true;
            isolation.supervisor = bpf::can_listen();
            ensure!(isolation.supervisor || isolation.namespaces, "seccomp notification is unavailable");
        }

        let text = |path: &Path| path.to_str().map(str::to_owned).context("TMPDIR is not UTF-8");
        let info = LauncherInfo { isolation, program: text(&program)?, scratch: text(&scratch)? };
        protocol::send(
            socket,
            &Ok::<_, ()>(info),
            &folders.iter().chain(&data_folder).map(File::as_fd).collect::<Vec<_>>(),
        )?;

        let bypass = BypassToken::new()?;
        let listener = match isolation.filter {
            true => bpf::install(&policy::rules(isolation, setup.processes, bypass), isolation.supervisor)
                .context("seccomp")?,
            false => None,
        };
        footprint.shrink();
        Ok(Self {
            socket,
            isolation,
            processes: setup.processes || !setup.confine,
            scratch,
            landlock,
            bypass,
            listener,
        })
    }

    fn serve(&self) -> Result<()> {
        let mut stack = spawn::Stack::new();
        while let Some((request, files)) = protocol::receive(self.socket)? {
            match request {
                LauncherRequest::Run(command) => {
                    let Ok([stdin, stdout]) = <[OwnedFd; 2]>::try_from(files) else {
                        bail!("a run came without its files")
                    };
                    let stats = watch::run(self, &command, stdin, stdout, &mut stack);
                    protocol::send(self.socket, &stats.map_err(|error| format!("{error:#}")), &[])?;
                }
                LauncherRequest::HasRoom(tasks) => {
                    protocol::send(self.socket, &Ok::<_, ()>(spawn::has_room(self.bypass, tasks, &mut stack)), &[])?;
                }
                // A request to stop may cross the run's report.
                LauncherRequest::Stop | LauncherRequest::StopWhenIdle => {}
            }
        }
        Ok(())
    }
}

/// The result of a raw system call.
fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
