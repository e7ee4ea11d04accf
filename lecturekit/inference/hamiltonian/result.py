"""What `nuts` gives: the draws, the facts about each trajectory, and the reasons for doubt."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.engine.calling import Calling, Points
from lecturekit.engine.chain_summary import Diagnosed, describe_run
from lecturekit.engine.chains import Run
from lecturekit.engine.far_points import UserTarget
from lecturekit.inference.hamiltonian.steps import MAX_DEPTH, Transition, acceptance
from lecturekit.inference.hamiltonian.warmup import Chain
from lecturekit.support.arrays import Array, freeze, read_only

# A few trajectories at the depth limit cost time, and say nothing about the draws.
MOST_CUT_SHORT = 0.01
# Chains whose means are this many of their own sds apart hardly overlap.
MODES_APART = 3.0
MOST_FAULTS_EXAMINED = 50
# Stan's limit for the E-BFMI: the mean squared change in H between draws, over its variance.
LEAST_BFMI = 0.3
# The checks on each chain alone need this many draws.
LEAST_DRAWS = 100


@dataclass(frozen=True, eq=False, repr=False)
class NutsChains(Diagnosed):
    """A run of NUTS. If the start was a dict, so is every array of points."""

    diverged: NDArray[np.bool_]  # (chains, n)
    depths: NDArray[np.int_]  # (chains, n): how many times each trajectory doubled
    leapfrog_steps: NDArray[np.int_]  # (chains, n): each takes one gradient
    acceptances: Array  # (chains, n): the mean of min(1, exp(H₀ − H)) along each trajectory
    energies: Array  # (chains, n): H at each draw
    step_sizes: Array  # (chains,)
    inverse_masses: tuple[Array, ...]  # of the unbounded parameters: each (d, d), or its diagonal
    warmup: int
    evaluations: int  # of log_target and of gradient, together, from the first check to the end
    _draws: Array
    _start: Array
    _divergent_points: Array
    _cut_short: int
    _fault: str | None
    _calling: Calling

    @property
    def draws(self) -> Points:
        """The state after each step, (chains, n, d)."""
        return self._calling.named(self._draws)

    @property
    def start(self) -> Points:
        """Where the warm-up ended, (chains, d)."""
        return self._calling.named(self._start)

    @property
    def divergences(self) -> int:
        """How many trajectories after the warm-up diverged."""
        return int(self.diverged.sum())

    @property
    def divergent_points(self) -> Points:
        """Where each divergent trajectory last had its energy nearly right, (divergences, d)."""
        return self._calling.named(self._divergent_points)

    @property
    def acceptance_rate(self) -> float:
        """The mean of `acceptances`."""
        return float(self.acceptances.mean())

    def _variables(self) -> dict[str, NDArray]:
        return self.draws if self._calling.layout else {"x": self._draws}

    def _sample_stats(self) -> dict[str, NDArray]:
        return {
            "diverging": self.diverged,
            "tree_depth": self.depths,
            "n_steps": self.leapfrog_steps,
            "acceptance_rate": self.acceptances,
            "energy": self.energies,
            "step_size": np.broadcast_to(self.step_sizes[:, None], self.depths.shape),
        }

    def _own_problems(self) -> list[str]:
        return [*self._trajectory_problems(), *self._mode_problems()]

    def _trajectory_problems(self) -> Iterator[str]:
        total = f"of {self.diverged.size:,} trajectories"
        if self._fault:
            yield (
                f"{self.divergences:,} {total} diverged, most of them on leaving the region where "
                f"the target is defined: {self._fault}. If a parameter has limits, give them as "
                "bounds=. If not, look for an overflow or a mistake in the formula."
            )
        elif self.divergences:
            yield (
                f"{self.divergences:,} {total} diverged: part of the target is too narrow for the "
                "step size, so the chains may miss it, even if R-hat is good. See where in "
                ".divergent_points. Write a hierarchical model in its non-centred form, give "
                "bounds= for a parameter that has limits, or use more informative priors."
            )
        elif (bfmi := self._least_bfmi()) < LEAST_BFMI:
            yield (
                f"A chain's energy changes too slowly (E-BFMI {bfmi:.2f}, below {LEAST_BFMI}). "
                "That is the mark of a funnel, where longer runs have divergent trajectories, or "
                "of very heavy tails. Write a hierarchical model in its non-centred form, or use "
                "more informative priors."
            )
        if self._cut_short > MOST_CUT_SHORT * self.diverged.size:
            yield (
                f"{self._cut_short:,} {total} reached the depth limit, {2**MAX_DEPTH - 1:,} "
                "leapfrog steps, before they turned: the target is far wider in some direction "
                "than the step size. Raise warmup, centre and scale the data, or give a prior to "
                "any parameter that the data do not determine."
            )

    @np.errstate(all="ignore")
    def _least_bfmi(self) -> float:
        H = self.energies
        if H.shape[1] < LEAST_DRAWS:
            return np.inf
        return float(((np.diff(H) ** 2).mean(axis=1) / H.var(axis=1)).min())

    def _mode_problems(self) -> Iterator[str]:
        if self._draws.shape[1] < LEAST_DRAWS:
            return
        halves = np.array([half.mean(axis=1) for half in np.array_split(self._draws, 2, axis=1)])
        sds = np.array([chain.std(axis=0) for chain in self._draws])
        settled = (np.ptp(halves, axis=0) < sds).all(axis=0)
        apart = np.ptp(halves.mean(axis=0), axis=0) > MODES_APART * sds.mean(axis=0)
        if (apart & settled).any():
            yield (
                "The chains have settled in different modes of "
                f"{self._calling.label(int((apart & settled).argmax()))}. NUTS seldom crosses "
                "between modes, so the draws do not give their masses, however long the run. "
                "Use lk.smc, which does."
            )

    def __repr__(self) -> str:
        chains, n = self.depths.shape
        return self._summary.text(
            f"{describe_run(chains, n, self.warmup)}; {self.leapfrog_steps.mean():.1f} leapfrog "
            f"steps a draw; {self.divergences:,} diverged"
        )


@dataclass(slots=True)
class _Divergence:
    """The z at which a trajectory was last sound, and the z at which it ended."""

    sound: Array
    end: Array


def record(chain: Chain, transition: Transition) -> dict[str, Any]:
    """What to keep of one step."""
    last, tree = transition.doublings[-1], transition.tree
    return {
        "z": chain.state.x,
        "depths": len(transition.doublings),
        "leapfrog_steps": sum([len(new.points) for new in transition.doublings]),
        "acceptances": acceptance(transition),
        "energies": tree.chosen.energy,
        "cut_short": not (tree.turned or last.turned or last.diverged),
        "divergences": _divergence(transition) if last.diverged else None,
    }


def _divergence(transition: Transition) -> _Divergence:
    *before, end = transition.tree.points + transition.doublings[-1].points
    sound = next(p for p in reversed(before) if p.energy < transition.start.energy + 10)
    return _Divergence(sound.x, end.x)


def collect(run: Run[Chain], user: UserTarget) -> NutsChains:
    """The result of a run, in the user's parameters."""
    kept, targets = run.records, [chain.target for chain in run.starts]
    draws = np.empty_like(kept["z"])
    for c, target in enumerate(targets):
        draws[c] = target.to_x(kept["z"][c])
    diverged = kept["divergences"].astype(bool)
    found = [(targets[c], kept["divergences"][c, t]) for c, t in np.argwhere(diverged)]
    points = np.reshape([target.to_x(at.sound) for target, at in found], (-1, draws.shape[2]))
    freeze(draws, diverged, points)
    factors = [target.factor for target in targets]
    return NutsChains(
        diverged=diverged,
        depths=kept["depths"],
        leapfrog_steps=kept["leapfrog_steps"],
        acceptances=kept["acceptances"],
        energies=kept["energies"],
        step_sizes=read_only([chain.step_size for chain in run.starts]),
        inverse_masses=tuple(read_only(A @ A.T if A.ndim == 2 else A**2) for A in factors),
        warmup=run.warmup,
        evaluations=user.evaluations,
        _draws=draws,
        _start=read_only([chain.target.to_x(chain.state.x) for chain in run.starts]),
        _divergent_points=points,
        _cut_short=int(kept["cut_short"].sum()),
        _fault=_usual_fault(found[:: 1 + len(found) // MOST_FAULTS_EXAMINED]),
        _calling=user.calling,
    )


def _usual_fault(found: list[tuple[Any, _Divergence]]) -> str | None:
    """What the user's functions did where the trajectories ended, if at most ends they failed."""
    ends = [(target, target.to_x(at.end)) for target, at in found]
    faults = [target.user.fault(x) for target, x in ends if target.bounds.contain(x)]
    failed = [fault for fault in faults if fault]
    return failed[0] if len(failed) > len(found) / 2 else None
