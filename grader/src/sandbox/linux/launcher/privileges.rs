//! Leaves the launcher, and so its programs, with no privilege.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use rustix::process::{Gid, Uid, geteuid};
use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets};

use super::super::protocol::LauncherSetup;

pub const NOBODY: u32 = 65534;

/// Returns whether root became `nobody`, who then owns the folders in `owned`.
///
/// Root stays user 0, with no capability, where `nobody` could not read the toolchain: one under /root, say.
pub fn drop(setup: &LauncherSetup, owned: &[&Path]) -> io::Result<bool> {
    // Without these bits, user 0 would ask for its capabilities back at every exec.
    let _ =
        thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_ROOT | CapabilitiesSecureBits::NO_ROOT_LOCKED);
    let nobody = geteuid().is_root() && !setup.needs_owner && become_nobody(&setup.visible, owned).is_ok();
    let none = CapabilitySet::empty();
    thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    thread::set_no_new_privs(true)?;
    Ok(nobody)
}

fn become_nobody(visible: &[PathBuf], owned: &[&Path]) -> io::Result<()> {
    let (user, group) = (Uid::from_raw(NOBODY), Gid::from_raw(NOBODY));
    thread::set_thread_groups(&[])?;
    thread::set_thread_res_gid(group, group, group)?;
    let give = |owner| owned.iter().try_for_each(|folder| std::os::unix::fs::chown(folder, Some(owner), None));
    give(NOBODY)?;

    let try_as_nobody = || {
        thread::set_thread_res_uid(None, user, None)?;
        let mut needed =
            visible.iter().map(PathBuf::as_path).filter(|path| !path.is_symlink()).chain(owned.iter().copied());
        let denied = needed
            .find_map(|path| File::open(path).err().filter(|error| error.kind() == io::ErrorKind::PermissionDenied));
        thread::set_thread_res_uid(None, Uid::ROOT, None)?;
        denied.map_or_else(|| Ok(thread::set_thread_res_uid(user, user, user)?), Err)
    };
    try_as_nobody().or_else(|error| give(0).and(Err(error)))
}
