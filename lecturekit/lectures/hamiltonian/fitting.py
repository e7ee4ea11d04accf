"""Draw outlines from their posterior: by NUTS, by a random walk, and by the lab's functions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lecturekit.inference.hamiltonian.nuts import nuts
from lecturekit.inference.mcmc.metropolis import metropolis
from lecturekit.inference.mcmc.proposals import RandomWalk
from lecturekit.lectures.hamiltonian.outline import Outline
from lecturekit.lectures.hamiltonian.pictures import Specimen
from lecturekit.support.arrays import Array

CHAINS, WARMUP, DRAWS = 2, 60, 200
LAB_WARMUP, LAB_DRAWS, LAB_STEPS = 50, 400, 5


@dataclass(frozen=True)
class Comparison:
    """The draws (chains, n, d) of two samplers that had the same number of evaluations."""

    nuts: Array
    walk: Array
    evaluations: int


def at_equal_cost(model: Outline, tuned_walk: bool, seed: int) -> Comparison:
    """NUTS, and then a random walk that may evaluate log p̃ as often as NUTS did log p̃ or ∇log p̃.

    Both sample u, where θ = mode + A u. A walk that is not tuned has equal steps in every θ_k.
    """
    mode = model.mode()
    A, start = model.mass_factor(mode), np.zeros_like(mode)

    def log_target(u: Array) -> float:
        return model.log_density(mode + A @ u)

    def gradient(u: Array) -> Array:
        return model.gradient(mode + A @ u) @ A

    run = nuts(log_target, start, DRAWS, gradient=gradient, chains=CHAINS, warmup=WARMUP, rng=seed)
    # The step's covariance in u, scaled so that about 23% of the candidates are accepted.
    shape = np.eye(len(A)) if tuned_walk else np.linalg.inv(A.T @ A)
    walk, steps = RandomWalk(2.4**2 * shape / np.trace(shape)), run.evaluations // CHAINS
    warmup = steps // 10
    other = metropolis(
        log_target, start, steps - warmup, proposal=walk, chains=CHAINS, warmup=warmup, rng=seed
    )
    nuts_draws, walk_draws = (mode + np.asarray(each.draws) @ A.T for each in (run, other))
    return Comparison(nuts_draws, walk_draws, run.evaluations)


@dataclass(frozen=True)
class LabChain:
    """One chain (1, n, d), the share of its moves that it accepted, and its gradient's error."""

    draws: Array
    accepted: float
    gradient_error: float


def sample_outline(
    outline_gradient: Callable,
    gradient_error: Callable,
    leapfrog_with_mass: Callable,
    hamiltonian_chain: Callable,
    cell: Specimen,
    s: float,
    mass: bool,
    seed: int,
) -> LabChain:
    """The lab's application. Without the mass matrix, A is the smallest sd times the identity."""
    model, rng = cell.posterior(), np.random.default_rng(seed)
    start = model.mode()
    A, n = model.mass_factor(start), LAB_WARMUP + LAB_DRAWS
    if not mass:
        A = np.eye(len(A)) / np.linalg.norm(np.linalg.inv(A), 2)

    def gradient(theta: Array) -> Array:
        return np.asarray(
            outline_gradient(theta, model.x, model.B, model.D, model.b, model.sigma, model.prior_sd)
        )

    def move(theta: Array, v: Array) -> tuple[Array, Array]:
        return leapfrog_with_mass(theta, v, gradient, A, s, LAB_STEPS)

    momenta, uniforms = rng.standard_normal((n, len(start))), rng.random(n)
    with np.errstate(all="ignore"):
        error = gradient_error(model.log_density, gradient, start + A @ momenta[0], 1e-5)
        draws = np.array(
            hamiltonian_chain(model.log_density, move, start, momenta, uniforms), float
        )
    kept = draws.reshape(1, n, len(start))[:, LAB_WARMUP:]
    if not np.isfinite(kept).all():
        raise ValueError("some of the draws are not finite numbers.")
    return LabChain(kept, float(np.diff(kept[0], axis=0).any(axis=1).mean()), float(error))
