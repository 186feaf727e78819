//! The solver through its command line, held to brute forces that share no code with it.

mod brute;
mod camelot;
mod chess;
mod command_line;

/// Runs `solver ARGS` on `input`, and gives its output or its message.
fn run(args: &str, input: &str) -> Result<String, String> {
    let args: Vec<_> = args.split(' ').collect();
    solver::cli::run(&args, input.as_bytes()).map_err(|error| error.to_string())
}

fn generate(problem: &str, options: &str, seed: u64, size: u64) -> String {
    let command = format!("{problem} generate {options}");
    run(&format!("{} {seed} {size}", command.trim_end()), "").unwrap()
}

/// Each input must fail with a message that starts as given.
#[track_caller]
fn assert_rejects(args: &str, cases: &[(&str, &str)]) {
    for (input, start) in cases {
        let message = run(args, input).expect_err(input);
        assert!(message.starts_with(start), "{input:?} gave {message:?}");
    }
}
