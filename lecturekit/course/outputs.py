"""The stored form of a live figure: its picture and its text, without the widget."""

from collections.abc import Mapping
from typing import Any

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def is_live(output: Mapping[str, Any]) -> bool:
    """Whether a cell output was made by a live figure."""
    return bool(output.get("metadata", {}).get("lecturekit", {}).get("live"))


def drop_widget_views(notebook: Mapping[str, Any]) -> None:
    """Leave each live figure as a picture: a view outlives its kernel as "model not found"."""
    for cell in notebook.get("cells", []):
        for output in filter(is_live, cell.get("outputs", [])):
            output["data"].pop(WIDGET_VIEW, None)
