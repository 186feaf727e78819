//! The files of one program, and how they are read from disk.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{Blob, FileFinder, Import, ImportKind, ProgramFile, gather, is_header, paths};

const MAX_FILES: usize = 2000;

/// The files of one program, before it is built.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// By relative path, with `/` between folders.
    pub files: BTreeMap<String, Blob>,
    /// The file to start from. Where it is absent, the language picks one.
    pub entry: Option<String>,
    /// A language's name. Where it is absent, the files' names and contents decide.
    pub language: Option<String>,
    /// The macros that the problem's own judge defines, such as `EVAL`, for the languages that have macros.
    pub macros: Vec<String>,
    /// The encoding of those of its files that are not UTF-8, where the coach has named one.
    pub encoding: Option<String>,
}

impl Source {
    pub fn single(name: &str, blob: Blob) -> Self {
        Self { files: BTreeMap::from([(name.to_owned(), blob)]), entry: Some(name.to_owned()), ..Self::default() }
    }

    /// A jury's program: a folder, or a file with those that it imports.
    ///
    /// They are looked for beside the file that names them, but never outside `boundary`;
    /// headers also in the `include` folders.
    pub fn read(path: &Path, boundary: &Path, include: &[PathBuf]) -> Result<Self> {
        let (path, boundary) = (real(path)?, real(boundary)?);
        ensure!(path.starts_with(&boundary), "{} lies outside {}; copy it in", path.display(), boundary.display());
        DiskFinder { boundary: &boundary, include, ..DiskFinder::new(&path) }.read()
    }

    /// A contestant's program: a folder, or a file with all that it needs from its own folder and those below.
    /// These are the files that it would get as a student's submission.
    pub fn read_submission(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        let path = real(path)?;
        let disk = match path.parent().filter(|_| !path.is_dir()) {
            Some(boundary) => DiskFinder { boundary, is_submission: true, ..DiskFinder::new(&path) },
            None => DiskFinder::new(&path),
        };
        Ok(disk.read()?.with_encoding(encoding))
    }

    pub fn with_encoding(self, encoding: Option<&'static Encoding>) -> Self {
        Self { encoding: encoding.map(|encoding| encoding.name().to_owned()), ..self }
    }

    /// The bytes of all its files.
    pub fn size(&self) -> u64 {
        self.files.values().map(Blob::size).sum()
    }

    /// The entry file's name, or else the first file's.
    pub fn name(&self) -> &str {
        self.entry.as_ref().or(self.files.keys().next()).map_or("", String::as_str)
    }
}

/// Whether a file that starts with these bytes is a Linux program, library or object file.
pub fn is_elf(start: &[u8]) -> bool {
    start.starts_with(b"\x7fELF")
}

fn real(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot read {}", path.display()))
}

fn is_visible(name: &OsStr) -> bool {
    !name.as_encoded_bytes().starts_with(b".") && name != "__pycache__"
}

/// The files around a program on disk, by their paths from `boundary`.
struct DiskFinder<'a> {
    program: &'a Path,
    boundary: &'a Path,
    include: &'a [PathBuf],
    /// A jury's program takes only the files that it names, since the reference solution may lie beside it.
    is_submission: bool,
    opened: RefCell<HashMap<PathBuf, Rc<ProgramFile>>>,
    nearby: OnceCell<Vec<String>>,
}

impl<'a> DiskFinder<'a> {
    fn new(program: &'a Path) -> Self {
        let (opened, nearby) = Default::default();
        Self { program, boundary: program, include: &[], is_submission: false, opened, nearby }
    }

