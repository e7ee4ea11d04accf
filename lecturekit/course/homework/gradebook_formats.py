"""Find the students and the assignment's column in a CSV file from Canvas or Moodle.

Moodle translates its headings, so its files are recognised by what their columns hold.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ...data.cells import is_word
from .sheets import as_number

Rows = list[list[str]]

CANVAS_IDS = ["SIS User ID", "SIS Login ID", "Integration ID"]
CANVAS_TOTAL = re.compile(r"(Current|Final|Override) (Score|Points|Grade)")
MOODLE_NAMES = ["First name", "Last name", "Surname"]
MOODLE_NOT_IDS = ["Institution", "Department", "Suspended"]
MOODLE_NOT_POINTS = ("(Percentage)", "(Letter)", "(Feedback)")


@dataclass(frozen=True)
class Student:
    row: int
    name: str
    number: str  # Canvas's user ID or Moodle's participant number, if the file has it
    ids: frozenset[str]
    review: tuple[str, ...] = ()
    is_locked: bool = False
    identifier: str = ""  # "Participant 12", which stands for the name in anonymous marking


@dataclass(frozen=True)
class Layout:
    system: str
    students: list[Student]
    column: int
    maximum: float | None
    # Columns that students write, and that no import reads: both systems match rows by an ID.
    free_text: list[int]


def layout_of(rows: Rows, assignment: str, column: str | None) -> Layout:
    rows = [[cell.strip() for cell in row] for row in rows]
    header, body = rows[0], rows[1:]
    if not body:
        raise ValueError("it lists no students.")
    if header[:2] == ["Student", "ID"] or header[:3] == ["LastName", "FirstName", "ID"]:
        return _canvas(rows, assignment, column)
    has_export_time = all(re.fullmatch(r"\d{10}", row[-1]) for row in body)
    if any(h.endswith("(Real)") or (has_export_time and h.endswith(")")) for h in header):
        return _moodle_export(rows, assignment, column)
    if header[0] == "Identifier" or _maximum_column(body):
        return _moodle_worksheet(rows, column)
    raise ValueError(
        "it is not Canvas's gradebook export, Moodle's grading worksheet or Moodle's gradebook "
        f"export: its first row starts {', '.join(header[:3])!r:.80}. Give the CSV file as it "
        "was downloaded."
    )


def _canvas(rows: Rows, assignment: str, wanted: str | None) -> Layout:
    header = rows[0]
    id_at = header.index("ID")
    titles = {
        at: match[1]
        for at, heading in enumerate(header)
        if (match := re.fullmatch(r"(?s)(.*) \(\d+\)", heading))
        and not CANVAS_TOTAL.search(heading)
    }
    column = _chosen(header, titles, list(titles), assignment, wanted)
    maximum = next((as_number(row[column]) for row in rows if row[0] == "Points Possible"), None)
    id_columns = [at for at, heading in enumerate(header) if heading in CANVAS_IDS]
    students = [
        Student(at, ", ".join(row[:id_at]), row[id_at], _ids(row[i] for i in id_columns))
        for at, row in enumerate(rows)
        if at > 0 and row[id_at]
    ]
    return Layout("Canvas", students, column, maximum, list(range(id_at)))


def _moodle_worksheet(rows: Rows, wanted: str | None) -> Layout:
    header = rows[0]
    maximum_at = _maximum_column(rows[1:])
    if not maximum_at:
        raise ValueError(
            "the worksheet has no maximum grade. Set the assignment's grade type to Point, and "
            "download the worksheet again."
        )
    column = maximum_at - 1
    _chosen(header, {column: header[column]}, [column], "", wanted)
    status_at = header.index("Status") if "Status" in header else None
    ids = _moodle_ids(rows, range(2, status_at or column))
    students = []
    for at, row in enumerate(rows[1:], 1):
        cells = dict(zip(header, row, strict=True))
        name = row[0] if status_at == 1 else row[1]
        statuses = [row[status_at]] if status_at else row[1:column]
        review = _status_review(statuses, is_english=header[0] == "Identifier")
        is_locked = cells.get("Grade can be changed") == "No"
        number = re.sub(r"\D", "", row[0])
        students.append(Student(at, name, number, ids[at], review, is_locked, row[0]))
    # Online text, if it is allowed, follows the time of submission. Otherwise a date does.
    online_text = header.index("Online text") if "Online text" in header else maximum_at + 3
    free_text = [at for at in (1, online_text) if at < len(header)]
    return Layout("Moodle", students, column, as_number(rows[1][maximum_at]), free_text)


def _maximum_column(body: Rows) -> int | None:
    """In a worksheet, the column that repeats one number, between the marks and a Yes or No."""
    if not all(re.fullmatch(r"\D+\d+", row[0]) for row in body):
        return None
    for at in reversed(range(3, len(body[0]) - 2)):
        maxima = {as_number(row[at]) for row in body}
        follows_marks = all(not row[at - 1] or as_number(row[at - 1]) is not None for row in body)
        precedes_word = all(is_word(row[at + 1]) for row in body)
        if len(maxima) == 1 and None not in maxima and follows_marks and precedes_word:
            return at
    return None


def _status_review(statuses: list[str], is_english: bool) -> tuple[str, ...]:
    """From a status such as "Submitted for grading - 2 hours 5 mins late - Graded"."""
    if not is_english:  # a later part with a number is the lateness, or the date of an extension
        return tuple(f"perhaps late: {s}" for s in statuses if re.search(r" - .*\d", s))
    signs = {"late": r"\d.* late\b", "a draft, not submitted": "^Draft"}
    return tuple(
        reason for reason, sign in signs.items() if any(re.search(sign, s) for s in statuses)
    )


def _moodle_export(rows: Rows, assignment: str, wanted: str | None) -> Layout:
    header = rows[0]
    # "Assignment: Homework 1 (Real)". Totals, and items made in the gradebook, have no prefix.
    items = {
        at: match
        for at, heading in enumerate(header)
        if (match := re.fullmatch(r"(?s)(?:([^:：]+)[:：]\s*)?(.*) \([^()]*\)", heading))
    }
    titles = {
        at: match[2]
        for at, match in items.items()
        if not header[at].endswith(MOODLE_NOT_POINTS) and not any("%" in r[at] for r in rows[1:])
    }
    activities = [at for at in titles if items[at][1] not in (None, "Quiz")]
    column = _chosen(header, titles, activities, assignment, wanted)
    names = [at for at, heading in enumerate(header) if heading in MOODLE_NAMES] or [0, 1]
    ids = _moodle_ids(rows, [at for at in range(min(items)) if at not in names])
    students = [
        Student(at, " ".join(row[i] for i in names), "", ids[at])
        for at, row in enumerate(rows[1:], 1)
    ]
    return Layout("Moodle", students, column, None, names)


def _moodle_ids(rows: Rows, columns: Iterable[int]) -> list[frozenset[str]]:
    """For each row, its cells that are one word and no other student's, unlike a department."""
    counts = {
        at: Counter(row[at] for row in rows) for at in columns if rows[0][at] not in MOODLE_NOT_IDS
    }
    return [
        _ids(row[at] for at in counts if counts[at][row[at]] == 1 and " " not in row[at])
        for row in rows
    ]


