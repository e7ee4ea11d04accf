"""`lecturekit assign`: from a private notebook to the students' copy and the autograder."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from ..cells import tags
from ..execution import execute
from ..notebook_file import as_bytes, read_notebook
from ..owned import own_files, write_files
from ..refresh import refresh
from . import inspection
from .autograder import AUTOGRADER, Homework, build, make_key, require_otter
from .marking import Marker
from .reference import with_id
from .sandbox import Limits, Unconfined
from .source import Source
from .student_copy import lasting_id, student_copy

LINK_IT = "If it needs a file, link to that file in a Markdown cell: [scan.csv](scan.csv)."


def assign(path: Path, folder: Path) -> None:
    """Write `folder`/student and the autograder, once both have been seen to work."""
    require_otter()
    source = Source.read(path)
    handed_out = [f"student/{name}" for name in [path.name, *source.public_files]]
    own_files(folder, [AUTOGRADER, *handed_out], "assign")

    print("Trying the solutions", flush=True)
    findings = _inspect(source)
    print("Running the students' copy", flush=True)
    copy = _with_outputs(student_copy(source, findings), source)
    homework = _describe(source, findings, copy)
    if (folder / AUTOGRADER).exists():
        homework = homework.after(Homework.read(folder))
    figures = [cell.source for cell in copy.cells if "figure" in tags(cell)]
    key = make_key(source.reference_code, source.exercises, figures, source.private_files)
    autograder = build(homework, key, source.public_files)
    print("Marking it, with nothing answered", flush=True)
    remarks = _remarks_on_stubs(Marker(homework, autograder, Unconfined(), Limits()), copy)

    contents = [as_bytes(copy), *source.public_files.values()]
    files = dict(zip(handed_out, contents, strict=True))
    write_files(folder, files | {AUTOGRADER: autograder}, "assign")
    print(f"\n{homework.title}: {sum(homework.points.values()):g} points")
    for name, points in homework.points.items():
        told = [*findings.get(name, {}).get("remarks", []), *remarks.get(name, [])]
        print(f"{points:5g}  {name} {', and '.join(told)}".rstrip())
    print(f"Hand out only: {', '.join(str(folder / name) for name in handed_out)}")


def _inspect(source: Source) -> dict[str, Any]:
    code = source.reference_code
    arguments = (source.exercises, code, source.public_names, list(source.public_files))
    last = f"from {inspection.__name__} import inspect_exercises as _; _(*{arguments!r})"
    cells = [new_code_cell(with_id(text, "")) for text in code] + [new_code_cell(last)]
    with _alone_with(source.public_files | source.private_files, source, "the source") as path:
        execute(new_notebook(cells=cells), path)
        findings = json.loads(path.with_name(inspection.FINDINGS).read_text())
    if "" in findings:
        raise ValueError(f"in {source.path}, {findings['']}")
    return findings


def _with_outputs(copy: NotebookNode, source: Source) -> NotebookNode:
    with _alone_with(source.public_files, source, "the students' copy") as path:
        path.write_bytes(as_bytes(copy))
        refresh(path)
        return read_notebook(path)


@contextmanager
def _alone_with(files: Mapping[str, bytes], source: Source, what: str) -> Iterator[Path]:
    """A place for the notebook in a folder of only these files, as it will be for its users."""
    with TemporaryDirectory() as folder:
        write_files(Path(folder), files, "assign")
        path = Path(folder, source.path.name)
        try:
            yield path
        except ValueError as error:
            advice = LINK_IT * any(sign in str(error) for sign in ("NotFoundError", "not found"))
            raise ValueError(f"{str(error).replace(str(path), what)}{advice}") from None


def _describe(source: Source, findings: dict[str, Any], copy: NotebookNode) -> Homework:
    asked = [cell for cell in source.cells if cell.id in source.questions]
    named = {f"written_{number}": cell for number, cell in enumerate(asked, start=1)}
    return Homework(
        title=source.title,
        exercises={name: found["points"] for name, found in findings.items()},
        questions={name: source.questions[cell.id] for name, cell in named.items()},
        question_ids={name: lasting_id(cell) for name, cell in named.items()},
        handout={cell.id: cell.source for cell in copy.cells},
        asks_for_id=source.asks_for_id,
    )


def _remarks_on_stubs(marker: Marker, copy: NotebookNode) -> dict[str, list[str]]:
    report = marker.run(copy)
    if report.failure:
        raise ValueError(f"the students' copy cannot be marked: {report.failure}")
    if solved := [name for name, verdict in report.verdicts.items() if verdict.is_right]:
        raise ValueError(f"the stub of {', '.join(solved)} is a right answer. Make it `return ...`")
    begun = [name for name, verdict in report.verdicts.items() if verdict.is_attempted]
    return {name: ["has code in its stub, which students will see"] for name in begun}
