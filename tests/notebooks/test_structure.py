"""What every notebook must have, whatever it teaches."""

import re

import pytest

from lecturekit.course.checks.exercises import stub_findings
from lecturekit.course.checks.structure import structure_findings
from lecturekit.lectures.by_name import all_exercises
from tests.notebooks.running import FOLDER, NOTEBOOKS, cells_of, run_once, tagged

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def checked_in(path):
    code = "\n".join(cell.source for cell in cells_of(path, "code"))
    return re.findall(r'lk\.check\(\s*"(\w+)"', code)


@each_notebook
def test_names_tags_links_and_stored_outputs(path):
    assert list(structure_findings(cells_of(path), FOLDER)) == []


@each_notebook
def test_untouched_exercises_say_not_attempted(path):
    assert len(checked_in(path)) >= (1 if path.stem.startswith("00") else 5)
    assert [finding for run in run_once(path)[1] for finding in stub_findings(run)] == []
    for cell in tagged(cells_of(path), "exercise"):
        assert "Not attempted" in cell.outputs[-1].data["text/plain"]


def test_every_exercise_is_set_exactly_once():
    assert sorted(name for path in NOTEBOOKS for name in checked_in(path)) == sorted(
        all_exercises()
    )
