"""Move resampled particles until they have forgotten their ancestors.

A Gaussian mixture is fitted to the particles. Each round proposes a draw from it, which can cross
between modes, and then a random walk shaped like its components. Each half of the particles uses
a mixture fitted to the other half, because a fit to a particle itself would bias the evidence.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.stats import rankdata

from lecturekit.engine.kernels import one_hot
from lecturekit.inference.mcmc.proposals import Proposal, RandomWalk
from lecturekit.inference.mcmc.steps import Move
from lecturekit.inference.mcmc.warmup import best_acceptance
from lecturekit.inference.mixtures.kmeans import seed_centres
from lecturekit.inference.mixtures.model import GaussianMixture
from lecturekit.inference.mixtures.steps import e_step, m_step, nearest_centres
from lecturekit.inference.tempering.modes import Modes
from lecturekit.inference.tempering.steps import Model, Particles, move
from lecturekit.support.arrays import Array

MOST_COMPONENTS = 8
POINTS_PER_DIMENSION = 15  # for each component
EM_STEPS = 10
ROUNDS_PER_FIT = 5
MODES_SHARE = 0.4  # of the mixture's weight, for the modes that the search found
# The moves end when the particles' rank correlation with their ancestors is this, or within noise.
FORGOTTEN = 0.1


@dataclass(frozen=True)
class Mixing:
    """How a stage's moves went."""

    moves: int
    acceptance_rate: float
    correlation: float  # with the ancestors: the largest over the coordinates and log L


@dataclass
class _MixtureDraw(Proposal):
    """x′ ~ q. Unlike `Independence`, it draws nothing ahead, since q serves for a few steps."""

    q: GaussianMixture

    def propose(self, x: Array, rng: Generator) -> Move:
        candidate = self.q.sample(len(x), rng)
        return Move(candidate, e_step(x, self.q)[1] - e_step(candidate, self.q)[1])


def most_rounds(d: int) -> int:
    """Where the moves of one stage give up."""
    return 25 + 2 * d


def mix(
    model: Model, beta: float, particles: Particles, modes: Modes | None, rng: Generator
) -> tuple[Particles, Mixing]:
    """Metropolis steps for as long as they are needed. The particles keep their order."""
    free, d = np.flatnonzero(particles.log_prior < np.inf), particles.x.shape[1]
    if len(free) < fewest_particles(d):
        return particles, Mixing(0, 0.0, 1.0)
    # Resampling puts copies side by side, so the halves share at most one ancestor.
    halves = [particles[rows] for rows in np.array_split(free, 2)]
    ancestors, size, rates = _ranks(particles[free]), 2.38 / math.sqrt(d), []
    for done in range(most_rounds(d)):
        if done % ROUNDS_PER_FIT == 0:
            fits = [_fit(other.x, rng) for other in reversed(halves)]
            if modes:
                fits = [(_blend(q, modes.at(beta)), within) for q, within in fits]
        for h, (q, within) in enumerate(fits):
            for proposal in (_MixtureDraw(q), RandomWalk(size**2 * within)):
                halves[h], accepted = move(model, beta, halves[h], proposal, rng)
                rates.append(accepted.mean())
            size *= math.exp(rates[-1] - best_acceptance(d))
        correlation = float((ancestors * _ranks(_joined(halves))).sum(axis=0).max())
        if correlation < FORGOTTEN + 1 / math.sqrt(len(free)):
            break
    held = np.flatnonzero(particles.log_prior == np.inf)
    moved = _joined([*halves, particles[held]])[np.argsort(np.r_[free, held])]
    return moved, Mixing(len(rates) // 2, float(np.mean(rates)), correlation)


def fewest_particles(d: int) -> int:
    """How many it takes for each half to have a covariance matrix."""
    return 5 * (d + 1)


def _fit(x: Array, rng: Generator) -> tuple[GaussianMixture, Array]:
    """A rough mixture for the points x (m, d), and the mean of its components' covariances."""
    d, distinct = x.shape[1], len(np.unique(x[:, 0]))
    k = min(MOST_COMPONENTS, max(1, distinct // (POINTS_PER_DIMENSION * (d + 1))))
    origin, unit = x.mean(axis=0), np.maximum(x.std(axis=0), np.spacing(np.abs(x).max(axis=0)))
    X = np.asfortranarray((x - origin) / unit)
    r = one_hot(nearest_centres(X, seed_centres(X, k, np.ones(len(X)), rng)), k)
    for _ in range(EM_STEPS if k > 1 else 1):
        weights, means, covariances = m_step(X, r[:, r.sum(axis=0) > 0.5])
        within = np.tensordot(weights, covariances, 1)
        within += np.diag(1e-12 * within.diagonal() + 1e-24)  # against rounding in a thin shape
        # The mean shape counts as one more point of each component, so that none collapses.
        covariances += (within - covariances) / (1 + len(X) * weights[:, None, None])
        r = e_step(X, GaussianMixture.unchecked(weights, means, covariances))[0]
    units = np.outer(unit, unit)
    q = GaussianMixture.unchecked(weights, origin + unit * means, covariances * units)
    return q, within * units


def _blend(fitted: GaussianMixture, modes: GaussianMixture) -> GaussianMixture:
    return GaussianMixture.unchecked(
        np.r_[(1 - MODES_SHARE) * fitted.weights, MODES_SHARE * modes.weights],
        np.r_[fitted.means, modes.means],
        np.r_[fitted.covariances, modes.covariances],
    )


def _joined(groups: list[Particles]) -> Particles:
    fields = zip(*[(p.x, p.log_prior, p.log_likelihood) for p in groups], strict=True)
    return Particles(*map(np.concatenate, fields))


def _ranks(particles: Particles) -> Array:
    """The ranks of each coordinate and of log L, scaled so that products sum to a correlation."""
    ranks = rankdata(np.c_[particles.x, particles.log_likelihood], axis=0)
    ranks -= ranks.mean(axis=0)
    return np.nan_to_num(ranks / np.linalg.norm(ranks, axis=0))  # a constant has no correlation
