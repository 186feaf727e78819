//! Judging through a real NATS server.

mod access;
mod endurance;
mod fairness;
mod faults;
pub mod lab;

use std::collections::BTreeSet;

use serde_json::Value;

use self::lab::{Lab, SUM_SH, assert_class, class, entries};
use crate::exercises::{with_calls, with_unit_tests};
use crate::support::{Desk, Ran, SUM_CPP, SUM_PY, assert_verdict, verdicts};

/// The results, less what is measured and who measured it.
fn substance(ran: &Ran) -> Vec<Value> {
    let mut entries = entries(ran);
    for entry in &mut entries {
        entry["worker"].take();
        entry["build"]["compiler"].take();
        for test in entry["tests"].as_array_mut().into_iter().flatten() {
            test["time_ms"].take();
            test["memory_kib"].take();
        }
    }
    entries
}

#[test]
#[ignore = "needs nats-server"]
fn one_worker_and_three_give_the_local_results() {
    let desk = Desk::with_sum("time_limit = \"300ms\"\n[[group]]\nname = \"all\"\npoints = 100\nscoring = \"all\"");
    std::fs::remove_dir_all(desk.path("testdata")).unwrap();
    // The last is large enough for an object of its own, in several chunks.
    desk.test("testdata/sum/all/1", "1 2\n", "3\n").test("testdata/sum/all/2", "20 22\n", "42\n");
    desk.test("testdata/sum/all/3", format!("4 5\n{}", "padding\n".repeat(50_000)), "9\n");
    let sources = [
        ("sum.cpp", SUM_CPP),
        ("sum.py", SUM_PY),
        ("sum.py", SUM_PY),
        ("sum.py", "print(3)\n"),
        ("sum.py", "print(\n"),
        ("sum.py", "raise SystemExit(7)\n"),
        ("sum", "#!/bin/sh\nwhile :; do :; done\n"),
    ];
    for (student, (file, source)) in sources.iter().enumerate() {
        desk.write(format!("class/s{student}/{file}"), source);
    }
    let local = substance(&desk.grader("grade class --format json").exits(0));
    assert_eq!(
        Vec::from_iter(local.iter().map(|entry| &entry["verdict"])),
        ["AC", "AC", "AC", "WA", "CE", "RE", "TLE"]
    );

    let lab = Lab::new();
    let worker = |name| lab.worker_at(Desk::new(), name, &["python3", "g++"]);
    let first = worker("a");
    let alone = lab.grader(&desk, "grade class").exits(0);
    assert_eq!(substance(&alone), local);
    assert_eq!(first.jobs(), 6, "two sources are the same");
    assert!(entries(&alone).iter().all(|entry| entry["worker"] == "a" && entry["build"]["compiler"].is_string()));

    let _others = [worker("b"), worker("c")];
    assert_eq!(substance(&lab.grader(&desk, "grade class --no-cache").exits(0)), local);
}

#[test]
#[ignore = "needs nats-server"]
fn a_class_and_one_long_run_both_spread_over_the_workers() {
    let (lab, desk) = (Lab::new(), class(18, 0.2));
    let workers = ["a", "b", "c"].map(|name| lab.worker(name));
    assert_class(lab.grader(&desk, "grade class"), 18);
    assert!(workers.iter().all(|worker| worker.jobs() > 0));
    assert_eq!(workers.iter().map(|worker| worker.jobs()).sum::<usize>(), 18);

    let desk = Desk::new();
    desk.write("sum/problem.toml", "[[group]]\nname = \"all\"\npoints = 100\nscoring = \"all\"");
    for test in 0..30 {
        desk.test(
            &format!("sum/all/{test}"),
            format!("{test} 0\n"),
            format!("{}\n", if test == 25 { 0 } else { test }),
        );
    }
    let entry = lab.grader(desk.write("slow", format!("{SUM_SH}sleep 0.2\n")), "run slow -p sum").exits(1).entry();
    assert_eq!(verdicts(&entry), format!("{}WA{}", "AC ".repeat(25), " SKIPPED".repeat(4)));
    assert!(entry["worker"].as_str().unwrap().contains(", "), "{entry}");
}

#[test]
#[ignore = "needs nats-server"]
fn a_regrade_judges_only_what_is_new() {
    let (lab, desk) = (Lab::new(), class(3, 0.0));
    let old = lab.worker("old");
    let first = entries(&lab.grader(&desk, "grade class").exits(0));
    drop(old);
    assert_eq!(entries(&lab.grader(&desk, "grade class").exits(0)), first, "no worker is needed");

    let new = lab.worker("new");
    assert_eq!(entries(&lab.grader(&desk, "grade class").exits(0)), first);
    assert_eq!(new.jobs(), 0);
    let after = lab.grader(desk.test("testdata/sum/4", "2 2\n", "4\n"), "grade class").exits(0).entry();
    assert_eq!(after["tests"].as_array().unwrap()[..3], first[0]["tests"].as_array().unwrap()[..]);
    assert_eq!((verdicts(&after), &after["worker"]), ("AC AC AC AC".to_owned(), &"new, old".into()));
}

