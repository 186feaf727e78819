//! Gathers the files of one program from among a student's own.
//!
//! Only what the program asks for goes in: a draft that lies beside it must not break its build.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::names;
use super::piece::Piece;
use crate::content::{Source, is_header};

const MOST_PARTS: usize = 200;

/// The files of a program, by the path at which each is wanted. The values index `pieces`.
pub type Parts = BTreeMap<String, usize>;

/// `entry` with whatever it needs from `pool`. `rivals` are the entries of other programs.
pub fn gather(pieces: &[Piece], entry: usize, pool: &[usize], rivals: &BTreeSet<usize>) -> Parts {
    let parts = Parts::from([(pieces[entry].path.clone(), entry)]);
    let pool: Vec<_> = pool.iter().copied().filter(|index| *index != entry && pieces[*index].is_code()).collect();
    if pool
        .iter()
        .all(|index| rivals.contains(index) && !pieces[entry].text().contains(names::stem(&pieces[*index].path)))
    {
        return parts;
    }
    let mut program = Program { pieces, entry, parts, ..Program::default() };
    for index in &pool {
        let spellings = BTreeSet::from([&pieces[*index].path, &pieces[*index].item.own].map(|path| file_name(path)));
        spellings.into_iter().for_each(|name| program.by_name.entry(name).or_default().push(*index));
    }
    let mut next = Some(entry);
    while let Some(index) = next.filter(|_| program.parts.len() <= MOST_PARTS) {
        program.add(index, &pool);
        next = program.linked(pool.iter().copied().filter(|index| !rivals.contains(index)));
    }
    program.parts
}

/// A program while it grows.
#[derive(Default)]
struct Program<'a> {
    pieces: &'a [Piece<'a>],
    entry: usize,
    /// The files that it may take, by [`file_name`].
    by_name: HashMap<String, Vec<usize>>,
    parts: Parts,
    taken: HashSet<usize>,
    uses: HashSet<&'a str>,
    defines: HashSet<&'a str>,
    has_main: bool,
}

impl Program<'_> {
    /// Takes a file, and whatever that includes or imports.
    fn add(&mut self, index: usize, pool: &[usize]) {
        let mut waiting = vec![(self.pieces[index].path.clone(), index)];
        self.parts.extend(waiting.clone());
        while let Some((place, index)) = waiting.pop() {
            let outline = self.pieces[index].outline();
            self.taken.insert(index);
            self.uses.extend(outline.uses.iter().map(String::as_str));
            self.defines.extend(outline.defines.iter().map(String::as_str));
            self.has_main |= outline.has_main == Some(true);
            let included = outline.includes.iter().filter_map(|name| self.included(&place, name));
            for (place, index) in included.chain(self.imported(index, pool)).collect::<Vec<_>>() {
                if !self.parts.contains_key(&place) && self.parts.len() <= MOST_PARTS {
                    self.parts.insert(place.clone(), index);
                    waiting.push((place, index));
                }
            }
        }
    }

    /// The file that the one at `place` means by `name`, and where the compiler will look for it.
    fn included(&self, place: &str, name: &str) -> Option<(String, usize)> {
        let namesakes = self.by_name.get(&file_name(name))?;
        let wanted = tidy(&format!("{}{name}", names::split(place).0))?;
        let (lower, ending) = (wanted.to_lowercase(), format!("/{}", name.to_lowercase()));
        let find = |test: &dyn Fn(&Piece) -> bool| namesakes.iter().copied().find(|other| test(&self.pieces[*other]));
        // Windows ignores letter case, and projects keep headers in a folder of their own.
        let found = find(&|other| other.path == wanted || other.item.own == wanted)
            .or_else(|| find(&|other| other.path.to_lowercase() == lower))
            .or_else(|| find(&|other| is_header(name) && format!("/{}", other.path.to_lowercase()).ends_with(&ending)));
        Some((wanted, found?))
    }

    /// The modules that a file imports. One beside or under it hides its namesakes elsewhere.
    fn imported(&self, index: usize, pool: &[usize]) -> Vec<(String, usize)> {
        let piece = &self.pieces[index];
        let is_imported = |other: &Piece| {
            other.language.is_none_or(|language| Some(language) == piece.language)
                && piece.outline().imports_file(&other.path)
        };
        let is_near = |path: &str| path.starts_with(names::split(&piece.path).0);
        let all = pool.iter().filter(|other| is_imported(&self.pieces[**other]));
        let mut all: Vec<_> = all.map(|other| (self.pieces[*other].path.clone(), *other)).collect();
        let near: HashSet<_> = all.iter().filter(|(path, _)| is_near(path)).map(|(path, _)| file_name(path)).collect();
        all.retain(|(path, _)| is_near(path) || !near.contains(&file_name(path)));
        all
    }

    /// The nearest source that defines something that the program lacks.
    fn linked(&self, free: impl Iterator<Item = usize>) -> Option<usize> {
        let entry = &self.pieces[self.entry];
        let stems = |headers: bool| -> HashSet<_> {
            self.parts
                .keys()
                .filter(|part| is_header(part) == headers)
                .map(|part| names::stem(part).to_lowercase())
                .collect()
        };
        let (headers, sources) = (stems(true), stems(false));
        let is_wanted = |piece: &Piece| {
            let (outline, stem) = (piece.outline(), names::stem(&piece.path).to_lowercase());
            let fills_a_gap =
                || outline.defines.iter().any(|name| self.uses.contains(&**name) && !self.defines.contains(&**name));
            let calls_it = || {
                outline.includes.iter().any(|name| headers.contains(&names::stem(name).to_lowercase()))
                    || !entry.outline().defines.is_disjoint(&outline.uses)
            };
            match outline.has_main {
                Some(true) if !self.has_main => !names::is_aside(&piece.path) && calls_it(),
                // Each Java class may have a `main` of its own.
                Some(true) => piece.language == Some("java") && fills_a_gap(),
                Some(false) => headers.contains(&stem) && !sources.contains(&stem) || fills_a_gap(),
                None => false,
            }
        };
        let wanted = free.filter(|index| !self.taken.contains(index)).map(|index| (index, &self.pieces[index]));
        let wanted = wanted.filter(|(_, piece)| {
            piece.language == entry.language && !self.parts.contains_key(&piece.path) && is_wanted(piece)
        });
        let folder = names::split(&entry.path).0;
        wanted
            .min_by_key(|(_, piece)| (names::is_aside(&piece.path), !piece.path.starts_with(folder)))
            .map(|(index, _)| index)
    }
}

/// In lower case.
fn file_name(path: &str) -> String {
    names::split(path).1.to_lowercase()
}

/// The parts as a source, from the deepest folder that holds them all.
pub fn source(pieces: &[Piece], parts: &Parts, entry: Option<usize>) -> Result<Source, String> {
    if let Some(entry) = entry.filter(|_| parts.len() > MOST_PARTS) {
        return Err(format!("{} needs over {MOST_PARTS} files, the limit", pieces[entry].item.shown));
    }
    let root = common_folder(parts.keys().map(String::as_str)).len();
    let files = parts.iter().map(|(path, index)| Ok((path[root..].to_owned(), pieces[*index].blob()?)));
    Ok(Source {
        files: files.collect::<Result<_, String>>()?,
        entry: entry.map(|entry| pieces[entry].path[root..].to_owned()),
        ..Source::default()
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
