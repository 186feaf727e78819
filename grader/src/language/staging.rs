//! From a source as it was handed in to the files that its compiler is given.

use std::collections::BTreeMap;

use encoding_rs::Encoding;
use serde::Serialize;

use super::{Language, Languages, java};
use crate::content::notebook::is_notebook;
use crate::content::{Blob, ImportKind, Source, imports, is_elf, is_header, paths};
use crate::fault::Fault;
use crate::text;
use crate::units::Size;

/// A lone file is built under this name, so that its own name can neither break the build nor keep two copies apart.
pub const STEM: &str = "solution";
/// Larger files are not treated as text.
const MAX_TEXT: Size = Size::mib(16);

#[derive(Clone, Debug, Default, Serialize)]
pub struct Staged {
    pub language: String,
    pub files: BTreeMap<String, Blob>,
    pub main: String,
    /// The files that are named to the compiler.
    pub sources: Vec<String>,
    /// Those of the problem's own judge.
    pub macros: Vec<String>,
    /// The encoding that was assumed, if a file was not in one that the compiler reads.
    pub assumed_encoding: Option<&'static str>,
}

impl Staged {
    /// Whether it is a folder with `build` and `run` scripts, which may need or change any of its files.
    pub fn has_own_scripts(&self) -> bool {
        self.language == "scripts"
    }

    /// The flags that define its macros.
    pub fn definitions(&self, language: &Language) -> Vec<String> {
        let macros = ["ONLINE_JUDGE"].into_iter().chain(self.macros.iter().map(String::as_str));
        macros.filter(|_| !language.define.is_empty()).map(|name| language.define.replace("{macro}", name)).collect()
    }

    /// The compiler's output, after a word about characters that may not be those that the author typed.
    pub fn with_encoding_note(&self, output: String) -> String {
        match self.assumed_encoding {
            Some(name) => {
                format!("{output}\nThe source is not UTF-8, so it was read as {name}; --encoding names another.")
            }
            None => output,
        }
    }
}

impl Languages {
    /// The name of a source's language.
    pub fn of_source(&self, source: &Source) -> Result<&str, Fault> {
        if let Some(wanted) = &source.language {
            let known = self.0.get_key_value(wanted).map(|(name, _)| name.as_str());
            return known
                .ok_or_else(|| Fault::Unusable(format!("there is no language `{wanted}`; add it to judge.toml")));
        }
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        let names = source.files.keys().filter(|name| source.entry.as_ref().is_none_or(|entry| entry == *name));
        names.filter_map(|name| self.of_file(name)).for_each(|language| *counts.entry(language).or_default() += 1);
        let by_extension = counts.into_iter().max_by_key(|(_, count)| *count).map(|(language, _)| language);

        let name = source.name();
        let start = source.files.get(name).ok_or_else(no_files)?.head(200)?;
        if is_elf(&start) && (source.entry.is_some() || by_extension.is_none()) {
            return Ok("executable");
        }
        if let Some(language) = by_extension {
            return Ok(language);
        }
        match String::from_utf8_lossy(&text::clean(&start)).lines().next().and_then(|line| line.strip_prefix("#!")) {
            Some(line) => {
                let runs = |language: &Language| line.split([' ', '/']).next_back() == Some(&language.run[0]);
                Ok(self.iter().find(|(_, language)| runs(language)).map_or("script", |(name, _)| name))
            }
            None => {
                let known: Vec<_> =
                    self.0.values().filter_map(|language| language.extensions.first()).cloned().collect();
                Err(Fault::Unusable(format!(
                    "{name} is in no known language (.{}) and is no Linux executable; judge.toml can add a language",
                    known.join(", .")
                )))
            }
        }
    }

