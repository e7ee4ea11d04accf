"""Our plug-in for Otter, which runs wherever a submission is marked, on Gradescope too."""

from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook
from otter.plugins import AbstractOtterPlugin
from otter.run.run_autograder.utils import OtterRuntimeError

RECEIVED = "Your notebook was received and run. Marks and feedback appear when they are published."
# Not imported: that would load the checker and SciPy into a process that has no use for them.
KERNEL = "lecturekit.course.homework.kernel"
REPORT = "application/vnd.lecturekit.report+json"


class Plugin(AbstractOtterPlugin):
    """Its configuration is the key: the instructor's cells and files, and the exercises' names."""

    def before_grading(self, config: Any) -> None:
        """Take the key off the disk, before any of the student's code runs."""
        Path("../source/otter_config.json").unlink()

    def before_execution(self, submission: NotebookNode) -> NotebookNode:
        """A notebook of the student's code, with none of its metadata, and then the marking."""
        key = self.plugin_config
        sources = [cell.source for cell in submission.cells if cell.cell_type == "code"]
        cells = [
            _call("run_cell", number, source, list(key["exercises"]))
            for number, source in enumerate(sources)
            if source not in key["figures"]
        ]
        return new_notebook(cells=[_call("start"), *cells, _call("mark", key)])

    def after_grading(self, results: Any) -> None:
        """Keep the report, and give students the checker's words without Otter's traceback."""
        outputs = [output for cell in results.notebook.cells for output in cell.outputs]
        reports = [output.data[REPORT] for output in outputs if REPORT in output.get("data", {})]
        if not reports or results.has_catastrophic_failure():
            errors = [output.ename for output in outputs if output.output_type == "error"]
            raise OtterRuntimeError(f"marking stopped with {next(iter(errors), 'no result')}")
        for name, test in results.results.items():
            test.test_case_results[0].message = reports[-1]["exercises"][name]["text"]
        results.notebook = None
        results.set_plugin_data(REPORT, reports[-1])
        results.set_output(RECEIVED)


def _call(name: str, *arguments: object) -> NotebookNode:
    return new_code_cell(f"from {KERNEL} import {name} as _step; _step(*{arguments!r})")
