//! A small failing input for each wrong submission, and one for all who fail alike.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::JudgedSubmission;
use super::diagnoser::Diagnoser;
use crate::content::{Blob, Digest, Source};
use crate::engine::Case;
use crate::fault::Fault;
use crate::judge::{Judge, PreparedProblem};
use crate::results::{Counterexample, Verdict};
use crate::runner::Executable;
use crate::stress::{self, SearchOptions, StressContext};

/// Each group of submissions that fail alike gets this long.
const SEARCH_TIME: Duration = Duration::from_millis(1500);
const SHRINK_TIME: Duration = Duration::from_secs(3);
/// On a busy machine both times are multiplied by up to this.
const MAX_STRETCH: f64 = 4.0;
/// A longer input would tell a student nothing that the verdict has not.
const MAX_INPUT: u64 = 2 << 10;

/// A counterexample for each submission, where one is found. `groups` are those that fail alike.
pub fn counterexamples(
    judge: &Judge,
    submissions: &[JudgedSubmission],
    groups: &[Vec<usize>],
) -> Result<Vec<Option<Counterexample>>, Fault> {
    let mut groups_by_problem: BTreeMap<&str, Vec<&[usize]>> = BTreeMap::new();
    for group in groups {
        let JudgedSubmission { prepared: PreparedProblem { problem, .. }, result, .. } = &submissions[group[0]];
        let can_search = problem.generator.is_some() && !problem.validators.is_empty() && stress::can_judge(problem);
        if can_search && result.verdict != Verdict::CompileError {
            groups_by_problem.entry(&problem.id).or_default().push(group);
        }
    }
    let mut found = vec![None; submissions.len()];
    for (id, groups) in groups_by_problem {
        if let Err(error) = search_problem(judge, submissions, &groups, &mut found) {
            judge.runner.cancellation.check()?;
            judge.warn(format!("{id}: no small failing inputs: {error:#}"));
        }
    }
    judge.map(submissions.iter().zip(found), |(submission, found)| {
        Some(locate_crash(judge, submission.prepared, submission.source, found?))
    })
}

/// Fills in `found` for these groups, which are all of one problem. After an error, the earlier ones still stand.
fn search_problem(
    judge: &Judge,
    submissions: &[JudgedSubmission],
    groups: &[&[usize]],
    found: &mut [Option<Counterexample>],
) -> Result<()> {
    let prepared = submissions[groups[0][0]].prepared;
    let mut context = StressContext::new(judge, prepared, None)?;
    let stage = judge.stage("looking for small failing inputs", groups.len());
    // Samples are avoided too: the student has seen those. Spacing can make an equal test longer.
    let mut tests: Vec<_> = prepared.task.cases.iter().map(|case| case.input.clone()).collect();
    tests.extend(judge.try_map(&prepared.left_out, |test| judge.jury.input(&prepared.problem, test))?);
    tests.retain(|input| input.size() <= 8 * MAX_INPUT);
    tests.sort_by_key(Blob::digest);
    let problem_key = Digest::of(&(context.key(), Vec::from_iter(tests.iter().map(Blob::digest))));

    for &group in groups {
        let builds = judge.try_map(group, |&member| judge.plan(&prepared.problem, submissions[member].source))?;
        let key = (problem_key, Vec::from_iter(builds.iter().map(|build| build.key)));
        let counterexamples = match judge.cache().get("counterexamples", &key) {
            Some(known) => known,
            None => {
                // The tests are read only once a search needs them.
                for input in tests.drain(..) {
                    context.avoid(&input)?;
                }
                let programs = judge.try_map(&builds, |build| judge.runner.build(build))?;
                let counterexamples = search_group(&context, &programs)?;
                judge.runner.cancellation.check()?;
                if !context.was_disturbed() {
                    judge.cache().put("counterexamples", &key, &counterexamples);
                }
                counterexamples
            }
        };
        for (&member, counterexample) in group.iter().zip(counterexamples) {
            found[member] = counterexample;
        }
        stage.step();
    }
    Ok(())
}

/// Searches for the first program, and tries the input found on the others. Those that it does not break start again.
fn search_group(context: &StressContext, programs: &[Arc<Executable>]) -> Result<Vec<Option<Counterexample>>> {
    let stretch = overload().clamp(1.0, MAX_STRETCH);
    let options = SearchOptions {
        series: "explain".to_owned(),
        search_time: SEARCH_TIME.mul_f64(stretch),
        shrink_time: SHRINK_TIME.mul_f64(stretch),
        shows_progress: false,
    };
    let mut found = vec![None; programs.len()];
    while let Some(first) = found.iter().position(Option::is_none) {
        let mut results = stress::search(context, &programs[first..=first], &options)?;
        let Some(case) = results.cases.first().filter(|case| case.input.size() <= MAX_INPUT) else { break };
        found[first] = results.programs.remove(0).failure.map(|failure| failure.counterexample);
        let others: Vec<_> = (first + 1..programs.len()).filter(|other| found[*other].is_none()).collect();
        let outcomes = context.test_all(&Vec::from_iter(others.iter().map(|other| &*programs[*other])), case)?;
        for (other, outcome) in others.into_iter().zip(outcomes) {
            if let Some(outcome) = outcome {
                found[other] = Some(context.counterexample(&programs[other], case, &outcome)?);
            }
        }
    }
    Ok(found)
}

/// Where a program crashes on its counterexample, puts the line and the fault before the message, if they can be found.
pub fn locate_crash(
    judge: &Judge,
    prepared: &PreparedProblem,
    source: &Source,
    found: Counterexample,
) -> Counterexample {
    // The text of a binary input is not that input.
    if found.verdict != Verdict::RuntimeError || prepared.task.rules.binary {
        return found;
    }
    let [input, answer] = [&found.input, &found.expected].map(|text| Blob::from_bytes(text.as_bytes()));
    let case = Case { input, answer, setup: stress::shared_setup(&prepared.task) };
    match judge.in_slot(|| Diagnoser::new(judge, prepared, source)?.describe_crash(&case)) {
        Ok(Ok(Some(crash))) => Counterexample { message: format!("{crash} ({})", found.message), ..found },
        _ => found,
    }
}

/// Tasks for each core over the last minute. The cache keeps a search's result, so a busy moment must not starve it.
fn overload() -> f64 {
    // The kernel counts in 65536ths.
    let load = rustix::system::sysinfo().loads[0] as f64 / 65536.0;
    load / std::thread::available_parallelism().map_or(1, usize::from) as f64
}
