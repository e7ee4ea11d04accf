"""The Potts model's arrays on a checkerboard, for the methods that update a colour at a time."""

import numpy as np

from lecturekit.engine.checkerboard import Checkerboard
from lecturekit.inference.potts.steps import Edges, Labels
from lecturekit.support.arrays import Array


def as_boards(theta: Array, J: Edges) -> tuple[Checkerboard, Checkerboard]:
    """θ, and each pixel's couplings to the left, to the right, above and below."""
    sides = np.zeros((4, *theta.shape[1:]))
    sides[0, :, 1:] = sides[1, :, :-1] = J.across
    sides[2, 1:] = sides[3, :-1] = J.down
    return Checkerboard(theta), Checkerboard(sides)


def labels_of(q: Checkerboard) -> Labels:
    """The labels (h, w) whose indicators are on the board."""
    return q.holding(q.values.argmax(axis=0)).image()


def marginals_of(q: Checkerboard) -> Array:
    """The probabilities on the board, with shape (h, w, k)."""
    return np.moveaxis(q.image(), 0, 2)
