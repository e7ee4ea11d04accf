"""Log-densities and gradients for the exercises' cases. Each takes one point (d,)."""

import numpy as np

from lecturekit.support.arrays import Array


def log_normal(x: Array) -> float:
    return float(-x @ x / 2)


def normal_gradient(x: Array) -> Array:
    return -x


def log_quartic(x: Array) -> float:
    """Not normal, not symmetric, and so small that its exponential is 0."""
    return float(-2000 - np.sum(x**4) / 4 - (x[0] - x[-1] - 0.5) ** 2)


def quartic_gradient(x: Array) -> Array:
    ends = np.eye(len(x))[0] - np.eye(len(x))[-1]
    return -(x**3) - 2 * (x[0] - x[-1] - 0.5) * ends
