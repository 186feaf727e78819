use serde_json::Value;

use crate::support::{Desk, assert_verdict};

/// A count and that many numbers from -50 to 50.
const GENERATOR: &str = r#"#include <cstdio>
#include <cstdlib>
int main(int, char **args) {
    srand(atoi(args[1]));
    int n = 4 + atoi(args[2]);
    printf("%d\n", n);
    while (n--) printf("%d%c", rand() % 101 - 50, n ? ' ' : '\n');
}"#;
/// The group `small` has no number above 45.
const VALIDATOR: &str = r#"#include <cstdio>
int main(int count, char **args) {
    int n, x, most = count > 1 && args[1][0] == 's' ? 45 : 50;
    if (scanf("%d", &n) != 1 || n < 1 || getchar() != '\n') return puts("bad count");
    while (n--) if (scanf("%d", &x) != 1 || x < -50 || x > most) return puts("bad number");
    return getchar() != '\n' || getchar() != EOF;
}"#;
const JURY: &str = "generator = 'gen.cpp'\nreference = 'ref.cpp'\n";
pub const VALIDATED: &str = "validator = { path = 'val.cpp', args = ['{group}'] }\n";

/// Prints the sum of the numbers, after doing this with each number `x`.
pub fn summing(step: &str) -> String {
    format!(
        "#include <cstdio>\nint main() {{\n int n, x, sum = 0;\n scanf(\"%d\", &n);\n \
         while (n--) {{ scanf(\"%d\", &x); {step}; sum += x; }}\n printf(\"%d\\n\", sum);\n}}\n"
    )
}

/// A workspace with the problem `total`, whose tests have only small positive numbers.
pub fn desk(settings: &str) -> Desk {
    let desk = Desk::new();
    desk.write("judge.toml", "").write("problems/total/problem.toml", format!("{JURY}{settings}"));
    desk.write("problems/total/gen.cpp", GENERATOR).write("problems/total/val.cpp", VALIDATOR);
    desk.write("problems/total/ref.cpp", summing(""));
    desk.test("testdata/total/small/1", "2\n1 2\n", "3\n").test("testdata/total/large/1", "3\n4 5 6\n", "15\n");
    desk
}

fn found(result: &Value) -> [&str; 3] {
    ["input", "expected", "actual"]
        .map(|part| result["counterexample"][part].as_str().unwrap_or_else(|| panic!("{result:#}")))
}

#[test]
fn a_failure_is_shrunk_and_the_printed_command_repeats_it() {
    let desk = desk(VALIDATED);
    desk.write("abs.cpp", summing("if (x < 0) x = -x"));
    let ran = desk
        .grader("stress abs.cpp")
        .exits(1)
        .says("input\n    1\n    -1\n  expected\n    -1\n  output of abs.cpp\n    1\n");
    let command = ran.stdout.split_once("To repeat: grader ").unwrap().1.trim();
    assert!(command.starts_with("stress abs.cpp --seed "), "{command}");
    let result = desk.grader(&format!("{command} --format json")).exits(1).entry();
    assert_verdict(&result, "WA");
    assert_eq!(found(&result), ["1\n-1\n", "-1\n", "1\n"]);
    desk.grader("stress abs.cpp --format junit").exits(1).says("<failure");

    desk.write("right.cpp", summing("x += 0"))
        .grader("stress right.cpp --time 300ms")
        .exits(0)
        .says("0 of 1 program broken");
    desk.write("typo.cpp", "int main() {").grader("stress typo.cpp").exits(1).says("typo.cpp: CE");
}

#[test]
fn the_seed_decides_the_result_whatever_the_number_of_jobs() {
    let desk = desk(VALIDATED);
    desk.write("rare.cpp", summing("if (x > 20 && sum > 60 && (sum + x) % 17 == 0) x++"));
    let input = |jobs| {
        let result =
            desk.grader(&format!("stress rare.cpp --seed 5 --time 5m -j {jobs} --format json")).exits(1).entry();
        found(&result)[0].to_owned()
    };
    assert_eq!(input(1), input(5));
}

#[test]
fn the_kind_of_failure_stays_the_same() {
    let desk = desk(VALIDATED);
    // Every generated input crashes it, and any with fewer than three numbers gets a wrong answer.
    desk.write("both.cpp", summing("if (n >= 2) return 3; x++"));
    let result = desk.grader("stress both.cpp --format json").exits(1).entry();
    assert_verdict(&result, "RE");
    assert_eq!(found(&result)[0], "3\n0 0 0\n");
}

#[test]
fn without_a_validator_only_generated_inputs_are_used() {
    let desk = desk("");
    desk.write("long.cpp", summing("if (n > 7) x++"));
    let result = desk.grader("stress long.cpp --seed 1 --time 5m --format json").exits(1).entry();
    // Size 5 is the least that fails, and the shrinker would have made every number 0.
    let input = found(&result)[0];
    assert!(input.starts_with("9\n") && input.contains('-'), "{input}");
}

