//! Who is there, who may judge what, and whose clock counts.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::cluster::card::{Answer, Card, settings};
use crate::cluster::wire::{SILENCE, Sender, VERSION};
use crate::content::Digest;
use crate::judge::{Judge, Outcome};
use crate::language::Language;
use crate::results::Verdict;
use crate::text::shorten;
use crate::units::{Size, decimal};

/// Machines whose speeds differ by less than this factor can be alike.
const SAME_SPEED: f64 = 1.2;
/// A pass that used this share of the limit is near it.
const NEAR: f64 = 0.9;
/// The same, for a pass on another kind of machine, once its speed is allowed for.
const NEAR_ELSEWHERE: f64 = 0.5;
const MOST_WORKERS: usize = 10_000;

/// The languages of a submission and its checkers.
pub type Needs = Arc<BTreeSet<String>>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Queue {
    pub needs: Needs,
    pub lane: Lane,
}

/// Which of the able workers get an order, from the most to the fewest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Lane {
    Any,
    /// Those that have failed no order, if there are such.
    Sound,
    /// Those of them that are like the referee.
    Standard,
    Referee,
}

pub struct Member {
    pub id: u64,
    pub name: String,
    pub card: Card,
    pub steps: u32,
    /// The languages that it has with the coordinator's own settings.
    able: BTreeSet<String>,
    has_failed: bool,
    heard: Instant,
}

pub struct Roster<'a> {
    judge: &'a Judge,
    members: BTreeMap<u64, Member>,
    referees: HashMap<Needs, u64>,
}

impl Member {
    /// Stands for the processor and the compilers that a result came from.
    pub fn kind(&self, needs: &Needs) -> Digest {
        Digest::of(&(&self.card.processor, Vec::from_iter(needs.iter().map(|language| self.card.compiler(language)))))
    }

    fn is_like(&self, other: &Self, needs: &Needs) -> bool {
        (1.0 / SAME_SPEED..SAME_SPEED).contains(&self.card.speed_over(&other.card))
            && self.card.processor == other.card.processor
            && needs.iter().all(|language| self.card.compiler(language) == other.card.compiler(language))
    }

    /// Where an outcome that this worker gave has to be confirmed, if anywhere. `None` stands for a failed build.
    pub fn doubt(&self, outcome: Option<&Outcome>, limit: Duration, referee: &Self, needs: &Needs) -> Option<Lane> {
        let finished = outcome.filter(|outcome| outcome.verdict != Verdict::TimeLimit);
        let used = finished.map(|outcome| outcome.cpu.div_duration_f64(limit));
        let speed = self.card.speed_over(&referee.card).max(1.0);
        if self.id != referee.id && used.is_some_and(|used| used > NEAR) {
            Some(Lane::Referee)
        } else {
            let is_near = used.is_none_or(|used| used * speed > NEAR_ELSEWHERE);
            (is_near && !self.is_like(referee, needs)).then_some(Lane::Standard)
        }
    }
}

impl<'a> Roster<'a> {
    pub fn new(judge: &'a Judge) -> Self {
        Self { judge, members: BTreeMap::new(), referees: HashMap::new() }
    }

    /// Says whether the worker is new.
    pub fn hear(&mut self, sender: Sender, answer: Option<Box<Answer>>, heard: Instant) -> bool {
        let name = shorten(&sender.name, 64).into_owned();
        let Some(Answer { card, steps }) = answer.map(|answer| *answer) else {
            let version = shorten(&sender.version, 64);
            self.judge.warn(format!("worker {name} is refused: it runs grader {version}, and this is {VERSION}"));
            return false;
        };
        if let Some(member) = self.members.get_mut(&sender.id) {
            (member.steps, member.heard) = (steps, heard);
            return false;
        }
        if self.members.len() >= MOST_WORKERS {
            return false;
        }
        let agrees = |(name, language): &(&str, &Language)| {
            card.languages.get(*name).is_some_and(|tools| tools.settings == settings(name, language))
        };
        let able = self.judge.runner.languages.iter().filter(agrees).map(|(name, _)| name.to_owned()).collect();
        self.members.insert(sender.id, Member { id: sender.id, name, card, steps, able, has_failed: false, heard });
        true
    }

    pub fn get(&self, id: u64) -> Option<&Member> {
        self.members.get(&id)
    }

    /// The name of a worker whose report has come. Its steps are in that report now.
    pub fn reported(&mut self, id: u64) -> Option<String> {
        let member = self.members.get_mut(&id)?;
        member.steps = 0;
        Some(member.name.clone())
    }

    pub fn blame(&mut self, id: u64) {
        self.members.entry(id).and_modify(|member| member.has_failed = true);
    }

    pub fn present(&self) -> impl Iterator<Item = &Member> {
        self.members.values().filter(|member| member.heard.elapsed() < SILENCE)
    }

    pub fn able(&self, needs: &Needs) -> Vec<&Member> {
        self.present().filter(|member| needs.is_subset(&member.able)).collect()
    }

    fn sound(&self, needs: &Needs) -> Vec<&Member> {
        let mut able = self.able(needs);
        if able.iter().any(|member| !member.has_failed) {
            able.retain(|member| !member.has_failed);
        }
        able
    }

