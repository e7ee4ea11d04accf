"""The sheet in which the instructor marks written answers and settles reviews.

No row in which anything was typed is ever changed or dropped.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lecturekit.support.files import write_whole

from .sheets import as_number, read_rows, write_rows

BY_HAND = "by-hand.csv"
ADJUSTMENT = "adjustment"
COLUMNS = ("submission", "item", "text", "most", "points", "comment", "version")
MOST_CHARACTERS = 30_000  # Excel's cells hold a few more


@dataclass(frozen=True)
class Task:
    """Something for the instructor to decide: a written answer's points, or an adjustment."""

    submission: str
    item: str
    text: str
    most: float | None
    # Of what is judged, so that a decision is not applied to something else. A letter keeps a
    # spreadsheet from reading it as a number.
    version: str

    @classmethod
    def of(cls, submission: str, item: str, text: str, most: float | None, judged: str) -> "Task":
        digest = hashlib.sha256(judged.encode(errors="replace")).hexdigest()
        return cls(submission, item, text[:MOST_CHARACTERS], most, f"v{digest[:8]}")


@dataclass(frozen=True)
class Decision:
    points: float
    comment: str


class ByHand:
    """The sheet as the instructor left it."""

    def __init__(self, path: Path, questions: Mapping[str, float]) -> None:
        self.path = path
        header, *rows = read_rows(path) if path.exists() else [list(COLUMNS)]
        self.header = [h.strip().lower() if h.strip().lower() in COLUMNS else h for h in header]
        if missing := [name for name in COLUMNS if name not in self.header]:
            raise ValueError(f"{path} has lost its column {missing[0]!r}. Put it back in row 1")
        self.rows = rows
        self.decisions: dict[tuple[str, ...], Decision] = {}
        for number, row in enumerate(rows, start=2):
            try:
                self._read(row, questions)
            except ValueError as error:
                raise ValueError(f"in row {number} of {path}, {error}") from None

    def decision(self, task: Task) -> Decision | None:
        return self.decisions.get((task.submission, task.item, task.version))

    def own_adjustment(self, submission: str) -> Decision | None:
        """From a row that the instructor added, which has no version."""
        return self.decisions.get((submission, ADJUSTMENT, ""))

    def require_known(self, submissions: Sequence[str]) -> None:
        for name, _, version in self.decisions:
            if not version and name not in submissions:
                raise ValueError(f"{self.path} adjusts {name!r}, but no submission has that name")

    def ask_for(self, tasks: Sequence[Task]) -> None:
        """Add the tasks that the sheet lacks, and drop untouched rows that no task needs."""
        wanted = {(task.submission, task.item, task.version): task for task in tasks}
        kept = [row for row in self.rows if self._key(row) in wanted or self._is_touched(row)]
        known = set(map(self._key, kept))
        new = [vars(task) for key, task in wanted.items() if key not in known]
        if new or kept != self.rows:
            added = [[task.get(name) for name in self.header] for task in new]
            write_whole(self.path, write_rows([self.header, *kept, *added]))

    def _read(self, row: list[str], questions: Mapping[str, float]) -> None:
        if not (typed := self._cell(row, "points")):
            return
        _, item, version = key = self._key(row)
        if (points := as_number(typed)) is None:
            raise ValueError(f"the points are {typed!r}, which is not a number")
        if not version and item != ADJUSTMENT:
            raise ValueError(f"the item must be {ADJUSTMENT!r}, since the row has no version")
        if item in questions and not 0 <= points <= questions[item]:
            raise ValueError(f"{item} gets {points:g} points, not from 0 to {questions[item]:g}")
        decision = Decision(points, self._cell(row, "comment"))
        if self.decisions.setdefault(key, decision) != decision:
            raise ValueError(f"{item} of this submission is decided for a second time")

    def _is_touched(self, row: list[str]) -> bool:
        ours = set(COLUMNS) - {"points", "comment"}
        typed = (cell for name, cell in zip(self.header, row, strict=True) if name not in ours)
        return any(typed) or not self._cell(row, "version")

    def _key(self, row: list[str]) -> tuple[str, ...]:
        return tuple(self._cell(row, name) for name in ("submission", "item", "version"))

    def _cell(self, row: list[str], name: str) -> str:
        return row[self.header.index(name)].strip()
