use std::process::ExitCode;

fn main() -> ExitCode {
    grader::serve_if_launcher();
    grader::main()
}
