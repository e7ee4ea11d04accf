"""Run All in a real kernel on one core: its time, and the kernel's memory then and after use."""

import os
import sys
import time

import nbformat
import psutil
from nbclient import NotebookClient

from tests.notebooks.running import NOTEBOOKS

CHANGES = 200
USE = f"""
import numpy as np, lecturekit
from lecturekit.course.checks.driving import choices
_figures = [v for v in list(globals().values()) if isinstance(v, lecturekit.LiveFigure)]
_rng = np.random.default_rng(0)
_done = 0
while _done < {CHANGES}:
    _widgets = [w for f in _figures for w in f.controls.values() if len(choices(w)) > 1]
    _widget = _widgets[_rng.integers(len(_widgets))]
    _others = [value for value in choices(_widget) if value != _widget.value]
    _widget.value = _others[_rng.integers(len(_others))]
    _done += 1
"""
DENSE = "for _figure in _figures: _figure._image.density = 2"


def measure(path):
    notebook = nbformat.read(path, 4)
    client = NotebookClient(notebook, timeout=900, store_widget_state=False)
    with client.setup_kernel(env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}):
        kernel = psutil.Process(client.km.provisioner.pid)
        if hasattr(kernel, "cpu_affinity"):
            kernel.cpu_affinity(kernel.cpu_affinity()[:1])

        def megabytes_after(code):
            reply = client.wait_for_reply(client.kc.execute(code))
            assert reply["content"]["status"] == "ok", reply["content"]
            return kernel.memory_info().rss / 1e6

        started = time.perf_counter()
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index)
        seconds = time.perf_counter() - started
        return seconds, *map(megabytes_after, ["", USE, DENSE])


def main(lectures=()):
    print(f"{'':26} Run All (s)  kernel (MB)  after {CHANGES:,} changes  then at double density")
    for path in NOTEBOOKS:
        if not lectures or str(int(path.stem[:2])) in lectures:
            print("{:26} {:11.1f} {:12.0f} {:20.0f} {:23.0f}".format(path.stem, *measure(path)))


if __name__ == "__main__":
    main(sys.argv[1:])
