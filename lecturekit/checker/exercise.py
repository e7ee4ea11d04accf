"""What an exercise is made of."""

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from lecturekit.support.inputs import as_function, as_number

Case = tuple[Any, ...]
Cases = Iterable[Any] | Callable[[], Iterable[Any]]
Function = Callable[..., Any]
Status = Literal["correct", "right so far", "wrong", "not attempted", "not checked"]


class Exercise:
    """A function for the student to write. It takes its name from the reference solution.

    solution: the reference, which students read.
    cases: a list of inputs to try, the smallest first, or a function that makes the list. Each is
        a tuple of arguments, or a single argument. Every call gets its own copy, so a Generator
        among them gives every function the same random numbers.
    hidden_cases: more of the same, which feedback never shows and a homework's students never get.
    points: what a right answer earns in a homework.
    hints: from gentle to explicit, in Markdown.
    working: the reasoning behind the solution, in Markdown.
    mistakes: for each known wrong answer, its explanation and a function that makes it.
    measure: `measure(result, *arguments)` gives the numbers that are compared, such as sorted
        components or the moments of draws. By default they are the result itself.
    measured: what feedback calls those numbers, where they are not the result itself.
    rtol, atol: how near counts as equal. For random results, a few Monte Carlo errors.
    judge: for tasks with many right answers, replaces the comparison: `judge(result, *arguments)`
        gives None or a complaint, which must contain the explanation of any mistake it finds.
    """

    called = "exercise"  # how feedback refers to it in code

    def __init__(
        self,
        *,
        solution: Function,
        cases: Cases,
        hidden_cases: Cases = (),
        points: float = 1,
        hints: Sequence[str] = (),
        working: str = "",
        mistakes: Mapping[str, Function] | None = None,
        measure: Function | None = None,
        measured: str = "",
        rtol: float = 1e-5,
        atol: float = 1e-9,
        judge: Callable[..., str | None] | None = None,
    ) -> None:
        self.solution = as_function(solution, "solution", "a case's arguments")
        name = getattr(solution, "__name__", "")
        self.name = name if name.isidentifier() else "answer"
        self._cases = cases if callable(cases) else list(cases)
        self._hidden_cases = hidden_cases if callable(hidden_cases) else list(hidden_cases)
        self.points = as_number(points, "points", least=0)
        self.hints = (hints,) if isinstance(hints, str) else tuple(hints)
        self.working, self.measured = working, measured
        self.mistakes = dict(mistakes or {})
        for explanation, mistake in self.mistakes.items():
            as_function(mistake, f"mistakes[{explanation!r}]", "a case's arguments")
        self.measure, self.judge = measure, judge
        self.rtol, self.atol = as_number(rtol, "rtol", least=0), as_number(atol, "atol", least=0)

    def cases(self) -> list[Case]:
        """The arguments of each call that feedback may show."""
        cases = _as_cases(self._cases)
        if not (cases or self.has_hidden_cases):
            raise ValueError(f"The exercise {self.name} has no cases, so any answer would pass.")
        return cases

    def hidden_cases(self) -> list[Case]:
        """The arguments of each call that it may not."""
        return _as_cases(self._hidden_cases)

    def all_cases(self) -> list[Case]:
        return self.cases() + self.hidden_cases()

    @property
    def has_hidden_cases(self) -> bool:
        return bool(self.hidden_cases())

    def visible_part(self) -> "Exercise":
        """The same exercise without its hidden cases."""
        part = copy.copy(self)
        part._hidden_cases = []
        return part

    def result_of(self, function: Function, case: Case) -> Function:
        """What to call in order to get the result of `function` on this case."""
        return function

    def verdict_if_right(self, inputs: str, called: str) -> tuple[Status, str]:
        """What to tell a student whose answer fails on none of these inputs."""
        return "correct", f"It holds{inputs}. Compare with lk.solution({called})."

    @property
    def parameters(self) -> list[str]:
        """The names of the arguments, as the stub has them."""
        return list(inspect.signature(self.solution).parameters)

    def __repr__(self) -> str:
        return f"Exercise {self.name}({', '.join(self.parameters)})"


def _as_cases(given: Cases) -> list[Case]:
    listed = given() if callable(given) else given
    return [case if isinstance(case, tuple) else (case,) for case in listed]


def with_arrays(*cases: Case) -> list[Case]:
    """Cases written with lists, as students receive them: with arrays of floats."""
    return [tuple(np.array(v, float) if isinstance(v, list) else v for v in c) for c in cases]


def slips(function: Function, messages: Mapping[str, str]) -> dict[str, Function]:
    """Mistakes that one function makes, chosen by its argument `slip`, with their explanations."""
    return {message: partial(function, slip=slip) for slip, message in messages.items()}
