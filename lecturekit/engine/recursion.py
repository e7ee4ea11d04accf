"""Run a recursion sₜ₊₁ = step(sₜ, xₜ) along a long sequence, many stretches of it at once.

A Python loop costs microseconds a step, however small the step. But most filters forget where they
began. So the sequence is cut into stretches, which all start from a guess and advance together.
Each then starts again from the end of the one before, until it meets its earlier values. Any
stretch that still does not follow from the one before is computed a step at a time, so the result
is that of the plain loop, to rounding, whether or not the recursion forgets.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lecturekit.support.progress import progress

Values: TypeAlias = NDArray[Any]

# With fewer steps, or more numbers in a step, the plain loop is as quick.
FEWEST_STEPS = 200
MOST_WORK = 3000
PASSES = 4
STEPS_BETWEEN_CHECKS = 8
ROUNDING = 1e-13
CHUNK_FLOATS = 100_000


def close(a: Values, b: Values) -> Values:
    """Which entries differ by no more than rounding, for logarithms or whole numbers."""
    return np.isclose(a, b, rtol=ROUNDING, atol=ROUNDING, equal_nan=True)


def recur(
    step: Callable[..., Values],
    first: Values,
    inputs: Sequence[Values],
    *,
    work: int,
    guess: Values | None = None,
    same: Callable[[Values, Values], Values] = close,
    leap: Callable[..., Values] | None = None,
) -> Values:
    """`first` and the state after each row of the inputs, stacked.

    step(state, *rows) must also take stacks of states and rows, along a new first axis.
    work: about how many numbers one step computes.
    guess: a state from which any stretch can start; `first` by default.
    leap(first, *inputs, length): the true start of every stretch, for when guessing has failed.
    """
    steps = len(inputs[0])
    states = np.empty((steps + 1, *first.shape), first.dtype)
    states[0] = first
    before, after = states[:-1], states[1:]

    def advance_together(starts: Values, length: int, may_meet: bool) -> None:
        state = starts
        for j in progress(length, "steps of each stretch"):
            # NumPy sums over a short last axis far faster when the first is contiguous.
            rows = [np.asfortranarray(x[j::length]) for x in inputs]
            state = step(np.asfortranarray(state[: len(rows[0])]), *rows)
            if may_meet and j % STEPS_BETWEEN_CHECKS == 0 and same(state, after[j::length]).all():
                return
            after[j::length] = state

    if steps < FEWEST_STEPS or work > MOST_WORK:
        length, starts = 1, None
    else:
        length = math.isqrt(steps)
        starts = np.stack([first if guess is None else guess] * math.ceil(steps / length))
        starts[0] = first
        for done in range(PASSES):
            advance_together(starts, length, may_meet=done > 0)
            if same(starts, before[::length]).all():
                return states
            if leap and done > 0:
                advance_together(leap(first, *inputs, length), length, may_meet=False)
                return states
            if done < PASSES - 1:
                starts = before[::length].copy()

    for stretch in progress(math.ceil(steps / length), "stretches"):
        begin = stretch * length
        if starts is None or not same(starts[stretch], before[begin]).all():
            for t in range(begin, min(begin + length, steps)):
                after[t] = step(before[t], *[x[t] for x in inputs])
    return states


def chunks(rows: int, work: int) -> Iterator[slice]:
    """Ranges of rows whose temporary arrays stay small, if a row needs `work` numbers."""
    size = max(1, CHUNK_FLOATS // work)
    for i in progress(math.ceil(rows / size), "chunks"):
        yield slice(i * size, (i + 1) * size)
