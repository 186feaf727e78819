//! The jury's programs at work: generators, validators, references and visualizers.
//!
//! Each has a plain form, and one that goes through the cache.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;

use super::{Case, Examiner, Judge, cargo};
use crate::content::{Blob, Source};
use crate::problem::{Code, Kind, Limits, Problem, Program, Recipe, Rules, Setup, Test, Validator};
use crate::runner::{Build, Executable, describe, wall_limit};
use crate::sandbox::{Bounds, Ending, Report};
use crate::units::Size;

const TIME: Duration = Duration::from_secs(60);
const BOUNDS: Bounds = Bounds {
    cpu: TIME,
    wall: wall_limit(TIME),
    memory: Size::mib(2048).0,
    output: Size::mib(2048).0,
    scratch: Size::mib(4096).0,
    stderr: 1 << 10,
};
/// Outputs up to this size stay in memory, so that a stress test does not fill the cache.
const SMALL: u64 = 16 << 20;

const NO_TESTLIB: &str = "it needs testlib.h; get that from https://github.com/MikeMirzayanov/testlib, and put it beside the \
                          program or in a folder that `include` names in judge.toml";

/// One of the jury's programs, ready to be built.
#[derive(Clone)]
pub struct Tool {
    pub label: String,
    pub build: Arc<Build>,
    pub args: Vec<String>,
    /// Laid in its working folder, if it is a generator or a validator.
    pub files: BTreeMap<String, Blob>,
}

impl Tool {
    pub fn executable(&self, judge: &Judge) -> Result<Arc<Executable>> {
        judge.runner.build(&self.build).map_err(|fault| {
            let lacks_testlib = ["testlib.h: No such file", "'testlib.h' file not found"]
                .iter()
                .any(|sign| fault.to_string().contains(sign));
            let fault = if lacks_testlib { anyhow!(NO_TESTLIB) } else { anyhow::Error::from(fault) };
            fault.context(self.label.clone())
        })
    }

    /// A test for the reference to answer.
    fn case(&self, input: &Blob, setup: &Setup) -> Case {
        let setup = Setup { args: [self.args.as_slice(), &setup.args].concat(), ..setup.clone() };
        Case { input: input.clone(), answer: Blob::empty(), setup }
    }

    pub fn with_args(&self, args: Vec<String>) -> Self {
        Self { args, ..self.clone() }
    }

    pub fn key(&self) -> impl Serialize {
        (self.build.key, &self.args, &self.files)
    }

    fn ensure_success(&self, report: &Report, bounds: &Bounds) -> Result<()> {
        let failure = || {
            let command = [std::slice::from_ref(&self.label), &self.args].concat().join(" ");
            format!("{command} failed: {}\n{}", describe(report, bounds), String::from_utf8_lossy(&report.stderr))
                .trim_end()
                .to_owned()
        };
        ensure!(report.ending == Ending::Exited(0), failure());
        Ok(())
    }
}

impl Judge {
    /// A program's source; for a Cargo package, its executable.
    pub fn source_of(&self, program: &Program) -> Result<Source> {
        match &program.code {
            Code::Source(source) => Ok(source.clone()),
            Code::Cargo { workspace, package } => {
                let build = || {
                    cargo::build(workspace, package, self.cache())
                        .map_err(|error| format!("{}: {error:#}", program.label))
                };
                self.packages.get((workspace.clone(), package.clone()), build).map_err(anyhow::Error::msg)
            }
        }
    }

    pub fn tool(&self, program: &Program) -> Result<Tool> {
        self.tool_from(program, &self.source_of(program)?)
    }

    /// The reference solution, with the problem's harness.
    pub fn reference(&self, problem: &Problem) -> Result<Option<Tool>> {
        let tool = |program| self.tool_from(program, &self.dress(problem, &self.source_of(program)?)?);
        problem.reference.as_ref().map(tool).transpose()
    }

    pub(super) fn tool_from(&self, program: &Program, source: &Source) -> Result<Tool> {
        let build = self.runner.plan(source).with_context(|| program.label.clone())?;
        Ok(Tool { label: program.label.clone(), build, args: program.args.clone(), files: program.files.clone() })
    }

    /// The input that a recipe makes.
    pub fn generate(&self, recipe: &Recipe) -> Result<Blob> {
        let generator = self.tool(&recipe.generator)?;
        self.remember("input", &(generator.key(), &recipe.file), || {
            self.produce(&generator, &Blob::empty(), recipe.file.as_deref())
        })
    }

    /// What a program prints for this input, or writes to `file`.
    pub fn produce(&self, tool: &Tool, input: &Blob, file: Option<&str>) -> Result<Blob> {
        let (report, output) = self.call(tool, &Rules::default(), input, file)?;
        tool.ensure_success(&report, &BOUNDS)?;
        self.keep(&output.with_context(|| format!("{} did not write {}", tool.label, file.unwrap_or_default()))?)
    }

    /// The first complaint that any of the problem's validators has about this input of this test.
    pub fn validate(&self, problem: &Problem, test: &Test, input: &Blob) -> Result<Option<String>> {
        for validator in &problem.validators {
            let tool = self.validator(validator, test)?;
            let key = (tool.key(), validator.valid_status, problem.rules.binary, input);
            if self.cache().get::<()>("valid", &key).is_none() {
                match self.complaint(&tool, validator, &problem.rules, input)? {
                    None => self.cache().put("valid", &key, &()),
                    complaint => return Ok(complaint),
                }
            }
        }
        Ok(None)
    }

