"""Work a live figure's controls from code, as a user would in the browser."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import ipywidgets
import numpy as np

from lecturekit.widgets.figure import LiveFigure

MOST_NOTCHES = 100_000


def choices(widget: Any) -> list[Any]:
    """Values that a user can give a widget, in order; none for points and uploads."""
    if isinstance(widget, ipywidgets.Checkbox):
        return [False, True]
    if hasattr(widget, "_options_values") and not isinstance(widget.index, tuple):
        return list(widget._options_values)
    if isinstance(widget, ipywidgets.FloatLogSlider):
        return (widget.base ** np.linspace(widget.min, widget.max, 21)).tolist()
    if hasattr(widget, "max") and getattr(widget, "step", None) and np.isscalar(widget.value):
        count = round((widget.max - widget.min) / widget.step)
        notches = [*range(0, count, 1 + count // MOST_NOTCHES), count]
        return [min(widget.min + i * widget.step, widget.max) for i in notches]
    return []


def extremes(widget: Any) -> list[Any]:
    """Both ends of a slider, or every entry of a menu."""
    values = choices(widget)
    return (
        values[:1] + values[-1:]
        if "Slider" in type(widget).__name__ or hasattr(widget, "max")
        else values
    )


def ask(figure: LiveFigure, kind: str, moves: Any = (), buffers: Any = (), **changes: Any) -> None:
    """Send what the player sends after an action. `changes` are values as the player has them."""
    image = figure._image
    if image.is_outdated:
        figure._refresh()
    request = {"kind": kind, "serial": image.serial + 1, "layout": image.picture["layout"]}
    request |= {"values": image.picture["values"] | changes.pop("values", {}), "moves": moves}
    figure._receive(request | {"view": 0, "key": ""} | changes, buffers)


def drag(figure: LiveFigure, start: Sequence[float], end: Iterable[float]) -> None:
    """Drag the ring nearest to one place to another. Places are fractions of the picture."""
    if figure._image.is_outdated:
        figure._refresh()
    if rings := figure._image.picture["handles"]:
        ring = min(rings, key=lambda ring: math.dist(ring["at"], start))
        ask(figure, "draw", [ring | {"to": list(end)}])


def handle_places(figure: LiveFigure) -> list[list[float]]:
    """The place of each ring."""
    return [ring["at"] for ring in figure._image.picture["handles"]]


def uploaded(name: str, content: bytes) -> dict[str, Any]:
    """A file as an upload button holds it."""
    return {"name": name, "content": content}
