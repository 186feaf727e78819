//! From tests' outcomes to points.

use serde::{Deserialize, Serialize};

use crate::units::decimal;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    /// The most that it can give.
    pub points: f64,
    pub scoring: Scoring,
    /// They are in judging order.
    pub members: Vec<Member>,
    /// Earlier groups, by index, of which no test may fail.
    pub requires: Vec<usize>,
    /// Under [`Scoring::Each`], the tests after the first one that fails earn nothing.
    pub stops: bool,
    /// An accepted test has not failed, however little it earns. So a checker has no score to give under
    /// [`Scoring::All`].
    pub partial_passes: bool,
    pub cap: Cap,
}

/// What bounds the points that a checker gives in a group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Cap {
    /// Each test's worth. A test that is worth nothing, such as a sample, earns nothing whatever the checker says.
    #[default]
    Test,
    /// Only the group's score has a bound, which is this.
    Group(f64),
    Unbounded,
}

/// A checker may round its points to two decimals.
const SLACK: f64 = 0.005 + 1e-9;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Member {
    /// An index into the problem's tests.
    pub test: usize,
    /// What a full pass earns: a share of the points under [`Scoring::Each`], otherwise all of them.
    pub worth: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scoring {
    /// The sum of what the tests earn.
    #[default]
    Each,
    /// All of the points if every test is accepted in full, else none.
    All,
    /// The least that any test earns.
    Min,
}

/// What a test's outcome earns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Award {
    /// From 0 to 1 of what the test is worth.
    Share(f64),
    /// A checker's own figure.
    Points(f64),
}

impl Award {
    pub const FULL: Self = Self::Share(1.0);
    pub const NONE: Self = Self::Share(0.0);

    /// Whether it is less than a full pass of a test worth this much.
    pub fn falls_short(self, worth: f64) -> bool {
        match self {
            Self::Share(share) => share < 1.0,
            Self::Points(points) => points < worth - 1e-9,
        }
    }
}

impl Group {
    /// A group whose tests count alike.
    pub fn even(name: &str, points: f64, scoring: Scoring, tests: impl IntoIterator<Item = usize>) -> Self {
        let tests: Vec<usize> = tests.into_iter().collect();
        let worth = if scoring == Scoring::Each { points / tests.len() as f64 } else { points };
        let members = tests.into_iter().map(|test| Member { test, worth }).collect();
        Self { name: name.to_owned(), points, scoring, members, ..Self::default() }
    }

    /// Whether a test with this award counts as failed, for this group and for those that require it.
    pub fn fails(&self, member: &Member, award: Award) -> bool {
        award == Award::NONE || !self.partial_passes && award.falls_short(member.worth)
    }

    /// Why the checker had no right to give this award, if it had none.
    pub fn refuses(&self, member: &Member, award: Award) -> Option<String> {
        let is_pass_fail = self.partial_passes && self.scoring == Scoring::All;
        match award {
            _ if member.worth == 0.0 || award == Award::NONE || award == Award::FULL => None,
            _ if is_pass_fail => Some(format!("it gave a score, but a test of {} only passes or fails", self.name)),
            Award::Points(points) if self.cap == Cap::Test && points > member.worth + SLACK => {
                Some(format!("it gave {points} points for a test that is worth {}", decimal(member.worth, 6)))
            }
            _ => None,
        }
    }

    /// Why the group cannot have this score, if it cannot.
    pub fn refuses_score(&self, score: f64) -> Option<String> {
        let Cap::Group(cap) = self.cap else { return None };
        let fault = || format!("it gave {} points in {}, which is worth {cap}", decimal(score, 6), self.name);
        (score > cap + SLACK * self.members.len() as f64).then(fault)
    }

    fn earned(&self, member: &Member, award: Award) -> f64 {
        match (award, self.cap) {
            (Award::Share(share), _) => share * member.worth,
            (Award::Points(points), Cap::Test) => points.min(member.worth),
            (Award::Points(points), Cap::Group(_) | Cap::Unbounded) => points,
        }
    }

    /// Whether this award leaves nothing to gain from the group's later tests.
    pub fn is_lost_by(&self, member: &Member, award: Award) -> bool {
        match self.scoring {
            Scoring::Each => self.stops && award == Award::NONE,
            Scoring::All => self.fails(member, award),
            Scoring::Min => award == Award::NONE,
        }
    }

    /// The score, given each member's award in order.
    pub fn score(&self, awards: impl Iterator<Item = Award>) -> f64 {
        let mut pairs = self.members.iter().zip(awards);
        match self.scoring {
            Scoring::Each => {
                let counted = pairs.take_while(|(member, award)| !self.is_lost_by(member, *award));
                counted.map(|(member, award)| self.earned(member, award)).sum()
            }
            Scoring::All if pairs.any(|(member, award)| self.fails(member, award)) => 0.0,
            Scoring::All => self.points,
            Scoring::Min => pairs.map(|(member, award)| self.earned(member, award)).reduce(f64::min).unwrap_or(0.0),
        }
    }
}
