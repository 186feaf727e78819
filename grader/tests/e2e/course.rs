//! Assignments, deadlines, adjustments, feedback and the term's table.

use std::fs;
use std::io::{Cursor, Read};

use serde_json::Value;

use crate::support::*;

const RIGHT: &str = "#!/bin/sh\nread a b; echo $((a + b))\n";
/// It passes one test of the four.
const WRONG: &str = "#!/bin/sh\necho 3\n";
const ROSTER: &str = "id,name,class,email\ns1,Student One,7a,one@example.org\ns2,Student Two,7a,two@example.org\n\
                      s3,Student Three,7a,\ns4,Student Four,7b,\n";
const DEADLINE: &str = "due = 2027-01-15T23:59:00\nlate_penalty = 10\n";
const ON_TIME: &str = "2027-01-15-23-59-00";
const A_DAY_LATE: &str = "2027-01-15-23-59-01";
const TWO_DAYS_LATE: &str = "2027-01-17-08-00-00";

/// A workspace whose assignment `hw` has the problem `sum`, the folder `inbox`, and these further keys.
fn course(keys: &str) -> Desk {
    let desk = Desk::with_sum("topics = ['Arithmetic']");
    desk.test("testdata/sum/4", "4 4\n", "8\n").write("roster.csv", ROSTER);
    configure(&desk, keys);
    desk
}

fn configure(desk: &Desk, keys: &str) {
    let paths = if keys.contains("submissions") { "" } else { "submissions = 'inbox'\n" };
    let top = "roster = 'roster.csv'\ntime_zone = 'Europe/Sofia'\n";
    desk.write("judge.toml", format!("{top}[assignment.hw]\ntitle = 'Home <work>'\nproblems = ['sum']\n{paths}{keys}"));
}

fn send(desk: &Desk, student: &str, time: &str, source: &str) {
    desk.write(format!("inbox/{student}/{time}/sum"), source);
}

fn adjust(desk: &Desk, rows: &str) {
    desk.write("adjustments.csv", format!("assignment,student,problem,score,comment\n{rows}"));
}

fn grade(desk: &Desk) -> Ran {
    desk.grader("grade --assignment hw")
}

fn results(desk: &Desk) -> Value {
    serde_json::from_str::<Value>(&desk.read("results/hw/results.json")).unwrap()["results"].take()
}

/// Such as `s1 100 90`: each student's judged and final score.
fn scores(desk: &Desk) -> Vec<String> {
    let shown = |score: &Value| score.as_f64().map_or("-".to_owned(), |score| score.to_string());
    let line = |it: &Value| {
        format!("{} {} {}", it["student"].as_str().unwrap(), shown(&it["score"]), shown(&it["final_score"]))
    };
    results(desk).as_array().unwrap().iter().map(line).collect()
}

#[test]
fn lateness_costs_points_and_work_after_the_end_is_listed() {
    let desk = course(&format!("class = '7a'\n{DEADLINE}end = 2027-01-17T08:00:00\n"));
    send(&desk, "s1", ON_TIME, RIGHT);
    send(&desk, "s2", A_DAY_LATE, RIGHT);
    send(&desk, "s3", ON_TIME, WRONG);
    send(&desk, "s3", TWO_DAYS_LATE, RIGHT);
    grade(&desk).exits(0).says("Home <work>: due 2027-01-15 23:59").says("Too late to count").says("2027-01-17 08:00");
    assert_eq!(scores(&desk), ["s1 100 100", "s2 100 90", "s3 25 25"]);
    assert!(desk.read("results/hw/scores.csv").contains("90,90,\"sum: 100 judged, -10 for 1 day late\""));
    let page = desk.read("results/hw/students/s3.html");
    assert!(page.contains("Home &#60;work&#62;") && page.contains("too late to count"), "{page}");
    assert!(page.contains("echo") && !page.contains("read a"), "the page has the source that counts");
    let mail = desk.read("results/hw/feedback.csv");
    let page = desk.path("results/hw/students/s2.html").canonicalize().unwrap();
    assert!(mail.contains(&format!("two@example.org,Student Two,90,{},", page.display())), "{mail}");

    configure(
        &desk,
        &format!("class = '7a'\n{DEADLINE}end = 2027-01-17T08:00:00\nextensions = {{ S3 = 2027-01-18T12:00:00 }}"),
    );
    grade(&desk).exits(0).says("25 WA  →  100 AC");
    assert!(desk.read("results/hw/students/s3.html").contains("due 2027-01-18 12:00, by extension"));
}

