//! Which of a student's files answers which problem.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::layout::{Item, Role, Work};
use super::problems::{Problems, single};
use super::program::{self, Parts, Piece};
use super::tree::Found;
use super::{Search, Student, Submission, Unplaced, names};

const MOST_FILES: usize = 20_000;
const MOST_SOURCES: usize = 1000;

/// What ties a file to a problem, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    Name,
    Folder,
    Word,
    /// There is just one problem.
    Default,
}

pub struct Placer<'a> {
    search: &'a Search<'a>,
    problems: &'a Problems<'a>,
    /// Stems that lie beside the only problem's sources: other problems, by the look of it.
    neighbours: HashSet<String>,
}

/// One student's share of a class.
#[derive(Default)]
pub struct Placed {
    pub student: Student,
    pub unplaced: Vec<Unplaced>,
    pub ignored: Vec<String>,
    pub notes: Vec<String>,
    /// The time of the attempt that counts, for each problem.
    times: BTreeMap<String, String>,
    sealed: Vec<Sealed>,
}

/// Work that cannot be looked into.
struct Sealed {
    submission: Submission,
    problem: Option<String>,
    time: String,
}

impl<'a> Placer<'a> {
    pub fn new(search: &'a Search, problems: &'a Problems, works: &BTreeMap<String, Work>) -> Self {
        let mut counts = BTreeMap::<String, usize>::new();
        for work in works.values().filter(|_| problems.only().is_some()) {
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
        let mut placed = Placed { student, ..Placed::default() };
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
        // Of two uploads with one name, the later is found first.
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.item.attempt.serial));
        let ties = pieces.iter().map(|piece| self.tie(piece, &pieces)).collect();
        Files { placer: self, pieces: &pieces, ties, used: RefCell::default() }.place(&mut placed);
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
        match (named, home) {
            // `b/a.cpp` is for `b`, unless `b/b.cpp` is; an archive is named for whatever was selected first.
            (Some(named), Some((home, name))) if named != home && !names::is_archive(name) && !has_its_own(home) => {
                Some((home, Tie::Folder))
            }
            (Some(named), _) => Some((named, Tie::Name)),
            (None, Some((home, _))) => Some((home, Tie::Folder)),
            (None, None) => {
                let mentioned = [stem].into_iter().chain(folders()).find_map(|name| self.problems.mentioned(name));
                let only = self.problems.only().filter(|_| !self.neighbours.contains(&stem.to_lowercase()));
                mentioned.map(|problem| (problem, Tie::Word)).or(only.map(|problem| (problem, Tie::Default)))
            }
        }
    }
}

impl Placed {
    /// Makes JE of every problem whose latest attempt may be in an archive that cannot be opened.
    pub fn doubt_what_is_sealed(&mut self, graded: &BTreeSet<String>) {
        for Sealed { submission, problem: named, time } in self.sealed.drain(..) {
            for problem in graded.iter().filter(|problem| named.as_ref().is_none_or(|named| named == *problem)) {
                if self.times.get(problem).is_none_or(|counted| *counted < time) {
                    self.times.insert(problem.clone(), time.clone());
                    let earlier = self.student.submissions.remove(problem);
                    let earlier = earlier.map(|earlier| [earlier.earlier_attempts, vec![earlier.file]].concat());
                    let submission = Submission { earlier_attempts: earlier.unwrap_or_default(), ..submission.clone() };
                    self.student.submissions.insert(problem.clone(), submission);
                }
            }
        }
    }

    fn seal(&mut self, item: &Item, file: &str, why: &str, problem: Option<String>) {
        self.unplaced.push(Unplaced { file: file.into(), reason: why.into() });
        let source = Err(format!("cannot open {file}: {why}"));
        let submission =
            Submission { file: file.into(), source, late: item.attempt.late, earlier_attempts: Vec::new() };
        self.sealed.push(Sealed { submission, problem, time: item.attempt.time.clone() });
    }

    fn cannot_place(&mut self, item: &Item, reason: impl Into<String>) {
        self.unplaced.push(Unplaced { file: item.shown.clone(), reason: reason.into() });
    }
}

/// One student's files, while they are being placed.
struct Files<'a> {
    placer: &'a Placer<'a>,
    pieces: &'a [Piece<'a>],
    ties: Vec<Option<(&'a str, Tie)>>,
    used: RefCell<BTreeSet<usize>>,
}

