//! What the pages show and hide, drawn from results that are made by hand.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use sha2::{Digest as _, Sha256};

use super::*;
use crate::compare::Excerpts;
use crate::content::Blob;
use crate::content::Digest;
use crate::results::*;

/// A sample and a hidden test.
fn problem() -> ProblemRecord {
    let test = |name: &str| TestRecord {
        name: name.into(),
        sample: name == "sample",
        input_hash: Digest::of_bytes(name.as_bytes()),
        answer_hash: Digest::of_bytes(b""),
    };
    ProblemRecord {
        id: "sum".into(),
        time_limit_ms: 1000.0,
        max_score: 100.0,
        seed: Some(987_654_321),
        tests: vec![test("sample"), test("secret")],
        ..ProblemRecord::default()
    }
}

/// Every text of the test starts with `mark`.
fn failed(name: &str, mark: &str) -> TestResult {
    let outputs = Excerpts::heads(format!("{mark}answer\n").as_bytes(), format!("{mark}output\n").as_bytes()).ok();
    let failure = Failure { input: format!("{mark}input"), input_bytes: 1, outputs, stderr: format!("{mark}stderr") };
    TestResult {
        name: name.into(),
        verdict: Verdict::WrongAnswer,
        message: format!("{mark}message"),
        jury_message: "JURYONLY".into(),
        failure: Some(failure.into()),
        ..TestResult::default()
    }
}

fn result(student: &str) -> SubmissionResult {
    SubmissionResult {
        student: student.into(),
        problem: "sum".into(),
        verdict: Verdict::WrongAnswer,
        score: Some(0.0),
        max_score: 100.0,
        message: "HIDDENsummary".into(),
        tests: vec![failed("sample", "OPEN"), failed("secret", "HIDDEN")],
        diagnosis: Some(Diagnosis {
            cell: None,
            kind: "index out of bounds".into(),
            message: "HIDDENdiagnosis".into(),
            test: Some("secret".into()),
            file: Some("HIDDENfile".into()),
            line: Some(2),
            shared_with: vec!["classmate".into()],
        }),
        ..SubmissionResult::default()
    }
}

fn pages(submissions: Vec<SubmissionResult>, extras: &Extras) -> BTreeMap<String, String> {
    let files = render(&Results::new(vec![problem()], submissions), extras).unwrap();
    files.into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
}

fn with_source(student: &str, text: &[u8]) -> Extras {
    let submitted = Submitted { source: Source::single("sum.py", Blob::from_bytes(text)), command: None };
    Extras { submissions: [((student.into(), "sum".into()), submitted)].into(), ..Extras::default() }
}

#[test]
fn a_students_page_shows_samples_and_nothing_of_hidden_tests_or_classmates() {
    let folder = tempfile::tempdir().unwrap();
    let analysis = folder.path().join("analysis.md");
    crate::files::write(&analysis, b"HIDDENanalysis").unwrap();
    let pair = SimilarPair {
        problem: "sum".into(),
        students: ["me".into(), "classmate".into()],
        score: 1.0,
        passages: vec![],
    };
    let extras = Extras {
        documents: [("sum".into(), Documents { statement: None, analysis: Some(analysis) })].into(),
        pictures: [(Digest::of_bytes(b"secret"), b"<svg/>".to_vec())].into(),
        pairs: vec![pair],
        ..with_source("classmate", b"HIDDENsource")
    };
    let pages = pages(vec![result("me"), result("classmate")], &extras);
    let (coach, student) = (&pages[REPORT], &pages["students/me.html"]);

    for part in ["input", "answer", "output", "stderr", "message"] {
        assert!(student.contains(&format!("OPEN{part}")) || student.contains(&format!(">{part}<")), "{part}");
    }
    assert!(student.contains("index out of bounds") && student.contains("line 2"));
    for secret in ["HIDDEN", "JURYONLY", "classmate", "987654321", "data:image", "<script"] {
        assert!(coach.contains(secret) && !student.contains(secret), "{secret}");
    }
}

#[test]
fn a_dialogues_sample_keeps_its_input_answer_and_picture_from_students() {
    let extras = Extras { pictures: [(Digest::of_bytes(b"sample"), b"<svg/>".to_vec())].into(), ..Extras::default() };
    for dialogue in [false, true] {
        let results = Results::new(vec![ProblemRecord { dialogue, ..problem() }], vec![result("me")]);
        let files = render(&results, &extras).unwrap();
        let [coach, student] = [0, 1].map(|at| str::from_utf8(&files[at].1).unwrap());
        for part in ["OPENinput", "OPENanswer", "data:image", "<h4>Input"] {
            assert!(coach.contains(part) && student.contains(part) != dialogue, "{part}");
        }
        assert!(student.contains("OPENmessage") && student.contains("OPENstderr"));
    }
}

