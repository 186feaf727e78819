//! Multi-pass, harness and output-only tasks, and subtasks.

use crate::support::{Desk, assert_message, assert_verdict, verdicts};

/// Gives the first pass's output to the second, which must restore the number.
const RELAY: &str = "import os, sys
said, folder = input(), sys.argv[3]
if os.path.exists(folder + 'first'):
    sys.exit(42 if said == open(folder + 'first').read() else 43)
open(folder + 'first', 'w').write(open(sys.argv[1]).read().split()[1])
open(folder + 'nextpass.in', 'w').write('decode ' + said + '\\n')
sys.exit(42)
";

#[test]
fn a_second_pass_gets_only_what_the_checker_passes_on() {
    let desk = Desk::new();
    desk.write("p/problem.toml", "checker = { path = 'relay.py', protocol = 'kattis' }\npasses = 2")
        .write("p/relay.py", RELAY);
    desk.test("p/1", "encode 7\n", "");
    let program = |encode: &str, decode: &str| {
        format!("step, word = input().split()\nif step == 'encode': {encode}\nelse: {decode}")
    };
    assert_verdict(&desk.judge("right.py", program("print('x' * int(word))", "print(len(word))"), "--problem p"), "AC");
    assert_verdict(&desk.judge("wrong.py", program("print('x')", "print(len(word))"), "--problem p"), "WA");
    let smuggler = program("open('kept', 'w').write(word); print('x')", "print(open('kept').read())");
    assert_verdict(&desk.judge("smuggler.py", &smuggler, "--problem p"), "RE");

    desk.write("p/problem.toml", "checker = { path = 'relay.py', protocol = 'kattis' }\npasses = 1");
    assert_verdict(&desk.judge("smuggler.py", &smuggler, "--problem p"), "JE");
}

#[test]
fn a_function_is_built_with_the_harness_of_its_language() {
    let desk = Desk::with_sum(
        "reference = 'add.cpp'\n[harness.cpp]\nfiles = ['jury/main.cpp', 'jury/sum.h']\n\
         [harness.python]\nfiles = 'jury/main.py'\nsubmission = 'adder'",
    );
    desk.write("problems/sum/jury/sum.h", "long add(long, long);")
        .write("problems/sum/jury/main.cpp", "#include <cstdio>\n#include \"sum.h\"\nint main() { long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\\n\", add(a, b)); }")
        .write("problems/sum/jury/main.py", "from adder import add\nprint(add(*map(int, input().split())))")
        .write("problems/sum/add.cpp", "long add(long a, long b) { return a + b; }")
        .write("testdata/sum/4.in", "4 4\n");
    let cpp = desk.judge("main.cpp", "#include \"sum.h\"\nlong add(long a, long b) { return a < 0 ? 1 : a + b; }", "");
    assert_eq!(verdicts(&cpp), "AC AC WA AC");
    assert_eq!(verdicts(&desk.judge("mine.py", "def add(a, b): return a + b", "")), "AC AC AC AC");
    assert_verdict(&desk.judge("whole.cpp", "int main() {}", ""), "CE");
}

#[test]
fn an_output_only_submission_is_a_folder_of_outputs() {
    let desk = Desk::with_sum("output_only = true");
    desk.write("mine/1.out", "3\r\n").write("mine/2.out", "41");
    let entry = desk.grader("run mine --format json").exits(1).entry();
    assert_eq!(verdicts(&entry), "AC WA WA");
    assert_message(&entry["tests"][2], "3.out");

    desk.write("class/s1/1.out", "3").write("class/s1/2.out", "42").write("class/s1/3.out", "0");
    assert_eq!(desk.grader("grade class --problem sum --format json").exits(0).entry()["score"], 100.0);
}

#[test]
fn outputs_of_tests_that_share_a_name_lie_in_folders() {
    let desk = Desk::new();
    desk.write("p/problem.toml", "output_only = true").test("p/a/1", "", "1").test("p/b/1", "", "2");
    desk.write("mine/a/1.out", "1").write("mine/b/1.out", "2");
    desk.grader("run mine --problem p").exits(0);
}

#[test]
fn subtasks_score_each_all_or_the_minimum_and_heed_requirements() {
    let desk = Desk::new();
    let config = "checker = { path = 'share.py', protocol = 'cms' }
        group = [
            { name = 'each', points = 10 },
            { name = 'full', points = 5, scoring = 'all', tests = 'each/1' },
            { name = 'min', points = 20, scoring = 'min', tests = 'each/1', requires = 'full' },
            { name = 'short', points = 30, scoring = 'all', tests = 'min' },
            { name = 'then', points = 35, requires = 'each' },
        ]";
    desk.write("p/problem.toml", config).write("p/share.py", "import sys\nprint(open(sys.argv[3]).read())");
    for (test, share) in
        [("each/1", "1"), ("each/2", "0"), ("each/3", "0.5"), ("min/1", "0.75"), ("min/2", "0.25"), ("then/1", "1")]
    {
        desk.test(&format!("p/{test}"), share, "");
    }
    let entry = desk.judge("echo.py", "print(input())", "--problem p");
    assert_eq!(verdicts(&entry), "AC WA PA PA PA SKIPPED");
    let scores: Vec<f64> =
        entry["groups"].as_array().unwrap().iter().map(|group| group["score"].as_f64().unwrap()).collect();
    assert_eq!(scores, [5.0, 5.0, 5.0, 0.0, 0.0]);
}

#[test]
fn a_test_that_stands_in_two_groups_runs_once() {
    let desk = Desk::new();
    desk.test("p/a/1", "1", "0").test("p/b/1", "1", "0").test("p/b/2", "2", "0");
    let entry = desk.judge("clock.py", "import time\nprint(time.time_ns())", "--problem p");
    let said = |test: usize| &entry["tests"][test]["message"];
    assert!(said(0) == said(1) && said(1) != said(2), "{entry:#}");
}
