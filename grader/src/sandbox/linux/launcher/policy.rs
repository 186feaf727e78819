//! Which system calls a program may make.
//!
//! Installing a filter costs more than a small test, so the launcher installs it once and programs inherit it.

use std::io;

use libc::*;

use super::super::folder::random;
use super::bpf::{Action, Condition, Rule};
use crate::sandbox::Isolation;

/// A secret in a call's fourth argument that lets the launcher make calls which its programs may not.
///
/// Programs cannot read it: `exec` clears their registers, and the launcher's memory and filter are closed to them.
#[derive(Clone, Copy)]
pub struct BypassToken(pub u64);

impl BypassToken {
    pub fn new() -> io::Result<Self> {
        random().map(Self)
    }

    /// Makes a call of up to three arguments past the filter.
    ///
    /// # Safety
    /// As for the call itself.
    pub unsafe fn call(self, call: c_long, [first, second, third]: [usize; 3]) -> io::Result<c_long> {
        super::checked(unsafe { syscall(call, first, second, third, self.0) })
    }
}

/// Calls that touch only the program itself, or files that namespaces and Landlock govern.
#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Descriptors that it holds.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev, SYS_preadv2,
    SYS_pwritev2, SYS_lseek, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_fstat, SYS_fstatfs,
    SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_getdents64, SYS_sendfile, SYS_splice, SYS_copy_file_range,
    SYS_fadvise64, SYS_readahead, SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait,
    SYS_epoll_pwait2, SYS_eventfd2, SYS_signalfd4,
    // The two ends of its own socket pair.
    SYS_sendto, SYS_recvfrom, SYS_recvmsg, SYS_shutdown, SYS_getsockname, SYS_getpeername, SYS_getsockopt,
    // Paths.
    SYS_newfstatat, SYS_statx, SYS_statfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getcwd, SYS_chdir,
    SYS_fchdir, SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_umask, SYS_execve,
    // Memory.
    SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_mlock, SYS_munlock,
    SYS_membarrier, SYS_get_mempolicy,
    // Threads and its own signals.
    SYS_futex, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_exit, SYS_exit_group,
    SYS_wait4, SYS_waitid, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending,
    SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_restart_syscall,
    // Clocks and chance.
    SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday, SYS_times,
    SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_gettime, SYS_timer_getoverrun,
    SYS_timer_delete, SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime, SYS_getrandom,
    // Questions.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_capget, SYS_getrusage, SYS_getpriority, SYS_getcpu, SYS_uname,
    SYS_sysinfo, SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_get_priority_min,
    SYS_sched_get_priority_max, SYS_getrlimit,
    // These cannot give it more than it has.
    SYS_setrlimit, SYS_landlock_create_ruleset, SYS_landlock_add_rule, SYS_landlock_restrict_self,
];

/// Older forms of allowed calls, which only some architectures have.
#[rustfmt::skip]
const OLDER_FORMS: &[c_long] = cfg_select! {
    target_arch = "x86_64" => { &[
        SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_creat, SYS_mkdir, SYS_rmdir, SYS_unlink,
        SYS_rename, SYS_renameat, SYS_link, SYS_symlink, SYS_pipe, SYS_dup2, SYS_poll, SYS_select, SYS_epoll_create,
        SYS_epoll_wait, SYS_eventfd, SYS_pause, SYS_alarm, SYS_time, SYS_getpgrp, SYS_arch_prctl,
    ] }
    target_arch = "aarch64" => { &[SYS_renameat] }
    _ => { &[] }
};

/// Each with the place of its flags.
pub const OPENS: &[(c_long, usize)] = &[
    (SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (SYS_open, 1),
];
pub const FORKS: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    SYS_fork,
    #[cfg(target_arch = "x86_64")]
    SYS_vfork,
];
/// Each names its target first.
pub const SIGNALS: &[c_long] = &[SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo];

/// A call that changes a file's mode, owner or times, which Landlock does not govern.
pub struct MetadataCall {
    pub call: c_long,
    /// The places of its arguments.
    pub descriptor: Option<usize>,
    pub path: Option<usize>,
    pub mode: Option<usize>,
}

const fn metadata(call: c_long, descriptor: Option<usize>, path: Option<usize>, mode: Option<usize>) -> MetadataCall {
    MetadataCall { call, descriptor, path, mode }
}

pub const METADATA_CALLS: &[MetadataCall] = &[
    metadata(SYS_fchmod, Some(0), None, Some(1)),
    metadata(SYS_fchmodat, Some(0), Some(1), Some(2)),
    metadata(SYS_fchown, Some(0), None, None),
    metadata(SYS_fchownat, Some(0), Some(1), None),
    metadata(SYS_utimensat, Some(0), Some(1), None),
    #[cfg(target_arch = "x86_64")]
    metadata(SYS_chmod, None, Some(0), Some(1)),
    #[cfg(target_arch = "x86_64")]
    metadata(SYS_chown, None, Some(0), None),
    #[cfg(target_arch = "x86_64")]
    metadata(SYS_utime, None, Some(0), None),
    #[cfg(target_arch = "x86_64")]
    metadata(SYS_utimes, None, Some(0), None),
];

/// The bit that asks `open` for a file with no name.
pub const UNNAMED: i32 = O_TMPFILE & !O_DIRECTORY;
/// Flags of `clone` that would make a namespace, or a child of the launcher.
const ESCAPES: i32 = CLONE_NEWNS
    | CLONE_NEWUSER
    | CLONE_NEWPID
    | CLONE_NEWNET
    | CLONE_NEWIPC
    | CLONE_NEWUTS
    | CLONE_NEWCGROUP
    | CLONE_PARENT;
