"""Starts a beginner's Python program inside the sandbox. `main` is the one entry point.

    driver.py plain PROGRAM [ARGUMENT...]               runs it beside the data files of the working folder
    driver.py prompts PROGRAM [ARGUMENT...]             the same, with an `input` that prints no prompt
    driver.py call PROGRAM MODULE                       imports it, and runs the doctest examples on stdin
    driver.py unit-test PROGRAM MODULE FILE CLASS.METHOD
    driver.py survey-calls PROGRAM MODULE               only reads the tests, for the sake of their author
    driver.py survey-unit-tests PROGRAM MODULE FILE

All but the first two end with a report on stdout, which judge/exercise reads. Its fields are:

    printed, returned, plain, statement    what a call printed; its value unless None, in two spellings; or it has none
    raised, classes, exited, missing       an exception; its bases; it is SystemExit; the name that the program lacks
    earlier                                the first of the examples before the call that raised
    passed, failed, skipped, place         how a unit test ended, and at which of its lines
    fault, line, tests, skipped            what a survey found; a fault is also a unit test's own mistake

Every test pays for what this imports, so a module is imported only where it is needed.
"""

# To run other code, and to outlive whatever it raises, is the job here.
# ruff: noqa: S102, BLE001

import _ast
import builtins
import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType, ModuleType, TracebackType
    from typing import Any, NoReturn

    Report = dict[str, str]

DRIVER = __file__
# The file that tracebacks would name for a doctest's example.
CALLS = "<call>"
# The value of `__future__.annotations.compiler_flag`.
FUTURE_ANNOTATIONS = 0x1000000
read_line = input


def main(arguments: "list[str]") -> None:
    mode, program, *rest = arguments
    sys.path[0] = os.path.dirname(program)
    sys.path.append(os.getcwd())
    if mode == "prompts":
        builtins.input = quiet_input
    if mode in ("plain", "prompts"):
        return run_script(program, rest)

    script = sys.stdin.read()
    submission = Submission(program, rest[0])
    if mode == "call":
        submission.import_and(lambda: run_call(submission, script))
    elif mode == "survey-calls":
        submission.finish(lambda: survey_calls(script))
    else:
        tests = UnitTests(submission, rest[1])
        submission.import_and(tests.survey if mode == "survey-unit-tests" else lambda: tests.run(rest[-1]))


def run_script(program: str, arguments: "list[str]") -> None:
    sys.argv = [program, *arguments]
    module = new_module("__main__", beside_data(program, os.path.basename(program)))
    # The driver's own module must outlive its place in `sys.modules`.
    sys.modules["__driver__"], sys.modules["__main__"] = sys.modules[__name__], module
    sys.excepthook = lambda kind, error, trace: show_traceback(error, [DRIVER])
    exec(compile(read(program), program, "exec", dont_inherit=True), vars(module))


def beside_data(program: str, name: str) -> str:
    """Its `__file__`. At home a program lies beside its data files, and may look for them there."""
    return os.path.abspath(name) if os.listdir() else program


def new_module(name: str, file: str) -> "ModuleType":
    module: ModuleType = type(sys)(name)
    vars(module).update(__file__=file, __builtins__=builtins)
    return module


def read(file: str) -> bytes:
    with open(file, "rb") as opened:
        return opened.read()


def show_traceback(error: BaseException, hidden_files: "list[str]") -> None:
    pending, seen = [error], set()
    while pending:
        link = pending.pop()
        seen.add(id(link))
        pending += [cause for cause in (link.__cause__, link.__context__) if cause and id(cause) not in seen]
        kept = [step for step in steps_of(link.__traceback__) if step.tb_frame.f_code.co_filename not in hidden_files]
        link.__traceback__ = None
        for trace in reversed(kept):
            trace.tb_next, link.__traceback__ = link.__traceback__, trace
    sys.__excepthook__(type(error), error, error.__traceback__)


# Each pause is let through once, so that a loop around one still ends.
pauses_taken: "set[tuple[CodeType, int]]" = set()


def quiet_input(prompt: object = "") -> str:
    try:
        return read_line()
    except EOFError:
        caller = sys._getframe(1)
        place = (caller.f_code, caller.f_lineno)
        if place in pauses_taken or not is_pause(caller):
            raise
        pauses_taken.add(place)
        return ""


