//! The grader's end of a launcher.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{self, Stdio};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rustix::net::{AddressFamily, SocketFlags, SocketType};
use serde::de::DeserializeOwned;

use super::protocol::{self, LauncherInfo, LauncherRequest, LauncherSetup};
use super::{Folder, launcher, memory_file};
use crate::sandbox::{Command, RunStats};

const GONE: &str = "the sandbox's launcher was killed; run again";
/// Smaller files would waste most of a huge page.
const LARGE: u64 = 2 << 20;

pub struct LauncherHandle {
    pub info: LauncherInfo,
    pub program: Folder,
    pub scratch: Folder,
    data_folder: Option<Folder>,
    socket: OwnedFd,
    _guard: Guard,
}

/// The process above a launcher. It ends after the launcher has, and must then be waited for.
struct Guard {
    process: Option<process::Child>,
    /// Namespaces are slow to take down and leave nothing behind, so nobody needs to wait for that.
    ends_in_background: bool,
}

/// The guards that were still ending when they were dropped. Each new one that is dropped collects those that are done.
static ENDING: Mutex<Vec<process::Child>> = Mutex::new(Vec::new());

impl LauncherHandle {
    pub fn start(setup: &LauncherSetup) -> Result<Self> {
        // It is declared first so that it is dropped last: it ends only once the socket is closed.
        let mut guard = Guard { process: None, ends_in_background: false };
        let (socket, far) = socket_pair()?;
        let process = process::Command::new("/proc/self/exe")
            .arg0(launcher::NAME)
            .env_clear()
            .stdin(far)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot start the launcher")?;
        guard.process = Some(process);
        protocol::send(socket.as_fd(), setup, &[]).context(GONE)?;
        let (info, folders) = answer(&socket)?;
        let mut folders = folders.into_iter().map(Folder::from);
        let (program, scratch) = folders.next().zip(folders.next()).context("too many files are open")?;
        guard.ends_in_background = setup.namespaces;
        Ok(Self { info, program, scratch, data_folder: folders.next(), socket, _guard: guard })
    }

    /// Like [`memory_file`], for about this many bytes.
    pub fn data_file(&self, size: u64) -> io::Result<File> {
        self.data_folder.as_ref().filter(|_| size >= LARGE).map_or_else(memory_file, Folder::create_unnamed)
    }

    pub fn start_run(&self, command: Command, stdin: BorrowedFd, stdout: BorrowedFd) -> Result<()> {
        protocol::send(self.socket.as_fd(), &LauncherRequest::Run(command), &[stdin, stdout]).context(GONE)
    }

    pub fn stop_run(&self) -> Result<()> {
        protocol::send(self.socket.as_fd(), &LauncherRequest::Stop, &[]).context(GONE)
    }

    pub fn stop_run_when_idle(&self) -> Result<()> {
        protocol::send(self.socket.as_fd(), &LauncherRequest::StopWhenIdle, &[]).context(GONE)
    }

    pub fn wait(&self) -> Result<RunStats> {
        Ok(answer(&self.socket)?.0)
    }

    pub fn has_room(&self, tasks: u64) -> Result<bool> {
        protocol::send(self.socket.as_fd(), &LauncherRequest::HasRoom(tasks), &[]).context(GONE)?;
        Ok(answer(&self.socket)?.0)
    }
}

/// It can be read when the launcher has an answer.
impl AsFd for LauncherHandle {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for LauncherHandle {
    fn drop(&mut self) {
        let _ = rustix::net::shutdown(&self.socket, rustix::net::Shutdown::Both);
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let Some(mut process) = self.process.take() else { return };
        if self.ends_in_background {
            let mut ending = ENDING.lock();
            ending.push(process);
            ending.retain_mut(|process| matches!(process.try_wait(), Ok(None)));
        } else {
            let _ = process.wait();
        }
    }
}

fn answer<T: DeserializeOwned>(socket: &OwnedFd) -> Result<(T, Vec<OwnedFd>)> {
    let (answer, files) = protocol::receive::<Result<T, String>>(socket.as_fd())?.context(GONE)?;
    Ok((answer.map_err(anyhow::Error::msg)?, files))
}

pub(super) fn socket_pair() -> io::Result<(OwnedFd, OwnedFd)> {
    Ok(rustix::net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?)
}
