//! A problem's generator, validators and reference, set up to make new cases and to try programs on them.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::compare::{Excerpt, Excerpts};
use crate::content::{Blob, Digest};
use crate::engine::{Case, Outcome, Task};
use crate::fault::Fault;
use crate::judge::{Evaluator, Judge, JuryProgram, PreparedProblem, Speaker, Turn};
use crate::problem::{Award, Kind, Problem, Program, Rules, Setup, Test};
use crate::results::{Counterexample, Verdict};
use crate::runner::Executable;
use crate::text;

/// What the reference may take in a dialogue. Its speed is not what is being tested.
const REFERENCE_TIME: Duration = Duration::from_secs(10);

/// The problem's validators, with their arguments for one group.
pub type Validators = Vec<JuryProgram>;

pub struct StressContext<'a> {
    pub judge: &'a Judge,
    pub prepared: &'a PreparedProblem,
    evaluator: Evaluator,
    /// The generator as the problem describes it, with places for the seed and the size in its arguments.
    generator_template: &'a Program,
    generator: JuryProgram,
    reference: Option<JuryProgram>,
    /// An input is valid if any one set accepts it. The first set is that of the chosen group, if there is one.
    validator_sets: Vec<Validators>,
    /// Only the inputs that the first set accepts are wanted.
    pub is_for_one_group: bool,
    avoided: HashSet<Digest>,
    setup: Setup,
    was_disturbed: AtomicBool,
}

impl<'a> StressContext<'a> {
    /// With a `group`, it uses only inputs that are valid for it.
    pub fn new(judge: &'a Judge, prepared: &'a PreparedProblem, group: Option<&str>) -> Result<Self> {
        // Finding the jury's programs may start Cargo, or ask a compiler for its version.
        judge.in_slot(|| Self::find_programs(judge, prepared, group))?
    }

    fn find_programs(judge: &'a Judge, prepared: &'a PreparedProblem, group: Option<&str>) -> Result<Self> {
        let (problem, rules) = (&prepared.problem, &prepared.task.rules);
        ensure!(!matches!(rules.kind, Kind::OutputOnly), "its submissions are outputs, which no new input can break");
        ensure!(!rules.kind.is_exercise(), "its tests call functions, so there are no inputs to generate");
        let generator = problem.generator.as_ref().context("it has no `generator`; name one in its problem.toml")?;
        ensure!(rules.comparison.takes_output_as_answer(), "in the mode `pattern`, a new input would have no answer");
        ensure!(can_judge(problem), "it has no `reference` to give the answers; name one in its problem.toml");

        let mut validator_sets: Vec<Validators> = Vec::new();
        for name in group.into_iter().chain([""]).chain(problem.groups.iter().rev().map(|group| group.name.as_str())) {
            let test = Test { group: name.to_owned(), ..Test::default() };
            let validators: Validators = problem
                .validators
                .iter()
                .map(|one| judge.jury.validator(one, rules, &test))
                .collect::<Result<_, _>>()?;
            if !validator_sets.iter().any(|known| known.iter().zip(&validators).all(|(a, b)| a.args == b.args)) {
                validator_sets.push(validators);
            }
        }
        Ok(Self {
            judge,
            prepared,
            evaluator: judge.evaluator(rules)?,
            generator_template: generator,
            generator: judge.jury.program(generator)?,
            reference: judge.jury.reference(problem)?,
            is_for_one_group: group.is_some() && validator_sets.len() > 1,
            validator_sets,
            avoided: HashSet::new(),
            setup: shared_setup(&prepared.task),
            was_disturbed: AtomicBool::new(false),
        })
    }

    /// No case will have the same tokens as this input.
    pub fn avoid(&mut self, input: &Blob) -> Result<()> {
        self.avoided.insert(token_digest(input)?);
        Ok(())
    }

    fn jury_programs(&self) -> Vec<&JuryProgram> {
        self.validator_sets[0].iter().chain(&self.reference).chain([&self.generator]).collect()
    }

    /// Changes with the rules and with any of the jury's programs.
    pub fn key(&self) -> Digest {
        let programs: Vec<_> = self.jury_programs().into_iter().map(JuryProgram::key).collect();
        Digest::of(&(&self.prepared.problem.id, self.evaluator.key(), programs, &self.setup))
    }

    /// Whether an input was passed over for what may have been the machine's fault. Another search could do better.
    pub fn was_disturbed(&self) -> bool {
        self.was_disturbed.load(Ordering::Relaxed)
    }

