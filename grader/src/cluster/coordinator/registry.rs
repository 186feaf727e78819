//! Which workers are there, which may judge what, and whose clock counts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::inbox::RollAnswer;
use crate::cluster::info::{WorkerInfo, shared_settings};
use crate::cluster::wire::{SILENCE, VERSION};
use crate::engine::{Event, Job, Listener, Outcome};
use crate::fault::Fault;
use crate::language::Languages;
use crate::results::Verdict;
use crate::text::shorten;
use crate::units::decimal;

/// Machines whose speeds differ by less than this factor can be alike.
const SAME_SPEED: f64 = 1.2;
/// A pass that used this share of the limit is near it.
const NEAR: f64 = 0.9;
/// The same, for a pass on another kind of machine, once its speed is allowed for.
const NEAR_ELSEWHERE: f64 = 0.5;
const MAX_WORKERS: usize = 10_000;

/// The names of the languages of a submission and its checkers.
type LanguageSet = BTreeSet<String>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Queue {
    pub languages: LanguageSet,
    pub lane: Lane,
}

/// Which of the able workers may take a request, from the most to the fewest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Lane {
    Any,
    /// Those that have failed no request, if there are such.
    Sound,
    /// Those of them that are like the referee.
    Standard,
    Referee,
}

pub struct KnownWorker {
    pub id: u64,
    pub name: String,
    pub info: WorkerInfo,
    /// The languages that it has with the coordinator's own settings.
    able: LanguageSet,
    has_failed: bool,
    heard: Instant,
}

pub struct WorkerRegistry {
    languages: Arc<Languages>,
    listener: Listener,
    workers: BTreeMap<u64, KnownWorker>,
    referees: HashMap<LanguageSet, u64>,
    /// The sets whose warnings have been given since the last worker joined.
    warned: HashSet<LanguageSet>,
}

impl KnownWorker {
    fn is_like(&self, other: &Self, languages: &LanguageSet) -> bool {
        (1.0 / SAME_SPEED..SAME_SPEED).contains(&self.info.speed_over(&other.info))
            && self.info.processor == other.info.processor
            && languages.iter().all(|language| self.info.compiler(language) == other.info.compiler(language))
    }

    /// Where an outcome that this worker gave has to be confirmed, if anywhere. `None` stands for a failed build.
    pub fn doubt(&self, outcome: Option<&Outcome>, job: &Job, referee: &Self) -> Option<Lane> {
        self.doubt_within(outcome, job.time_limit(), &job.languages, referee)
    }

    fn doubt_within(
        &self,
        outcome: Option<&Outcome>,
        limit: Duration,
        languages: &LanguageSet,
        referee: &Self,
    ) -> Option<Lane> {
        let finished = outcome.filter(|outcome| outcome.verdict != Verdict::TimeLimit);
        let used = finished.map(|outcome| outcome.cpu.div_duration_f64(limit));
        if self.id != referee.id && used.is_some_and(|used| used > NEAR) {
            return Some(Lane::Referee);
        }
        let speed = self.info.speed_over(&referee.info).max(1.0);
        let is_near = used.is_none_or(|used| used * speed > NEAR_ELSEWHERE);
        (is_near && !self.is_like(referee, languages)).then_some(Lane::Standard)
    }
}

impl WorkerRegistry {
    pub fn new(languages: Arc<Languages>, listener: Listener) -> Self {
        Self { languages, listener, workers: BTreeMap::new(), referees: HashMap::new(), warned: HashSet::new() }
    }

    /// Says whether the worker is new.
    pub fn hear(&mut self, RollAnswer { from, info, heard }: RollAnswer) -> bool {
        let name = shorten(&from.name, 64).into_owned();
        let Some(info) = info else {
            let version = shorten(&from.version, 64);
            self.warn(format!("worker {name} is refused: it runs grader {version}, and this is {VERSION}"));
            return false;
        };
        let known = self.workers.remove(&from.id);
        if self.workers.len() >= MAX_WORKERS {
            return false;
        }
        let mut able = LanguageSet::new();
        for (name, language) in self.languages.iter() {
            if info.languages.get(name).is_some_and(|theirs| theirs.settings == shared_settings(name, language)) {
                able.insert(name.to_owned());
            }
        }
        let has_failed = known.as_ref().is_some_and(|known| known.has_failed);
        self.workers.insert(from.id, KnownWorker { id: from.id, name, info, able, has_failed, heard });
        if known.is_none() {
            self.warned.clear();
        }
        known.is_none()
    }

    pub fn get(&self, id: u64) -> Option<&KnownWorker> {
        self.workers.get(&id)
    }

    /// It gets no second tries while others can take them.
    pub fn blame(&mut self, id: u64) {
        self.workers.entry(id).and_modify(|worker| worker.has_failed = true);
    }

    /// For when no request is under way. A worker's failure may have passed by the next one.
    pub fn forget_absent(&mut self) {
        self.workers.retain(|_, worker| worker.heard.elapsed() < SILENCE);
        self.workers.values_mut().for_each(|worker| worker.has_failed = false);
    }

    fn present(&self) -> impl Iterator<Item = &KnownWorker> {
        self.workers.values().filter(|worker| worker.heard.elapsed() < SILENCE)
    }

    pub fn able(&self, languages: &LanguageSet) -> Vec<&KnownWorker> {
        self.present().filter(|worker| languages.is_subset(&worker.able)).collect()
    }

    fn sound(&self, languages: &LanguageSet) -> Vec<&KnownWorker> {
        let mut able = self.able(languages);
        if able.iter().any(|worker| !worker.has_failed) {
            able.retain(|worker| !worker.has_failed);
        }
        able
    }

