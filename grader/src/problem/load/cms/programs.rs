//! The checker, the validator, graders and solutions.

use std::collections::BTreeMap;

use anyhow::Result;
use globset::Glob;

use super::gen_file::GenFile;
use super::{CmsLoader, MACRO};
use crate::content::paths::{base_name, stem};
use crate::content::{Source, is_header};
use crate::problem::load::jury::{FAILURES, PYTHON_2, note_if_unusable, shebang, tagged};
use crate::problem::load::paths::is_clutter;
use crate::problem::load::yaml;
use crate::problem::{
    Checker, Expectation, Harness, Kind, PointsScale, Problem, Program, Protocol, Solution, Validator,
};
use crate::results::Verdict::{self, Accepted, MemoryLimit, Partial, RuntimeError, TimeLimit, WrongAnswer};

const MAIN_SOLUTIONS: [&str; 2] = ["sol/soluzione", "sol/solution"];

/// task-maker's comments: every test of the named subtasks must be accepted, or one must get these verdicts.
const CHECKS: [(&str, &[Verdict]); 7] = [
    ("@check-accepted:", &[Accepted]),
    ("@check-partial-score:", &[Partial]),
    ("@check-wrong-answer:", &[WrongAnswer]),
    ("@check-time-limit-exceeded:", &[TimeLimit]),
    ("@check-wall-time-limit-exceeded:", &[TimeLimit]),
    ("@check-runtime-error:", &[RuntimeError, MemoryLimit]),
    ("@check-zero:", &FAILURES),
];

impl CmsLoader<'_> {
    pub fn read_programs(&self, problem: &mut Problem) -> Result<()> {
        if let Some(manager) = self.find(&["check/manager", "cor/manager", "check/controller", "cor/controller"])? {
            self.package.refuse_if(true, &manager, "a communication task")?;
        }
        let checker = self.program(&["check/checker", "cor/correttore"])?;
        problem.rules.checkers.extend(checker.map(|it| Checker::new(it, Protocol::Cms, PointsScale::Fraction)));
        if let Some(Some(program)) = note_if_unusable(problem, self.with_constraints(&["gen/valida", "gen/validator"]))
        {
            let program = Program { args: vec!["{input}".to_owned()], ..program };
            problem.validators.push(Validator { program, valid_status: 0 });
        }

        let names = self.package.list("sol")?;
        let task = yaml::text(&self.keys.name);
        let task = if task.is_empty() || task.contains('/') { problem.id.clone() } else { task };
        for grader in names.iter().filter(|name| stem(name) == "grader") {
            let Some(language) = self.package.language_of(grader) else { continue };
            let mut files = BTreeMap::new();
            for name in &names {
                if name == grader || is_header(name) || language == "pascal" && name.ends_with("lib.pas") {
                    files.insert(name.clone(), self.package.blob(&format!("sol/{name}"))?);
                }
            }
            let harness = Harness { files, entry: Some(grader.clone()), submission_stem: Some(task.clone()) };
            problem.harnesses.insert(language.to_owned(), harness);
        }
        Ok(())
    }

    pub fn read_solutions(&self, problem: &mut Problem) -> Result<()> {
        let is_needed = problem.tests.iter().any(|test| test.answer.is_none());
        let reference = self.program(&MAIN_SOLUTIONS);
        problem.reference = if is_needed { reference? } else { reference.ok().flatten() };
        if matches!(problem.rules.kind, Kind::OutputOnly) {
            return Ok(());
        }
        let is_solution = |name: &String| {
            !(is_header(name)
                || is_clutter(name)
                || name.ends_with("lib.pas")
                || ["grader", "stub"].contains(&stem(name))
                || name.starts_with("template"))
        };
        for name in self.package.list("sol")?.into_iter().filter(is_solution).map(|name| format!("sol/{name}")) {
            let Some(source) = note_if_unusable(problem, self.source(&name)) else { continue };
            let mut expectations = checks(&source, &self.gen_file, problem.tests.len());
            if problem.reference.as_ref().is_some_and(|reference| base_name(&reference.label) == base_name(&name)) {
                expectations.push(Expectation::Verdict(vec![Accepted]));
            }
            problem.solutions.push(Solution::new(self.package.shown(&name), source, expectations));
        }
        Ok(())
    }

    /// A generator or a validator, with the files that task-maker lays beside it.
    pub fn with_constraints(&self, stems: &[&str]) -> Result<Option<Program>> {
        let Some(mut program) = self.program(stems)? else { return Ok(None) };
        for name in ["constraints.yaml", "limiti.yaml", "gen.toml"] {
            let path = format!("gen/{name}");
            if self.package.has(&path) {
                program.files.insert(name.to_owned(), self.package.blob(&path)?);
            }
        }
        Ok(Some(program))
    }

    fn program(&self, stems: &[&str]) -> Result<Option<Program>> {
        self.find(stems)?.map(|name| Ok(self.package.program(&name, self.source(&name)?))).transpose()
    }

    fn source(&self, name: &str) -> Result<Source> {
        let mut source = Source { macros: vec![MACRO.to_owned()], ..self.package.source(name, &[])? };
        // CMS's own tools start a script by its first line, and plain `pypy` is Python 2.
        let interpreter = source.files.get(source.name()).and_then(shebang).unwrap_or_default();
        if interpreter.split([' ', '/']).any(|word| word == "pypy" || word == "pypy2") {
            source.language = Some(PYTHON_2.to_owned());
        }
        self.package.runnable(name, source)
    }

    /// The file at one of these paths, with any extension. A source is better than a binary built elsewhere.
    fn find(&self, stems: &[&str]) -> Result<Option<String>> {
        let mut found = Vec::new();
        for (folder, wanted) in stems.iter().filter_map(|path| path.split_once('/')) {
            let names = self.package.list(folder)?.into_iter();
            let names = names.filter(|name| stem(name) == wanted && !is_header(name) && !is_clutter(name));
            found.extend(names.map(|name| format!("{folder}/{name}")));
        }
        Ok(found.into_iter().min_by_key(|name| match self.package.language_of(name) {
            Some("cpp" | "c") => 0,
            Some("python") => 1,
            Some(_) => 2,
            None => 3,
        }))
    }
}

/// A subtask's own tests must be accepted, but a failure may also be on one that it shares.
fn checks(source: &Source, gen_file: &GenFile, count: usize) -> Vec<Expectation> {
    let mut expectations = Vec::new();
    for (tag, verdicts) in CHECKS {
        let lines = tagged(source, tag);
        let globs = lines.iter().flat_map(|line| line.split_whitespace()).filter_map(|word| Glob::new(word).ok());
        let globs: Vec<_> = globs.map(|glob| glob.compile_matcher()).collect();
        for (index, subtask) in gen_file.subtasks.iter().enumerate() {
            if !globs.iter().any(|glob| glob.is_match(&subtask.name)) {
                continue;
            }
            let (mut tests, verdicts) = (gen_file.tests_of(index), verdicts.to_vec());
            tests.retain(|test| *test < count && (verdicts != [Accepted] || subtask.own.contains(test)));
            expectations.push(if verdicts == [Accepted] {
                Expectation::Permitted { tests, verdicts }
            } else {
                Expectation::Required { tests, verdicts }
            });
        }
    }
    expectations
}
