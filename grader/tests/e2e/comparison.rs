//! The modes that let prompts and labels pass.

use crate::support::{Desk, SUM_PY, assert_judge_error, assert_message, assert_verdict, verdicts};

const LABELLED: &str = "a, b = input('Two numbers: ').split()\nprint(f'Sum: {int(a) + int(b)}.')\n";

#[test]
fn only_the_ending_counts() {
    let desk = Desk::with_sum("[compare]\nmode = 'ending'");
    assert_verdict(&desk.judge("a.py", LABELLED, ""), "AC");
    let result = desk.judge("b.py", LABELLED.replace("Sum: ", "Sum: 1"), "");
    assert_verdict(&result, "WA");
    assert_message(&result["tests"][0], "the output must end with 3, but it ends with 13.");
    desk.write("answer", "0.5\r\n").write("output", "Half=0.5001!");
    desk.grader("diff answer output --mode ending").exits(1).says("must end with 0.5");
    desk.grader("diff answer output --mode ending --tolerance 1e-3").exits(0);
}

#[test]
fn check_warns_of_an_ending_that_passes_every_test() {
    let desk = Desk::new();
    desk.write("judge.toml", "").write("problems/prime/problem.toml", "[compare]\nmode = 'ending'");
    desk.test("testdata/prime/1", "2\n", "prime\n").test("testdata/prime/2", "4\n", "not prime\n");
    desk.grader("check").says("2.ans").says("always prints it passes every test");
    desk.write("testdata/prime/2.ans", "\n").grader("check").says("every output passes");
}

#[test]
fn a_bad_pattern_is_the_problems_fault() {
    let desk = Desk::with_sum("reference = 'sum.py'\n[compare]\nmode = 'pattern'");
    desk.write("problems/sum/sum.py", SUM_PY).write("testdata/sum/1.ans", "\u{feff}(.*: )?3\\.?\r\n");
    assert_eq!(verdicts(&desk.judge("a.py", LABELLED, "--test '[12]'")), "AC WA");
    desk.grader("check").exits(0);
    desk.grader("stress a.py").exits(2);

    desk.write("testdata/sum/1.ans", "(3\n");
    assert_judge_error(&desk.judge("a.py", SUM_PY, ""), "not a valid regular expression: line 1, column 1");
    desk.grader("check").exits(1).says("testdata/sum/1.ans").says("unclosed group");
    desk.grader("diff testdata/sum/1.ans a.py --mode pattern").exits(2).says("1.ans").says("unclosed group");

    desk.write("testdata/sum/1.ans", "3\n").write("testdata/sum/4.in", "1 1\n");
    desk.grader("gen sum").says("no reference can write one");
    assert!(!desk.path("testdata/sum/4.ans").exists());
}
