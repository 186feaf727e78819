//! Reads the record of a version 1 folder, which had neither the settings nor exact copies of the sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::record::{self, Batch, FolderRecord, GradingSettings, KeptSubmission, ProblemRules};
use crate::content::{Blob, Digest};
use crate::results::{ProblemRecord, Results, SubmissionResult};
use crate::units::TimeLimit;
use crate::units::parse_time;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OldRecord {
    origin: PathBuf,
    /// By student and problem. Only the submissions that count are here.
    work: BTreeMap<String, BTreeMap<String, OldSubmission>>,
}

#[derive(Deserialize)]
struct OldSubmission {
    origin: PathBuf,
    file: String,
    source: Option<Digest>,
    replaces: BTreeSet<Digest>,
    /// Stands for the tests and limits that it was judged with.
    terms: Digest,
    /// The `grader run` that repeats it, which is the only trace of the options.
    command: Option<String>,
    entry: Option<String>,
    /// Its text files up to 256 KiB, with LF line ends, and U+FFFD for what was not UTF-8.
    texts: BTreeMap<String, String>,
}

impl OldRecord {
    pub fn upgrade(&self, results: Option<&Results>) -> FolderRecord {
        let class = self.class();
        let mut settings = self.settings(class);
        // Every command names its problem, so only a path says that the coach did.
        if settings.problems.iter().all(|name| results.is_some_and(|results| results.problem(name).is_some())) {
            settings.problems.clear();
        }
        let mut batches = vec![Batch { path: class.into(), layout: settings.layout.clone(), ..Batch::default() }];
        let mut old_results = BTreeMap::new();
        // The roster was not recorded, but the results have its names and its absentees.
        for result in results.iter().flat_map(|results| &results.results) {
            old_results.insert((&result.student, &result.problem), result);
            batches[0].students.entry(result.student.clone()).or_default().name = result.name.clone();
        }
        for (student, problem, old) in self.submissions() {
            let at = batches.iter().position(|batch| batch.path == old.origin).unwrap_or(batches.len());
            if at == batches.len() {
                batches.push(Batch { path: old.origin.clone(), ..Batch::default() });
            }
            let result = old_results.get(&(student, problem)).copied();
            let kept = batches[at].students.entry(student.clone()).or_default();
            kept.name = result.and_then(|result| result.name.clone());
            kept.submissions.insert(problem.clone(), old.upgrade(result));
        }

        let rules = |problem: &ProblemRecord| {
            let (rules, terms) = (ProblemRules::new(problem, None), terms(problem));
            let is_mixed = self.submissions().any(|(_, id, old)| *id == problem.id && old.terms != terms);
            ProblemRules { tests: rules.tests.filter(|_| !is_mixed), ..rules }
        };
        FolderRecord {
            class: class.into(),
            settings,
            problems: results.iter().flat_map(|results| &results.problems).map(rules).collect(),
            has_diagnoses: true,
            batches,
            ..FolderRecord::default()
        }
    }

    fn submissions(&self) -> impl Iterator<Item = (&String, &String, &OldSubmission)> {
        self.work.iter().flat_map(|(student, all)| all.iter().map(move |(problem, old)| (student, problem, old)))
    }

    /// `origin` stayed as it was when the class was regraded from another place.
    fn class(&self) -> &Path {
        let mut sizes = BTreeMap::<&Path, usize>::new();
        for (.., old) in self.submissions() {
            *sizes.entry(&old.origin).or_default() += 1;
        }
        let was_replaced = self.submissions().all(|(.., old)| !old.replaces.is_empty());
        match sizes.iter().max_by_key(|(_, size)| **size) {
            Some((largest, _)) if !sizes.contains_key(&*self.origin) && !was_replaced => largest,
            _ => &self.origin,
        }
    }

    fn settings(&self, class: &Path) -> GradingSettings {
        let mut options = BTreeMap::<String, BTreeSet<String>>::new();
        for (.., old) in self.submissions().filter(|(.., old)| old.origin == class) {
            let words = old.command.as_deref().and_then(shlex::split).unwrap_or_default();
            for pair in words.windows(2).filter(|pair| pair[0].starts_with("--")) {
                options.entry(pair[0].clone()).or_default().insert(pair[1].clone());
            }
        }
        // A value that differs between problems cannot be one option.
        let only = |name: &str| options.get(name).filter(|values| values.len() == 1)?.first().cloned();
        GradingSettings {
            problems: options.get("--problem").into_iter().flatten().cloned().collect(),
            layout: record::LayoutOptions { pattern: only("--pattern"), encoding: None },
            time_limit: only("--time-limit").and_then(|time| parse_time(&time).ok()).map(TimeLimit::Fixed),
            memory_limit: only("--memory-limit").and_then(|size| size.parse().ok()),
            fresh: only("--fresh").and_then(|count| count.parse().ok()),
            seed: only("--seed").and_then(|seed| seed.parse().ok()),
            ..GradingSettings::default()
        }
    }
}

impl OldSubmission {
    fn upgrade(&self, result: Option<&SubmissionResult>) -> KeptSubmission {
        let only_named = |file: &String| KeptSubmission {
            file: file.clone(),
            fault: Some(record::lost(&self.origin)),
            ..KeptSubmission::default()
        };
        let mut kept = KeptSubmission {
            file: self.file.clone(),
            files: self.texts.iter().map(|(name, text)| (name.clone(), Blob::from_bytes(text.as_bytes()))).collect(),
            entry: self.entry.clone(),
            late: result.is_some_and(|result| result.late),
            earlier: result.iter().flat_map(|result| &result.earlier_attempts).map(only_named).collect(),
            ..KeptSubmission::default()
        };
        let is_exact = |blobs: Vec<&Blob>| self.source == Some(Digest::of(&blobs));
        if self.source.is_none() {
            kept.fault = Some(result.map_or_else(|| record::lost(&self.origin), |result| result.message.clone()));
        } else if is_exact(kept.files.values().collect()) {
            return kept;
        } else if let (Some(name), Ok(original)) = (&self.entry, Blob::from_file(&self.origin.join(&self.file)))
            && is_exact(vec![&original])
        {
            kept.files = BTreeMap::from([(name.clone(), original)]);
        } else {
            kept.original = self.source;
            // Other line ends make the same program, but a lost letter or file may not.
            let has_entry = self.entry.as_ref().is_some_and(|name| self.texts.contains_key(name));
            if !has_entry || self.texts.values().any(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
                kept.fault = Some(record::lost(&self.origin));
            }
        }
        kept
    }
}

/// The hash that version 1 took of a problem's limits, groups and scored tests.
fn terms(problem: &ProblemRecord) -> Digest {
    let (mut groups, mut tests) = (Vec::new(), Vec::new());
    for group in &problem.groups {
        groups.push((&group.name, group.points, &group.scoring, &group.requires, &group.tests));
        for test in group.tests.iter().filter_map(|at| problem.tests.get(*at)) {
            tests.push((&test.name, test.sample, test.input_hash, test.answer_hash));
        }
    }
    Digest::of(&((problem.time_limit_ms, problem.memory_limit_kib, problem.output_limit_kib), groups, tests))
}
