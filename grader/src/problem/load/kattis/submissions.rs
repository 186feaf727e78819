//! The jury's submissions, and what their folders, submissions.yaml and DOMjudge's comments require of them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use globset::{GlobBuilder, GlobMatcher};
use serde_json::{Map, Value, json};

use super::domjudge_scoring::SCORE_TAG;
use super::programs::language_name;
use super::{GENERATORS, KattisLoader};
use crate::content::Source;
use crate::problem::load::jury::{note_if_unusable, tagged};
use crate::problem::load::yaml::{self, words};
use crate::problem::{Expectation, Group, Note, Problem, Solution, read_capital_c_as_cpp};
use crate::results::Verdict::{
    self, Accepted, CompileError, MemoryLimit, OutputLimit, Partial, RuntimeError, TimeLimit, WrongAnswer,
};

const FILE: &str = "submissions/submissions.yaml";
const KEYS: [&str; 9] = [
    "language",
    "entrypoint",
    "authors",
    "model_solution",
    "permitted",
    "required",
    "score",
    "message",
    "use_for_time_limit",
];

/// The keys that submissions.yaml gives to some submissions, or to some of their tests.
type Requirements = Map<String, Value>;

impl KattisLoader<'_> {
    pub fn read_submissions(&self, problem: &mut Problem) -> Result<()> {
        let mut by_glob = self.folder_requirements();
        let written: BTreeMap<String, Option<Requirements>> = yaml::read(self.package, FILE)?;
        for (glob, keys) in written {
            by_glob.entry(glob).or_default().extend(keys.unwrap_or_default());
        }
        let in_file = || self.package.label(FILE);
        let rules = by_glob.iter().map(|(glob, keys)| Ok((PathPattern::new(glob)?, keys)));
        let rules: Vec<_> = rules.collect::<Result<_>>().with_context(in_file)?;

        for name in self.submission_names(&mut problem.ignored)? {
            let inner = &name["submissions/".len()..];
            let keys: Vec<&Requirements> =
                rules.iter().filter(|(glob, _)| glob.matches(inner)).map(|rule| rule.1).collect();
            let mut solution = Solution::new(self.package.shown(&name), Source::default(), Vec::new());
            for keys in &keys {
                self.apply_requirements(keys, &mut solution, problem).with_context(in_file)?;
            }
            let source = self.submission_source(&name, &keys);
            if let Err(error) = &source
                && solution.is_timed()
            {
                problem.untimed.get_or_insert_with(|| format!("{error:#}"));
            }
            let Some(source) = note_if_unusable(problem, source) else { continue };
            solution.source = source;
            if inner.starts_with("partially_accepted/") {
                solution.expectations.push(Expectation::NotFullScore);
            }
            apply_comments(&mut solution).with_context(|| self.package.label(&name))?;

            // The format ships every answer, so a reference is needed only where a package does not.
            let lacks_answers = problem.reference.is_none() && problem.tests.iter().any(|test| test.answer.is_none());
            if inner.starts_with("accepted/") && lacks_answers && !self.metadata.is_interactive {
                problem.reference = Some(self.package.program(&name, solution.source.clone()));
            }
            problem.solutions.push(solution);
        }
        Ok(())
    }

    pub fn submission_names(&self, ignored: &mut Vec<PathBuf>) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for folder in self.programs_in("submissions", ignored)? {
            names.extend(self.programs_in(&folder, ignored)?);
        }
        Ok(names)
    }

    /// The legacy format's tools look at the final verdict, not at every test's.
    fn folder_requirements(&self) -> BTreeMap<String, Requirements> {
        let permitted = |verdicts: &str| if self.metadata.is_legacy { Value::Null } else { json!(verdicts) };
        let folders = json!({
            "accepted": { "permitted": "AC" },
            "partially_accepted": { "required": "AC" },
            "rejected": { "required": "WA TLE RTE" },
            "wrong_answer": { "permitted": permitted("AC WA"), "required": "WA" },
            "time_limit_exceeded": { "permitted": permitted("AC TLE"), "required": "TLE" },
            "run_time_error": { "permitted": permitted("AC RTE"), "required": "RTE" },
            "brute_force": { "permitted": "AC TLE RTE", "required": "TLE RTE" },
        });
        serde_json::from_value(folders).unwrap_or_default()
    }

    fn submission_source(&self, name: &str, keys: &[&Requirements]) -> Result<Source> {
        let get = |key: &str| keys.iter().rev().find_map(|keys| keys.get(key)).map(yaml::text);
        let mut source = self.source(name)?;
        // BAPCtools, unlike the specification, leaves submissions as they are.
        if !self.package.has(GENERATORS) {
            self.fill_constants(&mut source.files);
        }
        source.language = get("language").map(|code| language_name(&code).to_owned());
        if let Some(entry) = get("entrypoint") {
            let is_entry =
                |file: &&String| **file == entry || file.strip_suffix(".java") == Some(&entry.replace('.', "/"));
            source.entry = source.files.keys().find(is_entry).cloned().or(source.entry);
        }
        read_capital_c_as_cpp(&mut source);
        self.package.runnable(name, source)
    }

    fn apply_requirements(&self, keys: &Requirements, solution: &mut Solution, problem: &mut Problem) -> Result<()> {
        let every_test: Vec<usize> = (0..problem.tests.len()).collect();
        solution.sets_time_limit |= add_expectations(keys, &every_test, &mut solution.expectations)?;
        if let Some(score) = keys.get("score") {
            solution.expectations.push(Expectation::Score(score_range(&words(score))?));
        }
        for (glob, keys) in keys.iter().filter(|(key, _)| !KEYS.contains(&key.as_str())) {
            let Value::Object(keys) = keys else {
                bail!("`{glob}` is neither a known key nor a set of tests with keys of its own")
            };
            let pattern = PathPattern::new(glob)?;
            let tests: Vec<usize> =
                every_test.iter().copied().filter(|&test| pattern.matches(&problem.tests[test].name)).collect();
            if tests.is_empty() {
                problem.notes.push(Note::Warning(format!("{FILE}: `{glob}` matches no test")));
                continue;
            }
            if add_expectations(keys, &tests, &mut solution.expectations)? {
                solution.timed_tests.extend(tests);
            }
            if let Some(score) = keys.get("score") {
                let range = score_range(&words(score))?;
                let groups = problem.groups.iter().filter(|group| pattern.matches(&group.name));
                let in_group = |group: &Group| Expectation::GroupScore(group.name.clone(), range.clone());
                match glob.as_str() {
                    "secret" => solution.expectations.push(Expectation::Score(range)),
                    _ => solution.expectations.extend(groups.map(in_group)),
                }
            }
        }
        Ok(())
    }
}

