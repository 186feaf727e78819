//! `grader grade` on each layout, with rosters and gradebooks.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use crate::support::{Desk, Ran, SUM_CPP, SUM_PY};

/// Right on one test of the three.
pub const ZERO_PY: &str = "print(0)\n";

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn marks(ran: &Ran) -> Vec<String> {
    let mark = |entry: &serde_json::Value| {
        format!("{} {}", entry["student"].as_str().unwrap(), entry["verdict"].as_str().unwrap())
    };
    ran.json()["results"].as_array().unwrap().iter().map(mark).collect()
}

#[test]
fn every_layout_is_graded_from_its_zip() {
    let layouts = [
        ("7a/11/sum.py", "7a/12/Sum (1).PY.txt", ""),
        ("11.py", "12.py", "--problem sum"),
        ("sum/11.py", "sum/12/main.py", ""),
        ("contest/source/11/sum/sum.py", "contest/source/12/sum.py", ""),
        ("hw-submissions/hw-11/sum.py", "hw-submissions/hw-12/src/main.py", ""),
        ("Ученик А_11_assignsubmission_file/sum.py", "Ученик Б_12_assignsubmission_file_/sum.py", ""),
        ("Học Sinh_11_assignsubmission_file_sum.py", "Học Sinh_12_assignsubmission_file_sum.py", ""),
        ("a_11_901_sum.py", "b_LATE_12_902_sum-1.py", ""),
        ("H_W_11_attempt_2021-12-10-22-29-43_sum.py", "H_W_12_attempt_2021-12-10-22-29-43_sum.py", ""),
        ("11-7 - A - Dec 5, 2024 1149 AM - sum.py", "12-7 - B - Dec 5, 2024 149 PM/sum.py", ""),
        ("x\\hw (11).py", "y\\hw (12).py", "--pattern '*/hw ({student}).*'"),
    ];
    let desk = Desk::with_sum("");
    for (right, wrong, args) in layouts {
        desk.write(
            "d.zip",
            zip(&[(right, SUM_PY.as_bytes()), (wrong, ZERO_PY.as_bytes()), ("__MACOSX/._sum.py", b"")]),
        );
        let ran = desk.grader(&format!("grade d.zip --format json {args}")).exits(0);
        assert_eq!(marks(&ran), ["11 AC", "12 WA"], "{right}");
        assert!(!ran.stderr.contains("not judged"), "{}", ran.stderr);
    }
}

#[test]
fn programs_of_several_files_and_executables_are_judged() {
    let desk = Desk::with_sum("");
    let main = "#include <cstdio>\n#include \"Add.h\"\nint main() { long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\", add(a, b)); }";
    desk.write("class/a/sum.cpp", main).write("class/a/add.h", "long add(long, long);");
    desk.write("class/a/add.cpp", "long add(long a, long b) { return a + b; }").write("class/a/draft.cpp", "not C++");
    desk.write("class/b/sum.py", "import lib.add").write("class/b/lib/add.py", SUM_PY);
    desk.write("class/c/sum", "#!/bin/sh\nread a b; echo $((a + b))\n");
    desk.write(
        "class/d/sum.py",
        [0xff, 0xfe].into_iter().chain(SUM_PY.bytes().flat_map(|byte| [byte, 0])).collect::<Vec<_>>(),
    );
    desk.write("class/e/sum.py", "import add");
    let ran = desk.grader("grade class --format json").exits(0).says("a/draft.cpp");
    assert_eq!(marks(&ran), ["a AC", "b AC", "c AC", "d AC", "e RE"]);
}

#[test]
fn damage_and_ambiguity_cost_only_their_student() {
    let desk = Desk::with_sum("");
    let inner = zip(&[("sum.py", SUM_PY.as_bytes())]);
    let files: [(&str, &[u8]); 5] = [
        ("a/w.zip", &inner),
        ("b/w.zip", &inner[..40]),
        ("c/sum.py", b"#damage me"),
        ("d/sum.py", b"1"),
        ("d/sum.cpp", SUM_CPP.as_bytes()),
    ];
    let mut download = zip(&files);
    let at = download.windows(7).position(|part| part == b"#damage").unwrap();
    download[at] = b'!';
    desk.write("d.zip", download);
    let ran =
        desk.grader("grade d.zip --format json").exits(2).says("c/sum.py: it is damaged").says("d/sum.py, d/sum.cpp");
    assert_eq!(marks(&ran), ["a AC", "b JE", "c JE", "d JE"]);
    assert!(desk.read("results/scores.csv").contains("a,,100,100,\nb,,,,sum: JE\n"));
}

