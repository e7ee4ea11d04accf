"""Metropolis–Hastings: many chains at once, keeping every candidate and decision."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lecturekit.engine.calling import Batched, Calling, Points
from lecturekit.engine.chain_summary import Diagnosed, describe_run
from lecturekit.engine.chains import Tune, run_chain
from lecturekit.engine.coverage import uncovered_mass
from lecturekit.engine.run_lengths import count_warmup
from lecturekit.engine.start_points import as_start_points
from lecturekit.inference.mcmc.proposals import (
    GradientProposal,
    Hamiltonian,
    OwnProposal,
    Proposal,
    RandomWalk,
)
from lecturekit.inference.mcmc.steps import LARGEST_ENERGY_ERROR, Decision, State, metropolis_step
from lecturekit.inference.mcmc.warmup import FIRST_SCALE, learn_walk, most_steps
from lecturekit.support.arrays import Array, Seed, freeze
from lecturekit.support.inputs import as_count, as_generator

# With more parameters than this, a random walk needs a very long run.
FEW_PARAMETERS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Chains(Diagnosed):
    """A run of Metropolis–Hastings. Step t offers `candidates[:, t]` and ends at `draws[:, t]`.

    If the start was a dict, so is every array of points: `draws[name]` is (chains, n, …).
    """

    log_ratios: Array  # (chains, n), with Hastings' term
    uniforms: Array  # (chains, n): the u that each ratio was compared with
    accepted: NDArray[np.bool_]  # (chains, n)
    diverged: NDArray[np.bool_]  # (chains, n)
    warmup: int
    proposal: Any  # the one given, or the RandomWalk that was learnt
    _draws: Array
    _candidates: Array
    _start: State
    _details: Array | None
    _calling: Calling
    _uncovered: list[str]

    @property
    def draws(self) -> Points:
        """The state after each step, (chains, n, d)."""
        return self._calling.named(self._draws)

    @property
    def candidates(self) -> Points:
        """What each step proposed, (chains, n, d)."""
        return self._calling.named(self._candidates)

    @property
    def start(self) -> Points:
        """Where the warm-up ended, (chains, d)."""
        return self._calling.named(self._start.x)

    @property
    def path(self) -> Points:
        """The start and then the draws, (chains, n + 1, d): step t sets out from `path[:, t]`."""
        return self._calling.named(self._path)

    @property
    def divergences(self) -> int:
        """How many Hamiltonian or Langevin moves after the warm-up diverged."""
        return int(self.diverged.sum())

    @property
    def acceptance_rate(self) -> float:
        """The share of candidates that were accepted."""
        return float(self.accepted.mean())

    @property
    def evaluations_per_step(self) -> int:
        """How many times a step of one chain evaluates log_target or its gradient."""
        return self._start.proposal.evaluations_per_step

    def trajectory(self, step: int, chain: int = 0) -> Points:
        """The way to a step's candidate, one row a point: the leapfrog path, or a straight line."""
        x, proposal = self._path[:, :-1][chain, step], self._start.proposal
        if isinstance(proposal, Hamiltonian) and self._details is not None:
            points = proposal.trajectory(x[None], self._details[chain, step][None])[0]
        else:
            points = np.stack([x, self._candidates[chain, step]])
        return self._calling.named(points)

    @cached_property
    def _path(self) -> Array:
        path = np.concatenate([self._start.x[:, None], self._draws], axis=1)
        freeze(path)
        return path

    def _variables(self) -> dict[str, NDArray]:
        return self.draws if self._calling.layout else {"x": self._draws}

    def _sample_stats(self) -> dict[str, NDArray]:
        return {"accepted": self.accepted, "diverging": self.diverged}

    def _own_problems(self) -> list[str]:
        diverged = (
            f"{self.divergences:,} of {self.diverged.size:,} moves diverged: the step size is too "
            "large for part of the target, so the chains may miss that part. Lower step_size, or "
            "reparameterise the model."
        )
        return [*self._uncovered, diverged] if self.divergences else self._uncovered

    def __repr__(self) -> str:
        rate, (chains, n) = self.acceptance_rate, self.accepted.shape
        advice = ""
        if rate < 0.05:
            advice = "Nearly every candidate was rejected: try smaller steps."
        elif rate > 0.9 and self.evaluations_per_step == 1:
            advice = "Nearly every candidate was accepted: try larger steps."
        elif self._draws.shape[2] > FEW_PARAMETERS and isinstance(self.proposal, RandomWalk):
            advice = (
                f"A random walk is slow with {self._draws.shape[2]} parameters. Try lk.nuts, which "
                "takes the same log_target and start."
            )
        heading = f"{describe_run(chains, n, self.warmup)}; {rate:.0%} accepted"
        return self._summary.text(heading, advice)


