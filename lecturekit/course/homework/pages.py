"""A page of feedback for each student, and a summary of the class for the instructor."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template
from textwrap import shorten
from urllib.parse import quote

from .autograder import Homework
from .downloads import Submission
from .marks import Marks
from .report import Verdict

PAGE = Template((Path(__file__).parent / "page.html").read_text(encoding="utf-8"))
NOT_ATTEMPTED = "Not attempted, or its cell does not run."
UNNAMED = "Wrong in a way that no listed mistake explains."


def feedback_name(submission: Submission) -> str:
    """The submission's name, as every file system allows it, and unlike any other's."""
    plain = re.sub(r"[^\w-]+", "_", submission.name.removesuffix(".ipynb"))[:60]
    return f"feedback/{plain}-{hashlib.sha256(submission.name.encode()).hexdigest()[:6]}.html"


def feedback_page(marks: Marks, homework: Homework) -> bytes:
    """It shows no hidden case, and no reason for review, which could be about a classmate."""
    report, most = marks.report, homework.points
    rows = [
        (name, f"{verdict.points:g} of {most[name]:g}", verdict.text or "Correct.")
        for name, verdict in report.verdicts.items()
    ]
    for name, mark in marks.written.items():
        question = homework.handout[homework.question_ids[name]]
        heading = question.replace("**", "").strip("# \n").partition("\n")[0]
        points, comment = (f"{mark.points:g}", mark.comment) if mark else ("?", "Not marked yet.")
        rows.append((shorten(heading, 40), f"{points} of {most[name]:g}", comment))
    rows += [("adjustment", f"{each.points:+g}", each.comment) for each in marks.adjustments]
    total = "No mark yet" if marks.total is None else f"{marks.total:g} of {sum(most.values()):g}"
    body = [
        _tag("p", marks.submission.name),
        _tag("h2", total + " so far" * (marks.total is not None and not marks.is_final)),
        _tag("p", "Your instructor will look at this submission.") * bool(marks.review),
        _tag("p", f"The file could not be marked: {report.failure}.") * bool(report.failure),
        _table(("Item", "Points", "Feedback"), rows),
    ]
    if report.errors:
        body.append(_tag("h2", "Cells that did not run to their end"))
        body.append(_table(("First line", "Cause"), [(e.cell, e.text) for e in report.errors]))
    return _page(homework.title, body)


def count_faults(marks: Sequence[Marks]) -> list[tuple[int, str, str]]:
    """How many students went wrong in each way in each exercise, the commonest first."""
    students = defaultdict(set)
    for each in marks:
        for name, verdict in each.report.verdicts.items():
            for fault in _faults(verdict):
                students[name, fault].add(each.submission.student)
    return sorted(((len(who), *key) for key, who in students.items()), key=lambda row: -row[0])


def summary_page(marks: Sequence[Marks], homework: Homework) -> bytes:
    students = {each.submission.student for each in marks if each.report.verdicts}
    body: list[str] = [_tag("p", f"Exercises were marked for {len(students)} students.")]
    faults = count_faults(marks)
    for name in homework.exercises:
        verdicts = [(each.submission.student, each.report.verdicts.get(name)) for each in marks]
        right = {student for student, verdict in verdicts if verdict and verdict.is_right}
        body.append(_tag("h2", f"{name}: {len(right)} right"))
        rows = [(str(count), fault) for count, exercise, fault in faults if exercise == name]
        body.append(_table(("Students", "Mistake"), rows))
    body.append(_tag("h2", "Submissions"))
    listed = [
        (_link(each), "" if each.total is None else f"{each.total:g}", each.status)
        for each in sorted(marks, key=lambda each: not each.review)
    ]
    body.append(_table(("Feedback", "Total", "Status"), listed))
    return _page(f"Summary of {homework.title}", body)


def _faults(verdict: Verdict) -> tuple[str, ...]:
    if verdict.is_right:
        return ()
    return verdict.mistakes or (UNNAMED if verdict.is_attempted else NOT_ATTEMPTED,)


class _Html(str):
    """Text that has been escaped already."""


def _tag(name: str, *parts: str) -> _Html:
    inner = "".join(part if isinstance(part, _Html) else escape(part) for part in parts)
    return _Html(f"<{name}>{inner}</{name}>")


def _link(marks: Marks) -> _Html:
    address = quote(feedback_name(marks.submission))
    return _Html(f'<a href="{address}">{escape(marks.submission.name)}</a>')


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [_tag("tr", *(_tag("th", heading) for heading in headings))]
    lines += [_tag("tr", *(_tag("td", cell) for cell in row)) for row in rows]
    return _tag("table", *lines) if rows else ""


def _page(title: str, body: Iterable[str]) -> bytes:
    return PAGE.substitute(title=escape(title), body="\n".join(body)).encode(errors="replace")
