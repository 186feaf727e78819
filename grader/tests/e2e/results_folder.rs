//! The `--out` folder over several runs.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use walkdir::WalkDir;

use crate::classes::ZERO_PY;
use crate::support::{Desk, Ran, SUM_PY};

/// The class `7a`, graded: `a` is right and `b` is wrong.
fn graded() -> Desk {
    let desk = Desk::with_sum("");
    desk.write("7a/a/sum.py", format!("{SUM_PY}# first_of_7a\n")).write("7a/b/sum.py", ZERO_PY);
    desk.grader("grade 7a").exits(0);
    desk
}

const GRADED: &str = "a,,100,100,\nb,,33.33,33.33,\n";

fn scores(desk: &Desk, folder: &str) -> String {
    desk.read(format!("{folder}/scores.csv")).split_once('\n').unwrap().1.to_owned()
}

fn earlier(desk: &Desk) -> Vec<String> {
    let folders = fs::read_dir(desk.path("results/earlier")).into_iter().flatten();
    let mut all: Vec<_> = folders.map(|folder| scores(desk, folder.unwrap().path().to_str().unwrap())).collect();
    all.sort();
    all
}

fn results(desk: &Desk) -> Value {
    serde_json::from_str(&desk.read("results/results.json")).unwrap()
}

/// Gives a shell the command that ends a line of `ran`.
#[track_caller]
fn paste(desk: &Desk, ran: Ran) -> Ran {
    let command = ran.stderr.lines().find_map(|line| line.split_once(": grader grade ")).expect(&ran.stderr).1;
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec \"$0\" grade {command}"), env!("CARGO_BIN_EXE_grader")]);
    shell.current_dir(&desk.root).env("GRADER_CACHE_DIR", &desk.cache).output().unwrap().into()
}

fn stamps(desk: &Desk) -> BTreeMap<PathBuf, (u64, i64, i64)> {
    let stamp =
        |path: PathBuf| fs::metadata(&path).map(|data| (path, (data.ino(), data.mtime(), data.mtime_nsec()))).unwrap();
    WalkDir::new(desk.path("results")).into_iter().map(|entry| stamp(entry.unwrap().into_path())).collect()
}

#[test]
fn a_run_with_no_change_writes_nothing_and_mends_what_is_gone() {
    let desk = graded();
    let before = stamps(&desk);
    let ran = desk.grader("grade 7a --format json").exits(0);
    assert_eq!(stamps(&desk), before);
    assert_eq!(ran.stdout, desk.read("results/results.json"));
    fs::remove_file(desk.path("results/scores.csv")).unwrap();
    desk.grader("grade 7a").exits(0);
    assert_eq!((scores(&desk, "results"), earlier(&desk).len()), (GRADED.into(), 0));
}

#[test]
fn a_regrade_prints_each_change_and_keeps_what_it_replaced() {
    let desk = graded();
    let page = desk.path("results/students/a.html");
    let before = stamps(&desk)[&page];
    desk.write("7a/b/sum.py", SUM_PY)
        .grader("grade 7a")
        .exits(0)
        .says("1 result changed:\n  b  sum  33.33 WA  →  100 AC");
    assert_eq!((earlier(&desk), stamps(&desk)[&page]), (vec![GRADED.into()], before));

    fs::rename(desk.path("7a/b"), desk.path("7a/c")).unwrap();
    desk.grader("grade 7a").exits(0).says("b  sum  100 AC   →  MISSING");
    assert_eq!(scores(&desk, "results"), "a,,100,100,\nc,,100,100,\n");
    assert!(!desk.path("results/students/b.html").exists());
}

#[test]
fn the_coachs_files_and_edits_are_kept() {
    let desk = graded();
    desk.write("results/scores.csv", "edited")
        .write("results/notes.txt", "mine")
        .write("results/students/c.html", "mine too");
    desk.grader("grade 7a").exits(0);
    assert_eq!(desk.read("results/scores.csv"), "edited");
    desk.write("7a/c/sum.py", SUM_PY).grader("grade 7a").exits(0).says("scores.yours.csv");
    let kept =
        ["scores.yours.csv", "notes.txt", "students/c.yours.html"].map(|name| desk.read(format!("results/{name}")));
    assert_eq!(kept, ["edited", "mine", "mine too"]);
    assert_eq!(scores(&desk, "results").lines().count(), 3);
}

