//! Submissions that fail only for their prompts or labels, and the settings that would accept them.
//!
//! The likely ones are judged again under each setting, so the counts are true, and cached like any other judging.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use super::JudgedSubmission;
use crate::compare::{Comparison, Excerpts, Mode, Tolerance};
use crate::engine::{Case, Task, TaskContext};
use crate::fault::Fault;
use crate::judge::{Judge, PreparedProblem};
use crate::problem::Kind;
use crate::results::{Failure, Verdict};
use crate::syntax::{Family, SourceFile};
use crate::text::Clean;
use crate::units::count;

const PROMPTS: &str = "`prompts = true`";
const ENDING: &str = "`mode = \"ending\"` under [compare]";
const TOLERANCE: &str = "`tolerance = 0` under [compare], which takes 5.0 for 5,";

/// At most one warning for each problem.
pub fn warnings(judge: &Judge, submissions: &[JudgedSubmission]) -> Result<Vec<String>, Fault> {
    let mut by_problem = BTreeMap::<_, Vec<_>>::new();
    for submission in submissions {
        let rules = &submission.prepared.task.rules;
        if matches!(submission.result.verdict, Verdict::WrongAnswer | Verdict::RuntimeError)
            && matches!(rules.kind, Kind::Batch)
            && rules.checkers.is_empty()
        {
            by_problem.entry(&submission.result.problem).or_default().push(submission);
        }
    }
    let mut warnings = Vec::new();
    for failed in by_problem.values() {
        warnings.extend(warning(judge, failed[0].prepared, failed)?);
    }
    Ok(warnings)
}

fn warning(judge: &Judge, prepared: &PreparedProblem, failed: &[&JudgedSubmission]) -> Result<Option<String>, Fault> {
    let (rules, cases) = (&prepared.task.rules, &prepared.task.cases);
    let ending = Comparison { mode: Mode::Ending, ..rules.comparison };
    let prompting = Vec::from_iter(failed.iter().copied().filter(|it| !rules.prompts && may_prompt(it)));
    let mut labelling = Vec::new();
    let is_strict = !matches!(rules.comparison.mode, Mode::Ending | Mode::Pattern | Mode::Unordered);
    // More numbers before the answer are a wrong answer or debugging, and no reason to judge more leniently.
    if is_strict && cases.iter().all(|case| case.setup.comparison.is_none()) && failed.iter().any(|it| has_words(it)) {
        labelling.extend(failed.iter().copied().filter(|it| failures(it).all(|failure| may_end_well(ending, failure))));
    }
    if !labelling.is_empty() && !suits_ending(ending, cases)? {
        labelling.clear();
    }

    let accepted = |prompts: bool, comparison: Comparison, tried: &[&JudgedSubmission]| {
        if tried.is_empty() {
            return Ok(0);
        }
        let mut task = Task { skip: true, ..Task::clone(&prepared.task) };
        (task.rules.prompts, task.rules.comparison) = (prompts, comparison);
        count_accepted(judge, prepared, task, tried)
    };
    let with_prompts = accepted(true, rules.comparison, &prompting)?;
    let wrong = Vec::from_iter(labelling.iter().copied().filter(|it| it.result.verdict == Verdict::WrongAnswer));
    let with_ending = accepted(rules.prompts, ending, &wrong)?;
    let numeric = Comparison { tolerance: Some(Tolerance::either(0.0)), ..ending };
    let mut with_all = 0;
    if needs_tolerance(rules.comparison, numeric, failed) && suits_ending(numeric, cases)? {
        let may_pass = |it: &&JudgedSubmission| may_prompt(it) || failures(it).all(|it| may_end_well(numeric, it));
        let tried = Vec::from_iter(failed.iter().copied().filter(may_pass));
        with_all = accepted(rules.prompts || !prompting.is_empty(), numeric, &tried)?;
    }
    let needed = [(!prompting.is_empty(), PROMPTS), (is_strict, ENDING), (true, TOLERANCE)];
    let mut with_both = 0;
    if !prompting.is_empty() && !labelling.is_empty() {
        labelling.retain(|it| !may_prompt(it));
        with_both = accepted(true, ending, &[prompting, labelling].concat())?;
    }

    let mut cures = Vec::new();
    if with_prompts > 0 {
        cures.push(format!("{PROMPTS} would accept {with_prompts}"));
    }
    if with_ending > 0 {
        cures.push(format!("{ENDING} would accept {with_ending}"));
    }
    if with_both > with_prompts.max(with_ending) {
        let both = if cures.len() == 2 { "the two".to_owned() } else { format!("{PROMPTS} and {ENDING}") };
        cures.push(format!("{both} together would accept {with_both}"));
    }
    let most = with_prompts.max(with_ending).max(with_both);
    if with_all > most {
        let settings = Vec::from_iter(needed.iter().filter(|(is_needed, _)| *is_needed).map(|(_, setting)| *setting));
        cures.push(format!("{} would accept {with_all}", settings.join(" and ")));
    }
    let (id, most) = (&prepared.record.id, count(most.max(with_all), "submission"));
    let cures = Some(cures.join("; ")).filter(|cures| !cures.is_empty());
    Ok(cures.map(|cures| format!("{id}: {most} failed only for prompts or labels. In its problem.toml, {cures}")))
}

