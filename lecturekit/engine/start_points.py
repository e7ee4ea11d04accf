"""Check where the chains on a user's log-density start."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lecturekit.engine.calling import Batched, Calling
from lecturekit.engine.named_parameters import Layout, as_named_starts, is_named
from lecturekit.engine.run_lengths import count_chains
from lecturekit.support.arrays import Array
from lecturekit.support.inputs import as_array
from lecturekit.support.summary import brief


def as_start_points(
    log_target: Callable,
    start: Any,
    chains: int | None,
    vectorized: bool,
    check: Callable[[Array, Calling], object] | None = None,
) -> tuple[Array, Array, Calling]:
    """The starts (chains, d), log p̃ at each, and how the user's functions take a point.

    check: `check(starts, calling)` may refuse the starts before log_target sees them.
    """
    given, layout = _as_numbers(start)
    if given.ndim > 2 or given.size == 0:
        raise ValueError(
            "start must be a number, a vector, a matrix with one row a chain, or a dict of named "
            f"parameters, not an array of shape {given.shape}."
        )
    d = given.shape[-1] if given.ndim else 1
    chains = count_chains(chains, len(given) if given.ndim == 2 else None, d)
    x = np.broadcast_to(given, (chains, d)).copy()
    calling = Calling(given.ndim == 0, vectorized, layout)
    if check:
        check(x, calling)
    numbers = Calling(scalar=True, vectorized=vectorized)
    target, of_numbers = (c.log_density(log_target, "log_target") for c in (calling, numbers))
    try:
        log_p = target(x)
    except (TypeError, ValueError) as error:
        is_list = not layout and (given.ndim == 1 or given.shape[1:] == (1,))
        if not (is_list and _works(of_numbers, given)):
            raise
        if d > 1:
            raise ValueError(
                f"start {brief(given)} is one point with {d} coordinates. log_target fails there, "
                f"but works on each number alone. For {d} chains of one parameter, give one row a "
                f"chain: {brief(given[:24, None])}. The failure was: {error}"
            ) from error
        # Functions such as math.log take a number, but not a row that holds one.
        calling, log_p = numbers, of_numbers(x)
    if vectorized and chains > 1 and (chains == d or layout):
        # On a square batch, mistaking rows for columns gives the right shape.
        target(x[:1])
    if log_p.min() == -np.inf:
        raise ValueError(
            f"start {calling.show(x[log_p.argmin()])} has zero density: log_target gives -inf "
            "there. Start where the target is positive."
        )
    return x, log_p, calling


def checked_gradient(gradient: Callable, starts: Array, calling: Calling) -> Batched:
    """A user's gradient as a function of points (m, d). It must be finite at every start."""
    batched = calling.gradient(gradient, "gradient")
    for point, slope in zip(starts, batched(starts), strict=True):
        if not np.isfinite(slope).all():
            raise ValueError(f"gradient gave {calling.show(slope)} at start {calling.show(point)}.")
    return batched


def _as_numbers(start: Any) -> tuple[Array, Layout | None]:
    """A dict becomes a vector, and a list of dicts a matrix."""
    if not is_named(start):
        return as_array(start, "start"), None
    starts = as_named_starts(start)
    layout = Layout(starts[0])
    rows = np.array([layout.join(one, "start") for one in starts])
    return rows if isinstance(start, list | tuple) else rows[0], layout


def _works(target: Batched, numbers: Array) -> bool:
    try:
        target(numbers.reshape(-1, 1))
    except Exception:
        return False
    return True