#[test]
fn the_only_problem_takes_a_name_that_a_classmate_gave_to_a_module() {
    let desk = Desk::with_sum("");
    desk.write("class/a/sum.py", "import add").write("class/a/add.py", SUM_PY).write("class/b/add.py", SUM_PY);
    let ran = desk.grader("grade class --format json").exits(0).says("b/add.py was taken for sum");
    assert_eq!(marks(&ran), ["a AC", "b AC"]);
}

#[test]
fn a_dry_run_shows_the_matches_and_writes_nothing() {
    let desk = Desk::with_sum("");
    desk.write("class/a/sum.py", SUM_PY).write("class/a/essay\x1b[2J.pdf", "").write("class/a/.DS_Store", "");
    desk.write("roster.csv", "ID;Name\r\nA;Student A\r\nb;Student B\r\n");
    let ran = desk.grader("grade class --dry-run --roster roster.csv").exits(0);
    let ran = ran
        .says("Student A (a)  sum      a/sum.py\nStudent B (b)  sum      MISSING")
        .says("a/essay")
        .says("a/.DS_Store");
    assert!(!ran.stdout.contains('\x1b') && !desk.path("results").exists());
    assert_eq!(
        desk.grader("grade class --dry-run --format json").json()["students"][0]["submissions"]["sum"]["file"],
        "a/sum.py"
    );
}

#[test]
fn a_problem_that_nobody_submitted_may_be_broken() {
    let desk = Desk::with_sum("");
    desk.write("problems/draft/problem.toml", "time_limt = 1").write("class/a/sum.py", SUM_PY);
    desk.grader("grade class").exits(0);
    desk.write("class/a/draft.py", "").grader("grade class").exits(2).says("time_limt");
}

#[test]
fn the_reports_command_repeats_a_submission_from_a_zip() {
    let desk = Desk::with_sum("");
    desk.write("d.zip", zip(&[("a_11_901_sum-1.py", ZERO_PY.as_bytes()), ("b_12_902_sum.py", SUM_PY.as_bytes())]));
    desk.grader("grade d.zip").exits(0);
    let command = "run d.zip --student 11 --problem sum";
    assert!(desk.read("results/report.html").contains(command));
    desk.grader(command).exits(1).says("expected 3");
    desk.grader("run d.zip --student 13 --problem sum").exits(2).says("13");
}

#[test]
fn a_moodle_worksheet_is_filled_in_with_late_work_too() {
    let sheet = |[a, b, c]: [&str; 3]| {
        format!(
            "\u{feff}Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade)\n\
             Participant 11,Student A,Submitted,{a},6.00,-\nParticipant 12,Student B,Submitted,{b},6.00,-\n\
             Participant 13,Student C,No submission,{c},6.00,-\n"
        )
    };
    let desk = Desk::with_sum("");
    let download =
        [("Student A_11_assignsubmission_file/sum.py", SUM_PY), ("Student B_12_assignsubmission_file/sum.py", ZERO_PY)];
    desk.write("d.zip", zip(&download.map(|(name, text)| (name, text.as_bytes()))))
        .write("w.csv", sheet(["", "5.00", ""]));
    desk.grader("grade d.zip --gradebook w.csv").exits(0).says("kept 5.00").says("(Student C): it matches nobody");
    assert_eq!(desk.read("results/gradebook.csv"), sheet(["6", "5.00", ""]));

    desk.write("late.zip", zip(&[("Student C_13_assignsubmission_file/sum.py", SUM_PY.as_bytes())]));
    desk.grader("grade late.zip --add --gradebook w.csv --overwrite-grades").exits(0).says("replaced 5.00 with 2");
    assert_eq!(desk.read("results/gradebook.csv"), sheet(["6", "2", "6"]));
    assert_eq!(desk.read("w.csv"), sheet(["", "5.00", ""]));
}

#[test]
fn a_canvas_export_is_checked_first_and_never_left_stale() {
    let sheet = |grade: &str| {
        format!("Student,ID,Section,Week 1 (7),Week 2 (8)\nPoints Possible,,,10,30\n\"A, Student\",11,7a,9,{grade}\n")
    };
    let desk = Desk::with_sum("");
    desk.write("class/astudent_11_901_sum.py", ZERO_PY).write("g.csv", sheet(""));
    desk.grader("grade class --gradebook g.csv").exits(2).says("--gradebook-column");
    assert!(!desk.path("results").exists());
    desk.grader("grade class --gradebook g.csv --gradebook-column 'week 2'").exits(0);
    assert_eq!(desk.read("results/gradebook.csv"), sheet("10"));

    desk.write("class/astudent_11_902_sum-1.py", SUM_PY).grader("grade class").exits(0).says("gradebook.outdated.csv");
    assert!(!desk.path("results/gradebook.csv").exists());
}