#[test]
fn another_class_with_the_same_ids_is_set_apart_and_comes_back() {
    let desk = graded();
    desk.write("7b/a/sum.py", "print(1)").write("7b/b/sum.py", "print(2)");
    let ran = desk.grader("grade 7b").exits(0).says("results/earlier/");
    let other = "a,,0,0,\nb,,0,0,\n";
    assert!(!ran.stdout.contains("changed"));
    assert_eq!((scores(&desk, "results"), earlier(&desk)), (other.into(), vec![GRADED.into()]));
    desk.grader("grade 7a").exits(0);
    assert_eq!((scores(&desk, "results"), earlier(&desk)), (GRADED.into(), vec![other.into()]));
}

#[test]
fn the_judges_failure_does_not_replace_a_score() {
    let desk = graded();
    desk.write("judge.toml", "[languages.python]\ncompile = ['no-such-python']\nrun = ['no-such-python']\n");
    for _ in 0..2 {
        desk.grader("grade 7a").exits(2).says("keep the earlier 100 AC");
        assert_eq!(scores(&desk, "results"), GRADED);
    }
}

#[test]
fn the_folder_is_checked_first_and_is_never_a_student() {
    let desk = graded();
    let ran = desk.write("taken", "").grader("grade 7a --out taken/x").exits(2).says("--out");
    assert_eq!(ran.stdout, "");
    desk.grader("grade 7a --out 7a").exits(2).says("--out");
    desk.grader("grade 7a --out 7a/b").exits(2).says("--out");
    for out in ["7a/marks", "7a/marks", "elsewhere"] {
        desk.grader(&format!("grade 7a --out {out}")).exits(0);
        assert_eq!(scores(&desk, out), GRADED);
    }
}

#[test]
fn a_write_that_fails_leaves_the_earlier_results_whole() {
    let desk = graded();
    // Under the limit of 64 KiB there is room for this source, but not for a page that has to escape it.
    desk.write("7a/b/sum.py", format!("{SUM_PY}# {}", "<".repeat(30_000))).grader("grade 7a --out elsewhere").exits(0);
    let report = desk.read("results/report.html");
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 128; exec \"$0\" grade 7a", env!("CARGO_BIN_EXE_grader")]);
    let output = limited.current_dir(&desk.root).env("GRADER_CACHE_DIR", &desk.cache).output().unwrap();
    Ran::from(output).exits(2).says("cannot write results/").says("2 students: 2 AC");
    assert_eq!((scores(&desk, "results"), desk.read("results/report.html")), (GRADED.into(), report));
    desk.grader("grade 7a").exits(0).says("1 result changed");
}

