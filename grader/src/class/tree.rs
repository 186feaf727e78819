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

use super::{Search, names};
use crate::archive::{self, Limits, Links, MAX_DEPTH, Skipped, Unpacked};
use crate::units::Size;

/// A folder that holds this is the grader's own output.
pub const RESULTS_MARK: &str = ".grader";

const CLASS_LIMITS: Limits = Limits { total: Size::mib(16 << 10), each: Size::mib(512), entries: 1_000_000 };
const INNER_ZIP_LIMITS: Limits = Limits { total: Size::mib(512), each: Size::mib(512), entries: 50_000 };
/// How many zips one zip may hold in all.
const MAX_ZIPS: usize = 2000;
const MAX_ZIP_DEPTH: usize = 5;

const ENCODING_HINT: &str = "name their code page with --encoding, such as windows-1252, cp866, gbk or big5";

pub struct Node {
    pub name: String,
    /// The path from the top of the class.
    pub shown: String,
    kind: Kind,
    /// Why the name may not be the one that its owner sees.
    note: Option<String>,
}

enum Kind {
    Leaf(Found),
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
pub enum Found {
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

impl Found {
    /// Why it cannot be read.
    pub fn fault(&self) -> Option<&str> {
        match self {
            Self::UnreadableFile(why) | Self::UnreadableArchive(why) | Self::Refused(why) => Some(why),
            Self::File(_) | Self::Clutter | Self::ClutterFolder => None,
        }
    }
}

pub fn read(path: &Path, search: &Search) -> Result<Node> {
    let unreadable = || format!("cannot read the class in {}", path.display());
    let real = path.canonicalize().with_context(unreadable)?;
    let name = decode(real.file_name().unwrap_or_default(), search);
    let kind = if real.is_dir() {
        let excluded = search.excluded.iter().map(PathBuf::as_path).chain(search.roster);
        let excluded: Vec<_> = excluded.filter_map(|path| path.canonicalize().ok()).collect();
        fs::read_dir(&real).with_context(unreadable)?;
        let mut children = walk(&real, &excluded, search)?;
        assign_names(&mut children, "");
        Kind::Folder(children)
    } else if names::extension(&name) == "zip" || names::extension(&name).is_empty() {
        let unzipped = unzip(&real, "", CLASS_LIMITS, search);
        Kind::Zip(real, OnceLock::from(Ok(unzipped.with_context(|| format!("cannot unpack {}", path.display()))?)))
    } else if names::is_archive(&name) {
        bail!("{} is not a zip; unpack it, and grade the folder", path.display())
    } else {
        bail!("{} is not a folder or a zip; to judge one program, use `grader run`", path.display())
    };
    Ok(Node::new(name.nfc().collect(), kind))
}

impl Node {
    fn new(name: String, kind: Kind) -> Self {
        Self { name, shown: String::new(), kind, note: None }
    }

    /// What a folder or a zip holds. A zip is unpacked when it is first asked.
    pub fn children(&self, search: &Search) -> Option<&Children> {
        match &self.kind {
            Kind::Leaf(_) => None,
            Kind::Folder(children) => Some(children),
            Kind::Zip(path, contents) => {
                let open = || unzip(path, &self.shown, INNER_ZIP_LIMITS, search).map_err(|error| format!("{error:#}"));
                contents.get_or_init(open).as_ref().ok().map(|unzipped| &unzipped.children)
            }
        }
    }

    /// Whether it is a folder or an archive, even one that cannot be opened.
    pub fn holds_files(&self) -> bool {
        match &self.kind {
            Kind::Leaf(Found::UnreadableFile(_)) => names::is_archive(&self.name),
            Kind::Leaf(found) => matches!(found, Found::UnreadableArchive(_)),
            _ => true,
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.kind, Kind::Folder(_))
    }

    pub fn is_zip(&self) -> bool {
        matches!(self.kind, Kind::Zip(..))
    }

    pub fn is_clutter(&self) -> bool {
        matches!(self.kind, Kind::Leaf(Found::Clutter | Found::ClutterFolder))
    }

    pub fn found(&self) -> Option<&Found> {
        if let Kind::Leaf(found) = &self.kind { Some(found) } else { None }
    }

