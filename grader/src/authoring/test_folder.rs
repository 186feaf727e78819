//! A problem's test folder: which of its files are gen's own, and which of those are left over.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::fingerprint::fingerprint;
use super::manifest::GenManifest;
use super::new_tests::testdata;
use crate::cache::Cache;
use crate::content::{Blob, Digest};
use crate::files::Stamp;
use crate::problem::{Problem, Test};

pub struct TestFolder<'a> {
    pub problem: &'a Problem,
    pub path: &'a Path,
    pub manifest: GenManifest,
    cache: &'a Cache,
}

/// A file of a test, as it was when it was read.
#[derive(Clone)]
pub struct StoredFile {
    pub path: PathBuf,
    pub stamp: Option<Stamp>,
    pub data: Blob,
    pub fingerprint: Digest,
    /// Gen wrote it, and nobody has changed it since.
    pub is_own: bool,
}

impl<'a> TestFolder<'a> {
    pub fn open(problem: &'a Problem, cache: &'a Cache) -> Result<Self> {
        let path = testdata(problem)?;
        let mut manifest = GenManifest::read(path)?;
        manifest.prune();
        Ok(Self { problem, path, manifest, cache })
    }

    pub fn fingerprint(&self, data: &Blob) -> Result<Digest> {
        fingerprint(self.cache, &self.problem.rules, data)
    }

    /// The file at `path`, which gen would know as `file`.
    pub fn read(&self, path: &Path, file: &str) -> Result<StoredFile> {
        let (stamp, data) = (Stamp::of(path), self.cache.read(path)?);
        let fingerprint = self.fingerprint(&data)?;
        let is_own = path.ends_with(file) && self.manifest.owns(file, fingerprint);
        Ok(StoredFile { path: path.to_owned(), stamp, data, fingerprint, is_own })
    }

    /// Gen's own files that nothing calls for any more, by their test's name; of each test, the answer first.
    ///
    /// A test of which a person wrote or edited either file is that person's.
    pub fn leftovers(&self) -> Result<Vec<(String, StoredFile)>> {
        let tests: HashMap<&str, &Test> = self.problem.tests.iter().map(|test| (test.name.as_str(), test)).collect();
        let excluded: HashSet<&str> = self.problem.excluded.iter().map(String::as_str).collect();
        let mut seen = HashSet::new();
        let names = self.manifest.files().filter_map(|file| Some(file.rsplit_once('.')?.0));
        let mut leftovers = Vec::new();
        for name in names.filter(|name| seen.insert(*name) && !excluded.contains(name)) {
            let test = tests.get(name);
            if test.is_some_and(|test| test.recipe.is_some() || !self.manifest.lists(&format!("{name}.in"))) {
                continue;
            }
            let mut files = Vec::new();
            for (extension, known) in [("ans", test.map(|test| &test.answer)), ("in", test.map(|test| &test.input))] {
                let file = format!("{name}.{extension}");
                let path = known.cloned().flatten().or_else(|| Some(self.path.join(&file)).filter(|it| it.exists()));
                files.extend(path.map(|path| self.read(&path, &file)).transpose()?);
            }
            if files.iter().all(|file| file.is_own) {
                leftovers.extend(files.into_iter().map(|file| (name.to_owned(), file)));
            }
        }
        Ok(leftovers)
    }
}
