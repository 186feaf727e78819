//! The `--out` folder over several runs.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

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
fn late_work_joins_its_class_and_outlasts_a_regrade() {
    let desk = graded();
    desk.write("late/b/sum.py", SUM_PY).write("later/c/sum.py", ZERO_PY);
    desk.grader("grade late").exits(0);
    desk.grader("grade later/c").exits(0);
    let all = "a,,100,100,\nb,,100,100,\nc,,33.33,33.33,\n";
    assert_eq!(scores(&desk, "results"), all);
    assert!(desk.read("results/students/a.html").contains("first_of_7a"));

    desk.grader("grade 7a").exits(0).says("keep 100 AC of the later work");
    assert_eq!(scores(&desk, "results"), all);
    desk.grader("grade 7a --add").exits(0);
    assert_eq!(scores(&desk, "results"), format!("{GRADED}c,,33.33,33.33,\n"));
}

#[test]
fn work_sent_to_mend_a_damaged_zip_outlasts_a_regrade() {
    let desk = graded();
    desk.write("7a/c/work.zip", "damaged").grader("grade 7a").exits(2);
    desk.write("again/c/sum.py", SUM_PY).grader("grade again").exits(0).says("JE  →  100 AC");
    desk.grader("grade 7a").exits(2);
    assert_eq!(scores(&desk, "results"), format!("{GRADED}c,,100,100,\n"));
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
fn next_weeks_homework_is_set_apart_though_every_name_is_the_same() {
    let desk = graded();
    desk.test("week-2/sum/1", "7\n", "1\n").write("7a/a/sum.py", "print(2)").write("7a/b/sum.py", "print(1)");
    let ran = desk.grader("grade 7a --problem week-2/sum").exits(0);
    assert!(!ran.stdout.contains("changed"));
    assert_eq!(earlier(&desk), [GRADED]);
    desk.write("late/c/sum.py", SUM_PY).grader("grade late").exits(0);
    assert_eq!(scores(&desk, "results"), format!("{GRADED}c,,100,100,\n"));
}

#[test]
fn one_problem_at_a_time_fills_one_table() {
    let desk = graded();
    desk.write("problems/zero/problem.toml", "").test("testdata/zero/1", "", "0\n").write("7a/b/zero.py", ZERO_PY);
    desk.grader("grade 7a --problem zero").exits(0);
    assert_eq!(scores(&desk, "results"), "a,,100,,100,\nb,,33.33,100,133.33,\n");
}

#[test]
fn kept_results_follow_a_change_of_tests_without_showing_hidden_ones() {
    let desk = graded();
    desk.write("late/c/sum.py", "print('sec' + 'ret')").grader("grade late").exits(0);
    desk.test("testdata/sum/sample/1", "0 0\n", "0\n")
        .grader("grade 7a")
        .exits(0)
        .says("late was judged on other tests");
    let results: serde_json::Value = serde_json::from_str(&desk.read("results/results.json")).unwrap();
    assert_eq!(crate::support::verdicts(&results["results"][2]), "SKIPPED WA WA WA");
    assert!(!desk.read("results/students/c.html").contains("secret"));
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
    desk.write("7a/b/sum.py", SUM_PY).grader("grade 7a --out elsewhere").exits(0);
    let report = desk.read("results/report.html");
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 16; exec \"$0\" grade 7a", env!("CARGO_BIN_EXE_grader")]);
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
        desk.command(&format!("grade late/{student}")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut grader in ["c", "d", "e", "f"].map(start) {
        assert!(grader.wait().unwrap().success());
    }
    assert_eq!(scores(&desk, "results").lines().count(), 6);
}
