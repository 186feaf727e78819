//! What a problem.toml and a bare folder load as.

use std::time::Duration;

use super::{Disk, Workspace, groups, names};
use crate::problem::seed_from;
use crate::units::Size;

fn sum(config: &str, tests: &[&str]) -> Disk {
    let disk = Disk::with(&[("judge.toml", ""), ("problems/sum/problem.toml", config), ("problems/sum/main.py", "")]);
    disk.add_tests("testdata/sum", tests);
    disk
}

#[test]
fn an_empty_file_spreads_the_points_over_tests_in_natural_order() {
    let problem = sum("", &["10", "2", "sample/1", "big/1"]).load("sum").unwrap();
    assert_eq!(names(&problem), ["sample/1", "2", "10", "big/1"]);
    assert_eq!(groups(&problem), ["sample 0 Each [0] []", "tests 100 Each [1, 2, 3] []"]);
    assert!(problem.tests[0].sample && !problem.tests[1].sample);
    assert!(problem.defaults.time && problem.defaults.io && problem.defaults.comparison);
}

#[test]
fn a_limit_is_the_problems_or_the_workspaces_or_the_default() {
    let disk = sum("time_limit = 2.5", &[]);
    disk.write("judge.toml", "time_limit = '3s'\nmemory_limit = 64");
    let problem = disk.load("sum").unwrap();
    let limits = problem.rules.limits;
    assert_eq!(
        (limits.time, limits.memory, limits.output),
        (Duration::from_millis(2500), Size::mib(64), Size::mib(64))
    );
    assert_eq!((problem.defaults.time, problem.defaults.memory, problem.defaults.output), (false, false, true));
}

#[test]
fn groups_share_tests_and_follow_those_that_they_require() {
    let config = "[[group]]\nname = 'b'\nscoring = 'min'\nrequires = 'a'\ntests = ['a/2', 'sample']\n\
                  [[group]]\nname = 'a'\npoints = 30";
    let problem = sum(config, &["a/1", "a/2", "b/1", "sample/1"]).load("sum").unwrap();
    assert_eq!(groups(&problem), ["sample 0 Each [0] []", "a 30 Each [2, 3] []", "b 70 Min [0, 1, 3] [1]"]);
    assert_eq!(problem.tests[3].group, "a");
}

#[test]
fn a_stored_test_keeps_its_recipe_and_an_excluded_one_shifts_no_seed() {
    let config = "generator = 'main.py'\nexclude = 'g/r-1'\n[[generate]]\nname = 'r'\ngroup = 'g'\ncount = 3\nsize = 7\nargs = '-n 5'";
    let problem = sum(config, &["g/r-2"]).load("sum").unwrap();
    assert_eq!(names(&problem), ["g/r-2", "g/r-3"]);
    assert!(problem.tests[0].input.is_some() && problem.tests[1].input.is_none());
    let seed = seed_from(&["sum", "g", "r", "2"]).to_string();
    assert_eq!(problem.tests[0].recipe.as_ref().unwrap().generator.args, ["-n", "5", &seed, "7"]);
}

#[test]
fn an_input_with_no_answer_needs_a_reference() {
    for (config, tests, strays) in [("", 1, 3), ("reference = 'main.py'", 2, 2)] {
        let disk = sum(config, &["1"]);
        for name in ["2.in", "3.ans", "notes.txt", ".gitkeep"] {
            disk.write(&format!("testdata/sum/{name}"), "");
        }
        let problem = disk.load("sum").unwrap();
        assert_eq!((problem.tests.len(), problem.strays.len()), (tests, strays), "{config}");
    }
}

#[test]
fn every_path_to_a_problem_loads_the_same_one() {
    let disk = sum("title = 'Sum'", &["1"]);
    for name in ["problems/sum", "problems/sum/problem.toml", "testdata/sum"] {
        let problem = disk.load(name).unwrap();
        assert_eq!((problem.title.as_str(), problem.tests.len()), ("Sum", 1), "{name}");
        assert_eq!(disk.workspace().enclosing_problem(&disk.path(name)).as_deref(), Some("sum"));
    }
    assert_eq!(disk.workspace().enclosing_problem(&disk.path("problems")), None);
    disk.refuses("sun", "did you mean `sum`?");
}

#[test]
fn a_package_encloses_its_files_but_not_a_workspace_below_it() {
    let disk =
        Disk::with(&[("p/problem.yaml", ""), ("p/sub/a.py", ""), ("p/course/judge.toml", ""), ("p/course/a.py", "")]);
    let found = disk.workspace().enclosing_problem(&disk.path("p/sub/a.py")).unwrap();
    assert_eq!(disk.workspace().load(&found, &disk.cache).unwrap().id, "p");
    let course = Workspace::find(&disk.path("p/course")).unwrap();
    assert_eq!(course.enclosing_problem(&disk.path("p/course/a.py")), None);
}

#[test]
fn dropped_in_folders_and_zips_are_problems() {
    let disk = Disk::with(&[
        ("judge.toml", ""),
        ("problems/p10.zip", ""),
        ("problems/README.md", ""),
        ("problems/.git/x", ""),
    ]);
    disk.add_tests("problems/p9/tests", &["1"]);
    assert_eq!(disk.workspace().problem_ids().unwrap(), ["p9", "p10"]);
    assert_eq!(names(&disk.load("p9").unwrap()), ["1"]);
}

#[test]
fn folders_named_like_roles_or_alike_inside_stay_groups() {
    let disk = Disk::with(&[]);
    disk.add_tests("p", &["input/01", "output/01"]);
    assert_eq!(names(&disk.load("p").unwrap()), ["input/01", "output/01"]);
}

#[test]
fn olympiad_layouts_give_away_their_file_names() {
    let disk = Disk::with(&[
        ("bai1/Test2/BAI1.INP", ""),
        ("bai1/Test2/bai1.out", ""),
        ("bai1/Test10/bai1.inp", ""),
        ("bai1/Test10/BAI1.OUT", ""),
        ("plus/plus1.in", ""),
        ("plus/plus1.out", ""),
    ]);
    let themis = disk.load("bai1").unwrap();
    assert_eq!(names(&themis), ["Test2", "Test10"]);
    assert!(themis.rules.input_file.unwrap().eq_ignore_ascii_case("bai1.inp"));
    assert_eq!(disk.load("plus").unwrap().rules.output_file.as_deref(), Some("plus.out"));
}

#[test]
fn a_bare_folder_with_a_checker_is_not_judged_without_it() {
    let disk = Disk::with(&[("p/checker.cpp", "")]);
    disk.add_tests("p", &["1"]);
    disk.refuses("p", "checker.cpp looks like a checker");
    disk.write("p/problem.toml", "checker = 'checker.cpp'");
    assert_eq!(disk.load("p").unwrap().rules.checkers.len(), 1);
}

#[test]
fn tests_are_in_the_order_in_which_their_groups_are_declared() {
    let declared =
        "[[group]]\nname = 'small'\n[[group]]\nname = 'edge'\ntests = ['loose', 'large/2']\n[[group]]\nname = 'large'";
    let disk = Disk::with(&[("p/problem.toml", declared)]);
    disk.add_tests("p", &["edge/1", "large/10", "large/2", "loose", "sample/1", "small/1"]);
    assert_eq!(names(&disk.load("p").unwrap()), ["sample/1", "small/1", "edge/1", "loose", "large/2", "large/10"]);
}
