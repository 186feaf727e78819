//! The experiments that find a cause, the cheapest first.

use std::io::Read;

use anyhow::Result;
use rayon::prelude::*;

use super::patient::{LONGEST_TEXT, Patient, Traces};
use super::{Cause, image, near_miss, trace};
use crate::content::Blob;
use crate::language::Variant;
use crate::problem::Rules;
use crate::results::Verdict;
use crate::runner::Executable;
use crate::sandbox::Ending;
use crate::syntax::{Family, Kind, tokens};

/// Of the files that contest programs read and write.
const DATA_EXTENSIONS: [&str; 8] = ["in", "inp", "txt", "dat", "out", "ans", "sol", "res"];

impl Patient<'_> {
    pub fn cause(&self) -> Result<Option<Cause>> {
        let verdict = self.entry.verdict;
        if verdict == Verdict::CompileError {
            return Ok(self.older_standard());
        }
        let Some(&test) = self.failing.first() else { return Ok(None) };
        let program = &*self.judge.runner.build(&self.build)?;
        let on_test = |cause: Cause| Cause { test: cause.test.or(Some(test)), ..cause };
        if let Some(cause) = self.missing_file(program, test)? {
            return Ok(Some(on_test(cause)));
        }
        let cause = match verdict {
            Verdict::RuntimeError => self.crash(program, test)?,
            Verdict::WrongAnswer | Verdict::Partial => match self.near_miss(program)? {
                // A program that stops short or prints nonsense has often gone wrong before.
                Some(cause) if cause.kind != near_miss::ENDS_EARLY && cause.kind != near_miss::NO_OUTPUT => Some(cause),
                symptom => self.hidden_fault(program)?.or(symptom),
            },
            Verdict::MemoryLimit => match image::excess(program, self.examiner.rules.limits.memory) {
                Some(excess) => Some(Cause::new("global variables too large", excess)),
                None => self.checked_run(test)?.filter(|cause| cause.kind == trace::STACK_OVERFLOW),
            },
            _ => None,
        };
        Ok(cause.map(on_test))
    }

    fn older_standard(&self) -> Option<Cause> {
        let builds = |flag: &&String| {
            let variant = Variant { flags: vec![(*flag).clone()], ..Variant::default() };
            self.judge.runner.build(&self.judge.runner.variant(&self.build, &variant)).is_ok()
        };
        let flag = self.build.kit.toolchain.language.older_standards.par_iter().find_first(builds)?;
        let message =
            format!("it builds with {flag}, but uses a name or a feature that the newer standard has changed");
        Some(Cause::new("written for an older standard", message))
    }

    fn crash(&self, program: &Executable, test: usize) -> Result<Option<Cause>> {
        let traces = self.observe(program, test)?;
        let reported = self.lift(&traces);
        if let (None, Some(Ending::Exited(status @ 1..))) = (&reported, traces.ending)
            && self.is_right(test, &traces)?
        {
            let message = format!("the output is right, but the program ends with exit status {status} instead of 0");
            return Ok(Some(Cause::new("non-zero exit status", message)));
        }
        if reported.as_ref().is_some_and(|cause| cause.place.is_some()) {
            return Ok(reported);
        }
        // Checks make frames larger, so they can overflow a stack that was not what failed.
        let ran_off =
            !matches!(traces.ending, Some(Ending::Exited(_) | Ending::Signalled(libc::SIGABRT | libc::SIGFPE)));
        Ok(self.checked_run(test)?.filter(|cause| ran_off || cause.kind != trace::STACK_OVERFLOW).or(reported))
    }

    /// A fault that the checks catch where the output was wrong, and not also where it was right.
    fn hidden_fault(&self, program: &Executable) -> Result<Option<Cause>> {
        for &test in &self.failing {
            let Some(cause) = self.checked_run(test)?.filter(|cause| cause.place.is_some()) else { continue };
            let is_proven = cause.kind == trace::SIGNED_OVERFLOW
                && cause.message.ends_with("`int`")
                && self.lacks_64_bits(program, test)?;
            for &passed in self.passing.iter().filter(|_| !is_proven) {
                if self.checked_run(passed)?.is_some_and(|other| other.place == cause.place) {
                    return Ok(None);
                }
            }
            return Ok(Some(Cause { test: Some(test), ..cause }).filter(|cause| cause.kind != trace::STACK_OVERFLOW));
        }
        Ok(None)
    }

    /// Whether the answer has a number that an `int` cannot hold, and the output has none.
    fn lacks_64_bits(&self, program: &Executable, test: usize) -> Result<bool> {
        let is_wide = |word: &str| word.parse::<i64>().is_ok_and(|number| i32::try_from(number).is_err());
        let has_wide = |text: &[u8]| String::from_utf8_lossy(text).split_ascii_whitespace().any(is_wide);
        Ok(has_wide(&self.case(test).answer.head(LONGEST_TEXT)?)
            && self.observe(program, test)?.output.is_some_and(|output| !has_wide(&output)))
    }

    /// What the build with run-time checks reports on a test, if the language has one.
    fn checked_run(&self, test: usize) -> Result<Option<Cause>> {
        let (runner, variant) = (&self.judge.runner, self.build.kit.toolchain.language.debug.as_ref());
        let Some(Ok(checked)) = variant.map(|variant| runner.build(&runner.variant(&self.build, variant))) else {
            return Ok(None);
        };
        Ok(self.lift(&self.observe_leniently(&checked, test)?))
    }

    fn lift(&self, traces: &Traces) -> Option<Cause> {
        let files = self.own_files();
        let files: Vec<_> = files.iter().map(|(name, text)| (*name, text.lines().count())).collect();
        let has_failed = traces.ending != Some(Ending::Exited(0));
        // A Java thread can die while its program exits normally, but other programs may only be logging.
        (has_failed || self.build.staged.language == "java").then_some(())?;
        trace::lift(&self.build.staged.language, &traces.stderr, &files)
    }

    fn is_right(&self, test: usize, traces: &Traces) -> Result<bool> {
        let Some(output) = &traces.output else { return Ok(false) };
        let outcome = self.examiner.judge_text(self.case(test), &Blob::from_bytes(output.as_slice()))?;
        Ok(outcome.verdict_for(0.0) == Verdict::Accepted)
    }

    fn near_miss(&self, program: &Executable) -> Result<Option<Cause>> {
        let mut samples = Vec::new();
        for &test in &self.failing {
            let (traces, case, mut answer) = (self.observe(program, test)?, self.case(test), Vec::new());
            if let Some(crash) = self.lift(&traces) {
                return Ok(Some(Cause { test: Some(test), ..crash }));
            }
            self.examiner.text(case.answer.reader()?).take(LONGEST_TEXT + 1).read_to_end(&mut answer)?;
            let Some(output) = traces.output.filter(|_| answer.len() as u64 <= LONGEST_TEXT) else { break };
            let comparison = case.setup.comparison.unwrap_or(self.examiner.rules.comparison);
            let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
            samples.push(near_miss::Sample {
                answer: text(&answer),
                output: text(&output),
                comparison: self.examiner.rules.checkers.is_empty().then_some(comparison),
                accepts: Box::new(move |text| {
                    let traces = Traces { output: Some(text.into()), ..Traces::default() };
                    self.is_right(test, &traces).unwrap_or(false)
                }),
            });
        }
        Ok(near_miss::find(&samples))
    }

    /// Offers the files that the source names. It is their lack that fails it only if that makes a difference.
    fn missing_file(&self, program: &Executable, test: usize) -> Result<Option<Cause>> {
        let rules = self.examiner.rules;
        let mut named = self.data_files();
        named.retain(|(name, _)| ![&rules.input_file, &rules.output_file].contains(&&Some(name.clone())));
        let is_output = |name: &str| ["out", "ans", "sol", "res"].iter().any(|sign| name.to_lowercase().contains(sign));
        let is_input = |name: &str| name.to_lowercase().ends_with(".in") || name.to_lowercase().ends_with(".inp");
        let is_written = |(name, _): &&(String, _)| is_output(name) && !is_input(name);
        let (input, output) = (named.iter().find(|file| !is_written(file)), named.iter().find(is_written));
        let Some((_, place)) = input.or(output).filter(|_| !rules.is_dialogue() && self.passing.len() < 2) else {
            return Ok(None);
        };

        let name = |file: Option<&(String, _)>| file.map(|(name, _)| name.clone());
        let input_file = name(input).or(rules.input_file.clone());
        let offered = Rules { input_file, output_file: name(output).or(rules.output_file.clone()), ..rules.clone() };
        let (before, after) = (self.observe(program, test)?, self.observe_under(&offered, program, test)?);
        let speaks = |traces: &Traces| traces.output.as_ref().is_none_or(|output| !output.trim_ascii().is_empty());
        let is_cured =
            self.is_right(test, &after)? && !self.is_right(test, &before)? || speaks(&after) && !speaks(&before);
        let names = [name(input), name(output)].into_iter().flatten().collect::<Vec<_>>().join(" and ");
        let streams = [(&rules.input_file, "stdin"), (&rules.output_file, "stdout")];
        let [from, to] = streams.map(|(file, stream)| file.as_deref().unwrap_or(stream));
        let message = format!("it opens {names}, but this problem's programs read {from} and write {to}");
        let cause = Cause { place: Some(place.clone()), ..Cause::new("opens a file that is not offered", message) };
        Ok((is_cured && after.ending == Some(Ending::Exited(0))).then_some(cause))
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
