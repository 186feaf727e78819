//! Gathers the files of one program, in the same way on disk and among a student's uploads.
//!
//! Only what the program asks for goes in: a draft that lies beside it must not break its build.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::symbols::Symbols;
use super::{Blob, Import, ImportKind, imports, is_elf, is_header, notebook, paths};
use crate::files;
use crate::units::Size;

/// Larger files are left on disk, and are not searched for what they import.
const MAX_TEXT: Size = Size::mib(1);
const MAX_SIZE: Size = Size::mib(256);

/// A file that may become a part of a program. It is read when that is first needed, and only once.
pub struct ProgramFile {
    pub path: String,
    /// Where it is on disk, or why it cannot be had.
    origin: Result<PathBuf, String>,
    blob: OnceCell<Result<Blob, String>>,
    symbols: OnceCell<Symbols>,
}

impl ProgramFile {
    pub fn new(path: String, origin: Result<PathBuf, String>) -> Self {
        Self { path, origin, blob: OnceCell::new(), symbols: OnceCell::new() }
    }

    /// The file's bytes, or why they cannot be read. They are held in memory, unless the file is large.
    /// Of a notebook they are its script.
    pub fn blob(&self) -> Result<Blob, String> {
        self.read(MAX_TEXT, Blob::from_file)
    }

    /// Like [`Self::blob`], but a file over `max_in_memory` stays on disk, and `hash` makes its blob.
    pub fn read(&self, max_in_memory: Size, hash: impl FnOnce(&Path) -> anyhow::Result<Blob>) -> Result<Blob, String> {
        let read = |path: &Path| {
            let (mut file, metadata) = files::open(path)?;
            anyhow::ensure!(metadata.len() <= MAX_SIZE.0, "it is over {MAX_SIZE}, the limit for a program");
            // A class's file names are repaired, so `sum.py.ipynb` and `sum.ipynb.py` are told apart on disk.
            let on_disk = path.to_string_lossy();
            let is_notebook = notebook::is_notebook(&on_disk)
                || notebook::is_notebook(&self.path) && !paths::has_extension(&on_disk, &["py"]);
            if metadata.len() > max_in_memory.0 && !is_notebook {
                return hash(path);
            }
            let mut bytes = vec![0; metadata.len() as usize];
            file.read_exact(&mut bytes)?;
            Ok(Blob::from_bytes(if is_notebook { notebook::to_script(&bytes)?.into_bytes() } else { bytes }))
        };
        self.blob.get_or_init(|| read(self.origin.as_ref()?).map_err(|error| error.root_cause().to_string())).clone()
    }

    /// Whether it has a `main`, in the languages where a program needs one.
    pub fn has_main(&self) -> Option<bool> {
        self.blob().ok().and_then(|_| self.symbols().has_main)
    }

    fn symbols(&self) -> &Symbols {
        self.symbols.get_or_init(|| Symbols::of(&self.path, &self.text()))
    }

    /// It is empty for a file that is large, binary or unreadable.
    fn text(&self) -> String {
        let blob = self.blob().ok().filter(|blob| blob.size() <= MAX_TEXT.0);
        let bytes = blob.and_then(|blob| blob.bytes().ok()).filter(|bytes| !is_elf(bytes)).unwrap_or_default();
        encoding_rs::UTF_8.decode(&bytes).0.into_owned()
    }
}

/// The files that a program may take.
pub trait FileFinder {
    type File: AsRef<ProgramFile> + Clone;

    /// The file at `path`, which `import` names.
    fn find(&self, path: &str, import: &Import) -> Option<Self::File>;

    /// A file in any folder whose path ends with `name`.
    fn find_anywhere(&self, name: &str) -> Option<Self::File>;

    /// The sources that may be linked in, the likeliest first. `folders` are those that the program uses so far.
    fn linkable(&self, folders: &BTreeSet<String>) -> Vec<Self::File>;
}

/// The files of a program, each by the path at which the compiler looks for it.
pub type ProgramFiles<File> = BTreeMap<String, File>;

/// `start` with whatever it needs, the entry being its first file. Gathering stops once there are over `max_files`.
pub fn gather<F: FileFinder>(finder: &F, start: &[F::File], max_files: usize) -> ProgramFiles<F::File> {
    let Some(entry) = start.first() else { return ProgramFiles::new() };
    let entry = entry.as_ref();
    let mut program = PartialProgram { finder, entry, max_files, parts: ProgramFiles::new(), folders: BTreeSet::new() };
    program.add(start);
    while program.parts.len() <= max_files
        && let Some(file) = program.next_to_link()
    {
        program.add(&[file]);
    }
    program.parts
}

