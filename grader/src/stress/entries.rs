//! Stress-tests submissions, and records the outcome in their entries.

use anyhow::{Result, ensure};

use super::{Candidate, CandidateResult, SearchOptions, SearchResults, StressContext, search};
use crate::content::Source;
use crate::results::{SubmissionResult, TestResult, Verdict};

/// The name of a counterexample among an entry's tests. Like a fresh test, it counts for the verdict and not the score.
const TEST: &str = "stress";

/// Only the entries that have a source are searched, but the results hold a candidate for every entry.
pub fn search_entries(
    context: &StressContext,
    entries: &mut [SubmissionResult],
    sources: &[Option<Source>],
    options: &SearchOptions,
) -> Result<SearchResults> {
    let StressContext { judge, prepared, .. } = context;
    let build = |source: &Option<Source>| source.as_ref().map(|source| Candidate::build(judge, prepared, source));
    let built = context.while_building(|| judge.map(sources, build))??;
    let (mut candidates, mut indices) = (Vec::new(), Vec::new());
    for (index, (entry, built)) in entries.iter_mut().zip(built).enumerate() {
        match built {
            None => {}
            Some(Err(fault)) => (entry.verdict, entry.message) = fault.verdict(),
            Some(Ok(candidate)) => {
                entry.language = Some(candidate.language().to_owned());
                candidates.push(candidate);
                indices.push(index);
            }
        }
    }

    let results = search(context, &candidates, options)?;
    let mut by_entry: Vec<_> = entries.iter().map(|_| CandidateResult::default()).collect();
    for (index, result) in indices.into_iter().zip(results.candidates) {
        ensure!(
            result.cases_tried > 0 || result.failure.is_some(),
            "the generator made no input that is valid for the group; name another with --group, or raise --time"
        );
        let entry = &mut entries[index];
        let mut test = TestResult { name: TEST.into(), verdict: Verdict::Accepted, ..TestResult::default() };
        if let Some(failure) = &result.failure {
            test.verdict = failure.counterexample.verdict;
            test.message.clone_from(&failure.counterexample.message);
            test.jury_message.clone_from(&failure.counterexample.jury_message);
            entry.counterexample = Some(failure.counterexample.clone());
        }
        if !entry.verdict.is_failure() {
            (entry.verdict, entry.message) = (test.verdict, test.message.clone());
        }
        entry.tests.push(test);
        by_entry[index] = result;
    }
    Ok(SearchResults { candidates: by_entry, ..results })
}
