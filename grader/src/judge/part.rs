//! Some of a task's tests as a task of their own, so that one program's tests can be shared out.

use std::collections::HashMap;

use super::standing::{Places, Standing};
use super::{Outcome, Task};
use crate::problem::{Group, Member};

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

    /// For each test, whether it still matters after these outcomes.
    pub fn needed(&self, outcomes: &[Option<Outcome>]) -> Vec<bool> {
        let places = Places::of(self);
        let standing = Standing::new(self, &places, outcomes);
        (0..self.cases.len()).map(|test| standing.needs(test)).collect()
    }
}
