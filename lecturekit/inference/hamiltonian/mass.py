"""The mass matrix, from a window of draws u (m, d) and the gradients g (m, d) at them.

For a normal target with covariance Σ, Cov(u) = Σ and Cov(g) = Σ⁻¹. The inverse mass matrix is the
geometric mean of Cov(u) and Cov(g)⁻¹. A chain that has explored only part of the target makes the
first too small and the second too large, so their mean is nearly right long before either is.
"""

import numpy as np

from lecturekit.support.arrays import Array

# Var(u) Var(g) is at least 1 for a smooth density. This is added to it, so that a direction with a
# constant gradient gets a scale of about three times the draws' spread, and not an infinite one.
LEAST_PRODUCT = 0.01
# A dense matrix must shorten the trajectories, on draws that it was not fitted to. If it leaves
# them long, the target is far from normal and its correlations local, so it must gain more.
LEAST_GAIN, SURE_GAIN = 1.25, 3.0


def mass_factor(u: Array, g: Array, old: Array) -> Array:
    """A, where A Aᵀ is the inverse mass matrix: (d, d) if that pays, or else its diagonal (d,).

    A window in which some coordinate never moved says nothing, and the old factor is kept.
    """
    if not np.ptp(u, axis=0).all():
        return old
    fit, held_out = np.s_[len(u) // 3 :], np.s_[: len(u) // 3]
    if np.count_nonzero(np.diff(u[fit], axis=0), axis=0).min() > 1.2 * u.shape[1] + 2:
        diagonal, dense = np.diag(diagonal_factor(u[fit], g[fit])), dense_factor(u[fit], g[fit])
        costs = [trajectory_cost(A, u[held_out], g[held_out]) for A in (diagonal, dense)]
        if costs[0] > costs[1] * np.clip(costs[1], LEAST_GAIN, SURE_GAIN):  # both may be 0
            return dense_factor(u, g)
    return diagonal_factor(u, g)


def diagonal_factor(u: Array, g: Array) -> Array:
    """√(sd(u) / sd(g)) for each coordinate."""
    sd = u.std(axis=0)
    return sd / ((g * sd).var(axis=0) + LEAST_PRODUCT) ** 0.25


def dense_factor(u: Array, g: Array) -> Array:
    """L (Lᵀ Cov(g) L)^(−1/4), where L Lᵀ = Cov(u)."""
    R = np.asarray(np.linalg.qr(_centred(u), mode="r"))
    L = R.T * np.copysign(1, R.diagonal())  # the Cholesky factor, with none of the digits lost
    _, roots, axes = np.linalg.svd(_centred(g) @ L, full_matrices=False)
    return L @ (axes.T / (roots**2 + LEAST_PRODUCT) ** 0.25) @ axes


def trajectory_cost(A: Array, u: Array, g: Array) -> float:
    """About how many leapfrog steps cross the target: its widest scale over its narrowest."""
    widest = np.linalg.norm(np.linalg.solve(A, _centred(u).T), 2)
    return float(widest * np.linalg.norm(_centred(g) @ A, 2))


def _centred(rows: Array) -> Array:
    """C, where Cᵀ C is the covariance of the rows."""
    return (rows - rows.mean(axis=0)) / np.sqrt(len(rows))
