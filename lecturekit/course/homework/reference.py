"""Run the instructor's cells in a kernel, apart from the notebook's own names."""

import re
from collections.abc import Sequence
from typing import Any

from IPython import get_ipython

from lecturekit.checker.exercise import Exercise
from lecturekit.lectures.by_name import find

STUDENT_ID = "STUDENT_ID"
ID_LINE = re.compile(rf"(?m)^{STUDENT_ID} *=[^#\n]*?(?= *(#|$))")


def with_id(code: str, student_id: str) -> str:
    """The code, with this value in its line `STUDENT_ID = …` if it has one."""
    literal = repr(student_id) if student_id else '""'
    return ID_LINE.sub(lambda _: f"{STUDENT_ID} = {literal}", code)


def run_code(code: str, names: dict[str, Any]) -> None:
    """Run a cell's code, with its magics, so that a traceback can quote its lines."""
    shell: Any = get_ipython()
    python = shell.transform_cell(code)
    exec(compile(python, shell.compile.cache(python), "exec"), names)


def names_for(student_id: str, cells: Sequence[str]) -> dict[str, Any]:
    """What the instructor's cells define for this student."""
    names = {"__name__": "__main__"}
    for code in cells:
        run_code(with_id(code, student_id), names)
    return names


def exercise_in(names: dict[str, Any], called: str) -> Exercise:
    """The exercise that a check refers to: by a variable, or by a lecture's name in quotes."""
    return find(names[called] if called.isidentifier() else called.strip("'"))
