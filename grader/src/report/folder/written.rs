//! The files that the grader wrote in one folder. It replaces those alone, and only while nobody has edited them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::record;
use crate::class::RESULTS_MARK;
use crate::content::{Blob, Digest};
use crate::files;

const MANIFEST: &str = ".grader/files.json";
const DRAFTS: &str = ".grader/drafts";

/// What a file is to hold. A submitted file may be too large for memory.
pub enum Contents {
    Bytes(Vec<u8>),
    Blob(Blob),
}

pub struct WrittenFiles {
    pub path: PathBuf,
    /// Where the manifest is kept.
    list: &'static str,
    manifest: FileManifest,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct FileManifest {
    version: u32,
    /// Stands for all that the files show. It is absent until they are all in place.
    key: Option<Digest>,
    title: String,
    /// Seconds since 1970.
    written: i64,
    /// The hash of what was written to each file. A file has two while it is being replaced.
    files: BTreeMap<String, BTreeSet<Digest>>,
}

/// A file that is about to be put in place. It has no `place` to wait in if it is there already.
pub struct DraftFile {
    name: String,
    digest: Digest,
    place: Option<PathBuf>,
}

impl WrittenFiles {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_list(path, MANIFEST)
    }

    /// A set of files that is kept apart from a class's results.
    pub fn open_list(path: &Path, list: &'static str) -> Result<Self> {
        let mut manifest = FileManifest::default();
        if let Some((_, json)) = record::read_versioned(&path.join(list))? {
            manifest = serde_json::from_slice(&json).with_context(|| record::damaged(&path.join(list)))?;
        }
        manifest.version = record::VERSION;
        manifest.files.retain(|name, _| Path::new(name).components().all(|part| matches!(part, Component::Normal(_))));
        manifest.title.retain(|letter| letter != '/');
        Ok(Self { path: path.to_owned(), list, manifest })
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
        let time = time.to_zoned_datetime(jiff::tz::TimeZone::system());
        format!("{}-{}", time.strftime("%Y-%m-%d-%H%M"), self.manifest.title)
    }

    /// Writes the files that `base` lacks, out of sight. A full disk shows here, before anything is replaced.
    /// They will be put in place in this order.
    pub fn draft(&self, files: Vec<(String, Contents)>, base: Option<&Self>) -> Result<Vec<DraftFile>> {
        let folder = self.path.join(DRAFTS);
        let draft = |(index, (name, contents)): (usize, (String, Contents))| {
            let digest = match &contents {
                Contents::Bytes(bytes) => Digest::of_bytes(bytes),
                Contents::Blob(blob) => blob.digest(),
            };
            if base.is_some_and(|base| base.manifest.files.get(&name) == Some(&[digest].into()) && base.has(&name)) {
                return Ok(DraftFile { name, digest, place: None });
            }
            let place = folder.join(index.to_string());
            let file =
                File::create(&place).or_else(|_| fs::create_dir_all(&folder).and_then(|()| File::create(&place)));
            let written = file.and_then(|mut file| match &contents {
                Contents::Bytes(bytes) => file.write_all(bytes),
                Contents::Blob(blob) => io::copy(&mut blob.reader()?, &mut file).map(drop),
            });
            written.with_context(|| format!("cannot write {}", self.path.join(&name).display()))?;
            Ok(DraftFile { name, digest, place: Some(place) })
        };
        let drafts: Result<_> = files.into_par_iter().enumerate().map(draft).collect();
        if drafts.is_err() {
            let _ = fs::remove_dir_all(&folder);
        }
        drafts
    }

    /// The files that the grader wrote and that are not among the drafts.
    pub fn others(&self, drafts: &[DraftFile]) -> Vec<String> {
        let wanted: BTreeSet<_> = drafts.iter().map(|draft| &draft.name).collect();
        self.manifest.files.keys().filter(|name| !wanted.contains(name)).cloned().collect()
    }

    /// Puts the drafts in place, and then removes the `unwanted` files.
    pub fn replace(
        mut self,
        drafts: Vec<DraftFile>,
        unwanted: &[String],
        key: Digest,
        title: &str,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let before = self.manifest.clone();
        self.manifest.title = title.into();
        if drafts.iter().any(|draft| draft.place.is_some()) {
            (self.manifest.key, self.manifest.written) = (None, jiff::Timestamp::now().as_second());
        }
        self.put(drafts, notes)?;
        for name in unwanted {
            self.clear(name, notes)?;
            self.manifest.files.remove(name);
        }
        self.manifest.key = Some(key);
        if self.manifest == before { Ok(()) } else { self.write_manifest() }
    }

    /// Renames a file that the grader wrote and that is now out of date, so that nobody takes it for current.
    pub fn mark_outdated(&mut self, name: &str, notes: &mut Vec<String>) -> Result<()> {
        if self.manifest.files.remove(name).is_some() && self.has(name) {
            let place = self.put_aside(name, "outdated")?;
            notes.push(format!("scores changed, so the earlier {name} is now {}", place.display()));
        }
        Ok(())
    }

    /// Moves every file, edited or not. The coach's own files stay.
    pub fn move_to(&self, folder: &Path, notes: &mut Vec<String>) -> Result<()> {
        let mut target = Self { path: folder.to_owned(), list: self.list, manifest: FileManifest::default() };
        let names: Vec<_> = self.manifest.files.keys().filter(|name| self.has(name)).collect();
        names.iter().try_for_each(|name| target.clear(name, notes))?;
        target.manifest = FileManifest { key: None, ..self.manifest.clone() };
        target.write_manifest()?;
        for name in names {
            rename(&self.path.join(name), &folder.join(name))?;
        }
        fs::remove_file(self.path.join(self.list))
            .with_context(|| format!("cannot write to {}", self.path.display()))?;
        // Only empty folders go.
        let inner: BTreeSet<_> = self.manifest.files.keys().filter_map(|name| Path::new(name).parent()).collect();
        for inner in inner.into_iter().rev() {
            let _ = fs::remove_dir(self.path.join(inner));
        }
        Ok(())
    }

    pub fn copy_to(&self, folder: &Path, names: impl Iterator<Item = impl AsRef<str>>) -> Result<()> {
        for name in names.filter(|name| self.has(name.as_ref())) {
            files::create(&folder.join(name.as_ref()), files::open(&self.path.join(name.as_ref()))?.0)?;
        }
        Ok(())
    }

    fn put(&mut self, drafts: Vec<DraftFile>, notes: &mut Vec<String>) -> Result<()> {
        let drafts: Vec<_> =
            drafts.into_iter().filter_map(|draft| Some((draft.name, draft.digest, draft.place?))).collect();
        if drafts.is_empty() {
            return Ok(());
        }
        // If this process is killed, the next must know both the old files and the new for the grader's.
        for (name, digest, _) in &drafts {
            self.manifest.files.entry(name.clone()).or_default().insert(*digest);
        }
        self.write_manifest()?;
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

    fn write_manifest(&self) -> Result<()> {
        files::write(&self.path.join(self.list), &serde_json::to_vec(&self.manifest)?)
    }
}

/// The first of `path("")`, `path("-2")` and so on that is not there.
pub fn unused(path: impl Fn(&str) -> PathBuf) -> PathBuf {
    let mut paths = [path("")].into_iter().chain((2..).map(|count| path(&format!("-{count}"))));
    paths.find(|path| path.symlink_metadata().is_err()).expect("the counts never end")
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    let retry = |_| fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::rename(from, to));
    fs::rename(from, to).or_else(retry).with_context(|| format!("cannot write {}", to.display()))
}
