"""The lab's exercises: a gradient, its check, leapfrog with a mass matrix, and a whole HMC."""

from collections.abc import Callable

import numpy as np

from lecturekit.checker.exercise import Case, Exercise, slips, with_arrays
from lecturekit.lectures.hamiltonian.exercises.cases import (
    log_normal,
    log_quartic,
    normal_gradient,
    quartic_gradient,
)
from lecturekit.lectures.hamiltonian.exercises.dynamics import (
    ENERGY_SLIPS,
    STEP_SLIPS,
    slipped_step,
)
from lecturekit.support.arrays import Array


def outline_gradient(
    theta: Array, x: Array, B: Array, D: Array, b: float, sigma: float, prior_sd: Array
) -> Array:
    h = 1 / (1 + np.exp((D - B @ theta) / b))
    return B.T @ ((x - h) * h * (1 - h)) / (b * sigma**2) - theta / prior_sd**2


def gradient_error(log_target: Callable, gradient: Callable, theta: Array, delta: float) -> float:
    differences = [
        (log_target(theta + step) - log_target(theta - step)) / (2 * delta)
        for step in delta * np.eye(len(theta))
    ]
    return np.abs(gradient(theta) - differences).max()


def leapfrog_with_mass(
    theta: Array, v: Array, gradient: Callable, A: Array, s: float, steps: int
) -> tuple[Array, Array]:
    force = A.T @ gradient(theta)
    for _ in range(steps):
        v = v + s / 2 * force
        theta = theta + s * A @ v
        force = A.T @ gradient(theta)
        v = v + s / 2 * force
    return theta, v


def hamiltonian_chain(
    log_target: Callable, move: Callable, theta: Array, momenta: Array, uniforms: Array
) -> Array:
    draws = []
    for v, uniform in zip(momenta, uniforms, strict=True):
        candidate, v_new = move(theta, v)
        H = v @ v / 2 - log_target(theta)
        H_new = v_new @ v_new / 2 - log_target(candidate)
        if np.log(uniform) < H - H_new:
            theta = candidate
        draws.append(theta)
    return np.array(draws)


def _rings() -> list[Case]:
    rng = np.random.default_rng(0)
    cases = with_arrays(([1.0], [1.0], [[1.0]], [1.0], 1.0, 1.0, [2.0]))
    for n, d, b, sigma in [(3, 3, 2.0, 0.5), (40, 5, 0.7, 0.3)]:
        theta, B, D = rng.normal(size=d), rng.uniform(-1, 1, (n, d)), rng.normal(0, 2, n)
        cases.append((theta, rng.random(n), B, D, b, sigma, rng.uniform(0.5, 3, d)))
    return cases


def _slipped_gradient(
    theta: Array, x: Array, B: Array, D: Array, b: float, sigma: float, prior_sd: Array, slip: str
) -> Array:
    h = 1 / (1 + np.exp((D - B @ theta) / b))
    slopes = (x - h) * (1 if slip == "no slope" else h * (1 - h)) / (1 if slip == "no b" else b)
    likelihood = B.T @ slopes / (sigma if slip == "sd" else sigma**2)
    prior = 0 if slip == "no prior" else -theta / prior_sd ** (1 if slip == "prior sd" else 2)
    signs = {"sign": (-1, -1), "likelihood sign": (-1, 1), "prior sign": (1, -1)}.get(slip, (1, 1))
    return signs[0] * likelihood + signs[1] * prior


def _too_large_and_too_small(x: Array) -> Array:
    return quartic_gradient(x) + np.array([0.2, 0.1, -0.7])


def _slipped_error(
    log_target: Callable, gradient: Callable, theta: Array, delta: float, slip: str
) -> float:
    steps = delta * (np.ones((1, len(theta))) if slip == "together" else np.eye(len(theta)))
    back, width = (0, 1) if slip == "forward" else (1, 1 if slip == "no two" else 2)
    rises = np.array([log_target(theta + step) - log_target(theta - back * step) for step in steps])
    errors = gradient(theta) - rises / (width * delta)
    return {"signed": errors.max(), "mean": np.abs(errors).mean()}.get(slip, np.abs(errors).max())


