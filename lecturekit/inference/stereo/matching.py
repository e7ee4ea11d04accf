"""Find the disparities of a rectified stereo pair."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lecturekit.engine.label_kernels import pick
from lecturekit.inference.potts.steps import Edges, Labels, Messages, log_beliefs, propagate
from lecturekit.inference.stereo.steps import jump_penalties, matching_costs, max_product
from lecturekit.support.arrays import Array, freeze
from lecturekit.support.images import LUMA, as_image
from lecturekit.support.inputs import as_count
from lecturekit.support.memory import require_memory

# Matches are poor if they cost more than this share of what unrelated pixels cost.
POOR_MATCH = 0.62


@dataclass(frozen=True, eq=False, repr=False)
class Stereo:
    """Disparities (h, w) for the left image: from the whole grid, each row, and each pixel alone.

    `costs[y, x, d]` is the cost of matching column x of the left image to x − d of the right.
    `problems` holds each reason not to trust the disparities.
    """

    disparity: Labels
    by_row: Labels
    by_pixel: Labels
    costs: NDArray[np.uint8]
    problems: list[str]

    def __repr__(self) -> str:
        h, w, k = self.costs.shape
        low, high = np.quantile(self.disparity, [0.05, 0.95], method="nearest")
        heading = f"Disparities of {h}×{w} pixels, out of 0 to {k - 1}: 90% are {low} to {high}."
        return "\n".join([heading, *self.problems])


def stereo(left: ArrayLike, right: ArrayLike, max_disparity: int) -> Stereo:
    """For each pixel of `left`, how far to the left it lies in `right`: 0 to `max_disparity`.

    The pair must be rectified, so that a point is in the same row of both images.
    """
    a, b = _as_grey(left, "left"), _as_grey(right, "right")
    (h, w), k = a.shape, as_count(max_disparity, "max_disparity") + 1
    if a.shape != b.shape:
        raise ValueError(
            f"left has {h}×{w} pixels and right has {b.shape[0]}×{b.shape[1]}. "
            "They must be the same size."
        )
    if k > w:
        raise ValueError(f"max_disparity must be less than the width, {w}, not {k - 1}.")
    require_memory(h * w * (4 * k + 10), f"Matching {h:,}×{w:,} pixels at {k:,} disparities")

    costs = matching_costs(a, b, k)
    # Small whole numbers are exact in 16 bits, which take a quarter of the memory of floats.
    theta: Any = -costs.astype(np.int16)
    J = Edges._make(part.round().astype(np.int16) for part in jump_penalties(a))
    m = propagate(Messages(*np.zeros((4, 1, 1, 1), np.int16)), theta, J, max_product)
    beliefs = log_beliefs(m, theta), theta + m.left + m.right, theta
    grid, rows, pixels = (belief.argmax(axis=0) for belief in beliefs)
    freeze(grid, rows, pixels, costs)
    return Stereo(grid, rows, pixels, np.moveaxis(costs, 0, 2), _problems(a, b, pick(costs, grid)))


def _problems(left: Array, right: Array, chosen_costs: NDArray[np.uint8]) -> list[str]:
    unrelated = matching_costs(left, np.roll(right, right.shape[1] // 2, axis=1), 1)
    if chosen_costs.mean() <= POOR_MATCH * unrelated.mean():
        return []
    return [
        "The images match poorly at these disparities. Check that left and right are not swapped, "
        "that a point is in the same row of both, and that max_disparity is large enough."
    ]


def _as_grey(image: ArrayLike, name: str) -> Array:
    picture = as_image(image, name)
    grey = picture if picture.ndim == 2 else picture @ LUMA
    if np.ptp(grey) <= 1e-12 * np.abs(grey).max():
        raise ValueError(f"{name} is one flat colour, so there is nothing to match.")
    return grey
