"""The No-U-Turn sampler for a user's own log-density."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.engine.chains import run_chain
from lecturekit.engine.differences import approach, rises_both_ways
from lecturekit.engine.far_points import UserTarget
from lecturekit.engine.run_lengths import LONGEST_WARMUP, WIDEST
from lecturekit.engine.start_points import as_start_points, checked_gradient
from lecturekit.inference.hamiltonian.bounds import Bounds, as_bounds
from lecturekit.inference.hamiltonian.result import NutsChains, collect, record
from lecturekit.inference.hamiltonian.steps import MAX_DEPTH, state_at
from lecturekit.inference.hamiltonian.target import Whitened, require_gradient
from lecturekit.inference.hamiltonian.warmup import SHORTEST_WARMUP, Chain, step_chain, warm_up
from lecturekit.support.arrays import Array, Seed
from lecturekit.support.inputs import as_count, as_generator
from lecturekit.support.memory import require_memory
from lecturekit.support.progress import progress

FIRST_STEP_SIZE = 0.5


@np.errstate(all="ignore")
def nuts(
    log_target: Callable,
    start: ArrayLike | Mapping[str, ArrayLike] | Sequence[Mapping[str, ArrayLike]],
    n: int,
    *,
    gradient: Callable | None = None,
    bounds: Any = None,
    chains: int | None = None,
    warmup: int | None = None,
    vectorized: bool = False,
    rng: Seed = None,
) -> NutsChains:
    """Draw n times in each chain from the density proportional to exp(log_target), by NUTS.

    log_target: log p̃ at one point, a number, a vector or a dict as `start` is.
    start: a number, a vector or a dict of named parameters, for four chains unless told; or a
        matrix with one row a chain, or a list with one dict a chain.
    gradient: ∇log p̃, in the form of a point. It is checked near the start. With none, central
        differences take 2d + 1 evaluations of log_target for each gradient.
    bounds: (low, high) by name or index, such as {"sigma": (0, None)}, where None is no limit.
        Write log_target and gradient in the parameters themselves, with no Jacobian.
    warmup: steps that tune the step size and the mass matrix, and are discarded. 1,000 by default.
    vectorized: log_target and any gradient take many points at once, one row each.
    """
    n, rng = as_count(n, "n"), as_generator(rng)
    warmup = as_count(LONGEST_WARMUP if warmup is None else warmup, "warmup", least=SHORTEST_WARMUP)
    x, _, calling = as_start_points(
        log_target, start, chains, vectorized, partial(as_bounds, bounds)
    )
    if gradient is not None:
        checked_gradient(gradient, x, calling)
    # The draws, the deepest tree, and the longest window with its factorisations.
    floats = x.shape[1] * (2 * len(x) * n + 3 * 2**MAX_DEPTH + 4 * warmup)
    require_memory(floats, f"Drawing {x.shape[1]:,} parameters {n:,} times a chain")
    user, limits = UserTarget(log_target, gradient, calling), as_bounds(bounds, x, calling)
    distinct, which = np.unique(x, axis=0, return_inverse=True)
    ready = [_chain_at(distinct[i], user, limits) for i in progress(len(distinct), "starts")]
    starts, tune = [ready[i] for i in which.ravel()], partial(warm_up, warmup)
    run = run_chain(step_chain, starts, n, warmup=warmup, tune=tune, record=record, rng=rng)
    return collect(run, user)


def _chain_at(x: Array, user: UserTarget, bounds: Bounds) -> Chain:
    """A chain at x, or nearer if x is very far out. Its first mass matrix is from the curvature."""
    log_density = partial(bounds.log_densities, user.log_densities)
    u, scales = approach(log_density, bounds.unconstrain(x))
    if (improper := (scales > WIDEST) | rises_both_ways(log_density, u, scales)).any():
        raise ValueError(
            f"log_target does not fall away as {user.calling.label(int(improper.argmax()))} "
            "changes, so it is no density. Check its sign, or give that parameter a prior or "
            "the bounds that it lacks."
        )
    target, z = Whitened(user, bounds, scales), u / scales
    require_gradient(target, z)
    return Chain(target, FIRST_STEP_SIZE, state_at(target, z))
