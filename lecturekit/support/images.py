"""Turn an image that a user passes into floats."""

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.support.arrays import Array
from lecturekit.support.inputs import as_array

# Pillow images whose numbers are not grey levels or red, green and blue.
ENCODED_MODES = ("P", "PA", "CMYK", "YCbCr", "HSV")
DEPTHS = (8, 10, 12, 14, 16)
LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601


def as_image(image: ArrayLike, name: str = "image") -> Array:
    """Floats of shape (h, w) or (h, w, 3). What is transparent is laid over white.

    Unsigned 8- and 16-bit values are scaled to [0, 1]; other numbers are kept as they are.
    Cameras store 10, 12 or 14 bits in 16, so white is the top of the fewest bits that hold them.
    """
    if getattr(image, "mode", None) in ENCODED_MODES:
        image = image.convert("RGBA")  # type: ignore[union-attr]
    pixels = as_array(image, name)
    if pixels.size == 0 or pixels.ndim not in (2, 3) or pixels.shape[2:] > (4,):
        raise ValueError(
            f"{name} must have shape (h, w), (h, w, 3) or (h, w, 4), not {pixels.shape}."
        )
    dtype = np.asarray(image).dtype
    if dtype.kind == "u" and dtype.itemsize <= 2:
        pixels = pixels / next(2**bits - 1 for bits in DEPTHS if pixels.max() < 2**bits)
    if pixels.shape[2:] in [(2,), (4,)]:
        white = max(1.0, pixels.max())
        pixels = laid_over(pixels[..., :-1], pixels[..., -1:] / white, white)
    return pixels[..., 0] if pixels.shape[2:] == (1,) else pixels


def laid_over(colours: Array, alpha: Array, background: float) -> Array:
    """Colours of opacity `alpha`, seen against a grey level."""
    return alpha * colours + (1 - alpha) * background
