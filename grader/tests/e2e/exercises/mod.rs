//! Beginners' exercises.

mod calls;
mod class;
mod data_files;
mod prompts;
mod unit_tests;

use std::fs;

use crate::support::Desk;

/// A workspace whose only problem, `task`, has these calls and further settings.
pub fn with_calls(calls: &str, settings: &str) -> Desk {
    let desk = Desk::new();
    desk.write("judge.toml", "").write("problems/task/calls.txt", calls);
    desk.write("problems/task/problem.toml", format!("calls = 'calls.txt'\n{settings}"));
    desk
}

/// The same with unit tests, which start in line 3 of their file.
pub fn with_unit_tests(tests: &str, settings: &str) -> Desk {
    let desk = Desk::new();
    desk.write("judge.toml", "").write("problems/task/test_task.py", format!("import unittest\nimport task\n{tests}"));
    desk.write("problems/task/problem.toml", format!("unit_tests = 'test_task.py'\n{settings}"));
    desk
}

/// The page of a student who hands in this program.
fn page_of(desk: &Desk, program: &str) -> String {
    desk.write("class/s1/task.py", program).grader("grade class --explain").exits(0);
    desk.read("results/students/s1.html")
}

#[test]
fn each_skeleton_passes_check_whatever_its_id() {
    let desk = Desk::new();
    desk.write("judge.toml", "");
    for (id, kind) in [("mean", "calls"), ("two-words", "unit-tests"), ("1st", "unit-tests"), ("string", "unit-tests")]
    {
        desk.grader(&format!("new {id} --kind {kind}")).exits(0);
        desk.grader(&format!("run problems/{id}/reference.py --problem {id}")).exits(0).says("100/100");
        desk.write("wrong.py", "def average(numbers): return 3").grader(&format!("run wrong.py -p {id}")).exits(1);
    }
    desk.grader("gen").exits(0);
    desk.grader("check --strict").exits(0);
}

/// A block whose first line is a comment with a path is that file.
#[test]
fn the_files_of_the_guide_make_problems_that_pass_check() {
    let guide = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/exercises.md")).unwrap();
    let desk = Desk::new();
    for block in guide.split("```").skip(1).step_by(2) {
        let text = block.split_once('\n').unwrap().1;
        if let Some(path) = text.strip_prefix("# problems/").and_then(|rest| rest.lines().next()) {
            desk.write(format!("problems/{path}"), text);
        }
    }
    desk.write("judge.toml", "").test("testdata/add/1", "2\n3\n", "5\n");
    desk.write("problems/marks/reference.py", "from statistics import mean as average");
    desk.write(
        "problems/leap/reference.py",
        "import calendar\ndef is_leap(y):\n  if y < 1: raise ValueError\n  return calendar.isleap(y)",
    );
    desk.grader("check leap marks --strict").exits(0);
    desk.write("add.py", "print('Sum:', int(input('a: ')) + int(input('b: ')))").grader("run add.py").exits(0);
}
