"""A live figure: controls, a picture that follows them, and a readout."""

import base64
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any

import ipywidgets

from lecturekit.plot.theme import themed
from lecturekit.support.progress import silent
from lecturekit.widgets.board import Board
from lecturekit.widgets.canvas import WIDTH, Panels
from lecturekit.widgets.cells import show_in_cell
from lecturekit.widgets.controls import Control, Points, Upload, close_all
from lecturekit.widgets.drawing import DeclarationError, Drawing, Stage
from lecturekit.widgets.handles import move_handle, nearest_handle
from lecturekit.widgets.picture import Picture
from lecturekit.widgets.shot import Shot

Values = Mapping[str, Any]


def live(
    function: Callable[..., Any] | None = None,
    /,
    *,
    panels: Panels = 1,
    presets: Mapping[str, Values] | None = None,
    labels: Mapping[str, str] | None = None,
    **controls: Any,
) -> Any:
    """Turn `function(axes, ...)` into a LiveFigure, and show it.

    The function is the scene, and runs again only when one of its own parameters changes. It may
    return a frame: a function that adds what moves, and returns the readout. Its docstring is the
    picture's alt text.

    panels: how many Axes side by side, a list of their relative widths, or (rows, columns).
    presets: for each button, the values that differ from the defaults.
    labels: what to call a control, if not by its name.
    controls: for a parameter of the scene or the frame, (low, high), (low, high, step), a list
        of choices, or an ipywidget.
    """

    def decorate(scene: Callable[..., Any]) -> LiveFigure:
        figure = LiveFigure(scene, panels, presets or {}, labels or {}, controls)
        show_in_cell(figure, scene.__name__)
        return figure

    return decorate if function is None else decorate(function)


