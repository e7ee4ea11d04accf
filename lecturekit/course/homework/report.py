"""What marking found in one notebook. It comes out of the sandbox, so nothing in it is trusted."""

import json
import re
from dataclasses import dataclass, field

from .autograder import Homework

MOST_CHARACTERS = 2000
MOST_ITEMS = 20
MOST_DOUBTS = 5


@dataclass(frozen=True)
class Verdict:
    is_right: bool
    is_attempted: bool
    points: float
    text: str
    mistakes: tuple[str, ...]


@dataclass(frozen=True)
class CellError:
    cell: str  # its first line
    text: str


@dataclass(frozen=True)
class Report:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    errors: tuple[CellError, ...] = ()
    student_id: str = ""
    doubts: tuple[str, ...] = ()  # why a lost mark may not be deserved
    lacking: bool = False  # a library or a file, which this machine may have next time
    failure: str = ""  # why there are no verdicts
    answers: dict[str, str] = field(default_factory=dict)  # to the written questions
    pictures: dict[str, bytes] = field(default_factory=dict)  # in those answers, by file name
    version: str = ""  # changes with the file
    is_untouched: bool = False  # its code is as it was handed out

    @classmethod
    def parse(cls, output: bytes, homework: Homework) -> "Report":
        try:
            found = json.loads(output)
            if "failure" in found:
                return cls(failure=_text(found["failure"]))
            verdicts = {}
            for name, points in homework.exercises.items():
                told = found["exercises"][name]
                is_right = told["status"] == "correct" and found["scores"][name] == points
                verdicts[name] = Verdict(
                    is_right,
                    told["status"] != "not attempted",
                    points * is_right,
                    _text(told["text"]),
                    tuple(map(_text, told["mistakes"][:MOST_ITEMS])),
                )
            errors = tuple(
                CellError(_text(error["cell"], 60), _text(error["text"], 300))
                for error in found["errors"][:MOST_ITEMS]
            )
            doubts = tuple(_text(doubt, 300) for doubt in found["doubts"][:MOST_DOUBTS])
            student_id = _text(found["student_id"], 100)
            return cls(verdicts, errors, student_id, doubts, bool(found["lacking"]))
        except (ValueError, TypeError, KeyError, RecursionError):
            return cls(failure="its result could not be read")


def _text(value: object, most: int = MOST_CHARACTERS) -> str:
    """With no control characters for a terminal to obey, and none that UTF-8 cannot hold."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", str(value)[:most])
