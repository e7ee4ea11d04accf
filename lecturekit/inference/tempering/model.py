"""A user's prior and likelihood, in unbounded coordinates u that the particles move in."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from lecturekit.engine.calling import Calling
from lecturekit.inference.hamiltonian.bounds import Bounds
from lecturekit.inference.importance.distributions import Distribution
from lecturekit.inference.tempering.steps import Particles
from lecturekit.support.arrays import Array

# Nearer to a bound than this, or further out than its inverse, a formula's squares overflow.
MARGIN = 1e-150
ON_A_SURFACE = ("wishart_frozen", "invwishart_frozen", "vonmises_fisher_frozen")


class UserModel:
    """Evaluates the prior of u and the likelihood. It counts the likelihood's evaluations."""

    def __init__(self, log_likelihood: Callable, prior: Any, vectorized: bool) -> None:
        if isinstance(prior, Mapping):
            raise TypeError(
                "prior cannot be a dict. Give a list of distributions, one for each parameter; "
                "log_likelihood then gets a vector in that order."
            )
        is_list = isinstance(prior, list | tuple) and len(prior) > 0
        named = {f"prior[{i}]": p for i, p in enumerate(prior)} if is_list else {"prior": prior}
        self._parts = [_Part(source, name) for name, source in named.items()]
        self._splits = np.cumsum([part.width for part in self._parts])[:-1]
        low, high = np.hstack([part.limits for part in self._parts])
        self._bounds, self.width = Bounds(low, high), len(low)
        self._lowest = np.maximum(np.nextafter(low, high) + MARGIN, -1 / MARGIN)
        self._highest = np.minimum(np.nextafter(high, low) - MARGIN, 1 / MARGIN)
        scalar = not is_list and self._parts[0].distribution.width == 1
        self._likelihood = Calling(scalar, vectorized).log_density(log_likelihood, "log_likelihood")
        self.evaluations = 0

    def __call__(self, u: Array) -> Particles:
        x, log_jacobians = self._bounds.constrain(u)
        inside, log_prior = self._inside(x), np.full(len(u), -np.inf)
        if inside.any():
            columns = zip(self._parts, np.hsplit(x[inside], self._splits), strict=True)
            log_prior[inside] = sum(part.log_density(its) for part, its in columns)
        log_prior = np.where(np.isfinite(log_prior), log_prior + log_jacobians.sum(axis=1), -np.inf)
        return Particles(u, log_prior, self._log_likelihood(x, log_prior > -np.inf))

    def draw(self, n: int, rng: Generator) -> Particles:
        """n particles from the prior.

        A draw that rounds to a bound, as half of Gamma(0.001)'s do, stands for all the mass there.
        Its log prior is +∞, so no move takes it away.
        """
        drawn = np.hstack([part.draw(n, rng) for part in self._parts])
        x = drawn.clip(self._lowest, self._highest)
        particles = self(self._bounds.unconstrain(x))
        if (at_edge := ~self._inside(drawn) | (particles.log_prior == -np.inf)).any():
            particles.log_prior[at_edge] = np.inf
            particles.log_likelihood[at_edge] = self._log_likelihood(x, at_edge)[at_edge]
        return particles

    def to_x(self, u: Array) -> Array:
        """The user's parameters, (n, d)."""
        return self._whole(self._bounds.constrain(u)[0])

    def _inside(self, x: Array) -> Any:
        return ((self._lowest < x) & (x < self._highest)).all(axis=1)

    def _whole(self, x: Array) -> Array:
        columns = zip(self._parts, np.hsplit(x, self._splits), strict=True)
        return np.hstack([part.whole(its) for part, its in columns])

    def _log_likelihood(self, x: Array, wanted: Any) -> Array:
        values = np.full(len(x), -np.inf)
        if wanted.any():
            values[wanted] = self._likelihood(self._whole(x[wanted]))
            self.evaluations += int(wanted.sum())
        return values


class _Part:
    """One of the prior's independent distributions, by its free coordinates.

    A Dirichlet's last coordinate is not free: it is 1 minus the sum of the others.
    """

    def __init__(self, source: Any, name: str) -> None:
        self.distribution = Distribution(source, name)
        self._sums_to_one = type(source).__name__ == "dirichlet_frozen"
        self.width = self.distribution.width - self._sums_to_one
        support = self.distribution.support
        if support.discrete:
            raise ValueError(
                f"{name} is discrete, but smc moves its particles by continuous steps. Sum the "
                "discrete parameter out of the likelihood, or use lk.gibbs."
            )
        limits = (0.0, 1.0) if self._sums_to_one else (support.low, support.high)
        self.limits = np.array([np.broadcast_to(limit, self.width) for limit in limits], float)
        if type(source).__name__ in ON_A_SURFACE:
            raise ValueError(
                f"{name} draws points whose coordinates depend exactly on each other, but smc "
                "needs free parameters. Put the prior on a Cholesky factor, or on angles."
            )

    def draw(self, n: int, rng: Generator) -> Array:
        return self.distribution.draw(n, rng)[:, : self.width].astype(float)

    def whole(self, x: Array) -> Array:
        return np.c_[x, np.maximum(1 - x.sum(axis=1), MARGIN)] if self._sums_to_one else x

    def log_density(self, x: Array) -> Array:
        inside = x.sum(axis=1) < 1 if self._sums_to_one else np.ones(len(x), bool)
        values = np.full(len(x), -np.inf)
        if inside.any():
            values[inside] = self.distribution.log_density(self.whole(x[inside]))
        return values
