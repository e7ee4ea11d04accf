"""Exercises on leapfrog, its acceptance probability and the U-turn rule."""

from collections.abc import Callable

import numpy as np

from lecturekit.checker.exercise import Exercise, slips, with_arrays
from lecturekit.lectures.hamiltonian.exercises.cases import (
    log_normal,
    log_quartic,
    normal_gradient,
    quartic_gradient,
)
from lecturekit.support.arrays import Array


def energy_errors(
    x: Array, v: Array, s: float, steps: int, log_target: Callable, gradient: Callable
) -> list[float]:
    H0 = v @ v / 2 - log_target(x)
    errors = []
    for _ in range(steps):
        v = v + s / 2 * gradient(x)
        x = x + s * v
        v = v + s / 2 * gradient(x)
        errors.append(v @ v / 2 - log_target(x) - H0)
    return errors


def leapfrog_matrix(s: float, sigma: float) -> Array:
    kick = np.array([[1, 0], [-s / (2 * sigma**2), 1]])
    drift = np.array([[1, s], [0, 1]])
    return kick @ drift @ kick


def hmc_acceptance(x: Array, v: Array, x_new: Array, v_new: Array, log_target: Callable) -> float:
    H = v @ v / 2 - log_target(x)
    H_new = v_new @ v_new / 2 - log_target(x_new)
    return np.exp(min(0, H - H_new))


def first_u_turn(momenta: Array) -> int:
    for k in range(1, len(momenta)):
        rho = momenta[: k + 1].sum(axis=0)
        if rho @ momenta[0] <= 0 or rho @ momenta[k] <= 0:
            return k
    return len(momenta)


STEP_SLIPS = {
    "Euler": "This is Euler's method: it updates x and v from their old values. Leapfrog updates v "
    "by half a step, then x with that new v, and then v with the gradient at the new x.",
    "full": "You update the momentum by a full step twice. Each of its two updates is a half step.",
    "sign": "The gradient has the wrong sign. The force is +∇log p̃, towards higher density.",
    "stale": "Your second half step uses the gradient at the old x. Evaluate it at the new x.",
    "one half": "You left out the second half step of the momentum.",
}


def slipped_step(
    x: Array, v: Array, s: float, force: Callable, velocity: Callable, slip: str
) -> tuple[Array, Array]:
    """One leapfrog step, with the mistake of that name if it is one of STEP_SLIPS."""
    if slip == "Euler":
        return x + s * velocity(v), v + s * force(x)
    half = {"full": s, "sign": -s / 2}.get(slip, s / 2)
    v = v + half * force(x)
    x_new = x + s * velocity(v)
    return x_new, v + (slip != "one half") * half * force(x if slip == "stale" else x_new)


def _slipped_errors(
    x: Array, v: Array, s: float, steps: int, log_target: Callable, gradient: Callable, slip: str
) -> Array:
    kinetic = {"no kinetic": 0, "no half": 1}.get(slip, 0.5)
    sign = 1 if slip == "potential" else -1
    H = [kinetic * v @ v + sign * log_target(x)]
    for _ in range(steps):
        x, v = slipped_step(x, v, s, gradient, np.positive, slip)
        H.append(kinetic * v @ v + sign * log_target(x))
    return np.diff(H) if slip == "last step" else np.subtract(H[1:], H[0])


def _slipped_matrix(s: float, sigma: float, slip: str) -> Array:
    variance = sigma if slip == "sd" else sigma**2
    x, v = np.eye(2)
    matrix = np.array(slipped_step(x, v, s, lambda x: -x / variance, np.positive, slip))
    return matrix.T if slip == "transposed" else matrix


def _slipped_acceptance(
    x: Array, v: Array, x_new: Array, v_new: Array, log_target: Callable, slip: str
) -> float:
    kinetic = {"no kinetic": 0, "no half": 1}.get(slip, 0.5) * (v @ v - v_new @ v_new)
    gain = log_target(x_new) - log_target(x)
    if slip == "underflow":
        return min(1, np.exp(log_target(x_new) + kinetic) / np.exp(log_target(x)))
    log_ratio = {"upside down": -kinetic - gain, "potential": kinetic - gain}.get(
        slip, kinetic + gain
    )
    return np.exp(log_ratio if slip == "no cap" else min(0, log_ratio))


def _slipped_turn(momenta: Array, slip: str) -> int:
    for k in range(1, len(momenta)):
        rho = momenta[0] if slip == "no sum" else momenta[: k + 1].sum(axis=0)
        first, last = rho @ momenta[0] <= 0, rho @ momenta[k] <= 0
        if {"first": first, "last": last, "both": first and last}.get(slip, first or last):
            return k
    return len(momenta)


ENERGY_SLIPS = {
    "no kinetic": "You left out the kinetic energy. H is −log p̃(x) + ½‖v‖².",
    "no half": "The kinetic energy is half of ‖v‖².",
    "potential": "The potential energy is minus log p̃, so it is low where the density is high.",
}

