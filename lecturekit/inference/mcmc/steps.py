"""Metropolis–Hastings: the accept step, and the moves that it judges.

Each function moves all the chains at once: x has shape (chains, d), one row a chain.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lecturekit.support.arrays import Array

if TYPE_CHECKING:
    from lecturekit.inference.mcmc.proposals import Proposal

Function = Callable[[Array], Array]

# Leapfrog nearly conserves the energy H. If H rises by this much, it has diverged (Stan's limit).
LARGEST_ENERGY_ERROR = 1_000.0


@dataclass(slots=True)
class State:
    """Where the chains are, log p̃ there, and the proposal q for their next step."""

    x: Array
    log_p: Array
    proposal: "Proposal"


@dataclass(slots=True)
class Move:
    """Candidates x′, and Hastings' term log q(x | x′) − log q(x′ | x): None if q is symmetric."""

    candidate: Array
    log_hastings: Array | None = None
    details: Any = None  # whatever else the proposal needs to know about this move later


@dataclass(slots=True)
class Decision:
    """What one step proposed to each chain, and whether it accepted."""

    move: Move
    log_ratio: Array
    u: Array
    accepted: NDArray[np.bool_]


def metropolis_step(log_target: Function, state: State, rng: Generator) -> tuple[State, Decision]:
    """Propose x′ ~ q(· | x). Accept with probability min(1, p̃(x′) q(x | x′) / p̃(x) q(x′ | x))."""
    move = state.proposal.propose(state.x, rng)  # x′ ~ q(· | x)
    log_p_new = log_target(move.candidate)
    log_ratio = log_p_new - state.log_p  # log p̃(x′) / p̃(x): the normaliser cancels
    if move.log_hastings is not None:
        log_ratio += move.log_hastings  # log q(x | x′) / q(x′ | x)
    u = rng.random(len(state.x))
    accepted = np.log(u) < log_ratio  # with probability min(1, ratio)
    x = np.where(accepted[:, None], move.candidate, state.x)  # a rejection repeats x
    log_p = np.where(accepted, log_p_new, state.log_p)
    proposal = state.proposal.after(move, accepted)  # the same q, with anything that it stores
    return State(x, log_p, proposal), Decision(move, log_ratio, u, accepted)


def multiplicative_move(x: Array, step: Array) -> Move:
    """x′ = x exp(step), for a symmetric step. Then q(x | x′) / q(x′ | x) = Π x′ / x."""
    return Move(x * np.exp(step), step.sum(axis=1))  # log(x′ / x) is the step itself


def langevin_move(x: Array, s: float, gradient: Function, rng: Generator) -> Move:
    """q(x′ | x) = N(x′ | x + ½ s² ∇log p̃(x), s² I)."""
    z = rng.standard_normal(x.shape)
    candidate = x + s * (s / 2 * gradient(x) + z)
    z_back = (x - candidate) / s - s / 2 * gradient(candidate)  # the noise that leads back to x
    return Move(candidate, (np.vecdot(z, z) - np.vecdot(z_back, z_back)) / 2)


def leapfrog(
    x: Array, v: Array, slope: Array, s: Array | float, gradient: Function
) -> tuple[Array, Array, Array]:
    """One step of size s, from position x with momentum v, where ∇log p̃(x) is `slope`."""
    v = v + s / 2 * slope
    x = x + s * v
    slope = gradient(x)
    v = v + s / 2 * slope
    return x, v, slope


def hamiltonian_move(x: Array, v: Array, s: Array, steps: int, gradient: Function) -> Move:
    """Leapfrog from (x, v) to (x′, v′). Accept (x′, −v′) with probability min(1, exp(H − H′)).

    The energy is H = −log p̃(x) + ½‖v‖². The accept step has the first term already, so the
    change in the second takes the place of Hastings' term. The flip of v′ makes the move
    symmetric, but needs no code: it does not change H, and the next step draws a new v.
    """
    x_new, v_new, slope = x, v, gradient(x)
    for _ in range(steps):
        x_new, v_new, slope = leapfrog(x_new, v_new, slope, s, gradient)
    return Move(x_new, (np.vecdot(v, v) - np.vecdot(v_new, v_new)) / 2)
