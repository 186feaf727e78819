//! The `--out` folder. It shows one class on one homework; `earlier/` holds the others, and what regrades replaced.
//!
//! It only stores. The `grading` module decides which stored results a run continues.

mod changes;
mod record;
mod version1;
mod written;

use std::cell::OnceCell;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use self::changes::Differences;
pub use self::changes::{ScoreChange, ScoredVerdict};
pub use self::record::{
    AssignmentState, Batch, FolderRecord, GradingSettings, KeptStudent, KeptSubmission, LayoutOptions, ProblemRules,
    RECORD, RosterFile,
};
use self::version1::OldRecord;
use self::written::{Contents, WrittenFiles};
use super::html::{self, Extras};
use super::{feedback, sheets};
use crate::class::RESULTS_MARK;
use crate::content::{Blob, Digest};
use crate::files;
use crate::results::{self, Results};
use crate::similarity::SimilarPair;

const RESULTS: &str = "results.json";
const SCORES: &str = "scores.csv";
const WORKBOOK: &str = "scores.xlsx";
pub const GRADEBOOK: &str = "gradebook.csv";
const EARLIER: &str = "earlier";
const TERM_MANIFEST: &str = ".grader/term.json";
const LOCK: &str = ".grader/lock";

/// From when it is opened until it is dropped, no other grader reads or writes it.
pub struct ResultsFolder {
    path: PathBuf,
    lock: Option<File>,
}

/// The results of one class: those that the folder shows, or some in `earlier/`.
pub struct StoredResults {
    pub record: FolderRecord,
    files: WrittenFiles,
    results: OnceCell<Option<Results>>,
}

/// All that the folder is to show.
pub struct Update<'a> {
    /// The stored results that these replace. Any others that the folder shows are moved to `earlier/`.
    pub base: Option<&'a StoredResults>,
    pub record: &'a mut FolderRecord,
    pub results: &'a Results,
    pub extras: Extras,
    /// Finding similar sources is slow, so it is asked for only if the pages have to be drawn again.
    pub find_pairs: fn(&Extras) -> Vec<SimilarPair>,
    pub gradebook: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Saved {
    pub changes: Vec<ScoreChange>,
    /// Where the results of another class went.
    pub archived: Option<PathBuf>,
    pub notes: Vec<String>,
}

impl ResultsFolder {
    /// Writes nothing. `on_wait` is called if another grader has the folder.
    pub fn open(path: &Path, on_wait: impl FnOnce()) -> Self {
        let lock = File::options().append(true).open(path.join(LOCK)).ok();
        // Other errors are passed over, since some network file systems have no locks.
        if let Some(lock) = &lock
            && let Err(TryLockError::WouldBlock) = lock.try_lock()
        {
            on_wait();
            let _ = lock.lock();
        }
        Self { path: path.to_owned(), lock }
    }

    /// Makes the folder, and fails now if it could not be written later.
    pub fn create(&mut self) -> Result<()> {
        let attempt = || {
            fs::create_dir_all(self.path.join(RESULTS_MARK))?;
            rustix::fs::access(&self.path, rustix::fs::Access::WRITE_OK)?;
            File::options().append(true).create(true).open(self.path.join(LOCK))
        };
        let lock = attempt()
            .with_context(|| format!("cannot write to {}; name another folder with --out", self.path.display()))?;
        let _ = self.lock.get_or_insert(lock).lock();
        Ok(())
    }

    /// The results that the folder shows.
    pub fn current(&self) -> Result<Option<StoredResults>> {
        self.read(&self.path)
    }

    /// The record of the results that a folder shows, unless it is of version 1. It is much quicker to read than all of
    /// them, and is always whole, so it waits for no other grader.
    pub fn record_in(folder: &Path) -> Result<Option<FolderRecord>> {
        let path = folder.join(RECORD);
        let Some((record::VERSION, json)) = record::read_versioned(&path)? else { return Ok(None) };
        let mut record: FolderRecord = serde_json::from_slice(&json).with_context(|| record::damaged(&path))?;
        record.follow_move(&storable(folder)?);
        Ok(Some(record))
    }

    /// Writes the term's files beside whatever else the folder shows. Returns notes.
    pub fn save_term(&self, files: Vec<(String, Vec<u8>)>) -> Result<Vec<String>> {
        let (written, mut notes) = (WrittenFiles::open_list(&self.path, TERM_MANIFEST)?, Vec::new());
        let key = Digest::of(&files);
        let files = files.into_iter().map(|(name, bytes)| (name, Contents::Bytes(bytes))).collect();
        let drafts = written.draft(files, Some(&written))?;
        written.replace(drafts, &[], key, "term", &mut notes)?;
        Ok(notes)
    }