impl Files<'_> {
    fn place(&self, placed: &mut Placed) {
        let search = self.placer.search;
        let tied: BTreeSet<_> = self.ties.iter().flatten().map(|(problem, _)| *problem).collect();
        for problem in search.problems {
            let is_outputs = search.output_only.contains(problem);
            let claims = match () {
                () if is_outputs => self.outputs(problem),
                () if tied.contains(problem.as_str()) => self.claims(problem),
                () => continue,
            };
            let time = |index: &usize| &self.pieces[*index].item.attempt.time;
            let Some(latest) = claims.iter().map(time).max() else { continue };
            let (current, mut earlier): (Vec<_>, Vec<_>) = claims.iter().partition(|index| time(index) == latest);
            let mut submission = if is_outputs {
                self.output_submission(&current, &mut earlier)
            } else {
                self.program_submission(problem, current, &mut earlier, &mut placed.notes)
            };
            earlier.sort_by_key(|index| &self.pieces[*index].item.attempt);
            submission.earlier_attempts = earlier.iter().map(|index| self.shown(*index).to_owned()).collect();
            self.used.borrow_mut().extend(earlier);
            placed.times.insert(problem.clone(), latest.clone());
            placed.student.submissions.insert(problem.clone(), submission);
        }
        (0..self.pieces.len())
            .filter(|index| !self.used.borrow().contains(index))
            .for_each(|index| self.leave(index, placed));
    }

    fn shown(&self, index: usize) -> &str {
        &self.pieces[index].item.shown
    }

    fn tie(&self, index: usize, problem: &str) -> Option<Tie> {
        self.ties[index].filter(|(tied, _)| *tied == problem).map(|(_, tie)| tie)
    }

    /// The sources that may be a problem's program or, with none, the executables.
    fn claims(&self, problem: &str) -> Vec<usize> {
        let tied = || (0..self.pieces.len()).filter(|index| self.tie(*index, problem).is_some());
        let sources: Vec<_> = tied().filter(|index| self.pieces[*index].language.is_some()).collect();
        if !sources.is_empty() {
            return sources;
        }
        let has_sources = self.pieces.iter().any(|piece| piece.language.is_some());
        let is_claim = |index: &usize| !(has_sources && self.tie(*index, problem) == Some(Tie::Default));
        tied().filter(is_claim).filter(|index| self.pieces[*index].is_executable()).collect()
    }

    fn program_submission(
        &self,
        problem: &str,
        mut claims: Vec<usize>,
        earlier: &mut Vec<usize>,
        notes: &mut Vec<String>,
    ) -> Submission {
        let pieces = self.pieces;
        let surest = claims.iter().filter_map(|index| self.tie(*index, problem)).min();
        claims.retain(|index| self.tie(*index, problem) == surest);
        self.drop_replaced(&mut claims, earlier);
        narrow(&mut claims, |index| !names::is_aside(&pieces[index].path));
        narrow(&mut claims, |index| pieces[index].blob().is_err() || pieces[index].outline().has_main != Some(false));
        narrow(&mut claims, |index| pieces[index].blob().ok().is_none_or(|blob| blob.size() > 0));

        let gather = |entry: usize| {
            let together = |index: &usize| pieces[*index].item.attempt.time == pieces[entry].item.attempt.time;
            let is_rival = |index: &usize| {
                let is_named = self.ties[*index].is_some_and(|(tied, tie)| tie == Tie::Name || tied != problem);
                is_named && pieces[*index].language.is_some()
            };
            let pool: Vec<_> = (0..pieces.len()).filter(together).collect();
            program::gather(pieces, entry, &pool, &pool.iter().copied().filter(is_rival).collect())
        };
        let programs: BTreeMap<usize, Parts> = claims.iter().map(|entry| (*entry, gather(*entry))).collect();
        let needed: HashSet<_> =
            programs.iter().flat_map(|(entry, parts)| parts.values().filter(move |part| *part != entry)).collect();
        narrow(&mut claims, |index| !needed.contains(&index));
        claims.sort_by_key(|index| self.shown(*index).len());
        self.used.borrow_mut().extend(claims.iter().flat_map(|entry| programs[entry].values()));

        let entry = claims[0];
        let digests = |entry: &usize| -> BTreeSet<_> {
            programs[entry].values().map(|part| pieces[*part].blob().map(|blob| blob.digest())).collect()
        };
        let source = if claims[1..].iter().all(|other| digests(other) == digests(&entry)) {
            if surest == Some(Tie::Word) || surest == Some(Tie::Default) && !self.placer.search.chosen {
                notes.push(format!("{} was taken for {problem}", self.shown(entry)));
            }
            program::source(pieces, &programs[&entry], Some(entry))
        } else {
            let files: Vec<_> = claims.iter().map(|index| self.shown(*index)).collect();
            Err(format!("it is ambiguous which file is for {problem}: {}; keep one", files.join(", ")))
        };
        let late = programs[&entry].values().any(|part| pieces[*part].item.attempt.late);
        Submission { file: self.shown(entry).into(), source, late, earlier_attempts: Vec::new() }
    }

    /// Moves the uploads that a later one of the same name replaced.
    fn drop_replaced(&self, claims: &mut Vec<usize>, earlier: &mut Vec<usize>) {
        let is_replaced = |piece: &Piece| {
            let is_later = |other: &Piece| other.item.attempt.serial > piece.item.attempt.serial;
            self.pieces.iter().any(|other| is_later(other) && unzipped(&other.path) == unzipped(&piece.path))
        };
        let (replaced, kept): (Vec<_>, Vec<_>) = claims.iter().partition(|index| is_replaced(&self.pieces[**index]));
        if !kept.is_empty() {
            *claims = kept;
            earlier.extend(replaced);
        }
    }

    /// The files that may be outputs of an output-only problem.
    fn outputs(&self, problem: &str) -> Vec<usize> {
        let is_alone =
            single(self.placer.search.output_only.iter().filter(|id| self.placer.problems.is_graded(id))).is_some();
        let is_output = |index: &usize| {
            let piece = &self.pieces[*index];
            let extension = names::extension(&piece.path);
            let is_numbered = piece.path.contains(|letter: char| letter.is_ascii_digit());
            let is_likely = is_alone && is_numbered && names::is_among(&extension, "out txt ans sol");
            (self.tie(*index, problem).is_some()
                || self.ties[*index].is_none() && piece.item.role != Role::Spare && is_likely)
                && !piece.is_code()
                && !names::is_among(&extension, "in inp exe o class pdf md docx bak")
                && !piece.is_executable()
        };
        (0..self.pieces.len()).filter(is_output).collect()
    }

    fn output_submission(&self, outputs: &[usize], earlier: &mut Vec<usize>) -> Submission {
        let mut outputs = outputs.to_vec();
        self.drop_replaced(&mut outputs, earlier);
        self.used.borrow_mut().extend(&outputs);
        let folder = program::common_folder(outputs.iter().map(|index| self.shown(*index))).trim_end_matches('/');
        let parts = outputs.iter().map(|index| (self.pieces[*index].path.clone(), *index)).collect();
        Submission {
            file: if folder.is_empty() { self.shown(outputs[0]) } else { folder }.into(),
            source: program::source(self.pieces, &parts, None),
            late: outputs.iter().any(|index| self.pieces[*index].item.attempt.late),
            earlier_attempts: Vec::new(),
        }
    }

    /// Says why a file is in no submission.
    fn leave(&self, index: usize, placed: &mut Placed) {
        let (piece, problems) = (&self.pieces[index], self.placer.problems);
        let (stem, tied) = (names::stem(&piece.path), self.ties[index].map(|(problem, _)| problem));
        let submissions = &placed.student.submissions;
        let counted = tied.and_then(|problem| submissions.get(problem));
        let is_covered = match tied.or(problems.named(names::stem(stem))) {
            Some(problem) => submissions.contains_key(problem),
            None => !submissions.is_empty(),
        };
        let is_leftover = piece.language.is_none() && (names::is_by_product(&piece.path) || piece.is_executable());
        let is_replaced = placed.times.values().min().is_some_and(|time| piece.item.attempt.time < *time);
        let reason = match &piece.item.found {
            _ if tied.is_some_and(|problem| !problems.is_graded(problem))
                || is_leftover && is_covered
                || is_replaced =>
            {
                return placed.ignored.push(piece.item.shown.clone());
            }
            Found::Lost(why) => why.clone(),
            _ if piece.item.role == Role::Spare => "it does not match --pattern".into(),
            _ if names::is_among(&piece.path, "onlinetext.html text.html link.html") => {
                "it is pasted text or a link; save the program as a file".into()
            }
            _ if piece.language.is_none() && piece.is_code() => "no program includes it".into(),
            _ if piece.language.is_none() && !piece.is_executable() => "it is not a program in a known language".into(),
            _ => match (counted, problems.nearest(stem), problems.only()) {
                (Some(counted), ..) => format!("{} was judged instead", counted.file),
                (_, Some(problem), _) => format!("no problem has its name; if it is for {problem}, rename it"),
                (_, _, Some(problem)) => {
                    format!("it seems to be for another problem; if it is for {problem}, rename it")
                }
                _ => "no problem has its name; rename it, or name one problem with --problem".into(),
            },
        };
        placed.cannot_place(piece.item, reason);
    }
}

/// Keeps the claims that pass a test, if there are several and some do.
fn narrow(claims: &mut Vec<usize>, test: impl Fn(usize) -> bool) {
    if claims.len() > 1 && claims.iter().any(|index| test(*index)) {
        claims.retain(|index| test(*index));
    }
}

/// A path without the zip that was uploaded, whose name changes from one upload to the next.
fn unzipped(path: &str) -> &str {
    path.split_once('/').map_or(path, |(_, inner)| inner)
}
