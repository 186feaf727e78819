//! From tests' outcomes to points.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    /// The most that it can give.
    pub points: f64,
    pub scoring: Scoring,
    /// In judging order.
    pub members: Vec<Member>,
    /// Earlier groups, by index, of which no test may fail.
    pub requires: Vec<usize>,
    /// Under [`Scoring::Each`], the tests after the first one that fails earn nothing.
    pub stops: bool,
}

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

    pub fn points(self, worth: f64) -> f64 {
        match self {
            Self::Share(share) => share * worth,
            Self::Points(points) => points,
        }
    }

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

    /// Whether this award leaves nothing to gain from the group's later tests.
    pub fn is_lost_by(&self, member: &Member, award: Award) -> bool {
        match self.scoring {
            Scoring::Each => self.stops && award == Award::NONE,
            Scoring::All => award.falls_short(member.worth),
            Scoring::Min => award == Award::NONE,
        }
    }

    /// The score, given each member's award in order.
    pub fn score(&self, awards: impl Iterator<Item = Award>) -> f64 {
        let mut pairs = self.members.iter().zip(awards);
        match self.scoring {
            Scoring::Each => {
                let counted = pairs.take_while(|(member, award)| !self.is_lost_by(member, *award));
                counted.map(|(member, award)| award.points(member.worth)).sum()
            }
            Scoring::All if pairs.any(|(member, award)| award.falls_short(member.worth)) => 0.0,
            Scoring::All => self.points,
            Scoring::Min => pairs.map(|(member, award)| award.points(member.worth)).reduce(f64::min).unwrap_or(0.0),
        }
    }
}
