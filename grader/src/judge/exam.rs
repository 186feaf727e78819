//! Gets a problem ready to be judged: every input made, every answer written, every limit known.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use globset::Glob;
use rayon::prelude::*;

use super::standing::Places;
use super::{Case, Event, Job, Judge, Pool, Task};
use crate::content::{Blob, Source};
use crate::language::Languages;
use crate::problem::{Code, Group, Kind, Member, Problem, Recipe, Scoring, Solution, Test, TimeRule, seed_from};
use crate::results::{GroupRecord, ProblemRecord, TestRecord, Verdict};
use crate::sandbox;
use crate::units::{Size, count, decimal, round, show_time};

/// What the solutions that a time limit is derived from may take.
pub const TRIAL_TIME: Duration = Duration::from_secs(30);

/// What a command changes about a problem.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only the tests that match one of these globs.
    pub tests: Vec<String>,
    /// New tests that count for the verdict but not the score.
    pub fresh: usize,
    pub seed: u64,
    pub time_limit: Option<TimeLimit>,
    pub memory_limit: Option<Size>,
    /// Runs also the tests that cannot change the score.
    pub skip_nothing: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum TimeLimit {
    Fixed(Duration),
    Scaled(f64),
}

pub struct Exam {
    /// With the selection applied, so that its tests are the task's cases.
    pub problem: Problem,
    pub task: Arc<Task>,
    pub record: ProblemRecord,
    /// The tests that the selection left out.
    pub left_out: Vec<Test>,
    pub(super) places: Places,
}

impl Judge {
    pub fn prepare(&self, mut problem: Problem, selection: &Selection) -> Result<Exam> {
        let origin = problem.origin.display().to_string();
        let derivation = problem.derived_time.filter(|_| !matches!(selection.time_limit, Some(TimeLimit::Fixed(_))));
        if let Some(memory) = selection.memory_limit {
            (problem.rules.limits.memory, problem.defaults.memory) = (memory, false);
        }
        let derived = match derivation {
            Some(rule) => self.derive_time_limit(&problem, rule).with_context(|| origin.clone())?,
            None => None,
        };
        let own = derived.unwrap_or(problem.rules.limits.time);
        problem.rules.limits.time = match selection.time_limit {
            Some(TimeLimit::Fixed(time)) => time,
            Some(TimeLimit::Scaled(factor)) => own.mul_f64(factor),
            None => own,
        };
        problem.defaults.time &= derived.is_none() && selection.time_limit.is_none();
        problem.derived_time = derivation.filter(|_| derived.is_some());

        let left_out = select(&mut problem, &selection.tests).with_context(|| origin.clone())?;
        add_fresh(&mut problem, selection).with_context(|| origin.clone())?;
        let task = self.task(&problem, !selection.skip_nothing).with_context(|| origin.clone())?;
        if let Some(ceiling) = sandbox::stack_ceiling().filter(|ceiling| *ceiling < task.rules.limits.memory.0) {
            self.warn(format!(
                "the stack cannot grow past {} here (`ulimit -Hs`), so deep recursion may fail",
                Size(ceiling)
            ));
        }
        let record = record(&problem, &task, selection, &self.runner.languages);
        Ok(Exam { problem, left_out, places: Places::of(&task), task: Arc::new(task), record })
    }

    /// A test's input: the stored one, or else its recipe's, validated.
    pub fn input(&self, problem: &Problem, test: &Test) -> Result<Blob> {
        if let Some(path) = &test.input {
            return self.cache().read(path);
        }
        let input = self.generate(test.recipe.as_ref().context("it has no input")?)?;
        match self.validate(problem, test, &input)? {
            Some(complaint) => bail!("the generator made an invalid input: {complaint}"),
            None => Ok(input),
        }
    }

    pub fn case(&self, problem: &Problem, test: &Test) -> Result<Case> {
        let input = self.input(problem, test)?;
        let answer = match &test.answer {
            Some(path) => self.cache().read(path)?,
            None => self.answer(problem, &input, &test.setup)?,
        };
        Ok(Case { input, answer, setup: test.setup.clone() })
    }

