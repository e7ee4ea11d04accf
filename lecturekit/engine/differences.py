"""Finite differences along each axis: a function's scales, and the slopes that it may have."""

import numpy as np
from numpy.typing import NDArray

from lecturekit.engine.calling import Batched
from lecturekit.support.arrays import Array

EPSILON = float(np.finfo(float).eps)
VALUES_AT_ONCE = 1_000_000
# The error is about 1e-7 from truncation, and 1e-4 from rounding where f is near 1e9.
GRADIENT_STEP = 1e-3
# A small first step grows in a few rounds; a large one can land where a formula overflows.
FIRST_STEP = 1e-3
MOST_ROUNDS = 50
LARGEST_CHANGE = 30.0
# A point is very far out if log p̃ can rise by this much for each dimension.
FAR = 1e4
NEWTON_MULTIPLES = 2.0 ** np.arange(-30, 7)
# The steps of `slope_range`, and the error that it always allows, both in units of the scale.
CHECK_STEPS = (1e-1, 1e-2, 1e-3)
ALLOWED_ERROR = 1e-3


def either_side(f: Batched, x: Array, h: Array) -> tuple[float, Array, Array]:
    """f(x), and for every axis j, f(x + hⱼ eⱼ) and f(x − hⱼ eⱼ). One call, unless d is huge."""
    d, values = len(x), []
    shifts, size = np.concatenate([[0], h, -h]), max(1, VALUES_AT_ONCE // d)
    for first in range(0, len(shifts), size):
        rows = np.arange(first, min(first + size, len(shifts)))
        points = np.full((len(rows), d), x)
        points[rows - first, (rows - 1) % d] += shifts[rows]
        values.append(f(points))
    joined = np.concatenate(values)
    return float(joined[0]), joined[1 : d + 1], joined[d + 1 :]


def central_gradient(f: Batched, z: Array) -> tuple[float, Array]:
    """f(z) and its gradient, for coordinates in which f's scale is about 1."""
    centre, ahead, behind = either_side(f, z, np.full(len(z), GRADIENT_STEP))
    return centre, (ahead - behind) / (2 * GRADIENT_STEP)


def axis_scales(log_density: Batched, x: Array) -> Array:
    """How far along each axis a log-density stays nearly straight: for a normal, about its sd.

    The second difference over that distance is about 1, however far x is from the mode.
    """
    h = FIRST_STEP * np.maximum(1, np.abs(x))
    too_short, too_long = np.zeros(len(x)), np.full(len(x), np.inf)
    for _ in range(MOST_ROUNDS):
        centre, ahead, behind = either_side(log_density, x, h)
        bend = np.nan_to_num(np.abs(ahead + behind - 2 * centre), nan=np.inf, posinf=np.inf)
        wanted = _visible(centre)
        change = np.sqrt(wanted / bend).clip(1 / LARGEST_CHANGE, LARGEST_CHANGE)
        too_short, too_long = np.where(change > 1, [h, too_long], [too_short, h])
        found = (np.abs(np.log2(change)) < 1) | (too_long < 2 * too_short)
        if found.all():
            break
        guess, middle = h * change, np.sqrt(too_short * too_long)
        is_between = (too_short * 1.2 < guess) & (guess < too_long / 1.2)
        h = np.where(found, h, np.where(is_between, guess, middle))
    return h / np.sqrt(wanted)


def approach(log_density: Batched, x: Array) -> tuple[Array, Array]:
    """x and its `axis_scales`, after Newton steps along the axes for as long as x is very far out.

    It stops well short of a mode, where a hierarchical model's density may be infinite.
    """
    scales, far = axis_scales(log_density, x), FAR * len(x)
    for _ in range(MOST_ROUNDS):
        h = scales * np.sqrt(_visible(log_density(x[None])[0]))
        centre, ahead, behind = either_side(log_density, x, h)
        slope = (ahead - behind) / (2 * h)
        if not far < np.sum((slope * scales) ** 2):  # twice the gain, if the target were normal
            break
        candidates = x + np.outer(NEWTON_MULTIPLES, slope * scales**2)
        gains = np.nan_to_num(log_density(candidates) - centre, nan=-np.inf)
        if gains.max() < far:
            break
        x = candidates[gains.argmax()]
        scales = axis_scales(log_density, x)
    return x, scales


def rises_both_ways(log_density: Batched, x: Array, scales: Array) -> NDArray[np.bool_]:
    """The axes along which a log-density curves upwards, and is far higher a long way out."""
    centre, ahead, behind = either_side(log_density, x, scales)
    convex = ahead + behind > 2 * centre
    centre, ahead, behind = either_side(log_density, x, FAR**2 * scales * convex)
    return np.asarray(np.minimum(ahead, behind) - centre > FAR)


def slope_range(f: Batched, x: Array, scales: Array) -> tuple[Array, Array]:
    """The gradient of f by central differences, and a generous bound on its error.

    The bound is NaN or infinite where f is not finite on both sides.
    """
    slopes = []
    for step in CHECK_STEPS:
        h = (x + step * scales) - x  # a step that x can take exactly
        centre, ahead, behind = either_side(f, x, h)
        slopes.append((ahead - behind) / (2 * h))
    # Truncation and noise make the estimates differ. At a kink, either side's slope is right.
    disagreement = 3 * np.ptp(slopes, axis=0) + np.abs(ahead + behind - 2 * centre) / h
    rounding = 4 * EPSILON * abs(centre) / h
    return slopes[1], disagreement + rounding + ALLOWED_ERROR * (np.abs(slopes[1]) + 1 / scales)


def _visible(value: float) -> float:
    """A change of 1, or a larger one where that would be lost in the rounding of this value."""
    return max(1, 100 * EPSILON * abs(value))
