//! Which tests still matter to a job, and what it scores.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::task::Membership;
use super::{Outcome, Score, TaskContext};
use crate::problem::{Award, Group, Member};
use crate::results::Verdict;

pub struct ScoreState {
    task: Arc<TaskContext>,
    groups: Vec<GroupState>,
}

#[derive(Clone, Default)]
struct GroupState {
    /// The place of the first test after which it has nothing to gain.
    lost_at: Option<usize>,
    has_failed: bool,
    /// A group that it requires, directly or not, has failed.
    is_barred: bool,
}

impl ScoreState {
    pub fn new(task: Arc<TaskContext>, outcomes: &[Option<Outcome>]) -> Self {
        let mut state = Self { groups: vec![GroupState::default(); task.groups.len()], task };
        for (test, outcome) in outcomes.iter().enumerate() {
            if let Some(outcome) = outcome {
                state.record(test, outcome);
            }
        }
        state
    }

    pub fn record(&mut self, test: usize, outcome: &Outcome) {
        // The judge's own failure costs nothing.
        if outcome.verdict == Verdict::JudgeError || self.refusal(test, outcome).is_some() {
            return;
        }
        for &Membership { group, place } in &self.task.memberships[test] {
            let (state, group) = (&mut self.groups[group], &self.task.groups[group]);
            if group.is_lost_by(&group.members[place], outcome.award) {
                state.lost_at = Some(state.lost_at.map_or(place, |earlier| earlier.min(place)));
            }
            if !state.has_failed && group.fails(&group.members[place], outcome.award) {
                state.has_failed = true;
                // A group comes after those that it requires, so one pass is enough.
                for (index, group) in self.task.groups.iter().enumerate() {
                    let bars = |required: &usize| self.groups[*required].has_failed || self.groups[*required].is_barred;
                    self.groups[index].is_barred = group.requires.iter().any(bars);
                }
            }
        }
    }

    pub fn needs(&self, test: usize) -> bool {
        let counts = |&Membership { group, place }: &Membership| {
            !self.groups[group].is_barred && self.groups[group].lost_at.is_none_or(|lost_at| place <= lost_at)
        };
        !self.task.skip || self.task.memberships[test].iter().any(counts)
    }

    pub fn finish(self, outcomes: Vec<Option<Outcome>>) -> Score {
        let (mut verdicts, mut refusals) = (vec![Verdict::Skipped; outcomes.len()], BTreeMap::new());
        for (test, outcome) in outcomes.iter().enumerate() {
            let Some(outcome) = outcome else { continue };
            let worth = self.richest(test).map_or(0.0, |(_, member)| member.worth);
            verdicts[test] = if let Some(refusal) = self.refusal(test, outcome) {
                refusals.insert(test, refusal);
                Verdict::JudgeError
            } else if outcome.verdict == Verdict::Accepted && outcome.award.falls_short(worth) {
                Verdict::Partial
            } else {
                outcome.verdict
            };
        }
        let award = |member: &Member| outcomes[member.test].as_ref().map_or(Award::NONE, |outcome| outcome.award);
        let points = |(group, state): (&Group, &GroupState)| {
            let points = if state.is_barred { 0.0 } else { group.score(group.members.iter().map(award)) };
            group.refuses_score(points).map_or(Ok(points), Err)
        };
        let groups = self.task.groups.iter().zip(&self.groups).map(points).collect();
        Score { outcomes, verdicts, refusals, groups }
    }

    /// What is wrong with the points that a checker gave for a test, if anything.
    fn refusal(&self, test: usize, outcome: &Outcome) -> Option<String> {
        let (group, member) = self.richest(test)?;
        group.refuses(member, outcome.award)
    }

    /// The group in which a test is worth the most.
    fn richest(&self, test: usize) -> Option<(&Group, &Member)> {
        let groups = &self.task.groups;
        let members =
            self.task.memberships[test].iter().map(|at| (&groups[at.group], &groups[at.group].members[at.place]));
        members.max_by(|(_, a), (_, b)| a.worth.total_cmp(&b.worth))
    }
}
