"""Fill in one column of the CSV file that Canvas or Moodle exported."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ...data.cells import decimal_mark
from .downloads import Submission, name_words
from .gradebook_formats import Layout, Student, layout_of
from .sheets import Sheet, as_number, as_text

NO_MARK = ("", "-")
KEPT_BECAUSE = {"EX": "is excused", "N/A": "is not assigned this work, or is still anonymous"}
CANVAS_TEST_STUDENT = "Student, Test"


@dataclass(frozen=True)
class Gradebook:
    sheet: Sheet
    layout: Layout

    @classmethod
    def read(cls, path: Path, assignment: str, column: str | None = None) -> "Gradebook":
        """`assignment` is the homework's title or file stem. `column` names a heading instead."""
        sheet = Sheet.read(path)
        try:
            return cls(sheet, layout_of(sheet.rows, assignment, column))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    @property
    def heading(self) -> str:
        """Of the column that gets the marks."""
        return self.sheet.rows[0][self.layout.column].strip()

    def review(self, submission: Submission) -> tuple[str, ...]:
        """The reasons for review that only the gradebook shows."""
        match = self._match(submission)
        return (match,) if isinstance(match, str) else match.review

    def ids(self, submission: Submission) -> set[str]:
        """The student's IDs, login and email address, as written. Empty if no one row matches."""
        match = self._match(submission)
        return set() if isinstance(match, str) else set(match.ids)

    def filled(self, marks: Mapping[Submission, float], out_of: float) -> tuple[bytes, list[str]]:
        """The file to import, and remarks for the instructor. Only empty cells are filled."""
        scale, remarks = self._scale(out_of)
        by_student: defaultdict[Student, set[float]] = defaultdict(set)
        for submission, mark in marks.items():
            match = self._match(submission)
            if isinstance(match, str):
                remarks.append(f"{submission.name} is not entered ({mark:g}): {match}.")
            else:
                by_student[match].add(round(mark * scale, 2))

        rows, column = [list(row) for row in self.sheet.rows], self.layout.column
        decimal = decimal_mark(cell for row in rows for cell in row[column : column + 2]) or "."
        for student, found in by_student.items():
            cell = rows[student.row][column].strip()
            if obstacle := self._obstacle(student, cell, found):
                values = " or ".join(f"{mark:g}" for mark in sorted(found))
                remarks.append(f"{student.name} {obstacle}, so {values} is not entered.")
            elif cell in NO_MARK:
                rows[student.row][column] = f"{found.pop():.2f}".replace(".", decimal)
        for student in self.layout.students:
            for at in self.layout.free_text:
                if not rows[student.row][at].startswith("'"):
                    rows[student.row][at] = as_text(rows[student.row][at])

        unmarked = [
            student.name
            for student in self.layout.students
            if student not in by_student and student.name != CANVAS_TEST_STUDENT
        ]
        if unmarked:
            more = f" and {len(unmarked) - 10} more" if unmarked[10:] else ""
            remarks.append(
                f"Left as they were, with no new mark: {'; '.join(unmarked[:10])}{more}."
            )
        return replace(self.sheet, rows=rows).to_bytes(), remarks

    def _scale(self, out_of: float) -> tuple[float, list[str]]:
        maximum = self.layout.maximum
        if not maximum or not out_of:
            return 1, [
                f"The file gives no maximum for {self.heading!r}. The marks are out of {out_of:g}: "
                f"before you import them, check that {self.layout.system} has the same maximum."
            ]
        if round(maximum - out_of, 2) == 0:
            return 1, []
        return maximum / out_of, [
            f"The homework is out of {out_of:g} and {self.heading!r} is out of {maximum:g}, "
            f"so each mark is multiplied by {maximum / out_of:g}."
        ]

    def _obstacle(self, student: Student, cell: str, marks: set[float]) -> str | None:
        """Why a student's cell must stay as it is, if that differs from the mark."""
        if len(marks) > 1:
            return "has submissions with different marks"
        if cell not in NO_MARK:
            if as_number(cell) in marks:
                return None
            return KEPT_BECAUSE.get(cell.upper(), f"already has {cell}")
        if student.is_locked:
            return "has a grade that Moodle has locked"
        maximum = self.layout.maximum
        if self.layout.system == "Moodle" and maximum and not 0 <= min(marks) <= maximum:
            return f"has a mark outside Moodle's range of 0 to {maximum:g}"
        return None

    def _match(self, submission: Submission) -> Student | str:
        """The submission's student, or why there is none."""
        author, students = submission.author, self.layout.students
        if author.system not in ("", self.layout.system):
            return (
                f"the file is from {author.system}, but the gradebook is from {self.layout.system}"
            )
        if author.system and not author.number:
            return "anonymous, so it matches no row of the gradebook"
        words = name_words(author.name)
        if author.number and any(student.number for student in students):
            found = [student for student in students if student.number == author.number]
            # A group's folder has the group's number where a student's has the student's.
            if author.system == "Moodle" and found and not _may_be_called(found[0], words):
                return f"the worksheet has another name for participant {author.number}"
        else:
            found = [] if author.system else _with_id(students, author.name)
            if not found:
                found = [student for student in students if name_words(student.name) == words]
                if len(found) == 1 and submission.has_namesake:
                    return "another student has the same name, so it matches no row for certain"
        if len(found) == 1:
            return found[0]
        return f"{len(found)} rows of the gradebook match" if found else "no row in the gradebook"


def _may_be_called(student: Student, words: tuple[str, ...]) -> bool:
    """A folder's name may add a group's name to the student's, or leave out a middle name."""
    given = set(words)
    known = [set(name_words(name)) for name in (student.name, student.identifier)]
    return any(name <= given or given <= name for name in known)


def _with_id(students: list[Student], file_name: str) -> list[Student]:
    """Those whose ID is the whole name, or a part of it too long to be there by chance."""
    name = file_name.casefold()
    parts = {part for part in re.split(r"[\s_-]", name) if re.search(r"\d{4}", part) and part[4:]}
    return [s for s in students if {name, *parts} & {id_.casefold() for id_ in s.ids}]
