"""Covariances held as square roots: matrices C, not always square, with C Cᵀ = P.

A variance of 1e16 plus one of 1 rounds to 1e16. Their roots, 1e8 and 1, can be combined without
that loss, and C Cᵀ is never indefinite. Each function takes one matrix or a stack. For one small
matrix, NumPy's checks take several times as long as LAPACK's work, so LAPACK is called directly.
"""

from functools import cache

import numpy as np
from scipy.linalg import blas, lapack

from lecturekit.support.arrays import Array


def triangular(root: Array) -> Array:
    """The Cholesky factor of root rootᵀ, by QR. `root` has no fewer columns than rows."""
    d = root.shape[-2]
    # With the largest columns first, their rounding errors stay out of the small ones.
    order = np.vecdot(root.mT, root.mT).argsort()[..., ::-1]
    if root.ndim == 2:
        packed = lapack.dgeqrf(root.take(order, axis=1).T)[0].T
    else:
        packed = np.linalg.qr(root.mT[np.arange(len(root))[:, None], order], "raw")[0]
    factor = packed[..., :d]
    return factor * np.copysign(_lower_ones(d), factor.diagonal(0, -2, -1)[..., None, :])


def root_of_sum(A: Array, B: Array) -> Array:
    """The Cholesky factor of A Aᵀ + B Bᵀ. B may be one matrix for a whole stack A."""
    columns = A.shape[-1]
    both = np.empty((*A.shape[:-1], columns + B.shape[-1]))
    both[..., :columns], both[..., columns:] = A, B
    return triangular(both)


def joint_root(HC: Array, noise: Array, C: Array) -> tuple[Array, Array, Array]:
    """X, Y and Z in the Cholesky factor [[X, 0], [Y, Z]] for the root [[HC, noise], [C, 0]]."""
    p, d = HC.shape[-2:]
    root = np.zeros((*HC.shape[:-2], p + d, d + noise.shape[-1]))
    root[..., :p, :d], root[..., :p, d:], root[..., p:, :d] = HC, noise, C
    factor = triangular(root)
    return factor[..., :p, :p], factor[..., p:, :p], factor[..., p:, p:]


def solve_lower(factor: Array, B: Array) -> Array:
    """factor⁻¹ B, for a lower triangular factor."""
    if factor.ndim == 2:
        return blas.dtrsm(1.0, factor, B, lower=1)
    X = np.empty(B.shape)
    for i in range(B.shape[-2]):
        known = (factor[..., i, None, :i] @ X[..., :i, :])[..., 0, :]
        X[..., i, :] = (B[..., i, :] - known) / factor[..., i, i, None]
    return X


def semidefinite_root(P: Array) -> tuple[Array, float]:
    """A root of a symmetric matrix, and its least eigenvalue when scaled to a unit diagonal."""
    sds = np.sqrt(np.abs(P.diagonal()))
    units = np.where(sds > 0, sds, 1)
    values, vectors = np.linalg.eigh(P / units / units[:, None])
    # The root of a rounding error of 1e-16 would be noise of 1e-8 in a direction that has none.
    kept = np.where(values > len(P) * np.finfo(float).eps, values, 0)
    return triangular(sds[:, None] * vectors * np.sqrt(kept)), float(values[0])


@cache
def _lower_ones(d: int) -> Array:
    return np.tri(d)
