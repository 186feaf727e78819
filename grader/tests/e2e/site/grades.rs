//! The site, its sheets and `grade` give the same grades.

use super::client::assert_says;
use super::school::*;

#[test]
fn the_last_or_the_best_attempt_counts_and_practice_does_not() {
    let school = School::open(HOMEWORK);
    let [first, second] = ["s1", "s2"].map(|id| school.student(id));
    first.solve("sum", RIGHT);
    assert_says(&first.solve("sum", HALF), "It came in time for Homework. It is the attempt that counts.");
    assert_says(&second.solve("sum?assignment=", RIGHT), "It is practice");
    school.coach.solve("sum?assignment=hw", RIGHT);
    assert_eq!([school.totals("hw"), school.grid("hw")], ["s1=50 s2= s3=", "s1=50 s2=0 s3=0"]);
    school.set(&format!("{HOMEWORK}counts = 'best'"));
    assert_eq!([school.totals("hw"), school.grid("hw")], ["s1=100 s2= s3=", "s1=100 s2=0 s3=0"]);
    assert_says(&first.page("/"), "Homework 100 / 100");
    assert_eq!(school.coach.page("/coach/term/csv").lines().nth(1), Some("s1,Student One,100,100"));
}

#[test]
fn work_is_stamped_on_receipt_and_judged_after_the_end() {
    let mut school = School::open(HOMEWORK);
    let student = school.student("s1");
    school.desk.write("problems/sum/problem.toml", "time_limit = '5s'");
    let path = student.submit("sum", "import time");
    let slow =
        [("language", "python"), ("source", "import time\ntime.sleep(1)\nprint(sum(map(int, input().split())))")];
    student.post("/problem/sum/submit", &slow).is(303);
    school.kill();

    // The deadline is the very second in which it came, which is in time.
    let database = rusqlite::Connection::open(school.desk.path(".site/site.db")).unwrap();
    let second = "SELECT strftime('%Y-%m-%dT%H:%M:%S', sent / 1000, 'unixepoch') FROM submissions WHERE id = 2";
    let due: String = database.query_one(second, [], |row| row.get(0)).unwrap();
    school.set(&format!("{HOMEWORK}due = {due}"));
    school.restart();
    assert_says(
        &student.until("/submission/2", "<dt>Verdict"),
        &format!("was received at {} UTC. It came in time", due.replace('T', " ")),
    );
    assert_says(&student.until(&path, "<dt>Verdict"), "Another attempt counts");
    assert_says(&student.page("/problem/sum?assignment=hw"), "Homework is closed");
    assert_says(&student.solve("sum?assignment=hw", WRONG), "It came after the end of Homework, so it does not count");
    assert_says(&student.solve("sum", WRONG), "It is practice");
    assert_eq!([school.totals("hw"), school.grid("hw")], ["s1=100 s2= s3=", "s1=100 s2=0 s3=0"]);
    assert!(school.desk.read("results/hw/scores.csv").contains("came too late"));
}

#[test]
fn times_are_stored_in_utc_and_shown_with_their_zone() {
    let mut school = School::open(HOMEWORK);
    let student = school.student("s1");
    student.solve("sum", RIGHT);
    school.kill();
    // In Sofia, 03:30 came twice on this day. The work is of the second time, and the deadline lies between the two.
    let database = rusqlite::Connection::open(school.desk.path(".site/site.db")).unwrap();
    database.execute("UPDATE submissions SET sent = unixepoch('2025-10-26 01:30:00') * 1000", []).unwrap();
    school.set(&format!("{HOMEWORK}due = 2025-10-26T03:45:00+03:00\nlate_penalty = 10"));
    school.desk.write("judge.toml", school.desk.read("judge.toml").replace("'UTC'", "'Europe/Sofia'"));
    school.restart();
    assert_says(&student.page("/submission/1"), "at 2025-10-26 03:30:00 EET. It came 1 day late");
    assert_says(&student.page("/"), "due 2025-10-26 03:45; 10% off for each day late (EEST)");
    assert_eq!([school.totals("hw"), school.grid("hw")], ["s1=90 s2= s3=", "s1=90 s2=0 s3=0"]);
}

#[test]
fn work_from_folders_joins_the_sites_by_time_or_else_by_source() {
    let school = School::prepare(&format!("{HOMEWORK}submissions = ['class']"));
    school
        .desk
        .write("class/s1/sum.sh", RIGHT)
        .write("class/s2/2090-01-01-00-00-00/sum.sh", RIGHT)
        .write("class/s3/sum.sh", RIGHT);
    let school = school.serve("");
    for id in ["s1", "s2"] {
        school.student(id).solve("sum", HALF);
    }
    school.desk.grader("grade --assignment hw").exits(0).says("s1/sum.sh has no time to compare with site #1");
    let agree = |expected: &str| {
        assert_eq!(school.totals("hw"), expected);
        assert!(crate::background::eventually(|| school.grid("hw") == expected), "{}", school.grid("hw"));
    };
    agree("s1=50 s2=100 s3=100");
    school.desk.write("late/s1/sum.sh", WRONG).grader("grade --assignment hw late").exits(0);
    agree("s1=0 s2=100 s3=100");
    school.student("s3").solve("sum", HALF);
    school.desk.grader("scores").says("hw has new submissions on the site");
    school.desk.grader("grade --assignment hw --rejudge").exits(0);
    agree("s1=0 s2=100 s3=50");
    assert!(!school.desk.grader("scores").exits(0).stderr.contains("new submissions"));
}