    /// A validator with its arguments and its files for this test.
    pub fn validator(&self, validator: &Validator, test: &Test) -> Result<Tool> {
        let mut tool = self.tool(&validator.program)?;
        tool.files.extend(test.setup.files.clone());
        let extra = test.validator_args.get(&tool.label).or(test.validator_args.get(""));
        let args = tool.args.iter().chain(extra.into_iter().flatten()).map(|arg| arg.replace("{group}", &test.group));
        Ok(tool.with_args(args.chain(test.setup.args.iter().cloned()).collect()))
    }

    /// Why the validator rejects the input, if it does.
    pub fn complaint(&self, tool: &Tool, validator: &Validator, rules: &Rules, input: &Blob) -> Result<Option<String>> {
        let (report, stdout) = self.call(tool, rules, input, None)?;
        match report.ending {
            Ending::Exited(status) if status == validator.valid_status => return Ok(None),
            // Many validators are a list of assertions.
            Ending::Exited(_) | Ending::Signalled(libc::SIGABRT) => {}
            _ => tool.ensure_success(&report, &BOUNDS)?,
        }
        let mut said = report.stderr.clone();
        stdout.map(|stdout| stdout.take(BOUNDS.stderr as u64).read_to_end(&mut said)).transpose()?;
        let said = String::from_utf8_lossy(&said).trim().to_owned();
        Ok(Some(format!("{}: {}", tool.label, if said.is_empty() { describe(&report, &BOUNDS) } else { said })))
    }

    /// The reference's answer. Where a checker or an interactor decides and no reference can write one, it is empty.
    pub fn answer(&self, problem: &Problem, input: &Blob, setup: &Setup) -> Result<Blob> {
        let rules = &problem.rules;
        let is_dialogue = rules.is_dialogue();
        match (self.reference(problem)?, &rules.kind) {
            (Some(reference), Kind::Interactive(interactor)) if !rules.checkers.is_empty() => {
                let interactor = self.tool(&interactor.program)?;
                let limits =
                    Limits { time: TIME, memory: Size(BOUNDS.memory).max(rules.limits.memory), ..rules.limits };
                let rules = Rules { limits, checkers: Vec::new(), ..rules.clone() };
                let (examiner, case) = (self.examiner(&rules)?, reference.case(input, setup));
                let key = (reference.key(), interactor.key(), &case, rules.binary);
                self.remember("answer", &key, || self.keep(&examiner.answer_by_dialogue(&reference, &case)?))
            }
            (Some(reference), _) if !is_dialogue => {
                let key = (reference.key(), input, setup, rules.binary, &rules.input_file, &rules.output_file);
                self.remember("answer", &key, || self.solve(&reference, rules, input, setup))
            }
            _ if is_dialogue || !rules.checkers.is_empty() => Ok(Blob::empty()),
            _ => bail!("there is no answer, and no `reference` to write one"),
        }
    }

    /// What the reference prints, with the jury's limits instead of the problem's.
    pub fn solve(&self, reference: &Tool, rules: &Rules, input: &Blob, setup: &Setup) -> Result<Blob> {
        let case = reference.case(input, setup);
        let bounds = Bounds { memory: BOUNDS.memory.max(rules.limits.memory.0), ..BOUNDS };
        let attempt = Examiner::plain(self, rules).attempt_within(&*reference.executable(self)?, &case, bounds)?;
        reference.ensure_success(&attempt.report, &bounds)?;
        self.keep(attempt.output()?)
    }

    /// The SVG that the problem's visualizer draws for an input.
    pub fn draw(&self, problem: &Problem, input: &Blob) -> Result<Option<Blob>> {
        let draw = |program| {
            let visualizer = self.tool(program)?;
            self.remember("picture", &(visualizer.key(), input), || self.produce(&visualizer, input, None))
        };
        problem.visualizer.as_ref().map(draw).transpose()
    }

    /// Runs a tool with the input on stdin, and as a file in place of `{input}`. Returns stdout, or `file` if it exists.
    fn call(&self, tool: &Tool, rules: &Rules, input: &Blob, file: Option<&str>) -> Result<(Report, Option<File>)> {
        let (examiner, executable) = (Examiner::plain(self, rules), tool.executable(self)?);
        let mut cell = self.runner.cell(&executable, &tool.files)?;
        if tool.args.iter().any(|arg| arg.contains("{input}")) {
            examiner.lay(&cell, "input", input)?;
        }
        let args: Vec<_> = tool.args.iter().map(|arg| arg.replace("{input}", "input")).collect();
        let (report, stdout) =
            cell.capture(executable.command(&cell, &args, BOUNDS), Some(examiner.copy(&cell, input)?))?;
        Ok((report, file.map_or(Ok(Some(stdout)), |file| cell.scratch().open(file))?))
    }

    fn keep(&self, mut output: &File) -> Result<Blob> {
        if output.metadata()?.len() > SMALL {
            return self.cache().store(output);
        }
        let mut bytes = Vec::new();
        output.read_to_end(&mut bytes)?;
        Ok(Blob::from_bytes(bytes))
    }

    fn remember(&self, kind: &str, key: &impl Serialize, make: impl FnOnce() -> Result<Blob>) -> Result<Blob> {
        if let Some(blob) = self.cache().get_blob(kind, key) {
            return Ok(blob);
        }
        self.cache().put_blob(kind, key, make()?)
    }
}
