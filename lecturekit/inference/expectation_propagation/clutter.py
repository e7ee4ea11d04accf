"""Minka's clutter problem, solved by assumed-density filtering or expectation propagation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.engine.ascent import TOL, Fit, ascend
from lecturekit.inference.expectation_propagation import steps
from lecturekit.inference.expectation_propagation.steps import Factor, Update
from lecturekit.support.arrays import Array, freeze, read_only
from lecturekit.support.inputs import as_number, as_points
from lecturekit.support.memory import require_memory
from lecturekit.support.progress import progress
from lecturekit.support.summary import brief, call_text

MOST_SWEEPS = 200
# The Python objects of one update take as much memory as this many numbers.
UPDATE_OVERHEAD = 100


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """q after one pass through the points, and each site's latest update."""

    q: Factor
    updates: tuple[Update, ...]
    log_evidence: float
    skipped: tuple[int, ...] = ()  # the sites left as they were, since their cavity was no density
    change: float = math.inf  # the furthest that one undamped update would move q

    @property
    def mean(self) -> Array:
        """The mean of q, (d,)."""
        return self.q.mean

    @property
    def variance(self) -> float:
        """The variance of each coordinate under q."""
        return self.q.variance

    def __repr__(self) -> str:
        return (
            f"q has mean {brief(self.mean)} and variance {brief(self.variance)}; "
            f"log evidence {self.log_evidence:z.3f}"
        )


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Clutter:
    """Points x, (n,) or (n, d), that are N(θ, I) or else clutter, N(0, clutter_variance I).

    `share` is the probability of clutter, and the prior is θ ~ N(0, prior_variance I).
    """

    x: Array
    share: float
    clutter_variance: float
    prior_variance: float

    def __init__(
        self,
        x: ArrayLike,
        share: float = 0.5,
        clutter_variance: float = 10.0,
        prior_variance: float = 100.0,
    ) -> None:
        if (share := as_number(share, "share", least=0)) > 1:
            raise ValueError(f"share is a probability, from 0 to 1, not {share:g}.")
        vars(self).update(
            x=read_only(as_points(x, "x")),
            share=share,
            clutter_variance=as_number(clutter_variance, "clutter_variance", above=0),
            prior_variance=as_number(prior_variance, "prior_variance", above=0),
        )

    def assumed_density_filter(self) -> Sweep:
        """Take in each point once, in order. This is the first sweep of undamped EP."""
        return self._sweep(self._start(), damping=0)

    def expectation_propagation(
        self, *, damping: float = 0.0, max_iter: int = MOST_SWEEPS, tol: float = TOL
    ) -> Fit[Sweep]:
        """Refine the sites in turn. A step is a sweep, and the objective is EP's log evidence.

        damping: the share of its old value that a site keeps, from 0 to below 1.
        tol: the run ends when no update moves q's mean by this many sds, or its log variance.
        """
        if (damping := as_number(damping, "damping", least=0)) >= 1:
            raise ValueError(f"damping must be below 1, not {damping:g}.")

        def sweeps(sweep: Sweep) -> Iterator[tuple[Sweep, float]]:
            while True:
                yield sweep, sweep.log_evidence
                sweep = self._sweep(sweep, damping)

        def at_rest(history: Sequence[Sweep], _: Sequence[float]) -> bool:
            return history[-1].change < tol

        fit = ascend(sweeps(self._start()), max_iter=max_iter, tol=tol, may_fall=True, stop=at_rest)
        advice = "Try more damping, such as 0.5. The posterior may have several modes."
        if fit.status == "converged" and (skipped := fit.params.skipped):
            message = (
                f"Stalled at step {len(fit.history) - 1}: the cavity of site {skipped[0]} has no "
                f"positive variance, so that site cannot be refined. {advice}"
            )
            return replace(fit, status="stalled", message=message)
        if fit.status == "max_iter" and tol > 0:
            return fit.with_advice("The sites have not settled, and may oscillate.", advice)
        return fit

    def __repr__(self) -> str:
        return call_text(self, vars(self))

    @property
    def _prior(self) -> Factor:
        return Factor(1 / self.prior_variance, read_only(np.zeros(self.x.shape[1])))

    def _start(self) -> Sweep:
        """Every site is 1, so q is the prior."""
        prior = self._prior
        return Sweep(prior, (Update(prior, prior**0, prior, 0.0, 1 - self.share),) * len(self.x), 0)

    @np.errstate(divide="ignore")
    def _sweep(self, last: Sweep, damping: float) -> Sweep:
        n, d = self.x.shape
        require_memory(n * (3 * d + UPDATE_OVERHEAD), f"Keeping {n:,} sites")
        q, updates, skipped, change = last.q, list(last.updates), [], 0.0
        for i in progress(n, "sites"):
            site = updates[i].site
            cavity = q / site
            if cavity.precision <= 0:
                skipped.append(i)
                continue
            new = steps.refine(cavity, site, self.x[i], self.share, self.clutter_variance, damping)
            freeze(cavity.shift, new.site.shift, new.q.shift)
            change = max(change, _distance(q, new.q) / (1 - damping))
            updates[i], q = new, new.q
        log_evidence = steps.log_evidence(self._prior, updates, q)
        return Sweep(q, tuple(updates), log_evidence, tuple(skipped), change)


def _distance(old: Factor, new: Factor) -> float:
    """The change of the mean, in sds and beyond rounding, or of the log variance if larger."""
    moved = np.abs(new.mean - old.mean) - 1e-14 * np.abs(old.mean)
    return max(moved.max() * math.sqrt(new.precision), abs(math.log(new.variance / old.variance)))
