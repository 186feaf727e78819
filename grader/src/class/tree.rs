//! The files of a class, with zips as folders. Links and special files are named, never opened.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use super::{Search, names};
use crate::archive::{self, DEEPEST, Limits, Links, Skipped};
use crate::cache::Cache;
use crate::units::Size;

/// A folder that holds this is the grader's own output.
pub const RESULTS_MARK: &str = ".grader";

const CLASS: Limits = Limits { total: Size::mib(16 << 10), each: Size::mib(512), entries: 1_000_000 };
const INNER: Limits = Limits { total: Size::mib(512), each: Size::mib(512), entries: 50_000 };
/// How many zips one zip may hold in all, and how deeply.
const MOST_ZIPS: usize = 2000;
const DEEPEST_ZIP: usize = 5;

pub struct Node {
    pub name: String,
    /// The path from the top of the class.
    pub shown: String,
    kind: Kind,
}

enum Kind {
    Leaf(Found),
    Folder(Children),
    Zip(PathBuf, OnceLock<Result<(Children, u64), String>>),
}

pub type Children = BTreeMap<String, Node>;

#[derive(Clone, Debug)]
pub enum Found {
    File(PathBuf),
    /// A file that cannot be read, and why.
    Lost(String),
    /// An archive or a folder that cannot be opened, and why.
    Sealed(String),
    /// Something that is not a file, and what.
    Refused(String),
    Clutter,
}

pub fn read(path: &Path, search: &Search) -> Result<Node> {
    let real = path.canonicalize().with_context(|| format!("cannot read the class in {}", path.display()))?;
    let name = text(real.file_name().unwrap_or_default());
    let kind = if real.is_dir() {
        let excluded = search.excluded.iter().map(PathBuf::as_path).chain(search.roster);
        let excluded: Vec<_> = excluded.filter_map(|path| path.canonicalize().ok()).collect();
        fs::read_dir(&real).with_context(|| format!("cannot read the class in {}", path.display()))?;
        Kind::Folder(walk(&real, "", &excluded)?)
    } else if names::extension(&name) == "zip" || names::extension(&name).is_empty() {
        let children = unzip(&real, "", CLASS, search.cache);
        Kind::Zip(real, OnceLock::from(Ok(children.with_context(|| format!("cannot unpack {}", path.display()))?)))
    } else if names::is_archive(&name) {
        bail!("{} is not a zip; unpack it, and grade the folder", path.display())
    } else {
        bail!("{} is not a folder or a zip; to judge one program, use `grader run`", path.display())
    };
    Ok(Node { name, shown: String::new(), kind })
}

impl Node {
    /// What a folder or a zip holds. A zip is unpacked when it is first asked.
    pub fn children(&self, cache: &Cache) -> Option<&Children> {
        match &self.kind {
            Kind::Leaf(_) => None,
            Kind::Folder(children) => Some(children),
            Kind::Zip(path, contents) => {
                let open = || unzip(path, &self.shown, INNER, cache).map_err(|error| format!("{error:#}"));
                contents.get_or_init(open).as_ref().ok().map(|(children, _)| children)
            }
        }
    }

    /// A folder or an archive, even one that cannot be opened.
    pub fn holds_files(&self) -> bool {
        match &self.kind {
            Kind::Leaf(Found::Lost(_)) => names::is_archive(&self.name),
            Kind::Leaf(found) => matches!(found, Found::Sealed(_)),
            _ => true,
        }
    }

    pub fn is_zip(&self) -> bool {
        matches!(self.kind, Kind::Zip(..))
    }

    pub fn found(&self) -> Option<&Found> {
        if let Kind::Leaf(found) = &self.kind { Some(found) } else { None }
    }

    /// A folder's name, or an archive's without its extension.
    pub fn title(&self) -> &str {
        if matches!(self.kind, Kind::Folder(_)) { &self.name } else { names::unarchived(&self.name) }
    }

    /// Everything at or under this node but folders, with its path from the top of the class.
    pub fn leaves(&self, cache: &Cache) -> Vec<(String, Found)> {
        let mut leaves = Vec::new();
        self.gather(cache, 0, &mut (0, 0), &mut leaves);
        leaves
    }

    /// `spent` counts the zips and bytes that came out of the outermost zip around this node.
    fn gather(&self, cache: &Cache, zips: usize, spent: &mut (usize, u64), leaves: &mut Vec<(String, Found)>) {
        let mut leaf = |found| leaves.push((self.shown.clone(), found));
        let (children, zips) = match &self.kind {
            Kind::Leaf(Found::Lost(why)) if self.holds_files() => return leaf(Found::Sealed(why.clone())),
            Kind::Leaf(found) => return leaf(found.clone()),
            Kind::Folder(children) => (children, zips),
            Kind::Zip(_, contents) => {
                if zips == 0 {
                    *spent = (0, 0);
                }
                if zips >= DEEPEST_ZIP || spent.0 >= MOST_ZIPS || spent.1 > INNER.total.0 {
                    let limits = format!("{DEEPEST_ZIP} deep, {MOST_ZIPS} in all and {}", INNER.total);
                    return leaf(Found::Sealed(format!("zips within zips are limited to {limits}")));
                }
                self.children(cache);
                match contents.wait() {
                    Err(why) => return leaf(Found::Sealed(why.clone())),
                    Ok((children, size)) => {
                        *spent = (spent.0 + 1, spent.1 + size);
                        (children, zips + 1)
                    }
                }
            }
        };
        children.values().for_each(|child| child.gather(cache, zips, spent, leaves));
    }
}

