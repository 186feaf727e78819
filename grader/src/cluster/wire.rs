//! What coordinators and workers say to each other. Whatever arrives is checked before it is used.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::store::Payload;
use crate::content::{Blob, Digest};
use crate::engine::{Judgement, Origin, Outcome, Task};
use crate::fault::Fault;
use crate::problem::Award;
use crate::results::Verdict;

pub const CALLS: &str = "grader.call";
pub const CALL_EVERY: Duration = Duration::from_millis(500);
/// Whoever has not been heard from for this long has left.
pub const SILENCE: Duration = Duration::from_secs(5);

/// Roll calls and their answers are JSON of this shape in every version, so that another version can be named and refused.
#[derive(Serialize, Deserialize)]
struct Signed<T> {
    from: Peer,
    body: T,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Peer {
    pub id: u64,
    pub name: String,
    pub version: String,
}

pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (build ", env!("GRADER_BUILD"), ")");

impl Peer {
    pub fn sign(&self, body: impl Serialize) -> Vec<u8> {
        serde_json::to_vec(&Signed { from: self.clone(), body }).expect("messages are plain data")
    }

    /// Who sent a message and, if it is of this version, what it says.
    pub fn read<T: DeserializeOwned>(message: &[u8]) -> Option<(Self, Option<T>)> {
        match serde_json::from_slice::<Signed<T>>(message) {
            Ok(Signed { from, body }) if from.version == VERSION => Some((from, Some(body))),
            _ => {
                let Signed { from, body: IgnoredAny } = serde_json::from_slice(message).ok()?;
                (from.version != VERSION).then_some((from, None))
            }
        }
    }
}

/// A coordinator's roll call, with the work that it has on offer.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RollCall {
    pub offers: Vec<Offer>,
    /// Whether workers must leave their caches alone.
    pub no_cache: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub queue: String,
    /// Those that may take from it.
    pub workers: Vec<u64>,
    /// Theirs, in all.
    pub cores: u32,
}

/// One program on some of a task's tests.
#[derive(Serialize, Deserialize)]
pub struct JobRequest {
    pub number: u64,
    /// A packed source.
    pub source: Payload,
    /// A packed task, in the object store.
    pub task: Blob,
    /// In rising order.
    pub tests: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct JobReport {
    /// The number of the request that it answers.
    pub request: u64,
    pub worker: u64,
    /// Holds a [`ShardResult`].
    pub result: Result<Payload, JobFailure>,
}

/// What a worker's engine found.
#[derive(Serialize, Deserialize)]
pub struct ShardResult {
    pub origin: Option<Origin>,
    /// For each of the request's tests, unless the worker skipped it.
    pub outcomes: Result<Vec<Option<Outcome>>, Fault>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum JobFailure {
    /// These files are not in the object store, or not whole.
    Files(Vec<Digest>),
    /// The worker could not do it, and another may.
    Worker(String),
    /// It was delivered this many times and never finished, so it may be what ends its workers.
    Unfinished(i64),
}

impl From<anyhow::Error> for JobFailure {
    fn from(error: anyhow::Error) -> Self {
        Self::Worker(format!("{error:#}"))
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("messages are plain data")
}

pub fn reports_queue(coordinator: u64) -> String {
    format!("{coordinator:016x}-reports")
}

/// Whether a task's indices and limits are such as a problem could have, and these tests are among its own.
pub fn check_task(task: &Task, tests: &[usize]) -> Result<()> {
    for (index, group) in task.groups.iter().enumerate() {
        let is_sound = group.members.iter().all(|member| member.test < task.cases.len())
            && group.requires.iter().all(|&required| required < index);
        ensure!(is_sound, "a group of the task names a test or a group that is not there");
    }
    let limits = task.rules.limits;
    let is_sound = limits.time.as_secs() < 1 << 27 && limits.memory.0.max(limits.output.0) <= 1 << 40;
    ensure!(is_sound, "the task's limits are out of range");
    let is_sound = tests.is_sorted_by(|a, b| a < b) && tests.last().is_some_and(|&last| last < task.cases.len());
    ensure!(is_sound, "the job names tests that its task does not have");
    Ok(())
}

impl ShardResult {
    pub fn of(judgement: &Judgement) -> Self {
        Self {
            origin: judgement.origins.last().map(|origin| Origin::clone(origin)),
            outcomes: judgement.result.as_ref().map(|score| score.outcomes.clone()).map_err(Fault::clone),
        }
    }