/// A program while it grows.
struct PartialProgram<'a, F: FileFinder> {
    finder: &'a F,
    entry: &'a ProgramFile,
    max_files: usize,
    parts: ProgramFiles<F::File>,
    /// The folders of its files and of the packages that they import, each with its slash.
    folders: BTreeSet<String>,
}

impl<F: FileFinder> PartialProgram<'_, F> {
    /// Takes files, and whatever they import.
    fn add(&mut self, files: &[F::File]) {
        let mut waiting: Vec<_> = files.iter().map(|file| (file.as_ref().path.clone(), file.clone())).collect();
        self.parts.extend(waiting.clone());
        while let Some((place, file)) = waiting.pop() {
            let (folder, text) = (paths::split(&place).0, file.as_ref().text());
            let changes_search_path = text.contains("sys.path");
            self.folders.insert(folder.to_owned());
            for import in imports(&place, &text) {
                if import.kind == ImportKind::Package {
                    self.folders.extend(paths::join(self.root(), &import.path).map(|package| package + "/"));
                } else if self.parts.len() <= self.max_files
                    && let Some((place, file)) = self.resolve(folder, &import, changes_search_path)
                    && !self.parts.contains_key(&place)
                {
                    self.parts.insert(place.clone(), file.clone());
                    waiting.push((place, file));
                }
            }
        }
    }

    fn root(&self) -> &str {
        paths::split(&self.entry.path).0
    }

    /// The file that an import in `folder` means, and where it must lie to be found.
    fn resolve(&self, folder: &str, import: &Import, changes_search_path: bool) -> Option<(String, F::File)> {
        let find_from = |folder: &str| {
            let place = paths::join(folder, &import.path)?;
            self.finder.find(&place, import).map(|file| (place, file))
        };
        if let Some(found) = find_from(folder) {
            return Some(found);
        }
        match import.kind {
            // Projects keep headers in a folder of their own, which their build names to the compiler.
            ImportKind::Path if is_header(&import.path) => {
                Some((paths::join(folder, &import.path)?, self.finder.find_anywhere(&import.path)?))
            }
            ImportKind::Module if changes_search_path => {
                self.finder.find_anywhere(&import.path).map(|file| (file.as_ref().path.clone(), file))
            }
            ImportKind::Module if folder != self.root() => find_from(self.root()),
            _ => None,
        }
    }

    /// The likeliest source that defines something which the program lacks.
    fn next_to_link(&self) -> Option<F::File> {
        let files = || self.parts.values().map(AsRef::as_ref);
        let mut linkable = self.finder.linkable(&self.folders);
        linkable.retain(|file| !self.parts.contains_key(&file.as_ref().path));
        linkable.retain(|file| !files().any(|part| std::ptr::eq(part, file.as_ref())));
        if linkable.is_empty() {
            return None;
        }
        let has_main = files().any(|file| file.has_main() == Some(true));
        let defined: BTreeSet<_> = files().flat_map(|file| &file.symbols().defines).collect();
        let used = files().flat_map(|file| &file.symbols().uses);
        let undefined: BTreeSet<_> = used.filter(|name| !defined.contains(name)).map(String::as_str).collect();
        let stems = |headers: bool| -> BTreeSet<_> {
            let places = self.parts.keys().filter(|place| is_header(place) == headers);
            places.map(|place| paths::stem(place).to_lowercase()).collect()
        };
        let (headers, sources) = (stems(true), stems(false));
        if undefined.is_empty() && headers.is_subset(&sources) && self.entry.has_main() != Some(false) {
            return None;
        }

        linkable.into_iter().find(|file| {
            let (file, stem) = (file.as_ref(), paths::stem(&file.as_ref().path));
            match file.has_main() {
                Some(false) => {
                    let stem = stem.to_lowercase();
                    headers.contains(&stem) && !sources.contains(&stem)
                        || file.symbols().defines.iter().any(|name| undefined.contains(name.as_str()))
                }
                // The entry is a library, and this is the program that calls it.
                Some(true) if !has_main => {
                    let is_shared = |import: &Import| headers.contains(&paths::stem(&import.path).to_lowercase());
                    imports(&file.path, &file.text()).iter().any(is_shared)
                        || !self.entry.symbols().defines.is_disjoint(&file.symbols().uses)
                }
                // Each Java class may have a `main` of its own.
                Some(true) => paths::has_extension(&file.path, &["java"]) && undefined.contains(stem),
                None => false,
            }
        })
    }
}
