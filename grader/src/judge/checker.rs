//! The testlib, Kattis and CMS protocols, for checkers and interactors.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Case, Examiner, Judge, Outcome, Tool};
use crate::content::Blob;
use crate::problem::{Award, Checker, PointsScale, Protocol, Rules};
use crate::results::Verdict;
use crate::runner::{describe, pour, wall_limit};
use crate::sandbox::{self, Bounds, Cell, Command, Ending, Report};
use crate::text;
use crate::units::Size;

/// On top of the problem's own time limit.
const TIME: Duration = Duration::from_secs(10);
const MEMORY: Size = Size::mib(2048);
const LONGEST_MESSAGE: usize = 2000;
/// The name of the file that holds the submission's output, or that a testlib interactor writes.
pub const OUTPUT: &str = "output";
const FEEDBACK: &str = "feedback/";

/// A checker or an interactor.
pub struct Arbiter {
    pub tool: Tool,
    pub protocol: Protocol,
    points: PointsScale,
}

/// The Kattis feedback folder, which lasts from one pass to the next.
#[derive(Default)]
pub struct Notes(BTreeMap<String, Blob>);

impl Notes {
    pub fn take_next_input(&mut self) -> Option<Blob> {
        self.0.remove("feedback/nextpass.in")
    }

    fn text(&self, name: &str) -> Option<String> {
        let bytes = self.0.get(&format!("{FEEDBACK}{name}"))?.head(LONGEST_MESSAGE as u64).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim().to_owned())
    }
}

impl Arbiter {
    pub fn new(judge: &Judge, checker: &Checker) -> Result<Self> {
        Ok(Self { tool: judge.tool(&checker.program)?, protocol: checker.protocol, points: checker.points })
    }

    pub fn bounds(rules: &Rules, case: &Case) -> Bounds {
        let cpu = TIME + rules.limits.time;
        let scratch = case.input.size() + case.answer.size() + rules.limits.output.0 + Size::mib(256).0;
        Bounds {
            cpu,
            wall: wall_limit(cpu),
            memory: MEMORY.0.max(rules.limits.memory.0),
            output: Size::mib(16).0,
            scratch,
            stderr: 2 << 10,
        }
    }

    pub fn check(&self, examiner: &Examiner, case: &Case, output: &File, notes: &mut Notes) -> Result<Outcome> {
        let bounds = Self::bounds(examiner.rules, case);
        let (mut cell, command) = self.set_up(examiner, case, notes, bounds)?;
        let stdin = sandbox::memory_file()?;
        let copy = |into: &File| pour(examiner.text(output), output.metadata()?.len(), into);
        match self.protocol {
            Protocol::Kattis => copy(&stdin)?,
            Protocol::Testlib | Protocol::Cms => copy(&cell.scratch().create(OUTPUT)?)?,
        }
        let (report, stdout) = cell.capture(command, Some(stdin))?;
        let mut printed = Vec::new();
        stdout.take(LONGEST_MESSAGE as u64).read_to_end(&mut printed)?;
        self.ruling(&cell, &report, &bounds, &String::from_utf8_lossy(&printed), notes)
    }

