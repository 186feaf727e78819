//! A damaged package is refused, or loads as a problem that the judge can rely on.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::Disk;

type Files = &'static [(&'static str, &'static str)];

/// Each has the tests that it names, and the files to damage.
const PACKAGES: [(&[&str], Files); 6] = [
    (
        &["data/sample/1.in", "data/sample/1.ans", "data/secret/a/1.in", "data/secret/a/1.ans"],
        &[
            (
                "problem.yaml",
                "type: scoring\nvalidator_flags: float_tolerance 1e-6\nlimits: {memory: 64, time_multiplier: 2}",
            ),
            ("data/secret/a/testdata.yaml", "accept_score: 30\ngrader_flags: min\nrange: 0 30\non_reject: break"),
            ("domjudge-problem.ini", "timelimit = 2"),
        ],
    ),
    (
        &[
            "data/sample/1.in",
            "data/sample/1.ans",
            "data/secret/a/1.in",
            "data/secret/a/1.ans",
            "submissions/accepted/a.py",
        ],
        &[
            (
                "problem.yaml",
                "problem_format_version: 2025-09\ntype: scoring\nlimits: {time_limit: 1.5, time_resolution: 1}",
            ),
            ("data/secret/a/test_group.yaml", "max_score: 100\nscore_aggregation: sum\nrequire_pass: sample"),
            ("submissions/submissions.yaml", "accepted/*: {score: [1, 100], secret/a: {permitted: [AC]}}"),
        ],
    ),
    (
        &["tests/01", "tests/01.a", "tests/02", "tests/02.a", "check.cpp"],
        &[(
            "problem.xml",
            r#"<problem><judging><testset name="tests"><time-limit>1000</time-limit><memory-limit>268435456</memory-limit>
            <test-count>2</test-count><input-path-pattern>tests/%02d</input-path-pattern>
            <answer-path-pattern>tests/%02d.a</answer-path-pattern>
            <tests><test method="manual" group="1" points="40"/><test method="manual" group="2" points="60"/></tests>
            <groups><group name="1" points-policy="each-test"/><group name="2" points-policy="complete-group">
            <dependencies><dependency group="1"/></dependencies></group></groups></testset></judging>
            <assets><checker><source path="check.cpp" type="cpp.g++17"/></checker></assets></problem>"#,
        )],
    ),
    (
        &["input/input0.txt", "output/output0.txt", "input/input1.txt", "output/output1.txt"],
        &[
            ("task.yaml", "name: a\ntime_limit: 1.5\nmemory_limit: 64\npublic_testcases: 0"),
            ("gen/GEN", "#ST: 40\n1\n#ST: 60\n2"),
        ],
    ),
    (
        &["a.01.in", "a.01.sol", "a.02.in", "a.02.sol"],
        &[("grade.properties", "time=1\nmemory=64\npoints=100\ngroups=1-1,2-2\nweights=40,60")],
    ),
    (
        &["T1/A.INP", "T1/A.OUT"],
        &[(
            "Settings.cfg",
            r#"<ExamInformation Mark="1" TimeLimit="1" MemoryLimit="64"><TestCase Name="T1" Mark="2"/></ExamInformation>"#,
        )],
    ),
];

const NOISE: [&str; 16] =
    ["", "0", "-1", "1", "2", "1e308", "1e-320", "99999999999", "nan", ".inf", "../..", "\n", "[", "\"", "я", "sample"];

fn lay_out(package: usize) -> Disk {
    let (tests, files) = PACKAGES[package];
    let disk = Disk::with(&[]);
    tests.iter().for_each(|name| disk.write(&format!("p/{name}"), "1\n"));
    files.iter().for_each(|(name, text)| disk.write(&format!("p/{name}"), text));
    disk
}

#[test]
fn the_undamaged_packages_load() {
    (0..PACKAGES.len()).for_each(|package| assert!(!lay_out(package).load("p").unwrap().tests.is_empty()));
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn a_damaged_package_is_refused_or_sound(package in 0..PACKAGES.len(), file: Index, word: Index, noise in select(&NOISE[..])) {
        let (name, text) = file.get(PACKAGES[package].1);
        let words: Vec<&str> = text.split(|letter: char| !letter.is_alphanumeric() && letter != '.').filter(|word| !word.is_empty()).collect();
        let word = word.get(&words);
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        let disk = lay_out(package);
        disk.write(&format!("p/{name}"), &[&text[..start], noise, &text[start + word.len()..]].concat());

        let Ok(problem) = disk.load("p") else { return Ok(()) };
        let limits = problem.rules.limits;
        prop_assert!((1..=86_400_000).contains(&limits.time.as_millis()) && (1..=1 << 40).contains(&limits.memory.0), "{limits:?}");
        if let Some(rule) = problem.derived_time {
            prop_assert!(!rule.step.is_zero() && (0.0..=1e6).contains(&rule.factor) && rule.step.as_secs() <= 86_400, "{rule:?}");
        }
        for (index, group) in problem.groups.iter().enumerate() {
            prop_assert!(group.points.is_finite() && group.points >= 0.0, "{group:?}");
            prop_assert!(group.requires.iter().all(|required| *required < index));
            prop_assert!(group.members.iter().all(|member| member.test < problem.tests.len() && member.worth >= 0.0), "{group:?}");
        }
        let is_grouped = |test| problem.groups.iter().flat_map(|group| &group.members).any(|member| member.test == test);
        prop_assert!((0..problem.tests.len()).all(is_grouped));
    }
}
