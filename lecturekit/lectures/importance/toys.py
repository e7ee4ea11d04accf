"""Small models, estimates followed draw by draw, and words for readouts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from lecturekit.inference.estimation import NormalMean
from lecturekit.inference.importance.sample import ImportanceSample
from lecturekit.lectures.importance.exact import log_normal
from lecturekit.support.arrays import Array


def centred(family: str, width: float) -> Any:
    """A proposal at 0: "normal", "Laplace", or "Student-t" with three degrees of freedom."""
    if family == "Student-t":
        return stats.t(3, 0, width)
    return {"normal": stats.norm, "Laplace": stats.laplace}[family](0, width)


def log_standard_normal(points: Array) -> Array:
    """log N(x | 0, I) for points of shape (n,) or (n, d)."""
    return log_normal(points).reshape(len(points), -1).sum(axis=1)


def diagnosis(run: ImportanceSample) -> str:
    """The ESS and Pareto k, for a readout."""
    n, k = len(run.draws), run.pareto_k
    # Below 0 only the sign matters, and equal weights give −∞. Nearly equal ones allow no fit.
    tail = "undefined" if np.isnan(k) else "below 0" if k < 0 else f"{k:.2f}"
    return f"ESS {run.ess:,.0f} of {n:,} ({run.ess / n:.0%}).  Pareto k {tail}."


def rounded(value: float) -> str:
    """Three significant figures, with no trace of rounding error in a zero."""
    return "infinite" if value == np.inf else f"{float(f'{round(value, 6):.3g}'):,.10g}"


def running_mean(terms: Array) -> Array:
    """The mean of the first 1, 2, … terms."""
    return terms.cumsum(axis=-1) / np.arange(1, terms.shape[-1] + 1)


def running_estimate(run: ImportanceSample, values: Array) -> Array:
    """The self-normalised estimate from the first 1, 2, … draws. NaN until one has weight."""
    with np.errstate(invalid="ignore"):
        return (run.weights * values).cumsum() / run.weights.cumsum()


def running_log_normalizer(run: ImportanceSample) -> Array:
    """The logarithm of the mean of the first 1, 2, … weights."""
    return np.logaddexp.accumulate(run.log_weights) - np.log(np.arange(1, len(run.weights) + 1))


def log_joint(prior: NormalMean, data: Array) -> Callable[[Array], Array]:
    """θ ↦ log p(data | θ) + log p(θ), with every constant."""
    centre, noise = data.mean(), prior.noise_var
    at_mean = log_normal(data, centre, noise**0.5).sum()
    return lambda theta: (
        at_mean
        - len(data) * (theta - centre) ** 2 / (2 * noise)
        + log_normal(theta, prior.mean, prior.var**0.5)
    )
