//! The online judge that `grader serve` runs.
//!
//! The `catalog` is the workspace as it is now, and `submissions` all that students have sent. `access` is the one rule
//! of who sees what. `intake` takes a submission in, the `queue` has the engine judge it, `standing` grades it, and
//! `live` tells the open pages. `contest` has scoreboards and messages.
//! `web` turns requests into calls of `pages` and `api`, which are plain functions.

mod access;
mod accounts;
mod api;
mod catalog;
mod contest;
mod edits;
mod intake;
mod leftovers;
mod live;
mod pages;
mod password_hash;
mod queue;
mod refusal;
mod sheets;
mod sign_in;
mod standing;
mod submissions;
mod uploads;
mod web;

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::Mutex;

pub use self::accounts::{make_missing_accounts, reset_account};
use self::catalog::{Catalog, CatalogKeeper};
use self::contest::{Messages, Publisher};
use self::live::Live;
use self::pages::coach::similar::KnownPairs;
use self::queue::Queue;
use self::sign_in::SignIns;
use self::submissions::Submissions;
pub use self::web::{Address, Server, TlsFiles};
use crate::cache::Cache;
use crate::database::Database;
use crate::engine::{Engine, Event, Executor, Listener};
use crate::judge::Judge;
use crate::report::terminal;
use crate::runner::Runner;
use crate::sandbox::Cancellation;

/// How often the clock and the workspace are looked at.
const TICK: Duration = Duration::from_millis(100);
/// The pause between two looks at all problems is this many times as long as a look, so that it disturbs no timing.
const PAUSE_FACTOR: u32 = 50;

pub struct Site {
    pub address: Address,
    /// When its database was made.
    created: Timestamp,
    backend: Backend,
    database: Arc<Database>,
    catalog: CatalogKeeper,
    submissions: Submissions,
    queue: Queue,
    live: Live,
    publisher: Publisher,
    messages: Messages,
    sign_ins: SignIns,
    similar_pairs: Mutex<KnownPairs>,
    _claim: File,
}

/// What the site judges with.
pub struct Backend {
    pub engine: Arc<Engine>,
    pub cache: Arc<Cache>,
    pub cluster: Option<Arc<dyn Executor>>,
    /// Further files that no program may read, such as keys.
    pub secrets: Vec<PathBuf>,
}

impl Site {
    /// Takes up whatever was left unjudged, and goes on judging for as long as the process lives.
    pub fn start(root: PathBuf, database: Database, backend: Backend, address: Address) -> Result<Arc<Self>> {
        let (claim, database) = (database.claim()?, Arc::new(database));
        let site = Arc::new(Self {
            address,
            created: database.created()?,
            catalog: CatalogKeeper::new(root, backend.cache.clone(), backend.cluster.is_some())?,
            submissions: Submissions::load(database.clone())?,
            queue: Queue::new(&backend),
            live: Live::new(),
            publisher: Publisher::default(),
            messages: Messages::load(&database)?,
            sign_ins: SignIns::new(database.clone())?,
            similar_pairs: Mutex::default(),
            backend,
            database,
            _claim: claim,
        });
        site.plain_judge(&site.catalog())?.runner.isolation()?;
        site.resume_rejudges()?;
        for job in [Self::keep_up, Self::keep_preparing, Self::keep_publishing] {
            let site = site.clone();
            thread::Builder::new().spawn(move || job(site))?;
        }
        Ok(site)
    }

    /// The secret of a link that signs the coach in, once.
    pub fn coach_link(&self) -> Result<String> {
        Ok(format!("{}/sign-in/{}", self.address.url, self.sign_ins.new_coach_token()?))
    }

    /// How many of the roster's students cannot sign in yet.
    pub fn students_without_accounts(&self) -> Result<usize> {
        let accounts = self.database.account_ids()?;
        Ok(self.catalog().students.iter().filter(|student| !accounts.contains(&*student.id)).count())
    }

    fn catalog(&self) -> Arc<Catalog> {
        self.catalog.current()
    }

    /// A judge for one piece of work, so that no fault is remembered beyond it.
    fn judge(&self, catalog: &Catalog, listener: Listener, cancellation: Cancellation) -> Judge {
        let Backend { engine, cache, cluster, secrets } = &self.backend;
        let private =
            [catalog.private_paths.clone(), vec![self.database.folder().to_owned()], secrets.clone()].concat();
        let languages = catalog.workspace.languages.clone();
        let runner = Runner::new(languages, cache.clone(), engine.sandboxes.clone(), private, cancellation);
        let judge = Judge::new(engine.clone(), runner, listener).taking_turns();
        match cluster {
            Some(cluster) => judge.with_cluster(cluster.clone()),
            None => judge,
        }
    }

    /// One that nobody watches or cancels.
    fn plain_judge(&self, catalog: &Catalog) -> Result<Judge> {
        Ok(self.judge(catalog, Arc::new(log_warning), Cancellation::new()?))
    }

    /// Follows the workspace and the clock, and tries again what has failed.
    fn keep_up(self: Arc<Self>) {
        let (mut generation, mut last_tick, mut next_look) = (None, Timestamp::now(), Instant::now());
        loop {
            if Instant::now() >= next_look {
                next_look = Instant::now() + PAUSE_FACTOR * self.catalog.look_at_problems();
            }
            let (catalog, now) = (self.catalog(), Timestamp::now());
            if generation.replace(catalog.generation) != Some(catalog.generation) {
                self.queue_unjudged();
                self.live.notify_all();
            } else if catalog.moments().any(|moment| last_tick < moment && moment <= now) {
                self.live.notify_all();
            }
            last_tick = now;
            self.tidy_queue();
            thread::sleep(TICK);
        }
    }

    /// Gets each problem in use ready before anybody submits, which also shows which judgements are out of date.
    fn keep_preparing(self: Arc<Self>) {
        loop {
            let catalog = self.catalog();
            for (problem, selection) in catalog.problems_in_use() {
                if problem.facts(&selection).is_none()
                    && let Ok(judge) = self.plain_judge(&catalog)
                {
                    if let Err(error) = problem.prepare(&catalog, &judge, &selection) {
                        terminal::warning(&format!("{error:#}"));
                    }
                    self.live.notify_coach();
                }
            }
            while self.catalog().generation == catalog.generation {
                thread::sleep(TICK);
            }
        }
    }
}

pub fn log_warning(event: Event) {
    if let Event::Warning(warning) = event {
        terminal::warning(&warning);
    }
}
