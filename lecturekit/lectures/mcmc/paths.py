"""Drawings of chains in the plane."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lecturekit import plot
from lecturekit.engine.diagnostics import ess
from lecturekit.inference.mcmc.metropolis import Chains
from lecturekit.inference.mcmc.targets import Target
from lecturekit.lectures.mcmc.drawings import REJECTED, STATE
from lecturekit.plot.basics import legend_above

RECENT = 40
PATH: dict[str, Any] = STATE | {"linestyle": "solid", "markersize": 4, "linewidth": 1.2}
DOTS: dict[str, Any] = STATE | {"markersize": 2.2, "markeredgewidth": 0}


def plane_axes(axes: Sequence[Axes], target: Target) -> None:
    """The target's contours, in both panels."""
    a, b = (np.linspace(low, high, 120) for low, high in target.limits)
    log_p = target(np.stack(np.meshgrid(a, b), axis=-1))
    levels = log_p.max() - np.array([7, 4, 2, 0.5, -1])
    stretch = 1.3 if np.array_equal(*target.limits) else 1  # so that a circle looks round
    for ax in axes:
        ax.contourf(a, b, log_p, levels, colors=["#e8f1f8", "#cfe3f1", "#b0d2e9", "#8fbfdf"])
        ax.set(xlim=stretch * target.limits[0], ylim=target.limits[1])
        ax.set(xlabel="first coordinate", ylabel="second coordinate")
    last_move = plot.style("proposal", linestyle="-")
    legend_above(
        axes[0], {f"last {RECENT} steps": PATH, "rejected": REJECTED, "last move": last_move}
    )
    shade = {"color": "#b0d2e9", "linewidth": 8}
    legend_above(axes[1], {"draws of all the chains": {**STATE, "markersize": 3}, "target": shade})


def draw_in_plane(axes: Sequence[Axes], run: Chains, step: int) -> str:
    """The first chain's recent moves, every chain's draws, and the whole run's ESS."""
    first = max(step - RECENT, 0)
    rejected = run.candidates[0, first:step][~run.accepted[0, first:step]]
    axes[0].plot(*rejected.T, **REJECTED, markersize=5)
    axes[0].plot(*run.path[0, first : step + 1].T, **PATH)
    if step:
        # A path that diverged is cut short: Agg cannot draw to infinity.
        move = run.trajectory(step - 1).clip(-1e3, 1e3)
        axes[0].plot(*move.T, **plot.style("proposal", linestyle="solid", marker=".", linewidth=3))
    axes[0].plot(*run.path[0, step], **STATE)
    is_new = run.accepted[:, :step] | (np.arange(step) == 0)  # a repeat would add no dot
    axes[1].plot(*run.draws[:, :step][is_new].T, **DOTS)
    diverged = f" Divergences: {run.divergences:,}." * (run.evaluations_per_step > 1)
    if not run.accepted.any():
        return f"Every candidate was rejected. Try another size, or another start.{diverged}"
    size, mean = ess(run.draws).min(), run.draws.mean(axis=(0, 1))
    evaluations = run.accepted.size * run.evaluations_per_step
    return (
        f"Whole run: {run.acceptance_rate:.0%} accepted. ESS {size:.0f}, or "
        f"{1000 * size / evaluations:.0f} per 1,000 evaluations.\n"
        f"Mean ({mean[0]:z.1f}, {mean[1]:z.1f}); the target's is (0, 0).{diverged}"
    )
