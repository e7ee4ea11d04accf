"""How far draws can be trusted. Chains have shape (chains, n, …); shape (n,) is one chain.

ESS and R-hat are the split, rank-normalised ones.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.engine.mixing import autocovariances, bulk_ess, error_of_mean, rank_rhat
from lecturekit.support.arrays import Array
from lecturekit.support.inputs import as_array, as_count
from lecturekit.support.memory import require_memory
from lecturekit.support.progress import progress

# Each quarter of a chain needs a variance.
LEAST_DRAWS = 8
LEAST_WEIGHTS = 25


def ess(draws: ArrayLike) -> Any:
    """For each parameter, how many independent draws these are worth. NaN if it never moved."""
    return _each(ess_of, as_chains(draws))


def rhat(draws: ArrayLike) -> Any:
    """For each parameter, how much the chains disagree: near 1 is good. NaN if it never moved."""
    return _each(rhat_of, as_chains(draws))


def mcse(draws: ArrayLike) -> Any:
    """For each parameter, the standard error of the mean of its draws. NaN if it never moved."""
    return _each(mcse_of, as_chains(draws))


def autocorrelation(draws: ArrayLike, max_lag: int | None = None) -> Array:
    """The correlation at lags 0 to max_lag, pooled over the chains: shape (max_lag + 1, …)."""
    chains = as_chains(draws)
    n = chains.shape[1]
    lags = n if max_lag is None else as_count(max_lag, "max_lag", least=0) + 1
    require_memory(12 * chains.size, f"Correlating {chains.size:,} values")
    offsets = chains - chains[:, :1]  # leaves a chain that never moved exactly zero
    with np.errstate(all="ignore"):
        covariances = autocovariances(offsets / np.abs(offsets).max(axis=(0, 1)))
        pooled = covariances[:, :lags].mean(axis=0)
        return pooled / pooled[0]


def pareto_k(log_weights: Array) -> float:
    """The shape of a generalised Pareto distribution fitted to the largest weights.

    −∞ if they are equal, +∞ if nearly all the weights are zero, and NaN if the weights are too
    few, or take too few distinct values, for a fit.
    """
    # Weights that differ by rounding alone have no tail.
    relative = (log_weights - log_weights.max()).round(9)
    n = len(relative)
    tail = int(min(n / 5, 3 * math.sqrt(n)))
    if np.count_nonzero(relative == 0) >= max(tail, 2):
        return -math.inf
    if n < LEAST_WEIGHTS:
        return math.nan
    with np.errstate(all="ignore"):
        if np.count_nonzero(np.exp(relative) > 1e-300) < tail:
            return math.inf
        if np.count_nonzero(relative == np.partition(relative, -tail - 1)[-tail - 1]) > tail / 4:
            return math.nan
        from arviz_stats.base import array_stats  # slow to import, and needed only here

        # Given log_weights=True, arviz-stats 0.8 fits the logarithms themselves.
        return float(array_stats.pareto_khat(np.exp(relative)[None], r_eff=1, tail="right"))


def ess_of(x: Array) -> float:
    """The ESS of one parameter's chains, shape (chains, n)."""
    return _measure(bulk_ess, x)


def rhat_of(x: Array) -> float:
    """The R-hat of one parameter's chains. A lone chain's halves stand in for two chains."""
    halves = x[:, : x.size // 2 * 2].reshape(2, -1) if len(x) == 1 else x
    return _measure(rank_rhat, halves) if moved(x).any() else math.nan


def mcse_of(x: Array) -> float:
    """The Monte Carlo error of one parameter's mean."""
    return _measure(error_of_mean, x) * float(np.ptp(x))


def moved(x: Array) -> Any:
    """Whether each chain ever left its first value."""
    return (x != x[:, :1]).any(axis=1)


def as_chains(draws: ArrayLike, name: str = "draws", *, least: int = LEAST_DRAWS) -> Array:
    """Floats of shape (chains, n, …)."""
    if isinstance(draws, Mapping) or hasattr(draws, "draws"):
        raise TypeError(f"{name} must be an array, such as result.draws or result.draws['mu'].")
    array = as_array(draws, name)
    chains = array.reshape(1, -1) if array.ndim < 2 else array
    if chains.shape[1] < len(chains) or chains.size == 0:
        raise ValueError(
            f"{name} must have axes (chains, n, …), with no more chains than draws in each, not "
            f"shape {array.shape}. Swap the first two axes, or pass {name}[None] for one chain."
        )
    if chains.shape[1] < least:
        raise ValueError(f"{name} needs at least {least} draws a chain, not {chains.shape[1]}.")
    return chains


def parameters(variables: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    """Each number in the variables, as a label such as "mu[1]" and its chains (chains, n)."""
    for name, draws in variables.items():
        for index in np.ndindex(draws.shape[2:]):
            yield parameter(name, draws, index)


def parameter(name: str, draws: Array, index: Any) -> tuple[str, Array]:
    """The label and the chains of one entry of a variable."""
    label = f"{name}{list(map(int, index))}" if draws[0, 0].size > 1 else str(name)
    return label, draws[:, :, *index]


def _each(measure: Callable[[Array], float], chains: Array) -> Any:
    columns = chains.reshape(*chains.shape[:2], -1)
    values = [measure(columns[..., j]) for j in progress(columns.shape[2], "parameters")]
    return np.reshape(values, chains.shape[2:]) if chains.ndim > 2 else values[0]


def _measure(method: Callable[[Array], float], x: Array) -> float:
    if not moved(x).any():
        return math.nan
    require_memory(14 * x.size, f"Examining {x.size:,} draws")
    with np.errstate(all="ignore"):  # with the units removed, no square overflows or underflows
        return method((x - x.min()) / np.ptp(x))
