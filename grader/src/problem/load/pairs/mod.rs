//! Pairs the inputs and answers in a folder, however a judge or an olympiad names them.

mod names;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::names::{FileRole, TestFileName};
use super::package::{Package, PackageFile};
use super::paths::lies_in;

#[derive(Debug, Default)]
pub struct PairedFiles {
    /// They are in no order, and some lack the input or the answer.
    pub tests: Vec<TestFiles>,
    /// Second inputs or answers of a test.
    pub spares: Vec<PathBuf>,
    /// Files whose names say nothing of tests.
    pub others: Vec<PathBuf>,
    pub attached: Vec<AttachedFile>,
}

/// A file in a folder `NAME.files`.
#[derive(Debug)]
pub struct AttachedFile {
    pub test: String,
    /// Its path from that folder.
    pub name: String,
    pub path: PathBuf,
}

#[derive(Debug)]
pub struct TestFiles {
    pub name: String,
    pub input: Option<PathBuf>,
    pub answer: Option<PathBuf>,
}

pub struct IoFileNames {
    pub input: String,
    pub output: String,
    /// They are those of a judge that runs on Windows.
    pub any_case: bool,
}

/// The files that one reading of their names puts in one test.
struct Pairing {
    name: String,
    files: Vec<(FileRole, PackageFile)>,
}

impl PairedFiles {
    pub fn find(package: &Package) -> Result<Self> {
        Self::find_except(package, &[])
    }

    /// Passes over these files and folders, which are known to be no tests.
    pub fn find_except(package: &Package, known: &[&str]) -> Result<Self> {
        let (mut pairs, mut files) = (Self::default(), package.walk("")?);
        files.retain(|file| !known.iter().any(|path| file.name == *path || lies_in(&file.name, path)));
        for file in files.extract_if(.., |file| file.name.contains(".files/")) {
            let (test, name) = file.name.split_once(".files/").unwrap_or_default();
            let (test, name) = (test.to_owned(), name.to_owned());
            pairs.attached.push(AttachedFile { test, name, path: package.checked_path(file)? });
        }
        let (plain, mut rest) = group_by_test(files, names::by_extension, str::to_owned);
        let (mut tests, lone): (Vec<_>, Vec<_>) = plain.into_iter().partition(Pairing::is_whole);

        // Windows does not tell `A.IN` from `a.in`.
        rest.extend(lone.into_iter().flat_map(Pairing::into_files));
        let (loose, others) = group_by_test(rest, names::by_any_part, str::to_lowercase);
        for pairing in loose {
            if pairing.is_whole() {
                tests.push(pairing);
            } else {
                let read = |name: &str| names::by_extension(name).or_else(|| names::by_any_part(name));
                tests.extend(group_by_test(pairing.into_files().collect(), read, str::to_owned).0);
            }
        }
        pairs.others = others.into_iter().map(|file| file.path).collect();

        for Pairing { name, mut files } in tests {
            files.sort_by(|a, b| (a.0, &a.1.name).cmp(&(b.0, &b.1.name)));
            let mut pair = TestFiles { name, input: None, answer: None };
            for (role, file) in files {
                let slot = if matches!(role, FileRole::Input(_)) { &mut pair.input } else { &mut pair.answer };
                match slot {
                    None => *slot = Some(package.checked_path(file)?),
                    Some(_) => pairs.spares.push(file.path),
                }
            }
            pairs.tests.push(pair);
        }
        Ok(pairs)
    }

    /// The name, the input and the answer of each test that has both files.
    pub fn whole(&self) -> impl Iterator<Item = (&str, &Path, &Path)> + Clone {
        self.tests.iter().filter_map(|pair| Some((pair.name.as_str(), pair.input.as_deref()?, pair.answer.as_deref()?)))
    }

    /// If this folder holds all of the tests, takes it off their names and returns true.
    pub fn strip_folder(&mut self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        let inside = |pair: &TestFiles| pair.name.starts_with(&prefix);
        if !self.tests.iter().any(inside) || !self.whole().all(|(name, ..)| name.starts_with(&prefix)) {
            return false;
        }
        for pair in self.tests.iter_mut().filter(|pair| inside(pair)) {
            pair.name.drain(..prefix.len());
        }
        for file in self.attached.iter_mut().filter(|file| file.test.starts_with(&prefix)) {
            file.test.drain(..prefix.len());
        }
        true
    }

