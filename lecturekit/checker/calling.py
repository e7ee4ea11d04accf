"""Call a student's code, so that whatever it does ends in a result or in a sentence."""

import contextlib
import io
import re
import traceback
from dataclasses import dataclass
from typing import Any

import numpy as np

from lecturekit.checker.exercise import Case, Function
from lecturekit.checker.limits import LimitReached, limited
from lecturekit.support.progress import silent

MOST_PRINTED = 2000
# Python's and NumPy's words for common mistakes, and ours.
_ADVICE = {
    "broadcast": "Compare the shapes: x[:, None] turns shape (n,) into a column (n, 1).",
    r"bitwise_xor|for \^": "In Python a power is written **, not ^.",
    "'ellipsis'": "A ... is still to be replaced.",
}


class Refusal(ValueError):
    """Raised by a lab's application against a student's function. Its message is shown as it is."""


@dataclass
class Outcome:
    """What a call returned or raised, and the start of what it printed."""

    result: Any = None
    error: BaseException | None = None
    printed: str = ""


def call(function: Function, arguments: Case, seconds: float | None) -> Outcome:
    """Run the function, for at most `seconds` if given."""
    outcome, printed = Outcome(), _ShortText()
    limit = contextlib.nullcontext() if seconds is None else limited(seconds)
    with np.errstate(all="ignore"), silent(), contextlib.redirect_stdout(printed):
        try:
            with limit:
                outcome.result = function(*arguments)
        except (Exception, SystemExit, LimitReached) as error:
            outcome.error = error
    outcome.printed = printed.getvalue()
    return outcome


def describe(error: BaseException, *functions: Function, quote: bool = True) -> str:
    """Say what went wrong, and on which line of these functions. `quote`: with the error's text."""
    if isinstance(error, Refusal) and quote:
        return str(error)
    files = {function.__code__.co_filename for function in functions if _has_code(function)}
    own = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename in files]
    where = f" The line was: {own[-1]}" if own and own[-1] else ""
    if isinstance(error, LimitReached):
        return (
            f"Your function {error}, so it was stopped. Check that every loop ends. If they all "
            f"do, use array operations in place of the innermost loop.{where}"
        )
    if isinstance(error, SystemExit):
        return f"Your function tried to exit Python. Use `return` to end a function.{where}"
    advice = "".join(f" {text}" for sign, text in _ADVICE.items() if re.search(sign, str(error)))
    text = f": {str(error).rstrip('. ')}" * quote
    return f"Your function raised {type(error).__name__}{text}.{advice}{where}"


def _has_code(function: Function) -> bool:
    return hasattr(function, "__code__")


class _ShortText(io.StringIO):
    """Keeps only the start, since a loop that prints can fill the memory and the notebook."""

    def write(self, text: str) -> int:
        if (room := MOST_PRINTED - self.tell()) >= 0:
            super().write(text if len(text) <= room else f"{text[:room]}…\n")
        return len(text)
