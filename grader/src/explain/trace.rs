//! Reads the cause and the student's own line from what a runtime printed. traces.toml has the patterns.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use super::Cause;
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
    fault: Vec<Fault>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Runtime {
    languages: Vec<String>,
    reports: Vec<Pattern>,
    #[serde(default)]
    caught: Vec<Pattern>,
    frame: Pattern,
    #[serde(default)]
    inside_out: bool,
    otherwise: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fault {
    kind: String,
    patterns: Vec<Pattern>,
    message: Option<String>,
}

/// A regular expression that is compiled when it is first used, since one run needs few of them.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Pattern {
    text: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| Regex::new(&self.text).expect("the patterns are tested"))
    }
}

/// The student's files, each with its number of lines.
pub type Files<'a> = [(&'a str, usize)];

/// The fault that ended a program, from its stderr.
pub fn crash(language: &str, stderr: &str, files: &Files) -> Option<Cause> {
    let runtime = Runtime::of(language)?;
    let (what, start) = last_report(&runtime.reports, stderr)?;
    let known = PATTERNS.fault.iter().find_map(|fault| {
        let found = fault.patterns.iter().find_map(|pattern| pattern.regex().captures(&what))?;
        let mut message = String::new();
        fault.message.iter().for_each(|template| found.expand(template, &mut message));
        Some((&fault.kind, Some(message).filter(|message| !message.is_empty())))
    });
    let (kind, message) = known.or(runtime.otherwise.as_ref().map(|kind| (kind, None)))?;
    let place = runtime.place(&stderr[start..], files, if kind == STACK_OVERFLOW { FRAMES_READ } else { 1 });
    Some(Cause { place, ..Cause::new(kind, shorten(&message.unwrap_or(what), MAX_MESSAGE)) })
}

/// An exception that a program has caught, from the text into which it printed it.
pub fn caught(language: &str, text: &str, files: &Files) -> Option<Cause> {
    let runtime = Runtime::of(language)?;
    let (what, start) = last_report(&runtime.caught, text)?;
    let message = format!("it catches and prints an exception: {}", shorten(&what, MAX_MESSAGE));
    Some(Cause { place: runtime.place(&text[start..], files, 1), ..Cause::new("caught exception", message) })
}

/// What the last match of the first pattern that matches says, on one line, and where that match starts.
fn last_report(patterns: &[Pattern], text: &str) -> Option<(String, usize)> {
    let stats = patterns.iter().find_map(|pattern| pattern.regex().captures_iter(text).last())?;
    Some((stats["what"].split_whitespace().collect::<Vec<_>>().join(" "), stats.get(0)?.start()))
}

impl Runtime {
    fn of(language: &str) -> Option<&'static Self> {
        PATTERNS.runtime.iter().find(|runtime| runtime.languages.iter().any(|name| name == language))
    }

    /// The most frequent line among the `depth` innermost frames that are in the student's own files.
    fn place(&self, trace: &str, files: &Files, depth: usize) -> Option<(String, u32)> {
        let own = |frame: regex::Captures| {
            let (path, line) = (&frame["file"], frame["line"].parse::<u32>().ok()?);
            // Compilers add a folder to the name, and Java leaves one out.
            let is_named =
                |name: &str| format!("/{path}").ends_with(&format!("/{name}")) || name.ends_with(&format!("/{path}"));
            let (name, _) =
                files.iter().find(|(name, lines)| is_named(name) && (1..=*lines).contains(&(line as usize)))?;
            (!path.starts_with("/usr/")).then(|| ((*name).to_owned(), line))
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
        let has = |pattern: &Pattern, group: &str| pattern.regex().capture_names().any(|name| name == Some(group));
        for runtime in &PATTERNS.runtime {
            assert!(
                runtime.reports.iter().chain(&runtime.caught).all(|stats| has(stats, "what")),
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
        let cause = crash("python", stderr, &[("solution.py", 9)]).unwrap();
        assert_eq!((cause.kind.as_str(), cause.place), ("uncaught exception", None));
    }
}
