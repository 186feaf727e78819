//! Right programs pass as students write them.

use serde_json::Value;

use crate::support::*;

fn judge(desk: &Desk, file: &str, source: impl AsRef<[u8]>) -> Value {
    desk.judge(file, source, "--test 1 --no-explain")
}

#[test]
fn a_python_source_in_a_code_page_keeps_its_meaning() {
    let desk = Desk::with_sum("");
    assert_verdict(&judge(&desk, "a.py", b"# -*- coding: cp1251 -*-\nprint(3 * (ord('\xe4') == 0x434))"), "AC");
    assert_verdict(&judge(&desk, "b.py", b"print(3 * ('\xe4\xe0' != '\xed\xe5'))"), "AC");
    assert_verdict(&judge(&desk, "c.py", b"# coding: utf-8\n# \xe4\xe0\nprint(3)"), "AC");
    assert_message(&judge(&desk, "d.py", b"\xf7\xe8\xf1\xeb\xee = 3"), "read as windows-1252; --encoding");
}

#[test]
fn the_coach_can_name_a_sources_encoding() {
    let desk = Desk::with_sum("");
    let source = b"\xf7\xe8\xf1\xeb\xee = 3\nprint(\xf7\xe8\xf1\xeb\xee)";
    assert_verdict(&desk.judge("class/s1/sum.py", source, "--test 1 --encoding cp1251"), "AC");
    assert_eq!(verdicts(&desk.grader("grade class --encoding cp1251 --format json").entry()), "AC WA WA");
}

#[test]
#[ignore = "needs a JDK"]
fn java_in_a_code_page_builds_and_knows_that_it_is_judged() {
    let source = b"class A { public static void main(String[] a) { int gr\xf6\xdfe = 3;\n\
                   if (System.getProperty(\"ONLINE_JUDGE\") != null) System.out.println(gr\xf6\xdfe); } }";
    assert_verdict(&judge(&Desk::with_sum(""), "A.java", source), "AC");
}

#[test]
fn pythons_integers_have_no_limit_on_digits() {
    let desk = Desk::with_sum("");
    desk.test("testdata/sum/1", format!("{} 1", "1".repeat(5000)), format!("{}2", "1".repeat(4999)));
    assert_verdict(&judge(&desk, "a.py", SUM_PY), "AC");
    assert_verdict(&judge(&desk, "b.py", format!("print({} + 1)", "1".repeat(5000))), "AC");
}

#[test]
fn online_judge_is_defined() {
    let desk = Desk::with_sum("");
    let c = "#include <stdio.h>\nint main() {\n#ifdef ONLINE_JUDGE\nputs(\"3\");\n#endif\n}";
    let rust = "fn main() { if cfg!(ONLINE_JUDGE) { println!(\"3\") } }";
    let python = "import os\nif 'ONLINE_JUDGE' in os.environ: print(3)";
    for (file, source) in [("a.c", c), ("a.cpp", c), ("a.rs", rust), ("a.py", python)] {
        assert_verdict(&judge(&desk, file, source), "AC");
    }
    desk.write("judge.toml", "[languages.c]\ncompile = ['gcc', '-o', 'program', '{sources}']");
    assert_verdict(&judge(&desk, "a.c", c), "AC");
}

#[test]
fn a_source_is_judged_under_the_newest_standard_that_builds_it() {
    let desk = Desk::with_sum("");
    let source = |declaration: &str| format!("#include <cstdio>\n{declaration};\nint main() {{ puts(\"3\"); }}");
    let cases = [
        ("int plain", Value::Null),
        ("int concept", "-std=gnu++17".into()),
        ("void f() throw(int); auto g = [](auto x) { return x; }", "-std=gnu++14".into()),
        ("int constexpr", "-std=gnu++98".into()),
    ];
    for (declaration, standard) in cases {
        for _from_the_cache in [false, true] {
            let entry = judge(&desk, "a.cpp", source(declaration));
            assert_eq!((&entry["verdict"], &entry["older_standard"]), (&"AC".into(), &standard), "{entry:#}");
        }
    }

    desk.write("judge.toml", "[languages.cpp]\nolder_standards = []");
    assert_verdict(&judge(&desk, "a.cpp", source("int concept")), "CE");
    desk.write("judge.toml", "[languages.cpp]\ncompile = ['g++', '-std=c++11', '-o', 'program', '{sources}']");
    assert_verdict(&judge(&desk, "a.cpp", source("auto g = [](auto x) { return x; }")), "CE");
}
