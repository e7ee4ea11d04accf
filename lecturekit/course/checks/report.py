"""Check notebooks, and print what was found."""

from pathlib import Path

from ..execution import execute
from ..notebook_file import read_notebook


def check_notebooks(paths: list[Path], seconds: float) -> bool:
    """Whether each notebook runs to the end, with at most `seconds` for a cell."""
    for path in paths:
        execute(read_notebook(path), path, seconds)
        print(f"{path} runs to the end")
    return True
