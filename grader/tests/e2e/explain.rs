use serde_json::Value;

use crate::stress::{VALIDATED, desk, summing};
use crate::support::{Desk, SUM_CPP, SUM_PY, assert_verdict};

#[track_caller]
pub fn assert_cause(result: &Value, kind: &str, line: Option<u32>, words: &str) {
    let diagnosis = &result["diagnosis"];
    assert_eq!(diagnosis["kind"], kind, "{result:#}");
    assert_eq!(diagnosis["line"].as_u64(), line.map(u64::from), "{result:#}");
    assert!(diagnosis["message"].as_str().unwrap().contains(words), "no {words:?} in {diagnosis:#}");
}

/// A C++ solution of `sum` with this as its line 5.
fn with_line(line: &str) -> String {
    format!(
        "#include <cstdio>\n#include <vector>\nint table[26]; int deep(int n) {{ return n < -9 ? 0 : table[deep(n + 1) & 1] + 1; }}\n\
         int main() {{ int a, b; scanf(\"%d %d\", &a, &b);\n{line};\nprintf(\"%d\\n\", a + b); }}\n"
    )
}

#[test]
fn sanitizers_name_the_line_of_a_crash() {
    let desk = Desk::with_sum("memory_limit = 32");
    let explained = |line: &str| desk.judge("My Sum.cpp", with_line(line), "");
    let result = explained("table[a * 100000000] = b; a += table[b]");
    assert_cause(&result, "index out of bounds", Some(5), "index 100000000 of an array of 26");
    assert_eq!((&result["diagnosis"]["file"], &result["diagnosis"]["test"]), (&"My Sum.cpp".into(), &"1".into()));
    assert_cause(
        &explained("std::vector<int> v; a += v[b]"),
        "index out of bounds",
        Some(5),
        "index 2 of an array of 0",
    );
    assert_cause(&explained("a += b / (a + b)"), "division by zero", Some(5), "division by zero");
    assert_cause(&explained("a += deep(b)"), "stack overflow", Some(3), "recursion");
    desk.grader("run 'My Sum.cpp'").exits(1).says("Why: My Sum.cpp:3: stack overflow");
}

#[test]
fn an_overflow_explains_a_wrong_answer_unless_passed_tests_have_it_too() {
    let desk = Desk::with_sum("");
    desk.test("testdata/sum/4", "2000000000 2000000000\n", "4000000000\n");
    let result = desk.judge("a.cpp", with_line(""), "");
    assert_verdict(&result, "WA");
    assert_cause(&result, "signed overflow", Some(6), "2000000000 + 2000000000 does not fit in `int`");
    let unexplained = desk.judge("a.cpp", with_line(""), "--no-explain");
    assert_eq!((&unexplained["diagnosis"], &unexplained["tests"]), (&Value::Null, &result["tests"]));

    // An answer that no `int` holds leaves no doubt, even if the overflow does no harm elsewhere.
    desk.test("testdata/sum/5", "2000000000 1000000000\n", "-1294967296\n");
    assert_cause(&desk.judge("a.cpp", with_line(""), ""), "signed overflow", Some(6), "2000000000 + 2000000000");

    let hashing = with_line("volatile int hash = b; hash = hash * 2000000000; if (b > 9) a = 0");
    assert_eq!(desk.judge("b.cpp", hashing, "--test '[1-3]'")["diagnosis"], Value::Null);
}

#[test]
fn python_and_rust_traces_are_read() {
    let desk = Desk::with_sum("");
    let python = "import json\ndef parse(text):\n    return json.loads(text)\nprint(parse(input()))\n";
    assert_cause(&desk.judge("a.py", python, ""), "uncaught exception", Some(3), "JSONDecodeError: Extra data");
    assert_cause(&desk.judge("b.py", "a = [1]\nprint(a[5])\n", ""), "index out of bounds", Some(2), "IndexError");
    let rust = "fn main() {\n let v = vec![1];\n println!(\"{}\", v[std::env::args().count()]);\n}\n";
    assert_cause(&desk.judge("a.rs", rust, ""), "index out of bounds", Some(3), "the len is 1 but the index is 1");
}