class LiveFigure:
    """What `live` makes. `controls` maps names to widgets; setting a widget's value redraws."""

    def __init__(
        self,
        function: Callable[..., Any],
        panels: Panels,
        presets: Mapping[str, Values],
        labels: Mapping[str, str],
        controls: Values,
    ) -> None:
        self.presets = {name: dict(values) for name, values in presets.items()}
        words = (inspect.getdoc(function) or function.__name__.replace("_", " ")).split()
        self.description = " ".join(words)
        self._drawing = Drawing(function, panels, controls, self.presets)
        # The scene on the screen, and the last other one that `frame` or `save` asked for.
        self._shown: Stage | None = None
        self._aside: Stage | None = None
        self._grip: tuple[Any, tuple[str, int] | None] = (None, None)

        self._board = Board(labels, self.presets, self._refresh, self.apply_preset)
        self._picture = Picture(alt=self.description)
        self._picture.observe(lambda _: self._refresh(), "density")
        self._picture.observe(lambda change: self._drag(change["new"]), "pointer")
        parts = [self._board.control_box, self._board.preset_box, self._picture]
        self.widget = ipywidgets.VBox(parts).add_class("lk-live")
        try:
            self.apply_preset(None)
            if self._shown:
                for values in (*self.presets.values(), labels):
                    _require_known(values, self.controls)
        except DeclarationError:
            self.close()
            raise
        self.defaults = self._board.values

    @property
    def controls(self) -> dict[str, Any]:
        """The widget of each control, by name."""
        return dict(self._board.widgets)

    def frame(self, **values: Any) -> bytes:
        """The image bytes that the browser would get at these values. The controls stay put."""
        return self.render(**values).jpeg()

    def render(self, **values: Any) -> Shot:
        """The picture and readout at these values, and the controls' present ones for the rest."""
        return self._shoot(self._board.values, values)

    def at_preset(self, name: str | None) -> Shot:
        """The picture and readout that a preset's button gives, or Reset for None."""
        return self._shoot({}, self.presets[name] if name else {})

    def save(self, path: str | PathLike[str], **values: Any) -> None:
        """Write the picture at these values as PNG, SVG or PDF."""
        with _drawing_quietly():
            stage, complete = self._resolve(self._board.values, values, on_screen=False)
            stage.scene.save(stage.frame(complete), path)

    def apply_preset(self, name: str | None) -> None:
        """Press a preset's button, or Reset for None."""
        preset = self.presets[name] if name else {}
        uploads = {
            key: self.controls[key].value
            for key, control in self._board.controls.items()
            if name and isinstance(control, Upload) and control.instead_of not in preset
        }
        self._update(uploads, preset)

    def close(self) -> None:
        """Remove the figure from the page, and free its memory."""
        for stage in filter(None, (self._shown, self._aside)):
            stage.scene.close()
        self._shown = self._aside = None
        self._board.close()
        close_all(self.widget)

    def __repr__(self) -> str:
        return "\n".join(filter(None, (self.description, self._readout)))

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        data = {
            "text/plain": repr(self),
            "image/png": base64.b64encode(self.render().png()).decode(),
            "application/vnd.jupyter.widget-view+json": view,
        }
        picture = {"width": WIDTH, "alt": self.description}
        return data, {"lecturekit": {"live": True}, "image/png": picture}

    def _refresh(self) -> None:
        self._update(self._board.values, {})

    def _update(self, current: Values, given: Values) -> None:
        shot = self._shoot(current, given, on_screen=True)
        self._readout, self._error = shot.readout, shot.error
        with self._picture.hold_sync():
            self._picture.jpeg = shot.jpeg()
            self._picture.readout = "" if shot.error else shot.readout
            self._picture.alt = shot.readout if shot.error else self.description
            self._picture.draggable = bool(self._points())
            self._picture.busy = False

    def _shoot(self, current: Values, given: Values, *, on_screen: bool = False) -> Shot:
        density = self._picture.density
        with _drawing_quietly():
            try:
                stage, values = self._resolve(current, given, on_screen)
                return Shot(*stage.scene.paint(stage.frame(values), density))
            except DeclarationError:
                raise
            except Exception as error:
                return Shot.of_error(error, density)

    def _resolve(self, current: Values, given: Values, on_screen: bool) -> tuple[Stage, Values]:
        """The scene to draw on, and each control's value: given, else current, else default."""
        old = self._board.controls

        def complete(controls: Mapping[str, Control]) -> Values:
            values = {}
            for name, control in controls.items():
                if name in given:
                    values[name] = control.held(given[name])
                elif name in current:
                    values[name] = control.carry(current[name], old[name])
                else:
                    values[name] = control.default
            return values

        own = self._drawing.scene_controls
        values = complete(own)
        if on_screen:  # before the scene runs, so that its controls are there if it fails
            self._board.show({**old, **own}, {**self._board.values, **values})
            values = self._board.values
        stage = self._stage(values, on_screen)
        _require_known(given, stage.controls)
        values = complete(stage.controls)
        if on_screen:
            self._board.show(stage.controls, values)
            values = self._board.values
        return stage, values

    def _stage(self, values: Values, on_screen: bool) -> Stage:
        for stage in (self._shown, self._aside):
            if stage and self._drawing.serves(stage, values):
                break
        else:
            self._picture.busy = on_screen
            stage = self._drawing.stage(values, self._picture.density)
        before = [self._shown, self._aside]
        if stage is not self._shown:
            self._shown, self._aside = (stage, None) if on_screen else (self._shown, stage)
        for dropped in before:
            if dropped and dropped is not self._shown and dropped is not self._aside:
                dropped.scene.close()
        return stage

    def _points(self) -> dict[str, tuple[Points, Any]]:
        controls, values = self._board.controls, self._board.values
        return {n: (c, values[n]) for n, c in controls.items() if isinstance(c, Points)}

    def _drag(self, pointer: Values) -> None:
        if self._shown is None:
            return
        panels, points = self._shown.scene.panels, self._points()
        # A drag keeps the handle that it began with, even when it passes over another.
        if self._grip[0] != pointer["began"]:
            self._grip = pointer["began"], nearest_handle(panels, points, pointer["from"])
        if self._grip[1] and self._grip[1][0] in points:
            name, index = self._grip[1]
            self.controls[name].value = move_handle(panels, *points[name], index, pointer["to"])


@contextmanager
def _drawing_quietly() -> Iterator[None]:
    with themed(), silent():
        yield


def _require_known(values: Values, controls: Values) -> None:
    if unknown := values.keys() - controls.keys():
        raise DeclarationError(
            f"The figure has no control called {min(unknown)}; it has {', '.join(controls)}."
        )
