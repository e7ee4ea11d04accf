"""Mark a class of 120 with default settings, a tenth of them damaged, and check every mark."""

import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from lecturekit.course.notebook_file import read_notebook
from tests.course.homework import lms
from tests.course.homework.classroom import DAMAGED, SOUND, faults_in, hand_ins, number_in, rows_of

STUDENTS = 120


def timed(label, folder, *words):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "lecturekit.course", *words], cwd=folder, check=True)
    print(f"== {label}: {time.perf_counter() - start:.0f} s", flush=True)


def main():
    sound, damaged = cycle(SOUND.values()), cycle(DAMAGED.values())
    kinds = [next(sound if number % 10 else damaged) for number in range(STUDENTS)]
    with TemporaryDirectory() as name:
        folder = Path(name)
        timed("new", folder, "new", "homework", "hw1.ipynb")
        timed("assign", folder, "assign", "hw1.ipynb", "hw1")
        handout = read_notebook(folder / "hw1/student/hw1.ipynb")
        lms.as_zip(lms.canvas_download(list(hand_ins(handout, kinds))), folder / "class.zip")
        (folder / "grades.csv").write_bytes(lms.canvas_gradebook(range(STUDENTS)))
        for label in ("grade", "grade again"):
            timed(label, folder, "grade", "hw1", "class.zip", "--gradebook", "grades.csv")
        rows = rows_of(folder / "hw1/marks.csv")
    numbers = list(map(number_in, rows))
    wrong = [
        (n, f) for n, row in zip(numbers, rows, strict=True) if (f := faults_in(row, kinds[n]))
    ]
    print(f"== {len(rows)} files from {len(set(numbers))} students; wrong marks: {wrong or 'none'}")


if __name__ == "__main__":
    main()