def is_pause(caller: "FrameType") -> bool:
    """Whether this call of `input` only waits for Enter: nothing reads its line, or looks out for the input's end."""
    try:
        tree = parse(caller.f_code.co_filename)
    except (OSError, SyntaxError):
        return False
    parents = {child: node for node in walk(tree) for child in children(node)}

    def around(node: _ast.AST) -> "list[_ast.AST]":
        return [node, *around(parents[node])] if node in parents else [node]

    def scope(node: _ast.AST) -> _ast.AST:
        scopes = (_ast.FunctionDef, _ast.Lambda, _ast.GeneratorExp, _ast.Module)
        return next(outer for outer in around(node) if isinstance(outer, scopes))

    calls = [node for node in walk(tree) if isinstance(node, _ast.Call) and names_in(node.func) == {"input"}]
    calls = [call for call in calls if call.lineno <= caller.f_lineno <= (call.end_lineno or 0)]
    if len(calls) != 1:
        return False
    statement = parents[calls[0]]
    enclosing = around(statement)
    loops = [node for node in enclosing if isinstance(node, (_ast.For, _ast.While))]

    for inner, node in enumerate(enclosing[1:]):
        if isinstance(node, _ast.Try) and enclosing[inner] in node.body:
            for handler in node.handlers:
                caught = names_in(handler.type) if handler.type else {"Exception"}
                if "EOFError" in caught or loops and caught & {"Exception", "BaseException"}:
                    return False

    if not isinstance(statement, _ast.Assign) or not all(isinstance(name, _ast.Name) for name in statement.targets):
        return isinstance(statement, _ast.Expr)
    variables = names_in(statement) - names_in(statement.value)
    for node in walk(tree):
        if isinstance(node, _ast.AugAssign):
            node = node.target
        elif not isinstance(getattr(node, "ctx", None), _ast.Load):
            continue
        if isinstance(node, _ast.Name) and node.id in variables:
            is_past = node.lineno < statement.lineno and scope(node) is scope(statement)
            if not is_past or any(loop in around(node) for loop in loops):
                return False
    return bool(variables)


# The module `ast` has these three, but takes longer to import than most tests take to run.
def parse(file: str) -> "Any":
    return compile(read(file), file, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)


def children(node: _ast.AST) -> "list[_ast.AST]":
    values = [getattr(node, field, None) for field in node._fields]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item for item in items if isinstance(item, _ast.AST)]


def walk(tree: _ast.AST) -> "list[_ast.AST]":
    nodes, visited = [tree], 0
    while visited < len(nodes):
        nodes += children(nodes[visited])
        visited += 1
    return nodes


def names_in(tree: _ast.AST) -> "set[str]":
    return {node.id for node in walk(tree) if isinstance(node, _ast.Name)}


class Sink(io.BytesIO):
    """It stays open when a program replaces the stream around it, as some do to choose an encoding."""

    def close(self) -> None:
        pass

    def text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self, "utf-8", "backslashreplace", write_through=True)


