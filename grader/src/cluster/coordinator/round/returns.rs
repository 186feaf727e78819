//! What becomes of a piece that has been sent: it is recorded, confirmed elsewhere, tried again or given up.

use std::collections::BTreeSet;
use std::mem;

use super::{Piece, Round};
use crate::cluster::coordinator::roster::Lane;
use crate::cluster::wire::{self, Failure, Report};
use crate::judge::{Judged, Outcome};
use crate::results::Verdict;
use crate::units::count;

const MOST_TRIES: u32 = 3;

impl Round<'_, '_> {
    /// Finds the orders that the server has lost: those still not reported, a while after their queue was empty.
    pub(super) fn audit(&mut self) {
        let lost: Vec<_> = self.unseen.drain(..).filter_map(|number| self.sent.remove(&number)).collect();
        if !lost.is_empty() {
            self.desk.dispatch.doubt_uploads();
        }
        lost.into_iter().for_each(|piece| self.retry(piece, "the server lost it"));
        let queues = Vec::from_iter(self.sent.values().map(|piece| &piece.queue).collect::<BTreeSet<_>>());
        let are_empty = self.desk.dispatch.are_empty(&queues).unwrap_or_default();
        let empty: Vec<_> =
            queues.into_iter().zip(are_empty).filter(|(_, is_empty)| *is_empty).map(|(queue, _)| queue).collect();
        self.unseen =
            self.sent.iter().filter(|(_, piece)| empty.contains(&&piece.queue)).map(|(number, _)| *number).collect();
    }

    pub(super) fn receive(&mut self, Report { order, worker, result }: Report) {
        let Some(name) = self.desk.roster.reported(worker) else { return };
        let Some(mut piece) = self.sent.remove(&order) else { return };
        let judged = result.and_then(|parcel| {
            let judged = self.desk.dispatch.open(parcel)?;
            wire::check_judged(&judged, piece.tests.len())?;
            Ok(judged)
        });
        let failure = match judged.and_then(|judged| self.accept(&mut piece, worker, judged)) {
            Ok(()) if piece.tests.is_empty() => return,
            Ok(()) => return self.unsent.push(piece),
            Err(failure) => failure,
        };
        match failure {
            Failure::Files(digests) => {
                self.desk.dispatch.repair(&digests, order);
                self.retry(piece, &format!("{} did not reach worker {name} whole", count(digests.len(), "file")));
            }
            Failure::Worker(reason) => {
                self.desk.roster.blame(worker);
                piece.queue.lane = piece.queue.lane.max(Lane::Sound);
                self.retry(piece, &format!("worker {name} failed: {reason}"));
            }
            Failure::Unfinished(times) => {
                self.papers[piece.paper].give_up(format!("workers took it {times} times, and none finished it"));
            }
        }
    }

    /// Records the outcomes that are beyond doubt, and leaves in the piece what has to be run again.
    fn accept(&mut self, piece: &mut Piece, worker: u64, mut judged: Judged) -> Result<(), Failure> {
        let (paper, roster) = (&mut self.papers[piece.paper], &mut self.desk.roster);
        let referee = roster.referee(&paper.needs).unwrap_or(worker);
        let Some((worker, referee)) = roster.get(worker).zip(roster.get(referee)) else { return Ok(()) };
        let (limit, first_lane, mut fault) = (paper.time_limit(), piece.queue.lane, None);
        let mut stands = |verdict: Verdict, message: &str, outcome: Option<&Outcome>| {
            // On the last try the judge's failure stands, test by test, as it would on one machine.
            if verdict == Verdict::JudgeError {
                fault.get_or_insert_with(|| message.to_owned());
                return piece.failures + 1 >= MOST_TRIES;
            }
            let lane = worker.doubt(outcome, limit, referee, &paper.needs).filter(|lane| *lane > first_lane);
            lane.map(|lane| piece.queue.lane = piece.queue.lane.max(lane)).is_none()
        };
        if judged.rejection.is_some() {
            judged.outcomes.clear();
        }
        judged.rejection.take_if(|(verdict, message)| !stands(*verdict, message, None));
        for outcome in &mut judged.outcomes {
            outcome.take_if(|outcome| !stands(outcome.verdict, &outcome.message, Some(outcome)));
        }
        paper.record(self.judge.cache(), worker.name.clone(), worker.kind(&paper.needs), &piece.tests, judged);
        piece.tests = paper.wanted(mem::take(&mut piece.tests));
        match fault {
            _ if piece.tests.is_empty() => Ok(()),
            None if piece.queue.lane > first_lane => Ok(()),
            fault => Err(Failure::Worker(fault.unwrap_or_else(|| "it left tests out".to_owned()))),
        }
    }

    fn retry(&mut self, mut piece: Piece, reason: &str) {
        piece.failures += 1;
        if piece.failures < MOST_TRIES {
            return self.unsent.push(piece);
        }
        self.papers[piece.paper].give_up(format!("tried {MOST_TRIES} times; in the end {reason}"));
    }
}
