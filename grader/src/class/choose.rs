//! Chooses one student's submission for a problem from among the files that are matched to it.

use std::collections::BTreeSet;

use super::problems::{Problems, is_generic};
use super::program::{self, CodeFiles, StudentProgram};
use super::student_file::{MatchKind, StudentFile};
use super::work::Placement;
use super::{ClassSearch, ProblemChoice, StudentSubmission, names};
use crate::content::paths;

/// Among more files than this for one problem, what each imports is not looked at.
const MAX_CANDIDATES: usize = 50;

type FileList<'a> = Vec<&'a StudentFile<'a>>;

pub struct Chooser<'a> {
    pub search: &'a ClassSearch<'a>,
    pub problems: &'a Problems<'a>,
    pub files: &'a [StudentFile<'a>],
    pub code: CodeFiles<'a>,
}

pub struct Choice {
    pub submission: StudentSubmission,
    /// When the attempt that counts was sent.
    pub time: String,
    /// Says which file was taken, where its name does not.
    pub note: Option<String>,
}

impl<'a> Chooser<'a> {
    /// Marks the files that the choice accounts for as used.
    pub fn choose(&self, problem: &str) -> Option<Choice> {
        let is_output_only = self.search.output_only.iter().any(|id| id == problem);
        let candidates = if is_output_only { self.outputs(problem) } else { self.programs(problem) };
        let time = candidates.iter().map(|file| &file.item.attempt.time).max()?.clone();
        // A file that has no time may be the latest.
        let is_current = |file: &&StudentFile| file.item.attempt.time == time || file.item.attempt.time.is_empty();
        let (current, earlier): (FileList, FileList) = candidates.into_iter().partition(is_current);
        let is_replaced = |file: &&StudentFile| current.iter().any(|other| replaces(other, file));
        let (replaced, current): (FileList, FileList) = current.iter().copied().partition(is_replaced);
        let submission_of = |files: FileList<'a>| {
            if is_output_only { (output_submission(&files), None) } else { self.program_submission(problem, files) }
        };
        let (mut submission, note) = submission_of(current);

