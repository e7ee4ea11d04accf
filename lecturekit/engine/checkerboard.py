"""An image stored by the colours of a checkerboard, so that half a sweep is a few array operations.

Pad each row with zeros to an odd width and lay the rows end to end: the black pixels are then the
even entries, and the white ones the odd. Each colour is kept as an array of its own, in which the
four neighbours of the other colour are four shifted slices. The zeros make the borders free.
A stack of images (k, h, w), such as one for each label, keeps its first axis throughout.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from types import EllipsisType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lecturekit.support.arrays import freeze

COLOURS = BLACK, WHITE = 0, 1
# Arithmetic on this many pixels at a time stays within the processor's cache.
GROUP_SIZE = 30_000


@dataclass(frozen=True, eq=False)
class Group:
    """Consecutive pixels of one colour, with the padding among them. No two are neighbours."""

    colour: int
    place: tuple[EllipsisType, int, slice]  # within a board's values
    neighbours: list[tuple[EllipsisType, int, slice]]
    padding: NDArray[np.intp]  # within the group


class Checkerboard:
    """`board[i]` reads or writes the pixels of i, a colour or a Group, padding included.

    `groups` covers the black pixels and then the white ones, and serves any board of this shape.
    """

    def __init__(self, image: NDArray[Any]) -> None:
        self.shape = h, w = image.shape[-2:]
        self._width = (w + 1) | 1
        self._rows = h + 4 + h % 2  # two spare rows at each end, and an even number in all
        self.values = self._split(image)
        is_padding = ~self._split(np.ones(self.shape, bool))
        first, stop = self._width, self.values.shape[-1] - self._width
        edges = np.linspace(first, stop, math.ceil((stop - first) / GROUP_SIZE) + 1, dtype=int)
        self.groups = [
            self._group(colour, *span, is_padding)
            for colour in COLOURS
            for span in pairwise(edges.tolist())
        ]
        self._colours = [self._group(colour, first, stop, is_padding) for colour in COLOURS]

    def __getitem__(self, i: int | Group) -> NDArray[Any]:
        return self.values[self._as_group(i).place]

    def __setitem__(self, i: int | Group, values: NDArray[Any]) -> None:
        group = self._as_group(i)
        pixels = self.values[group.place]
        pixels[:] = values
        pixels.T[group.padding] = 0

    def neighbour_sum(self, i: int | Group) -> NDArray[Any]:
        """For each of these pixels, the sum of the pixels left, right, above and below."""
        group, values = self._as_group(i), self.values
        left, right, above, below = group.neighbours
        total = values[left] + values[right]
        total += values[above]
        total += values[below]
        total.T[group.padding] = 0
        return total

    def weighted_neighbour_sum(self, i: Group, weights: "Checkerboard") -> NDArray[Any]:
        """The same sum, with weights from a stack of four boards, one for each neighbour."""
        terms = (w * self.values[j] for w, j in zip(weights[i], i.neighbours, strict=True))
        return sum(terms, start=next(terms))

    def holding(self, values: NDArray[Any]) -> Self:
        """A board of the same shape, with other values that are laid out as these are."""
        board = object.__new__(type(self))
        vars(board).update(vars(self), values=values)
        return board

    def copy(self) -> Self:
        """A board that can be changed without changing this one."""
        return self.holding(self.values.copy())

    def image(self) -> NDArray[Any]:
        """The pixels back in their places, read-only, shape (h, w)."""
        h, w = self.shape
        stack = self.values.shape[:-2]
        flat = np.empty((*stack, self._rows * self._width), self.values.dtype)
        flat[..., 0::2], flat[..., 1::2] = self.values[..., BLACK, :], self.values[..., WHITE, :]
        image = flat.reshape(*stack, self._rows, self._width)[..., 2 : 2 + h, :w].copy()
        freeze(image)
        return image

    def _split(self, image: NDArray[Any]) -> NDArray[Any]:
        h, w = self.shape
        stack = image.shape[:-2]
        padded = np.zeros((*stack, self._rows, self._width), image.dtype)
        padded[..., 2 : 2 + h, :w] = image
        return padded.reshape(*stack, -1, 2).mT.copy()

    def _group(self, colour: int, first: int, stop: int, is_padding: NDArray[np.bool_]) -> Group:
        half, place = self._width // 2, (..., colour, slice(first, stop))
        shifts = colour - 1, colour, colour - 1 - half, colour + half
        neighbours = [(..., 1 - colour, slice(first + by, stop + by)) for by in shifts]
        return Group(colour, place, neighbours, np.flatnonzero(is_padding[place]))

    def _as_group(self, i: int | Group) -> Group:
        return i if isinstance(i, Group) else self._colours[i]
