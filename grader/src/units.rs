//! Times and sizes as people write and read them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A number of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Size(pub u64);

/// A time limit in place of a problem's own. The results folder stores this.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeLimit {
    Fixed(Duration),
    Scaled(f64),
}

impl FromStr for TimeLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(factor) = text.trim().strip_suffix(['x', 'X', '×']) else { return parse_time(text).map(Self::Fixed) };
        let factor = factor.trim().parse().ok().filter(|factor| (0.01..=1000.0).contains(factor));
        factor.map(Self::Scaled).ok_or_else(|| "a factor is from 0.01x to 1000x".to_owned())
    }
}

impl Size {
    pub const fn kib(count: u64) -> Self {
        Self(count << 10)
    }

    pub const fn mib(count: u64) -> Self {
        Self(count << 20)
    }
}

/// Judges mean powers of two by KB, MB and GB too. A bare number is MiB.
impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let scale = |unit: &str| match unit {
            "b" => Some(0),
            "k" | "kb" | "kib" => Some(10),
            "" | "m" | "mb" | "mib" => Some(20),
            "g" | "gb" | "gib" => Some(30),
            _ => None,
        };
        quantity(text)
            .and_then(|(number, unit)| Some(number * 2f64.powi(scale(&unit)?)))
            .filter(|bytes| (1.0..=2f64.powi(40)).contains(bytes))
            .map(|bytes| Self(bytes.round() as u64))
            .ok_or_else(|| format!("{text:?} is not a size from 1B to 1024GiB; write it like 256MiB"))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
        let (shift, unit) = units.into_iter().find(|(shift, _)| self.0 >> shift > 0).unwrap_or((0, "B"));
        f.pad(&format!("{} {unit}", decimal(self.0 as f64 / 2f64.powi(shift), 1)))
    }
}

/// Reads `2s`, `1.5 s`, `500ms` or `2m`. A bare number is seconds.
pub fn parse_time(text: &str) -> Result<Duration, String> {
    let scale = |unit: &str| match unit {
        "ms" => Some(0.001),
        "" | "s" | "sec" | "second" | "seconds" => Some(1.0),
        "m" | "min" => Some(60.0),
        "h" => Some(3600.0),
        _ => None,
    };
    quantity(text)
        .and_then(|(number, unit)| Some(number * scale(&unit)?))
        .filter(|seconds| (0.001..=86_400.0).contains(seconds))
        .map(|seconds| Duration::from_micros((seconds * 1e6).round() as u64))
        .ok_or_else(|| format!("{text:?} is not a time from 1ms to 24h; write it like 2s, 1.5s or 500ms"))
}

/// `1.5 s`, `250 ms` or `0.4 ms`.
pub fn show_time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds >= 1.0 => format!("{} s", decimal(seconds, 3)),
        seconds if seconds >= 0.01 => format!("{} ms", decimal(seconds * 1e3, 0)),
        seconds => format!("{} ms", decimal(seconds * 1e3, 1)),
    }
}

/// A number with at most `places` decimals and no trailing zeros.
pub fn decimal(number: f64, places: i32) -> String {
    // Adding zero turns -0 into 0.
    (round(number, places) + 0.0).to_string()
}

pub fn round(number: f64, places: i32) -> f64 {
    let scale = 10f64.powi(places);
    (number * scale).round() / scale
}

/// A sum of groups' scores, to the `decimals` of a format that rounds it.
pub fn total_score(sum: f64, decimals: Option<u8>) -> f64 {
    let mut total = round(sum, 6);
    if let Some(decimals) = decimals {
        // CMS rounds as Python does.
        let unit = 10f64.powi(decimals.min(6).into());
        total = (total * unit).round_ties_even() / unit;
    }
    // Adding zero turns -0 into 0.
    total + 0.0
}

/// `1 test`, `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn quantity(text: &str) -> Option<(f64, String)> {
    let text = text.trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    Some((number.trim_end().parse().ok()?, text[number.len()..].to_lowercase()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_the_usual_spellings() {
        for text in ["256", "256MiB", "256 mb", "256M", "0.25GiB", " 262144 KB "] {
            assert_eq!(text.parse(), Ok(Size::mib(256)), "{text}");
        }
        for text in ["1.5", "1.5s", "1500 MS", "1.5 seconds"] {
            assert_eq!(parse_time(text), Ok(Duration::from_millis(1500)), "{text}");
        }
        for text in ["", "0", "-1", "nan", "inf", "1,5s", "1e99", "2 parsecs"] {
            assert!(parse_time(text).is_err() && text.parse::<Size>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn what_is_shown_reads_back(millis in 1..86_400_000u64, mib in 1..1024u64) {
            let time = Duration::from_millis(millis);
            prop_assert_eq!(parse_time(&show_time(time)), Ok(time));
            prop_assert_eq!(Size::mib(mib).to_string().parse(), Ok(Size::mib(mib)));
        }

        #[test]
        fn any_text_is_in_range_or_named_in_the_error(text in "[-0-9.e ]{0,6}[smhbkKMGiя ]{0,3}") {
            match parse_time(&text) {
                Ok(time) => prop_assert!(time >= Duration::from_millis(1)),
                Err(message) => prop_assert!(message.contains(&text)),
            }
            match text.parse::<Size>() {
                Ok(size) => prop_assert!(size.0 >= 1),
                Err(message) => prop_assert!(message.contains(&text)),
            }
        }
    }
}