#[test]
#[ignore = "needs Java, Node, Go and Free Pascal"]
fn other_runtimes_traces_are_read() {
    let desk = Desk::with_sum("");
    let java = "public class Sum {\n public static void main(String[] args) {\n  Integer.parseInt(\"1 2\");\n }\n}\n";
    let result = desk.judge("a.java", java, "");
    assert_cause(&result, "reads a whole line as one number", Some(3), "NumberFormatException");
    assert_eq!(result["diagnosis"]["file"], "a.java");
    assert_cause(
        &desk.judge("a.js", "const a = {};\nconsole.log(a.b.c);\n", ""),
        "missing value",
        Some(2),
        "TypeError",
    );
    let go = "package main\nimport \"os\"\nfunc main() {\n println(os.Args[5])\n}\n";
    assert_cause(&desk.judge("a.go", go, ""), "index out of bounds", Some(4), "[5] with length 1");
    let pascal = "var a, b: longint;\nbegin\n readln(a, b);\n writeln(a + b + a div (a + b) * (a div 99))\nend.\n";
    assert_cause(&desk.judge("a.pas", pascal, ""), "division by zero", Some(4), "runtime error 200");

    let java = java.replace(
        "Integer.parseInt(\"1 2\");",
        "try { Long.parseLong(\"\"); } catch (Exception e) { e.printStackTrace(); }",
    );
    assert_cause(&desk.judge("a.java", java, ""), "caught exception", Some(3), "NumberFormatException");
    let java = "class A {\n static void f() { f(); }\n public static void main(String[] args) {\n  System.err.print(\"x\".repeat(999999)); new Thread(null, A::f, \"deep\", 1 << 20).start();\n }\n}\n";
    assert_cause(&desk.judge("a.java", java, ""), "stack overflow", Some(2), "StackOverflowError");
    desk.test("testdata/sum/wide", "", "7".repeat(100));
    let screen =
        |digit: char| format!("program a;\nuses Crt;\nbegin\n ClrScr; writeln(StringOfChar('{digit}', 100))\nend.\n");
    assert_cause(&desk.judge("a.pas", screen('7'), "--test wide"), "uses crt", Some(2), "80 columns");
    assert_ne!(desk.judge("a.pas", screen('8'), "--test wide")["diagnosis"]["kind"], "uses crt");
    let windows = desk.judge("a.pas", "uses Windows;\nbegin end.\n", "");
    assert_cause(&windows, "a unit that only Windows has", Some(1), "unit Windows");
}

#[test]
fn near_misses_are_named() {
    let desk = Desk::with_sum("");
    let explained = |source: &str| desk.judge("a.py", source, "");
    let prompted = SUM_PY.replace("input()", "input('Enter two numbers: ')");
    assert_cause(&explained(&prompted), "extra text in the output", None, "Enter two numbers");
    assert_cause(&explained(&format!("{SUM_PY}exit(1)\n")), "non-zero exit status", None, "the output is right");
    assert_eq!(explained("print(7)\nexit(1)\n")["diagnosis"], Value::Null);
    assert_eq!(explained("print(7)\n")["diagnosis"], Value::Null);

    desk.test("testdata/sum/word", "0\n", "YES 0.333333 7\n");
    let printing = |text: &str| desk.judge("a.py", format!("print('{text}')"), "--test word");
    assert_cause(&printing("Yes 0.333333 7"), "wrong letter case", None, "`Yes` should be `YES`");
    assert_cause(&printing("YES 0.33 7"), "too few digits", None, "`0.33` for `0.333333`");
    assert_cause(&printing("YES 0.333333"), "output ends early", None, "2 tokens of 3");
}

