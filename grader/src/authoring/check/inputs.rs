//! What can be checked before any solution runs: files, recipes and inputs.

use std::collections::HashMap;
use std::fs;

use anyhow::{Result, ensure};

use super::problem_check::ProblemCheck;
use super::programs::BrokenPrograms;
use super::report::{Finding, Level, ProblemReport, Topic};
use crate::authoring::fingerprint::fingerprint;
use crate::authoring::test_folder::TestFolder;
use crate::content::{Blob, Digest};
use crate::engine::Event;
use crate::fault::Fault;
use crate::problem::{Note, Problem, Recipe, Test, load};

#[derive(Default)]
struct TestCheck {
    findings: Vec<Finding>,
    /// It is equal for tests that ask the same of a program. A test that cannot be judged has none.
    identity: Option<Digest>,
    is_valid: bool,
}

impl ProblemCheck<'_> {
    /// Returns the problem without the programs that cannot be run, if it can still be judged.
    pub fn check_inputs(self, report: &mut ProblemReport) -> Result<Option<Problem>> {
        let findings = &mut report.findings;
        self.report_unused(findings);
        if let Err(error) = self.report_leftovers(findings) {
            findings.push(Level::Warning.finding(Topic::Recipe, &self.problem.origin, format!("{error:#}")));
        }
        if self.problem.tests.is_empty() {
            let message = "it has no tests; add NAME.in and NAME.ans files, or a recipe";
            findings.push(Level::Failure.finding(Topic::Problem, &self.problem.origin, message));
            return Ok(None);
        }
        let broken = self.judge.in_slot(|| self.build_jury(findings))?;
        let mut problem = self.problem.clone();
        problem.validators.retain(|validator| !broken.contains(&validator.program.label));
        let lost_reference = problem.reference.take_if(|reference| broken.contains(&reference.label)).is_some();

        let usable = ProblemCheck { problem: &problem, ..self };
        let tests = self.judge.map(problem.tests.iter().zip(self.groups_by_test()), |(test, groups)| {
            let mut check = TestCheck::default();
            if let Err(error) = usable.check_test(test, &groups, &broken, &mut check) {
                let message = format!("{error:#}");
                check.findings.push(self.test_finding(Level::Failure, Topic::Input, test, &test.input, &message));
            }
            self.judge.emit(Event::StepEnded);
            check
        })?;
        self.report_duplicates(&tests, findings);
        report.valid_inputs = tests.iter().filter(|test| test.is_valid).count();

        let lacks_answers = lost_reference && problem.tests.iter().any(|test| test.answer.is_none());
        let lacks_checker = problem.rules.jury().any(|checker| broken.contains(&checker.program.label));
        let can_judge = !lacks_checker && !lacks_answers && tests.iter().all(|test| test.identity.is_some());
        findings.extend(tests.into_iter().flat_map(|test| test.findings));
        Ok(can_judge.then_some(problem))
    }

    /// Reports what the loader had no use for.
    fn report_unused(self, findings: &mut Vec<Finding>) {
        let Problem { strays, ignored, notes, origin, .. } = self.problem;
        for file in strays {
            findings.push(if load::is_named_like_a_test(file) {
                Level::Failure.finding(Topic::Files, file, "it has no partner: a test is one input with one answer")
            } else {
                Level::Warning.finding(Topic::Files, file, "it lies among the tests, but belongs to none")
            });
        }
        for file in ignored {
            findings.push(Level::Warning.finding(Topic::Files, file, "it is ignored: the format allows no such name"));
        }
        for note in notes {
            findings.push(match note {
                Note::NotRun(cause) => Level::Unverified.finding(Topic::Problem, origin, format!("not run: {cause}")),
                Note::Warning(message) => Level::Warning.finding(Topic::Problem, origin, message),
            });
        }
    }

    /// For each test, the groups whose constraints it must keep: its own, and then any others that list it.
    fn groups_by_test(&self) -> Vec<Vec<&str>> {
        let mut names: Vec<_> = self.problem.tests.iter().map(|test| vec![test.group.as_str()]).collect();
        for group in self.problem.groups.iter().filter(|_| self.problem.declares_groups) {
            for member in group.members.iter().filter(|member| self.problem.tests[member.test].group != group.name) {
                names[member.test].push(&group.name);
            }
        }
        names
    }

    fn check_test(self, test: &Test, groups: &[&str], broken: &BrokenPrograms, check: &mut TestCheck) -> Result<()> {
        let Self { judge, problem } = self;
        if let Some(inline) = &test.inline {
            check.identity = Some(Digest::of(&(&inline.input, &test.setup)));
            return Ok(());
        }
        let mut fail = |kind, file, message: &str| {
            check.findings.push(self.test_finding(Level::Failure, kind, test, file, message));
        };
        match (&test.input, &test.answer) {
            _ if !self.is_writable() || problem.rules.is_dialogue() => {}
            (Some(_), None) => fail(Topic::Files, &test.input, "it has no partner; `grader gen` writes its answer"),
            (None, Some(_)) => fail(Topic::Files, &test.answer, "it has no partner; `grader gen` writes its input"),
            _ => {}
        }

        let recipe = self.live_recipe(test).filter(|recipe| !broken.contains(&recipe.generator.label));
        let input = &match (&test.input, recipe) {
            (Some(path), _) => judge.cache().read(path)?,
            (None, Some(recipe)) => match judge.jury.generate(recipe) {
                Ok(input) => input,
                Err(fault) => {
                    fail(Topic::Recipe, &None, &format!("{fault:#}"));
                    return Ok(());
                }
            },
            // Its generator cannot be run, which has been reported.
            (None, None) => return Ok(()),
        };
        let hash = fingerprint(judge.cache(), &problem.rules, input)?;
        if let (Some(_), Some(recipe)) = (&test.input, recipe)
            && let Err(error) = self.verify_recipe(recipe, hash)
        {
            fail(Topic::Recipe, &test.input, &format!("{error:#}"));
        }

        match self.complaint(test, groups, input)? {
            None => check.is_valid = !problem.validators.is_empty(),
            Some(complaint) => {
                fail(Topic::Input, &test.input, &complaint);
                if test.input.is_none() {
                    return Ok(());
                }
            }
        }

        let answer = match &test.answer {
            Some(path) => judge.cache().read(path).map_err(Fault::from),
            None if problem.reference.is_some() => judge.jury.answer(problem, input, &test.setup),
            None => Ok(Blob::empty()),
        };
        match answer {
            Ok(answer) => {
                if let Some(mistake) = self.mistake_in_pattern(test, &answer)? {
                    fail(Topic::Answer, &test.answer, &mistake);
                    return Ok(());
                }
                // An interactor may take its secret from the answer.
                let secret = problem.rules.is_dialogue().then_some(answer);
                check.identity = Some(Digest::of(&(hash, &test.setup, secret)));
            }
            Err(fault) => fail(Topic::Answer, &test.answer, &format!("{fault:#}")),
        }
        Ok(())
    }

    /// Why a validator rejects the input as a test of one of these groups, if one does.
    fn complaint(self, test: &Test, groups: &[&str], input: &Blob) -> Result<Option<String>> {
        for &group in groups {
            let as_member = Test { group: group.to_owned(), ..test.clone() };
            if let Some(complaint) = self.judge.jury.validate(self.problem, &as_member, input)? {
                let scope = if group.is_empty() { String::new() } else { format!(" for the group {group}") };
                return Ok(Some(format!("the input is invalid{scope}\n{complaint}")));
            }
        }
        Ok(None)
    }

    /// Makes sure that a recipe gives the stored input.
    ///
    /// It does not take the cache's copy, which `gen` stored: that would hide a generator that ignores its seed.
    fn verify_recipe(self, recipe: &Recipe, stored: Digest) -> Result<()> {
        let (generator, cache) = (self.judge.jury.program(&recipe.generator)?, self.judge.cache());
        let key = (generator.key(), &recipe.file, self.problem.rules.binary, stored);
        if cache.get::<()>("verified-recipe", &key).is_none() {
            let made = self.judge.jury.produce(&generator, &Blob::empty(), recipe.file.as_deref())?;
            ensure!(
                fingerprint(cache, &self.problem.rules, &made)? == stored,
                "its recipe no longer gives these bytes\n\
                 Run `grader gen`, or rename a test that was edited on purpose. If it still differs, {} depends on \
                 more than its seed.",
                generator.label
            );
            cache.put("verified-recipe", &key, &());
        }
        Ok(())
    }

    /// Reports the tests that `gen` wrote for a recipe that is gone, and that still count.
    fn report_leftovers(self, findings: &mut Vec<Finding>) -> Result<()> {
        if !self.is_writable() {
            return Ok(());
        }
        for (_, file) in TestFolder::open(self.problem, self.judge.cache())?.leftovers()? {
            if file.path.extension().is_some_and(|extension| extension == "in") {
                let message = "its recipe is gone; `grader gen` removes it";
                findings.push(Level::Warning.finding(Topic::Recipe, file.path, message));
            }
        }
        Ok(())
    }

    fn report_duplicates(self, checks: &[TestCheck], findings: &mut Vec<Finding>) {
        let mut firsts = HashMap::new();
        let real = |test: &Test| fs::canonicalize(test.input.as_ref()?).ok();
        for (test, check) in self.problem.tests.iter().zip(checks) {
            let Some(identity) = check.identity else { continue };
            let first: &Test = firsts.entry(identity).or_insert(test);
            // A link, or in other judges' packages a copy, is how a test is put in several groups.
            let is_shared =
                self.problem.testdata.is_none() && self.problem.groups.len() > 2 && first.group != test.group;
            if first.name != test.name && !is_shared && real(test).is_none_or(|file| Some(file) != real(first)) {
                let message = format!("it has the same input as {}", first.name);
                findings.push(self.test_finding(Level::Warning, Topic::Duplicate, test, &test.input, &message));
            }
        }
    }
}
