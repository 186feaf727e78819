//! The files that the grader wrote in one folder. It replaces those alone, and only while nobody has edited them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::class::RESULTS_MARK;
use crate::content::{Blob, Digest};
use crate::files;

const MANIFEST: &str = ".grader/files.json";
const DRAFTS: &str = ".grader/drafts";

/// Relative paths with their contents, in the order in which they are put in place.
pub type Files = Vec<(String, Vec<u8>)>;

#[derive(Clone)]
pub struct Shelf {
    pub path: PathBuf,
    manifest: Manifest,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Manifest {
    /// Of the run that the files show, once they are all in place.
    key: Option<Digest>,
    title: String,
    /// Seconds since 1970.
    written: i64,
    /// What was written to each file: two things while it is being replaced.
    files: BTreeMap<String, BTreeSet<Digest>>,
}

/// A file to be, and where it waits if it differs from the one before.
pub struct Draft {
    name: String,
    digest: Digest,
    place: Option<PathBuf>,
}

impl Shelf {
    pub fn open(path: &Path) -> Self {
        let read = || serde_json::from_slice(&fs::read(path.join(MANIFEST)).ok()?).ok();
        let mut manifest: Manifest = read().unwrap_or_default();
        manifest.files.retain(|name, _| Path::new(name).components().all(|part| matches!(part, Component::Normal(_))));
        manifest.title.retain(|letter| letter != '/');
        Self { path: path.to_owned(), manifest }
    }

    pub fn shows(&self, key: Digest) -> bool {
        self.manifest.key == Some(key) && self.manifest.files.keys().all(|name| self.has(name))
    }

    pub fn is_empty(&self) -> bool {
        !self.manifest.files.keys().any(|name| !name.starts_with(RESULTS_MARK) && self.has(name))
    }

    pub fn written(&self) -> i64 {
        self.manifest.written
    }

    /// Such as `2027-01-02-1530-class`.
    pub fn label(&self) -> String {
        let time = jiff::Timestamp::from_second(self.manifest.written).unwrap_or_default();
        format!(
            "{}-{}",
            time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d-%H%M"),
            self.manifest.title
        )
    }

    /// Writes the files that `base` lacks, out of sight. A full disk shows here, before anything is replaced.
    pub fn draft(&self, files: Files, base: Option<&Self>) -> Result<Vec<Draft>> {
        let folder = self.path.join(DRAFTS);
        let draft = |(index, (name, bytes)): (usize, (String, Vec<u8>))| {
            let digest = Digest::of_bytes(&bytes);
            if base.is_some_and(|base| base.manifest.files.get(&name) == Some(&[digest].into()) && base.has(&name)) {
                return Ok(Draft { name, digest, place: None });
            }
            let place = folder.join(index.to_string());
            let written = fs::write(&place, &bytes)
                .or_else(|_| fs::create_dir_all(&folder).and_then(|()| fs::write(&place, &bytes)));
            written.with_context(|| format!("cannot write {}", self.path.join(&name).display()))?;
            Ok(Draft { name, digest, place: Some(place) })
        };
        files
            .into_par_iter()
            .enumerate()
            .map(draft)
            .collect::<Result<_>>()
            .inspect_err(|_| drop(fs::remove_dir_all(&folder)))
    }

    /// Makes the drafts all that is here of the grader's, but for the `spared` files.
    pub fn replace(
        mut self,
        drafts: Vec<Draft>,
        spared: &[&str],
        key: Option<Digest>,
        title: &str,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let wanted: BTreeSet<_> =
            drafts.iter().map(|draft| draft.name.as_str()).chain(spared.iter().copied()).collect();
        let unwanted: Vec<_> =
            self.manifest.files.keys().filter(|name| !wanted.contains(name.as_str())).cloned().collect();
        let before = self.manifest.clone();
        self.manifest.title = title.into();
        if drafts.iter().any(|draft| draft.place.is_some()) {
            (self.manifest.key, self.manifest.written) = (None, jiff::Timestamp::now().as_second());
        }
        self.put(drafts, notes)?;
        for name in unwanted {
            self.clear(&name, notes)?;
            self.manifest.files.remove(&name);
        }
        self.manifest.key = key;
        if self.manifest == before { Ok(()) } else { self.record() }
    }

    pub fn add(mut self, name: &str, bytes: Vec<u8>, notes: &mut Vec<String>) -> Result<()> {
        let drafts = self.draft(vec![(name.into(), bytes)], Some(&self))?;
        if drafts[0].place.is_some() {
            self.put(drafts, notes)?;
            self.record()?;
        }
        Ok(())
    }