#[test]
fn a_file_that_is_not_offered_is_named_only_if_it_is_opened() {
    let desk = Desk::with_sum("");
    let opening = "freopen(\"sum.in\", \"r\", stdin); freopen(\"sum.out\", \"w\", stdout);";
    let result = desk.judge("a.cpp", SUM_CPP.replace("long a, b;", &format!("long a, b; {opening}")), "");
    assert_cause(&result, "opens a file that is not offered", Some(2), "sum.in and sum.out, but");
    let unused = "import sys\nif len(sys.argv) > 5:\n    sys.stdin = open('input.txt')\nprint(7)\n";
    assert_eq!(desk.judge("a.py", unused, "")["diagnosis"], Value::Null);
}

#[test]
fn heavy_stderr_does_not_cost_the_line() {
    let desk = Desk::with_sum("");
    let python = "import sys\nsys.stderr.write('debug ' * 300000)\nprint([][0])\n";
    assert_cause(&desk.judge("a.py", python, ""), "index out of bounds", Some(3), "IndexError");
    let cpp = with_line("for (int i = 0; i < 9999; i++) fprintf(stderr, \"%99d\", i); std::vector<int> v; a += v[b]");
    assert_cause(&desk.judge("a.cpp", cpp, ""), "index out of bounds", Some(5), "index 2 of an array of 0");
}

#[test]
fn heavy_stderr_does_not_hide_a_long_trace_in_a_dialogue() {
    let desk = Desk::new();
    desk.write("p/problem.toml", "interactor = 'interact.py'").write("p/interact.py", "input()").write("p/1.in", "");
    let python = "import sys\nsys.stderr.write('debug ' * 300000)\nraise IndexError('long ' * 2000)\n";
    assert_cause(&desk.judge("a.py", python, "--problem p"), "index out of bounds", Some(3), "IndexError");
}

#[test]
fn a_caught_exception_is_named_unless_it_is_harmless() {
    let desk = Desk::with_sum("");
    let catching = |handler: &str, then: &str| {
        let source = format!("import traceback\ntry:\n    [][0]\nexcept Exception as e:\n    {handler}\n{then}");
        desk.judge("a.py", source, "")
    };
    assert_cause(&catching("traceback.print_exc()", ""), "caught exception", Some(3), "IndexError");
    assert_cause(&catching("print('Oops:', e)", ""), "caught exception", None, "list index out of range");
    assert_eq!(catching("traceback.print_exc()", "print(3)")["diagnosis"], Value::Null);
    assert_eq!(catching("traceback.print_exc()", "print(7)")["diagnosis"], Value::Null);
    assert_eq!(desk.judge("a.py", "print('division by zero')", "")["diagnosis"], Value::Null);

    let thread = "import threading\nthreading.Thread(target=lambda: 1 // 0).start()\n";
    assert_cause(&desk.judge("a.py", thread, ""), "division by zero", Some(2), "ZeroDivisionError");
    let cpp = with_line("try { std::vector<int>().at(b); } catch (std::exception &e) { return !puts(e.what()); }");
    let cpp = format!("#include <exception>\n{cpp}");
    assert_cause(&desk.judge("a.cpp", cpp, ""), "caught exception", None, "_M_range_check");
}

#[test]
fn a_missing_return_is_named_whatever_it_ends_as() {
    let desk = Desk::with_sum("time_limit = '200ms'");
    // What a compiler makes of the missing return varies, so the loop that it often becomes is written out.
    let looping = |function: &str| format!("{function}\n{}", with_line("f(a); for (volatile int i = 1; i;) {}"));
    let result = desk.judge("a.cpp", looping("int f(int a) { if (a > 99) return 1; }"), "--test 1");
    assert_verdict(&result, "TLE");
    assert_cause(&result, "missing return", Some(1), "without returning a value");
    let unreached = desk.judge("a.cpp", looping("int f(int a) { if (a < 99) return 1; }"), "--test 1");
    assert_eq!(unreached["diagnosis"], Value::Null);
}

