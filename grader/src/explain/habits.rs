//! Habits from Windows compilers, named only where they are what fails a program. habits.toml lists them.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::cause::{Cause, SourceLine};
use super::diagnoser::{Diagnoser, judged};
use super::trace::LazyRegex;
use crate::content::Blob;
use crate::engine::{Case, Outcome};
use crate::fault::Fault;
use crate::results::Verdict;
use crate::runner::Executable;
use crate::syntax::{SourceFile, TokenKind, tokens};

static HABITS: LazyLock<Habits> =
    LazyLock::new(|| toml::from_str(include_str!("habits.toml")).expect("habits.toml is tested"));
/// The line on which a compiler or a linker reports an error. Lines that quote the source are indented.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let line =
        r"(?m)^(\S.*[:)] )?((fatal )?error|\w*Error|Fatal)(\[\w+\]| CS\d+)?: |^\S.*undefined reference|^\S+\.go:\d";
    Regex::new(line).expect("the pattern is tested")
});
/// The file and the line that an error starts with, as GCC and Free Pascal write them.
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\./)?(?<file>.+?\.\w+)[:(](?<line>\d+)").expect("the pattern is tested"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Habits {
    compile_error: Vec<CompileErrorHabit>,
    run_time: Vec<RunTimeHabit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CompileErrorHabit {
    kind: String,
    patterns: Vec<LazyRegex>,
    message: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RunTimeHabit {
    languages: Vec<String>,
    kind: String,
    rewrites: Vec<(LazyRegex, String)>,
    #[serde(default)]
    starts_process: bool,
    message: String,
}

/// A compiler's output from its first error on, since warnings come before that and later errors often follow from it.
pub fn first_error(output: &str) -> &str {
    &output[ERROR.find(output).map_or(0, |error| error.start())..]
}

impl Diagnoser<'_> {
    /// The habit that the compiler's first error is about, if it is about one.
    pub fn habit_in_compile_error(&self, output: &str) -> Option<Cause> {
        let error = first_error(output);
        let (habit, found) = HABITS.compile_error.iter().find_map(|habit| {
            Some((habit, habit.patterns.iter().find_map(|pattern| pattern.regex().captures(error))?))
        })?;
        let mut cause = Cause::new(&habit.kind, "");
        found.expand(&habit.message, &mut cause.message);
        if let Some(place) = PLACE.captures(error) {
            // The error may be in one of the jury's files, or in the system's.
            if self.source.files.keys().any(|name| name.eq_ignore_ascii_case(&place["file"])) {
                cause.place = Some(SourceLine { file: place["file"].to_owned(), line: place["line"].parse().ok()? });
            }
        }
        Some(cause)
    }

    /// The habits without which the program passes this test.
    pub fn habit_at_run_time(&self, case: &Case) -> Result<Option<Cause>, Fault> {
        let files = SourceFile::all_of(self.source);
        let passes_without = |habits: &[&RunTimeHabit]| -> Result<bool, Fault> {
            Ok(self.test_without(habits, &files, case)?.is_some_and(|outcome| outcome.is_full_pass()))
        };
        let mut blamed = self.habits_in(&files);
        if blamed.is_empty() || !passes_without(&blamed)? {
            return Ok(None);
        }
        // A habit is harmless if the program also passes with that one left in.
        for index in (0..blamed.len()).rev() {
            let others = [&blamed[..index], &blamed[index + 1..]].concat();
            if passes_without(&others)? {
                blamed = others;
            }
        }
        let message = Vec::from_iter(blamed.iter().map(|habit| habit.message.as_str())).join("; also, ");
        Ok(blamed.first().map(|first| Cause::new(&first.kind, message).at(first.place(&files))))
    }

    /// A test's message mentions a command that the sandbox refused, which a student would take for the cause. This
    /// says that it is not, if the program fails in the same way without it.
    pub fn harmless_command(
        &self,
        program: &Executable,
        case: &Case,
        verdict: Verdict,
    ) -> Result<Option<Cause>, Fault> {
        let files = SourceFile::all_of(self.source);
        let mut commands = self.habits_in(&files);
        commands.retain(|habit| habit.starts_process);
        if commands.is_empty() || !self.observe(program, case)?.was_refused {
            return Ok(None);
        }
        let without = self.test_without(&commands, &files, case)?.filter(|outcome| outcome.verdict == verdict);
        Ok(without.map(|Outcome { message, .. }| {
            let message = format!("the command that the sandbox refused is not the cause; without it: {message}");
            Cause::new("fails without its Windows command too", message)
        }))
    }

    fn habits_in(&self, files: &[SourceFile]) -> Vec<&'static RunTimeHabit> {
        let habits = HABITS.run_time.iter().filter(|habit| habit.languages.contains(&self.build.staged.language));
        habits.filter(|habit| habit.place(files).is_some()).collect()
    }

    /// How a copy of the program without these habits does; `None` if it does not build.
    fn test_without(
        &self,
        habits: &[&RunTimeHabit],
        files: &[SourceFile],
        case: &Case,
    ) -> Result<Option<Outcome>, Fault> {
        let mut source = self.source.clone();
        for file in files {
            let mut text = file.text.clone();
            for (pattern, replacement) in habits.iter().flat_map(|habit| &habit.rewrites) {
                text = pattern.regex().replace_all(&text, replacement).into_owned();
            }
            if text != file.text {
                source.files.insert(file.name.clone(), Blob::from_bytes(text.as_bytes()));
            }
        }
        match self.judge.runner.build(&*self.judge.plan(&self.prepared.problem, &source)?) {
            Ok(program) => judged(self.evaluator.test(&program, case)).map(Some),
            Err(Fault::Compile(_)) => Ok(None),
            Err(fault) => Err(fault),
        }
    }
}

