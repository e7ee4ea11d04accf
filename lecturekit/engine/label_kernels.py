"""Array operations on stacks (k, …) that hold one number for each label of each pixel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.support.arrays import Array


def indicators(z: NDArray[Any], k: int) -> NDArray[np.bool_]:
    """[z = l] for each label l, stacked."""
    return np.equal.outer(np.arange(k), z)


def pick(stack: NDArray[Any], z: NDArray[Any]) -> NDArray[Any]:
    """Each pixel's entry for its own label."""
    return np.take_along_axis(stack, z[None], axis=0)[0]


def softmax(a: Array) -> Array:
    """exp a, divided by its sum over the labels."""
    p = np.exp(a - a.max(axis=0))
    p /= p.sum(axis=0)
    return p


def log_sum_of_others(a: Array) -> Array:
    """For each label, log Σ exp a over the other labels. Subtracting its term would lose digits."""
    if len(a) == 2:
        return a[::-1]
    others = np.full(a.shape, -np.inf)
    others[1:] = np.logaddexp.accumulate(a[:-1])
    others[:-1] = np.logaddexp(others[:-1], np.logaddexp.accumulate(a[:0:-1])[::-1])
    return others


def draw_labels(p: Array, rng: np.random.Generator) -> NDArray[np.intp]:
    """One label a pixel, by inverting the cumulative sum of p. It never draws one with p = 0."""
    cumulative = p.copy()
    for label in range(1, len(p)):  # `cumsum` is several times slower along a short first axis
        cumulative[label] += cumulative[label - 1]
    return (cumulative[:-1] <= rng.random(p.shape[1:]) * cumulative[-1]).sum(axis=0)


def by_position(chains: NDArray[Any]) -> NDArray[Any]:
    """The last axis first, copied so that the values at each position lie together in memory."""
    return np.ascontiguousarray(np.moveaxis(chains, -1, 0))
