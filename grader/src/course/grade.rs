//! From a student's judged attempts at one problem to their grade. It has no clock and does no I/O.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::Serialize;

use super::Mark;
use crate::units::round;

const SECONDS_IN_A_DAY: i64 = 24 * 60 * 60;

/// The deadlines of one student, and which of their attempts counts.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Days of lateness are days of this zone's calendar.
    pub time_zone: TimeZone,
    pub due: Option<Timestamp>,
    pub end: Option<Timestamp>,
    /// Percent of the score for each day begun.
    pub late_penalty: Option<f64>,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Counts {
    Last,
    Best,
}

#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub time: Option<Timestamp>,
    /// There is none if the judge failed on it, or has not judged it.
    pub score: Option<f64>,
}

/// The judged score, less the penalty, plus the adjustment, is the final score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Grade {
    /// The index of the attempt that counts.
    pub attempt: Option<usize>,
    pub days_late: u32,
    pub penalty: f64,
    pub adjustment: Option<f64>,
    /// There is none for missing work, or while the attempt that counts has no score, unless the coach gave one.
    pub final_score: Option<f64>,
}

impl Default for Policy {
    fn default() -> Self {
        Self { time_zone: TimeZone::UTC, due: None, end: None, late_penalty: None, counts: Counts::Last }
    }
}

impl Policy {
    /// Whether work of this time counts. Work that is on time always does, and so does work whose time is unknown.
    pub fn accepts(&self, time: Option<Timestamp>) -> bool {
        let Some(time) = time else { return true };
        match (self.due, self.end) {
            (Some(due), _) if time <= due => true,
            (_, Some(end)) => time < end,
            (Some(_), None) => self.late_penalty.is_some(),
            (None, None) => true,
        }
    }

    /// The first moment at which work no longer counts, if there is one.
    pub fn closes(&self) -> Option<Timestamp> {
        if self.end.is_none() && self.late_penalty.is_some() { None } else { self.late_from().max(self.end) }
    }

    pub fn late_from(&self) -> Option<Timestamp> {
        self.due?.checked_add(1.second()).ok()
    }

    /// A day ends at the deadline's time on the clock, also if the clocks change and it has 23 or 25 hours.
    pub fn days_late(&self, time: Option<Timestamp>) -> u32 {
        let Some((time, due)) = time.zip(self.due).filter(|(time, due)| time > due) else { return 0 };
        let mut days = (time.duration_since(due).as_secs() / SECONDS_IN_A_DAY - 1).max(1);
        let due = due.to_zoned_datetime(self.time_zone.clone());
        while due.checked_add(days.days()).is_ok_and(|day_end| day_end.timestamp() < time) {
            days += 1;
        }
        days as u32
    }

    /// The attempts that have to be judged, by their indices. `attempts` are in the order in which they were made.
    pub fn candidates(&self, attempts: &[Attempt]) -> Vec<usize> {
        let accepted = (0..attempts.len()).filter(|&at| self.accepts(attempts[at].time));
        match self.counts {
            Counts::Last => Vec::from_iter(accepted.max()),
            Counts::Best => accepted.collect(),
        }
    }

    pub fn grade(&self, attempts: &[Attempt], max_score: f64, mark: Option<Mark>) -> Grade {
        // An attempt with no score may yet get all the points. Of equal ones, a judged one counts, and then the later.
        let rank = |&at: &usize| {
            let Attempt { time, score } = attempts[at];
            let (points, days_late) = (score.unwrap_or(max_score), self.days_late(time));
            (round(points - self.penalty(points, days_late), 6), score.is_some(), std::cmp::Reverse(days_late))
        };
        let counted =
            self.candidates(attempts).into_iter().reduce(|best, at| if rank(&at) >= rank(&best) { at } else { best });
        let attempt = counted.map(|at| attempts[at]);
        let (score, days_late) = attempt.map_or((None, 0), |attempt| (attempt.score, self.days_late(attempt.time)));
        let penalty = self.penalty(score.unwrap_or(0.0), days_late);
        let earned = score.map(|score| round(score - penalty, 6));
        let final_score = match mark {
            None => earned,
            Some(Mark::Set(score)) => Some(score),
            Some(Mark::Add(_)) if attempt.is_some() && score.is_none() => None,
            Some(Mark::Add(points)) => Some(round(earned.unwrap_or(0.0) + points, 6).max(0.0)),
        };
        let adjustment = mark.and(final_score).map(|score| round(score - earned.unwrap_or(0.0), 6));
        Grade { attempt: counted, days_late, penalty, adjustment, final_score }
    }

    pub fn penalty_percent(&self, days_late: u32) -> f64 {
        (self.late_penalty.unwrap_or(0.0) * f64::from(days_late)).min(100.0)
    }

    fn penalty(&self, score: f64, days_late: u32) -> f64 {
        round(score * self.penalty_percent(days_late) / 100.0, 6)
    }
}
