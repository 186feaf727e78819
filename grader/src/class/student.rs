//! Turns one student's files into their submissions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::choose::Chooser;
use super::problems::Problems;
use super::program::CodeFiles;
use super::student_file::{Match, MatchKind, StudentFile};
use super::tree::Leaf;
use super::work::{Item, Placement, StudentWork};
use super::{ClassSearch, Student, StudentSubmission, Unplaced, names};
use crate::archive::MAX_DEPTH;
use crate::content::paths;

const MAX_FILES: usize = 20_000;
const MAX_SOURCES: usize = 1000;

/// One student's part of a [`Class`](super::Class).
#[derive(Default)]
pub struct StudentPart {
    pub student: Student,
    pub unplaced: Vec<Unplaced>,
    pub ignored: Vec<String>,
    pub notes: Vec<String>,
    /// The time of the attempt that counts, for each problem.
    times: BTreeMap<String, String>,
    unreadable: Vec<UnreadableArchive>,
}

/// An archive or a folder that cannot be looked into.
struct UnreadableArchive {
    /// The JE that it gives.
    submission: StudentSubmission,
    /// The problem that its name or its folder's stands for.
    problem: Option<String>,
    time: String,
}

impl StudentPart {
    pub fn new(id: &str, work: &StudentWork, search: &ClassSearch, problems: &Problems) -> Self {
        let student = Student { id: id.into(), name: work.name.clone(), ..Student::default() };
        let (mut part, mut files) = (Self { student, ..Self::default() }, Vec::new());
        for item in &work.items {
            match &item.found {
                Leaf::Clutter | Leaf::ClutterFolder => part.ignored.push(item.shown.clone()),
                // The receipt of a download.
                Leaf::File(_) if item.own.is_empty() => part.ignored.push(item.shown.clone()),
                Leaf::Refused(why) => part.cannot_place(&item.shown, why),
                Leaf::UnreadableArchive(why) => part.cannot_open(item, &item.shown, why, problem_of(item, problems)),
                Leaf::File(_) | Leaf::UnreadableFile(_) => files.push(StudentFile::new(item, search, problems)),
            }
        }
        let is_too_deep = |item: &Item| item.found.fault().is_some() && item.shown.matches('/').count() >= MAX_DEPTH;
        let sources = files.iter().filter(|file| file.is_code()).count();
        if files.len() > MAX_FILES || sources > MAX_SOURCES || work.items.iter().any(is_too_deep) {
            let folder = paths::common_folder(work.items.iter().map(|item| item.shown.as_str()));
            let why = format!(
                "{id} is over the limit of {MAX_SOURCES} sources, {MAX_FILES} files or {MAX_DEPTH} folders deep"
            );
            part.unreadable.clear();
            part.cannot_open(&work.items[0], folder.trim_end_matches('/'), &why, None);
            return part;
        }
        // Of two uploads with one name, the later is found first; of a file and its copy, the file.
        files.sort_by_key(|file| (Reverse(file.item.attempt.serial), file.path() != file.item.own));
        part.match_misplaced_files(&mut files, problems);

        let chooser = Chooser { search, problems, files: &files, code: CodeFiles::new(&files) };
        for problem in search.problems {
            if let Some(choice) = chooser.choose(problem) {
                part.notes.extend(choice.note);
                part.times.insert(problem.clone(), choice.time);
                part.student.submissions.insert(problem.clone(), choice.submission);
            }
        }
        for file in files.iter().filter(|file| !file.is_used.get()) {
            match part.why_left_out(file, problems) {
                Some(reason) => part.cannot_place(file.shown(), &reason),
                None => part.ignored.push(file.shown().into()),
            }
        }
        part
    }