#[test]
#[ignore = "needs nats-server"]
fn no_cache_holds_for_the_workers_too() {
    let (lab, desk) = (Lab::new(), Desk::with_sum(""));
    let _worker = lab.worker("a");
    desk.write("clock", "#!/bin/sh\ndate +%N\n");
    let said = |args: &str| lab.grader(&desk, &format!("run clock {args}")).entry()["message"].to_string();
    assert_eq!(BTreeSet::from([said(""), said(""), said("--no-cache"), said("--no-cache")]).len(), 3);
}

#[test]
#[ignore = "needs nats-server"]
fn two_coaches_share_the_workers() {
    let (lab, one, other) = (Lab::new(), class(9, 0.1), class(9, 0.1));
    other.test("testdata/sum/1", "1 2\n", "4\n");
    let _workers = [lab.worker("a"), lab.worker("b")];
    let (one, other) = (lab.begin(&one, "grade class"), lab.begin(&other, "grade class"));
    assert_class(one.end(), 9);
    entries(&other.end().exits(0)).iter().for_each(|entry| assert!(verdicts(entry).starts_with("WA"), "{entry}"));
}

#[test]
#[ignore = "needs nats-server"]
fn check_sends_solutions_with_their_checker() {
    let desk = Desk::with_sum("checker = \"judge.sh\"\n[solutions]\nright = \"AC\"\nnear = \"AC\"\nwrong = \"WA\"");
    let checker = "#!/bin/sh\nread got < \"$2\" && read want < \"$3\" && [ \"${got%.0}\" = \"$want\" ] || exit 1\n";
    desk.write("problems/sum/judge.sh", checker).write("problems/sum/solutions/right", SUM_SH);
    desk.write("problems/sum/solutions/near", SUM_SH.replace("b))", "b)).0"));
    desk.write("problems/sum/solutions/wrong", SUM_SH.replace('+', "-"));
    let lab = Lab::new();
    let worker = lab.worker("a");
    lab.grader(&desk, "check").exits(0);
    assert_eq!(worker.jobs(), 3);
}

#[test]
#[ignore = "needs nats-server"]
fn a_report_too_large_for_a_message_arrives() {
    let (lab, desk) = (Lab::new(), Desk::with_sum(""));
    (4..=300).for_each(|test| _ = desk.test(&format!("testdata/sum/{test}"), format!("{test} 0\n"), "0\n"));
    let _worker = lab.worker("a");
    let entry = lab.grader(desk.write("loud", "#!/bin/sh\nprintf %5000s x >&2\nexit 1\n"), "run loud").exits(1).entry();
    assert_verdict(&entry, "RE");
    assert_eq!(verdicts(&entry), ["RE"; 300].join(" "));
}

#[test]
#[ignore = "needs nats-server"]
fn interactors_executables_and_outputs_travel() {
    let (lab, desk) = (Lab::new(), Desk::with_sum("interactor = \"echo.sh\""));
    desk.write("problems/sum/echo.sh", "#!/bin/sh\necho hello\nread said\n[ \"$said\" = hello ]\n");
    desk.write("rude", "#!/bin/sh\necho no\n");
    let _worker = lab.worker("a");
    let results = entries(&lab.grader(&desk, "run /bin/cat rude").exits(1));
    assert_eq!(Vec::from_iter(results.iter().map(verdicts)), ["AC AC AC", "WA WA WA"]);
    assert_eq!(results[0]["language"], "executable");

    let desk = Desk::with_sum("output_only = true");
    desk.write("outputs/1.out", "3\n").write("outputs/2.out", "41\n");
    assert_eq!(verdicts(&lab.grader(&desk, "run outputs").exits(1).entry()), "AC WA WA");
}

#[test]
#[ignore = "needs nats-server"]
fn exercises_prompts_and_data_files_give_the_local_results() {
    let unit = "class T(unittest.TestCase):\n  def test_a(self): self.assertEqual(task.f(), 'ab')";
    let prompts = Desk::new();
    prompts.write("judge.toml", "").write("problems/task/problem.toml", "prompts = true\nsupport = 'a'");
    prompts.test("testdata/task/1", "\n", "ab");
    let lab = Lab::new();
    let _worker = lab.worker_at(Desk::new(), "a", &["python3"]);
    for (desk, test) in [
        (with_calls(">>> f()\n'ab'", "support = 'a'"), "1"),
        (with_unit_tests(unit, "support = 'a'"), "T/test_a"),
        (prompts, "1"),
    ] {
        desk.write("problems/task/a", "a").write(format!("testdata/task/{test}.files/b"), "b");
        for (student, result) in [("s1", "open('a').read() + open('b').read()"), ("s2", "'x'"), ("s3", "1 / 0")] {
            desk.write(format!("class/{student}/task.py"), format!("input('?')\ndef f(): return {result}\nprint(f())"));
        }
        let remote = lab.grader(&desk, "grade class").exits(0);
        assert!(entries(&remote).iter().all(|entry| entry["worker"] == "a"));
        assert_eq!(Vec::from_iter(entries(&remote).iter().map(verdicts)), ["AC", "WA", "RE"]);
        assert_eq!(substance(&remote), substance(&desk.grader("grade class --format json --no-cache").exits(0)));
    }
}
