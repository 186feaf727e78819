//! Unpacks zip files that anybody may have made.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs::Encoding;
use relative_path::RelativePath;
use zip::read::{Config, ZipFile};
use zip::result::ZipError;
use zip::unstable::read::ZipIterable;
use zip::{ExtraField, ZipArchive};

use crate::content::paths;
use crate::files;
use crate::units::Size;

/// How many folders may lie around a file.
pub const MAX_DEPTH: usize = 64;
/// Bit 11 of an entry's flags says that its name is UTF-8.
const UTF8_FLAG: u16 = 1 << 11;
const REPLACED: &str = "a later entry of the zip has the same name";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    Skip,
    /// Makes the links that point within the archive.
    KeepInside,
}

/// How much may come out of one archive.
#[derive(Clone, Copy, Debug)]
pub struct ZipLimits {
    pub total: Size,
    pub each: Size,
    pub entries: usize,
}

impl ZipLimits {
    pub const PACKAGE: Self = Self { total: Size::mib(64 << 10), each: Size::mib(64 << 10), entries: 1_000_000 };
}

/// What there is to say of a zip that has been unpacked.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Unpacked {
    pub skipped: Vec<Skipped>,
    /// Some names are not UTF-8 and no encoding was given, so they were read as code page 437, as the format says.
    pub has_undecoded_names: bool,
}

/// An entry that was not unpacked.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
    /// A file that belongs in the folder, but could not be had.
    pub lost: bool,
}

/// Unpacks all of `zip` into a new or empty folder. Returns the entries left out, each as `name: reason`.
///
/// A file that is damaged or encrypted is an error.
pub fn unpack(zip: &Path, into: &Path, links: Links) -> Result<Vec<String>> {
    let attempt = || {
        let skipped = unpack_readable(zip, into, links, ZipLimits::PACKAGE, None, |_| true)?.skipped;
        let line = |Skipped { name, reason, .. }: &Skipped| format!("{}: {reason}", name.escape_debug());
        match skipped.iter().find(|entry| entry.lost) {
            Some(entry) => Err(anyhow!(line(entry))),
            None => Ok(skipped.iter().map(line).collect()),
        }
    };
    attempt().with_context(|| format!("cannot unpack {}", zip.display()))
}

/// Unpacks as many of the `wanted` entries as can be had, into a new or empty folder.
///
/// `encoding` is that of the names, in a zip where they are not UTF-8.
pub fn unpack_readable(
    zip: &Path,
    into: &Path,
    links: Links,
    limits: ZipLimits,
    encoding: Option<&'static Encoding>,
    wanted: impl Fn(&str) -> bool,
) -> Result<Unpacked> {
    let mut archive = ZipArchive::new(BufReader::new(files::open(zip)?.0))
        .map_err(|error| anyhow!("it is not a whole zip file ({error}); download or make it again"))?;
    let mut skipped = if archive.has_duplicate_names() { shadowed(zip)? } else { Vec::new() };
    // A short name in a code page may be valid UTF-8 by chance, so the zip is judged as a whole.
    let is_legacy = |index| archive.by_index_data(index).is_ok_and(|entry| str::from_utf8(entry.name_raw()).is_err());
    let has_legacy_names = (0..archive.len()).any(is_legacy);
    let entries = plan(&archive, limits, encoding.filter(|_| has_legacy_names), wanted, &mut skipped)?;
    fs::create_dir_all(into).with_context(|| format!("cannot make {}", into.display()))?;
    ensure!(fs::read_dir(into)?.next().is_none(), "{} is not empty", into.display());

    let (mut buffer, mut pending_links) = (vec![0; 64 << 10], Vec::new());
    for (name, (index, kind)) in entries {
        let path = into.join(&name);
        let mut attempt = || {
            fs::create_dir_all(if kind == EntryKind::Folder { &path } else { path.parent().unwrap_or(into) })?;
            match kind {
                EntryKind::Folder => Ok(()),
                EntryKind::File => write(archive.by_index(index)?, &path, &mut buffer),
                EntryKind::Link if links == Links::Skip => Err(EntryError::Refused("it is a link")),
                EntryKind::Link => {
                    let mut target = String::new();
                    archive.by_index(index)?.take(4096).read_to_string(&mut target).map_err(damaged)?;
                    let target =
                        target_inside(&name, &target).ok_or(EntryError::Refused("it is a link out of the zip"))?;
                    pending_links.push((name.clone(), target));
                    Ok(())
                }
            }
        };
        if let Err(error) = attempt() {
            skipped.push(error.skip(name)?);
        }
    }
    // Links come last, in folders that exist already, so nothing is ever written through one.
    for (name, target) in pending_links {
        if let Err(error) = symlink(target, into.join(&name)) {
            skipped.push(EntryError::from(error).skip(name)?);
        }
    }
    Ok(Unpacked { skipped, has_undecoded_names: has_legacy_names && encoding.is_none() })
}