/// Whether somebody in a class that prints labels has only spelt a number otherwise.
fn needs_tolerance(own: Comparison, numeric: Comparison, failed: &[&JudgedSubmission]) -> bool {
    let has_labels = own.mode == Mode::Ending || own.mode == Mode::Tokens && failed.iter().any(|it| has_words(it));
    let as_text = Comparison { tolerance: None, ..numeric };
    let is_respelt = |failure: &Failure| may_end_well(numeric, failure) && !may_end_well(as_text, failure);
    own.tolerance.is_none() && has_labels && failed.iter().any(|it| failures(it).any(is_respelt))
}

fn count_accepted(
    judge: &Judge,
    prepared: &PreparedProblem,
    task: Task,
    tried: &[&JudgedSubmission],
) -> Result<usize, Fault> {
    let task = Arc::new(TaskContext::new(task));
    let jobs = tried.iter().map(|submission| judge.job(&prepared.problem, submission.source, task.clone()));
    let mut accepted = 0;
    for (submission, judgement) in tried.iter().zip(judge.execute(jobs.collect())?) {
        let result = prepared.result(prepared.blank_result(""), submission.source, &judgement);
        accepted += usize::from(result.verdict == Verdict::Accepted);
    }
    Ok(accepted)
}

fn failures<'a>(submission: &JudgedSubmission<'a>) -> impl Iterator<Item = &'a Failure> {
    submission.result.tests.iter().filter_map(|test| test.failure.as_deref())
}

fn is_wordy(text: &str) -> bool {
    text.contains(|letter: char| letter.is_alphabetic() || ":=?>".contains(letter))
}

/// Whether it printed what could be a prompt or a label, or was cut short by a pause.
fn has_words(submission: &JudgedSubmission) -> bool {
    failures(submission).any(|failure| is_pause(failure) || failure.outputs.iter().any(|it| is_wordy(&it.actual.text)))
}

fn is_pause(failure: &Failure) -> bool {
    failure.stderr.lines().next_back().is_some_and(|error| error.starts_with("EOFError"))
}

/// Whether it is in Python, and passes something to `input` or reads past the end.
fn may_prompt(submission: &JudgedSubmission) -> bool {
    let has_prompt = |file: &SourceFile| {
        let arguments = file.text.split("input").skip(1).filter_map(|rest| rest.trim_start().strip_prefix('('));
        arguments.into_iter().any(|rest| !rest.trim_start().starts_with(')'))
    };
    submission.result.language.as_deref().and_then(Family::named) == Some(Family::Python)
        && (failures(submission).any(is_pause)
            || submission.result.verdict == Verdict::WrongAnswer
                && SourceFile::all_of(submission.source).iter().any(has_prompt))
}

/// Whether what is known of a failed test leaves room for the mode `ending` to pass it, perhaps with `prompts`.
fn may_end_well(ending: Comparison, failure: &Failure) -> bool {
    let Some(Excerpts { expected, actual, .. }) = &failure.outputs else { return is_pause(failure) };
    if expected.whole && actual.whole {
        return matches!(ending.compare(expected.text.as_bytes(), actual.text.as_bytes()), Ok(None));
    }
    actual.first_line == 1 && is_wordy(&actual.text)
}

/// Whether the tests would still tell right from wrong.
fn suits_ending(ending: Comparison, cases: &[Case]) -> io::Result<bool> {
    for case in cases.iter().filter(|case| case.answer.size() < 8) {
        if case.answer.bytes()?.trim_ascii().is_empty() {
            return Ok(false);
        }
    }
    Ok(answer_that_passes_all(ending, cases)?.is_none())
}

/// The index of an answer that would pass every test although the answers differ, as `not prime` ends with `prime`.
pub fn answer_that_passes_all(comparison: Comparison, cases: &[Case]) -> io::Result<Option<usize>> {
    let Some(longest) = (0..cases.len()).max_by_key(|&index| cases[index].answer.size()) else { return Ok(None) };
    let passes = |output: &Case, test: &Case| {
        let difference = comparison.compare(Clean::new(test.answer.reader()?), Clean::new(output.answer.reader()?))?;
        io::Result::Ok(difference.is_none())
    };
    let mut answers_differ = false;
    for case in cases {
        if !passes(&cases[longest], case)? {
            return Ok(None);
        }
        answers_differ |= !passes(case, &cases[longest])?;
    }
    Ok(answers_differ.then_some(longest))
}
