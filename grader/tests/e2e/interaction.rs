//! Interactive tasks, and who failed first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::Value;

use crate::support::{Desk, assert_message, assert_verdict, verdicts};

/// Answers `? N` with `<`, `>` or `=`, and ends at `=`. Anything else is a wrong move.
const INTERACTOR: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv) {
    int secret, delay, guess;
    fscanf(fopen(argv[1], "r"), "%d %d", &secret, &delay);
    while (scanf(" ? %d", &guess) == 1 && guess > 0) {
        usleep(delay);
        puts(secret < guess ? "<" : secret > guess ? ">" : "=");
        fflush(stdout);
        if (guess == secret) return 0;
    }
    fputs("wrong answer an illegal query\n", stderr);
    return 1;
}"#;

const SEARCH: &str = r#"char reply = 0;
    for (int low = 1, high = 1000; reply != '=';) {
        int middle = (low + high) / 2;
        printf("? %d\n", middle);
        fflush(stdout);
        scanf(" %c", &reply);
        if (reply == '<') high = middle - 1; else low = middle + 1;
    }"#;

fn guessing(tests: usize, delay_in_microseconds: u32) -> Desk {
    let desk = Desk::new();
    desk.write("guess/problem.toml", "time_limit = '0.2s'\ninteractor = 'interact.c'")
        .write("guess/interact.c", INTERACTOR);
    for test in 0..tests {
        desk.write(format!("guess/{test}.in"), format!("{} {delay_in_microseconds}\n", test + 2));
    }
    desk
}

fn play(desk: &Desk, body: &str) -> Value {
    let source = format!("#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint main(void) {{ {body} }}");
    desk.judge("player.c", source, "--problem guess -j 8")
}

/// Every core is kept busy meanwhile.
fn under_load(test: impl FnOnce()) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let _stop = Stop(&done);
        for _ in 0..thread::available_parallelism().map_or(2, usize::from) {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        test();
    });
}

#[test]
fn a_right_player_passes_with_no_answer_files() {
    assert_eq!(verdicts(&play(&guessing(3, 0), SEARCH)), "AC AC AC");
}

#[test]
fn who_failed_first_decides_every_time_under_load() {
    let desk = guessing(200, 0);
    under_load(|| {
        for (verdict, body) in [
            ("WA", r#"for (;;) { puts("? 0"); fflush(stdout); }"#),
            ("WA", r#"puts("? 0"); fflush(stdout); if (getchar() == EOF) abort();"#),
            ("WA", r#"puts("? 0"); fflush(stdout); abort();"#),
            ("RE", r#"puts("? 1"); fflush(stdout); abort();"#),
            ("RE", r#"close(1); abort();"#),
        ] {
            assert_eq!(verdicts(&play(&desk, body)), vec![verdict; 200].join(" "), "{body}");
        }
    });
}

#[test]
fn a_missing_flush_is_a_time_limit_with_a_hint() {
    let entry = play(&guessing(1, 0), r#"char query[] = "? 1\n", reply; fputs(query, stdout); read(0, &reply, 1);"#);
    assert_verdict(&entry, "TLE");
    assert_message(&entry, "flush");
}

#[test]
fn a_right_answer_earns_nothing_if_the_player_then_spins_or_crashes() {
    let desk = guessing(1, 0);
    for (verdict, ending) in [("TLE", "for (;;);"), ("RE", "abort();")] {
        let entry = play(&desk, &format!("{SEARCH} {ending}"));
        assert_verdict(&entry, verdict);
        assert_eq!(entry["score"], 0.0);
    }
}

#[test]
fn a_flood_at_a_slow_interactor_is_stopped() {
    let desk = guessing(1, 10_000);
    for flood in [r#"for (;;) puts("? 1");"#, r#"for (int i = 0; i < 10000; i++) puts("? 1");"#] {
        assert_verdict(&play(&desk, flood), "TLE");
    }
}

#[test]
fn a_player_that_leaves_early_is_wrong() {
    assert_verdict(&play(&guessing(1, 0), ""), "WA");
}

#[test]
fn an_interactor_that_crashes_is_a_judge_error() {
    let desk = guessing(1, 0);
    desk.write("guess/interact.c", "#include <stdlib.h>\nint main(void) { abort(); }");
    let entry = play(&desk, "if (getchar() == EOF) abort();");
    assert_verdict(&entry, "JE");
    assert!(entry["score"].is_null());
}

#[test]
fn a_checker_judges_what_a_testlib_interactor_wrote_against_the_references_run() {
    let desk = Desk::new();
    desk.write("echo/problem.toml", "interactor = 'interact.py'\nchecker = 'check.py'\nreference = 'twice.py'")
        .write(
            "echo/interact.py",
            "import sys\nprint(open(sys.argv[1]).read(), end='', flush=True)\nopen(sys.argv[2], 'w').write(input())",
        )
        .write("echo/check.py", "import sys\nsys.exit(open(sys.argv[2]).read() != open(sys.argv[3]).read())")
        .write("echo/twice.py", "print(2 * int(input()))")
        .write("echo/1.in", "2\n")
        .write("echo/2.in", "3\n");
    assert_eq!(verdicts(&desk.judge("square.py", "print(int(input()) ** 2)", "--problem echo")), "AC WA");
}

#[test]
fn a_trace_that_the_interactor_quotes_is_no_crash() {
    let desk = Desk::new();
    desk.write("p/problem.toml", "interactor = 'interact.py'")
        .write("p/interact.py", "import sys\nprint(input(), file=sys.stderr)\nsys.exit(1)")
        .write("p/1.in", "");
    assert_verdict(&desk.judge("trace.py", "print('Traceback (most recent call last):')", "--problem p"), "WA");
}