#[derive(Clone, Copy, PartialEq)]
enum EntryKind {
    Folder,
    File,
    Link,
}

/// The entries to unpack, by path. The limits are checked before anything is written.
fn plan(
    archive: &ZipArchive<BufReader<File>>,
    limits: ZipLimits,
    encoding: Option<&'static Encoding>,
    wanted: impl Fn(&str) -> bool,
    skipped: &mut Vec<Skipped>,
) -> Result<BTreeMap<String, (usize, EntryKind)>> {
    let (mut entries, mut total) = (BTreeMap::new(), 0);
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index)?;
        let (raw, name) = (entry.name_raw(), entry.name()?);
        let written = match encoding.filter(|_| entry.flags().as_u16() & UTF8_FLAG == 0) {
            Some(encoding) => (encoding.decode_without_bom_handling_and_without_replacement(raw))
                .with_context(|| {
                    format!("the name {} is not {}; check --encoding", raw.escape_ascii(), encoding.name())
                })?
                .replace('\\', "/"),
            None if str::from_utf8(raw).is_ok() => name.replace('\\', "/"),
            None => with_slashes(&name),
        };
        let mut skip =
            |name: &str, reason: &str, lost| skipped.push(Skipped { name: name.into(), reason: reason.into(), lost });
        let parts: Vec<_> = written.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let name = parts.join("/");
        let kind = match (written.ends_with('/'), entry.is_symlink()) {
            (true, _) => EntryKind::Folder,
            (false, true) => EntryKind::Link,
            (false, false) => EntryKind::File,
        };
        if parts.contains(&"..") || name.contains('\0') {
            skip(&written, "its path leads out of the zip", false);
        } else if name.is_empty() || !wanted(&name) {
            continue;
        } else if parts.len() - usize::from(kind != EntryKind::Folder) > MAX_DEPTH {
            skip(&name, &format!("it lies over {MAX_DEPTH} folders deep"), true);
        } else if entry.size() > limits.each.0 {
            skip(&name, &format!("it is over {}", limits.each), true);
        } else {
            total += entry.size();
            ensure!(total <= limits.total.0, "it holds over {}, the limit", limits.total);
            ensure!(entries.len() < limits.entries, "it holds over {} files and folders, the limit", limits.entries);
            if entries.insert(name.clone(), (index, kind)).is_some_and(|(_, earlier)| earlier != EntryKind::Folder) {
                skip(&name, REPLACED, false);
            }
        }
    }
    Ok(entries)
}

/// In Big5, GBK and Shift JIS the second byte of a letter may be a backslash, which must not start a folder:
/// everybody whose name starts with that letter would be one student.
fn with_slashes(name: &str) -> String {
    let before = ['/'].into_iter().chain(name.chars());
    name.chars()
        .zip(before)
        .map(|(letter, before)| if letter == '\\' && before.is_ascii() { '/' } else { letter })
        .collect()
}

