"""Show a figure in its notebook cell, and close what the cell's last run left behind."""

import gc
import sys
from typing import Any

from IPython import get_ipython
from IPython.display import display

# For each cell: the number of its latest run, and the figures that this run made.
_figures: dict[str, tuple[int, list[Any]]] = {}
_modules_frozen = 0


def show_in_cell(figure: Any, name: str) -> None:
    """Do nothing outside a notebook. `name` stands in for the cell where it has no id."""
    shell: Any = get_ipython()
    if shell is None:
        return
    request = shell.get_parent() if hasattr(shell, "get_parent") else {}
    cell = request.get("metadata", {}).get("cellId", name)
    run, figures = _figures.get(cell, (shell.execution_count, []))
    while figures and run != shell.execution_count:
        figures.pop().close()
    _figures[cell] = shell.execution_count, [*figures, figure]
    display(figure)
    freeze_imports()


def freeze_imports() -> None:
    """Take what the libraries have loaded out of the garbage collector's rounds.

    Otherwise it pauses a drag for a fifth of a second, every few dozen frames.
    """
    global _modules_frozen
    if len(sys.modules) > _modules_frozen + 100:
        _modules_frozen = len(sys.modules)
        gc.collect()
        gc.freeze()
