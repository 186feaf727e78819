//! What a regrade takes over from the results that it replaces: diagnoses, and scores that the judge cannot repeat.

use std::collections::{HashMap, HashSet};

use crate::course::Counts;
use crate::report::folder::{FolderRecord, ScoredVerdict, StoredResults};
use crate::results::{Results, SubmissionResult, Verdict};

#[derive(Default)]
pub struct CarriedOver {
    /// The results, by their index, whose diagnoses came from other tests or limits and must be found again.
    pub to_explain: HashSet<usize>,
    pub warnings: Vec<String>,
    /// An earlier score stands in for a failure of the judge.
    pub hides_failure: bool,
}

/// Fills in `results` from the earlier results of the same sources.
pub fn carry_over(results: &mut Results, record: &FolderRecord, base: &StoredResults, counts: Counts) -> CarriedOver {
    let mut carried = CarriedOver::default();
    let has_failed = results.results.iter().any(|result| result.verdict == Verdict::JudgeError);
    let Some(earlier) = (has_failed || base.record.has_diagnoses).then(|| base.results()).flatten() else {
        return carried;
    };
    let mut unchanged = HashSet::new();
    for (problem, rules) in results.problems.iter().zip(&record.problems) {
        let old_rules = base.record.problem(&problem.id);
        if old_rules.is_some_and(|old| old.has_same_tests(rules) && old.has_same_limits(rules))
            && earlier.problem(&problem.id).is_some_and(|old| old.tests == problem.tests)
        {
            unchanged.insert(&problem.id);
        }
    }

    let (old_sources, sources) = (base.record.latest(), record.latest());
    let old_results: HashMap<_, _> =
        earlier.results.iter().map(|old| ((old.student.as_str(), old.problem.as_str()), old)).collect();
    for (index, result) in results.results.iter_mut().enumerate() {
        let Some(&old) = old_results.get(&(&result.student, &result.problem)) else { continue };
        let whose = (old.student.as_str(), old.problem.as_str());
        let (Some((_, old_source)), Some((_, source))) = (old_sources.get(&whose), sources.get(&whose)) else {
            continue;
        };
        // Under a deadline, or where the best attempt counts, the latest attempt need not be the one that is shown.
        let hashes = old.build.as_ref().zip(result.build.as_ref()).map(|(old, new)| (old.source_hash, new.source_hash));
        let is_same_attempt =
            earlier.assignment.is_none() || old.file == result.file && hashes.is_none_or(|(a, b)| a == b);
        if source.hash().is_none() || !source.has_same_files(old_source) || !is_same_attempt {
            continue;
        }
        let has_same_rules = unchanged.contains(&result.problem);
        if result.verdict == Verdict::JudgeError && old.score.is_some() && has_same_rules && counts == Counts::Last {
            let (student, problem, score) = (&result.student, &result.problem, ScoredVerdict::of(old));
            carried.warnings.push(format!(
                "{student}, {problem}: it was not judged this time, so the reports keep the earlier {score} of the same \
                 source: {}",
                result.message
            ));
            carried.hides_failure |= source.fault.is_none();
            *result = SubmissionResult { name: result.name.take(), ..old.clone() };
        } else if old.diagnosis.is_some() || old.counterexample.is_some() {
            if has_same_rules
                && old.tests.iter().map(|test| test.verdict).eq(result.tests.iter().map(|test| test.verdict))
                && old.verdict == result.verdict
            {
                (result.diagnosis, result.counterexample) = (old.diagnosis.clone(), old.counterexample.clone());
            } else {
                carried.to_explain.insert(index);
            }
        }
    }
    forget_mended_classmates(results);
    carried
}

/// Whoever has sent new work no longer fails like the others.
fn forget_mended_classmates(results: &mut Results) {
    let diagnosed = results.results.iter().filter(|result| result.diagnosis.is_some());
    let diagnosed: HashSet<_> = diagnosed.map(|result| (result.student.clone(), result.problem.clone())).collect();
    for result in &mut results.results {
        if let Some(diagnosis) = &mut result.diagnosis {
            diagnosis.shared_with.retain(|student| diagnosed.contains(&(student.clone(), result.problem.clone())));
        }
        result.diagnosis.take_if(|diagnosis| diagnosis.kind.is_empty() && diagnosis.shared_with.is_empty());
    }
}
