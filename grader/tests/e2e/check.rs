//! `grader check`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Desk, Ran, SUM_PY};

const VALIDATOR: &str = "import sys
limit = 10 if sys.argv[1:] == ['small'] else 10**10
if any(abs(int(word)) > limit for word in input().split()): sys.exit('too large')
";

/// The problem `sum` with a reference, and these further settings.
fn sum(settings: &str) -> Desk {
    let desk = Desk::with_sum(&format!("reference = 'ref.py'\ntime_limit = 10\n{settings}"));
    desk.write("problems/sum/ref.py", SUM_PY).write("problems/sum/valid.py", VALIDATOR);
    desk
}

fn check(desk: &Desk) -> Ran {
    desk.grader("check --format json")
}

/// Each as `level kind file`.
fn findings(ran: &Ran) -> Vec<String> {
    let line = |finding: &Value| ["level", "kind", "file"].map(|key| finding[key].as_str().unwrap()).join(" ");
    let problems = ran.json()["problems"].as_array().unwrap().clone();
    problems.iter().flat_map(|problem| problem["findings"].as_array().unwrap()).map(line).collect()
}

#[test]
fn a_sound_problem_is_verified_and_no_file_changes() {
    let desk = sum("validator = 'valid.py'\ngenerator = 'gen.py'\n[[generate]]\ncount = 2");
    desk.write("problems/sum/gen.py", "import sys\nprint(*sys.argv[1:])");
    let before = desk.snapshot();
    desk.grader("check --strict").exits(0).says("5/5 inputs validated, 5/5 answers").says("1 verified, 0 failed");
    assert_eq!(desk.snapshot(), before);
}

#[test]
fn a_wrong_answer_fails_with_its_diff_whatever_the_cache_holds() {
    let desk = sum("");
    check(&desk).exits(0);
    desk.write("testdata/sum/2.ans", "41\n");
    for _ in 0..2 {
        desk.grader("check").exits(1).says("testdata/sum/2.ans: the stored answer disagrees").says("- 41").says("+ 42");
    }
    desk.write("testdata/sum/2.ans", "\u{feff}42 \r\n\r\n");
    check(&desk).exits(0);
    desk.write("problems/sum/ref.py", "print(3)");
    assert_eq!(findings(&check(&desk)), ["failure answer testdata/sum/2.ans", "failure answer testdata/sum/3.ans"]);
}

#[test]
fn answers_are_compared_by_the_problems_own_rule() {
    let desk = sum("compare.tolerance = 0.01");
    desk.write("testdata/sum/2.ans", "42.001\n");
    desk.grader("check --strict").exits(0);
}

#[test]
fn a_reference_that_crashes_or_does_not_build_fails() {
    let desk = sum("");
    desk.write("problems/sum/ref.py", "a, b = map(int, input().split())\nassert a > 0, 'negative'\nprint(a + b)");
    assert_eq!(findings(&check(&desk).exits(1).says("negative")), ["failure answer testdata/sum/3.in"]);
    desk.write("problems/sum/problem.toml", "reference = 'ref.cpp'").write("problems/sum/ref.cpp", "int main( {");
    assert_eq!(findings(&check(&desk).exits(1)), ["failure program problems/sum/ref.cpp"]);
}

#[test]
fn a_reference_over_the_limits_still_confirms_the_answers() {
    let desk = sum("memory_limit = 32");
    desk.write("problems/sum/ref.py", format!("ballast = b'x' * (64 << 20)\n{SUM_PY}"))
        .write("testdata/sum/1.ans", "4");
    assert_eq!(findings(&check(&desk)), ["failure answer testdata/sum/1.ans", "warning time problems/sum/ref.py"]);
}

#[test]
fn an_input_must_be_valid_for_every_group_that_has_it() {
    let groups = "[[group]]\nname = 'large'\ntests = ['1', '2', '3']\n[[group]]\nname = 'small'\ntests = ['1', '2']";
    let desk = sum(&format!("validator = {{ path = 'valid.py', args = '{{group}}' }}\n{groups}"));
    let ran = check(&desk).exits(1).says("invalid for the group small").says("too large");
    assert_eq!(findings(&ran), ["failure input testdata/sum/2.in"]);
}

