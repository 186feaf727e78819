//! The files of a class, with zips as folders. Links and special files are named, never opened.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use unicode_normalization::UnicodeNormalization;
use walkdir::{DirEntry, WalkDir};

use super::{ClassSearch, names};
use crate::archive::{self, Links, MAX_DEPTH, Skipped, Unpacked, ZipLimits};
use crate::language::Languages;
use crate::units::Size;

/// A folder that holds this is the grader's own output.
pub const RESULTS_MARK: &str = ".grader";

const CLASS_LIMITS: ZipLimits = ZipLimits { total: Size::mib(16 << 10), each: Size::mib(512), entries: 1_000_000 };
const INNER_ZIP_LIMITS: ZipLimits = ZipLimits { total: Size::mib(512), each: Size::mib(512), entries: 50_000 };
/// How many zips one zip may hold in all.
const MAX_ZIPS: usize = 2000;
const MAX_ZIP_DEPTH: usize = 5;

const ENCODING_HINT: &str = "name their code page with --encoding, such as windows-1252, cp866, gbk or big5";

pub struct Node {
    pub name: String,
    /// The path from the top of the class.
    pub shown: String,
    kind: NodeKind,
    /// Why the name may not be the one that its owner sees.
    note: Option<String>,
    source_stem: OnceLock<Option<String>>,
}

enum NodeKind {
    Leaf(Leaf),
    Folder(Children),
    Zip(PathBuf, OnceLock<Result<Unzipped, String>>),
}

/// By their names as they are written on disk.
pub type Children = BTreeMap<String, Node>;

struct Unzipped {
    children: Children,
    size: u64,
    has_undecoded_names: bool,
}

/// Anything but a folder or a zip that can be looked into.
#[derive(Clone, Debug)]
pub enum Leaf {
    File(PathBuf),
    UnreadableFile(String),
    /// An archive or a folder that cannot be opened, and why.
    UnreadableArchive(String),
    /// Something that is never judged, such as a link, and why.
    Refused(String),
    /// A file that is nobody's work.
    Clutter,
    /// A folder that its name marks as a tool's.
    ClutterFolder,
}

impl Leaf {
    /// Why it cannot be read.
    pub fn fault(&self) -> Option<&str> {
        match self {
            Self::UnreadableFile(why) | Self::UnreadableArchive(why) | Self::Refused(why) => Some(why),
            Self::File(_) | Self::Clutter | Self::ClutterFolder => None,
        }
    }
}

pub fn read(path: &Path, search: &ClassSearch) -> Result<Node> {
    let unreadable = || format!("cannot read the class in {}", path.display());
    let real = path.canonicalize().with_context(unreadable)?;
    let name = decode(real.file_name().unwrap_or_default(), search);
    let kind = if real.is_dir() {
        let excluded = search.excluded.iter().map(PathBuf::as_path).chain(search.roster);
        let excluded: Vec<_> = excluded.filter_map(|path| path.canonicalize().ok()).collect();
        fs::read_dir(&real).with_context(unreadable)?;
        let mut children = walk(&real, &excluded, search)?;
        assign_names(&mut children, "");
        NodeKind::Folder(children)
    } else if names::extension(&name) == "zip" || names::extension(&name).is_empty() {
        let unzipped = unzip(&real, "", CLASS_LIMITS, search);
        NodeKind::Zip(real, OnceLock::from(Ok(unzipped.with_context(|| format!("cannot unpack {}", path.display()))?)))
    } else if names::is_archive(&name) {
        bail!("{} is not a zip; unpack it, and grade the folder", path.display())
    } else {
        bail!("{} is not a folder or a zip; to judge one program, use `grader run`", path.display())
    };
    Ok(Node::new(name.nfc().collect(), kind))
}

impl Node {
    fn new(name: String, kind: NodeKind) -> Self {
        Self { name, shown: String::new(), kind, note: None, source_stem: OnceLock::new() }
    }