fn walk(root: &Path, shown: &str, excluded: &[PathBuf]) -> Result<Children> {
    let mut children = Children::new();
    let mut entries = WalkDir::new(root).min_depth(1).into_iter();
    let mut seen = 0;
    while let Some(entry) = entries.next() {
        seen += 1;
        ensure!(seen <= CLASS.entries, "{} holds over {} files, the limit", root.display(), CLASS.entries);
        let (path, kind) = match entry {
            Err(error) => {
                let why = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                (error.path().unwrap_or(root).to_owned(), Kind::Leaf(Found::Sealed(why)))
            }
            Ok(entry) => {
                let (path, name, is) = (entry.path().to_owned(), text(entry.file_name()), entry.file_type());
                let kind = match () {
                    () if names::is_clutter(&name) || excluded.contains(&path) => Kind::Leaf(Found::Clutter),
                    () if is.is_dir() && is_ours(&path) => Kind::Leaf(Found::Clutter),
                    () if is.is_dir() && entry.depth() >= DEEPEST => {
                        Kind::Leaf(Found::Sealed(format!("it lies {DEEPEST} folders deep, the limit")))
                    }
                    () if is.is_dir() => Kind::Folder(Children::new()),
                    () if is.is_symlink() => Kind::Leaf(Found::Refused("it is a link".into())),
                    () if !is.is_file() => Kind::Leaf(Found::Refused("it is not a regular file".into())),
                    () if names::extension(&name) == "zip" => Kind::Zip(path.clone(), OnceLock::new()),
                    () if names::is_archive(&name) => {
                        Kind::Leaf(Found::Sealed("only zip archives are opened; unpack it where it is".into()))
                    }
                    () => Kind::Leaf(Found::File(path.clone())),
                };
                if is.is_dir() && !matches!(kind, Kind::Folder(_)) {
                    entries.skip_current_dir();
                }
                (path, kind)
            }
        };
        let parts: Vec<_> = path.strip_prefix(root).unwrap_or(&path).iter().map(text).collect();
        insert(&mut children, shown, &parts, kind);
    }
    Ok(children)
}

/// An output folder or a cache.
fn is_ours(folder: &Path) -> bool {
    folder.join(RESULTS_MARK).is_dir() || folder.join("grader-entries").is_dir()
}

fn insert(children: &mut Children, shown: &str, parts: &[String], kind: Kind) {
    let Some((key, rest)) = parts.split_first() else { return };
    // The key keeps apart two names that differ only in how their accents are written.
    let node = children.entry(key.clone()).or_insert_with(|| {
        let name: String = key.nfc().collect();
        let shown = if shown.is_empty() { name.clone() } else { format!("{shown}/{name}") };
        Node { name, shown, kind: Kind::Folder(Children::new()) }
    });
    match &mut node.kind {
        Kind::Folder(inner) if !rest.is_empty() => insert(inner, &node.shown, rest, kind),
        Kind::Folder(inner) if inner.is_empty() => node.kind = kind,
        // The place is taken, as by the later of two zip entries with one name.
        _ => {
            let (name, shown) = (node.name.clone(), [std::slice::from_ref(&node.shown), rest].concat().join("/"));
            if let Kind::Leaf(Found::Refused(why) | Found::Lost(why)) = kind {
                let key = format!("{key}/{}", children.len());
                children.insert(key, Node { name, shown, kind: Kind::Leaf(Found::Refused(why)) });
            }
        }
    }
}

/// What a zip holds, and its size when unpacked.
fn unzip(zip: &Path, shown: &str, limits: Limits, cache: &Cache) -> Result<(Children, u64)> {
    let wanted = |name: &str| !name.rsplit('/').skip(1).any(names::is_clutter);
    let folder = cache.folder("class", &(cache.read(zip)?.digest(), limits.total), |folder| {
        let skipped = archive::salvage(zip, &folder.join("files"), Links::Skip, limits, wanted)?;
        let sizes = WalkDir::new(folder).into_iter().flatten().flat_map(|entry| entry.metadata());
        let size: u64 = sizes.map(|metadata| metadata.len()).sum();
        Ok(fs::write(folder.join("report"), serde_json::to_vec(&(skipped, size))?)?)
    })?;
    let mut children = walk(&folder.join("files"), shown, &[])?;
    let (skipped, size): (Vec<Skipped>, u64) = serde_json::from_slice(&fs::read(folder.join("report"))?)?;
    for Skipped { name, reason, lost } in skipped {
        // A path that leads out belongs to no folder in here.
        let pieces = if name.split('/').any(|part| part == "..") { 1 } else { DEEPEST };
        let parts: Vec<_> = name.splitn(pieces, '/').map(str::to_owned).collect();
        insert(
            &mut children,
            shown,
            &parts,
            Kind::Leaf(if lost { Found::Lost(reason) } else { Found::Refused(reason) }),
        );
    }
    Ok((children, size))
}

/// Bytes that are not UTF-8 are spelled out, so that two students never get one name.
fn text(name: &OsStr) -> String {
    let chunks = name.as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}
