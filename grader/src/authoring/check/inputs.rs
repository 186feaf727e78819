//! What can be checked before any solution runs: files, recipes and inputs.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::problem_check::ProblemCheck;
use super::programs::Broken;
use super::report::{Finding, Level, Topic};
use crate::authoring::fingerprint::fingerprint;
use crate::authoring::test_folder::TestFolder;
use crate::content::{Blob, Digest};
use crate::engine::Event;
use crate::fault::Fault;
use crate::problem::{Note, Problem, Recipe, Test, load};

/// What is known of a problem once its inputs have been looked at.
#[derive(Default)]
pub struct Groundwork {
    pub findings: Vec<Finding>,
    pub valid_inputs: usize,
    /// The problem without the programs that cannot be run, if it can still be judged.
    pub ready: Option<Problem>,
}

#[derive(Default)]
struct Inspected {
    findings: Vec<Finding>,
    /// Equal for tests that ask the same of a program. A test that cannot be judged has none.
    identity: Option<Digest>,
    is_valid: bool,
}

impl ProblemCheck<'_> {
    pub fn groundwork(self) -> Result<Groundwork> {
        let mut findings = [self.loose_ends(), self.leftovers()].concat();
        if self.problem.tests.is_empty() {
            let message = "it has no tests; add NAME.in and NAME.ans files, or a recipe";
            findings.push(Level::Failure.of(Topic::Problem, &self.problem.origin, message));
            return Ok(Groundwork { findings, ..Groundwork::default() });
        }
        let broken = self.judge.in_slot(|| self.build_jury(&mut findings))?;
        let mut problem = self.problem.clone();
        problem.validators.retain(|validator| !broken.contains(&validator.program.label));
        let lost_reference = problem.reference.take_if(|reference| broken.contains(&reference.label)).is_some();

        let subject = ProblemCheck { problem: &problem, ..self };
        let inspect = |(test, groups): (&Test, Vec<&str>)| {
            let inspected = subject.inspect(test, &groups, &broken);
            self.judge.emit(Event::StepEnded);
            inspected
        };
        let tests = self.judge.map(problem.tests.iter().zip(self.further_groups()), inspect)?;
        findings.extend(self.duplicates(&tests));
        let lacks_answers = lost_reference && problem.tests.iter().any(|test| test.answer.is_none());
        let is_ready = self.can_judge(&broken) && !lacks_answers && tests.iter().all(|test| test.identity.is_some());
        let valid_inputs = tests.iter().filter(|test| test.is_valid).count();
        findings.extend(tests.into_iter().flat_map(|test| test.findings));
        Ok(Groundwork { findings, valid_inputs, ready: is_ready.then_some(problem) })
    }

    /// What the loader had no use for.
    fn loose_ends(self) -> Vec<Finding> {
        let stray = |file| match load::is_named_like_a_test(file) {
            true => Level::Failure.of(Topic::Files, file, "it has no partner: a test is one input with one answer"),
            false => Level::Warning.of(Topic::Files, file, "it lies among the tests, but belongs to none"),
        };
        let note = |note: &Note| match note {
            Note::NotRun(cause) => {
                Level::Unverified.of(Topic::Problem, &self.problem.origin, format!("not run: {cause}"))
            }
            Note::Warning(message) => Level::Warning.of(Topic::Problem, &self.problem.origin, message),
        };
        let ignored = |file| Level::Warning.of(Topic::Files, file, "it is ignored: the format allows no such name");
        let Problem { strays, notes, .. } = self.problem;
        let files = strays.iter().map(|file| stray(file)).chain(self.problem.ignored.iter().map(ignored));
        files.chain(notes.iter().map(note)).collect()
    }

    /// For each test, the groups other than its own that list it, and whose limits it must keep too.
    fn further_groups(&self) -> Vec<Vec<&str>> {
        let mut further = vec![Vec::new(); self.problem.tests.len()];
        for group in self.problem.groups.iter().filter(|_| self.problem.declares_groups) {
            let guests = group.members.iter().filter(|member| self.problem.tests[member.test].group != group.name);
            guests.for_each(|member| further[member.test].push(group.name.as_str()));
        }
        further
    }

    fn inspect(self, test: &Test, further_groups: &[&str], broken: &Broken) -> Inspected {
        let mut inspected = Inspected::default();
        if let Err(error) = self.try_inspect(test, further_groups, broken, &mut inspected) {
            inspected.findings.push(self.about(Level::Failure, Topic::Input, test, &test.input, &format!("{error:#}")));
        }
        inspected
    }

    fn try_inspect(self, test: &Test, further_groups: &[&str], broken: &Broken, found: &mut Inspected) -> Result<()> {
        let Self { judge, problem } = self;
        let mut fail = |kind, file, message: &str| {
            found.findings.push(self.about(Level::Failure, kind, test, file, message));
        };
        match (&test.input, &test.answer) {
            _ if !self.is_writable() || self.problem.rules.is_dialogue() => {}
            (Some(_), None) => fail(Topic::Files, &test.input, "it has no partner; `grader gen` writes its answer"),
            (None, Some(_)) => fail(Topic::Files, &test.answer, "it has no partner; `grader gen` writes its input"),
            _ => {}
        }

        let stored = test.input.as_deref().map(|path| judge.cache().read(path)).transpose()?;
        let recipe = self.live_recipe(test).filter(|recipe| !broken.contains(&recipe.generator.label));
        let input = &match (&stored, recipe.filter(|_| stored.is_none()).map(|recipe| judge.jury.generate(recipe))) {
            (Some(stored), _) => stored.clone(),
            (None, Some(Ok(made))) => made,
            (None, failure) => {
                failure.and_then(Result::err).inspect(|error| fail(Topic::Recipe, &None, &format!("{error:#}")));
                return Ok(());
            }
        };
        let input_fingerprint = fingerprint(judge.cache(), &problem.rules, input)?;
        if let Some(Err(error)) =
            recipe.filter(|_| stored.is_some()).map(|recipe| self.retrace(recipe, input_fingerprint))
        {
            fail(Topic::Recipe, &test.input, &format!("{error:#}"));
        }

        let mut is_valid = true;
        for group in std::iter::once(test.group.as_str()).chain(further_groups.iter().copied()) {
            let as_member = Test { group: group.to_owned(), ..test.clone() };
            if let Some(complaint) = judge.jury.validate(problem, &as_member, input)? {
                let scope = if group.is_empty() { String::new() } else { format!(" for the group {group}") };
                fail(Topic::Input, &test.input, &format!("the input is invalid{scope}\n{complaint}"));
                is_valid = false;
                break;
            }
        }
        found.is_valid = is_valid && !problem.validators.is_empty();
        if !is_valid && stored.is_none() {
            return Ok(());
        }

        let answer = match &test.answer {
            Some(path) => judge.cache().read(path).map_err(Fault::from),
            None if problem.reference.is_some() => judge.jury.answer(problem, input, &test.setup),
            None => Ok(Blob::empty()),
        };
        match answer {
            // An interactor may take its secret from the answer.
            Ok(answer) => {
                found.identity = Some(Digest::of(&(
                    input_fingerprint,
                    &test.setup,
                    self.problem.rules.is_dialogue().then_some(answer),
                )));
            }
            Err(error) => fail(Topic::Answer, &test.answer, &format!("{error:#}")),
        }
        Ok(())
    }

    /// Makes sure that a recipe gives the stored input.
    ///
    /// It does not take the cache's copy, which `gen` stored: that would hide a generator that ignores its seed.
    fn retrace(self, recipe: &Recipe, stored: Digest) -> Result<()> {
        let (generator, cache) = (self.judge.jury.program(&recipe.generator)?, self.judge.cache());
        let key = (generator.key(), &recipe.file, self.problem.rules.binary, stored);
        if cache.get::<()>("retraced", &key).is_none() {
            let made = self.judge.jury.produce(&generator, &Blob::empty(), recipe.file.as_deref())?;
            ensure!(
                fingerprint(cache, &self.problem.rules, &made)? == stored,
                "its recipe no longer gives these bytes\n\
                 Run `grader gen`, or rename a test that was edited on purpose. If it still differs, {} depends on \
                 more than its seed.",
                generator.label
            );
            cache.put("retraced", &key, &());
        }
        Ok(())
    }

    /// Tests that `gen` wrote for a recipe that is gone, and that still count.
    fn leftovers(self) -> Vec<Finding> {
        let leftovers = self.is_writable().then(|| TestFolder::open(self.problem, self.judge.cache())?.leftovers());
        let warn = |file: &Path, message: &str| Level::Warning.of(Topic::Recipe, file, message);
        match leftovers.unwrap_or(Ok(Vec::new())) {
            Ok(files) => {
                let inputs = files.iter().filter(|(_, file)| file.path.extension().is_some_and(|it| it == "in"));
                inputs.map(|(_, file)| warn(&file.path, "its recipe is gone; `grader gen` removes it")).collect()
            }
            Err(error) => vec![warn(&self.problem.origin, &format!("{error:#}"))],
        }
    }

    fn duplicates(self, inspected: &[Inspected]) -> Vec<Finding> {
        let (mut firsts, mut findings) = (HashMap::new(), Vec::new());
        let real = |test: &Test| fs::canonicalize(test.input.as_ref()?).ok();
        for (test, inspected) in self.problem.tests.iter().zip(inspected) {
            let Some(identity) = inspected.identity else { continue };
            let first: &Test = firsts.entry(identity).or_insert(test);
            // A link, or in other judges' packages a copy, is how a test is put in several groups.
            let is_shared =
                self.problem.testdata.is_none() && self.problem.groups.len() > 2 && first.group != test.group;
            if first.name != test.name && !is_shared && real(test).is_none_or(|file| Some(file) != real(first)) {
                let message = format!("it has the same input as {}", first.name);
                findings.push(self.about(Level::Warning, Topic::Duplicate, test, &test.input, &message));
            }
        }
        findings
    }
}
