//! One small package of each format, judged as its own judge would.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::symlink;

use serde_json::Value;
use walkdir::WalkDir;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Desk, SUM_PY, assert_message, assert_verdict, verdicts};

/// Wrong where the first number is negative.
const UNSIGNED: &str = "a, b = map(int, input().split())\nprint(abs(a) + b)";

fn outcome(entry: &Value) -> (String, f64) {
    (verdicts(entry), entry["score"].as_f64().unwrap_or_else(|| panic!("{entry:#}")))
}

fn listing(desk: &Desk, folder: &str) -> Vec<String> {
    let files = WalkDir::new(desk.path(folder))
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().is_file());
    files.map(|entry| entry.path().strip_prefix(&desk.root).unwrap().display().to_string()).collect()
}

fn kattis_legacy() -> Desk {
    let desk = Desk::new();
    desk.write("sum/problem.yaml", "name: Sum\ntype: scoring\nvalidator_flags: float_tolerance 1e-3")
        .write("sum/data/testdata.yaml", "on_reject: continue\ngrader_flags: ignore_sample")
        .write(
            "sum/data/secret/a/testdata.yaml",
            "on_reject: break\ngrader_flags: min\naccept_score: 40\ninput_validator_flags: 0",
        )
        .write("sum/data/secret/b/testdata.yaml", "on_reject: break\ngrader_flags: min\naccept_score: 60")
        .test("sum/data/sample/1", "1 2\n", "3\n")
        .test("sum/data/secret/a/1", "2 2\n", "4.0001\n")
        .test("sum/data/secret/b/1", "-1 2\n", "1\n")
        .write(
            "sum/input_validators/least.py",
            "import sys\nleast = int((sys.argv + ['-9'])[1])\nsys.exit(42 + (int(input().split()[0]) < least))",
        )
        .write("sum/submissions/accepted/right.py", SUM_PY)
        .write("sum/submissions/partially_accepted/unsigned.py", UNSIGNED)
        .write("sum/submissions/run_time_error/crash.py", "1 / 0")
        .write("sum/submissions/accepted/either.py", "# @EXPECTED_RESULTS@: WRONG-ANSWER, TIMELIMIT\nprint(0)");
    for extension in ["in", "ans"] {
        symlink(format!("../a/1.{extension}"), desk.path(format!("sum/data/secret/b/2.{extension}"))).unwrap();
    }
    desk
}

#[test]
fn kattis_legacy_has_subtasks_and_a_derived_time_limit() {
    let desk = kattis_legacy();
    assert_eq!(outcome(&desk.judge("mine.py", UNSIGNED, "--problem sum")), ("AC AC WA SKIPPED".into(), 40.0));
    desk.grader("run sum/submissions/accepted/right.py").exits(0).says("derived");
    desk.write("sum/.timelimit", "2.5\n");
    assert_eq!(desk.grader("run mine.py --problem sum --format json").json()["problems"][0]["time_limit_ms"], 2500.0);
}

