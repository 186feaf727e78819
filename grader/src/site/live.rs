//! Tells open pages that something has changed for their viewer. It says nothing more, so it can leak nothing: a page
//! fetches itself again, under the usual rules.

use std::collections::HashMap;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch::{Receiver, Sender};

use crate::database::COACH;

pub struct Live {
    /// By account. A page that was drawn at an earlier version is out of date.
    versions: Mutex<HashMap<String, Sender<i64>>>,
    /// Versions start from the clock, so that none comes again after a restart.
    first_version: i64,
}

impl Live {
    pub fn new() -> Self {
        Self { versions: Mutex::default(), first_version: Timestamp::now().as_microsecond() }
    }

    pub fn version(&self, account: &str) -> i64 {
        self.with_channel(account, |channel| *channel.borrow())
    }

    /// There is none if the account has this many open already.
    pub fn subscribe(&self, account: &str, most: usize) -> Option<Receiver<i64>> {
        self.with_channel(account, |channel| (channel.receiver_count() < most).then(|| channel.subscribe()))
    }

    /// Tells a student, and the coach.
    pub fn notify(&self, account: &str) {
        self.notify_only(account);
        self.notify_coach();
    }

    pub fn notify_only(&self, account: &str) {
        self.with_channel(account, advance);
    }

    pub fn notify_coach(&self) {
        self.notify_only(COACH);
    }

    pub fn notify_all(&self) {
        self.versions.lock().values().for_each(advance);
    }

    fn with_channel<R>(&self, account: &str, work: impl FnOnce(&Sender<i64>) -> R) -> R {
        work(self.versions.lock().entry(account.to_owned()).or_insert_with(|| Sender::new(self.first_version)))
    }
}

fn advance(channel: &Sender<i64>) {
    channel.send_modify(|version| *version += 1);
}