#[test]
fn the_policy_names_the_reports_script() {
    assert_eq!(coach::SCRIPT_HASH, BASE64_STANDARD.encode(Sha256::digest(coach::SCRIPT)));
}

#[test]
fn full_feedback_shows_hidden_tests_but_still_no_classmate() {
    let page =
        &pages(vec![result("me")], &Extras { feedback: Feedback::Full, ..Extras::default() })["students/me.html"];
    assert!(page.contains("HIDDENinput") && page.contains("HIDDENstderr") && page.contains("HIDDENdiagnosis"));
    assert!(!page.contains("classmate") && !page.contains("JURYONLY"));
}

#[test]
fn a_student_sees_the_compilers_message_but_not_the_judges() {
    let said = |student: &str, verdict| SubmissionResult { verdict, tests: vec![], diagnosis: None, ..result(student) };
    let pages = pages(vec![said("ce", Verdict::CompileError), said("je", Verdict::JudgeError)], &Extras::default());
    assert!(pages["students/ce.html"].contains("HIDDENsummary"));
    assert!(!pages["students/je.html"].contains("HIDDEN"));
}

#[test]
fn a_test_that_moved_is_not_taken_for_the_sample_now_in_its_place() {
    let stale = SubmissionResult { tests: vec![failed("secret", "HIDDEN")], ..result("me") };
    assert!(!pages(vec![stale], &Extras::default())["students/me.html"].contains("HIDDEN"));
}

#[test]
fn a_languages_time_factor_is_shown_with_its_cause() {
    let slow = SubmissionResult { time_limit_ms: Some(3000.0), language: Some("python".into()), ..result("me") };
    assert!(pages(vec![slow], &Extras::default()).values().all(|page| page.contains("3 s (3 × 1 s for python)")));
}

#[test]
fn a_counterexample_whose_output_was_not_kept_claims_none() {
    let found = Counterexample { input: "1".into(), verdict: Verdict::TimeLimit, ..Counterexample::default() };
    let slow = SubmissionResult { counterexample: Some(found), tests: vec![], ..result("me") };
    for page in pages(vec![slow], &Extras::default()).values() {
        assert!(page.contains("A small input") && !page.contains("<h4>Output") && !page.contains("is empty"));
    }
}

#[test]
fn the_faulty_line_is_marked_and_bad_bytes_are_shown() {
    let extras = with_source("me", b"x = 1\r\nprint(a[x]) # \xff\x1b\r\n");
    let line = "<li class=\"fault\">print(a[x]) <i># \u{fffd}\\x1b</i>\n";
    assert!(pages(vec![result("me")], &extras).values().all(|page| page.matches(line).count() == 2));
}

#[test]
fn a_huge_test_set_keeps_its_failures_in_view() {
    let passed = TestResult { name: "easy".into(), verdict: Verdict::Accepted, ..TestResult::default() };
    let tests = [vec![passed; 10_000], vec![failed("last", "HIDDEN")]].concat();
    let page = &pages(vec![SubmissionResult { tests, ..result("me") }], &Extras::default())["students/me.html"];
    assert!(page.contains("<td>last") && page.contains("And 9701 more tests") && page.len() < 100_000);
}

#[test]
fn plain_ids_name_their_pages() {
    let pages = pages(["s01", "Ann Lee", "Нгуен"].map(result).to_vec(), &Extras::default());
    assert!(pages.keys().eq([REPORT, "students/Ann Lee.html", "students/s01.html", "students/Нгуен.html"]));
}

proptest! {
    #![proptest_config(crate::seeded(32))]

    #[test]
    fn every_student_gets_a_safe_page_of_their_own(
        ids in prop::collection::hash_set("(con|a|A|é|e\u{301}|\\.|/|_|#|%| |\0|я{150}){0,3}", 1..20),
    ) {
        let pages = pages(ids.iter().map(|id| result(id)).collect(), &Extras::default());
        let names: HashSet<_> = pages.keys().filter_map(|path| path.strip_prefix("students/")).map(str::to_lowercase).collect();
        prop_assert_eq!(names.len(), ids.len());
        for name in names {
            prop_assert!(name.len() < 255 && !name.starts_with('.') && !name.starts_with("con."), "{}", name);
            prop_assert!(!name.contains(['/', '#', '%', '\0']), "{}", name);
        }
    }
}