    /// A folder's name, or an archive's without its extension.
    pub fn title(&self) -> &str {
        if self.is_folder() { &self.name } else { names::unarchived(&self.name) }
    }

    /// Adds the doubts about names, at this node and in all under it that has been opened.
    pub fn add_notes(&self, notes: &mut Vec<String>) {
        notes.extend(self.note.clone());
        let children = match &self.kind {
            Kind::Leaf(_) => return,
            Kind::Folder(children) => children,
            Kind::Zip(_, contents) => {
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
    pub fn leaves(&self, search: &Search) -> Vec<(String, Found)> {
        let mut leaves = Vec::new();
        self.add_leaves(search, 0, &mut Spent::default(), &mut leaves);
        leaves
    }

    /// `zips` is how many zips lie around this node.
    fn add_leaves(&self, search: &Search, zips: usize, spent: &mut Spent, leaves: &mut Vec<(String, Found)>) {
        let mut leaf = |found| leaves.push((self.shown.clone(), found));
        let (children, zips) = match &self.kind {
            Kind::Leaf(Found::UnreadableFile(why)) if self.holds_files() => {
                return leaf(Found::UnreadableArchive(why.clone()));
            }
            Kind::Leaf(found) => return leaf(found.clone()),
            Kind::Folder(children) => (children, zips),
            Kind::Zip(_, contents) => {
                if zips == 0 {
                    *spent = Spent::default();
                }
                if zips >= MAX_ZIP_DEPTH || spent.zips >= MAX_ZIPS || spent.bytes > INNER_ZIP_LIMITS.total.0 {
                    let limits = format!("{MAX_ZIP_DEPTH} deep, {MAX_ZIPS} in all and {}", INNER_ZIP_LIMITS.total);
                    return leaf(Found::UnreadableArchive(format!("zips within zips are limited to {limits}")));
                }
                self.children(search);
                match contents.wait() {
                    Err(why) => return leaf(Found::UnreadableArchive(why.clone())),
                    Ok(unzipped) => {
                        spent.zips += 1;
                        spent.bytes += unzipped.size;
                        (&unzipped.children, zips + 1)
                    }
                }
            }
        };
        children.values().for_each(|child| child.add_leaves(search, zips, spent, leaves));
    }
}

/// What has come out of the outermost zip around a node.
#[derive(Default)]
struct Spent {
    zips: usize,
    bytes: u64,
}

fn walk(root: &Path, excluded: &[PathBuf], search: &Search) -> Result<Children> {
    let mut children = Children::new();
    let mut entries = WalkDir::new(root).min_depth(1).into_iter();
    let (mut seen, limit) = (0, CLASS_LIMITS.entries);
    while let Some(entry) = entries.next() {
        seen += 1;
        ensure!(seen <= limit, "{} holds over {limit} files, the limit", root.display());
        let (path, kind) = match entry {
            Err(error) => {
                let why = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                (error.path().unwrap_or(root).to_owned(), Kind::Leaf(Found::UnreadableArchive(why)))
            }
            Ok(entry) => {
                let kind = kind_of(&entry, excluded, search);
                if entry.file_type().is_dir() && !matches!(kind, Kind::Folder(_)) {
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

fn kind_of(entry: &DirEntry, excluded: &[PathBuf], search: &Search) -> Kind {
    let (path, name, file_type) = (entry.path(), entry.file_name().to_string_lossy(), entry.file_type());
    // A Python environment, the grader's results and its cache are known by what is in them.
    let is_a_tools = || ["pyvenv.cfg", RESULTS_MARK, "grader-entries"].iter().any(|mark| path.join(mark).exists());
    // macOS puts `._sum.py` beside a source, and Emacs `.#sum.py`.
    let is_hidden_source =
        name.starts_with('.') && !name[1..].starts_with(['_', '#']) && search.languages.of_file(&name).is_some();
    Kind::Leaf(match () {
        () if excluded.iter().any(|excluded| excluded == path) => Found::Clutter,
        () if file_type.is_dir() && names::is_clutter(&name) => Found::ClutterFolder,
        () if file_type.is_dir() && is_a_tools() => Found::Clutter,
        () if file_type.is_dir() && entry.depth() > MAX_DEPTH => {
            Found::UnreadableArchive(format!("it lies over {MAX_DEPTH} folders deep, the limit"))
        }
        () if file_type.is_dir() => return Kind::Folder(Children::new()),
        () if is_hidden_source => Found::Refused("it is a hidden file; if it is a solution, rename it".into()),
        () if names::is_clutter(&name) => Found::Clutter,
        () if file_type.is_symlink() => Found::Refused("it is a link".into()),
        () if !file_type.is_file() => Found::Refused("it is not a regular file".into()),
        () if names::extension(&name) == "zip" => return Kind::Zip(path.into(), OnceLock::new()),
        () if names::is_archive(&name) => {
            Found::UnreadableArchive("only zip archives are opened; unpack it where it is".into())
        }
        () => Found::File(path.into()),
    })
}

fn insert(children: &mut Children, parts: &[String], kind: Kind) {
    let Some((name, rest)) = parts.split_first() else { return };
    let node = children.entry(name.clone()).or_insert_with(|| Node::new(name.clone(), Kind::Folder(Children::new())));
    match &mut node.kind {
        Kind::Folder(inner) if !rest.is_empty() => insert(inner, rest, kind),
        Kind::Folder(inner) if inner.is_empty() => node.kind = kind,
        // The place is taken, as by the later of two zip entries with one name.
        _ => {
            if let Kind::Leaf(Found::Refused(why) | Found::UnreadableFile(why)) = kind {
                let node = Node::new(parts.join("/"), Kind::Leaf(Found::Refused(why)));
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
        if let Kind::Folder(inner) = &mut node.kind {
            assign_names(inner, &node.shown);
        }
    }
}

fn unzip(zip: &Path, shown: &str, limits: Limits, search: &Search) -> Result<Unzipped> {
    let key = (search.cache.read(zip)?.digest(), limits.total, search.encoding.map(|encoding| encoding.name()));
    let folder = search.cache.folder("class", &key, |folder| {
        let clutter = RefCell::new(BTreeSet::new());
        let wanted = |name: &str| {
            let mut folders = name.match_indices('/').map(|(slash, _)| &name[..slash]);
            let cluttered = folders.find(|folder| names::is_clutter(names::split(folder).1));
            clutter.borrow_mut().extend(cluttered.map(str::to_owned));
            cluttered.is_none()
        };
        let unpacked = archive::salvage(zip, &folder.join("files"), Links::Skip, limits, search.encoding, wanted)?;
        let sizes = WalkDir::new(folder).into_iter().flatten().flat_map(|entry| entry.metadata());
        let size: u64 = sizes.map(|metadata| metadata.len()).sum();
        Ok(fs::write(folder.join("report"), serde_json::to_vec(&(unpacked, clutter, size))?)?)
    })?;
    let mut children = walk(&folder.join("files"), &[], search)?;
    let (Unpacked { skipped, has_undecoded_names }, clutter, size): (_, Vec<String>, _) =
        serde_json::from_slice(&fs::read(folder.join("report"))?)?;
    let parts = |name: &str, count| name.splitn(count, '/').map(str::to_owned).collect::<Vec<_>>();
    for name in clutter {
        insert(&mut children, &parts(&name, MAX_DEPTH), Kind::Leaf(Found::ClutterFolder));
    }
    for Skipped { name, reason, lost } in skipped {
        // A path that leads out belongs to no folder in here.
        let count = if name.split('/').any(|part| part == "..") { 1 } else { MAX_DEPTH };
        let found = if lost { Found::UnreadableFile(reason) } else { Found::Refused(reason) };
        insert(&mut children, &parts(&name, count), Kind::Leaf(found));
    }
    assign_names(&mut children, shown);
    Ok(Unzipped { children, size, has_undecoded_names })
}

/// Bytes that are neither UTF-8 nor in the user's encoding are spelled out, so that two students never get one name.
fn decode(name: &OsStr, search: &Search) -> String {
    let bytes = name.as_encoded_bytes();
    let decoded = || search.encoding?.decode_without_bom_handling_and_without_replacement(bytes);
    match name.to_str().map(Into::into).or_else(decoded) {
        Some(name) => name.into_owned(),
        None => {
            bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
        }
    }
}
