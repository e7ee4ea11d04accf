"""The Ising model: p(s) ∝ exp(Σᵢ fieldᵢ sᵢ + coupling Σ sᵢsⱼ over neighbouring pairs), s = ±1."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lecturekit.engine.ascent import MAX_ITER, TOL, Fit
from lecturekit.engine.checkerboard import Checkerboard
from lecturekit.engine.replay import ascend_with_replay
from lecturekit.inference.ising.grids import as_grid, as_noisy_spins
from lecturekit.inference.ising.run import IsingRun, as_run_length, run_gibbs
from lecturekit.inference.ising.steps import (
    entropy,
    icm_sweep,
    log_weight,
    mean_field_sweep,
    spins,
)
from lecturekit.support.arrays import Array, Seed, read_only
from lecturekit.support.inputs import as_generator, as_number
from lecturekit.support.summary import brief

# The means of q, and its entropy. ICM's spins are a q whose entropy is 0.
State = tuple[Checkerboard, float]

# Any less, and an image divided by the variance could overflow.
LEAST_NOISE_SD = 1e-50


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Ising:
    """A field (h, w) and a coupling. A pixel has four neighbours, and fewer at the border."""

    field: Array
    coupling: float

    def __init__(self, field: ArrayLike, coupling: float) -> None:
        vars(self).update(
            field=read_only(as_grid(field, "field")), coupling=as_number(coupling, "coupling")
        )

    @classmethod
    def from_noisy(cls, image: ArrayLike, noise_sd: float, coupling: float) -> Self:
        """The posterior of a ±1 picture seen through Gaussian noise: its field is image / σ²."""
        sd = as_number(noise_sd, "noise_sd", above=0, least=LEAST_NOISE_SD)
        return cls(as_noisy_spins(image) / sd**2, coupling)

    def gibbs(
        self,
        sweeps: int,
        *,
        warmup: int | None = None,
        start: ArrayLike | None = None,
        rng: Seed = None,
    ) -> IsingRun:
        """Sample by checkerboard sweeps.

        warmup: how many of the first sweeps to leave out of the mean; a fifth, unless given.
        start: ±1 for each pixel; unless given, the sign of the field, and random where that is 0.
        """
        (sweeps, warmup), rng = as_run_length(sweeps, warmup), as_generator(rng)
        if start is None:
            coins = rng.integers(2, size=self.field.shape, dtype=bool)
            s = spins((self.field > 0) | (coins & (self.field == 0)))
        else:
            s = self._as_spins(start)
        return run_gibbs(s, self.field, self.coupling, sweeps, warmup, rng)

    def icm(
        self, *, start: ArrayLike | None = None, max_iter: int = MAX_ITER, tol: float = TOL
    ) -> Fit[NDArray[np.int8]]:
        """Find a local mode by iterated conditional modes, from the sign of the field.

        The parameters are the spins (h, w), a step is a sweep, and the objective is log p̃(s).
        """
        s = spins(self.field >= 0) if start is None else self._as_spins(start)
        h = Checkerboard(self.field)
        return self._ascend(_icm_step, h, (Checkerboard(s), 0.0), max_iter, tol)

    def mean_field(
        self, *, start: ArrayLike | None = None, max_iter: int = MAX_ITER, tol: float = TOL
    ) -> Fit[Array]:
        """Fit independent spins by coordinate ascent, from the means tanh(field).

        The parameters are the means E[s] (h, w), and a step is a sweep. The objective is the ELBO,
        E[log p̃(s)] + entropy, which is a lower bound on log Σ p̃(s).
        """
        h = Checkerboard(self.field)
        if start is None:
            first = _mean_field_step(h, 0.0, (h, 0.0))  # with no coupling, it gives tanh(field)
        else:
            m = self._as_start(start, lambda m: np.abs(m) <= 1, "means between −1 and +1")
            first = Checkerboard(m), entropy(m)
        return self._ascend(_mean_field_step, h, first, max_iter, tol)

    def _ascend(
        self, step: Callable, h: Checkerboard, start: State, max_iter: int, tol: float
    ) -> Fit[Any]:
        def elbo(state: State) -> float:
            m, H = state
            return log_weight(m, h, self.coupling) + H

        sweep = partial(step, h, self.coupling)
        return ascend_with_replay(start, sweep, elbo, _image, max_iter=max_iter, tol=tol)

    def _as_spins(self, start: ArrayLike) -> NDArray[np.int8]:
        return spins(self._as_start(start, lambda s: np.abs(s) == 1, "spins of −1 or +1") > 0)

    def _as_start(
        self, start: ArrayLike, valid: Callable[[Array], NDArray[np.bool_]], needs: str
    ) -> Array:
        grid = as_grid(start, "start")
        if grid.shape != self.field.shape:
            raise ValueError(f"start has shape {grid.shape}, but the field has {self.field.shape}.")
        if not valid(grid).all():
            i, j = np.argwhere(~valid(grid))[0]
            raise ValueError(f"start has {grid[i, j]:g} at row {i}, column {j}; it needs {needs}.")
        return grid

    def __repr__(self) -> str:
        h, w = self.field.shape
        span = f"{brief(self.field.min())} to {brief(self.field.max())}"
        return f"Ising model on {h}×{w} pixels: field from {span}, coupling {brief(self.coupling)}"


def _icm_step(h: Checkerboard, J: float, state: State) -> State:
    s = state[0].copy()
    icm_sweep(s, h, J)
    return s, 0.0


def _mean_field_step(h: Checkerboard, J: float, state: State) -> State:
    m = state[0].copy()
    return m, mean_field_sweep(m, h, J)


def _image(state: State) -> NDArray[Any]:
    return state[0].image()
