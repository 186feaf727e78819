//! Reading and writing files without surprises.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

/// Opens a regular file. A pipe or a device is an error, not a wait.
pub fn open(path: &Path) -> Result<(File, Metadata)> {
    let attempt = || {
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() { Ok((file, metadata)) } else { Err(io::Error::other("it is not a regular file")) }
    };
    attempt().with_context(|| format!("cannot read {}", path.display()))
}

/// A text file in UTF-8, or in UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    open(path)?.0.read_to_end(&mut bytes).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Copies about `size` bytes in large steps, without a large buffer for a small file.
pub fn copy(from: impl Read, size: u64, mut into: &File) -> io::Result<()> {
    io::copy(&mut BufReader::with_capacity(size.clamp(8 << 10, 256 << 10) as usize, from), &mut into).map(drop)
}

/// Writes a file whole or not at all, and makes its folder.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes)?))
}

/// Like [`write`], for contents that are streamed.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    publish(path, true, fill)
}

/// Like [`write`], for a file of the user's: a link to it stays a link, it keeps its permissions, and a loss of power
/// leaves either the old bytes or the new.
pub fn rewrite(path: &Path, bytes: &[u8]) -> Result<()> {
    let real = path.canonicalize().unwrap_or(path.to_owned());
    write_with(&real, |file| {
        if let Ok(metadata) = real.metadata() {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(file.write_all(bytes).and_then(|()| file.sync_all())?)
    })
}

/// Like [`write`], but whatever is there already stays, and is an error.
pub fn create(path: &Path, mut contents: impl Read) -> Result<()> {
    publish(path, false, |file| Ok(io::copy(&mut contents, file).map(drop)?))
}

fn publish(path: &Path, replace: bool, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let attempt = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        fill(draft.as_file_mut())?;
        if replace { draft.persist(path) } else { draft.persist_noclobber(path) }.map_err(|failure| failure.error)?;
        anyhow::Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// An absolute path as the user knows it: from the current folder, unless that is the longer way.
pub fn familiar(path: &Path) -> PathBuf {
    let Ok(current) = std::env::current_dir() else { return path.to_owned() };
    let relative = current.ancestors().enumerate().find_map(|(steps, above)| {
        Some(std::iter::repeat_n("..".as_ref(), steps).chain(path.strip_prefix(above).ok()?).collect::<PathBuf>())
    });
    match relative {
        Some(relative) if relative.as_os_str().is_empty() => ".".into(),
        Some(relative) if path.starts_with(&current) || relative.as_os_str().len() < path.as_os_str().len() => relative,
        _ => path.to_owned(),
    }
}

/// The path itself; or, if its name ends in `*`, the paths that start so.
pub fn matching(pattern: &Path) -> Vec<PathBuf> {
    let (Some(start), Some(folder)) = (pattern.to_str().and_then(|text| text.strip_suffix('*')), pattern.parent())
    else {
        return vec![pattern.to_owned()];
    };
    let mut paths: Vec<_> = children(folder).filter(|path| path.to_string_lossy().starts_with(start)).collect();
    paths.sort();
    paths
}

/// What a folder holds, as far as it can be read.
pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// A file, or all files in a folder, without what editors and compilers leave beside them.
pub fn files_under(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_litter =
        |name: &str| name.starts_with(['.', '#']) || name.ends_with('~') || ["__pycache__", "target"].contains(&name);
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let entries =
        walk.filter_entry(move |entry| entry.depth() == 0 || !is_litter(&entry.file_name().to_string_lossy()));
    entries.flatten().filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path())
}

/// Differs whenever a file has been changed or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        Self { device: metadata.dev(), inode: metadata.ino(), size: metadata.len(), changed }
    }
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// A file written just now can be written again within one tick of the file system's clock.
    pub fn was_settled_at(&self, time: SystemTime) -> bool {
        time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.as_secs() as i64 - self.changed.0 > 2)
    }
}
