//! Workers, servers and coaches that go away, and messages that are damaged.

use std::fs;

use async_nats::jetstream::AckKind;
use async_nats::jetstream::consumer::PullConsumer;
use futures_util::{StreamExt, TryStreamExt};

use super::lab::{Lab, SUM_SH, assert_class, class, entries};
use crate::background::eventually;
use crate::support::{Desk, SUM_PY, assert_message, assert_verdict};

#[test]
#[ignore = "needs nats-server"]
fn the_jobs_of_a_killed_worker_go_to_one_that_joins_later() {
    let (lab, desk) = (Lab::new(), class(6, 0.3));
    let doomed = lab.worker("doomed");
    let grade = lab.begin(&desk, "grade class");
    doomed.process.until("took");
    drop(doomed);
    let heir = lab.worker("heir");
    assert_class(grade.end(), 6);
    assert_eq!(heir.jobs(), 6);
}

#[test]
#[ignore = "needs nats-server"]
fn a_job_that_outlasts_the_time_for_redelivery_stays_with_its_worker() {
    let (lab, desk) = (Lab::new(), Desk::with_sum("time_limit = 20"));
    let workers = [lab.worker("a"), lab.worker("b")];
    lab.grader(desk.write("slow", format!("{SUM_SH}sleep 13\n")), "run slow --test 1").exits(0);
    assert_eq!(workers[0].jobs() + workers[1].jobs(), 1);
}

fn restart(keeps_its_data: bool) {
    let (mut lab, desk) = (Lab::new(), class(12, 0.3));
    desk.test("testdata/sum/3", format!("4 5\n{}", "padding\n".repeat(5000)), "9\n");
    let workers = [lab.worker("a"), lab.worker("b")];
    let grade = lab.begin(&desk, "grade class");
    workers[0].process.until("took");
    lab.kill();
    grade.until("is lost");
    if !keeps_its_data {
        fs::remove_dir_all(lab.storage()).unwrap();
    }
    lab.start();
    let _latecomer = lab.worker("c");
    assert_class(grade.end(), 12);
}

#[test]
#[ignore = "needs nats-server"]
fn grading_outlasts_a_restart_of_the_server() {
    restart(true);
}

#[test]
#[ignore = "needs nats-server"]
fn grading_outlasts_a_server_that_has_lost_everything() {
    restart(false);
}

#[test]
#[ignore = "needs nats-server"]
fn a_restarted_grade_goes_on_from_where_it_was() {
    let (lab, desk) = (Lab::new(), class(12, 0.3));
    let workers = [lab.worker("old"), lab.worker("old")];
    let grade = lab.begin(&desk, "grade class");
    let has_outcomes = || {
        let mut names = fs::read_dir(desk.cache.join("grader-entries")).into_iter().flatten().flatten();
        names.any(|file| {
            file.file_name().to_string_lossy().starts_with("outcomes") && file.metadata().unwrap().len() > 0
        })
    };
    assert!(eventually(has_outcomes));
    drop((grade, workers));

    let new = lab.worker("new");
    assert_class(lab.grader(&desk, "grade class"), 12);
    assert!((1..12).contains(&new.jobs()), "{}", new.process.log());
}

#[test]
#[ignore = "needs nats-server"]
fn with_no_worker_it_says_so_and_waits_only_so_long() {
    let (lab, desk) = (Lab::new(), class(3, 0.0));
    lab.grader(&desk, "grade class --cluster-wait 200ms")
        .exits(2)
        .says("nothing was judged: the cluster has no worker");
    assert!(!desk.path("results/results.json").exists());

    let grade = lab.begin(&desk, "grade class");
    grade.until("the cluster has no worker");
    let _worker = lab.worker("a");
    assert_class(grade.end(), 3);
}

#[test]
#[ignore = "needs nats-server"]
fn a_language_goes_only_to_workers_that_have_it() {
    let (lab, desk) = (Lab::new(), class(1, 0.0));
    let _plain = lab.worker("plain");
    let ran = lab.grader(desk.write("class/s01/sum.py", SUM_PY), "grade class --cluster-wait 1s").exits(2);
    let results = entries(&ran.says("warning: no worker can judge Python 3"));
    assert_verdict(&results[0], "AC");
    assert_verdict(&results[1], "JE");
    assert!(results[1]["score"].is_null());

    let _able = lab.worker_at(Desk::new(), "able", &["python3"]);
    assert_eq!(entries(&lab.grader(&desk, "grade class").exits(0))[1]["worker"], "able");
}

#[test]
#[ignore = "needs nats-server"]
fn a_corrupt_object_is_noticed_and_replaced() {
    let (lab, desk) = (Lab::new(), Desk::with_sum(""));
    let input = format!("1 2\n{}", "padding\n".repeat(5000));
    desk.test("testdata/sum/1", &input, "3\n").write("sum", SUM_SH);
    lab.visit(async |server| {
        let config = async_nats::jetstream::object_store::Config { bucket: "grader".into(), ..Default::default() };
        let (name, wrong) = (blake3::hash(input.as_bytes()).to_string(), input.replace("1 2", "7 7"));
        server.create_object_store(config).await.unwrap().put(&*name, &mut wrong.as_bytes()).await.unwrap();
    });
    let worker = lab.worker("a");
    lab.grader(&desk, "run sum").exits(0);
    assert_eq!(worker.jobs(), 2);
}

#[test]
#[ignore = "needs nats-server"]
fn a_job_that_keeps_failing_is_je() {
    let (lab, desk) = (Lab::new(), Desk::with_sum("checker = \"broken.sh\""));
    desk.write("problems/sum/broken.sh", "#!/bin/sh\nexit 99\n").write("sum", SUM_SH);
    let workers = [lab.worker("a"), lab.worker("b")];
    let entry = lab.grader(&desk, "run sum").exits(2).entry();
    assert_verdict(&entry, "JE");
    assert_message(&entry, "broken.sh failed: exit status 99");
    let mut jobs = workers.each_ref().map(|worker| worker.jobs());
    jobs.sort();
    assert_eq!(jobs, [1, 2], "three tries, on both");
}

#[test]
#[ignore = "needs nats-server"]
fn a_job_that_no_worker_finishes_is_je_and_noise_harms_nobody() {
    let (lab, desk) = (Lab::new(), class(3, 0.0));
    let grade = lab.begin(&desk, "grade class");
    grade.until("no worker");
    lab.visit(async |server| {
        let stream = server.get_stream("GRADER").await.unwrap();
        for name in stream.consumer_names().try_collect::<Vec<_>>().await.unwrap() {
            let queue: PullConsumer = stream.get_consumer(&name).await.unwrap();
            for _ in (0..5).filter(|_| !name.ends_with("reports")) {
                let order = queue.batch().max_messages(1).messages().await.unwrap().next().await.unwrap().unwrap();
                order.double_ack_with(AckKind::Nak(None)).await.unwrap();
            }
            for noise in [&b""[..], b"{}", &[0xff; 64], &[0; 64]] {
                server.publish(format!("grader.queue.{name}"), noise.to_vec().into()).await.unwrap().await.unwrap();
            }
        }
    });
    let _worker = lab.worker("a");
    let results = entries(&grade.end().exits(2));
    assert_eq!(Vec::from_iter(results.iter().map(|entry| &entry["verdict"])), ["JE", "AC", "WA"]);
    assert_message(&results[0], "workers took it 5 times, and none finished it");
}