#[test]
fn run_and_grade_find_the_same_files() {
    let desk = Desk::with_sum("");
    let main = "#include <cstdio>\n#include \"Add.h\"\nint main() { long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\", add(a, b)); }";
    desk.write("class/a/sum.cpp", main).write("class/a/include/add.h", "long add(long, long);");
    desk.write("class/a/add.cpp", "long add(long a, long b) { return a + b; }").write("class/a/draft.cpp", "not C++");
    desk.write("class/b/sum.py", "if True:\n    import sys, lib.first")
        .write("class/b/lib/first.py", "from . import second");
    desk.write("class/b/lib/second.py", "import add").write("class/b/add.py", SUM_PY);
    desk.write("class/c/sum.py", "import sys\nsys.path.append(sys.path[0] + '/lib')\nimport add")
        .write("class/c/lib/add.py", SUM_PY);
    desk.write("class/d/sum.cpp", "#include \"../e/sum.cpp\"").write("class/e/sum.cpp", SUM_CPP);
    assert_eq!(marks(&desk.grader("grade class --format json")), ["a AC", "b AC", "c AC", "d CE", "e AC"]);
    let ran =
        desk.grader("run class/a/sum.cpp class/b/sum.py class/c/sum.py class/d/sum.cpp --no-explain --format json");
    assert_eq!(marks(&ran), ["sum AC", "sum AC", "sum AC", "sum CE"]);
}

#[test]
fn names_in_a_code_page_are_read_with_encoding() {
    // In Big5 both start with 許, whose second byte is a backslash.
    let (first, second) = (b"\xb3\x5c\xa4\x6a", b"\xb3\x5c\xa4\x70");
    let mut download = zip(&[("AAAA/sum.py", SUM_PY.as_bytes()), ("BBBB/sum.py", ZERO_PY.as_bytes())]);
    for (stand_in, name) in [(b"AAAA", first), (b"BBBB", second)] {
        while let Some(at) = download.windows(4).position(|part| part == stand_in) {
            download[at..at + 4].copy_from_slice(name);
        }
    }
    let desk = Desk::with_sum("");
    desk.write("d.zip", download).write("r.csv", [&b"name\n"[..], first, b"\n", second].concat());
    desk.grader("grade d.zip --dry-run").says("2 students").says("--encoding");
    desk.grader("grade d.zip --roster r.csv").exits(2).says("r.csv, line 2").says("--encoding");
    desk.grader("grade d.zip --encoding utf-8").exits(2).says("check --encoding");
    let ran = desk.grader("grade d.zip --roster r.csv --encoding big5 --format json").exits(0);
    assert_eq!(marks(&ran), ["許大 AC", "許小 WA"]);
    desk.grader("similar d.zip --encoding big5").exits(0).says("2 submissions");
    desk.grader("run d.zip --encoding big5 --student 許大 --problem sum").exits(0);
}

#[test]
fn each_member_of_a_canvas_group_gets_its_grade() {
    let sheet = |[a, b, c]: [&str; 3]| {
        format!(
            "Student,ID,Section,Week 1 (7)\nPoints Possible,,,30\n\"Aa, Pupil\",11,7a,{a}\n\
             \"Bb, Pupil\",12,7a,{b}\n\"Cc, Pupil\",13,7a,{c}\n"
        )
    };
    let desk = Desk::with_sum("");
    desk.write("class/teamred_1_11_901_sum.py", SUM_PY).write("class/ccpupil_13_902_sum.py", ZERO_PY);
    desk.write("g.csv", sheet([""; 3]));
    desk.grader("grade class --gradebook g.csv").says("if that is a group").says("--roster");
    assert_eq!(desk.read("results/gradebook.csv"), sheet(["", "", "10"]));
    desk.write("r.csv", "name,canvas_user_id,group_name\nPupil Aa,11,Team Red_1\nP. B.,12,Team Red_1\nPupil Cc,13,\n");
    let ran = desk.grader("grade class --gradebook g.csv --roster r.csv --format json").exits(0);
    assert_eq!(marks(&ran), ["13 WA", "11 AC"]);
    assert_eq!(desk.read("results/gradebook.csv"), sheet(["30", "30", "10"]));
}

#[test]
fn a_heap_of_stray_files_is_counted_and_hides_no_solution() {
    let desk = Desk::with_sum("");
    for number in 0..100 {
        desk.write(format!("class/a/{number}.png"), "");
    }
    desk.write("class/a/sum.py", SUM_PY).write("class/b/sum.py", SUM_PY).write("class/b/z.py", ZERO_PY);
    let ran = desk.grader("grade class").exits(0).says("90 more files").says("b/z.py");
    assert_eq!(ran.stderr.matches(".png").count(), 10);
}