    fn read(&self) -> Result<Source> {
        let (program, mut start) = (self.program, Vec::new());
        let too_many = || format!("{} has over {MAX_FILES} files: too many for a program", program.display());
        if program.is_dir() {
            let entries = WalkDir::new(program).min_depth(1).sort_by_file_name().into_iter();
            for (count, entry) in entries.filter_entry(|entry| is_visible(entry.file_name())).enumerate() {
                ensure!(count < MAX_FILES, too_many());
                start.extend(self.open_inside(entry?.path()));
            }
            // Imports start from the folder of the first file.
            start.sort_by_key(|file| file.path.matches('/').count());
        } else {
            start.push(self.open(program));
        }
        let parts = gather(self, &start, MAX_FILES);
        ensure!(parts.len() <= MAX_FILES, too_many());

        let own = self.relative(program) + if program.is_dir() { "/" } else { "" };
        let root = paths::common_folder(parts.keys().chain([&own]).map(String::as_str)).len();
        let mut source = Source { entry: program.is_file().then(|| own[root..].to_owned()), ..Source::default() };
        for (place, file) in &parts {
            let unreadable = |why| anyhow!("cannot read {}: {why}", self.boundary.join(&file.path).display());
            source.files.insert(place[root..].to_owned(), file.blob().map_err(unreadable)?);
        }
        Ok(source)
    }

    fn relative(&self, path: &Path) -> String {
        path.strip_prefix(self.boundary).unwrap_or(path).to_string_lossy().into_owned()
    }

    fn open(&self, path: &Path) -> Rc<ProgramFile> {
        let open = || Rc::new(ProgramFile::new(self.relative(path), Ok(path.to_owned())));
        self.opened.borrow_mut().entry(path.to_owned()).or_insert_with(open).clone()
    }

    /// Nothing for a link that leads out.
    fn open_inside(&self, path: &Path) -> Option<Rc<ProgramFile>> {
        (path.is_file() && path.canonicalize().ok()?.starts_with(self.boundary)).then(|| self.open(path))
    }

    /// The files in a folder, in order.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.boundary.join(folder).read_dir().into_iter().flatten().flatten();
        let mut files: Vec<_> =
            entries.filter(|entry| is_visible(&entry.file_name())).map(|entry| self.relative(&entry.path())).collect();
        files.sort();
        files
    }

    /// The files beside a submission and in the folders beside it, the nearest first.
    fn nearby(&self) -> &[String] {
        self.nearby.get_or_init(|| {
            let mut files = if self.is_submission { self.list("") } else { Vec::new() };
            let mut next = 0;
            while next < files.len() && files.len() < MAX_FILES && !files[next].contains('/') {
                files.extend(self.list(&files[next]));
                next += 1;
            }
            files
        })
    }
}

impl FileFinder for DiskFinder<'_> {
    type File = Rc<ProgramFile>;

    fn find(&self, path: &str, import: &Import) -> Option<Self::File> {
        if let Some(file) = self.open_inside(&self.boundary.join(path)) {
            return Some(file);
        }
        if import.kind == ImportKind::Path
            && let Some(other) = self.nearby().iter().find(|other| other.eq_ignore_ascii_case(path))
        {
            return self.open_inside(&self.boundary.join(other));
        }
        let include = self.include.iter().filter(|_| is_header(&import.path) && !import.path.contains(".."));
        include.map(|folder| folder.join(&import.path)).find(|file| file.is_file()).map(|file| self.open(&file))
    }

    fn find_anywhere(&self, name: &str) -> Option<Self::File> {
        let path = self.nearby().iter().find(|path| paths::ends_with(path, name))?;
        self.open_inside(&self.boundary.join(path))
    }

    fn linkable(&self, folders: &BTreeSet<String>) -> Vec<Self::File> {
        let entry = self.relative(self.program);
        if !self.is_submission || !super::symbols::is_linked(&entry) {
            return Vec::new();
        }
        let is_same_language = |path: &String| {
            paths::extension(path) == paths::extension(&entry)
                || paths::is_cpp_source(path) && paths::is_cpp_source(&entry)
        };
        let mut sources: Vec<_> =
            folders.iter().flat_map(|folder| self.list(folder)).filter(is_same_language).collect();
        sources.retain(|path| *path != entry);
        // The user named the file to start from, so a library does not take a `main` that lies beside it.
        if sources.is_empty() || self.open(self.program).has_main() != Some(true) {
            return Vec::new();
        }
        sources.iter().take(MAX_FILES).filter_map(|path| self.open_inside(&self.boundary.join(path))).collect()
    }
}
