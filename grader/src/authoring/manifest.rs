//! The record of the files that `gen` wrote: a line of hash and path for each, after a line with the version.
//!
//! A file is gen's own only while it has a hash that is listed for it. So a line that is lost or damaged costs no
//! data: it only makes a file count as a person's.

use std::collections::{BTreeMap, BTreeSet};

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::content::Digest;
use crate::files;
use crate::text::natural_order;

/// Loaders pass over names that start with a dot.
const FILE: &str = ".generated";
const VERSION: u32 = 1;
const HEADER: &str = "# The files that `grader gen` wrote, and may replace or remove. Commit this with the tests.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GenManifest {
    pub path: PathBuf,
    /// By path from the test folder. While a file is being replaced it has two.
    hashes: BTreeMap<String, BTreeSet<Digest>>,
    /// The numbers of the lines that made no sense.
    pub damaged: Vec<usize>,
}

impl GenManifest {
    pub fn read(testdata: &Path) -> Result<Self> {
        let path = testdata.join(FILE);
        let text = if path.exists() { files::read_text(&path)? } else { String::new() };
        Self::parse(path, &text)
    }

    fn parse(path: PathBuf, text: &str) -> Result<Self> {
        let mut manifest = Self { path, ..Self::default() };
        let lines =
            text.lines().enumerate().flat_map(|(index, line)| line.split('\r').map(move |it| (index + 1, it.trim())));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            let (first, rest) = line.split_once(char::is_whitespace).unwrap_or_default();
            match (rest.trim().parse::<u32>(), blake3::Hash::from_hex(first)) {
                (Ok(version), _) if first.eq_ignore_ascii_case("version") => ensure!(
                    version <= VERSION,
                    "{} has version {version}, which a later grader wrote; update this one",
                    manifest.path.display()
                ),
                (_, Ok(hash)) if is_test_file(rest.trim()) => manifest.allow(rest.trim(), hash.into()),
                _ => manifest.damaged.push(number),
            }
        }
        Ok(manifest)
    }

    /// Writes it if that changes anything.
    pub fn save(&self) -> Result<()> {
        let (old, new) = (files::read_text(&self.path).ok(), self.text());
        let is_same = old.as_ref().map_or(self.hashes.is_empty(), |old| old.lines().eq(new.lines()));
        if is_same { Ok(()) } else { files::write(&self.path, new.as_bytes()) }
    }

    fn text(&self) -> String {
        let mut entries: Vec<_> = self.hashes.iter().collect();
        entries.sort_by(|a, b| natural_order(a.0, b.0));
        let mut text = format!("{HEADER}\nversion {VERSION}\n");
        for (file, hashes) in entries {
            text.extend(hashes.iter().map(|hash| format!("{hash}  {file}\n")));
        }
        text
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.hashes.keys().map(String::as_str)
    }

    pub fn lists(&self, file: &str) -> bool {
        self.hashes.contains_key(file)
    }

    pub fn owns(&self, file: &str, hash: Digest) -> bool {
        self.hashes.get(file).is_some_and(|hashes| hashes.contains(&hash))
    }

    /// Adds a hash that the file may have.
    pub fn allow(&mut self, file: &str, hash: Digest) {
        if is_test_file(file) {
            self.hashes.entry(file.to_owned()).or_default().insert(hash);
        }
    }

    /// Makes this the file's only hash.
    pub fn set(&mut self, file: &str, hash: Digest) {
        self.hashes.remove(file);
        self.allow(file, hash);
    }

    /// Drops the files that are gone, or that have become links.
    pub fn prune(&mut self) {
        let is_there = |file: &str| fs::symlink_metadata(self.path.with_file_name(file)).is_ok_and(|it| it.is_file());
        self.hashes.retain(|file, _| is_there(file));
    }
}

/// Whether it fits on a line, and names an input or an answer inside the test folder.
fn is_test_file(file: &str) -> bool {
    (file.ends_with(".in") || file.ends_with(".ans"))
        && !file.starts_with(char::is_whitespace)
        && !file.contains(char::is_control)
        && file.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(text: &str) -> GenManifest {
        GenManifest::parse(PathBuf::new(), text).unwrap()
    }

    #[test]
    fn version_1_stays_readable() {
        let hash = "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262";
        let text = format!("{HEADER}\nversion 1\n{hash}  big/random-2.in\n{hash}  big/random-10.in\n");
        assert!(parse(&text).owns("big/random-2.in", Digest::of_bytes(b"")));
        assert_eq!(parse(&text).text(), text);
    }

    #[test]
    fn no_line_reaches_beyond_the_tests() {
        for file in ["../other/1.in", "/tmp/1.in", "a/../../1.in", "problem.toml"] {
            let manifest = parse(&format!("{}  {file}", Digest::of_bytes(b"")));
            assert_eq!((manifest.files().count(), manifest.damaged), (0, vec![1]), "{file}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn it_reads_back_with_any_line_ends(
            files in prop::collection::vec(("[a-cЯ #./\t\n]{0,6}\\.(in|ans)", any::<u8>()), 0..8),
            end in "\r\n|\n|\r| \n\n",
        ) {
            let mut manifest = GenManifest::default();
            files.iter().for_each(|(file, byte)| manifest.allow(file, Digest::of(byte)));
            prop_assert_eq!(parse(&manifest.text().replace('\n', &end)), manifest);
        }
    }
}
