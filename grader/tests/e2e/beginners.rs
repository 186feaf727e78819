//! What a beginner and the coach are told of a beginner's usual mistakes.

use std::process::Command;

use crate::explain::assert_cause;
use crate::support::{Desk, Ran, SUM_PY, assert_judge_error, assert_verdict};

const TEXT: &str = "computes with the text from input()";

/// The problem `sum`, with each number on a line of its own.
fn with_two_lines(problem_toml: &str) -> Desk {
    let desk = Desk::new();
    desk.write("judge.toml", "").write("problems/sum/problem.toml", problem_toml);
    desk.test("testdata/sum/1", "2\n3\n", "5\n").test("testdata/sum/2", "10\n9\n", "19\n");
    desk
}

#[test]
fn computing_with_the_text_of_input_is_named() {
    let desk = with_two_lines("");
    for (source, line) in [
        ("# input()\na = input('a: ')\nb = input('b: ')\nprint('Sum: ' + a + b)", 2),
        ("a = int(input())\nb = input()\nprint(a + b)", 3),
        ("a = input()\nb = input()\nprint(a - -b)", 3),
        ("a = input().strip()\nb = input()\nprint(a * 2 if a == b else max(a, b) + min(a, b))", 1),
    ] {
        assert_cause(&desk.judge("a.py", source, ""), TEXT, Some(line), "int(input())");
    }
    let split = Desk::with_sum("").judge("a.py", "a, b = input().split()\nprint(a + b)", "");
    assert_cause(&split, TEXT, Some(1), "map(int, input().split())");

    let read = "a = input()\nb = input()\n";
    assert!(desk.judge("a.py", format!("{read}print(int(a) * int(b))"), "")["diagnosis"].is_null());
    let labelled = desk.judge("a.py", format!("{read}print('Sum:', int(a) + int(b))"), "");
    assert_cause(&labelled, "extra text in the output", None, "print only the answer");
    let joined = desk.judge("a.py", format!("{read}print('Sum: ' + (int(a) + int(b)))"), "");
    assert_cause(&joined, "mixes text and numbers", Some(3), "str(number)");
}

