//! One program on one test.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::checker::{Arbiter, Notes};
use super::{Case, Evidence, Judge, Outcome, Transcript};
use crate::compare::Excerpts;
use crate::content::{Blob, Digest, Source};
use crate::problem::{Award, Kind, Rules};
use crate::results::Verdict;
use crate::runner::{Build, Executable, describe, pour, wall_limit};
use crate::sandbox::{self, Bound, Bounds, Cell, Ending, Report};
use crate::text::Clean;
use crate::units::Size;

/// Room for temporary files, beyond the input and the output.
const SPARE_ROOM: Size = Size::mib(64);
/// Of the start of stderr, and again of its end.
const STDERR_KEPT: usize = 2 << 10;
/// Wrong outputs that agree this far count as the same.
const OUTPUT_HASHED: u64 = 64 << 10;

/// A problem's rules with its checkers at hand.
pub struct Examiner<'a> {
    pub(super) judge: &'a Judge,
    pub rules: &'a Rules,
    pub(super) checkers: Vec<Arbiter>,
    pub(super) interactor: Option<Arbiter>,
}

/// A run whose output has not been judged yet.
pub struct Attempt {
    pub report: Report,
    pub bounds: Bounds,
    output: File,
}

impl Judge {
    pub fn examiner<'a>(&'a self, rules: &'a Rules) -> Result<Examiner<'a>> {
        let checkers = rules.checkers.iter().map(|checker| Arbiter::new(self, checker)).collect::<Result<_>>()?;
        let interactor = match &rules.kind {
            Kind::Interactive(interactor) => Some(Arbiter::new(self, interactor)?),
            _ => None,
        };
        Ok(Examiner { judge: self, rules, checkers, interactor })
    }
}

impl Attempt {
    /// The output from its start, as it was written.
    pub fn output(&self) -> io::Result<&File> {
        (&self.output).rewind().map(|()| &self.output)
    }
}

impl<'a> Examiner<'a> {
    /// One that runs programs by these rules, but has no checker.
    pub(super) fn plain(judge: &'a Judge, rules: &'a Rules) -> Self {
        Self { judge, rules, checkers: Vec::new(), interactor: None }
    }

    /// The checkers and the interactor.
    pub fn builds(&self) -> impl Iterator<Item = &Build> {
        self.checkers.iter().chain(&self.interactor).map(|arbiter| &*arbiter.tool.build)
    }

    /// Changes with anything that could change an outcome, other than the program and the test.
    pub fn key(&self) -> Digest {
        Digest::of(&(self.rules, self.builds().map(|build| build.key).collect::<Vec<_>>()))
    }

    /// Runs and judges one test, with no cache. A TLE from here has not been settled.
    pub fn test(&self, executable: &Executable, case: &Case) -> Outcome {
        // A launcher or a program can be killed from outside, so the judge's own failure gets a second try.
        let outcome = self.passes(executable, case, None, false).or_else(|_| self.passes(executable, case, None, true));
        outcome.unwrap_or_else(|error| Outcome::new(Verdict::JudgeError, format!("{error:#}")))
    }

    /// Runs an interactive test again, to record what was said.
    pub fn transcript(&self, executable: &Executable, case: &Case) -> Result<Transcript> {
        let transcript = Transcript::default();
        self.passes(executable, case, Some(&transcript), true)?;
        Ok(transcript)
    }

    /// Judges the file that an output-only submission has for this test.
    pub(super) fn submitted(&self, source: &Source, case: &Case) -> Outcome {
        let wanted = case.setup.output_name.as_deref().unwrap_or_default();
        let ending = format!("/{}", wanted.to_lowercase());
        let named = |path: &&String| format!("/{}", path.to_lowercase()).ends_with(&ending);
        match source.files.keys().find(named).map(|path| &source.files[path]) {
            None => Outcome::new(Verdict::WrongAnswer, format!("no file {wanted} was submitted")),
            Some(output) if output.size() > self.rules.limits.output.0 => Outcome::new(
                Verdict::OutputLimit,
                format!("{wanted} is over the output limit of {}", self.rules.limits.output),
            ),
            Some(output) => self
                .judge_text(case, output)
                .unwrap_or_else(|error| Outcome::new(Verdict::JudgeError, format!("{error:#}"))),
        }
    }

    /// Judges any text as if a program had printed it.
    pub fn judge_text(&self, case: &Case, text: &Blob) -> Result<Outcome> {
        let output = sandbox::memory_file()?;
        pour(text.reader()?, text.size(), &output)?;
        self.judge_output(case, &output, &mut Notes::default())
    }

    fn passes(
        &self,
        executable: &Executable,
        case: &Case,
        transcript: Option<&Transcript>,
        last_try: bool,
    ) -> Result<Outcome> {
        let (mut notes, mut next): (Notes, Option<Case>) = Default::default();
        let (mut cpu, mut memory) = (Duration::ZERO, 0);
        for _ in 0..self.rules.passes.unwrap_or(1) {
            let current = next.as_ref().unwrap_or(case);
            let (report, mut outcome) = match &self.interactor {
                Some(interactor) => self.interact(interactor, executable, current, &mut notes, transcript)?,
                None => {
                    let attempt = self.attempt(executable, current)?;
                    let outcome = match self.failure(executable, &attempt.report, &attempt.bounds)? {
                        Some(failure) => failure,
                        None => self.judge_output(current, &attempt.output, &mut notes)?,
                    };
                    (attempt.report, outcome)
                }
            };
            ensure!(last_try || !report.ending.looks_killed(), "killed from outside");
            if outcome.award != Award::FULL {
                self.judge.runner.rule_out_machine(executable, &report, &self.bounds(executable, current))?;
            }
            (cpu, memory) = (cpu.max(report.cpu), memory.max(report.memory));
            match notes.take_next_input() {
                Some(input) if outcome.verdict == Verdict::Accepted => next = Some(Case { input, ..case.clone() }),
                _ => {
                    if outcome.verdict != Verdict::Accepted {
                        explain(&mut outcome, executable, &report);
                    }
                    return Ok(Outcome { cpu, memory, ..outcome });
                }
            }
        }
        bail!("the checker asked for more passes than the problem allows")
    }

