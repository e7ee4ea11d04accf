"""How many chains to run and how long to warm them up, for every sampler."""

import math
from collections.abc import Iterator

from lecturekit.support.inputs import as_count
from lecturekit.support.memory import require_memory

CHAINS = 4
LONGEST_WARMUP = 1_000
# A warm-up that spreads this far has a target with no finite integral.
WIDEST = 1e60


def count_chains(chains: int | None, starts: int | None, width: int = 1) -> int:
    """One chain for each start, if several starts were given. Otherwise four, unless told.

    width: how many numbers a start holds. The starts are made before `run_chain` can refuse them.
    """
    if chains is None:
        return CHAINS if starts is None else starts
    if as_count(chains, "chains") != starts and starts is not None:
        raise ValueError(f"chains is {chains}, but start has {starts} rows, one for each chain.")
    require_memory(10 * int(chains) * width, f"Starting {chains:,} chains")
    return int(chains)


def count_warmup(warmup: int | None, n: int) -> int:
    """As many steps as are kept, up to a limit, unless told."""
    return min(n, LONGEST_WARMUP) if warmup is None else as_count(warmup, "warmup", least=0)


def windows(steps: int, first: float, growth: float, longest: float = math.inf) -> Iterator[float]:
    """Growing lengths that, once rounded, add up to `steps`. The last takes what is left."""
    length = first
    while steps > 0:
        yield (taken := length if steps > 2 * length else steps)
        steps, length = steps - round(taken), min(length * growth, longest)


def require_proper(spread: float) -> None:
    """Raise ValueError if a warm-up has spread so far that its target can be no density."""
    if not spread < WIDEST:
        raise ValueError(
            f"The warm-up's steps grew past {WIDEST:g}: log_target does not fall away in "
            "some direction, so it is no density. Check its sign, and that its prior is proper."
        )
