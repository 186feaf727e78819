use std::process::ExitCode;

fn main() -> ExitCode {
    grader::sandbox::serve_if_launcher();
    grader::cli::main()
}
