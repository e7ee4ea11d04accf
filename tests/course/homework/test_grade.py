"""From results to marks: written answers, reviews and gradebooks. Otter is left out, for speed."""

import base64
import copy
import csv
import json
import re

import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell

from lecturekit.course.cli import main
from lecturekit.course.homework.autograder import Homework
from lecturekit.course.homework.report import Report
from lecturekit.course.homework.sandbox import Unconfined
from lecturekit.course.homework.written import ELSEWHERE, PLACEHOLDER, written_answers
from lecturekit.course.notebook_file import read_notebook
from tests.course.homework import lms
from tests.course.homework.classroom import EXERCISES, FULL, PROSE, rows_of, solved

MARKUP = "<script>alert(1)</script>"


def result(student_id, status="correct"):
    told = {"status": status, "text": MARKUP, "mistakes": []}
    found = {"student_id": student_id, "errors": [], "exercises": dict.fromkeys(EXERCISES, told)}
    found |= {"doubts": [], "lacking": False}
    return json.dumps(found | {"scores": dict(zip(EXERCISES, FULL, strict=True))}).encode()


@pytest.fixture(autouse=True)
def runs(monkeypatch):
    """Every answer is right, unless the notebook still has its blanks."""
    jobs = []

    def run(self, job, limits, cancelled):
        jobs.append(notebook := json.loads(job)["notebook"])
        student_id = re.search(r'ID = \\"(\w*)', notebook)[1]
        return result(student_id, "not attempted" if "return ..." in notebook else "correct")

    monkeypatch.setattr(Unconfined, "run", run)
    return jobs


@pytest.fixture
def grade(homework, tmp_path):
    def run(download, gradebook=None):
        words = ["grade", homework, lms.as_zip(download, tmp_path / "class.zip"), "--no-sandbox"]
        if gradebook:
            (tmp_path / "export.csv").write_bytes(gradebook)
            words += ["--gradebook", tmp_path / "export.csv"]
        main(list(map(str, words)))
        return [(row["total"], row["status"]) for row in rows_of(homework / "marks.csv")]

    return run


def work(handout, number, prose=PROSE):
    return json.dumps(solved(handout, number)).replace(PROSE, prose).encode()


def type_in(homework, points, *added):
    """As a German spreadsheet saves it, with a column of the instructor's own."""
    rows = rows_of(homework / "by-hand.csv")
    for row, typed in zip(rows, points, strict=True):
        row.update(points=typed, comment=f"For {typed}." * bool(typed), marker="")
    with (homework / "by-hand.csv").open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows([*rows, *added])


def pages(homework):
    return [BeautifulSoup(p.read_bytes(), "html.parser") for p in sorted(homework.rglob("*.html"))]


@pytest.mark.parametrize(
    ("download", "gradebook", "heading"),
    [
        (lms.canvas_download, lms.canvas_gradebook(range(5)), lms.TITLE),
        (lms.moodle_download, lms.moodle_worksheet(range(5), late=[2]), "Grade"),
    ],
    ids=["Canvas", "Moodle"],
)
def test_only_final_marks_reach_the_gradebook(
    homework, handout, grade, runs, download, gradebook, heading
):
    files = download(
        [
            (0, "hw1.ipynb", work(handout, 0), False),
            (1, "hw1.ipynb", work(handout, 1, PLACEHOLDER), False),
            (2, "hw1.ipynb", work(handout, 2), True),
            (3, "hw1.ipynb", b"", False),
        ]
    )

    def entered():
        return list(
            lms.marks_in((homework / "gradebook-filled.csv").read_bytes(), heading).values()
        )

    assert grade(files, gradebook) == [
        ("7", "written answers to mark"),
        ("7", "marked"),
        ("7", "review: late"),
        ("", "review: not a notebook"),
    ]
    assert entered() == ["", "7.00", "", "", ""]

    type_in(homework, ["-1", "4", "2,5", "3"])  # the two reviews come first
    assert [total for total, _ in grade(files, gradebook)] == ["9.5", "7", "9", "4"]
    assert entered() == ["9.50", "7.00", "9.00", "4.00", ""]
    assert "2.5 of 3" in pages(homework)[0].text
    assert "For 2,5." in pages(homework)[0].text
    assert len(runs) == 3