/// The entries that `ZipArchive` hides behind later ones of the same name.
fn shadowed(zip: &Path) -> Result<Vec<Skipped>> {
    let mut listing = ZipIterable::try_new(BufReader::new(files::open(zip)?.0), Config::default())?;
    let (mut seen, mut skipped) = (HashSet::new(), Vec::new());
    for entry in listing.files()? {
        let entry = entry?;
        let name = entry.name()?.into_owned();
        if !entry.is_dir() && !seen.insert(name.clone()) {
            skipped.push(Skipped { name, reason: REPLACED.into(), lost: false });
        }
    }
    Ok(skipped)
}

fn write(mut entry: ZipFile<'_, BufReader<File>>, path: &Path, buffer: &mut [u8]) -> Result<(), EntryError> {
    let mode = if entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0) { 0o777 } else { 0o666 };
    let mut file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    let mut copy = || -> Result<(), EntryError> {
        // The limits were checked against the declared size, so the entry is held to it.
        let mut left = entry.size();
        while let length @ 1.. = entry.read(buffer).map_err(damaged)? {
            left = left.checked_sub(length as u64).ok_or_else(|| damaged("it is longer than the zip says"))?;
            file.write_all(&buffer[..length])?;
        }
        Ok(())
    };
    copy().inspect_err(|_| drop(fs::remove_file(path)))?;
    if let Some(time) = modified(&entry) {
        // Not every file system keeps times.
        let _ = file.set_modified(time);
    }
    Ok(())
}

/// A zip's own times have no zone; they are read as UTC, which keeps their order.
fn modified(entry: &ZipFile<'_, BufReader<File>>) -> Option<SystemTime> {
    let exact = entry.extra_data_fields().find_map(|field| match field {
        ExtraField::ExtendedTimestamp(stamp) => stamp.mod_time(),
        _ => None,
    });
    if let Some(seconds) = exact {
        return Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into()));
    }
    let time: jiff::civil::DateTime = entry.last_modified()?.to_string().parse().ok()?;
    let seconds = jiff::tz::Offset::UTC.to_timestamp(time).ok()?.as_second();
    Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.try_into().ok()?))
}

/// A link's target with `..` only at its start and never above the top, so that no chain of links leads out.
fn target_inside(link: &str, target: &str) -> Option<String> {
    let normal = RelativePath::new(target).normalize().into_string();
    let is_inside =
        !target.starts_with('/') && !target.contains('\0') && paths::join(paths::split(link).0, &normal).is_some();
    is_inside.then(|| if normal.is_empty() { ".".into() } else { normal })
}

/// Why one entry was not unpacked.
enum EntryError {
    Refused(&'static str),
    Lost(String),
    /// No later entry would fare better.
    Disk(io::Error),
}

impl EntryError {
    fn skip(self, name: String) -> Result<Skipped> {
        match self {
            Self::Refused(reason) => Ok(Skipped { name, reason: reason.into(), lost: false }),
            Self::Lost(reason) => Ok(Skipped { name, reason, lost: true }),
            Self::Disk(error) => bail!("cannot write {name:?}: {error}"),
        }
    }
}

fn damaged(cause: impl std::fmt::Display) -> EntryError {
    EntryError::Lost(format!("it is damaged ({cause})"))
}

impl From<io::Error> for EntryError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::AlreadyExists | ErrorKind::NotADirectory => {
                Self::Lost("its path clashes with another entry's".into())
            }
            ErrorKind::InvalidFilename => Self::Lost("its name is too long".into()),
            _ => Self::Disk(error),
        }
    }
}

impl From<ZipError> for EntryError {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) | ZipError::InvalidPassword => {
                Self::Lost("it is encrypted; zip it again without a password".into())
            }
            ZipError::CompressionMethodNotSupported(method) => {
                Self::Lost(format!("it uses compression method {method}; unpack it, or zip it again with Deflate"))
            }
            error => damaged(error),
        }
    }
}
