"""Run a notebook's cells in this process, and keep the figures and the feedback that they make."""

import ast
import asyncio
import inspect
import linecache
import traceback
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from io import StringIO
from itertools import count
from typing import Any
from unittest.mock import patch

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

from lecturekit.checker import checking
from lecturekit.checker.feedback import Feedback
from lecturekit.widgets import figure as live_figures
from lecturekit.widgets.figure import LiveFigure

from ..cells import defines, is_exercise, tags
from .findings import PROGRESS, Finding, advice, fault, in_words, number

CELL_FILE = "<notebook cell "
_runs = count()


@dataclass
class CellRun:
    """`figures` has the name of each live figure that the cell made."""

    cell: NotebookNode
    error: BaseException | None = None
    figures: dict[LiveFigure, str] = field(default_factory=dict)
    feedback: list[Feedback] = field(default_factory=list)
    warned: list[warnings.WarningMessage] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        """Whether it raised an error that its author does not expect."""
        # As `assert lk.check(…)` does on a stub.
        unanswered = isinstance(self.error, AssertionError | NotImplementedError)
        expected = "raises-exception" in tags(self.cell) or (unanswered and is_exercise(self.cell))
        return self.error is not None and not expected


def runnable(cells: list[NotebookNode]) -> list[NotebookNode]:
    return [c for c in cells if c.cell_type == "code" and "skip-execution" not in tags(c)]


def run_cell(cell: NotebookNode, names: dict[str, Any]) -> CellRun:
    """Magics and `!` lines work if `names` is the namespace of an IPython shell."""
    PROGRESS.info("running it", extra={"cell": number(cell)})
    run, check = CellRun(cell), checking.check

    def check_and_keep(*arguments: Any, **keywords: Any) -> Feedback:
        run.feedback.append(check(*arguments, **keywords))
        return run.feedback[-1]

    with (
        patch.object(checking, "check", check_and_keep),
        patch.object(live_figures, "show_in_cell", run.figures.__setitem__),
        warnings.catch_warnings(record=True) as run.warned,
        redirect_stdout(_Discard()),
    ):
        try:
            _execute(cell.source, names)
        except (Exception, SystemExit) as error:
            run.error = error
    return run


def run_findings(run: CellRun, runs: list[CellRun]) -> Iterator[Finding]:
    """A cell's error and its first warning. `runs` has those of the cells above it."""
    if run.error and run.failed and not follows_from_failure(run.error, runs):
        mend = "Mend it or, if the error is intended, give the cell the tag `raises-exception`."
        yield fault(f"It raises {in_words(run.error)}.{_line(run.error)} {mend}", run.cell)
    for warned in run.warned[:1]:
        yield advice(f"Students will see {warned.category.__name__}: {warned.message}", run.cell)


def follows_from_failure(error: BaseException | None, runs: list[CellRun]) -> bool:
    """Whether the error is only that another cell failed before it could define a name."""
    return isinstance(error, NameError) and any(
        error.name in defines(run.cell) for run in runs if run.failed and run.error is not error
    )


def _execute(source: str, names: dict[str, Any]) -> None:
    source, file = TransformerManager().transform_cell(source), f"{CELL_FILE}{next(_runs)}>"
    # Tracebacks and `lk.solution` read a function's source from here.
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    result = eval(compile(source, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(result):
        asyncio.run(result)


def _line(error: BaseException) -> str:
    lines = [f.line for f in traceback.extract_tb(error.__traceback__) if CELL_FILE in f.filename]
    line = error.text if isinstance(error, SyntaxError) else lines and lines[-1]
    return f" The line is `{line.strip():.100}`." if line else ""


class _Discard(StringIO):
    def write(self, text: str) -> int:
        return len(text)
