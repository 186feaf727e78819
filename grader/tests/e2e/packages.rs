//! One small package of each format, judged as its own judge would.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::symlink;

use serde_json::Value;
use walkdir::WalkDir;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Desk, SUM_PY, assert_verdict, verdicts};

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
