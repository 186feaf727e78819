//! The first layer of isolation: namespaces, and a root folder that holds only what programs may see.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{Mode, OFlags};
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};
use rustix::path::Arg;
use rustix::process;
use rustix::thread::{UnshareFlags, unshare_unsafe};

use super::privileges::NOBODY;
use super::{checked, landlock};
use crate::sandbox::MAX_FILES;

/// The new root is mounted over this folder, which every system has, before it takes the old root's place.
const STAGE: &str = "/dev";

/// The next child of this process is PID 1 of the new namespaces.
pub fn enter() -> Result<()> {
    let all =
        UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC | UnshareFlags::NEWNET | UnshareFlags::NEWUTS;
    let (user, group) = (process::geteuid(), process::getegid());
    // SAFETY: descriptors are not unshared.
    let unshare = |flags| unsafe { unshare_unsafe(flags) };
    // Real root needs no user namespace, and without one it can become another user.
    if !user.is_root() || unshare(all).is_err() {
        unshare(all | UnshareFlags::NEWUSER)?;
        fs::write("/proc/self/setgroups", "deny").context("setgroups")?;
        fs::write("/proc/self/uid_map", format!("{NOBODY} {} 1", user.as_raw())).context("uid_map")?;
        fs::write("/proc/self/gid_map", format!("{NOBODY} {} 1", group.as_raw())).context("gid_map")?;
    }
    Ok(())
}

/// Moves into a read-only root of `visible`, and returns its program and scratch folders.
pub fn build_root(visible: &[PathBuf]) -> Result<(PathBuf, PathBuf)> {
    mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    let staged = |path: &Path| Path::new(STAGE).join(path.strip_prefix("/").unwrap_or(path));
    let (links, mut real): (Vec<&Path>, Vec<&Path>) =
        visible.iter().map(PathBuf::as_path).partition(|path| path.is_symlink());
    real.extend(landlock::DEVICES.map(Path::new));

    // Sources are opened first, since the stage covers some of them.
    let mut sources: Vec<(&Path, OwnedFd, bool)> = Vec::new();
    for path in real {
        // A shared mapping of /dev/zero is memory that no count shows. Landlock forbids it; /dev/full reads the same.
        let unmappable = path == Path::new("/dev/zero") && landlock::version().is_none();
        let source = if unmappable { Path::new("/dev/full") } else { path };
        if let Ok(source) = rustix::fs::open(source, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) {
            sources.push((path, source, path.is_dir()));
        }
    }
    let mut links: Vec<(&Path, PathBuf)> =
        links.into_iter().flat_map(|link| Some((link, link.read_link().ok()?))).collect();
    let standard = [("/dev/fd", ""), ("/dev/stdin", "0"), ("/dev/stdout", "1"), ("/dev/stderr", "2")];
    links.extend(standard.map(|(link, number)| (Path::new(link), Path::new("/proc/self/fd").join(number))));

    tmpfs(Path::new(STAGE), "mode=755")?;
    let make_parent = |path: &Path| path.parent().map_or(Ok(()), fs::create_dir_all);
    for (path, source, is_folder) in sources {
        let target = staged(path);
        make_parent(&target)?;
        if is_folder { fs::create_dir(&target) } else { File::create(&target).map(drop) }?;
        mount::mount_bind_recursive(format!("/proc/self/fd/{}", source.as_raw_fd()), &target)
            .with_context(|| path.display().to_string())?;
    }
    for (link, destination) in links {
        make_parent(&staged(link))?;
        symlink(destination, staged(link))?;
    }

    // Programs expect to write in /tmp, so that is their scratch folder unless a toolchain lies there.
    let free = |name: &&str| !staged(Path::new(name)).exists();
    let scratch = PathBuf::from(["/tmp", "/scratch"].into_iter().find(free).unwrap_or("/.scratch"));
    let program = PathBuf::from(Some("/program").filter(free).unwrap_or("/.program"));
    for folder in [Path::new("/proc"), &scratch, &program] {
        fs::create_dir(staged(folder))?;
    }
    let plain = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    mount::mount("proc", staged(Path::new("/proc")), "proc", plain, c"subset=pid").context("/proc")?;
    make_read_only(Path::new(STAGE))?;
    // A program in large pages starts in two thirds of the time. A kernel may be built without them.
    let quick_tmpfs = |folder: &Path, options: &str| {
        tmpfs(&staged(folder), &format!("{options},huge=within_size")).or_else(|_| tmpfs(&staged(folder), options))
    };
    quick_tmpfs(&program, "mode=755")?;
    // The launcher stops a run long before this many files.
    quick_tmpfs(&scratch, &format!("mode=700,nr_inodes={}", 2 * MAX_FILES))?;

    std::env::set_current_dir(STAGE)?;
    process::pivot_root(".", ".").context("pivot_root")?;
    mount::unmount(".", UnmountFlags::DETACH)?;
    std::env::set_current_dir("/")?;
    let _ = rustix::system::sethostname(b"judge");
    Ok((program, scratch))
}

/// A file system that no path leads to, for large inputs and outputs: its huge pages fill three times as fast as a
/// memory file's. Without them in the kernel there is none.
pub fn data_folder(spare_folder: &Path) -> Option<File> {
    tmpfs(spare_folder, "mode=700,huge=always").ok()?;
    let data_folder = File::open(spare_folder).ok();
    mount::unmount(spare_folder, UnmountFlags::DETACH).ok().and(data_folder)
}

/// Descriptors of the folder that are already open can still write to it.
pub fn cover_read_only(folder: &Path) -> Result<()> {
    mount::mount_bind(folder, folder)?;
    make_read_only(folder)
}

fn tmpfs(folder: &Path, options: &str) -> io::Result<()> {
    Ok(mount::mount("tmpfs", folder, "tmpfs", MountFlags::NOSUID | MountFlags::NODEV, &*options.into_c_str()?)?)
}

/// The mount at `folder` and all those under it.
fn make_read_only(folder: &Path) -> Result<()> {
    let attributes = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let (path, size) = (folder.into_c_str()?, size_of_val(&attributes));
    // SAFETY: the path and the attributes outlive the call.
    let result = unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), libc::AT_RECURSIVE, &attributes, size)
    };
    checked(result).context("mount_setattr").map(drop)
}
