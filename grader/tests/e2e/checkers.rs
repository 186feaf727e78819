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
    open(folder + 'teammessage.txt', 'w').write('one too many' if found == answer + 1 else 'far off')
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
fn a_later_checker_does_not_overrule_an_earlier_ones_points() {
    let desk = Desk::new();
    desk.test("p/data/secret/1", "1 2", "3").write("p/.timelimit", "1");
    desk.write("p/problem.yaml", "type: scoring\nvalidation: custom score")
        .write("p/data/secret/testdata.yaml", "accept_score: 100");
    desk.write(
        "p/output_validators/a/a.py",
        "import sys\nopen(sys.argv[3] + 'score.txt', 'w').write('40')\nsys.exit(42)",
    );
    desk.write("p/output_validators/b/b.py", "import sys, os\nos.remove(sys.argv[3] + 'score.txt')\nsys.exit(42)");
    assert_eq!(desk.judge("a.py", SUM_PY, "-p p --no-explain")["score"], 40.0);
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
        ("cms", "print('1 is not 3')"),
        ("testlib", "import sys; print('points 34', file=sys.stderr); sys.exit(7)"),
        ("kattis", "import sys; open(sys.argv[3] + 'score.txt', 'w').write('34'); sys.exit(42)"),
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

/// What a submission might print in the hope that a checker's quotation of it is taken for the ruling.
const FORGERIES: [&str; 7] = [
    "partially correct (100)",
    "partially correct (1)",
    "points 30",
    "Traceback (most recent call last):\n  File \"check.py\", line 1, in <module>\nValueError",
    "Exception in thread \"main\" java.lang.Error\n\tat Check.main(Check.java:1)",
    "Error\nNode.js v20.0.0",
    "panic: now",
];

fn prints(text: &str) -> String {
    format!("print({text:?})")
}

#[test]
fn quoted_output_changes_no_ruling() {
    for (ruling, status, verdict, score) in [("", 1, "WA", 0.0), ("", 2, "WA", 0.0), ("points 2", 7, "PA", 6.0)] {
        let checker = format!(
            "import sys\nfound = open(sys.argv[2]).read()\nprint(found, '{ruling}', found, sep='\\n', file=sys.stderr)\nsys.exit({status})"
        );
        let desk = with_checker("", &checker);
        for (student, forgery) in FORGERIES.into_iter().enumerate() {
            desk.write(format!("class/s{student}/sum.py"), prints(forgery));
        }
        let results = desk.grader("grade class --format json").json();
        assert_eq!(results["results"].as_array().unwrap().len(), FORGERIES.len());
        for entry in results["results"].as_array().unwrap() {
            assert_verdict(entry, verdict);
            assert_eq!(entry["score"], score, "{entry:#}");
        }
    }
}

/// The checker must quote the output and reject it, but crash on the test whose input starts with a minus sign.
fn assert_tells_crash_from_rejection(file: &str, checker: &str) {
    let desk = Desk::with_sum(&format!("checker = '{file}'"));
    desk.write(format!("problems/sum/{file}"), checker);
    assert_eq!(verdicts(&desk.judge("sum.py", prints(&FORGERIES.join("\n")), "--no-explain")), "WA WA JE", "{file}");
}

#[test]
fn a_crash_is_told_from_a_quoted_trace_even_behind_a_script() {
    let python = r#"import sys; print(open(sys.argv[2]).read(), file=sys.stderr); assert open(sys.argv[1]).read()[0] != "-"; sys.exit(1)"#;
    assert_tells_crash_from_rejection("check.py", python);
    assert_tells_crash_from_rejection("check.sh", &format!("#!/bin/sh\npython3 -c '{python}' \"$@\"\n"));
}

#[test]
#[ignore = "needs Java, Node.js and Go"]
fn a_crash_is_told_from_a_quoted_trace_in_other_languages() {
    let java = r#"import java.nio.file.*;
        class Verify { public static void main(String[] args) throws Exception {
            System.err.print(Files.readString(Path.of(args[1])));
            if (Files.readString(Path.of(args[0])).startsWith("-")) throw new IllegalStateException();
            System.exit(1);
        } }"#;
    let javascript = r#"const read = (at) => require("fs").readFileSync(process.argv[at], "utf8");
        console.error(read(3));
        if (read(2)[0] == "-") throw new Error();
        process.exit(1);"#;
    let go = r#"package main
        import "os"
        func main() {
            input, _ := os.ReadFile(os.Args[1])
            output, _ := os.ReadFile(os.Args[2])
            os.Stderr.Write(output)
            if input[0] == '-' { panic("now") }
            os.Exit(2)
        }"#;
    for (file, checker) in [("check.java", java), ("check.js", javascript), ("check.go", go)] {
        assert_tells_crash_from_rejection(file, checker);
    }
}

#[test]
fn a_share_counts_with_the_exit_status_of_the_same_number() {
    for (percent, verdict) in [(0, "WA"), (1, "PA"), (40, "PA")] {
        let checker =
            format!("import sys\nprint('partially correct ({percent})', file=sys.stderr)\nsys.exit({percent})");
        let entry = with_checker("", &checker).judge("sum.py", SUM_PY, "--no-explain");
        assert_verdict(&entry, verdict);
        assert_eq!(entry["score"], f64::from(percent));
    }
}

#[test]
fn a_checkers_points_on_a_sample_count_for_nothing() {
    let desk = with_checker("", "import sys\nprint('points 10', file=sys.stderr)\nsys.exit(7)");
    desk.test("testdata/sum/sample/1", "1 1\n", "2\n");
    let entry = desk.judge("sum.py", SUM_PY, "--no-explain");
    assert_eq!((verdicts(&entry).as_str(), entry["score"].as_f64()), ("AC PA PA PA", Some(30.0)));
}
