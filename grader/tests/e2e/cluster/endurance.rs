//! Workers that serve for long, and links that are slow.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use super::lab::{Lab, PASSWORD, SUM_SH, Worker, entries};
use crate::background::eventually;
use crate::support::{Desk, assert_verdict};

#[test]
#[ignore = "needs nats-server"]
fn a_worker_holds_no_more_after_many_requests_than_after_a_few() {
    let (lab, desk, own) = (Lab::new(), Desk::with_sum(""), Desk::new());
    let cache = own.write("judge.toml", "cache_size = '16KiB'").cache.join("grader-entries");
    let worker = lab.worker_at(own, "a", &[]);
    let mut holdings = Vec::new();
    for call in 0..40 {
        for student in 0..3 {
            desk.write(format!("class/s{student}/sum"), format!("{SUM_SH}# {call} {student}"));
        }
        lab.grader(&desk, if call % 4 == 0 { "grade class --no-cache" } else { "grade class" }).exits(0);
        holdings.push(worker.process.holdings());
    }
    let ([descriptors, threads, children], last) = (holdings[9], holdings[39]);
    assert!(last[0] <= descriptors + 12 && last[1] <= threads + 2 && last[2] <= children + 2, "{holdings:?}");
    let size = || {
        fs::read_dir(&cache).unwrap().flatten().flat_map(|entry| entry.metadata()).map(|file| file.len()).sum::<u64>()
    };
    assert!(eventually(|| size() <= 16 << 10), "the cache has {} bytes", size());
}

#[test]
#[ignore = "needs nats-server"]
fn each_result_arrives_as_it_ends() {
    let (lab, desk) = (Lab::new(), Desk::with_sum("time_limit = 1000"));
    desk.write("quick", SUM_SH).write("endless", "#!/bin/sh\nsleep 1000");
    let worker = lab.worker("a");
    let run = lab.begin(&desk, "run quick endless --test 1");
    let has_outcomes = || {
        let mut files = fs::read_dir(desk.cache.join("grader-entries")).into_iter().flatten().flatten();
        files.any(|file| file.file_name().to_string_lossy().starts_with("outcomes"))
    };
    assert!(eventually(has_outcomes) && worker.jobs() == 2);
    drop((run, worker));
    lab.grader(&desk, "run quick --test 1 --cluster-wait 1s").exits(0);
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_forgets_a_fault_that_has_passed_and_sees_a_new_library() {
    let (lab, desk, own) = (Lab::new(), Desk::with_sum(""), Desk::new());
    let tools = own.root.with_file_name("tools");
    let (tool, library) = (tools.join("run"), tools.join("library"));
    let language = format!(
        "[languages.toy]\nextensions = ['toy']\nrun = [{tool:?}, '{{folder}}/{{main}}']\nhello = 'echo hello'\nprocesses = true\n"
    );
    desk.write("judge.toml", &language).write("a.toy", format!("cat {library:?}"));
    own.write("judge.toml", format!("{language}expose = [{tools:?}]"));
    own.script(&tool, "#!/bin/sh\nexit 1");
    let _worker = lab.worker_at(own, "a", &[]);
    let judged = || entries(&lab.grader(&desk, "run a.toy --test 1 --no-explain")).remove(0);

    assert_verdict(&judged(), "JE");
    desk.script(&tool, "#!/bin/sh\nexec /bin/sh \"$1\"");
    assert_verdict(&judged(), "RE");
    desk.write(&library, "3");
    assert_verdict(&judged(), "AC");
}

/// A port on loopback that passes one connection on to the server, at 2 Mbit/s each way.
fn slow_link(server: &str) -> u16 {
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), format!("127.0.0.1:{server}"));
    let port = listener.local_addr().unwrap().port();
    let pass_on = |mut from: TcpStream, mut to: TcpStream| {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && to.write_all(&buffer[..length]).is_ok()
        {
            thread::sleep(Duration::from_micros(4 * length as u64));
        }
    };
    thread::spawn(move || {
        let (near, far) = (listener.accept().unwrap().0, TcpStream::connect(server).unwrap());
        let (near_again, far_again) = (near.try_clone().unwrap(), far.try_clone().unwrap());
        thread::spawn(move || pass_on(far_again, near_again));
        pass_on(near, far);
    });
    port
}

#[test]
#[ignore = "needs nats-server"]
fn six_megabytes_of_tests_arrive_over_slow_links() {
    let (lab, desk, own) = (Lab::new(), Desk::new(), Desk::new());
    for test in 0..20 {
        desk.test(&format!("sum/{test}"), format!("{test} 0\n{}", "padding\n".repeat(37_500)), test.to_string());
    }
    let url = || format!("nats://coach:{PASSWORD}@127.0.0.1:{}", slow_link(&lab.port));
    let command = own.command(&format!("worker --cluster {}", url()));
    let _worker = Worker::start(own, command);
    lab.grader(desk.write("a", SUM_SH), &format!("run a -p sum --cluster {}", url())).exits(0);
}