#[test]
fn grade_finds_a_site_in_another_folder_and_never_overlooks_one() {
    let mut school = School::prepare(HOMEWORK);
    school.make_accounts("--data ../data");
    school.start(school.command("--data ../data"));
    school.student("s1").solve("sum", RIGHT);
    assert_eq!(school.totals("hw"), "s1=100 s2= s3=");
    school.kill();
    let desk = &school.desk;
    std::fs::rename(desk.path("../data"), desk.path("../moved")).unwrap();
    desk.grader("grade --assignment hw").exits(2).says("data is gone");
    desk.grader("grade --assignment hw --data ../moved").exits(0).says("100");
    desk.grader("backup .site/site.db --data ../moved").exits(0);
    desk.grader("grade --assignment hw").exits(2).says("both hold a site");
}

#[test]
fn work_and_marks_follow_a_renamed_assignment_problem_or_student() {
    let school = School::open(HOMEWORK);
    school.student("s1").solve("sum", RIGHT);
    school.desk.write("adjustments.csv", "assignment,student,problem,score,comment,why\nhw,s1,sum,minus 5,,style\n");
    let follow = |of, from, to, expected: &str| {
        assert_says(&school.coach.until("/", "is gone"), &format!("The {of} {from} is gone, but has"));
        school.coach.post("/coach/move-submissions", &[("of", of), ("from", from), ("to", "nothing")]).is(400);
        school.coach.post("/coach/move-submissions", &[("of", of), ("from", from), ("to", to)]).is(303);
        for shown in [school.totals("week1"), school.grid("week1")] {
            assert!(shown.contains(expected), "{shown}");
        }
        assert!(!school.coach.page("/").contains("class=\"card note"));
    };
    school.set(&HOMEWORK.replace(".hw", ".week1"));
    follow("assignment", "hw", "week1", "s1=95");
    for folder in ["problems", "testdata"] {
        std::fs::rename(school.desk.path(format!("{folder}/sum")), school.desk.path(format!("{folder}/add"))).unwrap();
    }
    school.set(&HOMEWORK.replace(".hw", ".week1").replace("sum", "add"));
    follow("problem", "sum", "add", "s1=95");
    school.desk.write("roster.csv", ROSTER.replace("s1", "b1"));
    follow("student", "s1", "b1", "b1=95");
    school.nobody.post_bare("/sign-in", &[("id", "b1"), ("password", &school.passwords["s1"])]).is(303);
    assert!(school.desk.read("adjustments.csv").ends_with("week1,b1,add,minus 5,,style\n"));
}

#[test]
fn a_new_student_inherits_nothing_from_one_who_had_the_id() {
    let school = School::open(HOMEWORK);
    school.student("s1").solve("sum", RIGHT);
    school.desk.write("roster.csv", ROSTER.replace("s1,Student One,7a\n", ""));
    school.coach.post("/coach/students", &[("students", "S1, New")]).is(400).says("an earlier student had the id");
    school.coach.post("/coach/move-submissions", &[("of", "student"), ("from", "s1")]).is(303);
    school.coach.post("/coach/students", &[("students", "s1, New")]).is(303);
    school.nobody.post_bare("/sign-in", &[("id", "s1"), ("password", &school.passwords["s1"])]).is(401);
    let totals = school.totals("hw");
    assert!(totals.contains("s1= ") && totals.contains(")=100"), "{totals}");
    assert_eq!(school.grid("hw"), "s2=0 s3=0 s1=0");
}

#[test]
fn a_mistake_in_one_extension_or_adjustment_leaves_the_rest_in_force() {
    let extended = format!("{HOMEWORK}due = {}\nextensions = {{ s3 = {} }}", in_minutes(10), in_minutes(20));
    let mut school = School::open(&extended);
    school.student("s1").solve("sum", RIGHT);
    school.desk.write("roster.csv", ROSTER.replace("s3", "s4"));
    school.desk.write("adjustments.csv", "assignment,student,score\nhw,nobody,1\nhw0,s2,1\nhw,s1,70\n");
    for _ in 0..2 {
        assert_eq!(school.grid("hw"), "s1=70 s2=0 s4=0");
        let page = school.coach.page("/");
        assert!(page.contains("judge.toml") && page.contains("hw0"), "{page}");
        school.coach.get("/coach/assignment/hw/sheet/csv").is(400);
        school.restart();
    }
}

