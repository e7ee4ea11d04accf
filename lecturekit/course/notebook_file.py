"""Read and write `.ipynb` files."""

import warnings
from pathlib import Path

import nbformat
from nbformat import NotebookNode


def read_notebook(path: Path) -> NotebookNode:
    """The notebook at `path`, with an id on every cell."""
    return as_notebook(path.read_bytes(), str(path))


def as_notebook(content: bytes, name: str) -> NotebookNode:
    """The same, from the content of the file that is called `name`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # nbformat replaces a repeated id, and warns
            notebook = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
        for number, cell in enumerate(notebook.cells):
            cell.setdefault("id", f"cell-{number}")
            cell.setdefault("metadata", NotebookNode())
            if not (isinstance(cell.source, str) and isinstance(cell.cell_type, str)):
                raise ValueError(f"cell {number + 1} has no text")
    except Exception as error:  # on a damaged file nbformat also asserts, and recurses without end
        raise ValueError(f"{name} is not a notebook: {error}") from None
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # the first with ids
    return notebook


def as_bytes(notebook: NotebookNode) -> bytes:
    """The notebook as JupyterLab would save it."""
    return (nbformat.writes(notebook) + "\n").encode(errors="backslashreplace")
