"""Run graph cuts: one for two labels, and expansion moves for more."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lecturekit.engine.ascent import Fit, ascend
from lecturekit.engine.label_kernels import pick
from lecturekit.engine.shown import Shown
from lecturekit.inference.potts.steps import (
    ENDS,
    Edges,
    Labels,
    best_of_two,
    expansion_move,
    log_weight,
)
from lecturekit.support.arrays import Array, freeze
from lecturekit.support.memory import require_memory

# The arcs of a pixel, with SciPy's copies of them, take about this many floats.
FLOATS_A_PIXEL = 60


def run_cuts(start: Labels, theta: Array, J: Edges, max_iter: int) -> Fit[Labels]:
    """Cut until no label can expand. A step is one cut."""
    if (least := min(part.min(initial=0) for part in J)) < 0:
        raise ValueError(
            f"A graph cut needs couplings of 0 or more, but one is {least:g}. "
            "Use icm, mean_field, belief_propagation or gibbs."
        )
    k, h, w = theta.shape
    require_memory(FLOATS_A_PIXEL * h * w, f"A graph cut on {h:,}×{w:,} pixels")

    def iterates(z: Labels) -> Iterator[tuple[Labels, float]]:
        while True:
            for alpha in range(k):
                yield z.astype(np.min_scalar_type(-k)), log_weight(z, theta, J)
                new = best_of_two(theta, J) if k == 2 else expansion_move(z, alpha, theta, J)
                z = new if _is_better(new, z, theta, J) else z

    def is_finished(history: Sequence[Labels], _: Sequence[float]) -> bool:
        # The label that expanded last cannot expand again until another has.
        unchanged = (np.array_equal(z, history[-1]) for z in history[-k:])
        return k == 2 or (len(history) > k and all(unchanged))

    # No cut lowers the objective, though rounding its sum can.
    fit = ascend(iterates(start), max_iter=max_iter, may_fall=True, stop=is_finished)
    return replace(fit, history=Shown(fit.history, _widened))


def _is_better(new: Labels, old: Labels, theta: Array, J: Edges) -> bool:
    """Compare log p̃ without rounding, which would let moves go round among equals for ever."""
    moved = new != old
    terms = [pick(theta, new)[moved], -pick(theta, old)[moved]]
    for Jij, (i, j) in zip(J, ENDS, strict=True):
        now, before = new[i] == new[j], old[i] == old[j]
        terms += [Jij[now & ~before], -Jij[before & ~now]]
    return math.fsum(np.concatenate(terms).tolist()) > 0


def _widened(z: Labels) -> Labels:
    z = z.astype(np.intp)
    freeze(z)
    return z
