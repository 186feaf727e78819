//! The checker, the interactor, validators, graders and solutions.

use anyhow::{Result, bail};
use roxmltree::Node;

use super::PolygonLoader;
use crate::content::Source;
use crate::content::paths::base_name;
use crate::problem::load::jury::{FAILURES, PYTHON_2, note_if_unusable, tagged};
use crate::problem::load::native;
use crate::problem::load::xml::{self, attribute};
use crate::problem::{
    Checker, Code, Expectation, Harness, Kind, Note, PointsScale, Problem, Program, Protocol, Solution, Validator,
};
use crate::results::Verdict::{Accepted, MemoryLimit, Partial, TimeLimit, WrongAnswer};

impl<'a> PolygonLoader<'a> {
    pub fn read_programs(&self, problem: &mut Problem) -> Result<()> {
        let is_percent = attribute(self.judging, "treat-points-from-checker-as-percent") == Some("true");
        let points = if is_percent { PointsScale::Percent } else { PointsScale::Absolute };
        let checker = |node| anyhow::Ok(Checker::new(self.program(node)?, Protocol::Testlib, points));
        problem.rules.checkers.push(checker(xml::required(self.root, "assets/checker")?)?);
        if let Some(node) = xml::first(self.root, "assets/interactor") {
            problem.rules.kind = Kind::Interactive(Box::new(checker(node)?));
        }
        // A problem.toml that names a checker replaces the first of them.
        let replaced = usize::from(native::names_checker(self.package)?);
        if let Some(checker) = problem.rules.jury().skip(replaced).find(|checker| calls(&checker.program, &["_pc("])) {
            bail!(
                "{} calls `_pc`, which is not supported, since judges differ on whether all of the points are 100 or \
                 200; have it call `quitp`",
                checker.program.label
            );
        }
        if let Some(node) = xml::first(self.root, "assets/scorer") {
            return Err(xml::error_at(node, "a scorer is not supported"));
        }
        for node in ["assets/validators/validator", "assets/validator"].map(|path| xml::all(self.root, path)).concat() {
            let program = note_if_unusable(problem, self.program(node));
            problem.validators.extend(program.map(|program| Validator { program, valid_status: 0 }));
        }
        self.read_graders(problem)
    }

    /// The resources that are built with solutions.
    fn read_graders(&self, problem: &mut Problem) -> Result<()> {
        let is_for_solutions = |file: &Node| {
            xml::all(*file, "assets/asset").iter().any(|asset| asset.attribute("name") == Some("solution"))
        };
        let mut for_all = Vec::new();
        for file in xml::all(self.root, "files/resources/file").into_iter().filter(is_for_solutions) {
            let path = path_of(file)?;
            let (name, blob) = (base_name(path).to_owned(), self.package.blob(path)?);
            let Some(language) = self.package.language_of(path) else {
                for_all.push((name, blob));
                continue;
            };
            let harness = problem.harnesses.entry(language.to_owned()).or_default();
            if harness.entry.is_none() || file.attribute("main") == Some("true") {
                harness.entry = Some(name.clone());
            }
            harness.submission_stem = Some("solution".to_owned()).filter(|_| language != "java");
            harness.files.insert(name, blob);
        }
        if !for_all.is_empty() {
            problem.default_harness = Some(Harness::default());
        }
        for harness in problem.harnesses.values_mut().chain(&mut problem.default_harness) {
            harness.files.extend(for_all.iter().cloned());
        }
        Ok(())
    }

    pub fn read_solutions(&self, problem: &mut Problem) -> Result<()> {
        let tests: Vec<usize> = (0..problem.tests.len()).collect();
        for node in xml::all(self.root, "assets/solutions/solution") {
            let tag = attribute(node, "tag").unwrap_or("");
            let (failures, must_fail) = match tag {
                "main" | "accepted" => (vec![], false),
                "wrong-answer" | "presentation-error" => (vec![WrongAnswer, Partial], true),
                "time-limit-exceeded" => (vec![TimeLimit], true),
                "memory-limit-exceeded" => (vec![MemoryLimit], true),
                "time-limit-exceeded-or-accepted" => (vec![TimeLimit], false),
                "time-limit-exceeded-or-memory-limit-exceeded" => (vec![TimeLimit, MemoryLimit], true),
                "rejected" => (FAILURES.to_vec(), true),
                _ => {
                    let path = path_of(xml::required(node, "source")?)?;
                    problem.notes.push(Note::NotRun(format!("{path} has the tag `{tag}`")));
                    continue;
                }
            };
            let verdicts = [&[Accepted], failures.as_slice()].concat();
            let mut expectations = vec![Expectation::Permitted { tests: tests.clone(), verdicts }];
            if must_fail {
                expectations.push(Expectation::Required { tests: tests.clone(), verdicts: failures });
            }

            let is_needed = tag == "main" && problem.tests.iter().any(|test| test.answer.is_none());
            let source =
                if is_needed { Some(self.source(node)?) } else { note_if_unusable(problem, self.source(node)) };
            let Some((path, source)) = source else { continue };
            if tag == "main" {
                problem.reference = Some(self.package.program(path, source.clone()));
            }
            problem.solutions.push(Solution::new(self.package.shown(path), source, expectations));
        }
        Ok(())
    }

    /// The program that an element's `<source>` names.
    pub fn program(&self, node: Node<'a, 'a>) -> Result<Program> {
        self.source(node).map(|(path, source)| self.package.program(path, source))
    }

    fn source(&self, node: Node<'a, 'a>) -> Result<(&'a str, Source)> {
        let node = xml::required(node, "source")?;
        let path = path_of(node)?;
        let mut source = self.package.source(path, &["files"])?;
        if matches!(attribute(node, "type"), Some("python.2" | "python.pypy2")) {
            source.language = Some(PYTHON_2.to_owned());
        }
        Ok((path, self.package.runnable(path, source)?))
    }
}

fn path_of<'a>(node: Node<'a, '_>) -> Result<&'a str> {
    attribute(node, "path").ok_or_else(|| xml::error_at(node, "it has no `path`"))
}

/// Whether a program's own code, apart from testlib, calls one of these functions.
pub fn calls(program: &Program, functions: &[&str]) -> bool {
    let Code::Source(source) = &program.code else { return false };
    let mut own = source.clone();
    own.files.retain(|name, _| base_name(name) != "testlib.h");
    functions.iter().any(|call| !tagged(&own, call).is_empty())
}
