"""A user's target as NUTS sees it: with no bounds, in units of the mass matrix, with a gradient."""

import math

import numpy as np

from lecturekit.engine.differences import central_gradient, slope_range
from lecturekit.engine.far_points import UserTarget
from lecturekit.inference.hamiltonian.bounds import Bounds
from lecturekit.support.arrays import Array
from lecturekit.support.summary import brief

NEARBY_PAIRS = 2


class Whitened:
    """The density of z, where x = x(u) keeps within the bounds, and u = A z.

    `factor` is A, (d, d), or its diagonal, (d,). The inverse mass matrix is A Aᵀ.
    """

    def __init__(self, user: UserTarget, bounds: Bounds, factor: Array) -> None:
        self.user, self.bounds, self.factor = user, bounds, factor
        self._times = np.dot if factor.ndim == 2 else np.multiply
        self._transposed = factor.T
        self._last: tuple[Array | None, float] = None, math.nan

    def gradient(self, z: Array) -> Array:
        """∇log p̃ with respect to z."""
        if self.user.has_gradient:
            log_p, slope = self.bounds.log_density_and_gradient(
                self.user.log_density_and_gradient, self._times(z, self._transposed)
            )
            slope = self._times(slope, self.factor)
        else:  # their error costs only efficiency: leapfrog stays reversible, and H uses log p̃
            log_p, slope = central_gradient(self.log_densities, z)
        self._last = z, log_p
        return slope

    def log_density(self, z: Array) -> float:
        """log p̃ at one z. Leapfrog has just asked for the gradient there, which found it too."""
        return self._last[1] if z is self._last[0] else float(self.log_densities(z[None])[0])

    def log_densities(self, z: Array) -> Array:
        """log p̃ at each z (m, d)."""
        return self.bounds.log_densities(self.user.log_densities, self.to_u(z))

    def to_u(self, z: Array) -> Array:
        """The unbounded parameters, for z (…, d)."""
        return self._times(z, self._transposed)

    def to_x(self, z: Array) -> Array:
        """The user's parameters, for z (…, d)."""
        return self.bounds.constrain(self.to_u(z))[0]


def require_gradient(target: Whitened, z: Array) -> None:
    """Raise ValueError unless the gradient at the start z is finite and, if it was given, right."""
    user, x = target.user, target.to_x(z)
    if user.has_gradient:
        # At a mode, or where a parameter is 0 or 1, many wrong formulas give the right value.
        offsets = np.random.default_rng(0).normal(0, 0.5, (NEARBY_PAIRS, len(z)))
        for point in [z, *(z + offsets), *(z - offsets)]:
            _compare_with_differences(target, point)
    if not np.isfinite(target.gradient(z)).all():
        raise ValueError(
            f"log_target has no finite gradient at start {user.calling.show(x)}. If that is at the "
            "edge of its support, start further inside, and give the limits as bounds=."
        )


def _compare_with_differences(target: Whitened, z: Array) -> None:
    user, calling, x = target.user, target.user.calling, target.to_x(z)
    if not target.bounds.contain(x):
        return
    given = user.log_density_and_gradient(x)[1]
    # Each scale is less than the distance to a bound, so no difference crosses one.
    room = np.minimum(x - target.bounds.low, target.bounds.high - x)
    scales = np.minimum(target.factor * np.exp(target.bounds.constrain(target.to_u(z))[1]), room)
    expected, error = slope_range(user.log_densities, x, scales)
    wrong = np.flatnonzero(np.abs(given - expected) > error)
    if len(wrong):
        j, others = wrong[0], [calling.label(j) for j in wrong[1:]]
        also = f" It is also wrong for {', '.join(others[:5])}" if others else ""
        also += f" and {len(others) - 5} more." if others[5:] else "." * bool(others)
        raise ValueError(
            f"gradient is wrong for {calling.label(j)}: at {calling.show(x)} it gives "
            f"{brief(given[j])}, but differences of log_target give {brief(expected[j])}.{also} "
            "Correct it, or leave it out to use differences."
        )
