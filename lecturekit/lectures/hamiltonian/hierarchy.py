"""A hierarchical model in its two forms, and its exact posterior.

λ is half-normal with scale PRIOR_SCALE, each z_j is N(0, λ²), and each x_j is N(z_j, σ²).
A point is log λ, followed by the z_j in the centred form, or by u_j = z_j / λ in the other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid

from lecturekit.support.arrays import Array

MEASUREMENTS = np.array([2.6, -2.0, 0.4])
PRIOR_SCALE = 1.0


@dataclass(frozen=True)
class Centred:
    """The density of (log λ, z), for noise of sd σ."""

    sigma: float

    def log_density(self, point: Array) -> Array:
        """log p̃ at points (…, 1 + groups)."""
        log_scale, z = point[..., 0], point[..., 1:]
        groups = -z.shape[-1] * log_scale - np.vecdot(z, z) * np.exp(-2 * log_scale) / 2
        return _log_prior(log_scale) + groups + _log_likelihood(z, self.sigma)

    def gradient(self, point: Array) -> Array:
        """∇log p̃."""
        log_scale, z = point[..., :1], point[..., 1:]
        pull = z * np.exp(-2 * log_scale)
        first = _prior_slope(log_scale) - z.shape[-1] + np.vecdot(z, pull)[..., None]
        return np.concatenate([first, (MEASUREMENTS - z) / self.sigma**2 - pull], axis=-1)

    def groups(self, point: Array) -> Array:
        """z."""
        return point[..., 1:]


@dataclass(frozen=True)
class NonCentred:
    """The density of (log λ, u), for noise of sd σ."""

    sigma: float

    def log_density(self, point: Array) -> Array:
        """log p̃ at points (…, 1 + groups)."""
        u, z = point[..., 1:], self.groups(point)
        return _log_prior(point[..., 0]) - np.vecdot(u, u) / 2 + _log_likelihood(z, self.sigma)

    def gradient(self, point: Array) -> Array:
        """∇log p̃."""
        log_scale, u = point[..., :1], point[..., 1:]
        scale = np.exp(log_scale)
        pull = scale * (MEASUREMENTS - scale * u) / self.sigma**2
        first = _prior_slope(log_scale) + np.vecdot(u, pull)[..., None]
        return np.concatenate([first, pull - u], axis=-1)

    def groups(self, point: Array) -> Array:
        """z = λ u."""
        return np.exp(point[..., :1]) * point[..., 1:]


FORMS: dict[str, type[Centred] | type[NonCentred]] = {"centred": Centred, "non-centred": NonCentred}


def exact_log_scale(sigma: float) -> tuple[Array, Array, Array]:
    """A grid of log λ, with its posterior density and cdf. Without z, x_j is N(0, λ² + σ²)."""
    grid = np.linspace(-12, 3, 601)
    variance = np.exp(2 * grid) + sigma**2
    misfit = len(MEASUREMENTS) * np.log(variance) + MEASUREMENTS @ MEASUREMENTS / variance
    density = np.exp(_log_prior(grid) - misfit / 2)
    cdf = cumulative_trapezoid(density, grid, initial=0)
    return grid, density / cdf[-1], cdf / cdf[-1]


def _log_prior(log_scale: Array) -> Array:
    """Of log λ, so the first term is the Jacobian."""
    return log_scale - np.exp(2 * log_scale) / (2 * PRIOR_SCALE**2)


def _prior_slope(log_scale: Array) -> Array:
    return 1 - np.exp(2 * log_scale) / PRIOR_SCALE**2


def _log_likelihood(z: Array, sigma: float) -> Array:
    return -np.vecdot(MEASUREMENTS - z, MEASUREMENTS - z) / (2 * sigma**2)