    /// Renames a file that the grader wrote and that is now out of date, so that nobody takes it for current.
    pub fn withdraw(&mut self, name: &str, notes: &mut Vec<String>) -> Result<()> {
        if self.manifest.files.remove(name).is_some() && self.has(name) {
            let place = self.put_aside(name, "outdated")?;
            notes.push(format!("scores changed, so the earlier {name} is now {}", place.display()));
        }
        Ok(())
    }

    /// Moves every file, edited or not. The coach's own files stay.
    pub fn move_to(&self, folder: &Path, notes: &mut Vec<String>) -> Result<()> {
        let mut target = Self { path: folder.to_owned(), manifest: Manifest::default() };
        let names: Vec<_> = self.manifest.files.keys().filter(|name| self.has(name)).collect();
        names.iter().try_for_each(|name| target.clear(name, notes))?;
        target.manifest = Manifest { key: None, ..self.manifest.clone() };
        target.record()?;
        for name in names {
            rename(&self.path.join(name), &folder.join(name))?;
        }
        fs::remove_file(self.path.join(MANIFEST))
            .with_context(|| format!("cannot write to {}", self.path.display()))?;
        // Only empty folders go.
        let inner: BTreeSet<_> = self.manifest.files.keys().filter_map(|name| Path::new(name).parent()).collect();
        inner.into_iter().rev().for_each(|inner| drop(fs::remove_dir(self.path.join(inner))));
        Ok(())
    }

    pub fn copy_to(&self, folder: &Path, names: &[&str]) -> Result<()> {
        for name in names.iter().filter(|name| self.has(name)) {
            let copy = folder.join(name);
            fs::copy(self.path.join(name), &copy).with_context(|| format!("cannot write {}", copy.display()))?;
        }
        Ok(())
    }

    fn put(&mut self, drafts: Vec<Draft>, notes: &mut Vec<String>) -> Result<()> {
        let drafts: Vec<_> =
            drafts.into_iter().filter_map(|draft| Some((draft.name, draft.digest, draft.place?))).collect();
        if drafts.is_empty() {
            return Ok(());
        }
        // If this process is killed, the next must know both the old files and the new for the grader's.
        for (name, digest, _) in &drafts {
            self.manifest.files.entry(name.clone()).or_default().insert(*digest);
        }
        self.record()?;
        let foreign: Vec<_> = drafts.par_iter().filter(|(name, ..)| self.is_foreign(name)).collect();
        foreign.into_iter().try_for_each(|(name, ..)| self.clear(name, notes))?;
        for (name, digest, place) in drafts {
            rename(&place, &self.path.join(&name))?;
            self.manifest.files.insert(name, [digest].into());
        }
        let _ = fs::remove_dir_all(self.path.join(DRAFTS));
        Ok(())
    }

    /// Frees a name: the grader's own file is removed, and any other is renamed.
    fn clear(&self, name: &str, notes: &mut Vec<String>) -> Result<()> {
        let path = self.path.join(name);
        if self.is_foreign(name) {
            let place = self.put_aside(name, "yours")?;
            notes.push(format!("{} was not as the grader wrote it, so it is now {}", path.display(), place.display()));
        } else if self.has(name) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }

    fn put_aside(&self, name: &str, word: &str) -> Result<PathBuf> {
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let place = unused(|count| self.path.join(format!("{stem}.{word}{count}.{extension}")));
        rename(&self.path.join(name), &place).map(|()| place)
    }

    fn has(&self, name: &str) -> bool {
        self.path.join(name).symlink_metadata().is_ok()
    }

    fn is_foreign(&self, name: &str) -> bool {
        let path = self.path.join(name);
        let is_ours = |written: &BTreeSet<_>| {
            !path.is_symlink() && Blob::from_file(&path).is_ok_and(|blob| written.contains(&blob.digest()))
        };
        self.has(name) && !name.starts_with(RESULTS_MARK) && !self.manifest.files.get(name).is_some_and(is_ours)
    }

    fn record(&self) -> Result<()> {
        files::write(&self.path.join(MANIFEST), &serde_json::to_vec(&self.manifest)?)
    }
}

/// The first of `path("")`, `path("-2")` and so on that is not there.
pub fn unused(path: impl Fn(&str) -> PathBuf) -> PathBuf {
    let paths = (1..).map(|count| if count == 1 { path("") } else { path(&format!("-{count}")) });
    paths.into_iter().find(|path| path.symlink_metadata().is_err()).expect("the counts never end")
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    let retry = |_| fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::rename(from, to));
    fs::rename(from, to).or_else(retry).with_context(|| format!("cannot write {}", to.display()))
}
