//! Gathers the files of one program from among a student's own.
//!
//! Only what the program asks for goes in: a draft that lies beside it must not break its build.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use super::layout::Item;
use super::names;
use super::outline::Outline;
use super::tree::Found;
use crate::content::{Blob, Source, is_header};
use crate::files;
use crate::units::Size;

/// Larger files are left on disk, and not searched for what they include.
const READ: Size = Size::mib(1);
const LARGEST: Size = Size::mib(256);

/// A student's file with its name repaired.
pub struct Piece<'a> {
    pub item: &'a Item,
    pub path: String,
    pub language: Option<&'a str>,
    contents: OnceCell<Result<(Blob, String), String>>,
    outline: OnceCell<Outline>,
}

impl<'a> Piece<'a> {
    pub fn new(item: &'a Item, path: String, language: Option<&'a str>) -> Self {
        Self { item, path, language, contents: OnceCell::new(), outline: OnceCell::new() }
    }

    pub fn blob(&self) -> Result<Blob, String> {
        self.contents().as_ref().map(|(blob, _)| blob.clone()).map_err(|why| format!("{}: {why}", self.item.shown))
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(self.text(), self.language))
    }

    pub fn is_executable(&self) -> bool {
        self.language.is_none() && matches!(&self.item.found, Found::File(path) if is_executable(path))
    }

    pub fn is_code(&self) -> bool {
        self.language.is_some() || is_header(&self.path)
    }

    fn text(&self) -> &str {
        self.contents().as_ref().map_or("", |(_, text)| text)
    }

    fn contents(&self) -> &Result<(Blob, String), String> {
        let read = |path| {
            let (mut file, metadata) = files::open(path)?;
            anyhow::ensure!(metadata.len() <= LARGEST.0, "it is over {LARGEST}, the limit");
            if metadata.len() > READ.0 || !self.is_code() {
                return Ok((Blob::from_file(path)?, String::new()));
            }
            let mut bytes = Vec::with_capacity(metadata.len() as usize);
            file.read_to_end(&mut bytes)?;
            let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            Ok((Blob::from_bytes(bytes), text))
        };
        self.contents.get_or_init(|| match &self.item.found {
            Found::File(path) => read(path).map_err(|error| error.root_cause().to_string()),
            Found::Lost(why) | Found::Sealed(why) | Found::Refused(why) => Err(why.clone()),
            Found::Clutter => Err("it is not a program".into()),
        })
    }
}

/// An ELF program or a script, whatever its permissions: downloads lose them.
pub fn is_executable(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = files::open(path).is_ok_and(|(file, _)| file.take(18).read_to_end(&mut start).is_ok());
    let is_program = start.starts_with(b"\x7fELF") && matches!(start.get(16), Some(2 | 3));
    let is_backup = path.to_string_lossy().ends_with(['~', '#']) || path.extension().is_some_and(|end| end == "bak");
    read && !is_backup && (is_program || start.starts_with(b"#!/") || start.starts_with(b"#! /"))
}

/// The files of a program, by the path at which each is wanted. The values index `pieces`.
pub type Parts = BTreeMap<String, usize>;

/// `entry` with whatever it needs from `pool`. `rivals` are the entries of other programs.
pub fn gather(pieces: &[Piece], entry: usize, pool: &[usize], rivals: &BTreeSet<usize>) -> Parts {
    let mut parts = Parts::from([(pieces[entry].path.clone(), entry)]);
    let text = pieces[entry].text();
    let pool: Vec<_> = pool.iter().copied().filter(|index| *index != entry && pieces[*index].is_code()).collect();
    if pool.iter().all(|index| rivals.contains(index) && !text.contains(names::stem(&pieces[*index].path))) {
        return parts;
    }
    let mut waiting = vec![(pieces[entry].path.clone(), entry)];
    while !waiting.is_empty() {
        while let Some((place, index)) = waiting.pop() {
            for (place, index) in named(pieces, &place, index, &pool) {
                // Files that include each other from sub-folders would otherwise be placed ever deeper.
                if !parts.contains_key(&place) && parts.len() <= 4 * pieces.len() {
                    parts.insert(place.clone(), index);
                    waiting.push((place, index));
                }
            }
        }
        let free =
            pool.iter().copied().filter(|index| !rivals.contains(index) && !parts.contains_key(&pieces[*index].path));
        waiting.extend(linked(pieces, entry, &parts, free).map(|index| (pieces[index].path.clone(), index)));
        parts.extend(waiting.iter().cloned());
    }
    parts
}

