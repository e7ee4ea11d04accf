"""Limit each cell and each exercise of a submission, so that a bad one costs nothing else.

A step is first interrupted. If it goes on, or ends the kernel itself, its file stays in the
journal. The submission then runs again, and that step is left out.
"""

import os
import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from lecturekit.checker.limits import CLOCK_FACTOR, LimitReached

JOURNAL, SECONDS = "LECTUREKIT_JOURNAL", "LECTUREKIT_SECONDS"
DEFAULT_SECONDS = 20.0
SECONDS_TO_STOP = 3.0
# A bare `except:` swallows an interruption, until one arrives while the loop is outside its `try`.
SECONDS_BETWEEN_INTERRUPTIONS = 0.02


class EndedEarlier(Exception):
    """This step ended the kernel in an earlier run."""


@contextmanager
def guarded(step: str, names: dict[str, Any]) -> Iterator[None]:
    """Raise LimitReached in code whose globals are `names`, once this block has had its time."""
    seconds = float(os.environ.get(SECONDS, DEFAULT_SECONDS))
    entry = Path(os.environ[JOURNAL], step) if JOURNAL in os.environ else None
    if entry and entry.exists():
        raise EndedEarlier
    callers = _frames_in(names, None)

    def interrupt(_: int, frame: FrameType | None) -> None:
        if _frames_in(names, frame) > callers:
            raise LimitReached(f"was still running after {seconds:g} seconds")

    timers = {signal.ITIMER_PROF: seconds, signal.ITIMER_REAL: seconds * CLOCK_FACTOR}
    signal.signal(signal.SIGPROF, interrupt)
    signal.signal(signal.SIGALRM, interrupt)
    if entry:
        entry.touch()
        timers[signal.ITIMER_VIRTUAL] = seconds + SECONDS_TO_STOP  # its signal ends the process
    try:
        for timer, delay in timers.items():
            signal.setitimer(timer, delay, SECONDS_BETWEEN_INTERRUPTIONS)
        yield
    except MemoryError:
        if entry:  # the cell's variables may hold all the memory
            os._exit(1)
        raise
    finally:
        for timer in timers:
            signal.setitimer(timer, 0)
        if entry:
            entry.unlink(missing_ok=True)


def _frames_in(names: dict[str, Any], frame: FrameType | None) -> int:
    return sum(each.f_globals is names for each, _ in traceback.walk_stack(frame))
