//! Every shipped language: its standard library, its compile errors and its memory.

use crate::explain::assert_cause;
use crate::support::*;

/// Each program in programs/ reads a mode and a number of MiB, and prints `ok`.
fn behaves(file: &str) {
    behaves_under("", 179, file);
}

/// `live` is how many MiB of small objects must fit in the limit.
fn behaves_under(judge_toml: &str, live: u32, file: &str) {
    let source = std::fs::read(format!("{}/tests/e2e/programs/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    for host in ["plain", "no-namespaces"] {
        let desk = Desk::new();
        desk.write("judge.toml", judge_toml);
        desk.write("tests/problem.toml", "time_limit = 30\nmemory_limit = 256").write(file, &source);
        let objects = format!("objects {live}");
        let memory = ["array 179", &objects, "array 512", "objects 512"].into_iter().filter(|_| host == "plain");
        for (test, input) in ["library 0", "crash 0"].into_iter().chain(memory).enumerate() {
            desk.test(&format!("tests/{test}"), input, "ok");
        }
        let entry = desk.grader_on(host, &format!("run {file} -p tests --no-explain --format json")).entry();
        assert_eq!(verdicts(&entry), if host == "plain" { "AC RE AC AC MLE MLE" } else { "AC RE" }, "{entry:#}");
        if host == "plain" {
            assert_verdict(&desk.judge(file, "this is ( no program", "-p tests --no-explain"), "CE");
        }
    }
}

#[test]
fn c() {
    behaves("exercise.c");
}

#[test]
fn cpp() {
    behaves("exercise.cpp");
}

#[test]
fn python() {
    behaves("exercise.py");
}

#[test]
fn rust() {
    behaves("exercise.rs");
}

#[test]
#[ignore = "needs a JDK"]
fn java() {
    behaves("Exercise.java");
}

#[test]
#[ignore = "needs Node.js"]
fn javascript() {
    behaves("exercise.js");
}

#[test]
#[ignore = "needs Go"]
fn go() {
    behaves("exercise.go");
}

#[test]
#[ignore = "needs Free Pascal"]
fn pascal() {
    behaves("exercise.pas");
}

const PYPY: &str = "[languages.pypy]\nextensions = ['py', 'ipynb']";

#[test]
#[ignore = "needs PyPy"]
fn pypy() {
    behaves_under(PYPY, 128, "exercise.py");
    let desk = Desk::with_sum("prompts = true");
    let source = "import sys\ninput('?')\nprint([1, 2][len(sys.pypy_version_info)])";
    assert_eq!(desk.judge("a.py", source, "")["language"], "python");
    let entry = desk.write("judge.toml", PYPY).judge("a.py", source, "");
    assert_eq!(entry["language"], "pypy");
    assert_cause(&entry, "index out of bounds", Some(3), "IndexError");
}

#[test]
#[ignore = "needs Kotlin"]
fn kotlin() {
    behaves("exercise.kt");
    let desk = Desk::with_sum("");
    desk.write("tools.kt", "fun third(words: List<String>) =\n    words[2]").write("other.kt", "fun main() = draft");
    let entry = desk.judge("My Sum.kt", "public class Aid\nfun main() = println(third(readln().split(' ')))", "");
    assert_cause(&entry, "index out of bounds", Some(2), "Index 2 out of bounds");
    assert_eq!(entry["diagnosis"]["file"], "tools.kt");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn csharp() {
    behaves("exercise.cs");
    let desk = Desk::with_sum("");
    desk.write("Tools.cs", "namespace School;\nstatic class Tools { public static int Sum(int[] n) => n.Sum(); }");
    let read = "using School;\nvar numbers = Console.ReadLine().Split().Select(int.Parse).ToArray();\n";
    let entry = desk.judge("a.cs", format!("{read}Console.WriteLine(Tools.Sum(numbers));\nConsole.ReadKey();"), "");
    assert_cause(&entry, "waits for a key", Some(4), "remove it");
    let entry =
        desk.judge("b.cs", format!("{read}var a = 1;\na += numbers[2];\nConsole.WriteLine(Tools.Sum([a]));"), "");
    assert_cause(&entry, "index out of bounds", Some(4), "IndexOutOfRangeException");
    let entry = desk.judge("c.cs", "Console.ReadLine();\nint.Parse(Console.ReadLine());", "");
    assert_cause(&entry, "reads more than the input has", Some(2), "Console.ReadLine()");
    let entry = desk.judge("d.cs", "int.Parse(Console.ReadLine());", "");
    assert_cause(&entry, "reads a whole line as one number", Some(1), "`1 2`");
}

#[test]
#[ignore = "needs Mono"]
fn csharp_falls_back_on_mono() {
    let desk = Desk::with_sum("");
    let source = "class A {\n static void Main() {\n  var a = new int[1];\n  a[1] = 0;\n }\n}";
    std::fs::create_dir(desk.path("bin")).unwrap();
    let grader = |args: &str| Ran::from(desk.command(args).env("PATH", desk.path("bin")).output().unwrap());
    desk.write("a.cs", source);
    assert_judge_error(&grader("run a.cs --format json").entry(), "install the .NET SDK");
    for tool in ["mcs", "mono"] {
        std::os::unix::fs::symlink(which::which(tool).unwrap(), desk.path("bin").join(tool)).unwrap();
    }
    assert_cause(&grader("run a.cs --format json").entry(), "index out of bounds", Some(4), "IndexOutOfRange");
    grader("doctor").says("Mono C# compiler");

    desk.write("tests/problem.toml", "time_limit = 30\nmemory_limit = 256");
    desk.write("b.cs", include_str!("programs/exercise.cs")).write("c.cs", "this is ( no program");
    for (test, input) in
        ["library 0", "crash 0", "array 179", "objects 150", "array 512", "objects 512"].iter().enumerate()
    {
        desk.test(&format!("tests/{test}"), input, "ok");
    }
    let judged = |file: &str| grader(&format!("run {file} -p tests --no-explain --format json")).entry();
    assert_eq!(verdicts(&judged("b.cs")), "AC RE AC AC MLE MLE");
    assert_verdict(&judged("c.cs"), "CE");
}

#[test]
#[ignore = "needs a JDK"]
fn java_takes_any_class_and_package_name() {
    let desk = Desk::with_sum("");
    let main = "public static void main(String[] args) { System.out.println(3); }";
    let public = format!(
        "package school.homework;\n// public class Old\nclass Aid {{ {} }}\npublic class Sum {{ {main} }}",
        main.replace('3', "4")
    );
    assert_verdict(&desk.judge("Sum-1.java", public, "--test 1"), "AC");
    assert_verdict(
        &desk.judge("x.JAVA", format!("public class Aid {{}}\nclass Задача {{ {main} }}"), "--test 1"),
        "AC",
    );
    assert_verdict(&desk.judge("y.java", "class Aid {}", "--test 1 --no-explain"), "CE");
}

#[test]
fn a_source_is_judged_alike_however_it_was_saved_or_named() {
    let desk = Desk::with_sum("");
    let utf16: Vec<u8> = format!("\u{feff}{SUM_CPP}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_verdict(&desk.judge("./-o x; y.CPP", utf16, ""), "AC");
    assert_verdict(
        &desk.judge(
            "random.py",
            [b"# \xf1\xf3\xec\xe0\r\nimport random\r\nrandom.random()\r\n", SUM_PY.as_bytes()].concat(),
            "",
        ),
        "AC",
    );
    assert_verdict(&desk.judge("script", format!("\u{feff}#!/usr/bin/env python3\r\n{SUM_PY}"), ""), "AC");
    assert_message(&desk.judge("notes.docx", "PK", ""), "no known language");
}

#[test]
fn a_folder_is_one_program() {
    let desk = Desk::with_sum("");
    desk.write("c/main.c", "#include <stdio.h>\n#include \"add.h\"\nint main() { printf(\"%d\", add()); }");
    desk.write("c/add.h", "int add();").write("c/add.c", "int add() { return 3; }");
    desk.write("py/main.py", "import add\nprint(add.three)").write("py/add.py", "three = 3");
    desk.grader("run c py py/main.py --test 1").exits(0);
}

#[test]
fn judge_toml_adds_a_language() {
    let desk = Desk::with_sum("");
    desk.write("judge.toml", "[languages.awk]\nextensions = ['awk']\nrun = ['awk', '-f', '{folder}/{main}']");
    let entry = desk.judge("a.awk", "{ print $1 + $2 }", "");
    assert_eq!((&entry["verdict"], &entry["language"]), (&"AC".into(), &"awk".into()));
}

#[test]
fn the_precompiled_header_changes_no_program() {
    let desk = Desk::with_sum("");
    desk.write("judge.toml", "jobs = 1");
    let all = "#include <bits/stdc++.h>\n";
    let sources = [
        format!("{all}{all}int main() {{ std::cout << 3; }}"),
        format!("{all}#define int long long\nsigned main() {{ std::cout << sizeof(int) - 5; }}"),
        format!("#define _GLIBCXX_DEBUG\n{all}int main() {{ std::vector<int> v(1); v[1]; std::cout << 3; }}"),
        "#include <cstdio>\n// Not bits/stdc++.h, whose names these would clash with.\nint y1 = 1, j0 = 2; int main() { printf(\"%d\", y1 + j0); }".into(),
    ];
    sources.iter().enumerate().for_each(|(index, source)| _ = desk.write(format!("{index}.cpp"), source));
    let results =
        desk.grader("run 0.cpp 1.cpp 2.cpp 3.cpp --test 1 --no-explain --format json").json()["results"].take();
    assert_eq!(results.as_array().unwrap().iter().map(verdicts).collect::<Vec<_>>(), ["AC", "AC", "RE", "AC"]);
    assert!(walkdir::WalkDir::new(&desk.cache).into_iter().flatten().any(|entry| entry.file_name() == "stdc++.h.gch"));
}
