//! A problem's generator, validators and reference, set up to make new cases and to try programs on them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use crate::compare::{Excerpt, Excerpts};
use crate::content::{Blob, Digest, Source};
use crate::judge::{Case, Exam, Examiner, Job, Judge, Outcome, Pool, Speaker, Task, Tool};
use crate::problem::{Award, Group, Kind, Limits, Program, Rules, Scoring, Setup, Test};
use crate::results::{Counterexample, Verdict};
use crate::runner::{Executable, Fault};
use crate::text;

/// What the reference may take in a dialogue. Its speed is not what is being tested.
const REFERENCE_TIME: Duration = Duration::from_secs(10);

/// A program that is being stress-tested.
#[derive(Clone)]
pub struct Candidate {
    source: Source,
    executable: Arc<Executable>,
}

impl Candidate {
    pub fn build(judge: &Judge, exam: &Exam, source: &Source) -> Result<Self, Fault> {
        let source = judge.dress(&exam.problem, source)?;
        Ok(Self { executable: judge.runner.build(&*judge.runner.plan(&source)?)?, source })
    }

    pub fn language(&self) -> &str {
        &self.executable.kit.toolchain.name
    }
}

/// The problem's validators, with their arguments for one group.
pub type Validators = Vec<Tool>;

pub struct StressContext<'a> {
    pub judge: &'a Judge,
    pub exam: &'a Exam,
    examiner: Examiner<'a>,
    generator: (&'a Program, Tool),
    reference: Option<Tool>,
    /// An input is valid if any one set accepts it. The first set is that of the chosen group, if there is one.
    validator_sets: Vec<Validators>,
    /// Only the inputs that the first set accepts are wanted.
    pub is_for_one_group: bool,
    avoided: HashSet<Digest>,
}

impl<'a> StressContext<'a> {
    /// With a `group`, it uses only inputs that are valid for it.
    pub fn new(judge: &'a Judge, exam: &'a Exam, group: Option<&str>) -> Result<Self> {
        let (problem, rules) = (&exam.problem, &exam.task.rules);
        ensure!(!matches!(rules.kind, Kind::OutputOnly), "its submissions are outputs, which no new input can break");
        let generator = problem.generator.as_ref().context("it has no `generator`; name one in its problem.toml")?;
        let reference = judge.reference(problem)?;
        let can_judge = reference.is_some() || rules.is_dialogue() || !rules.checkers.is_empty();
        ensure!(can_judge, "it has no `reference` to give the answers; name one in its problem.toml");

        let mut validator_sets: Vec<Validators> = Vec::new();
        for name in group.into_iter().chain([""]).chain(problem.groups.iter().rev().map(|group| group.name.as_str())) {
            let test = Test { group: name.to_owned(), ..Test::default() };
            let validators: Validators =
                problem.validators.iter().map(|one| judge.validator(one, &test)).collect::<Result<_>>()?;
            if !validator_sets.iter().any(|known| known.iter().zip(&validators).all(|(a, b)| a.args == b.args)) {
                validator_sets.push(validators);
            }
        }
        Ok(Self {
            judge,
            exam,
            examiner: judge.examiner(rules)?,
            generator: (generator, judge.tool(generator)?),
            reference,
            is_for_one_group: group.is_some() && validator_sets.len() > 1,
            validator_sets,
            avoided: HashSet::new(),
        })
    }

    /// No case will have the same tokens as this input.
    pub fn avoid(&mut self, input: &Blob) -> Result<()> {
        self.avoided.insert(token_digest(input)?);
        Ok(())
    }

    fn tools(&self) -> Vec<&Tool> {
        self.validator_sets[0].iter().chain(&self.reference).chain([&self.generator.1]).collect()
    }

    /// Changes with the rules and with any of the jury's programs.
    pub fn key(&self) -> Digest {
        let tools: Vec<_> = self.tools().into_iter().map(|tool| (tool.build.key, &tool.args)).collect();
        Digest::of(&(&self.exam.problem.id, self.examiner.key(), tools))
    }

    /// Builds the jury's programs, so that no time budget pays for that.
    pub(super) fn warm_up(&self) -> Result<()> {
        let (tools, checkers) = (self.tools(), Vec::from_iter(self.examiner.builds()));
        let (built, ()) = self.judge.threads.join(
            || tools.par_iter().try_for_each(|tool| tool.executable(self.judge).map(drop)),
            // One that does not build is named when it is first used.
            || checkers.par_iter().for_each(|build| drop(self.judge.runner.build(build))),
        );
        built
    }

    pub(super) fn generator_call(&self, seed: u64, size: u32) -> Tool {
        self.generator.1.with_args(self.generator.0.seeded(&[], seed, size).args)
    }

    /// Runs the generator, and cleans its output as a stored test would be.
    pub(super) fn generate(&self, generator_call: &Tool) -> Result<Blob> {
        let input = self.judge.produce(generator_call, &Blob::empty(), None)?;
        Ok(if self.examiner.rules.binary { input } else { Blob::from_bytes(&*text::clean(&input.bytes()?)) })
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
        let validators = validators.iter().zip(&self.exam.problem.validators);
        let mut complaints = validators.map(|(tool, one)| self.judge.complaint(tool, one, self.examiner.rules, input));
        complaints.find_map(Result::transpose).transpose()
    }

