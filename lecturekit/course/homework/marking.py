"""Mark notebooks on every core, and keep each result, so that marking can resume."""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook
from tqdm import tqdm

from lecturekit.support.files import write_whole
from lecturekit.support.memory import free_memory

from ..notebook_file import as_bytes, as_notebook
from .autograder import Homework
from .downloads import Submission
from .reference import with_id
from .report import Report
from .sandbox import OTTER_BYTES, Limits, RunFailed, Unconfined
from .written import take_out_pictures, written_answers


@dataclass(frozen=True)
class Marker:
    """`saved` is the folder of results from earlier runs, if they are to be used."""

    homework: Homework
    autograder: bytes
    sandbox: Unconfined
    limits: Limits
    saved: Path | None = None
    cancelled: Event = field(default_factory=Event)

    def mark_all(self, submissions: Sequence[Submission]) -> list[Report]:
        with ThreadPoolExecutor(self._workers()) as pool:  # each thread only waits for a sandbox
            try:
                futures = [pool.submit(self.mark, submission) for submission in submissions]
                for done in tqdm(as_completed(futures), "Marking", len(futures), smoothing=0):
                    done.result()
            finally:
                self.cancelled.set()
                pool.shutdown(cancel_futures=True)
        return [future.result() for future in futures]

    def mark(self, submission: Submission) -> Report:
        content = submission.content
        version = hashlib.sha256(content).hexdigest()
        try:
            notebook = as_notebook(content, "it")
        except ValueError:
            return Report(version=version, failure="not a notebook")
        homework = self.homework
        answers = written_answers(notebook.cells, homework.wordings, homework.question_ids)
        answers, pictures = take_out_pictures(answers)
        code = {with_id(cell.source, "") for cell in notebook.cells if cell.cell_type == "code"}
        return replace(
            self.run(notebook),
            version=version,
            answers=answers,
            pictures=pictures,
            is_untouched=code <= {""}.union(*homework.wordings.values()),
        )

    def run(self, notebook: NotebookNode) -> Report:
        """Only the code goes into the sandbox, so that nothing else can upset Otter."""
        code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
        cells = [new_code_cell(source, id=str(number)) for number, source in enumerate(code)]
        job = {
            "seconds": float(self.limits.seconds),
            "memory": self.limits.memory,
            "notebook": as_bytes(new_notebook(cells=cells)).decode(),
            "autograder": base64.b64encode(self.autograder).decode(),
        }
        request = json.dumps(job).encode()
        saved = self.saved and self.saved / f"{hashlib.sha256(request).hexdigest()}.json"
        if saved and saved.exists():
            return Report.parse(saved.read_bytes(), self.homework)
        try:
            output = self.sandbox.run(request, self.limits, self.cancelled)
        except RunFailed as error:
            return Report(failure=str(error))
        report = Report.parse(output, self.homework)
        # What failed, or lacked a library, may work once the machine has been put right.
        if saved and not (report.failure or report.lacking):
            saved.parent.mkdir(exist_ok=True)
            write_whole(saved, output)
        return report

    def _workers(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return max(1, min(cores or 1, int(free_memory() // (self.limits.memory + OTTER_BYTES))))
