//! The keys that make an assignment a contest.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use toml::Spanned;

use super::{Course, Policy};
use crate::config::Parsed;
use crate::ranking::Scoring;
use crate::workspace::AssignmentKeys;

pub const USUAL_PENALTY_MINUTES: i64 = 20;
const MAX_PENALTY_MINUTES: i64 = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Contest {
    pub scoring: Scoring,
    pub start: Timestamp,
    /// For a team that has no extension.
    pub end: Timestamp,
    /// The public board does not show how work fared that was sent from then on.
    pub frozen_from: Option<Timestamp>,
}

impl Contest {
    pub fn is_frozen_at(&self, time: Timestamp) -> bool {
        self.frozen_from.is_some_and(|from| from <= time)
    }
}

impl Course {
    pub(super) fn contest(
        &self,
        keys: &AssignmentKeys,
        start: Option<Timestamp>,
        policy: &Policy,
    ) -> Result<Option<Contest>> {
        let Some(name) = &keys.scoring else {
            return match keys.freeze.as_ref().or(keys.penalty.as_ref()) {
                Some(key) => Err(self.error_at(
                    key,
                    "this is for a contest; add `scoring = \"icpc\"` or \"ioi\". A homework has `late_penalty`",
                )),
                None => Ok(None),
            };
        };
        if let Some(due) = &keys.due {
            return Err(self.error_at(due, "a contest takes no late work; write `end` instead of `due`"));
        }
        let (start, end) =
            start.zip(policy.end).ok_or_else(|| self.error_at(name, "a contest needs `start` and `end`"))?;
        let scoring = match (name.get_ref().trim().to_lowercase().as_str(), &keys.penalty) {
            ("icpc", None) => Scoring::Icpc { penalty_minutes: USUAL_PENALTY_MINUTES },
            ("icpc", Some(key)) => {
                let penalty = self.duration(key)?;
                if penalty.as_millis() % 60_000 != 0 || penalty.as_mins() > MAX_PENALTY_MINUTES {
                    return Err(self.error_at(key, "the penalty is in whole minutes, such as \"20m\""));
                }
                Scoring::Icpc { penalty_minutes: penalty.as_mins() }
            }
            ("ioi", None) => Scoring::Ioi,
            ("ioi", Some(key)) => return Err(self.error_at(key, "IOI scoring has no penalty; remove it")),
            _ => return Err(self.error_at(name, "write \"icpc\" or \"ioi\"")),
        };
        let mut frozen_from = None;
        if let Some(key) = &keys.freeze {
            let freeze = self.duration(key)?;
            if freeze > end.duration_since(start) {
                return Err(self.error_at(key, "the freeze cannot be longer than the contest"));
            }
            frozen_from = Some(end - freeze).filter(|_| !freeze.is_zero());
        }
        Ok(Some(Contest { scoring, start, end, frozen_from }))
    }

    /// A bare number could be minutes or seconds, so only 0 may go without a unit.
    fn duration(&self, key: &Spanned<Parsed<String>>) -> Result<SignedDuration> {
        let text = key.get_ref().0.trim().to_lowercase();
        let duration = if text == "0" { Ok(SignedDuration::ZERO) } else { text.parse::<SignedDuration>() };
        let mistake = || self.error_at(key, "write a length of time with its unit, such as \"20m\" or \"1h 30m\"");
        duration.ok().filter(|duration| !duration.is_negative()).ok_or_else(mistake)
    }
}
