//! Which tests still matter to a submission, and what it scores.
//!
//! It depends only on the outcomes, not on the order in which they come.

use super::{Outcome, Task};
use crate::problem::{Award, Group, Member};
use crate::results::Verdict;

/// For each test, its groups and its place in each.
pub struct Places(Vec<Vec<(usize, usize)>>);

pub struct Standing<'task> {
    task: &'task Task,
    places: &'task Places,
    /// For each group, the first place after which it has nothing to gain.
    lost_at: Vec<usize>,
    /// Whether one of its tests has failed.
    failed: Vec<bool>,
    /// Whether a group that it requires, directly or not, has failed.
    barred: Vec<bool>,
}

impl Places {
    pub fn of(task: &Task) -> Self {
        let mut places = vec![Vec::new(); task.cases.len()];
        for (index, group) in task.groups.iter().enumerate() {
            group.members.iter().enumerate().for_each(|(place, member)| places[member.test].push((index, place)));
        }
        Self(places)
    }
}

impl<'task> Standing<'task> {
    pub fn new(task: &'task Task, places: &'task Places, outcomes: &[Option<Outcome>]) -> Self {
        let groups = task.groups.len();
        let mut standing = Self {
            task,
            places,
            lost_at: vec![usize::MAX; groups],
            failed: vec![false; groups],
            barred: vec![false; groups],
        };
        for (test, outcome) in outcomes.iter().enumerate() {
            outcome.iter().for_each(|outcome| standing.record(test, outcome));
        }
        standing
    }

    pub fn record(&mut self, test: usize, outcome: &Outcome) {
        // The judge's own failure costs nothing.
        if outcome.verdict == Verdict::JudgeError || self.fault(test, outcome).is_some() {
            return;
        }
        for &(index, place) in &self.places.0[test] {
            let group = &self.task.groups[index];
            if group.is_lost_by(&group.members[place], outcome.award) {
                self.lost_at[index] = self.lost_at[index].min(place);
            }
            if group.fails(&group.members[place], outcome.award) && !std::mem::replace(&mut self.failed[index], true) {
                for (later, group) in self.task.groups.iter().enumerate() {
                    self.barred[later] =
                        group.requires.iter().any(|&required| self.failed[required] || self.barred[required]);
                }
            }
        }
    }

    pub fn needs(&self, test: usize) -> bool {
        !self.task.skip
            || self.places.0[test].iter().any(|&(group, place)| !self.barred[group] && place <= self.lost_at[group])
    }

    /// The most that a test is worth in any of its groups.
    pub fn worth(&self, test: usize) -> f64 {
        self.richest(test).map_or(0.0, |(_, member)| member.worth)
    }

    /// What is wrong with the points that a checker gave for a test, if anything.
    pub fn fault(&self, test: usize, outcome: &Outcome) -> Option<String> {
        self.richest(test).and_then(|(group, member)| group.refuses(member, outcome.award))
    }

    /// The group in which a test is worth the most.
    fn richest(&self, test: usize) -> Option<(&Group, &Member)> {
        let groups = &self.task.groups;
        let members = self.places.0[test].iter().map(|&(group, place)| (&groups[group], &groups[group].members[place]));
        members.max_by(|a, b| a.1.worth.total_cmp(&b.1.worth))
    }

    /// One for each group.
    pub fn scores(&self, outcomes: &[Option<Outcome>]) -> Vec<f64> {
        let award = |test: usize| outcomes[test].as_ref().map_or(Award::NONE, |outcome| outcome.award);
        let groups = self.task.groups.iter().zip(&self.barred);
        groups
            .map(
                |(group, &barred)| {
                    if barred { 0.0 } else { group.score(group.members.iter().map(|member| award(member.test))) }
                },
            )
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::content::Blob;
    use crate::judge::Case;
    use crate::problem::{Rules, Scoring, Setup};

    const TESTS: usize = 8;

    fn task() -> impl Strategy<Value = Task> {
        let scoring = prop::sample::select(vec![Scoring::Each, Scoring::All, Scoring::Min]);
        let group = (scoring, prop::sample::subsequence((0..TESTS).collect::<Vec<_>>(), 1..5), 0..6usize);
        prop::collection::vec(group, 1..5).prop_map(|groups| {
            let group = |(index, (scoring, tests, required)): (usize, (Scoring, Vec<usize>, usize))| Group {
                requires: Vec::from_iter((required < index).then_some(required)),
                ..Group::even("group", 10.0, scoring, tests)
            };
            let case = Case { input: Blob::empty(), answer: Blob::empty(), setup: Setup::default() };
            Task {
                rules: Rules::default(),
                cases: vec![case; TESTS],
                groups: groups.into_iter().enumerate().map(group).collect(),
                skip: true,
            }
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn skipping_in_any_order_changes_neither_scores_nor_what_is_shown(
            task in task(),
            passes in prop::collection::vec(prop::bool::weighted(0.7), TESTS),
            order in Just((0..TESTS).collect::<Vec<_>>()).prop_shuffle(),
        ) {
            let places = Places::of(&task);
            let outcome = |pass: &bool| Some(Outcome::new(if *pass { Verdict::Accepted } else { Verdict::WrongAnswer }, ""));
            let all: Vec<_> = passes.iter().map(outcome).collect();
            let complete = Standing::new(&task, &places, &all);

            let (mut run, mut standing) = (vec![None; TESTS], Standing::new(&task, &places, &[]));
            for test in order {
                if standing.needs(test) {
                    run[test] = all[test].clone();
                    standing.record(test, run[test].as_ref().unwrap());
                }
            }
            prop_assert_eq!(standing.scores(&run), complete.scores(&all));
            for (test, outcome) in run.iter().enumerate() {
                prop_assert_eq!(standing.needs(test), complete.needs(test));
                prop_assert!(!standing.needs(test) || outcome.is_some());
            }
        }

        #[test]
        fn a_part_skips_no_test_that_the_whole_needs(
            task in task(),
            passes in prop::collection::vec(prop::bool::weighted(0.7), TESTS),
            tests in prop::sample::subsequence((0..TESTS).collect::<Vec<_>>(), 1..TESTS),
        ) {
            let outcome = |test: usize| Some(Outcome::new(if passes[test] { Verdict::Accepted } else { Verdict::WrongAnswer }, ""));
            let by_whole = task.needed(&Vec::from_iter((0..TESTS).map(outcome)));
            let by_part = task.part(&tests).needed(&Vec::from_iter(tests.iter().copied().map(outcome)));
            prop_assert!(tests.iter().zip(by_part).all(|(&test, needed)| needed || !by_whole[test]));
        }
    }
}
