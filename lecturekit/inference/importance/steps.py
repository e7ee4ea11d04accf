"""The equations of importance sampling. Each draw xᵢ ~ q has a weight wᵢ = p̃(xᵢ) / q(xᵢ).

gᵢ = g(xᵢ) is the function whose expectation I is wanted. The draws are along the last axis of g.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lecturekit.support.arrays import Array


def inverse_cdf(probabilities: Array, u: Array) -> NDArray[np.intp]:
    """F⁻¹(u) for a discrete distribution: the first index whose cumulative sum is at least u."""
    return np.searchsorted(probabilities.cumsum(), u)


def accepts(u: Array, p_tilde: Array, q: Array, M: float) -> NDArray[np.bool_]:
    """Rejection sampling keeps a candidate x ~ q if u ≤ p̃(x) / (M q(x)), for a uniform u."""
    return u <= p_tilde / (M * q)


def normalise_weights(log_weights: Array) -> tuple[Array, float]:
    """The weights w̄ᵢ = wᵢ / Σ w, and log Ẑ, where Ẑ = (1/n) Σ wᵢ is the mean weight."""
    largest = log_weights.max()
    w = np.exp(log_weights - largest)  # the largest is now 1, so the sum cannot underflow
    return w / w.sum(), float(largest + np.log(w.mean()))


def plain_estimate(w: Array, g: Array) -> tuple[Array, Array]:
    """Î = (1/n) Σ wᵢ gᵢ and its standard error. It needs a normalised target."""
    terms = w * g
    return terms.mean(axis=-1), terms.std(axis=-1, ddof=1) / math.sqrt(len(w))


def self_normalised_estimate(w_bar: Array, g: Array) -> tuple[Array, Array]:
    """Î = Σ w̄ᵢ gᵢ and its standard error, for weights w̄ that sum to 1."""
    estimate = g @ w_bar
    variance = (g - estimate[..., None]) ** 2 @ w_bar**2  # Σ w̄ᵢ² (gᵢ − Î)²
    return estimate, np.sqrt(variance)


def effective_sample_size(w: Array) -> float:
    """ESS = (Σ wᵢ)² / Σ wᵢ², which is 1 / Σ w̄ᵢ²."""
    return float(w.sum() ** 2 / (w @ w))


def systematic_resample(w_bar: Array, m: int, u: float = 0.5) -> NDArray[np.intp]:
    """The indices of m equally weighted draws, in which i appears m w̄ᵢ times, to within 1.

    With a uniform u, that number is right on average.
    """
    return inverse_cdf(w_bar, (np.arange(m) + u) / m)
