"""A tempting mistake in Gibbs sampling. It samples the wrong distribution, on purpose."""

from collections.abc import Callable, Mapping

import numpy as np

from lecturekit.inference.gibbs import State


def stale(conditionals: Mapping[str, Callable]) -> dict[tuple[str, ...], Callable]:
    """Conditionals for `gibbs` that draw every variable from the last sweep's values."""

    def all_at_once(state: State, rng: np.random.Generator) -> list:
        return [conditional(state, rng) for conditional in conditionals.values()]

    return {tuple(conditionals): all_at_once}