    /// What a folder or a zip holds. A zip is unpacked when it is first asked.
    pub fn children(&self, search: &ClassSearch) -> Option<&Children> {
        match &self.kind {
            NodeKind::Leaf(_) => None,
            NodeKind::Folder(children) => Some(children),
            NodeKind::Zip(path, contents) => {
                let open = || unzip(path, &self.shown, INNER_ZIP_LIMITS, search).map_err(|error| format!("{error:#}"));
                contents.get_or_init(open).as_ref().ok().map(|unzipped| &unzipped.children)
            }
        }
    }

    /// Whether it is a folder or an archive, even one that cannot be opened.
    pub fn holds_files(&self) -> bool {
        match &self.kind {
            NodeKind::Leaf(Leaf::UnreadableFile(_)) => names::is_archive(&self.name),
            NodeKind::Leaf(found) => matches!(found, Leaf::UnreadableArchive(_)),
            _ => true,
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.kind, NodeKind::Folder(_))
    }

    pub fn is_zip(&self) -> bool {
        matches!(self.kind, NodeKind::Zip(..))
    }

    pub fn is_clutter(&self) -> bool {
        matches!(self.kind, NodeKind::Leaf(Leaf::Clutter | Leaf::ClutterFolder))
    }

    pub fn found(&self) -> Option<&Leaf> {
        if let NodeKind::Leaf(found) = &self.kind { Some(found) } else { None }
    }

    /// The stem of a source's repaired name; nothing for any other file or folder.
    pub fn source_stem(&self, languages: &Languages) -> Option<&str> {
        let stem = || {
            let name = names::repair(&self.name, languages);
            languages.of_file(&name).map(|_| names::stem(&name).to_owned())
        };
        match self.kind {
            NodeKind::Leaf(Leaf::File(_) | Leaf::UnreadableFile(_)) => self.source_stem.get_or_init(stem).as_deref(),
            _ => None,
        }
    }

    /// A folder's name, or an archive's without its extension.
    pub fn title(&self) -> &str {
        if self.is_folder() { &self.name } else { names::unarchived(&self.name) }
    }

    /// Adds the doubts about names, at this node and in all under it that has been opened.
    pub fn add_notes(&self, notes: &mut Vec<String>) {
        notes.extend(self.note.clone());
        let children = match &self.kind {
            NodeKind::Leaf(_) => return,
            NodeKind::Folder(children) => children,
            NodeKind::Zip(_, contents) => {
                let Some(Ok(unzipped)) = contents.get() else { return };
                if unzipped.has_undecoded_names {
                    let zip = if self.shown.is_empty() { &self.name } else { &self.shown };
                    notes.push(format!("the names in {zip} are not UTF-8, and may be garbled; {ENCODING_HINT}"));
                }
                &unzipped.children
            }
        };
        children.values().for_each(|child| child.add_notes(notes));
    }

    /// Everything at or under this node but folders, with its path from the top of the class.
    pub fn leaves(&self, search: &ClassSearch) -> Vec<(String, Leaf)> {
        let mut leaves = Vec::new();
        self.add_leaves(search, 0, &mut ZipUsage::default(), &mut leaves);
        leaves
    }

    /// `zips` is how many zips lie around this node.
    fn add_leaves(&self, search: &ClassSearch, zips: usize, usage: &mut ZipUsage, leaves: &mut Vec<(String, Leaf)>) {
        let mut leaf = |found| leaves.push((self.shown.clone(), found));
        let (children, zips) = match &self.kind {
            NodeKind::Leaf(Leaf::UnreadableFile(why)) if self.holds_files() => {
                return leaf(Leaf::UnreadableArchive(why.clone()));
            }
            NodeKind::Leaf(found) => return leaf(found.clone()),
            NodeKind::Folder(children) => (children, zips),
            NodeKind::Zip(_, contents) => {
                if zips == 0 {
                    *usage = ZipUsage::default();
                }
                if zips >= MAX_ZIP_DEPTH || usage.zips >= MAX_ZIPS || usage.bytes > INNER_ZIP_LIMITS.total.0 {
                    let limits = format!("{MAX_ZIP_DEPTH} deep, {MAX_ZIPS} in all and {}", INNER_ZIP_LIMITS.total);
                    return leaf(Leaf::UnreadableArchive(format!("zips within zips are limited to {limits}")));
                }
                self.children(search);
                match contents.wait() {
                    Err(why) => return leaf(Leaf::UnreadableArchive(why.clone())),
                    Ok(unzipped) => {
                        usage.zips += 1;
                        usage.bytes += unzipped.size;
                        (&unzipped.children, zips + 1)
                    }
                }
            }
        };
        children.values().for_each(|child| child.add_leaves(search, zips, usage, leaves));
    }
}

