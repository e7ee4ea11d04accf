"""Short, readable text for results, so that a notebook never shows a dump of arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def brief(value: Any, digits: int = 4) -> str:
    """A number, a small array or a collection of them, rounded and on one line."""
    if isinstance(value, float | np.floating):
        return f"{value + 0.0:.{max(digits, min(len(f'{abs(value):.0f}') + 1, 12))}g}"
    if isinstance(value, np.ndarray | np.generic):
        return f"array of shape {value.shape}" if value.size > 24 else brief(value.tolist(), digits)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {brief(v, digits)}" for key, v in value.items()) + "}"
    if type(value) in (list, tuple):
        if len(value) > 24:
            return f"{len(value)} values"
        items = ", ".join(brief(item, digits) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return repr(value)


def call_text(instance: object, fields: Mapping[str, Any]) -> str:
    """An object as the call that would make it."""
    arguments = ", ".join(f"{name}={brief(value)}" for name, value in fields.items())
    return f"{type(instance).__name__}({arguments})"


def table(header: Sequence[str], rows: Sequence[Sequence[Any]], most: int = 12) -> str:
    """Aligned columns, cut short after `most` rows."""
    shown = [[c if isinstance(c, str) else brief(c) for c in row] for row in [header, *rows[:most]]]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in shown]
    if len(rows) > most:
        lines.append(f"… and {len(rows) - most} more")
    return "\n".join(lines)
