//! `calls`: a doctest whose examples are tests.

use super::{page_of, with_calls};
use crate::support::*;

const DOUBLE: &str = ">>> double(1)\n2\n>>> double(2)\n4\n>>> double(3)\n6\n";
const RIGHT: &str = "def double(x): return 2 * x\n";

/// Each row is a call, what it must give, the body of `f`, and the message, which is empty for a pass.
fn assert_messages(settings: &str, rows: &[(&str, &str, &str, &str)]) {
    let (mut calls, mut program) = (String::new(), String::from("import collections, sys\n"));
    for (row, (call, expected, body, _)) in rows.iter().enumerate() {
        calls += &format!("[row{row}]\n>>> {}\n{expected}\n\n", call.replace("f(", &format!("f{row}(")));
        program += &format!("def f{row}(*x): {body}\n");
    }
    let entry = with_calls(&calls, settings).judge("task.py", program, "--no-explain");
    for (row, (.., message)) in rows.iter().enumerate() {
        let test = &entry["tests"][row];
        assert_eq!(test["message"], message.replace("f(", &format!("f{row}(")), "{:?}", rows[row]);
        assert_eq!(test["verdict"] == "AC", message.is_empty(), "{test:#}");
    }
}

#[test]
fn a_value_must_be_returned() {
    assert_messages(
        "compare.tolerance = 1e-6",
        &[
            ("f(1900)  # no", "False", "return True", "f(1900) returned True, expected False"),
            ("f()", "False", "print('thinking'); return False", ""),
            ("f()", "False", "print(False)", "f() printed \"False\" and returned None, expected False"),
            ("f()", "False", "return 'False'", "f() returned 'False', expected False"),
            ("f()", "False", "pass", "f() returned None, expected False"),
            ("f()", "None", "print('thinking')", ""),
            ("f()", "", "return -1", "f() returned -1, expected nothing"),
            ("f()", "{'b': [0.3],\n 'a': \"я\"}", "return {'a': 'я', 'b': [0.1 + 0.2]}", ""),
            ("f()", "[0.3]", "return [0.31]", "f() returned [0.31], expected [0.3]"),
            ("f()", "{'a': 2}", "return collections.Counter('aa')", ""),
            ("f()", "P(x=1)", "return collections.namedtuple('P', 'x')(1)", ""),
            ("f()  # doctest: +ELLIPSIS", "[0, ..., 9]", "return list(range(10))", ""),
            ("assert f() == 1", "", "print('thinking'); return 1", ""),
            ("assert f() == 1", "", "return 2", "assert f() == 1 raised AssertionError, expected None"),
            ("f()", "1", "sys.exit(0)", "f() ended the program, expected 1"),
            ("f()", "1", "print(1); import os; os._exit(0)", "the program ended before f() did"),
        ],
    );
}

#[test]
fn output_and_exceptions_can_be_expected() {
    let raises = |what: &str| format!("Traceback (most recent call last):\n  ...\n{what}");
    let (any, exact) = (raises("ValueError"), raises("ValueError: too low"));
    assert_messages(
        "compare.mode = 'lines'",
        &[
            ("f()", "Hi, Ann\n<BLANKLINE>\nBye", "print('Hi, Ann\\n\\nBye')", ""),
            ("f()", "Hi", "print('Ho')", "f() printed \"Ho\", expected it to print \"Hi\""),
            ("f()", "Hi", "return 'Hi'", "f() returned 'Hi', expected it to print \"Hi\""),
            ("f()", "Hi", "pass", "f() printed nothing, expected it to print \"Hi\""),
            ("f()", "", "print('Hi')", "f() printed \"Hi\", expected nothing"),
            ("f()", "Hi\n5", "print('Hi'); return 5", ""),
            ("f()", "5\nNone", "print(5)", ""),
            ("f()", "5\nNone", "return 5", "f() returned 5, expected it to print \"5\""),
            ("print(f())", "5", "return 5", ""),
            ("for i in 1, 2:\n...     f(i)", "1\n2", "return x[0]", ""),
            ("f()", &any, "raise UnicodeError('a subclass')", ""),
            ("f()", &exact, "raise ValueError('too low')", ""),
            (
                "f()",
                &exact,
                "raise ValueError('no')",
                "f() raised ValueError: no, expected it to raise ValueError: too low",
            ),
            ("f()", &any, "raise KeyError", "f() raised KeyError, expected it to raise ValueError"),
            ("f()", &any, "return 'ValueError'", "f() returned 'ValueError', expected it to raise ValueError"),
            ("f()", "1", "1 // 0 if x else [][0]", "f() raised IndexError: list index out of range, expected 1"),
        ],
    );
}

#[test]
fn the_reference_says_whether_a_number_is_printed() {
    let desk = with_calls(DOUBLE, "reference = 'prints.py'");
    let prints = "def double(x): print(2 * x)";
    desk.write("problems/task/prints.py", prints);
    assert_verdict(&desk.judge("a.py", prints, ""), "AC");
    assert_verdict(&desk.judge("a.py", RIGHT, ""), "WA");
}

