"""The notebook that students get, made from the public cells of the source."""

import hashlib
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from ..cells import defines
from .reference import with_id
from .source import Source, is_public, is_stub
from .written import PLACEHOLDER, answer_id

NEW_CELL = {"code": new_code_cell, "markdown": new_markdown_cell, "raw": new_raw_cell}
KEPT_METADATA = ("tags", "jupyter", "slideshow")


def student_copy(source: Source, findings: dict[str, Any]) -> NotebookNode:
    """`findings` has each exercise's points and record."""
    return new_notebook(cells=list(_cells(source, findings)))


def lasting_id(cell: NotebookNode) -> str:
    """An id that survives a new `assign`. A notebook saved without ids has only its text."""
    has_own = not re.fullmatch(r"cell-\d+", cell.id)
    return hashlib.sha256((cell.id if has_own else cell.source).encode()).hexdigest()[:12]


def _cells(source: Source, findings: dict[str, Any]) -> Iterator[NotebookNode]:
    for cell in source.cells:
        names = defines(cell)
        if not is_public(cell):
            made = {name: called for name, called in source.exercises.items() if called in names}
            if made:
                yield _checks(made, findings, lasting_id(cell))
            continue
        text = cell.source
        if is_stub(cell):
            worth = [(name, found["points"]) for name, found in findings.items() if name in names]
            text = "".join(f"# {name}: {_as_words(points)}\n" for name, points in worth) + text
        elif cell.cell_type == "code":
            text = with_id(text, "")
        else:
            text = re.sub(r"(?s)<!--.*?-->", "", text)
        metadata = {key: cell.metadata[key] for key in KEPT_METADATA if key in cell.metadata}
        pictures = {"attachments": cell.attachments} if cell.get("attachments") else {}
        yield NEW_CELL[cell.cell_type](text, id=lasting_id(cell), metadata=metadata, **pictures)
        if cell.id in source.questions:
            yield new_markdown_cell(PLACEHOLDER, id=answer_id(lasting_id(cell)))


def _checks(exercises: dict[str, str], findings: dict[str, Any], cell_id: str) -> NotebookNode:
    lines = [f"# The checks of {', '.join(exercises)}. Run this cell as it is."]
    lines += ["import lecturekit as lk", ""]
    for name, called in exercises.items():
        text = textwrap.fill(findings[name]["record"], 88)
        lines.append(f'{called} = lk.RecordedExercise("""\n{text}\n""")')
    metadata = {"jupyter": {"source_hidden": True}, "editable": False, "tags": ["setup"]}
    return new_code_cell("\n".join(lines), id=cell_id, metadata=metadata)


def _as_words(points: float) -> str:
    return f"{points:g} point{'s' * (points != 1)}"
