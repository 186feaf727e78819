//! The grader's own format. A bare folder of tests is the same with an empty problem.toml.

mod groups;
mod keys;
mod programs;
mod selection;
mod test_list;

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use toml::Spanned;

use self::keys::{CompareKeys, Keys};
use super::package::{Package, is_plain_name};
use crate::compare::{Comparison, Mode, Tolerance};
use crate::config::{ConfigFile, Parsed};
use crate::problem::{ChosenLimits, Kind, Problem, Protocol};

pub const MARKER: &str = "problem.toml";

/// What judges call their checkers, interactors and graders.
const JURY_PROGRAMS: [&str; 7] = ["check", "checker", "chk", "spj", "interactor", "manager", "grader"];

struct Loader<'a> {
    package: &'a Package<'a>,
    file: &'a ConfigFile,
    keys: &'a Keys,
}

pub fn load(package: &Package) -> Result<Problem> {
    let package = &package.within_home();
    let path = package.optional(MARKER)?;
    let file = path.as_ref().map(|path| ConfigFile::read(path, package.shown(MARKER))).transpose()?.unwrap_or_default();
    let keys: Keys = file.parse()?;
    let loader = Loader { package, file: &file, keys: &keys };

    let limits = ChosenLimits {
        time: keys.time_limit.map(|time| time.0.0),
        memory: keys.memory_limit.map(|size| size.0),
        output: keys.output_limit.map(|size| size.0),
    };
    let mut problem = match path {
        Some(_) => package.problem(MARKER, MARKER, limits),
        None => package.problem("folder of tests", "", limits),
    };
    problem.title = keys.title.clone().unwrap_or(problem.title);
    problem.topics = keys.topics.0.clone();
    problem.difficulty = keys.difficulty.clone().map(|difficulty| difficulty.0);
    problem.statement = package.optional("statement.md")?;
    problem.analysis = package.optional("analysis.md")?;

    loader.read_programs(&mut problem)?;
    loader.read_rules(&mut problem)?;
    loader.read_tests(&mut problem)?;
    loader.read_groups(&mut problem)?;
    loader.read_solutions(&mut problem)?;

    if let Some(name) = loader.unused_jury_program(&problem)? {
        let (program, config) = (package.shown(&name), package.shown(MARKER));
        let message = format!("{} looks like the jury's checker, interactor or grader", program.display());
        ensure!(
            path.is_some(),
            "{message}, and nothing says how to call it; name it in {}, as in `checker = {name:?}`, or leave that file \
             empty to judge without it",
            config.display()
        );
        problem.notes.push(format!("{message}, but {MARKER} does not use it"));
    }
    Ok(problem)
}

impl Loader<'_> {
    fn read_rules(&self, problem: &mut Problem) -> Result<()> {
        let (keys, rules) = (self.keys, &mut problem.rules);
        rules.binary = keys.binary;
        if let Some(files) = &keys.files {
            rules.input_file = files.input.as_ref().map(|name| self.plain_name(name)).transpose()?;
            rules.output_file = files.output.as_ref().map(|name| self.plain_name(name)).transpose()?;
            if let Some(output) = files.output.as_ref().filter(|_| rules.input_file == rules.output_file) {
                bail!(self.file.mistake(output, "the output file needs another name than the input file"));
            }
        }
        rules.comparison =
            keys.compare.as_ref().map(|compare| self.comparison(compare)).transpose()?.unwrap_or_default();
        rules.checkers = keys.checker.iter().map(|key| self.checker(key)).collect::<Result<_>>()?;

        let mut last_word = rules.checkers.first().map(|checker| checker.protocol);
        if let Some(key) = &keys.interactor {
            let interactor = self.checker(key)?;
            if let Some(checker) = keys.checker.as_ref().filter(|_| interactor.protocol != Protocol::Testlib) {
                bail!(self.file.mistake(checker, "only a testlib interactor leaves a file for a checker; remove this"));
            }
            last_word = Some(interactor.protocol);
            rules.kind = Kind::Interactive(interactor);
        }
        if let Some(passes) = &keys.passes {
            rules.passes = Some(self.within(passes, 1..=1000)?);
            if last_word != Some(Protocol::Kattis) {
                bail!(
                    self.file.mistake(passes, "`passes` needs a checker or an interactor with protocol = \"kattis\"")
                );
            }
        }
        if let Some(output_only) = keys.output_only.as_ref().filter(|key| *key.get_ref()) {
            if keys.interactor.is_some() || keys.passes.is_some() || !keys.harness.is_empty() {
                let message = "an output-only task runs no program, so it has no `interactor`, `passes` or `harness`";
                bail!(self.file.mistake(output_only, message));
            }
            rules.kind = Kind::OutputOnly;
        }
        problem.defaults.io = keys.files.is_none() && matches!(rules.kind, Kind::Batch);
        problem.defaults.comparison = keys.compare.is_none() && last_word.is_none();
        Ok(())
    }

    fn comparison(&self, keys: &CompareKeys) -> Result<Comparison> {
        let bound = |key: &Option<Spanned<Parsed<f64>>>| match key.as_ref().or(keys.tolerance.as_ref()) {
            Some(key) if !(0.0..f64::INFINITY).contains(&key.get_ref().0) => {
                Err(self.file.mistake(key, "a tolerance is a number from 0 up, such as 1e-6"))
            }
            Some(key) if keys.mode == Mode::Exact => {
                Err(self.file.mistake(key, "the mode \"exact\" allows no tolerance; use \"tokens\" or \"lines\""))
            }
            key => Ok(key.map(|key| key.get_ref().0)),
        };
        let (absolute, relative) = (bound(&keys.absolute_tolerance)?, bound(&keys.relative_tolerance)?);
        let tolerance = absolute.or(relative).map(|_| Tolerance { absolute, relative, strict_kattis: false });
        Ok(Comparison { mode: keys.mode, ignore_case: keys.ignore_case, tolerance })
    }

    /// To compare outputs where the jury meant its own program to decide would give wrong verdicts.
    fn unused_jury_program(&self, problem: &Problem) -> Result<Option<String>> {
        if !problem.defaults.comparison || !problem.harnesses.is_empty() {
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
            _ => Err(self.file.mistake(key, "this must be a plain name, with no folder and no leading dot")),
        }
    }

    fn within(&self, number: &Spanned<u32>, range: RangeInclusive<u32>) -> Result<u32> {
        let message = || format!("this must be from {} to {}", range.start(), range.end());
        Some(*number.get_ref())
            .filter(|value| range.contains(value))
            .ok_or_else(|| self.file.mistake(number, message()))
    }
}
