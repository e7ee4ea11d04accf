"""The posterior of an outline R(φ) = R₀ + Σ θ_k B_k(φ), where the B_k are sines and cosines."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from lecturekit.support.arrays import Array

HIGHEST_FREQUENCY = 15
FREQUENCIES = np.arange(1, HIGHEST_FREQUENCY + 1)
ANGLES = np.linspace(-np.pi, np.pi, 361)


def basis(angles: Array) -> Array:
    """One row an angle φ: 1, then cos φ to cos 15φ, then sin φ to sin 15φ."""
    phases = np.outer(angles, FREQUENCIES)
    return np.c_[np.ones(len(angles)), np.cos(phases), np.sin(phases)]


def prior_sds(radius: float) -> Array:
    """Smaller at higher frequencies, so that outlines are smooth."""
    return 0.15 * radius / np.r_[1, FREQUENCIES, FREQUENCIES] ** 1.5


@dataclass(frozen=True)
class Outline:
    """Grey levels x (N,), each at the distance R₀ + D from the centre, with its row of B (N, d)."""

    x: Array
    B: Array
    D: Array
    b: float
    sigma: float
    prior_sd: Array

    def shares(self, theta: Array) -> Array:
        """h = 1 / (1 + exp((D − Bθ) / b)): 1 inside the outline, and 0 outside."""
        return 1 / (1 + np.exp(np.minimum((self.D - self.B @ theta) / self.b, 100)))

    def log_density(self, theta: Array) -> float:
        """log p̃(θ)."""
        misfit, u = self.x - self.shares(theta), theta / self.prior_sd
        return float(-misfit @ misfit / (2 * self.sigma**2) - u @ u / 2)

    def gradient(self, theta: Array) -> Array:
        """∇log p̃(θ)."""
        h = self.shares(theta)
        slopes = (self.x - h) * h * (1 - h)
        return slopes @ self.B / (self.b * self.sigma**2) - theta / self.prior_sd**2

    def mass_factor(self, theta: Array) -> Array:
        """A, where A Aᵀ is the covariance that the posterior would have if h were linear in θ."""
        h = self.shares(theta)
        J = self.B * (h * (1 - h) / (self.b * self.sigma))[:, None]
        return np.linalg.cholesky(np.linalg.inv(J.T @ J + np.diag(self.prior_sd**-2)))

    def mode(self) -> Array:
        """The most probable θ that two searches find.

        A sharp edge pulls only on an outline that is near it, so the second starts with a wide one.
        """
        direct = gradual = self.nearest_mode(np.zeros_like(self.prior_sd))
        for widening in (16, 4, 1):
            gradual = replace(self, b=widening * self.b).nearest_mode(gradual)
        return gradual if self.log_density(gradual) > self.log_density(direct) + 0.1 else direct

    def nearest_mode(self, start: Array) -> Array:
        """The most probable θ near the start."""
        A = self.mass_factor(start)

        def cost(u: Array) -> tuple[float, Array]:
            return -self.log_density(start + A @ u), -self.gradient(start + A @ u) @ A

        best = minimize(cost, 0 * start, jac=True, method="L-BFGS-B", options={"ftol": 1e-14})
        return np.asarray(start + A @ best.x)
