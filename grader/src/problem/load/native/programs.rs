//! The jury's programs in problem.toml.

use std::collections::BTreeMap;

use anyhow::{Error, Result, bail};
use toml::Spanned;

use super::NativeLoader;
use super::keys::{HarnessKeys, ProgramKey};
use crate::config::suggest;
use crate::content::Source;
use crate::content::paths::base_name;
use crate::problem::{Checker, Code, Expectation, Harness, Note, Problem, Program, Protocol, Solution, Validator};
use crate::text;

impl NativeLoader<'_> {
    pub fn read_programs(&self, problem: &mut Problem) -> Result<()> {
        for (key, program) in [
            (&self.keys.reference, &mut problem.reference),
            (&self.keys.generator, &mut problem.generator),
            (&self.keys.visualizer, &mut problem.visualizer),
        ] {
            if let Some(key) = key {
                *program = Some(self.plain_program(key)?);
            }
        }
        if let Some(key) = &self.keys.validator {
            let Checker { program, protocol, .. } = self.checker(key)?;
            let valid_status = if protocol == Protocol::Kattis { 42 } else { 0 };
            problem.validators.push(Validator { program, valid_status });
        }
        for (language, keys) in &self.keys.harness {
            problem.harnesses.insert(self.language(language)?, self.harness(language.get_ref(), keys)?);
        }
        Ok(())
    }

    pub fn read_solutions(&self, problem: &mut Problem) -> Result<()> {
        for (name, key) in &self.keys.solutions {
            let keys = &key.get_ref().0;
            let mut expectations = Vec::new();
            if !keys.verdict.0.is_empty() {
                expectations.push(Expectation::Verdict(keys.verdict.0.iter().map(|verdict| verdict.0).collect()));
            }
            match keys.score.as_ref().map(|score| (score, score.get_ref().0.as_slice())) {
                Some((_, &[score])) => expectations.push(Expectation::Score(score..=score)),
                Some((_, &[low, high])) if low <= high => expectations.push(Expectation::Score(low..=high)),
                Some((score, _)) => bail!(self.file.error_at(score, "a score is a number, or [lowest, highest]")),
                None if expectations.is_empty() => {
                    bail!(self.file.error_at(key, "give a `verdict`, a `score` or both"))
                }
                None => {}
            }
            let path = format!("solutions/{}", name.get_ref());
            problem.solutions.push(Solution::new(self.package.shown(&path), self.source(&path, name)?, expectations));
        }

        let programs = [&problem.reference, &problem.generator].into_iter().flatten();
        let used: Vec<&str> = programs
            .filter_map(|program| if let Code::Source(source) = &program.code { Some(source) } else { None })
            .chain(problem.solutions.iter().map(|solution| &solution.source))
            .flat_map(|source| source.files.keys().map(|file| base_name(file)))
            .collect();
        for name in self.package.list("solutions")? {
            if !used.contains(&name.as_str()) && self.package.language_of(&name).is_some() {
                let message = format!("solutions/{name} is not checked: [solutions] gives it no verdict");
                problem.notes.push(Note::Warning(message));
            }
        }
        Ok(())
    }

    pub fn checker(&self, key: &ProgramKey) -> Result<Checker> {
        let keys = &key.get_ref().0;
        let protocol = keys.protocol.unwrap_or_default();
        let points = keys.points.as_ref().map(|points| *points.get_ref()).unwrap_or_default();
        if let Some(points) = keys.points.as_ref().filter(|_| protocol != Protocol::Testlib) {
            bail!(self.file.error_at(points, "`points` is for the testlib protocol; the others have their own scale"));
        }
        Ok(Checker::new(self.program(key)?, protocol, points))
    }

    pub fn plain_program(&self, key: &ProgramKey) -> Result<Program> {
        if key.get_ref().0.protocol.is_some() || key.get_ref().0.points.is_some() {
            bail!(self.file.error_at(key, "`protocol` and `points` are for checkers and interactors"));
        }
        self.program(key)
    }

    fn program(&self, key: &ProgramKey) -> Result<Program> {
        let keys = &key.get_ref().0;
        let program = match (&keys.path, &keys.cargo) {
            (Some(path), None) if !path.is_empty() => {
                let language = keys.language.as_ref().map(|name| self.language(name)).transpose()?;
                self.package.program(path, Source { language, ..self.source(path, key)? })
            }
            (None, Some(package)) => Program::new(package.clone(), self.cargo(package, key)?),
            _ => bail!(self.file.error_at(key, "a program has either a `path` or a `cargo` package")),
        };
        Ok(Program { args: keys.args.0.clone(), ..program })
    }

    /// Cargo runs build scripts outside the sandbox, so only the user's own problems may call for it.
    fn cargo(&self, package: &str, key: &ProgramKey) -> Result<Code> {
        let is_name = package.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && package.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '-' | '_'));
        let fault = match self.package.trusted_root() {
            None => {
                "only a folder in problems/ of the current workspace may name a Cargo package; -C DIR goes to another"
            }
            Some(root) if !root.join("Cargo.toml").is_file() => "there is no Cargo.toml beside judge.toml",
            Some(_) if !is_name => "`cargo` takes the name of a package of this workspace",
            Some(root) => return Ok(Code::Cargo { workspace: root.to_owned(), package: package.to_owned() }),
        };
        Err(self.file.error_at(key, fault))
    }

    fn source<T>(&self, path: &str, key: &Spanned<T>) -> Result<Source> {
        self.package.source(path, &[]).map_err(|error| self.unreadable(path, key, &error))
    }

    /// Adds the file that was probably meant.
    pub fn unreadable<T>(&self, path: &str, key: &Spanned<T>, error: &Error) -> Error {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let neighbours = self.package.list(folder).unwrap_or_default();
        match text::nearest(name, neighbours.iter().map(String::as_str)) {
            Some(nearest) if nearest != name => {
                self.file.error_at(key, format!("{error:#}; did you mean `{nearest}`?"))
            }
            _ => self.file.error_at(key, error),
        }
    }

    fn language(&self, key: &Spanned<String>) -> Result<String> {
        let (languages, name) = (self.package.context.languages, key.get_ref());
        if languages.get(name).is_none() {
            let cure = suggest(name, languages.iter().map(|(name, _)| name));
            bail!(self.file.error_at(key, format!("unknown language `{name}`; {cure}")));
        }
        Ok(name.clone())
    }

    fn harness(&self, language: &str, keys: &HarnessKeys) -> Result<Harness> {
        let (paths, mut files) = (&keys.files.get_ref().0, BTreeMap::new());
        for path in paths {
            let blob = self.package.blob(path).map_err(|error| self.unreadable(path, &keys.files, &error))?;
            if files.insert(base_name(path).to_owned(), blob).is_some() {
                bail!(self.file.error_at(&keys.files, format!("two of these files are named {}", base_name(path))));
            }
        }
        let entry = match &keys.entry {
            Some(entry) if entry.get_ref().is_empty() => None,
            Some(entry) if files.contains_key(base_name(entry.get_ref())) => Some(entry.get_ref()),
            Some(entry) => bail!(self.file.error_at(entry, "the entry must be one of the harness's `files`")),
            None => paths.iter().find(|path| self.package.language_of(path) == Some(language)),
        };
        let submission_stem = match &keys.submission {
            Some(name) => self.plain_name(name)?.split('.').next().map(str::to_owned),
            None => entry.map(|_| self.package.id.clone()),
        };
        Ok(Harness { files, entry: entry.map(|entry| base_name(entry).to_owned()), submission_stem })
    }
}
