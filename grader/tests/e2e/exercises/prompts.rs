//! `prompts = true`.

use crate::support::*;

const ASKS: &str = "a, b = map(int, input('Two numbers: ').split())\n";

#[test]
fn a_prompt_is_silent_only_where_the_problem_says_so() {
    let program = format!("{ASKS}print(a + b)\n");
    assert_verdict(&Desk::with_sum("").judge("sum.py", &program, ""), "WA");
    let desk = Desk::with_sum("prompts = true");
    assert_verdict(&desk.judge("sum.py", &program, ""), "AC");
    assert_verdict(&desk.judge("sum.cpp", SUM_CPP, ""), "AC");
}

#[test]
fn only_a_line_that_nothing_reads_may_be_missing() {
    let desk = Desk::with_sum("prompts = true");
    for (ending, verdict) in [
        ("print(a + b)\ninput('Press Enter')", "AC"),
        ("input('Press Enter to see it')\nprint(a + b)\ninput(\n  'Press Enter')", "AC"),
        ("print(a + b)\nwait = input()", "AC"),
        ("print(a + b)\na = input('Press Enter')", "AC"),
        ("def main():\n  print(a + b)\n  input()\nif __name__ == '__main__':\n  main()", "AC"),
        ("try:\n  print(a + b)\n  input()\nexcept Exception:\n  print('Error')", "AC"),
        ("while True:\n  try:\n    input()\n    a += 1\n  except:\n    break\nprint(a + b)", "AC"),
        ("try:\n  input()\nexcept EOFError:\n  print(a + b)", "AC"),
        ("more = input()\nprint(str(a + b) + more)", "RE"),
        ("print(a + b, input())", "RE"),
        ("def show():\n  print(a + b, more)\nmore = input()\nshow()", "RE"),
        ("print(a + b)\nif input('Again?') == 'y':\n  pass", "RE"),
        ("print(a + b)\nwhile True:\n  input()", "RE"),
        ("input('Press Enter')", "WA"),
    ] {
        let entry = desk.judge("sum.py", format!("{ASKS}{ending}\n"), "--test 1 --no-explain");
        assert_eq!(entry["verdict"], verdict, "{ending}\n{entry:#}");
    }
}

#[test]
fn a_traceback_has_the_students_lines_and_no_others() {
    let entry = Desk::with_sum("prompts = true").judge("mine.py", format!("{ASKS}\nc = int(input('Third: '))\n"), "");
    let stderr = entry["tests"][0]["failure"]["stderr"].as_str().unwrap();
    assert!(stderr.contains("File \"mine.py\", line 3") && stderr.matches("File ").count() == 1, "{stderr}");
    assert_eq!(entry["diagnosis"]["line"], 3, "{entry:#}");
}

#[test]
fn the_reference_may_prompt_too() {
    let desk = Desk::with_sum("prompts = true\nreference = 'sum.py'");
    desk.write("problems/sum/sum.py", format!("{ASKS}print(a + b)\ninput('Bye')\n")).write("testdata/sum/4.in", "4 4");
    desk.grader("gen").exits(0);
    assert_eq!(desk.read("testdata/sum/4.ans"), "8\n");
    desk.grader("check").exits(0);
}
