use jiff::civil::{DateTime, date};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;

use super::grade::Attempt;
use super::*;

const HOUR: i64 = 3600;
const ZONES: [&str; 5] = ["UTC", "Europe/Sofia", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"];

fn at(zone: &str, local: DateTime) -> Timestamp {
    TimeZone::get(zone).unwrap().to_timestamp(local).unwrap()
}

fn after(time: Timestamp, seconds: i64) -> Timestamp {
    time + SignedDuration::from_secs(seconds)
}

fn policy(zone: &str, due: Timestamp) -> Policy {
    Policy { time_zone: TimeZone::get(zone).unwrap(), due: Some(due), late_penalty: Some(10.0), ..Policy::default() }
}

fn final_score(policy: &Policy, time: Timestamp) -> Option<f64> {
    policy.grade(&[Attempt { time: Some(time), score: Some(80.0) }], 100.0, None).final_score
}

#[test]
fn the_very_second() {
    let due = at("UTC", date(2027, 1, 15).at(23, 59, 0, 0));
    let end = after(due, 48 * HOUR);
    let lenient = Policy { end: Some(end), ..policy("UTC", due) };
    let scores = [due, after(due, 1), after(due, 24 * HOUR), after(due, 24 * HOUR + 1), after(end, -1), end];
    let expected = [Some(80.0), Some(72.0), Some(72.0), Some(64.0), Some(64.0), None];
    assert_eq!(scores.map(|time| final_score(&lenient, time)), expected);

    let strict = Policy { late_penalty: None, ..policy("UTC", due) };
    assert_eq!([due, after(due, 1)].map(|time| final_score(&strict, time)), [Some(80.0), None]);
    assert_eq!(final_score(&policy("UTC", due), after(due, 1000 * HOUR)), Some(0.0));
}

#[test]
fn a_day_on_which_the_clocks_change_ends_at_the_same_hour() {
    for (month, day, hours) in [(3, 27, 23), (10, 30, 25)] {
        let due = at("Europe/Sofia", date(2027, month, day).at(23, 59, 0, 0));
        let days =
            [0, 1].map(|seconds| policy("Europe/Sofia", due).days_late(Some(after(due, hours * HOUR + seconds))));
        assert_eq!(days, [1, 2]);
    }
}

#[test]
fn marks_as_people_and_spreadsheets_write_them() {
    for (texts, mark) in [
        (&["35", "35.0", "35,00", "70%", "70 %", "set 35", "'35"][..], Some(Mark::Set(35.0))),
        (&["+2.5", "+ 2,5", "'+2.5", "Plus 2.5", "+5%"], Some(Mark::Add(2.5))),
        (&["-5", "−5", "– 5", "minus 5"], Some(Mark::Add(-5.0))),
        (&["7/10", "5-Jan", "1,000", "nan", "inf", "1e3", "--5", "+", "=5", "five"], None),
    ] {
        texts.iter().for_each(|text| assert_eq!(Mark::parse(text, 50.0), mark, "{text}"));
    }
}

prop_compose! {
    /// Deadlines fall all over a year, and attempts at and beside the seconds on which something changes.
    fn homework()(
        zone in prop::sample::select(&ZONES[..]),
        day in prop_oneof![0..365i64, 68..95i64, 272..312i64],
        end_hours in prop::option::of(0..120i64),
        late_penalty in prop::option::of(prop::sample::select(&[0.0, 10.0, 12.5, 40.0, 100.0][..])),
        is_best: bool,
        attempts in prop::collection::vec(
            (prop::option::weighted(0.9, (-4..250i64, -1..=1i64)), prop::option::weighted(0.9, 0..=100u8)), 0..5),
    ) -> (Policy, Vec<Attempt>) {
        let due = at(zone, (date(2027, 1, 1) + SignedDuration::from_hours(24 * day)).at(23, 59, 0, 0));
        let attempt = |(time, score): (Option<(i64, i64)>, Option<u8>)| Attempt {
            time: time.map(|(halves, seconds)| after(due, halves * HOUR / 2 + seconds)),
            score: score.map(f64::from),
        };
        let (end, counts) = (end_hours.map(|hours| after(due, hours * HOUR)), if is_best { Counts::Best } else { Counts::Last });
        (Policy { end, late_penalty, counts, ..policy(zone, due) }, attempts.into_iter().map(attempt).collect())
    }
}

/// What one attempt would earn with this score, from the calendar and the clock on the wall.
fn model(policy: &Policy, time: Option<Timestamp>, score: f64) -> Option<f64> {
    let due = policy.due.unwrap();
    let Some(time) = time.filter(|time| *time > due) else { return Some(score) };
    if policy.end.map_or(policy.late_penalty.is_none(), |end| time >= end) {
        return None;
    }
    let [time, due] = [time, due].map(|time| policy.time_zone.to_datetime(time));
    let days = time.date().duration_since(due.date()).as_hours() / 24 + i64::from(time.time() > due.time());
    Some(score * (1.0 - days as f64 * policy.late_penalty.unwrap_or(0.0) / 100.0).max(0.0))
}

fn is_near(a: Option<f64>, b: Option<f64>) -> bool {
    a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() < 1e-5)
}

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn a_grade_is_the_models((policy, attempts) in homework()) {
        let earned = |attempt: &Attempt| model(&policy, attempt.time, attempt.score.unwrap_or(100.0));
        let best = |is_judged: bool| {
            attempts.iter().filter(|it| it.score.is_some() == is_judged).filter_map(earned).reduce(f64::max)
        };
        let expected = match policy.counts {
            Counts::Last => attempts.iter().rfind(|it| earned(it).is_some()).and_then(|it| it.score.and(earned(it))),
            // The judge's failure leaves the grade open only while it could matter.
            Counts::Best => best(true).filter(|known| best(false).is_none_or(|open| open < known + 1e-7)),
        };
        let grade = policy.grade(&attempts, 100.0, None);
        prop_assert!(is_near(grade.final_score, expected), "{grade:?} {expected:?}");
    }

    #[test]
    fn the_parts_add_up((policy, attempts) in homework(), points in -120..120i8, is_set: bool) {
        let (points, plain) = (f64::from(points), policy.grade(&attempts, 100.0, None));
        let mark = if is_set { Mark::Set(points.abs()) } else { Mark::Add(points) };
        let grade = policy.grade(&attempts, 100.0, Some(mark));
        let is_unjudged = plain.attempt.is_some() && plain.final_score.is_none();
        let added = Some((plain.final_score.unwrap_or(0.0) + points).max(0.0)).filter(|_| !is_unjudged);
        let expected = if is_set { Some(points.abs()) } else { added };
        prop_assert!(is_near(grade.final_score, expected));
        let judged = grade.attempt.and_then(|at| attempts[at].score).unwrap_or(0.0);
        prop_assert!(is_near(grade.final_score, grade.adjustment.map(|change| judged - grade.penalty + change)));
    }

    #[test]
    fn an_extension_never_lowers_the_best_attempt((policy, attempts) in homework(), hours in 0..100i64) {
        let attempts: Vec<_> = attempts.into_iter().filter(|attempt| attempt.score.is_some()).collect();
        let usual = Policy { counts: Counts::Best, ..policy };
        let extended = Policy { due: usual.due.map(|due| after(due, hours * HOUR)), ..usual.clone() };
        let [usual, extended] = [usual, extended].map(|policy| policy.grade(&attempts, 100.0, None).final_score);
        prop_assert!(extended >= usual);
    }
}