    /// Notes the error for which an input is passed over. Only a fault of the jury is sure to happen again.
    pub(super) fn pass_over(&self, error: &anyhow::Error) {
        if !matches!(error.downcast_ref(), Some(Fault::Jury(_))) {
            self.was_disturbed.store(true, Ordering::Relaxed);
        }
    }

    /// Builds the jury's programs side by side with `work`, so that no time budget pays for that.
    pub fn while_building<R>(&self, work: impl FnOnce() -> R) -> Result<R> {
        let programs = self.jury_programs();
        let builds = programs.iter().map(|program| &program.build).chain(self.evaluator.builds()).cloned();
        let result = self.judge.while_building(builds, work);
        // A checker that does not build is named when it is first used.
        self.judge.try_map(programs, |program| program.executable(&self.judge.runner))?;
        Ok(result)
    }

    pub(super) fn generator_call(&self, seed: u64, size: u32) -> JuryProgram {
        self.generator.with_args(self.generator_template.seeded(&[], seed, size).args)
    }

    /// Runs the generator, and cleans its output as a stored test would be.
    pub(super) fn generate(&self, generator_call: &JuryProgram) -> Result<Blob> {
        let input = self.judge.jury.produce(generator_call, &Blob::empty(), None)?;
        Ok(if self.evaluator.rules.binary { input } else { Blob::from_bytes(&*text::clean(&input.bytes()?)) })
    }

    /// The set of validators that accepts a generated input; none if it is valid but of another group.
    pub(super) fn validate(&self, input: &Blob) -> Result<Option<&Validators>> {
        let Some(complaint) = self.complaint(&self.validator_sets[0], input)? else {
            return Ok(Some(&self.validator_sets[0]));
        };
        for validators in &self.validator_sets[1..] {
            if self.complaint(validators, input)?.is_none() {
                return Ok(Some(validators).filter(|_| !self.is_for_one_group));
            }
        }
        bail!("the generator made an invalid input: {complaint}")
    }

    pub(super) fn complaint(&self, validators: &Validators, input: &Blob) -> Result<Option<String>> {
        for (program, validator) in validators.iter().zip(&self.prepared.problem.validators) {
            if let Some(complaint) = self.judge.jury.complaint(program, validator, &self.evaluator.rules, input)? {
                return Ok(Some(complaint));
            }
        }
        Ok(None)
    }

    /// The input with its answer, unless it is to be avoided.
    pub(super) fn case(&self, input: Blob) -> Result<Option<Case>> {
        if !self.avoided.is_empty() && self.avoided.contains(&token_digest(&input)?) {
            return Ok(None);
        }
        let (rules, setup) = (&self.evaluator.rules, self.setup.clone());
        let answer = match self.reference.as_ref().filter(|_| !rules.is_dialogue()) {
            Some(reference) => self.judge.jury.solve(reference, rules, &input, &setup),
            None => self.judge.jury.answer(&self.prepared.problem, &input, &setup),
        };
        Ok(Some(Case { answer: answer.context("the reference gave no answer")?, input, setup }))
    }

    /// How a program fails a case, if it does. A TLE from here has not been confirmed.
    pub(super) fn test(&self, program: &Executable, case: &Case) -> Result<Option<Outcome>> {
        let outcome = self.evaluator.test(program, case);
        ensure!(outcome.verdict != Verdict::JudgeError, "{}", outcome.message);
        if outcome.verdict == Verdict::Accepted && outcome.award == Award::FULL {
            return Ok(None);
        }
        let best = self.reference_award(case)?;
        if outcome.verdict != Verdict::Accepted {
            return Ok(Some(outcome));
        }
        // A new test has no worth of its own to fall short of.
        let falls_short = match (outcome.award, best) {
            (Award::Points(_), Some(Award::Points(best))) => outcome.award.falls_short(best),
            (Award::Share(share), Some(Award::Share(best))) => share < best,
            (award, _) => award.falls_short(0.0),
        };
        Ok(falls_short.then_some(Outcome { verdict: Verdict::Partial, ..outcome }))
    }

    /// Like [`StressContext::test`], but with the machine to itself.
    pub(super) fn confirm_tle(&self, program: &Executable, case: &Case) -> Result<Option<Outcome>> {
        self.judge.alone(|| self.test(program, case))?
    }

