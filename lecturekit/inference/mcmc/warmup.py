"""The warm-up that learns a random walk for the target.

It first finds each coordinate's scale, by moving one at a time. Then it runs windows of growing
length, each with a walk shaped like the draws of the last, until the shape has settled. Throughout,
steps grow when too many are accepted and shrink when too few are. A chain that adapts is not
Markov, so none of these draws is kept.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lecturekit.engine.chains import Advance, Step
from lecturekit.engine.run_lengths import require_proper, windows
from lecturekit.inference.mcmc.proposals import Proposal, RandomWalk
from lecturekit.inference.mcmc.steps import Decision, Move, State
from lecturekit.support.arrays import Array
from lecturekit.support.memory import require_memory

# A small first step grows in a few sweeps; a large one can land where a user's formula overflows.
FIRST_SCALE = 1e-3
MOST_SWEEPS = 100
WINDOW_GROWTH = 1.25
LONGEST_WINDOW = 2_500
# The shape has settled when a window changes the variance in no direction by more than this factor.
SETTLED = 2.5


def most_steps(d: int) -> int:
    """Where a warm-up that has not settled gives up."""
    return min(2_000 * d, 30_000)


def best_acceptance(d: int) -> float:
    """About the best rate on a normal target: 0.44 in one dimension, falling to 0.234."""
    return 0.234 + 0.207 / d


@dataclass
class _Walk(Proposal):
    """x′ = x + z A, for standard normal z: each row of A is a direction to move in."""

    directions: Array

    def propose(self, x: Array, rng: np.random.Generator) -> Move:
        return Move(x + rng.standard_normal((len(x), len(self.directions))).dot(self.directions))


def learn_walk(
    steps: int | None, step: Step[State], state: State, advance: Advance[State]
) -> tuple[Step[State], State]:
    """Warm up for so many steps, or with None until settled. The new state has the learnt walk."""
    warmup = _Warmup(state, partial(advance, step), steps)
    walk = warmup.tune()
    return step, State(warmup.x, warmup.log_p, walk)


class _Warmup:
    """Chains at x, and how many steps of their warm-up they have made."""

    def __init__(
        self, state: State, advance: Callable[[State], tuple[State, Decision]], steps: int | None
    ) -> None:
        self.x, self.log_p, self.advance = state.x, state.log_p, advance
        self.may_stop_early = steps is None
        self.budget = most_steps(state.x.shape[1]) if steps is None else steps
        self.steps = 0

    def tune(self) -> RandomWalk:
        """Run the warm-up, and give the walk that it learnt."""
        chains, d = self.x.shape
        # A window that holds about ten effective draws for each dimension.
        enough = min(max(20 * d, 40 * d * d // chains, 200 // chains), LONGEST_WINDOW)
        require_memory(3 * chains * LONGEST_WINDOW * d + 6 * d * d, f"Tuning {chains:,} chains")
        last = min(max(30, 400 // chains), self.budget // 5)
        factor = np.diag(self._scales(min(MOST_SWEEPS, self.budget // (4 * d))))
        longest = enough if self.may_stop_early else LONGEST_WINDOW
        for length in windows(self.budget - last - self.steps, 10 + 4 * d, WINDOW_GROWTH, longest):
            factor, draws, log_ps = self._window(factor, round(length))
            factor, change = reshape(factor, draws)
            if self.may_stop_early and length >= enough and change < SETTLED and level(log_ps, d):
                break
        step = self._window(factor, last)[0] * 2.38 / math.sqrt(d)
        covariance = step.T @ step
        # Rounding must not cost a very thin shape its positive definiteness.
        return RandomWalk(covariance + 1e-14 * np.diag(covariance.diagonal()))

    def _scales(self, sweeps: int) -> Array:
        """Each coordinate's standard deviation, with the others held still."""
        d = self.x.shape[1]
        scales = FIRST_SCALE * np.maximum(1, np.abs(self.x).mean(axis=0))
        turns, errors = np.zeros(d), np.zeros(d)
        for _ in range(sweeps):
            for j in range(d):
                error = self._step(_Walk(scales[j] * np.eye(1, d, j))) - best_acceptance(1)
                turns[j] += error * errors[j] < 0
                errors[j] = error
                scales[j] *= math.exp(2.5 * error / (1 + turns[j] / 2))
            if turns.min() >= 3:
                break
        return scales / 2.38

    def _window(self, factor: Array, length: int) -> tuple[Array, Array, Array]:
        """Walk as suits the covariance factorᵀ factor. Gives it resized, the draws and log p̃."""
        chains, d = self.x.shape
        draws, log_ps = np.empty((length, chains, d)), np.empty((length, chains))
        best, size, wanted = factor * 2.38 / math.sqrt(d), 1.0, best_acceptance(d)
        for t in range(length):
            size *= math.exp((self._step(_Walk(size * best)) - wanted) * 2 / (t + 2) ** 0.7)
            draws[t], log_ps[t] = self.x, self.log_p
        require_proper(np.abs(size * factor).max())
        return size * factor, draws, log_ps

    def _step(self, walk: _Walk) -> float:
        """Advance the chains, and give the share that moved."""
        state, decision = self.advance(State(self.x, self.log_p, walk))
        self.x, self.log_p, self.steps = state.x, state.log_p, self.steps + 1
        return np.count_nonzero(decision.accepted) / len(self.x)


def reshape(factor: Array, draws: Array) -> tuple[Array, float]:
    """The factor of the covariance of draws (length, chains, d), and how far it is from the last.

    Each chain is centred on its own mean, so that chains in different modes do not stretch it.
    """
    length, chains, d = draws.shape
    offsets = (draws - draws.mean(axis=0)).reshape(-1, d)
    whitened = offsets @ np.linalg.inv(factor)
    variances, axes = np.linalg.eigh(whitened.T @ whitened / len(offsets))
    # The last shape counts as a few draws, which keeps a short window from losing a direction.
    effective = length * chains / (3 * d)
    variances = (effective * variances.clip(0) + d) / (effective + d)
    # The symmetric root is the same whichever signs a machine gives the eigenvectors.
    return (axes * np.sqrt(variances)) @ axes.T @ factor, variances.max() / variances.min()


def level(log_ps: Array, d: int) -> bool:
    """Whether every chain has stopped climbing. Once it has, log p̃ has an sd of about √(d/2)."""
    first, second = np.array_split(log_ps, 2)
    return bool((second.mean(axis=0) - first.mean(axis=0)).max() < 3 * math.sqrt(d / 2))