#[test]
fn the_best_attempt_counts_after_its_penalty_and_across_paths() {
    let desk = course(&format!("submissions = ['inbox', 'more']\n{DEADLINE}counts = 'best'"));
    send(&desk, "s1", ON_TIME, RIGHT);
    send(&desk, "s1", A_DAY_LATE, WRONG);
    send(&desk, "s2", ON_TIME, WRONG);
    send(&desk, "s3", ON_TIME, WRONG);
    send(&desk, "s3", "2027-01-25-10-00-00", RIGHT);
    fs::create_dir(desk.path("more")).unwrap();
    grade(&desk).exits(0);
    desk.write(format!("more/s2/{TWO_DAYS_LATE}/sum"), RIGHT).write("more/s4/sum", RIGHT);
    grade(&desk).exits(0).says("no time is known for 1 submission");
    let expected = ["s1 100 100", "s2 100 80", "s3 25 25", "s4 100 100"];
    assert_eq!(scores(&desk), expected);

    for path in ["inbox", "more"] {
        fs::remove_dir_all(desk.path(path)).unwrap();
    }
    let mut desk = desk;
    fs::rename(&desk.root, desk.root.with_file_name("moved")).unwrap();
    desk.root.set_file_name("moved");
    desk.grader("grade --assignment hw --no-cache").exits(0).says("inbox is gone");
    assert_eq!(scores(&desk), expected);
    configure(&desk, &format!("{DEADLINE}counts = 'last'"));
    grade(&desk).exits(0);
    assert_eq!(scores(&desk), ["s1 25 22.5", "s2 25 25", "s3 100 0", "s4 - -"]);
}

#[test]
fn work_from_the_command_line_is_kept_and_the_folder_stays_the_assignments() {
    let desk = course(DEADLINE);
    send(&desk, "s1", A_DAY_LATE, RIGHT);
    desk.write("mailed/s2/sum", RIGHT).write("other/s3/sum", WRONG);
    desk.grader("grade --assignment hw mailed").exits(0);
    desk.grader("grade --assignment hw other --add").exits(0);
    grade(&desk).exits(0).says("the work added from mailed is judged too");
    desk.grader("grade --assignment hw --rejudge").exits(0);
    assert_eq!(scores(&desk), ["s1 100 90", "s2 100 100", "s3 25 25", "s4 - -"]);
    fs::remove_dir_all(desk.path("mailed")).unwrap();
    desk.write("mailed/s4/sum", RIGHT).grader("grade --assignment hw mailed").exits(0);
    assert_eq!(scores(&desk), ["s1 100 90", "s2 100 100", "s3 25 25", "s4 100 100"]);
    desk.grader("grade --rejudge --out results/hw").exits(2).says("add --assignment hw");
    desk.grader("grade inbox --out results/hw").exits(2).says("add --assignment hw");
    desk.grader("grade --assignment hw --start-over").exits(0);
    assert_eq!(scores(&desk), ["s1 100 90", "s2 - -", "s3 - -", "s4 - -"]);
}

