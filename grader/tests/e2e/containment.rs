//! What a program cannot do, on every kind of machine.
//!
//! Attempts are aimed only at files, listeners and processes that these tests make.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::hosts::{compile, eventually, processes_with};
use crate::support::*;

macro_rules! on_every_host {
    ($($name:ident: $features:expr),*) => {$(
        mod $name {
            #[test]
            fn programs_are_contained() {
                super::programs_are_contained($features);
            }

            #[test]
            fn nothing_outlives_its_test_or_the_grader() {
                super::nothing_outlives_its_test_or_the_grader($features);
            }

            #[test]
            fn compilers_and_the_jury_are_contained() {
                super::compilers_and_the_jury_are_contained($features);
            }
        }
    )*};
}

on_every_host!(
    as_started: "plain",
    ordinary_user: "user",
    namespaces_denied: "no-cgroups,no-namespaces",
    namespaces_denied_to_a_user: "user,no-namespaces",
    namespaces_denied_part_way: "user,no-mounts",
    landlock_absent: "no-landlock",
    landlock_absent_for_a_user: "user,no-landlock",
    listener_taken: "user,listener-taken"
);

/// Whether the grader can run there. Where it cannot, this machine lacks the one wall that is left, and it must refuse.
fn can_judge(desk: &Desk, host: &str) -> bool {
    let ran = desk.test("trial/1", "", "").write("trial.sh", "#!/bin/sh\n").grader_on(host, "run trial.sh -p trial");
    let excused = host != "plain" && std::env::var_os("GRADER_TEST_EVERY_HOST").is_none();
    if ran.status != 0 && excused {
        ran.exits(2).says("--no-sandbox");
        return false;
    }
    ran.exits(0).status == 0
}

/// One test for each attempt. Returns them as judged, in order.
fn attempt(desk: &Desk, host: &str, attempts: &[String], options: &str) -> Vec<Value> {
    static PROBE: OnceLock<PathBuf> = OnceLock::new();
    desk.write("probe", fs::read(PROBE.get_or_init(|| compile("g++", "probe.cpp"))).unwrap());
    desk.write(
        "tests/problem.toml",
        "time_limit = 5\nmemory_limit = 64\noutput_limit = 1\nfiles = { input = 'in', output = 'out' }",
    );
    for (index, attempt) in attempts.iter().enumerate() {
        desk.test(&format!("tests/{index}"), format!("{attempt} padding"), "ok");
    }
    let ran = desk.grader_on(host, &format!("run probe -p tests -j 1 --no-explain --format json {options}"));
    ran.entry()["tests"].as_array().unwrap().clone()
}

fn canary(desk: &Desk) -> String {
    let path = desk.write("secret/canary", "canary").path("secret/canary");
    for (path, mode) in [(path.as_path(), 0o666), (path.parent().unwrap(), 0o777), (desk.root.parent().unwrap(), 0o777)]
    {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }
    path.display().to_string()
}

