"""Plain sequential Monte Carlo on two unequal modes, with every weighting, resampling and move."""

from dataclasses import dataclass

import numpy as np

from lecturekit.inference.estimation.steps import log_normal
from lecturekit.inference.mcmc.proposals import RandomWalk
from lecturekit.inference.tempering.steps import (
    Particles,
    move,
    next_temperature,
    resample,
    reweight,
)
from lecturekit.support.arrays import Array

PRIOR_SD, MODE_SD = 3.0, 0.2
MODES, MASSES = np.array([[-3.0, -1.5], [3.0, 1.5]]), np.array([0.2, 0.8])


def two_mode_log_likelihood(theta: Array) -> Array:
    """L(θ) at points (…, 2): the logarithm of a mixture of two narrow normals."""
    terms = np.log(MASSES) + log_normal(theta[..., None, :], MODES, MODE_SD**2).sum(axis=-1)
    return np.logaddexp(terms[..., 0], terms[..., 1])


# The modes are equally far from the prior's mean, so the posterior keeps their masses.
LOG_EVIDENCE = float(log_normal(MODES[0], 0, PRIOR_SD**2 + MODE_SD**2).sum())


def evaluated(theta: Array) -> Particles:
    """The points, with their log prior and log-likelihood."""
    log_prior = log_normal(theta, 0, PRIOR_SD**2).sum(axis=-1)
    return Particles(theta, log_prior, two_mode_log_likelihood(theta))


@dataclass(frozen=True)
class Snapshot:
    """The particles (n, 2) and their weights after one operation, with β and log Z_β."""

    operation: str
    theta: Array
    weights: Array
    beta: float
    log_z: float

    @property
    def larger_mass(self) -> float:
        """The weight of the particles that are nearer to the larger mode."""
        return float(self.weights @ (self.theta @ MODES[1] > 0))


def cool(n: int, moves: int, tempering: bool, seed: int) -> list[Snapshot]:
    """From the prior to the posterior. Without tempering, β goes to 1 in a single stage."""
    rng, equal, beta, log_z = np.random.default_rng(seed), np.full(n, 1 / n), 0.0, 0.0
    particles = evaluated(rng.normal(0, PRIOR_SD, (n, 2)))
    history = [Snapshot("Drawn from the prior", particles.x, equal, beta, log_z)]
    while beta < 1:
        new_beta = next_temperature(particles.log_likelihood, beta, 0.5) if tempering else 1.0
        weights, log_mean_weight = reweight(particles.log_likelihood, new_beta - beta)
        beta, log_z = new_beta, log_z + log_mean_weight
        history.append(Snapshot("Weighted", particles.x, weights, beta, log_z))
        particles = particles[resample(weights, rng)]
        history.append(Snapshot("Resampled", particles.x, equal, beta, log_z))
        walk = RandomWalk(1.7 / np.sqrt(beta / MODE_SD**2 + 1 / PRIOR_SD**2))  # suits one mode
        for _ in range(moves):
            particles = move(evaluated, beta, particles, walk, rng)[0]
        if moves:
            history.append(Snapshot("Moved", particles.x, equal, beta, log_z))
    return history
