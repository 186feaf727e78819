//! The jury's programs at work: generators, validators, references and visualizers.
//!
//! Most have a plain form, and one that goes through the cache.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::{Evaluator, cargo};
use crate::content::{Blob, Source};
use crate::engine::Case;
use crate::fault::Fault;
use crate::problem::{
    Code, Kind, Limits, Problem, Program, Recipe, Rules, Setup, Test, Validator, read_capital_c_as_cpp,
};
use crate::runner::{Build, Executable, Memo, Runner, describe, wall_limit};
use crate::sandbox::{RunLimits, RunStats, Termination};
use crate::units::Size;

const TIME: Duration = Duration::from_secs(60);
pub(super) const LIMITS: RunLimits = RunLimits {
    cpu: TIME,
    wall: wall_limit(TIME),
    memory: Size::mib(2048).0,
    output: Size::mib(2048).0,
    scratch: Size::mib(4096).0,
    stderr: 1 << 10,
};
/// Outputs up to this size stay in memory, so that a stress test does not fill the cache.
const MAX_IN_MEMORY: u64 = 16 << 20;

const NO_TESTLIB: &str = "it needs testlib.h; get that from https://github.com/MikeMirzayanov/testlib, and put it beside the \
                          program or in a folder that `include` names in judge.toml";

pub struct Jury {
    runner: Arc<Runner>,
    /// The executables of Cargo packages, by workspace and name.
    packages: Memo<(PathBuf, String), Result<Source, Fault>>,
}

/// One of the jury's programs, ready to be built.
#[derive(Clone)]
pub struct JuryProgram {
    pub label: String,
    pub build: Arc<Build>,
    pub args: Vec<String>,
    /// For its working folder, if it is a generator or a validator.
    pub files: BTreeMap<String, Blob>,
}

impl JuryProgram {
    pub(super) fn new(runner: &Runner, program: &Program, source: &Source) -> Result<Self, Fault> {
        let build = runner.plan(source).map_err(|fault| fault.of_jury(&program.label))?;
        Ok(Self { label: program.label.clone(), build, args: program.args.clone(), files: program.files.clone() })
    }

    pub fn executable(&self, runner: &Runner) -> Result<Arc<Executable>, Fault> {
        let lacks_testlib = |output: &str| {
            ["testlib.h: No such file", "'testlib.h' file not found"].iter().any(|sign| output.contains(sign))
        };
        runner.build(&self.build).map_err(|fault| match fault {
            Fault::Compile(output) if lacks_testlib(&output) => Fault::Jury(NO_TESTLIB.to_owned()).at(&self.label),
            fault => fault.of_jury(&self.label),
        })
    }

    pub fn with_args(&self, args: Vec<String>) -> Self {
        Self { args, ..self.clone() }
    }

    /// Changes with anything that could change what it prints for an input.
    pub fn key(&self) -> impl Serialize {
        (self.build.key, &self.args, &self.files)
    }

    /// Its label and its arguments, for messages.
    pub fn command(&self) -> String {
        [std::slice::from_ref(&self.label), &self.args].concat().join(" ")
    }

    /// A test for the reference to answer.
    fn case(&self, input: &Blob, setup: &Setup) -> Case {
        let setup = Setup { args: [self.args.as_slice(), &setup.args].concat(), ..setup.clone() };
        Case { input: input.clone(), answer: Blob::empty(), setup }
    }

    fn ensure_success(&self, stats: &RunStats, limits: &RunLimits) -> Result<(), Fault> {
        if stats.termination == Termination::Exited(0) {
            return Ok(());
        }
        let failure = format!(
            "{} failed: {}\n{}",
            self.command(),
            describe(stats, limits),
            String::from_utf8_lossy(&stats.stderr)
        );
        Err(Fault::Jury(failure.trim_end().to_owned()))
    }
}

impl Jury {
    pub(super) fn new(runner: Arc<Runner>) -> Self {
        Self { runner, packages: Memo::default() }
    }

    /// A program's source; for a Cargo package, its executable.
    pub fn source_of(&self, program: &Program) -> Result<Source, Fault> {
        match &program.code {
            Code::Source(source) => Ok(source.clone()),
            Code::Cargo { workspace, package } => self.packages.get((workspace.clone(), package.clone()), || {
                let built = cargo::build(workspace, package, &self.runner.cache);
                built.map_err(|error| Fault::Jury(format!("{}: {error:#}", program.label)))
            }),
        }
    }

    pub fn program(&self, program: &Program) -> Result<JuryProgram, Fault> {
        JuryProgram::new(&self.runner, program, &self.source_of(program)?)
    }

    /// The reference solution, with the problem's harness.
    pub fn reference(&self, problem: &Problem) -> Result<Option<JuryProgram>, Fault> {
        let Some(program) = &problem.reference else { return Ok(None) };
        let source =
            self.apply_harness(problem, &self.source_of(program)?).map_err(|fault| fault.of_jury(&program.label))?;
        JuryProgram::new(&self.runner, program, &source).map(Some)
    }

