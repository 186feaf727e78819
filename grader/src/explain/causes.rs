//! The experiments that find a cause, the cheapest first.

use std::io::Read;

use std::sync::Arc;

use anyhow::Result;

use super::diagnoser::{ChosenTests, Diagnoser, MAX_TEXT, Observation};
use super::{Cause, elf, near_miss, trace};
use crate::content::Blob;
use crate::engine::Case;
use crate::fault::Fault;
use crate::language::Variant;
use crate::problem::Rules;
use crate::results::Verdict;
use crate::runner::Executable;
use crate::sandbox::Termination;
use crate::syntax::{Family, Kind, tokens};

/// The extensions of the files that contest programs read and write.
const DATA_EXTENSIONS: [&str; 8] = ["in", "inp", "txt", "dat", "out", "ans", "sol", "res"];

impl Diagnoser<'_> {
    pub fn cause(&self, verdict: Verdict, tests: &ChosenTests) -> Result<Option<Cause>> {
        let Some(&test) = tests.failing.first() else { return Ok(None) };
        let (program, case) = (&*self.judge.runner.build(&self.build)?, self.case(test));
        let on_test = |cause: Cause| Some(Cause { test: cause.test.or(Some(test)), ..cause });
        if tests.passing.len() < 2
            && let Some(cause) = self.missing_file(program, case)?
        {
            return Ok(on_test(cause));
        }
        if let Some(cause) = self.habit_at_run_time(case)? {
            return Ok(on_test(cause));
        }
        let cause = match verdict {
            Verdict::RuntimeError => self.crash(program, case)?,
            Verdict::WrongAnswer | Verdict::Partial => self.wrong_output(program, tests)?,
            Verdict::MemoryLimit => match elf::excess(program, self.evaluator.rules.limits.memory) {
                Some(excess) => Some(Cause::new("global variables too large", excess)),
                None => match self.debug_run(case)? {
                    Some(cause) if cause.kind == trace::STACK_OVERFLOW => Some(cause),
                    _ => self.missing_return(case, tests)?,
                },
            },
            _ => self.missing_return(case, tests)?,
        };
        Ok(cause.and_then(on_test))
    }

    pub fn crash(&self, program: &Executable, case: &Case) -> Result<Option<Cause>> {
        let observed = self.observe(program, case)?;
        let reported = self.reported_crash(&observed);
        if let (None, Some(Termination::Exited(status @ 1..))) = (&reported, observed.termination)
            && self.is_right(case, &observed)?
        {
            let message = format!("the output is right, but the program ends with exit status {status} instead of 0");
            return Ok(Some(Cause::new("non-zero exit status", message)));
        }
        if reported.as_ref().is_some_and(|cause| cause.place.is_some()) {
            return Ok(reported);
        }
        // Checks make frames larger, so they can overflow a stack that was not what failed.
        let may_be_stack = !matches!(
            observed.termination,
            Some(Termination::Exited(_) | Termination::Signalled(libc::SIGABRT | libc::SIGFPE))
        );
        let checked = self.debug_run(case)?.filter(|cause| may_be_stack || cause.kind != trace::STACK_OVERFLOW);
        Ok(checked.or(reported).or_else(|| self.caught_exception(&observed.stderr)))
    }

    fn wrong_output(&self, program: &Executable, tests: &ChosenTests) -> Result<Option<Cause>> {
        let (mut failed, mut caught) = (Vec::new(), None);
        for &test in &tests.failing {
            let (case, mut answer) = (self.case(test), Vec::new());
            let observed = self.observe(program, case)?;
            let on_test = |cause| Cause { test: Some(test), ..cause };
            if let Some(crash) = self.reported_crash(&observed) {
                return Ok(Some(on_test(crash)));
            }
            self.evaluator.text(case.answer.reader()?).take(MAX_TEXT + 1).read_to_end(&mut answer)?;
            let answer = String::from_utf8_lossy(&answer).into_owned();
            let output = observed.output.as_deref().map(|output| String::from_utf8_lossy(output).into_owned());
            // Where the answer itself has_output of an exception, printing one is the task.
            if let Some(output) = output.as_ref().filter(|_| self.caught_exception(&answer).is_none())
                && let Some(printed) = self.caught_exception(output)
            {
                return Ok(Some(on_test(printed)));
            }
            caught = caught.or(self.caught_exception(&observed.stderr).map(on_test));
            let Some(output) = output.filter(|_| answer.len() as u64 <= MAX_TEXT) else { break };
            let comparison = case.setup.comparison.unwrap_or(self.evaluator.rules.comparison);
            failed.push(near_miss::FailedTest {
                answer,
                output,
                comparison: self.evaluator.rules.checkers.is_empty().then_some(comparison),
                accepts: Box::new(move |text| {
                    let observed = Observation { output: Some(text.into()), ..Observation::default() };
                    self.is_right(case, &observed).unwrap_or(false)
                }),
            });
        }

        let symptom = match near_miss::find(&failed) {
            Some(cause) if cause.kind != near_miss::ENDS_EARLY && cause.kind != near_miss::NO_OUTPUT => {
                return Ok(Some(cause));
            }
            // A program that stops short has often gone wrong before.
            symptom => symptom,
        };
        // Programs also catch exceptions on purpose, as at the end of the input. So one is blamed only if the output
        // stops short or there are passed tests to compare with, and if none of those has it.
        if let Some(caught) = caught.filter(|_| symptom.is_some() || !tests.passing.is_empty()) {
            let mut is_harmless = false;
            for &passed in &tests.passing {
                let there = self.caught_exception(&self.observe(program, self.case(passed))?.stderr);
                is_harmless |= there.is_some_and(|other| other.place == caught.place);
            }
            if !is_harmless {
                return Ok(Some(caught));
            }
        }
        Ok(self.undefined_behaviour(program, tests)?.or(symptom))
    }

    /// A fault that the checks catch where the output was wrong, and not also where it was right.
    fn undefined_behaviour(&self, program: &Executable, tests: &ChosenTests) -> Result<Option<Cause>> {
        for &test in &tests.failing {
            let Some(cause) = self.debug_run(self.case(test))?.filter(|cause| cause.place.is_some()) else { continue };
            let is_proven = cause.kind == trace::SIGNED_OVERFLOW
                && cause.message.ends_with("`int`")
                && self.lacks_64_bits(program, self.case(test))?;
            let is_cause = cause.kind != trace::STACK_OVERFLOW && (is_proven || !self.is_harmless(&cause, tests)?);
            return Ok(is_cause.then_some(Cause { test: Some(test), ..cause }));
        }
        Ok(None)
    }

    /// Optimised C++ runs on past the end of a function that returns no value, often in a loop that never ends.
    fn missing_return(&self, case: &Case, tests: &ChosenTests) -> Result<Option<Cause>> {
        // The compiler can clear most programs, which saves running a slow one again.
        let strict = Variant { flags: vec!["-O0".into(), "-Werror=return-type".into()], ..Variant::default() };
        if self.build.staged.language != "cpp" || self.build_variant(&strict)?.is_some() {
            return Ok(None);
        }
        match self.debug_run(case)? {
            Some(cause) if cause.kind == trace::MISSING_RETURN && !self.is_harmless(&cause, tests)? => Ok(Some(cause)),
            _ => Ok(None),
        }
    }

    /// Whether the checks blame the same line on a test that was passed.
    fn is_harmless(&self, cause: &Cause, tests: &ChosenTests) -> Result<bool> {
        for &passed in &tests.passing {
            if self.debug_run(self.case(passed))?.is_some_and(|other| other.place == cause.place) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the answer has a number that an `int` cannot hold, and the output has none.
    fn lacks_64_bits(&self, program: &Executable, case: &Case) -> Result<bool> {
        let is_wide = |word: &str| word.parse::<i64>().is_ok_and(|number| i32::try_from(number).is_err());
        let has_wide = |text: &[u8]| String::from_utf8_lossy(text).split_ascii_whitespace().any(is_wide);
        Ok(has_wide(&case.answer.head(MAX_TEXT)?)
            && self.observe(program, case)?.output.is_some_and(|output| !has_wide(&output)))
    }

    /// `None` if it does not build that way.
    fn build_variant(&self, variant: &Variant) -> Result<Option<Arc<Executable>>, Fault> {
        match self.judge.runner.build_variant(&self.build, variant) {
            Err(Fault::Compile(_)) => Ok(None),
            built => built.map(Some),
        }
    }

    /// What the build with run-time checks reports on a test, if the language has one.
    fn debug_run(&self, case: &Case) -> Result<Option<Cause>> {
        let Some(variant) = &self.build.toolchain().language.debug else { return Ok(None) };
        let Some(checked) = self.build_variant(variant)? else { return Ok(None) };
        Ok(self.reported_crash(&self.observe_leniently(&checked, case)?))
    }

    /// The crash that the runtime reported. A program that exits normally is only logging, unless a thread of it died.
    fn reported_crash(&self, observed: &Observation) -> Option<Cause> {
        let thread_died = ["Exception in thread ", " panicked at "].iter().any(|sign| observed.stderr.contains(sign));
        let has_crashed = observed.termination != Some(Termination::Exited(0)) || thread_died;
        self.parse(trace::crash, &observed.stderr).filter(|_| has_crashed)
    }

    /// An exception that the program printed into this text. Without a handler, the words are the program's own.
    fn caught_exception(&self, text: &str) -> Option<Cause> {
        let handles = |source: &str| ["catch", "except", "recover"].iter().any(|word| source.contains(word));
        self.parse(trace::caught, text).filter(|_| self.own_files().iter().any(|(_, source)| handles(source)))
    }

    fn parse(&self, parser: fn(&str, &str, &trace::Files) -> Option<Cause>, text: &str) -> Option<Cause> {
        let files = self.own_files();
        let files: Vec<_> = files.iter().map(|(name, text)| (*name, text.lines().count())).collect();
        parser(&self.build.staged.language, text, &files)
    }

    fn is_right(&self, case: &Case, observed: &Observation) -> Result<bool> {
        let Some(output) = &observed.output else { return Ok(false) };
        let outcome = self.evaluator.judge_text(case, &Blob::from_bytes(output.as_slice()))?;
        Ok(outcome.is_full_pass())
    }

    /// Offers the files that the source names. It is their lack that fails it only if that makes a difference.
    fn missing_file(&self, program: &Executable, case: &Case) -> Result<Option<Cause>> {
        let rules = &self.evaluator.rules;
        let mut named = self.data_files();
        named.retain(|(name, _)| ![&rules.input_file, &rules.output_file].contains(&&Some(name.clone())));
        let is_output = |name: &str| ["out", "ans", "sol", "res"].iter().any(|sign| name.to_lowercase().contains(sign));
        let is_input = |name: &str| name.to_lowercase().ends_with(".in") || name.to_lowercase().ends_with(".inp");
        let is_written = |(name, _): &&(String, _)| is_output(name) && !is_input(name);
        let (input, output) = (named.iter().find(|file| !is_written(file)), named.iter().find(is_written));
        let Some((_, place)) = input.or(output).filter(|_| !rules.is_dialogue()) else {
            return Ok(None);
        };

        let name = |file: Option<&(String, _)>| file.map(|(name, _)| name.clone());
        let input_file = name(input).or(rules.input_file.clone());
        let offered = Rules { input_file, output_file: name(output).or(rules.output_file.clone()), ..rules.clone() };
        let (before, after) = (self.observe(program, case)?, self.observe_under(&offered, program, case)?);
        let has_output =
            |observed: &Observation| observed.output.as_ref().is_none_or(|output| !output.trim_ascii().is_empty());
        let is_cured = self.is_right(case, &after)? && !self.is_right(case, &before)?
            || has_output(&after) && !has_output(&before);
        let names = [name(input), name(output)].into_iter().flatten().collect::<Vec<_>>().join(" and ");
        let streams = [(&rules.input_file, "stdin"), (&rules.output_file, "stdout")];
        let [from, to] = streams.map(|(file, stream)| file.as_deref().unwrap_or(stream));
        let message = format!("it opens {names}, but this problem's programs read {from} and write {to}");
        let cause = Cause { place: Some(place.clone()), ..Cause::new("opens a file that is not offered", message) };
        Ok((is_cured && after.termination == Some(Termination::Exited(0))).then_some(cause))
    }

    /// The strings in the source that look like the name of an input or an output, each with its place.
    fn data_files(&self) -> Vec<(String, (String, u32))> {
        let is_data = |name: &&str| {
            let (stem, extension) = name.rsplit_once('.').unwrap_or_default();
            let is_plain =
                !stem.is_empty() && stem.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
            is_plain && name.len() < 100 && DATA_EXTENSIONS.contains(&extension.to_lowercase().as_str())
        };
        let mut found = Vec::new();
        for (file, text) in self.own_files() {
            let mut line = 1;
            for token in tokens(&text, Family::of_file(file).unwrap_or(Family::Generic)) {
                let name = Some(token.text.trim_matches(['"', '\''])).filter(|_| token.kind == Kind::Text);
                found.extend(name.filter(is_data).map(|name| (name.to_owned(), (file.to_owned(), line))));
                line += token.text.matches('\n').count() as u32;
            }
        }
        found
    }
}