    /// The input with its answer, unless it is to be avoided.
    pub(super) fn case(&self, input: Blob) -> Result<Option<Case>> {
        if !self.avoided.is_empty() && self.avoided.contains(&token_digest(&input)?) {
            return Ok(None);
        }
        let (rules, setup) = (self.examiner.rules, Setup::default());
        let answer = match self.reference.as_ref().filter(|_| !rules.is_dialogue()) {
            Some(reference) => self.judge.solve(reference, rules, &input, &setup),
            None => self.judge.answer(&self.exam.problem, &input, &setup),
        };
        Ok(Some(Case { answer: answer.context("the reference gave no answer")?, input, setup }))
    }

    /// How a program fails a case, if it does. A TLE from here has not been confirmed.
    pub(super) fn test(&self, candidate: &Candidate, case: &Case) -> Result<Option<Outcome>> {
        self.failure(case, self.examiner.test(&candidate.executable, case))
    }

    /// Like [`StressContext::test`], but with the machine quiet. Nothing else may be running.
    pub(super) fn confirm_tle(&self, candidate: &Candidate, case: &Case) -> Result<Option<Outcome>> {
        let groups = vec![Group::even("stress", 1.0, Scoring::Each, [0])];
        let task = Task { rules: self.examiner.rules.clone(), cases: vec![case.clone()], groups, skip: false };
        let judged = self.judge.execute(&[Job { source: candidate.source.clone(), task: Arc::new(task) }])?.remove(0);
        match (judged.outcomes.into_iter().flatten().next(), judged.rejection) {
            (Some(outcome), None) => self.failure(case, outcome),
            (_, rejection) => bail!("{}", rejection.unwrap_or_default().1),
        }
    }

    /// How each program fails a case, with every TLE confirmed.
    pub fn test_all(&self, candidates: &[&Candidate], case: &Case) -> Result<Vec<Option<Outcome>>> {
        let test_each =
            || candidates.par_iter().map(|candidate| self.test(candidate, case)).collect::<Result<Vec<_>>>();
        let confirm = |(outcome, candidate): (Option<Outcome>, &&Candidate)| match outcome {
            Some(Outcome { verdict: Verdict::TimeLimit, .. }) => self.confirm_tle(candidate, case),
            outcome => Ok(outcome),
        };
        self.judge.threads.install(test_each)?.into_iter().zip(candidates).map(confirm).collect()
    }

    fn failure(&self, case: &Case, outcome: Outcome) -> Result<Option<Outcome>> {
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

    /// What a checker or an interactor gives the reference. Nobody is blamed for a case that the reference fails too.
    fn reference_award(&self, case: &Case) -> Result<Option<Award>> {
        let rules = self.examiner.rules;
        let Some(reference) = self.reference.as_ref().filter(|_| rules.is_dialogue() || !rules.checkers.is_empty())
        else {
            return Ok(None);
        };
        let outcome = if rules.is_dialogue() {
            let limits = Limits { time: rules.limits.time.max(REFERENCE_TIME), ..rules.limits };
            let case = Case { setup: Setup { args: reference.args.clone(), ..Setup::default() }, ..case.clone() };
            self.judge.examiner(&Rules { limits, ..rules.clone() })?.test(&*reference.executable(self.judge)?, &case)
        } else {
            self.examiner.judge_text(case, &case.answer)?
        };
        let Outcome { verdict, message, award, .. } = outcome;
        ensure!(verdict == Verdict::Accepted, "the reference {} gets {verdict}: {message}", reference.label);
        Ok(Some(award))
    }

    pub fn counterexample(&self, candidate: &Candidate, case: &Case, outcome: &Outcome) -> Result<Counterexample> {
        let (examiner, executable) = (&self.examiner, &candidate.executable);
        // A program that hangs would only do so again, so what it prints is not recorded.
        let hangs = outcome.verdict == Verdict::TimeLimit;
        let answer = || case.answer.reader().map(|answer| examiner.text(answer));
        let (expected, mut actual) = match outcome.evidence.as_ref().and_then(|evidence| evidence.outputs.clone()) {
            Some(Excerpts { expected, actual, .. }) => (labelled(expected), labelled(actual)),
            None if hangs || examiner.rules.is_dialogue() => (labelled(Excerpt::head(answer()?)?), String::new()),
            // Judging keeps no output of a program that crashes.
            None => {
                let attempt = examiner.attempt(executable, case)?;
                (labelled(Excerpt::head(answer()?)?), labelled(Excerpt::head(examiner.text(attempt.output()?))?))
            }
        };
        if matches!(examiner.rules.kind, Kind::Interactive(_)) && !hangs {
            actual.clear();
            for (speaker, said) in examiner.transcript(executable, case)?.into_turns() {
                let mark = if speaker == Speaker::Interactor { '<' } else { '>' };
                actual.extend(String::from_utf8_lossy(&said).lines().map(|line| format!("{mark} {line}\n")));
            }
        }
        let input = String::from_utf8_lossy(&case.input.bytes()?).into_owned();
        let Outcome { verdict, message, jury_message, .. } = outcome.clone();
        Ok(Counterexample { input, expected, actual, verdict, message, jury_message })
    }
}

/// An excerpt's text, under a line that says so if it is not the whole.
fn labelled(excerpt: Excerpt) -> String {
    match excerpt.whole {
        true => excerpt.text,
        false => format!("(an excerpt, from line {})\n{}", excerpt.first_line, excerpt.text),
    }
}

fn token_digest(input: &Blob) -> Result<Digest> {
    let bytes = input.bytes()?;
    let bytes = text::clean(&bytes);
    Ok(Digest::of(&Vec::from_iter(bytes.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty()))))
}