    /// The rules as they can travel to a worker: each checker is a source, and names its language.
    pub(super) fn portable(&self, rules: &Rules) -> Result<Rules, Fault> {
        let mut rules = rules.clone();
        for checker in rules.jury_mut() {
            let mut source = self.source_of(&checker.program)?;
            if let Ok(language) = self.runner.languages.of_source(&source) {
                source.language = Some(language.to_owned());
            }
            checker.program.code = Code::Source(source);
        }
        Ok(rules)
    }

    /// A solution with its language and its macros named, and with the jury's harness for that language if there is one.
    pub fn apply_harness(&self, problem: &Problem, source: &Source) -> Result<Source, Fault> {
        let mut source = source.clone();
        if matches!(problem.rules.kind, Kind::OutputOnly) {
            return Ok(source);
        }
        source.macros.clone_from(&problem.macros);
        if problem.capital_c_is_cpp {
            read_capital_c_as_cpp(&mut source);
        }
        let language = self.runner.languages.of_source(&source)?;
        source.language = Some(language.to_owned());
        let Some(harness) = problem.harness(language) else { return Ok(source) };
        if let (Some(stem), Some(entry)) = (&harness.submission_stem, &mut source.entry)
            && let Some(file) = source.files.remove(entry)
        {
            *entry = entry.rsplit_once('.').map_or(stem.clone(), |(_, extension)| format!("{stem}.{extension}"));
            source.files.insert(entry.clone(), file);
        }
        source.files.extend(harness.files.clone());
        source.entry = harness.entry.clone().or(source.entry);
        Ok(source)
    }

    /// A test's input and answer: the stored ones, or else those that its recipe and the reference give.
    pub fn case(&self, problem: &Problem, test: &Test) -> Result<Case, Fault> {
        let input = self.input(problem, test)?;
        let answer = match (&test.answer, &test.inline) {
            (Some(path), _) => self.runner.cache.read(path)?,
            (None, Some(inline)) => inline.answer.clone(),
            (None, None) => self.answer(problem, &input, &test.setup)?,
        };
        Ok(Case { input, answer, setup: test.setup.clone() })
    }

    /// A test's input: the stored one, or else its recipe's, validated.
    pub fn input(&self, problem: &Problem, test: &Test) -> Result<Blob, Fault> {
        if let Some(inline) = &test.inline {
            return Ok(inline.input.clone());
        }
        let input = match (&test.input, &test.recipe) {
            (Some(path), _) => return Ok(self.runner.cache.read(path)?),
            (None, Some(recipe)) => self.generate(recipe)?,
            (None, None) => return Err(Fault::Jury("it has no input".to_owned())),
        };
        match self.validate(problem, test, &input)? {
            Some(complaint) => Err(Fault::Jury(format!("the generator made an invalid input: {complaint}"))),
            None => Ok(input),
        }
    }

    /// The input that a recipe makes.
    pub fn generate(&self, recipe: &Recipe) -> Result<Blob, Fault> {
        let generator = self.program(&recipe.generator)?;
        self.cached("input", &(generator.key(), &recipe.file), || {
            self.produce(&generator, &Blob::empty(), recipe.file.as_deref())
        })
    }

    /// What a program prints for this input, or writes to `file`.
    pub fn produce(&self, program: &JuryProgram, input: &Blob, file: Option<&str>) -> Result<Blob, Fault> {
        let (stats, output) = self.call(program, false, input, file)?;
        program.ensure_success(&stats, &LIMITS)?;
        self.keep(
            &output
                .ok_or_else(|| Fault::Jury(format!("{} did not write {}", program.label, file.unwrap_or_default())))?,
        )
    }

    /// The first complaint that any of the problem's validators has about this input of this test.
    pub fn validate(&self, problem: &Problem, test: &Test, input: &Blob) -> Result<Option<String>, Fault> {
        for validator in &problem.validators {
            let program = self.validator(validator, &problem.rules, test)?;
            let key = (program.key(), validator.valid_status, problem.rules.binary, input);
            if self.runner.cache.get::<()>("valid", &key).is_none() {
                match self.complaint(&program, validator, &problem.rules, input)? {
                    None => self.runner.cache.put("valid", &key, &()),
                    complaint => return Ok(complaint),
                }
            }
        }
        Ok(None)
    }

    /// A validator with its arguments and its files for this test.
    pub fn validator(&self, validator: &Validator, rules: &Rules, test: &Test) -> Result<JuryProgram, Fault> {
        let mut program = self.program(&validator.program)?;
        program.files.extend(rules.files_for(&test.setup));
        let extra = test.validator_args.get(&program.label);
        let args = program.args.iter().chain(extra).map(|arg| arg.replace("{group}", &test.group));
        program.args = args.chain(test.setup.args.iter().cloned()).collect();
        Ok(program)
    }

