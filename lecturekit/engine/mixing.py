"""ESS and R-hat of one parameter's chains (chains, n), as Vehtari and others (2021) define them.

They equal those of arviz-stats, whose import takes longer than a small run of a sampler.
"""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from lecturekit.support.arrays import Array


def bulk_ess(x: Array) -> float:
    """The ESS of the split chains' normal scores."""
    return _ess(_normal_scores(_split(x)))


def rank_rhat(x: Array) -> float:
    """The larger of two split R-hats: of the draws, and of their distances from the median."""
    halves = _split(x)
    distances = np.abs(halves - np.median(halves))
    return max(_rhat(_normal_scores(halves)), _rhat(_normal_scores(distances)))


def error_of_mean(x: Array) -> float:
    """√(V / ESS), with the ESS of the draws themselves."""
    return float(x.std(ddof=1)) / math.sqrt(_ess(_split(x)))


def autocovariances(x: Array) -> Array:
    """At every lag along axis 1, by the Fourier transform."""
    n = x.shape[1]
    padded = 1 << (2 * n - 1).bit_length()
    spectrum = np.fft.rfft(x - x.mean(axis=1, keepdims=True), padded, axis=1)
    return np.fft.irfft(np.abs(spectrum) ** 2, padded, axis=1)[:, :n] / n


def _split(x: Array) -> Array:
    half = x.shape[1] // 2
    return np.concatenate([x[:, :half], x[:, -half:]])


def _normal_scores(x: Array) -> Array:
    """The normal quantile of each value's rank. Equal values share their mean rank."""
    _, which, counts = np.unique(x, return_inverse=True, return_counts=True)
    twice_ranks = 2 * counts.cumsum() - counts + 1
    return _quantiles(x.size)[twice_ranks - 2][which].reshape(x.shape)


@lru_cache(maxsize=1)
def _quantiles(size: int) -> Array:
    """The normal scores of the ranks 1, 1½, 2, …, size. SciPy's would take long to import."""
    lower = (np.arange(2, size + 2) / 2 - 3 / 8) / (size + 1 / 4)
    scores = np.fromiter(map(NormalDist().inv_cdf, lower.tolist()), float, size)
    return np.concatenate([scores, -scores[-2::-1]])


def _variances(x: Array) -> tuple[float, float]:
    """W, the variance within a chain, and V, which adds that between the chains' means."""
    return x.var(axis=1, ddof=1).mean(), x.var(axis=1).mean() + x.mean(axis=1).var(ddof=1)


def _rhat(x: Array) -> float:
    W, V = _variances(x)
    return math.sqrt(V / W)


def _ess(x: Array) -> float:
    """The number of draws over τ = 1 + 2 Σ ρ, summed by Geyer's initial monotone sequence."""
    W, V = _variances(x)
    if not np.ptp(x):  # only the middle draws, which splitting drops, ever moved
        return x.size
    rho = 1 - (W - autocovariances(x).mean(axis=0)) / V
    rho[0] = 1
    pairs = rho[: (len(rho) - 1) // 2 * 2].reshape(-1, 2).sum(axis=1)
    # The true sums of pairs are positive and fall, so what follows the first that is not is noise.
    last = int(np.argmax(np.append(pairs[:-1] <= 0, True)))
    rest = rho[2 * last] if pairs[last] >= 0 else max(rho[2 * last], 0)
    tau = 2 * np.minimum.accumulate(pairs[:last]).sum() - 1 + rest
    return float(x.size / max(tau, 1 / math.log10(x.size)))