EXERCISES = [
    Exercise(
        solution=energy_errors,
        working="""In the first case H₀ = ½. The half step gives v = −½, so x = ½, and the second
half step gives v = −¾. Then H = ⅛ + 9/32, and the error is −3/32.""",
        cases=lambda: with_arrays(
            ([1.0], [0.0], 1.0, 1, log_normal, normal_gradient),
            ([1.0, -0.5], [0.3, 0.8], 0.4, 4, log_normal, normal_gradient),
            ([0.5, 1.2, -0.4], [-1.0, 0.4, 0.7], 0.15, 12, log_quartic, quartic_gradient),
        ),
        hints=[
            "Compute H₀ before the loop. Each pass makes three updates, and then computes H.",
            "`v = v + s / 2 * gradient(x)`, then `x = x + s * v`, then the first line again. "
            "H is `v @ v / 2 - log_target(x)`.",
        ],
        mistakes=slips(
            _slipped_errors,
            STEP_SLIPS
            | ENERGY_SLIPS
            | {"last step": "You compare H with its value one step before. Compare it with H₀."},
        ),
    ),
    Exercise(
        solution=leapfrog_matrix,
        working="""The gradient is −x/σ², so each of the three updates is a triangular matrix with
determinant 1. With a = s²/(2σ²), their product is [[1 − a, s], [−(s/σ²)(1 − a/2), 1 − a]]. Its
eigenvalues have the product 1 and the sum 2 − 2a. They lie on the unit circle while that sum is
above −2, which means s < 2σ. For a larger s one is below −1, and the trajectory diverges.""",
        cases=lambda: [(1.0, 1.0), (0.3, 2.0), (0.7, 0.25)],
        hints=[
            "Here ∇log p̃(x) = −x/σ². Write each of the three updates as a matrix that acts on the "
            "column (x, v).",
            "The half step is [[1, 0], [−s/(2σ²), 1]], and the update of x is [[1, s], [0, 1]]. "
            "Multiply the three matrices.",
        ],
        mistakes=slips(
            _slipped_matrix,
            STEP_SLIPS
            | {
                "sd": "The gradient is −x/σ². You divided by σ.",
                "transposed": "This is the transpose. The first row gives the new x.",
            },
        ),
    ),
    Exercise(
        solution=hmc_acceptance,
        working="""The pair (x, v) has a density proportional to exp(−H), so the Metropolis ratio is
exp(H − H′). Taking the minimum before the exponential avoids an overflow.""",
        cases=lambda: with_arrays(
            ([0.0], [1.0], [1.0], [0.5], log_normal),
            ([1.0, 0.5], [0.3, -1.2], [0.2, 0.1], [0.9, 0.8], log_normal),
            ([0.5, 1.2, -0.4], [-1.0, 0.4, 0.7], [0.9, -0.3, 0.2], [1.5, -1.1, 0.3], log_quartic),
        ),
        hints=[
            "Compute H = −log p̃(x) + ½‖v‖² at both ends.",
            "A fall in H is always accepted, and a rise with probability exp(−rise).",
        ],
        mistakes=slips(
            _slipped_acceptance,
            ENERGY_SLIPS
            | {
                "upside down": "The ratio is upside down. It is exp(H − H′), old minus new.",
                "underflow": "Both densities underflow to 0. Subtract the energies before you take "
                "the exponential.",
                "no cap": "A probability is at most 1. Take the minimum with 1.",
            },
        ),
    ),
    Exercise(
        solution=first_u_turn,
        working="""ρ points from the first point to point k. The trajectory can grow at either end,
so it has turned as soon as one of the two ends no longer moves along ρ.""",
        cases=lambda: with_arrays(
            ([[1, 0], [1, 1], [0, 1], [-1, 0], [-1, -1]],),
            ([[1, 0], [1, 1], [1, 2]],),
            ([[1, 0], [0, 2], [-1, 2], [-2, 1], [-1, -3]],),
            ([[2, 0], [-1, 0], [-3, 0]],),
            ([[2, 0], [-1, 1], [0, 1]],),
            ([[0, 0], [1, 1], [1, 2]],),
            ([[1, 0], [1, 1], [-3, 0]],),
            (
                [
                    [0.3, 0.1, 0],
                    [0.2, 0.3, 0.1],
                    [0, 0.3, 0.2],
                    [-0.2, 0.2, 0.1],
                    [-0.2, -0.3, 0],
                    [0, -0.4, 0],
                ],
            ),
        ),
        hints=[
            "For each k from 1, ρ is the sum of rows 0 to k, including both.",
            "Return k as soon as `rho @ momenta[0] <= 0` or `rho @ momenta[k] <= 0`.",
        ],
        mistakes=slips(
            _slipped_turn,
            {
                "first": "You test only the first momentum. The rule must treat both ends alike.",
                "last": "You test only the last momentum. The rule must treat both ends alike.",
                "both": "You wait until both ends have turned. One is enough.",
                "no sum": "You compare the first momentum with the last. Compare each with ρ.",
            },
        ),
    ),
]
