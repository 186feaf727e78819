//! The grader's own format. A bare folder of tests is the same with an empty problem.toml.

mod amend;
mod data_files;
mod exercise;
mod groups;
mod keys;
mod programs;
mod selection;
mod test_list;

use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use toml::Spanned;

pub use self::amend::{amend, names_checker};
pub use self::exercise::module_name;
use self::keys::{CompareKeys, ProblemToml};
use super::package::Package;
use super::paths::is_plain_name;
use super::unsupported;
use crate::compare::{Comparison, Tolerance};
use crate::config::ConfigFile;
use crate::problem::{ChosenLimits, Kind, Note, Problem, Protocol, Rules};

pub const MARKER: &str = "problem.toml";

/// What judges call their checkers, interactors and graders.
const JURY_PROGRAMS: [&str; 7] = ["check", "checker", "chk", "spj", "interactor", "manager", "grader"];

struct NativeLoader<'a> {
    package: &'a Package<'a>,
    file: &'a ConfigFile,
    keys: &'a ProblemToml,
}

pub fn load(package: &Package) -> Result<Problem> {
    let package = &package.with_workspace_access();
    let Some((file, keys)) = read(package)? else {
        unsupported::refuse_format(package)?;
        return load_bare(package, package.problem("folder of tests", "", ChosenLimits::default()));
    };
    let loader = NativeLoader { package, file: &file, keys: &keys };
    let mut problem = loader.fill(package.problem(MARKER, MARKER, keys.limits()))?;
    if let Some(name) = loader.unused_jury_program(&problem)? {
        let message = format!("{name} looks like a checker, an interactor or a grader, but {MARKER} does not use it");
        problem.notes.push(Note::Warning(message));
    }
    if let Some((marker, judge)) = unsupported::marker_in(package) {
        let message = format!("{marker} is {judge}'s and is not read; only {MARKER} sets limits, groups and a checker");
        problem.notes.push(Note::Warning(message));
    }
    Ok(problem)
}

/// The package's problem.toml, if it has one.
fn read(package: &Package) -> Result<Option<(ConfigFile, ProblemToml)>> {
    let Some(path) = package.optional(MARKER)? else { return Ok(None) };
    let file = ConfigFile::read(&path, package.shown(MARKER))?;
    let keys = file.parse()?;
    Ok(Some((file, keys)))
}

/// Gives a problem the tests of a folder, without regard to any problem.toml.
pub fn load_bare(package: &Package, problem: Problem) -> Result<Problem> {
    let loader = NativeLoader { package, file: &ConfigFile::default(), keys: &ProblemToml::default() };
    let problem = loader.fill(problem)?;
    if let Some(name) = loader.unused_jury_program(&problem)?.filter(|_| !package.has(MARKER)) {
        bail!(
            "{} looks like a checker, an interactor or a grader, and nothing says how to call it; name it in {}, as in \
             `checker = {name:?}`, or make that file empty to judge without it",
            package.label(&name),
            package.label(MARKER)
        );
    }
    Ok(problem)
}

