"""A Gibbs run on the Potts model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lecturekit.engine.chain_summary import as_arviz
from lecturekit.engine.checkerboard import Checkerboard
from lecturekit.engine.label_kernels import indicators
from lecturekit.inference.ising.convergence import chains_differ, imprecise_mean
from lecturekit.inference.ising.run import ImageRun, run_sweeps
from lecturekit.inference.ising.steps import spins
from lecturekit.inference.potts.boards import as_boards, labels_of
from lecturekit.inference.potts.steps import Edges, Labels, gibbs_sweep, log_weight
from lecturekit.support.arrays import Array, read_only
from lecturekit.support.progress import progress


@dataclass(frozen=True, eq=False, repr=False)
class PottsRun(ImageRun):
    """`marginals` (h, w, k) is each label's share of the sweeps after the warm-up."""

    marginals: Array
    _theta: Array
    _J: Edges

    @cached_property
    def objective(self) -> Array:
        """log p̃(z) of each kept draw."""
        return read_only([log_weight(z, self._theta, self._J) for z in self.draws])

    def to_arviz(self) -> Any:
        """The kept draws after the warm-up, as one chain of "z" for ArviZ."""
        return as_arviz(posterior={"z": self._after_warmup()[None]})

    def _check(self, forgotten_by: int, averaged: int) -> list[str]:
        # Whether a pixel has its commonest label is a spin, whose mean is 2p − 1.
        is_commonest = spins(self._after_warmup() == self.marginals.argmax(axis=2))
        mean = 2 * self.marginals.max(axis=2) - 1
        return [
            *self._depends_on_start(forgotten_by),
            *imprecise_mean(is_commonest, mean, averaged, unit=0.5),
        ]

    def _depends_on_start(self, sweeps: int) -> list[str]:
        """Run chains with the same random numbers, from the last draw and from each flat image."""
        k, last = len(self._theta), self.draws[-1]
        theta, J = as_boards(self._theta, self._J)
        starts = [last, *(np.full(last.shape, label) for label in range(k))]
        chains = [Checkerboard(indicators(z, k)) for z in starts]
        for sweep in progress(sweeps, "checking"):
            for q in chains:
                gibbs_sweep(q, theta, J, np.random.default_rng(sweep))
            chains = list(
                {q.values.tobytes(): q for q in chains}.values()
            )  # once met, they stay so
            if len(chains) == 1:
                return []
        return chains_differ(np.ptp([labels_of(q) for q in chains], axis=0) > 0, sweeps)

    def __repr__(self) -> str:
        unsure = np.mean(self.marginals.max(axis=2) < 0.9)
        return self._summary(f"At {unsure:.1%} of pixels, no label has a probability of 0.9.")


def run_gibbs(
    start: Labels, theta: Array, J: Edges, sweeps: int, warmup: int, rng: np.random.Generator
) -> PottsRun:
    """Run one chain from the labels `start`."""
    k, boards = len(theta), as_boards(theta, J)
    draws, kept, mean = run_sweeps(
        lambda q: gibbs_sweep(q, *boards, rng),
        Checkerboard(indicators(start, k)),
        lambda q: labels_of(q).astype(np.min_scalar_type(-k)),
        sweeps,
        warmup,
        rng,
    )
    return PottsRun(draws, kept, warmup, np.moveaxis(mean, 0, 2), theta, J)
