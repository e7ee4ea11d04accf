"""A drawing function with its controls: from values to a picture, with no widgets involved."""

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import ipywidgets

from lecturekit.widgets.canvas import Grid, Panels
from lecturekit.widgets.controls import Control, Plain, Points, same
from lecturekit.widgets.handles import draw_handles
from lecturekit.widgets.scene import Scene

ABBREVIATIONS = (bool, int, float, str, tuple, list, dict, ipywidgets.ValueWidget)


class DeclarationError(TypeError):
    """A mistake in the arguments of `live`, which no setting of the controls can mend."""


@dataclass
class Stage:
    """A scene, with the controls of the scene and of its frame."""

    scene: Scene
    controls: dict[str, Control]

    def frame(self, values: Mapping[str, Any]) -> Callable[[], str]:
        """A call that draws the frame and the handles for these values, and gives the readout."""

        def draw() -> str:
            readout = None
            if self.scene.frame:
                names = [name for name in self.controls if name not in self.scene.values]
                readout = _without_pyplot(
                    self.scene.frame, **{n: self.controls[n].argument(values[n]) for n in names}
                )
            for name, control in self.controls.items():
                if isinstance(control, Points):
                    draw_handles(self.scene.panels, control, values[name])
            return readout if isinstance(readout, str) else self.scene.readout

        return draw


class Drawing:
    """Runs the scene when its own values change, and sorts out which control belongs to what."""

    def __init__(
        self,
        function: Callable[..., Any],
        panels: Panels,
        declared: Mapping[str, Any],
        presets: Mapping[str, Mapping[str, Any]],
    ) -> None:
        self._presets = presets
        self._function, self._grid, self._declared = function, Grid(panels), declared
        self._made: dict[str, Control] = {}
        parameters = list(inspect.signature(function).parameters.values())
        if (
            not parameters
            or parameters[0].name in declared
            or parameters[0].default is not inspect.Parameter.empty
        ):
            raise DeclarationError(f"{function.__name__} must take the axes as its first argument.")
        self.scene_controls = self._controls(parameters[1:])

    def stage(self, values: Mapping[str, Any], density: float) -> Stage:
        """Run the scene."""
        own = {name: values[name] for name in self.scene_controls}

        def draw(axes: Any, **held: Any) -> Any:
            arguments = {name: self.scene_controls[name].argument(v) for name, v in held.items()}
            return _without_pyplot(self._function, axes, **arguments)

        scene = Scene(draw, self._grid, own, density)
        parameters = inspect.signature(scene.frame).parameters.values() if scene.frame else ()
        frame_controls = self._controls(list(parameters))
        if shared := frame_controls.keys() & own.keys():
            raise DeclarationError(f"{min(shared)} is a parameter of both the scene and its frame.")
        controls = self.scene_controls | frame_controls
        if unused := self._declared.keys() - controls.keys():
            if scene.frame is None:
                raise DeclarationError(
                    f"{min(unused)} is not a parameter of the scene. If it belongs to a frame, "
                    "end the scene with `return frame`."
                )
            raise DeclarationError(
                f"{min(unused)} is a parameter of neither the scene nor its frame."
            )
        return Stage(scene, controls)

    def serves(self, stage: Stage | None, values: Mapping[str, Any]) -> bool:
        """Whether a scene that has already run can draw these values."""
        if stage is None or stage.scene.spent:
            return False
        return all(same(stage.scene.values[name], values[name]) for name in self.scene_controls)

    def _controls(self, parameters: list[inspect.Parameter]) -> dict[str, Control]:
        """As in `interact`, a parameter that is not declared is its own abbreviation."""
        controls: dict[str, Control] = {}
        for parameter in parameters:
            name, default = parameter.name, parameter.default
            if name in self._declared:
                if name not in self._made:
                    self._made[name] = _control(
                        name,
                        self._declared[name],
                        default,
                        [p[name] for p in self._presets.values() if name in p],
                    )
                controls[name] = self._made[name]
            elif isinstance(default, (Control, *ABBREVIATIONS)):
                controls[name] = _control(name, default, parameter.empty, [])
            elif default is parameter.empty and parameter.kind not in (
                parameter.VAR_POSITIONAL,
                parameter.VAR_KEYWORD,
            ):
                raise DeclarationError(f"{name} needs a control, as in lk.live({name}=(0, 10)).")
        return controls


def _without_pyplot(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """`plt.plot` would draw on a figure of pyplot's own, and leave ours blank."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None:
        return function(*args, **kwargs)
    before = set(pyplot.get_fignums())
    try:
        result = function(*args, **kwargs)
    finally:
        strays = set(pyplot.get_fignums()) - before
        for number in strays:
            pyplot.close(number)
    if strays:
        raise ValueError(
            "Draw on the axes that the function is given, not through plt: ax.plot(…), "
            "ax.set_xlabel(…), ax.legend(), ax.figure.colorbar(…)."
        )
    return result


def _control(name: str, abbreviation: Any, default: Any, presets: list[Any]) -> Control:
    if isinstance(abbreviation, Control):
        return abbreviation
    try:
        return Plain(name, abbreviation, default, presets)
    except (TypeError, ValueError) as error:
        raise DeclarationError(str(error)) from None
