//! Chooses one program for each problem from among a student's files, and says why the rest were not chosen.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::layout::Role;
use super::piece::Piece;
use super::placed::Placed;
use super::problems::{Problems, Tie};
use super::program::{self, Parts};
use super::tree::Found;
use super::{Search, Submission, names};

/// Among more files than this for one problem, nothing is chosen.
const MOST_RIVALS: usize = 50;

/// One student's files, while they are being placed.
pub struct Files<'a> {
    pub search: &'a Search<'a>,
    pub problems: &'a Problems<'a>,
    pub pieces: &'a [Piece<'a>],
    pub ties: Vec<Option<(&'a str, Tie)>>,
    pub used: RefCell<BTreeSet<usize>>,
}

impl Files<'_> {
    pub fn place(&self, placed: &mut Placed) {
        let search = self.search;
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

    /// The sources that may be a problem's program or, with none, the executables, or else sources that will be JE.
    fn claims(&self, problem: &str) -> Vec<usize> {
        let tied = || (0..self.pieces.len()).filter(|index| self.tie(*index, problem).is_some());
        let sources: Vec<_> = tied().filter(|index| self.pieces[*index].language.is_some()).collect();
        if !sources.is_empty() {
            return sources;
        }
        let has_sources = self.pieces.iter().any(|piece| piece.language.is_some());
        let is_claim = |index: &usize| !has_sources || self.tie(*index, problem) < Some(Tie::Default);
        let executables: Vec<_> = tied().filter(is_claim).filter(|index| self.pieces[*index].is_executable()).collect();
        let foreign = || tied().filter(|index| names::is_in_another_language(&self.pieces[*index].path)).collect();
        if executables.is_empty() { foreign() } else { executables }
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
            if claims.len() > MOST_RIVALS {
                return Parts::from([(pieces[entry].path.clone(), entry)]);
            }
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
            if matches!(surest, Some(Tie::Word | Tie::Aside)) || surest == Some(Tie::Default) && !self.search.chosen {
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
        let is_alone = self.search.output_only.len() == 1;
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
        let (piece, problems) = (&self.pieces[index], self.problems);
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
