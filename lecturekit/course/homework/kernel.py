"""What runs in the kernel that Otter starts for a submission."""

import base64
import os
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display

from lecturekit.checker.calling import describe
from lecturekit.checker.checking import check
from lecturekit.checker.exercise import Exercise, Function
from lecturekit.checker.feedback import Feedback
from lecturekit.checker.limits import LimitReached
from lecturekit.checker.own_data import plain_id
from lecturekit.checker.trial import attempt

from .guard import EndedEarlier, guarded
from .plugin import REPORT
from .reference import STUDENT_ID, exercise_in, names_for, run_code

ENDED = "ended Python, filled the memory, or could not be stopped"
LACKING = (ImportError, OSError)  # a library or a file, which the student may have had
STOPPED = (EndedEarlier, LimitReached, KeyboardInterrupt)

_folder = Path.cwd()
_definitions: dict[str, list[Any]] = defaultdict(list)
_errors: list[dict[str, Any]] = []
_feedback: dict[str, Feedback] = {}
# Why a lost mark may not be deserved, and whether another run could end otherwise.
_doubts: dict[str, bool] = {}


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
        line = code.strip().partition("\n")[0]
        _errors.append({"cell": line, "text": _what_happened(error)})
        if isinstance(error, LACKING):
            _doubts[f"a cell failed here with {_what_happened(error)}"] = True
    for name in names.keys() & answers:
        # A later cell may use an answer's name for a number, as in `mean = mean(x)`.
        if callable(names[name]) and not any(names[name] is f for f in _definitions[name]):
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
    report: dict[str, Any] = {
        "student_id": plain_id(student_id),
        "errors": _errors,
        "exercises": verdicts,
    }
    doubts = {} if all(feedback.passed for feedback in _feedback.values()) else _doubts
    report |= {"doubts": list(doubts), "lacking": any(doubts.values())}
    os.chdir(_folder)
    _names().pop("open", None)  # Otter's last cell needs the built-in
    display({REPORT: report}, raw=True)


def require_right(name: str) -> None:
    """The body of Otter's test of this exercise."""
    if not _feedback[name].passed:
        raise AssertionError(_told(_feedback[name]))


def _check_answer(name: str, exercise: Exercise, called: str) -> Feedback:
    """Check the last definition that is not blank, since a stub may follow a moved answer."""
    names, earlier = _names(), list(_definitions[name])
    feedback = Feedback(exercise, "not attempted", f"No cell that ran defines a function {name}.")
    if not earlier:
        _doubts[f"no cell that ran defines a function {name}"] = False
    while earlier and feedback.status == "not attempted":
        names[name] = answer = earlier.pop()  # later answers may call it
        try:
            with guarded(f"exercise {name}", names):
                feedback = check(exercise, answer, called)
        except STOPPED as error:
            told = describe(error) if isinstance(error, LimitReached) else f"Your function {ENDED}."
            feedback = Feedback(exercise, "wrong", told, stopped=True)
    if feedback.status == "wrong":
        with suppress(*STOPPED), guarded(f"doubts about {name}", names):
            if any(check(exercise, each).passed for each in reversed(earlier)):
                _doubts[f"{name} is right, but a later cell replaces it"] = False
            if not feedback.stopped:
                _note_what_is_missing(name, exercise, answer)
    return feedback


def _note_what_is_missing(name: str, exercise: Exercise, answer: Function) -> None:
    """The answer may have run for the student, with their libraries or a cell since deleted."""
    error = attempt(exercise, answer, exercise.all_cases()[0], None).error
    if error and (isinstance(error, LACKING) or type(error) is NameError):
        _doubts[f"{name} failed here with {_what_happened(error)}"] = isinstance(error, LACKING)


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
