"""Parameters by name, as a user writes them, and as the one vector that a sampler moves."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.support.arrays import Array
from lecturekit.support.inputs import as_array

FLOAT = np.dtype(float)


class Layout:
    """Where each named parameter lies in a vector: in the order given, each row by row."""

    def __init__(self, example: Mapping[str, Any]) -> None:
        self.shapes = {name: np.shape(value) for name, value in example.items()}
        self.slices: dict[str, slice] = {}
        self.width = 0
        for name, shape in self.shapes.items():
            self.slices[name] = slice(self.width, self.width + math.prod(shape))
            self.width = self.slices[name].stop
        # Indexing alone gives a number or a vector its shape, far sooner than reshaping does.
        self._places = {
            name: place if self.shapes[name] else place.start for name, place in self.slices.items()
        }
        self._tables = [name for name, shape in self.shapes.items() if len(shape) > 1]

    def split(self, points: Array) -> dict[str, Any]:
        """Points (…, width) as views (…, *shape) by name. A single value is a plain number."""
        return {
            name: points[..., self.slices[name]].reshape(points.shape[:-1] + shape)[()]
            for name, shape in self.shapes.items()
        }

    def split_one(self, point: Array) -> dict[str, Any]:
        """`split`, for one point."""
        values = {}
        for name, place in self._places.items():
            values[name] = point[place]
        for name in self._tables:
            values[name] = values[name].reshape(self.shapes[name])
        return values

    def label(self, coordinate: int) -> str:
        """The name of one number in the vector, such as "mu" or "theta[2]"."""
        name = next(name for name, place in self.slices.items() if coordinate < place.stop)
        index = np.unravel_index(coordinate - self.slices[name].start, self.shapes[name])
        return f"{name}{list(map(int, index)) or ''}"

    def join(self, values: Any, source: str, leading: tuple[int, ...] = ()) -> Array:
        """The reverse of `split`, giving (*leading, width). An error blames `source`."""
        if not isinstance(values, Mapping) or values.keys() != self.shapes.keys():
            gave = f"the names {list(values)}" if isinstance(values, Mapping) else "no dict"
            raise ValueError(f"{source} gave {gave}; it must give a dict of {list(self.shapes)}.")
        points = np.empty((*leading, self.width))
        for name, shape in self.shapes.items():
            value = np.asarray(values[name])
            if value.dtype.kind not in "biuf":
                raise ValueError(f"{source} gave {values[name]!r:.60} for {name!r}, not numbers.")
            if value.shape != leading + shape:
                raise ValueError(
                    f"{source} gave {name!r} the shape {value.shape}, not {leading + shape}."
                )
            points[..., self.slices[name]] = value.reshape(*leading, -1)
        return points

    def join_one(self, values: Any, source: str) -> Array:
        """`join`, for one point. Floats and their vectors, which are usual, skip its checks."""
        if type(values) is not dict or len(values) != len(self.shapes):
            return self.join(values, source)
        point = np.empty(self.width)
        for name, place in self._places.items():
            value: Any = values.get(name)
            if type(place) is int:
                is_usual = isinstance(value, float)
            else:
                is_usual = type(value) is np.ndarray and value.dtype is FLOAT and value.ndim == 1
                is_usual = is_usual and value.shape == self.shapes[name]
            if not is_usual:
                return self.join(values, source)
            point[place] = value
        return point


def is_named(start: Any) -> bool:
    """Whether a start is a dict, or a list of them."""
    first = start[0] if isinstance(start, list | tuple) and start else start
    return isinstance(first, Mapping)


def as_named_starts(start: Any) -> list[dict[str, NDArray[Any]]]:
    """One dict of finite arrays, or one for each chain, all with the same names and shapes."""
    given = start if isinstance(start, list | tuple) and start else [start]
    if not all(isinstance(one, Mapping) for one in given):
        raise TypeError(
            f"start must be a dict by variable name, or a list of them, not {start!r:.60}."
        )
    starts = [{name: _as_numbers(value, name) for name, value in one.items()} for one in given]
    for one in starts[1:]:
        if odd := [name for name in one | starts[0] if (name in one) != (name in starts[0])]:
            raise ValueError(f"start has no value for {odd[0]!r} in some of the chains.")
        if odd := [name for name in one if one[name].shape != starts[0][name].shape]:
            raise ValueError(f"start gives {odd[0]!r} a different shape in different chains.")
    return starts


def _as_numbers(value: Any, name: str) -> NDArray[Any]:
    floats, array = as_array(value, f"start[{name!r}]"), np.array(value)
    return array if array.dtype.kind in "biu" else floats.copy()
