//! `support`, and `NAME.files/`.

use crate::support::*;

/// It spoils its copy, which the next test must not see.
const READS: &str =
    "print(open('words.in').read(), open('maps/a.txt').read())\nopen('words.in', 'w').write('spoilt')\n";

#[test]
fn every_run_gets_its_own_copies_and_a_tests_own_files_win() {
    let desk = Desk::new();
    desk.write("judge.toml", "").write("problems/p/reference.py", READS);
    desk.write("problems/p/problem.toml", "support = ['words.in', 'more/maps/']\nreference = 'reference.py'");
    desk.write("problems/p/words.in", "usual").write("problems/p/more/maps/a.txt", "map");
    desk.write("testdata/p/1.in", "1").write("testdata/p/2.in", "2").write("testdata/p/3.in", "3");
    desk.write("testdata/p/2.files/words.in", "special");
    assert!(!desk.grader("gen").exits(0).stderr.contains("belongs to no test"));
    let answers = [1, 2, 3].map(|test| desk.read(format!("testdata/p/{test}.ans")));
    assert_eq!(answers, ["usual map\n", "special map\n", "usual map\n"]);
    assert!(!desk.grader("check").exits(0).stdout.contains("words.in"));
    assert_eq!(verdicts(&desk.judge("p.py", READS, "-j 1")), "AC AC AC");

    desk.write("problems/p/words.in", "changed");
    assert_eq!(verdicts(&desk.judge("p.py", READS, "")), "WA AC WA");
    desk.write("testdata/p/9.files/lost.txt", "").grader("check").says("9.files/lost.txt");
}

#[test]
fn a_folder_of_tests_may_hold_files_that_are_named_like_tests() {
    let desk = Desk::new();
    desk.write("p/problem.toml", "support = 'input.txt'").write("p/input.txt", "a").test("p/tests/1", "", "abc");
    desk.write("p/tests/1.files/x.in", "b").write("p/tests/1.files/x.out", "c");
    let program = "print(*(open(name).read() for name in ['input.txt', 'x.in', 'x.out']), sep='')";
    assert_eq!(verdicts(&desk.judge("a.py", program, "--problem p")), "AC");
}

#[test]
fn a_support_file_that_cannot_be_offered_is_named() {
    for (settings, cause) in [
        ("support = 'word.txt'", "did you mean `words.txt`?"),
        ("support = '.'", "must name a file or a folder"),
        ("support = ['words.txt', 'old/words.txt']", "two of these files are named words.txt"),
        ("support = 'words.txt'\nfiles.input = 'words.txt'", "is the input or the output"),
    ] {
        let desk = Desk::with_sum(settings);
        desk.write("problems/sum/words.txt", "").write("problems/sum/old/words.txt", "").write("sum.py", SUM_PY);
        desk.grader("run sum.py").exits(2).says(cause).says("problem.toml:1");
    }
}

#[test]
fn python_imports_them_and_finds_them_beside_its_own_file() {
    let program = "import helper, pathlib\ndef f(): return helper.K + int((pathlib.Path(__file__).parent / 'w.txt').read_text())\nprint(f())";
    for kind in ["", "prompts = true", "calls = 'calls.txt'"] {
        let desk = Desk::new();
        desk.write("judge.toml", "")
            .write("problems/p/problem.toml", format!("support = ['helper.py', 'w.txt']\n{kind}"));
        desk.write("problems/p/helper.py", "K = 2")
            .write("problems/p/w.txt", "3")
            .write("problems/p/calls.txt", ">>> f()\n5");
        desk.test("testdata/p/1", "", "5");
        assert_verdict(&desk.judge("p.py", program, ""), "AC");
        if kind.is_empty() {
            assert!(!desk.write("p.py", "open('w.txt')").grader("run p.py").exits(1).stderr.contains("--files"));
            desk.grader("run p.py --files w.txt,w.out").exits(2).says("w.txt is a data file already");
        }
    }
}
