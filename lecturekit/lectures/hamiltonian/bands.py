"""Outlines and their bands of uncertainty, drawn on the picture and scored."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from lecturekit import plot
from lecturekit.engine.diagnostics import ess
from lecturekit.lectures.hamiltonian.fitting import Comparison, LabChain
from lecturekit.lectures.hamiltonian.outline import ANGLES
from lecturekit.lectures.hamiltonian.pictures import HIDDEN_AROUND, Specimen
from lecturekit.plot.basics import legend_above
from lecturekit.support.arrays import Array

MOST_DRAWS = 1_000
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


def draw_band(ax: Axes, cell: Specimen, draws: Array, label: str) -> None:
    """The central 95% band, the known outline, and a label in the corner."""
    low, _, high = _places(cell, band(cell, draws))
    border = np.r_[high, low[::-1]]
    look = {"color": plot.colour("posterior"), "alpha": 0.65, "linewidth": 0}
    ax.add_artist(Polygon(np.c_[border.real, border.imag], **look))
    draw_outlines(ax, cell, cell.known[None], KNOWN)
    ax.text(0.02, 0.02, label, transform=ax.transAxes, va="bottom", bbox=LABEL)


def smallest_ess(draws: Array) -> float:
    """Over the coefficients. A chain that never moved has none."""
    return float(np.nan_to_num(ess(draws)).min())


def draw_comparison(axes: Any, cell: Specimen, runs: Comparison) -> str:
    """Each sampler's band, and the traces of R in the middle of the hidden sector.

    The sizes are in the picture, and not in the readout, because they depend on rounding.
    """
    sizes = []
    for ax, draws in zip(axes, [runs.nuts, runs.walk], strict=False):
        sizes.append(smallest_ess(draws))
        draw_band(
            ax, cell, draws, f"smallest ESS {sizes[-1]:.0f}\n{runs.evaluations:,} evaluations"
        )
    at = np.abs(ANGLES - HIDDEN_AROUND).argmin()
    for draws, role, width in [(runs.nuts, "posterior", 0.8), (runs.walk, "proposal", 1.8)]:
        radius = cell.scale * cell.radii(draws[0, :: 1 + draws.shape[1] // MOST_DRAWS])[:, at]
        look = plot.style(role, linestyle="solid", linewidth=width)
        axes[2].plot(np.linspace(0, 1, len(radius)), radius, **look)
    axes[2].set(xlim=(0, 1), xticks=[0, 1], xticklabels=["first", "last"], xlabel="draw")
    axes[2].set_ylabel("R at the upper right, in pixels")
    solid = plot.style("proposal", linestyle="solid")
    legend_above(axes[2], {"NUTS": "posterior", "walk": solid})
    better = "NUTS" if sizes[0] > sizes[1] else "the random walk"
    return f"{len(cell.known)} coefficients. At equal cost, {better} has the larger ESS."


def coverage(cell: Specimen, draws: Array) -> float:
    """The share of the angles at which the band contains the known outline."""
    (low, _, high), known = band(cell, draws), cell.radii(cell.known)
    return float(np.mean((low <= known) & (known <= high)))


def draw_lab_chain(ax: Axes, cell: Specimen, chain: LabChain) -> str:
    """A chain's band with its scores, and the verdict of its gradient check."""
    error = band(cell, chain.draws)[1] - cell.radii(cell.known)
    label = (
        f"{chain.accepted:.0%} accepted, smallest ESS {smallest_ess(chain.draws):.0f}\n"
        f"covers {coverage(cell, chain.draws):.0%}, "
        f"rms error {cell.scale * np.sqrt(np.mean(error**2)):.2f} pixels"
    )
    draw_band(ax, cell, chain.draws, label)
    agrees = "agrees" if 0 <= chain.gradient_error < 1e-4 else "does not agree"
    return f"gradient {agrees} with the differences."


def _places(cell: Specimen, radii: Array) -> Any:
    return cell.centre + radii * np.exp(1j * ANGLES)
