//! One program on one test: it is run, and its output is judged.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use super::checker::{CheckerProgram, FeedbackDir};
use super::exercise::{driver_arguments, judge_report};
use super::interaction::{Transcript, Turn};
use crate::compare::Excerpts;
use crate::content::{Blob, Digest, Source};
use crate::engine::{Case, Evidence, Outcome};
use crate::fault::Fault;
use crate::files;
use crate::problem::{Award, Kind, Rules, Setup};
use crate::results::Verdict;
use crate::runner::{Build, Executable, Runner, describe, wall_limit};
use crate::sandbox::{self, Command, Limit, RunLimits, RunStats, Sandbox, Termination};
use crate::text::Clean;
use crate::units::Size;

/// Room for temporary files, beyond the input and the output.
const SPARE_ROOM: Size = Size::mib(64);
/// This much is kept of the start of stderr, and again of its end.
const STDERR_KEPT: usize = 2 << 10;
/// Wrong outputs that agree this far count as the same.
const OUTPUT_HASHED: u64 = 64 << 10;

/// A problem's rules with its checkers at hand.
pub struct Evaluator {
    pub rules: Rules,
    /// How many bytes are kept of each end of a program's stderr.
    pub stderr_kept: usize,
    pub(super) runner: Arc<Runner>,
    pub(super) checkers: Vec<CheckerProgram>,
    pub(super) interactor: Option<CheckerProgram>,
}

/// A run whose output has not been judged yet.
pub struct Attempt {
    pub stats: RunStats,
    output: File,
}

impl Attempt {
    /// The output from its start, as it was written.
    pub fn output(&self) -> io::Result<&File> {
        (&self.output).rewind().map(|()| &self.output)
    }
}

impl Evaluator {
    pub(super) fn new(runner: Arc<Runner>, rules: Rules) -> Result<Self, Fault> {
        let checkers =
            rules.checkers.iter().map(|checker| CheckerProgram::new(&runner, checker)).collect::<Result<_, _>>()?;
        let interactor = match &rules.kind {
            Kind::Interactive(interactor) => Some(CheckerProgram::new(&runner, interactor)?),
            _ => None,
        };
        Ok(Self { rules, stderr_kept: STDERR_KEPT, runner, checkers, interactor })
    }

    /// One that runs programs by these rules, but has no checker.
    pub(super) fn plain(runner: Arc<Runner>, rules: Rules) -> Self {
        Self { rules, stderr_kept: STDERR_KEPT, runner, checkers: Vec::new(), interactor: None }
    }

    /// The builds of the checkers and the interactor.
    pub fn builds(&self) -> impl Iterator<Item = &Arc<Build>> {
        self.checkers.iter().chain(&self.interactor).map(|checker| &checker.program.build)
    }

    /// Changes with anything that could change an outcome, other than the program and the test.
    pub fn key(&self) -> Digest {
        Digest::of(&(&self.rules, Vec::from_iter(self.builds().map(|build| build.key))))
    }

    /// Runs and judges one test, with no cache. A TLE from here has not been confirmed.
    pub fn test(&self, executable: &Executable, case: &Case) -> Outcome {
        let mut result = self.run_passes(executable, case, None);
        // A launcher or a program can be killed from outside, so what may be the machine's doing gets a second try.
        let may_pass = match &result {
            Ok((stats, _)) => stats.termination.looks_killed(),
            Err(fault) => matches!(fault, Fault::Machine(_)),
        };
        if may_pass {
            result = self.run_passes(executable, case, None);
        }
        let outcome = result.map_or_else(judge_error, |(_, outcome)| outcome);
        if let Some(input) = case.setup.with_earlier_calls.clone()
            && matches!(outcome.verdict, Verdict::WrongAnswer | Verdict::RuntimeError)
        {
            let setup = Setup { with_earlier_calls: None, ..case.setup.clone() };
            let again = self.test(executable, &Case { input, answer: case.answer.clone(), setup });
            if matches!(again.verdict, Verdict::Accepted | Verdict::JudgeError) {
                return again;
            }
        }
        outcome
    }

    /// Runs an interactive test again, to record the start of what was said.
    pub fn transcript(&self, executable: &Executable, case: &Case) -> Result<Vec<Turn>, Fault> {
        let transcript = Transcript::default();
        self.run_passes(executable, case, Some(&transcript))?;
        Ok(transcript.into_turns())
    }

    /// Judges the file that an output-only submission has for this test.
    pub(super) fn test_submitted(&self, source: &Source, case: &Case) -> Outcome {
        let wanted = case.setup.output_name.as_deref().unwrap_or_default();
        let (ending, limit) = (format!("/{}", wanted.to_lowercase()), self.rules.limits.output);
        match source.files.iter().find(|(path, _)| format!("/{}", path.to_lowercase()).ends_with(&ending)) {
            None => Outcome::new(Verdict::WrongAnswer, format!("no file {wanted} was submitted")),
            Some((_, output)) if output.size() > limit.0 => {
                Outcome::new(Verdict::OutputLimit, format!("{wanted} is over the output limit of {limit}"))
            }
            Some((_, output)) => self.judge_text(case, output).unwrap_or_else(judge_error),
        }
    }

