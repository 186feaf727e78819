//! Sees a set of papers through: cuts them into pieces, sends those out, and sends again what is not settled.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::Desk;
use super::paper::Paper;
use super::roster::{Lane, Needs, Queue};
use super::wireless::News;
use crate::cluster::wire::{self, Failure, Offer, Report};
use crate::judge::{Event, Judge, Judged, Outcome};
use crate::results::Verdict;
use crate::units::{Size, count, show_time};

const TICK: Duration = Duration::from_millis(50);
/// The first roll call is over when no new worker has answered for a tick, or when none has in this time.
const ROLL_CALL: Duration = Duration::from_secs(2);
/// Twice what a worker may need to answer its first call.
const WARN_AFTER: Duration = Duration::from_secs(2);
const AUDIT_EVERY: Duration = Duration::from_secs(3);
/// Fewer tests are not worth another worker's build; more would hold up the progress.
const FEWEST_TESTS: usize = 8;
const MOST_TESTS: usize = 2000;
const ORDERS_AT_ONCE: usize = 1000;
const MOST_TRIES: u32 = 3;

/// Some of a paper's tests, on their way.
struct Piece {
    paper: usize,
    tests: Vec<usize>,
    queue: Queue,
    failures: u32,
}

pub struct Round<'a, 'j> {
    judge: &'j Judge,
    desk: &'a mut Desk<'j>,
    patience: Duration,
    papers: Vec<Paper>,
    unsent: Vec<Piece>,
    /// By the number of its order. A report of any other order is a duplicate.
    sent: BTreeMap<u64, Piece>,
    /// The orders of the queues that the last audit found empty.
    unseen: Vec<u64>,
    /// Since when each queue has had no taker, and since when nothing could be sent.
    idle_since: BTreeMap<Queue, Instant>,
    stuck_since: Option<Instant>,
    /// Why papers were given up, if it was for want of the server or of any worker at all.
    outage: Option<String>,
}

impl<'a, 'j> Round<'a, 'j> {
    pub fn new(judge: &'j Judge, desk: &'a mut Desk<'j>, patience: Duration, papers: Vec<Paper>) -> Self {
        let (unsent, sent, unseen, idle_since, stuck_since, outage) = Default::default();
        Self { judge, desk, patience, papers, unsent, sent, unseen, idle_since, stuck_since, outage }
    }

    pub fn run(mut self) -> Result<Vec<Judged>> {
        self.call_the_roll();
        self.cut();
        let needs: BTreeSet<Needs> = self.unsent.iter().map(|piece| piece.queue.needs.clone()).collect();
        let memory = Size(self.papers.iter().map(|paper| paper.sheet.task.rules.limits.memory.0).max().unwrap_or(0));
        let (steps, mut shown) = (self.steps_left(), 0);
        let (mut audited, mut has_newcomers) = (Instant::now(), true);
        self.judge.emit(Event::Stage("judging", steps));
        while !self.is_over() {
            if has_newcomers {
                needs.iter().for_each(|needs| self.desk.roster.report(needs, memory));
            }
            let has_new_orders = self.send();
            self.offer(has_new_orders);
            has_newcomers = self.listen();
            if audited.elapsed() > AUDIT_EVERY && self.desk.dispatch.link.is_up() {
                self.audit();
                audited = Instant::now();
            }
            let under_way: usize = self.desk.roster.present().map(|member| member.steps as usize).sum();
            let done = (steps - self.steps_left() + under_way).max(shown);
            self.judge.emit(Event::Steps(done - mem::replace(&mut shown, done)));
        }
        self.judge.emit(Event::Done);
        self.desk.wireless.offer(Vec::new(), false);
        match self.outage {
            Some(outage) if self.papers.iter().all(Paper::is_blank) => bail!("nothing was judged: {outage}"),
            _ => Ok(self.papers.into_iter().map(Paper::finish).collect()),
        }
    }

    fn is_over(&self) -> bool {
        self.unsent.is_empty() && self.sent.is_empty()
    }

    fn steps_left(&self) -> usize {
        self.unsent.iter().chain(self.sent.values()).map(|piece| piece.tests.len()).sum()
    }