    /// The fastest machine of the kind that has the most cores. It keeps the post while it is there and sound.
    pub fn referee(&mut self, languages: &LanguageSet) -> Option<u64> {
        let sound = self.sound(languages);
        if let Some(&known) = self.referees.get(languages).filter(|id| sound.iter().any(|worker| worker.id == **id)) {
            return Some(known);
        }
        let rank = |worker: &&&KnownWorker| {
            let alike = sound.iter().filter(|other| other.is_like(worker, languages));
            (alike.map(|other| u32::from(other.info.cores)).sum::<u32>(), std::cmp::Reverse(worker.info.pace))
        };
        let referee = sound.iter().max_by_key(rank)?.id;
        self.referees.insert(languages.clone(), referee);
        Some(referee)
    }

    /// The workers that may take from a queue.
    pub fn takers(&mut self, Queue { languages, lane }: &Queue) -> Vec<&KnownWorker> {
        let referee = if *lane >= Lane::Standard { self.referee(languages) } else { None };
        let mut takers = if *lane == Lane::Any { self.able(languages) } else { self.sound(languages) };
        if let Some(referee) = referee.and_then(|id| self.get(id)) {
            takers
                .retain(|taker| taker.id == referee.id || *lane == Lane::Standard && taker.is_like(referee, languages));
        }
        takers
    }

    /// Warns of all that keeps workers from these languages, or could make them disagree.
    pub fn warn_of_differences(&mut self, languages: &LanguageSet) {
        if !self.warned.insert(languages.clone()) {
            return;
        }
        let able = self.able(languages);
        for (name, language) in self.languages.iter().filter(|(name, _)| languages.contains(*name)) {
            let (title, ours) = (&language.title, shared_settings(name, language));
            for KnownWorker { name: worker, info, .. } in self.present() {
                let Some(theirs) = info.languages.get(name).map(|language| &language.settings) else { continue };
                if let Some((key, here)) = ours.iter().find(|(key, value)| theirs.get(*key) != Some(value)) {
                    let there = shorten(theirs.get(key).map_or("unset", String::as_str), 200);
                    self.warn(format!(
                        "worker {worker} gets no {title}: its `{key}` is {there}, and here it is {here}; \
                         start it with -C in a folder whose judge.toml has the same [languages.{name}]"
                    ));
                }
            }
            let compilers: BTreeSet<_> = able.iter().map(|worker| shorten(worker.info.compiler(name), 200)).collect();
            if compilers.len() > 1 {
                self.warn(format!(
                    "the workers' compilers for {title} differ: {}",
                    Vec::from_iter(compilers).join("; ")
                ));
            }
        }
        let pace = |worker: &&&KnownWorker| worker.info.pace;
        if let Some((fastest, slowest)) = able.iter().min_by_key(pace).zip(able.iter().max_by_key(pace)) {
            let speed = fastest.info.speed_over(&slowest.info);
            if speed >= SAME_SPEED {
                self.warn(format!(
                    "worker {} is about {} times as fast as {}; times near the limit are settled on one kind of machine",
                    fastest.name,
                    decimal(speed, 1),
                    slowest.name
                ));
            }
        }
    }

    pub fn why_nobody_takes(&self, languages: &LanguageSet) -> Fault {
        if self.present().next().is_none() {
            return Fault::Outage(
                "the cluster has no worker of this version; start `grader worker` on some machine".into(),
            );
        }
        let mut lacking: Vec<_> =
            languages.iter().filter(|name| self.present().all(|worker| !worker.able.contains(*name))).collect();
        // Each language has a worker, but no worker has them all.
        if lacking.is_empty() {
            lacking.extend(languages);
        }
        let titles: Vec<_> =
            lacking.iter().map(|name| self.languages.get(name).map_or(name.as_str(), |known| &known.title)).collect();
        Fault::MissingTool(format!(
            "no worker can judge {}; start one that has its tools and the same settings",
            titles.join(" with ")
        ))
    }

    fn warn(&self, warning: String) {
        (self.listener)(Event::Warning(warning));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::content::Digest;

    fn worker(id: u64, processor: &str, pace: u32) -> KnownWorker {
        let (processor, host) = (processor.to_owned(), Digest::of(&()));
        let info = WorkerInfo { cores: 1, processor, pace, host, languages: BTreeMap::new() };
        KnownWorker { id, name: String::new(), info, able: BTreeSet::new(), has_failed: false, heard: Instant::now() }
    }

    #[test]
    fn a_time_is_confirmed_where_another_machine_could_change_the_verdict() {
        let referee = worker(0, "lab", 100);
        let (twin, slow, fast) = (worker(1, "lab", 105), worker(2, "lab", 200), worker(3, "laptop", 25));
        let doubt = |worker: &KnownWorker, verdict, millis| {
            let outcome = Outcome { cpu: Duration::from_millis(millis), ..Outcome::new(verdict, "") };
            worker.doubt_within(Some(&outcome), Duration::from_secs(1), &LanguageSet::new(), &referee)
        };
        assert_eq!(doubt(&referee, Verdict::Accepted, 990), None);
        assert_eq!(doubt(&twin, Verdict::Accepted, 990), Some(Lane::Referee));
        assert_eq!(doubt(&twin, Verdict::Accepted, 700), None);
        assert_eq!(doubt(&twin, Verdict::TimeLimit, 1001), None);
        assert_eq!(doubt(&slow, Verdict::TimeLimit, 1001), Some(Lane::Standard));
        assert_eq!(doubt(&slow, Verdict::Accepted, 300), None);
        assert_eq!(doubt(&fast, Verdict::Accepted, 300), Some(Lane::Standard));
        assert_eq!(doubt(&fast, Verdict::Accepted, 50), None);
    }
}