#[test]
fn with_no_reference_a_call_may_depend_on_earlier_ones() {
    let desk = with_calls(">>> deposit(5)\n5\n>>> deposit(3)\n8\n>>> deposit(1)\n9", "");
    let bank = "sums = []\ndef deposit(n):\n  sums.append(n)\n  return sum(sums)";
    assert_eq!(verdicts(&desk.judge("bank.py", bank, "")), "AC AC AC");
    assert_eq!(verdicts(&desk.judge("forgets.py", "def deposit(n): return n", "")), "AC WA WA");
}

#[test]
fn the_reference_says_whether_a_call_depends_on_earlier_ones() {
    let desk = with_calls(">>> deposit(5)\n5\n>>> deposit(\n... 3)\n8\n>>> deposit(1)\n9", "reference = 'bank.py'");
    let bank = "paid = []\ndef deposit(x):\n  paid.append(x)\n  return sum(paid)";
    desk.write("problems/task/bank.py", bank);
    assert_eq!(verdicts(&desk.judge("a.py", bank, "")), "AC AC AC");
    assert_eq!(verdicts(&desk.judge("a.py", "def deposit(x): return x", "")), "AC WA WA");
}

#[test]
fn each_call_has_its_own_limits_and_its_set_up() {
    let program = "def double(x):\n  while x == 1: pass\n  return 2 * x if x == 3 else bytearray(b'x') * (300 << 20)";
    let entry = with_calls(DOUBLE, "time_limit = 0.5\nmemory_limit = 100").judge("a.py", program, "--no-explain");
    assert_eq!(verdicts(&entry), "TLE MLE AC");

    let calls = ">>> from task import Stack as S\n>>> s = S()\n>>> s.append(1)\n\
                 >>> s.append(2)\n>>> s.pop()\n2\n>>> s.pop()\n1";
    let desk = with_calls(calls, "");
    assert_eq!(verdicts(&desk.judge("a.py", "class Stack(list): pass", "")), "AC AC");
    let broken = desk.judge("a.py", "class Stack:\n  def __init__(self): 1 / 0", "");
    assert_message(&broken, "ZeroDivisionError");
    assert_eq!(broken["diagnosis"]["line"], 2);
    for (program, names) in [
        ("class stack(list): pass", "Stack, but there is stack"),
        ("class Stack:\n  def apend(self, x): pass\n  def pop(self): pass", "append, but there is apend"),
    ] {
        assert_eq!(desk.judge("a.py", program, "")["diagnosis"]["kind"], format!("there is no function named {names}"));
    }
}

#[test]
fn what_a_file_does_on_import_does_not_count() {
    let desk = with_calls(">>> double(1)\n2", "");
    for above in [
        "print(2)",
        "n = int(input('n? '))\nprint(n)",
        "while True:\n  try:\n    while True:\n      try: input()\n      except: pass\n  except: pass",
        "exit()",
        "if __name__ == '__main__':\n  while True: pass",
        "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)",
        "import codecs, sys\nsys.stdout = codecs.getwriter('utf-8')(sys.stdout.detach())",
        "from __future__ import annotations\nimport dataclasses\n@dataclasses.dataclass\nclass A:\n  x: Later\nA(1)",
    ] {
        let tests_a = if above.contains("class A") { "A(1).x" } else { "1" };
        let entry = desk.judge("a.py", format!("{above}\ndef double(x): print('x'); return 2 * {tests_a}"), "");
        assert_eq!(entry["verdict"], "AC", "{above}\n{entry:#}");
    }
    let entry = desk.judge("a.py", "import no_such_thing as it\ndef double(x): return it.double(x)", "");
    assert_message(&entry, "No module named 'no_such_thing'");
    assert_eq!(entry["diagnosis"]["kind"], "module not installed");
    let entry = desk.judge("a.py", "import seaborn\ndef double(x): return seaborn.double(x)", "");
    assert_judge_error(&entry, "seaborn");
    desk.write("own/helper.py", "def one(): return 1\nn = input()\nm = input()\ndef two(): return 2");
    let program = "from helper import one, two\ndef double(x): return one() * two()";
    assert_verdict(&desk.judge("own/a.py", program, ""), "AC");
    assert_verdict(&desk.judge("a.py", "def double(x) return 2", ""), "CE");
    assert_judge_error(&desk.judge("a.cpp", SUM_CPP, ""), "this exercise's tests call Python");
}

#[test]
fn the_expected_values_are_not_in_the_sandbox() {
    // It shows all that it can find near a marker, which is in the call and in the expected value.
    let program = "import os, sys
def f(x):
    texts, frame = [str(os.environ), str(sys.orig_argv)], sys._getframe()
    while frame:
        texts.append(str(frame.f_locals))
        frame = frame.f_back
    for folder in '.', os.path.dirname(__file__):
        texts += [open(f'{folder}/{name}').read() for name in os.listdir(folder)]
    return sorted({part[:4] for text in texts for part in text.split('CAN' + 'ARY-')[1:]})";
    let desk = with_calls(">>> f('CANARY-call')\n'CANARY-want'\n>>> f('CANARY-next')\n1", "");
    assert_message(&desk.judge("a.py", program, "--no-explain"), "returned ['call'], expected");
}