    /// Runs a program on a test's input, and leaves its output unjudged.
    pub fn attempt(&self, executable: &Executable, case: &Case) -> Result<Attempt> {
        self.attempt_within(executable, case, self.bounds(executable, case))
    }

    pub fn attempt_within(&self, executable: &Executable, case: &Case, bounds: Bounds) -> Result<Attempt> {
        let mut cell = self.judge.runner.cell(executable, &case.setup.files)?;
        for name in self.rules.input_names() {
            self.lay(&cell, &name, &case.input)?;
        }
        let (stdin, stdout) = (self.copy(&cell, &case.input)?, cell.data_file(case.answer.size())?);
        let (mut report, stdout) =
            cell.capture_into(executable.command(&cell, &case.setup.args, bounds), stdin, stdout)?;

        let file = self.output_file(&cell)?;
        if let Some(file) = &file
            && file.metadata()?.len() > bounds.output
        {
            report.ending = Ending::Exceeded(Bound::Output);
        }
        let may_have_written = file.is_some() || report.ending != Ending::Exited(0);
        let disk_was_full = may_have_written && cell.scratch().room() < Size::mib(1).0;
        ensure!(!disk_was_full, "the disk is full; free some space, or set TMPDIR");
        Ok(Attempt { report, bounds, output: file.unwrap_or(stdout) })
    }

    fn output_file(&self, cell: &Cell) -> io::Result<Option<File>> {
        let Some(name) = &self.rules.output_file else { return Ok(None) };
        let others = if self.rules.any_case { cell.scratch().files()? } else { Vec::new() };
        cell.scratch().open(others.iter().filter(|other| other.eq_ignore_ascii_case(name)).min().unwrap_or(name))
    }

    pub fn bounds(&self, executable: &Executable, case: &Case) -> Bounds {
        let limits = self.rules.limits;
        let cpu = limits.time.mul_f64(executable.kit.toolchain.language.time_factor.unwrap_or(1.0));
        let copies = self.rules.input_names().len().max(1) as u64;
        let given = copies * case.input.size() + case.setup.files.values().map(Blob::size).sum::<u64>();
        let scratch = given + limits.output.0 + SPARE_ROOM.0;
        Bounds {
            cpu,
            wall: wall_limit(cpu),
            memory: limits.memory.0,
            output: limits.output.0,
            scratch,
            stderr: STDERR_KEPT,
        }
    }

    /// The outcome of a run that failed, whatever it printed.
    pub(super) fn failure(
        &self,
        _executable: &Executable,
        report: &Report,
        bounds: &Bounds,
    ) -> Result<Option<Outcome>> {
        let verdict = match report.ending {
            Ending::Exited(0) | Ending::Stopped => return Ok(None),
            Ending::Exceeded(Bound::Output | Bound::Scratch) => Verdict::OutputLimit,
            Ending::Exceeded(Bound::Memory) => Verdict::MemoryLimit,
            Ending::Exceeded(Bound::Cpu | Bound::Wall) => Verdict::TimeLimit,
            Ending::NotExecutable => bail!("the program {}", describe(report, bounds)),
            Ending::Exited(_) | Ending::Signalled(_) | Ending::Exceeded(Bound::Tasks) => Verdict::RuntimeError,
        };
        Ok(Some(Outcome::new(verdict, describe(report, bounds))))
    }

    pub(super) fn judge_output(&self, case: &Case, mut output: &File, notes: &mut Notes) -> Result<Outcome> {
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
            outcome = checker.check(self, case, output, notes)?;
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

    pub(super) fn lay(&self, cell: &Cell, name: &str, data: &Blob) -> Result<()> {
        let copy = || pour(self.text(data.reader()?), data.size(), &cell.scratch().create(name)?);
        copy().with_context(|| format!("cannot copy {name} into the sandbox"))
    }

    /// A private copy for a program's stdin.
    pub(super) fn copy(&self, cell: &Cell, data: &Blob) -> io::Result<File> {
        let file = cell.data_file(data.size())?;
        pour(self.text(data.reader()?), data.size(), &file).map(|()| file)
    }
}

/// Adds to a failure what the run itself tells about it.
fn explain(outcome: &mut Outcome, executable: &Executable, report: &Report) {
    let stderr = String::from_utf8_lossy(&report.stderr).into_owned();
    // A thread can die of it while the program exits normally.
    if matches!(outcome.verdict, Verdict::RuntimeError | Verdict::WrongAnswer) && executable.ran_out_of_memory(&stderr)
    {
        *outcome = Outcome::new(Verdict::MemoryLimit, "ran out of memory");
    }
    if let Some(attempt) = &report.refused {
        outcome.message += &format!("; the sandbox refused when it tried to {attempt}");
    }
    if !stderr.is_empty() {
        outcome.evidence.get_or_insert_default().stderr = stderr;
    }
}
