"""EM for a model of your own."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from lecturekit.inference.ascent import MAX_ITER, TOL, Fit, Params, ascend
from lecturekit.support.summary import brief

Expectations = TypeVar("Expectations")


def em(
    e_step: Callable[[Params], Expectations],
    m_step: Callable[[Expectations], Params],
    log_likelihood: Callable[[Params], Any],
    start: Params,
    *,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> Fit[Params]:
    """Alternate `e_step(params)` and `m_step(expectations)`, watching `log_likelihood(params)`.

    The parameters may be anything: a number, a tuple, an array or a dict. For MAP-EM, add the log
    prior to `log_likelihood`. The run stops when less than `tol` is still to be gained.
    """
    functions = {"e_step": e_step, "m_step": m_step, "log_likelihood": log_likelihood}
    for name, function in functions.items():
        if not callable(function):
            raise TypeError(f"{name} must be a function, not {brief(function)}.")
    steps = em_steps(
        _answering(e_step, "e_step"),
        _answering(m_step, "m_step"),
        lambda params: _as_total(log_likelihood(deepcopy(params))),
        deepcopy(start),
    )
    # Copies keep the history true when a step changes its argument, or reuses an array.
    fit = ascend(((deepcopy(params), L) for params, L in steps), max_iter=max_iter, tol=tol)
    if fit.status == "decreased":
        advice = "EM never does, so e_step, m_step and log_likelihood do not describe one model."
        return replace(fit, message=f"{fit.message} {advice}")
    return fit


def em_steps(
    e_step: Callable[[Params], Expectations],
    m_step: Callable[[Expectations], Params],
    log_likelihood: Callable[[Params], float],
    params: Params,
) -> Iterator[tuple[Params, float]]:
    """Yield each θₜ with L(θₜ), without end."""
    while True:
        yield params, log_likelihood(params)
        expectations = e_step(params)  # what Q(θ, θₜ) needs from p(z | x, θₜ)
        params = m_step(expectations)  # θₜ₊₁ = argmax Q(θ, θₜ)


def _answering(step: Callable[[Any], Any], name: str) -> Callable[[Any], Any]:
    def checked(argument: Any) -> Any:
        if (result := step(argument)) is None:
            raise TypeError(f"{name} returned None. Is its return statement missing?")
        return result

    return checked


def _as_total(value: Any) -> float:
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "iuf":
        raise TypeError(
            f"log_likelihood must return one number, the sum over all points, not {brief(value)}."
        )
    return float(array.item())
