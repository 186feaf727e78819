//! A problem as the engine knows it: plain data, which can travel to another machine.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::content::{Blob, Digest, Source};
use crate::problem::{Group, Member, Rules, Setup};

/// A problem with every test at hand.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub rules: Rules,
    pub cases: Vec<Case>,
    pub groups: Vec<Group>,
    /// Whether tests that can no longer change the score are skipped.
    pub skip: bool,
}

/// The data of one test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub input: Blob,
    pub answer: Blob,
    pub setup: Setup,
}

/// A task, with the keys and indexes that all of its jobs share.
#[derive(Debug)]
pub struct TaskContext {
    task: Task,
    key: OnceLock<Digest>,
    pub(super) rules_key: Digest,
    pub(super) case_keys: Vec<Digest>,
    /// For each test, the groups that it is in.
    pub(super) memberships: Vec<Vec<Membership>>,
    /// A package may have one test under several names, to put it in several groups. Such a test is run once.
    first_copies: Vec<usize>,
    /// By the first copy.
    later_copies: HashMap<usize, Vec<usize>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Membership {
    pub group: usize,
    /// The test's index among the group's members.
    pub place: usize,
}

impl Task {
    /// Only these tests, which must be distinct. It skips no test that the whole task needs.
    pub fn part(&self, tests: &[usize]) -> Self {
        let places: HashMap<usize, usize> = tests.iter().enumerate().map(|(place, &test)| (test, place)).collect();
        let member = |member: &Member| Some(Member { test: *places.get(&member.test)?, ..*member });
        let group =
            |group: &Group| Group { members: group.members.iter().filter_map(member).collect(), ..group.clone() };
        Self {
            rules: self.rules.clone(),
            cases: tests.iter().map(|&test| self.cases[test].clone()).collect(),
            groups: self.groups.iter().map(group).collect(),
            skip: self.skip,
        }
    }
}

impl TaskContext {
    pub fn new(task: Task) -> Self {
        let mut memberships = vec![Vec::new(); task.cases.len()];
        for (group, members) in task.groups.iter().map(|group| &group.members).enumerate() {
            for (place, member) in members.iter().enumerate() {
                memberships[member.test].push(Membership { group, place });
            }
        }
        let case_keys: Vec<Digest> = task.cases.iter().map(Digest::of).collect();
        let mut firsts = HashMap::with_capacity(case_keys.len());
        let (mut first_copies, mut later_copies) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (test, key) in case_keys.iter().enumerate() {
            let first = *firsts.entry(key).or_insert(test);
            first_copies.push(first);
            if first != test {
                later_copies.entry(first).or_default().push(test);
            }
        }
        let rules_key = Digest::of(&task.rules);
        Self { task, key: OnceLock::new(), rules_key, case_keys, memberships, first_copies, later_copies }
    }

    /// Stands for the whole task.
    pub fn key(&self) -> Digest {
        *self.key.get_or_init(|| Digest::of(&self.task))
    }

    pub(super) fn first_copy(&self, test: usize) -> usize {
        self.first_copies[test]
    }

    /// All copies of a test but the first.
    pub(super) fn later_copies(&self, test: usize) -> &[usize] {
        self.later_copies.get(&self.first_copy(test)).map_or(&[], Vec::as_slice)
    }
}

impl Deref for TaskContext {
    type Target = Task;

    fn deref(&self) -> &Task {
        &self.task
    }
}

/// A blob arrives as a hash alone, so whoever sends or receives a job must visit every one.
pub trait Blobs {
    fn blobs(&mut self) -> Vec<&mut Blob>;
}

impl Blobs for Source {
    fn blobs(&mut self) -> Vec<&mut Blob> {
        self.files.values_mut().collect()
    }
}

impl Blobs for Task {
    fn blobs(&mut self) -> Vec<&mut Blob> {
        let mut blobs = self.rules.blobs_mut();
        for Case { input, answer, setup } in &mut self.cases {
            blobs.extend(
                [input, answer].into_iter().chain(setup.files.values_mut()).chain(&mut setup.with_earlier_calls),
            );
        }
        blobs
    }
}