    fn task(&self, problem: &Problem, skip: bool) -> Result<Task> {
        ensure!(!problem.tests.is_empty(), "it has no tests; add NAME.in and NAME.ans files, or a recipe");
        self.emit(Event::Stage("preparing tests", problem.tests.len()));
        let case = |test: &Test| {
            let case = self.case(problem, test).with_context(|| format!("test {}", test.name));
            self.emit(Event::Steps(1));
            case
        };
        let cases = self.threads.install(|| problem.tests.par_iter().map(case).collect::<Result<_>>());
        self.emit(Event::Done);

        let mut rules = problem.rules.clone();
        let interactor = if let Kind::Interactive(interactor) = &mut rules.kind { Some(interactor) } else { None };
        for checker in rules.checkers.iter_mut().chain(interactor) {
            checker.program.code = Code::Source(self.source_of(&checker.program)?);
        }
        Ok(Task { rules, cases: cases?, groups: problem.groups.clone(), skip })
    }

    fn derive_time_limit(&self, problem: &Problem, rule: TimeRule) -> Result<Option<Duration>> {
        let mut task = self.task(problem, false)?;
        task.rules.limits.time = TRIAL_TIME;
        let task = Arc::new(task);
        let job = |solution: &Solution| {
            let task = match solution.timed_tests.as_slice() {
                _ if solution.sets_time_limit => task.clone(),
                [] => return None,
                tests => {
                    let cases = tests.iter().map(|&test| task.cases[test].clone()).collect();
                    Arc::new(Task { rules: task.rules.clone(), cases, groups: Vec::new(), skip: false })
                }
            };
            Some(Job { source: self.dress(problem, &solution.source).ok()?, task })
        };
        let judged = self.execute(&problem.solutions.iter().filter_map(job).collect::<Vec<_>>())?;
        let outcomes = judged.iter().flat_map(|judged| &judged.outcomes).flatten();
        let finished = outcomes.filter(|outcome| !matches!(outcome.verdict, Verdict::TimeLimit | Verdict::JudgeError));
        let steps = |slowest: Duration| slowest.mul_f64(rule.factor).div_duration_f64(rule.step).ceil().max(1.0);
        Ok(finished.map(|outcome| outcome.cpu).max().map(|slowest| rule.step.mul_f64(steps(slowest))))
    }

    /// A submission with the jury's harness for its language, if the problem has any.
    pub fn dress(&self, problem: &Problem, source: &Source) -> Result<Source> {
        let mut source = source.clone();
        if problem.harnesses.is_empty() || matches!(problem.rules.kind, Kind::OutputOnly) {
            return Ok(source);
        }
        let language = self.runner.languages.of_source(&source)?;
        let Some(harness) = problem.harnesses.get(language).or(problem.harnesses.get("")) else { return Ok(source) };
        source.language = Some(language.to_owned());
        if let (Some(stem), Some(entry)) = (&harness.submission_stem, &mut source.entry) {
            let name = entry.rsplit_once('.').map_or(stem.clone(), |(_, extension)| format!("{stem}.{extension}"));
            let file = source.files.remove(&std::mem::replace(entry, name));
            source.files.extend(file.map(|file| (entry.clone(), file)));
        }
        source.files.extend(harness.files.clone());
        source.entry = harness.entry.clone().or(source.entry);
        Ok(source)
    }
}

/// Keeps the tests that a glob matches, by their whole name, their last part or their folder. Returns the others.
fn select(problem: &mut Problem, globs: &[String]) -> Result<Vec<Test>> {
    if globs.is_empty() {
        return Ok(Vec::new());
    }
    let mut wanted = vec![false; problem.tests.len()];
    for glob in globs {
        let matcher = Glob::new(glob)?.compile_matcher();
        let whole = |name: &str| matcher.is_match(name);
        let in_part = |name: &str| name.rsplit_once('/').is_some_and(|(folder, last)| whole(folder) || whole(last));
        let exact = problem.tests.iter().any(|test| whole(&test.name));
        let matches: Vec<_> =
            problem.tests.iter().map(|test| if exact { whole(&test.name) } else { in_part(&test.name) }).collect();
        let examples = || problem.tests.iter().take(3).map(|test| test.name.as_str()).collect::<Vec<_>>().join(", ");
        ensure!(matches.contains(&true), "no test matches `{glob}`; they have names such as {}", examples());
        wanted.iter_mut().zip(matches).for_each(|(wanted, matches)| *wanted |= matches);
    }
    let new_index: Vec<usize> =
        wanted.iter().scan(0, |next, &wanted| Some(std::mem::replace(next, *next + usize::from(wanted)))).collect();
    for group in &mut problem.groups {
        let before = group.members.len();
        group.members = group
            .members
            .iter()
            .filter(|member| wanted[member.test])
            .map(|member| Member { test: new_index[member.test], ..*member })
            .collect();
        if group.members.len() < before && (group.scoring == Scoring::Each || group.members.is_empty()) {
            group.points = group.members.iter().map(|member| member.worth).sum();
        }
    }
    let mut wanted = wanted.into_iter();
    Ok(problem.tests.extract_if(.., |_| !wanted.next().unwrap_or(false)).collect())
}

