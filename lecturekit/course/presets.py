"""An IPython extension for `export`: a live figure displays as its picture at each preset."""

import base64
from typing import Any

PRESETS = "application/vnd.lecturekit.presets+json"


def _at_each_preset(figure: Any) -> dict[str, Any]:
    pictures = []
    for name in (None, *figure.presets):
        shot = figure.at_preset(name)
        png = base64.b64encode(shot.png()).decode()
        pictures.append({"preset": name, "png": png, "readout": shot.readout})
    return {PRESETS: {"description": figure.description, "pictures": pictures}}


def load_ipython_extension(shell: Any) -> None:
    formatter = shell.display_formatter.mimebundle_formatter
    formatter.for_type_by_name("lecturekit.widgets.figure", "LiveFigure", _at_each_preset)
