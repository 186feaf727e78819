use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Blob;
use crate::units::Size;

const MOST_FILES: usize = 2000;
const LARGEST: Size = Size::mib(256);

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
}

impl Source {
    pub fn single(name: &str, blob: Blob) -> Self {
        Self { files: BTreeMap::from([(name.to_owned(), blob)]), entry: Some(name.to_owned()), ..Self::default() }
    }

    /// A folder, or a file with the headers and Python modules that it names.
    ///
    /// Those are looked for beside the file that names them, but never outside `boundary`;
    /// headers also in the `include` folders.
    pub fn read(path: &Path, boundary: &Path, include: &[PathBuf]) -> Result<Self> {
        let real = |path: &Path| path.canonicalize().with_context(|| format!("cannot read {}", path.display()));
        let (path, boundary) = (real(path)?, real(boundary)?);
        ensure!(path.starts_with(&boundary), "{} lies outside {}; copy it in", path.display(), boundary.display());

        let mut wanted = Vec::new();
        if path.is_dir() {
            let visible = |name: &std::ffi::OsStr| !name.as_encoded_bytes().starts_with(b".") && name != "__pycache__";
            for entry in WalkDir::new(&path).min_depth(1).into_iter().filter_entry(|entry| visible(entry.file_name())) {
                wanted.push(entry?.into_path());
                ensure!(
                    wanted.len() <= MOST_FILES,
                    "{} has over {MOST_FILES} files: too many for a program",
                    path.display()
                );
            }
        } else {
            wanted.push(path.clone());
        }

        let inside = |file: &Path| file.canonicalize().is_ok_and(|file| file.starts_with(&boundary) && file.is_file());
        let mut found: BTreeMap<PathBuf, Blob> = BTreeMap::new();
        let mut wanted: Vec<_> =
            wanted.into_iter().filter(|file| *file == path || inside(file)).map(|file| (file.clone(), file)).collect();
        while let Some((place, origin)) = wanted.pop() {
            if found.contains_key(&place) {
                continue;
            }
            let blob = Blob::from_file(&origin)?;
            ensure!(blob.size() <= LARGEST.0, "{} is over {LARGEST}: too large for a program", origin.display());
            for name in dependencies(&origin, &blob)? {
                let beside = tidy(&place.with_file_name(&name));
                let elsewhere = || include.iter().map(|folder| folder.join(&name)).find(|file| file.is_file());
                if beside.starts_with(&boundary) && inside(&beside) {
                    wanted.push((beside.clone(), beside));
                } else if let Some(file) = elsewhere().filter(|_| is_header(&name) && !name.contains("..")) {
                    wanted.push((beside, file));
                }
            }
            found.insert(place, blob);
        }

        let root = path.ancestors().find(|folder| folder.is_dir() && found.keys().all(|file| file.starts_with(folder)));
        let name =
            |file: &Path| file.strip_prefix(root.unwrap_or(&boundary)).unwrap_or(file).to_string_lossy().into_owned();
        Ok(Self {
            entry: path.is_file().then(|| name(&path)),
            files: found.into_iter().map(|(file, blob)| (name(&file), blob)).collect(),
            ..Self::default()
        })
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

pub fn is_header(name: &str) -> bool {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    matches!(extension.as_deref(), Some("h" | "hh" | "hpp" | "hxx" | "inc" | "tcc"))
}

/// Only headers and modules count, so that a source cannot pull in an answer that lies beside it.
fn dependencies(file: &Path, blob: &Blob) -> Result<Vec<String>> {
    if blob.size() > Size::mib(1).0 || is_elf(&blob.head(4)?) {
        return Ok(Vec::new());
    }
    let bytes = blob.bytes()?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let python = file.extension().is_some_and(|extension| extension == "py");
    let named = |line: &str| {
        if python {
            let rest = line.strip_prefix("import ").or(line.strip_prefix("from "))?;
            Some(format!("{}.py", rest.split([' ', ',', '.']).next()?))
        } else {
            let rest = line.strip_prefix('#')?.trim_start().strip_prefix("include")?;
            rest.split(['"', '<', '>'])
                .nth(1)
                .filter(|name| is_header(name) && !name.starts_with('/'))
                .map(str::to_owned)
        }
    };
    Ok(text.lines().map(str::trim).filter_map(named).collect())
}

/// Takes `.` and `..` out of an absolute path.
fn tidy(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut tidy, part| {
        if part == std::path::Component::ParentDir {
            tidy.pop();
        } else {
            tidy.push(part);
        }
        tidy
    })
}
