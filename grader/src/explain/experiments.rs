//! The experiments that find a cause, the cheapest first.

use std::cell::OnceCell;
use std::sync::Arc;

use super::cause::Cause;
use super::diagnoser::{ChosenTests, Diagnoser, MAX_TEXT, Observation};
use super::{elf, modules, near_miss, trace};
use crate::content::notebook::is_notebook;
use crate::engine::Case;
use crate::fault::Fault;
use crate::language::Variant;
use crate::results::Verdict;
use crate::runner::Executable;
use crate::sandbox::Termination;

impl Diagnoser<'_> {
    pub fn cause(&self, verdict: Verdict, tests: &ChosenTests) -> Result<Option<Cause>, Fault> {
        let Some(&test) = tests.failing.first() else { return Ok(None) };
        let (program, case) = (&*self.judge.runner.build(&self.build)?, self.case(test));
        if tests.passing.len() < 2
            && let Some(cause) = self.missing_file(program, case)?
        {
            return Ok(Some(cause.on_test(test)));
        }
        if let Some(cause) = self.habit_at_run_time(case)? {
            return Ok(Some(cause.on_test(test)));
        }
        let cause = match verdict {
            Verdict::RuntimeError => self.crash(program, case)?,
            Verdict::WrongAnswer | Verdict::Partial => self.wrong_output(program, tests)?,
            Verdict::MemoryLimit => self.out_of_memory(program, case, tests)?,
            _ => self.missing_return(case, tests)?,
        };
        let cause = if cause.is_some() { cause } else { self.harmless_command(program, case, verdict)? };
        Ok(cause.map(|cause| Cause { test: cause.test.or(Some(test)), ..cause }))
    }

    fn out_of_memory(&self, program: &Executable, case: &Case, tests: &ChosenTests) -> Result<Option<Cause>, Fault> {
        if let Some(excess) = elf::excess(program, self.evaluator.rules.limits.memory)? {
            return Ok(Some(Cause::new("global variables too large", excess)));
        }
        match self.debug_run(case)? {
            Some(cause) if cause.kind == trace::STACK_OVERFLOW => Ok(Some(cause)),
            _ => self.missing_return(case, tests),
        }
    }

    pub fn crash(&self, program: &Executable, case: &Case) -> Result<Option<Cause>, Fault> {
        let observed = self.observe(program, case)?;
        let reported = self.reported_crash(&observed).map(|crash| modules::explain_import(crash, &observed.stderr));
        let reported = reported.map(|crash| self.reading_mistake(crash, &observed.stderr, case)).transpose()?;
        if let (None, Some(Termination::Exited(status @ 1..))) = (&reported, observed.termination)
            && self.accepts(case, observed.output.as_deref())?
        {
            let message = format!("the output is right, but the program ends with exit status {status} instead of 0");
            return Ok(Some(Cause::new("non-zero exit status", message)));
        }
        // Optimised C# often names a line before the right one.
        if reported.as_ref().is_some_and(|cause| cause.place.is_some()) && self.build.staged.language != "csharp" {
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

    fn wrong_output(&self, program: &Executable, tests: &ChosenTests) -> Result<Option<Cause>, Fault> {
        let checker_fault = &OnceCell::new();
        let (mut failed, mut caught) = (Vec::new(), None);
        for &test in &tests.failing {
            let case = self.case(test);
            let observed = self.observe(program, case)?;
            if let Some(crash) = self.reported_crash(&observed) {
                return Ok(Some(crash.on_test(test)));
            }
            let [answer, output] = [self.read_text(case.answer.reader()?)?, observed.output]
                .map(|bytes| Some(String::from_utf8_lossy(&bytes?).into_owned()));
            // Where the answer itself holds an exception, printing one is the task.
            if let Some(printed) = output.as_ref().and_then(|output| self.caught_exception(output))
                && answer.as_ref().is_none_or(|answer| self.caught_exception(answer).is_none())
            {
                return Ok(Some(printed.on_test(test)));
            }
            caught = caught.or(self.caught_exception(&observed.stderr).map(|cause| cause.on_test(test)));
            let (Some(answer), Some(output)) = (answer, output) else { break };
            if let Some(cause) = self.computes_with_text(case, &output)? {
                return Ok(Some(cause.on_test(test)));
            }
            let comparison = case.setup.comparison.unwrap_or(self.evaluator.rules.comparison);
            failed.push(near_miss::FailedTest {
                answer,
                output,
                comparison: self.evaluator.rules.checkers.is_empty().then_some(comparison),
                accepts: Box::new(move |text| match self.accepts(case, Some(text.as_bytes())) {
                    Ok(is_accepted) => is_accepted,
                    Err(fault) => {
                        checker_fault.get_or_init(|| fault);
                        false
                    }
                }),
            });
        }

        let near_miss = near_miss::find(&failed);
        if let Some(fault) = checker_fault.get() {
            return Err(fault.clone());
        }
        let symptom = match near_miss {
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
        if symptom.as_ref().is_some_and(|cause| cause.kind == near_miss::NO_OUTPUT)
            && is_notebook(&self.build.staged.main)
        {
            let message = "the output is empty: Jupyter shows a cell's last value, but only `print` counts as output";
            return Ok(Some(Cause::new(near_miss::NO_OUTPUT, message)));
        }
        Ok(self.undefined_behaviour(program, tests)?.or(symptom))
    }

    /// A fault that the checks catch where the output was wrong, and not also where it was right.
    fn undefined_behaviour(&self, program: &Executable, tests: &ChosenTests) -> Result<Option<Cause>, Fault> {
        for &test in &tests.failing {
            let Some(cause) = self.debug_run(self.case(test))?.filter(|cause| cause.place.is_some()) else { continue };
            let is_proven = cause.kind == trace::SIGNED_OVERFLOW
                && cause.message.ends_with("`int`")
                && self.lacks_64_bits(program, self.case(test))?;
            let is_cause = cause.kind != trace::STACK_OVERFLOW && (is_proven || !self.is_harmless(&cause, tests)?);
            return Ok(is_cause.then_some(cause.on_test(test)));
        }
        Ok(None)
    }

    /// Optimised C++ runs on past the end of a function that returns no value, often in a loop that never ends.
    fn missing_return(&self, case: &Case, tests: &ChosenTests) -> Result<Option<Cause>, Fault> {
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
    fn is_harmless(&self, cause: &Cause, tests: &ChosenTests) -> Result<bool, Fault> {
        for &passed in &tests.passing {
            if self.debug_run(self.case(passed))?.is_some_and(|other| other.place == cause.place) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the answer has a number that an `int` cannot hold, and the output has none.
    fn lacks_64_bits(&self, program: &Executable, case: &Case) -> Result<bool, Fault> {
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
    fn debug_run(&self, case: &Case) -> Result<Option<Cause>, Fault> {
        let Some(variant) = &self.build.toolchain().language.debug else { return Ok(None) };
        let Some(checked) = self.build_variant(variant)? else { return Ok(None) };
        Ok(self.reported_crash(&self.observe_leniently(&checked, case)?))
    }

    /// The crash that the runtime reported. A program that exits normally is only logging, unless a thread of it died.
    fn reported_crash(&self, observed: &Observation) -> Option<Cause> {
        let thread_died = ["Exception in thread ", " panicked at "].iter().any(|sign| observed.stderr.contains(sign));
        let has_crashed = observed.termination != Some(Termination::Exited(0)) || thread_died;
        trace::crash(&self.build.staged.language, &observed.stderr, &self.own_files).filter(|_| has_crashed)
    }

    /// An exception that the program printed into this text. Without a handler, the words are the program's own.
    fn caught_exception(&self, text: &str) -> Option<Cause> {
        let handles = |source: &String| ["catch", "except", "recover"].iter().any(|word| source.contains(word));
        if !self.own_files.values().any(handles) {
            return None;
        }
        trace::caught(&self.build.staged.language, text, &self.own_files)
    }
}
