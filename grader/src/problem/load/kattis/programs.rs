//! Validators, and the files that are included with submissions.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::Loader;
use crate::content::{Blob, Source};
use crate::problem::load::jury::or_note;
use crate::problem::{Checker, Harness, Kind, PointsScale, Problem, Program, Protocol, Validator};

/// The language of a folder with its own `build` or `run` script.
const SCRIPTS: &str = "scripts";

/// An included file of one of these names is the program's entry.
const DRIVERS: [&str; 7] = ["__main__.py", "main.py", "Main.java", "main.js", "main.rs", "main.go", "main.pas"];

/// This judge's name for one of the format's languages.
pub fn language_name(code: &str) -> &str {
    match code {
        "python3" => "python",
        "default" => "",
        other => other,
    }
}

impl Loader<'_> {
    pub fn read_programs(&self, problem: &mut Problem) -> Result<()> {
        if self.metadata.has_validator {
            self.read_output_validators(problem)?;
        }
        for folder in ["input_validators", "input_format_validators"] {
            for name in self.programs_in(folder)? {
                let program = or_note(problem, self.program(&name));
                problem.validators.extend(program.map(|program| Validator { program, valid_status: 42 }));
            }
        }
        for language in self.package.list("include")? {
            let files = self.files_under(&format!("include/{language}"))?;
            let files: BTreeMap<_, _> =
                files.into_iter().map(|(name, blob)| (name, self.with_constants(blob))).collect();
            let entry = DRIVERS.into_iter().find(|name| files.contains_key(*name)).map(str::to_owned);
            problem
                .harnesses
                .insert(language_name(&language).to_owned(), Harness { files, entry, submission_stem: None });
        }
        Ok(())
    }

    fn read_output_validators(&self, problem: &mut Problem) -> Result<()> {
        let package = self.package;
        let names = match self.programs_in("output_validator")?.as_slice() {
            [] => self.programs_in("output_validators")?,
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
            let checker =
                Checker { program: self.program(&name)?, protocol: Protocol::Kattis, points: PointsScale::Absolute };
            if self.metadata.is_interactive {
                rules.kind = Kind::Interactive(checker);
            } else {
                rules.checkers.push(checker);
            }
        }
        rules.passes = self.metadata.passes;
        Ok(())
    }

    /// The paths of a folder's files and folders.
    pub fn programs_in(&self, folder: &str) -> Result<Vec<String>> {
        let is_other = |name: &str| name.to_lowercase().starts_with("readme") || name.ends_with(".disabled");
        Ok(self
            .package
            .list(folder)?
            .into_iter()
            .filter(|name| !is_other(name))
            .map(|name| format!("{folder}/{name}"))
            .collect())
    }

    fn program(&self, name: &str) -> Result<Program> {
        let is_grammar = name.ends_with(".ctd") || name.ends_with(".viva");
        ensure!(
            !is_grammar,
            "{} is a checktestdata or VIVA script, which is not supported",
            self.package.shown(name).display()
        );
        let mut source = self.fill_constants(self.package.source(name, &[])?);
        if source.entry.is_none() && ["build", "run"].iter().any(|script| source.files.contains_key(*script)) {
            source.language = Some(SCRIPTS.to_owned());
            return Ok(self.package.program(name, source));
        }
        Ok(self.package.program(name, self.package.runnable(name, source)?))
    }

    pub fn files_under(&self, folder: &str) -> Result<BTreeMap<String, Blob>> {
        let read = |name: String| Ok((name.clone(), self.package.blob(&format!("{folder}/{name}"))?));
        self.package.walk(folder)?.into_iter().map(|file| read(file.name)).collect()
    }

    pub fn fill_constants(&self, source: Source) -> Source {
        Source {
            files: source.files.into_iter().map(|(name, blob)| (name, self.with_constants(blob))).collect(),
            ..source
        }
    }

    fn with_constants(&self, blob: Blob) -> Blob {
        let text = self.metadata.has_constants().then(|| String::from_utf8(blob.bytes().ok()?).ok()).flatten();
        text.map_or(blob, |text| Blob::from_bytes(self.metadata.fill_constants(&text).into_bytes()))
    }
}