#[test]
fn adjustments_outlast_regrades_and_are_named_when_the_work_changes() {
    let desk = course(DEADLINE);
    send(&desk, "s1", A_DAY_LATE, WRONG);
    send(&desk, "s2", A_DAY_LATE, RIGHT);
    desk.write("inbox/s4/sum.py", SUM_PY).write("inbox/s4/sum_v2.py", "print(1)");
    grade(&desk).exits(2);
    adjust(
        &desk,
        "hw,s1,sum,70,The idea is right, <b>but</b>\nhw,two@example.org,,+5,\nhw,Three Student,sum,40,\nhw,s4,sum,50%,\nHW,s2,,,Well done.\n",
    );
    let ran = grade(&desk).exits(0).says("22.5 WA  →  70 WA");
    assert!(!ran.stderr.contains("has changed"));
    assert_eq!(scores(&desk), ["s1 25 70", "s2 100 95", "s3 - 40", "s4 - 50"]);
    assert!(desk.read("results/hw/students/s1.html").contains("The idea is right, &#60;b&#62;but"));
    assert!(desk.read("results/hw/students/s2.html").contains("Well done."));
    assert!(!desk.read("results/hw/students/s3.html").contains("Well done."));
    assert!(desk.read("results/hw/scores.csv").contains("s3,Student Three,40,40,sum: +40 adjusted"));

    send(&desk, "s1", TWO_DAYS_LATE, RIGHT);
    for _ in 0..2 {
        let ran = grade(&desk).exits(0).says("line 2 (s1, sum): the submission has changed");
        assert_eq!(ran.stderr.matches("has changed").count(), 1);
    }
    assert_eq!(scores(&desk)[0], "s1 100 70");
    desk.write("adjustments.csv", desk.read("adjustments.csv").replace(",70,", ",85,"));
    assert!(!grade(&desk).exits(0).stderr.contains("has changed"));

    // A spreadsheet opens the file and saves it.
    desk.write("adjustments.csv", desk.read("adjustments.csv").replace("+5", "5"));
    grade(&desk).exits(2).says("line 3: this was +5");
    desk.grader("scores").exits(2).says("line 3: this was +5");
}

#[test]
fn adjustments_are_read_as_spreadsheets_save_them() {
    let desk = course("");
    desk.write("inbox/s1/sum", WRONG);
    for text in [
        "\u{feff}Marks;;;;\r\n\r\nComment;Student;Score;Problem;Assignment\r\n\"Good; very, very\r\ngood\";S1;72,5;SUM;hw\r\n;;;;\r\n",
        "student\tscore\n s1 \t72.50\n",
        "sep=;\nassignment;student;name;problem;score;comment\nhw;s1;One;sum;'+47,5;\nhw;s2;Two;sum;;\n",
    ] {
        desk.write("adjustments.csv", text);
        grade(&desk).exits(0);
        assert_eq!(scores(&desk)[0], "s1 25 72.5", "{text}");
    }
    for (rows, message) in [
        ("hw,s11,sum,1,", "line 2: the class has no student `s11`"),
        ("hw,s1,summ,1,", "did you mean `sum`?"),
        ("hww,s1,sum,1,", "did you mean `hw`?"),
        ("hw,s1,sum,7/10,", "`7/10` is not a score"),
        ("hw,s1,sum,72,5", "may be the decimals"),
        ("hw,s1,sum,70,\"see me\nhw,s2,sum,20,copied", "line 2: a quotation mark is not closed"),
        ("hw,s1,sum,70,\"see me\nhw,s2,sum,20,\"copied\"", "line 2: a quotation mark is not closed"),
        ("hw,s1,sum,1,\nhw,S1,,+1,", "line 3: line 2 has a score for the same work"),
    ] {
        adjust(&desk, rows);
        grade(&desk).exits(2).says(message);
        desk.grader("check").exits(1).says(message);
    }
    desk.write("adjustments.csv", "student,scroe,comment\ns1,5,");
    grade(&desk).exits(2).says("line 1: unknown column `scroe`; did you mean `score`?");
    assert_eq!(scores(&desk)[0], "s1 25 72.5");
}

#[test]
fn a_class_with_no_assignment_keeps_its_adjustments() {
    let desk = Desk::with_sum("");
    desk.write("class/a/sum", WRONG).write("marks.csv", "student,problem,score\na,sum,90\n");
    for args in ["class --adjustments marks.csv", "class", "--rejudge"] {
        let result = desk.grader(&format!("grade {args} --format json")).exits(0).entry();
        assert_eq!(result["final_score"], 90.0, "{args}");
    }
    fs::remove_file(desk.path("marks.csv")).unwrap();
    desk.grader("grade class").exits(2).says("marks.csv, which is gone");
}