#[test]
fn reading_the_wrong_lines_is_named() {
    let (desk, too_much) = (Desk::with_sum(""), "reads more than the input has");
    let result = desk.judge("a.py", "a = input()\nb = input()", "");
    assert_cause(&result, too_much, Some(2), "more lines than the input has (1 line)");
    assert_cause(&result, too_much, Some(2), "input().split()");
    assert_cause(&desk.judge("a.py", format!("{SUM_PY}input('Bye')"), ""), too_much, Some(2), "remove this `input()`");
    for read in ["int(input())", "float(open(0).readline())"] {
        assert_cause(
            &desk.judge("a.py", read, ""),
            "reads a whole line as one number",
            Some(1),
            "the whole line `1 2`",
        );
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_scanner_that_runs_dry_is_named() {
    let source = "class A {\n public static void main(String[] a) {\n  var in = new java.util.Scanner(System.in);\n\
                  while (true) in.nextInt();\n }\n}";
    assert_cause(&Desk::with_sum("").judge("a.java", source, ""), "reads more than the input has", Some(4), "NoSuch");
}

#[test]
fn a_missing_library_is_nobodys_zero_and_the_coach_is_told_once() {
    let desk = Desk::with_sum("");
    let venv = desk.root.with_file_name("venv");
    assert!(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(&venv).status().unwrap().success());
    let grade = || {
        let ran = Ran::from(
            desk.command("grade class --explain --format json").env("PATH", venv.join("bin")).output().unwrap(),
        );
        (ran.json()["results"].take(), ran.stderr)
    };
    for (student, import) in [("a", "numpy as np"), ("b", "numpy.linalg"), ("c", "maths"), ("d", "my_tools")] {
        desk.write(format!("class/{student}/sum.py"), format!("import {import}\n{SUM_PY}"));
    }
    let (results, said) = grade();
    for student in [0, 1] {
        assert_judge_error(&results[student], "`numpy`, a library that is not installed");
        assert_cause(&results[student], "module not installed", None, "numpy");
    }
    assert_cause(&results[2], "module not installed", Some(1), "did you mean `math`?");
    assert_cause(&results[3], "module not installed", Some(1), "hand in my_tools.py");
    assert_eq!([&results[2]["score"], &results[3]["score"]], [0.0, 0.0]);
    assert_eq!(
        said.matches("leaves 2 submissions JE: install it (`python3 -m pip install numpy`)").count(),
        1,
        "{said}"
    );
    assert!(said.contains("neither installed nor handed in (`my_tools`)"), "{said}");

    desk.write("judge.toml", "[languages.python]\nmissing_library = 'RE'");
    assert_verdict(&grade().0[0], "RE");

    let site = std::fs::read_dir(venv.join("lib")).unwrap().next().unwrap().unwrap().path().join("site-packages");
    desk.write("judge.toml", "").write(site.join("numpy/linalg.py"), "");
    desk.write("class/c/sum.py", "raise ModuleNotFoundError(\"No module named 'numpy'\")");
    let (results, _) = grade();
    assert_eq!([0, 1, 2].map(|student| &results[student]["verdict"]), ["AC", "AC", "RE"]);
}

#[test]
fn the_settings_that_a_warning_offers_accept_as_many_as_it_says() {
    let desk = with_two_lines("");
    let (quiet, asking) = ("a = int(input()); b = int(input())\n", "a = int(input('a: ')); b = int(input('b: '))\n");
    let sources = [
        format!("{asking}print(a + b)"),
        format!("{quiet}print(a + b); input()"),
        format!("{asking}print('Sum:', a + b)"),
        format!("{quiet}print(f'Sum={{a + b}}.')"),
        format!("{asking}print('Sum:', a + b); input('Press Enter')"),
        // It is right on the first test only.
        format!("{asking}print('Sum:', 5)"),
    ];
    sources.iter().enumerate().for_each(|(student, source)| _ = desk.write(format!("class/s{student}/sum.py"), source));
    desk.grader("grade class").says(
        "sum: 5 submissions failed only for prompts or labels. In its problem.toml, `prompts = true` would accept 2; \
         `mode = \"ending\"` under [compare] would accept 3; the two together would accept 5",
    );
    desk.grader("run class/s3/sum.py --no-explain")
        .says("problem.toml, `mode = \"ending\"` under [compare] would accept 1");
    assert!(!desk.grader("run class/s5/sum.py").stderr.contains("would accept"));

    let (prompts, ending) = ("prompts = true\n", "[compare]\nmode = 'ending'\n");
    for (settings, accepted, offers_more) in
        [(prompts, 2, true), (ending, 3, true), (&format!("{prompts}{ending}"), 5, false)]
    {
        let ran = desk.write("problems/sum/problem.toml", settings).grader("grade class --format json");
        let results = ran.json()["results"].take();
        assert_eq!(results.as_array().unwrap().iter().filter(|result| result["verdict"] == "AC").count(), accepted);
        assert_eq!(ran.stderr.contains(&format!("would accept {}", 5 - accepted)), offers_more, "{}", ran.stderr);
    }
}

#[test]
fn ending_is_not_offered_where_it_would_pass_a_wrong_program() {
    let desk = with_two_lines("");
    desk.test("testdata/sum/1", "2\n", "prime\n").test("testdata/sum/2", "4\n", "not prime\n");
    let ran = desk.write("sum.py", "print('It is not prime')").grader("run sum.py").exits(1);
    assert!(!ran.stderr.contains("would accept"), "{}", ran.stderr);
}

#[test]
fn a_misspelt_module_is_named_in_a_function_exercise() {
    let desk = Desk::new();
    desk.write("judge.toml", "").write("problems/root/problem.toml", "calls = 'calls.txt'");
    desk.write("problems/root/calls.txt", ">>> root(4)\n2.0\n");
    let result = desk.judge("root.py", "import maths\ndef root(n):\n    return maths.sqrt(n)", "");
    assert_cause(&result, "module not installed", Some(1), "did you mean `math`?");
}

#[test]
fn a_warning_offers_the_tolerance_that_takes_a_float_for_an_integer() {
    for (settings, offer) in
        [("", "`prompts = true` and `mode"), ("prompts = true\ncompare.mode = 'ending'", "toml, `tolerance")]
    {
        let desk = with_two_lines(settings);
        desk.write("class/s1/sum.py", "print('Sum:', float(input('a: ')) + float(input('b: ')))");
        desk.grader("grade class").says(offer).says("takes 5.0 for 5, would accept 1");
    }
}