#[test]
fn a_windows_habit_that_does_not_build_is_named() {
    let desk = Desk::with_sum("");
    let habits = [
        ("a.cpp", "#include <Windows.h>", "Windows.h belongs to compilers for Windows"),
        ("a.c", "#include <conio.h>", "conio.h belongs to"),
        ("a.cpp", "#include \"stdafx.h\"", "Visual Studio project"),
        ("a.cpp", "#include <bits\\stdc++.h>", "backslash"),
        ("a.c", "#include <Math.h>", "letter case"),
        ("a.cpp", "#include <iostream.h>", "include <iostream>"),
        ("a.cpp", "int main() { scanf_s(\"\"); }", "scanf_s is a function of Visual C++"),
        ("a.cpp", "int main() { _getch(); }", "_getch is not standard"),
        ("a.cpp", "__int64 a;", "use `long long`"),
        ("a.cpp", "typedef unsigned __int64 wide;", "__int64 is a type"),
        ("a.cpp", "void main() {}", "write `int main`"),
    ];
    for (file, line, words) in habits {
        let diagnosis = desk.judge(file, format!("\n{line}\n"), "")["diagnosis"].take();
        assert!(diagnosis["message"].as_str().is_some_and(|message| message.contains(words)), "{line}: {diagnosis}");
        assert_eq!((&diagnosis["file"], &diagnosis["line"]), (&file.into(), &2.into()), "{line}");
    }
    let linked = desk.judge("a.c", "int main() { scanf_s(\"\"); }", "");
    assert_eq!(linked["diagnosis"]["kind"], "a function that only Visual C++ has", "{linked:#}");
    let unrelated = "#ifdef _WIN32\n#include <conio.h>\n#endif\nint main() { int a = b; // scanf_s, __int64\n}";
    assert_eq!(desk.judge("a.cpp", unrelated, "")["diagnosis"], Value::Null);
}

#[test]
fn a_windows_habit_that_builds_is_named_only_if_the_test_passes_without_it() {
    let desk = Desk::with_sum("");
    desk.test("testdata/sum/4", "5000000000 3\n", "5000000003\n");
    let source = |format: &str, sum: &str, end: &str| {
        format!(
            "#include <stdio.h> // %I64d\n#include <stdlib.h>\nlong long a, b;\nint main() {{\n\
             scanf(\"{format} {format}\", &a, &b); printf(\"{format}\\n\", {sum});\n{end}; }}\n"
        )
    };
    let pause = "system(\"pause\")";
    let result = desk.judge("a.cpp", source("%I64d", "a + b", pause), "--test 4");
    assert_cause(&result, "%I64d, which only Windows knows", Some(5), "write %lld");
    assert!(!result["diagnosis"].to_string().contains("pause"));
    let result = desk.judge("a.c", source("%lld", "a + b", &format!("return {pause} != 0")), "");
    assert_cause(&result, "a Windows command", Some(6), "remove it");
    let result = desk.judge("a.c", source("%lld", "a + b", "").replace("int main", "void main"), "");
    assert_cause(&result, "void main", Some(4), "exit status");
    let result = desk.judge("a.cpp", SUM_CPP.replace("%ld %ld", "%d %d").replace("a, b;", "a = 0, b = 0;"), "--test 3");
    assert_cause(&result, "long has 64 bits here", Some(2), "as on Windows");
    assert_eq!(desk.judge("a.cpp", source("%I64d", "a * b", ""), "--test 1")["diagnosis"], Value::Null);
    let result = desk.judge("a.cpp", source("%I64d", "a * b", pause), "--test 1");
    assert!(result["message"].as_str().unwrap().contains("the sandbox refused"), "{result:#}");
    let words = "is not the cause; without it: line 1, token 1: expected 3, found 2";
    assert_cause(&result, "fails without its Windows command too", None, words);
    assert_cause(&desk.judge("a.py", "import msvcrt", ""), "a module that only Windows has", Some(1), "`msvcrt`");
}

#[test]
fn a_crash_on_a_small_input_has_its_line_and_its_output() {
    let desk = desk(VALIDATED);
    desk.test("testdata/total/large/2", "3\n777 1 2\n", "780\n");
    let source =
        "input()\na = list(map(int, input().split()))\nprint(min(sum(a), 500) + 999 * (min(a) < 0))\n[0][min(a) < 0]\n";
    let result = desk.judge("a.py", source, "");
    assert_verdict(&result, "WA");
    let found = &result["counterexample"];
    assert_eq!(found["message"], "a.py:4: IndexError: list index out of range (exit status 1)");
    assert_eq!((&found["input"], &found["actual"]), (&"1\n-1\n".into(), &"998\n".into()));
    desk.grader("stress a.py").exits(1).says("a.py:4: IndexError");
}

