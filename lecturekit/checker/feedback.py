"""The checker's verdict, as text and as a box in a notebook."""

import html
import sys
from dataclasses import dataclass

from lecturekit.checker.asserting import truth
from lecturekit.checker.exercise import Exercise, Status

_LOOKS = {
    "correct": ("✓ Correct.", "#009E73"),
    "right so far": ("✓ Right so far.", "#009E73"),
    "not checked": ("○ Not checked.", "#888888"),
    "wrong": ("✗ Not yet.", "#D55E00"),
    "not attempted": ("○ Not attempted.", "#888888"),
}


@dataclass(frozen=True, repr=False)
class Feedback:
    """`example` shows one input with both results. `stopped`: the answer did not end.

    `mistakes` are the explanations of the exercise's listed mistakes that the answer makes.
    """

    exercise: Exercise
    status: Status
    message: str
    example: str = ""
    stopped: bool = False
    mistakes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether the answer is right, on every case that could be tried."""
        return self.status in ("correct", "right so far")

    def __bool__(self) -> bool:
        return truth(self.passed, repr(self), sys._getframe(1))

    def __repr__(self) -> str:
        return f"{_LOOKS[self.status][0]} {self.message}\n{self.example}".rstrip()

    def _repr_html_(self) -> str:
        verdict, colour = _LOOKS[self.status]
        example = html.escape(self.example)
        # Jupyter typesets whatever lies between dollar signs, except in these classes.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" '
            f'style="border-left: 4px solid {colour}; padding: 2px 10px">'
            f"<b>{verdict}</b> {html.escape(self.message)}"
            + (f'<pre style="margin: 6px 0; white-space: pre-wrap">{example}</pre>' * bool(example))
            + "</div>"
        )
