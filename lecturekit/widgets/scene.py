"""Draw a scene once, then paint any number of frames over a copy of its pixels."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from PIL import Image

from lecturekit.widgets.canvas import DPI, Canvas, Grid, new_figure
from lecturekit.widgets.snapshot import Changes, Snapshot

# Added to zorder: a frame lies over its scene, and spines and legends over both.
FRAME_LAYER, TOP_LAYER = 1e3, 1e6
# Only the scenes used last keep their pixels: a dozen, or three on a high-density screen.
KEPT_PIXELS = 4e6

_backgrounds: WeakKeyDictionary["Scene", Any] = WeakKeyDictionary()


class Scene:
    """One run of a figure's outer function, with the pixels that it drew."""

    def __init__(
        self, draw: Callable[..., Any], grid: Grid, values: Mapping[str, Any], density: float
    ) -> None:
        self.values = values
        self.figure = new_figure(density)
        axes = grid.add_axes(self.figure)
        self.panels: list[Axes] = list(self.figure.axes)
        result = draw(axes, **values)
        self.frame: Callable[..., Any] | None = result if callable(result) else None
        self.readout = result if isinstance(result, str) else ""
        # Set once a frame has changed something that cannot be undone.
        self.spent = False
        self.redrawn = False

        grid.arrange(self.figure, self.panels)
        shown = [ax for ax in self.figure.axes if ax.get_visible()]
        framed = [ax for ax in shown if ax.axison and ax.get_frame_on() and ax.name != "3d"]
        self._spines = [s for ax in framed for s in ax.spines.values() if s.get_visible()]
        self._legends = [box for ax in shown if (box := ax.get_legend()) and box.get_visible()]
        for artist in (*self._spines, *self._legends):
            artist.set_zorder(artist.get_zorder() + TOP_LAYER)
        self._draw_background()
        self._snapshot = Snapshot(self.figure)

    def paint(
        self, frame: Callable[[], str], density: float, *, afresh: bool = False
    ) -> tuple[Image.Image, str]:
        """The picture with what `frame` adds, and its readout."""
        if self.figure.dpi != DPI * density or self not in _backgrounds:
            self.figure.set_dpi(DPI * density)
            self._draw_background()
            self._snapshot.settle()
        background = _backgrounds[self] = _backgrounds.pop(self)  # now the one used last
        with self._showing(frame) as (readout, changes):
            renderer = self._canvas.get_renderer()
            self.redrawn = afresh or not changes.only_added
            if self.redrawn:
                self._canvas.draw()
            else:
                renderer.restore_region(background)
                for artist in (*sorted(changes.added, key=Artist.get_zorder), *self._spines):
                    artist.draw(renderer)
                for x, y, pixels in self._legend_pixels:
                    renderer.draw_image(renderer.new_gc(), x, y, pixels)
            size = int(renderer.width), int(renderer.height)
            return Image.frombytes("RGB", size, renderer.buffer_rgba(), "raw", "RGBX"), readout

    def save(self, frame: Callable[[], str], path: str | PathLike[str]) -> None:
        """Write the scene with what `frame` adds, in the format of the path's suffix."""
        with self._showing(frame):
            self.figure.savefig(path, dpi=2 * DPI)

    def close(self) -> None:
        """Free the large arrays now: the garbage collector may take dozens of scenes to come."""
        _backgrounds.pop(self, None)
        for ax in self.figure.axes:
            for artist in (*ax.images, *ax.collections, *ax.lines):
                artist.remove()

    @property
    def _canvas(self) -> Canvas:
        assert isinstance(self.figure.canvas, Canvas)
        return self.figure.canvas

    @contextmanager
    def _showing(self, frame: Callable[[], str]) -> Iterator[tuple[str, Changes]]:
        changes = None
        try:
            readout = frame()
            changes = self._snapshot.compare()
            for artist in changes.added:
                artist.set_zorder(artist.get_zorder() + FRAME_LAYER)
            yield readout, changes
        finally:
            changes = changes or self._snapshot.compare()
            self.spent = changes.lasting
            if not self.spent:
                self._snapshot.undo(changes)

    def _draw_background(self) -> None:
        on_top = (*self._spines, *self._legends)
        for artist in on_top:
            artist.set_visible(False)
        self._canvas.draw()
        for artist in on_top:
            artist.set_visible(True)
        renderer = self._canvas.get_renderer()
        _backgrounds.pop(self, None)
        while (len(_backgrounds) + 1) * renderer.width * renderer.height > KEPT_PIXELS:
            del _backgrounds[next(iter(_backgrounds))]
        _backgrounds[self] = renderer.copy_from_bbox(self.figure.bbox)
        # Laying out a legend takes as long as a whole frame, so its pixels are kept instead.
        self._legend_pixels = []
        for legend in self._legends:
            renderer.clear()
            legend.draw(renderer)
            x0, y0, x1, y1 = np.maximum(legend.legendPatch.get_window_extent().padded(2).extents, 0)
            upwards = np.asarray(renderer.buffer_rgba())[::-1]
            pixels = upwards[int(y0) : int(y1), int(x0) : int(x1)].copy()
            self._legend_pixels.append((int(x0), int(y0), pixels))
