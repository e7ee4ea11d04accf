"""The checker's public calls. Each takes an Exercise, or the name of one of the lectures' own."""

import difflib
import importlib
import pkgutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lecturekit import lectures
from lecturekit.checker import answers, checking, lab
from lecturekit.checker.exercise import Exercise, Function
from lecturekit.checker.feedback import Feedback
from lecturekit.support.source import Passage


def check(exercise: Exercise | str, answer: Function) -> Feedback:
    """Try the function `answer` on several inputs, and name its mistake if it has one."""
    return checking.check(find(exercise), answer, _called(exercise))


def hint(exercise: Exercise | str, number: int = 1) -> Passage:
    """A hint. Later ones give more away."""
    return answers.hint(find(exercise), number, _called(exercise))


def solution(exercise: Exercise | str) -> Passage:
    """The worked solution, and code that can be pasted over the stub."""
    return answers.solution(find(exercise))


def run_lab(
    exercises: Sequence[Exercise | str], names: Mapping[str, Any], application: Function, *data: Any
) -> lab.LabRun:
    """Call `application(*functions, *data)` with the student's functions, and with the solutions.

    names: where the student's functions are, which in a notebook is `globals()`.
    Each of the two calls gets its own copy of the data, Generators included.
    """
    found, called = list(map(find, exercises)), list(map(_called, exercises))
    return lab.run_lab(found, called, names, application, data)


def find(exercise: Exercise | str) -> Exercise:
    """The exercise that was given, or the lectures' exercise of that name."""
    if isinstance(exercise, Exercise):
        return exercise
    if not isinstance(exercise, str):
        raise TypeError(f"The exercise, or its name in quotes, comes first, not {exercise!r}.")
    for known in _exercises():
        if known.name == exercise:
            return known
    near = difflib.get_close_matches(exercise, all_exercises(), n=1, cutoff=0)[0]
    raise ValueError(
        f"There is no exercise called {exercise!r}. Did you mean {near!r}? "
        "For an exercise of your own, pass the lk.Exercise itself."
    )


def all_exercises() -> dict[str, Exercise]:
    """Every lecture's exercises, by name."""
    found: dict[str, Exercise] = {}
    for exercise in _exercises():
        if found.setdefault(exercise.name, exercise) is not exercise:
            raise ValueError(f"Two exercises are called {exercise.name!r}.")
    return dict(sorted(found.items()))


def _exercises() -> Iterator[Exercise]:
    modules = pkgutil.iter_modules(lectures.__path__, f"{lectures.__name__}.")
    packages = [module.name for module in modules if module.ispkg]
    # A notebook has imported its own lecture. Looking there first saves loading the others.
    for package in sorted(packages, key=lambda name: name not in sys.modules):
        yield from importlib.import_module(f"{package}.exercises").EXERCISES


def _called(exercise: Exercise | str) -> str:
    return f'"{exercise}"' if isinstance(exercise, str) else exercise.called
