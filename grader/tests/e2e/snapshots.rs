//! All that the commands print and the pages say about one small workspace, so that no change to it goes unnoticed.
//!
//! `INSTA_UPDATE=always cargo test snapshots::` rewrites the files in snapshots/ after a change that is meant.

use insta::assert_snapshot;
use regex::Regex;

use crate::stress::{self, VALIDATED, summing};
use crate::support::{Desk, SUM_PY};

const TOTAL: &str = "title = 'Total'\ntime_limit = '10s'\n[[generate]]\ncount = 2\nsize = 5\n";
const SUM: &str = "title = 'Sum of two'\ntime_limit = '10s'\nreference = 'ref.py'\n\
                   [[group]]\nname = 'first'\ntests = ['1']\npoints = 40\n\
                   [[group]]\nname = 'rest'\ntests = ['2', '3']\npoints = 60\nscoring = 'all'\n";

/// What differs between machines and between runs, and what stands in its place.
const REDACTIONS: [(&str, &str); 9] = [
    // Progress is logged only on a slow machine, and the sandbox warns only on a machine that lacks a part of it.
    (r"(?m)^([a-z, ]+: \d+/\d+|warning: .*sandbox.*)\n", ""),
    (r#"(?s) *File "[^"]*", line \d+.*?(\w+Error: )"#, " [frames] $1"),
    (r"(?m)^Judged with\n.*\nCommand\n.*", "Judged with [version and command]"),
    (r"after \d+ cases? in [\d.]+ s( \(\d+ a second\))?", "after [cases] in [time]"),
    (r"suggested time limit [\d.]+ m?s", "suggested time limit [time]"),
    (r" *\b[\d.]+ ms\b", " [time]"),
    // The limits are set aside while the sizes that were measured are replaced.
    (r" (256|64) MiB", " ${1}_MiB"),
    (r" *\b[\d.]+ [KM]iB", " [memory]"),
    (r"_MiB", " MiB"),
];

/// The problem `total` has a generator and a validator, and `sum` has groups and a sample.
///
/// Shrinking has a time limit, so the programs that get a counterexample are in C++, which starts quickly.
fn workspace() -> Desk {
    let desk = stress::desk(&format!("{VALIDATED}{TOTAL}"));
    desk.write("problems/total/gen.cpp", GENERATOR).test("testdata/total/large/2", "2\n-7 3\n", "-4\n");
    desk.write("problems/sum/problem.toml", SUM).write("problems/sum/ref.py", SUM_PY);
    for (test, input, answer) in [("sample/1", "2 2", "4"), ("1", "1 2", "3"), ("2", "-5 5", "0"), ("3", "20 22", "42")]
    {
        desk.test(&format!("testdata/sum/{test}"), format!("{input}\n"), format!("{answer}\n"));
    }
    let crashing = "a, b = map(int, input().split())\nif a < 0:\n    raise ValueError('negative')\nprint(a + b)\n";
    desk.write("class/ada/sum.py", SUM_PY).write("class/ada/total.cpp", summing(""));
    desk.write("class/bo/sum.py", crashing).write("class/bo/total.cpp", summing("if (x < 0) x = -x"));
    desk.write("class/cy/sum.py", format!("print('Sum:')\n{SUM_PY}"))
        .write("class/cy/total.cpp", summing("x *= x < 0 ? -1 : 1"));
    desk.write("class/di/sum.py", "return\n");
    desk
}

/// It does without `rand`, whose numbers depend on the C library.
const GENERATOR: &str = r#"#include <cstdio>
#include <cstdlib>
int main(int, char **args) { int seed = atoi(args[1]); printf("2\n%d %d\n", seed % 41, -1 - seed / 41 % 40); }"#;

fn redacted(desk: &Desk, text: &str) -> String {
    let mut text = text.replace(desk.root.parent().unwrap().to_str().unwrap(), "[folder]");
    for (pattern, replacement) in REDACTIONS {
        text = Regex::new(pattern).unwrap().replace_all(&text, replacement).into_owned();
    }
    text
}

fn session(desk: &Desk, commands: &[&str]) -> String {
    let mut text = String::new();
    for command in commands {
        let ran = desk.grader(command);
        text += &format!("$ grader {command}\n{}--- stderr\n{}--- exit {}\n\n", ran.stdout, ran.stderr, ran.status);
    }
    redacted(desk, &text)
}

/// A page's words, with a line for each block or row. The report's views count too, though they lie in scripts.
fn page_text(desk: &Desk, page: &str) -> String {
    let steps = [
        (r"(?s)<style>.*?</style>|<script>.*?</script>", ""),
        (r"</?(title|h\d|p|pre|div|li|tr|dt|dd|section|header|nav|script)\b[^>]*>", "\n"),
        (r"<(td|th|a|span|small|kbd)\b[^>]*>", " "),
        (r"<[^>]*>", ""),
        (r" +", " "),
        (r"\s*\n\s*", "\n"),
    ];
    let mut text = desk.read(format!("results/{page}"));
    for (pattern, replacement) in steps {
        text = Regex::new(pattern).unwrap().replace_all(&text, replacement).into_owned();
    }
    for character in ['"', '\'', '<', '>', '&'] {
        text = text.replace(&format!("&#{};", character as u32), &character.to_string());
    }
    redacted(desk, &text)
}

#[test]
fn run() {
    let commands = ["run class/ada/sum.py class/bo/sum.py class/cy/sum.py class/di/sum.py", "run class/bo/total.cpp"];
    assert_snapshot!(session(&workspace(), &commands));
}

#[test]
fn grade_and_its_pages() {
    let desk = workspace();
    assert_snapshot!("grade", session(&desk, &["grade class", "grade class --explain"]));
    assert_snapshot!("student_page", page_text(&desk, "students/bo.html"));
    assert_snapshot!("report", page_text(&desk, "report.html"));
}

#[test]
fn list_gen_and_check() {
    let desk = workspace();
    let sound = session(&desk, &["list", "gen total", "gen total --count 1 --seed 7", "check"]);
    desk.write("testdata/sum/3.ans", "41\n");
    assert_snapshot!(sound + &session(&desk, &["check sum"]));
}

#[test]
fn stress() {
    assert_snapshot!(session(&workspace(), &["stress class/bo/total.cpp class/cy/total.cpp --seed 7"]));
}
