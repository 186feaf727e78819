//! The jury's programs: which a problem needs, and whether they build.

use std::collections::HashSet;
use std::sync::Arc;

use super::problem_check::ProblemCheck;
use super::report::{Finding, Level, Topic};
use crate::fault::Fault;
use crate::judge::JuryProgram;
use crate::problem::{Code, Kind, Program, Recipe, Test};
use crate::runner::Build;

#[derive(Clone, Copy, PartialEq)]
enum ProgramRole {
    Checker,
    Validator,
    Generator,
    Reference,
}

/// The labels of the programs that cannot be run.
pub type BrokenPrograms = HashSet<String>;

impl<'a> ProblemCheck<'a> {
    /// A recipe has to be run if its test is not stored, or if what is stored is meant to follow it.
    pub fn live_recipe(self, test: &'a Test) -> Option<&'a Recipe> {
        test.recipe.as_ref().filter(|_| test.input.is_none() || self.is_writable())
    }

    pub fn jury_builds(self) -> Vec<Arc<Build>> {
        self.jury()
            .into_iter()
            .flat_map(|(role, program)| self.plan(role, program))
            .map(|planned| planned.build)
            .collect()
    }

    pub fn solution_builds(self) -> Vec<Arc<Build>> {
        let are_programs = !matches!(self.problem.rules.kind, Kind::OutputOnly);
        let solutions = self.problem.solutions.iter().filter(|_| are_programs);
        solutions.flat_map(|solution| self.judge.plan(self.problem, &solution.source)).collect()
    }

    /// One finding for each program that cannot be run, instead of one for each test.
    pub fn build_jury(self, findings: &mut Vec<Finding>) -> BrokenPrograms {
        let mut broken = BrokenPrograms::new();
        for (role, program) in self.jury() {
            // The finding names the program itself.
            let cause =
                |fault: &Fault| fault.to_string().trim_start_matches(&format!("{}: ", program.label)).to_owned();
            let (level, message) = match self.plan(role, program).map(|planned| self.judge.runner.build(&planned.build))
            {
                Ok(Ok(_)) => continue,
                Ok(Err(fault @ Fault::Compile(_))) => (Level::Failure, fault.to_string()),
                Ok(Err(fault)) => (Level::Error, fault.to_string()),
                // A package often brings validators in languages that a machine lacks, and can be judged without them.
                Err(fault) if role == ProgramRole::Validator && !self.is_writable() => {
                    (Level::Unverified, format!("not run: {}", cause(&fault)))
                }
                Err(fault) => (Level::Error, cause(&fault)),
            };
            if broken.insert(program.label.clone()) {
                findings.push(level.finding(Topic::Program, self.file_of(program), message));
            }
        }
        broken
    }

    /// A Cargo package has no one file, so the place that names it stands in.
    pub fn file_of(self, program: &Program) -> String {
        match program.code {
            Code::Source(_) => program.label.clone(),
            Code::Cargo { .. } => self.problem.origin.display().to_string(),
        }
    }

    fn jury(self) -> Vec<(ProgramRole, &'a Program)> {
        let problem = self.problem;
        let mut programs = Vec::from_iter(problem.validators.iter().map(|it| (ProgramRole::Validator, &it.program)));
        let mut seen = HashSet::new();
        for Recipe { generator, .. } in problem.tests.iter().filter_map(|test| self.live_recipe(test)) {
            if seen.insert(&generator.label) {
                programs.push((ProgramRole::Generator, generator));
            }
        }
        programs.extend(problem.rules.jury().map(|checker| (ProgramRole::Checker, &checker.program)));
        programs.extend(problem.reference.iter().map(|program| (ProgramRole::Reference, program)));
        programs
    }

    fn plan(self, role: ProgramRole, program: &Program) -> Result<JuryProgram, Fault> {
        let reference = if role == ProgramRole::Reference { self.judge.jury.reference(self.problem)? } else { None };
        reference.map_or_else(|| self.judge.jury.program(program), Ok)
    }
}
