"""The process inside the sandbox: a job on its input, and Otter's result on its output, as JSON."""

import base64
import io
import json
import os
import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .guard import JOURNAL, SECONDS

MOST_RESTARTS = 4
MOST_FILE_BYTES = 200_000_000


def main() -> None:
    job = json.load(sys.stdin)
    # The kernel would inherit our output, and a student's subprocess could write to it.
    with os.fdopen(os.dup(1), "w") as output, TemporaryDirectory() as folder:
        os.dup2(2, 1)
        for limit, value in [
            (resource.RLIMIT_DATA, job["memory"]),
            (resource.RLIMIT_FSIZE, MOST_FILE_BYTES),
            (resource.RLIMIT_CORE, 0),
        ]:
            resource.setrlimit(limit, (value, value))
        _skip_uri_grammar(Path(folder))
        os.environ.update({JOURNAL: folder, SECONDS: str(job["seconds"])})
        notebook = Path(folder, "submission.ipynb")
        notebook.write_text(job["notebook"], encoding="utf-8")
        json.dump(_run_otter(notebook, base64.b64decode(job["autograder"])), output)


def _skip_uri_grammar(folder: Path) -> None:
    """jsonschema compiles this optional parser on import, which doubles a submission's time."""
    (folder / "rfc3987_syntax.py").write_text("raise ImportError")
    sys.path.insert(0, str(folder))
    os.environ["PYTHONPATH"] = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])


def _run_otter(notebook: Path, autograder: bytes) -> dict[str, Any]:
    from nbclient.exceptions import DeadKernelError
    from otter.api import grade_submission
    from otter.run.run_autograder.utils import OtterRuntimeError

    from .plugin import REPORT

    for _ in range(1 + MOST_RESTARTS):
        try:
            results = grade_submission(str(notebook), io.BytesIO(autograder), quiet=True)
        except DeadKernelError:
            continue
        except OtterRuntimeError as error:
            return {"failure": str(error)}
        scores = {name: results.get_score(name) for name in results.test_files}
        return results.get_plugin_data(REPORT) | {"scores": scores}
    return {"failure": f"it ended Python {1 + MOST_RESTARTS} times"}


if __name__ == "__main__":
    main()
