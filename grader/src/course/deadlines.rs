//! An assignment's times and its penalty, as judge.toml states them.

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use toml::{Spanned, Value};

use super::{Counts, Course, Policy};
use crate::content::paths;
use crate::text;
use crate::units::decimal;
use crate::workspace::AssignmentKeys;

impl Course {
    pub(super) fn policy(&self, keys: &AssignmentKeys) -> Result<Policy> {
        let time_zone = self.time_zone()?;
        let moment = |key: &Option<Spanned<Value>>| key.as_ref().map(|key| self.moment(key, &time_zone)).transpose();
        let (due, end) = (moment(&keys.due)?, moment(&keys.end)?);
        if let Some(key) = keys.end.as_ref().filter(|_| end < due) {
            return Err(self.error_at(key, "the end cannot come before `due`"));
        }
        let mut late_penalty = None;
        if let Some(key) = &keys.late_penalty {
            let text = key.get_ref().0.trim();
            late_penalty = text.trim_end_matches('%').trim().parse().ok().filter(|it| (0.0..=100.0).contains(it));
            let mistake = match late_penalty {
                None => Some("the penalty is a percentage from 0 to 100, such as 10".to_owned()),
                Some(_) if due.is_none() => Some("a penalty needs `due`, to say what is late".to_owned()),
                Some(share) if share > 0.0 && share < 1.0 && !text.ends_with('%') => Some(format!(
                    "the penalty is in percent; write {}, or \"{share}%\" if you mean that",
                    decimal(share * 100.0, 4)
                )),
                Some(_) => None,
            };
            mistake.map_or(Ok(()), |mistake| Err(self.error_at(key, mistake)))?;
        }
        let counts =
            |key: &Spanned<String>| key.get_ref().parse().map_err(|_| self.error_at(key, "write \"last\" or \"best\""));
        let usual = if keys.scoring.is_some() { Counts::Best } else { Counts::Last };
        Ok(Policy { time_zone, due, end, late_penalty, counts: keys.counts.as_ref().map_or(Ok(usual), counts)? })
    }

    pub(super) fn extensions(
        &self,
        keys: &AssignmentKeys,
        policy: &Policy,
    ) -> Result<Vec<(Spanned<String>, Timestamp)>> {
        let mut extensions = Vec::new();
        for (student, key) in &keys.extensions {
            let due = self.moment(key, &policy.time_zone)?;
            match policy.due.or(policy.end) {
                None => return Err(self.error_at(key, "an extension needs `due` or `end`, to extend")),
                Some(usual) if due < usual => {
                    return Err(self.error_at(
                        key,
                        "an extension cannot come before the class's own deadline; move it or remove it",
                    ));
                }
                Some(_) => extensions.push((student.clone(), due)),
            }
        }
        Ok(extensions)
    }

    pub fn time_zone(&self) -> Result<TimeZone> {
        let Some(key) = &self.keys.time_zone else { return Ok(TimeZone::system()) };
        let name = key.get_ref().trim();
        TimeZone::get(name).map_err(|_| {
            let known: Vec<_> = jiff::tz::db().available().map(|name| name.to_string()).collect();
            let by_city = known.iter().map(String::as_str).find(|zone| paths::ends_with(zone, name));
            let cure = match by_city.or_else(|| text::nearest(name, known.iter().map(String::as_str))) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => "name one such as `Europe/Sofia`".to_owned(),
            };
            self.error_at(key, format!("there is no time zone `{name}`; {cure}"))
        })
    }

    /// A time with an offset is exact. Any other is read on the clocks of `zone`.
    pub(super) fn moment(&self, key: &Spanned<Value>, zone: &TimeZone) -> Result<Timestamp> {
        let text = match key.get_ref() {
            Value::Datetime(time) => time.to_string(),
            other => other.as_str().unwrap_or_default().trim().to_owned(),
        };
        if let Ok(exact) = text.parse() {
            return Ok(exact);
        }
        let mistake = match text.parse::<DateTime>() {
            Err(_) => "write a date and a time, such as 2027-01-15T23:59:00".to_owned(),
            Ok(local) if !text.contains(':') => format!("add the time of day, as in {}T23:59:00", local.date()),
            Ok(local) => match zone.to_ambiguous_timestamp(local).unambiguous() {
                Ok(exact) => return Ok(exact),
                Err(_) => {
                    format!("the clocks change then, so this time is unclear; add an offset, as in {local}+02:00")
                }
            },
        };
        Err(self.error_at(key, mistake))
    }
}

/// As people read it, such as `2027-01-15 23:59`.
pub fn show_moment(time: Timestamp, zone: &TimeZone) -> String {
    let local = zone.to_datetime(time);
    local.strftime(if local.second() == 0 { "%Y-%m-%d %H:%M" } else { "%Y-%m-%d %H:%M:%S" }).to_string()
}
