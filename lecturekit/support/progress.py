"""A progress bar that appears only once a run has proved long."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

PATIENCE_SECONDS = 2.0

_silent = ContextVar("silent", default=False)


def progress(total: int, label: str) -> Iterator[int]:
    """Count from 0 to total − 1, like `range`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    for done in range(total):
        if time.monotonic() > deadline and not _silent.get():
            # tqdm's own `delay` would start its monitor thread on every run, however short.
            from tqdm import tqdm

            yield from tqdm(range(done, total), label, total, initial=done, leave=False)
            return
        yield done


@contextmanager
def silent() -> Iterator[None]:
    """Show no bar inside this block."""
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)
