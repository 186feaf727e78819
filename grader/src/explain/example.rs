//! A small failing input for each wrong submission, and one for all who fail alike.

use std::time::Duration;

use anyhow::Result;

use super::Subject;
use crate::content::Digest;
use crate::judge::{Event, Exam, Judge};
use crate::results::{Counterexample, Verdict};
use crate::stress::{self, Lab, Plan, Suspect};

/// For each group.
const SEARCHING: Duration = Duration::from_millis(1500);
const SHRINKING: Duration = Duration::from_secs(3);
const MOST_STRETCH: f64 = 4.0;
/// A longer input would tell a student nothing that the verdict has not.
const LONGEST: u64 = 2 << 10;

pub fn add_counterexamples(judge: &Judge, subjects: &mut [Subject], groups: &[Vec<usize>]) {
    let mut exams: Vec<&Exam> = Vec::new();
    for Subject { exam, .. } in &*subjects {
        let is_able = exam.problem.generator.is_some() && !exam.problem.validators.is_empty();
        if is_able && !exams.iter().any(|known| std::ptr::eq(*known, *exam)) {
            exams.push(exam);
        }
    }
    for exam in exams {
        let is_wanted = |Subject { exam: own, entry, .. }: &Subject| {
            std::ptr::eq(*own, exam) && entry.verdict != Verdict::CompileError
        };
        let groups: Vec<_> = groups.iter().filter(|group| is_wanted(&subjects[group[0]])).collect();
        // A problem with no reference has no means to find one, and that is no fault.
        let Some(Ok(lab)) = (!groups.is_empty()).then(|| Lab::new(judge, exam, None)) else { continue };
        judge.emit(Event::Stage("looking for small failing inputs", groups.len()));
        if let Err(error) = add(lab, subjects, &groups) {
            judge.warn(format!("{}: no small failing inputs: {error:#}", exam.problem.id));
        }
        judge.emit(Event::Done);
    }
}

fn add(mut lab: Lab, subjects: &mut [Subject], groups: &[&Vec<usize>]) -> Result<()> {
    let (judge, exam) = (lab.judge, lab.exam);
    // Samples are avoided too: the student has seen those. Spacing can make an equal test longer.
    let mut tests: Vec<_> = exam.task.cases.iter().map(|case| case.input.clone()).collect();
    for test in &exam.left_out {
        tests.push(judge.input(&exam.problem, test)?);
    }
    tests.retain(|input| input.size() <= 8 * LONGEST);
    let mut digests: Vec<_> = tests.iter().map(|input| input.digest()).collect();
    digests.sort();
    let setting = Digest::of(&(lab.key(), digests));

    for group in groups {
        let plan =
            |member: &usize| anyhow::Ok(judge.runner.plan(&judge.dress(&exam.problem, subjects[*member].source)?)?.key);
        let key = (setting, group.iter().map(plan).collect::<Result<Vec<_>>>()?);
        let found = match judge.cache().get("counterexamples", &key) {
            Some(known) => known,
            None => {
                tests.drain(..).try_for_each(|input| lab.avoid(&input))?;
                let build = |member: &usize| Suspect::build(judge, exam, subjects[*member].source);
                let suspects = group.iter().map(build).collect::<Result<Vec<_>, _>>()?;
                find(&lab, &suspects).inspect(|found| judge.cache().put("counterexamples", &key, found))?
            }
        };
        group.iter().zip(found).for_each(|(member, found)| subjects[*member].entry.counterexample = found);
        judge.emit(Event::Steps(1));
    }
    Ok(())
}

/// Searches for the first, and tries its find on the others. Those that it does not break start again.
fn find(lab: &Lab, suspects: &[Suspect]) -> Result<Vec<Option<Counterexample>>> {
    let [search, shrink] = [SEARCHING, SHRINKING].map(|time| time.mul_f64(overload().clamp(1.0, MOST_STRETCH)));
    let plan = Plan { series: "explain".to_owned(), search, shrink, shows_progress: false };
    let mut found = vec![None; suspects.len()];
    while let Some(first) = found.iter().position(Option::is_none) {
        let mut catch = stress::hunt(lab, &suspects[first..=first], &plan)?;
        let Some(case) = catch.cases.first().filter(|case| case.input.size() <= LONGEST) else { break };
        found[first] = catch.fates.remove(0).broken_by.map(|(_, found)| found);
        let open: Vec<_> = (first + 1..suspects.len()).filter(|other| found[*other].is_none()).collect();
        let outcomes = lab.confront(&Vec::from_iter(open.iter().map(|other| &suspects[*other])), case)?;
        for (other, outcome) in open.into_iter().zip(outcomes) {
            found[other] = outcome.map(|outcome| lab.counterexample(&suspects[other], case, &outcome)).transpose()?;
        }
    }
    Ok(found)
}

/// Tasks for each core over the last minute. The cache keeps a search's result, so a busy moment must not starve it.
fn overload() -> f64 {
    // The kernel counts in 65536ths.
    let load = rustix::system::sysinfo().loads[0] as f64 / 65536.0;
    load / std::thread::available_parallelism().map_or(1, usize::from) as f64
}