def _ids(cells: Iterable[str]) -> frozenset[str]:
    return frozenset(id_ for cell in cells for id_ in (cell, cell.partition("@")[0]) if id_)


def _chosen(
    header: list[str],
    titles: dict[int, str],
    assignments: list[int],
    assignment: str,
    wanted: str | None,
) -> int:
    """The column that is asked for, or has the homework's title, or is the only assignment."""
    if not titles:
        raise ValueError("it has no assignment's column of points. Export it again, with one.")
    name = assignment if wanted is None else wanted
    found = [at for at in titles if header[at] == name.strip()]
    found = found or [at for at, title in titles.items() if _key(title) == _key(name)]
    if not found and wanted is None:
        series, number = _numbered(name)
        found = [at for at in titles if number and _numbered(titles[at]) == (series, number)]
        if not found and len(assignments) == 1:
            # Homework 1 is no place for the marks of Homework 2.
            is_sibling = number and _numbered(titles[assignments[0]])[0] == series
            found = [] if is_sibling else assignments
    if len(found) != 1:
        choices = "".join(f"\n  {header[at]}" for at in found or titles)
        fault = f"{len(found)} columns match" if found else "no column matches"
        raise ValueError(f"{fault} {name!r}. Choose one with --column:{choices}")
    return found[0]


def _numbered(title: str) -> tuple[list[str], list[str]]:
    """For "Homework 1.2: mixtures", ["hw"] and ["1", "2"]. Empty if the title has no number."""
    match = re.match(r"(\D+)(\d+(?:\.\d+)*[a-z]?\b|\d+)", title)
    return (_key(match[1]), _key(match[2])) if match else ([], [])


def _key(title: str) -> list[str]:
    """The same for "Homework 1", "homework_01" and "hw1"."""
    words = re.findall(r"\d+|[^\W\d_]+", title.casefold())
    return ["hw" if word == "homework" else word.lstrip("0") for word in words]