/// A thread shares the table of descriptors, so that one limit holds for them all.
pub const THREAD: i32 = CLONE_THREAD | CLONE_FILES;

pub fn is_thread(flags: u64) -> bool {
    flags as i32 & (THREAD | ESCAPES) == THREAD
}

pub fn rules(isolation: Isolation, processes: bool, bypass: BypassToken) -> Vec<Rule> {
    let masked = |argument, mask: i32, value: i32| Condition {
        argument,
        high_half: false,
        mask: mask as u32,
        value: value as u32,
    };
    let equal = |argument, value| masked(argument, !0, value);
    let rule =
        |call, conditions: &[Condition], action| Rule { call: Some(call), conditions: conditions.to_vec(), action };
    let allow = |call, conditions: &[Condition]| rule(call, conditions, Action::Allow);
    let allow_all = |calls: &'static [c_long]| calls.iter().map(|call| allow(*call, &[]));
    let fail_all =
        |calls: &'static [c_long], error| calls.iter().map(move |call| rule(*call, &[], Action::Fail(error)));
    let mut rules = Vec::new();

    // Before its third version, Landlock lets a read-only `open` truncate.
    for &(call, flags) in OPENS {
        rules.push(allow(call, &[masked(flags, UNNAMED | O_TRUNC, 0)]));
        rules.extend([O_WRONLY, O_RDWR].map(|access| allow(call, &[masked(flags, UNNAMED | O_ACCMODE, access)])));
    }
    // Shared anonymous memory and huge pages can be held without counting as resident.
    let kinds = [0, MAP_SHARED, MAP_ANONYMOUS];
    rules.extend(kinds.map(|kind| allow(SYS_mmap, &[masked(3, MAP_SHARED | MAP_ANONYMOUS | MAP_HUGETLB, kind)])));
    rules.push(allow(SYS_prlimit64, &[equal(0, 0)]));
    // Not the commands that signal an owner, take leases, watch folders or enlarge pipes.
    let commands = [F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_OFD_GETLK, F_GETPIPE_SZ];
    rules.extend(commands.map(|command| allow(SYS_fcntl, &[equal(1, command)])));
    rules.extend([FIONREAD, FIONBIO, FIOCLEX, FIONCLEX].map(|request| allow(SYS_ioctl, &[equal(1, request as i32)])));
    rules.extend([PR_SET_NAME, PR_GET_NAME, PR_SET_VMA].map(|option| allow(SYS_prctl, &[equal(0, option)])));
    // A datagram pair could send to any other local socket.
    rules.extend(
        [SOCK_STREAM, SOCK_SEQPACKET].map(|kind| allow(SYS_socketpair, &[equal(0, AF_UNIX), masked(1, 0xf, kind)])),
    );
    rules.extend(allow_all(ALLOWED).chain(allow_all(OLDER_FORMS)));
    if isolation.namespaces || isolation.landlock >= Some(3) {
        rules.push(allow(SYS_truncate, &[]));
    }
    // Not referred and counted as threads are: a signal can interrupt a referred call, and shells do not try again.
    if processes {
        rules.push(allow(SYS_clone, &[masked(0, ESCAPES, 0)]));
        rules.extend(allow_all(FORKS));
    }
    // With no supervisor there are namespaces, which confine these calls by themselves.
    if !isolation.supervisor {
        rules.push(allow(SYS_clone, &[masked(0, THREAD | ESCAPES, THREAD)]));
        rules.extend(allow_all(SIGNALS));
        rules.extend(METADATA_CALLS.iter().map(|metadata| allow(metadata.call, &[])));
        rules.extend(OPENS.iter().map(|(call, _)| allow(*call, &[])));
    }

    let half = |high_half: bool| Condition {
        argument: 3,
        high_half,
        mask: !0,
        value: (bypass.0 >> (32 * u32::from(high_half))) as u32,
    };
    rules.push(Rule { call: None, conditions: vec![half(false), half(true)], action: Action::Allow });

    // A lock on a system file would be a channel between runs, and in a private folder it has no rival.
    let locks = [F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW];
    rules.extend(locks.map(|command| rule(SYS_fcntl, &[equal(1, command)], Action::Fail(0))));
    rules.extend(fail_all(&[SYS_flock], 0));
    // .NET ends if it cannot choose its cores, and Mono if it cannot set its priority. No program needs either.
    rules.extend(fail_all(&[SYS_sched_setaffinity, SYS_sched_setscheduler], 0));
    // Runtimes try these and carry on without them, so they explain no failure.
    rules.extend(fail_all(&[SYS_ioctl], ENOTTY));
    rules.extend(fail_all(&[SYS_fcntl, SYS_prctl], EINVAL));
    rules.extend(fail_all(&[SYS_fallocate, SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr], EOPNOTSUPP));
    rules.extend(fail_all(&[SYS_listxattr, SYS_llistxattr, SYS_flistxattr], EOPNOTSUPP));
    // The flags of `clone3` lie in memory, where no filter can see them. C libraries fall back on `clone`.
    rules.extend(fail_all(&[SYS_clone3], ENOSYS));
    // One process group holds the whole run, so one `kill` ends it.
    rules.extend(fail_all(&[SYS_setsid, SYS_setpgid], EPERM));

    let otherwise = if isolation.supervisor { Action::Refer } else { Action::Fail(ENOSYS) };
    rules.push(Rule { call: None, conditions: Vec::new(), action: otherwise });
    rules
}
