"""A homework that 0.3.0 handed out is still checked and marked. Never edit the files in format-1/.

The stored zip lacks only its copy of the package, which `grade` does not read.
"""

import json
import shutil
from pathlib import Path

from lecturekit.course.cli import main
from lecturekit.course.notebook_file import read_notebook
from tests.course.homework.classroom import SOUND, rows_of, solved

STORED = Path(__file__).parent / "format-1"


def test_it_is_marked_with_the_points_that_were_typed(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "hw1")
    notebook = solved(read_notebook(STORED / "hw1.ipynb"), 1)
    SOUND["unbiased"].change(notebook)
    (tmp_path / "one.ipynb").write_text(json.dumps(notebook))
    main(["grade", str(folder), str(tmp_path / "one.ipynb"), "--no-sandbox"])
    assert [*rows_of(folder / "marks.csv")[0].values()][1:] == [
        "0",
        "3",
        "2",
        "2.5",
        "7.5",
        "marked",
    ]
    page = next(folder.glob("feedback/*")).read_text(encoding="utf-8")
    assert "did not run" not in page  # so the students' checks ran too