    /// The fastest machine of the kind that has the most cores. It keeps the post while it is there and sound.
    pub fn referee(&mut self, needs: &Needs) -> Option<u64> {
        let sound = self.sound(needs);
        let known = self.referees.get(needs).copied().filter(|id| sound.iter().any(|member| member.id == *id));
        let rank = |member: &&&Member| {
            let alike = sound.iter().filter(|other| other.is_like(member, needs));
            (alike.map(|other| u32::from(other.card.cores)).sum::<u32>(), std::cmp::Reverse(member.card.pace))
        };
        let referee = known.or_else(|| sound.iter().max_by_key(rank).map(|member| member.id))?;
        self.referees.insert(needs.clone(), referee);
        Some(referee)
    }

    pub fn takers(&mut self, Queue { needs, lane }: &Queue) -> Vec<&Member> {
        let referee = (*lane >= Lane::Standard).then(|| self.referee(needs)).flatten();
        let mut takers = if *lane == Lane::Any { self.able(needs) } else { self.sound(needs) };
        if let Some(referee) = referee.and_then(|id| self.get(id)) {
            takers.retain(|taker| taker.id == referee.id || *lane == Lane::Standard && taker.is_like(referee, needs));
        }
        takers
    }

    /// Warns of all that keeps workers from these languages, or could make them disagree.
    pub fn report(&self, needs: &Needs, memory: Size) {
        let warn = |warning| self.judge.warn(warning);
        let able = self.able(needs);
        for (name, language) in self.judge.runner.languages.iter().filter(|(name, _)| needs.contains(*name)) {
            let (title, ours) = (&language.title, settings(name, language));
            for Member { name: worker, card, .. } in self.present() {
                let Some(tools) = card.languages.get(name) else { continue };
                if let Some((key, here)) = ours.iter().find(|(key, value)| tools.settings.get(*key) != Some(value)) {
                    let there = shorten(tools.settings.get(key).map_or("unset", String::as_str), 200);
                    warn(format!(
                        "worker {worker} gets no {title}: its `{key}` is {there}, and here it is {here}; \
                         start it with -C in a folder whose judge.toml has the same [languages.{name}]"
                    ));
                }
            }
            let compilers: BTreeMap<_, _> = able.iter().map(|able| (able.card.compiler(name), &able.name)).collect();
            if compilers.len() > 1 {
                let versions: Vec<_> = compilers.keys().map(|compiler| shorten(compiler, 200)).collect();
                warn(format!("the workers' compilers for {title} differ: {}", versions.join("; ")));
            }
        }
        let by_pace = |member: &&&Member| member.card.pace;
        if let Some((fastest, slowest)) = able.iter().min_by_key(by_pace).zip(able.iter().max_by_key(by_pace)) {
            let speed = fastest.card.speed_over(&slowest.card);
            if speed >= SAME_SPEED {
                warn(format!(
                    "worker {} is about {} times as fast as {}; times near the limit are settled on one kind of machine",
                    fastest.name,
                    decimal(speed, 1),
                    slowest.name
                ));
            }
        }
        for Member { name, card, .. } in able {
            if let Some(ceiling) = card.stack_ceiling.filter(|ceiling| *ceiling < memory.0) {
                warn(format!("the stack cannot grow past {} on worker {name} (`ulimit -Hs`)", Size(ceiling)));
            }
        }
    }

    /// Why nobody takes these jobs.
    pub fn lack(&self, needs: &Needs) -> String {
        if self.present().next().is_none() {
            return "the cluster has no worker of this version; start `grader worker` on some machine".to_owned();
        }
        let is_lacking = |name: &&String| self.present().all(|member| !member.able.contains(*name));
        let lacking: Vec<_> = needs.iter().filter(is_lacking).collect();
        let title =
            |name: &String| self.judge.runner.languages.get(name).map_or(name.clone(), |known| known.title.clone());
        let titles: Vec<_> = if lacking.is_empty() {
            needs.iter().map(title).collect()
        } else {
            lacking.into_iter().map(title).collect()
        };
        format!("no worker can judge {}; start one that has its tools and the same settings", titles.join(" with "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn member(id: u64, processor: &str, pace: u32) -> Member {
        let card =
            Card { cores: 1, processor: processor.to_owned(), pace, stack_ceiling: None, languages: BTreeMap::new() };
        Member {
            id,
            name: String::new(),
            card,
            steps: 0,
            able: BTreeSet::new(),
            has_failed: false,
            heard: Instant::now(),
        }
    }

    #[test]
    fn a_time_is_confirmed_where_another_machine_could_change_the_verdict() {
        let referee = member(0, "lab", 100);
        let (twin, slow, fast) = (member(1, "lab", 105), member(2, "lab", 200), member(3, "laptop", 25));
        let doubt = |worker: &Member, verdict, millis| {
            let outcome = Outcome { cpu: Duration::from_millis(millis), ..Outcome::new(verdict, "") };
            worker.doubt(Some(&outcome), Duration::from_secs(1), &referee, &Needs::default())
        };
        assert!(doubt(&referee, Verdict::Accepted, 990).is_none());
        assert!(doubt(&twin, Verdict::Accepted, 990) == Some(Lane::Referee));
        assert!(doubt(&twin, Verdict::Accepted, 700).is_none());
        assert!(doubt(&twin, Verdict::TimeLimit, 1001).is_none());
        assert!(doubt(&slow, Verdict::TimeLimit, 1001) == Some(Lane::Standard));
        assert!(doubt(&slow, Verdict::Accepted, 300).is_none());
        assert!(doubt(&fast, Verdict::Accepted, 300) == Some(Lane::Standard));
        assert!(doubt(&fast, Verdict::Accepted, 50).is_none());
    }
}