@np.errstate(all="ignore")
def metropolis(
    log_target: Callable,
    start: ArrayLike | Mapping[str, ArrayLike] | Sequence[Mapping[str, ArrayLike]],
    n: int,
    *,
    proposal: Any = None,
    chains: int | None = None,
    warmup: int | None = None,
    vectorized: bool = False,
    rng: Seed = None,
) -> Chains:
    """Draw n times in each chain from the density proportional to exp(log_target).

    log_target: log p̃ at one point, a number, a vector or a dict as `start` is. −∞ is zero density.
    start: a number, a vector or a dict of named parameters, for four chains unless told; or a
        matrix with one row a chain, or a list with one dict a chain.
    proposal: RandomWalk, MultiplicativeWalk, Independence, Langevin, Hamiltonian, or an object
        with `draw(x, rng)` and `log_density(candidate, x)`. With none, a random walk is learnt.
    warmup: steps to run first and discard. By default n, up to 1,000; with no proposal, as many
        as the learning needs.
    vectorized: log_target and any gradient take all the chains' points at once, one row each.
    """
    n, rng = as_count(n, "n"), as_generator(rng)
    x, log_p, calling = as_start_points(log_target, start, chains, vectorized)
    target = calling.log_density(log_target, "log_target")
    ready: Proposal
    tune: Tune[State] | None = None
    if proposal is None:
        ready, tune = RandomWalk(FIRST_SCALE), partial(learn_walk, warmup)
        warmup = _count_tuning(warmup, x.shape[1])
    else:
        ready = proposal if isinstance(proposal, Proposal) else OwnProposal(proposal, calling)
        ready, warmup = ready.prepare(x, calling), count_warmup(warmup, n)

    # One state holds all the chains, so that each step is a few array operations.
    step, state = partial(metropolis_step, target), State(x, log_p, ready)
    run = run_chain(step, [state], n, warmup=warmup, tune=tune, record=_record, rng=rng)
    kept = {name: array[0].swapaxes(0, 1) for name, array in run.records.items()}
    log_ratios = _defined_ratios(kept["log_ratios"], kept["candidates"], target, calling)
    diverged = _diverged(log_ratios, kept.get("log_hastings"))
    freeze(log_ratios, diverged, run.starts[0].x)
    uncovered = []
    if isinstance(proposal, Proposal) and proposal.support is not None:
        draws = run.records["draws"].reshape(-1, x.shape[1])
        uncovered = uncovered_mass(log_target, calling, draws, proposal.support)
    return Chains(
        log_ratios=log_ratios,
        uniforms=kept["uniforms"],
        accepted=kept["accepted"],
        diverged=diverged,
        warmup=run.warmup,
        proposal=run.starts[0].proposal if proposal is None else proposal,
        _draws=kept["draws"],
        _candidates=kept["candidates"],
        _start=run.starts[0],
        _details=kept.get("details"),
        _calling=calling,
        _uncovered=uncovered,
    )


def _count_tuning(warmup: int | None, d: int) -> int:
    """The most steps that learning a random walk may take."""
    if warmup is None:
        return most_steps(d)
    if as_count(warmup, "warmup", least=0) < 20 * d:
        raise ValueError(
            f"warmup={warmup} is too short to learn a proposal. Leave it out, raise it to at "
            f"least {20 * d}, or give a proposal such as RandomWalk(0.5)."
        )
    return warmup


def _record(state: State, decision: Decision) -> dict[str, Any]:
    record: dict[str, Any] = {
        "draws": state.x,
        "candidates": decision.move.candidate,
        "log_ratios": decision.log_ratio,
        "uniforms": decision.u,
        "accepted": decision.accepted,
    }
    if isinstance(state.proposal, GradientProposal):
        record["log_hastings"] = decision.move.log_hastings
        if decision.move.details is not None:
            record["details"] = decision.move.details
    return record


def _diverged(log_ratios: Array, log_hastings: Array | None) -> NDArray[np.bool_]:
    """Whether each step's energy error, H′ − H, was too large. Langevin is one leapfrog step."""
    if log_hastings is None:
        return np.zeros(log_ratios.shape, bool)
    # Leaving the target's support is an ordinary rejection, so there only the momentum counts.
    energy_errors = -np.where(log_ratios == -np.inf, log_hastings, log_ratios)
    return np.asarray(energy_errors > LARGEST_ENERGY_ERROR)


def _defined_ratios(
    log_ratios: Array, candidates: Array, target: Batched, calling: Calling
) -> Array:
    """Hastings' term may be undefined where the target is zero. Anywhere else, it is a fault."""
    undefined = ~(log_ratios < np.inf)
    if not undefined.any():
        return log_ratios
    points = candidates[undefined]
    log_p = target(points)
    if log_p.max() > -np.inf:
        raise ValueError(
            f"The proposal's log-density or gradient gave no finite number for the move to "
            f"{calling.show(points[log_p.argmax()])}, where the target is positive."
        )
    return np.where(undefined, -np.inf, log_ratios)
