"""Exercises on changing the target: a new variable, and a sequence of temperatures."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from lecturekit.checker.exercise import Exercise, slips, with_arrays
from lecturekit.lectures.hamiltonian.exercises.cases import (
    log_normal,
    log_quartic,
    normal_gradient,
    quartic_gradient,
)
from lecturekit.support.arrays import Array


def on_log_scale(u: Array, log_target: Callable, gradient: Callable) -> tuple[float, Array]:
    x = np.exp(u)
    return log_target(x) + u.sum(), gradient(x) * x + 1


def tempered_evidence(betas: Array, log_likelihoods: Array) -> float:
    log_w = np.diff(betas)[:, None] * log_likelihoods
    largest = log_w.max(axis=1)
    means = np.exp(log_w - largest[:, None]).mean(axis=1)
    return (largest + np.log(means)).sum()


def _slipped_scale(
    u: Array, log_target: Callable, gradient: Callable, slip: str
) -> tuple[float, Array]:
    x, jacobian = np.exp(u), {"forgotten": 0, "upside down": -1}.get(slip, 1)
    slope = gradient(x) * (1 if slip == "no chain rule" else x)
    return log_target(x) + jacobian * u.sum(), slope + jacobian * (slip != "value only")


def _slipped_evidence(betas: Array, log_likelihoods: Array, slip: str) -> float:
    log_w = (betas[1:] if slip == "whole" else np.diff(betas))[:, None] * log_likelihoods
    if slip == "underflow":
        return np.log(np.exp(log_w).mean(axis=1)).sum()
    if slip == "mean of logs":
        return log_w.mean(axis=1).sum()
    stages = logsumexp(log_w, axis=1) - (slip != "sum") * np.log(log_w.shape[1])
    return stages[-1] if slip == "last" else stages.sum()


EXERCISES = [
    Exercise(
        solution=on_log_scale,
        working="""Each xⱼ = exp(uⱼ) has dxⱼ/duⱼ = xⱼ, so the log of the Jacobian is Σ uⱼ. By the
chain rule, the derivative of the first term is xⱼ times the gradient, and that of Σ uⱼ is 1.""",
        cases=lambda: with_arrays(
            ([1.0], log_normal, normal_gradient),
            ([0.5, -1.2], log_normal, normal_gradient),
            ([0.4, -0.7, 0.9], log_quartic, quartic_gradient),
        ),
        rtol=1e-7,
        hints=[
            "The density of u is p̃(x) times the product of the dxⱼ/duⱼ. Take its logarithm.",
            "Differentiate `log_target(np.exp(u)) + u.sum()` by the chain rule. Both terms count.",
        ],
        mistakes=slips(
            _slipped_scale,
            {
                "forgotten": "You forgot the Jacobian. Add log dx/du for each coordinate.",
                "upside down": "The Jacobian is upside down. Multiply by dx/du, not by du/dx.",
                "value only": "The Jacobian is in your log-density, but not in its gradient.",
                "no chain rule": "gradient(x) is with respect to x. Multiply it by dx/du.",
            },
        ),
    ),
    Exercise(
        solution=tempered_evidence,
        working="""A stage's log-weights are its rise in β times L. Their mean weight estimates the
ratio of two normalisers, and the product of these ratios is the evidence, because the prior's
normaliser is 1. Subtracting the largest log-weight prevents an underflow.""",
        cases=lambda: with_arrays(
            ([0, 1], [[-1, -3]]),
            ([0, 0.25, 1], [[-8, -2, -5], [-1, -3, -1.5]]),
            (
                [0, 0.1, 0.4, 1],
                [
                    [-13000, -3010, -3004, -3050],
                    [-3003, -3001, -3008, -3002],
                    [-3001, -3000, -3002, -3000.5],
                ],
            ),
        ),
        rtol=1e-7,
        hints=[
            "Row t has the log-weights `(betas[t + 1] - betas[t]) * log_likelihoods[t]`. Add up "
            "the logarithms of the rows' mean weights.",
            "As in lecture 4, subtract a row's largest log-weight before `np.exp`, and add it back "
            "after `np.log`.",
        ],
        mistakes=slips(
            _slipped_evidence,
            {
                "whole": "You multiply L by the new β. The particles already follow the old β, so "
                "multiply by the rise.",
                "sum": "You sum the weights. The ratio of the normalisers is their mean.",
                "mean of logs": "You average the log-weights, which gives too little. Average the "
                "weights, and then take the logarithm.",
                "last": "This is the last stage alone. Add the logarithms of all the stages.",
                "underflow": "Your weights underflow to 0. Subtract the largest log-weight first.",
            },
        ),
    ),
]