#[test]
fn a_fault_of_the_problem_accuses_nobody() {
    let desk = desk(VALIDATED);
    desk.write("wrong.cpp", summing("x++")).write("problems/total/ref.cpp", summing("if (n > 3) return 7"));
    let ran =
        desk.grader("stress wrong.cpp --format json").exits(2).says("the problem is at fault").says("exit status 7");
    assert!(!ran.stdout.contains("counterexample"));

    desk.write("problems/total/gen.cpp", GENERATOR.replace("- 50", "+ 51"));
    desk.grader("stress wrong.cpp").exits(2).says("invalid input").says("bad number").says("gen.cpp ");
    desk.write("problems/total/problem.toml", "").grader("stress wrong.cpp").exits(2).says("no `generator`");
}

#[test]
fn a_class_is_exposed_by_a_few_inputs_that_are_saved() {
    let desk =
        desk(&format!("{VALIDATED}[[group]]\nname = 'small'\npoints = 40\n[[group]]\nname = 'large'\npoints = 60\n"));
    let steps = ["", "if (x < 0) x = 0", "if (x < 0) x = -x", "if (x > 40) x = 40", "x++"];
    for (student, step) in steps.iter().enumerate() {
        desk.write(format!("class/s{student}/total.cpp"), summing(step));
    }
    // The small group's validator allows no such input.
    desk.write("high.cpp", summing("if (x > 45) x = 45"));
    desk.grader("stress high.cpp --group small --time 1s --seed 1").exits(0);
    desk.grader("stress high.cpp --group none").exits(2).says("no group `none`");

    let ran = desk.grader("stress class --time 2s --seed 1 --save --format json").exits(1);
    let ran = ran
        .says("3 of 4 programs broken")
        .says("1 more already failed")
        .says("large/stress-2.in")
        .says("3 results changed");
    let results = ran.json()["results"].take();
    let inputs: Vec<_> =
        results.as_array().unwrap().iter().map(|result| result["counterexample"]["input"].as_str()).collect();
    assert_eq!(inputs, [None, Some("1\n-1\n"), Some("1\n-1\n"), Some("1\n41\n"), None]);
    assert_eq!(desk.read("testdata/total/large/stress-1.in"), "1\n-1\n");
    assert_eq!(desk.read("testdata/total/large/stress-1.ans"), "-1\n");
    desk.grader("stress class --time 200ms").exits(0).says("0 of 1 program broken");
    desk.grader("stress class/s1/total.cpp --save").exits(1).says("is test large/stress-1 already");
    assert!(!desk.path("testdata/total/large/stress-3.in").exists());
}

#[test]
fn a_checker_decides_and_its_own_fault_accuses_nobody() {
    let desk = desk(&format!("{VALIDATED}checker = 'check.py'\n"));
    let checker =
        "import sys\nout, ans = (int(open(name).read()) for name in sys.argv[2:4])\nsys.exit(abs(out) != abs(ans))\n";
    desk.write("problems/total/check.py", checker).write("negated.cpp", summing("x = -x"));
    desk.grader("stress negated.cpp --time 500ms").exits(0);
    desk.write("clipped.cpp", summing("if (x < 0) x = 0"));
    assert_eq!(found(&desk.grader("stress clipped.cpp --format json").exits(1).entry()), ["1\n-1\n", "-1\n", "0\n"]);

    desk.write("problems/total/check.py", "raise SystemExit(1)\n");
    desk.grader("stress negated.cpp").exits(2).says("the problem is at fault").says("ref.cpp gets WA");
}

#[test]
fn an_interactive_task_is_stressed() {
    let desk = desk(&format!("{VALIDATED}interactor = 'talk.cpp'\n"));
    let interactor = r#"#include <cstdio>
        int main(int, char **args) {
            FILE *input = fopen(args[1], "r");
            int n, x, sum = 0;
            fscanf(input, "%d", &n), printf("%d\n", n);
            while (n--) fscanf(input, "%d", &x), printf("%d\n", x), sum += x;
            fflush(stdout);
            return scanf("%d", &x) != 1 || x != sum;
        }"#;
    desk.write("problems/total/talk.cpp", interactor).write("abs.cpp", summing("if (x < 0) x = -x"));
    let result = desk.grader("stress abs.cpp --format json").exits(1).entry();
    assert_eq!(found(&result), ["1\n-1\n", "", "< 1\n< -1\n> 1\n"]);

    desk.write("problems/total/ref.cpp", summing("x++")).grader("stress abs.cpp").exits(2).says("ref.cpp gets WA");
}

#[test]
fn a_hang_is_confirmed_and_shrunk() {
    let desk = desk(&format!("{VALIDATED}time_limit = '100ms'\n"));
    desk.write("hang.cpp", summing("for (volatile int left = x; left < 0;);"));
    let result = desk.grader("stress hang.cpp --seed 1 --format json").exits(1).entry();
    assert_verdict(&result, "TLE");
    assert!(found(&result)[0].starts_with("1\n-"), "{result:#}");
}