    /// Judges any text as if a program had printed it.
    pub fn judge_text(&self, case: &Case, text: &Blob) -> Result<Outcome, Fault> {
        let output = sandbox::memory_file()?;
        files::copy(text.reader()?, text.size(), &output)?;
        self.judge_output(case, &output, &mut FeedbackDir::default())
    }

    /// Most problems have one pass. In the others, the checker hands the program a new input after each.
    fn run_passes(
        &self,
        executable: &Executable,
        case: &Case,
        transcript: Option<&Transcript>,
    ) -> Result<(RunStats, Outcome), Fault> {
        let (mut feedback, mut next_case) = (FeedbackDir::default(), None);
        let (mut cpu, mut memory) = (Duration::ZERO, 0);
        for _ in 0..self.rules.passes.unwrap_or(1) {
            let current = next_case.as_ref().unwrap_or(case);
            let limits = self.limits(executable, current);
            let (stats, mut outcome) = match &self.interactor {
                Some(interactor) => self.interact(interactor, executable, current, &mut feedback, transcript)?,
                None => {
                    let Attempt { mut stats, output } = self.attempt_within(executable, current, limits)?;
                    let outcome = failure(&stats, &limits)?
                        .map_or_else(|| self.judge_output(current, &output, &mut feedback), Ok)?;
                    // The driver reports a crash and exits normally. The machine may be to blame for it all the same.
                    if outcome.verdict == Verdict::RuntimeError
                        && self.rules.kind.is_exercise()
                        && stats.termination == Termination::Exited(0)
                    {
                        stats.termination = Termination::Exited(1);
                    }
                    (stats, outcome)
                }
            };
            (cpu, memory) = (cpu.max(stats.cpu), memory.max(stats.memory));
            if outcome.award != Award::FULL {
                self.runner.rule_out_machine(executable, &stats, &limits)?;
            }
            if outcome.verdict != Verdict::Accepted {
                add_details(&mut outcome, executable, &stats);
            } else if let Some(input) = feedback.take_next_input() {
                next_case = Some(Case { input, ..case.clone() });
                continue;
            }
            return Ok((stats, Outcome { cpu, memory, ..outcome }));
        }
        Err(Fault::Jury("the checker asked for more passes than the problem allows".to_owned()))
    }

    /// Runs a program on a test's input, and leaves its output unjudged.
    pub fn attempt(&self, executable: &Executable, case: &Case) -> Result<Attempt, Fault> {
        self.attempt_within(executable, case, self.limits(executable, case))
    }

    pub fn attempt_within(&self, executable: &Executable, case: &Case, limits: RunLimits) -> Result<Attempt, Fault> {
        let mut sandbox = self.runner.sandbox(executable, &self.rules.files_for(&case.setup))?;
        for name in self.rules.input_names() {
            self.copy_in(&sandbox, &name, &case.input)?;
        }
        let (stdin, stdout) = (self.stdin(&sandbox, &case.input)?, sandbox.data_file(case.answer.size())?);
        let (mut stats, stdout) =
            sandbox.capture_into(self.command(executable, &sandbox, case, limits), stdin, stdout)?;

        let file = self.output_file(&sandbox)?;
        if let Some(file) = &file
            && file.metadata()?.len() > limits.output
        {
            stats.termination = Termination::Exceeded(Limit::Output);
        }
        let may_have_written = file.is_some() || stats.termination != Termination::Exited(0);
        if may_have_written && sandbox.scratch().room() < Size::mib(1).0 {
            return Err(Fault::Machine("the disk is full; free some space, or set TMPDIR".to_owned()));
        }
        Ok(Attempt { stats, output: file.unwrap_or(stdout) })
    }

    pub(super) fn command(&self, program: &Executable, sandbox: &Sandbox, case: &Case, limits: RunLimits) -> Command {
        let args = &case.setup.args;
        let driven = driver_arguments(&self.rules, &case.setup)
            .and_then(|(mode, first)| program.driver_command(sandbox, mode, &[first, args.clone()].concat(), limits));
        driven.unwrap_or_else(|| program.command(sandbox, args, limits))
    }

    fn output_file(&self, sandbox: &Sandbox) -> io::Result<Option<File>> {
        let Some(name) = &self.rules.output_file else { return Ok(None) };
        let others = if self.rules.any_case { sandbox.scratch().files()? } else { Vec::new() };
        sandbox.scratch().open(others.iter().filter(|other| other.eq_ignore_ascii_case(name)).min().unwrap_or(name))
    }

    pub fn limits(&self, executable: &Executable, case: &Case) -> RunLimits {
        let limits = self.rules.limits;
        let cpu = limits.time.mul_f64(executable.toolchain().language.time_factor.unwrap_or(1.0));
        let copies = self.rules.input_names().len().max(1) as u64;
        let files = self.rules.support.values().chain(case.setup.files.values());
        let given = copies * case.input.size() + files.map(Blob::size).sum::<u64>();
        let (memory, output, scratch) = (limits.memory.0, limits.output.0, given + limits.output.0 + SPARE_ROOM.0);
        RunLimits { cpu, wall: wall_limit(cpu), memory, output, scratch, stderr: self.stderr_kept }
    }

