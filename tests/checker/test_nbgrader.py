"""The assignment in docs/nbgrader.md, set and marked by the real nbgrader."""

import csv
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_notebook

pytestmark = pytest.mark.skipif(
    not find_spec("nbgrader"), reason="needs nbgrader, which is not pinned: it changes JupyterLab"
)

PAGE = (Path(__file__).parents[2] / "docs/nbgrader.md").read_text(encoding="utf-8")
SOLUTION, STUB = "pixels.std() / pixels.mean()", "raise NotImplementedError()"
ANSWERS = {
    "right": "return np.sqrt(pixels.var()) / pixels.mean()",
    "wrong": "return pixels.var() / pixels.mean()",
    "constant": "return 0.5",
    "blank": STUB,
}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)\n```", PAGE, re.DOTALL)


def nbgrader(course, *arguments):
    path = [str(Path(sys.executable).parent), os.environ["PATH"]]  # nbgrader runs `alembic`
    done = subprocess.run(
        [sys.executable, "-m", "nbgrader", *arguments],
        cwd=course,
        env=os.environ | {"PYTHONUTF8": "1", "PATH": os.pathsep.join(path)},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def source_notebook():
    cells = list(map(new_code_cell, blocks("python")))
    for number, cell in enumerate(cells):
        is_test = number > 0
        role = {"solution": not is_test, "grade": is_test, "locked": is_test}
        cell.metadata.nbgrader = {"grade_id": f"cell{number}", "schema_version": 3, **role}
        if is_test:
            cell.metadata.nbgrader["points"] = number
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": kernel}))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    write(course / "source/hw/hw.ipynb", source_notebook())
    nbgrader(course, "generate_assignment", "hw")
    released = (course / "release/hw/hw.ipynb").read_text(encoding="utf-8")
    for student, answer in ANSWERS.items():
        write(course / f"submitted/{student}/hw/hw.ipynb", released.replace(STUB, answer))
    nbgrader(course, "autograde", "hw")
    return course


def feedback_page(course, student):
    page = (course / f"feedback/{student}/hw/hw.html").read_text(encoding="utf-8")
    return BeautifulSoup(page, "html.parser").body.get_text()


def test_students_do_not_get_the_solution(course):
    released = (course / "release/hw/hw.ipynb").read_text(encoding="utf-8")
    assert "lk.check(example" in released
    assert SOLUTION not in released


def test_each_answer_gets_its_marks(course):
    nbgrader(course, "export")
    rows = csv.DictReader((course / "grades.csv").read_text(encoding="utf-8").splitlines())
    marks = {row["student_id"]: float(row["score"]) for row in rows}
    assert marks == {"right": 3, "wrong": 0, "constant": 1, "blank": 0}


def test_validate_shows_the_feedback_once(course):
    shown = nbgrader(course, "validate", "submitted/wrong/hw/hw.ipynb")
    error = shown.split("The error was:")[1]
    assert error.split() == blocks("text")[0].split()


def test_the_feedback_page_names_the_mistake_and_can_leave_out_the_hidden_code(course):
    nbgrader(course, "generate_feedback", "hw")
    wrong = feedback_page(course, "wrong")
    assert wrong.count(blocks("text")[0]) == 1
    assert SOLUTION in wrong
    assert feedback_page(course, "blank").count("Not attempted") == 2
    assert "Not yet" not in feedback_page(course, "right")

    write(course / "nbgrader_config.py", blocks("py")[0])
    nbgrader(course, "generate_feedback", "hw", "--force", "--student=wrong")
    wrong = feedback_page(course, "wrong")
    assert "hidden case. This is the variance." in wrong
    assert "[1, 7]" not in wrong
    assert SOLUTION not in wrong
