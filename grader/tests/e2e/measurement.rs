//! Time and memory are the program's own, whatever else goes on.

use serde_json::Value;

use crate::support::*;

const C: &str = "#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <time.h>\n#include <unistd.h>\n";

fn judge(desk: &Desk, code: &str, args: &str) -> Value {
    desk.judge("a.c", format!("{C}{code}"), &format!("--no-explain {args}"))
}

fn figure(entry: &Value, name: &str) -> f64 {
    entry["tests"][0][name].as_f64().unwrap()
}

#[test]
fn memory_is_within_two_mebibytes_of_the_programs_own_peak() {
    let desk = Desk::new();
    // No figure is below the launcher's own size, which is several MiB in a debug build.
    for mib in if cfg!(debug_assertions) { [20, 30, 40] } else { [0, 3, 40] } {
        // It streams a large test too, which is the grader's memory and the page cache's, not its own.
        desk.test("tests/1", format!("{mib}\n{}", "1234567\n".repeat(1 << 20)), "0");
        let code = "int main() { long mib; char line[4096]; scanf(\"%ld\", &mib); volatile char *block = malloc(600 << 20);\n\
                    for (long i = 0; i < mib << 20; i += 4096) block[i] = 1;\n while (fread(line, 1, 4096, stdin));\n\
                    FILE *status = fopen(\"/proc/self/status\", \"r\");\n\
                    while (fgets(line, 99, status)) if (sscanf(line, \"VmHWM: %ld\", &mib)) fprintf(stderr, \"%ld\", mib); }";
        let entry = judge(&desk, code, "-p tests --memory-limit 64");
        let own: f64 = entry["tests"][0]["failure"]["stderr"].as_str().unwrap().parse().unwrap();
        assert_verdict(&entry, "WA");
        assert!((figure(&entry, "memory_kib") - own).abs() < 2048.0, "its own peak was {own} KiB: {entry:#}");
    }
}

#[test]
fn growth_without_end_is_stopped_near_the_limit() {
    let grow = "int main() { for (int i = 0; i < 1024; i++) { char *volatile block = malloc(1 << 20); memset(block, 1, 1 << 20); usleep(500); } }";
    let entry = judge(&Desk::with_sum("memory_limit = 64\ntime_limit = 10"), grow, "--test 1");
    assert_verdict(&entry, "MLE");
    assert!(figure(&entry, "memory_kib") < 128.0 * 1024.0, "{entry:#}");
}

#[test]
fn the_stack_grows_to_the_memory_limit_or_as_far_as_allowed() {
    let desk = Desk::with_sum("");
    let dive = |depth| {
        format!(
            "long dive(long n) {{ volatile char frame[99] = {{0}}; return n ? dive(n - 1) + frame[n % 99] : 3; }} int main() {{ printf(\"%ld\", dive({depth})); }}"
        )
    };
    assert_verdict(&judge(&desk, &dive(1_000_000), "--test 1"), "AC");
    assert_verdict(&judge(&desk, &dive(-1), "--test 1 --memory-limit 32"), "MLE");
    desk.write("a.c", format!("{C}{}", dive(300_000)));
    desk.grader_on("small-stack", "run a.c --test 1").exits(0);
}

#[test]
fn system_time_counts_and_the_time_shown_is_the_time_judged() {
    let entry = judge(&Desk::with_sum("time_limit = '100ms'"), "int main() { for (;;) getppid(); }", "--test 1");
    assert_verdict(&entry, "TLE");
    assert!(figure(&entry, "time_ms") > 100.0);
}

#[test]
fn a_blocked_program_is_reported_as_idle() {
    let desk = Desk::with_sum("time_limit = '10ms'");
    for code in ["int main() { sleep(60); }", "int main() { raise(SIGSTOP); }"] {
        let entry = judge(&desk, code, "--test 1 --time-limit 50ms");
        assert_verdict(&entry, "TLE");
        assert_message(&entry, "idle (asleep or blocked) past the wall time limit of 1.1 s");
    }
}

