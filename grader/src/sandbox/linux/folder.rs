//! A folder that an untrusted program has used. No link in it is ever followed, and nothing in it is waited on.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::fs::{AtFlags, FileType, Mode, OFlags, RawDir, SeekFrom};
use rustix::io::Errno;

/// Folders nested deeper than this are not listed.
const MAX_DEPTH: usize = 32;

pub struct Folder(OwnedFd);

impl From<OwnedFd> for Folder {
    fn from(folder: OwnedFd) -> Self {
        Self(folder)
    }
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Folder {
    /// Makes a file, and the folders on its way, that the program may read, write and run.
    pub fn create(&self, path: &str) -> io::Result<File> {
        let (folder, name) = self.reach(path, true)?;
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = rustix::fs::openat(folder.as_ref().unwrap_or(self), name, flags, Mode::empty())?;
        rustix::fs::fchmod(&file, Mode::from(0o777))?;
        Ok(file.into())
    }

    pub(super) fn create_unnamed(&self) -> io::Result<File> {
        let file = rustix::fs::openat(
            self,
            c".",
            OFlags::RDWR | OFlags::TMPFILE | OFlags::EXCL | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        rustix::fs::fchmod(&file, Mode::from(0o666))?;
        Ok(file.into())
    }

    pub fn create_folder(&self, path: &str) -> io::Result<()> {
        self.reach(&format!("{path}/-"), true).map(drop)
    }

    /// `None` unless a regular file is there.
    pub fn open(&self, path: &str) -> io::Result<Option<File>> {
        let attempt = || {
            let (folder, name) = self.reach(path, false)?;
            let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
            let file = File::from(rustix::fs::openat(folder.as_ref().unwrap_or(self), name, flags, Mode::empty())?);
            Ok(file.metadata()?.is_file().then_some(file))
        };
        let absent = [Errno::NOENT, Errno::LOOP, Errno::NOTDIR, Errno::ACCESS, Errno::NXIO].map(Some);
        attempt().or_else(|error| if absent.contains(&Errno::from_io_error(&error)) { Ok(None) } else { Err(error) })
    }

    /// How many more bytes its file system has room for.
    pub fn room(&self) -> u64 {
        rustix::fs::fstatvfs(self).map_or(0, |system| system.f_bavail * system.f_frsize)
    }

    /// The paths of its regular files.
    pub fn files(&self) -> io::Result<Vec<String>> {
        let mut files = Vec::new();
        self.list("", 0, &mut files)?;
        Ok(files)
    }

    fn list(&self, prefix: &str, depth: usize, files: &mut Vec<String>) -> io::Result<()> {
        for name in self.names()? {
            let Ok(text) = name.to_str() else { continue };
            match FileType::from_raw_mode(rustix::fs::statat(self, &name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode) {
                FileType::RegularFile => files.push(format!("{prefix}{text}")),
                FileType::Directory if depth < MAX_DEPTH => {
                    self.enter(&name)?.list(&format!("{prefix}{text}/"), depth + 1, files)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Removes everything, however deep: each folder's contents are moved to the top, so nothing recurses.
    pub fn empty(&self) -> io::Result<()> {
        let mut names = self.names()?;
        while let Some(name) = names.pop() {
            match rustix::fs::unlinkat(self, &name, AtFlags::empty()) {
                Err(Errno::ISDIR) => {}
                removed => {
                    removed?;
                    continue;
                }
            }
            self.unlock(&name);
            let folder = self.enter(&name)?;
            for inner in folder.names()? {
                if rustix::fs::unlinkat(&folder, &inner, AtFlags::empty()) == Err(Errno::ISDIR) {
                    let lifted = CString::new(format!(".lifted-{}", random()?))?;
                    folder.unlock(&inner);
                    rustix::fs::renameat(&folder, &inner, self, &lifted)?;
                    names.push(lifted);
                }
            }
            rustix::fs::unlinkat(self, &name, AtFlags::REMOVEDIR)?;
        }
        Ok(())
    }

    /// Only for a name that is known to be a folder, not a link.
    fn unlock(&self, name: &CStr) {
        let _ = rustix::fs::chmodat(self, name, Mode::RWXU, AtFlags::empty());
    }

    fn enter(&self, name: impl rustix::path::Arg) -> io::Result<Self> {
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(Self(rustix::fs::openat(self, name, flags, Mode::empty())?))
    }

    /// The folder that holds the last part of `path`, unless it is this one, and that part.
    fn reach<'path>(&self, path: &'path str, make: bool) -> io::Result<(Option<Self>, &'path str)> {
        if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Err(io::Error::other(format!("{path:?} is not a path inside a folder")));
        }
        let mut parts = path.split('/');
        let name = parts.next_back().unwrap_or_default();
        let mut reached: Option<Self> = None;
        for part in parts {
            let parent = reached.as_ref().unwrap_or(self);
            if make && rustix::fs::mkdirat(parent, part, Mode::RWXU).is_ok() {
                rustix::fs::chmodat(parent, part, Mode::from(0o777), AtFlags::empty())?;
            }
            reached = Some(parent.enter(part)?);
        }
        Ok((reached, name))
    }

    fn names(&self) -> io::Result<Vec<CString>> {
        rustix::fs::seek(self, SeekFrom::Start(0))?;
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let (mut entries, mut names) = (RawDir::new(self, &mut buffer), Vec::new());
        while let Some(entry) = entries.next() {
            names.extend(Some(entry?.file_name()).filter(|name| *name != c"." && *name != c"..").map(CStr::to_owned));
        }
        Ok(names)
    }
}

pub(super) fn random() -> io::Result<u64> {
    let mut bytes = [0; 8];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty())?;
    Ok(u64::from_ne_bytes(bytes))
}