/// Adds what is demanded on these tests, and tells whether they bound the time limit from below.
fn add_expectations(keys: &Requirements, tests: &[usize], expectations: &mut Vec<Expectation>) -> Result<bool> {
    let get = |key: &str| keys.get(key).filter(|value| !value.is_null());
    let listed = |key: &str| get(key).map(|list| verdicts(&words(list))).transpose();
    let (mut permitted, mut required) = (listed("permitted")?, listed("required")?);
    let usage = get("use_for_time_limit").map(|usage| yaml::text(usage).to_lowercase());
    match usage.as_deref() {
        Some("lower") => permitted = permitted.or(Some(verdicts(&["AC", "WA", "RTE"])?)),
        Some("upper") => required = required.or(Some(vec![TimeLimit])),
        _ => {}
    }
    let is_fast = permitted.as_ref().is_some_and(|verdicts| !verdicts.contains(&TimeLimit));
    expectations.extend(permitted.map(|verdicts| Expectation::Permitted { tests: tests.to_vec(), verdicts }));
    expectations.extend(required.map(|verdicts| Expectation::Required { tests: tests.to_vec(), verdicts }));
    if let Some(text) = get("message") {
        expectations.push(Expectation::Message { tests: tests.to_vec(), text: yaml::text(text) });
    }
    Ok(is_fast && usage.as_deref() != Some("false"))
}

/// `@EXPECTED_RESULTS@` lists the final verdicts that will do, in place of what the folder says.
fn apply_comments(solution: &mut Solution) -> Result<()> {
    if let Some(list) = tagged(&solution.source, "@EXPECTED_RESULTS@:").first() {
        let listed = verdicts(&list.split([',', ' ']).filter(|word| !word.is_empty()).collect::<Vec<_>>())?;
        solution.sets_time_limit &= !listed.contains(&TimeLimit);
        solution.expectations = vec![Expectation::Verdict(listed)];
    }
    if let Some(score) = tagged(&solution.source, SCORE_TAG).first() {
        solution.expectations.push(Expectation::Score(score_range(std::slice::from_ref(score))?));
    }
    Ok(())
}

/// The format has fewer verdicts than this judge, and accepts a test whatever it scores.
fn verdicts(words: &[impl AsRef<str>]) -> Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    for word in words {
        verdicts.extend_from_slice(match word.as_ref().to_uppercase().replace('_', "-").as_str() {
            "AC" | "ACCEPTED" | "CORRECT" => &[Accepted, Partial],
            "WA" | "WRONG-ANSWER" | "NO-OUTPUT" => &[WrongAnswer, OutputLimit],
            "TLE" | "TIMELIMIT" | "TIME-LIMIT-EXCEEDED" => &[TimeLimit],
            "RTE" | "RUN-ERROR" | "RUN-TIME-ERROR" | "MEMORY-LIMIT" => &[RuntimeError, MemoryLimit],
            "OUTPUT-LIMIT" => &[OutputLimit],
            "COMPILER-ERROR" => &[CompileError],
            other => bail!("`{other}` is not a verdict; use AC, WA, TLE or RTE"),
        });
    }
    Ok(verdicts)
}

fn score_range(words: &[String]) -> Result<RangeInclusive<f64>> {
    match words.iter().map(|word| word.parse()).collect::<Result<Vec<f64>, _>>().as_deref() {
        Ok(&[score]) => Ok(score..=score),
        Ok(&[low, high]) => Ok(low..=high),
        _ => bail!("a score is a number or two, not `{}`", words.join(" ")),
    }
}

/// It matches a path or any folder above it.
enum PathPattern {
    Plain(String),
    Glob(GlobMatcher),
}

impl PathPattern {
    fn new(text: &str) -> Result<Self> {
        if !text.contains(['*', '{']) {
            return Ok(Self::Plain(text.trim_end_matches('/').to_owned()));
        }
        // No name in a package has a space, so `{a, b}` means `{a,b}`.
        let glob = GlobBuilder::new(&text.replace(' ', "")).literal_separator(true).empty_alternates(true).build()?;
        Ok(Self::Glob(glob.compile_matcher()))
    }

    fn matches(&self, path: &str) -> bool {
        let mut candidates = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        candidates.any(|candidate| match self {
            Self::Plain(text) => candidate == text,
            Self::Glob(glob) => glob.is_match(candidate),
        })
    }
}
