//! The `--out` folder. It shows one class on one homework; `earlier/` holds the others, and what regrades replaced.

mod ledger;
mod merge;
mod relation;
mod shelf;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use self::ledger::Ledger;
pub use self::merge::Change;
use self::merge::Merged;
use self::relation::Relation;
use self::shelf::{Files, Shelf};
use super::html::{self, Extras};
use super::sheets;
use crate::class::RESULTS_MARK;
use crate::content::Digest;
use crate::copies::{self, Work};
use crate::files;
use crate::results::Results;

pub const RESULTS: &str = "results.json";
pub const SCORES: &str = "scores.csv";
pub const WORKBOOK: &str = "scores.xlsx";
pub const GRADEBOOK: &str = "gradebook.csv";
const EARLIER: &str = "earlier";
const LEDGER: &str = ".grader/submissions.json";

/// One run of `grader grade`.
pub struct Run<'a> {
    /// The class's folder or zip, as an absolute path.
    pub origin: &'a Path,
    pub results: &'a Results,
    pub extras: Extras,
    /// The class's files that were not judged this time.
    pub left: Vec<&'a str>,
    /// The user said that it belongs with what the folder shows.
    pub adds: bool,
    /// [`GRADEBOOK`] will be written next.
    pub fills_gradebook: bool,
}

#[derive(Default)]
pub struct Saved {
    pub changes: Vec<Change>,
    pub notes: Vec<String>,
    /// Where the folder shows something else than this run gave.
    pub warnings: Vec<String>,
}

pub struct Folder {
    path: PathBuf,
    lock: File,
}

impl Folder {
    /// Makes the folder, and fails now if it could not be written later.
    pub fn open(path: &Path) -> Result<Self> {
        let attempt = || {
            fs::create_dir_all(path.join(RESULTS_MARK))?;
            rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?;
            File::options().append(true).create(true).open(path.join(RESULTS_MARK).join("lock"))
        };
        let lock =
            attempt().with_context(|| format!("cannot write to {}; name another folder with --out", path.display()))?;
        Ok(Self { path: path.to_owned(), lock })
    }

    /// Writes what differs from last time. From here until it is dropped, the folder is this grader's alone.
    pub fn save(&self, run: Run) -> Result<Saved> {
        // Some network file systems have no locks.
        let _ = self.lock.lock();
        let (top, key) = (Shelf::open(&self.path), key(&run));
        let mut saved = Saved::default();
        if top.shows(key) {
            return Ok(saved);
        }

        let Run { origin, results, mut extras, left, adds, fills_gradebook } = run;
        let incoming = Ledger::of(origin, results, &extras);
        let related = |shelf: Shelf, forced: Option<Relation>| {
            let ledger = Ledger::read(&shelf.path.join(LEDGER))?;
            let relation = forced.or_else(|| Relation::between(&ledger, &incoming, &left))?;
            Some((read_results(&shelf.path).ok()?, ledger, relation, shelf))
        };
        let base = related(top.clone(), adds.then_some(Relation::Added));
        let base = base.or_else(|| self.earlier().into_iter().find_map(|shelf| related(shelf, None)));
        let (merged, base) = match base {
            Some((earlier, ledger, relation, shelf)) => {
                (merge::merge(earlier, ledger, results, incoming, relation), Some(shelf))
            }
            None => (Merged::fresh(results, incoming), None),
        };
        merged.ledger.restore(&mut extras);
        let drafts = top.draft(render(&merged, extras)?, base.as_ref())?;

        // Nothing that the coach sees has changed before this line.
        let mut shelf = top;
        if base.as_ref().is_none_or(|base| base.path != shelf.path) {
            if !shelf.is_empty() {
                let place = self.new_place(&shelf.label())?;
                shelf.move_to(&place, &mut saved.notes)?;
                saved.notes.push(format!(
                    "this run does not continue the earlier results, which are now in {}",
                    place.display()
                ));
            }
            if let Some(base) = base {
                saved.notes.push(format!("took up this class's results from {}", base.path.display()));
                base.move_to(&self.path, &mut saved.notes)?;
            }
            shelf = Shelf::open(&self.path);
        }
        if merged.loses {
            let place = self.new_place(&format!("{}-replaced", shelf.label()))?;
            shelf.copy_to(&place, &[RESULTS, SCORES, html::REPORT])?;
            saved.notes.push(format!("the results as they were before are in {}", place.display()));
        }
        if !merged.changes.is_empty() && !fills_gradebook {
            shelf.withdraw(GRADEBOOK, &mut saved.notes)?;
        }
        saved.notes.extend(merged.notes);
        // A warning has to be given on every run, so such a run is never taken for done.
        let key = Some(key).filter(|_| merged.warnings.is_empty());
        shelf.replace(drafts, &[GRADEBOOK], key, &merged.ledger.title(), &mut saved.notes)?;
        Ok(Saved { changes: merged.changes, warnings: merged.warnings, ..saved })
    }