#[test]
fn every_failure_of_a_class_gets_a_line() {
    let desk = Desk::with_sum("");
    desk.write("class/unbuilt/sum.py", "print(").write("class/right/sum.py", SUM_PY);
    for student in 0..45 {
        desk.write(format!("class/s{student}/sum.py"), "print(7)");
    }
    let stdout = desk.grader("grade class --explain").exits(0).says("unbuilt  sum  CE  SyntaxError: ").stdout;
    assert_eq!(stdout.matches("WA  test 1: line 1, token 1: expected 3, found 7").count(), 45, "{stdout}");
}

#[test]
fn a_static_size_over_the_limit_is_noted() {
    let desk = Desk::with_sum("memory_limit = 32");
    let touching = |count: &str| {
        with_line(&format!("static volatile char big[64 << 20]; for (int i = 0; i < {count}; i++) big[i] = 1"))
    };
    let ran =
        desk.write("a.cpp", touching("99")).grader("run a.cpp --format json").exits(0).says("global variables take 64");
    assert_eq!(ran.entry()["diagnosis"], Value::Null);
    assert_cause(&desk.judge("b.cpp", touching("64 << 20"), ""), "global variables too large", None, "limit is 32 MiB");
}

#[test]
fn a_counterexample_is_never_a_test() {
    let desk = desk(VALIDATED);
    desk.test("testdata/total/large/2", "2\n-7 3\n", "-4\n");
    let source = summing("if (x < 0) x = -x");
    assert_eq!(desk.judge("a.cpp", &source, "")["counterexample"]["input"], "1\n-1\n");
    desk.grader("run a.cpp").exits(1).says("A small input that it fails (WA)");

    desk.test("testdata/total/large/3", "1\r\n-1 \r\n", "-1\n");
    for selection in ["", "--test large/2"] {
        let input = desk.judge("a.cpp", &source, selection)["counterexample"]["input"].take();
        assert!(input.as_str().is_some_and(|input| input != "1\n-1\n" && input.len() < 9), "{input}");
    }
}

#[test]
fn a_class_is_told_who_fails_alike() {
    let desk = desk(VALIDATED);
    desk.test("testdata/total/large/2", "2\n-7 3\n", "-4\n");
    let sum = |term: &str| format!("input()\nprint(sum({term} for x in map(int, input().split())))\n");
    for (student, term) in ["x", "abs(x)", "max(x, -x)", "max(x, 0)", "[x][x < 0]", "[x][x < 0] + 0"].iter().enumerate()
    {
        desk.write(format!("class/s{student}/total.py"), sum(term));
    }
    let plain = desk.grader("grade class").exits(0).says("Add --explain");
    assert!(!desk.read("results/results.json").contains("diagnosis"));
    let explained = desk
        .grader("grade class --explain")
        .exits(0)
        .says("total: these 2 fail alike: s1, s2\n  input\n    1\n    -1\n");
    assert!(explained.stdout.starts_with(plain.stdout.split("Add --explain").next().unwrap()));
    explained
        .says("line 2: IndexError")
        .says("s3  total  WA  on the input `1 ⏎ -1`: line 1, token 1: expected -1, found 0");

    let results = desk.grader("grade class --explain --format json").json()["results"].take();
    let shared: Vec<_> = (0..6).map(|student| results[student]["diagnosis"]["shared_with"][0].as_str()).collect();
    assert_eq!(shared, [None, Some("s2"), Some("s1"), None, None, None]);
    assert_eq!((&results[0]["diagnosis"], &results[0]["counterexample"]), (&Value::Null, &Value::Null));
    assert!((1..6).all(|student| results[student]["counterexample"]["input"] == "1\n-1\n"), "{results:#}");
}