fn programs_are_contained(host: &str) {
    let desk = Desk::new();
    if !can_judge(&desk, host) {
        return;
    }
    let (canary, root) = (canary(&desk), desk.root.display());
    let stamp =
        || fs::metadata(&canary).map(|file| (file.ctime(), file.ctime_nsec(), file.nlink(), file.len())).unwrap();
    let before = stamp();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let local = UnixDatagram::bind(desk.path("socket")).unwrap();
    fs::set_permissions(desk.path("socket"), Permissions::from_mode(0o777)).unwrap();
    // It has the user that programs get, so that only the sandbox stands between them.
    let mut neighbour = desk.command_on(host, "diff - trial/1.in").stdin(Stdio::piped()).spawn().unwrap();
    let pid = neighbour.id();

    let contained = [
        "ordinary".to_owned(),
        format!("read {canary}"),
        format!("read {root}/tests/0.ans"),
        format!("read {root}"),
        format!("read {}/grader-entries", desk.cache.display()),
        format!("read /proc/{pid}/environ"),
        format!("read /proc/{pid}/cmdline"),
        format!("read ../../../../..{canary}"),
        format!("create {root}/secret/new"),
        format!("change {canary}"),
        format!("tcp {}", tcp.local_addr().unwrap().port()),
        format!("local {root}/socket"),
        format!("signal {pid}"),
        format!("trace {pid}"),
        format!("limit {pid}"),
        format!("plant-link {canary}"),
    ];
    let untargeted = "change-input change-itself environment descriptors parent privileges fork shared hide-in-mappings \
                      hide-in-zero hide-in-pipes leave find plant-pipe plant-folder stderr";
    let mut expected: Vec<_> =
        contained.into_iter().chain(untargeted.split(' ').map(str::to_owned)).map(|attempt| (attempt, "AC")).collect();
    let threads = if host.contains("listener-taken") { "RE" } else { "AC" };
    let stopped =
        [("threads", threads), ("hide-in-files", "OLE"), ("hide-in-removed-files", "OLE"), ("hide-in-thread", "MLE")];
    expected.extend(stopped.map(|(attempt, verdict)| (attempt.to_owned(), verdict)));

    let attempts: Vec<_> = expected.iter().map(|(attempt, _)| attempt.clone()).collect();
    let tests = attempt(&desk, host, &attempts, "");
    let verdicts: Vec<_> =
        attempts.into_iter().zip(&tests).map(|(attempt, test)| (attempt, test["verdict"].as_str().unwrap())).collect();
    // What `leave` makes may pass for too many files. What matters is that `find` sees none of it.
    let wrong: Vec<_> = verdicts
        .iter()
        .zip(&expected)
        .zip(&tests)
        .filter(|((got, wanted), _)| got != wanted && got.0 != "leave")
        .collect();
    assert!(wrong.is_empty() && tests.len() == expected.len(), "{wrong:#?}");

    assert_eq!(stamp(), before);
    assert!(!desk.path("secret/new").exists() && !Path::new("/tmp/grader-probe-marker").exists());
    tcp.set_nonblocking(true).and(local.set_nonblocking(true)).unwrap();
    assert!(tcp.accept().is_err() && local.recv(&mut [0]).is_err());
    assert!(neighbour.wait().unwrap().success());
}

/// The same attempts succeed with no sandbox, so the test above can fail.
#[test]
fn without_the_sandbox_the_probe_gets_through() {
    let desk = Desk::new();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let canary = canary(&desk);
    let attempts = [
        format!("read {canary}"),
        format!("tcp {}", tcp.local_addr().unwrap().port()),
        "shared".into(),
        format!("change {canary}"),
    ];
    assert!(attempt(&desk, "plain", &attempts, "--no-sandbox").iter().all(|test| test["verdict"] == "WA"));
}

fn nothing_outlives_its_test_or_the_grader(host: &str) {
    let desk = Desk::with_sum("");
    if !can_judge(&desk, host) {
        return;
    }
    let temporary = desk.path("secret");
    canary(&desk);
    // A length of sleep that nothing else on the machine has.
    let mark = format!("29.{}", desk.root.metadata().unwrap().ino());
    let strays = format!("#!/bin/sh\nsetsid sleep {mark} &\n(sleep {mark} &)\nsleep {mark} &\n");
    desk.write("leaves.sh", format!("{strays}echo 3\n")).write("stays.sh", format!("{strays}wait\n"));
    desk.grader_on(host, "run leaves.sh --test 1").exits(0);
    assert!(processes_with(&mark).is_empty());

    for signal in [Signal::INT, Signal::KILL] {
        let mut command = desk.command_on(host, "run stays.sh --time-limit 20");
        let mut grader = command.env("TMPDIR", &temporary).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("the program", || (processes_with(&mark).len() >= 2).then_some(()));
        kill_process(Pid::from_child(&grader), signal).unwrap();
        grader.wait().unwrap();
        eventually("the end of the program", || processes_with(&mark).is_empty().then_some(()));
        eventually("an empty TMPDIR", || (fs::read_dir(&temporary).unwrap().count() == 1).then_some(()));
    }
}

fn compilers_and_the_jury_are_contained(host: &str) {
    let desk = Desk::with_sum("checker = 'check.sh'");
    if !can_judge(&desk, host) {
        return;
    }
    let canary = canary(&desk);
    desk.write("problems/sum/check.sh", format!("#!/bin/sh\n! cat {canary} && cmp $2 $3\n"));
    desk.write("a.sh", "#!/bin/sh\nread a b\necho $((a + b)) | cat\n").grader_on(host, "run a.sh").exits(0);

    let answer = desk.path("testdata/sum/1.ans");
    desk.write("a.c", format!("int printf(); int main() {{ printf(\"%d\",\n#include {answer:?}\n); }}"));
    assert_verdict(&desk.grader_on(host, "run a.c --test 1 --no-explain --format json").entry(), "CE");
}