#[test]
fn a_file_of_adjustments_that_was_given_once_hides_no_row_of_the_courses() {
    let desk = course("");
    desk.write("inbox/s1/sum", WRONG).write("try.csv", "student,score\ns1,60");
    desk.grader("grade -a hw --adjustments try.csv").exits(0);
    adjust(&desk, "hw,s1,sum,90,");
    grade(&desk).exits(2).says("last graded with try.csv");
    desk.grader("scores").says("last graded with try.csv");
    desk.grader("grade -a hw --adjustments adjustments.csv").exits(0);
    grade(&desk).exits(0);
    assert_eq!(scores(&desk)[0], "s1 25 90");
}

#[test]
fn a_mistake_in_an_assignment_is_shown_with_its_line() {
    let desk = course("");
    send(&desk, "s1", ON_TIME, RIGHT);
    for (keys, message) in [
        ("dues = 1", "did you mean `due`?"),
        ("due = 2027-01-15", "add the time of day"),
        ("due = 2027-10-31T03:30:00", "the clocks change"),
        ("due = '15.01.2027'", "write a date and a time"),
        ("late_penalty = 10", "needs `due`"),
        ("late_penalty = 0.1\ndue = 2027-01-15T23:59:00", "write 10"),
        ("end = 2027-01-01T00:00:00\ndue = 2027-01-15T23:59:00", "cannot come before"),
        ("extensions = { s11 = 2027-01-18T23:59:00 }\ndue = '2027-01-15 23:59'", "did you mean `s1`?"),
        ("class = '7'", "the choices are 7a, 7b"),
        ("counts = 'first'", "\"last\" or \"best\""),
        ("pattern = '{oops'", "it needs {student}"),
        ("gradebook = 'nope.csv'", "nope.csv"),
        ("weight = -1", "from 0 up"),
    ] {
        configure(&desk, keys);
        grade(&desk).exits(2).says(message).says("judge.toml:7:");
        assert_ne!(desk.grader("check --strict").says(message).says("judge.toml:7:").status, 0);
    }
    configure(&desk, "submissions = 'inbx'");
    grade(&desk).exits(2).says("there is no folder or zip inbx");
    desk.grader("check").says("warning: judge.toml: inbx is not there yet");

    configure(&desk, "[assignment.draft]\nproblems = 'summ'");
    grade(&desk).exits(0);
    desk.grader("list").exits(2).says("did you mean `sum`?").says("Home <work>");
    desk.grader("grade --assignment wh").exits(2).says("did you mean `hw`?");
    desk.write("judge.toml", desk.read("judge.toml").replace("Europe/", ""));
    grade(&desk).exits(2).says("did you mean `Europe/Sofia`?");
}

fn worksheet(headings: &str, times: [&str; 2], feedback: &str) -> String {
    let row = |number, name, email, time, feedback| {
        format!("Participant {number},{name},{email}@example.org,Submitted,,10.00,Yes,\"{time}\",-,{feedback}\n")
    };
    headings.to_owned()
        + &row(501, "Student One", "one", times[0], "")
        + &row(502, "Student Two", "two", times[1], feedback)
}

