//! Reads the cause and the student's own line from what a runtime printed. traces.toml has the patterns.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use super::cause::{Cause, SourceLine};
use crate::text::shorten;

pub const STACK_OVERFLOW: &str = "stack overflow";
pub const SIGNED_OVERFLOW: &str = "signed overflow";
pub const MISSING_RETURN: &str = "missing return";
const MAX_MESSAGE: usize = 200;
/// Of a stack that overflowed, the frames in which the recursive call is looked for.
const FRAMES_READ: usize = 64;

static PATTERNS: LazyLock<Patterns> =
    LazyLock::new(|| toml::from_str(include_str!("traces.toml")).expect("traces.toml is tested"));

#[derive(Deserialize)]
struct Patterns {
    runtime: Vec<Runtime>,
    fault: Vec<KnownFault>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Runtime {
    languages: Vec<String>,
    reports: Vec<LazyRegex>,
    #[serde(default)]
    caught: Vec<LazyRegex>,
    frame: LazyRegex,
    #[serde(default)]
    inside_out: bool,
    otherwise: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KnownFault {
    kind: String,
    patterns: Vec<LazyRegex>,
    message: Option<String>,
}

/// A regular expression that is compiled when it is first used, since one run needs few of them.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct LazyRegex {
    text: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl LazyRegex {
    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| Regex::new(&self.text).expect("the patterns are tested"))
    }
}

/// The text of the student's files, by their names.
type OwnFiles = BTreeMap<String, String>;

/// The fault that ended a program, from its stderr.
pub fn crash(language: &str, stderr: &str, files: &OwnFiles) -> Option<Cause> {
    let runtime = Runtime::of(language)?;
    let (what, start) = last_report(&runtime.reports, stderr)?;
    let cause = match PATTERNS.fault.iter().find_map(|fault| fault.recognise(&what)) {
        Some(known) => known,
        None => Cause::new(runtime.otherwise.as_ref()?, shorten(&what, MAX_MESSAGE)),
    };
    let depth = if cause.kind == STACK_OVERFLOW { FRAMES_READ } else { 1 };
    Some(cause.at(runtime.place(&stderr[start..], files, depth)))
}

/// An exception that a program has caught, from the text into which it printed it.
pub fn caught(language: &str, text: &str, files: &OwnFiles) -> Option<Cause> {
    let runtime = Runtime::of(language)?;
    let (what, start) = last_report(&runtime.caught, text)?;
    let message = format!("it catches and prints an exception: {}", shorten(&what, MAX_MESSAGE));
    Some(Cause::new("caught exception", message).at(runtime.place(&text[start..], files, 1)))
}

/// What the last match of the first pattern that matches says, on one line, and where that match starts.
fn last_report(patterns: &[LazyRegex], text: &str) -> Option<(String, usize)> {
    let report = patterns.iter().find_map(|pattern| pattern.regex().captures_iter(text).last())?;
    Some((report["what"].split_whitespace().collect::<Vec<_>>().join(" "), report.get(0)?.start()))
}

impl KnownFault {
    fn recognise(&self, report: &str) -> Option<Cause> {
        let found = self.patterns.iter().find_map(|pattern| pattern.regex().captures(report))?;
        let mut message = String::new();
        found.expand(self.message.as_deref().unwrap_or_default(), &mut message);
        Some(Cause::new(&self.kind, shorten(if message.is_empty() { report } else { &message }, MAX_MESSAGE)))
    }
}

impl Runtime {
    fn of(language: &str) -> Option<&'static Self> {
        PATTERNS.runtime.iter().find(|runtime| runtime.languages.iter().any(|name| name == language))
    }

    /// The most frequent line among the `depth` innermost frames that are in the student's own files.
    fn place(&self, trace: &str, files: &OwnFiles, depth: usize) -> Option<SourceLine> {
        let lengths: Vec<_> = files.iter().map(|(name, text)| (name, text.lines().count())).collect();
        let own = |frame: regex::Captures| {
            let (path, line) = (&frame["file"], frame["line"].parse::<u32>().ok()?);
            // Compilers add a folder to the name, and Java leaves one out.
            let is_named =
                |name: &str| format!("/{path}").ends_with(&format!("/{name}")) || name.ends_with(&format!("/{path}"));
            let (name, _) =
                lengths.iter().find(|(name, lines)| is_named(name) && (1..=*lines).contains(&(line as usize)))?;
            (!path.starts_with("/usr/")).then(|| SourceLine { file: name.to_string(), line })
        };
        let mut frames: Vec<_> = self.frame.regex().captures_iter(trace).filter_map(own).collect();
        if self.inside_out {
            frames.reverse();
        }
        frames.truncate(depth);
        frames.iter().rev().max_by_key(|place| frames.iter().filter(|other| other == place).count()).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_has_the_groups_that_are_read() {
        let has = |pattern: &LazyRegex, group: &str| pattern.regex().capture_names().any(|name| name == Some(group));
        for runtime in &PATTERNS.runtime {
            assert!(
                runtime.reports.iter().chain(&runtime.caught).all(|report| has(report, "what")),
                "{:?}",
                runtime.languages
            );
            assert!(has(&runtime.frame, "file") && has(&runtime.frame, "line"), "{:?}", runtime.languages);
        }
        let variable = Regex::new(r"\$(\w+)").unwrap();
        for fault in &PATTERNS.fault {
            for pattern in &fault.patterns {
                let mut used = variable.captures_iter(fault.message.as_deref().unwrap_or_default());
                assert!(!pattern.regex().is_match("") && used.all(|name| has(pattern, &name[1])), "{}", pattern.text);
            }
        }
    }

    #[test]
    fn neither_the_kind_nor_the_line_is_whatever_a_program_prints() {
        let stderr = "Traceback (most recent call last):\n  File \"solution.py\", line 31337, in f\nSecret42: 7\n";
        let cause = crash("python", stderr, &[("solution.py".into(), "\n".repeat(9))].into()).unwrap();
        assert_eq!((cause.kind.as_str(), cause.place), ("uncaught exception", None));
    }
}
