//! A worker: it answers calls, and judges one batch of orders at a time, for each coordinator in turn.

mod intake;
mod shift;
mod switchboard;

use std::collections::HashMap;
use std::convert::Infallible;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use self::shift::Shift;
use self::switchboard::Switchboard;
use super::Access;
use super::card::Card;
use super::link::{Link, Unreachable, new_id};
use super::wire::{Sender, VERSION};
use crate::judge::Judge;
use crate::units::{Size, count};

const RETRY_AFTER: Duration = Duration::from_secs(1);

/// A line for the worker's log.
pub enum Notice {
    Note(String),
    Warning(String),
}

pub struct Worker {
    pub name: String,
    /// Lends its languages, cache and number of jobs to a new judge for each coordinator.
    pub judge: Judge,
    /// What no program may read.
    pub private: Vec<PathBuf>,
    pub cache_size: Size,
    pub say: fn(Notice),
}

impl Worker {
    pub fn serve(&self, access: &Access) -> Result<Infallible> {
        self.judge.runner.walls().context("a worker always needs the sandbox")?;
        let link = self.connect(access)?;
        link.warning().into_iter().for_each(|warning| (self.say)(Notice::Warning(warning)));
        let (me, card) =
            (Sender { id: new_id(), name: self.name.clone(), version: VERSION.to_owned() }, Card::of(&self.judge));
        let languages = card.languages.keys().cloned().collect::<Vec<_>>().join(", ");
        let ready = format!(
            "{} is ready at {}: {} at once, in {languages}",
            me.name,
            link.address,
            count(card.cores.into(), "program")
        );
        let (id, switchboard) = (me.id, Switchboard::open(&link, me, card, self.say)?);
        (self.say)(Notice::Note(ready));

        let mut shifts: HashMap<u64, Shift> = HashMap::new();
        let mut was_busy = false;
        loop {
            let callers = switchboard.callers(was_busy)?;
            let had_shifts = !shifts.is_empty();
            shifts.retain(|coordinator, _| callers.contains_key(coordinator) || !link.is_up());
            if had_shifts && shifts.is_empty() {
                self.judge.cache().trim(self.cache_size);
            }
            was_busy = false;
            for (coordinator, caller) in callers {
                let mut turn = || {
                    let offers: Vec<_> =
                        caller.call.offers.iter().filter(|offer| offer.workers.contains(&id)).collect();
                    if offers.is_empty() || !link.is_up() {
                        return Ok(false);
                    }
                    let shift =
                        shifts.remove(&coordinator).map_or_else(|| Shift::begin(self, &link, id, &caller), Ok)?;
                    shifts.entry(coordinator).or_insert(shift).take_turn(&offers)
                };
                match turn() {
                    Ok(worked) => was_busy |= worked,
                    Err(error) => (self.say)(Notice::Warning(format!("{error:#}"))),
                }
            }
        }
    }

    /// A lab's machines may start before their server.
    fn connect(&self, access: &Access) -> Result<Link> {
        let mut has_warned = false;
        loop {
            match Link::connect(access) {
                Err(error) if error.is::<Unreachable>() => {
                    if !std::mem::replace(&mut has_warned, true) {
                        (self.say)(Notice::Warning(format!("{error:#}; trying until it answers")));
                    }
                    thread::sleep(RETRY_AFTER);
                }
                result => return result,
            }
        }
    }
}
