//! Nothing that has been acknowledged is lost, and each submission gets one judgement.

use std::collections::BTreeMap;
use std::thread;

use rusqlite::Connection;
use rustix::process::{Pid, Resource, Rlimit, prlimit};

use super::client::{Client, assert_says};
use super::school::*;
use crate::background::eventually;
use crate::cluster::lab::Lab;

/// Its id, if the server has acknowledged it.
fn try_to_submit(student: &Client, script: &str) -> Option<String> {
    let fields = [("problem", "sum"), ("language", "sh")];
    let reply = student.try_upload("/api/contests/hw/submissions", &fields, &[("a.sh", script.as_bytes())])?;
    let submission: serde_json::Value = serde_json::from_slice(&reply.bytes).ok().filter(|_| reply.status == 200)?;
    Some(submission["id"].as_str()?.to_owned())
}

/// Waits until all is judged, and checks that the database has exactly one judgement of each.
#[track_caller]
fn verdicts(school: &School) -> BTreeMap<String, String> {
    school.coach.until("/coach/queue", "Nothing is waiting");
    let database = Connection::open(school.desk.path(".site/site.db")).unwrap();
    let sql = "SELECT s.id, group_concat(verdict) FROM submissions s LEFT JOIN judgements j ON j.submission = s.id GROUP BY 1";
    let read = || {
        let row = |row: &rusqlite::Row| {
            Ok((row.get::<_, i64>(0)?.to_string(), row.get::<_, Option<String>>(1)?.unwrap_or_default()))
        };
        database.prepare(sql).unwrap().query_map([], row).unwrap().collect::<Result<BTreeMap<_, _>, _>>().unwrap()
    };
    assert!(eventually(|| read().values().all(|verdict| !verdict.is_empty())));
    assert!(read().values().all(|verdict| !verdict.contains(',')), "{:?}", read());
    read()
}

#[test]
fn after_kill_9_every_acknowledged_submission_is_judged_once() {
    let mut school = School::open(HOMEWORK);
    let (students, mut acknowledged) = (["s1", "s2", "s3"].map(|id| school.student(id)), Vec::new());
    for round in 0..3 {
        let (sender, receiver) = std::sync::mpsc::channel();
        thread::scope(|scope| {
            for student in &students {
                let sender = sender.clone();
                scope.spawn(move || {
                    for number in 0..12 {
                        let (script, verdict) = if number % 2 == 0 { (RIGHT, "AC") } else { (HALF, "WA") };
                        let id =
                            try_to_submit(student, &format!("{script} # {round} {number} {}", student.headers[0].1));
                        id.into_iter().for_each(|id| sender.send((id, verdict)).unwrap());
                    }
                });
            }
            drop(sender);
            acknowledged.extend(receiver.iter().take(10));
            school.kill();
        });
        acknowledged.extend(receiver);
        school.restart();
    }
    let verdicts = verdicts(&school);
    assert!(acknowledged.len() >= 30);
    for (id, verdict) in acknowledged {
        assert_eq!(verdicts[&id], verdict, "{id}");
    }
}

#[test]
fn a_submission_that_keeps_stopping_the_server_becomes_je_until_it_is_rejudged() {
    let mut school = School::open(HOMEWORK);
    let student = school.student("s1");
    student.solve("sum", RIGHT);
    student.solve("sum", HALF);
    school.kill();
    let unfinish =
        "UPDATE submissions SET judgement = NULL, interruptions = 8 + id; DELETE FROM results; DELETE FROM judgements";
    Connection::open(school.desk.path(".site/site.db")).unwrap().execute_batch(unfinish).unwrap();
    school.restart();
    assert_eq!(Vec::from_iter(verdicts(&school).into_values()), ["AC", "JE"]);
    assert_says(&school.coach.page("/submission/2"), "times while it judged this");
    let path = school.coach.post("/coach/rejudge", &[("submission", "2")]).header("location");
    school.coach.until(&path, "1 of 1 submission");
    school.coach.post(&path, &[("action", "apply")]).is(303);
    assert_eq!(school.grid("hw"), "s1=50 s2=0 s3=0");
}

#[test]
fn on_a_full_disk_new_work_is_refused_and_stored_work_waits() {
    let school = School::prepare(HOMEWORK);
    school.desk.write("problems/sum/problem.toml", "time_limit = '5s'");
    let school = school.serve("");
    let (student, server) = (school.student("s1"), Pid::from_raw(school.server.as_ref().unwrap().id() as i32));
    let limit_files = |current| prlimit(server, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    let slow =
        [("language", "python"), ("source", "import time\ntime.sleep(1)\nprint(sum(map(int, input().split())))")];
    let path = student.post("/problem/sum/submit", &slow).is(303).header("location");
    // No file of the server's can grow now, nor be written past its first page.
    limit_files(Some(4096));
    student.post("/problem/sum/submit", &[("language", "sh"), ("source", RIGHT)]).is(503).says("has not been made");
    student.until(&path, "The judge has a problem of its own");
    assert_says(&school.coach.page("/coach/queue"), "Waiting for a verdict 1");
    limit_files(None);
    student.solve("sum", HALF);
    assert_eq!(Vec::from_iter(verdicts(&school).into_values()), ["AC", "WA"]);
}

#[test]
fn a_backup_of_a_running_site_brings_it_back_whole() {
    let mut school = School::open(HOMEWORK);
    let student = school.student("s1");
    student.solve("sum", HALF);
    school.desk.grader("backup copy.db").exits(0);
    school.desk.grader("backup copy.db").exits(2).says("exists already");
    school.kill();
    std::fs::remove_dir_all(school.desk.path(".site")).unwrap();
    school.desk.write(".site/site.db", std::fs::read(school.desk.path("copy.db")).unwrap());
    school.restart();
    assert_says(&school.student("s1").page("/submission/1"), "WA wrong answer Score 50");
}

#[test]
#[ignore = "needs nats-server"]
fn workers_judge_and_a_lost_one_costs_nothing() {
    let (lab, mut school) = (Lab::new(), School::prepare(HOMEWORK));
    school.desk.write("problems/sum/problem.toml", "time_limit = '5s'");
    let start_worker = |name: &str| {
        let desk = crate::support::Desk::new();
        desk.write("judge.toml", school.desk.read("judge.toml"));
        lab.worker_at(desk, name, &["sh"])
    };
    let (first, _second) = (start_worker("first"), start_worker("second"));
    let command = school.command(&format!("--cluster {}", lab.url()));
    school.make_accounts("");
    school.start(command);
    let student = school.student("s1");
    student.solve("sum", RIGHT);
    assert_says(&school.coach.page("/submission/1"), "Judged on");

    let busy = |number| format!("i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done; {RIGHT} # {number}");
    let paths = [1, 2, 3, 4].map(|number| student.submit("sum", &busy(number)));
    student.until(&paths[1], "class=\"squares\"");
    drop(first);
    assert_eq!(Vec::from_iter(verdicts(&school).into_values()), ["AC"; 5]);
    assert_says(&school.coach.page(&paths[3]), "Judged on second");
}
