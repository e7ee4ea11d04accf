"""Sequential Monte Carlo, through the targets p̃_β(x) = p(x) L(x)^β.

β is the inverse temperature: it rises from 0, the prior p, to 1, the posterior. Each stage is
lecture 4's importance sampling and resampling, and then lecture 5's Metropolis steps.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lecturekit.inference.importance.steps import (
    effective_sample_size,
    normalise_weights,
    systematic_resample,
)
from lecturekit.inference.mcmc.proposals import Proposal
from lecturekit.inference.mcmc.steps import State, metropolis_step
from lecturekit.support.arrays import Array

# Each stage raises β until the ESS of its weights has fallen to this share of the particles.
ESS_SHARE = 0.7


@dataclass(frozen=True, slots=True)
class Particles:
    """Equally weighted points x (n, d), with log p(x) and log L(x) at each."""

    x: Array
    log_prior: Array
    log_likelihood: Array

    def __getitem__(self, rows: Any) -> "Particles":
        return Particles(self.x[rows], self.log_prior[rows], self.log_likelihood[rows])


Model: TypeAlias = Callable[[Array], Particles]  # evaluates the prior and the likelihood


def tempered(particles: Particles, beta: float) -> Array:
    """log p̃_β(x) = log p(x) + β log L(x)."""
    return particles.log_prior + beta * particles.log_likelihood


def reweight(log_likelihood: Array, rise: float) -> tuple[Array, float]:
    """From β to β′ = β + rise, w = p̃_β′ / p̃_β = L^rise. Gives w̄, and log of the mean weight.

    The mean weight estimates Z_β′ / Z_β, so the product over the stages is the evidence.
    """
    return normalise_weights(rise * log_likelihood)


def next_temperature(log_likelihood: Array, beta: float, share: float = ESS_SHARE) -> float:
    """The largest β′ ≤ 1 whose weights keep this share of the ESS, by bisection."""
    wanted = share * np.isfinite(log_likelihood).sum()  # any rise at all removes those with L = 0

    def keeps_enough(rise: float) -> bool:
        return effective_sample_size(reweight(log_likelihood, rise)[0]) >= wanted

    if keeps_enough(1 - beta):
        return 1.0
    low, high = -700.0, math.log(1 - beta)  # in the logarithm, since a rise may be tiny
    while high - low > 1e-3:
        middle = (low + high) / 2
        low, high = (middle, high) if keeps_enough(math.exp(middle)) else (low, middle)
    return beta + math.exp(low)


def resample(weights: Array, rng: Generator) -> NDArray[np.intp]:
    """The ancestor of each new particle. Particle i has n w̄ᵢ offspring on average."""
    return systematic_resample(weights, len(weights), rng.random())


def move(
    model: Model, beta: float, old: Particles, proposal: Proposal, rng: Generator
) -> tuple[Particles, NDArray[np.bool_]]:
    """One Metropolis step of every particle, which leaves p̃_β unchanged. Says which moved."""
    new = old

    def log_target(candidates: Array) -> Array:
        nonlocal new
        new = model(candidates)
        return tempered(new, beta)

    state, decision = metropolis_step(log_target, State(old.x, tempered(old, beta), proposal), rng)
    log_prior = np.where(decision.accepted, new.log_prior, old.log_prior)
    log_likelihood = np.where(decision.accepted, new.log_likelihood, old.log_likelihood)
    return Particles(state.x, log_prior, log_likelihood), decision.accepted