#[test]
fn a_file_without_a_partner_fails() {
    let desk = sum("");
    desk.write("testdata/sum/4.in", "4 4\n").write("testdata/sum/5.ans", "5\n").write("testdata/sum/notes.md", "");
    let expected =
        ["failure files testdata/sum/5.ans", "failure files testdata/sum/4.in", "warning files testdata/sum/notes.md"];
    assert_eq!(findings(&check(&desk).exits(1)), expected);
}

#[test]
fn a_recipe_must_give_its_stored_bytes() {
    let desk = sum("generator = 'gen.py'\n[[generate]]");
    desk.write("problems/sum/gen.py", "print(7, 8)").test("testdata/sum/random-1", "7 8\r\n", "15\r\n");
    check(&desk).exits(0);
    desk.write("problems/sum/gen.py", "print(8, 7)");
    assert_eq!(findings(&check(&desk).exits(1)), ["failure recipe testdata/sum/random-1.in"]);

    desk.write("problems/sum/gen.py", "import random\nprint(random.getrandbits(60), 1)");
    desk.grader("gen --force").exits(0);
    check(&desk).exits(1).says("depends on more than its seed");
}

#[test]
fn solutions_are_held_to_their_verdicts_and_scores() {
    let desk = sum("");
    desk.write("problems/sum/solutions/three.py", "print(3)");
    for (demand, complaint) in [
        ("'WA'", None),
        ("{ verdict = ['TLE', 'WA'], score = 33.33 }", None),
        ("'AC'", Some("three.py: expected AC, but it gets WA on 2")),
        ("{ verdict = 'WA', score = [40, 50] }", Some("three.py: expected 40 to 50 points, but it gets 33.33")),
    ] {
        desk.write("problems/sum/problem.toml", format!("reference = 'ref.py'\n[solutions]\n'three.py' = {demand}"));
        desk.grader("check").exits(complaint.is_some().into()).says(complaint.unwrap_or("WA 33.33"));
    }
}

#[test]
fn no_test_is_skipped_and_groups_are_shown_with_their_rules() {
    let desk = sum("[[group]]\nname = 'a'\ntests = '1'\npoints = 30\n[[group]]\nname = 'b'\ntests = ['2', '3']\n\
                    scoring = 'all'\nrequires = 'a'\n[solutions]\n'zero.py' = 'WA'");
    desk.write("problems/sum/solutions/zero.py", "print(0)");
    let problem = &check(&desk).exits(0).json()["problems"][0];
    assert_eq!(
        problem["groups"][1],
        json!({"name": "b", "points": 70.0, "scoring": "all", "requires": ["a"], "tests": 2})
    );
    assert_eq!(problem["solutions"][1]["groups"][1], json!({"name": "b", "verdict": "WA", "score": 0.0}));
}

#[test]
fn a_solution_in_a_language_that_is_missing_is_unverified() {
    let desk = sum("[solutions]\n'a.odd' = 'AC'");
    desk.write("judge.toml", "[languages.odd]\nextensions = ['odd']\nrun = ['no-such-interpreter', '{folder}/{main}']");
    desk.write("problems/sum/solutions/a.odd", "");
    assert_eq!(findings(&check(&desk).exits(0)), ["unverified solution problems/sum/solutions/a.odd"]);
    desk.grader("check --strict").exits(1).says("0 verified, 0 failed, 1 unverified");
}

#[test]
fn a_statements_example_must_be_a_sample() {
    let desk = sum("");
    desk.test("testdata/sum/sample/1", "4 5\n", "9\n");
    for (input, output, place) in
        [("4 5", "9", None), ("4 5", "8", Some(":5: this output")), ("4 6", "10", Some(":2: no sample"))]
    {
        desk.write("problems/sum/statement.md", format!("# Sum\n```input\n{input}\n```\n```output\n{output}\n```\n"));
        let ran = desk.grader("check --strict").exits(place.is_some().into());
        ran.says(&place.map_or("1 verified".into(), |place| format!("problems/sum/statement.md{place}")));
    }
}

