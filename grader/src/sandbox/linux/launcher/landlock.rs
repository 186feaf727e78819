//! The second layer of isolation: Landlock, which each program takes on just before it starts.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use landlock::{ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope};
use rustix::fs::{Mode, OFlags};

use super::checked;

pub const DEVICES: [&str; 5] = ["/dev/null", "/dev/full", "/dev/zero", "/dev/random", "/dev/urandom"];
/// The newest version whose rights are used. Older kernels enforce those that they know.
const NEWEST: ABI = ABI::V6;

pub struct Landlock {
    rules: Vec<(OwnedFd, BitFlags<AccessFs>)>,
    /// With a /proc of its own, every run has the same rules. Otherwise each may see only its own entry there.
    shared: Option<OwnedFd>,
}

pub fn version() -> Option<u32> {
    const CREATE_RULESET_VERSION: u32 = 1;
    // SAFETY: with this flag the call takes no attributes.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, CREATE_RULESET_VERSION) };
    u32::try_from(version).ok().filter(|version| *version > 0)
}

impl Landlock {
    pub fn new(
        visible: &[PathBuf],
        program: &Path,
        scratch: &Path,
        data_folder: Option<&File>,
        own_proc: bool,
    ) -> Result<Self> {
        let read = AccessFs::from_read(NEWEST);
        let readable = visible.iter().map(PathBuf::as_path).filter(|path| !path.is_symlink()).chain([program]);
        let mut wanted: Vec<_> =
            readable.map(|path| (path, if path.is_dir() { read } else { read & !AccessFs::ReadDir })).collect();
        wanted.extend(DEVICES.map(|device| (Path::new(device), AccessFs::ReadFile.into())));
        wanted.push((Path::new("/dev/null"), AccessFs::WriteFile | AccessFs::Truncate));
        wanted.push((scratch, AccessFs::from_all(NEWEST)));
        wanted.extend(own_proc.then_some((Path::new("/proc"), read)));

        let open = |(path, access)| {
            Some((rustix::fs::open::<&Path>(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?, access))
        };
        let mut landlock = Self { rules: wanted.into_iter().flat_map(open).collect(), shared: None };
        if let Some(data_folder) = data_folder {
            // For opening /dev/stdin and /dev/stdout.
            landlock
                .rules
                .push((data_folder.try_clone()?.into(), AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate));
        }
        // Made in either case, so that a kernel which refuses is found out now.
        landlock.shared = Some(landlock.ruleset()?).filter(|_| own_proc);
        Ok(landlock)
    }

    /// Calls `start` with the rule set for one run, and whether the program must add its own entry of /proc.
    pub fn with_ruleset<T>(&self, start: impl FnOnce(BorrowedFd, bool) -> T) -> Result<T> {
        Ok(match &self.shared {
            Some(shared) => start(shared.as_fd(), false),
            None => start(self.ruleset()?.as_fd(), true),
        })
    }

    fn ruleset(&self) -> Result<OwnedFd> {
        let mut ruleset =
            Ruleset::default().handle_access(AccessFs::from_all(NEWEST))?.scope(Scope::from_all(NEWEST))?.create()?;
        for (path, access) in &self.rules {
            ruleset = ruleset.add_rule(PathBeneath::new(path, *access))?;
        }
        Option::from(ruleset).context("the kernel made no Landlock rule set")
    }
}

/// Called between `vfork` and `exec`, so it allocates nothing.
pub fn restrict_self(ruleset: BorrowedFd, add_own_proc: bool) -> io::Result<()> {
    const RULE_PATH_BENEATH: u32 = 1;
    #[repr(C, packed)]
    struct PathBeneathAttr(u64, i32);

    if add_own_proc {
        let own = rustix::fs::open(c"/proc/self", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let rule = PathBeneathAttr((AccessFs::ReadFile | AccessFs::ReadDir).bits(), own.as_raw_fd());
        // SAFETY: the rule has the kernel's layout and outlives the call.
        checked(unsafe {
            libc::syscall(libc::SYS_landlock_add_rule, ruleset.as_raw_fd(), RULE_PATH_BENEATH, &rule, 0)
        })?;
    }
    // SAFETY: it takes no pointer.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }).map(drop)
}