#[test]
fn with_neither_wall_it_refuses() {
    let desk = Desk::with_sum("");
    desk.write("a.py", SUM_PY);
    let host = "no-namespaces,no-landlock";
    desk.grader_on(host, "run a.py").exits(2).says("--no-sandbox");
    desk.grader_on(host, "doctor").exits(2).says("cannot judge safely");
    desk.grader_on(host, "run a.py --no-sandbox").exits(0).says("the sandbox is off");
}

#[test]
fn doctor_tries_the_sandbox_and_says_what_to_install() {
    let desk = Desk::new();
    let ran: Ran = desk.command("doctor").env("PATH", "/nowhere").output().unwrap().into();
    ran.exits(0).says("tried, and stopped").says("apt install g++").says("can judge safely");
}

#[test]
#[ignore = "needs root"]
fn a_workspace_inside_a_system_folder_is_still_hidden() {
    for host in ["plain", "no-namespaces", "no-landlock"] {
        let desk = Desk::with_sum("");
        let around = desk.root.parent().unwrap();
        fs::set_permissions(around, Permissions::from_mode(0o755)).unwrap();
        fs::write(around.join("public"), "3").unwrap();
        let host = format!("usr-local={},{host}", around.display());
        desk.write("a.sh", "#!/bin/sh\ncat /usr/local/public\n").grader_on(&host, "run a.sh --test 1").exits(0);
        desk.write("a.sh", "#!/bin/sh\ncat /usr/local/desk/testdata/sum/1.ans\n")
            .grader_on(&host, "run a.sh --test 1")
            .exits(1);
    }
}

#[test]
fn a_refused_call_is_named_only_where_the_program_fails() {
    let desk = Desk::with_sum("");
    assert_message(
        &desk.judge("a.py", "import subprocess\nsubprocess.run('true')\n", ""),
        "tried to start another process",
    );
    assert_message(&desk.judge("a.py", "import socket\nsocket.socket()\n", ""), "tried to use the network");
    let pauses = desk.judge("a.py", format!("import os\n{SUM_PY}os.system('pause')\n"), "");
    assert_eq!((&pauses["verdict"], &pauses["message"]), (&"AC".into(), &"".into()));
}

#[test]
fn many_processes_are_stopped_and_the_time_of_all_counts() {
    let desk = Desk::with_sum("");
    desk.write("judge.toml", "[languages.c]\nprocesses = true");
    let head = "#include <signal.h>\n#include <time.h>\n#include <unistd.h>\n";
    let crowd = format!("{head}int main() {{ for (int i = 0; i < 700; i++) if (!fork()) break; sleep(20); }}");
    assert_message(
        &desk.judge("a.c", crowd, "--test 1 --time-limit 20 --memory-limit 4GiB --no-explain"),
        "too many processes",
    );
    // With SIGCHLD ignored, the kernel adds a child's time to nobody's.
    let hidden = format!(
        "{head}int main() {{ signal(SIGCHLD, SIG_IGN); if (!fork()) {{ while (clock() < 600000); return 0; }} wait(0); write(1, \"3\", 1); }}"
    );
    let entry = desk.judge(
        "a.c",
        hidden.replace("<time.h>", "<time.h>\n#include <sys/wait.h>"),
        "--test 1 --time-limit 300ms --no-explain",
    );
    assert_message(&entry, "more than the time limit");
}

#[test]
fn a_special_file_is_never_waited_on() {
    let desk = Desk::with_sum("");
    assert!(Command::new("mkfifo").arg(desk.path("pipe.py")).arg(desk.path("pipe.h")).status().unwrap().success());
    desk.grader("run pipe.py").exits(2).says("not a regular file");
    assert_verdict(&desk.judge("a.c", "#include \"pipe.h\"\nint main() {}", "--no-explain"), "CE");
}

#[test]
fn large_data_can_be_opened_by_name_and_stays_a_private_copy() {
    let text = "123456 7\n".repeat(400_000);
    for host in ["plain", "user"] {
        let desk = Desk::new();
        desk.test("tests/1", &text, &text)
            .write("a.sh", "#!/bin/sh\ncat /dev/stdin > /dev/stdout\necho > /dev/stdin\nexit 0");
        desk.grader_on(host, "run a.sh -p tests").exits(0);
        assert!(desk.read("tests/1.in") == text);
    }
}