def _slipped_leapfrog(
    theta: Array, v: Array, gradient: Callable, A: Array, s: float, steps: int, slip: str
) -> tuple[Array, Array]:
    pull = {"transpose": A, "x only": np.eye(len(A))}.get(slip, A.T)
    for _ in range(steps):
        theta, v = slipped_step(theta, v, s, lambda at: pull @ gradient(at), A.dot, slip)
    return theta, -v if slip == "flipped" else v


def _coarse_move(theta: Array, v: Array) -> tuple[Array, Array]:
    return leapfrog_with_mass(theta, v, normal_gradient, np.eye(len(v)), 1.5, 1)


def _diverging_move(theta: Array, v: Array) -> tuple[Array, Array]:
    if v[0] > 1.2:
        return theta * np.nan, v * np.nan
    return leapfrog_with_mass(theta, v, quartic_gradient, np.eye(len(v)), 0.65, 2)


def _chains() -> list[Case]:
    rng = np.random.default_rng(0)
    first = log_normal, _coarse_move, [1.0], [[0.5], [2.0], [-1.0]], [0.5, 0.9, 0.1]
    start, momenta, uniforms = np.array([0.5, 1.2, -0.4]), rng.normal(size=(40, 3)), rng.random(40)
    return [
        *with_arrays(first),
        (log_normal, _coarse_move, start, momenta, uniforms),
        (log_quartic, _diverging_move, start, momenta, uniforms),
    ]


def _slipped_chain(
    log_target: Callable, move: Callable, theta: Array, momenta: Array, uniforms: Array, slip: str
) -> Array:
    draws, v, start = [], momenta[0], theta
    for fresh, uniform in zip(momenta, uniforms, strict=True):
        v = v if slip == "not redrawn" else fresh
        candidate, v_new = move(theta, v)
        kinetic = {"no kinetic": 0, "no half": 1}.get(slip, 0.5) * (v @ v - v_new @ v_new)
        current = log_target(start if slip == "stale" else theta)
        log_ratio = log_target(candidate) - current + kinetic
        decisions = {
            "always": True,
            "upside down": np.log(uniform) < -log_ratio,
            "no log": uniform < log_ratio,
            "nan": not np.log(uniform) >= log_ratio,
        }
        if decisions.get(slip, np.log(uniform) < log_ratio):
            theta, v = candidate, v_new
        draws.append(theta)
    return np.array([start, *draws[:-1]] if slip == "before" else draws)


