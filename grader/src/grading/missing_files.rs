//! Notices programs that fail because they read and write files that the problem does not offer.

use std::collections::{BTreeMap, BTreeSet};

use crate::content::{Source, paths};
use crate::engine::Task;
use crate::judge::FileNames;
use crate::problem;
use crate::results::{SubmissionResult, Verdict};
use crate::syntax::{SourceFile, TokenKind, tokens};
use crate::units::count;

const INPUT_EXTENSIONS: [&str; 2] = ["in", "inp"];
const OUTPUT_EXTENSIONS: [&str; 4] = ["out", "ans", "sol", "res"];
/// These say nothing of the direction, so the rest of the name must, as in `output.txt`.
const NEUTRAL_EXTENSIONS: [&str; 2] = ["txt", "dat"];
/// A class in which everybody names other files gets this many warnings for a problem.
const MAX_WARNINGS: usize = 3;

#[derive(Default)]
pub struct MissingFiles {
    /// By problem, the files that are wanted, and how many submissions want them.
    wanted: BTreeMap<String, BTreeMap<FileNames, usize>>,
}

impl MissingFiles {
    /// It reads the source and runs nothing, so that it is quick enough for every run.
    pub fn check(&mut self, task: &Task, result: &SubmissionResult, source: &Source) {
        let rules = &task.rules;
        let passes_a_test =
            result.tests.iter().any(|test| matches!(test.verdict, Verdict::Accepted | Verdict::Partial));
        let has_run = !result.tests.is_empty() && result.score.is_some();
        if passes_a_test || !has_run || !matches!(rules.kind, problem::Kind::Batch) {
            return;
        }
        let (mut inputs, outputs) = named_files(source);
        inputs.retain(|name| {
            !rules.support.contains_key(name) && task.cases.iter().all(|it| !it.setup.files.contains_key(name))
        });
        // A program may try several names, and needs only one of them.
        let offered = rules.input_names();
        let input = inputs.first().filter(|_| !inputs.iter().any(|name| offered.contains(name)));
        let is_taken = |name: &String| {
            let taken = rules.output_file.as_deref().unwrap_or_default();
            name == taken || rules.any_case && name.eq_ignore_ascii_case(taken)
        };
        let output = outputs.first().filter(|_| !outputs.iter().any(is_taken));
        let Some((stem, _)) = input.or(output).and_then(|name| name.rsplit_once('.')) else { return };
        let files = FileNames {
            input: input.or(rules.input_file.as_ref()).cloned().unwrap_or_else(|| format!("{stem}.in")),
            output: output.or(rules.output_file.as_ref()).cloned().unwrap_or_else(|| format!("{stem}.out")),
        };
        *self.wanted.entry(result.problem.clone()).or_default().entry(files).or_default() += 1;
    }

    /// `problems` is how many the run has, since one option has to serve them all.
    pub fn warnings(&self, problems: usize) -> Vec<String> {
        let mut warnings = Vec::new();
        for (problem, wanted) in &self.wanted {
            let mut wanted: Vec<_> = wanted.iter().collect();
            wanted.sort_by_key(|(_, submissions)| std::cmp::Reverse(**submissions));
            for (files, submissions) in wanted.into_iter().take(MAX_WARNINGS) {
                let general = |name: &String| match name.strip_prefix(problem.as_str()) {
                    Some(rest) if problems > 1 && rest.starts_with('.') => format!("{}{rest}", FileNames::PROBLEM),
                    _ => name.clone(),
                };
                let value = FileNames { input: general(&files.input), output: general(&files.output) }.to_string();
                let value = if value.contains('{') { format!("'{value}'") } else { value };
                warnings.push(format!(
                    "{problem}: {} with no test passed would use {} or {}, which the problem does not offer; \
                     to offer them, add --files {value}",
                    count(*submissions, "submission"),
                    files.input,
                    files.output
                ));
            }
        }
        warnings
    }
}

/// The strings in a source that look like the name of an input, and those that look like an output's.
fn named_files(source: &Source) -> (BTreeSet<String>, BTreeSet<String>) {
    let (mut inputs, mut outputs) = (BTreeSet::new(), BTreeSet::new());
    for file in SourceFile::all_of(source) {
        for token in tokens(&file.text, file.family).filter(|token| token.kind == TokenKind::Text) {
            let name = token.text.split(['"', '\'']).nth(1).unwrap_or_default().trim_start_matches("./");
            let lower = name.to_lowercase();
            let Some((stem, extension)) = lower.rsplit_once('.') else { continue };
            if stem.starts_with('-') || !stem.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter)) {
                continue;
            }
            let is_neutral = NEUTRAL_EXTENSIONS.contains(&extension);
            let is_output = OUTPUT_EXTENSIONS.contains(&extension)
                || is_neutral && OUTPUT_EXTENSIONS.iter().any(|sign| stem.contains(sign));
            if !is_output && !is_neutral && !INPUT_EXTENSIONS.contains(&extension) {
                continue;
            }
            // `TASK ".in"` joins a macro and an extension. The program is most likely named like its files.
            let own_stem = paths::split(source.name()).1.split('.').next().unwrap_or_default();
            let name = if stem.is_empty() { format!("{own_stem}{name}") } else { name.to_owned() };
            let names = if is_output { &mut outputs } else { &mut inputs };
            names.insert(name);
        }
    }
    (inputs, outputs)
}
