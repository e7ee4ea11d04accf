"""The few array routines where the time goes, shared by EM, Gibbs and variational inference.

Tables of shape (n, k) are stored a column at a time and worked on in blocks that fit the
processor's cache. Each point has the mean subtracted before anything is squared: expanding the
square would be faster, but loses digits on tight clusters far from the origin.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lecturekit.support.inputs import Array

BLOCK_FLOATS = 40_000
# e^−600 is nothing beside 1, and keeps later products clear of slow subnormal numbers.
NEGLIGIBLE = -600.0


def log_gaussians(X: Array, means: Array, covariances: Array, plus: Array | float = 0.0) -> Array:
    """log N(xᵢ | μₖ, Σₖ) + plusₖ for every point i and component k, shape (n, k)."""
    k, d = means.shape
    # With Σ = C Cᵀ, the exponent is −½ ‖C⁻¹(x − μ)‖² and ½ log det Σ is Σⱼ log Cⱼⱼ.
    factors = np.linalg.cholesky(covariances)
    whiten = np.linalg.inv(factors) * math.sqrt(0.5)
    peaks = plus - np.log(factors.diagonal(0, 1, 2)).sum(1) - d / 2 * math.log(2 * math.pi)
    result = np.empty((k, len(X)))
    for rows in _blocks(len(X), k * d):
        z = whiten @ (X.T[:, rows] - means[:, :, None])
        np.subtract(peaks[:, None], np.einsum("kdn,kdn->kn", z, z), out=result[:, rows])
    return result.T


def normalise(log_joint: Array) -> tuple[Array, Array]:
    """Turn each row of logarithms into probabilities, in place. Also gives log Σ exp of each row.

    Subtracting the row's largest entry first keeps the sum from underflowing to zero.
    """
    n, k = log_joint.shape
    log_sums = np.empty(n)
    for rows in _blocks(n, k):
        block = log_joint.T[:, rows]
        largest = block.max(0)
        block -= largest
        matters = block > NEGLIGIBLE
        np.exp(np.maximum(block, NEGLIGIBLE, out=block), out=block)
        block *= matters
        sums = block.sum(0)
        block *= 1 / sums
        log_sums[rows] = largest + np.log(sums)
    return log_joint, log_sums


def scatter(X: Array, r: Array, means: Array) -> Array:
    """Σᵢ rᵢₖ (xᵢ − μₖ)(xᵢ − μₖ)ᵀ for every component k, shape (k, d, d)."""
    k, d = means.shape
    total = np.zeros((k, d, d))
    for rows in _blocks(len(X), k * d):
        offsets = X.T[:, rows] - means[:, :, None]
        total += (offsets * r.T[:, None, rows]) @ offsets.mT
    return (total + total.mT) / 2


def one_hot(labels: NDArray[np.intp], k: int) -> Array:
    """Hard responsibilities, shape (n, k): 1 in the column of each point's label."""
    return (np.arange(k)[:, None] == labels).astype(float).T


def _blocks(n: int, floats_per_row: int) -> list[slice]:
    size = max(256, BLOCK_FLOATS // floats_per_row)
    return [slice(first, first + size) for first in range(0, n, size)]
