"""What a run of chains prints: a table of estimates, and whether to trust it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import distributions
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.engine.diagnostics import (
    LEAST_DRAWS,
    ess_of,
    mcse_of,
    moved,
    parameter,
    parameters,
    rhat_of,
)
from lecturekit.engine.screening import worst_first
from lecturekit.support.arrays import Array
from lecturekit.support.summary import table

# The limits of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
LARGEST_RHAT = 1.01
LEAST_ESS = 400
# Every entry of a variable is screened, and this many of the worst are examined in full.
MOST_EXAMINED = 32
MOST_SHOWN = 20


@dataclass(frozen=True)
class Row:
    """One parameter's chains (chains, n), and their diagnostics. `slack` widens its limits."""

    label: str
    x: Array
    slack: float = 1

    @cached_property
    def ess(self) -> float:
        """The effective sample size."""
        return ess_of(self.x.astype(float, copy=False))

    @cached_property
    def rhat(self) -> float:
        """How much the chains disagree."""
        return rhat_of(self.x.astype(float, copy=False))

    def cells(self) -> list[str]:
        """The estimates, to the decimal place that their spread makes worth reading."""
        x = self.x.astype(float, copy=False)
        mean, sd, error = x.mean(), x.std(), mcse_of(x)
        spread = error if error > 0 else abs(mean) / 100 or 1.0
        last_place = math.floor(math.log10(spread))

        def rounded(value: float) -> str:
            if -6 <= last_place <= 6:
                return f"{value:z.{max(0, -last_place)}f}"
            digits = math.floor(math.log10(abs(value) or spread)) - last_place
            return f"{value:.{min(max(digits, 0), 15)}e}"

        estimates = map(rounded, [mean, sd, *np.quantile(x, [0.025, 0.975])])
        return [self.label, *estimates, f"{error:.2g}", f"{self.ess:.0f}", f"{self.rhat:.3f}"]


class Summary:
    """The diagnostics of named variables, each of shape (chains, n, …).

    `known` are the problems that the sampler itself has found.
    """

    def __init__(self, variables: Mapping[str, Array], known: Sequence[str] = ()) -> None:
        self._variables = variables
        self._too_short = any(draws.shape[1] < LEAST_DRAWS for draws in variables.values())
        self._examined = [] if self._too_short else [*_examined(variables)]
        self.problems = [*known, *self._mixing_problems()]

    def text(self, heading: str, advice: str = "") -> str:
        """The heading, the table and the verdict. The advice follows any problems."""
        lines = [heading]
        if not self._too_short:
            examined = {row.label: row for row in self._examined}
            first = islice(parameters(self._variables), MOST_SHOWN)
            shown = [examined.get(label) or Row(label, x) for label, x in first]
            header = ["", "mean", "sd", "2.5%", "97.5%", "MCSE", "ESS", "R-hat"]
            with np.errstate(all="ignore"):
                lines.append(table(header, [row.cells() for row in shown], MOST_SHOWN))
            if more := sum(draws[0, 0].size for draws in self._variables.values()) - len(shown):
                lines.append(f"… and {more:,} more, which were checked too")
        if self.problems:
            lines += warning([*self.problems, advice])
        else:
            lines.append("No sign of trouble, though no check can see a mode that no chain found.")
        return "\n".join(lines)

    def _mixing_problems(self) -> Iterator[str]:
        if self._too_short:
            yield f"Fewer than {LEAST_DRAWS} draws a chain are too few to judge. Raise n."
            return
        each = [moved(draws).reshape(len(draws), -1) for draws in self._variables.values()]
        chain_moved, rows = np.hstack(each).any(axis=1), self._examined
        if not chain_moved.any():
            yield "The chains never moved, so ESS and R-hat are undefined."
            return
        if stuck := [str(chain) for chain in np.flatnonzero(~chain_moved)]:
            yield f"Chain {_some(stuck)} never moved."
        if fixed := [row.label for row in rows if not moved(row.x).any()]:
            yield f"{_some(fixed)} never moved, so ESS and R-hat are undefined there."
        if apart := [row.label for row in rows if row.rhat - 1 > (LARGEST_RHAT - 1) * row.slack]:
            yield (
                f"R-hat is above {LARGEST_RHAT} for {_some(apart)}: the chains, or their halves, "
                "disagree. Run longer, and look at the traces."
            )
        if scarce := [row.label for row in rows if row.ess < LEAST_ESS / row.slack]:
            yield f"ESS is below {LEAST_ESS} for {_some(scarce)}. Raise n."