#[test]
fn moodles_worksheet_gives_the_times_and_takes_the_feedback() {
    let english = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
                   Last modified (submission),Last modified (grade),Feedback comments\n";
    let desk = course(&format!("submissions = ['inbox', 'late']\n{DEADLINE}"));
    desk.write("inbox/Student One_501_assignsubmission_file/sum", WRONG).write("late/s1/sum", RIGHT);
    // A folder of the student's own does not set the time.
    desk.write(format!("inbox/Student Two_502_assignsubmission_file/{ON_TIME}/sum"), RIGHT);
    grade(&desk).exits(0).says("no time is known for 2 submissions");
    adjust(&desk, "hw,s2,sum,+5,a < b\n");
    let times = ["Friday, 15 January 2027, 11:59 PM", "Saturday, 16 January 2027, 12:00 AM"];
    desk.write("sheet.csv", worksheet(english, times, ""));
    desk.grader("grade --assignment hw --gradebook sheet.csv").exits(0).says("feedback.zip");
    assert_eq!(scores(&desk), ["s1 100 100", "s2 100 95", "s3 - -", "s4 - -"]);
    let filled = desk.read("results/hw/gradebook.csv");
    let summary = "Score 95 of 100: sum 95 (accepted, 100 judged, -10 for 1 day late, +5 adjusted). sum: a &lt; b";
    assert!(
        filled.contains("one@example.org,Submitted,10,") && filled.contains(",9.5,") && filled.contains(summary),
        "{filled}"
    );

    let mut zip = zip::ZipArchive::new(Cursor::new(fs::read(desk.path("results/hw/feedback.zip")).unwrap())).unwrap();
    let mut page = String::new();
    let name = "Student Two_502_assignsubmission_file_/feedback.html";
    zip.by_name(name).unwrap().read_to_string(&mut page).unwrap();
    assert_eq!((zip.len(), page), (2, desk.read("results/hw/students/s2.html")));

    grade(&desk).exits(0);
    assert_eq!(scores(&desk)[1], "s2 100 95", "a run without the worksheet forgets no time");

    let german =
        "ID,Name,E-Mail,Status,Bewertung,Bestwertung,Änderbar,Geändert (Abgabe),Geändert (Bewertung),Kommentar\n";
    desk.write("sheet.csv", worksheet(german, ["-", "Sonntag, 17. Januar 2027, 08:00"], "My own words"));
    desk.grader("grade --assignment hw --gradebook sheet.csv").exits(0).says("kept the feedback that is there");
    assert_eq!(scores(&desk)[1], "s2 100 85");
    let filled = desk.read("results/hw/gradebook.csv");
    assert!(filled.contains("My own words") && filled.contains("Score 100 of 100"), "{filled}");

    // Moodle keeps only the last upload, which here comes after the end.
    configure(&desk, &format!("{DEADLINE}end = 2027-01-20T00:00:00"));
    desk.write(format!("inbox/Student Two_502_assignsubmission_file/{ON_TIME}/sum"), WRONG);
    desk.write("sheet.csv", worksheet(english, ["-", "Friday, 22 January 2027, 9:00 AM"], ""));
    for args in ["--gradebook sheet.csv", "--no-cache"] {
        desk.grader(&format!("grade --assignment hw {args}")).exits(0).says("Too late to count");
        assert_eq!(scores(&desk)[1], "s2 100 85");
    }
    desk.write("sheet.csv", worksheet(english, ["-", "01/02/2027 08:00"], ""));
    desk.grader("grade --assignment hw --gradebook sheet.csv")
        .exits(2)
        .says("line 3 (Student Two): cannot read the time");
}

/// One student's Moodle uploads to an assignment with the problems `sum` and `add`.
struct Uploads(Desk);

impl Uploads {
    fn new(keys: &str) -> Self {
        let desk = Desk::with_sum("");
        desk.test("testdata/sum/4", "4 4", "8").write("problems/add/problem.toml", "").test(
            "testdata/add/1",
            "4 4",
            "8",
        );
        let uploads = Self(desk);
        uploads.list("'dl'", keys);
        uploads
    }

    fn list(&self, paths: &str, keys: &str) {
        let usual = "problems = ['sum', 'add']\ngradebook = 'sheet.csv'\ndue = 2027-01-15T23:59:00";
        self.0.write("judge.toml", format!("[assignment.hw]\n{usual}\nsubmissions = [{paths}]\n{keys}"));
    }

    fn download(&self, path: &str, files: &[(&str, &str)]) {
        let _ = fs::remove_dir_all(self.0.path(path));
        files
            .iter()
            .for_each(|(name, source)| _ = self.0.write(format!("{path}/A B_11_assignsubmission_file/{name}"), source));
    }

