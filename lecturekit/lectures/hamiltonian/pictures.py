"""Pictures of one object, and the pixels near its edge that the outline is fitted to."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import expit

from lecturekit import data
from lecturekit.data.sources import Source
from lecturekit.lectures.hamiltonian.outline import ANGLES, Outline, basis, prior_sds
from lecturekit.support.arrays import Array

SIMULATED = "simulated cell"
SIZE, LEAST_SIDE, LEAST_RADIUS = 700, 16, 4.0
MOST_PIXELS = 1_500
EDGE_WIDTHS = 2.0 ** np.arange(-1, 4, 0.5)
# A drawing has no noise at all, but no outline fits it exactly.
LEAST_NOISE = 0.05
HIDDEN_AROUND = -np.pi / 4


@dataclass(frozen=True)
class Specimen:
    """A picture whose background is 0 and whose object is 1. Hidden pixels are NaN."""

    pixels: Array
    centre: complex  # column + i row
    radius: float  # R₀
    ring: tuple[float, float]  # the distances between which the edge is sought
    edge: float  # b
    sigma: float
    known: Array  # θ: the truth if it is simulated, or else the best fit to the clean picture
    scale: float = 1.0  # how many of the file's pixels one of these is

    def degraded(self, noise: float, hidden: float, seed: int) -> "Specimen":
        """With normal noise of this sd added, and a sector of so many degrees hidden."""
        pixels = self.pixels + np.random.default_rng([seed, 1]).normal(0, noise, self.pixels.shape)
        turned = _offsets(pixels, self.centre) * np.exp(-1j * HIDDEN_AROUND)
        pixels[np.abs(np.angle(turned, deg=True)) < hidden / 2] = np.nan
        return replace(self, pixels=pixels, sigma=float(np.hypot(self.sigma, noise)))

    def posterior(self) -> Outline:
        """The model of the outline, on a fixed random choice of the ring's pixels."""
        offsets, x = _offsets(self.pixels, self.centre).ravel(), self.pixels.ravel()
        ring = np.flatnonzero((self.ring[0] <= abs(offsets)) & (abs(offsets) <= self.ring[1]))
        chosen = np.random.default_rng(0).permutation(ring)[:MOST_PIXELS]
        chosen = chosen[np.isfinite(x[chosen])]
        B, D = basis(np.angle(offsets[chosen])), abs(offsets[chosen]) - self.radius
        return Outline(x[chosen], B, D, self.edge, self.sigma, prior_sds(self.radius))

    def radii(self, theta: Array) -> Array:
        """R at each of ANGLES, for coefficients (…, d)."""
        return self.radius + theta @ basis(ANGLES).T


def specimen(source: Source, seed: int = 0) -> Specimen:
    """The largest object of a bundled picture or a file, or a cell drawn from the prior."""
    if source == SIMULATED:
        return _simulated(seed)
    pixels = data.image(source, SIZE, grey=True)
    if min(pixels.shape) < LEAST_SIDE:
        raise ValueError(
            f"The image comes to {pixels.shape[1]}×{pixels.shape[0]} pixels, and an outline needs "
            f"{LEAST_SIDE} each way. Choose a larger or squarer one."
        )
    found = _measured(pixels, _largest_object(pixels))
    return replace(found, scale=max(data.image_shape(source)) / max(pixels.shape))


def _simulated(seed: int) -> Specimen:
    radius, edge, centre, blank = 60.0, 2.0, 105 + 105j, np.zeros((211, 211))
    sds, offsets = prior_sds(radius), _offsets(blank, centre)
    theta = np.random.default_rng([seed, 2]).normal(0, sds)
    R = radius + np.interp(np.angle(offsets), ANGLES, basis(ANGLES) @ theta)
    return Specimen(expit((R - abs(offsets)) / edge), centre, radius, (15, 105), edge, 0.0, theta)


def _largest_object(pixels: Array) -> NDArray[np.bool_]:
    """The largest region on the other side of Otsu's threshold from most of the border."""
    smooth = ndimage.gaussian_filter(pixels, 2)
    if np.ptp(smooth) < 1e-6:
        raise ValueError("The image is one flat grey. Choose one with an object on a background.")
    counts, edges = np.histogram(smooth, 64)
    share, total = counts.cumsum() / smooth.size, (counts * edges[1:]).cumsum() / smooth.size
    between = (total[-1] * share - total)[:-1] ** 2 / (share * (1 - share))[:-1]
    bright = smooth > edges[1 + between.argmax()]
    border = np.r_[bright[0], bright[-1], bright[:, 0], bright[:, -1]]
    labels = ndimage.label(~bright if border.mean() > 0.5 else bright)[0]
    return np.asarray(labels == 1 + np.bincount(labels.ravel())[1:].argmax())


def _measured(pixels: Array, inside: NDArray[np.bool_]) -> Specimen:
    """A window around a region, with the grey levels, edge width and noise that suit it."""
    row, column = ndimage.center_of_mass(inside)
    filled = ndimage.binary_fill_holes(inside)
    radius = max(float(np.sqrt(filled.sum() / np.pi)), LEAST_RADIUS)
    rim = abs(_offsets(pixels, complex(column, row))[filled & ~ndimage.binary_erosion(filled)])
    ring = 0.7 * min(rim.min(), radius), 1.3 * max(rim.max(), radius)
    top, left = (max(int(middle - 1.1 * ring[1]), 0) for middle in (row, column))
    window = np.s_[top : int(row + 1.1 * ring[1]) + 2, left : int(column + 1.1 * ring[1]) + 2]
    pixels, inside, centre = pixels[window], inside[window], complex(column - left, row - top)
    near = ndimage.maximum_filter(inside, int(radius / 2) | 1) & ~inside
    low, high = pixels[near].mean(), pixels[inside].mean()
    x, start = (pixels - low) / (high - low), np.zeros_like(prior_sds(radius))
    fits = Specimen(x, centre, radius, ring, max(radius / 20, 0.5), 0.2, start)
    rough = fits.posterior()
    theta = rough.mode()
    misfits = [np.mean((rough.x - replace(rough, b=b).shares(theta)) ** 2) for b in EDGE_WIDTHS]
    sigma = max(float(np.sqrt(min(misfits))), LEAST_NOISE)
    fits = replace(fits, edge=EDGE_WIDTHS[np.argmin(misfits)], sigma=sigma)
    return replace(fits, known=fits.posterior().nearest_mode(theta))


def _offsets(pixels: Array, centre: complex) -> NDArray[np.complex128]:
    """Each pixel's place, seen from the centre."""
    return np.arange(pixels.shape[1]) + 1j * np.arange(len(pixels))[:, None] - centre
