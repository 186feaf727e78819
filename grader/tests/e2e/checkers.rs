//! Checkers in the three protocols, and what happens when they fail.

use crate::support::{Desk, SUM_PY, assert_message, assert_verdict, verdicts};

/// Each accepts the answer, gives half for one more, and rejects the rest.
const TESTLIB: &str = "import sys
found, answer = (int(open(name).read()) for name in sys.argv[2:4])
if found == answer + 1:
    print('points 50 one too many', file=sys.stderr)
    sys.exit(7)
print('ok' if found == answer else 'wrong answer far off', file=sys.stderr)
sys.exit(found != answer)
";
const KATTIS: &str = "import sys
found, answer, folder = int(input()), int(open(sys.argv[2]).read()), sys.argv[3]
assert sys.argv[4:] == ['flag']
if found == answer + 1:
    open(folder + 'score_multiplier.txt', 'w').write('0.5')
if found != answer:
    open(folder + 'judgemessage.txt', 'w').write('one too many' if found == answer + 1 else 'far off')
sys.exit(42 if found - answer in (0, 1) else 43)
";
const CMS: &str = "import sys
answer, found = (int(open(name).read()) for name in sys.argv[2:4])
share, message = {0: (1, 'translate:success'), 1: (0.5, 'one too many')}.get(found - answer, (0, 'far off'))
print(share)
print(message, file=sys.stderr)
";

/// Right on the first test, one too many on the second, and far off on the third.
const MIXED: &str = "print({'1 2': 3, '20 22': 43}.get(input(), 99))";

fn with_checker(keys: &str, checker: &str) -> Desk {
    let desk =
        Desk::with_sum(&format!("time_limit = '0.5s'\nmemory_limit = 64\nchecker = {{ path = 'check.py', {keys} }}"));
    desk.write("problems/sum/check.py", checker);
    desk
}

#[test]
fn each_protocol_gives_verdicts_points_and_messages() {
    for (keys, checker) in
        [("points = 'percent'", TESTLIB), ("protocol = 'kattis', args = 'flag'", KATTIS), ("protocol = 'cms'", CMS)]
    {
        let entry = with_checker(keys, checker).judge("mixed.py", MIXED, "");
        assert_eq!((verdicts(&entry).as_str(), entry["score"].as_f64()), ("AC PA WA", Some(50.0)), "{entry:#}");
        assert_message(&entry["tests"][1], "one too many");
        assert_message(&entry["tests"][2], "far off");
    }
}

#[test]
fn a_broken_checker_is_a_judge_error_and_never_a_zero() {
    for (protocol, checker) in [
        ("testlib", "import os; os.abort()"),
        ("testlib", "raise ValueError"),
        ("testlib", "import sys; print('FAIL the jury is wrong', file=sys.stderr); sys.exit(3)"),
        ("testlib", "this does not parse"),
        ("kattis", ""),
        ("cms", ""),
        ("cms", "print('nan')"),
        ("cms", "print(1.5)"),
    ] {
        let desk = with_checker(&format!("protocol = '{protocol}'"), checker);
        let entry = desk.write("sum.py", SUM_PY).grader("run sum.py --format json").exits(2).entry();
        assert_verdict(&entry, "JE");
        assert!(entry["score"].is_null(), "{entry:#}");
        assert_message(&entry, "check.py");
    }
}

#[test]
fn a_checker_that_never_ends_is_stopped_and_the_class_is_still_graded() {
    let desk =
        with_checker("protocol = 'cms'", "import sys\nwhile open(sys.argv[3]).read() == '99\\n': pass\nprint(1)");
    desk.write("class/s1/sum.py", "print(99 if input() == '1 2' else 0)").write("class/s2/sum.py", SUM_PY);
    let results = desk.grader("grade class --format json").exits(2).json();
    assert_verdict(&results["results"][0], "JE");
    assert_eq!(results["results"][1]["score"], 100.0);
}

#[test]
fn a_checker_may_need_more_time_and_memory_than_the_task_allows() {
    let greedy = "import time\nheld = b'x' * (150 << 20)\nwhile time.process_time() < 0.7: pass\nprint(1)";
    assert_verdict(&with_checker("protocol = 'cms'", greedy).judge("sum.py", SUM_PY, "--test 1"), "AC");
}

#[test]
fn testlib_is_found_on_the_include_path_or_else_pointed_to() {
    let desk = Desk::with_sum("checker = 'check.cpp'");
    desk.write("problems/sum/check.cpp", "#include \"testlib.h\"\nint main() { return VERDICT; }")
        .write("sum.py", SUM_PY);
    // A machine with testlib installed has nothing to point to.
    if !["/usr/include", "/usr/local/include"]
        .iter()
        .any(|folder| std::path::Path::new(folder).join("testlib.h").exists())
    {
        desk.grader("run sum.py").exits(2).says("github.com/MikeMirzayanov/testlib");
    }
    desk.write("lib/testlib.h", "#define VERDICT 1").write("judge.toml", "include = ['lib']");
    assert_verdict(&desk.judge("sum.py", SUM_PY, ""), "WA");
}
