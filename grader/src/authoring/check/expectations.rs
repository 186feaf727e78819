//! Compares how a solution did with what its author expects of it.

use std::ops::RangeInclusive;

use crate::problem::Expectation;
use crate::results::{SubmissionResult, TestResult, Verdict};
use crate::units::decimal;

/// A score may be stated to two decimals.
const SLACK: f64 = 0.005 + 1e-9;

/// How the result falls short of the expectation, with the test that shows it.
pub fn unmet<'a>(expectation: &Expectation, result: &'a SubmissionResult) -> Option<(String, Option<&'a TestResult>)> {
    let score = result.score.unwrap_or_default();
    let among = |tests: &[usize]| tests.iter().filter_map(|&test| result.tests.get(test)).collect::<Vec<_>>();
    let scope = |tests: &[usize]| match among(tests)[..] {
        _ if tests.len() == result.tests.len() => "some test".to_owned(),
        [first, .., last] => format!("one of the tests {} to {}", first.name, last.name),
        [only] => only.name.to_string(),
        [] => "some test".to_owned(),
    };
    let overall = || result.first_failure().map_or_else(|| result.verdict.to_string(), on_test);
    match expectation {
        Expectation::Verdict(verdicts) => (!verdicts.contains(&result.verdict))
            .then(|| (format!("expected {}, but it gets {}", either(verdicts), overall()), result.first_failure())),
        Expectation::GroupScore(name, range) => {
            let score = result.groups.iter().find(|group| group.name == *name).map_or(0.0, |group| group.score);
            missed(range, score).map(|expected| {
                (format!("expected {expected} points in {name}, but it gets {}", decimal(score, 2)), None)
            })
        }
        Expectation::Score(range) => missed(range, score).map(|expected| {
            let shown = result.first_failure().filter(|_| score < *range.start());
            let cause = shown.map(|test| format!(", with {}", on_test(test))).unwrap_or_default();
            (format!("expected {expected} points, but it gets {}{cause}", decimal(score, 2)), shown)
        }),
        Expectation::NotFullScore => (result.max_score > 0.0 && score >= result.max_score - 1e-9)
            .then(|| (format!("expected less than the full score, but it gets {}", decimal(score, 2)), None)),
        Expectation::Permitted { tests, verdicts } => {
            let test = among(tests).into_iter().find(|test| !verdicts.contains(&test.verdict))?;
            Some((format!("expected only {}, but it gets {}", either(verdicts), on_test(test)), Some(test)))
        }
        Expectation::Required { tests, verdicts } => {
            (!among(tests).iter().any(|test| verdicts.contains(&test.verdict))).then(|| {
                let shown = among(tests).into_iter().find(|test| test.verdict.is_failure());
                let got = shown.map_or_else(|| "AC".to_owned(), on_test);
                (format!("expected {} on {}, but it gets {got}", either(verdicts), scope(tests)), shown)
            })
        }
        Expectation::Message { tests, text } => (!among(tests).iter().any(|test| test.jury_message.contains(text)))
            .then(|| (format!("expected the checker to say {text:?} on {}", scope(tests)), None)),
    }
}

/// The range in words, if the score lies outside it.
fn missed(range: &RangeInclusive<f64>, score: f64) -> Option<String> {
    (score < range.start() - SLACK || score > range.end() + SLACK).then(|| {
        let (low, high) = (decimal(*range.start(), 6), decimal(*range.end(), 6));
        if low == high { low } else { format!("{low} to {high}") }
    })
}

fn on_test(test: &TestResult) -> String {
    format!("{} on {}", test.verdict, test.name)
}

fn either(verdicts: &[Verdict]) -> String {
    verdicts.iter().map(|verdict| verdict.code()).collect::<Vec<_>>().join(" or ")
}
