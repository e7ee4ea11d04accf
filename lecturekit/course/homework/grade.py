"""`lecturekit grade`: from a download of submissions to marks, feedback and a gradebook."""

from collections.abc import Sequence
from pathlib import Path

from ..owned import own_files, write_files
from .autograder import AUTOGRADER, Homework, require_otter
from .by_hand import ADJUSTMENT, BY_HAND, ByHand
from .downloads import read_download
from .gradebook import Gradebook
from .marking import Marker
from .marks import Marks
from .pages import count_faults, feedback_name, feedback_page, summary_page
from .review import reasons_for_review
from .sandbox import Limits, Unconfined, choose_sandbox
from .sheets import write_rows

MARKS, SUMMARY, FILLED = "marks.csv", "summary.html", "gradebook-filled.csv"
SAVED = ".results"
FAULTS_TO_PRINT = 5


def grade(
    folder: Path,
    download: Path,
    *,
    limits: Limits,
    gradebook: Path | None = None,
    column: str | None = None,
    sandbox: bool = True,
) -> None:
    """Every input is checked before any submission runs."""
    require_otter()
    homework = Homework.read(folder)
    if folder.resolve().is_relative_to(download.resolve()):
        raise ValueError(f"{download} holds {folder} too. Put the submissions in their own folder")
    submissions = read_download(download)
    book = Gradebook.read(gradebook, homework.title, column) if gradebook else None
    ByHand(folder / BY_HAND, homework.questions).require_known([s.name for s in submissions])
    own_files(folder, [MARKS, SUMMARY, FILLED], "grade")
    place = choose_sandbox(folder / AUTOGRADER, [folder, download]) if sandbox else Unconfined()

    print(f"{homework.title}: {len(submissions)} submissions, with {place.name}", flush=True)
    marker = Marker(homework, (folder / AUTOGRADER).read_bytes(), place, limits, folder / SAVED)
    try:
        reports = dict(zip(submissions, marker.mark_all(submissions), strict=True))
    except KeyboardInterrupt:
        raise ValueError("interrupted. The same command goes on from here") from None
    reasons = reasons_for_review(reports, homework, book)
    by_hand = ByHand(folder / BY_HAND, homework.questions)  # it may have been edited meanwhile
    marks = [Marks.of(s, reports[s], reasons[s], homework, by_hand) for s in submissions]
    # Reviews come first, and then the answers to one question together.
    tasks = [task for each in marks for task in each.tasks]
    by_hand.ask_for(sorted(tasks, key=lambda task: (len(task.item) * bool(task.most), task.item)))

    files = {feedback_name(each.submission): feedback_page(each, homework) for each in marks}
    files |= {MARKS: _table(marks, homework), SUMMARY: summary_page(marks, homework)}
    files |= {name: data for each in marks for name, data in each.report.pictures.items()}
    remarks: list[str] = []
    if book:
        final = {each.submission: each.total or 0 for each in marks if each.is_final}
        files[FILLED], remarks = book.filled(final, sum(homework.points.values()))
        remarks.insert(0, f"{folder / FILLED} has the final marks, under {book.heading!r}.")
    write_files(folder, files, "grade")
    print(*_outcome(marks, folder), *remarks, sep="\n")


def _table(marks: Sequence[Marks], homework: Homework) -> bytes:
    rows: list[list[str | float | None]] = [["submission", *homework.points, "total", "status"]]
    for each in marks:
        numbers = [*map(each.points.get, homework.points), each.total]
        plain = [int(n) if n is not None and n == int(n) else n for n in numbers]
        rows.append([each.submission.name, *plain, each.status])
    return write_rows(rows)


def _outcome(marks: Sequence[Marks], folder: Path) -> list[str]:
    faults = [f"{n:5}  {name}: {fault}" for n, name, fault in count_faults(marks)[:FAULTS_TO_PRINT]]
    lines = ["\nThe commonest mistakes, by the number of students:", *faults] * bool(faults)
    lines.append(f"\nWrote {folder / MARKS}, {folder / SUMMARY} and {folder / 'feedback'}.")
    lines.append(f"{sum(each.is_final for each in marks)} of {len(marks)} marks are final.")
    if not all(each.is_final for each in marks):
        reviews = sum(bool(each.review) for each in marks)
        answers = sum(not mark for each in marks for mark in each.written.values())
        lines += [
            f"Written answers to mark: {answers}. Submissions to review: {reviews}.",
            f"Type their points in {folder / BY_HAND}, and run this command again.",
            f"An {ADJUSTMENT} is added to the total, so 0 accepts a submission as it is.",
        ]
    return lines