/// What has come out of the outermost zip around a node.
#[derive(Default)]
struct ZipUsage {
    zips: usize,
    bytes: u64,
}

fn walk(root: &Path, excluded: &[PathBuf], search: &ClassSearch) -> Result<Children> {
    let mut children = Children::new();
    let mut entries = WalkDir::new(root).min_depth(1).into_iter();
    let (mut seen, limit) = (0, CLASS_LIMITS.entries);
    while let Some(entry) = entries.next() {
        seen += 1;
        ensure!(seen <= limit, "{} holds over {limit} files, the limit", root.display());
        let (path, kind) = match entry {
            Err(error) => {
                let why = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                (error.path().unwrap_or(root).to_owned(), NodeKind::Leaf(Leaf::UnreadableArchive(why)))
            }
            Ok(entry) => {
                let kind = if excluded.iter().any(|excluded| excluded == entry.path()) {
                    NodeKind::Leaf(Leaf::Clutter)
                } else if entry.file_type().is_dir() {
                    folder_kind(&entry)
                } else {
                    file_kind(&entry, search)
                };
                if entry.file_type().is_dir() && !matches!(kind, NodeKind::Folder(_)) {
                    entries.skip_current_dir();
                }
                (entry.into_path(), kind)
            }
        };
        let parts: Vec<_> = path.strip_prefix(root).unwrap_or(&path).iter().map(|name| decode(name, search)).collect();
        insert(&mut children, &parts, kind);
    }
    Ok(children)
}

fn folder_kind(entry: &DirEntry) -> NodeKind {
    // A Python environment, the grader's results and its cache are known by what is in them.
    let marks = ["pyvenv.cfg", RESULTS_MARK, "grader-entries"];
    NodeKind::Leaf(if names::is_clutter(&entry.file_name().to_string_lossy()) {
        Leaf::ClutterFolder
    } else if marks.iter().any(|mark| entry.path().join(mark).exists()) {
        Leaf::Clutter
    } else if entry.depth() > MAX_DEPTH {
        Leaf::UnreadableArchive(format!("it lies over {MAX_DEPTH} folders deep, the limit"))
    } else {
        return NodeKind::Folder(Children::new());
    })
}

fn file_kind(entry: &DirEntry, search: &ClassSearch) -> NodeKind {
    let name = entry.file_name().to_string_lossy();
    // macOS puts `._sum.py` beside a source, and Emacs `.#sum.py`.
    let is_hidden = name.starts_with('.') && !name[1..].starts_with(['_', '#']);
    NodeKind::Leaf(if is_hidden && search.languages.of_file(&name).is_some() {
        Leaf::Refused("it is a hidden file; if it is a solution, rename it".into())
    } else if names::is_clutter(&name) {
        Leaf::Clutter
    } else if entry.file_type().is_symlink() {
        Leaf::Refused("it is a link".into())
    } else if !entry.file_type().is_file() {
        Leaf::Refused("it is not a regular file".into())
    } else if names::extension(&name) == "zip" {
        return NodeKind::Zip(entry.path().into(), OnceLock::new());
    } else if names::is_archive(&name) {
        Leaf::UnreadableArchive("only zip archives are opened; unpack it where it is".into())
    } else {
        Leaf::File(entry.path().into())
    })
}

fn insert(children: &mut Children, parts: &[String], kind: NodeKind) {
    let Some((name, rest)) = parts.split_first() else { return };
    let node =
        children.entry(name.clone()).or_insert_with(|| Node::new(name.clone(), NodeKind::Folder(Children::new())));
    match &mut node.kind {
        NodeKind::Folder(inner) if !rest.is_empty() => insert(inner, rest, kind),
        NodeKind::Folder(inner) if inner.is_empty() => node.kind = kind,
        // The place is taken, as by the later of two zip entries with one name.
        _ => {
            if let NodeKind::Leaf(Leaf::Refused(why) | Leaf::UnreadableFile(why)) = kind {
                let node = Node::new(parts.join("/"), NodeKind::Leaf(Leaf::Refused(why)));
                children.insert(format!("{name}/{}", children.len()), node);
            }
        }
    }
}

