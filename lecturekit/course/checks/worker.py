"""The process that runs one notebook, in its folder. It reports as it goes, in lines of JSON."""

import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from IPython.core.interactiveshell import InteractiveShell
from nbformat import NotebookNode
from traitlets.config import Config

from lecturekit.checker.exercise import Exercise
from lecturekit.checker.recorded import RecordedExercise
from lecturekit.widgets.figure import LiveFigure

from ..cells import defines, is_private
from . import exercises, figures
from .cuts import failures_after_cuts
from .findings import PROGRESS, Finding, fault, in_words, number, read_cells
from .running import CellRun, follows_from_failure, run_cell, run_findings, runnable
from .sections import sections_of


def whole(cells: list[NotebookNode], names: dict[str, Any]) -> Iterator[Finding]:
    """Run all the cells, then try each figure and each exercise."""
    equivalent = exercises.equivalent_in(Path())
    runs: list[CellRun] = []
    first_shown: dict[LiveFigure, tuple[str, bytes]] = {}
    for cell in runnable(cells):
        runs.append(run := run_cell(cell, names))
        first_shown |= {figure: figures.shown(figure) for figure in run.figures}
        yield from run_findings(run, runs)
        yield from exercises.stub_findings(run)

    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    for run in runs:
        for figure, name in run.figures.items():
            if not follows_from_failure(figure.error, runs):
                found = _figure(figure, first_shown[figure], prose)
                yield from _about(f"Figure {name}", run.cell, found)

    # Students never see a homework's solutions, so they do not paste them.
    pasted_into = None if is_private(cells) else names
    defined = ((names.get(name), run.cell) for run in runs for name in sorted(defines(run.cell)))
    set_in = {value: cell for value, cell in defined if isinstance(value, Exercise)}
    set_in |= {feedback.exercise: run.cell for run in runs for feedback in run.feedback}
    for exercise, cell in set_in.items():
        found = _exercise(exercise, pasted_into, equivalent.get(exercise.name, []))
        yield from _about(f"Exercise {exercise.name}", cell, found)


def cut(cells: list[NotebookNode], names: dict[str, Any]) -> Iterator[Finding]:
    return failures_after_cuts(sections_of(cells), names)


def _figure(figure: LiveFigure, first: tuple[str, bytes], prose: str) -> Iterator[Finding]:
    yield from figures.description(figure, prose)
    again: figures.FigureCheck = partial(figures.after_run_all, first=first)
    for check in [again, *figures.FIGURE_CHECKS]:
        found = figures.figure_findings(figure, check)
        # One cause shows at many settings, so the first fault stands for the rest.
        yield from sorted(found, key=lambda finding: not finding.is_fault)[:1]
        if any(finding.is_fault for finding in found):
            return


def _exercise(
    exercise: Exercise, pasted_into: dict[str, Any] | None, equivalent: list[str]
) -> Iterator[Finding]:
    if isinstance(exercise, RecordedExercise):  # its solution is checked in the homework's source
        return
    if found := list(exercises.solution_passes(exercise)):
        yield from found
        return
    if pasted_into is not None:
        yield from exercises.solution_can_be_pasted(exercise, pasted_into)
    yield from exercises.wrong_answers_are_refused(exercise)
    yield from exercises.chance_seldom_fails_the_solution(exercise)
    yield from exercises.mutants_are_refused(exercise, equivalent)


def _about(subject: str, cell: NotebookNode, found: Iterable[Finding]) -> Iterator[Finding]:
    PROGRESS.info(f"checking the {subject[0].lower()}{subject[1:]}", extra={"cell": number(cell)})
    try:
        for finding in found:
            yield replace(finding, message=f"{subject}. {finding.message}", cell=number(cell))
    except Exception as error:  # the author's code may raise anywhere, and the rest must go on
        yield fault(f"{subject}. Checking it raises {in_words(error)}.", cell)


class _Shell(InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        """`%matplotlib` calls this, and there are no windows."""

    def ask_exit(self) -> None:
        raise SystemExit


class _Reporter(logging.Handler):
    def __init__(self, pipe: TextIO) -> None:
        super().__init__()
        self.send = lambda **fields: print(json.dumps(fields), file=pipe, flush=True)

    def emit(self, record: logging.LogRecord) -> None:
        self.send(doing=record.getMessage(), cell=getattr(record, "cell", None))


def main(job: str, name: str) -> None:
    # Whatever the notebook prints, even from C or a child process, must stay out of the reports.
    reporter = _Reporter(os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)
    PROGRESS.addHandler(reporter)
    PROGRESS.setLevel(logging.INFO)
    PROGRESS.propagate = False
    shell = _Shell.instance(config=Config(HistoryManager={"enabled": False}))
    sys.path.insert(0, str(Path.cwd()))
    try:
        for finding in {"whole": whole, "cut": cut}[job](read_cells(Path(name)), shell.user_ns):
            reporter.send(finding=asdict(finding))
    except ValueError as error:
        reporter.send(finding=asdict(fault(str(error))))
    reporter.send(done=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
