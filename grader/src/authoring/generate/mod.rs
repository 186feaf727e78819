//! Writes the recipes' tests and the reference's answers, and removes what it wrote that is no longer called for.
//!
//! Everything is made in the cache first, so that the test folder is changed in one short step.

mod apply;
mod extra;
mod plan;

use std::collections::HashSet;

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

pub use self::apply::{ChangeKind, FileChange};
pub use self::extra::ExtraTests;
use self::plan::{PlannedFile, Planner};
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

/// With `force`, recipes and the reference overrule what a person wrote. After an error, at most whole files differ.
pub fn generate(judge: &Judge, problem: &Problem, extra: Option<&ExtraTests>, force: bool) -> Result<GenReport> {
    if let Some(file) = &problem.test_file {
        ensure!(extra.is_none(), "its tests are in {}; add more there", file.path.display());
        return Ok(GenReport { tests: problem.tests.len(), ..GenReport::default() });
    }
    let mut folder = TestFolder::open(problem, judge.cache())?;
    let group = target_group(problem, extra.and_then(|extra| extra.group.as_deref()))?;
    let mut leftovers = folder.leftovers()?;
    let left: HashSet<&str> = leftovers.iter().map(|(name, _)| name.as_str()).collect();
    let tests: Vec<&Test> = problem.tests.iter().filter(|test| !left.contains(test.name.as_str())).collect();
    ensure!(
        !tests.is_empty() || !left.is_empty() || extra.is_some(),
        "there is nothing to write: it needs a [[generate]] recipe, or inputs and a `reference`"
    );
    let mut report = GenReport { tests: tests.len(), ..GenReport::default() };
    if let [line, ..] = folder.manifest.damaged[..] {
        let (path, effect) = (familiar(&folder.manifest.path), "a file that it named may now count as a person's own");
        report.warnings.push(format!("{}:{line}: this line is damaged; {effect}", path.display()));
    }

    let stage = judge.stage("generating", tests.len() + extra.map_or(0, |extra| extra.count));
    let planned = plan_all(&Planner { judge, folder: &folder, force }, &tests, extra, &group, &mut report)?;
    drop(stage);
    // What is left over may be all that there is, until its replacement can be made.
    if !report.faults.is_empty() {
        report.tests = problem.tests.len();
        leftovers.clear();
    }
    report.changes = judge.in_parallel(|| apply::apply(&mut folder, &planned, &leftovers))?;
    let cure = if problem.reference.is_none() { "; with a `reference`, inputs get their answers" } else { "" };
    for stray in problem.strays.iter().filter(|stray| stray.exists()).take(MAX_FAULTS) {
        report.warnings.push(format!("{} belongs to no test{cure}", familiar(stray).display()));
    }
    Ok(report)
}

fn plan_all(
    planner: &Planner,
    tests: &[&Test],
    extra: Option<&ExtraTests>,
    group: &str,
    report: &mut GenReport,
) -> Result<Vec<PlannedFile>> {
    build(planner, extra.is_some())?;
    let failed = AtomicUsize::new(0);
    let plans = planner.judge.map(tests, |test| {
        if failed.load(Ordering::Relaxed) >= MAX_FAULTS {
            return None;
        }
        let plan = planner.plan(test);
        failed.fetch_add(plan.is_err().into(), Ordering::Relaxed);
        planner.judge.emit(Event::StepEnded);
        Some(plan)
    })?;

    let (mut files, mut known_inputs, mut untried) = (Vec::new(), HashSet::new(), 0);
    for (test, plan) in tests.iter().zip(plans) {
        match (plan, &test.input) {
            (None, _) => untried += 1,
            (Some(Err(error)), Some(input)) => report.faults.push(format!("{}: {error:#}", familiar(input).display())),
            (Some(Err(error)), None) => report.faults.push(format!("test {}: {error:#}", test.name)),
            (Some(Ok(plan)), _) => {
                known_inputs.insert(plan.fingerprint);
                files.extend(plan.files);
                if let Some(path) = plan.kept {
                    let reason = "is kept, as a person wrote or edited it; --force replaces it";
                    report.warnings.push(format!("{} {reason}", familiar(&path).display()));
                }
            }
        }
    }
    if untried > 0 {
        report.faults.push(format!("{untried} more were not tried"));
    }
    if let Some(extra) = extra.filter(|_| report.faults.is_empty()) {
        match planner.plan_extra(extra, group, known_inputs) {
            Ok(extra_files) => {
                files.extend(extra_files);
                report.tests += extra.count;
            }
            Err(error) => report.faults.push(format!("{error:#}")),
        }
    }
    Ok(files)
}

/// Builds the programs side by side, and names one that does not build once instead of for every test.
fn build(planner: &Planner, for_extra: bool) -> Result<()> {
    let (judge, problem, mut seen) = (planner.judge, planner.folder.problem, HashSet::new());
    let recipes = problem.tests.iter().filter_map(|test| Some(&test.recipe.as_ref()?.generator));
    let generators = recipes.chain(problem.generator.iter().filter(|_| for_extra)).filter(|it| seen.insert(&it.label));
    let programs = problem.validators.iter().map(|validator| &validator.program).chain(generators);
    // Planning a build takes a slot too, since it may start Cargo or ask a compiler for its version.
    let mut programs: Vec<_> =
        judge.in_slot(|| programs.map(|it| judge.jury.program(it)).collect::<Result<_, _>>())??;
    programs.extend(judge.in_slot(|| judge.jury.reference(problem))??.filter(|_| planner.can_answer()));
    judge.while_building(programs.iter().map(|program| program.build.clone()), || ());
    Ok(judge.in_slot(|| programs.iter().try_for_each(|program| program.executable(&judge.runner).map(drop)))??)
}
