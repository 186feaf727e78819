//! What other judges' packages load as.

use std::io::Write;
use std::time::Duration;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::{Disk, groups, names};
use crate::compare::Mode;
use crate::problem::{Award, Note};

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
    assert_eq!(problem.tests[3].validator_args.get("any.py"), ["n", "5"]);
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
        (vec![("p/problem.yaml", "limits: { time_multiplier: 2000 }")], "time multiplier"),
        (vec![SCORING, ("p/static_validator/run", "")], "static validator"),
        (in_secret("grading: custom"), "custom grader"),
        (in_secret("grader_flags: max"), "`max`"),
        (in_secret("reject_score: -1"), "`reject_score`"),
        (vec![("p/problem.yaml", "limits: { compilation_time: 90 }")], "`compilation_time`"),
        (vec![SCORING, ("p/include/default/t.txt", "1"), ("p/include/cpp/t.txt", "2")], "t.txt that differs"),
        (vec![SCORING, ("p/problem.toml", "exclude = 'secret/a/1'")], "`exclude` cannot be added"),
        (vec![("p/grade.properties", "dependencies = ,1")], "`dependencies`"),
        (vec![("p/task.yaml", "output_only_testcases: 0,1")], "`output_only_testcases`"),
        (vec![("p/task.yaml", "score_type: GroupMul")], "`score_type: GroupMul`"),
        (vec![("p/task.yaml", ""), ("p/gen/cases.gen", ""), ("p/gen/GEN", "generator.py 1")], "cases.gen"),
        (vec![("p/task.yaml", ""), ("p/gen/GEN", "1"), ("p/gen/generator.py", "#!/usr/bin/env pypy")], "python2"),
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

#[test]
fn no_file_of_settings_among_bare_tests_is_passed_over() {
    for file in [
        "init.yml",
        "problem.conf",
        "problem.json",
        "info.toml",
        "config.yml",
        "config.yaml",
        "testdata/config.yaml",
        "tests/data.yml",
        "Config.ini",
        "sum.properties",
        ".timelimit",
    ] {
        let disk = Disk::with(&[(&format!("p/{file}"), ""), ("p/notes.txt", ""), ("p/results/results.json", "")]);
        disk.add_tests("p", &["1"]);
        disk.refuses("p", file);
        disk.write("p/problem.toml", "");
        assert_eq!(names(&disk.load("p").unwrap()), ["1"]);
    }
}

#[test]
fn a_problem_toml_changes_only_what_it_names_in_a_package() {
    let disk = kattis(&[
        ("p/problem.yaml", "validation: custom\nlimits: { time_limit: 3, memory: 64 }"),
        ("p/output_validators/v.py", ""),
        ("p/gen.py", ""),
        ("p/problem.toml", "generator = 'gen.py'\nmemory_limit = 32"),
    ]);
    let problem = disk.load("p").unwrap();
    assert_eq!((problem.rules.limits.time.as_secs(), problem.rules.limits.memory.0), (3, 32 << 20));
    assert!(problem.generator.is_some() && problem.rules.checkers.len() == 1 && problem.testdata.is_none());

    let disk = Disk::with(&[("p/grade.properties", "groups=1-1,2-2"), ("p/checker.py", "")]);
    disk.add_tests("p", &["1", "2"]);
    disk.refuses("p", "checker = ");
    disk.write("p/problem.toml", "checker = 'checker.py'");
    let problem = disk.load("p").unwrap();
    assert_eq!((problem.groups.len(), problem.rules.checkers.len()), (2, 1));
}

#[test]
fn kattis_ignores_the_names_that_it_forbids_and_domjudge_does_not() {
    let disk = Disk::with(&[("p/problem.yaml", ""), ("p/submissions/accepted/a b.py", "")]);
    disk.add_tests("p/data/secret", &["1", "-old", "1 (copy)", "old tests/1"]);
    let problem = disk.load("p").unwrap();
    assert_eq!((names(&problem), problem.ignored.len(), problem.solutions.len()), (vec!["secret/1"], 4, 0));
    disk.write("p/domjudge-problem.ini", "");
    let problem = disk.load("p").unwrap();
    assert_eq!((problem.tests.len(), problem.macros), (4, vec!["DOMJUDGE".to_owned()]));
}

