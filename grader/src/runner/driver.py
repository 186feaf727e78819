"""Starts a beginner's Python program inside the sandbox. `main` is the one entry point.

    driver.py prompts PROGRAM [ARGUMENT...]

Every test pays for what this imports, so a module is imported only where it is needed.
"""

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from types import CodeType, FrameType, ModuleType

DRIVER = __file__
read_line = input


def main(arguments: "list[str]") -> None:
    _, program, *rest = arguments
    sys.path[0] = os.path.dirname(program)
    run_script(program, rest)


def run_script(program: str, arguments: "list[str]") -> None:
    """Runs it as Python would, but for `input`."""
    sys.argv = [program, *arguments]
    module = new_module("__main__", program)
    # The driver's own module must outlive its place in `sys.modules`.
    sys.modules["__driver__"], sys.modules["__main__"] = sys.modules[__name__], module
    builtins.input = quiet_input
    sys.excepthook = lambda kind, error, trace: show_traceback(error, [DRIVER])
    exec(compile(read(program), program, "exec", dont_inherit=True), vars(module))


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
        trace, kept = link.__traceback__, []
        while trace:
            if trace.tb_frame.f_code.co_filename not in hidden_files:
                kept.append(trace)
            trace = trace.tb_next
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
    import ast

    try:
        tree = ast.parse(read(caller.f_code.co_filename))
    except (OSError, SyntaxError):
        return False
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}

    def around(node: "ast.AST") -> "list[ast.AST]":
        return [node, *around(parents[node])] if node in parents else [node]

    def scope(node: "ast.AST") -> "ast.AST":
        scopes = (ast.FunctionDef, ast.Lambda, ast.GeneratorExp, ast.Module)
        return next(outer for outer in around(node) if isinstance(outer, scopes))

    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and names_in(node.func) == {"input"}]
    calls = [call for call in calls if call.lineno <= caller.f_lineno <= (call.end_lineno or 0)]
    if len(calls) != 1:
        return False
    statement = parents[calls[0]]
    enclosing = around(statement)
    loops = [node for node in enclosing if isinstance(node, (ast.For, ast.While))]

    for inner, node in enumerate(enclosing[1:]):
        if isinstance(node, ast.Try) and enclosing[inner] in node.body:
            for handler in node.handlers:
                caught = names_in(handler.type) if handler.type else {"Exception"}
                if "EOFError" in caught or loops and caught & {"Exception", "BaseException"}:
                    return False

    if not isinstance(statement, ast.Assign) or not all(isinstance(name, ast.Name) for name in statement.targets):
        return isinstance(statement, ast.Expr)
    variables = names_in(statement) - names_in(statement.value)
    for node in ast.walk(tree):
        if isinstance(node, ast.AugAssign):
            node = node.target
        elif not isinstance(getattr(node, "ctx", None), ast.Load):
            continue
        if isinstance(node, ast.Name) and node.id in variables:
            is_past = node.lineno < statement.lineno and scope(node) is scope(statement)
            if not is_past or any(loop in around(node) for loop in loops):
                return False
    return bool(variables)


def names_in(tree: "ast.AST") -> "set[str]":
    import ast

    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


if __name__ == "__main__":
    main(sys.argv[1:])