    /// Whether an engine could have returned this for so many tests.
    pub fn check(&self, tests: usize) -> Result<()> {
        let is_sound = |outcome: &Outcome| {
            let award = match outcome.award {
                Award::Share(share) => (0.0..=1.0).contains(&share),
                Award::Points(points) => points.is_finite() && points >= 0.0,
            };
            let outputs = outcome.evidence.as_ref().and_then(|evidence| evidence.outputs.as_ref());
            award
                && !matches!(outcome.verdict, Verdict::CompileError | Verdict::Missing | Verdict::Skipped)
                && outputs.is_none_or(|outputs| outputs.expected.first_line.max(outputs.actual.first_line) < 1 << 60)
        };
        if let Ok(outcomes) = &self.outcomes {
            ensure!(outcomes.len() == tests && outcomes.iter().flatten().all(is_sound), "its report makes no sense");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Case;
    use crate::problem::{Group, Rules, Scoring, Setup};

    fn task() -> Task {
        let case = Case { input: Blob::empty(), answer: Blob::empty(), setup: Setup::default() };
        let groups = vec![Group::even("all", 100.0, Scoring::All, 0..2)];
        Task { rules: Rules::default(), cases: vec![case; 2], groups, skip: true }
    }

    #[test]
    fn tasks_out_of_range_are_refused() {
        let faults: [fn(&mut Task); 4] = [
            |task| task.groups[0].members[1].test = 2,
            |task| task.groups[0].requires = vec![1],
            |task| task.rules.limits.time = Duration::MAX,
            |task| task.rules.limits.output.0 = u64::MAX,
        ];
        for fault in faults {
            let mut task = task();
            fault(&mut task);
            assert!(check_task(&task, &[0]).is_err());
        }
        check_task(&task(), &[0, 1]).unwrap();
        for tests in [&[][..], &[2], &[0, 0], &[9, 1]] {
            assert!(check_task(&task(), tests).is_err());
        }
    }

    #[test]
    fn reports_that_no_judge_gives_are_refused() {
        let with = |outcome| ShardResult { origin: None, outcomes: Ok(vec![Some(outcome)]) };
        let passed = Outcome::new(Verdict::Accepted, "");
        with(passed.clone()).check(1).unwrap();
        assert!(with(passed.clone()).check(2).is_err());
        assert!(with(Outcome::new(Verdict::Missing, "")).check(1).is_err());
        for award in [Award::Share(2.0), Award::Share(f64::NAN), Award::Points(f64::INFINITY)] {
            assert!(with(Outcome { award, ..passed.clone() }).check(1).is_err());
        }
    }

    #[test]
    fn another_version_is_known_by_name_whatever_it_says() {
        let peer = |version: &str| Peer { id: 1, name: "lab".to_owned(), version: version.to_owned() };
        let read = |message: Vec<u8>| Peer::read::<RollCall>(&message).map(|(from, call)| (from.name, call.is_some()));
        assert_eq!(read(peer(VERSION).sign(RollCall::default())), Some(("lab".to_owned(), true)));
        assert_eq!(read(peer("9").sign(RollCall::default())), Some(("lab".to_owned(), false)));
        assert_eq!(read(peer("9").sign([1, 2])), Some(("lab".to_owned(), false)));
        assert_eq!(read(peer(VERSION).sign("noise")), None);
    }
}
