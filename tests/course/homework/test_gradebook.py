import random

import pytest

from lecturekit.course.homework.downloads import read_download
from lecturekit.course.homework.gradebook import Gradebook
from tests.course.homework import lms

SYSTEMS = {
    "canvas": (lms.canvas_download, lms.canvas_gradebook, lms.TITLE),
    "worksheet": (lms.moodle_download, lms.moodle_worksheet, "Grade"),
    "export": (lms.moodle_download, lms.moodle_export, lms.TITLE),
}
each_system = pytest.mark.parametrize(
    ("download", "export", "heading"), SYSTEMS.values(), ids=SYSTEMS
)


@pytest.fixture
def book(tmp_path):
    def read(content, assignment="hw1", column=None):
        (tmp_path / "grades.csv").write_bytes(content)
        return Gradebook.read(tmp_path / "grades.csv", assignment, column)

    return read


@pytest.fixture
def submitted(tmp_path):
    """The submissions of these students, in the same order."""

    def read(download, numbers, **options):
        hand_ins = [(n, f"{i}.ipynb", b"%d" % i, False) for i, n in enumerate(numbers)]
        found = read_download(lms.as_zip(download(hand_ins, **options), tmp_path / "all.zip"))
        return sorted(found, key=lambda submission: int(submission.content))

    return read


@each_system
def test_each_mark_reaches_its_student_and_nothing_else_changes(
    book, submitted, download, export, heading
):
    rng = random.Random(0)
    numbers = rng.sample(range(60), 60)
    names = {n: (rng.choice(["Élève", "学生", "O'X", "A-B_C", "a; b"]), f"N{n}") for n in numbers}
    marks = {n: rng.randrange(41) / 4 for n in rng.sample(numbers, 50)}
    found = submitted(download, marks, names=names)
    gradebook = book(export(numbers, names=names))
    content, remarks = gradebook.filled(dict(zip(found, marks.values(), strict=True)), 10)
    assert content == export(numbers, names=names, marks={n: f"{m:.2f}" for n, m in marks.items()})
    assert {gradebook.review(submission) for submission in found} == {()}
    assert remarks[-1].count("N") == 10
    for n, submission in zip(marks, found, strict=True):
        email = set() if download is lms.canvas_download else {f"login{n}@example.edu"}
        assert gradebook.ids(submission) == {lms.student_id(n), f"login{n}", *email}


@each_system
def test_no_mark_is_overwritten_or_guessed(book, submitted, download, export, heading):
    found = submitted(download, [1, 2, 3, 3, 4])
    before = export([1, 2, 3], marks={1: "4.00", 2: "5.00"})
    content, remarks = book(before).filled(dict(zip(found, [5, 5, 6, 7, 8], strict=True)), 10)
    assert content == before
    absent, existing, twice = remarks[-3:]
    assert absent.endswith("is not entered (8): no row in the gradebook.")
    assert existing.endswith("already has 4.00, so 5 is not entered.")
    assert twice.endswith("different marks, so 6 or 7 is not entered.")


def test_excused_unassigned_and_locked_students(book, submitted):
    before = lms.canvas_gradebook([1, 2], marks={1: "EX", 2: "N/A"})
    marks = dict.fromkeys(submitted(lms.canvas_download, [1, 2]), 5)
    content, (excused, unassigned) = book(before).filled(marks, 10)
    assert content == before and "excused" in excused and "not assigned" in unassigned

    before = lms.moodle_worksheet([1, 2]).replace(b"Yes", b"No", 1)
    marks = dict.fromkeys(submitted(lms.moodle_download, [1, 2]), 11)
    content, (locked, too_high) = book(before).filled(marks, 10)
    assert content == before and "locked" in locked and "range of 0 to 10" in too_high


@each_system
def test_a_different_or_unknown_maximum_is_reported(book, submitted, download, export, heading):
    content, [remark] = book(export([1])).filled({submitted(download, [1])[0]: 2}, 3)
    is_known = export is not lms.moodle_export
    assert lms.marks_in(content, heading) == {1: "6.67" if is_known else "2.00"}
    assert ("multiplied by 3.33" if is_known else "The marks are out of 3") in remark


def test_canvas_with_semicolons_and_decimal_commas(book, submitted):
    options = {"separator": ";", "decimal": ",", "out_of": 7.5}
    marks = {submitted(lms.canvas_download, [1])[0]: 2.5}
    expected = lms.canvas_gradebook([1], marks={1: "2,50"}, **options)
    assert book(lms.canvas_gradebook([1], **options)).filled(marks, 7.5) == (expected, [])


def test_canvas_with_two_columns_of_names_and_a_grading_period(book, submitted):
    text = "LastName,FirstName,ID,SIS Login ID,Section,Notes,Essay (7),Final Score (2027)\r\n"
    text += "    Points Possible,,,,,,10.00,(read only)\r\n001,Student,4001,login1,A,,{},0.00\r\n"
    marks = {submitted(lms.canvas_download, [1])[0]: 0}
    assert book(text.format("").encode()).filled(marks, 10) == (text.format("0.00").encode(), [])


def test_lateness_and_drafts_in_a_worksheet(book, submitted):
    content = lms.moodle_worksheet([1, 2, 3], late=[2])
    gradebook = book(content.replace(b"Submitted for grading", b"Draft (not submitted)", 1))
    reviews = [gradebook.review(s) for s in submitted(lms.moodle_download, [1, 2, 3])]
    assert reviews == [("a draft, not submitted",), ("late",), ()]