    /// `sum/max.py` is for `max`, unless `max/` has a source too. A note says which it was.
    fn match_misplaced_files<'a>(&mut self, files: &mut [StudentFile<'a>], problems: &Problems<'a>) {
        let sources = files.iter().filter(|file| file.language.is_some());
        let at_home = |file: &StudentFile<'a>| {
            file.problem_folder(problems).map(|(problem, _)| problem).filter(|home| file.match_for(home).is_some())
        };
        let in_own_folder: BTreeSet<_> = sources.filter_map(at_home).collect();
        for file in files.iter_mut().filter(|file| file.language.is_some()) {
            let (Some(Match { problem: named, .. }), Some((home, folder))) =
                (file.matched, file.problem_folder(problems))
            else {
                continue;
            };
            // An archive is named for whichever file was selected first.
            if named == home
                || file.item.placement != Placement::Unknown
                || names::is_archive(folder.trim_end_matches('/'))
            {
                continue;
            }
            let problem = if in_own_folder.contains(named) { home } else { named };
            if problem == home {
                file.matched = Some(Match { problem, kind: MatchKind::Folder });
            }
            if (problems.is_graded(named) || problems.is_graded(home)) && !in_own_folder.contains(home) {
                let note = format!(
                    "{} is named for {named} in the folder of {home}, and was taken for {problem}",
                    file.shown()
                );
                self.notes.push(note);
            }
        }
    }

    /// Why a file is in no submission; nothing if it is not worth a warning.
    fn why_left_out(&self, file: &StudentFile, problems: &Problems) -> Option<String> {
        let (stem, problem) = (names::stem(file.path()), file.matched.map(|matched| matched.problem));
        let submissions = &self.student.submissions;
        let has_submission = match problem.or(problems.named(names::stem(stem))) {
            Some(problem) => submissions.contains_key(problem),
            None => !submissions.is_empty(),
        };
        let is_by_product = file.language.is_none() && (names::is_by_product(file.path()) || file.is_executable());
        // A file outside the dated folders belongs to no attempt, so none replaces it.
        let time = &file.item.attempt.time;
        let is_replaced = !time.is_empty() && self.times.values().min().is_some_and(|counted| time < counted);
        if problem.is_some_and(|problem| !problems.is_graded(problem)) || is_by_product && has_submission || is_replaced
        {
            return None;
        }
        Some(if let Some(why) = file.item.found.fault() {
            why.into()
        } else if file.item.placement == Placement::Unmatched {
            "it does not match --pattern".into()
        } else if names::is_among(file.path(), "onlinetext.html text.html link.html") {
            "it is pasted text or a link; save the program as a file".into()
        } else if file.language.is_none() && file.is_code() {
            "no program includes it".into()
        } else if file.language.is_none() && !file.is_executable() {
            "it is not a program in a known language".into()
        } else if let Some(counted) = problem.and_then(|problem| submissions.get(problem)) {
            format!("{} was judged instead", counted.file)
        } else if let Some(problem) = problems.nearest(stem) {
            format!("no problem has its name; if it is for {problem}, rename it")
        } else {
            "no problem has its name; rename it, or name one problem with --problem".into()
        })
    }

    /// Makes JE of every problem whose latest attempt may be in an archive that cannot be opened.
    pub fn fail_unreadable_archives(&mut self, graded: &BTreeSet<String>) {
        for UnreadableArchive { submission, problem: named, time } in self.unreadable.drain(..) {
            for problem in graded.iter().filter(|problem| named.as_ref().is_none_or(|named| named == *problem)) {
                if self.times.get(problem).is_none_or(|counted| *counted < time) {
                    self.times.insert(problem.clone(), time.clone());
                    let earlier = self.student.submissions.remove(problem);
                    let earlier = earlier.map(StudentSubmission::into_attempts);
                    let submission =
                        StudentSubmission { earlier_attempts: earlier.unwrap_or_default(), ..submission.clone() };
                    self.student.submissions.insert(problem.clone(), submission);
                }
            }
        }
    }

    fn cannot_open(&mut self, item: &Item, file: &str, why: &str, problem: Option<String>) {
        self.cannot_place(file, why);
        let source = Err(format!("cannot open {file}: {why}"));
        let submission = StudentSubmission {
            file: file.into(),
            source,
            late: item.attempt.late,
            time: item.time(),
            stamp: None,
            earlier_attempts: Vec::new(),
        };
        self.unreadable.push(UnreadableArchive { submission, problem, time: item.attempt.time.clone() });
    }

    fn cannot_place(&mut self, file: &str, reason: &str) {
        self.unplaced.push(Unplaced { file: file.into(), reason: reason.into() });
    }
}

fn problem_of(archive: &Item, problems: &Problems) -> Option<String> {
    match &archive.placement {
        Placement::Problem(problem) => Some(problem.clone()),
        _ => archive.own.rsplit('/').find_map(|part| problems.named(names::unarchived(part))).map(str::to_owned),
    }
}