    /// Why the validator rejects the input, if it does.
    pub fn complaint(
        &self,
        program: &JuryProgram,
        validator: &Validator,
        rules: &Rules,
        input: &Blob,
    ) -> Result<Option<String>, Fault> {
        let (stats, stdout) = self.call(program, rules.binary, input, None)?;
        match stats.termination {
            Termination::Exited(status) if status == validator.valid_status => return Ok(None),
            // Many validators are a list of assertions.
            Termination::Exited(_) | Termination::Signalled(libc::SIGABRT) => {}
            _ => program.ensure_success(&stats, &LIMITS)?,
        }
        let mut said = stats.stderr.clone();
        if let Some(stdout) = stdout {
            stdout.take(LIMITS.stderr as u64).read_to_end(&mut said)?;
        }
        let said = String::from_utf8_lossy(&said).trim().to_owned();
        Ok(Some(format!("{}: {}", program.label, if said.is_empty() { describe(&stats, &LIMITS) } else { said })))
    }

    /// The reference's answer. Where a checker or an interactor decides and no reference can write one, it is empty.
    pub fn answer(&self, problem: &Problem, input: &Blob, setup: &Setup) -> Result<Blob, Fault> {
        let rules = &problem.rules;
        match (self.reference(problem)?, &rules.kind) {
            _ if !rules.comparison.takes_output_as_answer() => {
                Err(Fault::Jury("there is no answer, and in the mode `pattern` no reference can write one".to_owned()))
            }
            (Some(reference), Kind::Interactive(_)) if !rules.checkers.is_empty() => {
                let limits =
                    Limits { time: TIME, memory: Size(LIMITS.memory).max(rules.limits.memory), ..rules.limits };
                let rules = self.portable(&Rules { limits, checkers: Vec::new(), ..rules.clone() })?;
                let (evaluator, case) = (Evaluator::new(self.runner.clone(), rules)?, reference.case(input, setup));
                let key = (reference.key(), evaluator.key(), &case);
                self.cached("answer", &key, || self.keep(&evaluator.answer_by_dialogue(&reference, &case)?))
            }
            (Some(reference), _) if !rules.is_dialogue() => {
                let files = (&rules.input_file, &rules.output_file, &rules.support);
                let key = (reference.key(), input, setup, rules.binary, rules.prompts, &rules.kind, files);
                self.cached("answer", &key, || self.solve(&reference, rules, input, setup))
            }
            _ if rules.is_dialogue() || !rules.checkers.is_empty() => Ok(Blob::empty()),
            _ => Err(Fault::Jury("there is no answer, and no `reference` to write one".to_owned())),
        }
    }

    /// What the reference prints, with the jury's limits instead of the problem's.
    pub fn solve(&self, reference: &JuryProgram, rules: &Rules, input: &Blob, setup: &Setup) -> Result<Blob, Fault> {
        let limits = RunLimits { memory: LIMITS.memory.max(rules.limits.memory.0), ..LIMITS };
        let (evaluator, executable) =
            (Evaluator::plain(self.runner.clone(), rules.clone()), reference.executable(&self.runner)?);
        let attempt = evaluator.attempt_within(&executable, &reference.case(input, setup), limits)?;
        reference.ensure_success(&attempt.stats, &limits)?;
        self.keep(attempt.output()?)
    }

    /// The SVG that the problem's visualizer draws for an input.
    pub fn draw(&self, problem: &Problem, input: &Blob) -> Result<Option<Blob>, Fault> {
        let Some(program) = &problem.visualizer else { return Ok(None) };
        let visualizer = self.program(program)?;
        self.cached("picture", &(visualizer.key(), input), || self.produce(&visualizer, input, None)).map(Some)
    }

    /// Runs a program with the input on stdin, and as a file in place of `{input}`. Returns stdout, or `file` if it exists.
    fn call(
        &self,
        program: &JuryProgram,
        binary: bool,
        input: &Blob,
        file: Option<&str>,
    ) -> Result<(RunStats, Option<File>), Fault> {
        let evaluator = Evaluator::plain(self.runner.clone(), Rules { binary, ..Rules::default() });
        let executable = program.executable(&self.runner)?;
        let mut sandbox = self.runner.sandbox(&executable, &program.files)?;
        if program.args.iter().any(|arg| arg.contains("{input}")) {
            evaluator.copy_in(&sandbox, "input", input)?;
        }
        let args: Vec<_> = program.args.iter().map(|arg| arg.replace("{input}", "input")).collect();
        let (stats, stdout) =
            sandbox.capture(executable.command(&sandbox, &args, LIMITS), Some(evaluator.stdin(&sandbox, input)?))?;
        Ok((stats, file.map_or(Ok(Some(stdout)), |file| sandbox.scratch().open(file))?))
    }

    fn keep(&self, mut output: &File) -> Result<Blob, Fault> {
        if output.metadata()?.len() > MAX_IN_MEMORY {
            return Ok(self.runner.cache.store(output)?);
        }
        let mut bytes = Vec::new();
        output.read_to_end(&mut bytes)?;
        Ok(Blob::from_bytes(bytes))
    }

    fn cached(
        &self,
        kind: &str,
        key: &impl Serialize,
        make: impl FnOnce() -> Result<Blob, Fault>,
    ) -> Result<Blob, Fault> {
        match self.runner.cache.get_blob(kind, key) {
            Some(blob) => Ok(blob),
            None => Ok(self.runner.cache.put_blob(kind, key, make()?)?),
        }
    }
}
