use std::io::Write;
use std::time::Duration;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::{Disk, groups, names};
use crate::compare::Mode;
use crate::problem::Award;

fn kattis(files: &[(&str, &str)]) -> Disk {
    let disk = Disk::with(files);
    disk.add_tests("p/data", &["sample/1", "secret/a/1", "secret/a/2", "secret/b/1", "secret/b/2"]);
    disk
}

const SCORING: (&str, &str) = ("p/problem.yaml", "type: scoring");

#[test]
fn legacy_scoring_stops_at_the_first_rejection_by_default() {
    let problem = kattis(&[SCORING]).load("p").unwrap();
    assert_eq!(
        groups(&problem),
        ["sample 1 Each [0] []", "secret/a 2 Each [1, 2] [0]", "secret/b 2 Each [3, 4] [0, 1]"]
    );
    assert_eq!(problem.groups[1].score([Award::NONE, Award::FULL].into_iter()), 0.0);
    assert_eq!(problem.groups[1].score([Award::FULL, Award::NONE].into_iter()), 1.0);
}

#[test]
fn legacy_settings_are_inherited_key_by_key() {
    let disk = kattis(&[
        SCORING,
        ("p/data/testdata.yaml", "on_reject: continue\ngrader_flags: ignore_sample\naccept_score: 60"),
        ("p/data/secret/testdata.yaml", "grader_flags: avg"),
        ("p/data/secret/b/testdata.yaml", "grader_flags: sum min\naccept_score: 20\ninput_validator_flags: n 5"),
    ]);
    let problem = disk.load("p").unwrap();
    assert_eq!(groups(&problem), ["sample 0 Each [0] []", "secret/a 30 Each [1, 2] []", "secret/b 10 Min [3, 4] []"]);
    assert_eq!(problem.tests[3].validator_args[""], ["n", "5"]);
}

#[test]
fn a_newer_test_has_its_own_arguments_and_files() {
    let disk = kattis(&[
        ("p/problem.yaml", "problem_format_version: 2025-09\nconstants: { eps: 0.5 }"),
        ("p/data/secret/test_group.yaml", "args: [n, 1]\noutput_validator_args: [float_absolute_tolerance, '{{eps}}']"),
        ("p/data/secret/a/2.yaml", "args: []"),
        ("p/data/secret/a/2.files/words.in", ""),
    ]);
    let problem = disk.load("p").unwrap();
    let (first, second) = (&problem.tests[1].setup, &problem.tests[2].setup);
    assert_eq!((problem.tests.len(), first.args.join(" "), second.args.len()), (5, "n 1".to_owned(), 0));
    assert!(second.files.contains_key("words.in"));
    assert_eq!(second.comparison.unwrap().tolerance.unwrap().absolute, Some(0.5));
    assert_eq!(problem.rules.comparison.tolerance, None);
}

#[test]
fn what_would_change_a_verdict_is_refused_by_name() {
    let in_secret = |text| vec![SCORING, ("p/data/secret/testdata.yaml", text)];
    for (files, name) in [
        (vec![("p/problem.yaml", "problem_format_version: 2031-01")], "2031-01"),
        (vec![("p/problem.yaml", "type: submit-answer")], "submit-answer"),
        (vec![("p/problem.yaml", "grading: { objective: min }")], "objective: min"),
        (vec![("p/problem.yaml", "languages: [cpp]")], "`languages`"),
        (vec![("p/problem.yaml", "validator_flags: fuzzy")], "no flag `fuzzy`"),
        (vec![("p/problem.yaml", "validation: custom")], "output validator"),
        (vec![("p/problem.yaml", "limits:\n  memory: lots")], "line 2"),
        (vec![SCORING, ("p/static_validator/run", "")], "static validator"),
        (in_secret("grading: custom"), "custom grader"),
        (in_secret("grader_flags: max"), "`max`"),
        (in_secret("reject_score: -1"), "`reject_score`"),
        (vec![("p/init.yml", "")], "init.yml"),
        (vec![("p/task.yaml", ""), ("p/check/manager.cpp", "")], "communication task"),
        (vec![("p/task.yaml", "n_input: 0\nscore_type: GroupThreshold\nscore_type_parameters: []")], "GroupThreshold"),
        (vec![("p/task.yaml", ""), ("p/gen/cases.gen", "")], "cases.gen"),
        (
            vec![("p/problem.xml", "<problem><judging run-count='2'><testset name='tests'/></judging></problem>")],
            "run-count",
        ),
        (vec![("p/Settings.cfg", "<ExamInformation EvaluatorName='C7External.dll'/>")], "C7External"),
    ] {
        kattis(&files).refuses("p", name);
    }
}