    /// A cell with the input and the answer, and the command that names them.
    pub fn set_up<'a>(
        &self,
        examiner: &Examiner<'a>,
        case: &Case,
        notes: &Notes,
        bounds: Bounds,
    ) -> Result<(Cell<'a>, Command)> {
        let executable = self.tool.executable(examiner.judge)?;
        let cell = examiner.judge.runner.cell(&executable, &notes.0)?;
        examiner.lay(&cell, "input", &case.input)?;
        examiner.lay(&cell, "answer", &case.answer)?;
        let paths = |names: [&str; 3]| names.map(|name| format!("{}/{name}", cell.scratch_path())).to_vec();
        let options = [self.tool.args.as_slice(), &case.setup.checker_args].concat();
        let args = match self.protocol {
            Protocol::Testlib => [options, paths(["input", OUTPUT, "answer"])],
            Protocol::Cms => [paths(["input", "answer", OUTPUT]), options],
            Protocol::Kattis => {
                cell.scratch().create_folder(FEEDBACK.trim_end_matches('/'))?;
                [paths(["input", "answer", FEEDBACK]), options]
            }
        };
        let command = executable.command(&cell, &args.concat(), bounds);
        Ok((cell, command))
    }

    /// What its run means. An error is the jury's fault.
    pub fn ruling(
        &self,
        cell: &Cell,
        report: &Report,
        bounds: &Bounds,
        stdout: &str,
        notes: &mut Notes,
    ) -> Result<Outcome> {
        let stderr = String::from_utf8_lossy(&report.stderr);
        let said = stderr.trim();
        let ruling = match (report.ending, self.protocol) {
            (Ending::Exited(status), Protocol::Testlib) => self.testlib(status, said),
            (Ending::Exited(0), Protocol::Cms) => cms(stdout, said),
            (Ending::Exited(status), Protocol::Kattis) => read_notes(cell, notes).and_then(|()| kattis(status, notes)),
            _ => Err(anyhow!(describe(report, bounds))),
        };
        let (award, message) = ruling
            .map_err(|error| anyhow!(format!("{} failed: {error:#}\n{said}", self.tool.label).trim_end().to_owned()))?;
        let verdict = if award == Award::NONE { Verdict::WrongAnswer } else { Verdict::Accepted };
        Ok(Outcome { award, ..Outcome::new(verdict, message) })
    }

    fn testlib(&self, status: i32, said: &str) -> Result<(Award, String)> {
        let after = |prefix: &str| said.lines().rev().find_map(|line| line.strip_prefix(prefix));
        // `_pc(n)` exits with n itself, which could mean anything else.
        let award = if let Some(rest) = after("partially correct (") {
            share(number(rest.split(')').next().unwrap_or_default())? / 100.0)?
        } else {
            match status {
                0 => Award::FULL,
                1 | 2 | 4 | 8 => Award::NONE,
                7 => {
                    let points = number(after("points ").context("exit status 7 without `points X`")?)?;
                    match self.points {
                        PointsScale::Absolute => Award::Points(points),
                        PointsScale::Fraction => share(points)?,
                        PointsScale::Percent => share(points / 100.0)?,
                    }
                }
                _ => bail!("exit status {status}"),
            }
        };
        // An interpreter that dies of an exception exits with 1 as well.
        let crashed = ["Traceback (most recent call last)", "Exception in thread \"", "\nNode.js v"]
            .iter()
            .any(|sign| said.contains(sign));
        ensure!(!(status == 1 && crashed || status == 2 && said.starts_with("panic:")), "it crashed");
        Ok((award, text::shorten(said, LONGEST_MESSAGE).into_owned()))
    }
}

fn cms(stdout: &str, said: &str) -> Result<(Award, String)> {
    let message = match said.lines().next().unwrap_or_default() {
        "translate:success" => "the output is correct",
        "translate:wrong" => "the output is not correct",
        "translate:partial" => "the output is partly correct",
        own => own,
    };
    Ok((share(number(stdout)?)?, message.to_owned()))
}

fn read_notes(cell: &Cell, notes: &mut Notes) -> Result<()> {
    notes.0.clear();
    for name in cell.scratch().files()?.into_iter().filter(|name| name.starts_with(FEEDBACK)) {
        let mut bytes = Vec::new();
        cell.scratch().open(&name)?.map(|mut file| file.read_to_end(&mut bytes)).transpose()?;
        notes.0.insert(name, Blob::from_bytes(bytes));
    }
    Ok(())
}

fn kattis(status: i32, notes: &Notes) -> Result<(Award, String)> {
    let messages = ["judgemessage.txt", "teammessage.txt"].into_iter().filter_map(|name| notes.text(name));
    let message = messages.filter(|message| !message.is_empty()).collect::<Vec<_>>().join("\n");
    let award = match (status, notes.text("score.txt"), notes.text("score_multiplier.txt")) {
        (43, ..) if notes.text("nextpass.in").is_some() => bail!("it rejected the output, yet asked for another pass"),
        (43, ..) => Award::NONE,
        (42, None, None) => Award::FULL,
        (42, Some(score), None) => Award::Points(number(&score)?),
        (42, None, Some(multiplier)) => share(number(&multiplier)?)?,
        (42, ..) => bail!("it wrote both score.txt and score_multiplier.txt"),
        _ => bail!("exit status {status}, where 42 accepts and 43 rejects"),
    };
    Ok((award, message))
}

/// The first word, as a score.
fn number(text: &str) -> Result<f64> {
    let word = text.split_whitespace().next().context("it gave no score")?;
    word.parse()
        .ok()
        .filter(|score: &f64| score.is_finite() && *score >= 0.0)
        .with_context(|| format!("{word:?} is not a score"))
}

fn share(share: f64) -> Result<Award> {
    ensure!(share <= 1.0, "it gave {share} of the test's points, which is more than all");
    Ok(Award::Share(share))
}