#[test]
fn graders_take_turns() {
    let desk = graded();
    let start = |student| {
        desk.write(format!("late/{student}/sum.py"), SUM_PY);
        desk.command(&format!("grade late/{student} --add"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut grader in ["c", "d", "e", "f"].map(start) {
        assert!(grader.wait().unwrap().success());
    }
    assert_eq!(scores(&desk, "results").lines().count(), 6);
}

#[test]
fn added_work_joins_its_class_and_outlasts_a_regrade() {
    let desk = graded();
    desk.write("late/b/sum.py", SUM_PY).write("later/c/sum.py", ZERO_PY);
    desk.grader("grade late --add").exits(0).says("b  sum  33.33 WA  →  100 AC");
    desk.grader("grade later/c --add").exits(0).says("3 students");
    let all = "a,,100,100,\nb,,100,100,\nc,,33.33,33.33,\n";
    assert_eq!(scores(&desk, "results"), all);
    assert!(desk.read("results/students/a.html").contains("first_of_7a"));
    assert_eq!(results(&desk)["results"][1]["earlier_attempts"][0], "b/sum.py");

    desk.grader("grade 7a").exits(0).says("the work added from late, later/c is judged too");
    desk.write("7a/b/sum.py", "print(7)").grader("grade 7a").exits(0).says("counts, and not 7a/b/sum.py");
    assert_eq!(scores(&desk, "results"), all);
    desk.grader("grade 7a/b --add").exits(0).says("100 AC  →  0 WA");
    desk.write("7a/b/sum.py", ZERO_PY).grader("grade 7a --start-over").exits(0).says("results/earlier/");
    assert_eq!(scores(&desk, "results"), GRADED);
}

#[test]
fn a_folder_for_late_work_can_be_emptied_and_used_again() {
    let desk = graded();
    desk.write("inbox/c/sum.py", SUM_PY).write("inbox/d/sum.py", ZERO_PY).grader("grade inbox --add").exits(0);
    fs::remove_dir_all(desk.path("inbox/c")).unwrap();
    desk.write("inbox/d/sum.py", SUM_PY).grader("grade inbox --add").exits(0);
    desk.grader("grade 7a").exits(0);
    assert_eq!(scores(&desk, "results"), format!("{GRADED}c,,100,100,\nd,,100,100,\n"));
}

#[test]
fn of_several_paths_the_later_counts() {
    let desk = graded();
    desk.write("again/a/sum.py", ZERO_PY).write("again/c/sum.py", SUM_PY).write("r.csv", "id,name\nc,C\nd,D\n");
    desk.grader("grade 7a again --roster r.csv").exits(0);
    assert_eq!(scores(&desk, "results"), "a,,33.33,33.33,\nb,,33.33,33.33,\nc,C,100,100,\nd,D,,,\n");
    desk.grader("grade again 7a").exits(0);
    assert_eq!(scores(&desk, "results"), format!("{GRADED}c,,100,100,\n"));
    desk.write("mail/C/sum.py", SUM_PY).grader("grade 7a again mail -n").exits(0).says("graded apart from c");
}

#[test]
fn work_sent_to_mend_a_damaged_zip_outlasts_a_regrade() {
    let desk = graded();
    desk.write("7a/c/work.zip", "damaged").grader("grade 7a").exits(2);
    desk.write("again/c/sum.py", SUM_PY).grader("grade again --add").exits(0).says("JE  →  100 AC");
    desk.grader("grade 7a").exits(0);
    assert_eq!(scores(&desk, "results"), format!("{GRADED}c,,100,100,\n"));
}

#[test]
fn nothing_joins_unasked_and_the_command_that_is_given_joins_it() {
    let desk = graded();
    desk.write("late/c/sum.py", SUM_PY).grader("grade late --add").exits(0);
    fs::remove_dir_all(desk.path("7a")).unwrap();
    let ran = desk.write("b's work/b/sum.py", SUM_PY).grader("grade \"b's work\"").exits(0);
    assert_eq!(scores(&desk, "results"), "b,,100,100,\n");
    let again = desk.grader("grade \"b's work\" --add").exits(2);
    assert_eq!(again.stderr.trim_end().rsplit(": ").next(), ran.stderr.lines().next().unwrap().rsplit(": ").next());
    paste(&desk, ran).exits(0).says("33.33 WA  →  100 AC");
    assert_eq!(scores(&desk, "results"), "a,,100,100,\nb,,100,100,\nc,,100,100,\n");
}

#[test]
fn another_problem_of_the_same_class_is_joined_by_the_command_that_is_given() {
    let desk = graded();
    desk.write("problems/zero/problem.toml", "").test("testdata/zero/1", "", "0\n").write("7a/b/zero.py", ZERO_PY);
    let ran = desk.grader("grade 7a --problem zero").exits(0);
    assert_eq!(earlier(&desk), [GRADED]);
    paste(&desk, ran).exits(0);
    assert_eq!(scores(&desk, "results"), "a,,100,,100,\nb,,33.33,100,133.33,\n");
    desk.grader("grade 7a --problem sum").exits(0).says("no longer in the results: the problem zero");
}

#[test]
fn added_work_does_not_pass_to_another_class_at_the_same_path() {
    let desk = graded();
    desk.write("late/b/sum.py", SUM_PY).grader("grade late --add").exits(0);
    desk.write("7a/a/sum.py", "print(1)").write("7a/b/sum.py", "print(2)").grader("grade 7a").exits(0);
    assert_eq!(scores(&desk, "results"), "a,,0,0,\nb,,0,0,\n");
    assert!(earlier(&desk).contains(&"a,,100,100,\nb,,100,100,\n".to_owned()));
}

#[test]
fn added_work_is_judged_under_the_recorded_settings() {
    let desk = Desk::new();
    let program = |mark| format!("print(open('t.in').read(), file=open('t.out', 'w')) # {mark}");
    desk.test("tests/1", "1\n", "1\n").write("r.csv", "id,name\na,A\nb,B\nc,C\n");
    desk.write("7a/a-x.py", program("a")).write("late/b-y.py", program("b")).write("c/main.py", program("c"));
    let options = "-p tests --time-limit 3x --memory-limit 99 --files t --roster r.csv --pattern '{student}-*'";
    desk.grader(&format!("grade 7a {options}")).exits(0);
    let problems = results(&desk)["problems"].take();
    fs::remove_file(desk.path("r.csv")).unwrap();
    desk.grader("grade late --add --time-limit 1s").exits(2).says("with --time-limit 3x");
    desk.grader("-C late grade . --add --out ../results --memory-limit 99MiB").exits(0);
    desk.grader("grade c --add").exits(0).says("pattern fits nothing");
    assert_eq!(scores(&desk, "results"), "a,A,100,100,\nb,B,100,100,\nc,C,100,100,\n");
    assert_eq!(results(&desk)["problems"], problems);
}

#[test]
fn added_work_gets_the_limits_that_its_class_had_and_no_other_tests() {
    let desk = graded();
    desk.write("late/c/sum.py", SUM_PY).write("problems/sum/problem.toml", "time_limit = '5s'");
    desk.grader("grade late --add").exits(0).says("the limits have changed");
    assert_eq!(results(&desk)["problems"][0]["time_limit_ms"], 1000.0);

    let before = desk.test("week-2/sum/1", "7\n", "1\n").write("later/d/sum.py", SUM_PY).snapshot();
    desk.grader("grade later --add --problem week-2/sum").exits(2).says("other tests");
    desk.grader("grade later --add --problem week-2/sum --out elsewhere").exits(2).says("shows no class");
    assert!(desk.snapshot() == before);
    desk.write("problems/sum/problem.toml", "[compare]\ntolerance = 3").grader("grade later --add").exits(2);
    desk.grader("grade --rejudge").exits(0).says("tolerance 3").says("3 students");
    desk.grader("grade later --add").exits(0);
}

#[test]
fn a_regrade_rejudges_added_work_from_the_kept_sources() {
    let desk = graded();
    let padding = format!("# {}\n", "x".repeat(300_000));
    desk.write("late/c/sum.py", "import helper\nprint(helper.x)").write("late/c/helper.py", padding + "x = 42");
    desk.grader("grade late/c --add --one-student").exits(0);
    fs::remove_dir_all(desk.path("late")).unwrap();
    desk.test("testdata/sum/4", "40 2\n", "42\n").grader("grade 7a --no-cache").exits(0);
    assert_eq!(scores(&desk, "results"), "a,,100,100,\nb,,25,25,\nc,,50,50,\n");

    fs::remove_dir_all(desk.path("results/.grader/sources")).unwrap();
    desk.grader("grade 7a").exits(0).says("keep the earlier 50 WA");
    desk.test("testdata/sum/5", "0 0\n", "0\n").grader("grade 7a").exits(2).says("no exact copy");
    assert_eq!(scores(&desk, "results"), "a,,100,100,\nb,,40,40,\nc,,,,sum: JE\n");
}

#[test]
fn the_folder_moves_with_its_class_and_its_tests() {
    let desk = Desk::new();
    desk.test("old/t/1", "1 2\n", "3\n").write("old/7a/a/x.py", ZERO_PY).write("old/late/b/t.py", SUM_PY);
    desk.grader("-C old grade 7a -p t").exits(0);
    fs::rename(desk.path("old"), desk.path("new")).unwrap();
    paste(&desk, desk.grader("-C new grade late/b -p t")).exits(0);
    assert_eq!(scores(&desk, "new/results"), "a,,0,0,\nb,,100,100,\n");
}

#[test]
fn fresh_tests_are_the_same_for_added_work_and_new_for_all_in_a_regrade() {
    let desk = graded();
    desk.write("problems/sum/problem.toml", "generator = 'gen.py'\nreference = 'ref.py'");
    desk.write("problems/sum/gen.py", "import sys\nprint(sys.argv[1], 1)").write("problems/sum/ref.py", SUM_PY);
    desk.grader("grade 7a --fresh 2").exits(0);
    let problems = results(&desk)["problems"].take();
    desk.write("late/c/sum.py", SUM_PY).grader("grade late --add").exits(0);
    assert_eq!(results(&desk)["problems"], problems);
    let ran = desk.grader("grade 7a --fresh 2").exits(0);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    assert_eq!(crate::support::verdicts(&results(&desk)["results"][2]), "AC AC AC AC AC");
}

#[test]
fn an_absentee_who_goes_with_the_roster_is_named_and_backed_up() {
    let desk = graded();
    desk.write("r.csv", "id,name\na,A\nb,B\nc,C\n").grader("grade 7a --roster r.csv").exits(0);
    desk.grader("grade 7a").exits(0).says("no longer in the results: C (c)").says("had --roster r.csv");
    assert_eq!(earlier(&desk), ["a,A,100,100,\nb,B,33.33,33.33,\nc,C,,,\n"]);
    assert!(desk.snapshot().keys().any(|name| name.ends_with("-replaced/students/c.html")));
}

#[test]
fn diagnoses_of_unchanged_sources_stay() {
    let desk = graded();
    desk.write("7a/c/sum.py", "print(1 - 1)").write("7a/d/sum.py", "print([][1])");
    desk.grader("grade 7a --explain").exits(0);
    let explained = results(&desk);
    assert_eq!(explained["results"][1]["diagnosis"]["shared_with"][0], "c");
    desk.grader("grade 7a").exits(0);
    assert_eq!(results(&desk), explained);

    desk.write("7a/c/sum.py", SUM_PY).grader("grade 7a").exits(0);
    assert_eq!(results(&desk)["results"][1]["diagnosis"]["shared_with"], Value::Null);
    desk.test("testdata/sum/4", "1 1\n", "2\n").grader("grade 7a").exits(0);
    assert_eq!(results(&desk)["results"][3]["diagnosis"]["line"], 1);
}

#[test]
fn a_gradebook_is_not_filled_while_it_is_unclear_which_problems_count() {
    let sheet = |[a, b]: [&str; 2]| {
        format!("Student,ID,SIS Login ID,Section,Week 1 (7)\nPoints Possible,,,,30\nA,11,a,7a,{a}\nB,12,b,7a,{b}\n")
    };
    let desk = graded();
    desk.write("problems/old/problem.toml", "").test("testdata/old/1", "", "0\n").write("g.csv", sheet(["", ""]));
    desk.grader("grade 7a --gradebook g.csv").exits(0);
    assert_eq!(desk.read("results/gradebook.csv"), sheet(["30", "10"]));

    desk.write("7a/b/old.py", ZERO_PY).grader("grade 7a").exits(0).says("old (1 of 2 students), sum (2 of 2");
    desk.grader("grade 7a --gradebook g.csv").exits(2).says("--problem");
    assert!(!desk.path("results/gradebook.csv").exists());
    desk.grader("grade 7a --gradebook g.csv -p sum -p old").exits(0);
    assert_eq!(desk.read("results/gradebook.csv"), sheet(["15", "20"]));
    desk.write("late/a/old.py", "print(1)").grader("grade late/a --add --gradebook g.csv -p old").exits(0);
    assert_eq!(desk.read("results/gradebook.csv"), sheet(["15", "20"]));
}

#[test]
fn programs_that_open_files_are_told_the_option_that_offers_them() {
    let desk = Desk::with_sum("");
    for (input, output, option) in [("add.in", "add.out", "add"), ("input.txt", "output.txt", "input.txt,output.txt")] {
        let source = format!("print(sum(map(int, open('{input}').read().split())), file=open(\"{output}\", 'w'))");
        let option = format!("--files {option}");
        desk.write("7a/a/sum.py", source).grader("grade 7a").exits(0).says(&format!("{option}\n"));
        desk.grader("run 7a/a/sum.py").exits(1).says(&option);
        assert!(!desk.grader(&format!("grade 7a {option}")).exits(0).says("1 AC").stderr.contains("--files"));
        desk.grader(&format!("run 7a/a/sum.py {option}")).exits(0);
    }
    desk.write("problems/zero/problem.toml", "").test("testdata/zero/1", "", "0\n");
    desk.write("7b/a/zero.py", "open('zero.out', 'w').write('0')").write("7b/a/sum.py", SUM_PY);
    desk.grader("grade 7b").exits(0).says("--files '{problem}'");
    desk.grader("grade 7b --files '{problem}'").exits(0).says("2 AC");
    desk.grader("grade 7b --files ../x,y").exits(2).says("no folder");
}

#[test]
fn a_folder_of_packages_is_so_many_problems_for_added_work_too() {
    let desk = Desk::new();
    desk.write("contest/sum/problem.toml", "").test("contest/sum/tests/1", "1 2\n", "3\n");
    desk.write("contest/zero/problem.toml", "").test("contest/zero/tests/1", "", "0\n");
    desk.write("7a/s1/sum.py", SUM_PY).write("7a/s2/zero.py", ZERO_PY).write("late/s3/zero.py", ZERO_PY);
    desk.grader("grade 7a -p contest").exits(0);
    desk.grader("grade late/s3 --add").exits(0);
    assert_eq!(scores(&desk, "results"), "s1,,100,,100,\ns2,,,100,100,\ns3,,,100,100,\n");
}

/// A folder that the first release wrote, with `--explain`, a roster and `--time-limit 3s`. The late work of `b`, `c`
/// (with CRLF line ends) and `f` (in Latin-1) was added from folders that are gone, and `d` is absent.
fn version_1() -> Desk {
    let desk = Desk::with_sum("");
    let fixture = std::io::Cursor::new(include_bytes!("fixtures/results-version-1.zip"));
    zip::ZipArchive::new(fixture).unwrap().extract(&desk.root).unwrap();
    desk
}

#[test]
fn a_version_1_folder_is_regraded_and_loses_nothing() {
    let desk = version_1();
    let (before, diagnosis) = (scores(&desk, "results"), results(&desk)["results"][4]["diagnosis"].take());
    desk.write(
        "r.csv",
        ["a", "b", "c", "d", "e", "f"].map(|id| format!("{id},Student {}\n", id.to_uppercase())).concat(),
    );
    for _ in 0..2 {
        desk.grader("grade 7a --roster r.csv --time-limit 3s").exits(0).says("f, sum: it was not judged this time");
        assert_eq!(scores(&desk, "results"), before);
        assert_eq!((&results(&desk)["results"][4]["diagnosis"], &diagnosis["line"]), (&diagnosis, &1.into()));
        assert!(desk.read("results/students/f.html").contains("latin-1"));
    }
    desk.test("testdata/sum/4", "40 2\n", "42\n").grader("grade 7a").exits(2).says("no exact copy");
    assert_eq!(
        scores(&desk, "results"),
        "a,,100,100,\nb,Student B,100,100,\nc,Student C,50,50,\ne,,0,0,\nf,Student F,,,sum: JE\n"
    );
}

#[test]
fn a_version_1_folder_takes_late_work_under_its_limits() {
    let desk = version_1();
    let expected = scores(&desk, "results").replace("Student D,,,", "Student D,100,100,");
    desk.write("late/d/sum.py", SUM_PY).grader("grade late/d --add").exits(0).says("sum: 3 tests, 3 s,");
    assert_eq!(scores(&desk, "results"), expected);

    let desk = version_1();
    desk.write("late/Student D_14_assignsubmission_file/sum.py", SUM_PY).grader("grade late --add").exits(0);
    let scores = scores(&desk, "results");
    assert_eq!(Vec::from_iter(scores.lines().filter(|row| row.contains("Student D"))), ["14,Student D,100,100,"]);
}

#[test]
fn records_of_a_later_release_or_damaged_ones_are_refused_and_left_alone() {
    let desk = graded();
    for file in ["results/.grader/files.json", "results/.grader/submissions.json"] {
        let json = desk.read(file);
        let later = json.replace("\"version\":2", "\"version\":3");
        for (contents, cause) in [(&*later, "later release"), (&json[..40], "is damaged")] {
            let before = desk.write(file, contents).snapshot();
            desk.grader("grade 7a").exits(2).says(file).says(cause);
            assert!(desk.snapshot() == before);
        }
        desk.write(file, json);
    }
}
