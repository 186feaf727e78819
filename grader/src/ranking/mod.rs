//! ICPC's and IOI's standings, as a pure function of the submissions and their current judgements.

#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::results::{GroupRecord, GroupScore, Verdict};
use crate::units::{round, total_score};

const MINUTE: i64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scoring {
    Icpc { penalty_minutes: i64 },
    Ioi,
}

/// A submission that came in time.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// It settles the order of those that came at once.
    pub id: i64,
    pub team: usize,
    pub problem: usize,
    /// Milliseconds since the start.
    pub time: i64,
    /// There is none while it is not judged, or is frozen.
    pub result: Option<EntryResult<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct EntryResult<'a> {
    pub verdict: Verdict,
    pub score: f64,
    pub groups: &'a [GroupScore],
}

/// What IOI scoring needs to know of a problem as it is now.
#[derive(Clone, Copy, Default)]
pub struct ProblemPoints<'a> {
    pub groups: &'a [GroupRecord],
    /// Those that its format rounds a score to.
    pub decimals: Option<u8>,
}

/// One team on one problem. In ICPC, nothing after the first AC is counted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    pub judged: u32,
    /// Those of the judged that were neither AC nor CE.
    pub rejected: u32,
    pub pending: u32,
    /// In ICPC, 1 if it is solved.
    pub score: f64,
    /// When the score last rose.
    pub minute: Option<i64>,
    /// No earlier submission to the problem is accepted, or may yet be.
    pub is_first: bool,
}

/// All that a rank depends on. In IOI, only the score is ever other than 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Total {
    pub score: f64,
    pub penalty_minutes: i64,
    pub last_solve_minute: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub team: usize,
    pub rank: usize,
    pub total: Total,
    pub cells: Vec<Cell>,
    /// Each time at which the total score rose, with what it became.
    pub history: Vec<(i64, f64)>,
}

impl Scoring {
    pub fn is_icpc(self) -> bool {
        self != Self::Ioi
    }
}

impl Total {
    /// The better comes first.
    fn order(&self, other: &Self) -> Ordering {
        let times = |it: &Self| (it.penalty_minutes, it.last_solve_minute);
        other.score.total_cmp(&self.score).then(times(self).cmp(&times(other)))
    }
}

/// A row for each team, the best first. Teams that share a rank are in the order of their numbers.
pub fn rank(scoring: Scoring, teams: usize, problems: &[ProblemPoints], mut entries: Vec<Entry>) -> Vec<Row> {
    let cells = vec![Cell::default(); problems.len()];
    let mut rows: Vec<_> = (0..teams).map(|team| Row { team, cells: cells.clone(), ..Row::default() }).collect();
    let mut best_in_groups = HashMap::new();
    let mut has_first = vec![false; problems.len()];
    entries.sort_by_key(|entry| (entry.time, entry.id));

    for Entry { team, problem, time, result, .. } in entries {
        let Row { cells, total, history, .. } = &mut rows[team];
        let (cell, minute) = (&mut cells[problem], time / MINUTE);
        if scoring.is_icpc() && cell.score > 0.0 {
            continue;
        }
        let Some(result) = result.filter(|result| result.verdict != Verdict::JudgeError) else {
            cell.pending += 1;
            has_first[problem] = true;
            continue;
        };
        let is_accepted = result.verdict == Verdict::Accepted;
        cell.judged += 1;
        cell.rejected += u32::from(!is_accepted && result.verdict != Verdict::CompileError);
        cell.is_first |= is_accepted && !has_first[problem];
        has_first[problem] |= is_accepted;

        let score = match scoring {
            Scoring::Icpc { .. } => f64::from(is_accepted),
            Scoring::Ioi => {
                let ProblemPoints { groups, decimals } = problems[problem];
                let best = best_in_groups.entry((team, problem)).or_insert_with(|| vec![0.0f64; groups.len()]);
                // Until a rejudge, a score may be of a group that is gone, or is worth less by now.
                for (best, group) in best.iter_mut().zip(groups) {
                    let earned = result.groups.iter().find(|earned| earned.name == group.name);
                    *best = best.max(earned.map_or(0.0, |earned| earned.score.min(group.points)));
                }
                total_score(best.iter().sum(), decimals).max(result.score)
            }
        };
        if score <= cell.score {
            continue;
        }
        (cell.score, cell.minute) = (score, Some(minute));
        if let Scoring::Icpc { penalty_minutes } = scoring {
            total.penalty_minutes += minute + penalty_minutes * i64::from(cell.rejected);
            total.last_solve_minute = minute;
        }
        total.score = round(cells.iter().map(|cell| cell.score).sum(), 6);
        history.push((time, total.score));
    }
    rows.sort_by(|a, b| a.total.order(&b.total));
    number(&mut rows);
    rows
}

/// Gives sorted rows their ranks, as in 1, 2, 2, 4.
pub fn number(rows: &mut [Row]) {
    for at in 0..rows.len() {
        let is_tied = at > 0 && rows[at - 1].total == rows[at].total;
        rows[at].rank = if is_tied { rows[at - 1].rank } else { at + 1 };
    }
}
