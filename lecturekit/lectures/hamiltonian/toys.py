"""The small targets of the lecture, and what is known about them exactly."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv, ndtr

from lecturekit.inference.mcmc import targets
from lecturekit.support.arrays import Array

PLANES = {
    "correlated": targets.correlated(),
    "banana": targets.banana(),
    "donut": targets.donut(),
}
# In each plane, a start and the tip of its momentum's arrow.
THROWS = {
    "correlated": [(-1.5, -1.8), (-0.5, 0.0)],
    "banana": [(-1.5, 1.5), (-0.7, -0.3)],
    "donut": [(-2.8, 0.0), (-2.4, 1.8)],
}
MASSES = ["identity", "diagonal", "dense"]


@dataclass(frozen=True)
class Normal:
    """N(0, Σ), by its precision matrix Σ⁻¹."""

    precision: Array

    def log_density(self, x: Array) -> Array:
        """log p̃ at points (…, d)."""
        return np.vecdot(x, self.gradient(x)) / 2

    def gradient(self, x: Array) -> Array:
        """∇log p̃."""
        return -x @ self.precision


@dataclass(frozen=True)
class LogGamma:
    """u = log x, where x is Gamma(3, 1). Without the Jacobian it is the mistake."""

    jacobian: bool

    def log_density(self, u: Array) -> Array:
        """log p̃(eᵘ) = 2u − eᵘ, plus log dx/du = u."""
        return (2 * u - np.exp(u) + self.jacobian * u)[..., 0]

    def gradient(self, u: Array) -> Array:
        """Its derivative."""
        return 2 - np.exp(u) + self.jacobian


def distance_quantiles(d: int, shares: Array) -> Array:
    """The quantiles of ‖x‖, where x is N(0, I) in d dimensions."""
    return np.asarray(np.sqrt(2 * gammaincinv(d / 2, shares)))


def walk_acceptance(d: int, s: Array) -> Array:
    """How often a random walk accepts on N(0, I): the mean of 2Φ(−s‖ε‖/2) over its steps sε."""
    lengths = distance_quantiles(d, (np.arange(200) + 0.5) / 200)
    return np.asarray(2 * ndtr(-np.multiply.outer(s, lengths) / 2).mean(axis=-1))


def mass_factor(covariance: Array, mass: str) -> Array:
    """A, where A Aᵀ = M⁻¹ is the identity, the diagonal of the covariance, or all of it."""
    choices = np.eye(len(covariance)), np.diag(np.diag(covariance)), covariance
    return np.asarray(np.linalg.cholesky(choices[MASSES.index(mass)]), float)
