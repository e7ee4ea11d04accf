"""Run an application twice: on a student's functions, and on the reference solutions."""

import contextlib
import copy
import io
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lecturekit.checker.asserting import truth
from lecturekit.checker.calling import call, describe
from lecturekit.checker.checking import check
from lecturekit.checker.exercise import Case, Exercise, Function
from lecturekit.checker.feedback import Feedback

SECONDS_PER_RUN = 30.0
_MARKS = {"correct": "✓ {}", "wrong": "✗ {}: wrong", "not attempted": "○ {}: to write"}


@dataclass(frozen=True, eq=False, repr=False)
class LabRun:
    """The application's result from each set of functions. `yours` is None if they gave none."""

    yours: Any
    reference: Any
    feedback: Sequence[Feedback]
    failure: str  # why the student's functions gave no result, although all were written

    @property
    def passed(self) -> bool:
        """Whether every function is right, and the application ran on them."""
        return all(self.feedback) and not self.failure

    @property
    def checklist(self) -> str:
        """A line for each exercise, to show in place of a picture that cannot be drawn yet."""
        lines = [_MARKS[each.status].format(each.exercise.name) for each in self.feedback]
        return "\n".join(lines + ["Your functions gave no result here."] * bool(self.failure))

    @property
    def message(self) -> str:
        """What to do next, on one line: the first mistake, or else the functions still to write."""
        wrong = [f"{f.exercise.name}: {f.message}" for f in self.feedback if f.status == "wrong"]
        missing = [f.exercise.name for f in self.feedback if f.status == "not attempted"]
        if wrong:
            text = wrong[0]
        elif missing:
            text = f"Still to write: {', '.join(missing)}. Then run this cell again."
        else:
            text = self.failure or "All your functions are correct."
        return " ".join(text.split())

    def __bool__(self) -> bool:
        return truth(self.passed, repr(self), sys._getframe(1))

    def __repr__(self) -> str:
        return f"{self.checklist}\n{self.message}"


def run_lab(
    exercises: Sequence[Exercise],
    called: Sequence[str],
    names: Mapping[str, Any],
    application: Function,
    data: Case,
) -> LabRun:
    """`called` is how the student refers to each exercise, and `names` holds the answers."""
    solutions = [exercise.solution for exercise in exercises]
    reference = application(*solutions, *copy.deepcopy(data))
    # A cell with a syntax error, or one that was deleted, has defined no function.
    answers = [names.get(exercise.name, _unwritten) for exercise in exercises]
    with contextlib.redirect_stdout(io.StringIO()):
        feedback = list(map(check, exercises, answers, called))
    if any(each.status == "not attempted" or each.stopped for each in feedback):
        return LabRun(None, reference, feedback, "")
    outcome = call(application, (*answers, *copy.deepcopy(data)), SECONDS_PER_RUN)
    failure = f"On the full input: {describe(outcome.error, *answers)}" if outcome.error else ""
    return LabRun(outcome.result, reference, feedback, failure)


def _unwritten(*arguments: Any) -> Any:
    return ...