    pub fn stage(&self, source: &Source) -> Result<Staged, Fault> {
        let name = self.of_source(source)?;
        let language = &self.0[name];
        let entry = entry(source, language)?;
        let macros = if language.define.is_empty() { Vec::new() } else { source.macros.clone() };
        let mut staged = Staged { language: name.to_owned(), macros, ..Staged::default() };
        let (mut included, is_alone) = (Vec::new(), source.files.len() == 1);
        for (path, blob) in &source.files {
            let is_code = language.owns(path) || path == entry && name != "scripts";
            let is_text = (is_code || is_header(path)) && name != "executable" && blob.size() <= MAX_TEXT.0;
            let (mut path_staged, mut blob) = (path.clone(), blob.clone());
            if is_code {
                path_staged = staged_name(path, language, is_alone);
            }
            // A harness can import a notebook's script only under a module's name.
            let as_module = || format!("{}{}.py", paths::split(path).0, paths::stem(path));
            if is_notebook(path) && path != entry && !source.files.contains_key(&as_module()) {
                path_staged = as_module();
            }
            if is_text {
                let mut bytes = text::clean(&blob.bytes()?);
                if !language.can_read(&bytes) {
                    // Every byte gets a character of its own, so names and strings that differ still differ.
                    let named = source.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes()));
                    let encoding = named.unwrap_or(encoding_rs::WINDOWS_1252);
                    bytes = encoding.decode(&bytes).0.into_owned().into_bytes();
                    staged.assumed_encoding = Some(encoding.name());
                }
                let code = String::from_utf8_lossy(&bytes);
                let is_java = language.runs_with("{class}") && paths::has_extension(&path_staged, &["java"]);
                if let Some(class) = is_java.then(|| java::public_type(&code)).flatten() {
                    let folder = path_staged.rfind('/').map_or("", |slash| &path_staged[..=slash]);
                    path_staged = format!("{folder}{class}.java");
                }
                if !is_alone {
                    included.extend(imports(path, &code).into_iter().filter(|import| import.kind == ImportKind::Path));
                }
                blob = Blob::from_bytes(bytes);
            }
            if path == entry {
                staged.main.clone_from(&path_staged);
            }
            if is_code {
                staged.sources.push(path_staged.clone());
            }
            if staged.files.insert(path_staged.clone(), blob).is_some() {
                return Err(Fault::Unusable(format!(
                    "two of its files would both be built as {path_staged}; remove one"
                )));
            }
        }
        // A source that another includes would be defined twice.
        staged.sources.retain(|path| *path == staged.main || !included.iter().any(|import| import.path == *path));
        Ok(staged)
    }
}

impl Language {
    /// Whether its compiler takes these bytes as they are.
    fn can_read(&self, source: &[u8]) -> bool {
        // As in PEP 263. A file that is not the UTF-8 that it claims to be was saved by a careless editor.
        let names_a_code_page = |line: &[u8]| {
            let line = String::from_utf8_lossy(line).to_lowercase();
            let name = line.split_once("coding:").or(line.split_once("coding=")).map(|(_, name)| name.trim_start());
            line.trim_start().starts_with('#') && name.is_some_and(|name| !name.starts_with("utf"))
        };
        self.any_encoding
            || str::from_utf8(source).is_ok()
            || self.declares_encoding && source.split(|byte| *byte == b'\n').take(2).any(names_a_code_page)
    }
}

fn entry<'a>(source: &'a Source, language: &Language) -> Result<&'a String, Fault> {
    if let Some(entry) = &source.entry {
        return Ok(entry);
    }
    let mut ranked = Vec::new();
    for (path, blob) in &source.files {
        let stem = path.rsplit_once('.').map_or(path.as_str(), |(stem, _)| stem);
        let named_main = stem.trim_matches('_').eq_ignore_ascii_case("main");
        let has_main = language.owns(path) && memchr::memmem::find(&blob.head(MAX_TEXT.0)?, b"main").is_some();
        ranked.push((!language.owns(path), !named_main, !has_main, is_notebook(path), path));
    }
    ranked.into_iter().min().map(|(.., path)| path).ok_or_else(no_files)
}

fn no_files() -> Fault {
    Fault::Unusable("it has no files".to_owned())
}

fn staged_name(path: &str, language: &Language, alone: bool) -> String {
    let (stem, extension) = match path.rsplit_once('.').filter(|_| language.owns(path)) {
        Some((stem, extension)) => (stem, Some(extension.to_lowercase())),
        None => (path, language.extensions.first().cloned()),
    };
    let stem = if alone { STEM } else { stem };
    extension.map_or_else(|| stem.to_owned(), |extension| format!("{stem}.{extension}"))
}
