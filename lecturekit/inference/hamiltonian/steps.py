"""The No-U-Turn sampler, its tuning, and the changes of variable for bounded parameters.

One chain moves at a time: the position x and the momentum v have shape (d,). The mass is 1.
A mass matrix M is the change of variables x = A z with A Aᵀ = M⁻¹, and unit mass in z.
"""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from lecturekit.inference.mcmc.steps import LARGEST_ENERGY_ERROR, leapfrog
from lecturekit.support.arrays import Array

MAX_DEPTH = 10


class Density(Protocol):
    """log p̃ and its gradient, as each of `lk.targets` has them."""

    def log_density(self, x: Array, /) -> Any: ...

    def gradient(self, x: Array, /) -> Any: ...


@dataclass(slots=True)
class State:
    """Where the chain is, with log p̃ and ∇log p̃ there."""

    x: Array
    log_p: float
    slope: Array


@dataclass(slots=True)
class Point(State):
    """A state with a momentum v, and its energy H = −log p̃(x) + ½‖v‖²."""

    v: Array
    energy: float


@dataclass(slots=True)
class Tree:
    """Consecutive points of a trajectory, one of them chosen with probability ∝ exp(−H)."""

    points: list[Point]
    chosen: Point
    log_weight: float  # log Σ exp(H₀ − H), where H₀ is the energy at the start
    rho: Array  # Σ v
    turned: bool = False
    diverged: bool = False


@dataclass(slots=True)
class Transition:
    """One step of NUTS. The last doubling was discarded if it turned or diverged within itself."""

    start: Point
    doublings: list[Tree]  # each in the order in which its points were computed
    tree: Tree  # the start, and the doublings that were kept


def state_at(target: Density, x: Array) -> State:
    """The state of a chain at x."""
    return State(x, target.log_density(x), target.gradient(x))


def with_momentum(state: State, v: Array) -> Point:
    """The start of a trajectory."""
    return Point(state.x, state.log_p, state.slope, v, energy(state.log_p, v))


def energy(log_p: float, v: Array) -> float:
    """H = −log p̃(x) + ½‖v‖². Where that is undefined, H is infinite."""
    H = float(v.dot(v)) / 2 - log_p
    return H if math.isfinite(H) else math.inf


def leap(target: Density, point: Point, s: float) -> Point:
    """One leapfrog step of size s. A negative s goes back in time."""
    x, v, slope = leapfrog(point.x, point.v, point.slope, s, target.gradient)
    log_p = target.log_density(x)
    return Point(x, log_p, slope, v, energy(log_p, v))


def nuts_step(
    target: Density, s: float, state: State, rng: Generator, max_depth: int = MAX_DEPTH
) -> tuple[State, Transition]:
    """Draw a momentum, and double the trajectory, forwards or backwards, until it turns."""
    start = with_momentum(state, rng.standard_normal(len(state.x)))
    tree, doublings = Tree([start], start, 0.0, start.v), []
    for depth in range(max_depth):
        if rng.random() < 0.5:  # grow from the other end, with time reversed
            tree.points, s = tree.points[::-1], -s
        new = grow(target, tree.points[-1], s, depth, start.energy, rng)
        doublings.append(new)
        if new.turned or new.diverged:  # from inside `new`, the start could not have been reached
            break
        # Move to the new half with probability min(1, its weight / the old half's weight).
        moves = rng.random() < math.exp(min(0, new.log_weight - tree.log_weight))
        tree = join(tree, new, new.chosen if moves else tree.chosen)
        if tree.turned:
            break
    return tree.chosen, Transition(start, doublings, tree)


def grow(target: Density, end: Point, s: float, depth: int, H0: float, rng: Generator) -> Tree:
    """The 2^depth points after `end`, or fewer if some of them turn or diverge."""
    if depth == 0:
        point = leap(target, end, s)
        error = point.energy - H0
        return Tree([point], point, -error, point.v, False, error > LARGEST_ENERGY_ERROR)
    first = grow(target, end, s, depth - 1, H0, rng)
    if first.turned or first.diverged:
        return first
    second = grow(target, first.points[-1], s, depth - 1, H0, rng)
    tree = join(first, second, first.chosen)
    if rng.random() < math.exp(second.log_weight - tree.log_weight):  # its share of the weight
        tree.chosen = second.chosen
    return tree


def join(a: Tree, b: Tree, chosen: Point) -> Tree:
    """The points of a, and then those of b."""
    points, rho = a.points + b.points, a.rho + b.rho
    turned = b.turned or u_turn(rho, points[0], points[-1])
    if not turned and len(points) > 2:
        # A whole orbit looks straight from its ends, so test each half with one point of the other.
        last, first = a.points[-1], b.points[0]
        turned = u_turn(a.rho + first.v, points[0], first) or u_turn(
            last.v + b.rho, last, points[-1]
        )
    return Tree(points, chosen, log_sum(a.log_weight, b.log_weight), rho, turned, b.diverged)


def log_sum(a: float, b: float) -> float:
    """log(exp a + exp b), with no overflow."""
    return (a if a > b else b) + math.log1p(math.exp(-abs(a - b)))


def u_turn(rho: Array, one_end: Point, other_end: Point) -> bool:
    """Whether going on would bring the ends closer. ρ = Σ v points from one end to the other."""
    return rho.dot(one_end.v) <= 0 or rho.dot(other_end.v) <= 0


def acceptance(transition: Transition) -> float:
    """The mean of min(1, exp(H₀ − H)) over the new points: what the step size is tuned on."""
    H0 = transition.start.energy
    energies = [point.energy for new in transition.doublings for point in new.points]
    each = [math.exp(H0 - H) if H0 < H else 1 for H in energies]
    return sum(each) / len(each)


@dataclass(slots=True)
class StepSize:
    """The state of dual averaging after t steps."""

    centre: float  # μ, the log step size that the search is drawn towards
    log_s: float  # to try next
    log_s_bar: float  # a weighted average of those tried, to keep at the end
    shortfall: float = 0.0  # the mean of (wanted − observed) acceptance
    t: int = 0


def dual_averaging(old: StepSize, shortfall: float) -> StepSize:
    """Shrink the step while too little is accepted, and grow it while too much is."""
    # Hoffman and Gelman (2014) have γ = 0.05, which spends more gradients on far too small steps.
    t, gamma, t0, kappa = old.t + 1, 0.15, 10, 0.75
    mean = old.shortfall + (shortfall - old.shortfall) / (t + t0)
    log_s = old.centre - math.sqrt(t) / gamma * mean
    log_s_bar = old.log_s_bar + (log_s - old.log_s_bar) * t**-kappa
    return StepSize(old.centre, log_s, log_s_bar, mean, t)


def half_line(u: Array, bound: Array, sign: Array) -> tuple[Array, Array, Array, Array | float]:
    """x = bound ± exp(u). Gives x, J = dx/du, log |J|, and the derivative of log |J|.

    The density of u is p̃(x) |J|.
    """
    J = sign * np.exp(u)
    return bound + J, J, u, 1.0


def interval(u: Array, low: Array, high: Array) -> tuple[Array, Array, Array, Array | float]:
    """x = low + (high − low) σ(u), where σ is the logistic function. Gives as `half_line` does."""
    t = 1 / (1 + np.exp(np.abs(u)))  # σ(−|u|): measuring from the nearer bound loses no digits
    x = np.where(u < 0, low + (high - low) * t, high - (high - low) * t)
    J = (high - low) * t * (1 - t)
    return x, J, np.log(J), -np.tanh(u / 2)
