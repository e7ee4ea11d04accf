"""Whether to trust the mean of one Gibbs chain on an image. Each check gives a list of problems.

R-hat and ESS do not serve here: there is one chain, and most pixels rightly never change.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lecturekit.engine.checkerboard import Checkerboard
from lecturekit.engine.diagnostics import LEAST_DRAWS
from lecturekit.inference.ising.steps import gibbs_sweep, spins
from lecturekit.support.arrays import Array
from lecturekit.support.progress import progress

# The start may still decide this share of the pixels, but no whole square of this side.
LARGEST_SHARE = 0.02
SQUARE_SIDE = 6
LARGEST_ERROR = 0.1


def depends_on_start(h: Array, J: float, sweeps: int) -> list[str]:
    """Run chains from all +1 and all −1 with the same random numbers, and see where they differ.

    For J ≥ 0, a chain from any other start stays between these two. So where they agree, the
    start no longer matters. This is the monotone coupling of Propp and Wilson.
    """
    if J < 0:  # reversing the spins on the white squares gives the same model with −J
        h, J = h * spins(np.indices(h.shape).sum(axis=0) % 2 == 0), -J
    field = Checkerboard(h)
    upper, lower = (Checkerboard(np.full(h.shape, s, np.int8)) for s in (1, -1))
    generators = np.random.default_rng(0), np.random.default_rng(0)
    for _ in progress(sweeps, "checking"):
        for s, rng in zip((upper, lower), generators, strict=True):
            gibbs_sweep(s, field, J, rng)
        if np.array_equal(upper.values, lower.values):
            return []
    return chains_differ(upper.image() != lower.image(), sweeps)


def chains_differ(differ: NDArray[np.bool_], sweeps: int) -> list[str]:
    """Judge the pixels at which two chains with the same random numbers have not met."""
    squares = sliding_window_view(differ, np.minimum(differ.shape, SQUARE_SIDE)).all(axis=(2, 3))
    if differ.mean() <= LARGEST_SHARE and not squares.any():
        return []
    row, column = np.argwhere(squares if squares.any() else differ)[0]
    return [
        f"The mean still depends on the start: after {sweeps:,} sweeps, chains from opposite "
        f"starts differ at {differ.sum():,} of {differ.size:,} pixels, such as row {row}, column "
        f"{column}. Run more sweeps, though with a strong coupling and a weak field no practical "
        "number is enough."
    ]


def imprecise_mean(draws: NDArray[np.int8], mean: Array, n: int, unit: float = 1) -> list[str]:
    """Compare the two halves of `draws`, which were kept from the n sweeps that gave `mean`.

    The draws are spins, and an error of 1 in their mean is reported as `unit`.
    """
    if n < LEAST_DRAWS:
        return [
            f"Fewer than {LEAST_DRAWS} sweeps after the warm-up are too few to judge. Run more."
        ]
    if not (half := len(draws) // 2):
        return []
    first, second = draws[:half].mean(axis=0), draws[-half:].mean(axis=0)
    # The mean uses every sweep, so take off the variance that comes from keeping only some.
    thinning = np.mean(1 - mean**2) * (1 / (2 * half) - 1 / n)
    variance = np.mean((first - second) ** 2) / 4 - thinning
    if variance <= LARGEST_ERROR**2:
        return []
    return [
        f"The mean has not settled: its two halves show an error of about "
        f"{unit * variance**0.5:.2f} a pixel, which is above {unit * LARGEST_ERROR}. "
        "Run more sweeps."
    ]