    fn worksheet(&self, participant: u32, day: u32) {
        let headings =
            "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission),Last modified (grade)";
        self.0.write("sheet.csv", format!("{headings}\nParticipant {participant},A B,,,10,2027-01-{day} 10:00,-\n"));
    }

    /// A second run must change nothing.
    #[track_caller]
    fn gives(&self, expected: [&str; 2]) -> Ran {
        grade(&self.0).exits(0);
        let (first, ran) = (scores(&self.0), grade(&self.0).exits(0));
        assert_eq!([&first, &scores(&self.0)], [&expected.map(|scores| format!("11 {scores}")); 2]);
        ran
    }
}

#[test]
fn a_late_upload_to_moodle_costs_nothing_that_was_on_time() {
    for (keys, late_add) in [("", "- -"), ("late_penalty = 10", "100 70")] {
        let uploads = Uploads::new(keys);
        uploads.download("dl", &[("sum", RIGHT)]);
        uploads.worksheet(11, 15);
        uploads.gives(["100 100", "- -"]);
        uploads.download("dl", &[("sum", RIGHT), ("add", RIGHT)]);
        uploads.worksheet(11, 18);
        uploads.gives(["100 100", late_add]);
        uploads.download("renamed", &[("add", RIGHT)]);
        uploads.list("'renamed'", keys);
        uploads.gives(["100 100", late_add]);
    }
}

#[test]
fn a_worksheet_that_does_not_go_with_the_download_makes_no_work_on_time() {
    let uploads = Uploads::new("");
    uploads.download("dl", &[("sum", WRONG)]);
    uploads.worksheet(911, 15);
    grade(&uploads.0).exits(2).says("another assignment's");
    uploads.worksheet(11, 15);
    uploads.gives(["25 25", "- -"]);

    let zip = crate::classes::zip(&[("A B_11_assignsubmission_file/sum", RIGHT.as_bytes())]);
    uploads.0.write("dl.zip", zip);
    uploads.list("'dl.zip'", "");
    grade(&uploads.0).exits(2).says("download the worksheet again");
    // In a folder, the coach may have mended the work.
    uploads.list("'dl'", "");
    uploads.download("dl", &[("sum", RIGHT), ("add", RIGHT)]);
    uploads.gives(["100 100", "100 100"]).says("download the worksheet again");
    uploads.worksheet(11, 18);
    uploads.gives(["25 25", "- -"]);
}

#[test]
fn no_copy_of_a_late_upload_is_on_time() {
    let uploads = Uploads::new("");
    uploads.list("'dl', 'again'", "late_penalty = 10\ncounts = 'best'");
    let copies = [("2027-01-10-10-00-00/sum", RIGHT), ("2027-01-11-10-00-00/sum", RIGHT)];
    uploads.download("dl", &copies[..1]);
    uploads.download("again", &copies);
    uploads.worksheet(11, 18);
    uploads.gives(["100 70", "- -"]);
}

