//! The class of examples/beginners.

use crate::support::*;

#[test]
fn twenty_beginners_get_the_marks_that_a_teacher_would_give() {
    let (desk, workspace) = (Desk::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/beginners"));
    let out = desk.path("results");
    let command = format!("-C '{workspace}' grade class --explain --format json --out '{}'", out.display());
    let results = desk.grader(&command).exits(0).json();
    let entry = |student: &str, problem: &str| {
        let mut entries = results["results"].as_array().unwrap().iter();
        entries.find(|entry| entry["student"] == student && entry["problem"] == problem).unwrap()
    };

    let marks = std::fs::read_to_string(format!("{workspace}/marks.csv")).unwrap();
    assert_eq!(marks.lines().count(), 61);
    for row in marks.lines().skip(1) {
        let [student, problem, mark, _] = Vec::from_iter(row.split(','))[..] else { panic!("{row}") };
        assert_eq!(entry(student, problem)["score"].as_f64(), mark.parse().ok(), "{:#}", entry(student, problem));
    }

    for (student, problem, kind) in [
        ("s03", "leap", "the function is_leap prints its result instead of returning it"),
        ("s03", "marks", "the function average prints its result instead of returning it"),
        ("s07", "leap", "there is no function named is_leap, but there is isLeap"),
        ("s19", "leap", "there is no function named is_leap, but there is leap_year"),
        ("s07", "marks", "there is no function named average, but there is avarage"),
        ("s13", "marks", "there is no function named passed"),
        ("s18", "leap", "the function is_leap has other parameters than the task asks for"),
    ] {
        assert_eq!(entry(student, problem)["diagnosis"]["kind"], kind);
    }
    desk.grader(&format!("-C '{workspace}' check --strict")).exits(0);
}
