//! A submission and an interactor, each in its own sandbox, joined by two pipes.
//!
//! The grader holds every end of both pipes, so neither side learns that the other has ended until the grader has.
//! A verdict therefore never comes from a closed pipe that the other side's failure caused.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::thread::{self, Scope};
use std::time::Duration;

use parking_lot::Mutex;

use super::checker::{CheckerProgram, FeedbackDir, OUTPUT};
use super::evaluator::failure;
use super::{Evaluator, JuryProgram};
use crate::engine::{Case, Outcome};
use crate::fault::Fault;
use crate::problem::{Award, Protocol};
use crate::results::Verdict;
use crate::runner::Executable;
use crate::sandbox::{self, Command, Limit, RunLimits, RunStats, Termination};

/// How long the interactor may take beyond twice the submission's wall limit.
const GRACE: Duration = Duration::from_secs(5);
/// With this many bytes unread, an interactor that is out of time has been flooded, and is not stuck.
const FLOOD: u64 = 4096;
const MAX_TRANSCRIPT: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speaker {
    Interactor,
    Submission,
}

/// The start of what the two sides said, in order.
#[derive(Default)]
pub struct Transcript(Mutex<Vec<Turn>>);

pub struct Turn {
    pub speaker: Speaker,
    pub said: Vec<u8>,
    /// How much had been said by its end, by both sides.
    total: usize,
}

impl Transcript {
    pub fn into_turns(self) -> Vec<Turn> {
        self.0.into_inner()
    }

    fn add(&self, speaker: Speaker, bytes: &[u8]) {
        let mut turns = self.0.lock();
        let before = turns.last().map_or(0, |turn| turn.total);
        let said = &bytes[..bytes.len().min(MAX_TRANSCRIPT - before)];
        match turns.last_mut() {
            _ if said.is_empty() => {}
            Some(last) if last.speaker == speaker => {
                last.said.extend(said);
                last.total += said.len();
            }
            _ => turns.push(Turn { speaker, said: said.to_vec(), total: before + said.len() }),
        }
    }
}

/// A pipe; or, for a transcript, two with a thread that listens between them.
fn channel<'scope>(
    scope: &'scope Scope<'scope, '_>,
    speaker: Speaker,
    transcript: Option<&'scope Transcript>,
) -> io::Result<(PipeReader, PipeWriter)> {
    let (mut heard, said) = sandbox::pipe()?;
    let Some(transcript) = transcript else { return Ok((heard, said)) };
    let (passed_on, mut relay) = sandbox::pipe()?;
    thread::Builder::new().spawn_scoped(scope, move || {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = heard.read(&mut buffer) {
            transcript.add(speaker, &buffer[..length]);
            let _ = relay.write_all(&buffer[..length]);
        }
    })?;
    Ok((passed_on, said))
}

struct Dialogue {
    stats: RunStats,
    outcome: Outcome,
    /// What a testlib interactor that accepted has left for a checker.
    written: Option<File>,
}

impl Evaluator {
    /// The figures of the submission's run, and the outcome.
    pub(super) fn interact(
        &self,
        interactor: &CheckerProgram,
        executable: &Executable,
        case: &Case,
        feedback: &mut FeedbackDir,
        transcript: Option<&Transcript>,
    ) -> Result<(RunStats, Outcome), Fault> {
        let Dialogue { stats, mut outcome, written } =
            self.converse(interactor, executable, case, feedback, transcript)?;
        if let Some(written) = written.filter(|_| !self.checkers.is_empty()) {
            let checked = self.judge_output(case, &written, feedback)?;
            // Where the checker has no fault to find, the interactor's points stand.
            if checked.award != Award::FULL || outcome.award == Award::FULL {
                outcome = checked;
            }
        }
        Ok((stats, outcome))
    }

