"""A search for the posterior's modes, so that the moves can propose each of them.

A narrow mode has almost no mass while β is small, however much it has at β = 1. Resampling then
loses its few particles, and only a proposal can bring them back. A wrong or missing mode here
costs efficiency alone, because Metropolis judges every candidate.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.stats import iqr

from lecturekit.engine.calling import Batched
from lecturekit.engine.differences import axis_scales, central_gradient
from lecturekit.engine.far_points import NUMERICAL_ERRORS
from lecturekit.inference.mixtures.model import GaussianMixture
from lecturekit.inference.tempering.model import UserModel
from lecturekit.inference.tempering.steps import tempered
from lecturekit.support.arrays import Array
from lecturekit.support.progress import progress

MOST_STARTS = 3_000
ASCENT_STEPS = 30
MOST_MODES = 12
ROWS_AT_ONCE = 250


@dataclass(frozen=True)
class Modes:
    """Laplace's approximation at each mode, and a normal approximation to the prior."""

    means: Array  # (k, d)
    precisions: Array  # (k, d, d)
    prior_mean: Array  # (d,)
    prior_sd: Array  # (d,)

    def at(self, beta: float) -> GaussianMixture:
        """Each mode of p̃_β ∝ posterior^β prior^(1 − β), with equal weights."""
        from_prior, k = (1 - beta) / self.prior_sd**2, len(self.means)
        covariances: Any = np.linalg.inv(beta * self.precisions + np.diag(from_prior))
        pull = covariances @ (from_prior * (self.prior_mean - self.means))[..., None]
        return GaussianMixture.unchecked(np.full(k, 1 / k), self.means + pull[..., 0], covariances)


def find_modes(model: UserModel, n: int, rng: Generator) -> Modes | None:
    """Ascend from many draws of the prior, and refine the best of each cluster. None if one."""

    def log_p(u: Array) -> Array:
        return tempered(model(u), 1)

    starts = model.draw(min(2 * n, MOST_STARTS), rng)
    centre, unit = np.median(starts.x, axis=0), iqr(starts.x, axis=0, scale="normal")
    if not unit.all():
        return None
    usable = starts[np.isfinite(tempered(starts, 1))]
    points = _ascend(log_p, usable.x, tempered(usable, 1), unit, rng)
    means: list[Array] = []
    precisions: list[Array] = []
    for point in points[_leaders((points - centre) / unit)]:
        with suppress(*NUMERICAL_ERRORS):  # no smooth maximum lies that way
            mode = _maximum(log_p, point)
            if all((mode - m) @ P @ (mode - m) > 1 for m, P in zip(means, precisions, strict=True)):
                precisions.append(_precision(log_p, mode))
                means.append(mode)
    return Modes(np.array(means), np.array(precisions), centre, unit) if len(means) > 1 else None


def _ascend(log_p: Batched, x: Array, heights: Array, unit: Array, rng: Generator) -> Array:
    """Keep each random step that goes up. They start short, to stay in a basin. Highest first."""
    sizes = np.full((len(x), 1), 0.1 / np.sqrt(x.shape[1]))
    for _ in progress(ASCENT_STEPS, "looking for modes"):
        candidates = x + sizes * unit * rng.standard_normal(x.shape)
        new = log_p(candidates)
        up = (new > heights)[:, None]
        x, heights = np.where(up, candidates, x), np.maximum(new, heights)
        sizes *= np.where(up, 1.4, 0.85)
    return x[np.argsort(-heights)]


def _leaders(x: Array) -> NDArray[np.intp]:
    """Of points in order of height, those that are furthest from any higher point."""
    gaps = np.empty(len(x))
    for first in range(0, len(x), ROWS_AT_ONCE):
        rows = np.arange(first, min(first + ROWS_AT_ONCE, len(x)))
        is_higher = np.arange(len(x)) < rows[:, None]
        gaps[rows] = cdist(x[rows], x).min(axis=1, where=is_higher, initial=np.inf)
    return np.argsort(-gaps)[:MOST_MODES]


def _maximum(log_p: Batched, x: Array) -> Array:
    scales = axis_scales(log_p, x)

    def loss(z: Array) -> tuple[float, Array]:
        value, slope = central_gradient(lambda points: log_p(x + scales * points), z)
        return -value, -slope

    found = minimize(loss, np.zeros(len(x)), jac=True, options={"gtol": 1e-2, "maxiter": 100})
    return x + scales * found.x


def _precision(log_p: Batched, mode: Array) -> Array:
    """−∇²log p̃ at a mode. Raises ValueError unless that is positive definite."""
    scales = axis_scales(log_p, mode)

    def slope(z: Array) -> Array:
        return central_gradient(lambda points: log_p(mode + scales * points), z)[1]

    curvature = np.array([slope(-axis / 2) - slope(axis / 2) for axis in np.eye(len(mode))])
    curvature = (curvature + curvature.T) / 2
    sizes = np.linalg.eigvalsh(curvature)
    if not sizes[0] > 1e-9 * sizes[-1] > 0:
        raise ValueError("The curvature is not positive definite.")
    return curvature / np.outer(scales, scales)
