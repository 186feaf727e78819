//! Keeps launchers alive between runs, and lends them out as sandboxes.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use parking_lot::Mutex;

use super::linux::{LauncherHandle, LauncherSetup};
use super::{Cancellation, Folder, Isolation, Profile, Sandbox, view};
use crate::content::Digest;
use crate::fault::Fault;

/// Past this many idle launchers, the one that has been idle for longest is ended.
const MAX_IDLE: usize = 96;
/// Past this many, programs that take turns share a launcher.
const SHARE_FROM: usize = MAX_IDLE / 2;
/// A program that is so often among this many last evictions is one that takes turns with others.
const TURNS: usize = 3;
const EVICTIONS_KEPT: usize = 256;

pub struct SandboxPool {
    /// Without it, programs are only measured.
    pub confines: bool,
    tries_namespaces: AtomicBool,
    idle: Mutex<IdlePool>,
}

#[derive(Default)]
struct IdlePool {
    /// The most recently used comes last.
    launchers: VecDeque<PooledLauncher>,
    /// The programs that last had to make room for another.
    evicted: VecDeque<Digest>,
}

pub(super) struct PooledLauncher {
    pub handle: LauncherHandle,
    profile: Profile,
    /// What its program folder holds.
    program: Option<Digest>,
}

impl SandboxPool {
    pub fn new(confines: bool) -> Self {
        Self { confines, tries_namespaces: AtomicBool::new(confines), idle: Mutex::default() }
    }

    /// A sandbox whose program folder holds what `install` puts there for this `program`.
    pub fn lend<'a>(
        &'a self,
        profile: &Profile,
        program: Digest,
        cancellation: &'a Cancellation,
        install: impl Fn(&Folder) -> Result<(), Fault>,
    ) -> Result<Sandbox<'a>, Fault> {
        cancellation.check()?;
        let mut launcher = self.take(profile, program).map_or_else(|| self.launch(profile), Ok)?;
        if launcher.program != Some(program) {
            launcher.handle.program.empty().context("cannot clear the sandbox")?;
            install(&launcher.handle.program)?;
            launcher.program = Some(program);
        }
        Ok(Sandbox::new(launcher, self, cancellation))
    }

    /// What this machine enforces. If no launcher is idle, it starts one with this profile to find out.
    pub fn isolation(&self, profile: &Profile) -> Result<Isolation, Fault> {
        if let Some(launcher) = self.idle.lock().launchers.front() {
            return Ok(launcher.handle.info.isolation);
        }
        let launcher = self.launch(profile)?;
        let isolation = launcher.handle.info.isolation;
        self.give_back(launcher);
        Ok(isolation)
    }

    /// Ends the idle launchers, and so removes their folders.
    pub fn close(&self) {
        drop(std::mem::take(&mut *self.idle.lock()));
    }

    pub(super) fn give_back(&self, launcher: PooledLauncher) {
        let mut idle = self.idle.lock();
        idle.launchers.push_back(launcher);
        let oldest = if idle.launchers.len() > MAX_IDLE { idle.launchers.pop_front() } else { None };
        // Ending a launcher can be slow, so the lock goes first.
        drop(idle);
        drop(oldest);
    }

    fn take(&self, profile: &Profile, program: Digest) -> Option<PooledLauncher> {
        let IdlePool { launchers, evicted } = &mut *self.idle.lock();
        if let Some(same) = launchers.iter().rposition(|idle| idle.program == Some(program) && idle.profile == *profile)
        {
            return launchers.remove(same);
        }
        // A program that keeps coming back, as a checker does, is worth a launcher of its own.
        if evicted.iter().filter(|other| **other == program).count() >= TURNS && launchers.len() < SHARE_FROM {
            return None;
        }
        let launcher = launchers.remove(launchers.iter().position(|idle| idle.profile == *profile)?)?;
        evicted.extend(launcher.program);
        if evicted.len() > EVICTIONS_KEPT {
            evicted.pop_front();
        }
        Some(launcher)
    }

    fn launch(&self, profile: &Profile) -> Result<PooledLauncher, Fault> {
        let mut setup = LauncherSetup {
            visible: view::visible(profile),
            processes: profile.processes,
            needs_owner: profile.needs_owner,
            confine: self.confines,
            namespaces: self.tries_namespaces.load(Ordering::Relaxed),
            temporary: std::env::temp_dir(),
        };
        let handle = match LauncherHandle::start(&setup) {
            Ok(handle) => handle,
            Err(error) if !setup.namespaces => {
                return Err(Fault::Outage(format!("the sandbox cannot start: {error:#}")));
            }
            // Namespaces may be denied at any step, so the only way back is a new launcher.
            Err(first) => {
                setup.namespaces = false;
                let handle = LauncherHandle::start(&setup).map_err(|error| {
                    Fault::Outage(format!(
                        "the sandbox cannot start: {error:#}; with namespaces: {first:#}. It needs Linux 5.13 or later \
                         with Landlock or user namespaces. If you trust every program, pass --no-sandbox"
                    ))
                })?;
                // While a launcher with namespaces is alive, they are not denied, and this failure will pass.
                if !self.idle.lock().launchers.iter().any(|idle| idle.handle.info.isolation.namespaces) {
                    self.tries_namespaces.store(false, Ordering::Relaxed);
                }
                handle
            }
        };
        Ok(PooledLauncher { handle, profile: profile.clone(), program: None })
    }
}
