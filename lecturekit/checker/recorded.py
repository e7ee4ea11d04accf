"""An exercise as a homework's students get it: visible cases and their results, but no solution.

The record is a pickled dict. Students keep it in their notebooks, so its keys stay as they are.
"""

import base64
import copy
import io
import pickle
import zlib
from collections.abc import Set
from functools import partial
from types import FunctionType
from typing import Any

from lecturekit.checker.checking import check
from lecturekit.checker.exercise import Case, Exercise, Function, Status
from lecturekit.checker.trial import attempt

NO_SOLUTION = "This is a homework exercise, so its solution is not in your copy."
MOST_BYTES = 2_000_000
_OPTIONS = ("points", "hints", "measure", "measured", "rtol", "atol", "judge")

# For each case: the result, and the class of the error if there was one.
Results = list[tuple[Any, type[BaseException] | None]]


class RecordedExercise(Exercise):
    """Made from the text that `lecturekit assign` puts in the students' copy."""

    def __init__(self, text: str) -> None:
        record = pickle.loads(zlib.decompress(base64.b64decode(text)))
        super().__init__(
            solution=_Recording(record["solution"]),
            cases=record["cases"],
            mistakes={words: _Recording(results) for words, results in record["mistakes"].items()},
            **{option: record[option] for option in _OPTIONS},
        )
        self.name, self.called, self._record = record["name"], record["called"], record

    @property
    def parameters(self) -> list[str]:
        return self._record["parameters"]

    @property
    def has_hidden_cases(self) -> bool:
        return self._record["has_hidden_cases"]

    def result_of(self, function: Function, case: Case) -> Function:
        if not isinstance(function, _Recording):
            return function
        number = next(i for i, known in enumerate(self._record["cases"]) if known is case)
        return partial(function.replay, number)

    def verdict_if_right(self, inputs: str, called: str) -> tuple[Status, str]:
        if not self.cases():
            return "not checked", "All its cases are hidden, so it is checked only in marking."
        if self.has_hidden_cases:
            return "right so far", f"It holds{inputs} here. Marking also tries hidden cases."
        return "correct", f"It holds{inputs}."


def record(exercise: Exercise, name: str, called: str, public_names: Set[str]) -> str:
    """The text for `RecordedExercise`. Of the notebook's functions, it may name the public ones."""
    cases = exercise.cases()

    def results(function: Function) -> Results:
        trials = (attempt(exercise, function, case, None) for case in cases)
        return [(trial.result, type(trial.error) if trial.error else None) for trial in trials]

    content = {option: getattr(exercise, option) for option in _OPTIONS}
    content |= {"name": name, "called": called, "parameters": exercise.parameters}
    content |= {"cases": cases, "has_hidden_cases": exercise.has_hidden_cases}
    content["solution"] = results(exercise.solution)
    # The explanation of a mistake that only a hidden case finds would give that case away.
    content["mistakes"] = {
        words: results(wrong)
        for words, wrong in exercise.mistakes.items()
        if cases and not check(exercise.visible_part(), wrong)
    }
    if not cases:
        content |= {"measure": None, "judge": None}
    file = io.BytesIO()
    _PublicPickler(file, name, public_names).dump(content)
    if len(packed := zlib.compress(file.getvalue())) > MOST_BYTES:
        raise ValueError(
            f"The visible cases of {name}, with their results, take over "
            f"{MOST_BYTES / 1e6:g} MB. Make the large ones hidden_cases."
        )
    return base64.b64encode(packed).decode()


class _Recording:
    """Stands in for a function whose code students must not get."""

    def __init__(self, results: Results) -> None:
        self.results = results

    def __call__(self, *arguments: Any) -> Any:
        raise ValueError(NO_SOLUTION)

    def replay(self, number: int, *arguments: Any) -> Any:
        result, error = self.results[number]
        if error:
            raise error.__new__(error)
        return copy.deepcopy(result)


class _PublicPickler(pickle.Pickler):
    """A pickle holds only a function's name, so students must have its definition."""

    def __init__(self, file: io.BytesIO, exercise: str, public_names: Set[str]) -> None:
        super().__init__(file, protocol=4)
        self.exercise, self.public_names = exercise, public_names

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType | type):
            name, is_in_notebook = value.__qualname__, value.__module__ == "__main__"
            if "<" in name or (is_in_notebook and name not in self.public_names):
                raise ValueError(
                    f"To check {self.exercise}, students would need {name}, which they do not get. "
                    "Define it with def in a cell that is not private, or make all cases hidden."
                )
        return NotImplemented
