use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::event::{EventfdFlags, eventfd};

use crate::fault::Fault;

/// Shared by all that is done for one request, so that it can be ended as a whole.
#[derive(Clone)]
pub struct Cancellation(Arc<Shared>);

struct Shared {
    is_cancelled: AtomicBool,
    /// Readable from then on, which wakes whoever is waiting for a program.
    event: OwnedFd,
}

impl Cancellation {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Arc::new(Shared { is_cancelled: AtomicBool::new(false), event: eventfd(0, EventfdFlags::CLOEXEC)? })))
    }

    pub fn cancel(&self) {
        if !self.0.is_cancelled.swap(true, Ordering::SeqCst) {
            // Only a counter that is about to overflow refuses a write.
            let _ = rustix::io::write(&self.0.event, &1u64.to_ne_bytes());
        }
    }

    pub fn check(&self) -> Result<(), Fault> {
        if self.is_cancelled() { Err(Fault::Cancelled) } else { Ok(()) }
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::SeqCst)
    }
}

impl AsFd for Cancellation {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.event.as_fd()
    }
}
