//! The seccomp supervisor: it decides the calls that the filter cannot, and remembers what it refused.
//!
//! A call is let through only on the strength of its registers, which the program cannot change meanwhile.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use libc::*;
use rustix::fs::{Mode, OFlags};
use rustix::path::Arg;
use rustix::process::Pid;

use super::super::folder::random;
use super::policy::{self, MetadataCall};
use super::{Launcher, usage};
use crate::sandbox::MAX_TASKS;

pub struct SeccompSupervisor<'launcher> {
    launcher: &'launcher Launcher,
    /// The run's process group.
    group: Pid,
    /// How much more shared memory the run may map.
    shared_memory: u64,
    pub refused: Option<&'static str>,
    /// The most threads that it has asked for.
    pub threads: u64,
    /// Whether it has sent itself a signal.
    pub has_signalled: bool,
}

enum Decision {
    Proceed,
    Return(i64),
    /// For a call that runtimes make in passing.
    Fail(i32),
    Refuse(i32, &'static str),
}

impl<'launcher> SeccompSupervisor<'launcher> {
    pub fn new(launcher: &'launcher Launcher, group: Pid, memory: u64) -> Self {
        Self { launcher, group, shared_memory: memory, refused: None, threads: 1, has_signalled: false }
    }

    /// Answers one waiting call. Errors mean that its thread has gone or was interrupted.
    pub fn answer(&mut self, listener: BorrowedFd) {
        // SAFETY: all zeros is a valid notification, and the kernel wants it so.
        let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
        if self.control(listener, SECCOMP_IOCTL_NOTIF_RECV, &mut call).is_err() {
            return;
        }
        let mut response = seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
        match self.rule(&call, listener) {
            Decision::Proceed => response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Decision::Return(value) => response.val = value,
            Decision::Fail(error) => response.error = -error,
            Decision::Refuse(error, attempt) => {
                response.error = -error;
                self.refused.get_or_insert(attempt);
            }
        }
        let _ = self.control(listener, SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    #[allow(non_upper_case_globals)]
    fn rule(&mut self, call: &seccomp_notif, listener: BorrowedFd) -> Decision {
        let (number, args) = (c_long::from(call.data.nr), call.data.args);
        if let Some(metadata) = policy::METADATA_CALLS.iter().find(|metadata| metadata.call == number) {
            return self
                .change_metadata(call, metadata)
                .unwrap_or(Decision::Refuse(EPERM, "change a file outside its folder"));
        }
        if let Some((_, flags)) = policy::OPENS.iter().find(|(open, _)| *open == number) {
            return match args[*flags] as i32 & policy::UNNAMED {
                0 => Decision::Fail(EACCES),
                _ => self.open_unnamed(call, listener).map_or(Decision::Fail(EOPNOTSUPP), Decision::Return),
            };
        }
        match number {
            SYS_clone if policy::is_thread(args[0]) => {
                let wanted = usage::threads(call.pid) + 1;
                self.threads = self.threads.max(wanted);
                if wanted <= MAX_TASKS { Decision::Proceed } else { Decision::Refuse(EAGAIN, "start too many threads") }
            }
            _ if number == SYS_clone || policy::FORKS.contains(&number) => {
                Decision::Refuse(EPERM, "start another process")
            }
            _ if policy::SIGNALS.contains(&number) && self.is_own(args[0] as i32) => {
                self.has_signalled = true;
                Decision::Proceed
            }
            _ if policy::SIGNALS.contains(&number) => Decision::Refuse(EPERM, "signal another process"),
            SYS_mmap if args[3] as i32 & MAP_HUGETLB != 0 => Decision::Fail(ENOMEM),
            SYS_mmap => match self.shared_memory.checked_sub(args[1]) {
                Some(left) => {
                    self.shared_memory = left;
                    Decision::Proceed
                }
                None => Decision::Refuse(ENOMEM, "map more shared memory than its limit"),
            },
            // The C library tries a local socket whenever it looks up a user.
            SYS_socket if args[0] as i32 == AF_UNIX => Decision::Fail(EACCES),
            SYS_socket | SYS_connect | SYS_bind => Decision::Refuse(EACCES, "use the network"),
            SYS_ptrace | SYS_process_vm_readv | SYS_process_vm_writev => {
                Decision::Refuse(EPERM, "trace another process")
            }
            SYS_shmget | SYS_semget | SYS_msgget | SYS_mq_open | SYS_memfd_create => {
                Decision::Refuse(ENOSYS, "make memory or a queue that other processes could share")
            }
            SYS_mknodat => Decision::Refuse(EPERM, "make a special file"),
            SYS_mount | SYS_unshare | SYS_setns | SYS_chroot | SYS_pivot_root => {
                Decision::Refuse(EPERM, "leave the sandbox")
            }
            SYS_setuid | SYS_setgid | SYS_setresuid | SYS_setresgid | SYS_setpriority => Decision::Fail(EPERM),
            SYS_setxattr | SYS_lsetxattr | SYS_fsetxattr => Decision::Fail(EOPNOTSUPP),
            _ => Decision::Fail(ENOSYS),
        }
    }

    fn is_own(&self, target: i32) -> bool {
        match Pid::from_raw(target.max(0)) {
            Some(target) => rustix::process::getpgid(Some(target)) == Ok(self.group),
            None => target == 0 || target == -self.group.as_raw_pid(),
        }
    }

    /// Inside the scratch folder the launcher changes modes for the program, and feigns changes of owner and time.
    fn change_metadata(&self, call: &seccomp_notif, metadata: &MetadataCall) -> io::Result<Decision> {
        let args = call.data.args;
        let mut target = match metadata.descriptor.map(|place| args[place] as i32).filter(|file| *file != AT_FDCWD) {
            Some(file) => PathBuf::from(format!("/proc/{}/fd/{file}", call.pid)),
            None => PathBuf::from(format!("/proc/{}/cwd", call.pid)),
        };
        if let Some(address) = metadata.path.map(|place| args[place]).filter(|address| *address != 0) {
            let mut bytes = [0; PATH_MAX as usize];
            File::open(format!("/proc/{}/mem", call.pid))?.read_at(&mut bytes, address)?;
            target.extend(bytes.split(|byte| *byte == 0).next().filter(|path| !path.is_empty()).map(OsStr::from_bytes));
        }
        // The file that is checked is the file that is changed, whatever becomes of its path.
        let file = match rustix::fs::open(target, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) {
            Ok(file) => file,
            Err(error) => return Ok(Decision::Fail(error.raw_os_error())),
        };
        let held = format!("/proc/self/fd/{}", file.as_raw_fd());
        if !fs::read_link(&held)?.parent().is_some_and(|folder| folder.starts_with(&self.launcher.scratch)) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        if let Some(mode) = metadata.mode.map(|place| args[place] as usize & 0o777) {
            let held = held.into_c_str()?;
            // SAFETY: the path outlives the call.
            unsafe { self.launcher.bypass.call(SYS_fchmodat, [AT_FDCWD as usize, held.as_ptr() as usize, mode]) }?;
        }
        Ok(Decision::Return(0))
    }

    /// C's `tmpfile` insists on /tmp, which may be the machine's own. It gets a file of the scratch folder instead.
    fn open_unnamed(&self, call: &seccomp_notif, listener: BorrowedFd) -> io::Result<i64> {
        let path = self.launcher.scratch.join(format!(".{:x}", random()?));
        let file = File::create_new(&path)?;
        fs::remove_file(path)?;
        let mut gift =
            seccomp_notif_addfd { id: call.id, flags: 0, srcfd: file.as_raw_fd() as u32, newfd: 0, newfd_flags: 0 };
        self.control(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &mut gift)
    }

    fn control<T>(&self, listener: BorrowedFd, request: Ioctl, data: &mut T) -> io::Result<c_long> {
        // SAFETY: each request is made with the structure that it takes.
        unsafe {
            self.launcher
                .bypass
                .call(SYS_ioctl, [listener.as_raw_fd() as usize, request as usize, std::ptr::from_mut(data) as usize])
        }
    }
}