fn add_fresh(problem: &mut Problem, selection: &Selection) -> Result<()> {
    if selection.fresh == 0 {
        return Ok(());
    }
    let generator = problem.generator.as_ref().context("--fresh needs a `generator`, and this problem has none")?;
    let first = problem.tests.len();
    for number in 1..=selection.fresh {
        let seed = seed_from(&[&problem.id, "fresh", &selection.seed.to_string(), &number.to_string()]);
        // From small to the largest, since small inputs find other faults than large ones.
        let size = (100 * number).div_ceil(selection.fresh) as u32;
        let recipe = Recipe { generator: generator.seeded(&[], seed, size), file: None };
        problem.tests.push(Test { name: format!("fresh/{number}"), recipe: Some(recipe), ..Test::default() });
    }
    problem.groups.push(Group::even("fresh", 0.0, Scoring::Each, first..problem.tests.len()));
    Ok(())
}

fn record(problem: &Problem, task: &Task, selection: &Selection, languages: &Languages) -> ProblemRecord {
    let group = |group: &Group| GroupRecord {
        name: group.name.clone(),
        points: round(group.points, 6),
        scoring: format!("{:?}", group.scoring).to_lowercase(),
        requires: group.requires.iter().map(|&required| task.groups[required].name.clone()).collect(),
        tests: group.members.iter().map(|member| member.test).collect(),
    };
    let test = |(test, case): (&Test, &Case)| TestRecord {
        name: test.name.as_str().into(),
        sample: test.sample,
        input_hash: case.input.digest(),
        answer_hash: case.answer.digest(),
    };
    let limits = task.rules.limits;
    ProblemRecord {
        id: problem.id.clone(),
        title: problem.title.clone(),
        summary: summary(problem, languages),
        time_limit_ms: round(limits.time.as_secs_f64() * 1e3, 3),
        memory_limit_kib: limits.memory.0 >> 10,
        output_limit_kib: limits.output.0 >> 10,
        max_score: round(task.groups.iter().map(|group| group.points).sum(), 6),
        seed: (selection.fresh > 0).then_some(selection.seed),
        groups: task.groups.iter().map(group).collect(),
        tests: problem.tests.iter().zip(&task.cases).map(test).collect(),
    }
}

/// Everything about the set-up that could fail a right program, in one line.
fn summary(problem: &Problem, languages: &Languages) -> String {
    let Problem { rules, defaults, .. } = problem;
    let marked = |text: String, is_default: bool| if is_default { format!("{text} (default)") } else { text };
    let mut time = marked(show_time(rules.limits.time), defaults.time);
    if problem.derived_time.is_some() {
        time += " (derived from the jury's solutions)";
    }
    for (language, factor) in languages.iter().filter_map(|(_, language)| Some((language, language.time_factor?))) {
        time +=
            &format!(" ({} ×{}: {})", language.title, decimal(factor, 3), show_time(rules.limits.time.mul_f64(factor)));
    }
    let io = match (&rules.kind, &rules.input_file, &rules.output_file) {
        (Kind::Interactive(interactor), ..) => format!("interactive with {}", interactor.program.label),
        (Kind::OutputOnly, ..) => "output only".to_owned(),
        (Kind::Batch, None, None) => marked("stdin/stdout".to_owned(), defaults.io),
        (Kind::Batch, input, output) => {
            format!("{}/{} or stdin/stdout", input.as_deref().unwrap_or("stdin"), output.as_deref().unwrap_or("stdout"))
        }
    };
    let mut parts = vec![
        count(problem.tests.len(), "test"),
        time,
        marked(rules.limits.memory.to_string(), defaults.memory),
        marked(format!("{} of output", rules.limits.output), defaults.output),
        io,
    ];
    parts.extend(rules.checkers.iter().map(|checker| format!("checked by {}", checker.program.label)));
    if rules.checkers.is_empty() && !matches!(rules.kind, Kind::Interactive(_)) {
        parts.push(marked(rules.comparison.to_string(), defaults.comparison));
    }
    parts.join(", ")
}
