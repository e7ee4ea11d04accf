"""Find what a reader would see as a fault: text or curves that are cut off or covered."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.transforms import Bbox

from lecturekit.widgets.figure import LiveFigure
from lecturekit.widgets.settings import Values


def layout_faults(figure: LiveFigure, values: Values) -> list[str]:
    """The faults at these values, and the defaults for the other controls."""
    with figure.drawn(values) as canvas:
        canvas.draw_without_rendering()
        panels = [ax for ax in canvas.axes if ax.get_visible()]
        boxes = [box for ax in panels for box in _labels(ax)]
        faults = [f"in panel {i}, {f}" for i, ax in enumerate(panels) for f in _hidden(ax)]
    page = canvas.bbox.padded(1)
    faults += [
        f"{text!r} is cut off"
        for text, box in boxes
        if not (page.contains(*box.min) and page.contains(*box.max))
    ]
    faults += [
        f"{a!r} overlaps {b!r}"
        for (a, one), (b, other) in combinations(boxes, 2)
        if one.padded(-1.5).overlaps(other.padded(-1.5))
    ]
    return faults


def _hidden(ax: Any) -> Iterator[str]:
    """Marks under the legend, and curves whose peak is above the axes."""
    legend = ax.get_legend()
    for artist in [*ax.lines, *ax.patches]:
        label = str(artist.get_label())
        name = "a curve or shape" if label[:1] in ("", "_") else repr(label)
        corners = artist.get_transform().transform(artist.get_path().vertices)
        x, y = ax.transAxes.inverted().transform(corners).T
        across = (x >= 0) & (x <= 1)
        inside = corners[across & (y >= 0) & (y <= 1)]
        if legend and legend.get_window_extent().padded(-3).count_contains(inside):
            yield f"the legend covers {name}"
        heights = y[across & np.isfinite(y)]
        is_curve = ax.axison and artist.get_linestyle() != "None" and len(heights) > 2
        if is_curve and heights.max() > 1.01 and max(heights[[0, -1]]) < 1:
            yield f"the top of {name} is cut off"


def _labels(ax: Any) -> list[tuple[str, Bbox]]:
    texts = [ax.title, *ax.texts]
    for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
        if axis.get_visible():
            low, high = np.sort(axis.get_view_interval())
            shown = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
            texts += [axis.label, axis.offsetText]
            texts += [label for tick in shown for label in (tick.label1, tick.label2)]
    boxes = [
        (t.get_text(), t.get_window_extent()) for t in texts if t.get_visible() and t.get_text()
    ]
    if legend := ax.get_legend():
        boxes.append(("the legend", legend.get_window_extent().padded(-3)))
    return boxes
