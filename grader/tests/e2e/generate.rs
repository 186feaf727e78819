//! `grader gen`.

use std::fs;

use crate::support::{Desk, SUM_PY};

const MANIFEST: &str = "testdata/sum/.generated";
const PROGRAMS: &str =
    "reference = 'ref.py'\ngenerator = 'gen.py'\nvalidator = { path = 'valid.py', args = '{group}' }";

/// The problem `sum`, with three tests by hand and a generator that prints its seed and size.
fn sum(settings: &str) -> Desk {
    let desk = Desk::with_sum("");
    desk.write("problems/sum/ref.py", SUM_PY).write("problems/sum/gen.py", "import sys\nprint(*sys.argv[1:])");
    desk.write(
        "problems/sum/valid.py",
        "import sys\nsize = int(input().split()[1])\nsys.exit(size > (30 if sys.argv[1] == 'small' else 100))",
    );
    set(&desk, settings);
    desk
}

fn set(desk: &Desk, settings: &str) {
    desk.write("problems/sum/problem.toml", format!("{PROGRAMS}\ntime_limit = 10\n{settings}"));
}

fn files(desk: &Desk) -> String {
    let snapshot = desk.snapshot();
    let names = snapshot.keys().filter_map(|path| path.strip_prefix("testdata/sum/"));
    names.filter(|name| name.contains('-') || name.starts_with("own")).collect::<Vec<_>>().join(" ")
}

#[test]
fn it_writes_recipes_and_missing_answers_and_then_has_nothing_to_do() {
    let desk = sum("[[generate]]\ncount = 2\nsize = 7");
    desk.write("testdata/sum/own.in", "5 6\n");
    desk.grader("gen").exits(0).says("6 tests; 5 files added");
    assert_eq!(desk.read("testdata/sum/own.ans"), "11\n");
    // No release may change a recipe's seed.
    assert_eq!(desk.read("testdata/sum/random-1.in"), "442587318 7\n");
    let before = desk.snapshot();
    desk.grader("gen --no-cache --seed 5 -j 1").exits(0).says("up to date");
    assert_eq!(desk.snapshot(), before);
    desk.grader("check --strict").exits(0);
}

#[test]
fn a_smaller_plan_removes_only_untouched_leftovers() {
    let desk = sum("[[generate]]\ncount = 5");
    desk.grader("gen").exits(0);
    desk.write("testdata/sum/random-4.in", "4 4\n").write("testdata/sum/random-5.ans", "mine\n");
    set(&desk, "[[generate]]\ncount = 1\nname = 'new'");
    desk.grader("check").says("random-3.in: its recipe is gone");
    desk.grader("gen").exits(0).says("6 files removed");
    assert_eq!(files(&desk), "new-1.ans new-1.in random-4.ans random-4.in random-5.ans random-5.in");
    assert_eq!([desk.read("testdata/sum/random-4.ans"), desk.read("testdata/sum/random-5.ans")], ["8\n", "mine\n"]);
    assert_eq!(desk.read("testdata/sum/2.in"), "20 22\n");
}

#[test]
fn a_new_reference_refreshes_only_gens_own_answers_unless_forced() {
    let desk = sum("[[generate]]\ncount = 2");
    desk.write("testdata/sum/own.in", "5 6\n").grader("gen").exits(0);
    desk.write("testdata/sum/random-2.ans", "mine\n").write("problems/sum/ref.py", "print('new')");
    let answers = || ["1", "own", "random-1", "random-2"].map(|name| desk.read(format!("testdata/sum/{name}.ans")));
    desk.grader("gen").exits(0).says("random-2.ans is kept");
    assert_eq!(answers(), ["3\n", "new\n", "new\n", "mine\n"]);
    desk.grader("gen --force").exits(0);
    assert_eq!(answers(), ["new\n"; 4]);
}

#[test]
fn a_new_generator_replaces_no_test_that_a_person_touched() {
    let desk = sum("[[generate]]\ncount = 4");
    desk.test("testdata/sum/random-4", "4 4\n", "8\n").grader("gen").exits(0);
    desk.write("testdata/sum/random-2.in", "2 2\n").write("testdata/sum/random-3.ans", "mine\n");
    let third = desk.read("testdata/sum/random-3.in");
    desk.write("problems/sum/gen.py", "print(9, 9)").grader("gen").exits(0);
    let read = |extension| [1, 2, 3, 4].map(|number| desk.read(format!("testdata/sum/random-{number}.{extension}")));
    assert_eq!(read("in"), ["9 9\n", "2 2\n", &third, "4 4\n"]);
    assert_eq!(read("ans"), ["18\n", "4\n", "mine\n", "8\n"]);
}