#[test]
fn a_kattis_sample_may_be_kept_from_teams() {
    let disk = kattis(&[SCORING, ("p/data/sample/2.yaml", "full_feedback: false"), ("p/data/sample/3.out", "")]);
    disk.add_tests("p/data/sample", &["2", "3"]);
    let open: Vec<bool> = disk.load("p").unwrap().tests.iter().map(|test| test.sample).collect();
    assert_eq!(open[..4], [true, false, false, false]);
}

#[test]
fn domjudge_awards_a_groups_score_once() {
    for mark in [("p/domjudge-problem.ini", ""), ("p/submissions/accepted/s.py", "# @EXPECTED_SCORE@: 40")] {
        let disk = kattis(&[
            SCORING,
            mark,
            ("p/data/testdata.yaml", "on_reject: continue"),
            ("p/data/secret/a/testdata.yaml", "accept_score: 10"),
            ("p/data/secret/b/testdata.yaml", "accept_score: 30"),
        ]);
        for (settings, expected) in [
            ("on_reject: continue", &["secret/a 10 All [1, 2] []", "secret/b 30 All [3, 4] []"][..]),
            ("on_reject: break", &["secret/a 10 All [1, 2] []", "secret/b 30 All [3, 4] [0]"]),
            ("on_reject: continue\ngrader_flags: avg", &["secret/a 5 All [1, 2] []", "secret/b 15 All [3, 4] []"]),
            ("grader_flags: min", &["secret 10 All [1, 2, 3, 4] []"]),
        ] {
            disk.write("p/data/secret/testdata.yaml", settings);
            assert_eq!(groups(&disk.load("p").unwrap()), [expected, &["unscored 0 Each [0] []"]].concat());
        }
    }
}

#[test]
fn cms_scores_as_task_maker_states_it() {
    let stated =
        |kind: &str, subtasks: &str| format!("n_input: 3\nscore_type: {kind}\nscore_type_parameters: {subtasks}");
    for (file, settings, expected) in [
        ("task.yaml", stated("Sum", "[[90, '000|001|002']]"), &["subtask1 90 Each [0, 1, 2] []"][..]),
        (
            "task.yaml",
            stated("GroupMin", "[{max_score: 40, testcases: ['001']}, {max_score: 60, testcases: ['000', '002']}]"),
            &["subtask1 40 Min [1] []", "subtask2 60 Min [0, 2] []"],
        ),
        ("task.yaml.orig", "score_type: sum".into(), &["subtask1 30 Each [0] []", "subtask2 70 Each [1, 2] []"]),
        ("task.yaml.orig", String::new(), &["subtask1 30 Min [0] []", "subtask2 70 Min [1, 2] []"]),
    ] {
        let plan = ("p/gen/GEN", "#ST: 30\n1\n#ST: 70\n2\n3");
        let problem =
            Disk::with(&[(&format!("p/{file}"), &settings), plan, ("p/gen/generator.py", "")]).load("p").unwrap();
        assert_eq!(groups(&problem), expected);
        assert_eq!(problem.macros, ["EVAL"]);
    }
}

#[test]
fn a_polygon_checker_with_no_agreed_scale_is_refused_until_it_is_named() {
    let xml = "<problem><judging><testset name='tests'><input-path-pattern>%d</input-path-pattern></testset></judging>\
               <assets><checker><source path='check.cpp'/></checker></assets></problem>";
    let disk = Disk::with(&[("p/problem.xml", xml), ("p/check.cpp", "quitf(_pc(100), \"half\");")]);
    disk.refuses("p", "calls `_pc`");
    disk.write("p/problem.toml", "checker = 'check.cpp'");
    disk.load("p").unwrap();
}

#[test]
fn a_common_name_for_settings_does_not_make_a_folder_the_problem_around_a_program() {
    let disk = Disk::with(&[("judge.toml", ""), ("config.yml", ""), ("s.py", "")]);
    assert_eq!(disk.workspace().enclosing_problem(&disk.path("s.py")), None);
}

#[test]
fn an_unsupported_formats_file_beside_a_problem_toml_is_noted() {
    let disk = Disk::with(&[("p/init.yml", ""), ("p/problem.toml", "")]);
    disk.add_tests("p", &["1"]);
    let notes = disk.load("p").unwrap().notes;
    assert!(matches!(&notes[..], [Note::Warning(text)] if text.contains("init.yml is DMOJ's")), "{notes:?}");
}
