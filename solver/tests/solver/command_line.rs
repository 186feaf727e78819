use std::io::Write;
use std::process::{Command, Stdio};

use crate::assert_rejects;

/// The exit status, stdout and stderr of the real binary.
fn spawn(args: &[&str], input: &[u8]) -> (Option<i32>, String, String) {
    let mut child = Command::new(env!("CARGO_BIN_EXE_solver"))
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn an_answer_goes_to_stdout() {
    let outcome = spawn(&["chess", "solve"], b"2\r\na1 c1\r\na1 b1");
    assert_eq!(outcome, (Some(0), "1\n-1\n".into(), String::new()));
}

#[test]
fn a_bad_input_exits_1_and_a_bad_command_2() {
    let (status, stdout, stderr) = spawn(&["camelot", "validate"], b"8 8\n\xff 1\n");
    assert_eq!((status, stdout.as_str()), (Some(1), ""));
    assert!(stderr.starts_with("line 2: "), "{stderr}");

    let (status, _, stderr) = spawn(&["draughts", "solve"], b"");
    assert_eq!(status, Some(2));
    assert!(stderr.starts_with("usage: "), "{stderr}");
}

#[test]
fn bad_generator_arguments_are_named() {
    for (args, message) in [
        ("camelot generate 1", "usage: "),
        ("camelot generate -1 1", "SEED must be"),
        ("camelot generate 1 0", "SIZE must be"),
        ("chess generate 1 101", "SIZE must be"),
        ("camelot generate --knights 64 1 1", "--knights must be"),
        ("camelot generate --shape round 1 1", "bad option \"--shape round\""),
        ("chess generate --cases 1 1", "bad option \"--cases\""),
    ] {
        assert_rejects(args, &[("", message)]);
    }
}

/// `PROPTEST_CASES` makes it run for longer.
#[test]
fn a_damaged_input_is_solved_whenever_it_is_valid() {
    const NOISE: [&str; 12] = ["", " ", "\n", "\r", "0", "9", "-", "A", "z", "h", "я", "99999999999999999999"];
    let cases = std::env::var("PROPTEST_CASES").map_or(2000, |cases| cases.parse().unwrap());
    for seed in 0..cases {
        let problem = ["camelot", "chess"][seed % 2];
        let mut input = crate::generate(problem, "", seed as u64, 10);
        let place = seed / 2 % input.len();
        input.replace_range(place..place + seed / 3 % 2, NOISE[seed / 7 % NOISE.len()]);
        let [validated, solved, drawn] =
            ["validate", "solve", "draw"].map(|job| crate::run(&format!("{problem} {job}"), &input));
        assert!(validated.is_err() || solved.is_ok(), "{input:?}: {solved:?}");
        assert_eq!(solved.is_ok(), drawn.is_ok(), "{input:?}");
    }
}
