"""Read an instructor's homework notebook: what is private, and what students are asked."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from ..cells import bound_by, calls, defines, first_line, is_exercise, is_private, parse, tags, uses
from ..links import linked_files
from ..notebook_file import read_notebook
from .reference import ID_LINE, STUDENT_ID

PRIVATE, WRITTEN = "private", "written"
COLUMNS = ("submission", "total", "status", "adjustment")
POINTS = re.compile(r"\((\d+(?:[.,]\d+)?) (?:points?|marks?)\)")


@dataclass(frozen=True)
class Source:
    path: Path
    cells: list[NotebookNode]
    # The exercise of each function to write: a variable, or a lecture's name in quotes.
    exercises: dict[str, str]
    reference_code: list[str]
    public_files: dict[str, bytes]
    private_files: dict[str, bytes]

    @classmethod
    def read(cls, path: Path) -> "Source":
        cells = read_notebook(path).cells
        try:
            _require_secrecy(cells)
            public = linked_files([*filter(is_public, cells)], path.parent, private=False)
            private = linked_files([*filterfalse(is_public, cells)], path.parent, private=True)
            exercises = _exercises(cells)
            source = cls(path, cells, exercises, _reference_code(cells, exercises), public, private)
            if not (source.questions or exercises):
                raise ValueError(f"no cell calls lk.check, and none has the tag `{WRITTEN}`")
            _require_stubs(cells, exercises)
        except ValueError as error:
            raise ValueError(f"in {path}, {error}") from None
        return source

    @property
    def title(self) -> str:
        text = "\n".join(c.source for c in self.cells if is_public(c) and c.cell_type == "markdown")
        heading = re.search(r"(?m)^# +(.*\S)", text)
        return heading[1] if heading else self.path.stem

    @property
    def questions(self) -> dict[str, float]:
        """The points of each written question, by the id of its cell."""
        return {cell.id: _points(cell) for cell in self.cells if WRITTEN in tags(cell)}

    @property
    def public_names(self) -> list[str]:
        """What the students' copy defines, apart from their answers."""
        given = [cell for cell in self.cells if is_public(cell) and not is_stub(cell)]
        return sorted(set().union(*map(defines, given)))

    @property
    def asks_for_id(self) -> bool:
        return any(STUDENT_ID in defines(cell) for cell in self.cells)


def is_public(cell: NotebookNode) -> bool:
    is_note = cell.metadata.get("slideshow", {}).get("slide_type") == "notes"
    return not (is_note or is_private([cell]))


def is_stub(cell: NotebookNode) -> bool:
    return is_public(cell) and is_exercise(cell)


def _require_secrecy(cells: list[NotebookNode]) -> None:
    for cell in cells:
        if is_public(cell) and calls(parse(cell), "Exercise"):
            raise _fault(cell, f"makes an lk.Exercise, so it needs the tag `{PRIVATE}`")
        if WRITTEN in tags(cell) and not (is_public(cell) and cell.cell_type == "markdown"):
            raise _fault(cell, f"has the tag `{WRITTEN}`, so it must be Markdown, and not private")
        if STUDENT_ID in defines(cell) and not ID_LINE.search(cell.source):
            raise _fault(cell, f'must give {STUDENT_ID} a line of its own: {STUDENT_ID} = ""')


def _exercises(cells: list[NotebookNode]) -> dict[str, str]:
    private_names = set().union(*(defines(cell) for cell in cells if not is_public(cell)))
    found: dict[str, str] = {}
    for cell in filter(is_stub, cells):
        if not (checks := calls(parse(cell), "check")):
            raise _fault(cell, "is an exercise, but does not call lk.check")
        for call in checks:
            match call.args:
                case [ast.Name() | ast.Constant(str()) as exercise, ast.Name(id=answer)]:
                    called = ast.unparse(exercise)
                case _:
                    raise _fault(cell, "must pass two names, as in lk.check(mean_exercise, mean)")
            if called.isidentifier() and called not in private_names:
                raise _fault(cell, f"checks {called}, which no cell tagged `{PRIVATE}` defines")
            if answer in COLUMNS or re.fullmatch(r"written_\d+", answer):
                raise _fault(cell, f"asks for {answer}, a name that marks.csv uses already")
            if found.setdefault(answer, called) != called or [*found.values()].count(called) > 1:
                raise _fault(cell, f"checks {answer} or {called} again, with something else")
    return found


def _require_stubs(cells: list[NotebookNode], exercises: dict[str, str]) -> None:
    for cell in cells:
        for statement in parse(cell).body:
            match statement:
                case ast.Assign([ast.Name(name)], made) if made in calls(made, "Exercise"):
                    if name not in exercises.values():
                        raise _fault(cell, f"makes {name}, but no stub has lk.check({name}, …)")


def _reference_code(cells: list[NotebookNode], answers: Iterable[str]) -> list[str]:
    """The cells that make the exercises: up to the last private one, and needing no answer."""
    code = [cell for cell in cells if cell.cell_type == "code"]
    last = max((i for i, cell in enumerate(code) if not is_public(cell)), default=-1)
    kept, from_stubs = [], set(answers)
    for cell in code[: last + 1]:
        if is_stub(cell) or "figure" in tags(cell):
            continue
        steps = [s for s in parse(cell).body if not isinstance(s, ast.Import | ast.ImportFrom)]
        needed: set[str] = set()
        made: set[str] = set()
        for step in steps:
            needed |= uses(new_code_cell(ast.unparse(step))) & (from_stubs - made)
            made |= bound_by(step)
        if not needed:
            kept.append(cell.source)
            from_stubs -= defines(cell)
        elif is_public(cell):
            from_stubs |= made
        else:
            raise _fault(cell, f"uses {min(needed)}, which comes from a stub. Use your solution")
    return kept


def _points(cell: NotebookNode) -> float:
    if len(found := POINTS.findall(cell.source)) != 1:
        raise _fault(cell, "is a written question, so it must say once what it earns: (3 points)")
    return float(found[0].replace(",", "."))


def _fault(cell: NotebookNode, words: str) -> ValueError:
    return ValueError(f"the cell that begins {first_line(cell)!r} {words}")