        let mut earlier = [earlier, replaced].concat();
        earlier.sort_by_key(|file| &file.item.attempt);
        earlier.iter().for_each(|file| file.is_used.set(true));
        for attempt in earlier.chunk_by(|a, b| a.item.attempt == b.item.attempt) {
            submission.earlier_attempts.push(submission_of(attempt.to_vec()).0);
        }
        Some(Choice { submission, time, note })
    }

    /// The sources that are matched to a problem or, with none, the executables, or else sources that will be JE.
    fn programs(&self, problem: &str) -> FileList<'a> {
        let matched = || self.files.iter().filter(|file| file.match_for(problem).is_some());
        let sources: FileList = matched().filter(|file| file.language.is_some()).collect();
        if !sources.is_empty() {
            return sources;
        }
        // Beside a source for another problem, an `a.out` is most likely built from it.
        let has_sources = self.files.iter().any(|file| file.language.is_some());
        let may_count = |file: &&StudentFile| !has_sources || file.match_for(problem) != Some(MatchKind::OnlyProblem);
        let executables: FileList = matched().filter(may_count).filter(|file| file.is_executable()).collect();
        if !executables.is_empty() {
            return executables;
        }
        matched().filter(|file| names::is_in_another_language(file.path())).collect()
    }

    fn program_submission(&self, problem: &str, mut candidates: FileList<'a>) -> (StudentSubmission, Option<String>) {
        self.drop_unlikely(problem, &mut candidates);
        let gather = |entry: &'a StudentFile<'a>| match candidates.len() {
            ..=MAX_CANDIDATES => (entry, self.code.gather(entry, problem)),
            _ => (entry, program::alone(entry)),
        };
        let mut programs: Vec<_> = candidates.iter().copied().map(gather).collect();
        let mut imported = BTreeSet::new();
        for (entry, parts) in &programs {
            imported.extend(parts.values().map(|part| part.shown()).filter(|part| *part != entry.shown()));
        }
        prefer(&mut programs, |(entry, _)| !imported.contains(entry.shown()));
        // Of files that import each other, the one with the problem's name is the program.
        if programs.iter().all(|(entry, _)| imported.contains(entry.shown())) {
            prefer(&mut programs, |(entry, _)| entry.match_for(problem) == Some(MatchKind::Name));
        }
        programs.sort_by_key(|(entry, _)| entry.shown().len());
        for part in programs.iter().flat_map(|(_, parts)| parts.values()) {
            part.is_used.set(true);
        }

        let (entry, parts) = &programs[0];
        let digests = |parts: &StudentProgram| -> BTreeSet<_> {
            parts.values().map(|part| part.blob().map(|blob| blob.digest())).collect()
        };
        let (source, note) = if programs[1..].iter().all(|(_, other)| digests(other) == digests(parts)) {
            let note = self.needs_note(entry, problem).then(|| format!("{} was taken for {problem}", entry.shown()));
            (program::source(parts, Some(entry)).map(|source| source.with_encoding(self.search.encoding)), note)
        } else {
            (Err(ambiguity(problem, programs.iter().map(|(entry, _)| *entry).collect())), None)
        };
        let late = parts.values().any(|part| part.item.attempt.late);
        (
            StudentSubmission {
                file: entry.shown().into(),
                source,
                late,
                time: entry.item.time(),
                stamp: None,
                earlier_attempts: Vec::new(),
            },
            note,
        )
    }

    /// Drops the files that give way to another. Whatever is left has an equal claim, `a.py` and `a_v2.py` alike.
    fn drop_unlikely(&self, problem: &str, candidates: &mut FileList<'a>) {
        let kind = |file: &StudentFile| file.match_for(problem);
        // A problem may itself be called `test`.
        prefer(candidates, |file| {
            kind(file) == Some(MatchKind::Name) || !names::is_auxiliary(names::split(file.path()).1)
        });
        prefer(candidates, |file| kind(file) != Some(MatchKind::OnlyProblem));
        prefer(candidates, |file| !names::is_auxiliary(file.path()));
        let is_named = |file: &StudentFile| matches!(kind(file), Some(MatchKind::Name | MatchKind::Word));
        let named: FileList = candidates.iter().copied().filter(|file| is_named(file)).collect();
        candidates.retain(|file| {
            let folder = file.problem_folder(self.problems).map_or(names::split(file.path()).0, |(_, folder)| folder);
            is_named(file) || !named.iter().any(|named| named.path().starts_with(folder))
        });
        prefer(candidates, |file| file.file.has_main() != Some(false));
        prefer(candidates, |file| file.blob().ok().is_none_or(|blob| blob.size() > 0));
    }

    fn needs_note(&self, entry: &StudentFile, problem: &str) -> bool {
        match entry.match_for(problem) {
            Some(MatchKind::Name) | None => false,
            _ if entry.item.placement != Placement::Unknown || self.search.choice == ProblemChoice::Placeholder => {
                false
            }
            Some(MatchKind::Folder) => names::is_auxiliary(names::split(entry.path()).1),
            Some(MatchKind::Word | MatchKind::FolderWord) => true,
            Some(MatchKind::OnlyProblem) => {
                self.search.choice != ProblemChoice::Named || !is_generic(names::stem(entry.path()))
            }
        }
    }

    /// The files that may be outputs of an output-only problem.
    fn outputs(&self, problem: &str) -> FileList<'a> {
        let is_only_one = self.search.output_only.len() == 1;
        let is_output = |file: &&StudentFile| {
            let extension = names::extension(file.path());
            let is_numbered = file.path().contains(|letter: char| letter.is_ascii_digit());
            let is_likely = is_only_one && is_numbered && names::is_among(&extension, "out txt ans sol");
            let is_free = file.matched.is_none() && file.item.placement != Placement::Unmatched;
            (file.match_for(problem).is_some() || is_free && is_likely)
                && !file.is_code()
                && !names::is_among(&extension, "in inp exe o class pdf md docx bak")
                && !file.is_executable()
        };
        self.files.iter().filter(is_output).collect()
    }
}

fn output_submission(outputs: &FileList) -> StudentSubmission {
    outputs.iter().for_each(|file| file.is_used.set(true));
    let folder = paths::common_folder(outputs.iter().map(|file| file.shown())).trim_end_matches('/');
    StudentSubmission {
        file: if folder.is_empty() { outputs[0].shown() } else { folder }.into(),
        source: program::source(&outputs.iter().map(|file| (file.path().to_owned(), *file)).collect(), None),
        late: outputs.iter().any(|file| file.item.attempt.late),
        time: outputs[0].item.time(),
        stamp: None,
        earlier_attempts: Vec::new(),
    }
}

fn ambiguity(problem: &str, files: FileList) -> String {
    let top_folders: BTreeSet<_> = files.iter().map(|file| file.path().split_once('/').map(|(top, _)| top)).collect();
    let may_be_students = top_folders.len() > 1 && !top_folders.contains(&None);
    let hint = if may_be_students {
        ", or if they are several students', use --pattern, such as '{group}/{student}'"
    } else {
        ""
    };
    let files: Vec<_> = files.iter().map(|file| file.shown()).collect();
    format!("it is ambiguous which file is for {problem}: {}; keep one{hint}", files.join(", "))
}

/// Whether Canvas got `later` after `file`, under the same name. The name of an uploaded zip does not count.
fn replaces(later: &StudentFile, file: &StudentFile) -> bool {
    fn inside_zip<'a>(file: &'a StudentFile) -> &'a str {
        file.path().split_once('/').map_or(file.path(), |(_, inner)| inner)
    }
    later.item.attempt.serial > file.item.attempt.serial && inside_zip(later) == inside_zip(file)
}

/// Keeps the items that pass a test, if there are several and some do.
fn prefer<T>(items: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if items.len() > 1 && items.iter().any(&test) {
        items.retain(test);
    }
}
