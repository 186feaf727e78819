//! Finds the submissions that fail in the same way.

use std::collections::HashMap;

use super::JudgedSubmission;
use crate::content::Digest;
use crate::results::SubmissionResult;

/// It is equal for those who give the same wrong outputs on the same tests.
pub fn mistake_key(result: &SubmissionResult) -> Option<Digest> {
    let failures = result.tests.iter().enumerate().filter(|(_, test)| test.verdict.is_failure());
    let failures: Vec<_> = failures.map(|(at, test)| (at, test.verdict, test.output_hash)).collect();
    // To crash or time out on the same tests is no sign of the same mistake.
    failures.iter().any(|(.., output)| output.is_some()).then(|| Digest::of(&(&result.problem, failures)))
}

/// Every failed submission, by its index, together with those that give the same wrong outputs on the same tests.
pub fn groups(submissions: &[JudgedSubmission]) -> Vec<Vec<usize>> {
    let (mut groups, mut group_by_failures) = (Vec::new(), HashMap::new());
    for (index, JudgedSubmission { result, .. }) in submissions.iter().enumerate().filter(|(_, it)| it.has_failed()) {
        let mut group = groups.len();
        if let Some(key) = mistake_key(result) {
            group = *group_by_failures.entry(key).or_insert(group);
        }
        if group == groups.len() {
            groups.push(Vec::new());
        }
        groups[group].push(index);
    }
    groups
}
