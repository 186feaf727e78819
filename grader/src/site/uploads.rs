//! Makes a program, or a set of outputs, of the files that were sent.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read};

use axum::http::StatusCode;
use zip::ZipArchive;

use super::catalog::{Catalog, OfferedLanguage, SiteProblem};
use super::refusal::Refusal;
use crate::cache::Cache;
use crate::class::ClassFinder;
use crate::content::{Blob, Source, is_header, notebook, paths};
use crate::problem::load::is_plain_name;
use crate::units::Size;

/// Of all files of a submission together, and of an input of the student's own.
pub const MAX_SOURCE: Size = Size::mib(1);
pub const MAX_INPUT: Size = Size::mib(1);
/// Of the files as they are sent, with the outputs and pictures that notebooks hold.
pub const MAX_UPLOAD: Size = Size::mib(16);
const MAX_FILES: usize = 100;

/// A file as it was sent.
#[derive(Clone)]
pub struct Upload {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// The files of one request by their paths, with each zip unpacked.
#[derive(Default)]
struct SentFiles(BTreeMap<String, Vec<u8>>);

impl Catalog {
    pub fn languages_for(&self, problem: &SiteProblem) -> Vec<&OfferedLanguage> {
        let fits = |language: &&OfferedLanguage| language.is_python || !problem.problem.rules.kind.is_exercise();
        self.languages.iter().filter(|_| !problem.is_output_only()).filter(fits).collect()
    }

    /// The language of this name, or else the one that the files' names tell.
    fn language_for(&self, problem: &SiteProblem, name: &str, source: &Source) -> Result<&OfferedLanguage, Refusal> {
        let (offered, told) = (self.languages_for(problem), self.workspace.languages.of_source(source));
        let name = if name.is_empty() { told.unwrap_or_default() } else { name };
        offered.iter().copied().find(|language| language.name == name).ok_or_else(|| {
            let names: Vec<_> = offered.iter().map(|language| language.name.as_str()).collect();
            Refusal::bad_request(format!("This problem takes the languages {}; choose one.", names.join(", ")))
        })
    }

    /// `language` may be empty. Of several files with no `entry`, the program is chosen as in a student's folder.
    pub fn source_of(
        &self,
        cache: &Cache,
        problem: &SiteProblem,
        mut language: &str,
        entry: Option<&str>,
        uploads: Vec<Upload>,
    ) -> Result<Source, Refusal> {
        let files = SentFiles::unpack(uploads)?;
        if files.size() == 0 {
            return Err(Refusal::bad_request("There is nothing to judge: write a program, or choose a file."));
        }
        if problem.is_output_only() {
            return within_limit(files.into_source(None)?);
        }
        let only = files.0.keys().next().filter(|_| files.0.len() == 1).map(String::as_str);
        let mut source = match only.or(entry.map(base_name).filter(|name| files.0.contains_key(*name))) {
            Some(entry) => {
                let entry = entry.to_owned();
                files.into_source(Some(entry))?
            }
            None => {
                let source = self.choose_program(cache, problem, files)?;
                if self.language(language).is_some_and(|it| !it.extensions.contains(&paths::extension(source.name()))) {
                    language = "";
                }
                source
            }
        };
        source.language = Some(self.language_for(problem, language, &source)?.name.clone());
        self.workspace.languages.stage(&source).map_err(not_a_program)?;
        within_limit(source)
    }

