"""Submissions of the example homework, each with the marks that it must get.

The right answers are written here anew, and the expected marks are stated, not computed.
"""

import copy
import csv
import json
import os
import re
import shutil
import sys
from dataclasses import dataclass

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from lecturekit.course.homework.written import PLACEHOLDER
from tests.course.homework.lms import student_id

needs_bubblewrap = pytest.mark.skipif(
    not (shutil.which("bwrap") or (sys.platform == "linux" and os.environ.get("CI"))),
    reason="bubblewrap is not installed",
)
EXERCISES = ("noise_variance", "posterior_mean", "my_brightness")
FULL = (2, 3, 2)
ANSWERS = {
    "noise_variance": "return np.var(x)",
    "posterior_mean": (
        "w = prior_var / (prior_var + noise_var / len(x))\n"
        "    return w * np.mean(x) + (1 - w) * prior_mean"
    ),
    "my_brightness": "return (my_pixels.sum() / 0.01 + 250) / (12 / 0.01 + 500)",
}
PROSE = "It approaches the mean of the pixels."
UNDEFINED = "review: no cell that ran defines a function noise_variance"


@dataclass(frozen=True)
class Kind:
    """`change` edits a right notebook, or returns a file's bytes. `points`: None for blanks."""

    change: object
    points: tuple | None
    status: str = "written answers to mark"  # how the status starts
    late: bool = False
    file_names: tuple = ("hw1.ipynb",)


def solved(handout, number):
    notebook = copy.deepcopy(handout)
    for cell in notebook.cells:
        cell.source = cell.source.replace('ID = ""', f'ID = "{student_id(number)}"')
        cell.source = cell.source.replace(PLACEHOLDER, PROSE)
    for name, body in ANSWERS.items():
        cell_of(notebook, name).source = cell_of(notebook, name).source.replace("return ...", body)
    return notebook


def cell_of(notebook, name):
    return next(cell for cell in notebook.cells if f"def {name}(" in cell.source)


def answer(name, body):
    def change(notebook):
        cell = cell_of(notebook, name)
        cell.source = cell.source.replace(ANSWERS[name], body.replace("\n", "\n    "))

    return change


def early(*codes):
    """New cells, before the first exercise."""

    def change(notebook):
        at = notebook.cells.index(cell_of(notebook, EXERCISES[0]))
        notebook.cells[at:at] = map(new_code_cell, codes)

    return change


def moved_above_its_stub(notebook):
    cell = cell_of(notebook, "noise_variance")
    notebook.cells.insert(notebook.cells.index(cell), new_code_cell(cell.source))
    cell.source = cell.source.replace(ANSWERS["noise_variance"], "return ...")


def moved_to_the_end(notebook):
    cell = cell_of(notebook, "noise_variance")
    cell.metadata["otter"] = {"tests": ["noise_variance"]}
    notebook.cells += [new_code_cell(cell.source), new_markdown_cell("Done.")]
    cell.source = ""


def duplicated(notebook):
    notebook.cells += copy.deepcopy(notebook.cells[2:6])


def from_another_editor(notebook):
    """With a byte order mark, Windows line ends, no ids, and a kernel that we lack."""
    content = json.loads(nbformat.writes(notebook))
    for cell in content["cells"]:
        del cell["id"]
    content |= {"nbformat_minor": 0, "metadata": {"kernelspec": {"name": "conda-base"}}}
    return json.dumps(content, indent=2).replace("\n", "\r\n").encode("utf-8-sig")


def needs_a_library(notebook):
    cell = cell_of(notebook, "noise_variance")
    cell.source = f"import no_such_library\n{cell.source}"


def reuses_a_name(notebook):
    notebook.cells.append(new_code_cell("noise_variance = noise_variance(my_pixels)"))


def may_have_worked_at_home(notebook):
    answer("posterior_mean", "import no_such_library")(notebook)
    answer("my_brightness", "return from_a_deleted_cell")(notebook)
    notebook.cells.append(new_code_cell("from statistics import variance as noise_variance"))


def unchanged(notebook):
    pass