    /// The names of the files that programs use, where the tests' own names give them away.
    ///
    /// Themis keeps each test in a folder of its own, under those very names; the folder then names the test.
    /// LemonLime numbers them: `plus1.in` in the folder `plus`.
    pub fn infer_io_names(&mut self, id: &str) -> Option<IoFileNames> {
        let file_name = |path: &Path| Some(path.file_name()?.to_string_lossy().into_owned());
        let (_, input, answer) = self.whole().min_by_key(|(name, ..)| *name)?;
        let (input, answer) = (file_name(input)?, file_name(answer)?);
        let (stem, extension) = input.rsplit_once('.')?;

        let all_alike =
            self.whole().all(|(_, path, _)| file_name(path).is_some_and(|name| name.eq_ignore_ascii_case(&input)));
        let in_folders = self.whole().all(|(name, ..)| name.contains('/'));
        if all_alike && in_folders && (extension.eq_ignore_ascii_case("inp") || stem.eq_ignore_ascii_case(id)) {
            for pair in &mut self.tests {
                match pair.name.rsplit_once('/') {
                    Some((folder, file)) if file.eq_ignore_ascii_case(stem) => pair.name.truncate(folder.len()),
                    _ => {}
                }
            }
            let is_out = answer.to_lowercase().ends_with(".out");
            let output = if is_out { answer } else { format!("{stem}.out") };
            return Some(IoFileNames { input, output, any_case: true });
        }
        let numbered =
            |name: &str| name.strip_prefix(id).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        self.whole().all(|(name, ..)| numbered(name)).then(|| IoFileNames {
            input: format!("{id}.in"),
            output: format!("{id}.out"),
            any_case: false,
        })
    }
}

impl Pairing {
    fn is_whole(&self) -> bool {
        let inputs = self.files.iter().filter(|(role, _)| matches!(role, FileRole::Input(_))).count();
        (1..self.files.len()).contains(&inputs)
    }

    fn into_files(self) -> impl Iterator<Item = PackageFile> {
        self.files.into_iter().map(|(_, file)| file)
    }
}

/// Whether a file's name, or its folder's, makes it an input or an answer.
pub fn is_named_like_a_test(file: &Path) -> bool {
    let name = |path: Option<&Path>| path.and_then(Path::file_name).unwrap_or_default().display().to_string();
    names::by_any_part(&format!("{}/{}", name(file.parent()), name(Some(file)))).is_some()
}

/// Whether any two of these files are named as the input and the answer of one test.
pub fn holds_a_test<'a>(files: impl Iterator<Item = &'a Path>) -> bool {
    let mut roles = HashMap::new();
    files.filter_map(|file| names::by_any_part(&file.to_string_lossy())).any(|TestFileName { test, role }| {
        let is_input = matches!(role, FileRole::Input(_));
        *roles.entry(test.to_lowercase()).or_insert(is_input) != is_input
    })
}

/// Groups files by their test's `key`, and returns those that `read` makes nothing of.
fn group_by_test(
    files: Vec<PackageFile>,
    read: impl Fn(&str) -> Option<TestFileName>,
    key: impl Fn(&str) -> String,
) -> (Vec<Pairing>, Vec<PackageFile>) {
    let (mut places, mut tests, mut rest) = (HashMap::with_capacity(files.len() / 2), Vec::new(), Vec::new());
    for file in files {
        let Some(TestFileName { test, role }) = read(&file.name) else {
            rest.push(file);
            continue;
        };
        let place = *places.entry(key(&test)).or_insert(tests.len());
        if place == tests.len() {
            tests.push(Pairing { name: test, files: Vec::with_capacity(2) });
        } else if matches!(role, FileRole::Input(_)) {
            tests[place].name = test;
        }
        tests[place].files.push((role, file));
    }
    (tests, rest)
}