#[test]
fn a_zip_is_judged_like_its_folder_by_path_or_dropped_in() {
    let desk = kattis_legacy();
    desk.write("judge.toml", "").write("problems/.keep", "");
    let mut zip = ZipWriter::new(File::create(desk.path("problems/packed.zip")).unwrap());
    for name in listing(&desk, "sum") {
        zip.start_file(&name, SimpleFileOptions::default()).unwrap();
        zip.write_all(desk.read(&name).as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    for problem in ["packed", "problems/packed.zip"] {
        assert_eq!(outcome(&desk.judge("mine.py", UNSIGNED, &format!("--problem {problem}"))).1, 40.0);
    }
}

fn kattis_2025() -> Desk {
    let desk = Desk::new();
    let validator = "#include <stdio.h>\n#include <string.h>\nint main(int argc, char **argv) { int found, answer; scanf(\"%d\", &found);\n\
                     fscanf(fopen(argv[2], \"r\"), \"%d\", &answer); return found == answer && !strcmp(argv[4], \"x\") ? {{yes}} : 43; }";
    desk.write(
        "sum/problem.yaml",
        "problem_format_version: 2025-09\ntype: scoring\nlimits: { time_limit: 1 }\nconstants: { yes: 42 }",
    )
    .write("sum/output_validator/check.c", validator)
    .write("sum/output_validator/build", "#!/bin/sh\ncc -o run check.c")
    .write("sum/data/secret/test_group.yaml", "output_validator_args: [x]")
    .write("sum/data/secret/a/test_group.yaml", "max_score: 30\nscore_aggregation: sum")
    .write("sum/data/secret/b/test_group.yaml", "max_score: 20")
    .write("sum/data/secret/c/test_group.yaml", "max_score: 50\nrequire_pass: secret/b")
    .test("sum/data/secret/a/1", "1 2\n", "3\n")
    .test("sum/data/secret/a/2", "-1 2\n", "1\n")
    .test("sum/data/secret/b/1", "-2 2\n", "0\n")
    .test("sum/data/secret/c/1", "5 2\n", "7\n")
    .write("sum/submissions/accepted/right.py", SUM_PY)
    .write("sum/submissions/wrong_answer/unsigned.py", UNSIGNED)
    .write(
        "sum/submissions/submissions.yaml",
        "'*/unsigned.{py,cpp}':\n  score: 15\n  secret/c:\n    permitted: [AC]\n  secret/a:\n    score: [10, 20]",
    );
    desk
}

#[test]
fn kattis_2025_has_build_scripts_constants_and_required_groups() {
    assert_eq!(outcome(&kattis_2025().judge("mine.py", UNSIGNED, "--problem sum")), ("AC WA WA SKIPPED".into(), 15.0));
}

#[test]
fn kattis_2025_may_state_a_groups_score_and_time_a_solution_on_some_tests() {
    let desk = kattis_2025();
    desk.write("sum/submissions/submissions.yaml", "wrong_answer:\n  secret/a:\n    score: 30");
    desk.grader("check sum").exits(1).says("expected 30 points in secret/a, but it gets 15");

    let desk = Desk::new();
    let slow = "import time\nseconds = float(input())\nwhile time.process_time() < seconds: pass";
    desk.write("p/problem.yaml", "problem_format_version: 2025-09\nlimits: { time_resolution: 0.5 }")
        .write("p/submissions/slow/slow.py", slow)
        .write("p/submissions/submissions.yaml", "slow:\n  sample:\n    use_for_time_limit: lower")
        .test("p/data/sample/1", "0.55", "")
        .test("p/data/secret/1", "5", "");
    let results = desk.write("quick.py", "").grader("run quick.py --problem p --format json").exits(0).json();
    assert_eq!(results["problems"][0]["time_limit_ms"], 1500.0);
}

#[test]
fn kattis_compares_by_its_own_rules() {
    let desk = Desk::new();
    desk.write("p/.timelimit", "1").test("p/data/secret/1", "", "Yes 1000000\n");
    for (flags, output, verdict) in [
        ("", "YES\\n1000000", "AC"),
        ("case_sensitive", "YES 1000000", "WA"),
        ("float_relative_tolerance 1e-5", "yes 1000001", "AC"),
        ("space_change_sensitive", "yes 1000000", "WA"),
        ("space_change_sensitive", "yes 1000000\\n", "AC"),
    ] {
        desk.write("p/problem.yaml", format!("validator_flags: {flags}"));
        assert_verdict(&desk.judge("say.py", format!("print(end='{output}')"), "--problem p"), verdict);
    }
}

#[test]
fn the_first_failure_follows_the_formats_order_not_the_order_of_completion() {
    let desk = Desk::new();
    desk.write("kattis/problem.yaml", "").write("kattis/.timelimit", "0.3");
    for test in 1..=12 {
        desk.test(&format!("bare/{test}"), test.to_string(), "ok").test(
            &format!("kattis/data/secret/{test}"),
            test.to_string(),
            "ok",
        );
    }
    let source = "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); if (n == 10) for (;;); puts(n == 2 ? \"no\" : \"ok\"); }";
    assert_verdict(&desk.judge("p.c", source, "--problem bare --time-limit 0.3s -j 12"), "WA");
    assert_verdict(&desk.judge("p.c", source, "--problem kattis -j 12"), "TLE");
}

/// A standard package: one manual test, with CRLF, and no answers.
fn polygon() -> Desk {
    let xml = r#"<problem><names><name language="english" value="Sum"/></names>
        <judging input-file="" output-file=""><testset name="tests">
            <time-limit>1000</time-limit><memory-limit>268435456</memory-limit>
            <input-path-pattern>tests/%02d</input-path-pattern><answer-path-pattern>tests/%02d.a</answer-path-pattern>
            <tests>
                <test method="manual" sample="true" group="0" points="0"/>
                <test method="generated" cmd="gen 4 5" group="1" points="10"/>
                <test method="generated" cmd="gen -4 5" group="1" points="10"/>
                <test method="generated" cmd="many" from-file="4" group="2" points="0"/>
                <test method="generated" cmd="many" from-file="5" group="2" points="30"/>
                <test method="generated" cmd="gen 9 9" group="3" points="50"/>
            </tests>
            <groups>
                <group name="1" points-policy="each-test"/>
                <group name="2" points="30" points-policy="complete-group"><dependencies><dependency group="0"/></dependencies></group>
                <group name="3" points="50" points-policy="complete-group"><dependencies><dependency group="1"/></dependencies></group>
            </groups>
        </testset></judging>
        <files><executables>
            <executable><source path="files/gen.py" type="python.3"/></executable>
            <executable><source path="files/many.py" type="python.3"/></executable>
        </executables></files>
        <assets>
            <checker type="testlib"><source path="files/check.py" type="python.3"/></checker>
            <validators><validator><source path="files/valid.py" type="python.3"/></validator></validators>
            <solutions>
                <solution tag="main"><source path="solutions/right.py" type="python.3"/></solution>
                <solution tag="wrong-answer"><source path="solutions/unsigned.py" type="python.3"/></solution>
            </solutions>
        </assets></problem>"#;
    let desk = Desk::new();
    desk.write("sum/problem.xml", xml)
        .write("sum/tests/01", "1 2\r\n")
        .write("sum/files/gen.py", "import sys\nprint(*sys.argv[1:])")
        .write("sum/files/many.py", "for test in '45': print(test, 1, file=open(test, 'w'))")
        .write(
            "sum/files/valid.py",
            "import sys\nassert sys.argv[3] == '--group' and b'\\r' not in sys.stdin.buffer.read()",
        )
        .write("sum/files/check.py", "import sys\nsys.exit(open(sys.argv[2]).read() != open(sys.argv[3]).read())")
        .write("sum/solutions/right.py", SUM_PY)
        .write("sum/solutions/unsigned.py", UNSIGNED);
    desk
}

#[test]
fn polygon_tests_and_answers_are_made_outside_the_package() {
    let desk = polygon();
    let before = listing(&desk, "sum");
    assert_eq!(outcome(&desk.judge("mine.py", UNSIGNED, "--problem sum")), ("AC AC WA AC AC SKIPPED".into(), 40.0));
    assert_eq!(listing(&desk, "sum"), before);
}

fn cms() -> Desk {
    let desk = Desk::new();
    desk.write("sum/task.yaml", "name: adder\ntime_limit: 1\nmemory_limit: 64")
        .write("sum/gen/GEN", "#ST: 30\n#STNAME: plain\n#COPY: gen/example.txt\n4 5\n#ST: 70\n#STNAME: signed\n#STDEP: plain\n-4 5\n")
        .write("sum/gen/example.txt", "1 2\n")
        .write("sum/gen/generatore.py", "import sys\nprint(*sys.argv[1:])")
        .write("sum/gen/valida.py", "import sys\nassert sys.argv[2] == '2' or '-' not in open(sys.argv[1]).read()")
        .write("sum/sol/grader.py", "from adder import add\nprint(add(*map(int, open('input.txt').read().split())), file=open('output.txt', 'w'))")
        .write("sum/sol/soluzione.py", "def add(a, b): return a + b")
        .write("sum/sol/unsigned.py", "# @check-accepted: plain\n# @check-wrong-answer: sig*\ndef add(a, b): return abs(a) + b");
    desk
}

#[test]
fn cms_has_generated_subtasks_files_and_a_grader() {
    let entry = cms().grader("run sum/sol/unsigned.py --format json").exits(1).entry();
    assert_eq!(outcome(&entry), ("AC AC WA".into(), 30.0));
}

#[test]
fn cms_output_only_takes_numbered_files_and_compares_lines() {
    let desk = Desk::new();
    desk.write("p/task.yaml", "output_only: True\nn_input: 2\ntotal_value: 10");
    for (test, submitted) in [(0, "1  2\n\n"), (1, "1\n2\n")] {
        desk.write(format!("p/input/input{test}.txt"), "").write(format!("p/output/output{test}.txt"), "1 2\n");
        desk.write(format!("mine/output_00{test}.txt"), submitted);
    }
    assert_eq!(outcome(&desk.grader("run mine --problem p --format json").entry()), ("AC WA".into(), 5.0));
}

#[test]
fn bare_folders_need_no_configuration() {
    for (input, answer) in
        [("1.in", "1.out"), ("I.1", "O.1"), ("in/a.txt", "out/a.txt"), ("tests/sum.01.in", "tests/sum.01.sol")]
    {
        let desk = Desk::new();
        desk.write(format!("sum/{input}"), "1 2\r\n").write(format!("sum/{answer}"), "3\r\n");
        assert_eq!(outcome(&desk.judge("mine.py", SUM_PY, "--problem sum")), ("AC".into(), 100.0), "{input}");
    }
}

#[test]
fn themis_programs_may_spell_the_file_names_in_either_case() {
    let desk = Desk::new();
    desk.write("SUM/Test01/SUM.INP", "1 2").write("SUM/Test01/SUM.OUT", "3");
    for (input, output) in
        [("SUM.INP", "SUM.OUT"), ("sum.inp", "sum.out"), ("SUM.inp", "SUM.out"), ("Sum.inp", "Sum.out")]
    {
        let source = format!("print(sum(map(int, open('{input}').read().split())), file=open('{output}', 'w'))");
        assert_verdict(&desk.judge("mine.py", source, "--problem SUM"), "AC");
    }
}

#[test]
fn check_holds_each_formats_solutions_to_what_the_package_states() {
    for (desk, solution) in [
        (kattis_legacy(), "submissions/partially_accepted/unsigned.py"),
        (kattis_2025(), "submissions/wrong_answer/unsigned.py"),
        (polygon(), "solutions/unsigned.py"),
        (cms(), "sol/unsigned.py"),
    ] {
        desk.grader("check sum").exits(0);
        let path = format!("sum/{solution}");
        desk.write(&path, desk.read(&path).replace("abs(a)", "a"));
        desk.grader("check sum").exits(1).says(solution);
    }
}

#[test]
fn check_gives_validators_their_groups_arguments() {
    let desk = kattis_legacy();
    desk.test("sum/data/secret/a/2", "-3 4\n", "1\n").grader("check sum").exits(1).says("secret/a/2");
}

#[test]
fn a_polygon_checker_may_be_all_that_gives_points() {
    let desk = polygon();
    let xml = ["10", "30", "50"]
        .iter()
        .fold(desk.read("sum/problem.xml"), |xml, points| xml.replace(&format!("\"{points}\""), "\"0\""));
    desk.write("sum/problem.xml", xml);
    assert_eq!(outcome(&desk.judge("mine.py", SUM_PY, "--problem sum")).1, 100.0);

    let checker = "import sys\ndef quitp(points): print('points', points, file=sys.stderr); sys.exit(7)\nquitp(2.5)";
    desk.write("sum/files/check.py", checker)
        .write("sum/problem.xml", desk.read("sum/problem.xml").replace("complete-group", "each-test"));
    assert_eq!(outcome(&desk.judge("mine.py", SUM_PY, "--problem sum")), ("AC AC AC AC AC AC".into(), 15.0));
}

/// A Kattis package whose tests ask for their input back, and whose validator ends with this code.
fn kattis_with_validator(metadata: &str, code: &str, tests: &[&str]) -> Desk {
    let desk = Desk::new();
    let validator = format!("import sys\ndef say(file, text): open(sys.argv[3] + file, 'w').write(text)\n{code}");
    desk.write("p/problem.yaml", metadata).write("p/.timelimit", "1").write("p/output_validators/v/v.py", validator);
    for test in tests {
        desk.test(&format!("p/data/{test}"), "SECRET\n", "SECRET\n");
    }
    desk
}

const ECHO: &str = "print(input())";

#[test]
fn points_for_a_rejected_test_are_not_dropped_where_domjudge_would_count_them() {
    let code = "say('score.txt', input()); sys.exit(43)";
    let desk = kattis_with_validator("type: scoring\nvalidation: custom", code, &["secret/1"]);
    desk.write("p/data/testdata.yaml", "on_reject: continue").write("p/data/secret/testdata.yaml", "range: 0 100");
    desk.write("none.py", "print(0)").write("some.py", "print(40)");
    desk.grader("run some.py --problem p").exits(1);
    desk.write("p/domjudge-problem.ini", "");
    desk.grader("run none.py --problem p").exits(1);
    desk.grader("run some.py --problem p").exits(2).says("40 points to an output that it rejected");
}

#[test]
fn kattis_accepts_a_test_whatever_it_scores_within_the_range() {
    let desk = kattis_with_validator(
        "type: scoring\nvalidation: custom score",
        "say('score.txt', input()); sys.exit(42)",
        &["secret/a/1", "secret/b/1"],
    );
    desk.write("p/data/secret/testdata.yaml", "range: 0 50");
    assert_eq!(outcome(&desk.judge("s.py", "print(40)", "--problem p")), ("PA PA".into(), 80.0));
    assert_verdict(&desk.judge("s.py", "print(51)", "--problem p"), "JE");

    let desk = kattis_with_validator(
        "problem_format_version: 2025-09\ntype: scoring",
        "say('score_multiplier.txt', sys.argv[4]); sys.exit(42)",
        &["secret/a/1", "secret/b/1"],
    );
    desk.write(
        "p/data/secret/a/test_group.yaml",
        "{max_score: 40, score_aggregation: min, output_validator_args: [0]}",
    );
    let second = "max_score: 60\nrequire_pass: secret/a\noutput_validator_args: [0.5]\n";
    desk.write("p/data/secret/b/test_group.yaml", format!("{second}score_aggregation: sum"));
    assert_eq!(outcome(&desk.judge("s.py", ECHO, "--problem p")), ("PA PA".into(), 30.0));
    desk.write("p/data/secret/b/test_group.yaml", second);
    assert_verdict(&desk.judge("s.py", ECHO, "--problem p"), "JE");
}

#[test]
fn kattis_keeps_the_judges_message_and_an_interactive_input_from_students() {
    let desk = kattis_with_validator(
        "validation: custom interactive",
        "input(); say('judgemessage.txt', 'FOR_JUDGES'); say('teammessage.txt', 'FOR_TEAM'); sys.exit(43)",
        &["sample/1", "secret/1"],
    );
    desk.write("class/s1.py", "print(1)").write("class/s2.py", "print(2)");
    let entry = desk.grader("grade class --problem p --format json").entry();
    assert_eq!(entry["tests"][0]["jury_message"], "FOR_JUDGES", "{entry:#}");
    assert_eq!(entry["tests"][0]["failure"]["input"], "SECRET\n", "{entry:#}");
    let page = desk.read("results/students/s1.html");
    assert!(page.contains("FOR_TEAM") && !page.contains("FOR_JUDGES") && !page.contains("SECRET"), "{page}");

    desk.write("p/submissions/wrong_answer/s.py", "print(1)");
    for (message, status) in [("FOR_JUDGES", 0), ("FOR_TEAM", 1)] {
        desk.write("p/submissions/submissions.yaml", format!("wrong_answer: {{ message: {message} }}"));
        desk.grader("check p").exits(status);
    }
}

#[test]
fn kattis_validators_get_their_flags_and_their_limits() {
    let code = "held = b'x' * (64 << 20)\nsys.exit(42 if sys.argv[4:] == ['all', 'loose'] else 43)";
    let metadata = "validation: custom\nvalidator_flags: all\n";
    let desk = kattis_with_validator(metadata, code, &["secret/1"]);
    desk.write("p/data/secret/testdata.yaml", "output_validator_flags: { name: v, flags: loose }");
    assert_verdict(&desk.judge("s.py", ECHO, "--problem p"), "AC");
    desk.write("p/problem.yaml", format!("{metadata}limits: {{ validation_memory: 32 }}"));
    assert_verdict(&desk.judge("s.py", ECHO, "--problem p"), "JE");
}

#[test]
fn kattis_programs_find_their_files_and_capital_c_is_cpp() {
    let desk = Desk::new();
    let cpp =
        "#include <fstream>\n#include <iostream>\nint main() { std::cout << std::ifstream(\"table.txt\").rdbuf(); }";
    let validator = "import sys\nsys.exit(42 if sys.argv[1:] == ['own', 'arg'] and open('extra').read() == open('rule').read() else 43)";
    desk.write("p/problem.yaml", "problem_format_version: 2025-09\nlimits: { time_limit: 1 }")
        .test("p/data/secret/1", "", "7\n")
        .write("p/data/secret/1.yaml", "args: [arg]\ninput_validator_args: [own]")
        .write("p/data/secret/1.files/extra", "same")
        .write("p/include/default/table.txt", "7")
        .write("p/input_validators/v/v.py", validator)
        .write("p/input_validators/v/rule", "same")
        .write("p/submissions/accepted/table.C", cpp)
        .write("p/submissions/accepted/table.C.bak", "")
        .write("p/submissions/accepted/notes.txt", "");
    desk.grader("check p --strict").exits(0);
    assert_verdict(&desk.judge("mine.C", cpp, "--problem p"), "AC");
}

#[test]
fn a_derived_limit_fails_nobody_while_a_jury_solution_cannot_be_timed() {
    for (file, source) in [("slow.hs", ""), ("slow.c", "no C"), ("slow.py", "import not_installed")] {
        let desk = Desk::new();
        desk.write("p/problem.yaml", "limits: { time_resolution: 0.2, time_multiplier: 1 }")
            .test("p/data/secret/1", "1\n", "1\n")
            .write("p/submissions/accepted/fast.py", ECHO)
            .write(format!("p/submissions/accepted/{file}"), source);
        assert_verdict(&desk.judge("quick.py", ECHO, "--problem p"), "AC");
        let entry = desk.judge("endless.py", "while True: pass", "--problem p --no-explain");
        assert_verdict(&entry, "JE");
        assert_message(&entry, file);
        assert_verdict(
            &desk.judge("endless.py", "while True: pass", "--problem p --no-explain --time-limit 0.2s"),
            "TLE",
        );
    }
}

#[test]
fn each_package_in_a_folder_is_a_problem() {
    let desk = Desk::new();
    for id in ["day1/a", "day1/b", "c"] {
        desk.write(format!("contest/{id}/problem.yaml"), "limits: { time_limit: 1 }")
            .write(format!("contest/{id}/submissions/accepted/s.py"), ECHO)
            .test(&format!("contest/{id}/data/secret/1"), "1\n", "1\n");
    }
    desk.test("contest/d/1", "1\n", "1\n").write("contest/statements/all.tex", "").write("contest/contest.yaml.in", "");
    let checkup = desk.grader("check contest --format json").exits(0).json();
    let ids: Vec<_> = checkup["problems"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect();
    assert_eq!(ids, ["c", "d", "a", "b"]);
    desk.write("s.py", ECHO).grader("run s.py --problem contest").exits(2).says("a problem of its own");
}

#[test]
fn a_polygon_interactor_does_not_get_the_checkers_options() {
    let desk = polygon();
    let interactor = r#"<interactor><source path="files/interact.py" type="python.3"/></interactor>"#;
    let checker = "import sys # checker.group()\nassert sys.argv[3] == '--group'\nsys.exit(open(sys.argv[6]).read() != open(sys.argv[7]).read())";
    desk.write("sum/problem.xml", desk.read("sum/problem.xml").replace("<assets>", &format!("<assets>{interactor}")))
        .write("sum/files/check.py", checker)
        .write(
            "sum/files/interact.py",
            "import sys\nprint(open(sys.argv[1]).read(), flush=True)\nopen(sys.argv[2], 'w').write(input())",
        );
    assert_eq!(outcome(&desk.judge("mine.py", UNSIGNED, "--problem sum")).1, 40.0);
}

#[test]
fn cms_programs_find_the_constraints_and_the_score_has_the_stated_precision() {
    let desk = cms();
    desk.write("sum/task.yaml", "name: adder\nscore_precision: 1")
        .write("sum/gen/GEN", "1\n-2\n-3\n")
        .write("sum/gen/constraints.yaml", "5")
        .write("sum/gen/generatore.py", "import sys\nprint(sys.argv[1], open('constraints.yaml').read())")
        .write("sum/gen/valida.py", "open('constraints.yaml')");
    assert_eq!(outcome(&desk.grader("run sum/sol/unsigned.py --format json").entry()), ("AC WA WA".into(), 33.3));
    // CMS's default is whole points.
    desk.write("sum/task.yaml", "name: adder");
    assert_eq!(outcome(&desk.grader("run sum/sol/unsigned.py --format json").entry()), ("AC WA WA".into(), 33.0));
}

#[test]
fn stress_uses_a_packages_validator_once_a_problem_toml_adds_a_generator() {
    let code = "if input() == open(sys.argv[2]).read().strip(): sys.exit(42)\nsay('judgemessage.txt', 'FOR_JUDGES'); sys.exit(43)";
    let desk = kattis_with_validator("validation: custom", code, &["secret/1"]);
    desk.write("p/problem.toml", "generator = 'gen.py'\nreference = 'echo.py'")
        .write("p/gen.py", "print(5)")
        .write("p/echo.py", ECHO)
        .write("s.py", "print('SECRET')");
    desk.grader("stress s.py --problem p").exits(1).says("FOR_JUDGES");
}