    /// What a testlib interactor writes when it talks to the reference: the answer that its checker expects.
    pub(super) fn answer_by_dialogue(&self, reference: &JuryProgram, case: &Case) -> Result<File, Fault> {
        let interactor =
            self.interactor.as_ref().ok_or_else(|| Fault::Jury("the task is not interactive".to_owned()))?;
        let executable = reference.executable(&self.runner)?;
        let Dialogue { outcome, written, .. } =
            self.converse(interactor, &executable, case, &mut FeedbackDir::default(), None)?;
        written.ok_or_else(|| {
            Fault::Jury(format!("{} got {}: {}", reference.label, outcome.verdict, outcome.full_message()))
        })
    }

    fn converse(
        &self,
        interactor: &CheckerProgram,
        executable: &Executable,
        case: &Case,
        feedback: &mut FeedbackDir,
        transcript: Option<&Transcript>,
    ) -> Result<Dialogue, Fault> {
        let limits = self.limits(executable, case);
        let jury_limits = RunLimits { wall: 2 * limits.wall + GRACE, ..interactor.limits(&self.rules, case) };
        // testlib takes `--testset` and `--group` off a checker's arguments, but not off an interactor's.
        let test_args = if interactor.protocol == Protocol::Testlib { &[] } else { case.setup.checker_args.as_slice() };
        thread::scope(|scope| {
            let (mut jury, command) = interactor.set_up(self, case, test_args, feedback, jury_limits)?;
            let mut player = self.runner.sandbox(executable, &self.rules.files_for(&case.setup))?;
            let (questions, asking) = channel(scope, Speaker::Submission, transcript)?;
            let (replies, replying) = channel(scope, Speaker::Interactor, transcript)?;
            jury.start(Command { ignore_broken_pipe: true, ..command }, questions.as_fd(), replying.as_fd())?;
            player.start(self.command(executable, &player, case, limits), replies.as_fd(), asking.as_fd())?;

            let (mut stats, jury_stats, ruling);
            if jury.ends_before(&player)? {
                jury_stats = jury.wait()?;
                ruling = interactor.ruling(&jury, &jury_stats, &jury_limits, "", feedback);
                if !ruling.as_ref().is_ok_and(|ruling| ruling.verdict == Verdict::Accepted) {
                    player.stop()?;
                }
                drop(replying);
                stats = player.wait()?;
            } else {
                stats = player.wait()?;
                if stats.termination == Termination::Exited(0) {
                    drop((asking, replies));
                } else {
                    // It may yet find a wrong move among those made before the failure.
                    jury.stop_when_idle()?;
                }
                jury_stats = jury.wait()?;
                ruling = interactor.ruling(&jury, &jury_stats, &jury_limits, "", feedback);
            }

            // An interactor that ran out of patience with a submission that was still going, or had flooded it.
            let out_of_time = jury_stats.termination == Termination::Exceeded(Limit::Wall);
            if out_of_time
                && stats.termination == Termination::Exited(0)
                && rustix::io::ioctl_fionread(&questions).map_err(io::Error::from)? >= FLOOD
            {
                let outcome = Outcome::new(
                    Verdict::TimeLimit,
                    "sent more than the interactor could read in time; read each reply",
                );
                return Ok(Dialogue { stats, outcome, written: None });
            } else if out_of_time && stats.termination == Termination::Stopped {
                stats.termination = Termination::Exceeded(Limit::Wall);
            } else if jury_stats.termination != Termination::Stopped
                && !(out_of_time && stats.termination != Termination::Exited(0))
            {
                let outcome = ruling?;
                if outcome.verdict != Verdict::Accepted {
                    return Ok(Dialogue { stats, outcome, written: None });
                } else if stats.termination == Termination::Exited(0) {
                    let written = (interactor.protocol == Protocol::Testlib)
                        .then(|| jury.scratch().open(OUTPUT)?.map_or_else(sandbox::memory_file, Ok));
                    return Ok(Dialogue { stats, outcome, written: written.transpose()? });
                }
            }
            let stopped = || Fault::Machine("the interaction was stopped from outside".to_owned());
            let mut outcome = failure(&stats, &limits)?.ok_or_else(stopped)?;
            if stats.termination == Termination::Exceeded(Limit::Wall) {
                outcome.message += "; flush the output after each query, and read each reply";
            }
            Ok(Dialogue { stats, outcome, written: None })
        })
    }
}
