//! Outputs that are nearly right.

use std::collections::HashSet;

use super::cause::Cause;
use crate::compare::{Comparison, Mode};
use crate::text::shorten;
use crate::units::count;

pub const ENDS_EARLY: &str = "output ends early";
pub const NO_OUTPUT: &str = "no output";
const EXTRA_TEXT: &str = "extra text in the output";

/// The answer and the output of one failed test.
pub struct FailedTest<'a> {
    pub answer: String,
    pub output: String,
    /// It is `None` where a checker decides, since the answer may be only one of many.
    pub comparison: Option<Comparison>,
    /// Whether this text would have passed.
    pub accepts: Box<dyn Fn(&str) -> bool + 'a>,
}

/// What is amiss in the first test. The others rule out chance.
pub fn find(tests: &[FailedTest]) -> Option<Cause> {
    let first = tests.first()?;
    // A program that does not fail the same way again is not explained by this run.
    if (first.accepts)(&first.output) {
        return None;
    }
    // The other checks take the answer for the whole of a right output.
    if first.comparison.is_some_and(|comparison| matches!(comparison.mode, Mode::Ending | Mode::Pattern)) {
        return no_output(first);
    }
    let checks = [no_output, letter_case, spacing, digits, extra_words, ends_early];
    checks.iter().find_map(|check| check(first)).or_else(|| extra_numbers(tests))
}

fn words(text: &str) -> Vec<&str> {
    text.split_ascii_whitespace().collect()
}

fn quoted(text: &str) -> String {
    format!("`{}`", shorten(text.trim(), 40))
}

impl FailedTest<'_> {
    fn passes_under(&self, comparison: Comparison) -> bool {
        matches!(comparison.compare(self.answer.as_bytes(), self.output.as_bytes()), Ok(None))
    }

    /// The words that differ, as expected and as printed, if there are equally many.
    fn differences(&self) -> Option<Vec<(&str, &str)>> {
        let (wanted, printed) = (words(&self.answer), words(&self.output));
        (wanted.len() == printed.len()).then(|| wanted.into_iter().zip(printed).filter(|(a, b)| a != b).collect())
    }
}

fn no_output(test: &FailedTest) -> Option<Cause> {
    let message = if test.output.is_empty() { "the output is empty" } else { "the output is only white space" };
    test.output.trim().is_empty().then(|| Cause::new(NO_OUTPUT, message))
}

fn letter_case(test: &FailedTest) -> Option<Cause> {
    let (wanted, printed) = test.differences()?.into_iter().find(|(a, b)| a.eq_ignore_ascii_case(b))?;
    let message = format!("only the letter case is wrong: {} should be {}", quoted(printed), quoted(wanted));
    let is_near = match test.comparison {
        Some(comparison) => test.passes_under(Comparison { ignore_case: true, ..comparison }),
        None => (test.accepts)(&test.output.replace(printed, wanted)),
    };
    is_near.then(|| Cause::new("wrong letter case", message))
}

fn spacing(test: &FailedTest) -> Option<Cause> {
    let comparison =
        test.comparison.filter(|comparison| matches!(comparison.mode, Mode::Lines | Mode::Exact | Mode::Spacing))?;
    let message = "every word is right, but the spaces or line breaks between them are not";
    test.passes_under(Comparison { mode: Mode::Tokens, ..comparison }).then(|| Cause::new("wrong spacing", message))
}

/// Every number that differs is the answer, rounded to the digits that were printed.
fn digits(test: &FailedTest) -> Option<Cause> {
    // The value of its last digit.
    let step = |number: &str| {
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        Some(10f64.powf(exponent.parse::<f64>().ok()? - decimals as f64))
    };
    let is_rounded = |(wanted, printed): &(&str, &str)| {
        let error = (wanted.parse::<f64>().ok()? - printed.parse::<f64>().ok()?).abs();
        Some(step(wanted)? < step(printed)? && error <= step(printed)? * 0.500_001)
    };
    let mut differences = test.differences()?;
    let is_close = |(wanted, printed): &(&str, &str)| {
        test.comparison.is_some_and(|by| matches!(by.compare(wanted.as_bytes(), printed.as_bytes()), Ok(None)))
    };
    differences.retain(|pair| !is_close(pair));
    // A whole number near a fraction is more likely another mistake.
    let is_telling = |(wanted, printed): &&(&str, &str)| {
        printed.contains(['.', 'e', 'E']) || wanted.parse::<f64>().ok() == printed.parse().ok()
    };
    let (wanted, printed) = differences.iter().find(is_telling)?;
    let message = format!("too few digits are printed: {} for {}", quoted(printed), quoted(wanted));
    differences.iter().all(|pair| is_rounded(pair) == Some(true)).then(|| Cause::new("too few digits", message))
}

fn ends_early(test: &FailedTest) -> Option<Cause> {
    let (wanted, printed) = (words(&test.answer), words(&test.output));
    let so_far = count(printed.len(), "token");
    let message = format!("the output is right as far as it goes, but stops after {so_far} of {}", wanted.len());
    (printed.len() < wanted.len() && wanted.starts_with(&printed)).then(|| Cause::new(ENDS_EARLY, message))
}

