"""Whole trajectories by leapfrog or by Euler's method, and plain HMC with either."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lecturekit.inference.hamiltonian.steps import Density, Transition, nuts_step, state_at
from lecturekit.inference.mcmc.steps import LARGEST_ENERGY_ERROR, leapfrog
from lecturekit.support.arrays import Array

DEEPEST = 7


def euler(x: Array, v: Array, slope: Array, s: float, gradient: Callable) -> tuple[Array, ...]:
    """The mistake: both updates use the old values."""
    x_new = x + s * v
    return x_new, v + s * slope, gradient(x_new)


METHODS: dict[str, Callable] = {"leapfrog": leapfrog, "Euler": euler}


@dataclass(frozen=True)
class Trajectory:
    """Positions and momenta (steps + 1, …, d), and the energy errors H − H₀ (steps + 1, …)."""

    x: Array
    v: Array
    errors: Array

    @property
    def diverged(self) -> NDArray[np.bool_]:
        """Whether the energy error ever passed the limit."""
        return np.asarray((self.errors > LARGEST_ENERGY_ERROR).any(axis=0))


@np.errstate(all="ignore")
def simulate(
    target: Density, x: ArrayLike, v: ArrayLike, s: Any, steps: int, method: str = "leapfrog"
) -> Trajectory:
    """The trajectory from one point (d,), or from each of many (chains, d)."""
    x = np.asarray(x, float)
    states = [(x, np.asarray(v, float), target.gradient(x))]
    for _ in range(steps):
        states.append(METHODS[method](*states[-1], s, target.gradient))
    xs, vs, _ = map(np.array, zip(*states, strict=True))
    H = np.vecdot(vs, vs) / 2 - target.log_density(xs)
    return Trajectory(xs, vs, np.where(np.isfinite(H), H - H[0], np.inf))


@dataclass(frozen=True)
class PlainChains:
    """The draws (chains, n, d), and the states from which a trajectory diverged (count, d)."""

    draws: Array
    divergent_starts: Array


def plain_hmc(
    target: Density,
    starts: Array,
    n: int,
    s: float,
    steps: int,
    seed: int,
    method: str = "leapfrog",
) -> PlainChains:
    """HMC for all the chains at once, after a warm-up of n / 4 steps.

    Each trajectory varies s by up to a fifth, so that no orbit keeps returning to its start.
    """
    rng, x, draws, divergent = np.random.default_rng(seed), starts, [], []
    for _ in range(n // 4 + n):
        v, sizes = rng.standard_normal(x.shape), s * rng.uniform(0.8, 1.2, (len(x), 1))
        path = simulate(target, x, v, sizes, steps, method)
        divergent.append(x[path.diverged])
        accepted = np.log(rng.random(len(x))) < -path.errors[-1]
        x = np.where(accepted[:, None], path.x[-1], x)
        draws.append(x)
    return PlainChains(np.stack(draws[-n:], axis=1), np.vstack(divergent[-n:]))


def tree_from(target: Density, x: Array, s: float, seed: int) -> Transition:
    """One step of NUTS from x, with all its doublings."""
    with np.errstate(all="ignore"):
        return nuts_step(target, s, state_at(target, x), np.random.default_rng(seed), DEEPEST)[1]
