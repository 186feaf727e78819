//! Every command keeps to `-j`, with its builds and the jury's programs too.

use crate::support::Desk;

/// A language whose compiler and runtime both note it if another of them is running.
fn desk() -> Desk {
    let desk = Desk::new();
    let (turn, log) = (desk.path("../turn"), desk.path("../log"));
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exit\n\
         if mkdir {turn:?}; then echo alone; else echo overlap; fi >> {log:?}\n\
         sleep 0.01; sh \"$@\"; status=$?; rmdir {turn:?}; exit $status\n"
    );
    desk.script("../bin/counted", &script);
    let tool = desk.path("../bin/counted");
    desk.write(
        "judge.toml",
        format!(
            "[languages.counted]\nextensions = ['co']\nprocesses = true\ncompile = [{tool:?}, '-n', '{{main}}']\n\
             run = [{tool:?}, '{{folder}}/{{main}}']\ndebug = {{ flags = [] }}"
        ),
    );
    desk.write("problems/sum/generate.co", "echo $(($1 % 97)) 7").write("problems/sum/validate.co", "read a b");
    desk.write("problems/sum/right.co", "read a b; echo $((a + b))");
    desk.write("problems/sum/solutions/other.co", "read a b; echo $((b + a))");
    desk.write("class/a/sum.co", "exit 3").write("class/b/sum.co", "echo 0").write("class/c/sum.co", "echo 1");
    desk.write(
        "problems/sum/problem.toml",
        "generator = 'generate.co'\nvalidator = 'validate.co'\nreference = 'right.co'\n\
         [solutions]\n'other.co' = 'AC'\n[[generate]]\nname = 'random'\ncount = 4",
    );
    desk
}

fn overlaps(desk: &Desk, command: &str) -> bool {
    desk.write("../log", "");
    let ran = desk.grader(&format!("{command} --no-sandbox --no-cache"));
    assert!(ran.status < 2, "{ran:?}");
    let log = desk.read("../log");
    assert!(log.lines().count() > 4, "`{command}` ran next to nothing");
    log.contains("overlap")
}

#[test]
fn no_command_runs_more_programs_than_it_has_slots() {
    let desk = desk();
    for command in ["gen", "check", "stress problems/sum/solutions/other.co --time 500ms", "grade class --explain"] {
        assert!(!overlaps(&desk, &format!("{command} -j 1")), "`{command}` ran two programs at once");
    }
    assert!(overlaps(&desk, "check -j 4"), "the test cannot see two programs at once");
}
