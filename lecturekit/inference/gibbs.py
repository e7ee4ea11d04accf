"""Gibbs sampling: redraw each variable in turn from its distribution given all the others."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lecturekit.inference.chain_summary import Summary, describe_run
from lecturekit.inference.run_lengths import count_chains, count_warmup
from lecturekit.support.inputs import Seed, as_array, as_choice, as_count
from lecturekit.support.memory import require_memory
from lecturekit.support.progress import progress
from lecturekit.support.summary import brief

State: TypeAlias = dict[str, Any]
Update: TypeAlias = Callable[[State, np.random.Generator], State]


def gibbs_sweep(state: State, updates: list[Update], rng: np.random.Generator) -> Iterator[State]:
    """Run the updates in turn. Each draws one variable, or one block, from its full conditional."""
    for update in updates:
        drawn = update(state, rng)  # xⱼ ~ p(xⱼ | all the others)
        state.update(drawn)  # at once, so that the next draw sees the newest values
        yield drawn


@dataclass(frozen=True, eq=False, repr=False)
class GibbsChains:
    """A run of Gibbs sampling. `draws[name]` is (chains, n, …): the state after each sweep."""

    draws: dict[str, NDArray]
    warmup: int
    _blocks: list[Any]
    _orders: NDArray[np.intp]  # (chains, n · blocks): which block each update drew
    _starts: list[State]
    _drawn: list[dict[str, NDArray]]  # for each chain, every value that each variable was given

    def updated(self, chain: int = 0) -> list[Any]:
        """The variable or block that each update drew. Update i leads to row i + 1 of `path`."""
        return [self._blocks[block] for block in self._orders[chain]]

    def path(self, chain: int = 0) -> dict[str, NDArray]:
        """Each variable at the end of the warm-up, and then after every single update."""
        start, order = self._starts[chain], self._orders[chain]
        return {
            name: _lookup(start[name], drawn, np.append(0, _counts(name, self._blocks, order)))
            for name, drawn in self._drawn[chain].items()
        }

    @property
    def problems(self) -> list[str]:
        """Each reason not to trust the draws. Empty if the diagnostics found none."""
        return self._summary.problems

    @cached_property
    def _summary(self) -> Summary:
        return Summary(self.draws)

    def __repr__(self) -> str:
        chains, n = next(iter(self.draws.values())).shape[:2]
        return self._summary.text(describe_run(chains, n, self.warmup))


@np.errstate(all="ignore")
def gibbs(
    conditionals: Mapping[Any, Callable],
    start: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    n: int,
    *,
    scan: str = "systematic",
    chains: int | None = None,
    warmup: int | None = None,
    keep: Collection[str] | None = None,
    rng: Seed = None,
) -> GibbsChains:
    """Run n sweeps in each chain.

    conditionals: for each variable's name, a function f(state, rng) that draws it given the dict
        `state`. A tuple of names is a block, whose function gives one value for each name.
    start: each variable's first value, for four chains unless told; or a list of such dicts.
    scan: "systematic" goes through the conditionals in order. "random" makes as many updates in a
        sweep, and picks each at random.
    warmup: sweeps to run first and discard. By default n, up to 1,000.
    keep: the variables whose draws are stored. By default, all that have a conditional.
    """
    n, random = as_count(n, "n"), as_choice(scan, "scan", ["systematic", "random"]) == "random"
    names = _drawn_names(conditionals)
    given = _as_starts(start, names)
    chains = count_chains(chains, None if isinstance(start, Mapping) else len(given))
    warmup, kept = count_warmup(warmup, n), _as_kept(keep, names)
    blocks, k = list(conditionals), len(conditionals)
    floats = sum(3 * np.size(given[0][name]) + 4 for name in kept) + k
    require_memory(chains * n * floats, f"Keeping {chains:,} chains of {n:,} sweeps")
    updates = [_checked(block, conditionals[block], given[0]) for block in blocks]

    rng = np.random.default_rng(rng)
    orders = rng.integers(k, size=(chains, n, k)) if random else np.tile(range(k), (chains, n, 1))
    ticks = progress(chains * (warmup + n), "sweeps")
    starts, drawn = [], []
    for chain in range(chains):
        state = dict(given[chain % len(given)])
        for _ in zip(range(warmup), ticks, strict=False):
            sweep = [updates[j] for j in rng.integers(k, size=k)] if random else updates
            list(gibbs_sweep(state, sweep, rng))
        starts.append({name: state[name] for name in kept})
        log: dict[str, list] = {name: [] for name in kept}
        for t, _ in zip(range(n), ticks, strict=False):
            sweep = [updates[j] for j in orders[chain, t].tolist()] if random else updates
            for values in gibbs_sweep(state, sweep, rng):
                for name, value in values.items():
                    if name in log:
                        log[name].append(value)
        drawn.append({name: np.array(values) for name, values in log.items()})

    orders = orders.reshape(chains, -1)
    draws = {}
    for name in kept:
        counts = _counts(name, blocks, orders)[:, k - 1 :: k]
        each = [_lookup(starts[c][name], drawn[c][name], counts[c]) for c in range(chains)]
        draws[name] = np.stack(each)
        draws[name].setflags(write=False)
    return GibbsChains(draws, warmup, blocks, orders, starts, drawn)


def names_in(block: Any) -> tuple[str, ...]:
    """The variables that a key of `conditionals` stands for."""
    return block if isinstance(block, tuple) else (block,)


def _counts(name: str, blocks: list[Any], order: NDArray[np.intp]) -> NDArray[np.intp]:
    """How often a variable has been drawn, after each update."""
    return np.array([name in names_in(block) for block in blocks])[order].cumsum(axis=-1)


def _lookup(start: Any, drawn: NDArray, counts: NDArray[np.intp]) -> NDArray:
    """A variable's value once it has been drawn so many times."""
    if counts[0] > 0:  # leave the start out, so that its type cannot change that of the draws
        return drawn[counts - 1]
    first = np.asarray(start)[None]
    if len(drawn) and (first.astype(drawn.dtype) == first).all():
        first = first.astype(drawn.dtype)
    return (np.concatenate([first, drawn]) if len(drawn) else first)[counts]