#[test]
fn waiting_for_a_core_is_not_idleness() {
    // With 24 of them to a core, each takes longer than the wall limit of 1.2 s.
    let jobs = 24 * std::thread::available_parallelism().unwrap().get().min(4);
    let desk = Desk::new();
    (0..jobs).for_each(|test| _ = desk.test(&format!("tests/{test}"), test.to_string(), "3"));
    let entry = judge(
        &desk,
        "int main() { while (clock() < 70000); puts(\"3\"); }",
        &format!("-p tests --time-limit 100ms -j {jobs}"),
    );
    assert_verdict(&entry, "AC");
}

#[test]
fn a_tle_that_does_not_repeat_is_replaced_and_skipped_tests_come_back() {
    let desk = Desk::new();
    desk.write("tests/problem.toml", "time_limit = '200ms'\n[[group]]\nname = 'all'\npoints = 100\nscoring = 'all'");
    (1..=6).for_each(|test| _ = desk.test(&format!("tests/all/{test}"), test.to_string(), "3"));
    // Slow the first time that it gets test 1 or 2; its memory of that needs the sandbox off.
    let code = format!(
        "int main() {{ char path[999] = {:?}; scanf(\"%s\", path + strlen(path)); if (path[strlen(path) - 1] < '3' && fopen(path, \"wx\")) for (;;); puts(\"3\"); }}",
        desk.path("seen-")
    );
    let entry = judge(&desk, &code, "-p tests -j 2 --no-sandbox");
    assert_eq!((verdicts(&entry).as_str(), &entry["score"]), ("AC AC AC AC AC AC", &100.0.into()));
    assert!(figure(&entry, "time_ms") < 200.0);
}

#[test]
fn a_time_factor_is_applied_and_shown() {
    let desk = Desk::with_sum("time_limit = '100ms'");
    desk.write("judge.toml", "[languages.c]\ntime_factor = 5");
    let entry = judge(&desk, "int main() { while (clock() < 200000); puts(\"3\"); }", "--test 1");
    assert_eq!((&entry["verdict"], &entry["time_limit_ms"]), (&"AC".into(), &500.0.into()));
    desk.grader("run a.c --test 1").says("100 ms (C ×5: 500 ms)");
}

#[test]
fn signals_that_the_grader_inherits_do_not_reach_programs() {
    let desk = Desk::with_sum("");
    desk.write("a.c", format!("{C}int main() {{ raise(SIGABRT); puts(\"3\"); }}"));
    desk.grader_on("odd-signals", "run a.c --test 1 --no-explain").exits(1).says("SIGABRT");
}

#[test]
fn a_build_without_end_is_a_compile_error_that_names_the_limit() {
    let desk = Desk::with_sum("");
    assert_message(&desk.judge("a.c", "#include \"/dev/zero\"\n", "--no-explain"), "the memory limit of 2 GiB");
    assert_message(
        &desk.judge("a.c", "char a[1500000000] = {1}; int main() {}", "--no-explain"),
        "the limit of 512 MiB",
    );
    let flood = desk.judge("a.c", "int a = b;\n#error loud\n".repeat(1000), "--no-explain");
    assert!(flood["verdict"] == "CE" && flood["message"].as_str().unwrap().len() < 32 << 10);
}

#[test]
fn the_waits_of_processes_that_have_ended_are_not_idleness_either() {
    let desk = Desk::new();
    let jobs = 24 * std::thread::available_parallelism().unwrap().get().min(4);
    (0..jobs).for_each(|test| _ = desk.test(&format!("tests/{test}"), test.to_string(), "3"));
    desk.write("judge.toml", "[languages.c]\nprocesses = true");
    let code = "#include <sys/wait.h>\nint main() { for (int i = 0; i < 8; i++) { if (!fork()) { while (clock() < 10000); return 0; } wait(0); } puts(\"3\"); }";
    assert_verdict(&judge(&desk, code, &format!("-p tests --time-limit 150ms -j {jobs}")), "AC");
}
