"""Call a user's functions at points that may be far from the target's mass.

A trajectory that diverges reaches points where a sound formula overflows. There, an arithmetic
error or +∞ becomes NaN, for the sampler to reject. A value of the wrong shape is still an error.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lecturekit.engine.calling import Calling, as_floats
from lecturekit.support.arrays import Array
from lecturekit.support.summary import brief

# math.exp raises the first kind; math.log and a Cholesky factorisation raise the second.
NUMERICAL_ERRORS = (ArithmeticError, ValueError)


class UserTarget:
    """A user's log-density and, if there is one, its gradient. It counts their evaluations."""

    def __init__(self, log_target: Callable, gradient: Callable | None, calling: Calling) -> None:
        self._log_target, self._gradient, self.calling = log_target, gradient, calling
        self._argument = (lambda x: calling.copy(x[None])) if calling.vectorized else calling.one
        self.has_gradient, self.evaluations = gradient is not None, 0

    def log_densities(self, points: Array) -> Array:
        """log p̃ at points (m, d)."""
        self.evaluations += len(points)
        calling, m = self.calling, len(points)
        if calling.vectorized:
            returned = _attempt(self._log_target, calling.copy(points), np.full(m, np.nan))
        else:
            returned = [_attempt(self._log_target, calling.one(x), math.nan) for x in points]
        values = calling.numbers(returned, points, "log_target")
        return np.where(values < np.inf, values, np.nan)

    def log_density_and_gradient(self, x: Array) -> tuple[float, Array]:
        """Both, at one point (d,). The gradient is not asked about a point with no density."""
        calling = self.calling
        if calling.vectorized:
            log_p = self.log_densities(x[None])[0]
        else:
            self.evaluations += 1
            log_p = _attempt(self._log_target, self._argument(x), math.nan)
            if not isinstance(log_p, float):
                log_p = calling.numbers([log_p], x[None], "log_target")[0]
        if not math.isfinite(log_p):
            return -math.inf if log_p < 0 else math.nan, x * math.nan
        self.evaluations += 1
        returned = _attempt(self._gradient, self._argument(x), _FAILED)
        if returned is _FAILED:
            return float(log_p), x * math.nan
        if calling.vectorized:
            return float(log_p), calling.vectors(returned, x[None], "gradient")[0]
        if calling.layout:
            return float(log_p), calling.layout.join_one(returned, "gradient")
        return float(log_p), calling.vectors([returned], x[None], "gradient")[0]

    @np.errstate(all="ignore")
    def fault(self, x: Array) -> str | None:
        """What goes wrong at x, for a message. None if both functions give finite numbers."""
        calling = self.calling
        for name, function in [("log_target", self._log_target), ("gradient", self._gradient)]:
            try:
                returned = function(self._argument(x)) if function else 0.0
            except NUMERICAL_ERRORS as error:
                return f"{name} raised {error!r:.80} at {calling.show(x)}"
            parts = returned.values() if isinstance(returned, dict) else [returned]
            if not all(np.isfinite(as_floats(part)).all() for part in parts):
                return f"{name} gave {brief(returned):.80} at {calling.show(x)}"
        return None


_FAILED = object()


def _attempt(function: Any, argument: Any, otherwise: Any) -> Any:
    try:
        return function(argument)
    except NUMERICAL_ERRORS:
        return otherwise
