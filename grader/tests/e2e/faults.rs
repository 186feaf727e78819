//! The judge's own troubles end in the right verdicts or in exit status 2.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::hosts::{chain, eventually};
use crate::support::*;

const SLEEPY: &str = "#!/bin/sh\nread a b\nsleep 0.5\necho $((a + b))\n";

fn start(desk: &Desk, args: &str) -> Child {
    desk.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(grader: Child) -> Ran {
    grader.wait_with_output().unwrap().into()
}

/// Runs it with the sandbox off, so that it can count its runs in a file, and returns how many there were.
fn runs(desk: &Desk, args: &str) -> usize {
    desk.write("tally", "")
        .write("a.sh", format!("#!/bin/sh\necho >> {:?}\nread a b\necho $((a + b))\n", desk.path("tally")));
    desk.grader(&format!("{args} --no-sandbox")).exits(0);
    desk.read("tally").len()
}

#[test]
fn the_cache_repeats_only_what_changed() {
    let desk = Desk::with_sum("");
    assert_eq!(runs(&desk, "run a.sh a.sh"), 3);
    assert_eq!(runs(&desk, "run a.sh"), 0);
    desk.test("testdata/sum/4", "2 2", "4");
    assert_eq!(runs(&desk, "run a.sh"), 1);
    assert_eq!(runs(&desk, "run a.sh --time-limit 2x"), 4);
    assert_eq!(runs(&desk, "run a.sh --no-cache"), 4);
    fs::rename(desk.path("testdata/sum"), desk.path("moved")).unwrap();
    fs::create_dir(desk.path("testdata/sum"))
        .and_then(|()| fs::rename(desk.path("moved"), desk.path("testdata/sum/all")))
        .unwrap();
    desk.write("problems/sum/problem.toml", "[[group]]\nname = 'all'\npoints = 7");
    assert_eq!(runs(&desk, "run a.sh"), 0);
    desk.grader("cache clear").exits(0);
    assert_eq!(runs(&desk, "run a.sh"), 4);
}

#[test]
fn a_changed_header_flag_checker_or_reference_is_seen() {
    let desk = Desk::with_sum("");
    let verdict = || desk.grader("run a.c --test 1 --no-explain --format json").entry()["verdict"].clone();
    desk.write("a.c", "#include <stdio.h>\n#include \"a.h\"\nint main() { printf(\"%d\", A + __STDC_VERSION__ % 2); }");
    desk.write("a.h", "#define A 3");
    assert_eq!(verdict(), "AC");
    desk.write("a.h", "#define A 2");
    assert_eq!(verdict(), "WA");
    desk.write("judge.toml", "[languages.c]\ncompile = ['gcc', '-std=c99', '-o', 'program', '{sources}']");
    assert_eq!(verdict(), "AC");

    for (tool, changes) in [("checker", ["exit 0", "exit 1"]), ("reference", ["echo 3", "echo 4"])] {
        desk.write("problems/sum/problem.toml", format!("{tool} = 'tool.sh'"));
        for (code, expected) in changes.into_iter().zip(["AC", "WA"]) {
            desk.write("problems/sum/tool.sh", format!("#!/bin/sh\n{code}"));
            assert_eq!(verdict(), expected, "{tool}");
        }
        let _ = fs::remove_file(desk.path("testdata/sum/1.ans"));
    }
}

#[test]
fn a_damaged_or_unwritable_cache_changes_no_verdict() {
    let desk = Desk::with_sum("");
    desk.write("a.cpp", SUM_CPP).grader("run a.cpp --test 1").exits(0);
    for only_executables in [true, false] {
        for path in fs::read_dir(desk.cache.join("grader-entries")).unwrap().map(|entry| entry.unwrap().path()) {
            let mut bytes = fs::read(&path).unwrap();
            if !only_executables || bytes.starts_with(b"\x7fELF") {
                bytes.iter_mut().skip(20).for_each(|byte| *byte ^= 1);
                fs::write(path, bytes).unwrap();
            }
        }
        desk.grader("run a.cpp").exits(0);
    }
    let ran: Ran = desk.command("run a.cpp").env("GRADER_CACHE_DIR", desk.path("a.cpp/cache")).output().unwrap().into();
    ran.exits(0).says("going on without it");
}

#[test]
fn the_cache_stays_within_its_size_and_private() {
    let desk = Desk::with_sum("");
    desk.write("judge.toml", "cache_size = '4KiB'");
    assert_verdict(&desk.judge("a.cpp", SUM_CPP, ""), "AC");
    let entries = desk.cache.join("grader-entries");
    assert!(fs::read_dir(&entries).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum::<u64>() <= 4096);
    assert_eq!(entries.metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_is_never_a_verdict() {
    let desk = Desk::with_sum("");
    desk.write("a.cpp", SUM_CPP).write("tiny/-", "");
    let cases = [("GRADER_CACHE_DIR", "plain", "No space left on device"), ("TMPDIR", "no-namespaces", "too full")];
    for (variable, isolation, cause) in cases {
        let host = format!("tiny-disk={},{isolation}", desk.path("tiny").display());
        let mut command = desk.command_on(&host, "run a.cpp --format json");
        let ran: Ran = command.env(variable, desk.path("tiny")).output().unwrap().into();
        assert_judge_error(&ran.exits(2).entry(), cause);
    }
    desk.grader("run a.cpp").exits(0);
}

#[test]
fn a_killed_launcher_or_program_changes_no_verdict() {
    // The chain is grader, guard, launcher, program.
    for (host, victim) in [("plain", 1), ("plain", 2), ("plain", 3), ("no-namespaces", 2)] {
        let desk = Desk::with_sum("");
        desk.write("a.sh", SLEEPY.replace("0.5", "2"));
        let mut command = desk.command_on(host, "run a.sh --test 1 --time-limit 5");
        let grader = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let first = eventually("the program", || chain(grader.id()));
        kill_process(Pid::from_raw(first[victim] as i32).unwrap(), Signal::KILL).unwrap();
        // A launcher can do without its guard. Otherwise the test has to start again.
        if victim > 1 {
            eventually("a second run", || chain(grader.id()).filter(|second| second[3] != first[3]));
        }
        finish(grader).exits(0);
    }
}

#[test]
fn a_test_that_changes_mid_run_is_the_judges_error_and_is_not_cached() {
    let desk = Desk::with_sum("");
    desk.write("testdata/sum/1.ans", format!("3{:9999}", "")).write("a.sh", SLEEPY.replace("0.5", "2"));
    let grader = start(&desk, "run a.sh --test 1 --format json");
    eventually("the program", || chain(grader.id()));
    desk.write("testdata/sum/1.ans", format!("4{:9999}", ""));
    let entry = finish(grader).exits(2).entry();
    assert_judge_error(&entry, "1.ans changed while it was in use");
    desk.write("testdata/sum/1.ans", format!("3{:9999}", "")).grader("run a.sh --test 1").exits(0);
}

#[test]
fn ctrl_c_keeps_what_has_finished() {
    let desk = Desk::with_sum("");
    let script = format!(
        "#!/bin/sh\nread a b\necho $a >> {:?}\n[ $a = -5 ] && [ -e {:?} ] && sleep 20\necho $((a + b))\n",
        desk.path("tally"),
        desk.path("hang")
    );
    desk.write("a.sh", script).write("hang", "");
    let args = "run a.sh -j 1 --no-sandbox --time-limit 20";
    let grader = start(&desk, args);
    eventually("the third test", || chain(grader.id()));
    kill_process(Pid::from_child(&grader), Signal::INT).unwrap();
    finish(grader).says("what has finished is kept");
    fs::remove_file(desk.path("hang")).unwrap();
    desk.grader(args).exits(0);
    assert_eq!(desk.read("tally"), "1\n20\n-5\n-5\n");
}

#[test]
fn graders_share_a_cache() {
    let desk = Desk::with_sum("");
    desk.write("a.cpp", SUM_CPP);
    let graders: Vec<_> = (0..3).map(|_| start(&desk, "run a.cpp")).collect();
    graders.into_iter().for_each(|grader| _ = finish(grader).exits(0));
}

#[test]
fn stdout_that_cannot_be_written_is_an_error_and_no_panic() {
    let desk = Desk::with_sum("");
    desk.write("a.py", SUM_PY);
    let ran: Ran = desk.command("run a.py").stdout(File::create("/dev/full").unwrap()).output().unwrap().into();
    ran.exits(2).says("cannot write to stdout");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran: Ran = desk.command("run a.py").stdout(writer).output().unwrap().into();
    assert!(!ran.exits(2).stderr.contains("panic"));
}

#[test]
fn a_missing_or_broken_compiler_is_reported_once_and_costs_nobody_points() {
    let desk = Desk::with_sum("");
    desk.write("class/s1/sum.cpp", SUM_CPP)
        .write("class/s2/sum.cpp", format!("{SUM_CPP}\n"))
        .write("class/s3/sum.py", SUM_PY);
    desk.script("../bin/broken", "#!/bin/sh\necho cannot find cc1plus >&2; exit 1");
    let broken = desk.path("../bin/broken").canonicalize().unwrap();
    for (compiler, cause) in [("no-such-g++", "is not on PATH"), (broken.to_str().unwrap(), "cannot find cc1plus")] {
        desk.write("judge.toml", format!("[languages.cpp]\ncompile = ['{compiler}', '{{sources}}']"));
        let ran = desk.grader("grade class --format json").exits(2);
        assert_eq!(ran.stderr.matches(cause).count(), 1, "{}", ran.stderr);
        let results = ran.json()["results"].take();
        let outline: Vec<_> = results
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| (entry["verdict"].as_str().unwrap(), entry["score"].as_f64()))
            .collect();
        assert_eq!(outline, [("JE", None), ("JE", None), ("AC", Some(100.0))]);
    }
}

#[test]
fn flags_for_speed_are_dropped_where_they_do_not_work() {
    let desk = Desk::with_sum("");
    desk.write("judge.toml", "[languages.cpp]\noptional_flags = ['-s', '-lno-such-library']");
    assert_verdict(&desk.judge("a.cpp", SUM_CPP, ""), "AC");
}

#[test]
fn a_changed_cargo_package_is_built_again() {
    let desk = Desk::with_sum("reference = { cargo = 'answers' }");
    fs::remove_file(desk.path("testdata/sum/1.ans")).unwrap();
    desk.write("Cargo.toml", "[package]\nname = 'answers'\nedition = '2021'\n[workspace]").write("a.py", SUM_PY);
    desk.write("src/main.rs", "mod answer;\nfn main() { println!(\"{}\", answer::IS) }")
        .write("src/answer.rs", "pub const IS: u8 = 3;");
    desk.grader("run a.py --test 1").exits(0);
    // Files as new as these are not trusted to be unchanged.
    std::thread::sleep(std::time::Duration::from_secs(4));
    desk.grader("run a.py --test 1").exits(0);
    desk.write("src/answer.rs", "pub const IS: u8 = 4;")
        .grader("run a.py --test 1 --no-explain")
        .exits(1)
        .says("expected 4");
}
