//! Sees a set of papers through: cuts them into pieces, sends those out, and sends again what is not settled.

mod returns;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::Desk;
use super::paper::Paper;
use super::roster::{Lane, Needs, Queue};
use super::wireless::News;
use crate::cluster::wire::Offer;
use crate::judge::{Event, Judge, Judged};
use crate::units::{Size, show_time};

const TICK: Duration = Duration::from_millis(50);
/// The first roll call is over when no new worker has answered for a tick, or when none has in this time.
const ROLL_CALL: Duration = Duration::from_secs(2);
/// A worker needs a call or two to be heard.
const WARN_AFTER: Duration = Duration::from_secs(1);
const AUDIT_EVERY: Duration = Duration::from_secs(3);
/// Fewer tests are not worth another worker's build; more would hold up the progress.
const FEWEST_TESTS: usize = 8;
const MOST_TESTS: usize = 2000;
const ORDERS_AT_ONCE: usize = 1000;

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
            } else if idle > WARN_AFTER.min(self.patience / 2) {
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
}
