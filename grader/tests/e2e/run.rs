//! `grader run`: verdicts, scores and what is shown.

use serde_json::Value;

use crate::support::*;

#[test]
fn a_bare_folder_needs_no_configuration_and_shows_its_defaults() {
    let desk = Desk::new();
    desk.test("tests/1", "1 2\n", "3\n")
        .write("tests/2.in", "2 2\n")
        .write("tests/2.out", "4\n")
        .write("a.cpp", SUM_CPP);
    let ran = desk.grader("run a.cpp --problem tests").exits(0);
    ran.says("2 tests, 1 s (default), 256 MiB (default)")
        .says("stdin/stdout (default), tokens (default)")
        .says("100/100");
}

#[test]
fn the_first_failure_is_shown_with_its_input_and_a_diff() {
    let desk = Desk::with_sum("");
    desk.write("a.py", "a, b = map(int, input().split())\nprint(a + b + (a == 20))\n");
    let ran = desk.grader("run a.py").exits(1);
    assert!(!ran.stdout.contains('\x1b'));
    ran.says("WA on 2: line 1, token 1: expected 42, found 43")
        .says("    20 22\n")
        .says("1 - 42")
        .says("1 + 43")
        .says("66.67/100");
}

#[test]
fn each_kind_of_failure_gets_its_verdict() {
    let desk = Desk::with_sum("time_limit = '200ms'\nmemory_limit = 32\noutput_limit = '100KiB'");
    let programs = [
        ("RE", "exit status 3", "int main() { puts(\"3\"); return 3; }"),
        ("RE", "SIGABRT", "int main() { assert(0); }"),
        ("RE", "SIGSEGV", "int main() { return *(volatile int *)0; }"),
        ("TLE", "time limit of 200 ms", "int main() { for (volatile int i;;) i = 0; }"),
        (
            "MLE",
            "memory limit of 32 MiB",
            "volatile char a[64 << 20]; int main() { for (int i = 0; i < 64 << 20; i += 4096) a[i] = 1; }",
        ),
        ("OLE", "output limit of 100 KiB", "int main() { for (;;) puts(\"again\"); }"),
        ("CE", "a.cpp:3:", "int main() { return nothing; }"),
    ];
    for (verdict, message, code) in programs {
        let entry = desk.judge("a.cpp", format!("#include <cstdio>\n#include <cassert>\n{code}"), "--test 1");
        assert_verdict(&entry, verdict);
        assert_message(&entry, message);
        assert_eq!(entry["score"], 0.0);
    }
}

#[test]
fn groups_score_skip_and_require() {
    let desk = Desk::new();
    desk.write("judge.toml", "").write(
        "problems/echo/problem.toml",
        "[[group]]\nname = 'each'\npoints = 30\n[[group]]\nname = 'all'\npoints = 30\nscoring = 'all'\n\
         [[group]]\nname = 'last'\npoints = 40\nrequires = ['all']\n",
    );
    for (name, number) in
        [("sample/1", 0), ("each/1", 1), ("each/2", 2), ("all/1", 3), ("all/2", 4), ("all/10", 5), ("last/1", 6)]
    {
        desk.test(&format!("testdata/echo/{name}"), number.to_string(), number.to_string());
    }
    let failing =
        |wrong: &str| desk.judge("a.py", format!("n = int(input())\nprint(-1 if n in {wrong} else n)\n"), "-j 4");
    let outline = |entry: Value| (verdicts(&entry), entry["score"].as_f64().unwrap());
    assert_eq!(outline(failing("[0]")), ("WA AC AC AC AC AC AC".into(), 100.0));
    assert_eq!(outline(failing("[2]")), ("AC AC WA AC AC AC AC".into(), 85.0));
    assert_eq!(outline(failing("[4]")), ("AC AC AC AC WA SKIPPED SKIPPED".into(), 30.0));
}

#[test]
fn the_verdict_is_the_first_failure_in_natural_order() {
    let desk = Desk::new();
    desk.test("tests/2", "2", "right").test("tests/10", "10", "right");
    let entry =
        desk.judge("a.py", "import time\nassert input() == '2'\ntime.sleep(0.2)\nprint('wrong')\n", "-p tests -j 4");
    assert_eq!((verdicts(&entry).as_str(), &entry["verdict"]), ("WA RE", &"WA".into()));
}