def test_typed_points_are_kept_but_not_applied_to_another_answer(homework, handout, grade):
    grade({"a.ipynb": work(handout, 0)})
    type_in(homework, ["3"])
    assert grade({"a.ipynb": work(handout, 0, "I forget.")}) == [("7", "written answers to mark")]
    assert grade({"b.ipynb": work(handout, 1)}) == [("7", "written answers to mark")]
    assert [row["points"] for row in rows_of(homework / "by-hand.csv")] == ["3", ""]
    assert grade({"a.ipynb": work(handout, 0)}) == [("10", "marked")]


def test_typed_points_outlast_a_rewording_of_the_question(
    assigned, homework, handout, grade, tmp_path
):
    grade(files := {"a.ipynb": work(handout, 0)})
    type_in(homework, ["3"])
    source = (assigned / "hw1.ipynb").read_text(encoding="utf-8")
    (tmp_path / "hw1.ipynb").write_text(source.replace("and why?", "and how?"), encoding="utf-8")
    main(["assign", str(tmp_path / "hw1.ipynb"), str(homework)])
    new = read_notebook(homework / "student/hw1.ipynb")
    assert "and how?" in new.cells[-2].source
    files["b.ipynb"] = work(new, 1, PLACEHOLDER)
    assert grade(files) == [("10", "marked"), ("7", "marked")]


def test_the_instructor_can_adjust_any_mark(homework, handout, grade):
    files = {"a.ipynb": work(handout, 0)}
    grade(files)
    type_in(homework, ["0"], {"submission": "a.ipynb", "item": "adjustment", "points": "-9"})
    assert grade(files) == [("0", "marked, and adjusted by -9")]


@pytest.mark.parametrize(
    ("typed", "added", "words"),
    [
        ("good", [], "row 2 .* not a number"),
        ("30", [], "not from 0 to 3"),
        ("1", [{"submission": "b", "item": "adjustment", "points": "1"}], "no submission has"),
        ("1", [{"submission": "a.ipynb", "item": "bonus", "points": "1"}], "must be 'adjustment'"),
    ],
)
def test_a_slip_in_the_sheet_is_named_and_nothing_is_lost(
    homework, handout, grade, typed, added, words
):
    grade(files := {"a.ipynb": work(handout, 0)})
    type_in(homework, [typed], *added)
    before = (homework / "by-hand.csv").read_bytes()
    with pytest.raises(SystemExit, match=words):
        grade(files)
    assert (homework / "by-hand.csv").read_bytes() == before


def test_marks_that_were_edited_by_hand_are_not_overwritten(homework, handout, grade):
    grade(files := {"a.ipynb": work(handout, 0)})
    (homework / "marks.csv").write_text("mine")
    with pytest.raises(SystemExit, match="has been edited since"):
        grade(files)
    assert (homework / "marks.csv").read_text() == "mine"


def test_students_text_stays_text(homework, handout, grade):
    grade({f"=1+{MARKUP}.ipynb": work(handout, 0, "=HYPERLINK(1)")})
    assert rows_of(homework / "marks.csv")[0]["submission"].startswith("'=1+")
    assert rows_of(homework / "by-hand.csv")[0]["text"] == "'=HYPERLINK(1)"
    assert [MARKUP in page.text and not page.script for page in pages(homework)] == [True, True]
    type_in(homework, ["1"])
    assert grade({f"=1+{MARKUP}.ipynb": work(handout, 0, "=HYPERLINK(1)")}) == [("8", "marked")]


def test_ids_and_untouched_copies_are_reviewed(handout, grade):
    contents = [work(handout, number) for number in (0, 1, 2, 2)] + [json.dumps(handout).encode()]
    files = lms.canvas_download([(n, "hw.ipynb", c, False) for n, c in enumerate(contents)])
    shared = "review: another student also typed the ID 's20270002'"
    statuses = [status for _, status in grade(files)]
    assert statuses[1:4] == ["written answers to mark", shared, shared]
    assert re.fullmatch("review: no exercise is attempted.*; no ID is typed", statuses[4])
    statuses = [status for _, status in grade(files, lms.canvas_gradebook(range(5)))]
    assert statuses[2] == "written answers to mark"
    assert "is not this student's" in statuses[3]


