//! `unit_tests`: each method of a unittest file is a test.

use super::{page_of, with_unit_tests};
use crate::support::*;

const RIGHT: &str = "def double(x): return 2 * x\n";
const TESTS: &str = "class Sample(unittest.TestCase):
    def test_shown(self):
        self.assertEqual(task.double(111), 222)
class Base(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.zero = 0
class Hidden(Base):
    def test_zero(self):
        self.assertEqual(task.double(self.zero), 0)
    def test_many(self):
        for x, y in [(0, 0), (7531, 15062)]:
            with self.subTest(x):
                self.assertEqual(task.double(x), y, 'mind large numbers')
unittest.main()
";

#[test]
fn each_method_has_its_own_verdict_message_and_points() {
    let groups =
        "group = [{ name = 'a', points = 30, tests = 'test_zero' }, { name = 'b', tests = 'Hidden.test_many' }]";
    let desk = with_unit_tests(TESTS, &format!("time_limit = 0.5\n{groups}"));
    assert_eq!(desk.judge("a.py", RIGHT, "")["score"], 100.0);
    let entry = desk.judge("a.py", "def double(x):\n  while x == 111: pass\n  return x", "--no-explain");
    assert_eq!((verdicts(&entry).as_str(), &entry["score"]), ("TLE AC WA", &30.0.into()));
    assert_eq!(entry["tests"][2]["name"], "Hidden/test_many");
    assert_message(
        &entry["tests"][2],
        "7531 != 15062 : mind large numbers\nin line 16 of test_task.py: self.assertEqual",
    );
}

#[test]
fn exiting_printing_ok_or_skipping_earns_nothing() {
    let desk = with_unit_tests(TESTS, "");
    for program in [
        "print('Ran 3 tests\\n\\nOK')\nexit(0)",
        "import os\nos.write(1, b'passed 0\\nend 0\\n')\nos._exit(0)",
        "import os\ndef double(x): print('OK'); os._exit(0)",
        "def double(x): exit(0)",
        "import unittest\ndef double(x): raise unittest.SkipTest('no')",
    ] {
        assert_eq!(desk.judge("a.py", program, "--no-explain")["score"], 0.0, "{program}");
    }
    let tests = "from task import double\nclass T(unittest.TestCase):\n  def test_a(self):\n    \
                 with self.assertRaises(Exception): double()";
    assert_eq!(with_unit_tests(tests, "").judge("a.py", "", "")["score"], 0.0);
}

#[test]
fn a_skipped_test_is_nobodys_zero() {
    let tests = "class T(unittest.TestCase):
    @unittest.skip('later')
    def test_never(self): self.fail()
    def test_not_yet(self): self.skipTest('later')
    def test_real(self): self.assertEqual(task.double(2), 4)";
    let desk = with_unit_tests(tests, "reference = 'right.py'");
    desk.write("problems/task/right.py", RIGHT).write("a.py", RIGHT);
    let ran = desk.grader("run a.py --format json").exits(0).says("count for nobody: T/test_never");
    assert_eq!((verdicts(&ran.entry()).as_str(), &ran.entry()["score"]), ("AC", &100.0.into()));
    assert_eq!(desk.judge("a.py", "", "")["score"], 0.0);
    desk.grader("check").exits(0);
    assert_judge_error(&with_unit_tests(tests, "").judge("a.py", RIGHT, ""), "the test skips itself (later)");
}

#[test]
fn tests_may_use_mocks_support_files_and_the_whole_program() {
    let tests = "import io, runpy, helper
from unittest import mock
class T(unittest.TestCase):
    @mock.patch('sys.stdout', new_callable=io.StringIO)
    @mock.patch('builtins.input', return_value='4')
    def test_script(self, _, out):
        runpy.run_path('task.py', run_name='__main__')
        self.assertEqual(out.getvalue(), helper.EIGHT)";
    let desk = with_unit_tests(tests, "support = 'helper.py'");
    desk.write("problems/task/helper.py", "EIGHT = '8\\n'");
    assert_verdict(&desk.judge("a.py", "print(2 * int(input('n: ')))", ""), "AC");
    assert_verdict(&desk.judge("a.py", "print(2 * input('n: '))", ""), "WA");
}

#[test]
fn a_page_shows_nothing_of_a_hidden_test() {
    let desk = with_unit_tests(TESTS, "");
    let shows_the_file = "import sys
def double(x):
    frame = sys._getframe()
    while frame:
        print(getattr(frame.f_locals.get('self'), 'source', ''), file=sys.stderr)
        frame = frame.f_back";
    for (program, shown) in [("def double(x): return x", "111 != 222"), (shows_the_file, "def setUpClass")] {
        let page = page_of(&desk, program);
        assert!(page.contains(shown) && !page.contains("7531") && !page.contains("mind large"), "{page}");
    }
}

#[test]
fn a_faulty_file_is_shown_with_its_line_and_nobody_is_scored() {
    const CLASS: &str = "class T(unittest.TestCase):\n  def test_a(self): self.assertEqual(task.double(1), 3)\n";
    for (more, settings, fault) in [
        ("", "reference = 'right.py'", "test_task.py:4: the reference gets WA on T/test_a: 2 != 3"),
        ("  def test_b(self) pass", "", "test_task.py:5: SyntaxError"),
        ("from solution import double", "reference = 'right.py'", "test_task.py:5: ModuleNotFoundError"),
        ("class U(unittest.Testcase): pass", "", "test_task.py:5: AttributeError"),
        ("  def test_a(self): pass", "", "test_task.py:5: this class has a `test_a` already"),
        ("T.test_b = T.test_a", "", "T.test_b is made at run time"),
        ("class U:\n  def test_b(self): pass", "", "test_task.py:5: `U` has tests"),
        ("def test_b(): pass", "", "test_task.py:5: unittest would not run `test_b`"),
    ] {
        let desk = with_unit_tests(&format!("{CLASS}{more}\n"), settings);
        desk.write("problems/task/right.py", RIGHT).write("class/s1/task.py", RIGHT);
        desk.grader("grade class").exits(2).says(fault);
        assert!(!desk.path("results/results.json").exists());
        assert_ne!(desk.grader("check").says(fault.split(": ").next().unwrap()).status, 0);
    }
}

#[test]
fn a_test_can_read_the_programs_source() {
    let tests = "class T(unittest.TestCase):\n  def test_a(self): self.assertIn('while', open(task.__file__).read())";
    assert_verdict(&with_unit_tests(tests, "").judge("a.py", "while False: pass", ""), "AC");
}

#[test]
fn a_tests_own_typo_is_nobodys_zero() {
    for typo in ["self.assertEqul(task.f(), 1)", "self.assertEqual(tsak.f(), 1)"] {
        let desk = with_unit_tests(&format!("class T(unittest.TestCase):\n  def test_a(self): {typo}"), "");
        assert_judge_error(&desk.judge("a.py", "def f(): return 1", ""), "in line 4 of test_task.py");
    }
}