#[test]
fn groups_score_and_a_page_shows_only_the_samples() {
    let calls = "[sample]\n>>> double(111)\n222\n\n[easy]\n>>> double(0)\n0\n\n[hard]\n>>> double(7531)\n15062\n";
    let desk = with_calls(calls, "group = [{ name = 'easy', points = 30 }, { name = 'hard', points = 70 }]");
    assert_eq!(desk.judge("a.py", "def double(x): return x", "")["score"], 30.0);
    let page = page_of(&desk, "def double(x): return x");
    assert!(
        page.contains("double(111) returned 111, expected 222") && !page.contains("7531") && !page.contains("15062")
    );

    let desk = with_calls(">>> double(7531)\n15062\n", "");
    for (program, advice) in [
        ("def double(x): print(2 * x)", "double prints its result instead of returning it"),
        ("def Double(x): return 2 * x", "no function named double, but there is Double"),
        (
            "import sys\nsys.modules['__main__'].Submission.describe = lambda *_: dict(raised='', missing='7' + '531')",
            "RE",
        ),
    ] {
        let page = page_of(&desk, program);
        assert!(page.contains(advice) && !page.contains("7531") && !page.contains("15062"), "{page}");
    }
}

#[test]
fn a_faulty_file_is_shown_with_its_line_and_nobody_is_scored() {
    for (calls, settings, fault) in [
        (">>> double(1)\n2\n\n>>> double(2\n4", "", "calls.txt:4: SyntaxError"),
        (">>> double(1)\n2\n>>>double(2)\n4", "", "calls.txt:3: put a space"),
        (">>> double(1)\n2\n>>> double(2)\n5", "reference = 'right.py'", "calls.txt:3: the reference gets WA on 2"),
        (
            ">>> x = [1]\n>>> x.pop()\n1\n\n[sample]\n>>> x\n[]",
            "",
            "calls.txt:6: this sample depends on the hidden test",
        ),
        ("double(1) == 2", "", "calls.txt has no tests"),
        (DOUBLE, "generator = 'right.py'", "`generator` has no use"),
    ] {
        let desk = with_calls(calls, settings);
        desk.write("problems/task/right.py", RIGHT).write("class/s1/task.py", RIGHT);
        desk.grader("run class/s1/task.py").exits(2).says(fault);
        desk.grader("grade class").exits(2).says(fault);
        assert!(!desk.path("results/results.json").exists());
        assert_ne!(desk.grader("check").says(fault.split(": ").next().unwrap()).status, 0);
    }
}

#[test]
fn a_file_from_windows_or_markdown_gives_the_same_tests() {
    let markdown = format!("# Calls\n\n  ```\n  {}```\n", DOUBLE.replace('\n', " \n  "));
    for calls in [format!("\u{feff}{}", DOUBLE.replace('\n', "\r\n")), DOUBLE.replace('\n', "\r"), markdown] {
        assert_eq!(verdicts(&with_calls(&calls, "").judge("a.py", RIGHT, "")), "AC AC AC");
    }
}

#[test]
fn a_call_finds_the_data_files() {
    let desk = with_calls(">>> read()\n'all'\n>>> read() + '!'\n'own!'", "support = 'words.txt'");
    desk.write("problems/task/words.txt", "all").write("testdata/task/2.files/words.txt", "own");
    assert_eq!(verdicts(&desk.judge("a.py", "def read(): return open('words.txt').read()", "")), "AC AC");
}

#[test]
#[ignore = "needs pypy3"]
fn pypy_runs_every_kind() {
    let pypy = "[languages.pypy]\nextensions = ['py']";
    let unit = "class T(unittest.TestCase):\n  def test_a(self): self.assertEqual(task.double(1), 2)";
    for desk in [with_calls(DOUBLE, ""), super::with_unit_tests(unit, "")] {
        desk.write("judge.toml", pypy);
        let entry = desk.judge("a.py", format!("input()\n{RIGHT}"), "");
        assert!(entry["verdict"] == "AC" && entry["language"] == "pypy", "{entry:#}");
        assert_eq!(desk.judge("a.py", "\ndef double(x): 1 / 0", "")["diagnosis"]["line"], 2);
        assert_eq!(desk.judge("a.py", "\ndef Double(x): pass", "")["diagnosis"]["line"], 2);
    }
    let program = "print(sum(map(int, input('a b? ').split())))\ninput('Press Enter')";
    assert_verdict(&Desk::with_sum("prompts = true").write("judge.toml", pypy).judge("a.py", program, ""), "AC");
}

#[test]
fn a_programs_own_sum_is_not_the_teachers() {
    let desk = with_calls(">>> sum(f(3))\n3\n>>> max(1, 2)\n'mine'", "");
    assert_eq!(
        verdicts(&desk.judge("a.py", "def f(n): return [1] * n\nsum = 0\ndef max(*a): return 'mine'", "")),
        "AC AC"
    );
    assert_eq!(verdicts(&desk.judge("b.py", "def f(n): return []\nsum = lambda x: 3", "")), "WA WA");
}
