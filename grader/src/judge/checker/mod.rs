//! Runs a checker or an interactor by the testlib, Kattis or CMS protocol.

mod crash;
mod protocol;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::time::Duration;

use anyhow::anyhow;

use super::{Evaluator, JuryProgram};
use crate::content::Blob;
use crate::engine::{Case, Outcome};
use crate::fault::Fault;
use crate::files;
use crate::problem::{Checker, Code, Limits, PointsScale, Protocol, Rules};
use crate::runner::{Runner, describe, wall_limit};
use crate::sandbox::{self, Command, RunLimits, RunStats, Sandbox, Termination};
use crate::text;
use crate::units::Size;

/// On top of the problem's own time limit.
const TIME: Duration = Duration::from_secs(10);
const MEMORY: Size = Size::mib(2048);
const MAX_MESSAGE: usize = 2000;
/// testlib's messages have up to 32,000 bytes, so no quoted output pushes the start of its ruling out of this.
const STDERR_KEPT: usize = 32 << 10;
/// The name of the file that holds the submission's output, or that a testlib interactor writes.
pub const OUTPUT: &str = "output";
const FEEDBACK: &str = "feedback/";

/// A checker or an interactor.
pub struct CheckerProgram {
    pub program: JuryProgram,
    pub protocol: Protocol,
    points: PointsScale,
    limits: Option<Limits>,
    may_score_rejections: bool,
}

/// The Kattis feedback folder, which lasts from one pass to the next.
#[derive(Default)]
pub struct FeedbackDir(BTreeMap<String, Blob>);

impl FeedbackDir {
    pub fn take_next_input(&mut self) -> Option<Blob> {
        self.0.remove("feedback/nextpass.in")
    }

    fn text(&self, name: &str) -> Option<String> {
        let bytes = self.0.get(&format!("{FEEDBACK}{name}"))?.head(MAX_MESSAGE as u64).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim().to_owned())
    }
}

impl CheckerProgram {
    pub fn new(runner: &Runner, checker: &Checker) -> Result<Self, Fault> {
        let Checker { ref program, protocol, points, limits, may_score_rejections } = *checker;
        let Code::Source(mut source) = program.code.clone() else {
            return Err(Fault::Jury(format!("{}: its package has not been built", program.label)));
        };
        if let (Protocol::Testlib, Ok(language)) = (protocol, runner.languages.of_source(&source)) {
            crash::add_launcher(&mut source, language);
        }
        let program = JuryProgram::new(runner, program, &source)?;
        Ok(Self { program, protocol, points, limits, may_score_rejections })
    }

    pub fn limits(&self, rules: &Rules, case: &Case) -> RunLimits {
        let Limits { time, memory, output } = self.limits.unwrap_or(Limits {
            time: TIME + rules.limits.time,
            memory: MEMORY.max(rules.limits.memory),
            output: Size::mib(16),
        });
        let scratch = case.input.size() + case.answer.size() + rules.limits.output.0 + output.0 + Size::mib(256).0;
        RunLimits {
            cpu: time,
            wall: wall_limit(time),
            memory: memory.0,
            output: output.0,
            scratch,
            stderr: STDERR_KEPT,
        }
    }

    pub fn check(
        &self,
        evaluator: &Evaluator,
        case: &Case,
        output: &File,
        feedback: &mut FeedbackDir,
    ) -> Result<Outcome, Fault> {
        let limits = self.limits(&evaluator.rules, case);
        let (mut sandbox, command) = self.set_up(evaluator, case, &case.setup.checker_args, feedback, limits)?;
        let stdin = sandbox::memory_file()?;
        let copy = |into: &File| files::copy(evaluator.text(output), output.metadata()?.len(), into);
        match self.protocol {
            Protocol::Kattis => copy(&stdin)?,
            Protocol::Testlib | Protocol::Cms => copy(&sandbox.scratch().create(OUTPUT)?)?,
        }
        let (stats, stdout) = sandbox.capture(command, Some(stdin))?;
        let mut printed = Vec::new();
        stdout.take(MAX_MESSAGE as u64).read_to_end(&mut printed)?;
        self.ruling(&sandbox, &stats, &limits, &String::from_utf8_lossy(&printed), feedback)
    }

