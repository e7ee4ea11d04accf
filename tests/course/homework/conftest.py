import shutil
import sys

import pytest

from lecturekit.course.cli import main
from lecturekit.course.notebook_file import read_notebook

# Marking needs Unix signals and limits.
collect_ignore_glob = ["test_*.py"] * (sys.platform == "win32")


@pytest.fixture(scope="session")
def assigned(tmp_path_factory):
    """A folder with the example homework as hw1.ipynb, and what `assign` wrote in hw1/."""
    folder = tmp_path_factory.mktemp("course")
    main(["new", "homework", str(folder / "hw1.ipynb")])
    main(["assign", str(folder / "hw1.ipynb"), str(folder / "hw1")])
    return folder


@pytest.fixture
def homework(assigned, tmp_path):
    """A fresh copy of that output."""
    return shutil.copytree(assigned / "hw1", tmp_path / "hw1")


@pytest.fixture(scope="session")
def handout(assigned):
    return read_notebook(assigned / "hw1/student/hw1.ipynb")
