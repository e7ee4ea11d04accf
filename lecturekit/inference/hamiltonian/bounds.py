"""Bounded parameters x, and the unbounded u that a sampler moves in their place."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from lecturekit.engine.calling import Batched, Calling, as_floats
from lecturekit.inference.hamiltonian.steps import half_line, interval
from lecturekit.support.arrays import Array
from lecturekit.support.summary import brief


class Bounds:
    """Limits low < x < high, each of shape (d,), and infinite where there is none."""

    def __init__(self, low: Array, high: Array) -> None:
        self.low, self.high = low, high
        has_low, has_high = np.isfinite(low), np.isfinite(high)
        self._has_low, self._has_high = has_low, has_high
        one, two = np.flatnonzero(has_low ^ has_high), np.flatnonzero(has_low & has_high)
        bound, sign = np.where(has_low, low, high), np.where(has_low, 1.0, -1.0)
        kinds: list[Any] = [(one, half_line, bound, sign), (two, interval, low, high)]
        # Arithmetic on a number is several times quicker than on an array that holds one.
        places: list[Any] = [
            (int(j[0]) if len(j) == 1 else j, *rest) for j, *rest in kinds if len(j)
        ]
        self._changes = [(j, change, a[j], b[j], low[j], high[j]) for j, change, a, b in places]

    def unconstrain(self, x: Array) -> Array:
        """u, for points x (…, d)."""
        above = np.where(self._has_low, np.log(x - self.low), 0)
        below = np.where(self._has_high, np.log(self.high - x), 0)
        two_sided = np.where(self._has_low, above - below, below)
        return np.where(self._has_low | self._has_high, two_sided, x)

    def constrain(self, u: Array) -> tuple[Array, Array]:
        """x for points u (…, d), and log |dx/du| for each coordinate."""
        x, log_jacobians = u.copy(), np.zeros(u.shape)
        for j, change, a, b, _, _ in self._changes:
            x[..., j], _, log_jacobians[..., j], _ = change(u[..., j], a, b)
        return x, log_jacobians

    def contain(self, x: Array) -> Any:
        """Whether each point is strictly inside. Far enough out, x(u) rounds to a bound."""
        return ((self.low < x) & (x < self.high)).all(axis=-1)

    def log_densities(self, of_x: Batched, u: Array) -> Array:
        """The log-density of each u (m, d). `of_x` is asked only about points inside."""
        x, log_jacobians = self.constrain(u)
        inside, log_p = self.contain(x), np.full(len(u), -np.inf)
        if inside.any():
            log_p[inside] = of_x(x[inside]) + log_jacobians[inside].sum(axis=1)
        return log_p

    def log_density_and_gradient(
        self, of_x: Callable[[Array], tuple[float, Array]], u: Array
    ) -> tuple[float, Array]:
        """The log-density of one u (d,), and its gradient by the chain rule. It overwrites u."""
        x, terms = u, []
        for j, change, a, b, low, high in self._changes:
            x_j, J, log_J, slope_of_log_J = change(u[j], a, b)
            if type(j) is int:
                inside = low < x_j < high
            else:
                inside, log_J = ((low < x_j) & (x_j < high)).all(), log_J.sum()
            if not inside:
                return -np.inf, u * np.nan
            x[j] = x_j
            terms.append((j, J, log_J, slope_of_log_J))
        log_p, slope = of_x(x)
        for j, J, log_J, slope_of_log_J in terms:
            log_p += float(log_J)
            slope[j] = slope[j] * J + slope_of_log_J
        return log_p, slope


def as_bounds(bounds: Any, starts: Array, calling: Calling) -> Bounds:
    """The `bounds` argument of `nuts`, for starts (chains, d), which must lie inside."""
    d = starts.shape[1]
    low, high = np.full(d, -np.inf), np.full(d, np.inf)
    for key, pair in _pairs(bounds, d, calling).items():
        name = "bounds" if key is ... else f"bounds[{key!r}]"
        place, shape = _place(key, d, calling)
        if pair is None:
            continue
        if not _has_length(pair, 2):
            raise ValueError(
                f"{name} must be a pair (low, high), such as (0, None), not {brief(pair):.60}."
            )
        low[place] = _limits(pair[0], -np.inf, shape, name)
        high[place] = _limits(pair[1], np.inf, shape, name)
    for j in range(d):
        label, limits = calling.label(j), f"({low[j]:g}, {high[j]:g})"
        if low[j] >= high[j]:
            raise ValueError(f"The bounds of {label} are {limits}, but low must be below high.")
        for value in starts[:, j]:
            if not low[j] < value < high[j]:
                raise ValueError(
                    f"start has {label} = {value:g}, but it must be strictly inside its bounds "
                    f"{limits}."
                )
    return Bounds(low, high)


def _pairs(bounds: Any, d: int, calling: Calling) -> Mapping[Any, Any]:
    """Each pair by its name or index. The key `...` stands for every coordinate."""
    if bounds is None or isinstance(bounds, Mapping):
        return bounds or {}
    if calling.layout:
        example = {next(reversed(calling.layout.shapes)): (0, None)}
        raise TypeError(f"start has names, so bounds must be a dict by name, such as {example}.")
    rows = bounds.tolist() if isinstance(bounds, np.ndarray) else bounds
    if _has_length(rows, d) and all(row is None or isinstance(row, list | tuple) for row in rows):
        return dict(enumerate(rows))
    if not _has_length(rows, 2):
        raise ValueError(
            f"bounds must be a dict by index, such as {{0: (0, None)}}, a list of {d} pairs "
            f"(low, high), or one pair for all the coordinates, not {brief(bounds):.60}."
        )
    return {...: rows}


def _place(key: Any, d: int, calling: Calling) -> tuple[slice, tuple[int, ...]]:
    """The coordinates that a key stands for, and their shape."""
    if layout := calling.layout:
        if key not in layout.shapes:
            raise ValueError(f"bounds names {key!r}, but start has only {list(layout.shapes)}.")
        return layout.slices[key], layout.shapes[key]
    if key is ...:
        return slice(d), (d,)
    if not isinstance(key, Integral) or not -d <= int(key) < d:
        raise ValueError(f"bounds has the key {key!r}, but start has the indices 0 to {d - 1}.")
    return slice(int(key) % d, int(key) % d + 1), ()


def _limits(given: Any, unlimited: float, shape: tuple[int, ...], name: str) -> Array:
    cells = np.array(given, object)
    limits = as_floats(np.where(np.equal(cells, np.array(None)), unlimited, cells))
    if limits.size and not np.isnan(limits).any():
        try:
            return np.broadcast_to(limits, shape).ravel()
        except ValueError:
            pass
    array = f", or an array of shape {shape}" if shape else ""
    raise ValueError(f"{name} has the limit {brief(given):.60}; it needs None or a number{array}.")


def _has_length(value: Any, length: int) -> bool:
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return is_list and len(value) == length