    /// A sandbox with the input and the answer, and the command that names them.
    pub fn set_up<'a>(
        &self,
        evaluator: &'a Evaluator,
        case: &Case,
        test_args: &[String],
        feedback: &FeedbackDir,
        limits: RunLimits,
    ) -> Result<(Sandbox<'a>, Command), Fault> {
        let executable = self.program.executable(&evaluator.runner)?;
        let sandbox = evaluator.runner.sandbox(&executable, &feedback.0)?;
        evaluator.copy_in(&sandbox, "input", &case.input)?;
        evaluator.copy_in(&sandbox, "answer", &case.answer)?;
        let paths = |names: [&str; 3]| names.map(|name| format!("{}/{name}", sandbox.scratch_path())).to_vec();
        let options = [self.program.args.as_slice(), test_args].concat();
        let args = match self.protocol {
            Protocol::Testlib => [options, paths(["input", OUTPUT, "answer"])],
            Protocol::Cms => [paths(["input", "answer", OUTPUT]), options],
            Protocol::Kattis => {
                sandbox.scratch().create_folder(FEEDBACK.trim_end_matches('/'))?;
                [paths(["input", "answer", FEEDBACK]), options]
            }
        };
        let mut command = executable.command(&sandbox, &[], limits);
        if self.protocol == Protocol::Testlib {
            crash::expose(&sandbox, &mut command, &executable.toolchain().name)?;
        }
        command.args.extend(args.concat());
        Ok((sandbox, command))
    }

    /// What its run means. Anything that the protocol does not allow is the jury's fault.
    pub fn ruling(
        &self,
        sandbox: &Sandbox,
        stats: &RunStats,
        limits: &RunLimits,
        stdout: &str,
        feedback: &mut FeedbackDir,
    ) -> Result<Outcome, Fault> {
        let stderr = String::from_utf8_lossy(&stats.stderr);
        let ruling = match (stats.termination, self.protocol) {
            (Termination::Exited(status), Protocol::Testlib) => {
                protocol::testlib(status, stderr.trim(), self.points, || self.mentions(&protocol::PARTIAL_SIGNS))
            }
            (Termination::Exited(0), Protocol::Cms) => protocol::cms(stdout, &stderr),
            (Termination::Exited(status), Protocol::Kattis) => {
                read_feedback(sandbox, feedback)?;
                protocol::kattis(status, feedback, self.may_score_rejections)
            }
            _ => Err(anyhow!(describe(stats, limits))),
        };
        ruling.map_err(|error| {
            let failure = format!("{} failed: {error:#}", self.program.label);
            let said = text::shorten(stderr.trim(), 2 * MAX_MESSAGE);
            Fault::Jury(format!("{}\n{said}", failure.trim_end()).trim_end().to_owned())
        })
    }

    /// Whether its own code, apart from testlib, holds one of these texts.
    fn mentions(&self, texts: &[&str]) -> bool {
        let holds = |bytes: Vec<u8>| texts.iter().any(|text| memchr::memmem::find(&bytes, text.as_bytes()).is_some());
        let mut own = self.program.build.staged.files.iter().filter(|(name, _)| !name.ends_with("testlib.h"));
        own.any(|(_, file)| file.bytes().is_ok_and(holds))
    }
}

fn read_feedback(sandbox: &Sandbox, feedback: &mut FeedbackDir) -> io::Result<()> {
    feedback.0.clear();
    for name in sandbox.scratch().files()?.into_iter().filter(|name| name.starts_with(FEEDBACK)) {
        let mut bytes = Vec::new();
        sandbox.scratch().open(&name)?.map(|mut file| file.read_to_end(&mut bytes)).transpose()?;
        feedback.0.insert(name, Blob::from_bytes(bytes));
    }
    Ok(())
}