    fn choose_program(&self, cache: &Cache, problem: &SiteProblem, files: SentFiles) -> Result<Source, Refusal> {
        let is_code = |name: &str| {
            self.workspace.languages.of_file(name).is_some() || is_header(name) || paths::has_extension(name, &["inc"])
        };
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path().join("work");
        fs::create_dir(&folder)?;
        for (name, bytes) in files.0.iter().filter(|(name, _)| is_code(name)) {
            fs::create_dir_all(folder.join(paths::split(name).0))?;
            fs::write(folder.join(name), bytes)?;
        }
        let found = ClassFinder::new(&self.workspace, cache).find_program(&folder, problem.id()).ok().flatten();
        // Larger files would be left in the folder, which is about to go.
        within_limit(found.ok_or_else(|| not_a_program("no file is a source"))?.source.map_err(not_a_program)?)
    }
}

fn not_a_program(why: impl std::fmt::Display) -> Refusal {
    Refusal::bad_request(format!("This is not one program: {why}."))
}

fn within_limit(source: Source) -> Result<Source, Refusal> {
    if source.size() > MAX_SOURCE.0 { Err(too_large()) } else { Ok(source) }
}

fn too_large() -> Refusal {
    let message = format!("A submission may have {MAX_SOURCE} in {MAX_FILES} files, and this has more.");
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message)
}

/// Some clients send a file's whole path.
fn base_name(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name)
}

impl SentFiles {
    fn unpack(uploads: Vec<Upload>) -> Result<Self, Refusal> {
        let mut files = Self::default();
        for Upload { name, bytes } in uploads {
            if paths::has_extension(&name, &["zip"]) {
                files.add_zip(bytes)?;
            } else {
                files.add(base_name(&name), bytes)?;
            }
        }
        Ok(files)
    }

    fn size(&self) -> u64 {
        self.0.values().map(|bytes| bytes.len() as u64).sum()
    }

    fn add(&mut self, path: &str, bytes: Vec<u8>) -> Result<(), Refusal> {
        // A compiler would take a name that starts with `-` or `@` for an option.
        let is_plain =
            |part: &str| is_plain_name(part) && !part.starts_with(['-', '@']) && !part.contains(char::is_control);
        if path.len() > 200 || !path.split('/').all(is_plain) {
            return Err(Refusal::bad_request(format!("A file cannot be named {path:?}; use letters and digits.")));
        }
        let is_within = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        if self.0.keys().any(|other| is_within(other, path) || is_within(path, other)) {
            return Err(Refusal::bad_request(format!("Two files are named {path:?}; send one.")));
        }
        self.0.insert(path.to_owned(), bytes);
        if self.size() > MAX_UPLOAD.0 || self.0.len() > MAX_FILES { Err(too_large()) } else { Ok(()) }
    }

    fn add_zip(&mut self, bytes: Vec<u8>) -> Result<(), Refusal> {
        let damaged = |error: &dyn std::fmt::Display| {
            Refusal::bad_request(format!("The zip cannot be read ({error}); make it again."))
        };
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|error| damaged(&error))?;
        let (mut files, mut room) = (Vec::new(), MAX_UPLOAD.0 + 1 - self.size());
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(|error| damaged(&error))?;
            let name = entry.name().map_err(|error| damaged(&error))?.replace('\\', "/");
            let is_litter =
                name.split('/').any(|part| part.starts_with('.') || ["__MACOSX", "__pycache__"].contains(&part));
            if entry.is_file() && !is_litter && files.len() <= MAX_FILES {
                let mut bytes = Vec::new();
                room -= entry.take(room).read_to_end(&mut bytes).map_err(|error| damaged(&error))? as u64;
                files.push(Upload { name, bytes });
            }
        }
        let folder = paths::common_folder(files.iter().map(|file| file.name.as_str())).len();
        files.into_iter().try_for_each(|Upload { name, bytes }| self.add(&name[folder..], bytes))
    }

    /// Each notebook becomes its script.
    fn into_source(self, entry: Option<String>) -> Result<Source, Refusal> {
        let mut source = Source { entry, ..Source::default() };
        for (name, mut bytes) in self.0 {
            if notebook::is_notebook(&name) {
                let script = notebook::to_script(&bytes);
                bytes = script.map_err(|why| Refusal::bad_request(format!("{name}: {why}.")))?.into_bytes();
            }
            source.files.insert(name, Blob::from_bytes(bytes));
        }
        Ok(source)
    }
}
