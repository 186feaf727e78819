//! Finds the submissions that fail in the same way.

use std::collections::HashMap;

use super::Subject;
use crate::content::Digest;

/// Every subject, by its index, together with those that give the same wrong outputs on the same tests.
pub fn groups(subjects: &[Subject]) -> Vec<Vec<usize>> {
    let (mut groups, mut known) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (index, Subject { entry, .. }) in subjects.iter().enumerate() {
        let failures = entry.tests.iter().enumerate().filter(|(_, test)| test.verdict.is_failure());
        let failures: Vec<_> = failures.map(|(at, test)| (at, test.verdict, test.output_hash)).collect();
        // To crash or time out on the same tests is no sign of the same mistake.
        let has_outputs = failures.iter().any(|(.., output)| output.is_some());
        let key = Digest::of(&(&entry.problem, failures, (!has_outputs).then_some(index)));
        let group = *known.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(index);
    }
    groups
}
