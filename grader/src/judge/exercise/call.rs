//! Holds what a call did against what its doctest expects.

use std::io;

use super::report::Report;
use super::value::{is_literal, same_value};
use super::{brief, failed};
use crate::compare::{Comparison, Excerpts, Mode};
use crate::engine::{Outcome, Remark};
use crate::results::Verdict;
use crate::syntax::{Family, TokenKind, tokens};

pub struct Call<'a> {
    /// The last example of the test's script, without its prompts and its comments.
    source: String,
    /// Its comments, which may hold doctest's directives.
    comments: String,
    expected: &'a str,
    comparison: &'a Comparison,
}

impl<'a> Call<'a> {
    pub fn new(script: &str, expected: &'a str, comparison: &'a Comparison) -> Self {
        let example =
            script.rsplit("\n>>> ").next().unwrap_or(script).trim_start_matches(">>> ").replace("\n... ", "\n");
        let (mut source, mut comments) = (String::new(), String::new());
        for token in tokens(&example, Family::Python) {
            match token.kind {
                TokenKind::Comment => comments += token.text,
                TokenKind::Space => source += " ",
                _ => source += token.text,
            }
        }
        Self { source: brief(source.trim()), comments, expected, comparison }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn judge(&self, report: &Report) -> io::Result<Outcome> {
        if self.is_met(report)? {
            return Ok(Outcome::new(Verdict::Accepted, ""));
        }
        let (returned, printed) = (report.get("returned"), report.printed());
        let wants_value = self.wants_value(report);
        let shows_print = !printed.trim().is_empty() && (!wants_value || returned.is_none());
        let (verdict, did) = match (report.get("raised"), returned) {
            (Some(_), _) if report.get("exited").is_some() => (Verdict::RuntimeError, "ended the program".to_owned()),
            (Some(raised), _) if self.exception().is_some() => {
                (Verdict::WrongAnswer, format!("raised {}", brief(raised)))
            }
            (Some(raised), _) => (Verdict::RuntimeError, format!("raised {}", brief(raised))),
            (None, None) if shows_print && !wants_value => {
                (Verdict::WrongAnswer, format!("printed {}", quoted(printed)))
            }
            (None, None) if !wants_value && self.exception().is_none() => {
                (Verdict::WrongAnswer, "printed nothing".into())
            }
            (None, value) => {
                let also = if shows_print { format!("printed {} and ", quoted(printed)) } else { String::new() };
                (Verdict::WrongAnswer, format!("{also}returned {}", brief(value.unwrap_or("None"))))
            }
        };
        let wanted = match self.exception() {
            Some(exception) => format!("it to raise {}", brief(exception)),
            None if self.expected.is_empty() => "nothing".to_owned(),
            None if wants_value || returned.is_some() && self.expected.trim().ends_with([')', '>']) => {
                brief(self.expected)
            }
            None => format!("it to print {}", quoted(self.expected_print(report))),
        };
        let earlier = report.get("earlier").map(|earlier| format!("\nbefore that, {}", brief(earlier)));
        let message = format!("{} {did}, expected {wanted}{}", self.source, earlier.unwrap_or_default());
        if verdict == Verdict::RuntimeError {
            return Ok(failed(verdict, message, None));
        }

        // The message says all there is to say of short results.
        let actual = format!("{}{}", if shows_print { printed } else { "" }, returned.unwrap_or_default());
        let expected = if wants_value { self.expected } else { self.expected_print(report) };
        let is_long = [expected, &actual].iter().any(|text| brief(text) != text.trim());
        let mut outputs = None;
        if is_long && self.exception().is_none() {
            let by_lines = Comparison { mode: Mode::Lines, ..*self.comparison };
            let difference = by_lines.compare(expected.as_bytes(), actual.as_bytes())?;
            let heads = || Excerpts::heads(expected.as_bytes(), actual.as_bytes());
            outputs = Some(difference.map_or_else(heads, |difference| Ok(difference.excerpts))?);
        }
        let mut outcome = failed(verdict, message, outputs);
        if wants_value && returned.is_none() && shows_print {
            let is_answer = self.same_print(self.expected, printed)?;
            outcome.evidence.get_or_insert_default().remark =
                Some(if is_answer { Remark::PrintedAnswer } else { Remark::PrintedAndGaveNone });
        }
        Ok(outcome)
    }

    fn is_met(&self, report: &Report) -> io::Result<bool> {
        if let Some(raised) = report.get("raised") {
            let wanted = self.exception().unwrap_or(self.expected.trim());
            return Ok(report.get("missing").is_none() && self.same_exception(wanted, raised, report));
        }
        if self.exception().is_some() {
            return Ok(false);
        }
        // Where only a value is expected, what a program prints on its way there is its own business.
        let returns = |expected: &str| {
            let mut spellings = report.get("returned").into_iter().chain(report.get("plain"));
            spellings.any(|value| same_value(self.comparison, expected, value) || self.elides(expected, value))
        };
        if report.get("returned").is_some() {
            let (above, last) = self.expected.trim_end().rsplit_once('\n').unwrap_or_default();
            return Ok(returns(self.expected) || returns(last) && self.same_print(above, report.printed())?);
        }
        if self.wants_value(report) {
            return Ok(self.expected.trim() == "None");
        }
        let is_assertion = self.expected == "None\n" && self.source.contains("assert");
        Ok(is_assertion || self.same_print(self.expected_print(report), report.printed())?)
    }

    /// Doctest cannot tell `return False` from `print(False)`. Here a literal must be returned.
    fn wants_value(&self, report: &Report) -> bool {
        !self.only_prints(report) && is_literal(self.expected)
    }

    fn only_prints(&self, report: &Report) -> bool {
        report.get("statement").is_some() || self.source.starts_with("print(")
    }

    /// A last line `None` is the call's value, and marks all above it as printed.
    fn expected_print(&self, report: &Report) -> &str {
        match self.expected.strip_suffix("None\n") {
            Some(above)
                if above.ends_with('\n') && !self.only_prints(report) && !report.printed().ends_with("None\n") =>
            {
                above
            }
            _ => self.expected,
        }
    }

    fn same_print(&self, expected: &str, printed: &str) -> io::Result<bool> {
        let [expected, printed] = [expected, printed].map(|text| match self.has_option("NORMALIZE_WHITESPACE") {
            true => Vec::from_iter(text.split_whitespace()).join(" ") + "\n",
            false => text.strip_suffix('\n').unwrap_or(text).to_owned() + "\n",
        });
        if expected.trim().is_empty() {
            return Ok(printed.trim().is_empty());
        }
        Ok(self.elides(&expected, &printed)
            || self.comparison.compare(expected.as_bytes(), printed.as_bytes())?.is_none())
    }

    /// The end of an expected traceback, such as `ValueError: no marks`.
    fn exception(&self) -> Option<&str> {
        let mut rest = self.expected.strip_prefix("Traceback (")?;
        loop {
            rest = rest.split_once('\n')?.1;
            if rest.starts_with(char::is_alphabetic) {
                return Some(rest.trim_end());
            }
        }
    }

    /// A subclass will do, and so will any message where none is expected.
    fn same_exception(&self, wanted: &str, raised: &str, report: &Report) -> bool {
        let (class, message) = wanted.split_once(':').unwrap_or((wanted, ""));
        let class = class.rsplit('.').next().unwrap_or(class).trim();
        let said = raised.split_once(':').map_or("", |(_, said)| said);
        let any_message = message.trim().is_empty() || self.has_option("IGNORE_EXCEPTION_DETAIL");
        report.get("classes").unwrap_or_default().split(' ').any(|known| known == class)
            && (any_message || matches_with_ellipses(message, said))
    }

    fn elides(&self, expected: &str, actual: &str) -> bool {
        self.has_option("ELLIPSIS") && matches_with_ellipses(expected, actual)
    }

    fn has_option(&self, option: &str) -> bool {
        self.comments.split_once("doctest:").is_some_and(|(_, options)| options.contains(&format!("+{option}")))
    }
}

/// `...` stands for any text.
fn matches_with_ellipses(pattern: &str, text: &str) -> bool {
    let pieces = Vec::from_iter(pattern.trim().split("..."));
    let [first, middle @ .., last] = &pieces[..] else { return pattern.trim() == text.trim() };
    let Some(mut rest) = text.trim().strip_prefix(first) else { return false };
    for piece in middle {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", brief(text))
}
