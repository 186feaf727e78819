//! A small failing input for each wrong submission, and one for all who fail alike.

use std::time::Duration;

use anyhow::Result;

use super::Subject;
use super::diagnoser::Diagnoser;
use crate::content::{Blob, Digest, Source};
use crate::engine::Case;
use crate::judge::{Judge, PreparedProblem};
use crate::results::{Counterexample, Verdict};
use crate::stress::{self, Candidate, SearchOptions, StressContext};

/// Each group of submissions that fail alike gets this long.
const SEARCH_TIME: Duration = Duration::from_millis(1500);
const SHRINK_TIME: Duration = Duration::from_secs(3);
/// On a busy machine both times are multiplied by up to this.
const MAX_STRETCH: f64 = 4.0;
/// A longer input would tell a student nothing that the verdict has not.
const MAX_INPUT: u64 = 2 << 10;

pub fn add_counterexamples(judge: &Judge, subjects: &mut [Subject], groups: &[Vec<usize>]) {
    let mut prepared_problems: Vec<&PreparedProblem> = Vec::new();
    for Subject { prepared, .. } in &*subjects {
        let is_able = prepared.problem.generator.is_some() && !prepared.problem.validators.is_empty();
        if is_able && !prepared_problems.iter().any(|known| std::ptr::eq(*known, *prepared)) {
            prepared_problems.push(prepared);
        }
    }
    for prepared in prepared_problems {
        let is_wanted = |Subject { prepared: own, entry, .. }: &Subject| {
            std::ptr::eq(*own, prepared) && entry.verdict != Verdict::CompileError
        };
        let groups: Vec<_> = groups.iter().filter(|group| is_wanted(&subjects[group[0]])).collect();
        // A problem with no reference has no means to find one, and that is no fault.
        let Some(Ok(context)) = (!groups.is_empty()).then(|| StressContext::new(judge, prepared, None)) else {
            continue;
        };
        if let Err(error) = add(context, subjects, &groups)
            && !judge.runner.cancellation.is_cancelled()
        {
            judge.warn(format!("{}: no small failing inputs: {error:#}", prepared.problem.id));
        }
    }
}

fn add(mut context: StressContext, subjects: &mut [Subject], groups: &[&Vec<usize>]) -> Result<()> {
    let (judge, prepared) = (context.judge, context.prepared);
    let stage = judge.stage("looking for small failing inputs", groups.len());
    // Samples are avoided too: the student has seen those. Spacing can make an equal test longer.
    let mut tests: Vec<_> = prepared.task.cases.iter().map(|case| case.input.clone()).collect();
    tests.extend(judge.try_map(&prepared.left_out, |test| judge.jury.input(&prepared.problem, test))?);
    tests.retain(|input| input.size() <= 8 * MAX_INPUT);
    let mut digests: Vec<_> = tests.iter().map(|input| input.digest()).collect();
    digests.sort();
    let setting = Digest::of(&(context.key(), digests));

    for group in groups {
        let plan = |member: &usize| anyhow::Ok(judge.plan(&prepared.problem, subjects[*member].source)?.key);
        let key = (setting, group.iter().map(plan).collect::<Result<Vec<_>>>()?);
        let found = match judge.cache().get("counterexamples", &key) {
            Some(known) => known,
            None => {
                tests.drain(..).try_for_each(|input| context.avoid(&input))?;
                let build = |member: &usize| Candidate::build(judge, prepared, subjects[*member].source);
                let candidates = judge.try_map(*group, build)?;
                let found = find(&context, &candidates)?;
                judge.runner.cancellation.check()?;
                judge.cache().put("counterexamples", &key, &found);
                found
            }
        };
        group.iter().zip(found).for_each(|(member, found)| subjects[*member].entry.counterexample = found);
        stage.step();
    }
    Ok(())
}

/// Searches for the first, and tries the input found on the others. Those that it does not break start again.
fn find(context: &StressContext, candidates: &[Candidate]) -> Result<Vec<Option<Counterexample>>> {
    let [search_time, shrink_time] =
        [SEARCH_TIME, SHRINK_TIME].map(|time| time.mul_f64(overload().clamp(1.0, MAX_STRETCH)));
    let options = SearchOptions { series: "explain".to_owned(), search_time, shrink_time, shows_progress: false };
    let mut found = vec![None; candidates.len()];
    while let Some(first) = found.iter().position(Option::is_none) {
        let mut results = stress::search(context, &candidates[first..=first], &options)?;
        let Some(case) = results.cases.first().filter(|case| case.input.size() <= MAX_INPUT) else { break };
        found[first] = results.candidates.remove(0).failure.map(|failure| failure.counterexample);
        let open: Vec<_> = (first + 1..candidates.len()).filter(|other| found[*other].is_none()).collect();
        let outcomes = context.test_all(&Vec::from_iter(open.iter().map(|other| &candidates[*other])), case)?;
        for (other, outcome) in open.into_iter().zip(outcomes) {
            found[other] =
                outcome.map(|outcome| context.counterexample(&candidates[other], case, &outcome)).transpose()?;
        }
    }
    Ok(found)
}

/// Where a program crashes on its counterexample, puts the line and the fault before the message, if they can be found.
pub fn locate_crash(judge: &Judge, prepared: &PreparedProblem, source: &Source, found: &mut Counterexample) {
    // The text of a binary input is not that input.
    if found.verdict != Verdict::RuntimeError || prepared.task.rules.binary {
        return;
    }
    let Ok(diagnoser) = Diagnoser::new(judge, prepared, source) else { return };
    let [input, answer] = [&found.input, &found.expected].map(|text| Blob::from_bytes(text.as_bytes()));
    let case = Case { input, answer, setup: stress::shared_setup(&prepared.task) };
    let cause = diagnoser
        .cached(&case, || judge.in_slot(|| diagnoser.crash(&*judge.runner.build(&diagnoser.build)?, &case))?);
    if let Ok(Some(cause)) = cause {
        let place = cause.place.map(|(file, line)| format!("{}:{line}: ", diagnoser.own_name(&file)));
        found.message = format!("{}{} ({})", place.unwrap_or_default(), cause.message, found.message);
    }
}

/// Tasks for each core over the last minute. The cache keeps a search's result, so a busy moment must not starve it.
fn overload() -> f64 {
    // The kernel counts in 65536ths.
    let load = rustix::system::sysinfo().loads[0] as f64 / 65536.0;
    load / std::thread::available_parallelism().map_or(1, usize::from) as f64
}
