//! Keeps the catalog up to date.
//!
//! It looks at the files again and again, since no notification arrives from a network disk or from Windows under WSL.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use parking_lot::Mutex;

use super::load::Loader;
use super::{Catalog, Draft, Part};
use crate::cache::Cache;
use crate::files::{self, Stamp};
use crate::report::terminal;
use crate::site::refusal::Refusal;

/// An editor may empty a file before it writes it, and an empty judge.toml hides no problem. So a changed file is read
/// only once it has stayed the same for this long.
const CALM_TIME: Duration = Duration::from_millis(30);
/// A file that is written without a pause is read all the same.
const MAX_WAITS: usize = 30;

pub struct CatalogKeeper {
    loader: Loader,
    catalog: Mutex<Arc<Catalog>>,
}

impl CatalogKeeper {
    pub fn new(root: PathBuf, cache: Arc<Cache>, has_workers: bool) -> Result<Self> {
        let loader = Loader { root, cache, has_workers };
        let catalog = loader.load(None, &[])?;
        if let Some(mistake) = catalog.mistakes.get(&Part::Roster) {
            bail!("{mistake}");
        }
        catalog.mistakes.values().for_each(|mistake| terminal::warning(mistake));
        Ok(Self { loader, catalog: Mutex::new(Arc::new(catalog)) })
    }

    /// It has every change of judge.toml, the roster and the adjustments. Problems may lag for a moment.
    pub fn current(&self) -> Arc<Catalog> {
        let mut catalog = self.catalog.lock();
        self.refresh(&mut catalog);
        catalog.clone()
    }

    /// Takes in the changes of problems and results folders. Returns how long it took to look for them.
    pub fn look_at_problems(&self) -> Duration {
        let (catalog, began) = (self.current(), Instant::now());
        let has_changed = catalog.problems.values().any(|entry| entry.has_changed())
            || catalog.assignments.iter().any(|assignment| assignment.other_work.has_changed());
        let took = began.elapsed();
        if has_changed {
            // Loading a problem can be slow, so pages go on with the old catalog meanwhile.
            let next = self.loader.load(Some(&catalog), &[]);
            let mut current = self.catalog.lock();
            if Arc::ptr_eq(&current, &catalog) {
                replace(&mut current, next);
            }
        }
        took
    }

    /// Writes the files that `edit` drafts from the current catalog, unless that would leave `part` or another with a mistake.
    pub fn edit(&self, part: Part, edit: impl FnOnce(&Catalog) -> Result<Vec<Draft>>) -> Result<(), Refusal> {
        let mut catalog = self.catalog.lock();
        self.refresh(&mut catalog);
        let refused = |error: anyhow::Error| Refusal::bad_request(format!("Nothing was changed: {error:#}"));
        let check = || {
            if let Some(mistake) = catalog.mistakes.get(&Part::Settings) {
                bail!("{mistake}");
            }
            let drafts = edit(&catalog)?;
            let next = self.loader.load(Some(&catalog), &drafts)?;
            match next.mistakes.iter().find(|(place, _)| **place == part || !catalog.mistakes.contains_key(place)) {
                Some((_, mistake)) => bail!("{mistake}"),
                None => Ok(drafts),
            }
        };
        for Draft { path, bytes } in check().map_err(refused)? {
            files::rewrite(&path, &bytes)?;
        }
        let next = self.loader.load(Some(&catalog), &[]);
        replace(&mut catalog, next);
        Ok(())
    }

    fn refresh(&self, catalog: &mut Arc<Catalog>) {
        let look = || Vec::from_iter(catalog.stamps.iter().map(|(path, _)| Stamp::of(path)));
        let mut seen = look();
        if seen.iter().eq(catalog.stamps.iter().map(|(_, stamp)| stamp)) {
            return;
        }
        for _ in 0..MAX_WAITS {
            thread::sleep(CALM_TIME);
            if std::mem::replace(&mut seen, look()) == seen {
                break;
            }
        }
        let next = self.loader.load(Some(catalog), &[]);
        replace(catalog, next);
    }
}

fn replace(catalog: &mut Arc<Catalog>, next: Result<Catalog>) {
    match next {
        Ok(next) => {
            let new = next.mistakes.iter().filter(|(part, mistake)| catalog.mistakes.get(part) != Some(mistake));
            new.for_each(|(_, mistake)| terminal::warning(mistake));
            *catalog = Arc::new(next);
        }
        Err(error) => terminal::warning(&format!("{error:#}")),
    }
}
