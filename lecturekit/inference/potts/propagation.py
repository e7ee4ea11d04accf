"""Run loopy belief propagation, keep its messages, and notice when it oscillates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from lecturekit.engine.ascent import Fit
from lecturekit.engine.label_kernels import softmax
from lecturekit.engine.replay import ascend_with_replay
from lecturekit.engine.shown import Shown
from lecturekit.inference.potts.steps import (
    Edges,
    Messages,
    bethe,
    log_beliefs,
    propagate,
    sum_product,
)
from lecturekit.support.arrays import Array, read_only

# Oscillation is judged on this many of the last steps.
WINDOW = 12


@dataclass(frozen=True, eq=False, repr=False)
class BeliefFit(Fit[Array]):
    """A Fit of beliefs (h, w, k). `messages[t]` holds the messages after step t."""

    messages: Sequence[Messages]


def run_propagation(theta: Array, J: Edges, damping: float, max_iter: int, tol: float) -> BeliefFit:
    """Start from uniform messages, and stop when no log message changes by `tol`."""
    # Messages do not depend on a pixel's constant, and a large one would round them.
    relative = theta - theta.max(axis=0)
    fit = ascend_with_replay(
        Messages(*np.zeros((4, *theta.shape))),
        partial(_damped_step, relative, J, damping),
        lambda m: bethe(m, theta, J),
        Messages._make,
        max_iter=max_iter,
        tol=tol,
        may_fall=True,
        stop=lambda history, _: _distance(history[-2], history[-1]) < tol * (1 - damping),
    )
    status, message = fit.status, fit.message
    if status == "max_iter" and _oscillates(fit.history):
        status = "oscillating"
        message = (
            f"The messages still oscillate after {max_iter} steps, so do not trust the beliefs. "
            f"Try damping={(1 + damping) / 2:g}, or another method."
        )
    beliefs = Shown(fit.history, partial(_beliefs, relative))
    messages = Shown(fit.history, _normalised)
    return BeliefFit(beliefs, fit.objective, status, message, messages)


def _damped_step(theta: Array, J: Edges, damping: float, old: Messages) -> Messages:
    new = propagate(old, theta, J, sum_product)
    return Messages(*(damping * a + (1 - damping) * b for a, b in zip(old, new, strict=True)))


def _oscillates(history: Sequence[Messages]) -> bool:
    """Whether the last steps moved the messages back and forth, by more than rounding does."""
    if len(history) <= WINDOW + 1:
        return False
    steps = range(len(history) - WINDOW - 1, len(history))
    path = sum(_distance(a, b) for a, b in pairwise(history[t] for t in steps))
    return path > 1e-6 and _distance(history[steps[0]], history[-1]) < path / 4


def _distance(a: Messages, b: Messages) -> float:
    return max(float(np.abs(x - y).max()) for x, y in zip(a, b, strict=True))


def _beliefs(theta: Array, m: Messages) -> Array:
    return _probabilities(log_beliefs(m, theta))


def _normalised(m: Messages) -> Messages:
    return Messages(*map(_probabilities, m))


def _probabilities(logarithms: Array) -> Array:
    return read_only(np.moveaxis(softmax(logarithms), 0, 2))
