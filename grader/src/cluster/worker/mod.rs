//! A worker: it answers roll calls, and takes job requests from each coordinator in turn whenever it has an idle slot.

mod heartbeat;
mod intake;
mod reporter;
mod session;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use self::heartbeat::{Caller, Heartbeat};
use self::reporter::Reporter;
use self::session::Session;
use super::Access;
use super::info::WorkerInfo;
use super::link::{Link, Unreachable, new_id};
use super::wire::{Peer, VERSION};
use crate::cache::Cache;
use crate::engine::Engine;
use crate::language::Languages;
use crate::runner::Runner;
use crate::sandbox::Cancellation;
use crate::units::count;

const RETRY_AFTER: Duration = Duration::from_secs(1);

/// A line for the worker's log.
pub enum Notice {
    Note(String),
    Warning(String),
}

#[derive(Clone)]
pub struct Worker {
    pub name: String,
    pub engine: Arc<Engine>,
    pub languages: Arc<Languages>,
    pub cache: Arc<Cache>,
    /// What no program may read.
    pub private: Vec<PathBuf>,
    pub log: fn(Notice),
}

impl Worker {
    pub fn serve(&self, access: &Access) -> Result<Infallible> {
        let runner = self.runner(&self.cache)?;
        runner.isolation().context("a worker always needs the sandbox")?;
        let link = Arc::new(self.connect(access)?);
        if let Some(warning) = link.warning() {
            (self.log)(Notice::Warning(warning));
        }
        let (id, info) = (new_id(), WorkerInfo::new(&runner, self.engine.slots()));
        let languages = Vec::from_iter(info.languages.keys().cloned()).join(", ");
        let me = Peer { id, name: self.name.clone(), version: VERSION.to_owned() };
        let heartbeat = Heartbeat::start(&link, me, info, self)?;
        let reporter = Reporter::start(link.clone(), id, self.log)?;
        let slots = count(self.engine.slots(), "program");
        (self.log)(Notice::Note(format!(
            "{} is ready at {}: {slots} at once, in {languages}",
            self.name, link.address
        )));

        let mut sessions: HashMap<u64, Session> = HashMap::new();
        let mut last_served = 0;
        loop {
            let mut callers = heartbeat.wait()?;
            callers.retain(|caller| caller.call.offers.iter().any(|offer| offer.workers.contains(&id)));
            sessions.retain(|coordinator, _| callers.iter().any(|caller| caller.id == *coordinator));
            // The turn goes on from the coordinator that was served last.
            callers.sort_by_key(|caller| (caller.id <= last_served, caller.id));
            for caller in callers {
                if !self.engine.has_idle_slot() || !link.is_up() {
                    break;
                }
                let session = self.session(&mut sessions, &link, &caller);
                match session.and_then(|session| session.take_batch(&caller, id, &reporter, &heartbeat)) {
                    Ok(0) => {}
                    Ok(_) => last_served = caller.id,
                    Err(error) => (self.log)(Notice::Warning(format!("{error:#}"))),
                }
            }
        }
    }

    fn session<'a>(
        &self,
        sessions: &'a mut HashMap<u64, Session>,
        link: &Arc<Link>,
        caller: &Caller,
    ) -> Result<&'a mut Session> {
        Ok(match sessions.entry(caller.id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Session::new(self.clone(), link, caller.call.no_cache)?),
        })
    }

    /// A new runner looks for the toolchains anew, and remembers no failure of an earlier one.
    fn runner(&self, cache: &Arc<Cache>) -> Result<Runner> {
        let (languages, sandboxes) = (self.languages.clone(), self.engine.sandboxes.clone());
        Ok(Runner::new(languages, cache.clone(), sandboxes, self.private.clone(), Cancellation::new()?))
    }

    /// A lab's machines may start before their server.
    fn connect(&self, access: &Access) -> Result<Link> {
        let mut has_warned = false;
        loop {
            match Link::connect(access) {
                Err(error) if error.is::<Unreachable>() => {
                    if !std::mem::replace(&mut has_warned, true) {
                        (self.log)(Notice::Warning(format!("{error:#}; trying until it answers")));
                    }
                    thread::sleep(RETRY_AFTER);
                }
                result => return result,
            }
        }
    }
}
