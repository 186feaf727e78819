//! `grader init`, `new` and `list`.

use crate::support::Desk;

#[test]
fn the_starter_works_at_once() {
    let desk = Desk::new();
    desk.grader("init school").exits(0).says("cd school");
    desk.grader("-C school check --strict").exits(0).says("1 verified");
    let results = desk.grader("-C school grade class --format json").exits(0).json();
    let verdicts: Vec<_> = results["results"].as_array().unwrap().iter().map(|entry| &entry["verdict"]).collect();
    assert_eq!(verdicts, ["AC", "WA", "RE"]);
}

#[test]
fn nothing_is_overwritten() {
    for file in ["judge.toml", "class/s02/max-subarray.cpp", "testdata"] {
        let desk = Desk::new();
        let before = desk.write(file, "").snapshot();
        desk.grader("init").exits(2);
        assert_eq!(desk.snapshot(), before);
    }
    let desk = Desk::with_sum("title = 'Mine'");
    let before = desk.snapshot();
    for id in ["sum", "SUM", "../up", ".hidden", "''"] {
        desk.grader(&format!("new {id}")).exits(2);
    }
    assert_eq!(desk.snapshot(), before);
}

#[test]
fn a_skeleton_is_sound_once_its_settings_are_switched_on() {
    let desk = Desk::new();
    desk.grader("new total").exits(2).says("grader init");
    desk.write("judge.toml", "").grader("new total").exits(0);
    desk.grader("check").exits(1).says("it has no tests");

    let skeleton = desk.read("problems/total/problem.toml");
    let settings = skeleton.lines().map(|line| line.trim_start_matches("# "));
    let settings = settings.filter(|line| line.contains(" = ") || line.starts_with('['));
    let settings: Vec<_> = settings.take_while(|line| *line != "[solutions]").collect();
    desk.write("problems/total/problem.toml", settings.join("\n")).grader("gen").exits(0).says("10 files added");
    desk.grader("check --strict").exits(0);
}

#[test]
fn problems_are_listed_by_topic_and_difficulty() {
    let desk = Desk::with_sum("");
    for (id, topic, difficulty) in [("a", "trees", "easy"), ("b", "bfs", "hard"), ("c", "bfs", "Medium")] {
        desk.write(format!("problems/{id}/problem.toml"), format!("topics = '{topic}'\ndifficulty = '{difficulty}'"));
    }
    let ids = |args: &str| {
        let table = desk.grader(&format!("list {args}")).stdout;
        table.lines().skip(1).filter_map(|line| line.split(' ').next()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([ids(""), ids("--topic BFS"), ids("--difficulty easy")], ["c b a sum", "c b", "a"]);
    desk.write("problems/b/problem.toml", "oops");
    let listed = desk.grader("list --format json").exits(2).says("problems/b/problem.toml").json();
    assert_eq!(listed["problems"][2]["tests"], 3);
}
