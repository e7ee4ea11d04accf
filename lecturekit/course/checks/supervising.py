"""Run a notebook in a process of its own, so that nothing it does can stop the other checks."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

import psutil

from .findings import Finding

SECONDS_TO_START = 300
UNCHECKED = "The checks that would follow were not made."


def run_apart(job: str, path: Path, seconds: float) -> Iterator[Finding]:
    """What the worker's function `job` finds. It is stopped if one step takes `seconds`."""
    # With -P, no file beside the notebook can replace a module that the worker imports.
    command = [sys.executable, "-P", "-m", f"{__package__}.worker", job, path.name]
    worker = psutil.Popen(
        command,
        cwd=path.parent,
        env=os.environ | {"MPLBACKEND": "agg"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    lines: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with worker.stdout:
            for line in worker.stdout:
                lines.put(line)
        lines.put(b"")

    Thread(target=listen, daemon=True).start()
    cell, doing, limit = 0, "starting", float(SECONDS_TO_START)
    try:
        while line := lines.get(timeout=limit):
            match json.loads(line):
                case {"finding": fields}:
                    yield Finding(**fields)
                case {"doing": doing, "cell": number}:
                    cell, limit = number or cell, seconds
                case _:
                    return
        cause = "Look for code that exits, crashes or fills the memory."
        yield Finding(f"Python ended while {doing}. {cause} {UNCHECKED}", True, cell)
    except Empty:
        cause = "Look for an endless loop, or allow more with --timeout."
        message = f"{doing[0].upper()}{doing[1:]} took more than {limit:g} seconds."
        yield Finding(f"{message} {cause} {UNCHECKED}", True, cell)
    finally:
        with suppress(psutil.NoSuchProcess):
            for child in worker.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            worker.kill()
        worker.wait()