SOUND = {
    "right": Kind(unchanged, FULL),
    "unbiased": Kind(answer("noise_variance", "return x.var(ddof=1)"), (0, 3, 2)),
    "wrong on a hidden case": Kind(
        answer("posterior_mean", "return x.sum() / (len(x) + noise_var / prior_var)"), (2, 0, 2)
    ),
    "wrong, with hidden cases only": Kind(
        answer("my_brightness", "return my_pixels.mean()"), (2, 3, 0)
    ),
    "one left blank": Kind(answer("posterior_mean", "return ..."), (2, 0, 2)),
}
DAMAGED = {
    "endless answer": Kind(answer("noise_variance", "while True:\n    pass"), (0, 3, 2)),
    "endless cell": Kind(early("while True:\n    print('again')"), FULL),
    "sys.exit": Kind(answer("posterior_mean", "import sys\nsys.exit()"), (2, 0, 2)),
    "moved above its stub": Kind(moved_above_its_stub, FULL),
    "moved to the end": Kind(moved_to_the_end, FULL),
    "duplicated": Kind(duplicated, FULL, file_names=("final (2).ipynb.json",)),
    "syntax error elsewhere": Kind(early("for in x:", "exit()", "open = results = 1"), FULL),
    "ends the kernel": Kind(
        answer("noise_variance", "import os\nos._exit(1)"), (0, 3, 2), UNDEFINED
    ),
    "fills the memory": Kind(early("a = []\nwhile True:\n    a.append(np.empty(10**7))"), FULL),
    "not a notebook": Kind(lambda notebook: b"%PDF-1.7", None, "review: not a notebook"),
    "two files": Kind(unchanged, FULL, "review: one of 2", file_names=("a.ipynb", "b.ipynb")),
    "late": Kind(unchanged, FULL, "review: late", late=True),
}
UNUSUAL = {
    "another editor": Kind(from_another_editor, FULL),
    "swallows interruptions": Kind(
        answer("posterior_mean", "while True:\n    try:\n        x[99]\n    except:\n        pass"),
        (2, 0, 2),
    ),
    "loops in C": Kind(early("import itertools\nsum(itertools.repeat(0))"), FULL),
    "waits": Kind(early("input()", "import os, time\nos.chdir('/')\ntime.sleep(1e6)"), FULL),
    "half typed": Kind(answer("noise_variance", "return np.var(x"), (0, 3, 2), UNDEFINED),
    "changes its data": Kind(early("my_pixels = my_pixels * 0"), (2, 3, 0)),
    "quotes its input": Kind(
        answer("noise_variance", "assert len(x) > 2, x\nreturn np.var(x)"), (0, 3, 2)
    ),
    "reuses a name": Kind(reuses_a_name, FULL),
    "may have worked at home": Kind(
        may_have_worked_at_home,
        (0, 0, 0),
        "review: noise_variance is right, but a later cell replaces it; posterior_mean failed here "
        "with ModuleNotFoundError: No module named 'no_such_library'; my_brightness failed here "
        "with NameError",
    ),
    "lacks a library": Kind(
        needs_a_library,
        (0, 3, 2),
        "review: a cell failed here with ModuleNotFoundError",
    ),
}


def hand_ins(handout, kinds):
    """For `lms.canvas_download`. Student number n hands in `kinds[n]`."""
    for number, kind in enumerate(kinds):
        notebook = solved(handout, number)
        content = kind.change(notebook) or json.dumps(notebook).encode()
        for file_name in kind.file_names:
            yield number, file_name, content, kind.late


def faults_in(row, kind):
    """How a row of marks.csv differs from what this kind of submission must get."""
    points = [str(each) for each in kind.points] if kind.points else [""] * 3
    expected = dict(zip(EXERCISES, points, strict=True))
    expected["total"] = str(sum(kind.points)) if kind.points else ""
    faults = [f"{name} is {row[name]!r}" for name in expected if row[name] != expected[name]]
    return faults + [row["status"]] * (not row["status"].startswith(kind.status))


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def number_in(row):
    return int(re.search(r"\d{3}", row["submission"])[0])
