"""Gibbs runs on an image: the mean of all the sweeps, and as many draws as fit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.engine.chain_summary import as_arviz, warning
from lecturekit.engine.chains import run_chain
from lecturekit.engine.checkerboard import Checkerboard
from lecturekit.inference.ising.convergence import depends_on_start, imprecise_mean
from lecturekit.inference.ising.steps import gibbs_sweep
from lecturekit.support.arrays import Array, freeze
from lecturekit.support.inputs import as_count


@dataclass(frozen=True, eq=False, repr=False)
class ImageRun:
    """`draws[i]` is the picture after sweep `kept[i]`, from the start, sweep 0, to the last.

    A short run keeps every sweep, and a long one keeps evenly spaced ones.
    """

    draws: NDArray[Any]
    kept: NDArray[np.intp]
    warmup: int

    @property
    def sweeps(self) -> int:
        """The length of the run, with its warm-up."""
        return int(self.kept[-1])

    @property
    def problems(self) -> list[str]:
        """Each reason not to trust the run's averages. Empty if the checks found none."""
        return list(self._problems)

    def _check(self, forgotten_by: int, averaged: int) -> list[str]:
        """The problems of a run that must have forgotten its start by this sweep."""
        raise NotImplementedError

    @cached_property
    def _problems(self) -> list[str]:
        n = self.sweeps - self.warmup
        # A start that is forgotten within a tenth of the averaged sweeps hardly moves the mean.
        return self._check(self.warmup + n // 10 + 1, n)

    def _after_warmup(self) -> NDArray[Any]:
        return self.draws[self.kept.searchsorted(self.warmup, side="right") :]

    def _summary(self, finding: str) -> str:
        h, w = self.draws.shape[1:]
        heading = (
            f"{self.sweeps:,} Gibbs sweeps on {h}×{w} pixels, {self.warmup:,} of them warm-up; "
            f"{len(self.draws):,} draws kept."
        )
        return "\n".join([heading, finding, *warning(self.problems)])


@dataclass(frozen=True, eq=False, repr=False)
class IsingRun(ImageRun):
    """`mean` (h, w) estimates E[s] from every sweep after the warm-up."""

    mean: Array
    _field: Array
    _coupling: float

    def mean_until(self, sweep: int) -> Array:
        """The mean of the kept draws up to this sweep, with the same share left out as warm-up."""
        if as_count(sweep, "sweep", least=0) > self.sweeps:
            raise ValueError(f"sweep must be at most {self.sweeps}, not {sweep}.")
        warmup = self.warmup * sweep // self.sweeps
        first, stop = self.kept.searchsorted([warmup, sweep], side="right")
        draws = self.draws[min(first, stop - 1) : stop]
        return draws.sum(axis=0, dtype=np.int16) / len(draws)

    def to_arviz(self) -> Any:
        """The kept draws after the warm-up, as one chain of "s" for ArviZ."""
        return as_arviz(posterior={"s": self._after_warmup()[None]})

    def _check(self, forgotten_by: int, averaged: int) -> list[str]:
        return [
            *depends_on_start(self._field, self._coupling, forgotten_by),
            *imprecise_mean(self._after_warmup(), self.mean, averaged),
        ]

    def __repr__(self) -> str:
        unsure = np.mean(np.abs(self.mean) < 0.8)
        return self._summary(
            f"Mean spin {self.mean.mean():.3f}; {unsure:.1%} of pixels have 0.1 < P(s = +1) < 0.9."
        )


def as_run_length(sweeps: int, warmup: int | None) -> tuple[int, int]:
    """The number of sweeps, and how many of them are warm-up: a fifth, unless given."""
    sweeps = as_count(sweeps, "sweeps")
    warmup = sweeps // 5 if warmup is None else as_count(warmup, "warmup", least=0)
    if warmup >= sweeps:
        raise ValueError(f"warmup={warmup} leaves none of the {sweeps} sweeps to average.")
    return sweeps, warmup


def run_gibbs(
    start: NDArray[np.int8],
    field: Array,
    coupling: float,
    sweeps: int,
    warmup: int,
    rng: np.random.Generator,
) -> IsingRun:
    """Run one chain from the spins `start`."""
    first, h = Checkerboard(start), Checkerboard(field)
    draws, kept, mean = run_sweeps(
        lambda s: gibbs_sweep(s, h, coupling, rng), first, Checkerboard.image, sweeps, warmup, rng
    )
    return IsingRun(draws, kept, warmup, mean, field, coupling)


def run_sweeps(
    sweep: Callable[[Checkerboard], None],
    first: Checkerboard,
    show: Callable[[Checkerboard], NDArray[Any]],
    sweeps: int,
    warmup: int,
    rng: np.random.Generator,
) -> tuple[NDArray[Any], NDArray[np.intp], Array]:
    """Repeat a sweep that works in place. Gives the kept draws, their sweeps, and the mean."""

    def step(board: Checkerboard, _: np.random.Generator) -> tuple[Checkerboard, None]:
        board = board.copy()
        sweep(board)
        return board, None

    run = run_chain(
        step,
        [first],
        sweeps - warmup,
        warmup=warmup,
        record=lambda board, _: {"draw": show(board)},
        thin=True,
        average=lambda board: board.values,
        rng=rng,
    )
    assert run.mean is not None
    kept = np.add(run.kept, warmup)
    freeze(kept)
    return run.records["draw"][0], kept, first.holding(run.mean).image()