def _checked(block: Any, conditional: Callable, start: State) -> Update:
    """A user's conditional, shown a copy of the state, with its answer checked and named."""
    names = names_in(block)
    shapes = {name: np.shape(value) for name, value in start.items()}
    arrays = [name for name, shape in shapes.items() if shape]

    def fault(returned: Any, state: State, wanted: str) -> ValueError:
        return ValueError(
            f"The conditional of {block!r} gave {brief(returned):.80} at the state "
            f"{brief(state):.300}; it must give {wanted}."
        )

    def as_value(value: Any, name: str, state: State) -> Any:
        if isinstance(value, float) and math.isfinite(value) and not shapes[name]:
            return value
        array = np.array(value)
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise fault(value, state, f"finite numbers for {name!r}")
        if array.shape != shapes[name]:
            raise fault(value, state, f"{name!r} the shape of its start, {shapes[name]}")
        return array if array.ndim else array[()] if isinstance(value, np.ndarray) else value

    def update(state: State, rng: np.random.Generator) -> State:
        shown = state.copy()
        for name in arrays:
            shown[name] = shown[name].copy()
        returned = conditional(shown, rng)
        if not isinstance(block, tuple):
            return {block: as_value(returned, block, state)}
        if isinstance(returned, Mapping) and set(returned) == set(names):
            returned = [returned[name] for name in names]
        if not np.iterable(returned) or len(returned := list(returned)) != len(names):
            raise fault(returned, state, f"{len(names)} values, one for each name")
        return {name: as_value(v, name, state) for name, v in zip(names, returned, strict=True)}

    return update


def _drawn_names(conditionals: Mapping[Any, Callable]) -> list[str]:
    if not isinstance(conditionals, Mapping) or not conditionals:
        raise TypeError(
            f"conditionals must be a dict from names to functions, not {conditionals!r:.60}."
        )
    for block, conditional in conditionals.items():
        if not callable(conditional):
            raise TypeError(
                f"conditionals[{block!r}] must be a function f(state, rng), "
                f"not {conditional!r:.60}."
            )
    return list(dict.fromkeys(name for block in conditionals for name in names_in(block)))


def _as_starts(start: Any, names: list[str]) -> list[State]:
    starts = start if isinstance(start, list | tuple) and start else [start]
    states: list[State] = []
    for first in starts:
        if not isinstance(first, Mapping):
            raise TypeError(
                f"start must be a dict by variable name, or a list of them, not {start!r:.60}."
            )
        if missing := [name for name in names if name not in first]:
            raise ValueError(f"start has no value for {missing[0]!r}.")
        if idle := [name for name in first if name not in names]:
            raise ValueError(f"start has {idle[0]!r}, but conditionals has no function to draw it.")
        states.append({name: _as_first(value, name) for name, value in first.items()})
        for name, value in states[-1].items():
            if np.shape(value) != np.shape(states[0][name]):
                raise ValueError(f"start gives {name!r} a different shape in different chains.")
    return states


def _as_first(value: Any, name: str) -> Any:
    floats, array = as_array(value, f"start[{name!r}]"), np.array(value)
    array = array if array.dtype.kind in "biuf" else floats
    return array if array.ndim else array.item()


def _as_kept(keep: Collection[str] | None, names: list[str]) -> list[str]:
    if keep is None:
        return names
    kept = [as_choice(name, "keep", names) for name in ([keep] if isinstance(keep, str) else keep)]
    if not kept:
        raise ValueError("keep must name at least one variable.")
    return kept
