"""Where a Gaussian has no density: covariances that are flat, to within rounding."""

from typing import Any

import numpy as np

from lecturekit.inference.kernels import scatter
from lecturekit.support.inputs import Array, column_name

# A float64 holds 16 digits. What differs only in the last four is rounding, not spread.
RESOLUTION = 1e-12


def degenerate(means: Array, covariances: Array) -> list[int]:
    """The components that have shrunk onto a point, a line or a plane.

    Each is judged against its own position and size, so the data's units do not matter.
    """
    try:
        # Cⱼⱼ² is the variance that coordinate j keeps once the earlier ones are known.
        kept = np.linalg.cholesky(covariances).diagonal(0, 1, 2) ** 2
    except np.linalg.LinAlgError:
        if len(means) == 1:
            return [0]
        return [j for j in range(len(means)) if degenerate(means[[j]], covariances[[j]])]
    rounding = RESOLUTION * (covariances.diagonal(0, 1, 2) + RESOLUTION * means**2)
    sound = kept > rounding + np.finfo(float).tiny
    return [] if sound.all() else np.flatnonzero(~sound.all(axis=1)).tolist()


def require_spread(X: Array, table: Any, covariance: str) -> None:
    """Raise ValueError, naming the column of `table`, if no Gaussian of this type fits X."""
    n, d = X.shape
    cure = "Drop it, or pass prior=MixturePrior.weak(X, k)."
    constant = X.min(axis=0) == X.max(axis=0)
    if constant.all() or (constant.any() and covariance != "spherical"):
        j = int(constant.argmax())
        raise ValueError(f"In X, {column_name(table, j)} is constant at {X[0, j]:g}. {cure}")
    if covariance in ("diag", "spherical") or d == 1:
        return
    if n <= d:
        raise ValueError(
            f"X has {n} rows, too few for a covariance of {d} columns. "
            "Give one row a point, or pass prior=MixturePrior.weak(X, k)."
        )
    mean = X.mean(axis=0, keepdims=True)
    spread = scatter(X, np.full((n, 1), 1 / n), mean)
    if degenerate(mean, spread) and _has_dependent_column(X - mean):
        j = next(j for j in range(1, d) if _has_dependent_column((X - mean)[:, : j + 1]))
        raise ValueError(
            f"In X, {column_name(table, j)} duplicates an earlier column, "
            f"or is a linear combination of earlier ones. {cure}"
        )


def _has_dependent_column(centred: Array) -> bool:
    # Tight clusters far apart also look flat in a covariance. The points themselves keep twice
    # as many digits, and tell the two cases apart.
    singular = np.linalg.svd(centred / np.linalg.norm(centred, axis=0), compute_uv=False)
    return bool(singular[-1] < RESOLUTION * singular[0])