#[test]
fn files_are_offered_beside_the_standard_streams() {
    let desk = Desk::with_sum("files = { input = 'sum.in', output = 'sum.out' }");
    let with_files = "print('debug')\nprint(sum(map(int, open('sum.in').read().split())), file=open('sum.out', 'w'))\n";
    assert_verdict(&desk.judge("a.py", with_files, ""), "AC");
    assert_verdict(&desk.judge("a.py", SUM_PY, ""), "AC");
}

#[test]
fn tests_reach_programs_clean_unless_binary() {
    let utf16: Vec<u8> = "\u{feff}a b\r\nc".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let show = "import sys\nprint(sys.stdin.buffer.read().hex())\n";
    let desk = Desk::new();
    desk.test("tests/1", "\u{feff}a b\r\nc", "\u{feff}6120620a630a\r\n").test("tests/2", utf16, "6120620a630a");
    assert_verdict(&desk.judge("a.py", show, "-p tests"), "AC");
    desk.test("raw/1", "a\r\n", "610d0a").write("raw/problem.toml", "binary = true");
    assert_verdict(&desk.judge("a.py", show, "-p raw"), "AC");
}

#[test]
fn recipes_and_fresh_tests_are_answered_by_the_reference() {
    let desk = Desk::with_sum(
        "reference = 'ref.py'\ngenerator = 'gen.py'\n[[generate]]\nname = 'random'\ncount = 2\nsize = 7\n",
    );
    desk.write("problems/sum/ref.py", SUM_PY).write("problems/sum/gen.py", "import sys\nprint(*sys.argv[1:])\n");
    let fails_large = "a, b = map(int, input().split())\nprint(0 if b == 100 else a + b)\n";
    let fresh = |seed| {
        desk.write("a.py", fails_large).grader(&format!("run a.py --fresh 2 --seed {seed} --format json")).exits(1)
    };

    let first = fresh(5).says("--seed 5").json();
    assert_eq!(verdicts(&first["results"][0]), "AC AC AC AC AC AC WA");
    assert_eq!((&first["results"][0]["score"], &first["problems"][0]["seed"]), (&100.0.into(), &5.into()));
    let hashes = |json: &Value, test: usize| json["problems"][0]["tests"][test]["input_hash"].clone();
    let other = fresh(6).json();
    assert_eq!(hashes(&first, 4), hashes(&other, 4));
    assert_ne!(hashes(&first, 5), hashes(&other, 5));
    assert!(!desk.path("testdata/sum/random-1.in").exists());
}

#[test]
fn bytes_that_are_not_text_cost_one_test_and_break_no_report() {
    let desk = Desk::with_sum("");
    let source = "import sys\na, b = map(int, input().split())\nsys.stdout.buffer.write(b'\\xff\\x1b[2J]]>\\0' if a == 20 else b'%d' % (a + b))\n";
    assert_eq!(verdicts(&desk.judge("a.py", source, "")), "AC WA AC");
    assert!(!desk.grader("run a.py").exits(1).stdout.contains(['\x1b', '\0']));
    let xml = desk.grader("run a.py --format junit").exits(1).stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert_eq!(document.descendants().filter(|node| node.has_tag_name("failure")).count(), 1);
    assert_verdict(&desk.judge("b.cpp", b"int main() { \xe0\xe1 }", ""), "CE");
}

#[test]
fn the_problem_is_picked_by_the_folder_then_the_name() {
    let desk = Desk::with_sum("");
    desk.write("problems/zero/problem.toml", "").test("testdata/zero/1", "1 2", "0");
    assert_eq!(desk.judge("Sum (1).py", SUM_PY, "")["problem"], "sum");
    assert_eq!(desk.judge("problems/zero/sum.py", SUM_PY, "")["problem"], "zero");
    desk.write("other.py", SUM_PY).grader("run other.py").exits(2).says("--problem: sum, zero");
    desk.grader("run other.py -p sum --test 9").exits(2).says("no test matches `9`");
}

#[test]
fn diff_exits_by_what_it_finds() {
    let desk = Desk::new();
    desk.write("a", "\u{feff}Yes 0.1\r\n").write("b", "yes\n0.100001");
    desk.grader("diff a b").exits(1).says("expected Yes, found yes");
    desk.grader("diff a b --ignore-case --tolerance 1e-6").exits(0);
    desk.grader("diff a b --ignore-case --tolerance 1e-6 --mode lines").exits(1);
    desk.grader("diff a missing").exits(2).says("cannot read missing");
}