    /// How each program fails a case, with every TLE confirmed.
    pub fn test_all(&self, programs: &[&Executable], case: &Case) -> Result<Vec<Option<Outcome>>> {
        let mut outcomes = self.judge.try_map(programs, |program| self.test(program, case))?;
        for (outcome, program) in outcomes.iter_mut().zip(programs) {
            if outcome.as_ref().is_some_and(|outcome| outcome.verdict == Verdict::TimeLimit) {
                *outcome = self.confirm_tle(program, case)?;
            }
        }
        Ok(outcomes)
    }

    /// What a checker or an interactor gives the reference. Nobody is blamed for a case that the reference fails too.
    fn reference_award(&self, case: &Case) -> Result<Option<Award>> {
        let rules = &self.evaluator.rules;
        let Some(reference) = self.reference.as_ref().filter(|_| has_own_judge(rules)) else {
            return Ok(None);
        };
        let outcome = if rules.is_dialogue() {
            let mut rules = rules.clone();
            rules.limits.time = rules.limits.time.max(REFERENCE_TIME);
            let mut case = case.clone();
            case.setup.args.clone_from(&reference.args);
            self.judge.evaluator(&rules)?.test(&*reference.executable(&self.judge.runner)?, &case)
        } else {
            self.evaluator.judge_text(case, &case.answer)?
        };
        let Outcome { verdict, message, award, .. } = outcome;
        ensure!(verdict == Verdict::Accepted, "the reference {} gets {verdict}: {message}", reference.label);
        Ok(Some(award))
    }

    pub fn counterexample(&self, program: &Executable, case: &Case, outcome: &Outcome) -> Result<Counterexample> {
        self.judge.in_slot(|| self.describe(program, case, outcome))?
    }

    fn describe(&self, program: &Executable, case: &Case, outcome: &Outcome) -> Result<Counterexample> {
        let evaluator = &self.evaluator;
        // A program that hangs would only do so again, so what it prints is not recorded.
        let hangs = outcome.verdict == Verdict::TimeLimit;
        let answer = || case.answer.reader().map(|answer| evaluator.text(answer));
        let (expected, mut actual) = match outcome.evidence.as_ref().and_then(|evidence| evidence.outputs.clone()) {
            Some(Excerpts { expected, actual, .. }) => (labelled(expected), labelled(actual)),
            None if hangs || evaluator.rules.is_dialogue() => (labelled(Excerpt::head(answer()?)?), String::new()),
            // Judging keeps no output of a program that crashes.
            None => {
                let attempt = evaluator.attempt(program, case)?;
                (labelled(Excerpt::head(answer()?)?), labelled(Excerpt::head(evaluator.text(attempt.output()?))?))
            }
        };
        if matches!(evaluator.rules.kind, Kind::Interactive(_)) && !hangs {
            actual.clear();
            for Turn { speaker, said, .. } in evaluator.transcript(program, case)? {
                let mark = if speaker == Speaker::Interactor { '<' } else { '>' };
                actual.extend(String::from_utf8_lossy(&said).lines().map(|line| format!("{mark} {line}\n")));
            }
        }
        let input = String::from_utf8_lossy(&case.input.bytes()?).into_owned();
        let Outcome { verdict, message, jury_message, .. } = outcome.clone();
        Ok(Counterexample { input, expected, actual, verdict, message, jury_message })
    }
}

/// Whether the problem can judge an output for a new input.
pub fn can_judge(problem: &Problem) -> bool {
    problem.reference.is_some() && problem.rules.comparison.takes_output_as_answer() || has_own_judge(&problem.rules)
}

/// Whether a checker or an interactor decides, and no comparison with an answer.
fn has_own_judge(rules: &Rules) -> bool {
    rules.is_dialogue() || !rules.checkers.is_empty()
}

/// What a new test starts with: the files that all of a task's tests have, such as those that a package includes.
pub fn shared_setup(task: &Task) -> Setup {
    let mut files = task.cases.first().map(|case| case.setup.files.clone()).unwrap_or_default();
    files.retain(|name, file| task.cases.iter().all(|case| case.setup.files.get(name) == Some(file)));
    Setup { files, ..Setup::default() }
}

/// An excerpt's text, under a line that says so if it is not the whole.
fn labelled(excerpt: Excerpt) -> String {
    if excerpt.whole {
        excerpt.text
    } else {
        format!("(an excerpt, from line {})\n{}", excerpt.first_line, excerpt.text)
    }
}

fn token_digest(input: &Blob) -> Result<Digest> {
    let bytes = text::clean(&input.bytes()?);
    Ok(Digest::of(&Vec::from_iter(bytes.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty()))))
}
