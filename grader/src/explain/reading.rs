//! A beginner's mistakes with Python's `input`: reading past the end, and computing with the text that it gives.

use std::sync::LazyLock;

use regex::Regex;

use super::cause::{Cause, SourceLine};
use super::diagnoser::{Diagnoser, MAX_TEXT, Observation};
use crate::compare::{Comparison, Mode};
use crate::content::Blob;
use crate::engine::Case;
use crate::fault::Fault;
use crate::runner::is_python;
use crate::sandbox::Termination;
use crate::syntax::{Family, TokenKind, tokens};
use crate::units::count;

pub const READS_TOO_MUCH: &str = "reads more than the input has";
const TEXT_AS_NUMBER: &str = "computes with the text from input()";
const CURE: &str = "`input()` gives text, not a number: write `int(input())` or `float(input())`";
const CURE_FOR_SPLIT: &str = "`input().split()` gives text, not numbers: write `map(int, input().split())`";

/// Put before a program, it makes `input` and its `split` give numbers.
const NUMERIC_INPUT: &str = "\
def _number(text):
    for kind in int, float:
        class Number(kind):
            def strip(self, *how): return self
            def split(self, *how): return [self]
        try: return Number(text)
        except ValueError: pass
    return _Line(text)
class _Line(str):
    def split(self, *how): return [_number(word) for word in str.split(self, *how)]
    def strip(self, *how): return _number(str.strip(self, *how))
def input(prompt='', read=input): return _number(read(prompt))
";

static UNCONVERTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(=|[-+*(,])\s*input\s*\(").expect("the pattern is tested"));
static CONVERTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(int|float|eval)\s*[(,]").expect("the pattern is tested"));

impl Diagnoser<'_> {
    /// Puts a Python crash that comes from reading the input into a beginner's words.
    pub fn reading_mistake(&self, crash: Cause, stderr: &str, case: &Case) -> Result<Cause, Fault> {
        let error = stderr.lines().next_back().unwrap_or_default();
        if crash.kind == READS_TOO_MUCH && error.starts_with("EOFError") && !self.evaluator.rules.is_dialogue() {
            return Ok(Cause { message: self.past_the_end(crash.place.as_ref(), case)?, ..crash });
        }
        if error.contains("str")
            && let Some((_, cure)) = self.unconverted_input()
            && (error.starts_with("TypeError") || error.contains("format code"))
            && self.with_numeric_input(case)?.is_some_and(|run| run.termination == Some(Termination::Exited(0)))
        {
            return Ok(Cause { kind: TEXT_AS_NUMBER.to_owned(), message: format!("{cure} ({error})"), ..crash });
        }
        Ok(crash)
    }

    fn past_the_end(&self, place: Option<&SourceLine>, case: &Case) -> Result<String, Fault> {
        let code = place.and_then(|place| self.own_files.get(&place.file)?.lines().nth(place.line as usize - 1));
        let input = self.read_text(case.input.reader()?)?.map(|text| String::from_utf8_lossy(&text).into_owned());
        let size = input.as_ref().map(|text| format!(" ({})", count(text.lines().count(), "line"))).unwrap_or_default();
        let advice = if code.is_some_and(|code| code.trim_start().starts_with("input(")) {
            "; nobody is there to press Enter, so remove this `input()`"
        } else if input.is_some_and(|text| text.lines().any(|line| line.split_whitespace().nth(1).is_some())) {
            "; one `input()` reads a whole line, and `input().split()` gives the values on it"
        } else {
            ""
        };
        Ok(format!("it reads more lines than the input has{size}, which is an EOFError{advice}"))
    }

    /// A wrong answer that comes from adding, repeating or comparing strings in place of numbers.
    pub fn computes_with_text(&self, case: &Case, output: &str) -> Result<Option<Cause>, Fault> {
        let Some((place, cure)) = self.unconverted_input() else { return Ok(None) };
        if self.is_right_but_for_labels(case, output.as_bytes())? {
            return Ok(None);
        }
        let input = String::from_utf8_lossy(&case.input.head(MAX_TEXT)?).into_owned();
        let values: Vec<_> = input.split_whitespace().collect();
        let are_numbers = values.len() > 1 && values.iter().all(|value| value.parse::<f64>().is_ok());
        let effect =
            if are_numbers && output.trim_end().ends_with(&values.concat()) && self.is_their_sum(&values, case)? {
                "`+` joins two strings, so \"2\" + \"3\" is \"23\""
            } else if let Some(output) = self.with_numeric_input(case)?.and_then(|run| run.output)
                && self.is_right_but_for_labels(case, &output)?
            {
                "it computes with strings, where \"2\" + \"3\" is \"23\", \"2\" * 2 is \"22\" and \"10\" < \"9\""
            } else {
                return Ok(None);
            };
        Ok(Some(Cause::new(TEXT_AS_NUMBER, format!("{cure}; {effect}")).at(Some(place))))
    }

    fn is_their_sum(&self, values: &[&str], case: &Case) -> Result<bool, Fault> {
        let sum: f64 = values.iter().flat_map(|value| value.parse::<f64>()).sum();
        self.accepts(case, Some(format!("{sum}\n").as_bytes()))
    }

    /// One who forgets `int` often prompts too, and that must not hide the greater mistake.
    fn is_right_but_for_labels(&self, case: &Case, output: &[u8]) -> Result<bool, Fault> {
        let comparison = case.setup.comparison.unwrap_or(self.evaluator.rules.comparison);
        let ending = Comparison { mode: Mode::Ending, ..comparison };
        Ok(self.accepts(case, Some(output))?
            || self.evaluator.rules.checkers.is_empty()
                && matches!(comparison.mode, Mode::Tokens | Mode::Lines)
                && ending.compare(self.evaluator.text(case.answer.reader()?), output)?.is_none())
    }

    /// The first line of a Python program that uses what `input` gives without making a number of it, and the cure.
    fn unconverted_input(&self) -> Option<(SourceLine, &'static str)> {
        let (staged, language) = (&self.build.staged, &self.build.toolchain().language);
        let text = self.own_files.get(&staged.main).filter(|_| is_python(&staged.language, language))?;
        let mut code = String::new();
        for token in tokens(text, Family::Python) {
            match token.kind {
                TokenKind::Comment | TokenKind::Text => code.extend(token.text.matches('\n')),
                _ => code += token.text,
            }
        }
        let (line, code) =
            (1..).zip(code.lines()).find(|(_, it)| UNCONVERTED.is_match(it) && !CONVERTED.is_match(it))?;
        Some((
            SourceLine { file: staged.main.clone(), line },
            if code.contains(".split") { CURE_FOR_SPLIT } else { CURE },
        ))
    }

    /// How a copy does whose `input` gives numbers; `None` if that does not build.
    fn with_numeric_input(&self, case: &Case) -> Result<Option<Observation>, Fault> {
        let mut staged = self.build.staged.clone();
        let Some(main) = staged.files.get_mut(&staged.main) else { return Ok(None) };
        *main = Blob::from_bytes([NUMERIC_INPUT.as_bytes(), &main.bytes()?].concat());
        match self.judge.runner.build(&*self.judge.runner.plan_staged(staged)?) {
            Ok(program) => self.observe(&program, case).map(Some),
            Err(Fault::Compile(_)) => Ok(None),
            Err(fault) => Err(fault),
        }
    }
}