class Diagnosed(ABC):
    """A run of chains, whose diagnostics are computed when they are first wanted."""

    @abstractmethod
    def _variables(self) -> Mapping[str, Array]:
        """What to examine, by name."""

    def _posterior(self) -> Mapping[str, Array]:
        """What to give to ArviZ, by name."""
        return self._variables()

    def _own_problems(self) -> list[str]:
        """What the sampler knows to be wrong and the draws do not show, such as divergences."""
        return []

    def _sample_stats(self) -> Mapping[str, NDArray[Any]]:
        """Facts about each step, (chains, n), under ArviZ's names, such as "diverging"."""
        return {}

    @property
    def problems(self) -> list[str]:
        """Each reason not to trust the draws. Empty if the diagnostics found none."""
        return list(self._summary.problems)

    def to_arviz(self) -> Any:
        """The draws, as ArviZ's summary and plots take them."""
        return as_arviz(posterior=self._posterior(), sample_stats=self._sample_stats())

    @cached_property
    def _summary(self) -> Summary:
        return Summary(self._variables(), self._own_problems())


def as_arviz(**groups: Mapping[str, NDArray[Any]]) -> Any:
    """ArviZ's layout for groups of named arrays, each of shape (chains, n, …)."""
    import xarray  # slow to import, and needed only here

    def labelled(group: str, name: str, draws: NDArray[Any]) -> Any:
        if group == "posterior" and draws.dtype == bool:
            draws = draws.view(np.int8)  # ArviZ subtracts draws from each other
        dims = ["chain", "draw", *(f"{name}_dim_{axis}" for axis in range(draws.ndim - 2))]
        return xarray.DataArray(draws, [*zip(dims, map(np.arange, draws.shape), strict=True)])

    datasets: dict[str, Any] = {
        group: xarray.Dataset({str(name): labelled(group, name, x) for name, x in arrays.items()})
        for group, arrays in groups.items()
        if arrays
    }
    # ArviZ 0.x, the last for Python 3.11, takes only its own container.
    if any(arviz.version.startswith("0.") for arviz in distributions(name="arviz")):
        from arviz import InferenceData

        return InferenceData(**datasets)
    return xarray.DataTree.from_dict(datasets)


def warning(problems: Sequence[str]) -> list[str]:
    """The lines that a result prints for its problems, if it has any."""
    return ["Do not trust these draws.", *(f"- {p}" for p in problems if p)] if problems else []


def describe_run(chains: int, n: int, warmup: int) -> str:
    """The first words of a heading."""
    return f"{chains} chain{'s' * (chains > 1)} of {n:,} draws after {warmup:,} of warm-up"


def _examined(variables: Mapping[str, Array]) -> Iterator[Row]:
    """The entries that decide whether the draws can be trusted."""
    for name, draws in variables.items():
        entries = worst_first(draws)
        # By chance alone, the worst of many well-mixed entries exceeds a typical one by an amount
        # that grows as the logarithm of their number. The median entry keeps the usual limits.
        slack = math.log10(max(10, len(entries)))
        slacks = dict.fromkeys(sorted(entries[:MOST_EXAMINED]), slack)
        slacks |= dict.fromkeys(entries[len(entries) // 2 :][:1], 1)
        for entry, allowed in slacks.items():
            yield Row(*parameter(name, draws, np.unravel_index(entry, draws.shape[2:])), allowed)


def _some(labels: list[str], most: int = 4) -> str:
    rest = " and others" if len(labels) > most else ""
    return ", ".join(labels[:most]) + rest