class Submission:
    """A program that is imported as a module, with all that it prints kept apart from the report."""

    def __init__(self, program: str, name: str) -> None:
        self.program, self.name, self.module = program, name, new_module(name, beside_data(program, name + ".py"))
        # The statements that failed before the test.
        self.failures: list[tuple[CodeType, BaseException]] = []
        self.test_names: dict[str, Any] = {}
        self.report_descriptor = os.dup(1)
        os.dup2(2, 1)
        self.printed = Sink()
        sys.argv = [program]

    def import_and(self, test: "Callable[[], Report]") -> "NoReturn":
        """Runs each top-level statement that can do without input, and then the test.

        Beginners try their functions out right below them, or above. A statement that fails or exits is passed over.
        """
        pending, stderr = statements_of(self.program, vars(self.module)), sys.stderr
        is_imported = False

        def carry_on() -> "NoReturn":
            nonlocal is_imported
            while pending:
                code, names = pending.pop()
                try:
                    exec(code, names)
                except BaseException as error:
                    self.failures.append((code, error))
            is_imported, builtins.input = True, quiet_input
            sys.stdin, sys.stdout, sys.stderr = io.StringIO(), self.printed.text(), stderr
            self.finish(test)

        def leave_statement(prompt: object = "") -> str:
            if is_imported:
                return quiet_input()
            frames = [sys._getframe(1)]
            while frames[-1].f_back and frames[-1].f_back.f_code is not carry_on.__code__:
                frames.append(frames[-1].f_back)
            # If it is importing more of the program's files, their other statements run, and then it runs again.
            statement = frames.pop()
            files = [frame for frame in reversed(frames) if frame.f_code.co_name == "<module>" and self.owns(frame)]
            if files:
                pending.append((statement.f_code, statement.f_globals))
            for file in files:
                pending.extend(statements_of(file.f_code.co_filename, file.f_globals, file.f_lineno))
            carry_on()

        # No exception gets past a loop with a bare `except`, so the rest happens inside `input`, which never returns.
        builtins.input = leave_statement
        sys.stdout, sys.stderr = self.printed.text(), Sink().text()
        self.register()
        carry_on()

    def register(self) -> None:
        """Under a name such as `queue`, only the tests get the program. All other code gets the standard module."""
        standard_folder = os.path.dirname(os.__file__)
        is_standard = any(os.path.exists(f"{standard_folder}/{self.name}{ending}") for ending in ("", ".py"))
        if not is_standard and self.name not in (*sys.builtin_module_names, *getattr(sys, "stdlib_module_names", ())):
            sys.modules[self.name] = self.module
            return
        usual_import = builtins.__import__

        def find(name: str, globals: "Any" = None, *others: "Any", **options: "Any") -> "ModuleType":
            is_wanted = name == self.name and globals is self.test_names
            return self.module if is_wanted else usual_import(name, globals, *others, **options)

        vars(builtins)["__import__"] = find

    def finish(self, test: "Callable[[], Report]") -> "NoReturn":
        """Writes the test's report, and ends the process whatever threads or exit handlers the program has."""
        status = 1
        try:
            self.forget_printed()
            report = test()
            report.update(printed=self.printed.getvalue().decode(errors="replace"), end="")
            with io.BufferedWriter(io.FileIO(self.report_descriptor, "w")) as file:
                for name, text in report.items():
                    value = text.encode(errors="backslashreplace")
                    file.write(b"%s %d\n%s" % (name.encode(), len(value), value))
            status = 0
        except BaseException as error:
            show_traceback(error, [DRIVER])
        # PyPy holds stderr back.
        try:
            sys.stderr.flush()
        finally:
            os._exit(status)

    def forget_printed(self) -> None:
        self.printed.seek(0)
        self.printed.truncate()

    def describe(self, error: BaseException, test_file: str) -> "Report":
        error = self.cause_of(error)
        classes = " ".join(kind.__name__ for kind in type(error).__mro__)
        report = {"raised": summary(error), "classes": classes, **self.lack_behind(error)}
        if isinstance(error, SystemExit):
            report["exited"] = ""
        show_traceback(error, [DRIVER, test_file, *(file for file in files_of(error) if "/unittest/" in file)])
        return report

    def cause_of(self, error: BaseException) -> BaseException:
        """The earlier failure that left a name undefined, or else the error itself."""
        import dis

        for code, failure in reversed(self.failures):
            name = self.undefined_name(error)
            defines = any(step.opname == "STORE_NAME" and step.argval == name for step in dis.get_instructions(code))
            if name and (defines or ("*",) in code.co_consts):
                error = failure
        return error

    def lack_behind(self, error: BaseException) -> "Report":
        """The function or the method that a test uses and the program lacks, if that is the error."""
        name = self.undefined_name(error)
        return {"missing": name} if name and not self.is_in(error.__traceback__) else {}

    def undefined_name(self, error: BaseException) -> "str | None":
        quoted = str(error).split("'")[1::2]
        if type(error) is NameError and quoted:
            return quoted[0]
        is_about_program = len(quoted) > 1 and quoted[0] in (self.name, *vars(self.module))
        if isinstance(error, AttributeError) and is_about_program:
            return quoted[1]
        return quoted[0] if type(error) is ImportError and quoted[1:] == [self.name] else None

    def is_in(self, trace: "TracebackType | None") -> bool:
        return any(self.owns(step.tb_frame) for step in steps_of(trace))

    def owns(self, frame: "FrameType") -> bool:
        file = frame.f_code.co_filename
        return file != DRIVER and file.startswith(os.path.dirname(DRIVER) + "/")


def statements_of(file: str, names: "dict[str, Any]", after_line: int = 0) -> "list[tuple[CodeType, dict[str, Any]]]":
    """Each with the names to run it in, the last one first."""
    tree = parse(file)
    statements, flags = [], 0
    for statement in tree.body:
        code = compile(_ast.Module([statement], []), file, "exec", flags, dont_inherit=True)
        if getattr(statement, "module", None) == "__future__":
            flags |= code.co_flags & FUTURE_ANNOTATIONS
        if statement.lineno > after_line:
            statements.append((code, names))
    return statements[::-1]


def summary(error: BaseException) -> str:
    return type(error).__name__ + (f": {error}" if str(error) else "")