    /// The results in `earlier/` that can be read, the latest first.
    pub fn earlier(&self) -> impl Iterator<Item = StoredResults> {
        let folders = fs::read_dir(self.path.join(EARLIER)).into_iter().flatten().flatten();
        let mut all: Vec<_> = folders.filter_map(|entry| WrittenFiles::open(&entry.path()).ok()).collect();
        all.retain(|files| !files.is_empty());
        all.sort_by_key(|files| std::cmp::Reverse((files.written(), files.path.clone())));
        all.into_iter().filter_map(|files| self.read(&files.path).ok()?)
    }

    /// The results in one folder of `earlier/`.
    pub fn earlier_at(&self, path: &Path) -> Result<StoredResults> {
        let (earlier, real) = (self.path.join(EARLIER), path.canonicalize().ok());
        let is_inside = real.is_some_and(|real| real.parent() == earlier.canonicalize().ok().as_deref());
        ensure!(
            is_inside,
            "{} is not a folder of {}; --out names the results folder",
            path.display(),
            earlier.display()
        );
        self.read(path)?.with_context(|| format!("{} holds no class to add to", path.display()))
    }

    fn read(&self, path: &Path) -> Result<Option<StoredResults>> {
        let files = WrittenFiles::open(path)?;
        let Some((version, json)) = record::read_versioned(&path.join(RECORD))? else { return Ok(None) };
        let mut stored = StoredResults { record: FolderRecord::default(), files, results: OnceCell::new() };
        let record = match version {
            1 => serde_json::from_slice::<OldRecord>(&json).map(|old| old.upgrade(stored.results())),
            _ => serde_json::from_slice(&json),
        };
        stored.record = record.with_context(|| record::damaged(&path.join(RECORD)))?;
        stored.record.follow_move(&storable(&self.path)?);
        Ok(Some(stored))
    }

    /// Writes what differs from last time.
    pub fn save(&self, Update { base, record, results, mut extras, find_pairs, gradebook }: Update) -> Result<Saved> {
        (record.version, record.folder) = (record::VERSION, storable(&self.path)?);
        let shown_base = base.filter(|base| base.path() == self.path);
        let key = key(record, results, &extras, gradebook.as_deref());
        if shown_base.is_some_and(|base| base.files.shows(key)) {
            return Ok(Saved::default());
        }
        let (mut shown, mut saved) = (WrittenFiles::open(&self.path)?, Saved::default());
        let differences = base.and_then(StoredResults::results).map(|earlier| Differences::between(earlier, results));
        let fills_gradebook = gradebook.is_some();
        extras.pairs = find_pairs(&extras);
        let drafts = shown.draft(render(record, results, &extras, gradebook)?, base.map(|base| &base.files))?;

        // Nothing that the coach sees has changed before this line.
        if shown_base.is_none() {
            if !shown.is_empty() {
                let place = self.new_place(&shown.label())?;
                shown.move_to(&place, &mut saved.notes)?;
                saved.archived = Some(place);
            }
            if let Some(base) = base {
                saved.notes.push(format!("took up this class's results from {}", base.path().display()));
                base.files.move_to(&self.path, &mut saved.notes)?;
            }
            shown = WrittenFiles::open(&self.path)?;
        }
        // Without the earlier results.json, anything may have changed.
        let unknown = Differences { needs_backup: base.is_some(), changes_grades: true, ..Differences::default() };
        let differences = differences.unwrap_or(unknown);
        let mut unwanted = shown.others(&drafts);
        unwanted.retain(|name| name != GRADEBOOK);
        if !differences.gone.is_empty() {
            saved.notes.push(format!("no longer in the results: {}", differences.gone.join(", ")));
        }
        if differences.needs_backup {
            let place = self.new_place(&format!("{}-replaced", shown.label()))?;
            let names = [RESULTS, SCORES, html::REPORT].into_iter().chain(unwanted.iter().map(String::as_str));
            shown.copy_to(&place, names)?;
            saved.notes.push(format!("the results as they were before are in {}", place.display()));
        }
        if differences.changes_grades && !fills_gradebook {
            shown.mark_outdated(GRADEBOOK, &mut saved.notes)?;
        }
        shown.replace(drafts, &unwanted, key, &title(&record.class), &mut saved.notes)?;
        Ok(Saved { changes: differences.changes, ..saved })
    }

    fn new_place(&self, label: &str) -> Result<PathBuf> {
        let place = written::unused(|count| self.path.join(EARLIER).join(format!("{label}{count}")));
        fs::create_dir_all(&place).with_context(|| format!("cannot make {}", place.display()))?;
        Ok(place)
    }
}

