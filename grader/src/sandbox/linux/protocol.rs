//! What the grader and a launcher say to each other: one packet for each message.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::PathBuf;

use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::sandbox::{Command, Isolation};

/// The first message, answered by a `Result<LauncherInfo, String>` with the program and scratch folders, and the
/// data folder if there is one.
#[derive(Debug, Serialize, Deserialize)]
pub struct LauncherSetup {
    pub visible: Vec<PathBuf>,
    pub processes: bool,
    pub needs_owner: bool,
    pub confine: bool,
    pub namespaces: bool,
    /// Where the sandbox's folders go when it has no namespaces.
    pub temporary: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LauncherInfo {
    pub isolation: Isolation,
    pub program: String,
    pub scratch: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum LauncherRequest {
    /// Comes with stdin and stdout, and is answered by a `Result<RunStats, String>`.
    Run(Command),
    Stop,
    /// Stop as soon as it has nothing left to do.
    StopWhenIdle,
    /// Asks whether the machine would let a program have this many tasks. It is answered by a `Result<bool, String>`.
    HasRoom(u64),
}

pub fn send(socket: BorrowedFd, message: &impl Serialize, files: &[BorrowedFd]) -> io::Result<()> {
    let packet = postcard::to_stdvec(message).map_err(io::Error::other)?;
    if files.is_empty() {
        // The filter forbids `sendmsg`, to the launcher as well.
        retry_on_intr(|| rustix::net::send(socket, &packet, SendFlags::NOSIGNAL))?;
    } else {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(files));
        retry_on_intr(|| rustix::net::sendmsg(socket, &[IoSlice::new(&packet)], &mut control, SendFlags::NOSIGNAL))?;
    }
    Ok(())
}

/// `None` once the other side has gone.
pub fn receive<T: DeserializeOwned>(socket: BorrowedFd) -> io::Result<Option<(T, Vec<OwnedFd>)>> {
    // A buffer of just the packet's size keeps the launcher small, and so the memory that programs start from.
    let peek = || rustix::net::recv(socket, &mut [0u8; 0], RecvFlags::PEEK | RecvFlags::TRUNC);
    let length = match retry_on_intr(peek) {
        Ok((_, 0)) | Err(rustix::io::Errno::CONNRESET) => return Ok(None),
        peeked => peeked?.1,
    };
    let mut packet = vec![0; length];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut packet)], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let mut files = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(received) = message {
            files.extend(received);
        }
    }
    Ok(Some((postcard::from_bytes(&packet).map_err(io::Error::other)?, files)))
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::fd::AsFd;
    use std::time::Duration;

    use proptest::prelude::*;

    use super::super::handle::socket_pair;
    use super::*;
    use crate::sandbox::RunLimits;

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn a_request_arrives_as_it_was_sent(args: Vec<String>, memory: u64, cpu: u64) {
            let cpu = Duration::from_nanos(cpu);
            let limits = RunLimits { cpu, wall: cpu, memory, output: 1, scratch: 2, stderr: 3 };
            let request = LauncherRequest::Run(Command { env: args.clone(), args, limits, ignore_broken_pipe: true });
            let (near, far) = socket_pair().unwrap();
            send(near.as_fd(), &request, &[far.as_fd(), far.as_fd()]).unwrap();
            let (received, files) = receive::<LauncherRequest>(far.as_fd()).unwrap().unwrap();
            prop_assert_eq!((received, files.len()), (request, 2));
        }

        #[test]
        fn a_stray_packet_does_not_spoil_the_next(bytes in prop::collection::vec(any::<u8>(), 1..64)) {
            let (near, far) = socket_pair().unwrap();
            std::fs::File::from(near.try_clone().unwrap()).write_all(&bytes).unwrap();
            send(near.as_fd(), &LauncherRequest::Stop, &[]).unwrap();
            let _ = receive::<LauncherRequest>(far.as_fd());
            prop_assert_eq!(receive::<LauncherRequest>(far.as_fd()).unwrap().unwrap().0, LauncherRequest::Stop);
        }
    }
}
