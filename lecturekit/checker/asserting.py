"""Give a bare `assert lk.check(…)` the feedback as its message.

Python tells `__bool__` nothing about who asks, and gives the error of an `assert` no link to the
value that failed. Printing would not do: `if` and `all` would print too, `nbgrader validate` shows
only errors, and nbgrader gives no marks to a cell that writes to stderr.
"""

import dis
import textwrap
from types import FrameType

# `nbgrader validate` cuts longer lines short.
WIDTH = 72
_PASSIVE = {"TO_BOOL", "NOT_TAKEN", "EXTENDED_ARG", "NOP"}


class CheckFailed(AssertionError):
    """An asserted answer is not right."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        lines = str(self).splitlines()
        return [part for line in lines for part in textwrap.wrap(line, WIDTH)]


def truth(passed: bool, explanation: str, caller: FrameType) -> bool:
    """The result of a `__bool__`. It raises only where `caller` would, with no message."""
    if not passed and _false_fails_a_bare_assert(caller):
        raise CheckFailed(explanation)
    return passed


def _false_fails_a_bare_assert(frame: FrameType) -> bool:
    """Whether the frame is at a branch whose false side is the failure of a bare `assert`."""
    code = [each for each in dis.get_instructions(frame.f_code) if each.opname not in _PASSIVE]
    branch, *following = (each for each in code if each.offset >= frame.f_lasti)
    if branch.opname.endswith("_IF_FALSE"):
        following = [each for each in code if each.offset >= branch.argval]
    elif not branch.opname.endswith("_IF_TRUE"):
        return False
    first = following[0]
    # Python 3.14 loads the error as a constant.
    loads_error = first.opname == "LOAD_ASSERTION_ERROR" or first.argrepr == "AssertionError"
    return loads_error and following[1].opname == "RAISE_VARARGS"
