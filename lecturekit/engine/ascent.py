"""The one loop behind EM, MAP-EM and coordinate ascent: record, watch, and know when to stop."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Generic, Literal, Self, TypeAlias, TypeVar

from lecturekit.support.arrays import Array, read_only
from lecturekit.support.inputs import as_count, as_number
from lecturekit.support.memory import ALWAYS_FITS, bytes_added, require_memory
from lecturekit.support.progress import progress
from lecturekit.support.summary import brief

Params = TypeVar("Params")
Status = Literal["converged", "max_iter", "collapsed", "decreased", "stalled", "oscillating"]
# Whether a run has converged, given its history and its objective so far.
StoppingRule: TypeAlias = Callable[[Sequence[Any], Sequence[float]], bool]

MAX_ITER = 5000
TOL = 1e-8
# The bytes that each step takes beside its parameters: its objective, and its places in lists.
STEP_OVERHEAD = 100


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Generic[Params]):
    """A whole run. `history` and `objective` have one entry a step, the start first."""

    history: Sequence[Params]
    objective: Array
    status: Status
    message: str

    @property
    def params(self) -> Params:
        """The last parameters."""
        return self.history[-1]

    def with_advice(self, *sentences: str) -> Self:
        """The same fit, with these sentences added to its message."""
        return replace(self, message=" ".join([self.message, *sentences]))

    def __repr__(self) -> str:
        return f"{self.message}\nObjective: {self.objective[-1]:z.3f}\n{brief(self.params)}"


class Halt(Exception):
    """Raised by an algorithm that cannot take its next step."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def ascend(
    iterates: Iterator[tuple[Params, float]],
    *,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    may_fall: bool = False,
    stop: StoppingRule | None = None,
) -> Fit[Params]:
    """Follow an algorithm that yields (parameters, objective): the start, then every step.

    The run has converged when less than `tol` is still to be gained; `tol=0` never converges.
    A fall ends the run, unless `may_fall`. The gains of a method that may fall say nothing about
    convergence, so give it `tol=0`, or a rule `stop(history, objective)` to use in place of `tol`.
    A history that will not fit in memory is refused.
    """
    max_iter = as_count(max_iter, "max_iter", least=0)
    tol = as_number(tol, "tol", least=0)
    start, value = next(iterates)
    if not math.isfinite(value):
        raise ValueError(f"The objective is {value} at the start, {brief(start)}.")
    history, objective = [start], [value]
    known_length = max_iter if tol == 0 and stop is None else 0
    room_until = 1

    def finish(status: Status, message: str) -> Fit[Params]:
        return Fit(tuple(history), read_only(objective), status, message)

    for done in progress(max_iter, "steps"):
        step = done + 1
        try:
            params, value = next(iterates)
        except Halt as halt:
            return finish(halt.status, f"Stopped at step {step}: {halt}")
        if math.isnan(value):
            raise ValueError(f"The objective is NaN after step {step}, at {brief(params)}.")
        if value == math.inf:
            return finish("collapsed", f"Stopped at step {step}: the objective became infinite.")
        history.append(params)
        objective.append(value)
        if not may_fall and fell(objective[-2], value):
            drop = objective[-2] - value
            return finish("decreased", f"Step {step} lowered the objective by {drop:.4g}.")
        if stop(history, objective) if stop else tol > 0 and gain_to_come(objective) < tol:
            return finish("converged", f"Converged after {step} step{'s' * (step > 1)}.")
        if room_until == step < max_iter:
            room_until += _require_room(history, known_length)
    return finish("max_iter", f"Stopped at the limit of {max_iter} steps (max_iter).")


def _require_room(history: list[Any], known_length: int) -> int:
    """Check that more steps like the last will fit, and say how many to take unchecked."""
    taken, size = len(history) - 1, STEP_OVERHEAD + bytes_added(history[-1], history[-2])
    ahead = math.ceil(ALWAYS_FITS / size)
    more = known_length - taken if known_length else 2 * ahead  # half is room for a step to work in
    try:
        require_memory(more * size / 8, f"Keeping {more:,} more steps after step {taken:,}")
    except ValueError:
        history.clear()  # a notebook keeps the traceback, and with it this list
        raise
    return ahead


def best_of(restarts: int, run: Callable[[int], Fit[Params]]) -> Fit[Params]:
    """The highest of run(0), run(1), …. One that collapsed is chosen only if all did."""
    fits = map(run, progress(as_count(restarts, "restarts"), "starts"))
    return max(fits, key=lambda fit: (fit.status != "collapsed", fit.objective[-1]))


def fell(before: float, after: float) -> bool:
    """Whether the objective dropped by more than rounding can explain."""
    return after < before - 1e-9 * max(1.0, abs(before))


def gain_to_come(objective: Sequence[float]) -> float:
    """Gains that shrink by a factor ρ a step add up to gain / (1 − ρ).

    The last gain alone is no guide: on a plateau it is tiny, but ρ is near 1 or above.
    """
    gains = [after - before for before, after in pairwise(objective[-4:])]
    if gains[-1] <= 0:
        return 0.0
    if len(gains) < 3 or min(gains) <= 0:
        return math.inf
    rate = max(gains[2] / gains[1], gains[1] / gains[0])
    return gains[2] / (1 - rate) if rate < 1 else math.inf
