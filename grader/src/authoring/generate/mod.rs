//! Writes the recipes' tests and the reference's answers, and removes what it wrote that is no longer called for.
//!
//! Everything is made in the cache first, so that the test folder is changed in one short step.

mod apply;
mod extra;
mod plan;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

pub use self::extra::ExtraTests;
use self::plan::Planner;
use super::new_tests::target_group;
use super::test_folder::TestFolder;
use crate::engine::Event;
use crate::files::familiar;
use crate::judge::Judge;
use crate::problem::{Problem, Test};

/// After so many tests have failed, the rest are not tried.
const MAX_FAULTS: usize = 10;

#[derive(Debug, Default)]
pub struct GenReport {
    /// How many tests the problem has now.
    pub tests: usize,
    pub changes: Vec<FileChange>,
    pub warnings: Vec<String>,
    /// What could not be written, and why.
    pub faults: Vec<String>,
}

#[derive(Debug)]
pub struct FileChange {
    pub action: ChangeKind,
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
    Added,
    Updated,
    Removed,
}

/// With `force`, recipes and the reference overrule what a person wrote. After an error, at most whole files differ.
pub fn generate(judge: &Judge, problem: &Problem, extra: Option<&ExtraTests>, force: bool) -> Result<GenReport> {
    let mut folder = TestFolder::open(problem, judge.cache())?;
    let group = target_group(problem, extra.and_then(|extra| extra.group.as_deref()))?;
    let mut leftovers = folder.leftovers()?;
    let left: HashSet<&str> = leftovers.iter().map(|(name, _)| name.as_str()).collect();
    let tests: Vec<&Test> = problem.tests.iter().filter(|test| !left.contains(test.name.as_str())).collect();
    ensure!(
        !tests.is_empty() || !left.is_empty() || extra.is_some(),
        "there is nothing to write: it needs a [[generate]] recipe, or inputs and a `reference`"
    );
    let mut generated = GenReport { tests: tests.len(), ..GenReport::default() };
    if let [line, ..] = folder.manifest.damaged[..] {
        let (path, effect) = (familiar(&folder.manifest.path), "a file that it named may now count as a person's own");
        generated.warnings.push(format!("{}:{line}: this line is damaged; {effect}", path.display()));
    }

    let stage = judge.stage("generating", tests.len() + extra.map_or(0, |extra| extra.count));
    let planned = plan_all(&Planner { judge, folder: &folder, force }, &tests, extra, &group, &mut generated)?;
    drop(stage);
    // What is left over may be all that there is, until its replacement can be made.
    if !generated.faults.is_empty() {
        generated.tests = problem.tests.len();
        leftovers.clear();
    }
    generated.changes = judge.in_parallel(|| apply::apply(&mut folder, &planned, &leftovers))?;
    let strays = problem.strays.iter().filter(|stray| stray.exists());
    let cure = if problem.reference.is_none() { "; with a `reference`, inputs get their answers" } else { "" };
    generated
        .warnings
        .extend(strays.take(MAX_FAULTS).map(|it| format!("{} belongs to no test{cure}", familiar(it).display())));
    Ok(generated)
}

fn plan_all(
    planner: &Planner,
    tests: &[&Test],
    extra: Option<&ExtraTests>,
    group: &str,
    generated: &mut GenReport,
) -> Result<Vec<plan::PlannedFile>> {
    build(planner, extra.is_some())?;
    let failed = AtomicUsize::new(0);
    let plan = |test: &&Test| {
        let plan = (failed.load(Ordering::Relaxed) < MAX_FAULTS).then(|| planner.plan(test))?;
        failed.fetch_add(plan.is_err().into(), Ordering::Relaxed);
        planner.judge.emit(Event::StepEnded);
        let place =
            || test.input.as_deref().map_or(format!("test {}", test.name), |it| familiar(it).display().to_string());
        Some(plan.map_err(|error| format!("{}: {error:#}", place())))
    };
    let plans: Vec<_> = planner.judge.map(tests, plan)?.into_iter().flatten().collect();
    let untried = tests.len() - plans.len();

    let (mut wanted, mut known) = (Vec::new(), HashSet::new());
    for plan in plans.into_iter().filter_map(|plan| plan.map_err(|fault| generated.faults.push(fault)).ok()) {
        known.insert(plan.fingerprint);
        wanted.extend(plan.files);
        generated.warnings.extend(plan.kept.map(|path| {
            format!("{} is kept, as a person wrote or edited it; --force replaces it", familiar(&path).display())
        }));
    }
    generated.faults.extend((untried > 0).then(|| format!("{untried} more were not tried")));
    if let Some(extra) = extra.filter(|_| generated.faults.is_empty()) {
        match planner.extra(extra, group, known) {
            Ok(files) => (_, generated.tests) = (wanted.extend(files), generated.tests + extra.count),
            Err(error) => generated.faults.push(format!("{error:#}")),
        }
    }
    Ok(wanted)
}

/// Builds the programs side by side, and names one that does not build once instead of for every test.
fn build(planner: &Planner, for_extra: bool) -> Result<()> {
    let (judge, problem, mut seen) = (planner.judge, planner.folder.problem, HashSet::new());
    let recipes = problem.tests.iter().filter_map(|test| Some(&test.recipe.as_ref()?.generator));
    let generators = recipes.chain(problem.generator.iter().filter(|_| for_extra)).filter(|it| seen.insert(&it.label));
    let programs = problem.validators.iter().map(|validator| &validator.program).chain(generators);
    let mut tools = programs.map(|program| judge.jury.program(program)).collect::<Result<Vec<_>, _>>()?;
    tools.extend(judge.jury.reference(problem)?.filter(|_| planner.can_answer()));
    judge.while_building(tools.iter().map(|tool| tool.build.clone()), || ());
    Ok(tools.iter().try_for_each(|tool| tool.executable(&judge.runner).map(drop))?)
}
