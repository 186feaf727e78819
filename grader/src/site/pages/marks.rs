//! The lines of a source that the editor marks: those that the compiler refuses, or the one that a diagnosis names.

use std::sync::LazyLock;

use regex::Regex;

use crate::content::{Source, paths};
use crate::language::STEM;
use crate::results::{SubmissionResult, Verdict};
use crate::text::shorten;

const MAX_MARKS: usize = 30;

/// As in `a.cpp:3:5: `, ` --> a.rs:3:5`, `a.pas(3,5) ` and `File "a.py", line 3`.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\s*(?:--> |File ")?(?:\./)?([^\s:"(]+)(?:[:(]|", line )(\d+)(?:[:,]\d+)?\)?:?(.*)"#)
        .expect("it is valid")
});

#[derive(Debug, PartialEq)]
pub struct LineMark {
    pub line: u32,
    pub message: String,
}

/// The editor holds one file, so a program of several has no marks.
pub fn of_result(result: &SubmissionResult, source: &Source) -> Vec<LineMark> {
    if result.verdict == Verdict::CompileError {
        return of_message(&result.message, source);
    }
    let diagnosis = result.diagnosis.as_ref().filter(|it| source.files.len() == 1 && it.cell.is_none());
    Vec::from_iter(diagnosis.and_then(|it| {
        Some(LineMark { line: it.line?, message: if it.message.is_empty() { &it.kind } else { &it.message }.clone() })
    }))
}

pub fn of_message(output: &str, source: &Source) -> Vec<LineMark> {
    let (lines, mut marks) = (Vec::from_iter(output.lines()), Vec::<LineMark>::new());
    // Java's file is named for its class, and one in a language with no extension of its own has none.
    let is_own = |file: &str| {
        [source.name(), STEM].contains(&file)
            || !file.contains('/') && [file, source.name()].iter().all(|it| paths::has_extension(it, &["java"]))
    };
    for (at, text) in lines.iter().enumerate().filter(|_| source.files.len() == 1) {
        let Some((_, [file, line, rest])) = PLACE.captures(text).map(|found| found.extract()) else { continue };
        // rustc says what is wrong before the place, and Python after it.
        let message = match rest.trim() {
            "" if text.contains("-->") => lines[at.saturating_sub(1)],
            "" => lines[at..].iter().copied().find(|line| line.contains("Error")).unwrap_or_default(),
            rest => rest,
        };
        let is_remark = ["warning", "note", "hint", "help", "required from", "fatal: there were"]
            .iter()
            .any(|word| message.to_lowercase().starts_with(word));
        if let Ok(line) = line.parse()
            && is_own(file)
            && !is_remark
            && marks.len() < MAX_MARKS
            && marks.iter().all(|known| known.line != line)
        {
            marks.push(LineMark { line, message: shorten(message, 300).into_owned() });
        }
    }
    marks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::content::Blob;

    #[test]
    fn each_compiler_s_errors_are_found_and_its_warnings_are_not() {
        let outputs = [
            (
                "a.cpp",
                "a.cpp: In function 'int main()':\na.cpp:2:9: warning: unused\na.cpp:3:5: error: oops\n/usr/a.h:9:1: error: x",
            ),
            ("a.rs", "warning: unused\n --> a.rs:2:9\nerror: oops\n --> a.rs:3:5\n  |"),
            ("a.py", "  File \"a.py\", line 3\n    print(\n         ^\nSyntaxError: oops"),
            ("a.py", "  File \"solution\", line 3\n    pass\nSyntaxError: oops"),
            ("a.java", "Main.java:3: error: oops\n        int x\n1 error"),
            ("a.pas", "a.pas(2,3) Note: unused\na.pas(3,5) Fatal: oops\na.pas(4) Fatal: There were 1 errors"),
            ("a.cs", "a.cs(3,5): error CS1002: oops"),
            ("a.go", "# command-line-arguments\n./a.go:3:5: oops"),
            ("a.js", "a.js:3\nlet = ;\n      ^\n\nSyntaxError: oops"),
        ];
        for (file, output) in outputs {
            let marks = of_message(output, &Source::single(file, Blob::empty()));
            assert!(
                matches!(&marks[..], [LineMark { line: 3, message }] if message.ends_with("oops")),
                "{file}: {marks:?}"
            );
        }
    }
}
