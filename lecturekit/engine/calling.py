"""Call a user's function the way it was written, and check what it gives back.

The samplers work on batches of shape (m, d), one row a point. A user's function always gets a
copy, so it may change its argument.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from lecturekit.engine.named_parameters import Layout
from lecturekit.support.arrays import Array
from lecturekit.support.inputs import as_function
from lecturekit.support.summary import brief

Batched: TypeAlias = Callable[[Array], Array]
# An array with one parameter a column or, if the start was a dict, a dict of arrays by name.
Points: TypeAlias = Any


@dataclass(frozen=True)
class Calling:
    """How a user's functions take points: as numbers, vectors or dicts; one or many at once."""

    scalar: bool
    vectorized: bool
    layout: Layout | None = None  # given when a point is a dict

    def log_density(self, function: Callable, name: str) -> Batched:
        """A function from points (m, d) to m values, none of them NaN or +∞."""
        call = self._batched(function, name)

        def checked(points: Array) -> Array:
            returned = call(points)
            values = self.numbers(returned, points, name)
            worst = values.argmax()  # NaN counts as the largest
            if not values[worst] < math.inf:
                gave = list(returned)[worst] if np.iterable(returned) else returned
                raise ValueError(
                    f"{name} gave {brief(gave)} at {self.show(points[worst])}. "
                    "It must give a number, or -inf where the density is zero."
                )
            return values

        return checked

    def gradient(self, function: Callable, name: str) -> Batched:
        """A function from points (m, d) to vectors (m, d)."""
        call = self._batched(function, name)
        return lambda points: self.vectors(call(points), points, name)

    def numbers(self, returned: Any, points: Array, name: str) -> Array:
        """What a function gave for points (m, d), as m numbers."""
        values = as_floats(returned)
        if values.shape != (len(points),):
            values = self._reshaped(returned, points, name, width=1)[:, 0]
        return values

    def vectors(self, returned: Any, points: Array, name: str) -> Array:
        """What a function gave for points (m, d), as vectors (m, d)."""
        if self.layout and self.vectorized:
            return self.layout.join(returned, name, (len(points),))
        if self.layout:
            return np.array([self.layout.join_one(one, name) for one in returned])
        values = as_floats(returned)
        if values.shape != points.shape:
            values = self._reshaped(returned, points, name, width=points.shape[1])
        return values

    def copy(self, points: Array) -> Any:
        """The points as a vectorised function takes them: shape (m,) or (m, d), or a dict."""
        return self.named((points[:, 0] if self.scalar else points).copy())

    def one(self, point: Array) -> Any:
        """A copy of one point (d,), as a function takes it."""
        if self.layout:
            return self.layout.split_one(point.copy())
        return point[0] if self.scalar else point.copy()

    def named(self, points: Array) -> Any:
        """Points (…, d) as a result holds them: by name, if they have names."""
        return self.layout.split(points) if self.layout else points

    def show(self, point: Array) -> str:
        """One point, for a message."""
        return brief(self.one(point), digits=6)

    def label(self, coordinate: int) -> str:
        """One coordinate of a point, for a message."""
        if self.layout:
            return self.layout.label(coordinate)
        return "x" if self.scalar else f"x[{coordinate}]"

    def _batched(self, function: Callable, name: str) -> Callable[[Array], Any]:
        as_function(function, name, "a point")
        if self.vectorized:
            return lambda points: function(self.copy(points))
        return lambda points: [function(self.one(points[i])) for i in range(len(points))]

    def _reshaped(self, returned: Any, points: Array, name: str, width: int) -> Array:
        """Shape (m, width), forgiving only a spare or missing axis of length 1."""
        m, values = len(points), as_floats(returned)
        if values.size == m * width and (m == 1 or (width == 1 and values.shape[0] == m)):
            return values.reshape(m, width)
        wanted = "one number" if width == 1 else f"{width} numbers"
        if self.vectorized:
            batch = f"{m} points" if self.layout else f"shape {self.copy(points).shape}"
            raise ValueError(
                f"{name} gave {_describe(returned)} for a batch of {batch} "
                f"that begins with {self.show(points[0])}. With vectorized=True it must give "
                f"{wanted} for each row."
            )
        for point, value in zip(points, returned, strict=True):
            if as_floats(value).size != width:
                raise ValueError(
                    f"{name} gave {_describe(value)} at {self.show(point)}; it must give {wanted}."
                )
        return np.array([as_floats(value).ravel() for value in returned])


def as_floats(returned: Any) -> Array:
    """What a function returned, as a new array. It is empty if that was not an array of numbers."""
    try:
        return np.array(returned, float)
    except (TypeError, ValueError):
        return np.empty(0)


def _describe(returned: Any) -> str:
    values = as_floats(returned)
    return f"shape {values.shape}" if values.size and values.ndim else f"{brief(returned):.60}"