impl RunTimeHabit {
    /// The first line that has this habit outside a comment.
    fn place(&self, files: &[SourceFile]) -> Option<SourceLine> {
        files.iter().find_map(|file| {
            let mut code = String::new();
            for token in tokens(&file.text, file.family) {
                match token.kind {
                    // A whole `#include` line is one directive, with any comment on it.
                    TokenKind::Comment | TokenKind::Directive => code.extend(token.text.matches('\n')),
                    _ => code += token.text,
                }
            }
            let end = self.rewrites[0].0.regex().find(&code)?.end();
            Some(SourceLine { file: file.name.clone(), line: code[..end].lines().count() as u32 })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compile_error_is_matched_from_its_start_and_names_what_its_message_quotes() {
        for habit in &HABITS.compile_error {
            for regex in habit.patterns.iter().map(LazyRegex::regex) {
                let has_name = regex.capture_names().any(|name| name == Some("name"));
                assert!(regex.as_str().starts_with('^') && (has_name || !habit.message.contains("$name")), "{regex}");
            }
        }
        assert!(HABITS.run_time.iter().flat_map(|habit| &habit.rewrites).all(|(it, _)| !it.regex().is_match("")));
    }

    #[test]
    fn warnings_and_quoted_source_come_before_the_first_error() {
        let errors = [
            ("a.c:2:1: warning: x\n    2 | puts(\"a: error: b\");\n", "a.c:3:1: error: y\na.c:4:1: error: z"),
            ("/usr/bin/ld: a.o: in function `main':\n", "a.c:(.text+0x9): undefined reference to `f'"),
            ("  File \"a.py\", line 1\n    (\n", "SyntaxError: '(' was never closed"),
            ("a.pas(1,5) Warning: x\n", "a.pas(2,6) Fatal: Syntax error"),
            ("warning: unused\n", "error[E0425]: cannot find value"),
            ("# command-line-arguments\n", "./a.go:3:2: undefined: x"),
            ("a.cs(1,5): warning CS0168: x\n", "a.cs(2,6): error CS1002: ; expected"),
            ("", "the build failed"),
        ];
        for (before, error) in errors {
            assert_eq!(first_error(&format!("{before}{error}")), error);
        }
    }
}