def steps_of(trace: "TracebackType | None") -> "list[TracebackType]":
    steps = []
    while trace:
        steps.append(trace)
        trace = trace.tb_next
    return steps


def files_of(error: BaseException) -> "list[str]":
    return [step.tb_frame.f_code.co_filename for step in steps_of(error.__traceback__)]


def examples_in(script: str) -> "list[tuple[int, str]]":
    """The first line and the source of each."""
    examples = []
    for number, line in enumerate(script.split("\n"), 1):
        if line.startswith(">>>"):
            examples.append((number, line[4:] + "\n"))
        elif line:
            examples[-1] = (examples[-1][0], examples[-1][1] + line[4:] + "\n")
    return examples


def compile_example(source: str) -> "tuple[CodeType, bool]":
    """Also says whether it is an expression."""
    try:
        return compile(source, CALLS, "eval", dont_inherit=True), True
    except SyntaxError:
        pass
    return compile(source, CALLS, "single", dont_inherit=True), False


def run_call(submission: Submission, script: str) -> "Report":
    *earlier, (_, last) = examples = examples_in(script)
    names = submission.test_names = {submission.name: submission.module, **vars(submission.module)}
    # In `sum(f(3))` the teacher means Python's `sum`, whatever the program calls so. In `sum([1])` it is the program's.
    shadows = [name for name in names if name in vars(builtins) and not name.startswith("__")]
    used = {name for _, source in examples if shadows for name in compile_example(source)[0].co_names}
    calls_others = any(callable(names.get(name)) for name in used.difference(shadows))
    for name in shadows:
        if calls_others or not callable(names[name]):
            del names[name]
    report: Report = {}
    for _, source in earlier:
        code, _ = compile_example(source)
        try:
            value = eval(code, names)
            if value is not None:
                names["_"] = value
        except BaseException as error:
            # It may have been meant to raise, so only the last example decides.
            submission.failures.append((code, error))
            report = report or {"earlier": f"{source.strip()} raised {summary(error)}", **submission.lack_behind(error)}
    submission.forget_printed()

    code, is_expression = compile_example(last)
    try:
        value = eval(code, names)
        if value is None:
            return report if is_expression else {**report, "statement": ""}
        text = repr(value)
        return {**report, "returned": text, "plain": repr(plain(value)) if "(" in text or "np." in text else text}
    except BaseException as error:
        return {**report, **submission.describe(error, CALLS)}