    fn call_the_roll(&mut self) {
        let mut deadline =
            Instant::now() + if self.desk.roster.present().next().is_some() { Duration::ZERO } else { ROLL_CALL };
        while let Ok(news) = self.desk.wireless.news.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            match news {
                News::Worker(sender, answer, heard) => {
                    if self.desk.roster.hear(sender, answer, heard) {
                        deadline = Instant::now() + TICK;
                    }
                }
                News::Nobody => deadline = Instant::now(),
                News::Report(_) => {}
            }
        }
    }

    /// Leaves out what is known. With more workers than papers, each paper's tests are dealt out among them.
    fn cut(&mut self) {
        let (roster, mut able) = (&self.desk.roster, HashMap::new());
        for Paper { needs, .. } in &self.papers {
            able.entry(needs.clone()).or_insert_with(|| {
                let able = roster.able(needs);
                (able.len(), BTreeSet::from_iter(able.iter().map(|member| member.kind(needs))))
            });
        }
        let judge = self.judge;
        let recall = |paper: &mut Paper| {
            paper.recall(judge.cache(), &able[&paper.needs].1);
            paper.wanted(0..paper.sheet.task.cases.len())
        };
        let wanted: Vec<_> = judge.threads.install(|| self.papers.par_iter_mut().map(recall).collect());
        let open = wanted.iter().filter(|tests| !tests.is_empty()).count();
        for (paper, tests) in wanted.iter().enumerate().filter(|(_, tests)| !tests.is_empty()) {
            let queue = Queue { needs: self.papers[paper].needs.clone(), lane: Lane::Any };
            let pieces =
                (able[&queue.needs].0 / open).min(tests.len() / FEWEST_TESTS).max(tests.len().div_ceil(MOST_TESTS));
            for first in 0..pieces {
                let tests = tests[first..].iter().step_by(pieces).copied().collect();
                self.unsent.push(Piece { paper, tests, queue: queue.clone(), failures: 0 });
            }
        }
    }

    /// Says whether any order went out.
    fn send(&mut self) -> bool {
        if self.unsent.is_empty() || !self.desk.dispatch.link.is_up() {
            return false;
        }
        match self.try_to_send() {
            Ok(()) => self.stuck_since = None,
            Err(error) => {
                let reason = format!("cannot send jobs to {}: {error:#}", self.desk.dispatch.link.address);
                if self.stuck_since.is_none() {
                    self.judge.warn(format!("{reason}; trying for {}", show_time(self.patience)));
                }
                if self.stuck_since.get_or_insert_with(Instant::now).elapsed() > self.patience {
                    self.unsent.drain(..).for_each(|piece| self.papers[piece.paper].give_up(reason.clone()));
                    self.outage = Some(reason);
                }
                std::thread::sleep(10 * TICK);
            }
        }
        true
    }

    fn try_to_send(&mut self) -> Result<()> {
        let dispatch = &mut self.desk.dispatch;
        dispatch.replace_damaged()?;
        while !self.unsent.is_empty() {
            let (mut numbers, mut orders) = (Vec::new(), Vec::new());
            for Piece { paper, tests, queue, .. } in self.unsent.iter().take(ORDERS_AT_ONCE) {
                let number = dispatch.new_number();
                let order = dispatch.order(number, &self.papers[*paper], tests);
                numbers.push(order.is_ok().then_some(number));
                match order {
                    Ok(order) => orders.push((dispatch.name(queue), order)),
                    Err(error) => self.papers[*paper].give_up(format!("{error:#}")),
                }
            }
            dispatch.send(orders)?;
            let pieces = self.unsent.drain(..numbers.len());
            self.sent.extend(numbers.into_iter().zip(pieces).filter_map(|(number, piece)| Some((number?, piece))));
        }
        Ok(())
    }

    /// Tells the workers who may take what, and gives up on what nobody has taken for too long.
    fn offer(&mut self, has_new_orders: bool) {
        let Desk { roster, dispatch, wireless } = &mut *self.desk;
        let queues: BTreeSet<&Queue> = self.unsent.iter().chain(self.sent.values()).map(|piece| &piece.queue).collect();
        self.idle_since.retain(|queue, _| queues.contains(queue));
        let (mut offers, mut hopeless) = (Vec::new(), BTreeMap::new());
        for queue in queues {
            let takers = roster.takers(queue);
            if !takers.is_empty() && dispatch.link.is_up() {
                let cores = takers.iter().map(|taker| u32::from(taker.card.cores)).sum();
                offers.push(Offer {
                    queue: dispatch.name(queue),
                    workers: takers.iter().map(|taker| taker.id).collect(),
                    cores,
                });
                self.idle_since.remove(queue);
                continue;
            }
            let lost = format!("the connection to {} is lost", dispatch.link.address);
            let reason = if dispatch.link.is_up() { roster.lack(&queue.needs) } else { lost };
            let idle = self.idle_since.entry(queue.clone()).or_insert_with(Instant::now).elapsed();
            if idle > self.patience {
                hopeless.insert(queue.clone(), reason);
            } else if idle > self.patience.min(WARN_AFTER) / 2 {
                self.judge.warn(format!("{reason}. Waiting for up to {}", show_time(self.patience)));
            }
        }
        wireless.offer(offers, has_new_orders);

        let mut has_hope = |piece: &Piece| {
            hopeless.get(&piece.queue).map(|reason| self.papers[piece.paper].give_up(reason.clone())).is_none()
        };
        if !hopeless.is_empty() {
            self.unsent.retain(&mut has_hope);
            self.sent.retain(|_, piece| has_hope(piece));
            self.outage = hopeless.into_values().next().filter(|_| roster.present().next().is_none());
        }
    }

    /// Takes in the news for a tick, and all that has piled up. Says whether a worker has joined.
    fn listen(&mut self) -> bool {
        let (deadline, mut has_newcomers) = (Instant::now() + TICK, false);
        while !self.is_over()
            && let Ok(news) = self.desk.wireless.news.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            match news {
                News::Worker(sender, answer, heard) => has_newcomers |= self.desk.roster.hear(sender, answer, heard),
                News::Report(report) => self.receive(report),
                News::Nobody => {}
            }
        }
        has_newcomers
    }

    /// Finds the orders that the server has lost: those still not reported, a while after their queue was empty.
    fn audit(&mut self) {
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

    fn receive(&mut self, Report { order, worker, result }: Report) {
        let Some(name) = self.desk.roster.get(worker).map(|member| member.name.clone()) else { return };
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