impl NativeLoader<'_> {
    fn fill(&self, mut problem: Problem) -> Result<Problem> {
        self.read_description(&mut problem);
        problem.statement = self.package.optional("statement.md")?;
        problem.analysis = self.package.optional("analysis.md")?;

        self.read_programs(&mut problem)?;
        self.read_rules(&mut problem)?;
        let exercise = self.read_exercise(&mut problem)?;
        self.read_tests(&mut problem)?;
        self.read_groups(&mut problem)?;
        if let Some(exercise) = exercise {
            exercise.complete(&mut problem)?;
        }
        self.read_solutions(&mut problem)?;
        Ok(problem)
    }

    fn read_description(&self, problem: &mut Problem) {
        if let Some(title) = self.keys.title.as_ref().filter(|title| !title.trim().is_empty()) {
            problem.title.clone_from(title);
        }
        problem.topics.extend(self.keys.topics.0.iter().cloned());
        problem.difficulty = self.keys.difficulty.clone().map(|difficulty| difficulty.0);
        problem.is_public = self.keys.public;
    }

    fn read_file_names(&self, rules: &mut Rules) -> Result<()> {
        let Some(files) = &self.keys.files else { return Ok(()) };
        rules.input_file = files.input.as_ref().map(|name| self.plain_name(name)).transpose()?;
        rules.output_file = files.output.as_ref().map(|name| self.plain_name(name)).transpose()?;
        if let Some(output) = files.output.as_ref().filter(|_| rules.input_file == rules.output_file) {
            bail!(self.file.error_at(output, "the output file needs another name than the input file"));
        }
        Ok(())
    }

    fn read_rules(&self, problem: &mut Problem) -> Result<()> {
        let (keys, rules) = (self.keys, &mut problem.rules);
        rules.binary = keys.binary;
        rules.prompts = keys.prompts;
        self.read_file_names(rules)?;
        self.read_support(rules)?;
        if let Some(compare) = &keys.compare {
            rules.comparison = self.comparison(compare)?;
        }
        rules.checkers = keys.checker.iter().map(|key| self.checker(key)).collect::<Result<_>>()?;

        let mut deciding_protocol = rules.checkers.first().map(|checker| checker.protocol);
        if let Some(key) = &keys.interactor {
            let interactor = self.checker(key)?;
            if interactor.protocol == Protocol::Cms {
                bail!(self.file.error_at(key, "the CMS protocol has no interactors; use \"testlib\" or \"kattis\""));
            }
            if let Some(checker) = keys.checker.as_ref().filter(|_| interactor.protocol != Protocol::Testlib) {
                bail!(
                    self.file.error_at(checker, "only a testlib interactor leaves a file for a checker; remove this")
                );
            }
            deciding_protocol = Some(interactor.protocol);
            rules.kind = Kind::Interactive(Box::new(interactor));
        }
        if let Some(passes) = &keys.passes {
            rules.passes = Some(self.in_range(passes, 1..=1000)?);
            if deciding_protocol != Some(Protocol::Kattis) {
                let message = "`passes` needs a checker or an interactor with protocol = \"kattis\"";
                bail!(self.file.error_at(passes, message));
            }
        }
        if let Some(output_only) = keys.output_only.as_ref().filter(|key| *key.get_ref()) {
            if keys.interactor.is_some() || keys.passes.is_some() || !keys.harness.is_empty() {
                let message = "an output-only task runs no program, so it has no `interactor`, `passes` or `harness`";
                bail!(self.file.error_at(output_only, message));
            }
            rules.kind = Kind::OutputOnly;
        }
        problem.defaults.io = keys.files.is_none() && matches!(rules.kind, Kind::Batch);
        problem.defaults.comparison = keys.compare.is_none() && deciding_protocol.is_none();
        Ok(())
    }

    fn comparison(&self, keys: &CompareKeys) -> Result<Comparison> {
        let bounds =
            [&keys.absolute_tolerance, &keys.relative_tolerance].map(|key| key.as_ref().or(keys.tolerance.as_ref()));
        let [absolute, relative] = bounds.map(|key| key.map(|key| key.get_ref().0));
        let mut comparison = Comparison { mode: keys.mode, ignore_case: keys.ignore_case, tolerance: None };
        if let Some(key) = bounds.into_iter().flatten().next() {
            comparison.tolerance = Some(Tolerance { absolute, relative, strict_kattis: false });
            comparison.validate().map_err(|error| self.file.error_at(key, error))?;
        }
        Ok(comparison)
    }

    /// To compare outputs where the jury meant its own program to decide would give wrong verdicts.
    fn unused_jury_program(&self, problem: &Problem) -> Result<Option<String>> {
        if !problem.defaults.comparison || !problem.harnesses.is_empty() || problem.test_file.is_some() {
            return Ok(None);
        }
        let is_program = |name: &String| {
            let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
            let is_code = ["", "exe", "dll"].contains(&extension) || self.package.language_of(name).is_some();
            is_code && JURY_PROGRAMS.contains(&stem.to_lowercase().as_str())
        };
        Ok(self.package.list("")?.into_iter().find(is_program))
    }

    /// A name that becomes a file's.
    fn plain_name(&self, key: &Spanned<impl AsRef<str>>) -> Result<String> {
        match key.get_ref().as_ref() {
            name if is_plain_name(name) => Ok(name.to_owned()),
            _ => Err(self.file.error_at(key, "this must be a plain name, with no folder and no leading dot")),
        }
    }

    fn in_range(&self, number: &Spanned<u32>, range: RangeInclusive<u32>) -> Result<u32> {
        if !range.contains(number.get_ref()) {
            bail!(self.file.error_at(number, format!("this must be from {} to {}", range.start(), range.end())));
        }
        Ok(*number.get_ref())
    }
}
