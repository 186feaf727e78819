//! Workers that differ from the coordinator, or from each other.

use std::fs;
use std::process::Command;

use super::lab::{Lab, SUM_SH, Worker, entries};
use crate::support::{Desk, SUM_PY, assert_verdict};

#[test]
#[ignore = "needs nats-server"]
fn a_worker_of_another_version_is_refused() {
    let (lab, desk, other) = (Lab::new(), Desk::with_sum(""), Desk::new());
    let mut program = fs::read(env!("CARGO_BIN_EXE_grader")).unwrap();
    for start in memchr::memmem::find_iter(&program, env!("GRADER_BUILD")).collect::<Vec<_>>() {
        program[start..][..7].copy_from_slice(b"another");
    }
    // A file that this process has had open for writing may be busy, since other tests fork meanwhile.
    other.write("image", program);
    assert!(Command::new("install").arg(other.path("image")).arg(other.path("grader")).status().unwrap().success());
    let mut command = Command::new(other.path("grader"));
    command.args(["worker", "--name", "old", "--cluster", &lab.url()]).current_dir(&other.root);
    command.env("GRADER_CACHE_DIR", &other.cache).env("PATH", &other.root);
    let worker = Worker::start(other, command);

    let ran = lab.grader(desk.write("sum", SUM_SH), "run sum --cluster-wait 1s").exits(2);
    ran.says("worker old is refused: it runs grader").says("(build another");
    worker.process.until("no work for grader");
    assert_eq!(worker.jobs(), 0);
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_with_other_settings_for_a_language_gets_none_of_it() {
    let (lab, desk, same) = (Lab::new(), Desk::with_sum(""), Desk::new());
    let settings = "[languages.script]\ntime_factor = 3\n";
    desk.write("judge.toml", settings).write("sum", SUM_SH);
    let plain = lab.worker("plain");
    let ran = lab.grader(&desk, "run sum --cluster-wait 200ms").exits(2);
    assert_verdict(
        &ran.says("worker plain gets no script: its `time_factor` is 1.0, and here it is 3.0").entry(),
        "JE",
    );

    same.write("judge.toml", settings);
    let _same = lab.worker_at(same, "same", &[]);
    let entry = lab.grader(&desk, "run sum").exits(0).entry();
    assert_eq!((&entry["worker"], &entry["time_limit_ms"], plain.jobs()), (&"same".into(), &3000.0.into(), 0));
}

#[test]
#[ignore = "needs nats-server"]
fn differing_compilers_are_reported_and_tles_are_settled_with_one() {
    let (lab, desk, odd) = (Lab::new(), Desk::with_sum("time_limit = \"200ms\""), Desk::new());
    for student in 0..6 {
        desk.write(format!("class/s{student}/sum.py"), format!("while True: {student}\n"));
    }
    odd.write("judge.toml", "[languages.python]\nversion = [\"-c\", \"print('Python 9')\"]\n");
    let workers = [lab.worker_at(odd, "odd", &["python3"]), lab.worker_at(Desk::new(), "usual", &["python3"])];
    let ran = lab.grader(&desk, "grade class").exits(0).says("compilers for Python 3 differ").says("; Python 9");
    let results = entries(&ran);
    results.iter().for_each(|entry| assert_verdict(entry, "TLE"));
    assert!(workers.iter().all(|worker| worker.jobs() > 0));
    assert!(results.iter().all(|entry| entry["worker"] == results[0]["worker"]), "{results:#?}");
}

#[test]
#[ignore = "needs nats-server"]
fn what_another_compiler_found_is_judged_again() {
    let (lab, desk, old) = (Lab::new(), Desk::with_sum(""), Desk::new());
    old.write("judge.toml", "[languages.python]\nversion = [\"-c\", \"print('Python 1')\"]\n");
    let old = lab.worker_at(old, "old", &["python3"]);
    assert_eq!(lab.grader(desk.write("sum.py", SUM_PY), "run sum.py").entry()["build"]["compiler"], "Python 1");
    drop(old);
    let _new = lab.worker_at(Desk::new(), "new", &["python3"]);
    assert_eq!(lab.grader(&desk, "run sum.py").exits(0).entry()["worker"], "new");
}

#[test]
#[ignore = "needs nats-server"]
fn times_near_the_limit_all_come_from_one_machine() {
    let (lab, desk) = (Lab::new(), Desk::new());
    desk.test("sum/1", "1 2\n", "3\n");
    for name in ["one", "other"] {
        desk.write(
            format!("{name}.py"),
            format!("import time\nwhile time.process_time() < 0.91: '{name}'\nprint(3)\n"),
        );
    }
    let workers = ["a", "b"].map(|name| lab.worker_at(Desk::new(), name, &["python3"]));
    let results = entries(&lab.grader(&desk, "run one.py other.py -p sum").exits(0));
    assert!(workers.iter().all(|worker| worker.jobs() > 0));
    assert_eq!(results[0]["worker"], results[1]["worker"]);
}