def plain(value: "Any", depth: int = 0) -> "Any":
    """An equal value of the built-in types, for a Counter, a named tuple, a NumPy number or the like."""
    if depth > 20:
        return value
    if isinstance(value, dict):
        return {key: plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return (list if isinstance(value, list) else tuple)(plain(item, depth + 1) for item in value)
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        return value.item()
    return value


def survey_calls(script: str) -> "Report":
    for line, source in examples_in(script):
        try:
            compile_example(source)
        except SyntaxError as error:
            line += min(error.lineno or 1, source.count("\n")) - 1
            return {"fault": f"{type(error).__name__}: {error.msg}", "line": str(line)}
    return {}


class UnitTests:
    """The teacher's file. It leaves the working folder before the submission is imported."""

    def __init__(self, submission: Submission, file: str) -> None:
        import unittest

        self.submission, self.file, self.source = submission, file, read(file).decode()
        os.remove(file)
        self.module = new_module(file.partition(".")[0], os.path.abspath(file))
        submission.test_names = vars(self.module)
        # What it imports by name, and the submission lacks.
        self.missing: set[str] = set()
        vars(unittest)["main"] = lambda *arguments, **options: None

    def load(self) -> None:
        from importlib.util import spec_from_file_location

        # Tests may read the program under its expected name, or run it again.
        program, own_file = self.submission.module, self.submission.name + ".py"
        with open(own_file, "wb") as copy:
            copy.write(read(self.submission.program))
        program.__spec__ = spec_from_file_location(self.submission.name, self.submission.program)

        # One missing function must fail only the tests that use it.
        tree: Any = compile(self.source, self.file, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
        for node in tree.body:
            if isinstance(node, _ast.ImportFrom) and node.module == self.submission.name:
                lacking = [alias for alias in node.names if alias.name != "*" and not hasattr(program, alias.name)]
                self.missing.update(alias.asname or alias.name for alias in lacking)
                node.names = [alias for alias in node.names if alias not in lacking]
        tree.body = [node for node in tree.body if not isinstance(node, _ast.ImportFrom) or node.names]
        sys.modules[self.module.__name__] = self.module
        exec(compile(tree, self.file, "exec", dont_inherit=True), vars(self.module))

    def run(self, test: str) -> "Report":
        import unittest

        errors: list[BaseException] = []

        class Result(unittest.TestResult):
            def addError(self, test: "Any", err: "Any") -> None:
                errors.append(err[1])

            addFailure = addError

            def addSubTest(self, test: "Any", subtest: "Any", err: "Any") -> None:
                errors.extend(err[1:2] if err else [])

        def note_skip(skip: unittest.SkipTest, *reason: object) -> None:
            skip.args = reason
            frame: FrameType | None = sys._getframe(1)
            while frame and frame.f_code.co_filename != DRIVER:
                if self.submission.owns(frame):
                    errors.append(AssertionError("the program tried to skip the test"))
                frame = frame.f_back

        setattr(unittest.SkipTest, "__init__", note_skip)  # noqa: B010
        result = Result()
        try:
            self.load()
            class_name, method = test.split(".")
            case = getattr(self.module, class_name)(method)
            # Otherwise `assertRaises(Exception)` would take the lack of a function for its work.
            code = getattr(getattr(case, method), "__code__", None)
            for name in sorted(self.missing.intersection(code.co_names if code else [])):
                raise NameError(f"name '{name}' is not defined")
            self.submission.forget_printed()
            unittest.TestSuite([case]).run(result)
        except BaseException as error:
            errors.append(error)

        if errors:
            return self.describe(errors[0])
        if result.unexpectedSuccesses:
            return {"failed": "the test was expected to fail"}
        if result.skipped:
            return {"skipped": str(result.skipped[0][1])}
        return {"passed": ""} if result.testsRun else {}

    def describe(self, error: BaseException) -> "Report":
        line = self.line_of(error)
        report = (
            {"place": f"in line {line} of {self.file}: " + self.source.split("\n")[line - 1].strip()} if line else {}
        )
        if isinstance(error, AssertionError) and not self.submission.is_in(error.__traceback__):
            return {**report, "failed": str(error) or "an assertion failed"}
        if self.is_own_mistake(error):
            return {**report, "fault": summary(error)}
        return {**report, **self.submission.describe(error, self.file)}

    def is_own_mistake(self, error: BaseException) -> bool:
        """Whether the test misspells a name that no program could supply, as in `self.assertEqul`."""
        name = "".join(str(error).split("'")[1:2])
        if self.submission.is_in(error.__traceback__):
            return False
        if type(error) is NameError:
            return name not in self.missing and "import *" not in self.source
        owner = vars(self.module).get(name)
        is_test_class = isinstance(owner, type) and owner.__module__ == self.module.__name__
        return type(error) is AttributeError and is_test_class and hasattr(owner, "assertEqual")

    def line_of(self, error: BaseException) -> "int | None":
        if isinstance(error, SyntaxError) and error.filename == self.file:
            return error.lineno
        steps = steps_of(error.__traceback__)
        return next((step.tb_lineno for step in steps if step.tb_frame.f_code.co_filename == self.file), None)

    def survey(self) -> "Report":
        """With no reference the program is empty, and mocks stand in for whatever the tests take from it."""
        import unittest
        from unittest.mock import MagicMock

        def stand_in(name: str) -> object:
            if name.startswith("__"):
                raise AttributeError(name)
            return MagicMock()

        is_empty = not read(self.submission.program).strip()
        if is_empty:
            vars(self.submission.module)["__getattr__"] = stand_in
        # The reference's own file name is not one that every submission has.
        del sys.path[0]
        try:
            self.load()
        except BaseException as error:
            if is_empty and ("Mock" in str(error) or isinstance(error, NameError) and "import *" in self.source):
                return {}
            fault = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
            if isinstance(error, ModuleNotFoundError):
                fault += f"; the student's file is imported as `{self.submission.name}`"
            return {"fault": fault, "line": str(self.line_of(error))}

        tests, skipped = [], []
        for name, kind in vars(self.module).items():
            if (
                isinstance(kind, type)
                and issubclass(kind, unittest.TestCase)
                and kind not in vars(self.submission.module).values()
            ):
                for method in unittest.TestLoader().getTestCaseNames(kind):
                    tests.append(f"{name}.{method}")
                    if any(getattr(owner, "__unittest_skip__", False) for owner in (kind, getattr(kind, method))):
                        skipped.append(tests[-1])
        return {"tests": "\n".join(tests), "skipped": "\n".join(skipped)}


if __name__ == "__main__":
    main(sys.argv[1:])
