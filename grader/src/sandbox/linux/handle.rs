//! The grader's end of a launcher.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{self, Stdio};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags};
use rustix::net::{AddressFamily, SocketFlags, SocketType};
use serde::de::DeserializeOwned;

use super::protocol::{self, Greeting, Request, Setup};
use super::{Folder, launcher, memory_file};
use crate::sandbox::{Command, Report};

const GONE: &str = "the sandbox's launcher was killed; run again";
/// Smaller files would waste most of a huge page.
const LARGE: u64 = 2 << 20;

pub struct Launcher {
    pub greeting: Greeting,
    pub program: Folder,
    pub scratch: Folder,
    depot: Option<Folder>,
    socket: OwnedFd,
    guard: process::Child,
}

impl Launcher {
    pub fn start(setup: &Setup) -> Result<Self> {
        let (socket, far) = socket_pair()?;
        let guard = process::Command::new("/proc/self/exe")
            .arg0(launcher::NAME)
            .env_clear()
            .stdin(far)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot start the launcher")?;
        protocol::send(socket.as_fd(), setup, &[]).context(GONE)?;
        let (greeting, folders) = answer(&socket)?;
        let mut folders = folders.into_iter().map(Folder::from);
        let (program, scratch) = folders.next().zip(folders.next()).context("too many files are open")?;
        Ok(Self { greeting, program, scratch, depot: folders.next(), socket, guard })
    }

    /// Like [`memory_file`], for about this many bytes.
    pub fn data_file(&self, size: u64) -> io::Result<File> {
        self.depot.as_ref().filter(|_| size >= LARGE).map_or_else(memory_file, Folder::create_unnamed)
    }

    pub fn start_run(&self, command: Command, stdin: BorrowedFd, stdout: BorrowedFd) -> Result<()> {
        protocol::send(self.socket.as_fd(), &Request::Run(command), &[stdin, stdout]).context(GONE)
    }

    pub fn stop_run(&self, when_idle: bool) -> Result<()> {
        protocol::send(self.socket.as_fd(), &if when_idle { Request::StopWhenIdle } else { Request::Stop }, &[])
            .context(GONE)
    }

    pub fn wait(&self) -> Result<Report> {
        Ok(answer(&self.socket)?.0)
    }

    pub fn has_room(&self, tasks: u64) -> Result<bool> {
        protocol::send(self.socket.as_fd(), &Request::HasRoom(tasks), &[]).context(GONE)?;
        Ok(answer(&self.socket)?.0)
    }

    pub fn ends_before(&self, other: &Self) -> Result<bool> {
        let mut sockets = [PollFd::new(&self.socket, PollFlags::IN), PollFd::new(&other.socket, PollFlags::IN)];
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut sockets, None))?;
        Ok(!sockets[0].revents().is_empty())
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        let _ = rustix::net::shutdown(&self.socket, rustix::net::Shutdown::Both);
        // Namespaces are slow to take down and leave nothing behind, but a temporary folder must be gone.
        if !self.greeting.walls.namespaces {
            let _ = self.guard.wait();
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
