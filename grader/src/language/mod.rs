//! Languages are data: languages.toml, with the changes that judge.toml makes to it.

mod java;
mod libraries;
mod python;
mod staging;
mod toolchain;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub use self::java::main_class;
pub use self::python::{Library, missing_module};
pub use self::staging::{STEM, Staged};
pub use self::toolchain::{Toolchain, named_tool};

/// How to build and run programs of one language. docs/languages.md lists the placeholders.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Language {
    /// The name that people know it by.
    pub title: String,
    /// Without the dot.
    pub extensions: Vec<String>,
    pub compile: Vec<String>,
    /// Added to `compile` for speed. Those that the machine cannot honour are left out.
    pub optional_flags: Vec<String>,
    pub prepare: Option<Precompiled>,
    pub run: Vec<String>,
    /// The build with run-time checks that explains a failure.
    pub debug: Option<Variant>,
    /// Flags with each of which, in turn, a source that does not build is tried again.
    pub older_standards: Vec<String>,
    /// The flag that defines `{macro}`. It is added to `compile` for `ONLINE_JUDGE` and for the problem's own macros.
    pub define: String,
    /// The folders of its libraries and headers, with `{prefix}` for the folder above the compiler's.
    pub libraries: Vec<String>,
    /// Arguments that make the compiler print more such folders, and the `NAME=value` settings that lead to them.
    pub find_libraries: Vec<String>,
    /// Arguments that make the compiler print its real path or its root folder, for when a shim stands in for it.
    pub locate: Vec<String>,
    /// Arguments that make it print its version. The default is `--version`.
    pub version: Vec<String>,
    /// As `NAME=value`.
    pub env: Vec<String>,
    /// What it must read beyond the system's folders and its own.
    pub expose: Vec<PathBuf>,
    /// What its runtime prints on stderr when it runs out of memory.
    pub out_of_memory: Vec<String>,
    /// What its runtime prints on stderr when the stack may have run out.
    pub out_of_stack: Vec<String>,
    /// In Python, the verdict for importing a well-known library that is not installed.
    pub missing_library: MissingLibrary,
    /// Multiplies every time limit.
    pub time_factor: Option<f64>,
    /// Whether its programs may start other processes.
    pub processes: bool,
    /// Whether its compiler takes bytes that are not UTF-8.
    pub any_encoding: bool,
    /// Whether a source may name its encoding in a `coding:` comment, as in Python.
    pub declares_encoding: bool,
    /// Folders beside its compiler that are a part of its installation.
    pub installed_beside: Vec<String>,
    /// The commands for a machine that lacks its tools, as Mono stands in for .NET.
    pub fallback: Option<Box<Language>>,
    /// The Debian package that provides it, or else the words that say how to get it.
    pub install: String,
    /// A program that prints `hello`, to tell a broken toolchain from a broken submission.
    pub hello: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum MissingLibrary {
    /// The program may be right, and nobody can tell until the library is there.
    #[default]
    #[serde(rename = "JE", alias = "je")]
    JudgeError,
    /// The course does not allow it.
    #[serde(rename = "RE", alias = "re")]
    RuntimeError,
}

/// Work that all builds share, done once by running `compile` on these files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Precompiled {
    /// It helps the sources that hold this text.
    pub when: String,
    /// How many such builds it takes to pay for it.
    pub after: usize,
    pub files: BTreeMap<String, String>,
    /// The one of them that is compiled.
    pub source: String,
    /// Added to `compile` while it is done.
    pub own_flags: Vec<String>,
    /// The name under which `program` is kept.
    pub output: Option<String>,
    /// Added to `compile` once it is done, with `{prepared}` for its folder.
    pub flags: Vec<String>,
    /// A folder of it that each build gets a copy of.
    pub copy: Option<String>,
}

/// Another way to build and run a language's programs. It never gives a verdict.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variant {
    /// Added to `compile`, in place of the optional flags and what is precompiled.
    pub flags: Vec<String>,
    pub env: Vec<String>,
    /// Put before `run`.
    pub wrapper: Vec<String>,
}

