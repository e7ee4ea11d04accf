"""Outlines and their bands of uncertainty, drawn on the picture and scored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from lecturekit import plot
from lecturekit.engine.diagnostics import ess
from lecturekit.lectures.hamiltonian.fitting import Comparison, LabChain
from lecturekit.lectures.hamiltonian.outline import ANGLES
from lecturekit.lectures.hamiltonian.pictures import Specimen
from lecturekit.support.arrays import Array

MOST_DRAWS = 1_000
LARGEST_GRADIENT_ERROR = 1e-4
KNOWN = plot.style("truth", linewidth=1.8)
LABEL: dict[str, Any] = {"facecolor": "white", "alpha": 0.9, "edgecolor": "none"}


def draw_specimen(ax: Axes, cell: Specimen, title: str) -> None:
    """The picture, with its hidden pixels white. It is pale, so that lines show on it."""
    pixels = np.where(np.isnan(cell.pixels), 9, cell.pixels)
    plot.image(ax, pixels, title, vmin=-1.2, vmax=1.7)


def draw_outlines(ax: Axes, cell: Specimen, thetas: Array, look: dict[str, Any]) -> None:
    """One closed curve for each row of coefficients."""
    points = np.c_[_places(cell, cell.radii(thetas)), np.full(len(thetas), np.nan)].ravel()
    ax.plot(points.real, points.imag, scalex=False, scaley=False, **look)


def band(cell: Specimen, draws: Array) -> Array:
    """The 2.5%, 50% and 97.5% quantiles of R at each angle."""
    thetas = draws.reshape(-1, draws.shape[-1])
    radii = cell.radii(thetas[:: 1 + len(thetas) // MOST_DRAWS])
    return np.quantile(radii, [0.025, 0.5, 0.975], axis=0)


def draw_band(ax: Axes, cell: Specimen, draws: Array) -> None:
    """The central 95% band, and the known outline."""
    low, _, high = _places(cell, band(cell, draws))
    border = np.r_[high, low[::-1]]
    look = plot.style("posterior", alpha=0.65, linewidth=1)  # a band of no width still shows
    ax.add_artist(Polygon(np.c_[border.real, border.imag], **look))
    draw_outlines(ax, cell, cell.known[None], KNOWN)


def smallest_ess(draws: Array) -> float:
    """Over the coefficients. A chain that never moved has none."""
    return float(np.nan_to_num(ess(draws)).min())


def draw_comparison(axes: Sequence[Axes], cell: Specimen, runs: Comparison) -> str:
    """Each sampler's band. Its ESS depends on rounding, so it is in a title and not the readout."""
    sizes = {}
    for ax, name, draws in zip(
        axes, ["NUTS", "the random walk"], [runs.nuts, runs.walk], strict=True
    ):
        sizes[name] = smallest_ess(draws)
        draw_specimen(ax, cell, f"{name}: smallest ESS {sizes[name]:.0f}")
        draw_band(ax, cell, draws)
    axes[0].text(
        0.02,
        0.98,
        f"{runs.evaluations:,} evaluations each",
        transform=axes[0].transAxes,
        va="top",
        bbox=LABEL,
    )
    better = max(sizes, key=lambda name: sizes[name])
    return f"{len(cell.known)} coefficients. At equal cost, {better} has the larger ESS."


def coverage(cell: Specimen, draws: Array) -> float:
    """The share of the angles at which the band contains the known outline."""
    (low, _, high), known = band(cell, draws), cell.radii(cell.known)
    return float(np.mean((low <= known) & (known <= high)))


def draw_lab_chain(ax: Axes, cell: Specimen, chain: LabChain) -> str:
    """A chain's band. Gives the verdict of its gradient check, and its scores."""
    draw_band(ax, cell, chain.draws)
    error = band(cell, chain.draws)[1] - cell.radii(cell.known)
    verdict = "passes" if 0 <= chain.gradient_error < LARGEST_GRADIENT_ERROR else "fails"
    return (
        f"gradient {verdict}, {chain.accepted:.0%} accepted, ESS {smallest_ess(chain.draws):.0f}, "
        f"covers {coverage(cell, chain.draws):.0%}, "
        f"rms error {cell.scale * np.sqrt(np.mean(error**2)):.1f} pixels"
    )


def _places(cell: Specimen, radii: Array) -> Any:
    return cell.centre + radii * np.exp(1j * ANGLES)
