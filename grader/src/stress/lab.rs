//! A problem's generator, validators and reference, set up to make new cases and to try programs on them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use crate::content::{Blob, Digest, Source};
use crate::judge::{Case, Exam, Examiner, Job, Judge, Outcome, Pool, Speaker, Task, Tool};
use crate::problem::{Award, Group, Kind, Limits, Program, Rules, Scoring, Setup, Test};
use crate::results::{Counterexample, Verdict};
use crate::runner::{Executable, Fault};
use crate::text;

/// Of an answer or an output.
const SHOWN: u64 = 4 << 10;
/// What the reference may take in a dialogue. Its speed is not on trial.
const REFERENCE_TIME: Duration = Duration::from_secs(10);

/// A program on trial.
#[derive(Clone)]
pub struct Suspect {
    source: Source,
    executable: Arc<Executable>,
}

impl Suspect {
    pub fn build(judge: &Judge, exam: &Exam, source: &Source) -> Result<Self, Fault> {
        let source = judge.dress(&exam.problem, source)?;
        Ok(Self { executable: judge.runner.build(&*judge.runner.plan(&source)?)?, source })
    }

    pub fn language(&self) -> &str {
        &self.executable.kit.toolchain.name
    }
}

/// The problem's validators, with their arguments for one group.
pub type Gate = Vec<Tool>;

pub struct Lab<'a> {
    pub judge: &'a Judge,
    pub exam: &'a Exam,
    examiner: Examiner<'a>,
    generator: (&'a Program, Tool),
    reference: Option<Tool>,
    /// An input is valid if any of these lets it through.
    gates: Vec<Gate>,
    /// Only the inputs that pass the first gate are wanted.
    pub is_for_one_group: bool,
    avoided: HashSet<Digest>,
}

impl<'a> Lab<'a> {
    /// With a `group`, it uses only inputs that are valid for it.
    pub fn new(judge: &'a Judge, exam: &'a Exam, group: Option<&str>) -> Result<Self> {
        let (problem, rules) = (&exam.problem, &exam.task.rules);
        ensure!(!matches!(rules.kind, Kind::OutputOnly), "its submissions are outputs, which no new input can break");
        let generator = problem.generator.as_ref().context("it has no `generator`; name one in its problem.toml")?;
        let reference = judge.reference(problem)?;
        let can_judge = reference.is_some() || rules.is_dialogue() || !rules.checkers.is_empty();
        ensure!(can_judge, "it has no `reference` to give the answers; name one in its problem.toml");

        let mut gates: Vec<Gate> = Vec::new();
        for name in group.into_iter().chain([""]).chain(problem.groups.iter().rev().map(|group| group.name.as_str())) {
            let test = Test { group: name.to_owned(), ..Test::default() };
            let gate: Gate = problem.validators.iter().map(|one| judge.validator(one, &test)).collect::<Result<_>>()?;
            if !gates.iter().any(|known| known.iter().zip(&gate).all(|(a, b)| a.args == b.args)) {
                gates.push(gate);
            }
        }
        Ok(Self {
            judge,
            exam,
            examiner: judge.examiner(rules)?,
            generator: (generator, judge.tool(generator)?),
            reference,
            is_for_one_group: group.is_some() && gates.len() > 1,
            gates,
            avoided: HashSet::new(),
        })
    }

    /// No case will have the same tokens as this input.
    pub fn avoid(&mut self, input: &Blob) -> Result<()> {
        self.avoided.insert(token_digest(input)?);
        Ok(())
    }

