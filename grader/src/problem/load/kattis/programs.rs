//! Validators, and the files that are included with submissions.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::KattisLoader;
use crate::content::{Blob, Source, is_header};
use crate::problem::load::jury::note_if_unusable;
use crate::problem::load::paths::is_clutter;
use crate::problem::{
    Checker, Code, Harness, Kind, PointsScale, Problem, Program, Protocol, Validator, read_capital_c_as_cpp,
};

/// The language of a folder with its own `build` or `run` script.
const SCRIPTS: &str = "scripts";

/// An included file of one of these names is the program's entry.
const DRIVERS: [&str; 7] = ["__main__.py", "main.py", "Main.java", "main.js", "main.rs", "main.go", "main.pas"];

/// This judge's name for one of the format's languages.
pub fn language_name(code: &str) -> &str {
    if code == "python3" { "python" } else { code }
}

impl KattisLoader<'_> {
    pub fn read_programs(&self, problem: &mut Problem) -> Result<()> {
        if self.metadata.has_validator {
            self.read_output_validators(problem)?;
        }
        for folder in ["input_validators", "input_format_validators"] {
            for name in self.programs_in(folder, &mut problem.ignored)? {
                let Some(mut program) = note_if_unusable(problem, self.program(&name)) else { continue };
                // It runs in a copy of its own folder.
                if let Code::Source(Source { entry: None, files, .. }) = &program.code {
                    program.files = files.clone();
                }
                problem.validators.push(Validator { program, valid_status: 42 });
            }
        }
        for language in self.package.list("include")? {
            let mut files = self.files_under(&format!("include/{language}"))?;
            self.fill_constants(&mut files);
            let entry = DRIVERS.into_iter().find(|name| files.contains_key(*name)).map(str::to_owned);
            let harness = Harness { files, entry, submission_stem: None };
            if language == "default" {
                problem.default_harness = Some(harness);
            } else {
                problem.harnesses.insert(language_name(&language).to_owned(), harness);
            }
        }
        Ok(())
    }

    /// Puts the included files that are not sources in each test's working folder, which all languages share.
    pub fn offer_included_files(&self, problem: &mut Problem) -> Result<()> {
        let mut included: BTreeMap<&String, &Blob> = BTreeMap::new();
        let harnesses = problem.harnesses.values().chain(&problem.default_harness);
        for (name, blob) in harnesses.flat_map(|harness| &harness.files) {
            if self.package.language_of(name).is_none() && !is_header(name) {
                let differs = included.insert(name, blob).is_some_and(|other| other != blob);
                self.package.refuse_if(differs, "include", &format!("a {name} that differs between languages"))?;
            }
        }
        for test in &mut problem.tests {
            for (&name, &blob) in &included {
                test.setup.files.entry(name.clone()).or_insert_with(|| blob.clone());
            }
        }
        Ok(())
    }

    fn read_output_validators(&self, problem: &mut Problem) -> Result<()> {
        let package = self.package;
        let names = match self.programs_in("output_validator", &mut problem.ignored)?.as_slice() {
            [] => self.programs_in("output_validators", &mut problem.ignored)?,
            // Drafts of the newer format put the program one folder down.
            [only] if package.path(only)?.is_dir() => vec![only.clone()],
            _ => vec!["output_validator".to_owned()],
        };
        let is_single = self.metadata.is_interactive || self.metadata.passes.is_some();
        ensure!(
            names.len() == 1 || !(names.is_empty() || is_single),
            "{} calls for one output validator, and the package has {}",
            problem.origin.display(),
            names.len()
        );
        let rules = &mut problem.rules;
        for name in names {
            let program = Program { args: self.metadata.validator_flags.clone(), ..self.program(&name)? };
            let limits = Some(self.metadata.validation_limits);
            let checker = Checker { limits, ..Checker::new(program, Protocol::Kattis, PointsScale::Absolute) };
            if self.metadata.is_interactive {
                rules.kind = Kind::Interactive(Box::new(checker));
            } else {
                rules.checkers.push(checker);
            }
        }
        rules.passes = self.metadata.passes;
        Ok(())
    }

    /// The paths of a folder's programs. Those whose names the format does not allow go to `ignored`.
    pub fn programs_in(&self, folder: &str, ignored: &mut Vec<PathBuf>) -> Result<Vec<String>> {
        let mut programs = Vec::new();
        for name in self.package.list(folder)?.into_iter().filter(|name| !is_clutter(name)) {
            let path = format!("{folder}/{name}");
            if self.allows_name(&name) {
                programs.push(path);
            } else {
                ignored.push(self.package.shown(&path));
            }
        }
        Ok(programs)
    }

    fn program(&self, name: &str) -> Result<Program> {
        let is_grammar = name.ends_with(".ctd") || name.ends_with(".viva");
        ensure!(!is_grammar, "{} is a checktestdata or VIVA script, which is not supported", self.package.label(name));
        let mut source = self.source(name)?;
        self.fill_constants(&mut source.files);
        if source.entry.is_none() && ["build", "run"].iter().any(|script| source.files.contains_key(*script)) {
            source.language = Some(SCRIPTS.to_owned());
            return Ok(self.package.program(name, source));
        }
        read_capital_c_as_cpp(&mut source);
        Ok(self.package.program(name, self.package.runnable(name, source)?))
    }

    pub fn source(&self, name: &str) -> Result<Source> {
        let mut source = self.package.source(name, &[])?;
        // What a single file names is needed, whatever it is called.
        if source.entry.is_none() {
            source.files.retain(|name, _| self.allows_name(name));
        }
        Ok(source)
    }

    pub fn files_under(&self, folder: &str) -> Result<BTreeMap<String, Blob>> {
        let read = |name: String| Ok((name.clone(), self.package.blob(&format!("{folder}/{name}"))?));
        let names = self.package.walk(folder)?.into_iter().map(|file| file.name);
        names.filter(|name| self.allows_name(name)).map(read).collect()
    }

    /// Replaces each `{{name}}` in the files that are text.
    pub fn fill_constants(&self, files: &mut BTreeMap<String, Blob>) {
        if !self.metadata.has_constants() {
            return;
        }
        for file in files.values_mut() {
            if let Ok(Ok(text)) = file.bytes().map(String::from_utf8) {
                *file = Blob::from_bytes(self.metadata.fill_constants(&text).into_bytes());
            }
        }
    }
}
