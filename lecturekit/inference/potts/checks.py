"""Check the arrays that a user gives to the Potts model."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.engine.label_kernels import pick
from lecturekit.inference.potts.steps import Edges, Labels
from lecturekit.support.arrays import Array, read_only
from lecturekit.support.inputs import as_array
from lecturekit.support.memory import require_memory


def as_log_likelihoods(values: ArrayLike) -> Array:
    """θ, of shape (k, h, w), from numbers of shape (h, w, k). −∞ rules a label out."""
    try:
        raw = np.asanyarray(values)
    except ValueError:
        raise ValueError("log_likelihoods has rows of different lengths.") from None
    if raw.ndim != 3 or raw.size == 0:
        raise ValueError(
            "log_likelihoods must have shape (h, w, k), one number for each pixel and label, "
            f"not {raw.shape}."
        )
    h, w, k = raw.shape
    require_memory(8 * (k + 1) * (h + 5) * (w + 2), f"A Potts model of {h:,}×{w:,}×{k:,} numbers")
    ruled_out = np.ma.filled(raw == -np.inf, False)
    finite = raw.copy()
    finite[ruled_out] = 0
    theta = np.where(ruled_out, -np.inf, as_array(finite, "log_likelihoods"))
    if (impossible := ruled_out.all(axis=2)).any():
        i, j = np.argwhere(impossible)[0]
        raise ValueError(f"log_likelihoods is -inf for every label at row {i}, column {j}.")
    return read_only(np.ascontiguousarray(np.moveaxis(theta, 2, 0)))


def as_edges(coupling: Any, h: int, w: int) -> Edges:
    """One number for all edges, or a pair: those across the image, and those down it."""
    shapes = (h, w - 1), (h - 1, w)
    is_pair = isinstance(coupling, tuple | list) and len(coupling) == 2
    parts = [as_array(part, "coupling") for part in (coupling if is_pair else [coupling] * 2)]
    if any(part.shape not in [(), shape] for part, shape in zip(parts, shapes, strict=True)):
        given = " and ".join(str(part.shape) for part in parts[: 1 + is_pair])
        raise ValueError(
            f"coupling must be a number, or a pair (across, down) of shapes {shapes[0]} and "
            f"{shapes[1]}, not {given}."
        )
    return Edges(*map(np.broadcast_to, map(read_only, parts), shapes))


def as_labels(values: ArrayLike, name: str, shape: tuple[int, ...], least: int = 0) -> Labels:
    """A whole number from `least` to k − 1 for each pixel, where `shape` is (k, h, w)."""
    z, k = as_array(values, name), shape[0]
    if z.shape != shape[1:]:
        raise ValueError(f"{name} must have shape {shape[1:]}, one label a pixel, not {z.shape}.")
    if (bad := (z < least) | (z >= k) | (z != z.round())).any():
        i, j = np.argwhere(bad)[0]
        raise ValueError(
            f"{name} has {z[i, j]:g} at row {i}, column {j}; it needs whole numbers from "
            f"{least} to {k - 1}."
        )
    return z.astype(np.intp)


def as_start_labels(start: ArrayLike | None, theta: Array) -> Labels:
    """Labels of positive probability; unless given, each pixel's best on its own."""
    z = theta.argmax(axis=0) if start is None else as_labels(start, "start", theta.shape)
    _require_possible(pick(theta, z) == -np.inf)
    return z


def as_start_marginals(start: ArrayLike, theta: Array) -> Array:
    """Probabilities (k, h, w), from those of shape (h, w, k)."""
    q, (k, h, w) = as_array(start, "start"), theta.shape
    if q.shape != (h, w, k):
        raise ValueError(f"start must have shape {(h, w)} or {(h, w, k)}, not {q.shape}.")
    if q.min() < 0 or not np.allclose(q.sum(axis=2), 1):
        raise ValueError("start needs probabilities that sum to 1 at each pixel.")
    q = np.moveaxis(q, 2, 0)
    _require_possible(((q > 0) & (theta == -np.inf)).any(axis=0))
    return q / q.sum(axis=0)


def _require_possible(ruled_out: Any) -> None:
    if ruled_out.any():
        i, j = np.argwhere(ruled_out)[0]
        raise ValueError(f"start has a label whose log-likelihood is -inf at row {i}, column {j}.")