/// The files that the one at `place` includes or imports.
fn named(pieces: &[Piece], place: &str, index: usize, pool: &[usize]) -> Vec<(String, usize)> {
    let (piece, folder) = (&pieces[index], names::split(place).0);
    let included = |name: &String| {
        let wanted = tidy(&format!("{folder}{name}"))?;
        let (lower, ending) = (wanted.to_lowercase(), format!("/{}", name.to_lowercase()));
        let find = |test: &dyn Fn(&Piece) -> bool| pool.iter().copied().find(|other| test(&pieces[*other]));
        // Windows ignores letter case, and projects keep headers in a folder of their own.
        let found = find(&|other| other.path == wanted || other.item.own == wanted)
            .or_else(|| find(&|other| other.path.to_lowercase() == lower))
            .or_else(|| find(&|other| is_header(name) && format!("/{}", other.path.to_lowercase()).ends_with(&ending)));
        Some((wanted, found?))
    };
    let imported = pool.iter().filter(|other| {
        let other = &pieces[**other];
        other.language.is_none_or(|language| Some(language) == piece.language)
            && piece.outline().imports_file(&other.path)
    });
    let imported = imported.map(|other| (pieces[*other].path.clone(), *other));
    piece.outline().includes.iter().filter_map(included).chain(imported).collect()
}

/// The nearest source that defines something that the program lacks.
fn linked(pieces: &[Piece], entry: usize, parts: &Parts, free: impl Iterator<Item = usize>) -> Option<usize> {
    let outlines = || parts.values().map(|index| pieces[*index].outline());
    let has_main = outlines().any(|outline| outline.has_main == Some(true));
    let lacks = |name: &String| {
        outlines().any(|outline| outline.uses.contains(name))
            && !outlines().any(|outline| outline.defines.contains(name))
    };
    let is_header_of = |name: &str| {
        parts.keys().any(|part| is_header(part) && names::stem(part).eq_ignore_ascii_case(names::stem(name)))
    };
    let wanted = free.filter(|index| {
        let piece = &pieces[*index];
        if piece.language != pieces[entry].language || parts.values().any(|part| part == index) {
            return false;
        }
        let outline = piece.outline();
        let calls_it = || {
            outline.includes.iter().any(|name| is_header_of(name))
                || pieces[entry].outline().defines.iter().any(|name| outline.uses.contains(name))
        };
        match outline.has_main {
            Some(true) if !has_main => !names::is_aside(&piece.path) && calls_it(),
            // Each Java class may have a `main` of its own.
            Some(true) => piece.language == Some("java") && outline.defines.iter().any(lacks),
            Some(false) => {
                is_header_of(&piece.path) && !is_twin(pieces, parts, piece) || outline.defines.iter().any(lacks)
            }
            None => false,
        }
    });
    let folder = names::split(&pieces[entry].path).0;
    wanted.min_by_key(|index| (names::is_aside(&pieces[*index].path), !pieces[*index].path.starts_with(folder)))
}

/// Whether the program has a source of this name already, from another folder.
fn is_twin(pieces: &[Piece], parts: &Parts, piece: &Piece) -> bool {
    parts.values().any(|part| names::split(&pieces[*part].path).1 == names::split(&piece.path).1)
}

/// The parts as a source, from the deepest folder that holds them all.
pub fn source(pieces: &[Piece], parts: &Parts, entry: Option<usize>) -> Result<Source, String> {
    let root = common_folder(parts.keys().map(String::as_str)).len();
    let files = parts.iter().map(|(path, index)| Ok((path[root..].to_owned(), pieces[*index].blob()?)));
    Ok(Source {
        files: files.collect::<Result<_, String>>()?,
        entry: entry.map(|entry| pieces[entry].path[root..].to_owned()),
        language: None,
    })
}

/// With its slash.
pub fn common_folder<'a>(paths: impl Iterator<Item = &'a str>) -> &'a str {
    let shared = |mut folder: &'a str, other: &'a str| {
        while !other.starts_with(folder) {
            folder = names::split(&folder[..folder.len() - 1]).0;
        }
        folder
    };
    paths.map(|path| names::split(path).0).reduce(shared).unwrap_or("")
}

/// Without `.` and `..`; nothing if it leaves the student's files.
fn tidy(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" => return None,
            "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