def test_moodle_in_another_language(book, submitted):
    first, second = submitted(lms.moodle_download, [1, 2])
    text = (
        "ID,Vollständiger Name,Matrikelnummer,Abteilung,Stand,Bewertung,Bestwertung,Änderbar,Am\n"
    )
    text += 'Teilnehmer/in9001,Student 001,71,5,Abgegeben,{},"10,00",Ja,-\n'
    text += 'Teilnehmer/in9002,Student 002,72,5,Abgegeben - 2 Stunden später,,"10,00",Ja,-\n'
    gradebook = book(text.format("").encode())
    assert gradebook.filled({first: 2.5}, 10)[0] == text.format('"2,50"').encode()
    assert gradebook.review(second) == ("perhaps late: Abgegeben - 2 Stunden später",)
    assert gradebook.ids(second) == {"72"}

    text = "Vorname,Nachname,ID-Nummer,Aufgabe: Blatt (Punkte),Kurs gesamt (Punkte),Zuletzt\n"
    text += "Student,001,71,{},-,1799053500\n"
    assert book(text.format("-").encode()).filled({first: 2}, 10)[0] == text.format("2.00").encode()


def test_students_of_one_name(book, submitted):
    names = dict.fromkeys([1, 2], ("Same", "Name"))
    found = submitted(lms.moodle_download, [1, 2], names=names)
    marks = dict(zip(found, [1, 2], strict=True))
    content, _ = book(lms.moodle_worksheet([1, 2], names=names)).filled(marks, 10)
    assert lms.marks_in(content, "Grade") == {1: "1.00", 2: "2.00"}
    for listed, reason in [([1, 2], "2 rows"), ([2], "same name")]:
        gradebook = book(before := lms.moodle_export(listed, names=names))
        assert reason in gradebook.review(found[0])[0]
        assert gradebook.ids(found[0]) == set()
        assert gradebook.filled({found[0]: 1}, 10)[0] == before


def test_a_groups_number_is_not_taken_for_a_students(book, submitted):
    [group] = submitted(lms.moodle_download, [1], names={1: ("Group", "A")})
    assert book(lms.moodle_worksheet([1])).review(group) == (
        "the worksheet has another name for participant 9001",
    )


def test_anonymous_marking_and_the_wrong_system(book, submitted):
    [moodle] = submitted(lms.moodle_download, [2], anonymous=True)
    content, _ = book(lms.moodle_worksheet([1, 2], anonymous=True)).filled({moodle: 3}, 10)
    assert lms.marks_in(content, "Grade") == {1: "", 2: "3.00"}
    gradebook = book(lms.canvas_gradebook([1, 2]))
    assert "from Moodle" in gradebook.review(moodle)[0]
    assert "anonymous" in gradebook.review(*submitted(lms.canvas_download, [2], anonymous=True))[0]


@each_system
def test_plain_files_match_by_id_or_name(book, tmp_path, download, export, heading):
    stems = {"LOGIN1": 1, f"hw1_{lms.student_id(2)}": 2, "student_003": 3, "hw1": 4}
    found = read_download(lms.as_folder({f"{s}.ipynb": b"" for s in stems}, tmp_path / "plain"))
    content, _ = book(export([1, 2, 3, 4])).filled({s: stems[s.student] for s in found}, 10)
    assert content == export([1, 2, 3, 4], marks={1: "1.00", 2: "2.00", 3: "3.00"})


@each_system
def test_a_name_that_is_a_formula_stays_text(book, submitted, download, export, heading):
    names = {1: ("=A1", "=B1")}
    marks = {submitted(download, [1], names=names)[0]: 1}
    content, _ = book(export([1], names=names)).filled(marks, 10)
    assert b"'=" in content
    assert content.replace(b"'=", b"=") == export([1], names=names, marks={1: "1.00"})


@pytest.mark.parametrize("export", [lms.canvas_gradebook, lms.moodle_export])
def test_choosing_the_column(book, export):
    content = export([1], titles=["Homework 10", "Homework 1: EM", "Lab; part 2", "Lab; part 2"])
    for title in ["hw1", "homework_01", "Homework 1: EM", "Homework 1. Mixtures"]:
        assert "Homework 1: EM" in book(content, title).heading
    assert "Homework 10" in book(content, "hw1", column="Homework 10").heading
    assert "Essay" in book(export([1], titles=["Essay"])).heading
    with pytest.raises(ValueError, match=r"(?s)no column matches 'hw2'.*Homework 10.*Lab"):
        book(content, "hw2")
    with pytest.raises(ValueError, match="no column matches 'hw2'"):
        book(export([1], titles=["Homework 1"]), "hw2")
    with pytest.raises(ValueError, match="2 columns match"):
        book(content, "lab part 2")
    with pytest.raises(ValueError, match="no column matches 'Exam'"):
        book(export([1]), column="Exam")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"submission,q1,q2,total,status\na1,1,2,3,marked\n", "not Canvas's"),
        (lms.canvas_gradebook([1], titles=[]), "no assignment's column"),
        (lms.moodle_worksheet([]), "no students"),
        (lms.moodle_worksheet([1]).replace(b"10.00", b'"Fail\nPass"'), "grade type to Point"),
    ],
    ids=["other", "no assignment", "no students", "scale"],
)
def test_a_file_that_cannot_take_marks_is_refused(book, content, message):
    with pytest.raises(ValueError, match=f"grades.csv: .*{message}"):
        book(content)
