"""Read a picture as upright floats in [0, 1]."""

import numpy as np
from PIL import Image

from ..support.arrays import Array
from ..support.images import LUMA, laid_over
from ..support.inputs import as_count
from ..support.memory import require_memory
from .decoding import Plane, decode
from .sources import Source, opened

NEARLY_WHITE = 0.75
# For each EXIF orientation: whether to transpose, and then the steps down and across.
TURNS: dict[object, tuple[bool, int, int]] = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
UPRIGHT = (False, 1, 1)


def read_image(
    path: Source, size: int | None = None, *, grey: bool = False, plane: int | None = None
) -> Array:
    """An image file as floats in [0, 1], of shape (h, w) or (h, w, 3), upright.

    `size` caps the longer side, and `plane` chooses from a stack. What is transparent is laid
    over white. Signed, 32-bit and floating-point pixels have no fixed white, so they are
    stretched to fill [0, 1] unless they lie in it already.
    """
    return read_pixels(path, size, grey, plane, visible=False)


def read_pixels(
    source: Source, size: int | None, grey: bool, plane: int | None, *, visible: bool
) -> Array:
    """With `visible`, stretch a deep image, and lay a nearly white shape over black."""
    if size is not None:
        size = as_count(size, "size")
    if plane is not None:
        plane = as_count(plane, "plane", least=0)
    with opened(source) as file:
        stored = decode(file, size, plane)
        if isinstance(stored.pixels, Image.Image):
            colours, alpha = _from_pillow(stored.pixels, size)
        else:
            colours, alpha = _from_array(stored, size, stretch=visible)
    if alpha is not None:
        is_white = (alpha * colours).mean() > NEARLY_WHITE * alpha.mean()
        colours = laid_over(colours, alpha, 0 if visible and is_white else 1)
    if colours.shape[2] == 2:  # two channels become red and green
        colours = np.pad(colours, [(0, 0), (0, 0), (0, 1)])
    pixels = colours[..., 0] if colours.shape[2] == 1 else _luma(colours) if grey else colours
    is_transposed, down, across = TURNS.get(stored.orientation, UPRIGHT)
    return np.ascontiguousarray(
        (pixels.swapaxes(0, 1) if is_transposed else pixels)[::down, ::across]
    )


def read_shape(source: Source) -> tuple[int, int]:
    """The height and width of the upright picture."""
    with opened(source) as file:
        stored = decode(file, size=1, plane=0)
    height, width = stored.shape
    return (width, height) if TURNS.get(stored.orientation, UPRIGHT)[0] else (height, width)


def _from_pillow(picture: Image.Image, size: int | None) -> tuple[Array, Array | None]:
    """The colours and any opacity, as (h, w, channels). It shrinks before it becomes floats."""
    has_alpha = picture.has_transparency_data
    mode = ("L" if picture.mode in ("1", "L", "LA") else "RGB") + "A" * has_alpha
    picture = _shrunk(picture if picture.mode == mode else picture.convert(mode), size)
    values = picture.width * picture.height * len(mode)
    require_memory(2.5 * values, "reading it without a smaller size=")
    pixels = np.atleast_3d(np.asarray(picture)) / 255
    return (pixels[..., :-1], pixels[..., -1:]) if has_alpha else (pixels, None)


def _from_array(stored: Plane, size: int | None, stretch: bool) -> tuple[Array, Array | None]:
    """The same for pixels of any type. One channel at a time becomes floats, and shrinks."""
    pixels = np.asarray(stored.pixels)
    height, width, n = pixels.shape
    require_memory(height * width * (2.5 * n if size is None else 2), "reading it")
    colours = pixels[..., : n - stored.has_alpha]
    alpha = None
    if stored.has_alpha:
        opaque = stored.white or (1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max)
        alpha = _scaled(pixels[..., -1], 0, opaque, size)[..., None]
    stretch = stretch and pixels.itemsize > 1
    channels = []
    for channel in np.moveaxis(colours, 2, 0):
        black, white = _range(channel if stored.is_composite else colours, stored.white, stretch)
        if stored.is_inverted:
            black, white = white, black
        opacity = (
            pixels[..., -1] / opaque if alpha is not None and not stored.is_premultiplied else 1
        )
        channels.append(_scaled(channel, black, white, size, opacity))
    scaled = np.dstack(channels)
    if alpha is not None:
        scaled = np.divide(scaled, alpha, out=scaled, where=alpha > 0).clip(0, 1)
    return scaled, alpha


def _range(values: np.ndarray, white: int | None, stretch: bool) -> tuple[float, float]:
    """The values that become 0 and 1."""
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        at = tuple(np.argwhere(~np.isfinite(values))[0])
        raise ValueError(
            f"it has {values[at]} at row {at[0]}, column {at[1]}. Replace such pixels by numbers."
        )
    is_outside = white is None and (low < 0 or high > 1)
    if (stretch or is_outside) and high > low:
        return low, high
    return (low, low + 1) if is_outside else (0, white or 1)


def _scaled(
    channel: np.ndarray, black: float, white: float, size: int | None, opacity: Array | float = 1
) -> Array:
    """Weighted by opacity before it shrinks, so that hidden colours do not leak into the edges."""
    values = channel.astype(float)
    values -= black
    values /= white - black
    values *= opacity
    if size is not None and size < max(values.shape):
        values = np.asarray(_shrunk(Image.fromarray(values.astype(np.float32)), size), float)
    return values.clip(0, 1)


def _shrunk(picture: Image.Image, size: int | None) -> Image.Image:
    if size is not None:
        # Averaging over boxes cannot overshoot, so it invents no colours at edges.
        picture.thumbnail((size, size), Image.Resampling.BOX, reducing_gap=None)
    return picture


def _luma(colours: Array) -> Array:
    """The weights sum to 1 only up to rounding, so the clip keeps white, and every grey, exact."""
    channels = np.moveaxis(colours, 2, 0)
    return np.clip(colours @ LUMA, np.minimum.reduce(channels), np.maximum.reduce(channels))
