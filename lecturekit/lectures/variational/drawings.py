"""Drawings for the small examples: one Gaussian against a posterior, and coordinate ascent."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from lecturekit import plot
from lecturekit.engine.ascent import Fit
from lecturekit.inference.variational import Gaussian
from lecturekit.inference.variational.mean_field import MeanFieldFit
from lecturekit.lectures.variational.toys import MirroredPair, dark_pixel, nearest_gaussian
from lecturekit.plot.basics import legend_above, plain_ticks
from lecturekit.support.arrays import Array
from lecturekit.widgets.marks import finished

STAR: dict[str, Any] = {"color": "black", "linestyle": "", "marker": "*", "markersize": 14}
CONTOURS: dict[str, Any] = {"colors": "#999999", "linewidths": 1, "linestyles": "solid"}
CONTOUR_LABELS = [(-2.2, 1.4), (-2.7, 1.6), (-3.7, 1.6), (0.2, 1.5)]
REACH = 2.0  # a q of sd 1 that starts within this of 0 fits on the axes
LEAST_GAIN = 0.01  # EM has converged when an iteration raises L by less
PATH = plot.style("approximation", linestyle="solid", linewidth=1.6)


def with_status(readout: str, fit: Fit[Any], step: int, last: int, unit: str = "iteration") -> str:
    """At the end of a run, add whether it converged. `last` is the stepper's last step."""
    taken = len(fit.history) - 1
    if fit.status == "converged" and step >= taken:
        return finished(f"{readout} Converged after {taken} {unit}{'s' * (taken > 1)}.")
    return f"{readout} Not converged after {taken} {unit}s." if step >= last else readout


def draw_density(ax: Axes, density: Any, role: str = "approximation", **changes: Any) -> None:
    """A Gaussian or a mixture on a line, across the whole of the axes."""
    z = np.linspace(*ax.get_xlim(), 300)
    plot.curve(ax, z, np.exp(density.log_density(z)), role, **changes)


def mark(ax: Axes, x: ArrayLike, y: ArrayLike, role: str = "approximation", size: int = 9) -> None:
    """A dot at the state that the figure is showing."""
    ax.plot(x, y, "o", color=plot.colour(role), markersize=size, zorder=3)


def pixel_axes(ax: Axes, top: float) -> None:
    """The dark pixel's posterior, with room for a q of this height."""
    z = np.linspace(-8, 4, 300)
    ax.set(xlim=(-8, 4), ylim=(0, top), xlabel="log-brightness z", ylabel="density")
    plot.curve(ax, z, dark_pixel.posterior(z), "posterior", fill=True)
    plot.legend(ax, {"p(z | x)": "posterior", "q(z)": "approximation"}, loc="upper left")


def family_axes(ax: Axes) -> None:
    """The Gaussian family as a plane, with contours of the KL to the dark pixel's posterior."""
    means, sds = np.meshgrid(np.linspace(-4, 1.5, 56), np.linspace(0.1, 2.6, 51))
    levels = ax.contour(means, sds, dark_pixel.kl(means, sds), [0.1, 0.3, 1, 3], **CONTOURS)
    ax.clabel(levels, fmt="%g", fontsize=11, colors="#444444", manual=CONTOUR_LABELS)
    best = nearest_gaussian()
    ax.plot(best.mean, best.sds, **STAR, zorder=4)
    ax.set(xlabel="mean of q", ylabel="sd of q", title="KL to the posterior")
    plot.legend(ax, {"nearest": STAR})


def budget_axes(ax: Axes) -> None:
    """Axes for the two bars, with the log evidence as a line across them."""
    ax.set(xlim=(-0.6, 1.6), ylim=(-4.6, 0), ylabel="nats")
    ax.set_xticks([0, 1], ["ELBO", "+ KL"])
    ax.axhline(dark_pixel.log_evidence, **plot.style("truth"), zorder=3)
    ax.text(1.58, dark_pixel.log_evidence + 0.12, "log p(x)", ha="right")


def draw_budget(ax: Axes, elbo: float, kl: float) -> None:
    """One bar down from 0 to the ELBO, and one back up by the KL."""
    for x, start, end, role in [(0, 0, elbo, "approximation"), (1, elbo, elbo + kl, "posterior")]:
        ax.plot([x, x], [start, end], color=plot.colour(role), linewidth=52, solid_capstyle="butt")
    ax.plot([0, 1], [elbo, elbo], color="black", linewidth=1)