    /// What the folder shows, this run's results and those kept from earlier.
    pub fn results(&self) -> Result<Results> {
        read_results(&self.path)
    }

    /// Writes one more file after [`Folder::save`]. Returns notes for the coach.
    pub fn add(&self, name: &str, bytes: Vec<u8>) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        Shelf::open(&self.path).add(name, bytes, &mut notes)?;
        Ok(notes)
    }

    /// The latest first.
    fn earlier(&self) -> Vec<Shelf> {
        let folders = fs::read_dir(self.path.join(EARLIER)).into_iter().flatten().flatten();
        let mut shelves: Vec<_> =
            folders.map(|entry| Shelf::open(&entry.path())).filter(|shelf| !shelf.is_empty()).collect();
        shelves.sort_by_key(|shelf| std::cmp::Reverse(shelf.written()));
        shelves
    }

    fn new_place(&self, label: &str) -> Result<PathBuf> {
        let place = shelf::unused(|count| self.path.join(EARLIER).join(format!("{label}{count}")));
        fs::create_dir_all(&place).with_context(|| format!("cannot make {}", place.display()))?;
        Ok(place)
    }
}

fn read_results(folder: &Path) -> Result<Results> {
    let path = folder.join(RESULTS);
    serde_json::from_str(&files::read_text(&path)?).with_context(|| format!("cannot read {}", path.display()))
}

/// Stands for everything that a run adds to the folder.
fn key(Run { origin, results, extras, adds, .. }: &Run) -> Digest {
    let submissions: Vec<_> =
        extras.submissions.iter().map(|(whose, work)| (whose, &work.source, &work.command)).collect();
    let documents = extras.documents.values().flat_map(|documents| [&documents.statement, &documents.analysis]);
    let documents: Vec<_> = documents.map(|path| path.as_deref().and_then(files::Stamp::of)).collect();
    let origin = origin.as_os_str().as_encoded_bytes();
    Digest::of(&(
        env!("GRADER_BUILD"),
        origin,
        adds,
        results,
        submissions,
        documents,
        &extras.pictures,
        extras.feedback,
    ))
}

fn render(Merged { results, ledger, .. }: &Merged, mut extras: Extras) -> Result<Files> {
    let works =
        extras.submissions.iter().map(|((student, problem), work)| Work { student, problem, source: &work.source });
    extras.pairs = Some(copies::find(&works.collect::<Vec<_>>(), &[], copies::DEFAULT_MIN_SCORE));
    type Make<'a> = &'a (dyn Fn() -> Result<Vec<u8>> + Sync);
    let data: [(&str, Make); 4] = [
        (SCORES, &|| sheets::csv(results)),
        (WORKBOOK, &|| sheets::xlsx(results)),
        (LEDGER, &|| Ok(serde_json::to_vec(ledger)?)),
        (RESULTS, &|| Ok(results.to_json()?)),
    ];
    let data = || data.par_iter().map(|(name, make)| Ok((name.to_string(), make()?))).collect::<Result<Files>>();
    let (pages, data) = rayon::join(|| html::render(results, &extras), data);
    Ok(pages?.into_iter().chain(data?).collect())
}