#[test]
fn a_checkout_with_crlf_changes_nothing() {
    let desk = sum("[[generate]]\ncount = 2");
    desk.grader("gen").exits(0);
    for (path, bytes) in desk.snapshot() {
        desk.write(path, String::from_utf8(bytes).unwrap().replace('\n', "\r\n"));
    }
    let before = desk.snapshot();
    desk.grader("gen").exits(0).says("up to date");
    assert_eq!(desk.snapshot(), before);
    set(&desk, "[[generate]]");
    desk.grader("gen").exits(0).says("2 files removed");
}

#[test]
fn a_lost_or_damaged_manifest_loses_no_test() {
    let desk = sum("[[generate]]\ncount = 2");
    desk.grader("gen").exits(0);
    let whole = desk.read(MANIFEST);
    fs::remove_file(desk.path(MANIFEST)).unwrap();
    desk.grader("gen").exits(0);
    assert_eq!(desk.read(MANIFEST), whole);

    set(&desk, "[[generate]]");
    desk.write(MANIFEST, whole.replace("version 1", "version 2")).grader("gen").exits(2).says("a later grader");
    desk.write(MANIFEST, &whole[..whole.len() - 5]).grader("gen").exits(0).says(".generated:6: this line is damaged");
    assert_eq!(files(&desk), "random-1.ans random-1.in random-2.ans random-2.in");
}

#[test]
fn a_write_that_stops_half_way_is_finished_by_the_next_run() {
    let desk = sum("[[generate]]\ncount = 4");
    desk.grader("gen").exits(0);
    set(&desk, "[[generate]]\ncount = 5\nsize = 50");
    fs::create_dir(desk.path("testdata/sum/random-5.ans")).unwrap();
    desk.grader("gen -j 1").exits(2).says("cannot write");
    fs::remove_dir(desk.path("testdata/sum/random-5.ans")).unwrap();
    set(&desk, "");
    desk.grader("gen").exits(0);
    assert_eq!(files(&desk), "");
}

#[test]
fn invalid_inputs_and_broken_programs_write_and_remove_nothing() {
    let desk = sum("[[generate]]");
    desk.grader("gen").exits(0);
    set(&desk, "[[generate]]\nname = 'other'");
    for (program, source, cause) in [
        ("gen.py", "print(1, 1000)", "the generator's input is invalid"),
        ("gen.py", "exit('no luck')", "no luck"),
        ("ref.py", "exit('no idea')", "no idea"),
    ] {
        desk.write("problems/sum/gen.py", "print(8, 8)").write(format!("problems/sum/{program}"), source);
        let before = desk.snapshot();
        desk.grader("gen").exits(2).says(cause).says("other-1");
        assert_eq!(desk.snapshot(), before);
    }
}

#[test]
fn count_adds_distinct_tests_that_stay_and_follow_from_the_seed() {
    let (desk, twin) = (sum(""), sum(""));
    desk.grader("gen --count 3 --seed 1 -j 1").exits(0).says("6 tests");
    twin.grader("gen --count 3 --seed 1 -j 4").exits(0);
    assert_eq!(desk.snapshot(), twin.snapshot());
    desk.grader("gen --count 2 --seed 1").exits(0).says("extra-5.in");
    desk.grader("gen").exits(0).says("8 tests; up to date");
    desk.grader("check --strict").exits(0);
}

#[test]
fn count_says_when_the_generator_has_nothing_new() {
    let desk = Desk::with_sum("reference = 'ref.py'\ngenerator = 'gen.cpp'");
    desk.write("problems/sum/ref.py", SUM_PY)
        .write("problems/sum/gen.cpp", "#include <cstdio>\nint main() { puts(\"1 2\"); }");
    desk.grader("gen --count 1").exits(2).says("only 0 of 1 new inputs");
}

#[test]
fn groups_may_be_filled_and_dropped() {
    let base = "[[group]]\nname = 'base'\ntests = ['1', '2', '3']\n";
    let desk = sum(&format!("{base}[[group]]\nname = 'small'"));
    desk.grader("gen --count 1 --group smal").exits(2).says("did you mean `small`");
    desk.grader("gen --count 2 --seed 1").exits(0).says("small/extra-2.in");
    desk.grader("check --strict").exits(0);

    let desk = sum(&format!("{base}[[group]]\nname = 'old'\n[[generate]]\ngroup = 'old'"));
    desk.grader("gen").exits(0).says("old/random-1.in");
    set(&desk, base);
    desk.grader("gen").exits(0).says("2 files removed");
}

#[test]
fn nothing_is_written_into_a_foreign_package() {
    let desk = Desk::new();
    desk.test("bare/1", "1\n", "1\n").grader("gen bare").exits(2).says("nothing is written");
}
