"""Ways to suggest a chain's next state. Each moves all the chains at once: x is (chains, d)."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from lecturekit.engine.calling import Calling, as_floats
from lecturekit.engine.coverage import Support
from lecturekit.engine.start_points import checked_gradient
from lecturekit.inference.importance.distributions import Distribution
from lecturekit.inference.mcmc.steps import (
    Move,
    hamiltonian_move,
    langevin_move,
    leapfrog,
    multiplicative_move,
)
from lecturekit.support.arrays import Array, read_only
from lecturekit.support.inputs import (
    LARGEST,
    as_array,
    as_count,
    as_covariances,
    as_function,
    as_number,
)
from lecturekit.support.memory import require_memory
from lecturekit.support.summary import brief, call_text

# One call to SciPy costs as much as ten steps, so independent candidates are drawn ahead.
STEPS_AHEAD = 256


class Proposal(ABC):
    """What the accept step needs of a proposal."""

    evaluations_per_step = 1  # of the log-density and its gradient, together
    support: Support | None = None  # where its candidates lie, if that is known

    @abstractmethod
    def propose(self, x: Array, rng: Generator) -> Move:
        """One candidate for each chain."""

    def prepare(self, start: Array, calling: Calling) -> "Proposal":
        """Check that this proposal suits the start, and give one that is ready for a run."""
        return self

    def after(self, move: Move, accepted: NDArray[np.bool_]) -> "Proposal":
        """The proposal for the next step. It must have the same q."""
        return self

    def __repr__(self) -> str:
        return call_text(self, {k: v for k, v in vars(self).items() if _is_setting(k, v)})


class RandomWalk(Proposal):
    """x′ = x + a normal step.

    scale: the step's standard deviation, one for each coordinate, or its (d, d) covariance.
    """

    def __init__(self, scale: ArrayLike) -> None:
        self.scale = read_only(as_array(scale, "scale"))
        if self.scale.ndim > 1:
            d = len(self.scale)
            self._factor = np.linalg.cholesky(as_covariances(scale, "scale", (d, d))).T
        elif self.scale.size == 0 or self.scale.min() <= 0:
            raise ValueError(f"scale must be greater than 0, not {brief(self.scale)}.")

    def step(self, shape: tuple[int, ...], rng: Generator) -> Array:
        """A normal step for each chain."""
        noise = rng.standard_normal(shape)
        return noise.dot(self._factor) if self.scale.ndim > 1 else noise * self.scale

    def propose(self, x: Array, rng: Generator) -> Move:
        return Move(x + self.step(x.shape, rng))

    def prepare(self, start: Array, calling: Calling) -> Self:
        if self.scale.ndim and len(self.scale) != start.shape[1]:
            raise ValueError(
                f"scale has shape {self.scale.shape}, but start has width {start.shape[1]}."
            )
        return self


class MultiplicativeWalk(RandomWalk):
    """x′ = x · exp(a normal step): a random walk on log x, for positive parameters."""

    support = Support(0, np.inf)

    def propose(self, x: Array, rng: Generator) -> Move:
        return multiplicative_move(x, self.step(x.shape, rng))

    def prepare(self, start: Array, calling: Calling) -> Self:
        require_positive(start, self)
        return super().prepare(start, calling)


class Independence(Proposal):
    """x′ ~ q, wherever the chain is. q is a SciPy distribution or a GaussianMixture."""

    def __init__(self, distribution: Any) -> None:
        self._q = Distribution(distribution, "distribution")
        self.support = self._q.support

    def propose(self, x: Array, rng: Generator) -> Move:
        return _IndependenceAt(self._q, self._q.log_density(x)).propose(x, rng)

    def prepare(self, start: Array, calling: Calling) -> Proposal:
        if self._q.width != start.shape[1]:
            raise ValueError(
                f"distribution draws points of width {self._q.width}, "
                f"but start has width {start.shape[1]}."
            )
        require_memory(6 * STEPS_AHEAD * start.size, f"Proposing for {len(start):,} chains")
        log_q = self._q.log_density(start)
        if not np.isfinite(log_q).all():
            raise ValueError(
                f"distribution has no density at start {calling.show(start[log_q.argmin()])}, "
                "so the chain could never leave it. It must cover the target."
            )
        return _IndependenceAt(self._q, log_q)


@dataclass(slots=True, repr=False)
class _IndependenceAt(Proposal):
    """The independence proposal as part of a state: it knows log q(x), and the next candidates."""

    q: Distribution
    log_q: Array
    ahead: tuple[Array, Array] | None = None  # candidates (steps, chains, d), and log q of each

    def propose(self, x: Array, rng: Generator) -> Move:
        points, log_qs = ahead = self.ahead or self._draw_ahead(x.shape, rng)
        return Move(points[-1], self.log_q - log_qs[-1], ahead)  # log q(x) / q(x′)

    def after(self, move: Move, accepted: NDArray[np.bool_]) -> Proposal:
        points, log_qs = move.details
        rest = (points[:-1], log_qs[:-1]) if len(points) > 1 else None
        return _IndependenceAt(self.q, np.where(accepted, log_qs[-1], self.log_q), rest)

    def _draw_ahead(self, shape: tuple[int, ...], rng: Generator) -> tuple[Array, Array]:
        points = self.q.draw(STEPS_AHEAD * shape[0], rng).astype(float)
        return points.reshape(-1, *shape), self.q.log_density(points).reshape(-1, shape[0])


class GradientProposal(Proposal):
    """A proposal that follows ∇ log p̃. The gradient is called just as log_target is."""

    def __init__(self, gradient: Callable, step_size: float) -> None:
        self.gradient = as_function(gradient, "gradient", "a point")
        self.step_size = as_number(step_size, "step_size", above=0)

    def prepare(self, start: Array, calling: Calling) -> Self:
        ready = copy(self)
        ready.gradient = checked_gradient(self.gradient, start, calling)
        return ready


class Langevin(GradientProposal):
    """x′ = x + ½ s² ∇ log p̃(x) + s z, with z standard normal and s the step size."""

    evaluations_per_step = 3

    def propose(self, x: Array, rng: Generator) -> Move:
        return langevin_move(x, self.step_size, self.gradient, rng)


class Hamiltonian(GradientProposal):
    """Draw a momentum v ~ N(0, I), and follow Hamiltonian dynamics for `steps` leapfrog steps.

    Each move varies the step size by up to a fifth, so that no orbit keeps returning to its start.
    """

    def __init__(self, gradient: Callable, step_size: float, steps: int = 10) -> None:
        super().__init__(gradient, step_size)
        self.steps = as_count(steps, "steps")

    @property
    def evaluations_per_step(self) -> int:  # type: ignore[override]
        return self.steps + 2

    def propose(self, x: Array, rng: Generator) -> Move:
        v = rng.standard_normal(x.shape)
        s = self.step_size * rng.uniform(0.8, 1.2, (len(x), 1))
        move = hamiltonian_move(x, v, s, self.steps, self.gradient)
        end, log_hastings = move.candidate, np.asarray(move.log_hastings)
        # A path that overflowed is rejected, without asking log_target about it.
        overflowed = ~(np.vecdot(end, end) - log_hastings < LARGEST)
        end[overflowed], log_hastings[overflowed] = x[overflowed], -np.inf
        return Move(end, log_hastings, details=np.concatenate([s, v], axis=1))

    @np.errstate(all="ignore")
    def trajectory(self, x: Array, details: Array) -> Array:
        """Retrace a move of each chain: shape (chains, steps + 1, d)."""
        path, s, v, slope = [x], details[:, :1], details[:, 1:], self.gradient(x)
        for _ in range(self.steps):
            x, v, slope = leapfrog(x, v, slope, s, self.gradient)
            path.append(x)
        return np.stack(path, axis=1)


class OwnProposal(Proposal):
    """Runs a user's object, one point at a time.

    It has `draw(x, rng)`, giving a candidate, and `log_density(candidate, x)`, giving
    log q(candidate | x) up to a constant.
    """

    def __init__(self, own: Any, calling: Calling) -> None:
        if not all(callable(getattr(own, name, None)) for name in ("draw", "log_density")):
            raise TypeError(
                "proposal must be one such as RandomWalk(0.5) or Independence(distribution), or "
                f"have methods draw(x, rng) and log_density(candidate, x), not {own!r:.60}."
            )
        self._own, self._calling = own, calling

    def propose(self, x: Array, rng: Generator) -> Move:
        candidate = np.empty_like(x)
        layout = self._calling.layout
        for i, point in enumerate(x):
            drawn = self._own.draw(self._calling.one(point), rng)
            values = layout.join(drawn, "proposal.draw") if layout else as_floats(drawn)
            if values.size != x.shape[1] or not np.isfinite(values).all():
                raise ValueError(
                    f"proposal.draw gave {brief(drawn):.60} at {self._calling.show(x[i])}; "
                    f"it must give a finite point of width {x.shape[1]}."
                )
            candidate[i] = values.ravel()
        return Move(candidate, self._log_q(x, candidate) - self._log_q(candidate, x))

    def _log_q(self, to: Array, source: Array) -> Array:
        log_q = np.empty(len(to))
        for i in range(len(to)):
            returned = self._own.log_density(self._calling.one(to[i]), self._calling.one(source[i]))
            if (value := as_floats(returned)).size != 1:
                raise ValueError(
                    f"proposal.log_density gave {brief(returned):.60} at "
                    f"{self._calling.show(to[i])}; it must give one number."
                )
            log_q[i] = value.item()
        return log_q

    def __repr__(self) -> str:
        return type(self._own).__name__


def require_positive(start: Array, proposal: Proposal) -> None:
    """Raise ValueError unless every coordinate of the start is above zero."""
    if start.min() <= 0:
        name = type(proposal).__name__
        raise ValueError(f"start has {start.min():g}, but {name} needs positive numbers.")


def _is_setting(name: str, value: Any) -> bool:
    return not name.startswith("_") and not callable(value) and name != "support"
