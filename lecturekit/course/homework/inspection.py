"""Runs in a kernel, after the instructor's cells: try each exercise, and record it for students."""

import inspect
import json
from functools import partial
from pathlib import Path
from typing import Any

from IPython import get_ipython

from lecturekit.checker.checking import check
from lecturekit.checker.exercise import Exercise
from lecturekit.checker.recorded import record

from .reference import exercise_in, names_for

FINDINGS = "findings.json"
ANOTHER_ID = "another student"


def inspect_exercises(
    exercises: dict[str, str], cells: list[str], public_names: list[str], public_files: list[str]
) -> None:
    """Write each exercise's points, record and remarks, or the first fault, to `FINDINGS`."""
    shell: Any = get_ipython()
    findings: dict[str, Any] = {}
    try:
        others = names_for(ANOTHER_ID, cells)
        for name, called in exercises.items():
            exercise = exercise_in(shell.user_ns, called)
            _require_sound(name, exercise, exercise_in(others, called))
            findings[name] = {"points": exercise.points, "remarks": _remarks(exercise, called)}
            if called.isidentifier():
                _require_secret(name, exercise, public_names, public_files)
                findings[name]["record"] = record(exercise, name, called, set(public_names))
    except (TypeError, ValueError) as error:
        findings = {"": str(error)}
    Path(FINDINGS).write_text(json.dumps(findings))


def _require_sound(name: str, exercise: Exercise, for_another: Exercise) -> None:
    for each in (exercise, for_another):
        if not (feedback := check(each, each.solution)):
            raise ValueError(f"the solution of {name} fails its own check. {feedback.message}")
    for explanation, mistake in exercise.mistakes.items():
        if check(exercise, mistake):
            raise ValueError(f"this mistake in {name} passes, so add a case for it: {explanation}")
    if exercise.cases() and not check(exercise.visible_part(), for_another.solution):
        raise ValueError(
            f"the solution of {name} gives other results for another student, or in another run. "
            "Visible cases are the same for everybody, so make its cases hidden_cases."
        )


def _require_secret(name: str, exercise: Exercise, names: list[str], files: list[str]) -> None:
    solution = _function(exercise)
    module = inspect.getmodule(solution)
    is_in_cell = solution.__module__ == "__main__" and solution.__name__ in names
    file = Path(getattr(module, "__file__", ""))
    if is_in_cell or any(file.resolve() == Path(public).resolve() for public in files):
        raise ValueError(f"the solution of {name} is in a cell or a file that students would get")


def _remarks(exercise: Exercise, called: str) -> list[str]:
    if not called.isidentifier():
        return [f"cannot be secret: any student can read lk.solution({called})"]
    if _function(exercise).__module__.startswith("lecturekit."):
        return ["cannot be secret: its solution is part of the package"]
    if not exercise.has_hidden_cases:
        return ["has no hidden cases, so an answer that only returns the visible results passes"]
    return []


def _function(exercise: Exercise) -> Any:
    solution = inspect.unwrap(exercise.solution)
    return solution.func if isinstance(solution, partial) else solution