#[test]
fn warnings_fail_only_under_strict() {
    let desk = sum("");
    desk.test("testdata/sum/4", "1 2\r\n", "3\n").write("problems/sum/solutions/forgotten.py", SUM_PY);
    let ran = check(&desk).exits(0).says("same input as 1").says("forgotten.py is not checked");
    assert_eq!(findings(&ran), ["warning problem problems/sum/problem.toml", "warning duplicate testdata/sum/4.in"]);
    desk.grader("check --strict").exits(1).says("2 warnings; --strict makes that a failure");
}

#[test]
fn a_right_solution_near_the_limit_is_named_and_a_limit_suggested() {
    let desk = Desk::new();
    desk.write("problem.toml", "time_limit = 1.5\n[solutions]\n'slow.py' = 'AC'").test("1", "1 2\n", "3\n");
    desk.write("solutions/slow.py", "import time\nwhile time.process_time() < 0.85: pass\nprint(3)");
    let ran = check(&desk).exits(0).says("close to the limit");
    assert!(ran.json()["problems"][0]["suggested_time_limit_ms"].as_f64().unwrap() >= 3000.0);
}

#[test]
fn a_checker_must_accept_the_jury_and_should_reject_nonsense() {
    let desk = sum("checker = 'check.py'");
    desk.write("problems/sum/check.py", "");
    let ran = check(&desk).exits(0).says("accepts an empty output").says("accepts garbage");
    assert_eq!(findings(&ran), ["warning checker problems/sum/check.py"; 2]);

    desk.write("problems/sum/check.py", "import sys\nsys.exit(open(sys.argv[2]).read().strip() not in ('3', '0'))");
    let ran = check(&desk).exits(1).says("rejects the jury's answer");
    assert!(findings(&ran).contains(&"failure checker testdata/sum/2.ans".into()));
}

#[test]
fn a_checker_that_faults_the_jury_or_gives_the_reference_less_is_reported() {
    let desk = sum("checker = 'check.py'");
    let checker = "import sys\noutput, answer = (open(name).read() for name in sys.argv[2:])
if output != answer: sys.exit(3 if output == '42\\n' else 1)
if output == '0\\n': print('partially correct (50)', file=sys.stderr); sys.exit(50)";
    desk.write("problems/sum/check.py", checker).write("testdata/sum/2.ans", "41\n");
    let expected = ["error answer testdata/sum/2.ans", "warning answer problems/sum/ref.py"];
    assert_eq!(findings(&check(&desk).exits(2)), expected);
}

#[test]
fn it_goes_on_past_broken_problems() {
    let desk = sum("");
    desk.write("problems/empty/problem.toml", "").write("problems/bare/problem.toml", "");
    desk.test("testdata/bare/1", "1\n", "1\n");
    desk.grader("check").exits(1).says("it has no tests").says("1 verified, 1 failed, 1 unverified");
    desk.grader("check bare").exits(0).says("there is no `reference`");
    desk.grader("check bare --strict").exits(1);
    desk.grader("-C problems/sum check").exits(0).says("1 verified, 0 failed, 0 unverified");
    desk.write("problems/broken/problem.toml", "time_limt = 1");
    desk.grader("check").exits(2).says("time_limt").says("1 verified, 2 failed, 1 unverified");

    fs::remove_dir_all(desk.path("problems")).unwrap();
    desk.grader("check").exits(2).says("no problems");
}

#[test]
fn ci_servers_get_junit_and_annotations() {
    let desk = sum("");
    desk.test("testdata/sum/a,<b>", "7 7\n", "::stop\n");
    let mut command = desk.command("check --format junit");
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", desk.root.parent().unwrap());
    let ran = Ran::from(command.output().unwrap()).exits(1);
    let commands: Vec<_> = ran.stderr.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert!(
        matches!(commands[..], [only] if only.starts_with("::error file=desk/testdata/sum/a%2C<b>.ans,")),
        "{commands:?}"
    );

    let xml = roxmltree::Document::parse(&ran.stdout).unwrap();
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.parent().unwrap().attribute("name"), Some("testdata/sum/a,<b>.ans (answer)"));
}
