//! A submission and an interactor, each in its own cell, joined by two pipes.
//!
//! The grader holds every end of both pipes, so neither side learns that the other has ended until the grader has.
//! A verdict therefore never comes from a closed pipe that the other side's failure caused.

use std::fs::File;
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Scope};
use std::time::Duration;

use anyhow::{Context, Result};

use super::checker::{Arbiter, Notes, OUTPUT};
use super::{Case, Examiner, Outcome, Tool};
use crate::problem::{Award, Protocol};
use crate::results::Verdict;
use crate::runner::Executable;
use crate::sandbox::{self, Bound, Bounds, Command, Ending, Report};

/// How long the interactor may take beyond twice the submission's wall limit.
const GRACE: Duration = Duration::from_secs(5);
/// With this many bytes unread, an interactor that is out of time has been flooded, and is not stuck.
const FLOOD: u64 = 4096;
const LONGEST_TRANSCRIPT: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speaker {
    Interactor,
    Submission,
}

/// The start of what the two sides said, in order.
#[derive(Default)]
pub struct Transcript(Mutex<(usize, Vec<Turn>)>);

pub type Turn = (Speaker, Vec<u8>);

impl Transcript {
    pub fn into_turns(self) -> Vec<Turn> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner).1
    }

    fn add(&self, speaker: Speaker, bytes: &[u8]) {
        let (length, turns) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes = &bytes[..bytes.len().min(LONGEST_TRANSCRIPT - *length)];
        *length += bytes.len();
        match turns.last_mut() {
            Some((last, said)) if *last == speaker => said.extend(bytes),
            _ if bytes.is_empty() => {}
            _ => turns.push((speaker, bytes.to_vec())),
        }
    }
}

/// A pipe; or, for a transcript, two with a thread that listens between them.
fn channel<'scope>(
    scope: &'scope Scope<'scope, '_>,
    speaker: Speaker,
    transcript: Option<&'scope Transcript>,
) -> Result<(PipeReader, PipeWriter)> {
    let (mut heard, said) = sandbox::pipe()?;
    let Some(transcript) = transcript else { return Ok((heard, said)) };
    let (passed_on, mut relay) = sandbox::pipe()?;
    scope.spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = heard.read(&mut buffer) {
            transcript.add(speaker, &buffer[..length]);
            let _ = relay.write_all(&buffer[..length]);
        }
    });
    Ok((passed_on, said))
}

struct Dialogue {
    report: Report,
    outcome: Outcome,
    /// What a testlib interactor that accepted has left for a checker.
    written: Option<File>,
}

impl Examiner<'_> {
    /// The submission's report, and the outcome.
    pub(super) fn interact(
        &self,
        interactor: &Arbiter,
        executable: &Executable,
        case: &Case,
        notes: &mut Notes,
        transcript: Option<&Transcript>,
    ) -> Result<(Report, Outcome)> {
        let Dialogue { report, mut outcome, written } =
            self.converse(interactor, executable, case, notes, transcript)?;
        if let Some(written) = written.filter(|_| !self.checkers.is_empty()) {
            let checked = self.judge_output(case, &written, notes)?;
            // Where the checker has no fault to find, the interactor's points stand.
            if checked.award != Award::FULL || outcome.award == Award::FULL {
                outcome = checked;
            }
        }
        Ok((report, outcome))
    }

    /// What a testlib interactor writes when it talks to the reference: the answer that its checker expects.
    pub(super) fn answer_by_dialogue(&self, reference: &Tool, case: &Case) -> Result<File> {
        let interactor = self.interactor.as_ref().context("the task is not interactive")?;
        let executable = reference.executable(self.judge)?;
        let Dialogue { outcome, written, .. } =
            self.converse(interactor, &executable, case, &mut Notes::default(), None)?;
        written.with_context(|| format!("{} got {}: {}", reference.label, outcome.verdict, outcome.full_message()))
    }

    fn converse(
        &self,
        interactor: &Arbiter,
        executable: &Executable,
        case: &Case,
        notes: &mut Notes,
        transcript: Option<&Transcript>,
    ) -> Result<Dialogue> {
        let bounds = self.bounds(executable, case);
        let jury_bounds = Bounds { wall: 2 * bounds.wall + GRACE, ..interactor.bounds(self.rules, case) };
        // testlib takes `--testset` and `--group` off a checker's arguments, but not off an interactor's.
        let test_args = if interactor.protocol == Protocol::Testlib { &[] } else { case.setup.checker_args.as_slice() };
        thread::scope(|scope| {
            let (mut jury, command) = interactor.set_up(self, case, test_args, notes, jury_bounds)?;
            let mut player = self.judge.runner.cell(executable, &case.setup.files)?;
            let (questions, asking) = channel(scope, Speaker::Submission, transcript)?;
            let (replies, replying) = channel(scope, Speaker::Interactor, transcript)?;
            jury.start(Command { ignore_broken_pipe: true, ..command }, questions.as_fd(), replying.as_fd())?;
            player.start(executable.command(&player, &case.setup.args, bounds), replies.as_fd(), asking.as_fd())?;

            let (mut report, jury_report, ruling);
            if jury.ends_before(&player)? {
                jury_report = jury.wait()?;
                ruling = interactor.ruling(&jury, &jury_report, &jury_bounds, "", notes);
                if !ruling.as_ref().is_ok_and(|ruling| ruling.verdict == Verdict::Accepted) {
                    player.stop()?;
                }
                drop(replying);
                report = player.wait()?;
            } else {
                report = player.wait()?;
                if report.ending == Ending::Exited(0) {
                    drop((asking, replies));
                } else {
                    // It may yet find a wrong move among those made before the failure.
                    jury.stop_when_idle()?;
                }
                jury_report = jury.wait()?;
                ruling = interactor.ruling(&jury, &jury_report, &jury_bounds, "", notes);
            }

            // An interactor that ran out of patience with a submission that was still going, or had flooded it.
            let out_of_time = jury_report.ending == Ending::Exceeded(Bound::Wall);
            if out_of_time && report.ending == Ending::Exited(0) && rustix::io::ioctl_fionread(&questions)? >= FLOOD {
                let outcome = Outcome::new(
                    Verdict::TimeLimit,
                    "sent more than the interactor could read in time; read each reply",
                );
                return Ok(Dialogue { report, outcome, written: None });
            } else if out_of_time && report.ending == Ending::Stopped {
                report.ending = Ending::Exceeded(Bound::Wall);
            } else if jury_report.ending != Ending::Stopped && !(out_of_time && report.ending != Ending::Exited(0)) {
                let outcome = ruling?;
                if outcome.verdict != Verdict::Accepted {
                    return Ok(Dialogue { report, outcome, written: None });
                } else if report.ending == Ending::Exited(0) {
                    let written = (interactor.protocol == Protocol::Testlib)
                        .then(|| jury.scratch().open(OUTPUT)?.map_or_else(sandbox::memory_file, Ok));
                    return Ok(Dialogue { report, outcome, written: written.transpose()? });
                }
            }
            let mut outcome =
                self.failure(executable, &report, &bounds)?.context("the interaction was stopped from outside")?;
            if report.ending == Ending::Exceeded(Bound::Wall) {
                outcome.message += "; flush the output after each query, and read each reply";
            }
            Ok(Dialogue { report, outcome, written: None })
        })
    }
}
