//! Works each scoreboard out and draws it once for each change, however many are looking.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch::{Receiver, Sender};

use super::{Scoreboard, View};
use crate::course::Contest;
use crate::site::pages::scoreboard::draw_parts;
use crate::site::refusal::Refusal;
use crate::site::{Site, TICK};

/// How often boards that somebody has open are looked at.
const PAUSE: Duration = Duration::from_millis(20);
/// The pause is at least this many times as long as the work before it, so that judging keeps the processor.
const PAUSE_FACTOR: u32 = 3;

/// By assignment and view.
type Channels = HashMap<(String, View), Sender<Arc<Published>>>;

#[derive(Default)]
pub struct Publisher {
    channels: Mutex<Channels>,
    /// It is held during a step of a thaw.
    pub(super) thawing: Mutex<()>,
    pub(super) thaw_steps: AtomicU64,
}

pub struct Published {
    pub board: Scoreboard,
    /// It starts from the clock, so that none comes again after a restart.
    pub version: i64,
    /// The pieces of its page by their ids, each with the version in which it last changed.
    parts: BTreeMap<String, (Arc<str>, i64)>,
    made_from: Inputs,
}

/// All that a board depends on.
#[derive(PartialEq)]
struct Inputs {
    generation: u64,
    revision: u64,
    thaw_steps: u64,
    moments_passed: usize,
}

impl Published {
    pub fn part(&self, id: &str) -> &str {
        self.parts.get(id).map_or("", |(html, _)| html)
    }

    pub fn parts_since(&self, version: i64) -> BTreeMap<&str, &str> {
        let changed = self.parts.iter().filter(|(_, (_, changed))| *changed > version);
        changed.map(|(id, (html, _))| (id.as_str(), &**html)).collect()
    }
}

impl Site {
    /// It has every submission and verdict so far.
    pub(in crate::site) fn scoreboard(&self, id: &str, view: View) -> Result<Arc<Published>, Refusal> {
        Ok(self.follow_scoreboard(id, view)?.borrow().clone())
    }

    pub(in crate::site) fn follow_scoreboard(&self, id: &str, view: View) -> Result<Receiver<Arc<Published>>, Refusal> {
        let (mut channels, key) = (self.publisher.channels.lock(), (id.to_owned(), view));
        let catalog = self.catalog();
        let found = catalog.assignment(id).and_then(|assignment| Some((assignment, assignment.settings.contest?)));
        let Some((assignment, contest)) = found else {
            channels.remove(&key);
            return Err(Refusal::not_found());
        };
        let (now, closes) = (Timestamp::now(), assignment.settings.closes().unwrap_or(contest.end));
        let made_from = Inputs {
            generation: catalog.generation,
            revision: self.submissions.index().revision,
            thaw_steps: self.publisher.thaw_steps.load(Ordering::SeqCst),
            moments_passed: [contest.start, closes].iter().chain(&contest.frozen_from).filter(|it| **it <= now).count(),
        };
        let old = channels.get(&key).map(|channel| channel.borrow().clone());
        if old.as_ref().is_none_or(|old| old.made_from != made_from) {
            let frozen_from = self.database.frozen_from(id, &contest)?;
            let rules = (Contest { frozen_from, ..contest }, view, self.database.thaw(id, closes)?);
            let board = Scoreboard::new(&catalog, assignment, rules, &self.submissions.index(), &HashMap::new());
            let version = old.as_ref().map_or(now.as_microsecond(), |old| old.version + 1);
            let mut parts = BTreeMap::new();
            for (id, html) in draw_parts(&board)? {
                let same = old.as_ref().and_then(|old| old.parts.get(&id)).filter(|(known, _)| **known == html);
                parts.insert(id, same.cloned().unwrap_or_else(|| (html.into(), version)));
            }
            let published = Arc::new(Published { board, version, parts, made_from });
            channels.entry(key.clone()).or_insert_with(|| Sender::new(published.clone())).send_replace(published);
        }
        Ok(channels[&key].subscribe())
    }

    pub(in crate::site) fn keep_publishing(self: Arc<Self>) {
        loop {
            let (began, channels) = (Instant::now(), self.publisher.channels.lock());
            let watched = channels.iter().filter(|(_, channel)| channel.receiver_count() > 0);
            let watched: Vec<_> = watched.map(|(key, _)| key.clone()).collect();
            drop(channels);
            // A failure shows when the page is next opened.
            watched.iter().for_each(|(id, view)| _ = self.follow_scoreboard(id, *view));
            thread::sleep(if watched.is_empty() { TICK } else { PAUSE.max(PAUSE_FACTOR * began.elapsed()) });
        }
    }
}