    fn tools(&self) -> Vec<&Tool> {
        self.gates[0].iter().chain(&self.reference).chain([&self.generator.1]).collect()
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

    pub(super) fn recipe(&self, seed: u64, size: u32) -> Tool {
        self.generator.1.with_args(self.generator.0.seeded(&[], seed, size).args)
    }

    /// The input as programs get it.
    pub(super) fn generate(&self, recipe: &Tool) -> Result<Blob> {
        let input = self.judge.produce(recipe, &Blob::empty(), None)?;
        Ok(if self.examiner.rules.binary { input } else { Blob::from_bytes(&*text::clean(&input.bytes()?)) })
    }

    /// The gate that lets a generated input through; none if it is valid but of another group.
    pub(super) fn admit(&self, input: &Blob) -> Result<Option<&Gate>> {
        let Some(complaint) = self.complaint(&self.gates[0], input)? else { return Ok(Some(&self.gates[0])) };
        for gate in &self.gates[1..] {
            if self.complaint(gate, input)?.is_none() {
                return Ok(Some(gate).filter(|_| !self.is_for_one_group));
            }
        }
        bail!("the generator made an invalid input: {complaint}")
    }

    pub(super) fn complaint(&self, gate: &Gate, input: &Blob) -> Result<Option<String>> {
        let validators = gate.iter().zip(&self.exam.problem.validators);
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

    /// How a program fails a case, if it does. A TLE from here has not been settled.
    pub(super) fn trial(&self, suspect: &Suspect, case: &Case) -> Result<Option<Outcome>> {
        self.failure(case, self.examiner.test(&suspect.executable, case))
    }

    /// Like [`Lab::trial`], but with the machine quiet. Nothing else may be running.
    pub(super) fn settled(&self, suspect: &Suspect, case: &Case) -> Result<Option<Outcome>> {
        let groups = vec![Group::even("stress", 1.0, Scoring::Each, [0])];
        let task = Task { rules: self.examiner.rules.clone(), cases: vec![case.clone()], groups, skip: false };
        let judged = self.judge.execute(&[Job { source: suspect.source.clone(), task: Arc::new(task) }])?.remove(0);
        match (judged.outcomes.into_iter().flatten().next(), judged.rejection) {
            (Some(outcome), None) => self.failure(case, outcome),
            (_, rejection) => bail!("{}", rejection.unwrap_or_default().1),
        }
    }

    /// How each program fails a case, with every TLE settled.
    pub fn confront(&self, suspects: &[&Suspect], case: &Case) -> Result<Vec<Option<Outcome>>> {
        let trials = || suspects.par_iter().map(|suspect| self.trial(suspect, case)).collect::<Result<Vec<_>>>();
        let settle = |(outcome, suspect): (Option<Outcome>, &&Suspect)| match outcome {
            Some(Outcome { verdict: Verdict::TimeLimit, .. }) => self.settled(suspect, case),
            outcome => Ok(outcome),
        };
        self.judge.threads.install(trials)?.into_iter().zip(suspects).map(settle).collect()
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

    pub fn counterexample(&self, suspect: &Suspect, case: &Case, outcome: &Outcome) -> Result<Counterexample> {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let printed = outcome.evidence.as_ref().and_then(|evidence| evidence.outputs.as_ref());
        let actual = match printed {
            // A program that hangs would only do so again.
            _ if matches!(self.examiner.rules.kind, Kind::Interactive(_)) && outcome.verdict != Verdict::TimeLimit => {
                let turns = self.examiner.transcript(&suspect.executable, case)?.into_turns();
                let lines = |(speaker, said): (Speaker, Vec<u8>)| {
                    let mark = if speaker == Speaker::Interactor { '<' } else { '>' };
                    text(said).lines().map(|line| format!("{mark} {line}\n")).collect::<String>()
                };
                turns.into_iter().map(lines).collect()
            }
            Some(outputs) => outputs.actual.text.clone(),
            None => String::new(),
        };
        // Of long texts, the same lines of both.
        let expected = match printed.filter(|outputs| !outputs.actual.whole) {
            Some(outputs) => outputs.expected.text.clone(),
            None => text(case.answer.head(SHOWN)?),
        };
        let Outcome { verdict, message, jury_message, .. } = outcome.clone();
        Ok(Counterexample { input: text(case.input.bytes()?), expected, actual, verdict, message, jury_message })
    }
}

fn token_digest(input: &Blob) -> Result<Digest> {
    let bytes = input.bytes()?;
    let bytes = text::clean(&bytes);
    Ok(Digest::of(&Vec::from_iter(bytes.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty()))))
}