impl StoredResults {
    pub fn path(&self) -> &Path {
        &self.files.path
    }

    /// They are read only when they are asked for, since most regrades change nothing and a large class's are large.
    pub fn results(&self) -> Option<&Results> {
        let read = || serde_json::from_str::<Results>(&files::read_text(&self.path().join(RESULTS)).ok()?).ok();
        let upgrade = |mut read: Results| {
            // Earlier releases had no final scores.
            read.results.iter_mut().for_each(|result| result.final_score = result.final_score.or(result.score));
            read
        };
        self.results.get_or_init(|| read().filter(|read| read.version <= results::VERSION).map(upgrade)).as_ref()
    }

    /// One of the record's batches, with files that can be read.
    pub fn open_batch(&self, batch: &Batch) -> Batch {
        let mut batch = batch.clone();
        batch.open_files(self.path());
        batch
    }

    /// One attempt of such a batch, without those before it.
    pub fn open_attempt(&self, attempt: &KeptSubmission, batch: &Batch) -> KeptSubmission {
        let mut attempt = KeptSubmission { earlier: Vec::new(), ..attempt.clone() };
        attempt.open_files(self.path(), &batch.path);
        attempt
    }

    /// The recorded roster, and a file that holds it: the coach's own, or the copy if that has changed or gone.
    pub fn open_roster(&self) -> Result<Option<(RosterFile, PathBuf)>> {
        let Some(roster) = &self.record.settings.roster else { return Ok(None) };
        let open = |file: PathBuf| {
            let contents = Blob::from_file(&file).ok().filter(|contents| *contents == roster.contents)?;
            Some((RosterFile { path: roster.path.clone(), contents }, file))
        };
        let copy = self.path().join(record::kept_name(&roster.contents));
        let opened = open(files::familiar(&roster.path)).or_else(|| open(copy));
        opened.map(Some).with_context(|| format!("the copy of {} is lost; give --roster", roster.path.display()))
    }
}

/// A path as a record holds it: absolute, with no links, and as text.
pub fn storable(path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
    Ok(real.to_string_lossy().into_owned().into())
}

/// The name of the class's folder or zip, for the name of a folder in `earlier/`.
fn title(class: &Path) -> String {
    let stem = class.file_stem().unwrap_or_default().to_string_lossy();
    stem.chars().take(40).map(|letter| if letter.is_alphanumeric() { letter } else { '-' }).collect()
}

/// Stands for everything that [`render`] reads.
fn key(record: &FolderRecord, results: &Results, extras: &Extras, gradebook: Option<&[u8]>) -> Digest {
    let commands: Vec<_> = extras.submissions.values().map(|submitted| &submitted.command).collect();
    let documents = extras.documents.values().flat_map(|documents| [&documents.statement, &documents.analysis]);
    let documents: Vec<_> = documents.map(|path| path.as_deref().and_then(files::Stamp::of)).collect();
    let shown = (commands, documents, &extras.pictures, extras.feedback);
    Digest::of(&(env!("GRADER_BUILD"), record, results, shown, gradebook))
}

/// Every file of the folder. The sources come first, so that no record ever names one that is not there.
fn render(
    record: &FolderRecord,
    results: &Results,
    extras: &Extras,
    gradebook: Option<Vec<u8>>,
) -> Result<Vec<(String, Contents)>> {
    type Make<'a> = &'a (dyn Fn() -> Result<Vec<u8>> + Sync);
    let data: [(&str, Make); 4] = [
        (SCORES, &|| sheets::csv(results)),
        (WORKBOOK, &|| sheets::xlsx(results)),
        (RECORD, &|| Ok(serde_json::to_vec(record)?)),
        (RESULTS, &|| Ok(results.to_json()?)),
    ];
    let data = || data.par_iter().map(|(name, make)| Ok((name.to_string(), make()?))).collect::<Result<Vec<_>>>();
    let (pages, data) = rayon::join(|| html::render(results, extras), data);
    let pages = pages?;
    let feedback = feedback::files(results, &pages, &record.folder)?;
    let rendered = pages.into_iter().chain(feedback).chain(gradebook.map(|bytes| (GRADEBOOK.to_owned(), bytes)));
    let rendered = rendered.chain(data?);
    let sources = record.kept_files().into_iter().map(|(name, blob)| (name, Contents::Blob(blob)));
    Ok(sources.chain(rendered.map(|(name, bytes)| (name, Contents::Bytes(bytes)))).collect())
}
