"""The warm-up of one NUTS chain.

It runs windows of growing length. Each gives the next its mass matrix, and a last stretch settles
the step size. A chain that adapts is not Markov, so none of these draws is kept.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from lecturekit.engine.chains import Advance, Step
from lecturekit.engine.run_lengths import require_proper, windows
from lecturekit.inference.hamiltonian.mass import mass_factor
from lecturekit.inference.hamiltonian.steps import (
    MAX_DEPTH,
    State,
    StepSize,
    Transition,
    acceptance,
    dual_averaging,
    nuts_step,
    state_at,
)
from lecturekit.inference.hamiltonian.target import Whitened
from lecturekit.support.arrays import Array

# The draws that are kept need a step small enough not to diverge. Those that only shape the mass
# matrix can take a larger one, and fewer gradients.
WANTED_ACCEPTANCE, EARLY_ACCEPTANCE = 0.9, 0.55
FIRST_WINDOW, WINDOW_GROWTH = 10, 1.5
LAST_SHARE, SHORTEST_LAST = 0.12, 50
SHORTEST_WARMUP = 20


@dataclass(slots=True)
class Chain:
    """A chain's state, with the coordinates that it is in and the step size that suits them."""

    target: Whitened
    step_size: float
    state: State


def step_chain(
    chain: Chain, rng: Generator, max_depth: int = MAX_DEPTH
) -> tuple[Chain, Transition]:
    """One step of NUTS."""
    state, transition = nuts_step(chain.target, chain.step_size, chain.state, rng, max_depth)
    return Chain(chain.target, chain.step_size, state), transition


def warm_up(
    steps: int, step: Step[Chain], chain: Chain, advance: Advance[Chain]
) -> tuple[Step[Chain], Chain]:
    """Make so many steps, and give the chain with its mass matrix and step size tuned."""

    def window(chain: Chain, length: int, wanted: float) -> tuple[Chain, Array, Array]:
        z, slopes = np.empty((2, length, len(chain.state.x)))
        log_s = math.log(chain.step_size)
        size = StepSize(log_s, log_s, log_s)
        # The short windows have a poor mass matrix, and are not worth the deepest trees.
        brief_step = partial(step_chain, max_depth=min(MAX_DEPTH, length.bit_length() + 2))
        for t in range(length):
            chain = Chain(chain.target, math.exp(size.log_s), chain.state)
            chain, transition = advance(brief_step, chain)
            size = dual_averaging(size, wanted - acceptance(transition))
            z[t], slopes[t] = chain.state.x, chain.state.slope
        require_proper(np.abs(chain.target.to_x(z)).max())
        return Chain(chain.target, math.exp(size.log_s_bar), chain.state), z, slopes

    last = max(min(SHORTEST_LAST, steps // 2), round(LAST_SHARE * steps))
    for length in windows(steps - last, FIRST_WINDOW, WINDOW_GROWTH):
        chain = _with_new_mass(*window(chain, round(length), EARLY_ACCEPTANCE))
    return step, window(chain, last, WANTED_ACCEPTANCE)[0]


def _with_new_mass(chain: Chain, z: Array, slopes: Array) -> Chain:
    """The chain at the same x, in the coordinates that a window's draws suggest."""
    old = chain.target
    u, g = old.to_u(z), _solve(old.factor.T, slopes)
    new = Whitened(old.user, old.bounds, mass_factor(u, g, old.factor))
    state = state_at(new, _solve(new.factor, u[-1]))
    if not np.isfinite(state.slope).all():  # the new differences reach past an edge of the support
        return chain
    return Chain(new, chain.step_size, state)


def _solve(A: Array, rows: Array) -> Array:
    """A⁻¹ times each row, where A may be given by its diagonal."""
    return np.asarray(np.linalg.solve(A, rows.T).T if A.ndim == 2 else rows / A, float)
