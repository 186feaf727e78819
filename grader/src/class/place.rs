//! Which problem each of a student's files is for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::choose::Files;
use super::layout::{Item, Role, Work};
use super::piece::Piece;
use super::placed::Placed;
use super::problems::{Problems, Tie};
use super::tree::Found;
use super::{Search, Student, names, program};

const MOST_FILES: usize = 20_000;
const MOST_SOURCES: usize = 1000;

pub struct Placer<'a> {
    search: &'a Search<'a>,
    problems: &'a Problems<'a>,
    /// Stems that lie beside the only problem's sources: other problems, by the look of it.
    neighbours: HashSet<String>,
}

impl<'a> Placer<'a> {
    pub fn new(search: &'a Search, problems: &'a Problems, works: &BTreeMap<String, Work>) -> Self {
        let mut counts = BTreeMap::<String, usize>::new();
        let may_be_others = problems.only().is_some() && search.chosen && search.others.is_empty();
        for work in works.values().filter(|_| may_be_others) {
            let sources = work.items.iter().filter(|item| search.languages.of_file(&item.own).is_some());
            let stems: BTreeSet<_> = sources.map(|item| names::stem(&item.own).to_lowercase()).collect();
            if stems.len() > 1 && stems.iter().any(|stem| problems.named(stem) == problems.only()) {
                stems.into_iter().for_each(|stem| *counts.entry(stem).or_default() += 1);
            }
        }
        let common = counts.into_iter().filter(|(stem, count)| count * 4 >= works.len() && !names::is_generic(stem));
        Self { search, problems, neighbours: common.map(|(stem, _)| stem).collect() }
    }

    pub fn place(&self, id: &str, work: &Work) -> Placed {
        let student = Student { id: id.into(), name: work.name.clone(), submissions: BTreeMap::new() };
        let mut placed = Placed::new(student);
        let mut pieces = Vec::new();
        for item in &work.items {
            match &item.found {
                Found::Clutter => placed.ignored.push(item.shown.clone()),
                // The receipt of a download.
                Found::File(_) if item.own.is_empty() => placed.ignored.push(item.shown.clone()),
                Found::Refused(why) => placed.cannot_place(item, why),
                Found::Sealed(why) => placed.seal(item, &item.shown, why, self.sealed_problem(item)),
                Found::File(_) | Found::Lost(_) => pieces.push(self.piece(item)),
            }
        }
        if pieces.len() > MOST_FILES || pieces.iter().filter(|piece| piece.is_code()).count() > MOST_SOURCES {
            let folder = program::common_folder(pieces.iter().map(|piece| piece.item.shown.as_str()));
            let why = format!("{id} has over {MOST_SOURCES} sources or {MOST_FILES} files, the limit");
            placed.seal(pieces[0].item, folder.trim_end_matches('/'), &why, None);
            return placed;
        }
        // Of two uploads with one name, the later is found first; of a file and its copy, the file.
        pieces.sort_by_key(|piece| (Reverse(piece.item.attempt.serial), piece.path != piece.item.own));
        let ties = pieces.iter().map(|piece| self.tie(piece, &pieces)).collect();
        Files { search: self.search, problems: self.problems, pieces: &pieces, ties, used: Default::default() }
            .place(&mut placed);
        placed
    }

    fn piece(&self, item: &'a Item) -> Piece<'a> {
        let (folder, name) = names::split(&item.own);
        let mut repaired = names::repair(name, self.search.languages);
        // A problem may really be called `task-1`.
        if item.attempt.serial.is_some() && folder.is_empty() && self.problems.named(names::stem(&repaired)).is_none() {
            repaired = names::repair(&names::without_upload_count(name), self.search.languages);
        }
        let language = self.search.languages.of_file(&repaired);
        Piece::new(item, format!("{folder}{repaired}"), language)
    }

    fn sealed_problem(&self, item: &Item) -> Option<String> {
        match &item.role {
            Role::Problem(problem) => Some(problem.clone()),
            _ => item.own.rsplit('/').find_map(|part| self.problems.named(names::unarchived(part))).map(str::to_owned),
        }
    }

    fn tie<'p>(&'p self, piece: &'p Piece, all: &[Piece]) -> Option<(&'p str, Tie)> {
        let (folder, stem) = (names::split(&piece.path).0, names::stem(&piece.path));
        let named = self.problems.named(stem).or_else(|| self.problems.named(names::split(&piece.path).1));
        let folders = || folder.split_terminator('/').rev();
        match &piece.item.role {
            Role::Spare => return None,
            Role::Problem(problem) => {
                return Some((problem, if named == Some(problem) { Tie::Name } else { Tie::Folder }));
            }
            Role::Unknown => {}
        }
        let home = folders().find_map(|folder| Some((self.problems.named(names::unarchived(folder))?, folder)));
        let has_its_own = |problem| {
            let is_named = |other: &Piece| self.problems.named(names::stem(&other.path)) == Some(problem);
            all.iter().any(|other| other.language.is_some() && other.path.starts_with(folder) && is_named(other))
        };
        let unless_aside =
            |problem, tie| (problem, if names::is_aside(names::split(&piece.path).1) { Tie::Aside } else { tie });
        match (named, home) {
            // `b/a.cpp` is for `b`, unless `b/b.cpp` is; an archive is named for whatever was selected first.
            (Some(named), Some((home, name))) if named != home && !names::is_archive(name) && !has_its_own(home) => {
                Some((home, Tie::Folder))
            }
            (Some(named), _) => Some((named, Tie::Name)),
            (None, Some((home, _))) => Some(unless_aside(home, Tie::Folder)),
            (None, None) => {
                let mentioned = [stem].into_iter().chain(folders()).find_map(|name| self.problems.mentioned(name));
                let only = self.problems.only().filter(|_| !self.neighbours.contains(&stem.to_lowercase()));
                let by_default = || only.map(|problem| unless_aside(problem, Tie::Default));
                mentioned.map(|problem| unless_aside(problem, Tie::Word)).or_else(by_default)
            }
        }
    }
}