EXERCISES = [
    Exercise(
        solution=outline_gradient,
        working="""The log-likelihood's derivative with respect to hᵢ is (xᵢ − hᵢ)/σ². The
logistic function has the derivative h(1 − h), and its argument has the derivative Bᵢₖ/b with
respect to θₖ. Multiply the three, sum over the pixels, and add the prior's −θₖ/ωₖ².""",
        cases=_rings,
        hints=[
            "Use the chain rule from log p̃ to hᵢ, and from hᵢ to θₖ. The logistic function "
            "h = 1/(1 + exp(−a)) has dh/da = h(1 − h).",
            "The sum over the pixels is `B.T @ ((x - h) * h * (1 - h))`. Two constant factors and "
            "the prior's term remain.",
        ],
        mistakes=slips(
            _slipped_gradient,
            {
                "sign": "This is the gradient of −log p̃. Change its sign.",
                "likelihood sign": "The likelihood's term has the wrong sign. It has the factor "
                "x − h, and h rises with the radius.",
                "prior sign": "The prior's term has the wrong sign. It points towards θ = 0.",
                "no slope": "You left out h(1 − h), the derivative of the logistic function.",
                "no b": "You left out the factor 1/b, from the logistic function's argument.",
                "sd": "Divide the likelihood's term by σ², not by σ.",
                "no prior": "You left out the prior's term.",
                "prior sd": "Divide the prior's term by the square of prior_sd.",
            },
        ),
    ),
    Exercise(
        solution=gradient_error,
        working="""A central difference has an error of order δ², because the even terms of the two
Taylor series cancel. A one-sided difference has an error of order δ. Each coordinate needs its own
pair of evaluations, which is why differences check a gradient but are a slow way to compute it.""",
        cases=lambda: with_arrays(
            (log_normal, np.positive, [1.0], 0.5),
            (log_normal, normal_gradient, [1.0, -2.0], 0.1),
            (log_quartic, _too_large_and_too_small, [0.5, 1.2, -0.4], 0.2),
            (log_quartic, quartic_gradient, [1.5, 0.2, -0.4], 0.1),
        ),
        atol=1e-8,
        hints=[
            "Change one coordinate at a time, by a row of `delta * np.eye(len(theta))`.",
            "For each step, compute `(log_target(theta + step) - log_target(theta - step)) / "
            "(2 * delta)`. Compare these numbers with `gradient(theta)`.",
        ],
        mistakes=slips(
            _slipped_error,
            {
                "forward": "This is a one-sided difference. Step by δ in both directions.",
                "no two": "The two points are 2δ apart, so divide by 2δ.",
                "together": "You change all the coordinates at once. Change one at a time.",
                "signed": "Take absolute values, or a gradient that is too small passes.",
                "mean": "This is the mean error, which can hide one wrong coordinate. Return the "
                "largest.",
            },
        ),
    ),
    Exercise(
        solution=leapfrog_with_mass,
        working="""Leapfrog runs in u, where θ = Au. By the chain rule, the gradient with respect to
u is Aᵀ times the gradient with respect to θ. A step sv in u is a step sAv in θ. The gradient at the
end of one step serves for the start of the next.""",
        cases=lambda: with_arrays(
            ([1.0], [0.5], normal_gradient, [[2.0]], 0.5, 1),
            ([1.0, -0.5], [0.3, 0.8], normal_gradient, [[1, 0], [0.6, 0.5]], 0.4, 3),
            (
                [0.5, 1.2, -0.4],
                [-1, 0.4, 0.7],
                quartic_gradient,
                [[0.8, 0, 0.2], [0.3, 1.1, 0], [-0.5, 0.2, 0.6]],
                0.15,
                8,
            ),
        ),
        hints=[
            "Start from your loop of exercise 1. The force becomes `A.T @ gradient(theta)`.",
            "The update of the position becomes `theta = theta + s * A @ v`.",
        ],
        mistakes=slips(
            _slipped_leapfrog,
            STEP_SLIPS
            | {
                "transpose": "The force needs the transpose of A: it is Aᵀ∇log p̃.",
                "x only": "You use A for the position only. The force is Aᵀ∇log p̃.",
                "flipped": "You flipped the momentum. That is harmless in HMC, but return it as "
                "leapfrog leaves it.",
            },
        ),
    ),
    Exercise(
        solution=hamiltonian_chain,
        working="""Each step takes a new momentum, which changes the energy, and then a trajectory,
which nearly keeps it. Every comparison with NaN is false, so a test that is true for acceptance
rejects a trajectory that overflowed.""",
        cases=_chains,
        hints=[
            "At step t, `candidate, v_new = move(theta, momenta[t])`. Compute H before and after.",
            "Accept if `np.log(uniforms[t]) < H - H_new`. Record `theta` after every step.",
        ],
        mistakes=slips(
            _slipped_chain,
            {
                "not redrawn": "You keep the old momentum, so the energy hardly changes. Step t "
                "starts with the new momenta[t].",
                "no kinetic": "The kinetic energy is missing, or is the same at both ends. H is "
                "−log p̃(θ) + ½‖v‖², and H′ uses the momentum that `move` returns.",
                "no half": ENERGY_SLIPS["no half"],
                "stale": "Your H keeps the log-density of the start. Update it when you accept.",
                "before": "You record the state before each step. Record it after the step.",
                "always": "You accept every candidate. Leapfrog does not conserve H exactly, so "
                "the Metropolis test is needed.",
                "upside down": "The ratio is upside down. Its logarithm is H − H′, old minus new.",
                "no log": "You compare the uniform number with the log of the ratio. Take its log.",
                "nan": "You accept a candidate whose energy is NaN. Every comparison with NaN is "
                "false, and min(1, nan) is 1. Accept only if log(uniform) < H − H′.",
            },
        ),
    ),
]