def em_axes(axes: Sequence[Axes], model: MirroredPair, last: int) -> None:
    """The ELBO over θ and q, and axes for its value at each half-step."""
    grid = np.linspace(-0.1, 1.2, 53)
    elbos = model.elbo(grid[:, None], grid)
    levels = elbos.max() - np.array([128, 64, 32, 16, 8, 2])
    axes[0].contour(grid, grid, elbos, levels, **CONTOURS)
    axes[0].plot(grid, grid, **plot.style("posterior", linewidth=1.5))
    axes[0].set(xlabel="parameter θ", ylabel="q, as the posterior at φ", title="ELBO(q, θ)")
    plot.legend(axes[0], {"φ = θ: KL is 0": "posterior", "EM": PATH}, loc="upper left")
    axes[1].set(xlim=(-0.4, last + 0.4), ylim=(-384, -337), xlabel="half-step", ylabel="nats")
    entries = {"L(θ)": "likelihood", "ELBO": "approximation", "KL": "posterior"}
    plot.legend(axes[1], entries, loc="lower right")


def draw_em_path(axes: Sequence[Axes], model: MirroredPair, path: Sequence[ArrayLike]) -> str:
    """The states (φ, θ) so far, with L and the ELBO at each, and what the last half-step did."""
    phi, theta = np.array(path, float).T
    bound, L, ts = model.elbo(phi, theta), model.elbo(theta, theta), np.arange(len(path))
    axes[0].plot(theta, phi, **PATH)
    mark(axes[0], theta[-1], phi[-1])
    gaps = np.column_stack([bound, L, np.full(len(ts), np.nan)]).ravel()
    axes[1].plot(ts.repeat(3), gaps, **plot.style("posterior", linewidth=4))
    axes[1].plot(L, **plot.style("likelihood", marker="o"))
    axes[1].plot(bound, **plot.style("approximation", marker="."))
    move = "Start" if len(path) == 1 else "M-step" if len(path) % 2 else "E-step"
    readout = f"{move}: L = {L[-1]:.1f}, ELBO = {bound[-1]:.1f}, KL = {L[-1] - bound[-1]:.1f}."
    has_converged = move == "M-step" and L[-1] - L[-2] < LEAST_GAIN
    return finished(f"{readout} Converged.") if has_converged else readout


def factor_axes(axes: Sequence[Axes]) -> None:
    """Axes for the first two coordinates of a Gaussian, and for the marginal of the first."""
    axes[0].set(xlim=(-4.2, 4.2), ylim=(-4.2, 4.2), xlabel="z₁", ylabel="z₂", aspect="equal")
    axes[0].add_artist(Rectangle((-REACH, -REACH), 2 * REACH, 2 * REACH, color="#eeeeee", zorder=0))
    axes[1].set(xlim=(-5, 5), ylim=(0, 1.35), xlabel="z₁", ylabel="marginal density")
    draw_density(axes[1], Gaussian(0, 1), "posterior", fill=True)
    legend_above(axes[1], {"posterior": "posterior", "q": "approximation"})


def draw_factors(axes: Sequence[Axes], target: Gaussian, fit: MeanFieldFit) -> None:
    """The target and q at two sds, the path of q's mean, and q's first marginal."""
    q = fit.params
    plot.ellipses(axes[0], target.mean, target.covariance, **plot.style("posterior", linewidth=2.2))
    plot.ellipses(axes[0], q.mean, q.covariance, color=PATH["color"], linestyle="--", linewidth=2.2)
    axes[0].plot(*np.array([step.mean[:2] for step in fit.path]).T, **PATH)
    mark(axes[0], *q.mean[:2])
    draw_density(axes[1], Gaussian(q.mean[0], q.covariance[0, 0]))


def log_axes(ax: Axes, last: int, ticks: Sequence[float], step: str) -> None:
    """KL on a logarithmic scale, from the first tick to the last, against the step."""
    ax.set(yscale="log", xlim=(0, last), ylim=(ticks[0], ticks[-1]), xlabel=step, ylabel="KL")
    plain_ticks(ax.yaxis, ticks)
    ax.set_xticks(np.linspace(0, last, 6))


def sweep_axes(axes: Sequence[Axes], last: int) -> None:
    """Axes for three means and for the KL, against the sweep."""
    axes[0].set(xlim=(0, last), ylim=(-8.5, 8.5), xlabel="sweep", ylabel="means of q")
    axes[0].set_xticks(np.linspace(0, last, 6))
    axes[0].axhline(0, **plot.style("truth", linewidth=1.5))
    means = {f"m{j}": {"color": f"C{i}"} for i, j in enumerate("₁₂₃")}
    plot.legend(axes[0], means | {"right answer": "truth"}, loc="upper left", ncols=2)
    log_axes(axes[1], last, [0.01, 0.1, 1, 10, 100, 1000], "sweep")


def draw_descent(axes: Sequence[Axes], history: Sequence[Gaussian]) -> Array:
    """A path through the Gaussian family, and its KL to the dark pixel's posterior at each step."""
    means, sds = np.array([(q.mean[0], q.covariance[0, 0] ** 0.5) for q in history]).T
    kl = dark_pixel.kl(means, sds)
    axes[0].plot(means, sds, **PATH)
    mark(axes[0], means[-1], sds[-1])
    axes[1].plot(kl, **PATH)
    return np.asarray(kl)
