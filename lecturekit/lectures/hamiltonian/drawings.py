"""Drawings of the typical set, the funnel and the tempered particles."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import xlogy

from lecturekit import plot
from lecturekit.engine.diagnostics import rhat
from lecturekit.lectures.hamiltonian import cooling
from lecturekit.lectures.hamiltonian.hierarchy import Centred, NonCentred, exact_log_scale
from lecturekit.lectures.hamiltonian.toys import distance_quantiles, walk_acceptance
from lecturekit.lectures.hamiltonian.trajectories import PlainChains
from lecturekit.plot.basics import iteration_axes, legend_above, plain_ticks

DRAWS = plot.style("posterior", linestyle="", marker="o", markersize=4, markeredgewidth=0)
FAINT_DRAWS: dict[str, Any] = DRAWS | {"markersize": 2.5, "alpha": 0.5}
MOST_CROSSES = 100  # more would hide the draws
DIVERGED = plot.style("mistake", linestyle="", marker="x", markersize=6, markeredgewidth=1.4)
BARS = plot.style("posterior", linestyle="", marker="s", markersize=9, alpha=0.4)
MODE = plot.style("truth", linestyle="", marker="+", markersize=12)
NECK = 0.04  # values of λ below this count as the funnel's neck


def typical_axes(axes: Sequence[Axes]) -> None:
    """Axes for the distance from the mode, and for a random walk's acceptance rate."""
    axes[0].set(xlim=(0, 20), ylim=(0, 1.08), xlabel="distance from the mode")
    axes[0].set_ylabel("relative to its maximum")
    legend_above(axes[0], {"density at a point": "truth", "probability of a shell": "posterior"})
    axes[1].set(xscale="log", xlim=(0.02, 20), ylim=(0, 1.08), title="a random walk")
    axes[1].set(xlabel="step size s", ylabel="share accepted")
    plain_ticks(axes[1].xaxis, [0.1, 1, 10])


def draw_typical(axes: Sequence[Axes], d: int) -> str:
    """Where the probability of N(0, I) lies, and which steps are accepted."""
    distance, s, best = np.linspace(0, 20, 401), np.geomspace(0.02, 20, 60), 2.4 / np.sqrt(d)
    log_shell = xlogy(d - 1, distance) - distance**2 / 2
    plot.curve(axes[0], distance, np.exp(log_shell - log_shell.max()), "posterior", fill=True)
    plot.curve(axes[0], distance, np.exp(-(distance**2) / 2), "truth")
    plot.curve(axes[1], s, walk_acceptance(d, s), "proposal")
    rate = walk_acceptance(d, best)
    axes[1].plot(best, rate, **plot.style("estimate", marker="o", markersize=9))
    low, high = distance_quantiles(d, np.array([0.025, 0.975]))
    return (
        f"95% of the probability lies between {low:.1f} and {high:.1f} from the mode.\n"
        f"The best step size is near {best:.2f}, and accepts {rate:.0%}."
    )


def draw_funnel(axes: Sequence[Axes], model: Centred | NonCentred, run: PlainChains) -> str:
    """The draws and divergences in the model's own parameters, and log λ beside its posterior.

    The counts are in the picture, and not in the readout, because they depend on rounding.
    """
    some, diverged = run.draws[:, ::4].reshape(-1, run.draws.shape[2]), run.divergent_starts
    axes[0].plot(model.groups(some)[:, -1], some[:, 0], **FAINT_DRAWS)
    marked = diverged[:: 1 + len(diverged) // MOST_CROSSES]
    axes[0].plot(model.groups(marked)[:, -1], marked[:, 0], **DIVERGED)
    axes[0].set(xlim=(-3, 3.5), ylim=(-6, 2), xlabel="z₃", ylabel="log λ")
    axes[0].axhline(np.log(NECK), **plot.style("data", linewidth=1))
    legend_above(axes[0], {"draws": DRAWS, "start of a divergence": DIVERGED})
    log_scale, (grid, density, cdf) = run.draws[..., 0], exact_log_scale(model.sigma)
    plot.histogram(axes[1], log_scale, np.linspace(-6, 2, 41), "posterior")
    plot.curve(axes[1], grid, np.maximum(density, 1e-9), "truth")
    axes[1].set(yscale="log", xlim=(-6, 2), ylim=(1e-3, 100), xlabel="log λ", ylabel="density")
    plain_ticks(axes[1].yaxis, [0.001, 0.01, 0.1, 1])
    legend_above(axes[1], {"draws": BARS, "exact": "truth"})
    agreement = f"R-hat {rhat(log_scale):.3f}" if np.ptp(log_scale) else "No moves"
    counts = (
        f"{agreement}, and {len(diverged):,} divergences\n"
        f"{np.mean(log_scale < np.log(NECK)):.1%} of the draws have λ < {NECK}"
    )
    axes[1].text(0.03, 0.97, counts, transform=axes[1].transAxes, va="top")
    exact = np.interp(np.log(NECK), grid, cdf)
    verdict = "Some trajectories diverged" if len(diverged) else "No trajectory diverged"
    return f"{verdict}. The exact posterior has λ < {NECK} with probability {exact:.1%}."


def cooling_axes(axes: Sequence[Axes], history: Sequence[cooling.Snapshot]) -> None:
    """Axes for the particles, and for β and the larger mode's mass at each step."""
    axes[0].set(
        xlim=(-10, 10), ylim=(-6.5, 6.5), xlabel="θ₁", ylabel="θ₂", xticks=[-10, -5, 0, 5, 10]
    )
    plot.ellipses(axes[0], [0, 0], cooling.PRIOR_SD**2 * np.eye(2), **plot.style("prior"))
    legend_above(axes[0], {"particles": DRAWS, "prior": "prior", "modes": MODE})
    iteration_axes(axes[1], len(history) - 1, [0, 1], "")
    axes[1].set_xlabel("step")
    axes[1].axhline(cooling.MASSES[1], **plot.style("truth", linewidth=1.5))
    legend_above(axes[1], {"β": "likelihood", "larger mode": "estimate", "exact": "truth"})


def draw_cooling(axes: Sequence[Axes], history: Sequence[cooling.Snapshot]) -> str:
    """The last snapshot's particles, with areas in proportion to their weights."""
    now, steps = history[-1], range(len(history))
    theta, copies = np.unique(now.theta, axis=0, return_inverse=True)
    areas = 5000 * np.bincount(copies.ravel(), now.weights)
    axes[0].scatter(
        theta[:, 0], theta[:, 1], areas.clip(max=900), DRAWS["color"], alpha=0.5, linewidths=0
    )
    axes[0].plot(*cooling.MODES.T, **MODE)
    plot.curve(axes[1], steps, [each.beta for each in history], "likelihood")
    plot.curve(axes[1], steps, [each.larger_mass for each in history], "estimate", marker=".")
    return (
        f"{now.operation}, at β = {now.beta:.2g}: {len(theta):,} distinct particles, and the "
        f"larger mode has mass {now.larger_mass:.2f}.\n"
        f"The weights' ESS is {1 / (now.weights @ now.weights):,.0f}. "
        f"log Z = {now.log_z:.2f} so far. The exact log evidence is {cooling.LOG_EVIDENCE:.2f}."
    )
