//! Turns rules into a seccomp filter. The crates for this cannot hand calls to a supervisor without a C library.

use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long, seccomp_data, sock_filter};

use super::checked;

/// `AUDIT_ARCH_*`: the ELF machine number, marked as 64-bit and little-endian.
const ARCHITECTURE: u32 = 0xC000_0000
    | cfg_select! {
        target_arch = "x86_64" => { 62 }
        target_arch = "aarch64" => { 183 }
        target_arch = "riscv64" => { 243 }
    };

/// The first rule that matches a call decides it.
pub struct Rule {
    /// `None` matches every call.
    pub call: Option<c_long>,
    pub conditions: Vec<Condition>,
    pub action: Action,
}

/// Holds if one 32-bit half of an argument, under the mask, has the value.
#[derive(Clone, Copy)]
pub struct Condition {
    pub argument: usize,
    pub high_half: bool,
    pub mask: u32,
    pub value: u32,
}

#[derive(Clone, Copy)]
pub enum Action {
    Allow,
    /// Returns this error without making the call; 0 feigns success.
    Fail(i32),
    Refer,
}

/// Installs the filter for good. With `listen`, returns where referred calls arrive.
pub fn install(rules: &[Rule], listen: bool) -> io::Result<Option<OwnedFd>> {
    let mut code = assemble(rules);
    let program = libc::sock_fprog { len: code.len() as u16, filter: code.as_mut_ptr() };
    // Older kernels slow a filtered program down with speculation guards, unless told not to.
    let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW | if listen { libc::SECCOMP_FILTER_FLAG_NEW_LISTENER } else { 0 };
    // SAFETY: the program outlives the call, and with a listener the result is a new descriptor.
    unsafe {
        let listener = checked(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program))?;
        Ok(listen.then(|| OwnedFd::from_raw_fd(listener as i32)))
    }
}

/// A process has at most one listener, and WSL and some containers take it. The kernel frees ours when it is closed.
pub fn can_listen() -> bool {
    install(&[Rule { call: None, conditions: Vec::new(), action: Action::Allow }], true).is_ok()
}

fn assemble(rules: &[Rule]) -> Vec<sock_filter> {
    let step = |code: u32, k: u32| sock_filter { code: code as u16, jt: 0, jf: 0, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32);
    let unless = |value: u32, skip: usize| sock_filter { jf: skip as u8, ..step(BPF_JMP | BPF_JEQ, value) };
    let load_call = load(offset_of!(seccomp_data, nr));

    let mut code = vec![
        load(offset_of!(seccomp_data, arch)),
        sock_filter { jt: 1, ..unless(ARCHITECTURE, 0) },
        step(BPF_RET, libc::SECCOMP_RET_KILL_PROCESS),
        load_call,
    ];
    for Rule { call, conditions, action } in rules {
        code.extend(call.map(|call| unless(call as u32, 3 * conditions.len() + 1)));
        for (index, condition) in conditions.iter().enumerate() {
            code.push(load(
                offset_of!(seccomp_data, args) + 8 * condition.argument + 4 * usize::from(condition.high_half),
            ));
            code.push(step(BPF_ALU | BPF_AND, condition.mask));
            code.push(unless(condition.value, 3 * (conditions.len() - index - 1) + 1));
        }
        let result = match action {
            Action::Allow => libc::SECCOMP_RET_ALLOW,
            Action::Fail(error) => libc::SECCOMP_RET_ERRNO | *error as u32,
            Action::Refer => libc::SECCOMP_RET_USER_NOTIF,
        };
        code.push(step(BPF_RET, result));
        if !conditions.is_empty() {
            code.push(load_call);
        }
    }
    code.push(step(BPF_RET, libc::SECCOMP_RET_KILL_PROCESS));
    code
}