#[test]
fn tests_that_bapctools_has_yet_to_make_are_missed() {
    let disk =
        Disk::with(&[("p/problem.yaml", ""), ("p/generators/generators.yaml", "data: { secret: { data: [] } }")]);
    disk.add_tests("p/data", &["sample/1"]);
    assert_eq!(names(&disk.load("p").unwrap()), ["sample/1"]);
    disk.write("p/generators/generators.yaml", "data: { secret: { data: [{ ~: gen.py 1 }] } }");
    disk.refuses("p", "have not been generated");
}

#[test]
fn cms_subtasks_share_the_tests_that_they_depend_on() {
    let plan = "# ST: 30\n#STNAME: a\n#STDEP: b\n1 # one\n#ST: 30\n#STNAME: b\n2\n\n#ST: 40\n#STDEP: *\n'3 4'";
    let disk = Disk::with(&[("p/task.yaml", "infile: ''"), ("p/gen/GEN", plan), ("p/gen/generator.py", "")]);
    let problem = disk.load("p").unwrap();
    assert_eq!(groups(&problem), ["a 30 Min [0, 1] []", "b 30 Min [1] []", "subtask3 40 Min [0, 1, 2] []"]);
    assert_eq!(problem.tests[2].recipe.as_ref().unwrap().generator.args, ["3 4"]);
    assert_eq!((problem.rules.input_file, problem.rules.output_file.as_deref()), (None, Some("output.txt")));

    disk.write("p/task.yaml", "n_input: 3\nscore_type: GroupMin\nscore_type_parameters: [[70, '00[02]']]");
    assert_eq!(groups(&disk.load("p").unwrap()), ["subtask1 70 Min [0, 2] []", "unscored 0 Each [1] []"]);
}

#[test]
fn themis_settings_may_be_compressed() {
    let settings = "<ExamInformation InputFile='A.INP' EvaluatorName='C1LinesWordsIgnoreCase.dll' Mark='0.5' TimeLimit='2'>\
                    <TestCase Name='test2' Mark='3' TimeLimit='-1'/></ExamInformation>";
    let disk =
        Disk::with(&[("a/Test1/A.INP", ""), ("a/Test1/A.OUT", ""), ("a/Test2/A.INP", ""), ("a/Test2/A.OUT", "")]);
    let mut compressed = ZlibEncoder::new(Vec::new(), Compression::default());
    compressed.write_all(settings.as_bytes()).unwrap();
    for bytes in [settings.as_bytes(), &compressed.finish().unwrap()] {
        std::fs::write(disk.path("a/Settings.cfg"), bytes).unwrap();
        let problem = disk.load("a").unwrap();
        assert_eq!(groups(&problem), ["tests 3.5 Each [0, 1] []"]);
        let rules = problem.rules;
        assert_eq!(
            (rules.limits.time, rules.comparison.mode, rules.comparison.ignore_case),
            (Duration::from_secs(2), Mode::Lines, true)
        );
    }
}

#[test]
fn bulgarian_weights_are_shares_of_the_points() {
    let disk = Disk::with(&[("p/grade.properties", "# limits\r\ntime=0.3\r\ngroups=1-1, 2-3\r\nweights=1,3\r\n")]);
    disk.add_tests("p/tests", &["p.01", "p.02", "p.03"]);
    let problem = disk.load("p").unwrap();
    assert_eq!(groups(&problem), ["group1 25 Min [0] []", "group2 75 Min [1, 2] []"]);
    assert_eq!(problem.rules.limits.time, Duration::from_millis(300));
    disk.write("p/grade.properties", "groups=1-2");
    disk.refuses("p", "must cover all 3 tests");
}