#[test]
fn the_term_weighs_assignments_and_judges_nothing() {
    let second = "[assignment.a2]\nproblems = 'sum'\nsubmissions = 'second'\nweight = 3\nclass = '7a'\n";
    let desk = course(&format!("submissions = 'inbox'\n{DEADLINE}{second}[assignment.next]\nproblems = 'sum'"));
    desk.grader("scores").exits(2).says("no assignment has been graded yet");
    send(&desk, "s1", A_DAY_LATE, RIGHT);
    send(&desk, "s4", ON_TIME, WRONG);
    desk.write("second/Student One_77_assignsubmission_file/sum", WRONG)
        .write("second/Student Two_78_assignsubmission_file/sum", RIGHT);
    grade(&desk).exits(0);
    desk.grader("grade --assignment a2").exits(0);
    fs::remove_dir_all(&desk.cache).unwrap();
    desk.write("results/term.csv", "mine");
    desk.grader("scores").exits(0).says("41.25").says("not counted: next").says("term.yours.csv");
    let expected = "student,name,hw,a2,total\ns1,Student One,90,25,41.25\ns2,Student Two,,100,75\ns3,Student Three,,,0\n\
                    s4,Student Four,25,,25\n";
    assert_eq!(desk.read("results/term.csv"), expected);
    assert!(!desk.cache.exists());
    let page = desk.read("results/term.html");
    assert!(page.contains("arithmetic") && page.contains("Home &#60;work&#62;: 90%"), "{page}");

    adjust(&desk, "a2,s3,sum,20,\n");
    desk.grader("scores").exits(0).says("a2: its own reports lack a change");
    assert!(desk.read("results/term.csv").contains("s3,Student Three,,20,15\n"));

    desk.write("inbox/s2/sum.py", SUM_PY).write("inbox/s2/sum_v2.py", "print(1)");
    grade(&desk).exits(2);
    desk.grader("scores").exits(2).says("no total, for s2");
    assert!(desk.read("results/term.csv").contains("s2,Student Two,,100,\n"));
    fs::remove_file(desk.path("adjustments.csv")).unwrap();
    for keys in ["time_limit = '2x'", "submissions = ['inbox', 'second']"] {
        configure(&desk, keys);
        desk.grader("scores").exits(2).says("run `grader grade --assignment hw`");
    }
    desk.write("roster.csv", format!("{ROSTER}s1,Student Five,7b,"));
    desk.grader("scores").exits(2).says("line 6: line 2 has the id s1 too");
}

#[test]
fn with_no_roster_moodles_students_go_by_their_names_and_a_teams_score_goes_to_its_members() {
    let desk = Desk::with_sum("");
    let assignments =
        "[assignment.a]\nproblems = 'sum'\nsubmissions = 'a'\n[assignment.b]\nproblems = 'sum'\nsubmissions = 'b'\n";
    desk.write("judge.toml", assignments);
    desk.write("a/Student One_11_assignsubmission_file/sum", RIGHT)
        .write("b/Student One_92_assignsubmission_file/sum", RIGHT);
    let term = || {
        ["grade -a a", "grade -a b", "scores"].iter().for_each(|command| _ = desk.grader(command).exits(0));
        desk.read("results/term.csv")
    };
    assert_eq!(term(), "student,name,a,b,total\nStudent One,Student One,100,100,100\n");

    desk.write("judge.toml", format!("roster = 'r.csv'\n{assignments}"));
    desk.write("r.csv", "student,name,group\none,Student One,Red\ntwo,Student Two,Red\n");
    fs::rename(desk.path("b/Student One_92_assignsubmission_file"), desk.path("b/Red_5_assignsubmission_file"))
        .unwrap();
    assert_eq!(term(), "student,name,a,b,total\none,Student One,100,100,100\ntwo,Student Two,,100,50\n");
    desk.write("adjustments.csv", "assignment,student,score\nb,two,5")
        .grader("grade -a b")
        .exits(2)
        .says("the team `Red`");
}

/// Runs each `bash` block of the guide, and holds each `text` block to the output of the one before it.
#[test]
fn the_guide_goes_from_an_empty_folder_to_the_terms_table() {
    let (desk, guide) = (Desk::new(), include_str!("../../../docs/grading.md"));
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_grader")).parent().unwrap();
    let (mut output, mut checked) = (String::new(), 0);
    for block in guide.split("```").skip(1).step_by(2) {
        if let Some(script) = block.strip_prefix("bash\n") {
            let mut shell = std::process::Command::new("bash");
            shell.args(["-ec", script]).current_dir(&desk.root).env("GRADER_CACHE_DIR", &desk.cache);
            shell.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
            output = Ran::from(shell.env_remove("COLUMNS").output().unwrap()).exits(0).stdout;
        } else if let Some(shown) = block.strip_prefix("text\n") {
            assert!(output.contains(shown), "{output}");
            checked += 1;
        }
    }
    assert_eq!(checked, 2);
}
