//! Runs a checker or an interactor by the testlib, Kattis or CMS protocol.

mod crash;
mod protocol;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::{Case, Examiner, Judge, Outcome, Tool};
use crate::content::Blob;
use crate::problem::{Checker, Limits, PointsScale, Protocol, Rules};
use crate::runner::{describe, pour, wall_limit};
use crate::sandbox::{self, Bounds, Cell, Command, Ending, Report};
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
pub struct Arbiter {
    pub tool: Tool,
    pub protocol: Protocol,
    points: PointsScale,
    limits: Option<Limits>,
}

/// The Kattis feedback folder, which lasts from one pass to the next.
#[derive(Default)]
pub struct Notes(BTreeMap<String, Blob>);

impl Notes {
    pub fn take_next_input(&mut self) -> Option<Blob> {
        self.0.remove("feedback/nextpass.in")
    }

    fn text(&self, name: &str) -> Option<String> {
        let bytes = self.0.get(&format!("{FEEDBACK}{name}"))?.head(MAX_MESSAGE as u64).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim().to_owned())
    }
}

impl Arbiter {
    pub fn new(judge: &Judge, checker: &Checker) -> Result<Self> {
        let Checker { program, protocol, points, limits } = checker;
        let mut source = judge.source_of(program)?;
        if let (Protocol::Testlib, Ok(language)) = (protocol, judge.runner.languages.of_source(&source)) {
            crash::add_launcher(&mut source, language);
        }
        Ok(Self { tool: judge.tool_from(program, &source)?, protocol: *protocol, points: *points, limits: *limits })
    }

    pub fn bounds(&self, rules: &Rules, case: &Case) -> Bounds {
        let Limits { time, memory, output } = self.limits.unwrap_or(Limits {
            time: TIME + rules.limits.time,
            memory: MEMORY.max(rules.limits.memory),
            output: Size::mib(16),
        });
        let scratch = case.input.size() + case.answer.size() + rules.limits.output.0 + output.0 + Size::mib(256).0;
        Bounds { cpu: time, wall: wall_limit(time), memory: memory.0, output: output.0, scratch, stderr: STDERR_KEPT }
    }

    pub fn check(&self, examiner: &Examiner, case: &Case, output: &File, notes: &mut Notes) -> Result<Outcome> {
        let bounds = self.bounds(examiner.rules, case);
        let (mut cell, command) = self.set_up(examiner, case, &case.setup.checker_args, notes, bounds)?;
        let stdin = sandbox::memory_file()?;
        let copy = |into: &File| pour(examiner.text(output), output.metadata()?.len(), into);
        match self.protocol {
            Protocol::Kattis => copy(&stdin)?,
            Protocol::Testlib | Protocol::Cms => copy(&cell.scratch().create(OUTPUT)?)?,
        }
        let (report, stdout) = cell.capture(command, Some(stdin))?;
        let mut printed = Vec::new();
        stdout.take(MAX_MESSAGE as u64).read_to_end(&mut printed)?;
        self.ruling(&cell, &report, &bounds, &String::from_utf8_lossy(&printed), notes)
    }

    /// A cell with the input and the answer, and the command that names them.
    pub fn set_up<'a>(
        &self,
        examiner: &Examiner<'a>,
        case: &Case,
        test_args: &[String],
        notes: &Notes,
        bounds: Bounds,
    ) -> Result<(Cell<'a>, Command)> {
        let executable = self.tool.executable(examiner.judge)?;
        let cell = examiner.judge.runner.cell(&executable, &notes.0)?;
        examiner.lay(&cell, "input", &case.input)?;
        examiner.lay(&cell, "answer", &case.answer)?;
        let paths = |names: [&str; 3]| names.map(|name| format!("{}/{name}", cell.scratch_path())).to_vec();
        let options = [self.tool.args.as_slice(), test_args].concat();
        let args = match self.protocol {
            Protocol::Testlib => [options, paths(["input", OUTPUT, "answer"])],
            Protocol::Cms => [paths(["input", "answer", OUTPUT]), options],
            Protocol::Kattis => {
                cell.scratch().create_folder(FEEDBACK.trim_end_matches('/'))?;
                [paths(["input", "answer", FEEDBACK]), options]
            }
        };
        let mut command = executable.command(&cell, &[], bounds);
        if self.protocol == Protocol::Testlib {
            crash::expose(&cell, &mut command, &executable.kit.toolchain.name)?;
        }
        command.args.extend(args.concat());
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
        let ruling = match (report.ending, self.protocol) {
            (Ending::Exited(status), Protocol::Testlib) => {
                protocol::testlib(status, stderr.trim(), self.points, || self.mentions(&protocol::PARTIAL_SIGNS))
            }
            (Ending::Exited(0), Protocol::Cms) => protocol::cms(stdout, &stderr),
            (Ending::Exited(status), Protocol::Kattis) => {
                read_notes(cell, notes).and_then(|()| protocol::kattis(status, notes))
            }
            _ => Err(anyhow!(describe(report, bounds))),
        };
        ruling.map_err(|error| {
            let failure = format!("{} failed: {error:#}", self.tool.label);
            let said = text::shorten(stderr.trim(), 2 * MAX_MESSAGE);
            anyhow!(format!("{}\n{said}", failure.trim_end()).trim_end().to_owned())
        })
    }

    /// Whether its own code, apart from testlib, holds one of these texts.
    fn mentions(&self, texts: &[&str]) -> bool {
        let holds = |bytes: Vec<u8>| texts.iter().any(|text| memchr::memmem::find(&bytes, text.as_bytes()).is_some());
        let mut own = self.tool.build.staged.files.iter().filter(|(name, _)| !name.ends_with("testlib.h"));
        own.any(|(_, file)| file.bytes().is_ok_and(holds))
    }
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