#[test]
fn the_verdict_that_a_student_was_shown_is_the_one_that_is_graded() {
    let mut school = School::open(HOMEWORK);
    school.student("s1").solve("sum", HALF);
    school.kill();
    // As if it had been luckier the first time.
    let database = rusqlite::Connection::open(school.desk.path(".site/site.db")).unwrap();
    let luck = "UPDATE judgements SET score = 75; UPDATE results SET json = json_set(json, '$.score', 75.0)";
    database.execute_batch(luck).unwrap();
    school.restart();
    assert_eq!([school.totals("hw"), school.grid("hw")], ["s1=75 s2= s3=", "s1=75 s2=0 s3=0"]);
    assert!(!school.desk.grader("scores").exits(0).stderr.contains("other scores"));
    school.desk.grader("grade --assignment hw --rejudge").exits(0).says("the site shows other scores for 1 submission");
    school.desk.grader("scores").says("hw has other scores on the site");
}

#[test]
fn notebooks_and_several_files_are_read_as_in_a_students_folder() {
    let school = School::open(HOMEWORK);
    let student = school.student("s1");
    let fields = [("language", "cpp"), ("csrf", &student.form_token())];
    let send = |files: &[(&str, &[u8])]| student.upload("/problem/sum/submit", &fields, files);
    let accepts = |files: &[(&str, &[u8])]| {
        assert_says(&student.until(&send(files).is(303).header("location"), "<dt>Verdict"), "accepted");
    };
    let right = "print(sum(map(int, input().split())))";
    let cell =
        serde_json::json!({ "cell_type": "code", "source": right, "outputs": ["x".repeat(2 << 20)], "id": null });
    let notebook = serde_json::json!({ "cells": [cell] }).to_string();
    accepts(&[("sum.ipynb", notebook.as_bytes())]);
    assert!(student.get("/submission/1/files").header("content-disposition").contains("sum.ipynb.py"));
    accepts(&[("gen.py", b"print(0)"), ("sum.ipynb", notebook.as_bytes()), ("notes.txt", b"")]);
    accepts(&[("gen.cpp", b"int main() {}"), ("sol.py", right.as_bytes())]);
    accepts(&[("helper.py", format!("def go(): {right}").as_bytes()), ("sol.py", b"import helper\nhelper.go()")]);
    send(&[("a.py", b"print(1)"), ("b.py", b"print(2)")]).is(400).says("b.py");
    send(&[("sum.ipynb", b"{")]).is(400).says("damaged notebook");
}

#[test]
fn a_rejudge_shows_its_changes_and_then_makes_them_all_at_once() {
    let mut school = School::open(HOMEWORK);
    let students = ["s1", "s2", "s3"].map(|id| school.student(id));
    students.iter().zip([RIGHT, HALF, WRONG]).for_each(|(student, script)| _ = student.solve("sum", script));
    school.desk.write("testdata/sum/main/2.ans", "0\n");
    school.coach.until("/coach/assignment/hw", "other tests or limits");
    let path = school.coach.post("/coach/rejudge", &[("assignment", "hw")]).is(303).header("location");
    school.restart();
    let page = school.coach.until(&path, "3 of 3 submissions");
    assert_says(
        &page,
        "Would change 2 Submission Student Problem Now Rejudged 1 Student One Sum AC 100 WA 50 2 Student Two Sum WA 50 AC 100",
    );
    students[0].post(&path, &[("action", "discard")]).is(403);
    assert_eq!(school.grid("hw"), "s1=100 s2=50 s3=0");
    school.coach.post(&path, &[("action", "apply")]).is(303);
    assert_eq!([school.grid("hw"), school.totals("hw")], ["s1=50 s2=100 s3=0"; 2]);
    assert!(!school.coach.page("/coach/assignment/hw").contains("other tests or limits"));
    assert_says(&students[0].page("/problems"), "0 of 1 solved");

    // The judge's own failure replaces no verdict.
    school.desk.write("problems/sum/check.sh", "exit 77").write("problems/sum/problem.toml", "checker = 'check.sh'");
    let path = school.coach.post("/coach/rejudge", &[("problem", "sum")]).header("location");
    assert_says(&school.coach.until(&path, "3 of 3 submissions"), "stay as they are 3");
    school.coach.post(&path, &[("action", "apply")]).is(303);
    assert_eq!(school.grid("hw"), "s1=50 s2=100 s3=0");
}

#[test]
fn a_broken_checker_is_no_zero_and_its_mending_brings_the_verdict() {
    let school = School::prepare(HOMEWORK);
    school
        .desk
        .write("problems/sum/check.sh", "echo jury-secret >&2; exit 77")
        .write("problems/sum/problem.toml", "checker = 'check.sh'");
    let school = school.serve("");
    let student = school.student("s1");
    let page = student.solve("sum", RIGHT);
    assert!(page.contains("which is not a zero") && !page.contains("jury-secret"), "{page}");
    assert_says(&student.page("/"), "JE ?");
    school.coach.until("/coach/queue", "Could not be judged");
    school.desk.write("problems/sum/check.sh", "exit 0");
    student.until("/submission/1", "accepted");
    assert_eq!(student.json("/api/contests/hw/judgements").as_array().unwrap().len(), 1);
}