def test_an_odd_file_stops_no_other(handout, grade):
    odd = json.dumps(handout | {"nbformat": 4.0}).encode()
    marks = grade({"a.ipynb": odd, "b.ipynb": b"[" * 10**5, "c.ipynb": work(handout, 0)})
    assert marks == [("", "review: not a notebook")] * 2 + [("7", "written answers to mark")]


def test_an_untouched_copy_is_reviewed_though_its_stubs_hold_code(handout, grade, monkeypatch):
    monkeypatch.setattr(Unconfined, "run", lambda *_: result("a", "wrong"))
    ((_, status),) = grade({"a.ipynb": json.dumps(handout).replace('= \\"\\"', "= 'a'").encode()})
    assert status.startswith("review: no exercise is attempted")


@pytest.mark.parametrize("size", [300, 301, 302])
@pytest.mark.parametrize("link", ["attachment:my%20page.png", "data:image/png;base64,{}"])
def test_a_pasted_picture_becomes_a_file(homework, handout, grade, link, size):
    def hand_in(picture):
        notebook, data = solved(handout, 0), base64.b64encode(picture).decode()
        notebook.cells[-1].source = f"![]({link.format(data)})"
        notebook.cells[-1].attachments = {"my page.png": {"image/png": data}}
        return grade({"a.ipynb": json.dumps(notebook).encode()})

    hand_in(b"a" * size)
    (row,) = rows_of(homework / "by-hand.csv")
    assert (homework / row["text"][4:-1]).read_bytes() == b"a" * size
    type_in(homework, ["3"])
    assert hand_in(b"a" * size) == [("10", "marked")]
    assert hand_in(b"b" * size) == [("7", "written answers to mark")]


def test_an_interrupted_run_goes_on_where_it_stopped(handout, grade, runs, monkeypatch):
    files = {f"{number}.ipynb": work(handout, number) for number in range(6)}
    run = Unconfined.run

    def interrupted(*arguments):
        if len(runs) >= 3:
            raise KeyboardInterrupt
        return run(*arguments)

    monkeypatch.setattr(Unconfined, "run", interrupted)
    with pytest.raises(SystemExit, match="goes on from here"):
        grade(files)
    monkeypatch.setattr(Unconfined, "run", run)
    assert len(grade(files)) == len(runs) == 6


@pytest.mark.parametrize(
    "output", [b"", b"[]", b"7", b'{"exercises": {}}', b"\xff", b"[" * 10**5, result("a")[:-9]]
)
def test_a_result_that_cannot_be_read_is_no_mark(homework, output):
    assert Report.parse(output, Homework.read(homework)).failure


def in_a_new_cell(cells):
    cells.append(new_markdown_cell(PROSE))


def after_the_placeholder(cells):
    cells[-1].source += f"\n{PROSE}"


def in_the_question(cells):
    cells[-2].source += f"\n\n{PROSE}"
    del cells[-1]


def as_code_with_no_ids(cells):
    cells[-1] = new_code_cell(PROSE)
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"


def moved_up(cells):
    cells[-1].source = PROSE
    cells.insert(1, cells.pop())


def far_away(cells):
    cells.insert(0, new_markdown_cell(PROSE))


@pytest.mark.parametrize(
    "change",
    [
        in_a_new_cell,
        after_the_placeholder,
        in_the_question,
        as_code_with_no_ids,
        moved_up,
        far_away,
    ],
)
def test_a_written_answer_is_found_wherever_it_is(homework, handout, change):
    known, cells = Homework.read(homework), copy.deepcopy(handout.cells)
    assert written_answers(cells, known.wordings, known.question_ids) == {"written_1": ""}
    change(cells)
    expected = f"{ELSEWHERE}\n\n" * (change is far_away) + PROSE
    assert written_answers(cells, known.wordings, known.question_ids) == {"written_1": expected}


def test_two_answers_under_one_question_give_no_silent_zero():
    handout = {"one": ["Why?"], "two": ["How?"]}
    cells = [new_markdown_cell(text) for text in ("Why?", "Thus, and so.", "How?")]
    answers = written_answers(cells, handout, {"first": "one", "second": "two"})
    assert answers == {"first": "Thus, and so.", "second": f"{ELSEWHERE}\n\nThus, and so."}