/// Composes the accents of every name, as macOS does not, and gives each node its path from the top.
fn assign_names(children: &mut Children, folder: &str) {
    let is_composed = |name: &&String| !name.is_ascii() && name.nfc().eq(name.chars());
    let mut taken: BTreeSet<_> = children.keys().filter(is_composed).cloned().collect();
    for node in children.values_mut() {
        let composed: String = if node.name.is_ascii() { node.name.clone() } else { node.name.nfc().collect() };
        let has_twin = composed != node.name && !taken.insert(composed.clone());
        node.name = if has_twin { node.name.escape_default().to_string() } else { composed.clone() };
        node.shown = if folder.is_empty() { node.name.clone() } else { format!("{folder}/{}", node.name) };
        if has_twin {
            node.note = Some(format!(
                "{} and {composed} look alike, but are written in different Unicode forms and count as two; \
                 if they are one, remove or rename either",
                node.shown
            ));
        } else if node.name.contains("\\x") {
            node.note = Some(format!("names like {} are not UTF-8; {ENCODING_HINT}", node.shown));
        }
        if let NodeKind::Folder(inner) = &mut node.kind {
            assign_names(inner, &node.shown);
        }
    }
}

fn unzip(zip: &Path, shown: &str, limits: ZipLimits, search: &ClassSearch) -> Result<Unzipped> {
    let key = (search.cache.read(zip)?.digest(), limits.total, search.encoding.map(|encoding| encoding.name()));
    let folder = search.cache.folder("class", &key, |folder| {
        let clutter = RefCell::new(BTreeSet::new());
        let wanted = |name: &str| {
            let mut folders = name.match_indices('/').map(|(slash, _)| &name[..slash]);
            let cluttered = folders.find(|folder| names::is_clutter(names::split(folder).1));
            clutter.borrow_mut().extend(cluttered.map(str::to_owned));
            cluttered.is_none()
        };
        let unpacked =
            archive::unpack_readable(zip, &folder.join("files"), Links::Skip, limits, search.encoding, wanted)?;
        let sizes = WalkDir::new(folder).into_iter().flatten().flat_map(|entry| entry.metadata());
        let size: u64 = sizes.map(|metadata| metadata.len()).sum();
        Ok(fs::write(folder.join("report"), serde_json::to_vec(&(unpacked, clutter, size))?)?)
    })?;
    let mut children = walk(&folder.join("files"), &[], search)?;
    let (Unpacked { skipped, has_undecoded_names }, clutter, size): (_, Vec<String>, _) =
        serde_json::from_slice(&fs::read(folder.join("report"))?)?;
    let parts = |name: &str, count| name.splitn(count, '/').map(str::to_owned).collect::<Vec<_>>();
    for name in clutter {
        insert(&mut children, &parts(&name, MAX_DEPTH), NodeKind::Leaf(Leaf::ClutterFolder));
    }
    for Skipped { name, reason, lost } in skipped {
        // A path that leads out belongs to no folder in here.
        let count = if name.split('/').any(|part| part == "..") { 1 } else { MAX_DEPTH };
        let found = if lost { Leaf::UnreadableFile(reason) } else { Leaf::Refused(reason) };
        insert(&mut children, &parts(&name, count), NodeKind::Leaf(found));
    }
    assign_names(&mut children, shown);
    Ok(Unzipped { children, size, has_undecoded_names })
}

/// Bytes that are neither UTF-8 nor in the user's encoding are spelled out, so that two students never get one name.
fn decode(name: &OsStr, search: &ClassSearch) -> String {
    let bytes = name.as_encoded_bytes();
    let decoded = || search.encoding?.decode_without_bom_handling_and_without_replacement(bytes);
    match name.to_str().map(Into::into).or_else(decoded) {
        Some(name) => name.into_owned(),
        None => {
            bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
        }
    }
}
