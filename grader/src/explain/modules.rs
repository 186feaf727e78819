//! Python modules that could not be imported: what the student is told, and what the coach is told once.

use std::collections::BTreeMap;

use super::JudgedSubmission;
use super::cause::Cause;
use crate::judge::Judge;
use crate::language::{Library, missing_module};
use crate::results::{Diagnosis, SubmissionResult, Verdict};
use crate::text::{nearest, shorten};
use crate::units::count;

const NOT_INSTALLED: &str = "module not installed";
/// The standard modules that beginners use, and so misspell.
const STANDARD: &str = "math random sys os time datetime string collections itertools functools statistics fractions \
    decimal heapq bisect json csv calendar operator typing";
/// Their lack has a diagnosis of its own, and no cure.
const WINDOWS_ONLY: [&str; 4] = ["msvcrt", "winsound", "winreg", "win32"];
/// The warning about unknown modules names this many.
const MAX_NAMED: usize = 5;

/// The name that this one is a slip for.
fn meant(module: &str) -> Option<&'static str> {
    nearest(module, STANDARD.split_whitespace().chain(Library::all().map(|library| library.module)))
}

fn is_for_windows(module: &str) -> bool {
    WINDOWS_ONLY.iter().any(|start| module.starts_with(start))
}

/// The same crash, in a beginner's words if it is an import that failed.
pub fn explain_import(crash: Cause, stderr: &str) -> Cause {
    let Some(module) = missing_module(stderr).filter(|module| !is_for_windows(module)) else { return crash };
    let advice = match meant(module) {
        Some(name) if name == module => "it is not installed on the judge, so do without it".to_owned(),
        Some(name) => format!("did you mean `{name}`? If it is a file of your own, hand it in too"),
        None => format!("it is not installed on the judge; if it is your own, hand in {module}.py too"),
    };
    Cause::new(NOT_INSTALLED, shorten(&format!("there is no module `{module}`: {advice}"), 200)).at(crash.place)
}

/// The diagnosis of a submission that is JE because the machine lacks a library.
pub fn lacking_library(result: &SubmissionResult) -> Option<Diagnosis> {
    let library = Library::lacking_in(&result.message).filter(|_| result.verdict == Verdict::JudgeError)?;
    let message = format!("`{}` is not installed on the judge: ask for it, or do without it", library.module);
    Some(Diagnosis { kind: NOT_INSTALLED.to_owned(), message, ..Diagnosis::default() })
}

/// One warning for each library that the machine lacks, and one for all other modules that it might.
pub fn warnings(judge: &Judge, submissions: &[JudgedSubmission]) -> Vec<String> {
    let (mut lacking, mut unknown) = (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
    for JudgedSubmission { result, .. } in submissions {
        if result.verdict == Verdict::JudgeError
            && let (Some(library), Some(language)) = (Library::lacking_in(&result.message), &result.language)
        {
            *lacking.entry((library, language.as_str())).or_default() += 1;
        } else if result.verdict == Verdict::RuntimeError
            && let Some(failure) = result.tests.iter().find_map(|test| test.failure.as_ref())
            && let Some(module) = missing_module(&failure.stderr)
            && meant(module).is_none()
            && !is_for_windows(module)
        {
            *unknown.entry(module).or_default() += 1;
        }
    }
    let mut warnings = Vec::new();
    for ((Library { module, package }, name), submissions) in lacking {
        let python = judge.runner.languages.get(name).map_or("python3", |language| &language.run[0]);
        warnings.push(format!(
            "the library `{module}` is not installed, which leaves {} JE: install it (`{python} -m pip install \
             {package}`) and judge again. If it is not allowed, put `missing_library = \"RE\"` under \
             [languages.{name}] in judge.toml",
            count(submissions, "submission")
        ));
    }
    if !unknown.is_empty() {
        let names = Vec::from_iter(unknown.keys().take(MAX_NAMED).map(|module| format!("`{}`", shorten(module, 40))));
        warnings.push(format!(
            "{} got RE for a module that is neither installed nor handed in ({}{}); if that is a library which the \
             course uses, install it and judge again",
            count(unknown.values().sum(), "submission"),
            names.join(", "),
            if unknown.len() > MAX_NAMED { ", …" } else { "" }
        ));
    }
    warnings
}
