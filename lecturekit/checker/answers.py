"""An exercise's hints and its worked solution, as text for a notebook."""

import ast
import inspect
import textwrap

from lecturekit.checker.exercise import Exercise
from lecturekit.checker.recorded import NO_SOLUTION, RecordedExercise
from lecturekit.support.inputs import as_count
from lecturekit.support.source import Passage


def hint(exercise: Exercise, number: int = 1, called: str = "exercise") -> Passage:
    """A hint. `called` is how the student refers to the exercise in code."""
    hints = exercise.hints
    number = min(as_count(number, "number"), len(hints))
    text = "This exercise has no hints."
    if hints:
        text = f"**Hint {number} of {len(hints)}.** {hints[number - 1]}"
    if number == len(hints) and isinstance(exercise, RecordedExercise):
        return Passage(text)
    more = f"lk.hint({called}, {number + 1})" if number < len(hints) else f"lk.solution({called})"
    return Passage(f"{text}\n\nFor more: `{more}`")


def solution(exercise: Exercise) -> Passage:
    """The worked solution, and code that can be pasted over the stub."""
    if isinstance(exercise, RecordedExercise):
        return Passage(NO_SOLUTION)
    try:
        code = f"```python\n{solution_code(exercise)}```"
    except (OSError, TypeError):
        code = "The code of this solution is not available."
    return Passage(f"{exercise.working}\n\n{code}".lstrip())


def solution_code(exercise: Exercise) -> str:
    """The solution as a `def`, without annotations, whose names mean nothing in a notebook."""
    function = inspect.unwrap(exercise.solution)
    lines, first = inspect.findsource(function)
    node = _definition(ast.parse("".join(lines)), first + 1, function.__name__)
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    if isinstance(node, ast.Lambda):
        body = f"return {ast.unparse(node.body)}"
    else:
        start = node.body[0].lineno - 1
        if lines[start].encode()[: node.body[0].col_offset].strip():  # on the line of the `def`
            body = "\n".join(map(ast.unparse, node.body))
        else:
            while lines[start - 1].lstrip().startswith("#"):
                start -= 1
            body = textwrap.dedent("".join(lines[start : node.end_lineno]))
    header = f"def {exercise.name}({ast.unparse(node.args)}):"
    return f"{header}\n{textwrap.indent(body.rstrip(), '    ')}\n"


def _definition(tree: ast.AST, line: int, name: str) -> ast.FunctionDef | ast.Lambda:
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == name
        and line in [part.lineno for part in (node, *getattr(node, "decorator_list", ()))]
    ]
    if not found:
        raise OSError(f"No function {name} starts on line {line}.")
    # Where a line has several lambdas, the solution is the one passed as `solution=`.
    passed = [n.value for n in ast.walk(tree) if isinstance(n, ast.keyword) and n.arg == "solution"]
    return max(found, key=lambda node: node in passed)