impl Language {
    /// Whether a file has one of its extensions, in any letter case.
    pub fn owns(&self, file: &str) -> bool {
        let known = |extension: &str| self.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension));
        file.rsplit_once('.').is_some_and(|(_, extension)| known(extension))
    }

    /// Whether `run` holds this placeholder.
    pub fn runs_with(&self, placeholder: &str) -> bool {
        self.run.iter().any(|word| word.contains(placeholder))
    }

    fn checked(mut self, name: &str) -> Result<Self> {
        ensure!(
            !self.run.is_empty(),
            "[languages.{name}] needs `run`, such as run = [\"ruby\", \"{{folder}}/{{main}}\"]"
        );
        let sensible = self.time_factor.is_none_or(|factor| (0.01..=1000.0).contains(&factor));
        ensure!(sensible, "`time_factor` of [languages.{name}] must be from 0.01 to 1000");
        self.extensions.iter_mut().for_each(|extension| *extension = extension.trim_start_matches('.').to_lowercase());
        // Where judge.toml has picked an old standard, a newer one is no fallback.
        if let Some(chosen) = self.compile.iter().rev().find_map(|word| standard_year(word)) {
            self.older_standards.retain(|flag| standard_year(flag).is_none_or(|year| year < chosen));
        }
        if self.title.is_empty() {
            self.title = name.to_owned();
        }
        Ok(self)
    }
}

/// The year of a flag such as `-std=gnu++17`.
fn standard_year(flag: &str) -> Option<u32> {
    let year = match flag.strip_prefix("-std=")?.trim_start_matches(|letter: char| !letter.is_ascii_digit()) {
        "0x" => 11,
        "1y" => 14,
        "1z" => 17,
        digits => digits.parse().ok()?,
    };
    Some(if year < 80 { 2000 + year } else { 1900 + year })
}

#[derive(Clone, Debug)]
pub struct Languages(BTreeMap<String, Language>);

impl Languages {
    /// The shipped languages. Each table of `changes` adds a language, or replaces the keys that it names.
    pub fn new(changes: &BTreeMap<String, toml::Table>) -> Result<Self> {
        let mut tables: BTreeMap<String, toml::Table> = toml::from_str(include_str!("languages.toml"))?;
        for (name, keys) in changes {
            let table = tables.entry(name.clone()).or_default();
            // Commands that the coach has chosen are never swapped for others.
            if keys.contains_key("compile") || keys.contains_key("run") {
                table.remove("fallback");
            }
            table.extend(keys.clone());
        }
        let mut languages = BTreeMap::new();
        for (name, mut table) in tables {
            let fallback = table.remove("fallback").map(|keys| keys.try_into::<toml::Table>()).transpose()?;
            let fallback = fallback.map(|keys| toml::Table::from_iter(table.clone().into_iter().chain(keys)));
            let mut language = table.try_into::<Language>()?.checked(&name)?;
            if let Some(table) = fallback {
                language.fallback = Some(Box::new(table.try_into::<Language>()?.checked(&name)?));
            }
            languages.insert(name, language);
        }
        // A language that is given an extension takes it from the one that had it.
        for (name, _) in changes.iter().filter(|(_, keys)| keys.contains_key("extensions")) {
            let taken = languages[name].extensions.clone();
            let others = languages.iter_mut().filter(|(other, _)| *other != name);
            others.for_each(|(_, other)| other.extensions.retain(|extension| !taken.contains(extension)));
        }
        Ok(Self(languages))
    }

    pub fn get(&self, name: &str) -> Option<&Language> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Language)> {
        self.0.iter().map(|(name, language)| (name.as_str(), language))
    }

    /// The name of the language that a file's extension stands for, in any letter case.
    pub fn of_file(&self, file: &str) -> Option<&str> {
        self.iter().find(|(_, language)| language.owns(file)).map(|(name, _)| name)
    }
}
