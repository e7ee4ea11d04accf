"""What a check finds, and where."""

import logging
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from ..cells import first_line
from ..notebook_file import read_notebook

# Checks log what they try next, so that one that never returns can be named.
PROGRESS = logging.getLogger(__name__)


@dataclass(frozen=True)
class Finding:
    """A fault would hurt a student. Anything else is advice. Cells count from 1; 0 is all."""

    message: str
    is_fault: bool
    cell: int = 0


def fault(message: str, cell: NotebookNode | None = None) -> Finding:
    return Finding(message, True, number(cell) if cell else 0)


def advice(message: str, cell: NotebookNode | None = None) -> Finding:
    return Finding(message, False, number(cell) if cell else 0)


def read_cells(path: Path) -> list[NotebookNode]:
    """The notebook's cells, each of which knows its `number`."""
    cells = read_notebook(path).cells
    for count, cell in enumerate(cells, 1):
        cell.metadata["number"] = count
    return cells


def number(cell: NotebookNode) -> int:
    return cell.metadata["number"]


def place(cell: NotebookNode) -> str:
    return f"cell {number(cell)} ({first_line(cell)})"


def in_words(error: BaseException) -> str:
    text = str(error.msg if isinstance(error, SyntaxError) else error)
    return f"{type(error).__name__}: {' '.join(text.split()):.300}".rstrip(".: ")
