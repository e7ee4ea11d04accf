"""The checks that only read a notebook: its names, tags, links and stored warnings."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode

from ..cells import bound_by, calls, is_exercise, is_private, parse, read_later, tags
from ..folder import COURSE
from ..links import dead_links
from .findings import Finding, advice, fault, number


def structure_findings(cells: list[NotebookNode], folder: Path) -> Iterator[Finding]:
    """`folder` is where the notebook is."""
    code = [cell for cell in cells if cell.cell_type == "code"]
    yield from _reused_names(code)
    yield from _slide_types(cells)
    for cell in code:
        yield from _tags(cell)
        if any(output.get("name") == "stderr" for output in cell.get("outputs", [])):
            yield advice("Its stored output has a warning. Mend that, and run it again.", cell)
    for cell in cells:
        if cell.cell_type == "markdown":
            for name, reason in dead_links(cell, folder).items():
                if name.endswith(".ipynb") and (COURSE / name).is_file():
                    yield advice(f"Its link needs a copy of {name} beside the notebook.", cell)
                else:
                    yield fault(f"Its link to {name} is dead: {reason}.", cell)


def _reused_names(code: list[NotebookNode]) -> Iterator[Finding]:
    # A stub takes the name of its solution.
    solutions = set(re.findall(r"\bsolution *= *(\w+)", "\n".join(c.source for c in code)))
    seen: set[str] = set()
    reused: set[str] = set()
    readers: dict[str, NotebookNode] = {}
    for cell in code:
        statements = [s for s in parse(cell).body if not isinstance(s, ast.Import | ast.ImportFrom)]
        names = set().union(*map(bound_by, statements)) - solutions - {"_"}
        for name in sorted(names & seen):
            if name in readers:
                yield fault(
                    f"It gives `{name}` a new value, so after Run All the figure in cell "
                    f"{number(readers[name])} draws that one. Use another name here.",
                    cell,
                )
            else:
                reused.add(name)
        seen |= names
        if _has_figure(cell):
            readers |= dict.fromkeys(read_later(cell), cell)
    if reused:
        yield advice(
            f"Several cells set {', '.join(sorted(reused))}. With a name for each, a student can "
            "run any cell again and get the same result."
        )


def _slide_types(cells: list[NotebookNode]) -> Iterator[Finding]:
    if is_private(cells):  # nobody presents a homework
        return
    if untyped := [c for c in cells if "slide_type" not in c.metadata.get("slideshow", {})]:
        yield advice(
            f"{len(untyped)} of {len(cells)} cells have no slide type, from cell "
            f"{number(untyped[0])} on. To present the notebook, set it in the property inspector."
        )


def _tags(cell: NotebookNode) -> Iterator[Finding]:
    given = set(tags(cell))
    if is_private([cell]):
        return
    checks = is_exercise(cell) and bool(calls(parse(cell), "check"))
    for tag, call, found in [("figure", "live", _has_figure(cell)), ("exercise", "check", checks)]:
        if found and tag not in given:
            yield advice(f"It uses lk.{call}, so give it the tag `{tag}`.", cell)
        elif tag in given and not found:
            yield advice(f"It has the tag `{tag}`, but does not use lk.{call}.", cell)
    if {"figure", "lab"} <= given:
        yield advice("Remove the tag `lab`, which is for a lab's exercises.", cell)
    if calls(parse(cell), "Exercise"):
        yield advice(
            "Whoever opens the notebook sees this exercise's solution. Move both to a module "
            "beside it or, in a homework, give their cells the tag `private`.",
            cell,
        )


def _has_figure(cell: NotebookNode) -> bool:
    return bool(re.search(r"@(lk|lecturekit)\.live\b", cell.source) or calls(parse(cell), "live"))