/// It passes without the lines, or the prompts, or the words, that are unlike anything in the answer.
fn extra_words(test: &FailedTest) -> Option<Cause> {
    let known: HashSet<_> = words(&test.answer).into_iter().collect();
    let is_stray = |word: &str| !known.contains(word) && word.parse::<f64>().is_err();
    let has_stray = |text: &str| text.split_ascii_whitespace().any(is_stray);
    let after_prompt = |line: &str| match line.rfind([':', '=', '>', '?']) {
        Some(end) if has_stray(&line[..=end]) => line[end + 1..].trim_start().to_owned(),
        _ => line.to_owned(),
    };
    let without_strays = |line: &str| Vec::from_iter(words(line).into_iter().filter(|word| !is_stray(word))).join(" ");
    let cleanings: [&dyn Fn(&str) -> String; 3] = [&|_| String::new(), &after_prompt, &without_strays];

    let first = test.output.lines().find(|line| has_stray(line))?;
    let passes = |cleaning: &&dyn Fn(&str) -> String| {
        let cleaned = |line: &str| match has_stray(line) {
            true => Some(cleaning(line)).filter(|rest| !rest.is_empty()),
            false => Some(line.to_owned()),
        };
        let text: String = test.output.lines().filter_map(cleaned).map(|line| line + "\n").collect();
        !text.trim().is_empty() && (test.accepts)(&text)
    };
    let message =
        format!("the right answer is there, but with other text, as in {}; print only the answer", quoted(first));
    cleanings.iter().any(passes).then(|| Cause::new(EXTRA_TEXT, message))
}

/// The answer is the end of every output, or its start. One test, or one answer, could be chance.
fn extra_numbers(tests: &[FailedTest]) -> Option<Cause> {
    let always = |holds: fn(&[&str], &[&str]) -> bool| {
        let is_there = |test: &FailedTest| holds(&words(&test.output), &words(&test.answer));
        tests.iter().all(|test| !test.answer.trim().is_empty() && is_there(test))
    };
    let side = if always(|output, answer| output.ends_with(answer)) {
        "before"
    } else {
        always(|output, answer| output.starts_with(answer)).then_some("after")?
    };
    let message = format!("the right answer is there, but more is printed {side} it; print only the answer");
    tests.iter().any(|test| test.answer != tests[0].answer).then(|| Cause::new(EXTRA_TEXT, message))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::Tolerance;

    fn kind_under(comparison: Comparison, pairs: &[(&'static str, &str)]) -> Option<String> {
        let test = |&(answer, output): &(&'static str, &str)| FailedTest {
            answer: answer.into(),
            output: output.into(),
            comparison: Some(comparison),
            accepts: Box::new(move |text| comparison.compare(answer.as_bytes(), text.as_bytes()).unwrap().is_none()),
        };
        find(&pairs.iter().map(test).collect::<Vec<_>>()).map(|cause| cause.kind)
    }

    fn kind(answer: &'static str, output: &str) -> Option<String> {
        kind_under(Comparison::default(), &[(answer, output)])
    }

    #[test]
    fn names_each_near_miss() {
        for output in
            ["Enter two numbers: 42\n", "a=20 b=22\n42\n", "Sum:42\n", "The sum is 42\n", "42\ndone in 3 ms\n"]
        {
            assert_eq!(kind("42\n", output).unwrap(), EXTRA_TEXT, "{output}");
        }
        assert_eq!(kind("YES\n3\n", "Yes\n3\n").unwrap(), "wrong letter case");
        assert_eq!(kind("1 2 3\n", "1 2\n").unwrap(), ENDS_EARLY);
        assert_eq!(kind("1\n", "\n").unwrap(), NO_OUTPUT);
        assert_eq!(kind("1234567\n", "1.23457e+06\n").unwrap(), "too few digits");
        let close = Comparison { tolerance: Some(Tolerance::either(1e-6)), ..Comparison::default() };
        assert_eq!(kind_under(close, &[("0.333333333 1.0\n", "0.333 1.0000000001\n")]).unwrap(), "too few digits");
        let lines = Comparison { mode: Mode::Lines, ..Comparison::default() };
        assert_eq!(kind_under(lines, &[("1 2\n", "1\n2\n")]).unwrap(), "wrong spacing");
        let numbers = [("3\n", "1 2\n3\n"), ("9\n", "4 5\n9\n")];
        assert_eq!(kind_under(Comparison::default(), &numbers).unwrap(), EXTRA_TEXT);
    }

    #[test]
    fn a_wrong_answer_is_no_near_miss() {
        let wrong =
            [("42", "43"), ("42", "Sum: 43"), ("42", "7 42"), ("YES 3", "Yes 4"), ("2.4", "2"), ("0.3333", "0.34")];
        for (answer, output) in wrong.into_iter().chain([("1 2 3", "1 3"), ("NO", "YES"), ("", "none")]) {
            assert_eq!(kind(answer, output), None, "{output}");
        }
    }
}
