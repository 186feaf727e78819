//! The machine's own limits and accidents are never a program's verdict, and are never cached.

use std::fs;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::hosts::{chain, eventually};
use crate::support::*;

const RUN: &str = "--test 1 --no-explain --format json";
const C: &str = "#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n\
                 #include <sys/mman.h>\n#include <sys/prctl.h>\n";

/// It is JE on this kind of machine, and then accepted on a plain one with the same cache.
fn assert_machines_fault(desk: &Desk, host: &str, code: &str, cure: &str) {
    desk.write("a.c", format!("{C}{code}"));
    let args = format!("run a.c {RUN}");
    assert_judge_error(&desk.grader_on(host, &args).exits(2).entry(), cure);
    let plain = if host.starts_with("user") { "user" } else { "plain" };
    assert_verdict(&desk.grader_on(plain, &args).entry(), "AC");
}

fn start(desk: &Desk, args: &str) -> Child {
    desk.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
#[ignore = "needs root"]
fn a_limit_on_processes() {
    // One of them crashes for want of a thread, and the other only prints a wrong answer.
    for reaction in ["abort()", "return 0"] {
        let code = format!(
            "void *rest(void *none) {{ pause(); }}\n\
             int main() {{ pthread_t t; for (int i = 0; i < 80; i++) if (pthread_create(&t, 0, rest, 0)) {reaction}; puts(\"3\"); }}"
        );
        assert_machines_fault(&Desk::with_sum(""), "user,few-processes", &code, "ulimit -u");
    }
}

#[test]
fn a_limit_on_the_stack() {
    let desk = Desk::with_sum("");
    let deep = "long dive(long n) { volatile char frame[99] = {0}; return n ? dive(n - 1) + frame[n % 99] : 3; }\n\
                int main() { printf(\"%ld\", dive(1000000)); }";
    assert_machines_fault(&desk, "small-stack", deep, "ulimit -Hs");
    desk.write("a.py", "print(1 // 0)");
    assert_verdict(&desk.grader_on("small-stack", &format!("run a.py {RUN}")).entry(), "RE");
}

#[test]
fn a_limit_on_address_space() {
    let code = "int main() { volatile char *block = malloc(3500L << 20); block[0] = 1; puts(\"3\"); }";
    assert_machines_fault(&Desk::with_sum("memory_limit = '4GiB'"), "small-address-space", code, "ulimit -v");
}

#[test]
fn a_limit_on_file_size() {
    let code = "int main() { printf(\"%20000000s\", \"3\"); }";
    assert_machines_fault(&Desk::with_sum("time_limit = 10"), "small-files", code, "ulimit -f");
}

#[test]
#[ignore = "needs root"]
fn a_temporary_folder_where_nothing_may_run() {
    let desk = Desk::with_sum("");
    desk.write("a.sh", "#!/bin/sh\necho 3").write("temporary/-", "");
    let host = format!("noexec={},no-namespaces", desk.path("temporary").display());
    let mut command = desk.command_on(&host, &format!("run a.sh {RUN}"));
    let ran: Ran = command.env("TMPDIR", desk.path("temporary")).output().unwrap().into();
    assert_judge_error(&ran.entry(), "noexec; set TMPDIR");
}

#[test]
fn huge_pages_do_not_make_untouched_memory_count() {
    let code = "static volatile char table[400][1 << 20] __attribute__((aligned(1 << 21)));\n\
                int main() { madvise((void *)table, sizeof table, MADV_HUGEPAGE); for (int i = 0; i < 400; i++) table[i][0] = 1; puts(\"3\"); }";
    assert_verdict(&Desk::with_sum("").judge("a.c", format!("{C}{code}"), "--test 1"), "AC");
}

#[test]
fn a_runtime_may_choose_its_cores() {
    let code = "import os\nos.sched_setaffinity(0, os.sched_getaffinity(0))\nprint(3)";
    assert_verdict(&Desk::with_sum("").judge("a.py", code, "--test 1"), "AC");
}

#[test]
fn a_signal_from_outside() {
    let desk = Desk::with_sum("time_limit = 5");
    desk.write("a.c", format!("{C}int main() {{ prctl(PR_SET_NAME, \"sleep\"); sleep(2); puts(\"3\"); }}"));
    let grader = start(&desk, &format!("run a.c {RUN}"));
    let mut last = 0;
    for _try in 0..2 {
        last = eventually("the program", || chain(grader.id())?.pop().filter(|program| *program != last));
        kill_process(Pid::from_raw(last as i32).unwrap(), Signal::TERM).unwrap();
    }
    assert_judge_error(&Ran::from(grader.wait_with_output().unwrap()).entry(), "killed from outside by SIGTERM");
    desk.grader("run a.c --test 1").exits(0);

    let own = desk.judge("b.py", "import os\nos.kill(os.getpid(), 15)", "--test 1 --no-explain");
    assert_verdict(&own, "RE");
}

#[test]
fn a_compiler_that_is_killed() {
    let desk = Desk::with_sum("");
    desk.script(
        "../bin/cc",
        "#!/bin/sh\necho 'gcc: fatal error: Terminated signal terminated program cc1' >&2; exit 1",
    );
    desk.write("judge.toml", format!("[languages.c]\ncompile = [{:?}]\nhello = ''", desk.path("../bin/cc")));
    assert_judge_error(&desk.judge("a.c", "int main() {}", "--no-explain"), "killed from outside");

    let forged = "#error gcc: fatal error: Killed signal terminated program cc1";
    assert_verdict(&desk.write("judge.toml", "").judge("a.c", forged, "--no-explain"), "CE");
}

#[test]
fn a_toolchain_that_hangs_costs_only_its_language() {
    // One hangs when it is asked for its version, and the other only when it runs a program.
    for (script, cause) in [("exec sleep 100", "hangs"), ("[ $1 = --version ] || exec sleep 100", "trivial program")] {
        let desk = Desk::with_sum("time_limit = '200ms'");
        desk.script("../bin/slow", &format!("#!/bin/sh\n{script}"));
        let tool = desk.path("../bin/slow");
        desk.write(
            "judge.toml",
            format!("[languages.slow]\nextensions = ['slow']\nrun = [{tool:?}, '{{main}}']\nhello = '?'"),
        );
        desk.write("a.slow", "").write("b.sh", "#!/bin/sh\necho 3");
        let results = desk.grader(&format!("run a.slow b.sh {RUN}")).exits(2).json()["results"].take();
        assert_judge_error(&results[0], cause);
        assert_verdict(&results[1], "AC");
    }
}

#[test]
fn the_cache_can_be_removed_at_any_time() {
    let desk = Desk::with_sum("time_limit = 5\nreference = 'reference.sh'");
    // The reference's answer is large enough to lie in the cache, and not in memory.
    desk.write("problems/sum/reference.sh", "#!/bin/sh\nprintf %5000s 3");
    fs::remove_file(desk.path("testdata/sum/1.ans")).unwrap();
    for name in ["a", "b", "c"] {
        let code = format!("{C}int main() {{ prctl(PR_SET_NAME, \"sleep\"); usleep(500000); puts(\"3\"); }} // {name}");
        desk.write(format!("{name}.c"), code);
    }
    let grader = start(&desk, "run a.c b.c c.c --test 1 -j 1");
    let first = eventually("the first program", || chain(grader.id()));
    desk.grader("cache clear").exits(0);
    eventually("the second program", || chain(grader.id()).filter(|second| *second != first));
    fs::remove_dir_all(&desk.cache).unwrap();
    Ran::from(grader.wait_with_output().unwrap()).exits(0);
}

#[test]
fn a_diagnosis_that_the_machine_spoilt_is_not_remembered() {
    let desk = Desk::with_sum("");
    // The compiler is killed in the debug build alone, and only while the marker is there.
    let killed = "echo 'gcc: fatal error: Killed signal terminated program cc1' >&2; exit 1";
    let marker = desk.path("../marker");
    desk.script(
        "../bin/cc",
        &format!("#!/bin/sh\ncase \"$*\" in *sanitize*) [ -e {marker:?} ] && {{ {killed}; }};; esac\nexec gcc \"$@\""),
    );
    let compile = format!("[{:?}, '-O2', '-o', 'program', '{{sources}}']", desk.path("../bin/cc"));
    desk.write("judge.toml", format!("[languages.c]\ncompile = {compile}")).write("../marker", "");
    let code = "int main() {\n  int *volatile nowhere = 0;\n  return *nowhere;\n}";
    let spoilt = desk.judge("a.c", code, "--no-sandbox");
    assert_verdict(&spoilt, "RE");
    assert!(spoilt["diagnosis"].is_null(), "{spoilt:#}");

    fs::remove_file(marker).unwrap();
    assert_eq!(desk.judge("a.c", code, "--no-sandbox")["diagnosis"]["line"], 3);
}
