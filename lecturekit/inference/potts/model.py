"""The Potts model: p(z) ∝ exp(Σᵢ log_likelihoods[i, zᵢ] + Σ coupling [zᵢ = zⱼ] over neighbours)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.engine.ascent import MAX_ITER, TOL, Fit
from lecturekit.engine.checkerboard import Checkerboard
from lecturekit.engine.label_kernels import indicators, softmax
from lecturekit.engine.replay import ascend_with_replay
from lecturekit.inference.ising.run import as_run_length
from lecturekit.inference.potts import steps
from lecturekit.inference.potts.boards import as_boards, labels_of, marginals_of
from lecturekit.inference.potts.checks import (
    as_edges,
    as_labels,
    as_log_likelihoods,
    as_start_labels,
    as_start_marginals,
)
from lecturekit.inference.potts.cuts import run_cuts
from lecturekit.inference.potts.propagation import BeliefFit, run_propagation
from lecturekit.inference.potts.run import PottsRun, run_gibbs
from lecturekit.inference.potts.steps import Edges, Labels
from lecturekit.support.arrays import Array, Seed
from lecturekit.support.inputs import as_generator, as_number
from lecturekit.support.memory import require_memory
from lecturekit.support.summary import brief


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Potts:
    """Log-likelihoods (h, w, k) and a coupling. A pixel has four neighbours; fewer at the border.

    A log-likelihood of −inf rules a label out. The coupling is a number, or a pair (across, down)
    of shapes (h, w − 1) and (h − 1, w).
    """

    log_likelihoods: Array
    coupling: Edges

    def __init__(self, log_likelihoods: ArrayLike, coupling: Any) -> None:
        theta = as_log_likelihoods(log_likelihoods)
        edges = as_edges(coupling, *theta.shape[1:])
        vars(self).update(log_likelihoods=np.moveaxis(theta, 0, 2), coupling=edges)

    def log_weight(self, labels: ArrayLike) -> float:
        """log p̃(z) for labels (h, w). It puts the results of all the methods on one scale."""
        z = as_labels(labels, "labels", self._theta.shape)
        return steps.log_weight(z, self._theta, self.coupling)

    def gibbs(
        self,
        sweeps: int,
        *,
        warmup: int | None = None,
        start: ArrayLike | None = None,
        rng: Seed = None,
    ) -> PottsRun:
        """Sample by checkerboard sweeps.

        warmup: how many of the first sweeps to leave out of the marginals; a fifth, unless given.
        start: labels (h, w); unless given, each pixel's best on its own, with ties drawn at random.
        """
        (sweeps, warmup), rng = as_run_length(sweeps, warmup), as_generator(rng)
        theta = self._theta
        if start is None:
            start = np.where(theta == theta.max(axis=0), rng.random(theta.shape), -1).argmax(axis=0)
        return run_gibbs(as_start_labels(start, theta), theta, self.coupling, sweeps, warmup, rng)

    def icm(self, *, start: ArrayLike | None = None, max_iter: int = MAX_ITER) -> Fit[Labels]:
        """Find a local mode by iterated conditional modes, from each pixel's best label.

        The parameters are the labels (h, w), a step is a sweep, and the objective is log p̃(z).
        """
        theta, J = self._theta, self.coupling
        return ascend_with_replay(
            Checkerboard(indicators(as_start_labels(start, theta), len(theta))),
            partial(_on_a_copy, steps.icm_sweep, *as_boards(theta, J)),
            lambda q: steps.log_weight(labels_of(q), theta, J),
            labels_of,
            max_iter=max_iter,
            tol=0,
            stop=lambda history, _: np.array_equal(history[-2], history[-1]),
        )

    def mean_field(
        self, *, start: ArrayLike | None = None, max_iter: int = MAX_ITER, tol: float = TOL
    ) -> Fit[Array]:
        """Fit independent labels by coordinate ascent, from the marginals with no coupling.

        The parameters are the marginals (h, w, k), a step is a sweep, and the objective is the
        ELBO, a lower bound on log Σ p̃(z). `start` is labels or marginals.
        """
        theta, boards = self._theta, as_boards(self._theta, self.coupling)
        if start is None:
            first = softmax(theta)
        elif np.ndim(start) == 2:
            first = indicators(as_start_labels(start, theta), len(theta)).astype(float)
        else:
            first = as_start_marginals(start, theta)
        return ascend_with_replay(
            Checkerboard(first),
            partial(_on_a_copy, steps.mean_field_sweep, *boards),
            lambda q: steps.elbo(q, *boards),
            marginals_of,
            max_iter=max_iter,
            tol=tol,
        )

    def belief_propagation(
        self, *, damping: float = 0.0, max_iter: int = 200, tol: float = 1e-6
    ) -> BeliefFit:
        """Approximate the marginals (h, w, k) by loopy sum-product. On a chain they are exact.

        A step passes messages both ways along every row, and then along every column. The
        objective is the Bethe approximation to log Σ p̃(z), which is not a bound and may fall.

        damping: the share of each old log message that a step keeps.
        tol: stop when a step without damping would change no log message by this much.
        """
        if (damping := as_number(damping, "damping", least=0)) >= 1:
            raise ValueError(f"damping must be less than 1, not {damping:g}.")
        require_memory(36 * self._theta.size, "Belief propagation on this model")
        return run_propagation(self._theta, self.coupling, damping, max_iter, tol)

    def graph_cut(self, *, start: ArrayLike | None = None, max_iter: int = MAX_ITER) -> Fit[Labels]:
        """Find the mode for two labels; for more, labels that no expansion move improves.

        The parameters are the labels (h, w), a step is one cut, and the objective is log p̃(z).
        No coupling may be negative.
        """
        return run_cuts(as_start_labels(start, self._theta), self._theta, self.coupling, max_iter)

    @property
    def _theta(self) -> Array:
        return np.moveaxis(self.log_likelihoods, 2, 0)

    def __repr__(self) -> str:
        h, w, k = self.log_likelihoods.shape
        J = np.concatenate(self.coupling, axis=None)
        span = " to ".join(map(brief, sorted({J.min(), J.max()}))) if J.size else "unused"
        return f"Potts model on {h}×{w} pixels with {k} labels: coupling {span}"


def _on_a_copy(
    sweep: Callable[..., None], theta: Checkerboard, J: Checkerboard, q: Checkerboard
) -> Checkerboard:
    q = q.copy()
    sweep(q, theta, J)
    return q
