//! The pool that hands jobs to a cluster's workers.

mod dispatch;
mod paper;
mod roster;
mod round;
mod wireless;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};

use self::dispatch::Dispatch;
use self::roster::Roster;
use self::round::Round;
use self::wireless::Wireless;
use super::Access;
use super::link::{Link, new_id};
use crate::judge::{Job, Judge, Judged, Pool};

pub struct Coordinator<'a> {
    judge: &'a Judge,
    /// How long jobs wait for a worker or for the server.
    patience: Duration,
    desk: Mutex<Desk<'a>>,
}

/// What lasts from one round to the next.
struct Desk<'a> {
    wireless: Wireless,
    roster: Roster<'a>,
    dispatch: Dispatch,
}

impl<'a> Coordinator<'a> {
    /// The judge gives its languages, cache and listener, and runs nothing.
    pub fn connect(judge: &'a Judge, access: &Access, patience: Duration, no_cache: bool) -> Result<Self> {
        let (link, id) = (Arc::new(Link::connect(access)?), new_id());
        link.warning().into_iter().for_each(|warning| judge.warn(warning));
        let wireless = Wireless::open(&link, id, no_cache).with_context(|| format!("cannot use {}", link.address))?;
        let desk = Desk { wireless, roster: Roster::new(judge), dispatch: Dispatch::new(link, id) };
        Ok(Self { judge, patience, desk: Mutex::new(desk) })
    }
}

impl Pool for Coordinator<'_> {
    fn execute(&self, jobs: &[Job]) -> Result<Vec<Judged>> {
        let desk = &mut *self.desk.lock().unwrap_or_else(PoisonError::into_inner);
        let (papers, seats) = paper::set(self.judge, jobs);
        let judged = Round::new(self.judge, desk, self.patience, papers).run()?;
        Ok(seats.into_iter().map(|seat| seat.map_or_else(paper::fault, |seat| judged[seat].clone())).collect())
    }
}