    pub(super) fn judge_output(
        &self,
        case: &Case,
        mut output: &File,
        feedback: &mut FeedbackDir,
    ) -> Result<Outcome, Fault> {
        if self.rules.kind.is_exercise() {
            return judge_report(&self.rules, case, output);
        }
        let from_start = |mut output| Seek::rewind(&mut output).map(|()| self.text(output));
        let (mut outcome, mut outputs) = (Outcome::new(Verdict::Accepted, ""), None);
        if self.checkers.is_empty() {
            let comparison = case.setup.comparison.as_ref().unwrap_or(&self.rules.comparison);
            if let Some(difference) = comparison.compare(self.text(case.answer.reader()?), from_start(output)?)? {
                (outcome, outputs) =
                    (Outcome::new(Verdict::WrongAnswer, difference.message), Some(difference.excerpts));
            }
        }
        for checker in &self.checkers {
            output.rewind()?;
            let ruling = checker.check(self, case, output, feedback)?;
            // A checker that finds no fault does not overrule the points that an earlier one gave.
            if ruling.award != Award::FULL || outcome.award == Award::FULL {
                outcome = ruling;
            }
            if outcome.verdict != Verdict::Accepted {
                outputs = Some(Excerpts::heads(self.text(case.answer.reader()?), from_start(output)?)?);
                break;
            }
        }
        if outputs.is_some() {
            let mut start = Vec::new();
            from_start(output)?.take(OUTPUT_HASHED).read_to_end(&mut start)?;
            let tokens: Vec<_> = start.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty()).collect();
            outcome.evidence =
                Some(Box::new(Evidence { outputs, output_hash: Some(Digest::of(&tokens)), ..Evidence::default() }));
        }
        Ok(outcome)
    }

    /// Test data as programs get it.
    pub fn text<'r>(&self, bytes: impl Read + 'r) -> Box<dyn Read + 'r> {
        if self.rules.binary { Box::new(bytes) } else { Box::new(Clean::new(bytes)) }
    }

    /// Puts test data in a sandbox's scratch folder.
    pub(super) fn copy_in(&self, sandbox: &Sandbox, name: &str, data: &Blob) -> Result<(), Fault> {
        let copy = || files::copy(self.text(data.reader()?), data.size(), &sandbox.scratch().create(name)?);
        Ok(copy().with_context(|| format!("cannot copy {name} into the sandbox"))?)
    }

    /// A private copy of test data, for a program's stdin.
    pub(super) fn stdin(&self, sandbox: &Sandbox, data: &Blob) -> io::Result<File> {
        let file = sandbox.data_file(data.size())?;
        files::copy(self.text(data.reader()?), data.size(), &file).map(|()| file)
    }
}

fn judge_error(fault: Fault) -> Outcome {
    Outcome { is_transient: fault.is_transient(), ..Outcome::new(Verdict::JudgeError, fault.to_string()) }
}

/// The outcome of a run that failed, whatever it printed.
pub(super) fn failure(stats: &RunStats, limits: &RunLimits) -> Result<Option<Outcome>, Fault> {
    let verdict = match stats.termination {
        Termination::Exited(0) | Termination::Stopped => return Ok(None),
        Termination::NotExecutable => return Err(Fault::Unusable(format!("the program {}", describe(stats, limits)))),
        Termination::Exceeded(Limit::Output | Limit::Scratch) => Verdict::OutputLimit,
        Termination::Exceeded(Limit::Memory) => Verdict::MemoryLimit,
        Termination::Exceeded(Limit::Cpu | Limit::Wall) => Verdict::TimeLimit,
        Termination::Exited(_) | Termination::Signalled(_) | Termination::Exceeded(Limit::Tasks) => {
            Verdict::RuntimeError
        }
    };
    Ok(Some(Outcome::new(verdict, describe(stats, limits))))
}

/// Adds to a failure what the run itself tells about it.
pub(super) fn add_details(outcome: &mut Outcome, executable: &Executable, stats: &RunStats) {
    let stderr = String::from_utf8_lossy(&stats.stderr).into_owned();
    // One thread can die for want of memory while the program exits normally.
    let may_have_died =
        outcome.verdict == Verdict::RuntimeError || outcome.verdict == Verdict::WrongAnswer && stats.tasks > 1;
    if may_have_died && executable.ran_out_of_memory(&stderr) {
        *outcome = Outcome::new(Verdict::MemoryLimit, "ran out of memory");
    }
    if let Some(attempt) = &stats.refused {
        outcome.message += &format!("; the sandbox refused when it tried to {attempt}");
    }
    if !stderr.is_empty() {
        outcome.evidence.get_or_insert_default().stderr = stderr;
    }
}
