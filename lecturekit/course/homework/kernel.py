"""What runs in the kernel that Otter starts for a submission."""

import base64
import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display

from lecturekit.checker.calling import describe
from lecturekit.checker.checking import check
from lecturekit.checker.exercise import Exercise
from lecturekit.checker.feedback import Feedback
from lecturekit.checker.limits import LimitReached
from lecturekit.checker.own_data import plain_id

from .guard import EndedEarlier, guarded
from .reference import STUDENT_ID, exercise_in, names_for, run_code

REPORT = "application/vnd.lecturekit.report+json"
ENDED = "ended Python, filled the memory, or could not be stopped"

_folder = Path.cwd()
_definitions: dict[str, list[Any]] = defaultdict(list)
_errors: list[dict[str, Any]] = []
_feedback: dict[str, Feedback] = {}


def start() -> None:
    """Nobody will see the output, and a loop that prints would fill the memory with it."""
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    os.environ.update(MPLBACKEND="agg", PIP_NO_INDEX="1")
    _names().update(exit=sys.exit, quit=sys.exit)  # IPython's own would end the kernel


def run_cell(number: int, code: str, answers: list[str]) -> None:
    """Run one of the student's cells, and note its error and the answers that it defines."""
    names = _names()
    try:
        with guarded(f"cell {number}", names):
            run_code(code, names)
    except BaseException as error:
        lacking = isinstance(error, ImportError | OSError)
        line = code.strip().partition("\n")[0]
        _errors.append({"cell": line, "text": _what_happened(error), "lacking": lacking})
    for name in names.keys() & answers:
        if not any(names[name] is known for known in _definitions[name]):
            _definitions[name].append(names[name])


def mark(key: dict[str, Any]) -> None:
    """Check every answer against the instructor's exercises, and display the report."""
    os.chdir(_folder)
    for name, content in key["files"].items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(base64.b64decode(content))
    typed = _names().get(STUDENT_ID)
    student_id = str(typed) if isinstance(typed, str | int) else ""
    reference = names_for(student_id, key["cells"])
    for name, called in key["exercises"].items():
        _feedback[name] = _check_answer(name, exercise_in(reference, called), called)
    verdicts = {
        name: {"status": feedback.status, "text": _told(feedback), "mistakes": feedback.mistakes}
        for name, feedback in _feedback.items()
    }
    report = {"student_id": plain_id(student_id), "errors": _errors, "exercises": verdicts}
    os.chdir(_folder)
    _names().pop("open", None)  # Otter's last cell needs the built-in
    display({REPORT: report}, raw=True)


def require_right(name: str) -> None:
    """The body of Otter's test of this exercise."""
    if not _feedback[name].passed:
        raise AssertionError(_told(_feedback[name]))


def _check_answer(name: str, exercise: Exercise, called: str) -> Feedback:
    """Check the last definition that is not blank, since a stub may follow a moved answer."""
    names = _names()
    feedback = Feedback(exercise, "not attempted", f"No cell that ran defines {name}.")
    for answer in reversed(_definitions[name]):
        names[name] = answer  # later answers may call it
        try:
            with guarded(f"exercise {name}", names):
                feedback = check(exercise, answer, called)
        except (EndedEarlier, LimitReached, KeyboardInterrupt) as error:
            told = describe(error) if isinstance(error, LimitReached) else f"Your function {ENDED}."
            feedback = Feedback(exercise, "wrong", told)
        if feedback.status != "not attempted":
            break
    return feedback


def _told(feedback: Feedback) -> str:
    return "" if feedback.passed else f"{feedback.message}\n{feedback.example}".strip()


def _what_happened(error: BaseException) -> str:
    if isinstance(error, EndedEarlier):
        return f"It {ENDED}, so it was left out."
    if isinstance(error, LimitReached):
        return f"It {error}, so it was stopped."
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}, in line {error.lineno}"
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _names() -> dict[str, Any]:
    shell: Any = get_ipython()
    return shell.user_ns
